"""What NumPy's two generators share. Where `Random` differs from them, this overrides it."""

import math
from typing import Any

import numpy as np

from vecsim.translator.library.prelude.directives import is_single, refuse
from vecsim.translator.library.prelude.generators import counts
from vecsim.translator.library.prelude.random import Random, scale_of


def require_doubles() -> None:
    if is_single():
        refuse("a generator with a seed draws doubles, so a game with `float_type` must draw from `random`")


class Exact(Random):
    is_single = False
    state: Any  # of the stream

    def draw_32(self) -> int:
        raise NotImplementedError

    def draw_64(self) -> int:
        raise NotImplementedError

    def _below(self, count: int, width: int, spare: Any) -> int:
        """Draws by the generator's own method, from draws of that many bits."""
        raise NotImplementedError

    def below_end(self, value: float, high: float) -> float:
        return value

    def draw_integer(self, low: int, high: int) -> int:
        """This is how both shuffle."""
        return low + self._masked(high - low, 32, None)

    def draw_below(self, count: int) -> int:
        return self._between(0, count, np.uint64, None)

    def draw_poisson(self, mean: float) -> int:
        return counts.poisson(self.draw_uniform, float(mean))

    def _bits(self, width: int, spare: Any) -> int:
        """Narrow draws share one of 32 bits. `spare` holds what is left of that, below a marking bit."""
        if width >= 32:
            return self.draw_64() if width == 64 else self.draw_32()
        word = int(spare[0]) if spare[0] > 1 else self.draw_32() | 1 << 32
        spare[0] = word >> width
        return word & (1 << width) - 1

    def _masked(self, count: int, width: int, spare: Any) -> int:
        mask = (1 << (count - 1).bit_length()) - 1
        while True:
            if (drawn := self._bits(width, spare) & mask) < count:
                return drawn

    def _spare(self) -> Any:
        return np.zeros(1, np.uint64)

    def _between(self, first: int, end: int, kind: Any, spare: Any) -> int:
        count, width = end - first, 1 if kind is np.bool_ else np.iinfo(kind).bits
        if count == 1:
            return first
        if width == 64 and count > 2**32:
            return first + self._below(count, 64, spare)
        return first + self._below(min(count, 2**32), min(width, 32), spare)

    def _try(self, draw: Any, arguments: Any) -> None:
        kept = self.state.copy()
        draw(*arguments)
        self.state[:] = kept

    def _positive_uniform(self) -> float:
        while True:
            if drawn := self.draw_uniform():
                return drawn

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(middle: Any, spread: Any) -> float:
            spread, drawn = scale_of(spread), self._positive_uniform()
            if drawn >= 0.5:
                return float(float(middle) - spread * math.log(2.0 - drawn - drawn))
            return float(float(middle) + spread * math.log(drawn + drawn))

        return self._each(draw, size, float, loc, scale)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(mode: Any, spread: Any) -> Any:
            return float(mode) - scale_of(spread) * math.log(-math.log(1.0 - self._positive_uniform()))

        return self._each(draw, size, float, loc, scale)

    def _tries(self, chance: Any) -> int:
        if chance >= 1 / 3:
            return counts.geometric(self.draw_uniform, float(chance))
        return math.ceil(self._rare_tries(float(chance)))

    def _rare_tries(self, chance: float) -> float:
        raise NotImplementedError

    def _weighted(self, weights: Any) -> int:
        return _place_of(self.draw_uniform(), weights)

    def _distinct(self, count: int, size: Any, p: Any) -> Any:
        chosen = np.zeros(np.zeros(size).size, int)
        if len(chosen) > (count if p is None else np.count_nonzero(p)):
            raise ValueError("cannot take more items than there are, without replacement")
        if p is None:
            self._choose_evenly(chosen, int(count))
        else:
            self._choose_by_weight(chosen, np.array(p, float))
        return chosen if np.ndim(size) == 0 else chosen.reshape(size)

    def _choose_evenly(self, chosen: Any, count: int) -> None:
        raise NotImplementedError

    def _choose_by_weight(self, chosen: Any, weights: Any) -> None:
        """Each round draws for all that are missing, and keeps the first of any that repeat."""
        found = 0
        while found < len(chosen):
            before = weights.copy()
            for _ in range(len(chosen) - found):
                if weights[item := self._weighted(before)]:
                    chosen[found], weights[item], found = item, 0, found + 1


def _place_of(drawn: float, weights: Any) -> int:
    whole = total = 0.0
    for weight in weights:
        whole += float(weight)
    place = 0
    for weight in weights:
        total += float(weight)
        place += total / whole <= drawn
    return place
