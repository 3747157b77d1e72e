"""What NumPy and gymnasium's spaces offer that is built from simpler functions."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.translator.frontend.registry import translated
from vecsim.translator.library.prelude.directives import refuse
from vecsim.translator.library.prelude.maths import round_integer

_LARGEST = float(np.finfo(np.float32).max)


@translated(np.clip, "array.clip()", "number.clip()")
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


@translated(np.round, np.around, "array.round()", "number.round()")
def round_(a: Any, decimals: int = 0) -> Any:
    a = np.asarray(a)
    if a.dtype.kind != "f":
        return round_integer(a, decimals).astype(a.dtype)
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


@translated(np.array_equiv)
def array_equiv(a1: Any, a2: Any) -> bool:
    extents = zip(np.shape(a1)[::-1], np.shape(a2)[::-1], strict=False)
    return all(one == other or 1 in (one, other) for one, other in extents) and bool(np.all(np.equal(a1, a2)))


@translated(np.nan_to_num)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if np.asarray(x).dtype.kind != "f":
        return np.array(x)
    x = np.where(np.equal(x, math.inf), _LARGEST if posinf is None else posinf, x)
    x = np.where(np.equal(x, -math.inf), -_LARGEST if neginf is None else neginf, x)
    return np.where(np.isnan(x), nan, x)


@translated(np.divmod)
def divmod_(one: Any, other: Any) -> Any:
    return np.floor_divide(one, other), np.mod(one, other)


@translated(np.ptp)
def ptp(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


@translated(np.average)
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return mean(a, axis)
    if np.ndim(weights) != np.ndim(a):
        a, axis = np.moveaxis(a, axis, -1), -1
    return np.sum(np.multiply(a, weights), axis) / np.sum(weights, axis)


@translated(np.mean, "array.mean()")
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.sum(a, axis, float, keepdims=keepdims)
    return total / np.float32(np.size(a) // np.size(total))


@translated(np.var, "array.var()")
def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    total = np.sum(np.square(np.subtract(a, mean(a, axis, keepdims=True))), axis, keepdims=keepdims)
    return total / np.float32(max(0, np.size(a) // np.size(total) - ddof))


@translated(np.std, "array.std()")
def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


@translated(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = np.asarray(x, float)
    if ord is not None and (isinstance(axis, tuple) or (axis is None and x.ndim > 1)):
        refuse("of a matrix, only the default norm is compiled; give an `axis`, or take np.ravel of it")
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


@translated(np.cross)
def cross(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        refuse("np.cross is compiled for vectors of 3; in the plane, write a[0] * b[1] - a[1] * b[0]")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


@translated(np.diff)
def diff(a: Any, *, axis: int = -1) -> Any:
    a = np.swapaxes(a, 0, axis)
    return np.swapaxes(a[1:] != a[:-1] if a.dtype == bool else a[1:] - a[:-1], 0, axis)


def _running(combine: Any, a: Any, axis: Any, dtype: Any) -> Any:
    result = np.array(np.ravel(a) if axis is None and np.ndim(a) > 1 else a, dtype)
    rows = result if not axis else np.swapaxes(result, 0, axis)
    for place in range(1, len(rows)):
        rows[place] = combine(rows[place - 1], rows[place])
    return result


@translated(np.cumsum, "array.cumsum()")
def cumsum(a: Any, axis: Any = None) -> Any:
    return _running(np.add, a, axis, np.sum(a).dtype)


@translated(np.cumprod, "array.cumprod()")
def cumprod(a: Any, axis: Any = None) -> Any:
    return _running(np.multiply, a, axis, np.sum(a).dtype)


@translated(np.maximum.accumulate)
def running_maximum(array: Any, axis: int = 0) -> Any:
    return _running(np.maximum, array, axis, None)


@translated(np.minimum.accumulate)
def running_minimum(array: Any, axis: int = 0) -> Any:
    return _running(np.minimum, array, axis, None)


@translated(spaces.Discrete.contains, spaces.MultiDiscrete.contains, spaces.Box.contains, folds=False)
def contains(space: Any, x: Any) -> bool:
    if isinstance(space, spaces.Box):
        return np.shape(x) == space.shape and bool(np.all((space.low <= x) & (x <= space.high)))
    if np.shape(x) != space.shape or np.asarray(x).dtype.kind == "f":
        return False
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return bool(np.all((space.start <= x) & (x < space.start + counts)))
