"""NumPy's arithmetic that is built from simpler functions, and the test for a member of a space."""

import math
import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import is_single, refuse
from vecsim.translator.library.prelude.maths import round_integer
from vecsim.translator.library.prelude.sequences import MISSING
from vecsim.translator.library.prelude.totals import floating

# As NumPy works them out to round with, which from 10^23 on is not the nearest double.
_POWERS_OF_TEN = tuple(math.prod([10.0] * count, start=1.0) for count in range(310))
_LARGEST = {np.dtype(kind): kind(np.finfo(kind).max) for kind in (np.float32, np.float64)}
_ENDS = {np.dtype(code): (np.iinfo(code).min, np.iinfo(code).max) for code in "bBhHiIqQ"}


@translated(np.clip)
def clip(
    a: Any, a_min: Any = MISSING, a_max: Any = MISSING, *, min: Any = MISSING, max: Any = MISSING
) -> Any:
    if a_min is MISSING and a_max is MISSING:
        return _clipped(a, None if min is MISSING else min, None if max is MISSING else max)
    if a_min is MISSING or a_max is MISSING or min is not MISSING or max is not MISSING:
        refuse("np.clip takes `a_min` and `a_max`, of which either may be None, or else `min` and `max`")
    return _clipped(a, a_min, a_max)


@translated("array.clip()", "number.clip()")
def clip_method(a: Any, /, min: Any = None, max: Any = None, *, out: Any = None) -> Any:
    return np.clip(a, min, max) if out is None else np.clip(a, min, max, out=out)


def _clipped(a: Any, min: Any, max: Any) -> Any:
    a = np.asarray(a)
    min = np.asarray(min) if isinstance(min, list | tuple) else min
    max = np.asarray(max) if isinstance(max, list | tuple) else max
    if a.dtype.kind in "iu":  # A Python int at or beyond the dtype's end bounds nothing.
        lowest, highest = _ENDS[a.dtype]
        kind = np.result_type(a, 0 if min is None else min, 0 if max is None else max)
        least, most = _ENDS.get(kind, (-np.inf, np.inf))
        min = (kind.type(least) if min <= lowest else kind.type(min)) if type(min) is int else min
        max = (kind.type(most) if max >= highest else kind.type(max)) if type(max) is int else max
    if min is None or max is None:
        return (
            +a if min is None and max is None else np.minimum(a, max) if min is None else np.maximum(a, min)
        )
    return np.minimum(np.maximum(a.astype(np.result_type(a, min, max), copy=False), min), max)


@translated(np.round, np.around, "array.round()", "number.round()")
def round_(a: Any, decimals: int = 0) -> Any:
    a, decimals = np.asarray(a), operator.index(decimals)
    if a.dtype.kind == "b":
        refuse("NumPy rounds a bool to a float16, which is not compiled; convert it first")
    if a.dtype.kind != "f" and (decimals >= 0 or is_single()):
        return round_integer(a, decimals).astype(a.dtype)
    if decimals == 0:
        return np.rint(a).astype(a.dtype, copy=False) if a.dtype.kind == "f" else a.copy()
    scale = _POWERS_OF_TEN[min(abs(decimals), len(_POWERS_OF_TEN) - 1)]
    rounded = np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale
    return rounded.astype(a.dtype, copy=False)


def _operand(value: Any) -> Any:
    """Python's numbers stay its own, so that they give way to an array's dtype."""
    return value if isinstance(value, int | float) else np.asarray(value)


@translated(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = _operand(a), _operand(b)
    b = float(b) if isinstance(b, int) else b if isinstance(b, float) else b.astype(floating(b), copy=False)
    is_near = np.less_equal(abs(a - b), _operand(atol) + _operand(rtol) * abs(b)) & np.isfinite(b) | (a == b)
    return is_near | (np.isnan(a) & np.isnan(b)) if equal_nan else is_near


@translated(np.allclose)
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


@translated(np.array_equiv)
def array_equiv(a1: Any, a2: Any) -> bool:
    one, other = np.asarray(a1), np.asarray(a2)
    if one.size == 1 and one.ndim:  # Its length may depend on the game, and would then not broadcast.
        return bool(np.all(one[(0,) * one.ndim] == other))
    if other.size == 1 and other.ndim:
        return bool(np.all(one == other[(0,) * other.ndim]))
    extents = zip(one.shape[::-1], other.shape[::-1], strict=False)
    return all(first == second or 1 in (first, second) for first, second in extents) and bool(
        np.all(one == other)
    )


@translated(np.nan_to_num)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    x = np.asarray(x)
    if x.dtype.kind != "f":
        return np.array(x)
    kind, largest = x.dtype.type, _LARGEST[np.dtype(np.float32) if is_single() else x.dtype]
    finite = np.where(x == -math.inf, -largest if neginf is None else kind(neginf), x)
    finite = np.where(x == math.inf, largest if posinf is None else kind(posinf), finite)
    return np.where(np.isnan(x), kind(nan), finite)


@translated(np.divmod)
def divmod_(one: Any, other: Any, /) -> Any:
    return np.floor_divide(one, other), np.mod(one, other)


@translated(np.dot, "array.dot()")
def dot(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else np.matmul(a, b)


@translated(np.outer)
def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


@translated(np.cross)
def cross(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        refuse("np.cross is compiled for vectors of 3; in the plane, write a[0] * b[1] - a[1] * b[0]")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


@translated(spaces.Box.contains, folds=False)
def box_contains(space: Any, x: Any) -> bool:
    if np.shape(x) != space.shape:
        return False
    x = x if isinstance(x, np.ndarray) or is_single() else np.asarray(x, space.dtype)
    return (is_single() or np.can_cast(x.dtype, space.dtype)) and bool(
        np.all((space.low <= x) & (x <= space.high))
    )


@translated(spaces.Discrete.contains, spaces.MultiDiscrete.contains, folds=False)
def contains(space: Any, x: Any) -> bool:
    if np.shape(x) != space.shape:
        return False
    if isinstance(space, spaces.Discrete):
        is_whole = isinstance(x, int) or (isinstance(x, np.integer) and np.can_cast(x.dtype, space.dtype))
        return is_whole and int(space.start) <= int(x) < int(space.start) + int(space.n)
    x = np.asarray(x)
    return np.can_cast(x.dtype, space.dtype) and bool(
        np.all((space.start <= x) & (x <= space.start + (space.nvec - 1)))
    )
