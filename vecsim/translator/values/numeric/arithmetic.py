"""The operators on single numbers. Where Python raises, so do these, and where NumPy wraps, so do these."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.ir import Op, Scalar, Variable, apply, literal
from vecsim.translator.types.numbers import (
    BOOL,
    BOOL_,
    EXACT_IN_DOUBLE,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT,
    INT8,
    INT64,
    Type,
    joined,
    promoted,
)
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import called, least, most
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.numeric.scalars import both, cast, compare, negation, operand, select, type_of

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "@": operator.matmul},
    **{"//": operator.floordiv, "%": operator.mod, "**": operator.pow},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"<<": operator.lshift, ">>": operator.rshift},
}
_OF_RINGS = {"+": Op.ADD, "-": Op.SUBTRACT, "*": Op.MULTIPLY}
_OF_BITS = ("&", "|", "^", "<<", ">>")
_ROOMY = {BOOL, INT, FLOAT, BOOL_, INT64, FLOAT64}  # These give the same values as each other.
_DEEPEST = 24  # operations within each other, after which a variable takes the result


def binary(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return scalars.fold(flow, OPERATORS[symbol], left, right)
    result = _binary(flow, symbol, left, right)
    return flow.keep(result) if isinstance(result, Scalar) and result.depth > _DEEPEST else result


def _binary(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    kinds = type_of(left), type_of(right)
    if kinds == (INT, INT) and symbol in _OF_RINGS:  # as in every address
        return _exact(flow, _OF_RINGS[symbol], literal(left, INT), literal(right, INT))
    if kinds[0].is_union or kinds[1].is_union:
        return _of_unions(flow, symbol, flow.keep(left), flow.keep(right))
    kind = promoted(*kinds)
    if symbol == "@" or (kind.kind == "f" and symbol in _OF_BITS):
        remedy = "; an np.uint64 goes only with unsigned types, or with a Python int: use int()"
        is_mixed = symbol != "@" and "f" not in (kinds[0].kind, kinds[1].kind)
        raise Refusal(f"{called(left)} and {called(right)} have no {symbol}{remedy * is_mixed}")
    if kind.kind == "b":
        if symbol in ("&", "|", "^") or (kind == BOOL_ and symbol in ("+", "*")):
            op = {"&": Op.BOTH, "*": Op.BOTH, "^": Op.UNEQUAL}.get(symbol, Op.EITHER)
            return apply(op, kind, operand(left, kind), operand(right, kind))
        if kind == BOOL_ and symbol == "-":
            raise Refusal("NumPy does not subtract bools; use ^, or convert one with int()")
        kind = INT if kind.is_python else INT8
    if symbol == "/" and kind == INT:
        flow.check(compare("==", right := flow.keep(right), 0), ZeroDivisionError, "division by zero")
        return apply(Op.DIVIDE, FLOAT, literal(left, INT), literal(right, INT))
    if kind.kind != "f" and (symbol == "/" or (symbol == "**" and kind == INT and most(right) < 0)):
        kind = FLOAT if kind == INT else FLOAT64
    one, other = (scalars.convert(flow, side, kind) for side in (left, right))
    if kind.kind == "f":
        return _of_floats(flow, symbol, one, other, kind)
    return cast(_of_integers(flow, symbol, one, other, kind), kind)


def _exact(flow: Flow, op: Op, one: Scalar, other: Scalar) -> Scalar:
    neutral = int(op is Op.MULTIPLY)
    if other.low == other.high == neutral:
        return one
    if one.low == one.high == neutral and op is not Op.SUBTRACT:
        return other
    return apply(op, INT, one, other, detail=flow.site)


def _of_integers(flow: Flow, symbol: str, left: Any, right: Any, kind: Type) -> Any:
    """Gives the exact result."""
    one, other = literal(left, INT), literal(right, INT)
    if symbol in _OF_RINGS:
        return _exact(flow, _OF_RINGS[symbol], one, other)
    if symbol in ("&", "|", "^"):
        return apply(Op(symbol), INT, one, other)
    right = cast(flow.keep(right), INT)
    if symbol == "**":
        message = "an integer to the power of {} is no integer; make the base a float"
        (flow.limit if kind == INT else flow.check)(compare("<", right, 0), ValueError, message, right)
        if not isinstance(right, Scalar) and 1 <= right <= 4:
            return _product(flow, cast(left, INT), right)
        op, one = (Op.SHIFT_LEFT, literal(1, INT)) if one.low == one.high == 2 else (Op.POWER, one)
        return apply(op, INT, one, literal(right, INT), detail=flow.site)
    if symbol in ("<<", ">>"):
        if kind == INT:
            flow.check(compare("<", right, 0), ValueError, "negative shift count")
        else:  # NumPy shifts every bit out.
            right = select(compare("<", right, 0), 64, right)
        return apply(Op(symbol), INT, one, literal(right, INT), detail=flow.site)
    is_zero = compare("==", right, 0)
    if kind == INT:
        flow.check(is_zero, ZeroDivisionError, "integer division or modulo by zero")
        return apply(Op(symbol), INT, one, literal(right, INT))
    return select(is_zero, 0, apply(Op(symbol), INT, one, literal(right, INT)))


def _of_floats(flow: Flow, symbol: str, left: Any, right: Any, kind: Type) -> Any:
    raises = kind == FLOAT and not flow.is_single
    if symbol == "**":
        return _checked_power(flow, left, right) if raises else _power(flow, left, right, kind)
    if raises and symbol not in _OF_RINGS:
        flow.check(compare("==", right := flow.keep(right), 0.0), ZeroDivisionError, "float division by zero")
    if symbol == "//" and kind == FLOAT32 and not flow.is_single:
        return _floor_of_single(flow, *flow.keep((operand(left, kind), operand(right, kind))))
    return apply(Op(symbol), kind, operand(left, kind), operand(right, kind))


def _floor_of_single(flow: Flow, one: Scalar, other: Scalar) -> Any:
    """NumPy rounds each of these steps to a float32, which shows in a quotient from 2^23 on."""
    rest, ratio = flow.keep((call(FLOAT32, "fmod", one, other), binary(flow, "/", one, other)))
    is_opposed = both(compare("!=", rest, 0), compare("!=", compare("<", rest, 0), compare("<", other, 0)))
    whole = binary(flow, "/", binary(flow, "-", one, rest), other)
    whole = flow.keep(binary(flow, "-", whole, cast(is_opposed, FLOAT32)))
    floor = flow.keep(call(FLOAT32, "floor", whole))
    nearest = binary(flow, "+", floor, cast(compare(">", binary(flow, "-", whole, floor), 0.5), FLOAT32))
    signed = select(compare("==", whole, 0), call(FLOAT32, "copysign", 0.0, ratio), nearest)
    return select(compare("==", other, 0), ratio, signed)


def _power(flow: Flow, base: Any, exponent: Any, kind: Type) -> Any:
    """A square and a square root are rounded correctly, and are much faster than `pow`."""
    if not isinstance(exponent, Scalar):
        if exponent in ((1, 2, 3, 4) if flow.is_single else (1, 2)):
            return _product(flow, base, int(exponent))
        if exponent == 0.5:
            root = call(kind, "sqrt", base := flow.keep(base))
            if flow.is_single:
                return root
            return select(compare("==", base, -math.inf), cast(math.inf, kind), absolute(root))
    return call(kind, "pow", base, exponent)


def _checked_power(flow: Flow, base: Any, exponent: Any) -> Any:
    base, exponent = flow.keep((base, exponent))
    are_finite = both(classify("isfinite", base), classify("isfinite", exponent))
    is_pole = both(compare("<", exponent, 0.0), compare("==", base, 0.0))
    flow.check(both(is_pole, are_finite), ZeroDivisionError, "0.0 cannot be raised to a negative power")
    whole = call(FLOAT, "floor", exponent) if isinstance(exponent, Scalar) else exponent // 1
    is_complex = both(both(compare("!=", whole, exponent), compare("<", base, 0.0)), are_finite)
    flow.check(is_complex, ValueError, "this power is a complex number, which compiled rules do not have")
    result = flow.keep(_power(flow, base, exponent, FLOAT))
    if isinstance(exponent, Scalar) or not 0 <= exponent <= 1:
        flow.check(both(classify("isinf", result), are_finite), OverflowError, "this power is too large")
    return result


def _product(flow: Flow, factor: Any, count: int) -> Any:
    result = factor = flow.keep(factor)
    for _ in range(count - 1):
        result = binary(flow, "*", result, factor)
    return result


def call(kind: Type, name: str, *arguments: Any) -> Scalar:
    """Gives a function of the run time's mathematics, which takes and gives that type, and never raises."""
    return apply(Op.MATH, kind, *(operand(argument, kind) for argument in arguments), detail=name)


def classify(name: str, number: Any) -> Any:
    """Gives `isnan`, `isinf` or `isfinite`."""
    if type_of(number).kind != "f":
        return name == "isfinite"
    return (
        apply(Op.MATH, BOOL, number, detail=name)
        if isinstance(number, Scalar)
        else getattr(math, name)(number)
    )


def unary(flow: Flow, symbol: str, number: Scalar) -> Any:
    kind = number.type
    if kind.is_union:
        if (
            symbol != "~"
            and kind.kind == "f"
            and _are_roomy(flow, kind)
            and not {BOOL, BOOL_} & {*kind.cases}
        ):
            return binary(flow, "*", number, -1 if symbol == "-" else 1)
        return by_types(flow, lambda case: unary(flow, symbol, case), number)
    if kind == BOOL_:
        if symbol != "~":
            raise Refusal(f"a NumPy bool has no {symbol}; use `not`, or convert it with int()")
        return cast(negation(number), kind)
    if kind.kind == "f":
        if symbol == "~":
            raise Refusal("a float has no ~")
        return number if symbol == "+" else apply(Op.NEGATE, kind, number)
    number = cast(number, INT) if kind == BOOL else number
    if symbol == "~":
        return cast(apply(Op.INVERT, INT, number), number.type)
    return number if symbol == "+" else binary(flow, "-", 0, number)


def absolute(number: Any) -> Any:
    if not isinstance(number, Scalar):
        return abs(number)
    if (kind := number.type).is_union:
        return scalars.by_case([number], lambda case: absolute(scalars.as_case(number, case)))
    if kind.kind == "f":
        return apply(Op.ABSOLUTE, kind, number)
    return cast(number if number.low >= 0 else apply(Op.ABSOLUTE, INT, number), INT if kind == BOOL else kind)


def _are_roomy(flow: Flow, *kinds: Type) -> bool:
    return all(
        case in _ROOMY or (case == FLOAT32 and flow.is_single) for kind in kinds for case in kind.cases
    )


def _of_unions(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    """Most cases agree on the value, so that only the tag of the result depends on theirs."""
    sides, kinds = (left, right), (type_of(left), type_of(right))
    kind = promoted(*kinds)
    if not (kind.is_union or kind.is_python):
        return binary(flow, symbol, *(scalars.convert(flow, side, kind) for side in sides))
    is_constant, is_float = not isinstance(right, Scalar), kind.kind == "f"
    agree = (
        symbol in _OF_RINGS
        or (symbol in ("/", "//", "%") and (kind.is_python or (is_constant and right != 0)))
        or (symbol in ("&", "|", "^") and not is_float)
        or (symbol == "**" and is_float and is_constant and right >= 0)
        or (is_float and flow.is_single)
    )
    if not agree or not _are_roomy(flow, *kinds) or {BOOL, BOOL_} & {*kind.cases}:
        return by_types(flow, lambda *cases: binary(flow, symbol, *cases), *sides)

    def type_with(one: Type, other: Type) -> Type:
        is_fraction = symbol == "/"
        return promoted(promoted(one, other), FLOAT) if is_fraction else promoted(one, other)

    plain = FLOAT if is_float else INT
    value = flow.keep(binary(flow, symbol, cast(left, plain), cast(right, plain)))
    kind = joined(type_with(one, other) for one in kinds[0].cases for other in kinds[1].cases)
    result = scalars.tagged(value, kind, scalars.by_case(sides, lambda *cases: type_with(*cases).tag))
    if kind.kind == "f":
        return result if flow.is_single else _whole_where_due(flow, result)
    if INT64 not in kind.cases or INT64.holds(least(value), most(value)):
        return result
    wrapped = select(scalars.has_type(result, INT64), cast(cast(value, INT64), INT), value)
    return scalars.tagged(wrapped, kind, result.tag)


def _whole_where_due(flow: Flow, number: Any) -> Any:
    """An int that is worked out as a double must still be exact, and has no negative zero."""
    if not (ints := [scalars.has_type(number, case) for case in type_of(number).cases if case.kind == "i"]):
        return number
    is_int, value = flow.keep((functools.reduce(scalars.either, ints), cast(number, FLOAT)))
    is_large = compare(">=", absolute(value), float(EXACT_IN_DOUBLE))
    flow.check(both(is_int, is_large), OverflowError, scalars.TOO_LARGE_AMONG_FLOATS)
    return scalars.tagged(select(is_int, binary(flow, "+", value, 0.0), value), number.type, number.tag)


def by_types(flow: Flow, operation: Callable[..., Any], *numbers: Any) -> Any:
    """Branches on the types of the numbers, so that the operation sees no union. It must give a number."""
    numbers = flow.keep(numbers)
    place = next((place for place, each in enumerate(numbers) if type_of(each).is_union), None)
    if place is None:
        return operation(*numbers)
    number, body, results = numbers[place], flow.body, []
    for case in number.type.cases:
        arm = body
        if case != number.type.cases[-1]:
            with flow.inside(body):
                flow.emit(branch := ir.If(literal(scalars.has_type(number, case), BOOL)))
            arm, body = branch.then, branch.otherwise
        with flow.inside(arm):
            given = *numbers[:place], scalars.as_case(number, case), *numbers[place + 1 :]
            results.append((arm, by_types(flow, operation, *given)))
    if not results:
        raise Halt
    phi = Variable(scalars.common([result for _, result in results]))
    for arm, result in results:
        with flow.inside(arm):
            flow.assign(phi, scalars.convert(flow, result, phi.type))
    return phi
