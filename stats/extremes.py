"""Fused searches: the closest vector, and both extremes."""

import math
from ctypes import Structure
from typing import NamedTuple

import numpy as np

from vecsim.arrays import Array, ArrayLike
from vecsim.stats import arrays

_MOST_QUERIES = _MOST_DIMENSIONS = 2**31 - 1
_FEWEST_PER_PART = 4096  # elements
_FITS_CACHE = 2**21  # bytes


class _Search(Structure):
    _fields_ = arrays.words("parts vectors queries matches vector_count query_count stretch")


class _Scan(Structure):
    _fields_ = arrays.words("parts values ranges count")


class Nearest(NamedTuple):
    """Two numbers, or for Q queries two new arrays of shape (Q,), of the same kind as the vectors."""

    index: Array | int  # type: ignore[assignment]
    distance: Array | float


def nearest(vectors: ArrayLike, query: ArrayLike) -> Nearest:
    """The index of the vector closest to the query, and its Euclidean distance. Ties go to the lowest index.

    Distances are summed in float64. Each new length of vector compiles once.

    Args:
        vectors: numbers of shape (N, ...), such as `sim.boards`, or in a simultaneous game
            `sim.boards[:, player]`.
        query: of one vector's shape, which gives an int and a float; or (Q, ...), which gives two arrays.
    """
    backend, (vectors, queries) = arrays.gather(vectors=vectors, query=query)
    if vectors.ndim < 2 or len(vectors) == 0:
        raise ValueError(f"vectors must have shape (N, ...) with N at least 1, not {vectors.shape}")
    shape, is_single = vectors.shape[1:], queries.ndim < vectors.ndim
    if (queries.shape if is_single else queries.shape[1:]) != shape:
        raise ValueError(
            f"query must have shape {shape}, like one vector, or be a batch of those, not {queries.shape}"
        )
    count, query_count, dimensions = len(vectors), 1 if is_single else len(queries), math.prod(shape)
    if query_count > _MOST_QUERIES or dimensions > _MOST_DIMENSIONS:
        raise ValueError("there must be fewer than 2^31 queries, of fewer than 2^31 numbers each")
    vectors, queries = (
        arrays.for_kernel(backend, "vectors", vectors),
        arrays.for_kernel(backend, "query", queries),
    )
    if query_count == 0:
        return Nearest(
            *(backend.arrays.export(arrays.empty(backend, (0,), kind)) for kind in (np.int64, np.float64))
        )

    stretch = max(-(-count * query_count // backend.enough_parts), _FEWEST_PER_PART // max(dimensions, 1), 8)
    matches = arrays.empty(backend, (-(-count // stretch), query_count, 2), np.float64)
    addresses = map(backend.address, (vectors, queries, matches))
    program = arrays.kernel(
        backend, "nearest", VECTOR=vectors.dtype, QUERY=queries.dtype, DIMENSIONS=dimensions
    )
    search = _Search(len(matches) * query_count, *addresses, count, query_count, stretch)
    program.run_parts(search, count * query_count * dimensions)

    # Stretches are in order, and argmin takes the first of equals.
    if is_single:
        found = backend.to_host(matches)[:, 0]
        squared, index = found[found[:, 0].argmin()].tolist()
        _refuse_nan(squared)
        return Nearest(int(index), math.sqrt(squared))
    with backend.current():
        xp = backend.xp
        best = matches[matches[:, :, 0].argmin(axis=0), xp.arange(query_count)]
        _refuse_nan(best[:, 0].min())
        return Nearest(
            backend.arrays.export(best[:, 1].astype(np.int64)), backend.arrays.export(xp.sqrt(best[:, 0]))
        )


def minmax(values: ArrayLike) -> tuple[float, float]:
    """The lowest and the highest of all the values, in one pass, as Python numbers. An empty array raises."""
    if type(values) is np.ndarray and 0 < values.nbytes < _FITS_CACHE and values.dtype.kind in "fiu":
        low, high = values.min().item(), values.max().item()  # a second pass costs less than our launch
        if low == low:
            return low, high
    backend, (values,) = arrays.gather(values=values)
    if values.size == 0:
        raise ValueError("values is empty, so it has no extremes")
    values = arrays.for_kernel(backend, "values", values.T if values.flags.f_contiguous else values)
    # Parts cost alike, so few are needed, and each one's result has to be fetched.
    parts = min(values.size // _FEWEST_PER_PART + 1, backend.enough_parts // 8)
    ranges = arrays.empty(backend, (parts, 3), values.dtype)
    scan = _Scan(len(ranges), backend.address(values), backend.address(ranges), values.size)
    arrays.kernel(backend, "minmax", VALUE=values.dtype).run_parts(
        scan, values.nbytes // 16
    )  # a vector at a time
    lows, highs, nans = backend.to_host(ranges).T
    if nans.any():
        raise ValueError("values contains NaN, which has no order")
    return lows.min().item(), highs.max().item()


def _refuse_nan(least_squared_distance: float) -> None:
    if least_squared_distance < 0:
        raise ValueError("a distance is NaN: vectors or query contain NaN, or the same infinity")
