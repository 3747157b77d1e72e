"""Gives every number a type of the machine: the narrowest that its range and its readers allow.

A reader may need only an integer's low bits, as a mask does, or a sum that is known to be small. Modular
operations then work in that width and wrap, however large their exact results would be. Only where all of an
int is needed, and it could pass 128 bits, is there a check.
"""

import math
from typing import Any

from vecsim.translator import ir
from vecsim.translator.analysis.ranges import is_inferred
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Home, Leaf, Op, Scalar, Storage, Variable, intervals, literal
from vecsim.translator.ir.operations import COMPARISONS, MODULAR
from vecsim.translator.types import machine
from vecsim.translator.types.machine import WIDE, holding, width
from vecsim.translator.types.numbers import (
    BOOL_,
    EXACT_IN_DOUBLE,
    FLOAT32,
    FLOAT64,
    HUGE,
    INT,
    INT32,
    INT64,
    UINT32,
    UINT64,
    Type,
)

_EXACT = math.inf  # bits that a reader needs
_UNSIGNED = {32: UINT32, 64: UINT64}
_MOST_SHIFT = 255
_IN_REGISTERS = 64  # values of an array, which gains nothing from a type of less than 32 bits
_DRAWN_WITH = {"integer": (INT32, INT32), "below": (UINT64,), "binomial": (INT64, None), "poisson": (None,)}
# These give the same in float32 as the rounded double would.
_EXACT_FUNCTIONS = {"sqrt", "floor", "ceil", "trunc", "round", "minimum", "maximum", "copysign", "sign"}


def narrow(entries: list[ir.Function], is_single: bool) -> None:
    narrower = _Narrower(is_single)
    for statement in reversed(ir.everything(entries)):  # so that a variable's readers come before its writer
        try:
            narrower.statement(statement)
        except Refusal as refusal:
            refusal.site = statement.site
            raise
    for variable in narrower.needed:  # One that is read only where nothing can reach has no writer left.
        narrower.type_of(variable)
    for leaf, kind in narrower.types.items():
        leaf.type = kind


def machine_type(leaf: Leaf, is_single: bool) -> Type:
    kind = leaf.type
    if kind.kind == "f":
        return FLOAT32 if is_single or kind == FLOAT32 else FLOAT64
    if kind.kind == "b" or not (leaf.home is Home.CONSTANT or is_inferred(leaf)):
        return holding(*leaf.ends) if kind == INT else Type(kind.dtype)
    if isinstance(leaf, Variable):
        return (machine.storing if leaf.home is Home.STATE else holding)(*leaf.ends)
    is_packed = kind.bits < 32 or leaf.home is not Home.LOCAL or leaf.size > _IN_REGISTERS
    return (machine.packing if is_packed else machine.storing)(*leaf.ends)


class _Narrower:
    def __init__(self, is_single: bool) -> None:
        self._is_single = is_single
        self.types: dict[Leaf, Type] = {}
        self.needed: dict[Variable, float] = {}  # bits

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign(target, value) if target.definition is not None and target.type.kind in "iu":
                statement.value = self._integer(value, self.needed.get(target, _EXACT), target.ends)
                self.types[target] = statement.value.type
            case ir.Assign(target, value):
                statement.value = self._as(self.type_of(target), value)
            case ir.Store(target, index, value, item):
                statement.index, statement.value = (
                    self._index(target, index),
                    self._as(self.type_of(target), value),
                )
                statement.item = None if item is None else self._index(target, item)
            case ir.Loop(counter, count):
                self.types[counter] = INT32
                statement.count = None if count is None else self._clamped(count, INT32.range)
            case ir.Check(condition, _, detail):
                statement.condition = self._truth(condition)
                if detail is not None:
                    is_float = detail.type.kind == "f"
                    statement.detail = self._real(detail) if is_float else self._clamped(detail, INT32.range)
            case ir.If(condition):
                statement.condition = self._truth(condition)
            case ir.Return(values, types):
                statement.values = [
                    self._as(self._machine(kind), each) for kind, each in zip(types, values, strict=True)
                ]
            case ir.Declare(target):
                self.type_of(target)

    def type_of(self, leaf: Leaf) -> Type:
        if leaf not in self.types:
            self.types[leaf] = machine_type(leaf, self._is_single)
        return self.types[leaf]

    def _machine(self, kind: Type) -> Type:
        return FLOAT32 if kind.kind == "f" and self._is_single else Type(kind.dtype)

    def _as(self, kind: Type, value: Scalar) -> Scalar:
        """The value must fit the type."""
        if kind.kind == "b":
            return self._truth(value)
        if value.type.kind == "f":
            return _converted(self._real(value), kind)
        is_whole = kind.kind == "f" or kind is WIDE
        return _converted(self._integer(value, _EXACT if is_whole else max(32, width(kind))), kind)

    def _index(self, array: Storage, index: Scalar) -> Scalar:
        return self._integer(index, 64 if array.size < 0 else 32)

    def _load(self, value: Scalar) -> Scalar:
        array, *indices = value.operands
        given = (array, *(self._index(array, each) for each in indices))
        return Scalar(self.type_of(array), Op.LOAD, given, None, value.ends)

    def _clamped(self, value: Scalar, ends: intervals.Range) -> Scalar:
        if value.high > ends[1]:
            value = ir.apply(Op.MINIMUM, INT, value, literal(ends[1], INT))
        if value.low < ends[0]:
            value = ir.apply(Op.MAXIMUM, INT, value, literal(ends[0], INT))
        return _converted(self._integer(value, _EXACT), INT32)

    # Truths

    def _truth(self, value: Scalar) -> Scalar:
        op, operands = value.op, value.operands
        if op is Op.CONSTANT:
            return literal(value.detail, BOOL_)
        if value.type.kind != "b":
            return self._truth(ir.apply(Op.UNEQUAL, BOOL_, value, literal(0, INT)))
        if isinstance(value, Variable):
            self.type_of(value)
            return value
        if op is Op.LOAD:
            return self._load(value)
        if op in (Op.COPY, Op.CONVERT):
            return self._truth(operands[0])
        if op in COMPARISONS:
            return Scalar(BOOL_, op, self._compared(*operands))
        if op in (Op.MINIMUM, Op.MAXIMUM):
            op = Op.BOTH if op is Op.MINIMUM else Op.EITHER
        return Scalar(
            BOOL_, op, tuple(map(self._real if op is Op.MATH else self._truth, operands)), value.detail
        )

    def _compared(self, one: Scalar, other: Scalar) -> tuple[Scalar, ...]:
        floats = [each for each in (one, other) if each.type.kind == "f"]
        if not floats:
            return self._together(one, other)
        if self._are_exact_as_floats(one, other):
            is_single = self._is_single or all(each.type == FLOAT32 for each in (one, other))
            return tuple(self._as(FLOAT32 if is_single else FLOAT64, each) for each in (one, other))
        sides = tuple(self._as(FLOAT64 if each.type.kind == "f" else WIDE, each) for each in (one, other))
        return Scalar(FLOAT64, Op.MATH, sides, "order"), literal(0, FLOAT64)

    def _are_exact_as_floats(self, *values: Scalar) -> bool:
        ranges = (each.ends for each in values if each.type.kind != "f")
        return self._is_single or all(
            intervals.is_within(ends, (-EXACT_IN_DOUBLE, EXACT_IN_DOUBLE)) for ends in ranges
        )

    # Floats

    def _real(self, value: Scalar) -> Scalar:
        op, operands, kind = value.op, value.operands, self._machine(value.type)
        if op is Op.CONSTANT:
            return literal(value.detail, kind)
        if isinstance(value, Variable):
            return Scalar(self.type_of(value), Op.COPY, (value,))
        if op is Op.LOAD:
            return self._load(value)
        if op in (Op.COPY, Op.CONVERT):
            return self._as(kind, operands[0])
        if op is Op.SELECT:
            return Scalar(
                kind, op, (self._truth(operands[0]), *(self._as(kind, each) for each in operands[1:]))
            )
        if op is Op.DIVIDE and not self._are_exact_as_floats(*operands):
            return Scalar(kind, Op.MATH, tuple(self._as(WIDE, each) for each in operands), "divide")
        is_rounded = op in (Op.FLOOR_DIVIDE, Op.MODULO) or (
            op is Op.MATH and value.detail not in _EXACT_FUNCTIONS
        )
        work = FLOAT64 if is_rounded and not self._is_single else kind
        if value.detail == "round_to_digits":
            work, given = FLOAT64, (self._as(FLOAT64, operands[0]), self._clamped(operands[1], INT32.range))
        else:
            given = tuple(self._as(work, each) for each in operands)  # type: ignore[assignment]
        return _converted(Scalar(work, op, given, value.detail), kind)

    # Integers

    def _integer(self, value: Scalar, bits: float, known: intervals.Range | None = None) -> Scalar:
        """The result equals the value in that many low bits. The value may have a narrower, `known` range."""
        if value.type.kind == "b":
            return _converted(self._truth(value), INT32)
        op, operands, ends = value.op, value.operands, intervals.meet(value.ends, known or value.ends)
        own = holding(*ends)
        room = 32 if bits <= 32 else 64 if bits <= 64 else width(WIDE)
        kind = own if width(own) <= room else _UNSIGNED[room]
        bits = width(kind) if kind is own and not intervals.is_huge(ends) else bits
        if op is Op.CONSTANT:
            if bits == _EXACT and abs(value.detail) >= HUGE:
                raise Refusal(
                    "compiled rules are exact to 128 bits, and this constant has more; apply a mask"
                )
            result = literal(_wrapped(value.detail, kind), kind)
        elif isinstance(value, Variable):
            self.needed[value] = max(bits, self.needed.get(value, 0))
            if value.definition is None:
                self.type_of(value)
            result = Scalar(kind, Op.CONVERT, (value,))
        elif op is Op.LOAD:
            result = self._load(value)
        elif op is Op.COPY:
            result = self._integer(operands[0], bits)
        elif op is Op.CONVERT:
            result = self._conversion(operands[0], Type(value.type.dtype), bits)
        elif op is Op.SELECT:
            sides = (_converted(self._integer(each, bits), kind) for each in operands[1:])
            result = Scalar(kind, op, (self._truth(operands[0]), *sides))
        elif op in MODULAR:
            result = self._modular(value, kind, bits)
        elif op is Op.MODULO and (shift := _power_of_two(operands[1])) is not None:
            result = self._integer(ir.apply(Op.AND, INT, operands[0], literal(2**shift - 1, INT)), bits)
        elif op is Op.FLOOR_DIVIDE and (shift := _power_of_two(operands[1])) is not None:
            result = self._shifted(operands[0], literal(shift, INT), bits)
        elif op is Op.SHIFT_RIGHT:
            result = self._shifted(operands[0], operands[1], bits)
        else:
            result = self._whole(value)
        result = _converted(result, kind)
        if result.op is not Op.CONSTANT:
            result.low, result.high = ends if kind is own else kind.range
        return result

    def _conversion(self, source: Scalar, target: Type, bits: float) -> Scalar:
        if source.type.kind != "f":
            low_bits = self._integer(source, min(bits, target.bits))
            return _converted(low_bits, target)
        real = self._real(source)
        is_narrow = self._is_single and target.bits <= 32 and target != UINT32
        whole = INT32 if is_narrow else UINT64 if target == UINT64 else INT64
        return _converted(Scalar(whole, Op.CONVERT, (real,)), target)

    def _modular(self, value: Scalar, kind: Type, bits: float) -> Scalar:
        """Signed overflow is undefined in C++, so whatever may wrap is unsigned."""
        op, has_count = value.op, value.op in (Op.SHIFT_LEFT, Op.POWER)
        numbers = value.operands[:1] if has_count else value.operands
        may_wrap = not all(kind.holds(*each.ends) for each in (value, *numbers))
        may_wrap |= op is Op.POWER or (op is Op.SHIFT_LEFT and numbers[0].low < 0)
        work = _UNSIGNED.get(width(kind), WIDE) if may_wrap else kind
        masks = [each for each in numbers if op is Op.AND and each.low >= 0 and each.high < HUGE]
        if (mask := min(masks, key=lambda each: each.high, default=None)) is None:
            given = [_converted(self._integer(each, bits), work) for each in numbers]
        else:  # It hides whatever the other operand has beyond its bits.
            seen = min(bits, mask.high.bit_length())
            given = [
                _converted(self._integer(each, bits if each is mask else seen), work) for each in numbers
            ]
        if has_count:
            count = value.operands[1]
            given.append(
                self._clamped(count, (0, _MOST_SHIFT))
                if op is Op.SHIFT_LEFT
                else self._as(WIDE if holding(*count.ends) is WIDE else UINT64, count)
            )
        return Scalar(work, op, tuple(given), value.detail if bits == _EXACT else None)

    def _shifted(self, number: Scalar, count: Scalar, bits: float) -> Scalar:
        needed = bits + max(0, count.high)
        lowered = self._integer(number, needed if needed <= 64 else _EXACT)
        return Scalar(lowered.type, Op.SHIFT_RIGHT, (lowered, self._clamped(count, (0, _MOST_SHIFT))))

    def _whole(self, value: Scalar) -> Scalar:
        """Lowers an operation that needs all the bits of its operands."""
        op, operands = value.op, value.operands
        if op is Op.DRAW:
            kinds = (kind or self._machine(FLOAT64) for kind in _DRAWN_WITH[value.detail])
            given = tuple(self._as(kind, each) for kind, each in zip(kinds, operands, strict=True))
            is_narrow = value.detail == "integer" or (value.detail == "poisson" and self._is_single)
            return Scalar(
                INT32 if is_narrow else UINT64 if value.detail == "below" else INT64, op, given, value.detail
            )
        if op is Op.ARENA:
            return Scalar(UINT32, op, tuple(self._as(UINT32, each) for each in operands), value.detail)
        if op is Op.STORE:
            return Scalar(WIDE, op, (self._as(WIDE, operands[0]),), value.detail)
        if op in (Op.BIT_COUNT, Op.BIT_LENGTH):
            number = self._integer(operands[0], _EXACT)
            return Scalar(INT32, op, (_converted(number, _UNSIGNED.get(width(number.type), WIDE)),))
        if op is Op.FROM_FRONT:
            work = INT32 if operands[1].high <= INT32.range[1] else INT64
            return Scalar(work, op, tuple(self._as(work, each) for each in operands))
        given = self._together(*operands, result=value.ends)
        return Scalar(given[0].type, op, given)

    def _together(self, *values: Scalar, result: intervals.Range = (0, 0)) -> tuple[Scalar, ...]:
        """Gives them in one type, which also holds the result."""
        for each in values:
            result = intervals.hull(result, each.ends)
        return tuple(_converted(self._integer(each, _EXACT), holding(*result)) for each in values)


def _converted(value: Scalar, kind: Type) -> Scalar:
    if value.type is kind and not isinstance(value, Variable):
        return value
    if (
        value.op is Op.CONSTANT
        and kind is not machine.LONG
        and (kind.kind == "f") == (value.type.kind == "f")
    ):
        is_float = kind.kind == "f"
        return literal(
            value.type.dtype.type(value.detail) if is_float else _wrapped(value.detail, kind), kind
        )
    return Scalar(kind, Op.CONVERT, (value,), None, value.ends if kind.holds(*value.ends) else None)


def _wrapped(number: int, kind: Type) -> Any:
    size = 2 ** width(kind)
    start = 0 if kind.kind == "u" else -size // 2
    return (number - start) % size + start


def _power_of_two(value: Scalar) -> int | None:
    is_one = value.op is Op.CONSTANT and value.detail > 0 and value.detail.bit_count() == 1
    return value.detail.bit_length() - 1 if is_one else None
