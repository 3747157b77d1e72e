"""Expressions as C++. They have been narrowed, so each has a type of the machine, as its operands do."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.cpp.objects import Spot
from vecsim.translator.errors import Fault
from vecsim.translator.ir import Leaf, Op, Scalar, Storage, Type, Variable
from vecsim.translator.ir.arena import Service
from vecsim.translator.ir.operations import COMPARISONS, MODULAR
from vecsim.translator.types.machine import LONG, WIDE, width
from vecsim.translator.types.numbers import FLOAT32, INT32

Text = tuple[str, int]  # with how loosely it binds: 0 for a name or a call, and 1 for a sign

_LEVELS = ("", "", "* / %", "+ -", "<< >>", "== != < <= > >=", "& ^ |", "&&", "||", "?")  # from the tightest
_RANKS = {symbol: rank for rank, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ARITHMETIC, _UNCLEAR = (_RANKS["*"], _RANKS["+"]), (_RANKS["<<"], _RANKS["&"])
_INFIX = {
    op: op.value for op in (*COMPARISONS, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.AND, Op.OR, Op.XOR)
}
_INFIX |= {Op.BOTH: "&&", Op.EITHER: "||"}
_PREFIX = {Op.NEGATE: "-", Op.INVERT: "~", Op.NOT: "!"}
_CALLED = {
    **{Op.FLOOR_DIVIDE: "py::floor_divide", Op.MODULO: "py::modulo", Op.POWER: "py::power"},
    **{Op.SHIFT_LEFT: "py::shift_left", Op.SHIFT_RIGHT: "py::shift_right", Op.ABSOLUTE: "py::absolute"},
    **{Op.MINIMUM: "smaller", Op.MAXIMUM: "larger", Op.FROM_FRONT: "py::from_front"},
    **{Op.BIT_COUNT: "py::bit_count", Op.BIT_LENGTH: "py::bit_length"},
}
_OF_DOUBLES = {Op.FLOOR_DIVIDE: "floor_divide", Op.MODULO: "mod"}
_CIRCULAR = {"sin", "cos", "tan"}
_WATCHED = {Op.MULTIPLY: "py::product", Op.SHIFT_LEFT: "py::shifted", Op.POWER: "py::raised"}
_OF_PYTHON = {"order", "divide", "below_end", "isnan", "isinf", "isfinite"}  # python.h or wide.h has these

_TOO_LARGE = "this int has passed 128 bits, where compiled rules end; apply a mask or a modulus sooner"
_NOT_STORED = "an attribute or a list holds ints from -2^63 to 2^64 - 1, and this one is outside"


def type_name(kind: Type) -> str:
    if kind in (WIDE, LONG):
        return "py::Wide" if kind is WIDE else "py::Long"
    return {"b1": "bool", "f4": "float", "f8": "double"}.get(kind.dtype.str[1:]) or f"{kind.kind}{kind.bits}"


def constant(value: Any, kind: Type) -> str:
    if kind.kind == "b":
        return "true" if value else "false"
    if kind.kind == "f":
        rounded = kind.dtype.type(value)
        if math.isfinite(rounded):
            return f"{rounded!s}{'f' * (kind == FLOAT32)}"
        special = {"nan": "math::nan", "inf": "math::infinity", "-inf": "-math::infinity"}[str(rounded)]
        return special if kind == FLOAT32 else f"double({special})"
    number = int(value)
    if kind is WIDE:
        return f"py::Wide({number % 2**64}ull, {(number >> 64) % 2**64}ull, {number >> 128}ll)"
    if kind is LONG:
        return f"py::Long({constant(number, WIDE)})"
    suffix = {"u32": "u", "i64": "ll", "u64": "ull"}.get(type_name(kind), "")
    is_lowest = kind.bits >= 32 and 0 > number == kind.range[0]  # C++ has no literal for it.
    return f"({number + 1}{suffix} - 1)" if is_lowest else f"{number}{suffix}"


def can_raise(value: Scalar) -> bool:
    return value.op is Op.STORE or (value.op in MODULAR and value.detail is not None)


class Expressions:
    """`needs` gathers the headers of the run time that the text calls for."""

    def __init__(
        self, name_of: Callable[[Leaf], str], number_of: Callable[[Fault], int], is_single: bool
    ) -> None:
        self._name_of, self._number_of, self._is_single = name_of, number_of, is_single
        self.needs: set[str] = set()
        self.spots: Mapping[Storage, Spot] = {}  # of the fields in the arena
        self.rising: set[Scalar] = set()  # the loops' counters, and the variables that only grow with them
        self.never_chosen: set[Variable] = set()  # These need no `py::compared`.

    def type_name(self, kind: Type) -> str:
        if kind in (WIDE, LONG):
            self.needs.add("wide.h")
        return type_name(kind)

    def text(self, value: Scalar | Storage) -> str:
        return self._text(value)[0]

    def item(self, array: Storage, *indices: Scalar) -> str:
        """`py::at` is needed only where the array is written, and the index may fall as a variable grows."""
        if array.home is ir.Home.ARENA:
            (owner, *place), (offset, stride) = indices, self.spots[array]
            within = "".join(f"{stride} * {self._operand(each, _RANKS['*'])} + " for each in place)
            return f"arena.at<{self.type_name(array.type)}>({self.text(owner)}, {within}{offset})"
        is_fixed = array.home is ir.Home.CONSTANT or array.size < 0
        places = (
            self.text(each) if is_fixed or self.is_rising(each) else self._call("py::at", each)
            for each in indices
        )
        return self.text(array) + "".join(f"[{place}]" for place in places)

    def is_rising(self, value: Scalar) -> bool:
        if value.op in (Op.ADD, Op.MULTIPLY, Op.COPY, Op.CONVERT):
            return all(each.low >= 0 and self.is_rising(each) for each in value.operands)
        return value.op is Op.CONSTANT or value in self.rising

    def _text(self, value: Scalar | Storage) -> Text:
        if isinstance(value, Variable | Storage):
            return self._name_of(value), 0
        op, operands, name = value.op, value.operands, self.type_name(value.type)
        if op is Op.CONSTANT:
            with np.errstate(over="ignore"):
                return (text := constant(value.detail, value.type)), int(text[0] == "-")
        if op is Op.LOAD:
            return self.item(*operands), 0
        if op is Op.ARENA:
            return self._service(value.detail, operands), 0
        if op in (Op.COPY, Op.CONVERT):
            return self._converted(operands[0], value.type)
        if op is Op.SELECT:
            return "{} ? {} : {}".format(*(self._operand(each, _RANKS["?"]) for each in operands)), _RANKS[
                "?"
            ]
        if can_raise(value):
            return self._checked(value), 0
        if op in _PREFIX:
            return _PREFIX[op] + self._operand(operands[0], 1), 1
        if symbol := _symbol_for(value):
            text, rank = self._infix(symbol, *operands)
            return (f"{name}({text})", 0) if op in (Op.AND, Op.OR) and name == "bool" else (text, rank)
        if op is Op.MATH and value.detail in _CIRCULAR and value.type != FLOAT32:
            self.needs.add("circular.h")
            return f"py::{value.detail}({self.text(operands[0])}, reporter)", 0
        return self._call(self._function_for(value), *operands, first="random" * (op is Op.DRAW)), 0

    def _service(self, service: Service, operands: tuple[Scalar, ...]) -> str:
        if not (made := service.blueprint):
            return self._call(f"arena.{service.name}", *operands)
        if made.is_shared:
            return f"{made.number}u"
        return self._call(f"arena.{service.name}<{made.number}, {made.item_bytes or made.bytes}>", *operands)

    def _converted(self, value: Scalar, kind: Type) -> Text:
        source, name = value.type, self.type_name(kind)
        if type_name(source) == name:
            return self._text(value)
        text = self.text(value)
        if source.kind == "f" and kind.kind != "f":
            return f"{'math' if kind == INT32 else 'py'}::to_{name}({text})", 0
        if source is LONG or (kind is LONG and source is not WIDE):
            text, source = f"{self.type_name(WIDE)}({text})", WIDE
        if source is WIDE and kind not in (WIDE, LONG):
            text = f"py::to_double({text})" if kind.kind == "f" else f"({text}).low"
        return f"{name}({text})", 0

    def _checked(self, value: Scalar) -> str:
        if value.op is Op.STORE:
            check, text, message = "py::stored", self.text(value.operands[0]), _NOT_STORED
        elif value.op in _WATCHED:
            check, text, message = "py::exact", self._call(_WATCHED[value.op], *value.operands), _TOO_LARGE
        else:
            check, text, message = "py::exact", self._infix(value.op.value, *value.operands)[0], _TOO_LARGE
        return f"{check}({text}, reporter, {self._number_of(Fault(OverflowError, message, value.detail))})"

    def _function_for(self, value: Scalar) -> str:
        op, name = value.op, value.detail
        if op is Op.DRAW:
            is_kits = name == "integer" or (self._is_single and name not in ("below", "binomial"))
            self.needs.update(() if is_kits else ["draws.h"])
            return str(name) if is_kits else f"f64::{name}"
        if op is Op.MATH and name in _OF_PYTHON:
            return f"py::{name}"
        if op is not Op.MATH and (value.type != ir.FLOAT64 or op not in _OF_DOUBLES):
            return _CALLED[op]
        self.needs.update(() if value.type == FLOAT32 else ["doubles.h"])
        return f"{'math' if value.type == FLOAT32 else 'f64'}::{_OF_DOUBLES.get(op, name)}"

    def _call(self, function: str, *operands: Scalar, first: str = "") -> str:
        return f"{function}({', '.join(filter(None, (first, *map(self.text, operands))))})"

    def _infix(self, symbol: str, one: Scalar, other: Scalar) -> Text:
        """It also has brackets where a reader might be unsure, as around the operands of a shift."""
        rank = _RANKS[symbol]
        loosest = 2 if rank in _UNCLEAR else _RANKS["&&"] if symbol == "||" else rank
        texts = [
            self._call("py::unfolded", each) if rank == _RANKS["+"] and _is_zero(each) else text
            for each, text in (
                (one, self._operand(one, loosest + (rank in _ARITHMETIC or symbol == "&&"))),
                (other, self._operand(other, loosest)),
            )
        ]
        if symbol in ("<", "<=", ">", ">=") and all(map(_may_be_zero, (one, other))):
            unknown = [each for each in (one, other) if not _is_literal(each)]
            if not self.never_chosen.issuperset(map(uses.source_of, unknown)):
                if len(unknown) == 1:
                    sign = "-" * ((symbol[0] == ">") == (unknown[0] is one))
                    name = "up_to_zero" if "=" in symbol else "below_zero"
                    return f"py::{name}({sign}{self._operand(unknown[0], 1)})", 0
                texts[0] = self._call("py::compared", one)
        return f" {symbol} ".join(texts), rank

    def _operand(self, value: Scalar, bracketed_from: int) -> str:
        text, rank = self._text(value)
        return f"({text})" if rank >= bracketed_from else text


def _is_zero(value: Scalar) -> bool:
    return value.op is Op.CONSTANT and value.type.kind == "f" and value.detail == 0


def _is_literal(value: Scalar) -> bool:
    return uses.source_of(value).op is Op.CONSTANT


def _may_be_zero(value: Scalar) -> bool:
    return value.type.kind == "f" and not (_is_literal(value) and uses.source_of(value).detail)


def _symbol_for(value: Scalar) -> str | None:
    """Gives C++'s own operator, if that has the operation's meaning for these operands."""
    op, operands = value.op, value.operands
    if op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
        return op.value if operands[1].high < width(value.type) and value.type is not WIDE else None
    if op in (Op.FLOOR_DIVIDE, Op.MODULO):
        is_plain = (
            value.type.kind != "f" and value.type is not WIDE and min(each.low for each in operands) >= 0
        )
        return op.value[0] if is_plain else None
    return _INFIX.get(op)
