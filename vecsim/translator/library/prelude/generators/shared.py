"""The global generators of NumPy, of Python and of the spaces. Each game has streams of its own for them."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import engine, kept, refuse
from vecsim.translator.library.prelude.generators import streams
from vecsim.translator.library.prelude.generators.common import require_doubles
from vecsim.translator.library.prelude.generators.legacy import LegacyNames
from vecsim.translator.library.prelude.generators.modern import Generator
from vecsim.translator.library.prelude.generators.python import PythonNames
from vecsim.translator.library.prelude.random import Random


class Stream(Random):
    """It draws from the engine, and so has no state, unless the rules seed it."""

    def __init__(self) -> None:
        self.is_seeded, self.state = False, np.zeros(streams.PCG_WORDS, np.uint64)

    @property
    def is_single(self) -> bool:  # type: ignore[override]
        return bool(engine().is_single)

    def seed(self, seed: Any = None) -> None:
        require_doubles()
        self.is_seeded = seed is not None
        if seed is not None:
            self.state[:] = streams.seeded_pcg(streams.seed_of(seed))

    def rekey(self) -> None:
        self.is_seeded = False

    def _draw(self, name: str, *arguments: Any) -> Any:
        if self.is_seeded:
            return getattr(Generator(self.state), name)(*arguments)
        return getattr(engine(), name)(*arguments)

    def draw_uniform(self) -> Any:
        return self._draw("draw_uniform")

    def draw_normal(self) -> Any:
        return self._draw("draw_normal")

    def draw_exponential(self) -> Any:
        return self._draw("draw_exponential")

    def draw_integer(self, low: int, high: int) -> Any:
        return self._draw("draw_integer", low, high)

    def draw_below(self, count: int) -> Any:
        return self._draw("draw_below", count)

    def draw_poisson(self, mean: float) -> Any:
        return self._draw("draw_poisson", mean)

    def draw_binomial(self, n: int, p: float) -> Any:
        return self._draw("draw_binomial", n, p)

    def below_end(self, value: float, high: float) -> Any:
        return engine().below_end(value, high)


class NumpyStream(LegacyNames, Stream):
    pass


class PythonStream(PythonNames, Stream):  # type: ignore[misc]
    def _index(self, count: int) -> Any:
        return self._between(0, count, int, None)

    def getrandbits(self, k: int) -> Any:
        return self._index(1 << self._bit_count(k))

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        return mu + self.draw_normal() * sigma


class SpaceStream(Stream):
    pass


@translated(np.random.seed, folds=False)
def _seed_numpy(seed: Any = None) -> None:
    kept(NumpyStream).seed(seed)


@translated(spaces.Space.seed, spaces.Dict.seed, spaces.Tuple.seed, folds=False)
def _seed_space(space: Any, seed: Any = None) -> None:
    kept(SpaceStream).seed(seed)


@translated(spaces.Discrete.sample, folds=False)
def _sample_discrete(space: Any, mask: Any = None, probability: Any = None) -> Any:
    random = kept(SpaceStream)
    if probability is not None:
        return space.dtype.type(space.start + random.choice(int(space.n), p=probability))
    if mask is None:
        return space.dtype.type(space.start + random.integers(space.n))
    allowed = np.flatnonzero(mask)
    return space.dtype.type(space.start + (allowed[random.integers(len(allowed))] if len(allowed) else 0))


@translated(spaces.MultiDiscrete.sample, folds=False)
def _sample_counts(space: Any) -> Any:
    return (space.start + kept(SpaceStream).integers(space.nvec)).astype(space.dtype)


@translated(spaces.MultiBinary.sample, folds=False)
def _sample_bits(space: Any) -> Any:
    return kept(SpaceStream).integers(2, size=space.shape, dtype=space.dtype)


@translated(spaces.Box.sample, folds=False)
def _sample_box(space: Any) -> Any:
    random = kept(SpaceStream)
    if space.dtype.kind != "f":
        if not (np.all(space.bounded_below) and np.all(space.bounded_above)):
            refuse("a Box of integers needs bounds to be sampled")
        return random.integers(space.low, space.high, endpoint=True).astype(space.dtype)
    lows, highs, result = space.low.flatten(), space.high.flatten(), np.zeros(space.low.size, space.dtype)
    for place in range(len(result)):
        low, high = float(lows[place]), float(highs[place])
        if math.isinf(low):
            result[place] = random.draw_normal() if math.isinf(high) else high - random.draw_exponential()
        elif math.isinf(high):
            result[place] = low + random.draw_exponential()
        else:
            result[place] = low + (high - low) * random.draw_uniform()
    return result.reshape(space.shape)


@translated(spaces.Dict.sample, folds=False)
def _sample_dict(space: Any) -> Any:
    return {key: inner.sample() for key, inner in space.spaces.items()}


@translated(spaces.Tuple.sample, folds=False)
def _sample_tuple(space: Any) -> Any:
    return tuple([inner.sample() for inner in space.spaces])
