"""A game's spaces as C++ types, and values on their way in and out."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.spec import Values
from vecsim.translator import ir
from vecsim.translator.cpp import printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Home, Scalar, Storage, Type
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    ARRAY,
    Array,
    Form,
    Identity,
    Origin,
    called,
    is_constant,
    is_number,
    is_sequence,
    like,
    spelled,
    strides_for,
)
from vecsim.translator.values.numeric import arithmetic, arrays, scalars

_BOARD_TYPES = ("bool", "int8", "uint8", "int16", "int32", "float32")
_ROUNDS_TO_INFINITY = 2.0**128 - 2.0**103  # as a float32


def of_observations(space: Any) -> Values:
    if isinstance(space, spaces.Discrete) and space.start == 0:
        return _values(np.int32, (), False, 0, space.n - 1)
    if isinstance(space, spaces.MultiBinary):
        return _values(np.int8, space.shape, True, 0, 1)
    if isinstance(space, spaces.MultiDiscrete):
        return _values(np.int32, space.shape, True, space.start, space.start + space.nvec - 1)
    if not (isinstance(space, spaces.Box) and space.shape):
        raise Refusal(
            f"`observation_space` must be a Box with a shape, or a Discrete from 0, not {space!r}; "
            "join several parts into one Box"
        )
    dtype = (
        space.dtype
        if space.dtype.name in _BOARD_TYPES
        else np.float32
        if space.dtype.kind == "f"
        else np.int32
    )
    return _values(dtype, space.shape, True, space.low, space.high)


def of_actions(space: Any) -> Values:
    if isinstance(space, spaces.Discrete) and space.start == 0:
        return _values(np.int32, (), False, 0, space.n - 1)
    if isinstance(space, spaces.MultiBinary):
        return _values(np.int32, space.shape, False, 0, 1)
    if isinstance(space, spaces.MultiDiscrete) and space.shape:
        return _values(np.int32, space.shape, False, space.start, space.start + space.nvec - 1)
    if not (isinstance(space, spaces.Box) and space.shape and space.dtype.kind == "f"):
        raise Refusal(
            f"`action_space` must be a Discrete from 0, a MultiDiscrete, or a Box of floats with a shape, "
            f"not {space!r}"
        )
    return _values(np.float32, space.shape, True, space.low, space.high)


def _values(dtype: Any, shape: tuple[int, ...], is_box: bool, low: Any, high: Any) -> Values:
    kind = numbers.type_for(dtype)
    ends = (np.ravel(np.clip(np.asarray(end, float), *kind.range)).astype(dtype) for end in (low, high))
    lows, highs = (tuple((end[:1] if (end == end[:1]).all() else end).tolist()) for end in ends)
    return Values(np.dtype(dtype), tuple(map(int, shape)), is_box, lows, highs)


def tensor(kind: Type, shape: tuple[int, ...]) -> str:
    return f"Tensor<{type_name(kind)}, {', '.join(map(str, shape))}>"


def bounds(name: str, values: Values) -> list[str]:
    kind = ir.FLOAT32 if values.dtype.kind == "f" else ir.INT32
    lines, ends = [], []
    for side, listed in (("lows", values.lows), ("highs", values.highs)):
        text = printer.numbers(listed, kind, "    ")
        lines += [f"    constexpr {type_name(kind)} {side}[] = {{{text}}};"] * (len(listed) > 1)
        ends.append(f"{side}[value]" if len(listed) > 1 else text)
    return [
        f"  static constexpr Bounds {name}(int value) {{",
        *lines,
        f"    return {{{', '.join(ends)}}};",
        "  }",
    ]


def external(
    name: str, kind: Type, shape: Any, home: Home, kinds: str = "", origin: Origin | None = None
) -> Array:
    """An array that the C++ around the rules declares."""
    size = -1 if shape and isinstance(shape[0], Scalar) else math.prod(shape)
    storage = Storage(kind, size, name, home)
    return Array(
        storage, shape, strides_for(shape), kinds or ARRAY * len(shape), Identity([origin or Origin()])
    )


def returned(flow: Flow, value: Any, what: str) -> tuple[Any, Form]:
    """What a function returns, with none of it None."""
    value = arrays.as_number(flow, arrays.contents(flow, value))
    if not (is_number(value) or is_sequence(value)):
        raise Refusal(f"{what} must be a number or numbers, not {called(value)}")
    if isinstance(value, tuple):
        value = like(value, (arrays.as_number(flow, arrays.present(flow, item)) for item in value))
    if (form := arrays.form_of(flow, value)) is None:
        value = arrays.view(flow, value)
    return value, form or Form(value.type, value.shape)


def fitted(flow: Flow, number: Any, kind: Type, what: str) -> Any:
    """Checks that an array of that type can hold the number. A float may be rounded, but not to infinity."""
    number, own = flow.keep(number), scalars.type_of(number)
    message = f"{what} does not fit its array of {kind}"
    if kind.kind != "f":
        flow.check(scalars.is_outside(number, *kind.range), OverflowError, message)
    elif own.kind == "f" and own != ir.FLOAT32 and not flow.is_single:
        size = arithmetic.absolute(scalars.cast(number, ir.FLOAT))
        is_finite = scalars.compare("<", size, math.inf)
        flow.check(
            scalars.both(scalars.compare(">=", size, _ROUNDS_TO_INFINITY), is_finite), OverflowError, message
        )
    return number


def deliver(flow: Flow, value: Any, target: Array, what: str, final: Type | None = None) -> None:
    """It must have the very shape of the target, and fit its type, or the `final` one that it is to have."""
    value, (kind, shape, *_) = returned(flow, value, what)
    pairs = list(zip(shape, target.shape, strict=False))
    if len(shape) != len(target.shape) or any(
        isinstance(own, int) and own != wanted for own, wanted in pairs
    ):
        needed = f"have the shape {spelled(target.shape)}" if target.shape else "be one number"
        raise Refusal(
            f"{what} must {needed}, not {called(value)}"
            + f", of shape {spelled(shape)}" * (isinstance(value, tuple) and len(shape) > 1)
        )
    if kind and kind.kind == "f" and target.type.kind != "f":
        raise Refusal(
            f"{what} must be of type {target.type}, in which floats would lose their fractions; "
            "convert them, or declare a space of floats"
        )
    for own, wanted in pairs:
        if arrays.is_table(own):
            arrays.fixed_extent(flow, own)
        message = f"{what} must have the shape {spelled(target.shape)}, but has a length of {{}}"
        flow.check(scalars.compare("!=", own, wanted), ValueError, message, own)
    final, held = final or target.type, arrays.contents(flow, value)
    if isinstance(held, tuple) and len(target.shape) == 1 and not is_constant(held):
        for place, number in enumerate(held):
            arrays.store(flow, target, (place,), fitted(flow, number, final, what))
    else:
        read = arrays.source_for(flow, target.shape, held, target.storage)
        with flow.repeat(target.shape) as index:
            arrays.store(flow, target, index, fitted(flow, read(index), final, what))
