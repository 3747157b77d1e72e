"""NumPy's sorting, searching and counting."""

from typing import Any

import numpy as np

from vecsim.translator.frontend.registry import translated
from vecsim.translator.library.prelude.directives import refuse


def _is_before(one: Any, other: Any) -> Any:
    """A NaN comes last."""
    return (one < other) | (np.isnan(other) & ~np.isnan(one))


def _order(values: Any) -> Any:
    order = np.arange(len(values))
    for start in range(1, len(values)):
        for place in range(start, 0, -1):
            if not _is_before(values[order[place]], values[order[place - 1]]):
                break
            order[place - 1], order[place] = order[place], order[place - 1]
    return order


def _along(function: Any, a: Any, axis: int | None, dtype: Any) -> Any:
    """`function` keeps the length of a line."""
    if np.ndim(a) == 1 or axis is None:
        return function(np.asarray(a) if np.ndim(a) == 1 else np.ravel(a))
    result = np.zeros(np.shape(a), dtype)
    lines, targets = np.moveaxis(a, axis, -1), np.moveaxis(result, axis, -1)
    for index in np.ndindex(lines.shape[:-1]):
        targets[index] = function(lines[index])
    return result


@translated(np.argsort, "array.argsort()")
def argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return _along(_order, a, axis, int)


@translated(np.sort)
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return _along(lambda line: line[_order(line)], a, axis, np.asarray(a).dtype)


@translated("array.sort()")
def sort_in_place(a: Any, axis: int = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = sort(a, axis)


@translated(np.median)
def median(a: Any, axis: int | None = None) -> Any:
    ordered = sort(a, None) if axis is None else np.moveaxis(sort(a, axis), axis, 0)
    middle = (ordered[(len(ordered) - 1) // 2].astype(float) + ordered[len(ordered) // 2]) / 2
    return np.where(np.isnan(ordered[-1]), np.nan, middle)


@translated(np.unique)
def unique(ar: Any) -> Any:
    ordered = sort(ar, None)
    is_first = np.ones(len(ordered), bool)
    for place in range(1, len(ordered)):
        is_first[place] = _is_before(ordered[place - 1], ordered[place])
    return ordered[is_first]


def _each(function: Any, values: Any, dtype: Any) -> Any:
    if np.ndim(values) == 0:
        return dtype(function(values))
    values = np.asarray(values)
    result = np.zeros(values.shape, dtype)
    for index in np.ndindex(values.shape):
        result[index] = function(values[index])
    return result


@translated(np.searchsorted, "array.searchsorted()")
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if side not in ("left", "right"):
        refuse('`side` must be "left" or "right"')

    def place_of(value: Any) -> int:
        low, high = 0, len(a)
        while low < high:
            middle = (low + high) // 2
            if _is_before(a[middle], value) if side == "left" else ~_is_before(value, a[middle]):
                low = middle + 1
            else:
                high = middle
        return low

    return _each(place_of, v, np.int64)


@translated(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    side: Any = "left" if right else "right"
    if bins[0] > bins[-1]:
        return len(bins) - searchsorted(bins[::-1], x, side)
    return searchsorted(bins, x, side)


@translated(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    def at(value: Any) -> Any:
        if np.isnan(value):
            return value
        if value < xp[0]:
            return fp[0] if left is None else left
        if value >= xp[-1]:
            return fp[-1] if right is None or value == xp[-1] else right
        after = searchsorted(xp, value, "right")
        slope = (float(fp[after]) - fp[after - 1]) / (float(xp[after]) - xp[after - 1])
        return fp[after - 1] + slope * (float(value) - xp[after - 1])

    return _each(at, x, np.float32)


@translated(np.isin)
def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Any:
    return _each(lambda value: np.any(np.equal(test_elements, value)) != invert, element, np.bool_)


@translated(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    if not minlength:
        refuse("give np.bincount a `minlength` above all the values, so that its length is a constant")
    counts = np.zeros(minlength, int if weights is None else float)
    for place, value in enumerate(x):
        if not 0 <= value < minlength:
            raise ValueError("compiled, np.bincount counts values from 0 to below `minlength`")
        counts[value] += 1 if weights is None else weights[place]
    return counts


@translated(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(np.not_equal(a, 0), axis, keepdims=keepdims)


@translated(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    return np.nonzero(a if np.ndim(a) == 1 else np.ravel(a))[0]
