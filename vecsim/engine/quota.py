"""A simulator whose games stop after a fixed share of the episodes."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vecsim.engine import abi, headers
from vecsim.engine.simulator import Simulator


class QuotaSimulator(Simulator):
    """Plays `episodes` episodes in all, and keeps their scores: episode e of game i at e * num_games + i.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    _variant: ClassVar[Mapping[str, object]] = {"AUTORESET": "quota"}

    def __init__(self, game: headers.Source, num_games: int, episodes: int, **keywords: Any) -> None:
        super().__init__(game, min(num_games, episodes), **keywords)
        backend = self._backend
        backend.require(4 * (episodes + self.num_games), f"{episodes:,} episodes", "use fewer")
        self._scores = backend.zeros(4 * episodes).view(np.int32)
        self._played = backend.zeros(4 * self.num_games)
        self._batch.quota = abi.Quota(backend.address(self._scores), backend.address(self._played), episodes)

    def kept_scores(self) -> NDArray[np.int32]:
        return np.asarray(self._backend.fetch(self._scores))
