"""Sums, extremes and products over an array's axes."""

import functools
from collections.abc import Callable
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Type
from vecsim.translator.types import numbers
from vecsim.translator.values import arithmetic, arrays, scalars
from vecsim.translator.values.arrays import Index
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, called, is_constant, most

Reader = Callable[[Index], Any]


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
    if not all(isinstance(each, int) and -rank <= each < rank for each in axes):
        raise Refusal(f"{called(array)} has no axis {axis!r}")
    return sorted(each % rank for each in axes)


def along(flow: Flow, array: Array, axis: Any, keepdims: bool, reduce: Callable[[Index, Reader], Any]) -> Any:
    """`reduce(shape, read)` for each part of the array that lies along those axes."""
    axes = axes_of(array, axis)
    kept = [each for each in range(len(array.shape)) if each not in axes]
    turned = array.but(strides=tuple(array.strides[each] for each in (*kept, *axes)))
    inner = tuple(array.shape[each] for each in axes)

    def part(index: Index) -> Any:
        outer = tuple(index[each] for each in kept) if keepdims else index
        return reduce(inner, lambda rest: arrays.load(flow, turned, outer + rest))

    shape = (
        1 if each in axes else extent for each, extent in enumerate(array.shape) if keepdims or each in kept
    )
    return arrays.tabulate(flow, tuple(shape), part)


def size_of(flow: Flow, shape: Index) -> Any:
    return functools.reduce(functools.partial(arithmetic.binary, flow, "*"), shape, 1)


def total(flow: Flow, symbol: str, shape: Index, read: Reader, item: Type, kind: Type | None = None) -> Any:
    """Gives a sum or a product."""
    kind = kind or (item if item.kind == "f" else ir.UINT64 if item.kind == "u" else ir.INT64)
    result = accumulate(
        flow, shape, read, kind, int(symbol == "*"), functools.partial(arithmetic.binary, flow, symbol)
    )
    count, (low, high) = most(size_of(flow, shape)), item.range
    if symbol == "+" and "f" not in (kind.kind, item.kind) and kind.holds(low * count, high * count):
        return scalars.cast(scalars.within(result, low * count, high * count), kind)
    return result


def extreme(flow: Flow, symbol: str, shape: Index, read: Reader) -> tuple[Any, Any]:
    """The first least or greatest value, and its flat index. As in NumPy, a NaN beats all."""
    size = size_of(flow, shape)
    flow.check(scalars.compare("==", size, 0), ValueError, "an empty array has no minimum or maximum")
    first = read((0,) * len(shape))
    best = flow.variable(kind := scalars.type_of(first), first, "best")
    place, count = flow.variable(ir.INT, 0, "place"), flow.variable(ir.INT, 0, "count")
    with flow.repeat(shape) as index:
        is_better = scalars.compare(symbol, value := flow.keep(read(index)), best)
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
    return scalars.held(flow, best), flow.keep(scalars.cast(found, ir.INT64))


def matmul(flow: Flow, left: Any, right: Any) -> Any:
    one, other = arrays.as_ndarray(flow, left), arrays.as_ndarray(flow, right)
    rows, columns = one.shape[:-1], other.shape[1:]
    inner = one.shape[-1], other.shape[0]
    if len(columns) > 1:
        raise Refusal("the right side of @ must be a vector or a matrix; loop over a stack of them")
    if all(isinstance(extent, int) for extent in inner) and inner[0] != inner[1]:
        raise Refusal(f"{called(one)} cannot be multiplied with {called(other)}")
    shared, kind = (
        arrays.broadcast_shape(flow, [inner[:1], inner[1:]]),
        numbers.promoted(one.type, other.type),
    )

    def item(index: Index) -> Any:
        def product(at: Index) -> Any:
            first = arrays.load(flow, one, index[: len(rows)] + at)
            return arithmetic.binary(flow, "*", first, arrays.load(flow, other, at + index[len(rows) :]))

        return accumulate(flow, shared, product, kind, 0, functools.partial(arithmetic.binary, flow, "+"))

    return arrays.tabulate(flow, rows + columns, item)
