"""NumPy's means, norms and running totals."""

import math
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import is_known, is_single, refuse


def floating(*values: Any) -> Any:
    """Gives the dtype in which they meet if it is a float's, and otherwise float64."""
    return np.result_type(np.result_type(*values), 1.0)


def _count(a: Any, axis: Any) -> int:
    """Says how many values go into each result."""
    if axis is None or not a.ndim:
        return int(a.size)
    return math.prod(a.shape[each] for each in (axis if isinstance(axis, tuple) else (axis,)))


def _share(total: Any, count: Any) -> Any:
    return total / count if total.dtype.kind == "f" else (total / np.int64(count)).astype(total.dtype)


@translated(np.mean, "array.mean()")
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    a = np.asarray(a)
    dtype = float if dtype is None and a.dtype.kind != "f" else dtype
    return _share(np.sum(a, axis, dtype, keepdims=keepdims), _count(a, axis))


@translated(np.var, "array.var()")
def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    a = np.asarray(a)
    total = np.sum(np.square(a - mean(a, axis, keepdims=True)), axis, keepdims=keepdims)
    return (total / np.float64(max(0, _count(a, axis) - ddof))).astype(total.dtype)


@translated(np.std, "array.std()")
def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


@translated(np.average)
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    a = np.asarray(a)
    if weights is None:
        if math.prod(np.shape(result := mean(a, axis, keepdims=keepdims))) == 0:
            raise ZeroDivisionError("there is no average to take")
        return result
    weights = np.asarray(weights)
    if weights.shape != a.shape:
        if axis is None:
            raise TypeError("give an axis, since the weights differ in shape from the values")
        if weights.shape != (a.shape[axis],):
            raise ValueError("there must be a weight for each value along the axis")
        weights = weights[(slice(None),) + (None,) * (a.ndim - 1 - axis % a.ndim)][(None,) * (axis % a.ndim)]
    dtype = np.result_type(a, weights, np.int64) if is_single() else np.result_type(floating(a), weights)
    whole = np.sum(weights, axis, dtype, keepdims=keepdims)
    if not is_single() and np.any(whole == 0):
        raise ZeroDivisionError("the weights add up to zero")
    return np.sum(a.astype(dtype) * weights.astype(dtype), axis, keepdims=keepdims) / whole


@translated(np.ptp)
def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@translated(np.trace, "array.trace()")
def trace(a: Any, offset: int = 0) -> Any:
    return np.diagonal(a, offset).sum(-1)


@translated(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    counts = np.sum(np.not_equal(a, 0), axis, keepdims=keepdims)
    return _COUNT(counts) if axis is None and not keepdims else counts


_COUNT: Any = type(np.count_nonzero([]))  # Python's int before NumPy 2.3


@translated(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = np.asarray(x)
    x = x.astype(floating(x), copy=False)
    if isinstance(axis, tuple) and len(axis) not in (1, 2):
        refuse("a norm is taken along one axis or two")
    if ord is not None and (isinstance(axis, tuple) or (axis is None and x.ndim != 1)):
        refuse("of a matrix, only the default norm is compiled; give an `axis`, or take np.ravel of it")
    if ord is None or ord == 2:
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    if ord == math.inf and _count(x, axis) == 0 and _HAS_EMPTY_NORM:
        return np.sum(x, axis, keepdims=keepdims)
    if abs(ord) == math.inf:
        return (
            np.max(np.abs(x), axis, keepdims=keepdims)
            if ord > 0
            else np.min(np.abs(x), axis, keepdims=keepdims)
        )
    if ord == 0:
        return np.sum(x != 0, axis, x.dtype, keepdims=keepdims)
    if ord == 1:
        return np.sum(np.abs(x), axis, keepdims=keepdims)
    total = np.sum((np.abs(x) ** ord).astype(x.dtype), axis, keepdims=keepdims)
    return total ** (1 / ord if is_single() else 1 / x.dtype.type(ord))


_HAS_EMPTY_NORM = np.lib.NumpyVersion(np.__version__) >= "2.3.0"


@translated(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    if not is_known(n):
        refuse("the order of np.diff must be a constant")
    if n < 0 or (n and not np.ndim(a)):
        raise ValueError("np.diff takes an array, and an order that is not negative")
    for _ in tuple(range(n)):
        a = np.asarray(a)
        before = (slice(None),) * range(a.ndim)[axis]
        later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
        a = later != earlier if a.dtype == bool else later - earlier
    return a


def _running(combine: Any, a: Any, axis: Any, dtype: Any) -> Any:
    a = np.asarray(a)
    result = np.array(np.ravel(a) if a.ndim == 0 or (axis is None and a.ndim > 1) else a, dtype)
    rows = result if axis is None or (result.ndim == 1 and axis in (0, -1)) else np.swapaxes(result, 0, axis)
    for place in range(1, len(rows)):
        rows[place] = combine(rows[place - 1], rows[place])
    return result


def _total_type(a: Any, dtype: Any) -> Any:
    return np.sum(np.asarray(a).dtype.type()).dtype if dtype is None else dtype


@translated(np.cumsum, "array.cumsum()")
def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _running(np.add, a, axis, _total_type(a, dtype))


@translated(np.cumprod, "array.cumprod()")
def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _running(np.multiply, a, axis, _total_type(a, dtype))


def _accumulate(combine: Any, array: Any, axis: Any, dtype: Any) -> Any:
    if np.ndim(array) == 0 or (axis is None and np.ndim(array) > 1):
        refuse("`accumulate` takes an array, and one of its axes")
    return _running(combine, array, axis, dtype)


@translated(np.maximum.accumulate)
def running_maximum(array: Any, axis: int = 0, dtype: Any = None) -> Any:
    return _accumulate(np.maximum, array, axis, dtype)


@translated(np.minimum.accumulate)
def running_minimum(array: Any, axis: int = 0, dtype: Any = None) -> Any:
    return _accumulate(np.minimum, array, axis, dtype)
