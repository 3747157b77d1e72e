"""Replays an episode of an evaluation.

The episode's moves are stepped in a lone game that has the same chance. Where the players might not choose
the same moves again, the evaluation has logged them. Otherwise, or if the log was too short, the players play
again.
"""

import contextlib
import dataclasses
import pickle
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vecsim import bars, lineups
from vecsim.backends import devices
from vecsim.compiler.headers import Header, all_policies, label_of
from vecsim.engine.memory.host_parameters import GameParameters
from vecsim.engine.players.host_players import HostPlayer
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import Quota, QuotaSimulator, Results
from vecsim.engine.simulator import Simulator
from vecsim.engine.starts import Starts
from vecsim.kernels import abi
from vecsim.stats import playing, replays
from vecsim.stats.replays import Episode

LOG_BYTES = 2**26  # by default, for all games together
_EPISODE_BYTES = 2**17  # by default, at most
_FIRST_TRY_BYTES = 2**20

Checked = Policy | HostPlayer


def log_bytes_each(asked: int | None, players: list[Checked], episodes: int, games: int) -> int:
    if asked is not None:
        return asked // games
    if not any(map(_is_logged, players)):
        return 0
    return max(1, min(LOG_BYTES, episodes * _EPISODE_BYTES) // games)


def _is_logged(player: Checked) -> bool:
    """A log would slow a quick policy, and one without weights plays alike whenever it is asked again.

    The built-in policies, but for random play, are slow or have weights of their own.
    """
    if not isinstance(player, Policy) or player.parameters is not None:
        return True
    return label_of(player.source) in all_policies().keys() - {"random"}


def _is_exact(player: Checked) -> bool:
    """Says whether its arithmetic is the same on every device, and in a batch of any size."""
    return isinstance(player, Policy) and not player.is_network


@dataclasses.dataclass(frozen=True)
class Rerun:
    """The arguments of an evaluation."""

    game: Header | None  # A pickle may have had to drop it.
    seed: int
    parameters: GameParameters
    starts: Starts | None
    keywords: dict[str, Any] | None  # the simulator's others, and `policy`; None if nobody can play again

    def beside(self, kept: Results) -> Self:
        """A result with a whole log does not keep the players alive, and their memory on a device."""
        ends = kept.episodes.log_ends
        is_whole = kept.log is not None and ends is not None and ends.max() <= kept.log.shape[1]
        return dataclasses.replace(self, keywords=None) if is_whole else self

    def __getstate__(self) -> dict[str, Any]:
        """A result can always be pickled, if need be without what only `replay` uses."""
        return vars(self) | {name: _picklable(getattr(self, name)) for name in ("game", "keywords")}

    def episode(self, kept: Results, index: int) -> Episode:
        if self.game is None:
            raise ValueError("this result was pickled, and its game could not be, so nothing can be replayed")
        moves = _logged(kept, index, index % kept.schedule.games)
        moves = self._played_again(self.game, kept, index) if moves is None else moves
        sim = self._lone_game(self.game, kept, index)
        action = sim.spec.action
        *earlier, own = (each.astype(action.dtype) + action.dtype.type(action.first) for each in moves)
        # Even a game that does not persist may leave something behind, such as the state of a generator.
        for actions in bars.over(() if self.starts else earlier, "replaying"):
            for turn in range(len(actions)):
                sim.step(action.as_actions(actions[turn, None]))
            sim.reset()
        episode = _step_through(sim, own)
        _check_score(sim, kept, index)
        if not self.starts:
            return episode
        started = replays.StartedEpisode(*episode)
        started.position = self._position(kept, index)
        return started

    def _position(self, kept: Results, index: int) -> dict[str, Any]:
        assert self.starts
        return self.starts.at(kept.schedule.positions_of(np.array([index])))

    def _parameters(self, kept: Results, index: int) -> dict[str, NDArray[Any]]:
        row = index % kept.schedule.games
        return self.parameters.of_rows(slice(row, row + 1))

    def _lone_game(self, game: Header, kept: Results, index: int) -> Simulator:
        """It has no opponent, no openings and no limit, since the moves hold all that those did."""
        schedule = kept.schedule
        _, number = schedule.place_of(index)
        sim = replays.lone_game(
            game,
            seed=self.seed,
            device="cpu",
            parameters=self._parameters(kept, index),
            max_turns=abi.MAX_TURNS,
            first_game=number // schedule.seats if schedule.openings else number,  # as in opening.h
        )
        sim.batch.actions.checks_range = False
        if self.starts:
            sim.set_positions(self._position(kept, index))
        return sim

    def _played_again(self, game: Header, kept: Results, index: int) -> list[NDArray[Any]]:
        """Exact players need only the one game. Others get the very batch that they had."""
        advice = "evaluate with a larger `replay_bytes`"
        if self.keywords is None:
            raise ValueError(
                f"episode {index:,} is not in the log, and its players were not pickled; {advice}"
            )
        schedule, keywords = kept.schedule, dict(self.keywords)
        games, row, place = schedule.games, index % schedule.games, index
        quota = Quota(schedule.episodes, False, schedule.openings, self.starts, _FIRST_TRY_BYTES, only=row)
        keywords["parameters"] = self.parameters.values
        policy, opponent = keywords.pop("policy"), keywords["opponent"]
        if all(map(_is_exact, players := [policy, *lineups.by_role(opponent).values()])):
            place, keywords["first_game"] = schedule.place_of(index)
            starts = self.starts and Starts(self._position(kept, index))
            games, quota = 1, quota._replace(episodes=place + 1, starts=starts, only=0)
            policy, keywords["opponent"] = (
                policy.of_rows(row),
                lineups.mapped(opponent, lambda each: each.of_rows(row)),
            )
            # One game is fastest on a CPU, but parameters on a GPU are best left there.
            device = devices.device_of(*(player.parameters for player in players)).name
            keywords |= {"parameters": self._parameters(kept, index), "device": device, "array": "numpy"}
            keywords |= {"observation": "board", "dtype": None}
        while True:
            sim = QuotaSimulator(game, games, quota, seed=self.seed, **keywords)
            if _is_exact(policy) and policy.parameters is not None and sim.learns(policy) is not False:
                policy = policy.replace(parameters=devices.on_host(policy.parameters).copy())  # Its own stay.
            with bars.passing("playing again", total=quota.episodes, unit=" episodes") as bar:
                playing.play_on(sim, policy, quota.episodes, bar)
            if not _went_alike(kept, index, again := sim.results(), place):
                raise ValueError(
                    f"episode {index:,} is not in the log, and it went otherwise when it was played again, "
                    f"as a player learns, has changed, or has chance of its own; {advice}"
                )
            if (moves := _logged(again, place, 0)) is not None:
                return moves
            quota = quota._replace(log_bytes=8 * quota.log_bytes)


def _logged(kept: Results, index: int, row: int) -> list[NDArray[Any]] | None:
    """Gives the moves of each episode of that row of the log, up to this one."""
    games, ends = kept.schedule.games, kept.episodes.log_ends
    if kept.log is None or ends is None or ends[index] > kept.log.shape[1]:
        return None
    return np.split(kept.log[row, : ends[index]], ends[index % games : index : games].tolist())


def _went_alike(kept: Results, index: int, again: Results, place: int) -> bool:
    pairs = (
        (getattr(kept.episodes, name), getattr(again.episodes, name))
        for name in ("scores", "lengths", "digests")
    )
    return all(old is None or np.array_equal(old[index], new[place], equal_nan=True) for old, new in pairs)


def _step_through(sim: Simulator, actions: NDArray[Any]) -> Episode:
    action, shape = sim.spec.action, sim.spec.reward_shape
    boards, players = [sim.own_boards()[0]], [sim.players[0]]
    rewards = np.zeros((len(actions), *shape), np.float32)
    for turn in bars.over(range(len(actions)), "replaying"):
        sim.step(action.as_actions(actions[turn, None]))
        boards.append(sim.own_boards()[0])
        players.append(sim.players[0])
        rewards[turn] = sim.rewards[0]
    return Episode(
        sim.spec.board.as_boards(np.array(boards)), action.as_actions(actions), rewards, np.array(players)
    )


def _check_score(sim: Simulator, kept: Results, index: int) -> None:
    scores = kept.episodes.scores[index]
    if not kept.spec.has_reward_each and kept.schedule.seats_of(np.array([index]))[0]:
        scores = -scores  # The replay has player 0's.
    with np.errstate(over="ignore"):
        if not np.array_equal(np.ravel(sim.scores), scores.astype(sim.scores.dtype), equal_nan=True):
            raise ValueError(
                f"the moves of episode {index:,} now lead to another score, so the rules depend on something "
                "beyond the seed and the moves, such as the time"
            )


def _picklable(value: object) -> object:
    with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
        pickle.dumps(value)
        return value
    return None
