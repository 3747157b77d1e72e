"""`array[key]`, to read or to write: integers, slices, masks and arrays of indices."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator import ir
from vecsim.translator.analysis.distance import distance
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Op, Scalar, literal
from vecsim.translator.ir.arena import MOST_ITEMS
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import ARRAY, Array, Extent, called, is_number, is_sequence, least, most
from vecsim.translator.values.numeric import (
    arithmetic,
    arrays,
    broadcasting,
    ordering,
    reducing,
    scalars,
    unions,
)
from vecsim.translator.values.numeric.arrays import Index

_INDEX = "an index"


class Picked(NamedTuple):
    """What arrays of indices select, which is no view."""

    shape: Index
    address: Callable[[Index], Any]
    order: list[int]  # of the copy's axes in memory


def integer(flow: Flow, value: Any, role: str = _INDEX) -> Any:
    value = arrays.present(flow, value)
    if isinstance(value, Scalar) and value.type.cases[-1] == ir.FLOAT64 and value.type.cases[0].kind in "iu":
        value = _unless_float(flow, flow.keep(value), role)
    if not is_number(value) or scalars.type_of(value).kind == "f":
        remedy = "; use // or int()" * is_number(value)
        raise Refusal(f"{role} must be an integer, not {called(value)}{remedy}")
    if scalars.type_of(value) == ir.BOOL_ and not hasattr(np.bool_, "__index__"):  # It had until NumPy 2.3.
        raise Refusal(f"{role} must be an integer, not a NumPy bool; use int()")
    return scalars.cast(value, ir.INT)


def _unless_float(flow: Flow, number: Scalar, role: str) -> Any:
    """NumPy's sum of a list of ints is a float if the list is empty."""
    for case in number.type.cases:
        if case.kind not in "iu":
            kind = IndexError if role == _INDEX else TypeError
            flow.check(scalars.has_type(number, case), kind, f"{role} must be an integer, not a {case}")
    return scalars.as_case(number, ir.INT)


def position(flow: Flow, index: Any, length: Extent, message: str = "index {} is out of range") -> Any:
    """Checked, and counted from the front."""
    index = flow.keep(integer(flow, index))
    message += f" for a length of {length}" * isinstance(length, int)
    flow.check(most(length) == 0, IndexError, message, index)
    before = scalars.compare("<", index, arithmetic.binary(flow, "-", 0, length))
    flow.check(scalars.either(before, scalars.compare(">=", index, length)), IndexError, message, index)
    if least(index) >= 0:
        return flow.keep(scalars.within(index, 0, max(0, most(length) - 1)))
    if not isinstance(index, Scalar):
        return arithmetic.binary(flow, "+", index, length)
    return flow.keep(ir.apply(Op.FROM_FRONT, ir.INT, index, literal(length, ir.INT)), "place")


def span(flow: Flow, part: slice, length: Extent) -> tuple[Any, Extent, int]:
    """A slice's start, length and step."""
    if part.start is None and part.stop is None and part.step is None:
        return 0, length, 1
    start, stop, step = (
        None if end is None else flow.keep(integer(flow, end, "a slice's end"))
        for end in (part.start, part.stop, part.step)
    )
    if isinstance(step := 1 if step is None else step, Scalar) or step == 0:
        raise Refusal("a slice's step must be a constant, other than 0", needs_constant=True)
    width = None if start is None or stop is None else distance(start, stop)
    lowest = -1 if step < 0 else 0
    highest = arithmetic.binary(flow, "+", length, lowest)

    def clamped(end: Any, default: Any) -> Any:
        if end is None:
            return default
        if least(end) < 0:
            end = scalars.select(scalars.compare("<", end, 0), arithmetic.binary(flow, "+", end, length), end)
        return flow.keep(
            scalars.within(scalars.smallest(scalars.largest(end, lowest), highest), lowest, most(highest))
        )

    is_inside = width is not None and all(
        least(end) >= 0 and most(end) <= least(highest) for end in (start, stop)
    )
    first, last = (
        (clamped(start, 0), clamped(stop, highest))
        if step > 0
        else (clamped(start, highest), clamped(stop, -1))
    )
    usual = None if width is None else len(range(0, width, step))
    if is_inside and usual is not None:
        return first, usual, step
    gap = arithmetic.binary(flow, "-", *((last, first) if step > 0 else (first, last)))
    count = scalars.largest(gap, 0)
    if abs(step) > 1:
        count = arithmetic.binary(flow, "//", arithmetic.binary(flow, "+", count, abs(step) - 1), abs(step))
    if isinstance(count, Scalar):
        count = scalars.held(
            flow, literal(scalars.smallest(count, usual) if usual else count, ir.INT), "length"
        )
        count.usual = usual or None
    return first, count, step


def nonzero(flow: Flow, mask: Array) -> tuple[Array, ...]:
    size = room = math.prod(map(most, mask.shape))
    if flow.has_arena and not mask.is_fixed:
        room = min(room, MOST_ITEMS) if mask.owner else room
        size = flow.keep(scalars.within(reducing.size_of(flow, mask.shape), 0, room))
    found = [arrays.allocate(flow, ir.INT64, (size,)) for _ in mask.shape]
    count = flow.variable(ir.INT, 0, "count")
    with flow.repeat(mask.shape) as index, flow.when(scalars.cast(arrays.load(flow, mask, index), ir.BOOL)):
        place = scalars.within(count, 0, room - 1)
        for positions, value in zip(found, index, strict=True):
            arrays.store(flow, positions, (place,), value)
        flow.assign(count, arithmetic.binary(flow, "+", place, 1))
    length = scalars.held(flow, scalars.within(count, 0, room), "count")
    return tuple(positions.but(shape=(length,)) for positions in found)


def _parts(flow: Flow, array: Array, key: Any) -> list[Any]:
    """One for each axis, and None for each new one. A mask becomes the indices at which it is true."""
    parts: list[Any] = []
    masked: dict[int, Index] = {}
    for part in key if isinstance(key, tuple) else (key,):
        if is_number(part := arrays.present(flow, part)) and scalars.type_of(part).kind == "b":
            raise Refusal("NumPy takes a bool index for a mask; write int(...) if you mean 0 or 1")
        if is_sequence(part) and (indices := arrays.view(flow, part)).type.kind == "b":
            masked[len(parts)] = indices.shape
            constant = isinstance(part, np.ndarray)
            parts += (
                [arrays.view(flow, each) for each in part.nonzero()] if constant else nonzero(flow, indices)
            )
        else:
            parts.append(indices if is_sequence(part) else part)
    used = [part is not None and part is not Ellipsis for part in parts]
    if (spare := len(array.shape) - sum(used)) < 0:
        raise Refusal(f"{called(array)} takes no {sum(used)} indices")
    dots = next((place for place, part in enumerate(parts) if part is Ellipsis), len(parts))
    for place, shape in masked.items():
        axis = sum(used[:place]) + spare * (place > dots)
        own = array.shape[axis : axis + len(shape)]
        if any(
            isinstance(one, int) and isinstance(other, int) and one != other
            for one, other in zip(own, shape, strict=True)
        ):
            raise Refusal(f"this mask does not have the shape of {called(array)}")
        arrays.broadcast_shape(flow, [own, shape])
    return [*parts[:dots], *[slice(None)] * spare, *parts[dots + 1 :]]


def select(flow: Flow, array: Array, key: Any) -> Array | Picked:
    """A view with no axes is one number."""
    parts, axes = _parts(flow, array, key), zip(array.shape, array.strides, strict=True)
    starts: list[Extent] = []
    shape: list[Extent] = []
    strides: list[int] = []
    pickers: list[tuple[Array, Extent, int]] = []
    runs: list[int] = []  # for each integer or array, how many axes of the result stand before it
    for part in parts:
        length, stride = (1, 0) if part is None else next(axes)
        if part is None or isinstance(part, slice):
            start, count, step = span(flow, part or slice(None), length)
            starts += [start] * (part is not None)
            shape.append(count)
            strides.append(stride * step)
        else:
            runs.append(len(shape))
            starts.append(0 if isinstance(part, Array) else position(flow, part, length))
            pickers += [(part, length, stride)] if isinstance(part, Array) else []
    offset = flow.keep(arrays.address(flow, array, starts))
    rest = array.but(shape=tuple(shape), strides=tuple(strides), offset=offset, kinds=ARRAY * len(shape))
    return _picked(flow, rest, pickers, runs[0] if len(set(runs)) == 1 else 0) if pickers else rest


def _picked(flow: Flow, rest: Array, pickers: list[tuple[Array, Extent, int]], axis: int) -> Picked:
    shape = arrays.broadcast_shape(flow, [indices.shape for indices, _, _ in pickers])
    readers = [arrays.reader(flow, indices) for indices, _, _ in pickers]
    end = axis + len(shape)
    spread = rest.but(strides=(*rest.strides, *(stride for _, _, stride in pickers)))

    def address(index: Index) -> Any:
        places = (
            position(flow, read(index[axis:end]), picker[1])
            for read, picker in zip(readers, pickers, strict=True)
        )
        return arrays.address(flow, spread, (*index[:axis], *index[end:], *places))

    others = ordering.order_of(rest)
    order = type(others)([*range(axis, end), *(each + len(shape) * (each >= axis) for each in others)])
    return Picked((*rest.shape[:axis], *shape, *rest.shape[axis:]), address, order)


def get(flow: Flow, array: Array, key: Any) -> Any:
    part = select(flow, array, key)
    if isinstance(part, Picked):
        if unions.is_union(array) and not all(isinstance(extent, int) for extent in part.shape):
            return unions.each_type(flow, array, lambda own: get(flow, own, key))
        return broadcasting.tabulate(
            flow,
            part.shape,
            lambda index: arrays.load_at(flow, array, part.address(index)),
            array.type,
            part.order,
        )
    if not part.shape:
        return arrays.load(flow, part, ())
    return arrays.copy(flow, part) if array.identity.is_flat else part


def _apart_from(flow: Flow, array: Array, key: Any) -> Any:
    """A key that writing into the array does not change."""
    if isinstance(key, tuple):
        return tuple(_apart_from(flow, array, part) for part in key)
    return arrays.copy(flow, key) if isinstance(key, Array) and key.storage is array.storage else key


def put(flow: Flow, array: Array, key: Any, value: Any) -> None:
    if unions.is_union(array):
        return unions.distribute(flow, lambda own: put(flow, own, key, value), (array,))  # type: ignore[no-any-return]
    key = _apart_from(flow, array, key)
    if is_number(value) and isinstance(key, Array) and (key.type, key.shape) == (ir.BOOL_, array.shape):
        value = flow.keep(scalars.fitted(flow, value, array.type, is_alone=True))
        with flow.repeat(array.shape) as index, flow.when(arrays.load(flow, key, index)):
            arrays.store(flow, array, index, value)
    elif isinstance(part := select(flow, array, key), Picked):
        value = scalars.fitted(flow, value, array.type, is_alone=True)
        read = arrays.source_for(flow, part.shape, value, array.storage)
        with flow.repeat(part.shape) as index:
            arrays.store_at(flow, array, part.address(index), read(index))
    elif part.shape:
        arrays.fill(flow, part, scalars.fitted(flow, value, array.type))
    else:
        arrays.store(flow, part, (), scalars.fitted(flow, value, array.type))
