"""What decides a search's result, beside the games and the network."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.engine.settings import check_seed
from vecsim.spec import Spec

METHODS = ("gumbel", "puct")  # each is a header in kernels/search/
MAX_SIMULATIONS = 65_000  # nodes and visits are counted in 16 bits
MAX_CONSIDERED = 1024


@dataclass
class Settings:
    simulations: int
    method: str
    noise: float
    discount: float
    considered: int
    exploration: float
    alpha: float
    seed: int
    decisive: bool
    hidden: bool | None

    def __post_init__(self) -> None:
        self.simulations = checks.whole_number("simulations", self.simulations, 1, MAX_SIMULATIONS)
        checks.one_of("method", self.method, METHODS)
        self.noise = checks.real_number("noise", self.noise, 0, 1000)
        self.discount = checks.real_number("discount", self.discount, 0, 1)
        self.considered = checks.whole_number("considered", self.considered, 1, MAX_CONSIDERED)
        self.exploration = checks.real_number("exploration", self.exploration, 0, 1000)
        self.alpha = checks.real_number("alpha", self.alpha, 0.001, 1000)
        self.seed = check_seed(self.seed)
        if not isinstance(self.decisive, bool | np.bool_):
            raise TypeError(f"decisive must be True or False, not {self.decisive!r}")
        if not isinstance(self.hidden, bool | np.bool_ | None):
            raise TypeError(f"hidden must be True, False or None, not {self.hidden!r}")

    def most_edges(self, spec: Spec) -> int:
        """No more of a node's moves than this can be tried."""
        return min(spec.actions, self.simulations)

    def root_edges(self, spec: Spec) -> int:
        """How many moves Gumbel search draws at the root, if so many are legal."""
        return min(self.considered, self.most_edges(spec)) * (self.method == "gumbel")

    def schedule(self, spec: Spec) -> NDArray[np.uint16]:
        """Sequential halving. Among m moves, simulation i takes one that has [m - 1, i] visits."""
        rows = [_halving(moves + 1, self.simulations) for moves in range(self.root_edges(spec))]
        return np.array(rows, np.uint16)


def _halving(moves: int, simulations: int) -> NDArray[np.int64]:
    phases, left = max(1, math.ceil(math.log2(moves))), moves
    sizes: list[int] = []  # of each round, in which all moves that are left get a visit
    while sum(sizes) < simulations:
        sizes += [left] * max(1, simulations // (phases * left))
        left = max(2, left // 2)
    return np.repeat(np.arange(len(sizes)), sizes)[:simulations]


def check_game(spec: Spec) -> None:
    if spec.hidden_information:
        raise ValueError(f"a search would peek: {spec.name} has hidden information")
    if not spec.actions:
        raise ValueError(f"a search needs Discrete actions, and {spec.name} has {spec.action_space}")
    if spec.simultaneous or spec.players > 2:
        raise ValueError(
            f"a search needs one player, or two who take turns; {spec.name} has {spec.players}"
            + " who move at once" * spec.simultaneous
        )
