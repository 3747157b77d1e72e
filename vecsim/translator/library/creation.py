"""Making arrays, and converting their types."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration
from vecsim.translator.frontend.calling import registry
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.ir import Scalar, Type
from vecsim.translator.library.prelude.containers import Deque
from vecsim.translator.library.prelude.environments import Window
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of
from vecsim.translator.values.kinds import (
    LIST,
    MIXED,
    Array,
    Dict,
    called,
    is_constant,
    is_ndarray,
    is_number,
    most,
)
from vecsim.translator.values.numeric import (
    aliasing,
    arrays,
    broadcasting,
    indexing,
    ordering,
    reducing,
    scalars,
    unions,
)


def type_named(flow: Flow, dtype: Any) -> Type:
    if not is_constant(dtype):
        raise Refusal("a dtype must be a constant", needs_constant=True)
    return numbers.type_for(scalars.fold(flow, np.dtype, dtype))


def flag(value: Any) -> bool:
    if not isinstance(value, int | np.bool_):
        raise Refusal(f"this option must be True or False, not {called(value)}", needs_constant=True)
    return bool(value)


def as_array(flow: Flow, value: Any) -> Array:
    """Does as `np.asarray`, even for a number, whose array has no axes."""
    value = broadcasting.number_or_array(flow, value)
    return value if isinstance(value, Array) else arrays.as_ndarray(flow, (value,)).but(shape=(), strides=())


def extents(flow: Flow, shape: Any) -> arrays.Index:
    given = (shape,) if is_number(shape) else iteration.unpack(flow, shape)
    if isinstance(shape, Dict | dict) or any(
        is_number(each) and scalars.type_of(each).kind == "b" for each in given
    ):
        raise Refusal("a shape is an integer, or a sequence of integers")
    result = tuple(flow.keep(indexing.integer(flow, extent, "a length")) for extent in given)
    for extent in result:
        flow.check(scalars.compare("<", extent, 0), ValueError, "negative dimensions are not allowed")
    return tuple(
        extent if arrays.is_table(extent) else flow.keep(scalars.within(extent, 0, max(0, most(extent))))
        for extent in result
    )


def _filled(flow: Flow, shape: arrays.Index, value: Any, kind: Type, order: Sequence[int] = ()) -> Any:
    if is_number(value):  # Unlike an assignment, this lets a float wrap.
        if (scalars.type_of(value), kind) == (ir.INT, ir.BOOL_):
            scalars.require_fit(flow, value := flow.keep(value), ir.INT64)
        value = scalars.convert(flow, value, kind)
    if not shape and is_number(value):
        return value
    arrays.fill(flow, result := arrays.allocate(flow, kind, shape or (1,), order=order), value)
    return result if shape else arrays.load(flow, result, ())


@intrinsic(np.full, folds=False)
def _full(flow: Flow, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = broadcasting.number_or_array(flow, fill_value)
    kind = arrays.dtype_of(flow, value) if dtype is None else type_named(flow, dtype)
    return _filled(flow, extents(flow, shape), value, kind)


@intrinsic(np.zeros, np.empty, folds=False)
def _zeros(flow: Flow, shape: Any, dtype: Any = None) -> Any:
    return _filled(flow, extents(flow, shape), 0, type_named(flow, dtype))


@intrinsic(np.ones, folds=False)
def _ones(flow: Flow, shape: Any, dtype: Any = None) -> Any:
    return _filled(flow, extents(flow, shape), 1, type_named(flow, dtype))


@intrinsic(np.full_like, folds=False)
def _full_like(flow: Flow, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    model = a if isinstance(a, np.ndarray) and a.ndim else as_array(flow, a)
    own = numbers.type_for(model.dtype) if isinstance(model, np.ndarray) else model.type
    value = broadcasting.number_or_array(flow, fill_value)
    return _filled(
        flow, model.shape, value, own if dtype is None else type_named(flow, dtype), ordering.order_of(model)
    )


intrinsic(np.zeros_like, folds=False)(lambda flow, a, dtype=None: _full_like(flow, a, 0, dtype))
intrinsic(np.ones_like, folds=False)(lambda flow, a, dtype=None: _full_like(flow, a, 1, dtype))
intrinsic(np.empty_like, folds=False)(lambda flow, a, /, dtype=None: _full_like(flow, a, 0, dtype))


@intrinsic(np.array)
def _array(flow: Flow, object: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    """It copies if `copy` is True, only if it must if that is None, and never if that is False."""
    kind, copy = None if dtype is None else type_named(flow, dtype), None if copy is None else flag(copy)
    value = arrays.as_number(flow, arrays.present(flow, object))
    if class_of(value) in (Window, Deque):
        value = flow.call(list, value)
    if not copy and is_ndarray(value):
        if kind is None or kind == arrays.dtype_of(flow, value):
            return value
        if unions.is_union(value) and kind in value.type.cases:
            return unions.distribute(flow, lambda each: _array(flow, each, dtype, copy=copy), (value,))
    flow.check(copy is False, ValueError, "this array cannot be made without a copy")
    if is_number(value):
        return scalars.fitted(flow, value, kind or arrays.dtype_of(flow, value), is_alone=True)
    held = arrays.contents(flow, value)
    if kind is None:
        arrays.require_int64(flow, held)
    if isinstance(held, tuple) and held and (form := arrays.form_of(flow, held)) and form.type:
        result = arrays.allocate(flow, kind or arrays.dtype_of(flow, held), form.shape)
        for place, item in enumerate(held):  # each straight to the final type, in which it may be exact
            arrays.put(flow, result, place, scalars.fitted(flow, arrays.as_number(flow, item), result.type))
        return arrays.unified(flow, result)
    array = arrays.view(flow, held)
    result = arrays.copy(flow, array, kind or arrays.dtype_of(flow, held), order=ordering.order_of(array))
    return result if is_ndarray(value) else arrays.unified(flow, result)


@intrinsic(np.asarray, np.asanyarray)
def _asarray(flow: Flow, a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    return _array(flow, a, dtype, copy=copy)


intrinsic(np.copy, folds=False)(lambda flow, a: _array(flow, a))


@intrinsic("array.copy()", "number.copy()")
def _copy(flow: Flow, a: Any, /) -> Any:
    """Unlike `np.copy`, it lays the rows out in order."""
    return a if is_number(a) else arrays.copy(flow, arrays.view(flow, a))


@intrinsic("array.astype()", "number.astype()", folds=False)
def _astype(flow: Flow, x: Any, /, dtype: Any, *, copy: bool = True) -> Any:
    if is_number(x):
        return scalars.cast(x, type_named(flow, dtype))
    if not is_ndarray(x) and not (isinstance(x, Array) and x.kinds[0] == MIXED):
        raise Refusal(f"`astype` takes an array, not {called(x)}; use np.array")
    return _array(flow, x, type_named(flow, dtype).dtype, copy=flag(copy) or None)


@intrinsic(np.astype, folds=False)
def _astype_of(flow: Flow, x: Any, dtype: Any, /, *, copy: bool = True) -> Any:
    if is_number(x) and scalars.type_of(x).is_python:
        raise Refusal(f"`astype` takes an array or a number of NumPy's, not {called(x)}")
    return _astype(flow, x, dtype, copy=copy)


@intrinsic(np.result_type)
def _result_type(flow: Flow, *given: Any) -> Any:
    def example(value: Any) -> Any:
        if not isinstance(value := arrays.present(flow, value), Scalar) and not is_ndarray(value):
            return value if is_constant(value) else [0]
        return scalars.cast(0, value.type) if isinstance(value, Scalar | Array) else value.dtype

    return scalars.fold(flow, np.result_type, *map(example, given))


@intrinsic("array.fill()")
def _fill(flow: Flow, array: Any, value: Any, /) -> None:
    if not is_number(value := arrays.as_number(flow, arrays.present(flow, value))):
        raise Refusal(f"`fill` takes a number, not {called(value)}; write `array[...] = values`")
    if aliasing.may_write(flow, (target := arrays.view(flow, array)).identity):
        unions.distribute(
            flow, lambda own: arrays.fill(flow, own, scalars.fitted(flow, value, own.type)), (target,)
        )


@intrinsic("array.tolist()", "number.tolist()", "number.item()")
def _tolist(flow: Flow, value: Any) -> Any:
    source = value.type if isinstance(value, Array | Scalar) else numbers.type_for(np.asarray(value).dtype)
    kind = {"b": ir.BOOL, "f": ir.FLOAT}.get(source.kind, ir.INT)
    if is_number(value):
        return scalars.cast(value, kind)
    array = arrays.view(flow, value)
    if flow.has_arena and len(array.shape) > 1:
        return flow.call(_rows_as_lists, array)
    return flow.call(list, arrays.copy(flow, array, kind, LIST * len(array.shape)))


def _rows_as_lists(array: Any) -> list[Any]:
    """This is translated."""
    return [row.tolist() for row in array]


@intrinsic("array.item()")
def _item(flow: Flow, array: Any) -> Any:
    array = arrays.view(flow, array)
    if isinstance(size := reducing.size_of(flow, array.shape), Scalar) and flow.has_arena:
        flow.check(scalars.compare("!=", size, 1), ValueError, "only an array of one value has an .item()")
    elif reducing.size_of(flow, arrays.fixed(flow, array).shape) != 1:
        raise Refusal("only an array of one value has an .item()")
    return _tolist(flow, arrays.load(flow, array, ()))


@intrinsic(np.arange)
def _arange(flow: Flow, *ends: Any, dtype: Any = None) -> Any:
    kinds = {scalars.type_of(end) for end in ends}
    if any(kind.kind == "f" for kind in kinds):
        raise Refusal("with floats, np.arange takes constants; use np.linspace, or scale a range of integers")
    kind = functools.reduce(numbers.promoted, kinds, ir.INT64) if dtype is None else type_named(flow, dtype)
    if kind.kind == "b":
        raise Refusal("np.arange makes no bools")
    flow.check(len(ends) == 3 and scalars.compare("==", ends[2], 0), ZeroDivisionError, "division by zero")
    items = iteration.indexed(flow, flow.call(range, *(scalars.cast(end, ir.INT) for end in ends)))

    def item(index: arrays.Index) -> Any:
        value = flow.keep(items.item(index[0]))
        if kind.kind != "f":  # The first two must fit, and the others wrap.
            is_wrong = scalars.both(scalars.compare("<", index[0], 2), scalars.is_outside(value, *kind.range))
            flow.check(is_wrong, OverflowError, f"Python integer {{}} out of bounds for {kind}", value)
        return scalars.cast(value, kind)

    return broadcasting.tabulate(flow, (items.length,), item, kind)


def _convert(kind: type, flow: Flow, value: Any = 0, /) -> Any:
    return _asarray(flow, value, kind)


for _kind in {np.dtype(code).type for code in "?bBhHiIlLqQfd"}:
    intrinsic(_kind)(functools.partial(_convert, _kind))
    registry.TAKE_UNIONS.add(_kind)
registry.TAKE_UNIONS.update(
    (np.array, np.asarray, np.asanyarray, np.copy, np.astype, np.shape, np.ndim, np.size)
)
