"""The `random` of compiled rules: the common methods of NumPy's Generator, on the engine's streams."""

import math
from typing import Any

import numpy as np

from vecsim.translator.library.prelude.directives import has_arena, is_single

_LARGEST_MEAN = 2.0**63 - 10 * 2**31.5  # ten deviations below the end of an int64


class Random:
    """The `draw_` methods compile to the engine's draws. To run as Python, a subclass gives them."""

    def __init__(self, is_single: bool = False) -> None:
        self.is_single = is_single

    def draw_uniform(self) -> float:
        raise NotImplementedError

    def draw_normal(self) -> float:
        raise NotImplementedError

    def draw_exponential(self) -> float:
        raise NotImplementedError

    def draw_integer(self, low: int, high: int) -> int:
        raise NotImplementedError

    def draw_poisson(self, mean: float) -> int:
        raise NotImplementedError

    def draw_below(self, count: int) -> int:
        """The count is from 1 to 2^64, of which only the low 64 bits are passed on."""
        raise NotImplementedError

    def draw_binomial(self, n: int, p: float) -> int:
        raise NotImplementedError

    def below_end(self, value: float, high: float) -> float:
        """Rounding may have taken a draw to the end that its range leaves out."""
        return min(value, math.nextafter(high, -math.inf))

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        if np.dtype(dtype) == np.float32 and not self.is_single:
            return self._each(lambda: self.draw_integer(0, 2**24) * 2.0**-24, size, dtype)
        return self._each(self.draw_uniform, size, float_type(dtype))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        def draw(start: float, stop: float) -> float:
            if not self.is_single and not (math.copysign(1, stop - start) > 0 and stop - start < math.inf):
                if math.isfinite(stop - start):
                    raise ValueError("high must not be below low")
                raise OverflowError("the range from low to high must be finite")
            value = start + (stop - start) * self.draw_uniform()
            return self.below_end(value, stop) if start < stop else value

        return self._each(lambda start, stop: draw(_real(start), _real(stop)), size, float, low, high)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return self._each(self.draw_normal, size, float_type(dtype))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._each(
            lambda mean, spread: _real(mean) + scale_of(spread) * self.draw_normal(), size, float, loc, scale
        )

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._each(lambda mean: scale_of(mean) * self.draw_exponential(), size, float, scale)

    def standard_exponential(self, size: Any = None, dtype: Any = float) -> Any:
        return self._each(self.draw_exponential, size, float_type(dtype))

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        values = np.exp(self.normal(mean, sigma, size))
        return np.asarray(values) if size is not None or np.ndim(values) else float(values)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(middle: Any, spread: Any) -> Any:
            return _real(middle) + scale_of(spread) * (self.draw_exponential() - self.draw_exponential())

        return self._each(draw, size, float, loc, scale)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(mode: Any, spread: Any) -> Any:
            return _real(mode) - scale_of(spread) * math.log(
                max(self.draw_exponential(), 2**-25 if self.is_single else 2**-60)
            )

        return self._each(draw, size, float, loc, scale)

    def geometric(self, p: Any, size: Any = None) -> Any:
        def draw(chance: Any) -> int:
            if not 0 < chance <= 1:
                raise ValueError("p must be above 0, and at most 1")
            return self._tries(chance)

        return self._each(draw, size, int, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        def draw(mean: Any) -> int:
            if not mean >= 0 or (mean > _LARGEST_MEAN and not self.is_single):
                raise ValueError("lam must not be negative, NaN, or too large for an int64")
            return self.draw_poisson(mean)

        return self._each(draw, size, int, lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        def draw(tries: Any, chance: Any) -> int:
            if tries < 0 or not 0 <= chance <= 1:
                raise ValueError("n must not be negative, and p must be from 0 to 1")
            if self.is_single:
                return sum(self.draw_uniform() < chance for _ in range(tries))
            return self.draw_binomial(int(np.int64(tries)), float(chance))

        return self._each(draw, size, int, n, p)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        def draw(start: Any, stop: Any) -> Any:
            first, end = int(start), int(stop) + endpoint
            if first >= end:
                raise ValueError("low must be below high")
            if first < least or end > most + 1:
                raise ValueError("low or high is out of bounds for the dtype")
            return kind(self._between(first, end, kind, spare))

        kind, spare = np.dtype(dtype).type, self._spare()
        if issubclass(kind, np.floating):
            raise TypeError("this draw gives integers")
        least, most = (0, 1) if kind is np.bool_ else (np.iinfo(kind).min, np.iinfo(kind).max)
        values = self._each(draw, size, kind, *((0, low) if high is None else (low, high)), is_strict=False)
        return dtype(values) if (dtype is int or dtype is bool) and not np.ndim(values) else values

    def shuffle(self, x: Any) -> None:
        for step in range(len(x) - 1):
            last = len(x) - 1 - step
            other = self.draw_integer(0, last + 1)
            x[last], x[other] = _apart(x, other), _apart(x, last)

    def permutation(self, x: Any) -> Any:
        result = np.arange(x) if np.ndim(x) == 0 else np.array(x)
        self.shuffle(result)
        return result

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        is_count = isinstance(a, int | np.integer)
        count = a if is_count else len(a)
        if count <= 0:
            raise ValueError("there is nothing to choose from")
        if p is not None and (len(p) != count or np.min(p) < 0 or not self._adds_up(p)):
            raise ValueError("p must have a probability for each item, and they must add up to 1")
        if size is None or replace:
            index = self._each(
                lambda: int(Random.integers(self, count)) if p is None else self._weighted(p),
                size,
                int,
            )
        else:
            index = self._distinct(count, size, p)
        if is_count:
            return index
        if size is None and not isinstance(a[0], int | float | list | tuple | np.ndarray):
            return a[index]  # which need not be a number
        chosen = np.asarray(a)[index]
        return chosen.copy() if size is None else np.array(chosen)

    def _each(self, draw: Any, size: Any, dtype: Any, *arguments: Any, is_strict: bool = True) -> Any:
        """A draw for each place of `size`, or without one, of the arguments' shape.

        A strict function of NumPy's checks its arguments even if it draws nothing.
        """
        if size is None:
            if all(np.ndim(argument) == 0 for argument in arguments):
                return draw(*arguments)
            size = np.shape(sum(np.zeros(np.shape(argument)) for argument in arguments))
        result = np.zeros(size, dtype)
        if all(np.ndim(each) == 0 for each in arguments):
            if result.ndim == 0:
                return np.array(draw(*arguments), dtype)
            if is_strict and arguments and not is_single() and result.size == 0:
                self._try(draw, arguments)
        flat = result if result.ndim == 1 else result.reshape(-1)
        spread = tuple(
            None if np.ndim(each) == 0 else np.broadcast_to(each, result.shape).flatten()
            for each in arguments
        )
        for place in range(len(flat)):
            flat[place] = draw(
                *(
                    each if values is None else values[place]
                    for each, values in zip(arguments, spread, strict=True)
                )
            )
        return result

    def _try(self, draw: Any, arguments: Any) -> None:
        """Draws only to see whether that raises."""
        draw(*arguments)

    def _spare(self) -> Any:
        """Gives a place for the bits that one draw of a call leaves to the next, if any does."""

    def _between(self, first: int, end: int, kind: Any, spare: Any) -> int:
        if first >= -(2**31) and end < 2**31:
            return self.draw_integer(first, end)
        return first + self.draw_below(end - first)

    def _tries(self, chance: Any) -> int:
        return 1 if chance == 1 else 1 + int(self.draw_exponential() / -math.log1p(-chance))

    def _adds_up(self, p: Any) -> Any:
        if self.is_single:
            return abs(np.sum(p) - 1) < 1e-3
        is_float32 = isinstance(p, np.ndarray) and p.dtype == np.float32
        return abs(np.sum(p, dtype=float) - 1) <= (2**-11.5 if is_float32 else 2**-26)

    def _weighted(self, weights: Any) -> int:
        left, chosen = self.draw_uniform() * np.sum(weights), 0
        for place, weight in enumerate(weights):
            if weight > 0 and left >= 0:
                chosen = place
            left = left - weight
        return chosen

    def _distinct(self, count: int, size: Any, p: Any) -> Any:
        result = np.zeros(size, int)
        if result.ndim == 0:
            return np.array(self._distinct(count, 1, p)[0])
        if result.size > (count if p is None else np.count_nonzero(p)):
            raise ValueError("cannot take more items than there are, without replacement")
        chosen = result if result.ndim == 1 else result.reshape(-1)
        weights = None if p is None else np.array(p, float)
        for taken in range(len(chosen)):
            if weights is None:
                # The item that has so many untaken ones before it.
                rank = item = self.draw_integer(0, int(count) - taken)
                for _ in range(taken):
                    item = rank + int(np.sum(chosen[:taken] <= item))
            else:
                item = self._weighted(weights)
                weights[item] = 0
            chosen[taken] = item
        return result


def float_type(dtype: Any) -> Any:
    if np.dtype(dtype).kind != "f":
        raise TypeError("this draw gives a float32 or a float64")
    return dtype


def scale_of(spread: Any) -> Any:
    if spread < 0 or (not is_single() and spread == 0 and math.copysign(1, spread) < 0):
        raise ValueError("a scale must not be negative")
    return _real(spread)


def _real(number: Any) -> Any:
    """NumPy draws with doubles. Among float32s, ints stay ints, so that their difference is exact."""
    return number if is_single() and isinstance(number, int | np.integer) else float(number)


def _apart(items: Any, place: int) -> Any:
    """A row of an array is a view, which a swap would write over."""
    item = items[place]
    return (
        item.copy()
        if isinstance(item, np.ndarray) and (isinstance(items, np.ndarray) or not has_arena())
        else item
    )
