"""NumPy's sums, extremes and tests of whole arrays."""

import functools
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import comparing
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.library.creation import as_array, flag, type_named
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.numeric import arrays, reducing, scalars


def _total(
    symbol: str, flow: Flow, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
) -> Any:
    array, kind = as_array(flow, a), None if dtype is None else type_named(flow, dtype)
    return reducing.total(flow, symbol, array, reducing.axes_of(array, axis), flag(keepdims), kind)


def _extreme(symbol: str, flow: Flow, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    array = as_array(flow, a)
    return reducing.extreme(flow, symbol, array, reducing.axes_of(array, axis), flag(keepdims), False)


def _place(symbol: str, flow: Flow, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if isinstance(axis, tuple):
        raise Refusal("the place of an extreme is found along one axis, or in the whole array")
    array = as_array(flow, a)
    return reducing.extreme(flow, symbol, array, reducing.axes_of(array, axis), flag(keepdims), True)


def _test(is_all: bool, flow: Flow, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    array, combine = as_array(flow, a), scalars.both if is_all else scalars.either
    return reducing.along(
        flow,
        array,
        reducing.axes_of(array, axis),
        flag(keepdims),
        lambda part: reducing.accumulate(
            flow, part.shape, functools.partial(arrays.load, flow, part), ir.BOOL_, is_all, combine
        ),
    )


intrinsic(np.sum, "array.sum()", "number.sum()")(functools.partial(_total, "+"))
intrinsic(np.prod, "array.prod()")(functools.partial(_total, "*"))
intrinsic(np.min, np.amin, "array.min()")(functools.partial(_extreme, "<"))
intrinsic(np.max, np.amax, "array.max()")(functools.partial(_extreme, ">"))
intrinsic(np.argmin, "array.argmin()")(functools.partial(_place, "<"))
intrinsic(np.argmax, "array.argmax()")(functools.partial(_place, ">"))
intrinsic(np.all, "array.all()", "number.all()")(functools.partial(_test, True))
intrinsic(np.any, "array.any()", "number.any()")(functools.partial(_test, False))


@intrinsic(np.array_equal)
def _array_equal(flow: Flow, a1: Any, a2: Any) -> Any:
    if a1 is None or a2 is None:
        return False
    return comparing.equal_arrays(flow, as_array(flow, a1), as_array(flow, a2))
