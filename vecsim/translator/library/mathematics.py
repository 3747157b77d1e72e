"""`math`, and NumPy's functions of each value."""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import comparing, operators
from vecsim.translator.frontend.registry import intrinsic
from vecsim.translator.ir import Scalar
from vecsim.translator.library.builtins import number, to_int
from vecsim.translator.types import numbers
from vecsim.translator.values import arithmetic, arrays, reducing, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import is_constant, is_ndarray

_IN_THE_KIT = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "expm1"),
    *("log2", "log10", "log1p", "sqrt", "cbrt", "copysign"),
)
_NEVER_RAISE = {"atan", "atan2", "tanh", "cbrt", "copysign", "hypot"}
_OF_OPERATORS: dict[Any, str] = {
    np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/", np.floor_divide: "//", np.mod: "%",
    np.power: "**", np.bitwise_and: "&", np.bitwise_or: "|", np.bitwise_xor: "^",
    np.left_shift: "<<", np.right_shift: ">>",
}  # fmt: skip
_OF_COMPARISONS: dict[Any, str] = {
    np.equal: "==", np.not_equal: "!=",
    np.less: "<", np.less_equal: "<=", np.greater: ">", np.greater_equal: ">=",
}  # fmt: skip


def _ufunc(function: Any, operation: Callable[..., Any], *names: str) -> None:
    """`operation` takes the flow, and a number from each array."""

    def apply(flow: Flow, *values: Any) -> Any:
        if isinstance(function, np.ufunc) and len(values) != function.nin:
            raise Refusal(f"np.{function.__name__} takes just its {function.nin} input(s); assign its result")
        return arrays.elementwise(flow, functools.partial(operation, flow), *values)

    intrinsic(function, *names)(apply)


def _of_python(function: Any, operation: Callable[..., Any]) -> None:
    def apply(flow: Flow, *values: Any) -> Any:
        if len(values) != (count := len(inspect.signature(function).parameters)):
            raise Refusal(f"math.{function.__name__} takes {count} argument{'s' * (count > 1)}")
        return operation(flow, *(number(flow, value) for value in values))

    intrinsic(function)(apply)


def _kit(name: str, flow: Flow, *values: Any) -> Any:
    """NumPy's function, which never raises."""
    kind = functools.reduce(numbers.promoted, map(scalars.type_of, values))
    kind = numbers.promoted(numbers.as_numpy(kind), ir.FLOAT32)
    if is_constant(values):
        return getattr(np, name)(
            *(scalars.cast(value, ir.FLOAT64 if flow.is_single else kind) for value in values)
        )
    return arithmetic.call(kind, name, *values)


def _of_math(name: str, flow: Flow, *values: Any) -> Any:
    """Python's function, which raises where NumPy's gives a new NaN or infinity."""
    values = flow.keep(tuple(scalars.convert(flow, value, ir.FLOAT) for value in values))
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


def _test(name: str, flow: Flow, value: Any) -> Any:
    return arithmetic.classify(name, value)


def _whole(name: str, flow: Flow, value: Any) -> Any:
    """As in NumPy, an integer stays one."""
    return _kit(name, flow, value) if scalars.type_of(value).kind == "f" else value


def _absolute(flow: Flow, value: Any) -> Any:
    return arithmetic.absolute(value)


def _extreme(name: str, flow: Flow, one: Any, other: Any) -> Any:
    kind = numbers.promoted(scalars.type_of(one), scalars.type_of(other))
    if kind.kind == "f":
        return _kit(name, flow, one, other)
    pick = scalars.smallest if name == "minimum" else scalars.largest
    return scalars.cast(pick(scalars.cast(one, ir.INT), scalars.cast(other, ir.INT)), kind)


def _sign(flow: Flow, value: Any) -> Any:
    if (kind := scalars.type_of(value := flow.keep(value))).kind == "f":
        return _kit("sign", flow, value)
    above, below = (scalars.cast(scalars.compare(symbol, value, 0), ir.INT) for symbol in "><")
    return scalars.cast(arithmetic.binary(flow, "-", above, below), kind)


def _fmod(flow: Flow, one: Any, other: Any) -> Any:
    if (kind := numbers.promoted(scalars.type_of(one), scalars.type_of(other))).kind == "f":
        return _kit("fmod", flow, one, other)
    rest = arithmetic.binary(flow, "%", _absolute(flow, one), _absolute(flow, other))
    return scalars.cast(arithmetic.binary(flow, "*", rest, _sign(flow, one)), kind)


def _where(flow: Flow, condition: Any, one: Any, other: Any) -> Any:
    kind = numbers.promoted(scalars.type_of(one), scalars.type_of(other))
    kind = numbers.as_numpy(kind) if kind.is_python else kind
    return scalars.select(
        scalars.cast(condition, ir.BOOL), scalars.cast(one, kind), scalars.cast(other, kind)
    )


def _logic(combine: Callable[..., Any], flow: Flow, *values: Any) -> Any:
    return combine(*(scalars.cast(value, ir.BOOL) for value in values))


def _bits(name: str, flow: Flow, value: Any) -> Any:
    if scalars.type_of(value := number(flow, value)).kind == "f":
        raise Refusal(f"a float has no {name}")
    if not isinstance(value, Scalar):
        return getattr(int(value), name)()
    return ir.apply(ir.Op(name), ir.INT, arithmetic.absolute(scalars.cast(value, ir.INT)))


def _binary(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    if scalars.type_of(one).is_python and scalars.type_of(other).is_python:
        one = scalars.convert(flow, one, numbers.as_numpy(scalars.type_of(one)))
    return arithmetic.binary(flow, symbol, one, other)


def _compare(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    return scalars.compare(symbol, one, other)


def _register() -> None:
    part = functools.partial
    for name in _IN_THE_KIT:
        _ufunc(getattr(np, name), part(_kit, name))
        _of_python(getattr(math, name), part(_of_math, name))
    for name in ("isnan", "isinf", "isfinite"):
        _ufunc(getattr(np, name), part(_test, name))
        _of_python(getattr(math, name), part(_test, name))
    for name in ("floor", "ceil", "trunc"):
        _ufunc(getattr(np, name), part(_whole, name))
        _of_python(
            getattr(math, name),
            lambda flow, value, name=name: to_int(
                flow, _whole(name, flow, scalars.cast(value, scalars.type_of(value).plain))
            ),
        )
    for function, symbol in _OF_OPERATORS.items():
        _ufunc(function, part(_binary, symbol))
    for function, symbol in _OF_COMPARISONS.items():
        _ufunc(function, part(_compare, symbol))
    for symbol, function in arithmetic.OPERATORS.items():
        intrinsic(function)(
            lambda flow, one, other, symbol=symbol: operators.binary(flow, symbol, one, other)
        )
    for symbol, function in scalars.COMPARISONS.items():
        intrinsic(function)(
            lambda flow, one, other, symbol=symbol: comparing.compare(flow, symbol, one, other)
        )
    _ufunc(np.logical_and, part(_logic, scalars.both))
    _ufunc(np.logical_or, part(_logic, scalars.either))
    _ufunc(np.logical_not, part(_logic, scalars.negation))
    _ufunc(np.logical_xor, part(_logic, part(scalars.compare, "!=")))
    for name in ("minimum", "maximum"):
        _ufunc(getattr(np, name), part(_extreme, name))
    for name in ("bit_count", "bit_length"):
        intrinsic(getattr(int, name), f"number.{name}()", folds=False)(part(_bits, name))
    _ufunc(
        np.bitwise_count,
        lambda flow, value: scalars.cast(_bits("bit_count", flow, value), numbers.type_for(np.uint8)),
    )
    _ufunc(np.abs, _absolute)
    _ufunc(np.sign, _sign)
    _ufunc(np.fmod, _fmod)
    _ufunc(np.log, part(_kit, "log"))
    _ufunc(np.hypot, part(_kit, "hypot"))
    _ufunc(
        np.fabs,
        lambda flow, value: _absolute(
            flow, scalars.cast(value, numbers.promoted(numbers.as_numpy(scalars.type_of(value)), ir.FLOAT32))
        ),
    )
    _ufunc(np.rint, lambda flow, value: _kit("round", flow, value))
    _ufunc(np.negative, lambda flow, value: operators.unary(flow, "-", value))
    _ufunc(
        np.invert,
        lambda flow, value: operators.unary(
            flow, "~", scalars.cast(value, ir.Type(scalars.type_of(value).dtype))
        ),
    )
    _of_python(math.fabs, lambda flow, value: _absolute(flow, scalars.cast(value, ir.FLOAT)))
    _of_python(math.fmod, part(_of_math, "fmod"))
    _of_python(
        math.pow,
        lambda flow, base, power: (
            arithmetic.binary(flow, "**", scalars.cast(base, ir.FLOAT), power)
            if flow.is_single
            else _of_math("pow", flow, base, power)
        ),
    )


_register()


@intrinsic(math.log)
def _log(flow: Flow, value: Any, base: Any = None) -> Any:
    result = _of_math("log", flow, number(flow, value))
    return (
        result
        if base is None
        else arithmetic.binary(flow, "/", result, _of_math("log", flow, number(flow, base)))
    )


@intrinsic(math.hypot)
def _hypot(flow: Flow, *values: Any) -> Any:
    return functools.reduce(
        functools.partial(_of_math, "hypot", flow),
        (number(flow, value) for value in values),
        *[0.0] * (len(values) < 2),
    )


@intrinsic(abs, operator.abs)
def _abs(flow: Flow, value: Any) -> Any:
    if method := own_method(value, "__abs__"):
        return flow.call(method, value)
    return (
        flow.call(np.abs, value)
        if is_ndarray(arrays.present(flow, value))
        else _absolute(flow, number(flow, value))
    )


@intrinsic(np.where)
def _where_or_nonzero(flow: Flow, condition: Any, *choices: Any) -> Any:
    if len(choices) == 1:
        raise Refusal("np.where takes a condition alone, or with two values")
    return (
        arrays.elementwise(flow, functools.partial(_where, flow), condition, *choices)
        if choices
        else flow.call(np.nonzero, condition)
    )


@intrinsic(np.matmul)
def _matmul(flow: Flow, one: Any, other: Any) -> Any:
    return reducing.matmul(flow, one, other)
