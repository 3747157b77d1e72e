"""NumPy's functions of each value. NumPy itself says in which types each one works."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.ir import Scalar, Type
from vecsim.translator.library.mathematics import OF_FLOATS, bits
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array
from vecsim.translator.values.numeric import (
    arithmetic,
    broadcasting,
    reducing,
    scalars,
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


def _type_of(operand: Any) -> Type:
    return operand.type if isinstance(operand, Array) else scalars.type_of(operand)


def _loop(flow: Flow, function: np.ufunc, kinds: list[Type]) -> list[Type]:
    """Gives the types to which NumPy converts the inputs, and then that of the result."""
    given = (kind.python_class if kind in (ir.INT, ir.FLOAT) else kind.dtype for kind in kinds)
    try:
        dtypes = function.resolve_dtypes((*given, None))
    except TypeError:
        raise Refusal(f"np.{function.__name__} does not take {' and '.join(map(str, kinds))}") from None
    if np.float16 in dtypes and not flow.is_single:
        raise Refusal(
            f"NumPy works out np.{function.__name__} of {' and '.join(map(str, kinds))} in float16, "
            "which is not compiled; convert it first, as with `.astype(np.float32)`"
        )
    # NumPy compares two of Python's ints as objects.
    return [{"e": ir.FLOAT32, "O": ir.INT}.get(dtype.char) or numbers.type_for(dtype) for dtype in dtypes]


def _converted(flow: Flow, operand: Any, kind: Type) -> Any:
    """A single number is converted once. NumPy takes a Python int as an int64 even to test its truth."""
    if isinstance(operand, Array):
        return operand
    return scalars.convert(
        flow, operand, ir.INT64 if (_type_of(operand), kind) == (ir.INT, ir.BOOL_) else kind
    )


def _ufunc(function: np.ufunc, operation: Callable[..., Any]) -> None:
    """`operation` takes the flow, and a number from each array."""

    def apply(flow: Flow, *values: Any) -> Any:
        if len(values) != function.nin:
            raise Refusal(f"np.{function.__name__} takes just its {function.nin} input(s); assign its result")
        operands = [broadcasting.number_or_array(flow, value) for value in values]
        *kinds, result = _loop(flow, function, [*map(_type_of, operands)])
        if function in _OF_COMPARISONS and all(kind.kind != "f" for kind in kinds):
            if {*map(_type_of, operands)} in (
                {ir.INT, ir.BOOL_},
                {ir.INT, ir.BOOL},
            ):  # Other arrays take an int of any size.
                operands = [_converted(flow, *pair) for pair in zip(operands, kinds, strict=True)]
            return broadcasting.elementwise(flow, functools.partial(operation, flow), *operands)
        operands = [_converted(flow, *pair) for pair in zip(operands, kinds, strict=True)]

        has_one_power = function is np.power and result.kind == "f" and not isinstance(operands[1], Array)

        def item(*given: Any) -> Any:
            converted = flow.keep(tuple(map(scalars.cast, given, kinds)))
            if any(isinstance(each, Scalar) for each in converted):
                return scalars.cast((_power if has_one_power else operation)(flow, *converted), result)
            return scalars.fold(flow, function, *converted)

        return broadcasting.elementwise(flow, item, *operands)

    intrinsic(function)(apply)


def _of_floats(name: str, flow: Flow, *values: Any) -> Any:
    return arithmetic.call(scalars.type_of(values[0]), name, *values)


def _whole(name: str, flow: Flow, value: Scalar) -> Any:
    return _of_floats(name, flow, value) if value.type.kind == "f" else value


def _extreme(name: str, flow: Flow, one: Any, other: Any) -> Any:
    if scalars.type_of(one).kind == "f":
        return _of_floats(name, flow, one, other)
    pick = scalars.smallest if name == "minimum" else scalars.largest
    return pick(scalars.cast(one, ir.INT), scalars.cast(other, ir.INT))


def _sign(flow: Flow, value: Any) -> Any:
    if scalars.type_of(value).kind == "f":
        return _of_floats("sign", flow, value)
    above, below = (scalars.cast(scalars.compare(symbol, value, 0), ir.INT) for symbol in "><")
    return arithmetic.binary(flow, "-", above, below)


def _fmod(flow: Flow, one: Any, other: Any) -> Any:
    if scalars.type_of(one).kind == "f":
        return _of_floats("fmod", flow, one, other)
    sizes = (
        scalars.cast(arithmetic.absolute(scalars.cast(each, ir.INT)), ir.UINT64) for each in (one, other)
    )
    rest = scalars.cast(arithmetic.binary(flow, "%", *sizes), ir.INT)
    return arithmetic.binary(flow, "*", rest, _sign(flow, one))


def _power(flow: Flow, base: Any, exponent: Any) -> Any:
    """Given one exponent of 0.5, NumPy takes the root, which differs from the power at -0.0 and -inf."""
    is_root = not flow.is_single and scalars.compare("==", exponent, 0.5)
    return scalars.select(is_root, _of_floats("sqrt", flow, base), _binary("**", flow, base, exponent))


def _log_of_sum(flow: Flow, one: Any, other: Any) -> Any:
    gap = arithmetic.absolute(arithmetic.binary(flow, "-", one, other))
    gap = scalars.select(
        scalars.compare("==", one, other), scalars.cast(0, gap.type), gap
    )  # even if infinite
    share = _of_floats("exp", flow, arithmetic.unary(flow, "-", gap))
    rest = _of_floats("log1p", flow, share)
    return arithmetic.binary(flow, "+", _of_floats("maximum", flow, one, other), rest)


def _scaled(function: np.ufunc, flow: Flow, angle: Scalar) -> Any:
    return arithmetic.binary(flow, "*", angle, function(1.0 if flow.is_single else angle.type.dtype.type(1)))


def _logic(combine: Callable[..., Any], flow: Flow, *values: Any) -> Any:
    return combine(*(scalars.cast(value, ir.BOOL) for value in values))


def _binary(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    return arithmetic.binary(flow, symbol, one, other)


def _compare(symbol: str, flow: Flow, one: Any, other: Any) -> Any:
    return scalars.compare(symbol, one, other)


def _classify(name: str, flow: Flow, value: Any) -> Any:
    return arithmetic.classify(name, value)


def _register() -> None:
    part = functools.partial
    by_name: dict[Callable[..., Any], tuple[str, ...]] = {
        _of_floats: (*OF_FLOATS, "log", "hypot"),
        _classify: ("isnan", "isinf", "isfinite"),
        _whole: ("floor", "ceil", "trunc"),
        _extreme: ("minimum", "maximum"),
    }
    operations: dict[Any, Callable[..., Any]] = {
        **{getattr(np, name): part(each, name) for each, names in by_name.items() for name in names},
        **{function: part(_binary, symbol) for function, symbol in _OF_OPERATORS.items()},
        **{function: part(_compare, symbol) for function, symbol in _OF_COMPARISONS.items()},
        **{
            function: part(_scaled, function) for function in (np.radians, np.deg2rad, np.degrees, np.rad2deg)
        },
        **dict.fromkeys((np.abs, np.fabs), lambda flow, value: arithmetic.absolute(value)),
        np.logical_and: part(_logic, scalars.both),
        np.logical_or: part(_logic, scalars.either),
        np.logical_not: part(_logic, scalars.negation),
        np.logical_xor: part(_logic, part(scalars.compare, "!=")),
        np.bitwise_count: part(bits, "bit_count"),
        np.sign: _sign,
        np.fmod: _fmod,
        np.logaddexp: _log_of_sum,
        np.rint: part(_of_floats, "round"),
        np.square: lambda flow, value: arithmetic.binary(flow, "*", value, value),
        np.negative: lambda flow, value: arithmetic.unary(flow, "-", value),
        np.invert: lambda flow, value: arithmetic.unary(flow, "~", value),
    }
    for function, operation in operations.items():
        _ufunc(function, operation)


_register()


@intrinsic(np.where)
def _where(flow: Flow, condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return flow.call(np.nonzero, condition)
    if len(choices) != 2:
        raise Refusal("np.where takes a condition alone, or with two values")
    operands = [broadcasting.number_or_array(flow, choice) for choice in choices]
    kind = numbers.as_numpy(numbers.promoted(*map(_type_of, operands)))

    def item(truth: Any, *sides: Any) -> Any:
        return scalars.select(scalars.cast(truth, ir.BOOL), *(scalars.cast(side, kind) for side in sides))

    return broadcasting.elementwise(flow, item, broadcasting.number_or_array(flow, condition), *operands)


@intrinsic(np.matmul)
def _matmul(flow: Flow, one: Any, other: Any, /) -> Any:
    return reducing.matmul(flow, one, other)
