"""What gives each stage of 2048 enough experience."""

import copy
from collections.abc import Iterable

import numpy as np

from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator

_PARAMETERS_PER_MOVE = 16  # between promotions, which then take a hundredth of the time or so
_STINT = 384  # steps from a restart: a fifth of a stage of 4096, so that most copies stay in theirs
_FEWEST_SOURCES = 1 / 1024  # of the games; copies of fewer would all be alike


class Promotion:
    """Until a stage has learned a weight for itself, it takes that of the stage before."""

    def __init__(self, sim: Simulator, learner: Policy) -> None:
        self._backend, self._learner, self._moves = sim.backend, learner, 0.0
        self._stages = learner.options.get("stages", 1)

    def make_if_due(self, moves: float) -> None:
        self._moves += moves
        if self._stages > 1 and self._moves * _PARAMETERS_PER_MOVE >= self._learner.parameters.shape[-1]:
            self.make()

    def make(self) -> None:
        self._moves = 0
        if self._stages == 1:
            return
        has_sums = self._learner.options["coherence"]
        with self._backend.current():
            parameters = self._backend.arrays.asarray("parameters", self._learner.parameters)
            tables = parameters.reshape(*parameters.shape[:-1], self._stages, -1)
            size = tables.shape[-1] // (3 if has_sums else 1)
            for stage in range(1, self._stages):
                weights = tables[..., stage, :size]
                is_blank = (tables[..., stage, size + 1 :: 2] if has_sums else weights) == 0
                self._backend.xp.copyto(weights, tables[..., stage - 1, :size], where=is_blank)


class Restarts:
    """Plays on from copies of a simulator's games, for a share of all moves.

    All copies are of one stage at a time, so that its tables stay in the cache. A stage gets more turns the
    more large tiles it has, as those crowd the board.
    """

    def __init__(self, sim: Simulator, learners: Iterable[Policy], share: float) -> None:
        self._sim, self._ratio, self._owed = sim, share / (1 - share), 0.0
        self._rng = np.random.default_rng(sim.history.totals.steps)
        self._copies = copy.deepcopy(sim)
        self._copies.reset(seed=int(self._rng.integers(2**31)))
        for learner in learners:
            self._copies.run(0, learner)

    def play_beside(self, steps: int, learner: Policy) -> None:
        """Plays the share that is due for so many steps of the simulator itself."""
        stints, self._owed = divmod(self._owed + steps * self._ratio, _STINT)
        if not stints:
            return
        tiles = 1 << self._sim.positions()["boards"].astype(int)
        stages = (tiles // learner.options.get("stage_tile", 4096)).sum((1, 2))
        # Beyond the downgraded tile, boards are played as earlier ones.
        is_own = tiles.max((1, 2)) < (learner.options.get("downgrade") or np.inf)
        present = np.flatnonzero(np.bincount(stages[is_own]) >= len(stages) * _FEWEST_SOURCES)
        odds = np.array([1 + int(stage).bit_count() for stage in present])
        for stage in self._rng.choice(present, int(stints), p=odds / odds.sum()) if present.size else ():
            sources = self._rng.choice(np.flatnonzero(is_own & (stages == stage)), len(stages))
            self._copies.copy_games(sources, source=self._sim)
            self._copies.run(_STINT, learner)
