"""The `random` of compiled rules: the common methods of NumPy's Generator, on the engine's streams."""

import math
from typing import Any

import numpy as np


class Random:
    """The five `draw_` methods compile to games/kit/draws.h. To run as Python, a subclass gives them."""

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

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        return _each(self.draw_uniform, size, dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda start, stop: start + (stop - start) * self.draw_uniform(), size, float, low, high)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return _each(self.draw_normal, size, dtype)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda mean, spread: mean + _scale(spread) * self.draw_normal(), size, float, loc, scale)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda mean: _scale(mean) * self.draw_exponential(), size, float, scale)

    def standard_exponential(self, size: Any = None) -> Any:
        return _each(self.draw_exponential, size, float)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return np.exp(self.normal(mean, sigma, size))

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(middle: Any, spread: Any) -> Any:
            return middle + _scale(spread) * (self.draw_exponential() - self.draw_exponential())

        return _each(draw, size, float, loc, scale)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(mode: Any, spread: Any) -> Any:
            return mode - _scale(spread) * math.log(max(self.draw_exponential(), 2**-25))

        return _each(draw, size, float, loc, scale)

    def geometric(self, p: Any, size: Any = None) -> Any:
        def draw(chance: Any) -> int:
            if not 0 < chance <= 1:
                raise ValueError("p must be above 0, and at most 1")
            return 1 if chance == 1 else 1 + int(self.draw_exponential() / -math.log1p(-chance))

        return _each(draw, size, int, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        def draw(mean: Any) -> int:
            if not mean >= 0:
                raise ValueError("lam must not be negative or NaN")
            return self.draw_poisson(mean)

        return _each(draw, size, int, lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        def draw(tries: Any, chance: Any) -> int:
            if tries < 0 or not 0 <= chance <= 1:
                raise ValueError("n must not be negative, and p must be from 0 to 1")
            return sum(self.draw_uniform() < chance for _ in range(tries))

        return _each(draw, size, int, n, p)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: bool = False
    ) -> Any:
        def draw(start: Any, stop: Any) -> Any:
            if start < -(2**31) or stop >= 2**31 - endpoint:
                raise OverflowError("compiled rules draw integers of 32 bits; join two draws for more")
            if int(start) >= int(stop) + endpoint:
                raise ValueError("low must be below high")
            return (np.int32 if dtype is None else np.dtype(dtype).type)(
                self.draw_integer(int(start), int(stop) + endpoint)
            )

        return _each(
            draw, size, np.int64 if dtype is None else dtype, *((0, low) if high is None else (low, high))
        )

    def shuffle(self, x: Any) -> None:
        for step in range(len(x) - 1):
            last = len(x) - 1 - step
            other = self.draw_integer(0, last + 1)
            x[last], x[other] = _apart(x[other]), _apart(x[last])

    def permutation(self, x: Any) -> Any:
        result = np.arange(x) if np.ndim(x) == 0 else np.array(x)
        self.shuffle(result)
        return result

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        is_count = isinstance(a, int | np.integer)
        count = a if is_count else len(a)
        if count <= 0:
            raise ValueError("there is nothing to choose from")
        if p is not None and (len(p) != count or np.min(p) < 0 or not abs(np.sum(p) - 1) < 1e-3):
            raise ValueError("p must have a probability for each item, and they must add up to 1")
        if size is None or replace:
            index = _each(
                lambda: np.int32(self.draw_integer(0, int(count)) if p is None else self._weighted(p)),
                size,
                int,
            )
        else:
            index = self._distinct(count, size, p)
        if is_count:
            return index
        if size is None and not isinstance(a[0], int | float | list | tuple | np.ndarray):
            return a[index]  # which need not be a number
        return np.asarray(a)[index].copy()

    def _weighted(self, weights: Any) -> int:
        left, chosen = self.draw_uniform() * np.sum(weights), 0
        for place, weight in enumerate(weights):
            if weight > 0 and left >= 0:
                chosen = place
            left = left - weight
        return chosen

    def _distinct(self, count: int, size: Any, p: Any) -> Any:
        result = np.zeros(size, int)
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


def _scale(spread: Any) -> Any:
    if spread < 0:
        raise ValueError("a scale must not be negative")
    return spread


def _apart(item: Any) -> Any:
    """A row of an array is a view, which a swap would write over."""
    return item.copy() if isinstance(item, np.ndarray) else item


def _each(draw: Any, size: Any, dtype: Any, *arguments: Any) -> Any:
    """A draw for each place of `size`, or without one, of the arguments' shape."""
    if size is None:
        if all(np.ndim(argument) == 0 for argument in arguments):
            return draw(*arguments)
        size = np.shape(sum(np.zeros(np.shape(argument)) for argument in arguments))
    result = np.zeros(size, dtype)
    flat = result if result.ndim == 1 else result.reshape(-1)
    spread = tuple(
        None if np.ndim(each) == 0 else np.broadcast_to(each, result.shape).flatten() for each in arguments
    )
    for place in range(len(flat)):
        flat[place] = draw(
            *(
                each if values is None else values[place]
                for each, values in zip(arguments, spread, strict=True)
            )
        )
    return result
