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
from vecsim.translator.values import arrays, reducing, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import is_constant, is_ndarray, least, most

_IN_THE_KIT = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "expm1"),
    *("log2", "log10", "log1p", "sqrt", "cbrt", "copysign"),
)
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
    if is_constant(values):
        return float(getattr(np, name if hasattr(np, name) else f"arc{name[1:]}")(*map(float, values)))
    return scalars.call(ir.FLOAT, f"math::{name}", *values)


def _test(name: str, flow: Flow, value: Any) -> Any:
    if scalars.type_of(value).kind != "f" or is_constant(value):
        return bool(getattr(math, name)(value if is_constant(value) else 0))
    return Scalar(ir.BOOL, f"math::{name}({{}})", (value,))


def _whole(name: str, flow: Flow, value: Any) -> Any:
    """As in NumPy, an integer stays one."""
    return _kit(name, flow, value) if scalars.type_of(value).kind == "f" else value


def _absolute(flow: Flow, value: Any) -> Any:
    if not isinstance(value, Scalar):
        return abs(value)
    if value.type.kind == "f":
        return scalars.call(value.type, "math::abs", value)
    if value.low >= 0:
        return scalars.cast(value, ir.INT) if value.type == ir.BOOL else value
    return Scalar(
        value.type, f"py::absolute<{value.type.cpp}>({{}})", (value,), 0, max(-value.low, value.high)
    )


def _extreme(name: str, flow: Flow, one: Any, other: Any) -> Any:
    kind = scalars.promoted(scalars.type_of(one), scalars.type_of(other))
    if kind.kind == "f":
        return _kit(name, flow, one, other)
    return scalars.cast((scalars.smallest if name == "minimum" else scalars.largest)(one, other), kind)


def _sign(flow: Flow, value: Any) -> Any:
    if (kind := scalars.type_of(value := flow.keep(value))).kind == "f":
        return _kit("sign", flow, value)
    above, below = (scalars.cast(scalars.compare(symbol, value, 0), ir.INT) for symbol in "><")
    return scalars.cast(scalars.binary(flow, "-", above, below), kind)


def _fmod(flow: Flow, one: Any, other: Any) -> Any:
    if (kind := scalars.promoted(scalars.type_of(one), scalars.type_of(other))).kind == "f":
        return _kit("fmod", flow, one, other)
    rest = scalars.binary(flow, "%", _absolute(flow, one), _absolute(flow, other))
    return scalars.cast(scalars.binary(flow, "*", rest, _sign(flow, one)), kind)


def _where(flow: Flow, condition: Any, one: Any, other: Any) -> Any:
    kind = scalars.promoted(scalars.type_of(one), scalars.type_of(other))
    kind = scalars.as_numpy(kind) if kind.is_python else kind
    return scalars.select(
        scalars.cast(condition, ir.BOOL), scalars.cast(one, kind), scalars.cast(other, kind)
    )


def _logic(combine: Callable[..., Any], flow: Flow, *values: Any) -> Any:
    return combine(*(scalars.cast(value, ir.BOOL) for value in values))


def _bits(name: str, flow: Flow, value: Any) -> Any:
    if (kind := scalars.type_of(value := number(flow, value))).kind == "f":
        raise Refusal(f"a float has no {name}")
    if not isinstance(value, Scalar):
        return getattr(int(value), name)()
    size = scalars.operand(
        _absolute(flow, value), ir.UINT64 if kind.bits == 64 else scalars.type_for(np.uint32)
    )
    if least(value) < 0 and kind.bits < 32:
        size = scalars.operand(_absolute(flow, scalars.cast(value, ir.INT)), size.type)
    return Scalar(ir.INT, f"py::{name}({{}})", (size,), 0, max(most(value), -least(value)).bit_length())


def _binary(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    return scalars.binary(flow, symbol, one, other)


def _compare(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    return scalars.compare(symbol, one, other)


def _register() -> None:
    part = functools.partial
    for name in _IN_THE_KIT:
        _ufunc(getattr(np, name), part(_kit, name))
        _of_python(getattr(math, name), part(_kit, name))
    for name in ("isnan", "isinf", "isfinite"):
        _ufunc(getattr(np, name), part(_test, name))
        _of_python(getattr(math, name), part(_test, name))
    for name in ("floor", "ceil", "trunc"):
        _ufunc(getattr(np, name), part(_whole, name))
        _of_python(
            getattr(math, name), lambda flow, value, name=name: to_int(flow, _whole(name, flow, value))
        )
    for function, symbol in _OF_OPERATORS.items():
        _ufunc(function, part(_binary, symbol))
    for function, symbol in _OF_COMPARISONS.items():
        _ufunc(function, part(_compare, symbol))
    for symbol, function in scalars.OPERATORS.items():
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
        lambda flow, value: scalars.cast(_bits("bit_count", flow, value), scalars.type_for(np.uint8)),
    )
    _ufunc(np.abs, _absolute)
    _ufunc(np.sign, _sign)
    _ufunc(np.fmod, _fmod)
    _ufunc(np.log, part(_kit, "log"))
    _ufunc(np.hypot, part(_kit, "hypot"))
    _ufunc(np.fabs, lambda flow, value: _absolute(flow, scalars.cast(value, ir.FLOAT)))
    _ufunc(np.rint, lambda flow, value: scalars.call(ir.FLOAT, "math::round", value))
    _ufunc(np.negative, lambda flow, value: operators.unary(flow, "-", value))
    _ufunc(
        np.invert,
        lambda flow, value: operators.unary(
            flow, "~", scalars.cast(value, ir.Type(scalars.type_of(value).dtype))
        ),
    )
    _of_python(math.fabs, lambda flow, value: _absolute(flow, scalars.cast(value, ir.FLOAT)))
    _of_python(math.fmod, part(_kit, "fmod"))
    _of_python(
        math.pow, lambda flow, base, power: scalars.binary(flow, "**", scalars.cast(base, ir.FLOAT), power)
    )


_register()


@intrinsic(math.log)
def _log(flow: Flow, value: Any, base: Any = None) -> Any:
    result = _kit("log", flow, number(flow, value))
    return (
        result if base is None else scalars.binary(flow, "/", result, _kit("log", flow, number(flow, base)))
    )


@intrinsic(math.hypot)
def _hypot(flow: Flow, *values: Any) -> Any:
    return functools.reduce(
        functools.partial(_kit, "hypot", flow),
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
