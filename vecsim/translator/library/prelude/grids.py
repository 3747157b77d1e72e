"""NumPy's functions that make indices and grids, or that take and put values by them."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import is_single, refuse
from vecsim.translator.library.prelude.iterators import tuples_of
from vecsim.translator.library.prelude.totals import floating


def _extents(shape: Any) -> tuple[int, ...]:
    return tuple(operator.index(extent) for extent in (shape if np.ndim(shape) else (shape,)))


def _indices(values: Any) -> Any:
    if (values := np.asarray(values)).dtype.kind == "f":
        refuse("indices must be integers; use // or int()")
    return values.astype(np.int64, copy=False)


def _array(target: Any) -> Any:
    if not isinstance(target, np.ndarray):
        refuse("this function writes into an array; make it one with np.array")
    return target


@translated(np.ndindex, folds=False)
def ndindex(*shape: Any) -> Any:
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    for extent in extents:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
    return tuples_of(*map(range, extents))


@translated(np.ndenumerate, folds=False)
def ndenumerate(arr: Any) -> Iterator[Any]:
    array = np.asarray(arr)
    for index in ndindex(array.shape):
        yield index, array[index] if index else np.ravel(array)[0]


@translated(np.unravel_index)
def unravel_index(indices: Any, shape: Any) -> Any:
    flat, shape = _indices(indices), _extents(shape)
    if np.any(flat < 0) or np.any(flat >= math.prod(shape)) or min((0, *shape)) < 0:
        raise ValueError("this index is out of bounds for that shape")
    return tuple(flat // math.prod(shape[axis + 1 :]) % shape[axis] for axis in tuple(range(len(shape))))


@translated(np.ravel_multi_index)
def ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    flat = np.int64(0)
    for index, extent in zip(tuple(multi_index), _extents(dims), strict=True):
        if np.any((index := _indices(index)) < 0) or np.any(index >= extent):
            raise ValueError("this index is out of bounds for that shape")
        flat = flat * extent + index
    return flat


@translated(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    if np.ndim(start) or np.ndim(stop) or np.dtype(dtype).kind != "f":
        refuse("np.linspace is compiled for floats between two numbers; use np.arange")
    if (num := operator.index(num)) < 0:
        raise ValueError("the number of samples must not be negative")
    kind = floating(start, stop).type
    span, steps = kind(stop) - kind(start), max(1, num - bool(endpoint))
    counts = np.arange(num).astype(kind)
    is_tiny = not is_single() and span / steps == 0
    result = (counts / steps * span if is_tiny else counts * (span / steps)) + kind(start)
    if endpoint and num > 1:
        result[-1] = stop
    return result if dtype is None else result.astype(dtype, copy=False)


@translated(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError('`indexing` must be "xy" or "ij"')
    if indexing == "xy" and len(xi) > 1:
        second, first, *rest = meshgrid(xi[1], xi[0], *xi[2:], indexing="ij")
        return (first, second, *rest)
    shape = tuple(np.size(line) for line in xi)
    lines = [np.reshape(line, (-1,) + (1,) * (len(xi) - 1 - axis)) for axis, line in enumerate(xi)]
    return tuple(np.broadcast_to(line, shape).copy() for line in lines)


@translated(np.take, "array.take()")
def take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Any:
    if axis is None:
        return take(a if np.ndim(a) == 1 else np.ravel(a), indices, 0, mode=mode)
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError('`mode` must be "raise", "wrap" or "clip"')
    a, places = np.asarray(a), _indices(indices)
    length = a.shape[axis]
    if mode != "raise" and length:
        places = places % length if mode == "wrap" else np.clip(places, 0, length - 1)
    return a[(slice(None),) * (axis % a.ndim) + (places,)].copy()


@translated(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    if np.ndim(obj) or axis not in (None, 0) or isinstance(obj, bool):
        refuse("np.insert is compiled for one place along the first axis; use np.concatenate")
    old, place = np.ravel(arr) if axis is None else np.asarray(arr), operator.index(obj)
    if not -len(old) <= place <= len(old):
        raise IndexError("the place for np.insert is out of range")
    new = np.array(values, old.dtype)
    if new.ndim > old.ndim:
        refuse("the values for np.insert have more axes than the array")
    count = len(new) if new.ndim == old.ndim else 1
    place = place + len(old) if place < 0 else place
    result = np.zeros((len(old) + count, *old.shape[1:]), old.dtype)
    for index, item in enumerate(old):
        result[index + count * (index >= place)] = item
    result[place : place + count] = new
    return result


def without(arr: Any, obj: Any, axis: int | None = None) -> Any:
    """`np.delete`, of a place that depends on the game."""
    if np.ndim(obj) or isinstance(obj, bool):
        refuse("np.delete is compiled for one place, or for constant ones; index with a mask")
    old, place = np.ravel(arr) if axis is None else np.asarray(arr), operator.index(obj)
    length = old.shape[0 if axis is None else axis]
    if not -length <= place < length:
        raise IndexError("the place for np.delete is out of range")
    kept = np.arange(length - 1)
    return take(old, kept + (kept >= place % length), axis or 0)


@translated(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("np.select takes as many choices as conditions, and at least one")
    choices = tuple(
        each if type(each) in (int, float) else np.asarray(each) for each in (*choicelist, default)
    )
    dtype = np.result_type(*choices)
    result = np.asarray(choices[-1]).astype(dtype)
    for condition, choice in zip(tuple(condlist)[::-1], choices[-2::-1], strict=True):
        result = np.where(_mask(condition), _same_kind(np.asarray(choice), dtype), result)
    return result


def _mask(condition: Any) -> Any:
    if (mask := np.asarray(condition)).dtype != bool:
        refuse("this condition must be of bools; compare it with 0")
    return mask


def _same_kind(values: Any, dtype: Any) -> Any:
    if not np.can_cast(values.dtype, dtype, "same_kind"):
        raise TypeError("these values are of another kind than the array; convert them with astype")
    return values.astype(dtype, copy=False)


@translated(np.fill_diagonal, folds=False)
def fill_diagonal(a: Any, val: Any) -> None:
    if _array(a).ndim < 2 or (a.ndim > 2 and min(a.shape) < max(a.shape)):
        raise ValueError("np.fill_diagonal takes a matrix, or an array whose axes are of one length")
    values = np.ravel(np.array(val, a.dtype))
    for place in range(min(a.shape) if len(values) else 0):
        a[(place,) * a.ndim] = values[place % len(values)]


@translated(np.copyto, folds=False)
def copyto(dst: Any, src: Any, *, where: Any = True) -> None:
    is_weak = type(src) in (int, float)
    values = _same_kind(np.asarray(src, np.result_type(dst, src) if is_weak else None), _array(dst).dtype)
    dst[...] = values if where is True else np.where(_mask(where) if np.ndim(where) else where, values, dst)


@translated(np.add.at, folds=False)
def add_at(a: Any, indices: Any, b: Any, /) -> None:
    places = np.arange(_array(a).size).reshape(a.shape)[indices]
    amounts = np.full(np.shape(places), b)
    for place, amount in zip(np.ravel(places), np.ravel(amounts), strict=True):
        index = unravel_index(place, a.shape)
        a[index] = (a[index] + amount).astype(a.dtype)
