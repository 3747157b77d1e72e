"""`math` and `operator`, and the builtins and methods of single numbers."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import comparing, operators
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.ir import Scalar
from vecsim.translator.library.builtins import number, to_index, to_int
from vecsim.translator.library.prelude import maths
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import is_constant, is_ndarray
from vecsim.translator.values.numeric import arithmetic, arrays, scalars, unions

OF_FLOATS = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("exp", "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "sqrt", "copysign"),
)
_NEVER_RAISE = {"atan", "atan2", "tanh", "cbrt", "copysign", "hypot"}
_OF_TWO = {"atan2", "copysign", "fmod", "pow"}


def _real(flow: Flow, value: Any) -> Any:
    return scalars.convert(flow, number(flow, value), ir.FLOAT)


def _of_math(name: str, flow: Flow, *values: Any) -> Any:
    """Python's function, which raises where NumPy's gives a new NaN or infinity."""
    values = flow.keep(tuple(_real(flow, value) for value in values))
    if is_constant(values):
        return scalars.fold(flow, getattr(math, name), *values)
    result = flow.keep(arithmetic.call(ir.FLOAT, name, *values))
    if flow.is_single or name in _NEVER_RAISE:
        return result
    if name in ("sin", "cos", "tan", "sqrt"):  # These are the usual ones, and their test is simple.
        is_wrong = (
            scalars.compare("<", values[0], 0.0)
            if name == "sqrt"
            else arithmetic.classify("isinf", values[0])
        )
        flow.check(is_wrong, ValueError, "math domain error")
        return result
    has_nan = functools.reduce(scalars.either, (arithmetic.classify("isnan", value) for value in values))
    are_finite = functools.reduce(scalars.both, (arithmetic.classify("isfinite", value) for value in values))
    is_new_nan = scalars.both(arithmetic.classify("isnan", result), scalars.negation(has_nan))
    is_new_infinity = flow.keep(scalars.both(arithmetic.classify("isinf", result), are_finite))
    is_pole = name.startswith("log") or (name == "pow" and scalars.compare("==", values[0], 0.0))
    flow.check(
        scalars.either(is_new_nan, scalars.both(is_new_infinity, is_pole)), ValueError, "math domain error"
    )
    flow.check(is_pole is not True and is_new_infinity, OverflowError, "math range error")
    return result


def _classify(name: str, flow: Flow, value: Any) -> Any:
    return arithmetic.classify(name, value)


def _whole(name: str, flow: Flow, value: Any) -> Any:
    """Python takes NumPy's integers through a float here."""
    if (kind := scalars.type_of(value)).kind != "f" and (kind.is_python or flow.is_single):
        return scalars.cast(value, ir.INT)
    return to_int(flow, arithmetic.call(ir.FLOAT, name, value))


def _truncate(name: str, flow: Flow, value: Any) -> Any:
    if not any(hasattr(case.python_class, "__trunc__") for case in scalars.type_of(value).cases):
        raise Refusal(f"math.trunc does not take a {scalars.type_of(value)}; use int()")
    return to_int(flow, value)


def _power(name: str, flow: Flow, base: Any, exponent: Any) -> Any:
    if flow.is_single:
        return arithmetic.binary(flow, "**", scalars.cast(base, ir.FLOAT), exponent)
    return _of_math(name, flow, base, exponent)


def _scaled(name: str, flow: Flow, angle: Any) -> Any:
    return arithmetic.binary(flow, "*", _real(flow, angle), getattr(math, name)(1))


def _absolute(name: str, flow: Flow, value: Any) -> Any:
    return arithmetic.absolute(_real(flow, value))


def bits(name: str, flow: Flow, value: Any, /) -> Any:
    if scalars.type_of(value := number(flow, value)).kind == "f":
        raise Refusal(f"a float has no {name}")
    if not isinstance(value, Scalar):
        return getattr(int(value), name)()
    return ir.apply(ir.Op(name), ir.INT, arithmetic.absolute(scalars.cast(value, ir.INT)))


def _of_numbers(name: str, operation: Callable[..., Any]) -> None:
    def apply(flow: Flow, *values: Any) -> Any:
        if len(values) != (count := 1 + (name in _OF_TWO)):
            raise Refusal(f"math.{name} takes {count} argument{'s' * (count > 1)}")
        return operation(name, flow, *(number(flow, value) for value in values))

    intrinsic(getattr(math, name))(apply)


def _of_operands(function: Any, operation: Callable[..., Any], symbol: str) -> None:
    intrinsic(function)(lambda flow, one, other, /: operation(flow, symbol, one, other))


def _of_operand(function: Any, symbol: str) -> None:
    intrinsic(function)(lambda flow, value, /: operators.unary(flow, symbol, value))


def _register() -> None:
    by_name: dict[Callable[..., Any], tuple[str, ...]] = {
        _of_math: (*OF_FLOATS, "fmod"),
        _classify: ("isnan", "isinf", "isfinite"),
        _whole: ("floor", "ceil"),
        _truncate: ("trunc",),
        _power: ("pow",),
        _scaled: ("radians", "degrees"),
        _absolute: ("fabs",),
    }
    for operation, names in by_name.items():
        for name in names:
            _of_numbers(name, operation)
    for symbol, function in arithmetic.OPERATORS.items():
        _of_operands(function, operators.binary, symbol)
    for symbol, function in scalars.COMPARISONS.items():
        _of_operands(function, comparing.compare, symbol)
    for symbol, unary in {"-": operator.neg, "+": operator.pos, "~": operator.invert}.items():
        _of_operand(unary, symbol)
    for name in ("bit_count", "bit_length"):
        intrinsic(getattr(int, name), f"number.{name}()", folds=False)(functools.partial(bits, name))


_register()


@intrinsic(operator.not_, folds=False)
def _not(flow: Flow, value: Any, /) -> Any:
    return scalars.negation(comparing.truth(flow, value))


@intrinsic(math.log)
def _log(flow: Flow, value: Any, /, *base: Any) -> Any:
    if len(base) > 1:
        raise Refusal("math.log takes a number, and perhaps a base")
    logarithms = [_of_math("log", flow, each) for each in (value, *base)]
    return arithmetic.binary(flow, "/", *logarithms) if base else logarithms[0]


@intrinsic(math.hypot)
def _hypot(flow: Flow, *values: Any) -> Any:
    if len(values) > 2 and not flow.is_single:
        return flow.call(maths.length, flow.call(np.array, tuple(_real(flow, value) for value in values)))
    return functools.reduce(functools.partial(_of_math, "hypot", flow), values, *[0.0] * (len(values) < 2))


@intrinsic(abs, operator.abs)
def _abs(flow: Flow, value: Any, /) -> Any:
    if method := own_method(value, "__abs__"):
        return flow.call(method, value)
    if is_ndarray(arrays.present(flow, value)):
        return flow.call(np.abs, value)
    return arithmetic.absolute(number(flow, value))


@intrinsic(round)
def _round(flow: Flow, number: Any, ndigits: Any = None) -> Any:
    if method := own_method(number, "__round__"):
        return flow.call(method, number, *[ndigits] * (ndigits is not None))
    value, digits = _rounded_number(flow, number), None if ndigits is None else to_index(flow, ndigits)
    if digits is None:
        return to_int(
            flow, arithmetic.call(ir.FLOAT, "round", value) if scalars.type_of(value).kind == "f" else value
        )
    return unions.each_type(flow, value, lambda own: _to_digits(flow, own, digits))


def _rounded_number(flow: Flow, value: Any) -> Any:
    if scalars.type_of(value := number(flow, value)) == ir.BOOL_:
        raise Refusal("a NumPy bool cannot be rounded; use int()")
    return value


def _to_digits(flow: Flow, value: Any, digits: Any) -> Any:
    kind = scalars.type_of(value)
    if kind.is_python and kind.kind != "f":
        return flow.call(maths.round_integer, scalars.cast(value, ir.INT), digits)
    if not kind.is_python or flow.is_single:
        return scalars.cast(flow.call(np.round, value, digits), kind)
    value, digits = flow.keep((value, digits))
    operands = ir.literal(value, kind), ir.literal(digits, ir.INT)
    result = flow.keep(ir.apply(ir.Op.MATH, kind, *operands, detail="round_to_digits"))
    is_new = scalars.both(arithmetic.classify("isinf", result), arithmetic.classify("isfinite", value))
    flow.check(
        scalars.both(scalars.compare("<", digits, 0), is_new), OverflowError, "rounded value too large"
    )
    return result
