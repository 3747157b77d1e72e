"""A simulator whose games stop after a fixed share of the episodes."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

from numpy.typing import NDArray

from vecsim import bfloat16
from vecsim.arrays import ArrayLike
from vecsim.compiler import headers
from vecsim.engine import sinks
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator

DEFAULT_MAX_TURNS = 1_000_000  # for a game with no limit of its own

# A function gets `boards` and `legal`, in whichever library the argument `array` names.
Player = Policy | headers.Named | Callable[[Any, Any], ArrayLike]


class Results(NamedTuple):
    scores: NDArray[Any]
    final_boards: NDArray[Any] | None
    players: int
    has_opponent: bool
    has_reward_each: bool


class QuotaSimulator(Simulator):
    """Plays `episodes` episodes in all, and keeps their scores: episode e of game i at e * num_games + i.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        episodes: int,
        keep_boards: bool = False,
        *,
        seed: int = 0,
        **keywords: Unpack[DeviceKeywords],
    ) -> None:
        boards = [sinks.QuotaBoards(episodes)] * bool(keep_boards)
        reports = (sinks.Statistics(), *boards, sinks.Quota(episodes))
        super().__init__(game, num_games, seed=seed, sinks=reports, **keywords)
        self.limit_if_endless(DEFAULT_MAX_TURNS)

    def run(self, steps: int, policy: Player = "random") -> None:
        """Also takes a function from `(boards, legal)` to actions."""
        if callable(policy):
            for _ in range(steps):
                self.step(policy(self.boards, self.legal))
        else:
            super().run(steps, policy)

    def results(self) -> Results:
        arrays, to_host = self.batch.buffers.on_device, self.backend.to_host
        boards = bfloat16.widened(to_host(arrays["quota_boards"])) if "quota_boards" in arrays else None
        scores, spec = to_host(arrays["quota_scores"]), self.spec
        return Results(scores, boards, spec.players, spec.has_opponent, spec.has_reward_each)
