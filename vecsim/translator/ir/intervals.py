"""The range of each operation on integers, given the ranges of its operands."""

from collections.abc import Callable, Sequence
from typing import Any

from vecsim.translator.ir.operations import Op
from vecsim.translator.types.numbers import HUGE, INT32, STORED, UINT64, Type

Range = tuple[int, int]  # both ends are included

_INFINITY = HUGE**4  # Less HUGE, it is still more than HUGE.
_MOST_BITS = HUGE.bit_length()
_UNKNOWN, _TRUE, _FALSE = (0, 1), (1, 1), (0, 0)


def hull(one: Range, other: Range) -> Range:
    return min(one[0], other[0]), max(one[1], other[1])


def meet(one: Range, other: Range) -> Range:
    """Two that do not meet are on a path that is never taken, where the nearest end of `other` will do."""
    low, high = other
    return min(max(one[0], low), high), max(min(one[1], high), low)


def is_within(one: Range, other: Range) -> bool:
    return other[0] <= one[0] and one[1] <= other[1]


def is_huge(ends: Range) -> bool:
    return ends[0] <= -HUGE or ends[1] >= HUGE


def _opened(ends: Range) -> Range:
    return -_INFINITY if ends[0] <= -HUGE else ends[0], _INFINITY if ends[1] >= HUGE else ends[1]


def _closed(low: int, high: int) -> Range:
    return (low, high) if low >= -HUGE and high <= HUGE else meet((low, high), (-HUGE, HUGE))


def add(one: Range, other: Range) -> Range:
    one, other = _opened(one), _opened(other)
    return _closed(one[0] + other[0], one[1] + other[1])


def subtract(one: Range, other: Range) -> Range:
    return add(one, (-other[1], -other[0]))


def multiply(one: Range, other: Range) -> Range:
    (a, b), (c, d) = _opened(one), _opened(other)
    corners = a * c, a * d, b * c, b * d
    return _closed(min(corners), max(corners))


def _counts(count: Range) -> Range:
    return meet(count, (0, _MOST_BITS))


def _shift_left(one: Range, count: Range) -> Range:
    least, most = _counts(count)
    return multiply(one, (1 << least, 1 << most))


def _shift_right(one: Range, count: Range) -> Range:
    corners = [end >> by for end in one for by in _counts(count)]
    return min(corners), max(corners)


def _power(base: Range, exponent: Range) -> Range:
    most = max(1, max(-base[0], base[1]) ** _counts(exponent)[1])
    return _closed(-most if base[0] < 0 else min(1, base[0]), most)


def _all_bits(one: Range, other: Range) -> Range:
    size = 1 << max(end.bit_length() for end in (*one, *other))
    return _closed(-size if min(one[0], other[0]) < 0 else 0, size - 1)


def _and(one: Range, other: Range) -> Range:
    tops = [high for low, high in (one, other) if low >= 0]
    return (0, min(tops)) if tops else _all_bits(one, other)


def _floor_divide(one: Range, other: Range) -> Range:
    divisors = [end for end in (*other, -1, 1) if end and other[0] <= end <= other[1]] or [1]
    corners = [end // divisor for end in one for divisor in divisors]
    return min(corners), max(corners)


def _modulo(one: Range, other: Range) -> Range:
    high = max(0, other[1] - 1)
    return min(0, other[0] + 1), min(high, one[1]) if one[0] >= 0 else high


def _absolute(one: Range) -> Range:
    return max(0, one[0], -one[1]), max(-one[0], one[1])


def _from_front(index: Range, length: Range) -> Range:
    return meet(index, places) if (places := (0, max(0, length[1] - 1))) and index[0] >= 0 else places


def _less(one: Range, other: Range) -> Range:
    one, other = _opened(one), _opened(other)
    return _TRUE if one[1] < other[0] else _FALSE if one[0] >= other[1] else _UNKNOWN


def _equal(one: Range, other: Range) -> Range:
    if one[1] < other[0] or other[1] < one[0]:
        return _FALSE
    return _TRUE if one[0] == one[1] == other[0] == other[1] and not is_huge(one) else _UNKNOWN


def _not(truth: Range) -> Range:
    return 1 - truth[1], 1 - truth[0]


def _stored(one: Range) -> Range:
    """After it has raised, it gives 0."""
    return one if is_within(one, STORED) else hull(meet(one, STORED), _FALSE)


_RULES: dict[Op, Callable[..., Range]] = {
    Op.ADD: add,
    Op.SUBTRACT: subtract,
    Op.MULTIPLY: multiply,
    Op.POWER: _power,
    Op.SHIFT_LEFT: _shift_left,
    Op.SHIFT_RIGHT: _shift_right,
    Op.AND: _and,
    Op.OR: _all_bits,
    Op.XOR: _all_bits,
    Op.INVERT: lambda one: subtract((-1, -1), one),
    Op.FLOOR_DIVIDE: _floor_divide,
    Op.MODULO: _modulo,
    Op.ABSOLUTE: _absolute,
    Op.MINIMUM: lambda one, other: (min(one[0], other[0]), min(one[1], other[1])),
    Op.MAXIMUM: lambda one, other: (max(one[0], other[0]), max(one[1], other[1])),
    Op.BIT_COUNT: lambda one: (0, one[1].bit_length()),
    Op.BIT_LENGTH: lambda one: (max(0, one[0]).bit_length(), max(0, one[1]).bit_length()),
    Op.FROM_FRONT: _from_front,
    Op.STORE: _stored,
    Op.SELECT: lambda truth, one, other: one if truth[0] else hull(one, other) if truth[1] else other,
    Op.LESS: _less,
    Op.GREATER: lambda one, other: _less(other, one),
    Op.AT_LEAST: lambda one, other: _not(_less(one, other)),
    Op.AT_MOST: lambda one, other: _not(_less(other, one)),
    Op.EQUAL: _equal,
    Op.UNEQUAL: lambda one, other: _not(_equal(one, other)),
    Op.NOT: _not,
    Op.BOTH: lambda one, other: (one[0] & other[0], one[1] & other[1]),
    Op.EITHER: lambda one, other: (one[0] | other[0], one[1] | other[1]),
}


def of(op: Op, kind: Type, operands: Sequence[Range], detail: Any) -> Range:
    """The result and all the operands must be integers or bools."""
    if rule := _RULES.get(op):
        ends = rule(*operands)
        # An int that has passed 128 bits raises and gives 0, and the code runs on until it next returns.
        return hull(ends, _FALSE) if is_huge(ends) else ends
    if op is Op.COPY:
        return meet(operands[0], detail) if detail else operands[0]
    if op is Op.DRAW:
        low, end = (0, operands[0][1]) if detail == "below" else (operands[0][0], operands[1][1])
        return meet((low, max(low, end - 1)), (UINT64 if detail == "below" else INT32).range)
    return operands[0] if op is Op.CONVERT and kind.holds(*operands[0]) else kind.range
