"""Making arrays, and converting their types."""

import functools
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration, registry
from vecsim.translator.frontend.registry import intrinsic
from vecsim.translator.ir import Scalar, Type
from vecsim.translator.types import numbers
from vecsim.translator.values import arrays, indexing, merging, reducing, scalars, unions
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import LIST, Array, is_constant, is_ndarray, is_number, most


def type_named(flow: Flow, dtype: Any) -> Type:
    if not is_constant(dtype):
        raise Refusal("a dtype must be a constant", needs_constant=True)
    return numbers.type_for(scalars.fold(flow, np.dtype, dtype))


def extents(flow: Flow, shape: Any) -> arrays.Index:
    given = (shape,) if is_number(shape) else iteration.unpack(flow, shape)
    result = tuple(flow.keep(indexing.integer(flow, extent, "a length")) for extent in given)
    for extent in result:
        flow.check(scalars.compare("<", extent, 0), ValueError, "negative dimensions are not allowed")
    return tuple(
        extent if arrays.is_table(extent) else flow.keep(scalars.within(extent, 0, max(0, most(extent))))
        for extent in result
    )


@intrinsic(np.full, folds=False)
def _full(flow: Flow, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = arrays.number_or_array(flow, merging.as_number(flow, fill_value))
    kind = (
        type_named(flow, dtype)
        if dtype is not None
        else numbers.as_numpy(value.type if isinstance(value, Array) else scalars.type_of(value))
    )
    if not (lengths := extents(flow, shape)):
        return scalars.convert(flow, value, kind)
    arrays.fill(flow, result := arrays.allocate(flow, kind, lengths), value)
    return result


@intrinsic(np.zeros, np.empty, folds=False)
def _zeros(flow: Flow, shape: Any, dtype: Any = float) -> Any:
    return _full(flow, shape, 0, dtype or float)


@intrinsic(np.ones, folds=False)
def _ones(flow: Flow, shape: Any, dtype: Any = float) -> Any:
    return _full(flow, shape, 1, dtype or float)


@intrinsic(np.full_like, folds=False)
def _full_like(flow: Flow, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    if (form := arrays.form_of(flow, arrays.present(flow, a))) is None:
        form = arrays.form_of(flow, arrays.view(flow, a))
    assert form
    return _full(
        flow,
        form.shape,
        fill_value,
        numbers.as_numpy(form.type or ir.FLOAT).dtype if dtype is None else dtype,
    )


intrinsic(np.zeros_like, np.empty_like, folds=False)(
    lambda flow, a, dtype=None: _full_like(flow, a, 0, dtype)
)
intrinsic(np.ones_like, folds=False)(lambda flow, a, dtype=None: _full_like(flow, a, 1, dtype))


@intrinsic(np.array)
def _array(flow: Flow, object: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    kind = None if dtype is None else type_named(flow, dtype)
    if is_number(value := merging.as_number(flow, arrays.present(flow, object))):
        return scalars.convert(flow, value, kind or numbers.as_numpy(scalars.type_of(value)))
    held = arrays.contents(flow, value)
    if isinstance(held, tuple) and held and (form := arrays.form_of(flow, held)) and form.type:
        result = arrays.allocate(flow, kind or arrays.dtype_of(flow, held), form.shape)
        for place, item in enumerate(held):  # each straight to the final type, in which it may be exact
            arrays.put(flow, result, place, item)
        return arrays.unified(flow, result)
    array = arrays.view(flow, held)
    if not copy and is_ndarray(value) and kind in (None, array.type):
        return value
    if not copy and unions.is_union(value) and kind in array.type.cases:
        return unions.distribute(flow, lambda own: _array(flow, own, dtype, copy=copy), (value,))
    result = arrays.copy(flow, array, kind or arrays.dtype_of(flow, held))
    return result if is_ndarray(value) else arrays.unified(flow, result)


intrinsic(np.asarray, np.asanyarray)(lambda flow, a, dtype=None: _array(flow, a, dtype, copy=False))
intrinsic(np.copy, "array.copy()", "number.copy()", folds=False)(lambda flow, a: _array(flow, a))


@intrinsic(np.astype, "array.astype()", "number.astype()", folds=False)
def _astype(flow: Flow, x: Any, dtype: Any, *, copy: bool = True) -> Any:
    return _array(flow, x, dtype, copy=copy)


@intrinsic("array.fill()")
def _fill(flow: Flow, array: Any, value: Any) -> None:
    if arrays.may_write(flow, (target := arrays.view(flow, array)).identity):
        unions.distribute(flow, lambda own: arrays.fill(flow, own, value), (target,))


@intrinsic("array.tolist()", "number.tolist()", "number.item()")
def _tolist(flow: Flow, value: Any) -> Any:
    source = value.type if isinstance(value, Array | Scalar) else numbers.type_for(np.asarray(value).dtype)
    kind = {"b": ir.BOOL, "f": ir.FLOAT}.get(source.kind, ir.INT)
    if is_number(value):
        return scalars.cast(value, kind)
    array = arrays.view(flow, value)
    return flow.call(list, arrays.copy(flow, array, kind, LIST * len(array.shape)))


@intrinsic("array.item()")
def _item(flow: Flow, array: Any) -> Any:
    if reducing.size_of(flow, arrays.fixed(flow, array := arrays.view(flow, array)).shape) != 1:
        raise Refusal("only an array of one value has an .item()")
    return _tolist(flow, arrays.load(flow, array, ()))


@intrinsic(np.arange)
def _arange(flow: Flow, *ends: Any, dtype: Any = None) -> Any:
    if any(scalars.type_of(end).kind == "f" for end in ends):
        raise Refusal("with floats, np.arange takes constants; use np.linspace, or scale a range of integers")
    items = iteration.indexed(flow, flow.call(range, *ends))
    kind = ir.INT64 if dtype is None else type_named(flow, dtype)
    return arrays.tabulate(flow, (items.length,), lambda index: items.item(index[0]), kind)


def _convert(kind: type, flow: Flow, value: Any = 0) -> Any:
    return _array(flow, value, kind, copy=False)


for _kind in {np.dtype(code).type for code in "?bBhHiIlLqQfd"}:
    intrinsic(_kind)(functools.partial(_convert, _kind))
    registry.TAKE_UNIONS.add(_kind)
registry.TAKE_UNIONS.update(
    (np.array, np.asarray, np.asanyarray, np.copy, np.astype, np.shape, np.ndim, np.size)
)
