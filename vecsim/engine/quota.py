"""A simulator whose games stop after a fixed share of the episodes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine import abi, headers
from vecsim.engine.simulator import Simulator


class QuotaSimulator(Simulator):
    """Plays `episodes` episodes in all, and keeps their scores: episode e of game i at e * num_games + i.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    def __init__(
        self, game: headers.Source, num_games: int, episodes: int, keep_boards: bool = False, **keywords: Any
    ) -> None:
        self._variant = {"AUTORESET": "quota", "KEEPS_BOARDS": int(bool(keep_boards))}
        super().__init__(game, min(num_games, episodes), **keywords)
        backend = self._backend
        board_bytes = episodes * math.prod(self._facts.shape) * bool(keep_boards)
        backend.require(4 * (episodes + self.num_games) + board_bytes, f"{episodes:,} episodes", "use fewer")
        self._scores = backend.zeros(4 * episodes).view(np.int32)
        self._boards = backend.zeros(board_bytes).view(np.int8).reshape(-1, *self._facts.shape)
        self._played = backend.zeros(4 * self.num_games)
        self._batch.quota = abi.Quota(
            *map(backend.address, (self._scores, self._boards, self._played)), episodes
        )

    def kept_scores(self) -> NDArray[np.int32]:
        return np.asarray(self._backend.fetch(self._scores))

    def kept_boards(self) -> NDArray[np.int8]:
        return np.asarray(self._backend.fetch(self._boards))
