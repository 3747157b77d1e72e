"""NumPy's sums, extremes and tests of whole arrays."""

import functools
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.frontend import comparing
from vecsim.translator.frontend.registry import intrinsic
from vecsim.translator.library.creation import type_named
from vecsim.translator.values import arrays, reducing, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, is_number


def _array(flow: Flow, value: Any) -> Array:
    value = arrays.present(flow, value)
    return arrays.as_ndarray(flow, (value,) if is_number(value) else value)


def _total(
    symbol: str, flow: Flow, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
) -> Any:
    array, kind = _array(flow, a), None if dtype is None else type_named(flow, dtype)
    return reducing.along(
        flow,
        array,
        axis,
        keepdims,
        lambda shape, read: reducing.total(flow, symbol, shape, read, array.type, kind),
    )


def _extreme(symbol: str, part: int, flow: Flow, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return reducing.along(
        flow,
        _array(flow, a),
        axis,
        keepdims,
        lambda shape, read: reducing.extreme(flow, symbol, shape, read)[part],
    )


def _test(is_all: bool, flow: Flow, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    combine = scalars.both if is_all else scalars.either
    return reducing.along(
        flow,
        _array(flow, a),
        axis,
        keepdims,
        lambda shape, read: reducing.accumulate(flow, shape, read, ir.BOOL_, is_all, combine),
    )


intrinsic(np.sum, "array.sum()", "number.sum()")(functools.partial(_total, "+"))
intrinsic(np.prod, "array.prod()")(functools.partial(_total, "*"))
intrinsic(np.min, np.amin, "array.min()")(functools.partial(_extreme, "<", 0))
intrinsic(np.max, np.amax, "array.max()")(functools.partial(_extreme, ">", 0))
intrinsic(np.argmin, "array.argmin()")(functools.partial(_extreme, "<", 1))
intrinsic(np.argmax, "array.argmax()")(functools.partial(_extreme, ">", 1))
intrinsic(np.all, "array.all()", "number.all()")(functools.partial(_test, True))
intrinsic(np.any, "array.any()", "number.any()")(functools.partial(_test, False))


@intrinsic(np.array_equal)
def _array_equal(flow: Flow, a1: Any, a2: Any) -> Any:
    one, other = arrays.present(flow, a1), arrays.present(flow, a2)
    if is_number(one) or is_number(other):
        return (
            is_number(one) and is_number(other) and scalars.cast(scalars.compare("==", one, other), ir.BOOL)
        )
    return (
        one is not None
        and other is not None
        and comparing.equal_arrays(flow, arrays.view(flow, one), arrays.view(flow, other))
    )
