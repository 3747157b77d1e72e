"""What NumPy, `math` and gymnasium's spaces offer that is built from simpler functions."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.compiler.python.registry import translated


@translated(np.clip, "array.clip()", "number.clip()")
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


@translated(np.round, np.around, "array.round()", "number.round()")
def round_(a: Any, decimals: int = 0) -> Any:
    a = np.asarray(a)
    if a.dtype.kind != "f" and decimals >= 0:
        return a.copy()
    if decimals == 0:
        return np.rint(a)
    scale = 10.0 ** abs(decimals)
    return (np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale).astype(a.dtype)


@translated(np.square)
def square(x: Any) -> Any:
    return np.multiply(x, x)


@translated(np.radians, np.deg2rad, math.radians)
def radians(x: Any) -> Any:
    return np.multiply(x, math.pi / 180)


@translated(np.degrees, np.rad2deg, math.degrees)
def degrees(x: Any) -> Any:
    return np.multiply(x, 180 / math.pi)


@translated(np.logaddexp)
def logaddexp(one: Any, other: Any) -> Any:
    return np.maximum(one, other) + np.log1p(np.exp(-np.abs(np.subtract(one, other))))


@translated(np.isclose)
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return np.equal(a, b) | (np.isfinite(b) & (np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)))


@translated(np.allclose)
def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol)))


@translated(math.dist)
def dist(one: Any, other: Any) -> float:
    return float(np.linalg.norm(np.subtract(one, other)))


@translated(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(np.not_equal(a, 0), axis)


@translated(np.mean, "array.mean()")
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.sum(a, axis, float, keepdims=keepdims)
    return total / np.float32(np.size(a) // np.size(total))


@translated(np.var, "array.var()")
def var(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return mean(np.square(np.subtract(a, mean(a, axis, keepdims=True))), axis, keepdims=keepdims)


@translated(np.std, "array.std()")
def std(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sqrt(var(a, axis, keepdims=keepdims))


@translated(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = np.asarray(x, float)
    if ord is not None and axis is None and x.ndim > 1:
        raise NotImplementedError("of a matrix, only the default norm is compiled")
    if ord is None or ord == 2:
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    if abs(ord) == math.inf:
        return (np.max if ord > 0 else np.min)(np.abs(x), axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(x != 0, axis, float, keepdims=keepdims)
    return np.sum(np.abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@translated(np.dot, "array.dot()")
def dot(a: Any, b: Any) -> Any:
    return np.multiply(a, b) if np.ndim(a) == 0 or np.ndim(b) == 0 else np.matmul(a, b)


@translated(np.outer)
def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


@translated(np.trace, "array.trace()")
def trace(a: Any, offset: int = 0) -> Any:
    return np.diagonal(a, offset).sum()


@translated(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    return np.nonzero(a if np.ndim(a) == 1 else np.ravel(a))[0]


@translated(np.diff)
def diff(a: Any, *, axis: int = -1) -> Any:
    a = np.swapaxes(a, 0, axis)
    return np.swapaxes(a[1:] != a[:-1] if a.dtype == bool else a[1:] - a[:-1], 0, axis)


@translated(np.cumsum, "array.cumsum()")
def cumsum(a: Any, axis: Any = None) -> Any:
    result = np.array(np.ravel(a) if axis is None and np.ndim(a) > 1 else a, np.sum(a).dtype)
    rows = result if not axis else np.swapaxes(result, 0, axis)
    for place in range(1, len(rows)):
        rows[place] = rows[place] + rows[place - 1]
    return result


@translated(np.argsort, "array.argsort()")
def argsort(a: Any, *, kind: Any = None) -> Any:
    a = np.asarray(a)
    if a.ndim > 1:
        return np.array([argsort(row) for row in a])
    order = np.arange(len(a))
    for start in range(1, len(a)):
        for place in range(start, 0, -1):
            if not a[order[place]] < a[order[place - 1]]:
                break
            order[place - 1], order[place] = order[place], order[place - 1]
    return order


@translated(np.sort)
def sort(a: Any) -> Any:
    a = np.asarray(a)
    return np.array([sort(row) for row in a]) if a.ndim > 1 else a[argsort(a)]


@translated("array.sort()")
def sort_in_place(a: Any) -> None:
    a[...] = sort(a)


@translated(np.unravel_index)
def unravel_index(indices: Any, shape: Any) -> Any:
    if np.any(indices < 0) or np.any(indices >= math.prod(shape)):
        raise ValueError("this index is out of bounds for that shape")
    return tuple(indices // math.prod(shape[axis + 1 :]) % shape[axis] for axis in tuple(range(len(shape))))


@translated(spaces.Discrete.contains, spaces.MultiDiscrete.contains, spaces.Box.contains, folds=False)
def contains(space: Any, x: Any) -> bool:
    if isinstance(space, spaces.Box):
        return np.shape(x) == space.shape and bool(np.all((space.low <= x) & (x <= space.high)))
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return bool(np.all((space.start <= x) & (x < space.start + counts)))
