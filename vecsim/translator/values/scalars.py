"""Arithmetic on single numbers, with Python's and NumPy's meanings. Bounds spare most checks and detours."""

import functools
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import (
    BOOL,
    BOOL_,
    FLOAT,
    FLOAT32,
    INT,
    INT64,
    UINT64,
    Scalar,
    Storage,
    Type,
    Variable,
)
from vecsim.translator.values.flow import Flow, literal
from vecsim.translator.values.kinds import called, is_number, least, most

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "@": operator.matmul},
    **{"//": operator.floordiv, "%": operator.mod, "**": operator.pow},
    **{
        "&": operator.and_,
        "|": operator.or_,
        "^": operator.xor,
        "<<": operator.lshift,
        ">>": operator.rshift,
    },
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_EITHER_BOOL = "this bool is sometimes Python's and sometimes NumPy's, which differ in {}; use int() or `not`"
_OF_PYTHON = {bool: BOOL, int: INT, float: FLOAT}
_WRAPPING = {"+": "py::add", "-": "py::subtract", "*": "py::multiply"}
_OPPOSITES = {"{} == {}": "{} != {}", "{} < {}": "{} >= {}", "{} > {}": "{} <= {}"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}


def type_of(number: Any) -> Type:
    if isinstance(number, Scalar):
        return number.type
    if kind := _OF_PYTHON.get(type(number)):
        return kind
    if not is_number(number):
        raise Refusal(f"a number is needed here, not {called(number)}")
    if isinstance(number, np.generic):
        return type_for(number.dtype)
    return BOOL if isinstance(number, bool) else INT if isinstance(number, int) else FLOAT


def is_either_bool(number: Any) -> bool:
    return isinstance(number, Variable) and number.is_either_bool


def type_for(dtype: Any) -> Type:
    if (dtype := np.dtype(dtype)).kind not in "biuf":
        raise Refusal(f"compiled rules have arrays of bools, integers and floats, not of {dtype}")
    return FLOAT32 if dtype.kind == "f" else Type(dtype.newbyteorder("="))


def as_numpy(kind: Type) -> Type:
    """What `np.array` makes of it."""
    return INT64 if kind == INT else Type(kind.dtype)


@functools.cache
def promoted(one: Type, other: Type) -> Type:
    """Of the result of arithmetic."""
    if one.is_python and other.is_python:
        return max(one, other, key=(BOOL, INT, FLOAT).index)
    weak, strong = (one, other) if one.is_python else (other, one)
    if weak.is_python and (weak == BOOL or (weak == INT and strong != BOOL_)):
        return strong
    return type_for(np.promote_types(as_numpy(weak).dtype, strong.dtype))


def common(numbers: list[Any]) -> Type:
    """One that holds each of them, for a variable that is one or another."""
    result = _common(frozenset(map(type_of, numbers)))
    if result.kind not in "iu":
        return result
    if not (constants := [int(number) for number in numbers if not isinstance(number, Scalar)]):
        return result
    low, high = min(constants), max(constants)
    for kind in (result, INT64, UINT64) if result.bits < 64 else (result,):
        if kind.holds(low, high):
            return kind
    raise Refusal(f"{low if low < 0 else high:,} does not fit in one integer type with the other values here")


@functools.cache
def _common(kinds: frozenset[Type]) -> Type:
    result = BOOL
    for kind in sorted(kinds, key=lambda kind: (kind.is_python, kind.bits, kind.kind)):
        # A narrow type would wrap where Python's int did not.
        result = INT if kind == INT and result.bits < 32 else promoted(result, kind)
    if result.kind == "f" and not any(kind.kind == "f" for kind in kinds):
        raise Refusal(
            "this is sometimes an np.uint64 and sometimes signed, and no type holds both; convert one"
        )
    return result


def cast(number: Any, kind: Type) -> Any:
    """As `astype` does it: integers wrap."""
    source = type_of(number)
    if source == kind and (isinstance(number, Scalar) or type(number) in (bool, int, float)):
        return number
    if not isinstance(number, Scalar):
        if kind.is_python:
            return {"b": bool, "i": int, "f": float}[kind.kind](number)
        if source == INT and kind.kind in "iu":
            number = np.uint64(number % 2**64)
        return np.asarray(number).astype(np.float64 if kind.kind == "f" else kind.dtype)[()]
    if source.dtype == kind.dtype:
        return Scalar(kind, "{}", (number,), number.low, number.high)
    if kind.kind == "b":
        return Scalar(kind, "{} != {}", (number, literal(0, source)))
    if source.kind == "f":
        whole = "py::to_i64({})" if kind.bits == 64 or kind.cpp == "u32" else "math::to_i32({})"
        return Scalar(kind, whole if kind.cpp in ("i32", "i64") else f"{kind.cpp}({whole})", (number,))
    if source == INT and kind.bits == 64 and (wide := _widened(number, kind)) is not None:
        return wide
    bounds = (None, None) if kind.kind == "f" else (number.low, number.high)
    return Scalar(kind, f"{kind.cpp}({{}})", (number,), *bounds)


def convert(flow: Flow, number: Any, kind: Type) -> Any:
    """The same, but as in NumPy, a Python int must fit."""
    if type_of(number) == INT and kind.kind in "iu":
        is_wide = kind.bits == 64 and isinstance(number, Scalar) and _widened(number, kind) is not None
        if not kind.holds(least(number), most(number)) and not is_wide:
            if not isinstance(number, Scalar) and kind.dtype == INT.dtype:
                literal(number, kind)
            require_fit(flow, number := flow.keep(number), kind)
    return cast(number, kind)


def require_fit(flow: Flow, number: Any, kind: Type) -> None:
    low, high = kind.range
    outside = either(compare("<", number, low), compare(">", number, high))
    flow.check(outside, OverflowError, f"Python integer {{}} out of bounds for {kind}", number)


def _widened(number: Scalar, kind: Type, depth: int = 6) -> Scalar | None:
    """`1 << square` on its way into a bitboard is worked out in 64 bits, as Python would have it."""
    if not depth:  # a chain of sums that share their terms would take exponential time
        return None
    if isinstance(number, Variable):
        return None if number.definition is None else _widened(number.definition, kind, depth)
    parts = [part for part in number.operands if isinstance(part, Scalar)]
    if number.type == INT and number.form.startswith("py::shift_left"):
        form = f"py::shift_left<{kind.cpp}>({{}}, {{}})"
        return Scalar(kind, form, (cast(parts[0], kind), parts[1]))
    is_sum = number.form.startswith(("py::add", "py::subtract"))
    if number.type == INT and (is_sum or number.form in ("{} | {}", "{} & {}", "{} ^ {}", "~{}")):
        wide = [_widened(part, kind, depth - 1) for part in parts]
        if any(each is not None for each in wide):
            operands = (
                Scalar(kind, f"{kind.cpp}({{}})", (part,)) if each is None else each
                for part, each in zip(parts, wide, strict=True)
            )
            return Scalar(kind, number.form.replace("i32", kind.cpp), tuple(operands))
    return None


def operand(number: Any, kind: Type) -> Scalar:
    return literal(cast(number, kind) if isinstance(number, Scalar) else number, kind)


def call(kind: Type, name: str, *arguments: Any) -> Scalar:
    """Of a function of the kit that takes and gives that type."""
    form = f"{name}({', '.join('{}' for _ in arguments)})"
    return Scalar(kind, form, tuple(operand(argument, kind) for argument in arguments))


def fold(flow: Flow, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Works out a constant. What it raises is raised only if the game gets here, unless it is a misuse."""
    try:
        return function(*arguments, **keywords)
    except (ArithmeticError, LookupError, ValueError) as error:
        flow.fail(type(error), str(error))
    except (TypeError, AttributeError) as error:
        raise Refusal(str(error)) from None


def binary(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return fold(flow, OPERATORS[symbol], left, right)
    kinds = type_of(left), type_of(right)
    if kinds == (INT, INT) and symbol in _WRAPPING:  # as in every address: nothing to convert
        return _of_integers(symbol, literal(left, INT), literal(right, INT))
    kind = promoted(*kinds)
    if kind.kind == "b":
        if symbol == "+" and (is_either_bool(left) or is_either_bool(right)):
            raise Refusal(_EITHER_BOOL.format(symbol))
        if symbol in ("&", "|", "^") or (kind == BOOL_ and symbol in ("+", "*")):
            logic = {"&": "&&", "*": "&&", "^": "!="}.get(symbol, "||")
            return Scalar(kind, f"{{}} {logic} {{}}", (operand(left, kind), operand(right, kind)))
        if kind == BOOL_ and symbol == "-":
            raise Refusal("NumPy does not subtract bools; use ^, or convert one with int()")
        kind = INT if kind.is_python else type_for(np.int8)
    if symbol == "/" and kind.kind != "f":
        flow.check(compare("==", right := flow.keep(right), 0), ZeroDivisionError, "division by zero")
    if kind.kind == "f" or symbol == "/" or (symbol == "**" and kind.is_python and most(right) < 0):
        if symbol in ("&", "|", "^", "<<", ">>", "@"):
            remedy = "; an np.uint64 goes only with unsigned types, or with a Python int: use int()"
            floats = "f" in (kinds[0].kind, kinds[1].kind)
            raise Refusal(f"{called(left)} and {called(right)} have no {symbol}{remedy * (not floats)}")
        return _of_floats(flow, symbol, left, right, FLOAT if kind.is_python else FLOAT32)
    if symbol in ("<<", ">>"):
        return _shift(flow, symbol, operand(convert(flow, left, kind), kind), right)
    if symbol == "**":
        return _power(flow, convert(flow, left, kind), right, kind)
    one, other = (operand(convert(flow, number, kind), kind) for number in (left, right))
    if symbol in ("//", "%"):
        return _divide(flow, symbol, one, other)
    return _of_bits(symbol, one, other) if symbol in "&|^" else _of_integers(symbol, one, other)


def _of_floats(flow: Flow, symbol: str, left: Any, right: Any, kind: Type) -> Any:
    if symbol in ("+", "-", "*", "/"):
        return Scalar(kind, f"{{}} {symbol} {{}}", (operand(left, kind), operand(right, kind)))
    if symbol == "**" and not isinstance(right, Scalar):
        if right == 0.5:
            return call(kind, "math::sqrt", left)
        if right in (1, 2, 3, 4):
            return _product(flow, cast(left, kind), int(right))
    return call(kind, {"//": "py::floor_divide", "%": "math::mod", "**": "math::pow"}[symbol], left, right)


def _product(flow: Flow, factor: Any, count: int) -> Any:
    result = factor = flow.keep(factor)
    for _ in range(count - 1):
        result = binary(flow, "*", result, factor)
    return result


def _exactly(
    kind: Type, form: str, operands: tuple[Scalar, ...], low: Any = None, high: Any = None
) -> Scalar:
    """C++ works in at least 32 bits, so a narrower result is cut back."""
    if kind.bits >= 32:
        return Scalar(kind, form, operands, low, high)
    return Scalar(kind, f"{kind.cpp}({{}})", (Scalar(INT, form, operands),), low, high)


def _of_integers(symbol: str, one: Scalar, other: Scalar) -> Scalar:
    kind, neutral = one.type, int(symbol == "*")
    if other.low == other.high == neutral:
        return one
    if one.low == one.high == neutral and symbol != "-":
        return other
    ends = [
        OPERATORS[symbol](*pair) for pair in itertools.product((one.low, one.high), (other.low, other.high))
    ]
    if kind.holds(min(ends), max(ends)):
        return _exactly(kind, f"{{}} {symbol} {{}}", (one, other), min(ends), max(ends))
    return Scalar(kind, f"{_WRAPPING[symbol]}<{kind.cpp}>({{}}, {{}})", (one, other))  # a GPU's need not wrap


def _of_bits(symbol: str, one: Scalar, other: Scalar) -> Scalar:
    tops = [number.high for number in (one, other) if number.low >= 0]
    if symbol == "&":
        bounds = (0, min(tops)) if tops else ()
    else:
        bounds = (0, 2 ** max(tops).bit_length() - 1) if len(tops) == 2 else ()
    return _exactly(one.type, f"{{}} {symbol} {{}}", (one, other), *bounds)


def _divide(flow: Flow, symbol: str, one: Scalar, other: Scalar) -> Scalar:
    if other.low <= 0 <= other.high:
        message = "integer division or modulo by zero"
        flow.check(compare("==", other := flow.keep(other), 0), ZeroDivisionError, message)
    kind, divisor = one.type, max(1, other.low)
    bounds = (
        (min(0, one.low // divisor), max(0, one.high // divisor)) if symbol == "//" else (0, other.high - 1)
    )
    if other.low < 0 or other.high == 0:
        bounds = (None, None)
    elif one.low >= 0:
        return _exactly(kind, f"{{}} {symbol[0]} {{}}", (one, other), *bounds)
    elif symbol == "%" and other.low == other.high and other.low.bit_count() == 1:
        return _of_bits("&", one, literal(other.low - 1, kind))
    name = "floor_divide" if symbol == "//" else "modulo"
    return Scalar(kind, f"py::{name}<{kind.cpp}>({{}}, {{}})", (one, other), *bounds)


def _shift(flow: Flow, symbol: str, number: Scalar, count: Any) -> Scalar:
    kind = number.type
    flow.check(compare("<", count := flow.keep(count), 0), ValueError, "negative shift count")
    if type_of(count).bits == 64 or type_of(count).cpp == "u32" or not isinstance(count, Scalar):
        count = smallest(count, 64)
    count = operand(count, INT)
    counts = (max(0, count.low), min(64, max(0, count.high)))
    ends = [OPERATORS[symbol](*pair) for pair in itertools.product((number.low, number.high), counts)]
    if count.high < kind.bits and (symbol == ">>" or (number.low >= 0 and kind.holds(0, max(ends)))):
        return _exactly(kind, f"{{}} {symbol} {{}}", (number, count), min(ends), max(ends))
    name = "shift_left" if symbol == "<<" else "shift_right"
    return Scalar(kind, f"py::{name}<{kind.cpp}>({{}}, {{}})", (number, count), min(ends), max(ends))


def _power(flow: Flow, base: Any, exponent: Any, kind: Type) -> Any:
    if not isinstance(exponent, Scalar) and 1 <= exponent <= 4:
        return _product(flow, base, int(exponent))
    if not isinstance(base, Scalar) and base == 2 and least(exponent) >= 0:
        return _shift(flow, "<<", literal(1, kind), exponent)
    message = "an integer to the power of {} is no integer; make the base a float"
    flow.check(compare("<", exponent := flow.keep(exponent), 0), ValueError, message, exponent)
    return Scalar(
        kind, f"py::power<{kind.cpp}>({{}}, {{}})", (operand(base, kind), operand(exponent, UINT64))
    )


def unary(flow: Flow, symbol: str, number: Scalar) -> Any:
    kind = number.type
    if is_either_bool(number):
        raise Refusal(_EITHER_BOOL.format(symbol))
    if kind == BOOL_:
        if symbol != "~":
            raise Refusal(f"a NumPy bool has no {symbol}; use `not`, or convert it with int()")
        return cast(negation(number), kind)
    if kind.kind == "f":
        if symbol == "~":
            raise Refusal("a float has no ~")
        return number if symbol == "+" else Scalar(kind, "-{}", (number,))
    number = cast(number, INT) if kind == BOOL else number
    if symbol == "~":
        return _exactly(number.type, "~{}", (number,), ~number.high, ~number.low)
    return number if symbol == "+" else binary(flow, "-", 0, number)


def compare(symbol: str, left: Any, right: Any) -> Any:
    """Integers are compared by their values, whatever their types."""
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return COMPARISONS[symbol](left, right)
    kinds = type_of(left), type_of(right)
    result, form = BOOL if kinds[0].is_python and kinds[1].is_python else BOOL_, f"{{}} {symbol} {{}}"
    if "f" in (kinds[0].kind, kinds[1].kind):
        return Scalar(result, form, (operand(left, FLOAT), operand(right, FLOAT)))
    (low, high), (other_low, other_high) = ((int(least(side)), int(most(side))) for side in (left, right))
    gaps = {low - other_high, high - other_low, min(max(0, low - other_high), high - other_low)}
    if len(answers := {COMPARISONS[symbol](gap, 0) for gap in gaps}) == 1:
        return cast(answers.pop(), result)
    for kind in (*sorted(kinds, key=lambda kind: -kind.bits), INT, INT64, UINT64):
        if kind.holds(min(low, other_low), max(high, other_high)):
            return Scalar(result, form, (operand(left, kind), operand(right, kind)))
    sides = (operand(side, INT64 if least(side) < 0 else UINT64) for side in (left, right))
    return Scalar(result, form, (Scalar(INT, "py::order({}, {})", tuple(sides)), literal(0, INT)))


def negation(truth: Any) -> Any:
    if not isinstance(truth, Scalar):
        return not truth
    if truth.form in _OPPOSITES and truth.operands[0].type.kind != "f":  # a NaN is neither less nor more
        return Scalar(BOOL, _OPPOSITES[truth.form], truth.operands)
    return Scalar(BOOL, "!{}", (truth,))


def both(one: Any, other: Any) -> Any:
    """Of two truths that have been worked out."""
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        return Scalar(BOOL, "{} && {}", (one, other))
    one, other = (other, one) if isinstance(one, Scalar) else (one, other)
    return other if one else False


def either(one: Any, other: Any) -> Any:
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        return Scalar(BOOL, "{} || {}", (one, other))
    one, other = (other, one) if isinstance(one, Scalar) else (one, other)
    return True if one else other


def _holding(one: Any, other: Any) -> Type:
    """As `common`, where a Python int that is negative must not wrap."""
    if (kind := common([one, other])).kind != "u" or min(least(one), least(other)) >= 0:
        return kind
    if kind.bits == 64:
        raise Refusal("this is either an np.uint64 or an int that may be negative; convert one of them")
    return INT64


def select(condition: Any, one: Any, other: Any) -> Any:
    if not isinstance(condition, Scalar):
        return one if condition else other
    kind = _holding(one, other)
    one, other = operand(one, kind), operand(other, kind)
    return Scalar(
        kind, "{} ? {} : {}", (condition, one, other), min(one.low, other.low), max(one.high, other.high)
    )


def smallest(one: Any, other: Any) -> Any:
    """As Python's `min`, which keeps the first unless the second is less."""
    return _extreme(min, "smaller", one, other)


def largest(one: Any, other: Any) -> Any:
    return _extreme(max, "larger", one, other)


def _extreme(pick: Callable[[Any, Any], Any], name: str, one: Any, other: Any) -> Any:
    replaces = compare("<" if pick is min else ">", other, one)
    if not isinstance(replaces, Scalar):
        return other if replaces else one
    kind = _holding(one, other)
    one, other = operand(one, kind), operand(other, kind)
    form = f"{name}{'' if kind.kind == 'f' else f'<{kind.cpp}>'}({{}}, {{}})"
    return Scalar(kind, form, (one, other), pick(one.low, other.low), pick(one.high, other.high))


def within(number: Any, low: int, high: int) -> Any:
    """An int, of a number that has been found to lie between these."""
    if not isinstance(number, Scalar):
        return int(number)
    if number.type == INT and low <= number.low and number.high <= high:
        return number
    low = min(max(low, number.low), high)
    return Scalar(
        INT, "{}" if number.type.cpp == "i32" else "i32({})", (number,), low, max(low, min(high, number.high))
    )


def distance(start: Any, stop: Any) -> int | None:
    """`stop - start`, if that is a constant, as between `row - 1` and `row + 2`."""
    terms: Counter[Hashable] = Counter()
    waiting = [(stop, 1), (start, -1)]
    while waiting:
        number, factor = waiting.pop()
        if least(number) == most(number):
            terms[None] += factor * int(least(number))
            continue
        if isinstance(number, Variable) and number.definition is not None:
            inner = _terms_of(number.definition)
        else:
            inner = _terms_of(number)
        waiting += [(part, factor * weight) for part, weight in inner]
        if not inner:
            terms[_meaning(number)] += factor
    constant = terms.pop(None, 0)
    return None if any(terms.values()) else constant


def _meaning(number: Scalar | Storage, depth: int = 6) -> Hashable:
    """Numbers with equal meanings are equal, as where `self.head[0]` is written twice."""
    if isinstance(number, Storage) or not depth:
        return number
    if isinstance(number, Variable):
        if number.definition is None:
            return number
        meaning = _meaning(number.definition, depth)
        return meaning if number.moment is None else (number.moment, meaning)
    return number.type, number.form, *(_meaning(part, depth - 1) for part in number.operands)


def _terms_of(number: Scalar) -> list[tuple[Any, int]]:
    parts: list[Any] = list(number.operands)
    symbol = next(
        (sign for sign, name in _WRAPPING.items() if number.form.startswith((name, f"{{}} {sign} "))), ""
    )
    if number.type.bits < 32 or any(part.type.kind not in "iu" for part in parts):
        return []
    if symbol == "*":
        return [(one, other.low) for one, other in (parts, parts[::-1]) if other.low == other.high][:1]
    if symbol:
        return [(parts[0], 1), (parts[1], 1 if symbol == "+" else -1)]
    return [(parts[0], 1)] if number.form in ("{}", "i32({})", "i64({})") else []
