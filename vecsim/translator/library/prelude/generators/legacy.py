"""`np.random.RandomState`, on MT19937."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import made, refuse
from vecsim.translator.library.prelude.generators import counts, streams
from vecsim.translator.library.prelude.generators.common import Exact, require_doubles
from vecsim.translator.library.prelude.random import Random


@translated(np.random.RandomState, folds=False)
def random_state(seed: Any = None) -> Any:
    require_doubles()
    return made(RandomState(_seeded(seed), np.full(1, np.nan)))


def _seeded(seed: Any) -> Any:
    return streams.keyed_twister() if seed is None else streams.seeded_twister(streams.seed_of(seed))


@dataclass(frozen=True, eq=False)
class Twister:
    state: Any
    normal_left: Any  # Normals are made two at a time. This holds the other, or NaN.

    def take(self, other: Any) -> None:
        self.state[:], self.normal_left[0] = other.state, other.normal_left[0]

    def rekey(self) -> None:
        streams.key_twister(self.state)
        self.normal_left[0] = np.nan

    def draw_32(self) -> int:
        return streams.twister_32(self.state)

    def draw_uniform(self) -> float:
        return (self.draw_32() >> 5 << 26 | self.draw_32() >> 6) * 2.0**-53


class LegacyNames(Random):
    """What a RandomState and `np.random` have that a Generator has not."""

    def random(self, size: Any = None) -> Any:  # type: ignore[override]
        return self._each(self.draw_uniform, size, float)

    random_sample = random

    def rand(self, *shape: Any) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: Any) -> Any:
        return self.standard_normal(shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return Random.integers(self, low, high, size, dtype)

    def integers(self, *arguments: Any, **keywords: Any) -> Any:
        refuse("a RandomState has no `integers`; use `randint`")


@dataclass(frozen=True, eq=False)
class RandomState(Twister, LegacyNames, Exact):
    def seed(self, seed: Any = None) -> None:
        self.state[:], self.normal_left[0] = _seeded(seed), np.nan

    def draw_64(self) -> int:
        return self.draw_32() << 32 | self.draw_32()

    def draw_normal(self) -> float:
        if not math.isnan(left := float(self.normal_left[0])):
            self.normal_left[0] = np.nan
            return left
        while True:
            x, y = 2 * self.draw_uniform() - 1, 2 * self.draw_uniform() - 1
            if 0 < (square := x * x + y * y) < 1:
                factor = math.sqrt(-2 * math.log(square) / square)
                self.normal_left[0] = factor * x
                return factor * y

    def draw_exponential(self) -> float:
        return -math.log(1 - self.draw_uniform())

    def draw_binomial(self, n: int, p: float) -> int:
        return counts.binomial(self.draw_uniform, n, p, False)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if size is None and not replace and p is None:  # It shuffles all even for one.
            chosen = super().choice(a, 1, False)[0]
            return int(chosen) if isinstance(a, int | np.integer) else chosen
        return super().choice(a, size, replace, p)

    def _below(self, count: int, width: int, spare: Any) -> int:
        return self._masked(count, width, spare)

    def _try(self, draw: Any, arguments: Any) -> None:
        left = self.normal_left[0]
        super()._try(draw, arguments)
        self.normal_left[0] = left

    def _rare_tries(self, chance: float) -> float:
        return math.log1p(-self.draw_uniform()) / math.log(1 - chance)

    def _choose_evenly(self, chosen: Any, count: int) -> None:
        chosen[:] = self.permutation(count)[: len(chosen)]
