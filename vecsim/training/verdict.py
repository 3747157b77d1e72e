"""The evaluation that ends a network's training, beside that of random play."""

from typing import Any, NamedTuple, Self

from vecsim.engine.players.host_players import Opponent
from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.history.overflow import or_none
from vecsim.stats import evaluation
from vecsim.stats.evaluation import Evaluation
from vecsim.stats.wording import SPOILT, format_mean

_ON_GPU, _ON_CPU = 10_000, 500  # episodes
_MOST_TURNS = 10_000  # in a game with no limit, which a good player may never end


class Verdict(NamedTuple):
    trained: Evaluation
    random: Evaluation

    @classmethod
    def of(
        cls,
        sim: Simulator,
        policy: Policy,
        seed: int,
        quiet: bool,
        opponent: Opponent | None,
        threads: int | None,
    ) -> Self:
        """Plays the simulator's game from another seed. After self-play the opponent is random play."""
        settings = sim.batch.settings
        episodes = _ON_CPU if sim.device == "cpu" else _ON_GPU
        keywords: dict[str, Any] = {
            "device": sim.device,
            "threads": threads,
            "parameters": sim.parameters.read(),
            "opponent": opponent or ("random" if sim.num_players > 1 and sim.spec.has_views else None),
            "seat": settings.seat,
            "max_turns": settings.max_turns or (None if sim.spec.max_turns else _MOST_TURNS),
        }
        is_per_game = any(map(sim.parameters.is_per_game, sim.parameters))
        games = sim.num_games if is_per_game else episodes
        players: tuple[Policy | str, ...] = (policy, "random")
        return cls(
            *(
                evaluation.evaluate(
                    sim.header,
                    player,
                    max(episodes, games),
                    games,
                    (seed + 1) % 2**64,
                    replay_bytes=0,
                    quiet=quiet,
                    **keywords,
                )
                for player in players
            )
        )

    def __str__(self) -> str:
        against = " against an opponent" * self.trained.has_opponent
        lines = (
            f"{name}: {or_none(_described, result) or SPOILT}" for name, result in self._asdict().items()
        )
        return "\n".join([f"{len(self.trained.table):,} fresh episodes{against}", *lines])


def _described(result: Evaluation) -> str:
    mean, low, high = (format_mean(each, result.has_floats) for each in (result.mean, *result.interval))
    wins = "" if result.win_rate is None else f", wins {result.win_rate:.2%}"
    cut = f", {result.truncated:,} truncated" * bool(result.truncated)
    return f"mean {mean}, 95% interval {low} to {high}{wins}{cut}"
