"""`random.Random`, on MT19937. The module's own functions have the same methods, on another stream."""

import math
import operator
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import has_arena, made
from vecsim.translator.library.prelude.generators import streams
from vecsim.translator.library.prelude.generators.common import require_doubles
from vecsim.translator.library.prelude.generators.legacy import Twister

_RATIO = 4 * math.exp(-0.5) / math.sqrt(2.0)  # of Kinderman and Monahan's method


class PythonNames:
    draw_uniform: Any

    def _index(self, count: int) -> Any:
        raise NotImplementedError

    def _bit_count(self, k: int) -> int:
        if not 0 <= k <= 64:
            raise ValueError("compiled rules draw from 0 to 64 bits at a time")
        return min(max(k, 0), 64)

    def random(self) -> Any:
        return self.draw_uniform()

    def uniform(self, a: Any, b: Any) -> Any:
        return a + (b - a) * self.draw_uniform()

    def randrange(self, start: Any, stop: Any = None, step: Any = 1) -> Any:
        items = range(start) if stop is None else range(start, stop, step)
        if not len(items):
            raise ValueError("this range is empty")
        return items[self._index(len(items))]

    def randint(self, a: Any, b: Any) -> Any:
        return self.randrange(a, operator.index(b) + 1)

    def choice(self, seq: Any) -> Any:
        if not len(seq):
            raise IndexError("there is nothing to choose from")
        return seq[self._index(len(seq))]

    def shuffle(self, x: Any) -> None:
        for step in range(len(x) - 1):
            last = len(x) - 1 - step
            other = self._index(last + 1)
            x[last], x[other] = _apart(x[other]), _apart(x[last])

    def sample(self, population: Any, k: Any) -> Any:
        """Python swaps within a pool where that takes less room than a set of what was taken."""
        count = len(population)
        if not 0 <= k <= count:
            raise ValueError("cannot take more items than there are, or fewer than none")
        places = [0 for _ in range(min(max(k, 0), count))]
        if count <= 21 + (4 ** (((3 * k - 1).bit_length() + 1) // 2) if k > 5 else 0):
            pool = [place for place in range(count)]  # noqa: C416
            for taken in range(len(places)):
                drawn = self._index(count - taken)
                places[taken], pool[drawn] = pool[drawn], pool[count - taken - 1]
        else:
            for taken in range(len(places)):
                places[taken] = self._index(count)
                while places[taken] in places[:taken]:
                    places[taken] = self._index(count)
        return [population[place] for place in places]

    def choices(self, population: Any, weights: Any = None, *, k: Any = 1) -> Any:
        return [population[self._weighted_place(len(population), weights)] for _ in range(k)]

    def _weighted_place(self, count: int, weights: Any) -> int:
        if weights is None:
            return math.floor(self.draw_uniform() * count)  # type: ignore[no-any-return]
        whole = total = place = 0
        for weight in weights:
            whole += weight
        if len(weights) != count or not 0 < whole < math.inf:
            raise ValueError("there must be a weight for each item, with a positive and finite sum")
        drawn = self.draw_uniform() * (whole + 0.0)
        for weight in weights:
            total += weight
            place += total <= drawn
        return min(int(place), count - 1)

    def expovariate(self, lambd: Any = 1.0) -> Any:
        return -math.log(1.0 - self.draw_uniform()) / lambd

    def normalvariate(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        while True:
            across, height = self.draw_uniform(), 1.0 - self.draw_uniform()
            value = _RATIO * (across - 0.5) / height
            if value * value / 4.0 <= -math.log(height):
                return mu + value * sigma


def _apart(item: Any) -> Any:
    return item.copy() if isinstance(item, list) and not has_arena() else item


@translated(random.Random, folds=False)
def python_random(x: Any = None) -> Any:
    require_doubles()
    return made(PythonRandom(_seeded(x), np.full(1, np.nan)))


def _seeded(seed: Any) -> Any:
    return streams.keyed_twister() if seed is None else streams.twister_of_words(streams.seed_of(abs(seed)))


@dataclass(frozen=True, eq=False)
class PythonRandom(PythonNames, Twister):
    def seed(self, a: Any = None) -> None:
        self.state[:], self.normal_left[0] = _seeded(a), np.nan

    def getrandbits(self, k: int) -> Any:
        if (count := self._bit_count(k)) > 32:
            return self.draw_32() | self.draw_32() >> 64 - count << 32
        return self.draw_32() >> 32 - count if count else 0

    def _index(self, count: int) -> Any:
        while True:
            if (drawn := self.getrandbits(count.bit_length())) < count:
                return drawn

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        value, self.normal_left[0] = float(self.normal_left[0]), np.nan
        if math.isnan(value):
            angle = self.draw_uniform() * math.tau
            radius = math.sqrt(-2.0 * math.log(1.0 - self.draw_uniform()))
            value, self.normal_left[0] = math.cos(angle) * radius, math.sin(angle) * radius
        return mu + value * sigma
