"""Single numbers: their types, conversions, comparisons and choices, with Python's and NumPy's meanings."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Op, Scalar, apply, literal
from vecsim.translator.types.numbers import (
    BOOL,
    BOOL_,
    EXACT_IN_DOUBLE,
    FLOAT,
    FLOAT32,
    INT,
    INT64,
    STORED,
    UINT8,
    Type,
    as_numpy,
    joined,
    promoted,
    type_for,
)
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Maybe, called, is_number, least, like, most

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
TOO_LARGE_AMONG_FLOATS = "this is a float on other paths, and so cannot be an int beyond 2^53 here"
_OF_PYTHON = {bool: BOOL, int: INT, float: FLOAT}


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


def common(numbers: Sequence[Any]) -> Type:
    """Gives the type of a variable that is one or another of them."""
    return joined(map(type_of, numbers))


def fold(flow: Flow, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Works out a constant. What it raises is raised only if the game gets here, unless it is a misuse."""
    try:
        return function(*arguments, **keywords)
    except np.exceptions.AxisError as error:
        raise Refusal(str(error)) from None
    except (ArithmeticError, LookupError, ValueError) as error:
        flow.fail(type(error), str(error))
    except (TypeError, AttributeError) as error:
        raise Refusal(str(error)) from None


# Conversions


def cast(number: Any, kind: Type) -> Any:
    """Converts as `astype` does: integers wrap. To a union, the number keeps its own type if it can."""
    source = type_of(number)
    if source == kind and (isinstance(number, Scalar) or type(number) in _OF_PYTHON):
        return number
    if kind.is_union:
        return tagged(number, kind, by_case([number], lambda case: _case_for(case, kind).tag))
    if not isinstance(number, Scalar):
        if kind.is_python:
            return kind.python_class(number)
        if source == INT:
            number = np.uint64(number % 2**64) if kind.kind in "iu" else kind.python_class(number)
        return np.asarray(number).astype(kind.dtype)[()]
    if kind.kind == "b" and source.kind != "b":
        return apply(Op.UNEQUAL, kind, number, literal(0, source))
    if source.kind == "f" and kind == INT:
        return apply(Op.COPY, INT, cast(number, INT64))
    if source.kind == "f" or kind.kind == "f":
        return apply(Op.COPY if source.dtype == kind.dtype else Op.CONVERT, kind, number)
    return apply(Op.COPY if kind.holds(number.low, number.high) else Op.CONVERT, kind, number)


def convert(flow: Flow, number: Any, kind: Type) -> Any:
    """Does the same, but as in NumPy, a Python int must fit."""
    source = type_of(number)
    if kind.is_union and kind.kind == "f" and source.kind in "iu" and not flow.is_single:
        number = flow.keep(number)
        flow.limit(
            is_outside(number, -EXACT_IN_DOUBLE, EXACT_IN_DOUBLE), OverflowError, TOO_LARGE_AMONG_FLOATS
        )
    elif INT in source.cases and kind.kind in "iu" and kind.plain != INT and source.kind == "i":
        number = flow.keep(number)
        is_wrong = both(has_type(number, INT), is_outside(number, *kind.range))
        flow.check(is_wrong, OverflowError, f"Python integer {{}} out of bounds for {kind}", number)
    elif source == INT and kind.kind == "f" and not isinstance(number, Scalar):
        fold(flow, float, number)
    return cast(number, kind)


def fitted(flow: Flow, number: Any, kind: Type, is_alone: bool = False) -> Any:
    """Converts a number on its way into an array. An integer array takes it as an int, which must fit.

    NumPy's own numbers wrap instead if the array is unsigned, or is made of that number alone.
    """
    if not is_number(number):
        return number
    source = type_of(number)
    wraps = not source.is_python and (kind.kind == "u" or is_alone)
    if kind.is_union or kind.is_python or kind.kind not in "iu" or source == kind or wraps:
        return convert(flow, number, kind)
    if source.kind != "f":
        return convert(flow, cast(number, INT), kind)
    if not flow.is_single:
        number, (low, high) = flow.keep(cast(number, FLOAT)), kind.range
        flow.check(compare("!=", number, number), ValueError, "cannot convert float NaN to integer")
        is_low = compare("<" if float(low - 1) == low else "<=", number, float(low - 1))
        is_wrong = either(is_low, compare(">=", number, float(high + 1)))
        flow.check(is_wrong, OverflowError, f"this float is out of bounds for {kind}")
    elif kind.kind == "i" and kind.bits < 32 and not is_alone:
        return convert(flow, cast(number, INT), kind)
    return cast(number, kind)


def require_fit(flow: Flow, number: Any, kind: Type) -> None:
    message = f"Python integer {{}} out of bounds for {kind}"
    flow.check(is_outside(number, *kind.range), OverflowError, message, number)


def stored(flow: Flow, value: Any) -> Any:
    """Gives what an attribute or a list is to hold of it. It raises here if an int in it is too large."""
    if isinstance(value, tuple):
        return like(value, (stored(flow, item) for item in value))
    if isinstance(value, Maybe):
        return Maybe(value.is_there, stored(flow, value.value), value.otherwise)
    if (
        not is_number(value)
        or type_of(value).plain != INT
        or STORED[0] <= least(value) <= most(value) <= STORED[1]
    ):
        return value
    result = apply(Op.STORE, type_of(value), literal(value, INT), detail=flow.site)
    if isinstance(value, Scalar):
        result.tag, result.guises = value.tag, value.guises
    return result


def held(flow: Flow, number: Any, name: str = "") -> Any:
    """Gives the value that it has now, even if it is a variable that is assigned again."""
    if not isinstance(number, Scalar):
        return number
    copy = apply(Op.COPY, number.type, number)
    copy.tag, copy.guises = held(flow, number.tag), number.guises
    return flow.keep(copy, name)


def operand(number: Any, kind: Type) -> Scalar:
    """Gives the number as an expression of that type."""
    is_exact = not isinstance(number, Scalar) and not kind.is_union and kind.kind != "f"
    return literal(number if is_exact else cast(number, kind), kind)


def within(number: Any, low: int, high: int) -> Any:
    """Gives an int, of a number that has been found to lie between these."""
    if not isinstance(number, Scalar):
        return int(number)
    if number.type == INT and low <= number.low and number.high <= high:
        return number
    return apply(Op.COPY, INT, number, detail=(low, max(low, high)))


# Numbers whose type depends on the game


def tagged(number: Any, kind: Type, tag: Any) -> Any:
    """Gives the value as one of that type, which if it is a union has the case that the tag names."""
    if not kind.is_union:
        return cast(number, kind)
    result = apply(Op.COPY, kind, operand(number, kind.plain))
    result.tag = tag
    return result


def has_type(number: Any, case: Type) -> Any:
    if not (kind := type_of(number)).is_union or case not in kind.cases:
        return kind == case
    return cast(compare("==", number.tag, case.tag), BOOL)


def as_case(number: Any, case: Type) -> Any:
    """Gives a number that has been found to have that type."""
    if type_of(number).kind == "f" and case.kind in "iu":
        number = within(cast(number, INT), -EXACT_IN_DOUBLE, EXACT_IN_DOUBLE)
    return cast(within(number, *case.range) if case.kind in "iu" else number, case)


def by_case(numbers: Sequence[Any], result: Callable[..., Any], *cases: Type) -> Any:
    """Chooses `result(*types)` by the types that the numbers have. All are worked out, so none may emit."""
    if len(cases) == len(numbers):
        return result(*cases)
    number = numbers[len(cases)]
    *others, last = type_of(number).cases
    chosen = by_case(numbers, result, *cases, last)
    for case in reversed(others):
        own = by_case(numbers, result, *cases, case)
        chosen = chosen if own is chosen else select(has_type(number, case), own, chosen)
    return chosen


def _case_for(source: Type, union: Type) -> Type:
    if source in union.cases:
        return source
    return next((case for case in union.cases if promoted(as_numpy(source), case) == case), union.cases[-1])


# Comparisons and truths


def compare(symbol: str, left: Any, right: Any) -> Any:
    """Integers are compared by their values, whatever their types."""
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return COMPARISONS[symbol](left, right)
    kinds = type_of(left), type_of(right)
    if kinds[0].is_union or kinds[1].is_union:
        return _compare_unions(symbol, left, right)
    result = BOOL if kinds[0].is_python and kinds[1].is_python else BOOL_
    if "f" not in (kinds[0].kind, kinds[1].kind):
        truth = apply(Op(symbol), result, literal(left, INT), literal(right, INT))
        return cast(truth.low, result) if truth.low == truth.high else truth
    if result == BOOL:
        return apply(Op(symbol), result, literal(left, kinds[0]), literal(right, kinds[1]))
    return apply(Op(symbol), result, *(operand(side, promoted(*kinds)) for side in (left, right)))


def _compare_unions(symbol: str, left: Any, right: Any) -> Any:
    sides, kinds = (left, right), (type_of(left), type_of(right))
    is_single = any(not isinstance(side, Scalar) and float(np.float32(side)) == side for side in sides)
    if any(FLOAT32 in kind.cases for kind in kinds) and not is_single:  # NumPy rounds the other side to it.
        return by_case(sides, lambda *cases: compare(symbol, *map(as_case, sides, cases)))
    truth = compare(symbol, *(cast(side, kind.plain) for side, kind in zip(sides, kinds, strict=True)))

    def type_with(one: Type, other: Type) -> Type:
        return BOOL if one.is_python and other.is_python else BOOL_

    result = joined(type_with(one, other) for one in kinds[0].cases for other in kinds[1].cases)
    return tagged(truth, result, by_case(sides, lambda *cases: type_with(*cases).tag))


def is_outside(number: Any, low: Any, high: Any) -> Any:
    number = cast(number, type_of(number).plain)
    return either(compare("<", number, low), compare(">", number, high))


def negation(truth: Any) -> Any:
    return ir.negation(truth) if isinstance(truth, Scalar) else not truth


def both(one: Any, other: Any) -> Any:
    """The two truths have been worked out."""
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        return apply(Op.BOTH, BOOL, one, other)
    one, other = (other, one) if isinstance(one, Scalar) else (one, other)
    return other if one else False


def either(one: Any, other: Any) -> Any:
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        return apply(Op.EITHER, BOOL, one, other)
    one, other = (other, one) if isinstance(one, Scalar) else (one, other)
    return True if one else other


# Choices


def select(condition: Any, one: Any, other: Any) -> Any:
    if not isinstance(condition, Scalar):
        return one if condition else other
    kind = common([one, other])
    one, other = operand(one, kind), operand(other, kind)
    result = apply(Op.SELECT, kind, condition, one, other)
    if kind.is_union:
        result.tag = select(condition, operand(one.tag, UINT8), operand(other.tag, UINT8))
    return result


def smallest(one: Any, other: Any) -> Any:
    """As Python's `min`, it keeps the first unless the second is less."""
    return _extreme(Op.MINIMUM, "<", one, other)


def largest(one: Any, other: Any) -> Any:
    return _extreme(Op.MAXIMUM, ">", one, other)


def _extreme(op: Op, symbol: str, one: Any, other: Any) -> Any:
    replaces, kind = compare(symbol, other, one), common([one, other])
    if not isinstance(replaces, Scalar) or (kind.is_union and kind.kind == "f"):
        return select(replaces, other, one)
    result = apply(op, kind, operand(one, kind), operand(other, kind))
    result.tag = select(replaces, other, one).tag if kind.is_union else None
    return result
