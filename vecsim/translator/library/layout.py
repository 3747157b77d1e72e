"""Shapes, and the functions that only move values about.

NumPy itself says where each value goes: we run its function on a model of the array. So whether the result
is a view or a copy is also NumPy's decision.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration
from vecsim.translator.frontend.calling.empty_lists import JOINS
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.ir import Scalar
from vecsim.translator.library import lengths
from vecsim.translator.library.creation import as_array, type_named
from vecsim.translator.library.prelude import directives, grids
from vecsim.translator.types import numbers
from vecsim.translator.values import constants, control, lists
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import ARRAY, Array, Dict, Identity, Spacing, is_number, most
from vecsim.translator.values.numeric import (
    arithmetic,
    arrays,
    broadcasting,
    indexing,
    ordering,
    reducing,
    scalars,
    unions,
)

_OF_ONE = (
    np.flip, np.fliplr, np.flipud, np.moveaxis, np.expand_dims, np.broadcast_to, np.tile,
    np.atleast_1d, np.atleast_2d, np.split, np.array_split, np.hsplit, np.vsplit, np.diag, np.tril, np.triu,
    np.lib.stride_tricks.sliding_window_view,
)  # fmt: skip
_METHODS = ("reshape", "ravel", "transpose", "swapaxes", "squeeze", "diagonal", "repeat")


def _shape_of(flow: Flow, value: Any) -> arrays.Index:
    form = arrays.form_of(flow, arrays.as_number(flow, arrays.present(flow, value)))
    return (form or arrays.view(flow, value)).shape


@intrinsic(np.shape, "array.shape", "number.shape")
def _shape(flow: Flow, a: Any) -> arrays.Index:
    return tuple(iteration.measured(flow, extent) for extent in _shape_of(flow, a))


intrinsic(np.ndim, "array.ndim", "number.ndim")(lambda flow, a: len(_shape_of(flow, a)))
intrinsic(np.size, "array.size", "number.size")(lambda flow, a: reducing.size_of(flow, _shape(flow, a)))
intrinsic("array.dtype", "number.dtype")(
    lambda flow, value: unions.by_type(flow, value, lambda case: case.dtype)
)
intrinsic("array.T")(lambda flow, array: array.but(shape=array.shape[::-1], strides=array.strides[::-1]))


@intrinsic("array.flat")
def _flat(flow: Flow, array: Any) -> Any:
    flat: Any
    if isinstance(array, np.ndarray):
        flat, is_view = np.ravel(array), array.flags.c_contiguous
    else:
        is_view = (flat := flow.call(np.ravel, array.but(spacing=Spacing.DENSE))).storage is array.storage
    if not is_view:
        raise Refusal("`.flat` is compiled for an array without gaps; use .flatten(), or two indices")
    if isinstance(flat, Array):
        flat = flat.but(identity=Identity(flat.identity.origins, flat.identity))
        flat.identity.is_flat, flat.identity.is_read_only = True, array.identity.is_read_only
    return flat


def _run(flow: Flow, function: Any, model: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    try:
        given = constants.as_python(flow, (arguments, tuple(keywords.values())), True, True)
        return function(model, *given[0], **dict(zip(keywords, given[1], strict=True)))
    except constants.NotConstant:
        raise Refusal(
            f"but for the array, the arguments of `{function.__name__}` must be constants", True
        ) from None
    except (ValueError, TypeError, IndexError) as error:
        raise Refusal(str(error)) from None


def _operand(flow: Flow, value: Any) -> Any:
    value = broadcasting.number_or_array(flow, value)
    return arrays.fixed(flow, value) if isinstance(value, Array) else flow.keep(value)


def rearrange(function: Any, flow: Flow, a: Any, *arguments: Any, **keywords: Any) -> Any:
    """In the model, each value is its own address, counted from 1. A 0 in the result is a zero."""
    if (
        not keywords
        and (flat := lengths.flattened(flow, function.__name__, a, arguments)) is not NotImplemented
    ):
        return flat
    if is_number(array := _operand(flow, a)):
        array = as_array(flow, array).but(kinds="")
    reach = [max(0, extent - 1) * stride for extent, stride in zip(array.shape, array.strides, strict=True)]
    before = -sum(min(0, each) for each in reach)
    memory = np.arange(1, sum(map(abs, reach)) + 2)
    model = np.lib.stride_tricks.as_strided(
        memory[before:], array.shape, [8 * stride for stride in array.strides]
    )
    if arguments and function in (np.atleast_1d, np.atleast_2d):
        raise Refusal(f"np.{function.__name__} is compiled for one array at a time")
    name, options = function.__name__, (*arguments, *keywords.values())
    if ordering.is_turned(array) and any(
        each in ("A", "K", "a", "k") for each in options if type(each) is str
    ):
        raise Refusal("compiled rules cannot tell how this array lies in memory; give the order 'C' or 'F'")
    may_be_copy = array.spacing > Spacing.DENSE and (
        name == "ravel" or (name == "reshape" and len(array.shape) > 1)
    )
    start = flow.keep(arithmetic.binary(flow, "-", array.offset, before))

    def result_of(moved: NDArray[Any]) -> Any:
        if moved.size and byte_bounds(memory)[0] <= moved.ctypes.data < byte_bounds(memory)[1]:
            offset = flow.keep(arithmetic.binary(flow, "+", start, int(moved.flat[0]) - 1))
            view = array.but(
                shape=moved.shape,
                strides=tuple(stride // 8 for stride in moved.strides),
                offset=offset,
                kinds=ARRAY * moved.ndim,
            )
            if may_be_copy:  # A write to either then leaves the other unfit to read.
                view = view.but(identity=Identity(array.identity.origins))
            if not moved.flags.writeable:
                view = view.but(identity=Identity(array.identity.origins, view.identity))
                view.identity.is_read_only = True
            return view if moved.shape else arrays.load(flow, view, ())
        read = _addresses(flow, moved)

        def item(index: arrays.Index) -> Any:
            place = flow.keep(read(index))
            inside = arithmetic.binary(flow, "-", scalars.largest(place, 1), 1)
            value = arrays.load_at(flow, array, arithmetic.binary(flow, "+", start, inside))
            return (
                value
                if moved.all()
                else scalars.select(scalars.compare(">", place, 0), value, scalars.cast(0, array.type))
            )

        return broadcasting.tabulate(flow, moved.shape, item, array.type, ordering.order_for(moved, array))

    found = _run(flow, function, model, arguments, keywords)
    return (
        lists.make(flow, map(result_of, found)) if isinstance(found, list) else result_of(np.asarray(found))
    )


def _addresses(flow: Flow, places: NDArray[Any]) -> Any:
    """A reader of constant integers, which needs no table if they rise evenly along each axis."""
    if places.size:
        first = int(places.flat[0])
        steps = [
            int(places.take(min(1, extent - 1), axis).flat[0]) - first
            for axis, extent in enumerate(places.shape)
        ]
        if (first + np.tensordot(steps, np.indices(places.shape), 1) == places).all():
            line = arrays.new(ir.INT, (1,)).but(strides=tuple(steps), offset=first)
            return functools.partial(arrays.address, flow, line)
    table = arrays.view(flow, places.astype(np.int32))
    return lambda index: scalars.cast(arrays.load(flow, table, index), ir.INT)


def _combine(
    function: Any, flow: Flow, parts: Any, /, *arguments: Any, dtype: Any = None, **keywords: Any
) -> Any:
    """In the models, the values of all parts are numbered through."""
    if len(arguments) > 1 or keywords.keys() - {"axis"} or flow.call(isinstance, parts, Iterator):
        raise Refusal("joining takes a list or a tuple of arrays, and perhaps an `axis` and a `dtype`")
    axis = arguments[0] if arguments else keywords.get("axis", 0)
    if (made := lengths.joined(flow, function.__name__, parts, axis)) is not NotImplemented:
        return made if dtype is None else flow.call(np.ndarray.astype, made, dtype)
    operands = [_operand(flow, part) for part in iteration.unpack(flow, parts)]
    shapes: list[Any] = [operand.shape if isinstance(operand, Array) else () for operand in operands]
    starts = np.cumsum([0, *map(math.prod, shapes)])
    models = [
        _numbered(operand, np.arange(start, stop)) if shape else np.asarray(start)
        for start, stop, shape, operand in zip(starts, starts[1:], shapes, operands, strict=False)
    ]
    moved = _run(flow, function, models, arguments, keywords)
    kinds = [arrays.dtype_of(flow, operand) for operand in operands]
    if any(kind.is_union for kind in kinds):
        kind = functools.reduce(numbers.promoted, kinds) if dtype is None else type_named(flow, dtype)
    else:
        zeros = [np.zeros(shape, kind.dtype) for shape, kind in zip(shapes, kinds, strict=True)]
        named = keywords if dtype is None else keywords | {"dtype": dtype}
        kind = numbers.type_for(_run(flow, function, zeros, arguments, named).dtype)
    order = ordering.order_for(moved, *operands)
    result, places = (
        arrays.allocate(flow, kind, moved.shape, order=order),
        np.argsort(moved.transpose(order).ravel()),
    )
    for operand, model in zip(operands, models, strict=True):
        read, address = arrays.reader(flow, operand), _addresses(flow, np.asarray(places[model]))
        with flow.repeat(model.shape) as index:
            arrays.store_at(flow, result, address(index), read(index))
    return arrays.unified(flow, result)


def _numbered(array: Array, numbers: NDArray[Any]) -> NDArray[Any]:
    """Lays them out as the array is."""
    order = ordering.order_of(array)
    return numbers.reshape([most(array.shape[axis]) for axis in order]).transpose(np.argsort(order))


def _append(parts: list[Any], axis: Any = None) -> Any:
    return np.append(*parts, axis)  # type: ignore[call-overload]


for _function in (*_OF_ONE, *(getattr(np, name) for name in _METHODS)):
    intrinsic(_function)(functools.partial(rearrange, _function))
intrinsic(np.reshape)(lambda flow, a, /, *rest, **named: rearrange(np.reshape, flow, a, *rest, **named))
for _name in (*_METHODS, "flatten"):
    intrinsic(getattr(np.ndarray, _name), f"array.{_name}()")(
        functools.partial(rearrange, getattr(np.ndarray, _name))
    )
for _name in ("reshape", "ravel", "flatten", "squeeze"):
    intrinsic(f"number.{_name}()")(functools.partial(rearrange, getattr(np.ndarray, _name)))
for _function in JOINS:
    intrinsic(_function)(functools.partial(_combine, _function))
intrinsic(np.append)(lambda flow, arr, values, axis=None: _combine(_append, flow, (arr, values), axis))


@intrinsic(np.rot90)
def _rot90(flow: Flow, m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    turns = arithmetic.binary(flow, "%", indexing.integer(flow, k, "the number of turns"), 4)
    return control.switch(flow, turns, 4, lambda count: rearrange(np.rot90, flow, m, count, axes))


@intrinsic(np.delete)
def _delete(flow: Flow, arr: Any, obj: Any, axis: Any = None) -> Any:
    if flow.call(directives.is_known, obj):
        return rearrange(np.delete, flow, arr, obj, axis)
    return flow.call(grids.without, arr, obj, axis)


@intrinsic(np.roll)
def _roll(flow: Flow, a: Any, shift: Any, axis: Any = None) -> Any:
    if is_number(array := _operand(flow, a)) and axis is not None:
        raise Refusal("a number has no axis to roll along")
    if is_number(array) or (axis is None and len(array.shape) > 1):
        return flow.call(np.reshape, _roll(flow, flow.call(np.ravel, array), shift), _shape(flow, array))
    axes = (0,) if axis is None else (axis,) if is_number(axis) else iteration.unpack(flow, axis)
    shifts = (shift,) if is_number(shift) else iteration.unpack(flow, shift)
    axes, shifts = (
        each * len(other) if len(each) == 1 else each for each, other in ((axes, shifts), (shifts, axes))
    )
    if len(axes) != len(shifts) or isinstance(shift, Dict | dict) or None in axes:
        raise Refusal("np.roll takes a shift for each axis")
    back: list[Any] = [0] * len(array.shape)
    for each, distance in zip(axes, shifts, strict=True):
        (each,) = reducing.axes_of(array, each)
        extent = most(array.shape[each])
        is_truth = is_number(distance) and scalars.type_of(distance) == ir.BOOL_
        steps = scalars.cast(distance, ir.INT) if is_truth else indexing.integer(flow, distance, "a shift")
        total = arithmetic.binary(flow, "-", back[each], steps)
        back[each] = flow.keep(arithmetic.binary(flow, "%", total, max(1, extent)))

    def item(index: arrays.Index) -> Any:
        moved = zip(index, back, array.shape, strict=True)
        return arrays.load(
            flow,
            array,
            [
                arithmetic.binary(flow, "%", arithmetic.binary(flow, "+", at, by), max(1, most(extent)))
                if isinstance(by, Scalar) or by
                else at
                for at, by, extent in moved
            ],
        )

    return broadcasting.tabulate(flow, array.shape, item, array.type, ordering.order_of(array))


@intrinsic(np.pad)
def _pad(flow: Flow, array: Any, pad_width: Any, mode: str = "constant", **keywords: Any) -> Any:
    if isinstance(mode, str) and mode in ("edge", "wrap", "reflect", "symmetric") and not keywords:
        return rearrange(np.pad, flow, array, pad_width, mode)
    value = keywords.pop("constant_values", 0)
    if (
        mode == "constant"
        and not keywords
        and (made := lengths.padded(flow, array, pad_width, value)) is not NotImplemented
    ):
        return made
    source = _operand(flow, array)
    if (
        not isinstance(mode, str)
        or mode != "constant"
        or keywords
        or not is_number(value)
        or is_number(source)
    ):
        raise Refusal(
            "np.pad is compiled for an array with one constant value, "
            "and for the modes edge, wrap, reflect and symmetric"
        )
    inside = _run(flow, np.pad, _numbered(source, np.ones(math.prod(source.shape), bool)), (pad_width,), {})
    order = ordering.order_for(inside, source)
    result = arrays.allocate(flow, source.type, inside.shape, order=order)
    arrays.fill(flow, result, scalars.fitted(flow, flow.call(np.asarray, value), source.type))
    if inside.any():
        arrays.fill(
            flow, result.but(shape=source.shape, offset=int(inside.transpose(order).argmax())), source
        )
    return result


@intrinsic(np.nonzero, "array.nonzero()")
def _nonzero(flow: Flow, a: Any) -> Any:
    return indexing.nonzero(flow, arrays.view(flow, a))


@intrinsic(np.argwhere)
def _argwhere(flow: Flow, a: Any) -> Array:
    found = _nonzero(flow, a)
    result = arrays.allocate(flow, ir.INT64, (found[0].shape[0], len(found)))
    for axis, positions in enumerate(found):
        indexing.put(flow, result, (slice(None), axis), positions)
    return result
