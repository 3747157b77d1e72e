"""Reshapes and joins arrays whose lengths depend on the game. Each gives NotImplemented for other cases."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from vecsim.translator.frontend import iteration
from vecsim.translator.ir import Scalar
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    ARRAY,
    Array,
    Identity,
    Spacing,
    is_constant,
    is_number,
    strides_for,
)
from vecsim.translator.values.numeric import arithmetic, arrays, broadcasting, indexing, reducing, scalars

_UNEQUAL = "all the input arrays must have the same shape, but for the axis along which they are joined"


def _varies(value: Any) -> bool:
    extents = value.shape if isinstance(value, Array) else ()
    return any(isinstance(each, Scalar) and not arrays.is_table(each) for each in extents)


def flattened(flow: Flow, name: str, array: Any, arguments: tuple[Any, ...]) -> Any:
    is_rows = name == "reshape" and _varies(array) and len(array.shape) > 1
    if is_rows and (-1, *array.shape[1:]) in (arguments, *arguments):
        return indexing.get(flow, array, ...)
    is_flat = (name in ("ravel", "flatten") and not arguments) or (
        name == "reshape" and arguments in ((-1,), ((-1,),))
    )
    if not (flow.has_arena and _varies(array) and is_flat):
        return NotImplemented
    long = [axis for axis, extent in enumerate(array.shape) if isinstance(extent, Scalar) or extent != 1]
    if len(long) == 1 and name == "reshape":
        return array.but(shape=(array.shape[long[0]],), strides=(array.strides[long[0]],), kinds=ARRAY)
    is_dense = array.strides == strides_for(array.shape) and not any(
        isinstance(each, Scalar) for each in array.shape[1:]
    )
    if is_dense and array.spacing is Spacing.DENSE and name != "flatten":
        return array.but(shape=(flow.keep(reducing.size_of(flow, array.shape)),), strides=(1,), kinds=ARRAY)
    made = _merged(flow, array, len(array.shape))
    if name != "flatten":  # Python's may be a view.
        made = made.but(identity=Identity(array.identity.origins))
        made.identity.is_read_only = True
    return made


def _merged(flow: Flow, array: Array, count: int) -> Array:
    """Gives a copy in which the first axes are one."""
    outer, inner = array.shape[:count], array.shape[count:]
    made = arrays.allocate(flow, array.type, (flow.keep(reducing.size_of(flow, outer)), *inner))
    with flow.repeat(array.shape) as index:
        place = 0
        for at, extent in zip(index, outer, strict=False):
            place = arithmetic.binary(flow, "+", arithmetic.binary(flow, "*", place, extent), at)
        arrays.store(flow, made, (place, *index[count:]), arrays.load(flow, array, index))
    return made


def joined(flow: Flow, name: str, parts: Any, axis: Any) -> Any:
    if not flow.has_arena or isinstance(axis, Scalar):
        return NotImplemented
    if isinstance(parts, Array) and isinstance(parts.shape[0], Scalar) and _varies(parts):
        return _of_rows(flow, name, parts, axis)
    own = [broadcasting.number_or_array(flow, each) for each in iteration.unpack(flow, parts)]
    if not any(map(_varies, own)) or any(arrays.dtype_of(flow, each).is_union for each in own):
        return NotImplemented
    if name in ("hstack", "_append"):
        own = [arrays.view(flow, (each,)) if is_number(each) else each for each in own]
    if name == "vstack" and any(isinstance(each, Array) and len(each.shape) == 2 for each in own):
        own = [
            indexing.get(flow, each, None) if len(getattr(each, "shape", ())) == 1 else each for each in own
        ]
    if len(ranks := {len(each.shape) if isinstance(each, Array) else 0 for each in own}) > 1 or axis not in (
        0,
        None,
    ):
        return NotImplemented
    if name == "stack" or (name == "vstack" and ranks == {1}):
        return _stacked(flow, own)
    is_along_first = name == "vstack" or (name in ("concatenate", "_append") and axis == 0) or ranks == {1}
    return (
        _end_to_end(flow, own)
        if is_along_first and name not in ("dstack", "column_stack")
        else NotImplemented
    )


def _of_rows(flow: Flow, name: str, rows: Array, axis: Any) -> Any:
    flow.check(scalars.compare("==", rows.shape[0], 0), ValueError, "need at least one array to join")
    rank = len(rows.shape)
    if name == "stack" and axis is not None and -rank <= axis < rank:
        order = [*range(1, rank)]
        order.insert(axis % rank, 0)
        made = flow.call(np.array, rows)
        own = {
            "shape": tuple(made.shape[each] for each in order),
            "strides": tuple(made.strides[each] for each in order),
        }
        return made.but(**own, spacing=Spacing.TURNED if axis else made.spacing)
    if name == "vstack" and rank == 2:
        return flow.call(np.array, rows)
    is_along_first = (
        name == "vstack" or (name == "concatenate" and axis == 0) or (name == "hstack" and rank == 2)
    )
    return _merged(flow, rows, 2) if is_along_first and rank > 1 else NotImplemented


def _type_of(parts: Sequence[Array]) -> Any:
    return numbers.type_for(np.result_type(*(each.type.dtype for each in parts)))


def _require_alike(flow: Flow, parts: Sequence[Array], first_axis: int) -> None:
    for part in parts[1:]:
        for pair in zip(part.shape[first_axis:], parts[0].shape[first_axis:], strict=True):
            flow.check(scalars.compare("!=", *pair), ValueError, _UNEQUAL)


def _copy(flow: Flow, part: Array, target: Array, place_of: Any) -> None:
    with flow.repeat(part.shape) as index:
        arrays.store(
            flow, target, place_of(*index), scalars.cast(arrays.load(flow, part, index), target.type)
        )


def _stacked(flow: Flow, parts: Sequence[Array]) -> Array:
    """Only the outermost axis in memory may have any length, so that is the parts' own."""
    _require_alike(flow, parts, 0)
    shape = len(parts), *parts[0].shape
    made = arrays.allocate(flow, _type_of(parts), shape, order=[*range(1, len(shape)), 0])
    for place, part in enumerate(parts):
        _copy(flow, part, made, lambda *index, place=place: (place, *index))
    return made.but(spacing=Spacing.TURNED)


def _end_to_end(flow: Flow, parts: Sequence[Array]) -> Array:
    _require_alike(flow, parts, 1)
    add, starts = functools.partial(arithmetic.binary, flow, "+"), [0]
    for part in parts:
        starts.append(flow.keep(add(starts[-1], part.shape[0])))
    made = arrays.allocate(flow, _type_of(parts), (starts[-1], *parts[0].shape[1:]))
    for start, part in zip(starts, parts, strict=False):
        _copy(flow, part, made, lambda row, *rest, start=start: (add(start, row), *rest))
    return made


def padded(flow: Flow, array: Any, widths: Any, value: Any) -> Any:
    array = broadcasting.number_or_array(flow, array)
    is_row = flow.has_arena and isinstance(array, Array) and len(array.shape) == 1 and is_number(value)
    ends = (widths, widths) if is_number(widths) else widths
    if not (is_row and type(ends) is tuple and len(ends) == 2 and (_varies(array) or not is_constant(ends))):
        return NotImplemented
    before, after = (flow.call(np.full, each, value, array.type.dtype) for each in ends)
    return _end_to_end(flow, [arrays.view(flow, each) for each in (before, array, after)])
