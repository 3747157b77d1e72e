"""Sums, extremes and products over an array's axes."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Type
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, called, is_constant, most
from vecsim.translator.values.numeric import arithmetic, arrays, broadcasting, ordering, scalars
from vecsim.translator.values.numeric.arrays import Index

Reader = Callable[[Index], Any]

# NumPy adds a line of floats in 8 lanes, and halves it first while it has more than 128. Values that it must
# convert or gather come to it in buffers of 8,192.
_LANES, _BLOCK, _BUFFER = 8, 128, 8192


def accumulate(
    flow: Flow, shape: Index, item: Reader, kind: Type, start: Any, combine: Callable[[Any, Any], Any]
) -> Any:
    total = flow.variable(kind, scalars.cast(start, kind), "total")
    with flow.repeat(shape) as index:
        flow.assign(total, scalars.cast(combine(total, scalars.cast(item(index), kind)), kind))
    return scalars.held(flow, total)


def axes_of(array: Array, axis: Any) -> list[int]:
    rank = len(array.shape)
    if not is_constant(axis):
        raise Refusal("an axis must be a constant", needs_constant=True)
    axes = range(rank) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if not rank and type(axis) is int and axis in (0, -1):
        return []
    is_axis = [
        isinstance(each, int | np.integer) and type(each) is not bool and -rank <= each < rank
        for each in axes
    ]
    if not all(is_axis) or len({each % rank for each in axes}) < len(axes):
        raise Refusal(f"{called(array)} has no axis {axis!r}")
    return sorted(int(each) % rank for each in axes)


def along(flow: Flow, array: Array, axes: list[int], keepdims: bool, reduce: Callable[[Array], Any]) -> Any:
    """Gives `reduce(part)` for each part of the array that has just those axes, in that order."""
    shown = [each for each in range(len(array.shape)) if keepdims or each not in axes]
    outer, inner = _with_axes(array, shown), _with_axes(array, axes)
    outer = outer.but(shape=tuple(1 if each in axes else array.shape[each] for each in shown))

    def item(index: Index) -> Any:
        return reduce(inner.but(offset=flow.keep(arrays.address(flow, outer, index))))

    return broadcasting.tabulate(flow, outer.shape, item, order=ordering.order_of(outer))


def _with_axes(array: Array, axes: list[int]) -> Array:
    return array.but(
        shape=tuple(array.shape[each] for each in axes), strides=tuple(array.strides[each] for each in axes)
    )


def size_of(flow: Flow, shape: Index) -> Any:
    return functools.reduce(functools.partial(arithmetic.binary, flow, "*"), shape, 1)


def total(flow: Flow, symbol: str, array: Array, axes: list[int], keepdims: bool, kind: Type | None) -> Any:
    """Gives a sum or a product. Floats go in NumPy's order, which is that of the memory."""
    item, combine = array.type, functools.partial(arithmetic.binary, flow, symbol)
    own = kind or (item if item.kind == "f" else ir.UINT64 if item.kind == "u" else ir.INT64)
    count, (low, high) = most(size_of(flow, _with_axes(array, axes).shape)), item.range
    is_exact = symbol == "+" and own == ir.FLOAT64 and max(-low, high) * count < numbers.EXACT_IN_DOUBLE
    is_unsure = False  # of the order, which may then matter
    inner = 0  # how many of the axes lie innermost, and so make one line
    if own.kind == "f" and not (flow.is_single or is_exact):
        order = [each for each in ordering.order_of(array) if array.shape[each] != 1]
        axes = [each for each in axes if each not in order] + [each for each in order if each in axes]
        inner = len([*itertools.takewhile(axes.__contains__, reversed(order))]) * (symbol == "+")
        is_long = len(set(axes) & set(order)) > 1 or (symbol == "+" and count >= _LANES)
        is_unsure = is_long and ordering.is_turned(array)

    def reduce(part: Array) -> Any:
        if is_unsure:
            _require_exact(flow, symbol, part, count, own)
        outer = len(part.shape) - inner

        def read(index: Index) -> Any:
            if not inner:
                return arrays.load(flow, part, index)
            line = _with_axes(part, [*range(outer, outer + inner)])
            return _sum_of_line(flow, line.but(offset=flow.keep(arrays.address(flow, part, index))), own)

        result = accumulate(flow, part.shape[:outer], read, own, int(symbol == "*"), combine)
        if symbol == "+" and "f" not in (own.kind, item.kind) and own.holds(low * count, high * count):
            return scalars.cast(scalars.within(result, low * count, high * count), own)
        return result

    return along(flow, array, axes, keepdims, reduce)


def _require_exact(flow: Flow, symbol: str, array: Array, count: int, kind: Type) -> None:
    """Small whole numbers give one result in any order."""
    digits = np.finfo(kind.dtype).nmant
    limit = 2.0**digits / count if symbol == "+" else 2.0 ** (digits / count)
    with flow.repeat(array.shape) as index:
        size = flow.keep(arithmetic.absolute(scalars.cast(arrays.load(flow, array, index), ir.FLOAT)))
        is_part = scalars.compare("!=", arithmetic.call(ir.FLOAT, "floor", size), size)
        flow.check(
            scalars.either(is_part, scalars.compare(">", size, limit)),
            ValueError,
            "compiled rules cannot tell in which order NumPy rounds here, since this array may be "
            "transposed; keep a .copy() of the transposed one",
        )


def _sum_of_line(flow: Flow, line: Array, kind: Type) -> Any:
    """Takes all of the array's axes as one."""
    of, count = functools.partial(arithmetic.binary, flow), flow.keep(size_of(flow, line.shape))
    if most(count) < _LANES:
        return accumulate(
            flow, line.shape, functools.partial(arrays.load, flow, line), kind, 0, functools.partial(of, "+")
        )
    is_even = all(
        isinstance(extent, int) and outer == extent * stride
        for outer, extent, stride in zip(line.strides, line.shape[1:], line.strides[1:], strict=False)
    )
    if not is_even or line.type != kind:
        message = (
            f"compiled rules add at most {_BUFFER:,} floats that have gaps or another dtype; use .astype()"
        )
        flow.check(scalars.compare(">", count, _BUFFER), MemoryError, message)

    def read(place: Any) -> Any:
        place = scalars.within(place, 0, most(count) - 1)
        index: list[Any] = []
        if is_even:
            return scalars.cast(arrays.load(flow, line.but(strides=line.strides[-1:]), (place,)), kind)
        for extent in reversed(line.shape[1:]):
            length = scalars.largest(extent, 1)
            index, place = [of("%", place, length), *index], flow.keep(of("//", place, length))
        return scalars.cast(
            arrays.load(flow, line, (scalars.within(place, 0, most(line.shape[0]) - 1), *index)), kind
        )

    return (
        _sum_of_block(flow, read, 0, count, kind)
        if most(count) <= _BLOCK
        else _sum_of_halves(flow, read, count, kind)
    )


def _sum_of_block(flow: Flow, read: Callable[[Any], Any], start: Any, count: Any, kind: Type) -> Any:
    of = functools.partial(arithmetic.binary, flow)
    rounds, lanes = (
        flow.keep(of("//", count, _LANES)),
        [flow.variable(kind, 0, "lane") for _ in range(_LANES)],
    )
    with flow.repeat((rounds,)) as (step,):
        first = flow.keep(of("+", start, of("*", step, _LANES)))
        for place, lane in enumerate(lanes):
            flow.assign(lane, of("+", lane, read(of("+", first, place))))
    sums: list[Any] = lanes
    while len(sums) > 1:
        sums = [of("+", *pair) for pair in zip(sums[::2], sums[1::2], strict=True)]
    rest, left = flow.keep((of("+", start, of("*", rounds, _LANES)), of("%", count, _LANES)))
    return accumulate(
        flow, (left,), lambda at: read(of("+", rest, at[0])), kind, sums[0], functools.partial(of, "+")
    )


def _sum_of_halves(flow: Flow, read: Callable[[Any], Any], count: Any, kind: Type) -> Any:
    """Takes the blocks in turn. The sum of each first half waits on a stack until its second half is done."""
    of, limit = functools.partial(arithmetic.binary, flow), most(count)
    levels = (limit // _BLOCK).bit_length() + 1
    stack = arrays.allocate(flow, kind, (levels + 1,))
    arrays.fill(flow, stack, 0)
    start, height = (flow.variable(ir.INT, 0, name) for name in ("start", "height"))

    def set_to(variable: Any, value: Any, highest: int = limit) -> None:
        flow.assign(variable, scalars.within(value, 0, highest))

    with (
        flow.repeat((of("+", of("//", count, _BLOCK // 2), 1),)),
        flow.when(scalars.compare("<", start, count)),
    ):
        low, size, halves = (flow.variable(ir.INT, first) for first in (0, count, 0))
        with flow.repeat((levels,)), flow.when(scalars.compare(">", size, _BLOCK)):
            half = flow.keep(of("*", of("//", size, 2 * _LANES), _LANES))
            is_second = flow.keep(scalars.compare(">=", start, of("+", low, half)))
            set_to(low, scalars.select(is_second, of("+", low, half), low))
            set_to(size, scalars.select(is_second, of("-", size, half), half))
            set_to(halves, scalars.select(is_second, of("+", halves, 1), 0), levels)
        block = _sum_of_block(flow, read, start, scalars.held(flow, scalars.within(size, 0, _BLOCK)), kind)
        done = flow.variable(kind, block, "total")
        with flow.repeat((scalars.held(flow, scalars.within(halves, 0, levels)),)):
            set_to(height, of("-", height, 1), levels)
            flow.assign(done, of("+", arrays.load(flow, stack, (height,)), done))
        arrays.store(flow, stack, (scalars.within(height, 0, levels),), done)
        set_to(height, of("+", height, 1), levels)
        set_to(start, of("+", start, size))
    return arrays.load(flow, stack, (0,))


def extreme(flow: Flow, symbol: str, array: Array, axes: list[int], keepdims: bool, is_place: bool) -> Any:
    """Gives the first least or greatest value, or its flat index. As in NumPy, a NaN beats all."""
    size, kind = size_of(flow, _with_axes(array, axes).shape), array.type
    flow.check(scalars.compare("==", size, 0), ValueError, "an empty array has no minimum or maximum")

    def reduce(part: Array) -> Any:
        best = flow.variable(kind, arrays.load(flow, part, ()), "best")
        place, count = flow.variable(ir.INT, 0, "place"), flow.variable(ir.INT, 0, "count")
        with flow.repeat(part.shape) as index:
            is_better = scalars.compare(symbol, value := flow.keep(arrays.load(flow, part, index)), best)
            if kind.kind == "f":
                is_better = scalars.either(
                    is_better,
                    scalars.both(scalars.compare("!=", value, value), scalars.compare("==", best, best)),
                )
            with flow.when(is_better):
                flow.assign(best, value)
                flow.assign(place, count)
            flow.assign(count, arithmetic.binary(flow, "+", count, 1))
        found = scalars.within(place, 0, max(0, most(size) - 1))
        return flow.keep(scalars.cast(found, ir.INT64)) if is_place else scalars.held(flow, best)

    return along(flow, array, axes, keepdims, reduce)


def matmul(flow: Flow, left: Any, right: Any) -> Any:
    one, other = arrays.as_ndarray(flow, left), arrays.as_ndarray(flow, right)
    rows, columns = one.shape[:-1], other.shape[1:]
    inner = one.shape[-1], other.shape[0]
    if len(columns) > 1:
        raise Refusal("the right side of @ must be a vector or a matrix; loop over a stack of them")
    if all(isinstance(extent, int) for extent in inner) and inner[0] != inner[1]:
        raise Refusal(f"{called(one)} cannot be multiplied with {called(other)}")
    if 1 in inner:  # It does not broadcast here.
        flow.check(scalars.compare("!=", *inner), ValueError, "the lengths of these vectors differ")
    shared, kind = (
        arrays.broadcast_shape(flow, [inner[:1], inner[1:]]),
        numbers.promoted(one.type, other.type),
    )

    def item(index: Index) -> Any:
        def product(at: Index) -> Any:
            first = arrays.load(flow, one, index[: len(rows)] + at)
            return arithmetic.binary(flow, "*", first, arrays.load(flow, other, at + index[len(rows) :]))

        return accumulate(flow, shared, product, kind, 0, functools.partial(arithmetic.binary, flow, "+"))

    return broadcasting.tabulate(flow, rows + columns, item)
