"""NumPy's functions that make indices and grids, or that take and put values by them."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.frontend.registry import translated
from vecsim.translator.library.prelude.directives import refuse


@translated(np.ndindex, folds=False)
def ndindex(*shape: Any) -> Any:
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    return itertools.product(*map(range, extents))


@translated(np.ndenumerate, folds=False)
def ndenumerate(arr: Any) -> Iterator[Any]:
    array = np.asarray(arr)
    for index in ndindex(array.shape):
        yield index, array[index]


@translated(np.unravel_index)
def unravel_index(indices: Any, shape: Any) -> Any:
    if np.any(indices < 0) or np.any(indices >= math.prod(shape)):
        raise ValueError("this index is out of bounds for that shape")
    return tuple(indices // math.prod(shape[axis + 1 :]) % shape[axis] for axis in tuple(range(len(shape))))


@translated(np.ravel_multi_index)
def ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    flat = np.int64(0)
    for index, extent in zip(multi_index, dims, strict=True):
        if np.any(index < 0) or np.any(index >= extent):
            raise ValueError("this index is out of bounds for that shape")
        flat = flat * extent + index
    return flat


@translated(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = float) -> Any:
    if np.ndim(start) or np.ndim(stop) or np.dtype(dtype).kind != "f":
        refuse("np.linspace is compiled for floats between two numbers; use np.arange")
    result = start + np.arange(num) * ((float(stop) - start) / max(1, num - endpoint))
    if endpoint and num > 1:
        result[-1] = stop
    return result


@translated(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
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
    length, places = np.shape(a)[axis], np.asarray(indices)
    if mode != "raise":
        places = places % length if mode == "wrap" else np.clip(places, 0, length - 1)
    return np.asarray(a)[(slice(None),) * (axis % np.ndim(a)) + (places,)].copy()


@translated(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    if np.ndim(obj) or axis not in (None, 0):
        refuse("np.insert is compiled for one place along the first axis; use np.concatenate")
    old = np.ravel(arr) if axis is None else np.asarray(arr)
    if not -len(old) <= obj <= len(old):
        raise IndexError("the place for np.insert is out of range")
    count = len(values) if np.ndim(values) == old.ndim else 1
    place = obj + len(old) if obj < 0 else obj
    result = np.zeros((len(old) + count, *old.shape[1:]), old.dtype)
    for index, item in enumerate(old):
        result[index + count * (index >= place)] = item
    result[place : place + count] = values
    return result


def without(arr: Any, obj: Any, axis: int | None = None) -> Any:
    """`np.delete`, of a place that depends on the game."""
    if np.ndim(obj):
        refuse("np.delete is compiled for one place, or for constant ones; index with a mask")
    old = np.ravel(arr) if axis is None else np.asarray(arr)
    length = old.shape[axis or 0]
    if not -length <= obj < length:
        raise IndexError("the place for np.delete is out of range")
    kept = np.arange(length - 1)
    return take(old, kept + (kept >= obj % length), axis or 0)


@translated(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(condition, choice, default)
    return default


@translated(np.fill_diagonal, folds=False)
def fill_diagonal(a: Any, val: Any) -> None:
    for place in range(min(a.shape)):
        a[(place,) * a.ndim] = val if np.ndim(val) == 0 else val[place % len(val)]


@translated(np.copyto, folds=False)
def copyto(dst: Any, src: Any, *, where: Any = None) -> None:
    dst[...] = src if where is None else np.where(where, src, dst)


@translated(np.add.at, folds=False)
def add_at(a: Any, indices: Any, b: Any) -> None:
    places = np.arange(a.size).reshape(a.shape)[indices]
    amounts = np.zeros_like(places) + b
    for place, amount in zip(np.ravel(places), np.ravel(amounts), strict=True):
        a[unravel_index(place, a.shape)] += amount
