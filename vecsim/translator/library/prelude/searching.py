"""NumPy's sorting, searching and counting."""

import operator
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import is_known, is_single, refuse
from vecsim.translator.library.prelude.totals import floating

_KINDS = (None, "stable", "mergesort", "quicksort", "heapsort")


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


def _flat(a: Any) -> Any:
    """Unlike np.ravel, it takes a vector whose length depends on the game."""
    return np.asarray(a) if np.ndim(a) == 1 else np.ravel(a)


def _along(function: Any, a: Any, axis: int | None, result: Any) -> Any:
    """`function` keeps the length of a line."""
    if axis is None or (np.ndim(a) == 1 and operator.index(axis) in (0, -1)):
        return function(_flat(a))
    lines, targets = np.moveaxis(a, operator.index(axis), -1), np.moveaxis(result, axis, -1)
    for index in np.ndindex(lines.shape[:-1]):
        targets[index] = function(lines[index])
    return result


def _require_kind(kind: Any, stable: Any) -> None:
    if kind not in _KINDS or (kind is not None and stable is not None):
        refuse('give `kind` or `stable`; the kinds are "stable", "mergesort", "quicksort" and "heapsort"')


@translated(np.argsort, "array.argsort()")
def argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    _require_kind(kind, stable)
    a = np.asarray(a) if np.ndim(a) else np.ravel(a)
    return _along(_order, a, axis, np.zeros(a.shape, int))


@translated(np.sort)
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    _require_kind(kind, stable)
    a = np.asarray(a)
    return _along(lambda line: line[_order(line)], a, axis, np.zeros_like(a))


@translated("array.sort()")
def sort_in_place(a: Any, /, axis: int = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = sort(a, operator.index(axis), kind, stable=stable)


@translated(np.median)
def median(a: Any, axis: int | None = None) -> Any:
    ordered = sort(a, axis)
    ordered = ordered if ordered.ndim == 1 else np.moveaxis(ordered, axis, 0)  # type: ignore[arg-type]
    count, dtype = len(ordered), floating(ordered)
    if count == 0:
        return np.full(ordered.shape[1:], np.nan, dtype)
    upper = ordered[count // 2].astype(dtype)
    middle = upper if count % 2 else (ordered[count // 2 - 1].astype(dtype) + upper) / 2
    return np.where(np.isnan(ordered[-1]), np.nan, middle)


@translated(np.unique)
def unique(ar: Any) -> Any:
    ordered = sort(ar, None)
    is_first = np.ones(len(ordered), bool)
    for place in range(1, len(ordered)):
        is_first[place] = _is_before(ordered[place - 1], ordered[place])
    return ordered[is_first]


def _each(function: Any, values: Any, dtype: Any) -> Any:
    if values.ndim == 0:
        return dtype(function(values))
    result = np.zeros(values.shape, dtype)
    for index in np.ndindex(values.shape):
        result[index] = function(values[index])
    return result


def _vector(values: Any, dtype: Any = None) -> Any:
    if np.ndim(values) != 1:
        refuse("a sequence of numbers with one axis is needed here")
    return np.asarray(values, dtype)


@translated(np.searchsorted, "array.searchsorted()")
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if side not in ("left", "right"):
        refuse('`side` must be "left" or "right"')
    a, v = _vector(a), np.asarray(v)
    kind = np.result_type(a, v).type

    def place_of(value: Any) -> int:
        low, high = 0, len(a)
        while low < high:
            middle = (low + high) // 2
            one, other = kind(a[middle]), kind(value)
            if _is_before(one, other) if side == "left" else ~_is_before(other, one):
                low = middle + 1
            else:
                high = middle
        return low

    return _each(place_of, v, np.int64)


@translated(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins, side = _vector(bins), "left" if right else "right"
    is_rising = np.all(bins[:-1] <= bins[1:])
    if not (is_rising or np.all(bins[:-1] >= bins[1:])):
        raise ValueError("the bins must rise or fall throughout, and compiled rules take no NaN among them")
    return searchsorted(bins, x, side) if is_rising else len(bins) - searchsorted(bins[::-1], x, side)


@translated(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    places, heights = _vector(xp, float), _vector(fp, float)
    if len(places) != len(heights) or not len(places):
        raise ValueError("np.interp takes as many values as places, and at least one")

    def at(value: Any) -> Any:
        if value < places[0]:
            return heights[0] if left is None else np.float64(left)
        if value > places[-1]:
            return heights[-1] if right is None else np.float64(right)
        if value == places[-1] or len(places) == 1:
            return heights[-1]
        return value if np.isnan(value) else between(value, searchsorted(places, value, "right"))

    def between(value: Any, after: Any) -> Any:
        low, high = heights[after - 1], heights[after]
        slope = (high - low) / (places[after] - places[after - 1])
        result = low + slope * (value - places[after - 1])
        if is_single():
            return result
        if np.isnan(result):  # An infinity at one end may have spoilt it.
            result = high + slope * (value - places[after])
        return low if value == places[after - 1] or (np.isnan(result) and low == high) else result

    return _each(at, np.asarray(x, float), np.float64)


@translated(np.isin)
def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Any:
    known = np.asarray(test_elements)
    return _each(lambda value: np.any(known == value) != bool(invert), np.asarray(element), np.bool_)


@translated(np.bincount)
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    if is_known(minlength) and not minlength:
        refuse("give np.bincount a `minlength` above all the values, so that its length is a constant")
    values = _vector(x)
    if values.dtype.kind == "f" and (isinstance(x, np.ndarray) or len(values)):
        raise TypeError("np.bincount counts integers")
    if weights is not None and len(_vector(weights)) != len(values):
        raise ValueError("there must be a weight for each value")
    if np.any(values < 0):
        raise ValueError("np.bincount takes no negative value")
    counts = np.zeros(minlength, int if weights is None else float)
    for place, value in enumerate(values):
        if value >= minlength:
            raise ValueError("compiled rules count only values below `minlength`")
        counts[int(value)] += 1 if weights is None else float(weights[place])
    return counts


@translated(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    return np.nonzero(_flat(a))[0]
