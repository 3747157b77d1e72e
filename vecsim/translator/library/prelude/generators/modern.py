"""`np.random.Generator`, on PCG64."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import made
from vecsim.translator.library.prelude.generators import counts, streams
from vecsim.translator.library.prelude.generators.common import Exact, require_doubles
from vecsim.translator.library.prelude.generators.ziggurats import EXPONENTIAL_TAIL, NORMAL_TAIL, ziggurat
from vecsim.translator.library.prelude.random import float_type

_HAS_MENDED_BINOMIAL = np.lib.NumpyVersion(np.__version__) >= "2.5.0"


@dataclass(frozen=True)
class Bits:
    """A bit generator, on its way to a Generator."""

    seed: Any


@translated(np.random.default_rng, np.random.Generator, folds=False)
def default_rng(seed: Any = None) -> Any:
    require_doubles()
    if isinstance(seed, np.random.Generator):
        return seed
    seed = seed.seed if isinstance(seed, Bits) else seed
    return made(Generator(streams.keyed_pcg() if seed is None else streams.seeded_pcg(streams.seed_of(seed))))


@translated(np.random.PCG64, folds=False)
def _bits(seed: Any = None) -> Bits:
    return Bits(seed)


@dataclass(frozen=True, eq=False)
class Generator(Exact):
    state: Any

    def take(self, other: Any) -> None:
        self.state[:] = other.state

    def rekey(self) -> None:
        self.state[:] = streams.keyed_pcg()

    def draw_32(self) -> int:
        return streams.pcg_32(self.state)

    def draw_64(self) -> int:
        return streams.pcg_64(self.state)

    def draw_uniform(self) -> float:
        return (self.draw_64() >> 11) * 2.0**-53

    def draw_normal(self) -> float:
        return float(self._normal(np.float64))

    def draw_exponential(self) -> float:
        return float(self._exponential(np.float64))

    def draw_binomial(self, n: int, p: float) -> int:
        return counts.binomial(self.draw_uniform, n, p, _HAS_MENDED_BINOMIAL) if n and p else 0

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        return self._floats(self._unit, size, dtype)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return self._floats(self._normal, size, dtype)

    def standard_exponential(self, size: Any = None, dtype: Any = float) -> Any:
        return self._floats(self._exponential, size, dtype)

    def _floats(self, draw: Any, size: Any, dtype: Any) -> Any:
        kind = np.dtype(float_type(dtype)).type
        return self._each(lambda: float(draw(kind)), size, dtype)

    def _unit(self, kind: Any) -> Any:
        return kind(self.draw_uniform() if kind is np.float64 else (self.draw_32() >> 8) * 2.0**-24)

    def _layer(self, table: Any, kind: Any) -> tuple[int, int, int]:
        """Gives a whole draw, and the layer and the size in it."""
        word = self.draw_64() if kind is np.float64 else self.draw_32()
        return word, word >> table.layer_at & 255, word >> table.size_at & (1 << table.size_bits) - 1

    def _is_under(self, table: Any, layer: int, density: Any, kind: Any) -> Any:
        low = table.heights[layer]
        return (table.heights[layer - 1] - low) * self._unit(kind) + low < density

    def _normal(self, kind: Any) -> Any:
        table = ziggurat(True, kind)
        while True:
            word, layer, size = self._layer(table, kind)
            value = kind(size) * table.widths[layer]
            if size >= table.thresholds[layer]:
                if not layer:
                    return self._normal_tail(kind) * (-1 if size & 256 else 1)
                if not self._is_under(table, layer, np.exp(-0.5 * float(value) * float(value)), kind):
                    continue
            return -value if word & 256 else value

    def _normal_tail(self, kind: Any) -> Any:
        while True:
            beyond, height = -0.27366123732975828 * np.log1p(-self._unit(kind)), -np.log1p(-self._unit(kind))
            if height + height > beyond * beyond:
                return NORMAL_TAIL + beyond

    def _exponential(self, kind: Any) -> Any:
        table = ziggurat(False, kind)
        while True:
            _, layer, size = self._layer(table, kind)
            value = kind(size) * table.widths[layer]
            if size >= table.thresholds[layer]:
                if not layer:
                    return EXPONENTIAL_TAIL - np.log1p(-self._unit(kind))
                if not self._is_under(table, layer, np.exp(-value), kind):
                    continue
            return value

    def _below(self, count: int, width: int, spare: Any) -> int:
        """Lemire's method. The product is taken in two parts, so as to stay within 128 bits."""
        while True:
            drawn = self._bits(width, spare)
            low = drawn * count & (1 << width) - 1
            if low >= count or low >= (1 << width) % count:
                return drawn * (count >> 1) + (drawn * (count & 1) >> 1) >> width - 1

    def _rare_tries(self, chance: float) -> float:
        return -self.draw_exponential() / math.log1p(-chance)

    def _up_to(self, last: int) -> int:
        return self._between(0, last + 1, np.int64, None)

    def _choose_evenly(self, chosen: Any, count: int) -> None:
        """Floyd's method, and then a shuffle."""
        if count > 10_000 and len(chosen) > count // 50:
            raise ValueError("compiled rules cannot do as NumPy does with so many of over 10,000 items")
        for taken in range(len(chosen)):
            item = self._up_to(last := count - len(chosen) + taken)
            chosen[taken] = last if item in chosen[:taken] else item
        for last in range(len(chosen) - 1, 0, -1):
            other = self._up_to(last)
            chosen[last], chosen[other] = chosen[other], chosen[last]
