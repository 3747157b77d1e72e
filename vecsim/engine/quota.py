"""A simulator whose games stop after a fixed share of the episodes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import Array
from vecsim.compiler import headers
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi

DEFAULT_MAX_TURNS = 1_000_000  # for a game with no limit of its own

Player = Policy | headers.Source | Callable[[Array, Array], Array]


class Results(NamedTuple):
    scores: NDArray[np.int32]
    final_boards: NDArray[np.int8] | None
    players: int
    has_opponent: bool


class QuotaSimulator(Simulator):
    """Plays `episodes` episodes in all, and keeps their scores: episode e of game i at e * num_games + i.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    def __init__(
        self, game: headers.Source, num_games: int, episodes: int, keep_boards: bool = False, **keywords: Any
    ) -> None:
        self._variant = {"AUTORESET": "quota", "KEEPS_BOARDS": int(bool(keep_boards))}
        super().__init__(game, num_games, **keywords)
        self.limit_if_endless(DEFAULT_MAX_TURNS)
        backend = self._backend
        board_bytes = episodes * math.prod(self._facts.shape) * bool(keep_boards)
        backend.require(4 * (episodes + self.num_games) + board_bytes, f"{episodes:,} episodes", "use fewer")
        self._scores = backend.zeros(4 * episodes).view(np.int32)
        self._boards = backend.zeros(board_bytes).view(np.int8).reshape(-1, *self._facts.shape)
        self._played = backend.zeros(4 * self.num_games)
        self._batch.quota = abi.Quota(
            *map(backend.address, (self._scores, self._boards, self._played)), episodes
        )

    def run(self, steps: int, policy: Player = "random") -> None:
        """Also takes a function from `(boards, legal)` to actions."""
        if callable(policy):
            for _ in range(steps):
                self.step(policy(self.boards, self.legal))
        else:
            super().run(steps, policy)

    def results(self) -> Results:
        fetch = self._backend.fetch
        boards = fetch(self._boards) if self._boards.size else None
        return Results(fetch(self._scores), boards, self.num_players, self._opponent is not None)

    def _device_arrays(self) -> dict[str, Array]:
        quota = {"quota_scores": self._scores, "quota_boards": self._boards, "quota_played": self._played}
        return super()._device_arrays() | quota
