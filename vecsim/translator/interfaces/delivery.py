"""Values on their way between the rules and the engine's arrays."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vecsim import packing
from vecsim.spec import Values
from vecsim.translator import ir
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, subscripts
from vecsim.translator.frontend.arena import dispatch, texts
from vecsim.translator.ir import Home, Scalar, Storage, Type
from vecsim.translator.library.prelude.arena import strings
from vecsim.translator.types import numbers
from vecsim.translator.values import constants, control
from vecsim.translator.values.arena import words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    ARRAY,
    UNBOUND,
    Array,
    Choice,
    Dict,
    Form,
    Identity,
    Origin,
    Ref,
    Text,
    Unusable,
    Variant,
    called,
    is_constant,
    is_number,
    is_sequence,
    like,
    spelled,
    strides_for,
)
from vecsim.translator.values.numeric import arithmetic, arrays, broadcasting, scalars
from vecsim.translator.values.species import Role, real_class

_WIDTH_OF_BUILT = 256  # bytes for a string that the rules put together, unless its space gives a length
_ROUNDS_TO_INFINITY = 2.0**128 - 2.0**103  # as a float32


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
    if flow.has_arena:
        value = flow.numbers(arrays.present(flow, value))
    if isinstance(value, Variant):
        value = control.each(flow, value, lambda each: _as_one_kind(flow, each, what))
    value = arrays.as_number(flow, arrays.contents(flow, value))
    if not (is_number(value) or is_sequence(value)):
        raise Refusal(f"{what} must be a number or numbers, not {called(value)}")
    if isinstance(value, tuple):
        value = like(value, (arrays.as_number(flow, arrays.present(flow, item)) for item in value))
    if (form := arrays.form_of(flow, value)) is None:
        value = arrays.view(flow, value)
    return value, form or Form(value.type, value.shape)


def _as_one_kind(flow: Flow, value: Any, what: str) -> Any:
    own, form = returned(flow, value, what)
    return flow.call(np.array, own) if form.shape else own


def fitted(flow: Flow, number: Any, kind: Type, what: str) -> Any:
    """Checks that an array of that type can hold the number. A float may be rounded, but not to infinity."""
    number, own = flow.keep(number), scalars.type_of(number)
    message = f"{what} does not fit its array of {kind}"
    if kind.kind != "f":
        flow.check(scalars.is_outside(number, *kind.range), OverflowError, message)
    elif kind == ir.FLOAT32 and own.kind == "f" and own != ir.FLOAT32 and not flow.is_single:
        size = arithmetic.absolute(scalars.cast(number, ir.FLOAT))
        is_finite = scalars.compare("<", size, math.inf)
        flow.check(
            scalars.both(scalars.compare(">=", size, _ROUNDS_TO_INFINITY), is_finite), OverflowError, message
        )
    return number


def width_of(flow: Flow, value: Any, space: Any, what: str) -> int:
    """Gives the bytes that a string needs."""
    if isinstance(value := arrays.present(flow, value), Text) or not texts.is_text(value):
        raise Refusal(getattr(value, "reason", f"{what} must be a string, not {called(value)}"))
    if isinstance(value, Choice | Variant):
        return max(width_of(flow, each, space, what) for each in value.options)
    if isinstance(value, str):
        return len(value.encode())
    letters = getattr(space, "characters", "") or "a"
    return getattr(space, "max_length", _WIDTH_OF_BUILT) * max(len(each.encode()) for each in letters)


@dispatch.on(0)
def deliver_text(flow: Flow, value: Any, target: Array, what: str) -> None:
    arrays.fill(flow, target, 0)
    if isinstance(value := arrays.present(flow, value), Ref):
        flow.call(strings.encode, value, target)
        return
    options, index = (value.options, value.index) if isinstance(value, Choice) else ((value,), 0)
    width = max(1, *(len(each.encode()) for each in options))
    table = np.frombuffer(b"".join(each.encode().ljust(width, b"\0") for each in options), np.uint8)
    arrays.fill(
        flow, target.but(shape=(width,)), arrays.row(flow, arrays.view(flow, table.reshape(-1, width)), index)
    )


def entries_of(flow: Flow, value: Any) -> Any:
    """Gives a Dict for a dict in the arena whose keys are constants. Other values stay as they are."""
    if not (isinstance(value, Ref) and issubclass(real_class(value.kind), dict)):
        return value
    if variant := dispatch.by(flow, value, lambda kind: kind):
        return control.each(flow, variant, functools.partial(entries_of, flow))
    if hasattr(value.kind, "as_entries"):
        return flow.call(value.kind.as_entries, value)
    keys = words.only(flow, attributes.get(flow, value, "held_keys")).items
    flow.facts.consult(keys)
    if any(each.role is not Role.CONSTANT for each in keys.options):
        return Unusable("its keys depend on the game")

    def entry(key: Any) -> Any:
        found = flow.call(bool, comparing.contains(flow, value, key))
        return control.branch(flow, found, lambda: subscripts.get(flow, value, key), lambda: UNBOUND)

    return constants.followed_dict(flow, {each.kind: entry(each.kind) for each in keys.options})


@dispatch.on(0)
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


def in_row(row: str, part: packing.Part, home: Home) -> Array:
    """A part of a row of bytes that the C++ around the rules declares."""
    kind = numbers.type_for(part.dtype)
    return external(f"py::Part<{type_name(kind)}>({row}, {part.start})", kind, part.shape, home)


def parts_in(flow: Flow, value: Any, values: Values, what: str) -> Iterator[tuple[packing.Part, Any, str]]:
    """Takes a dict or a tuple apart. Each part comes with its name for messages."""
    for part in values.parts:
        yield part, part_at(flow, value, part.path, what), packing.spelled(what, part.path)


def part_at(flow: Flow, value: Any, path: packing.Path, what: str) -> Any:
    for depth, key in enumerate(path):
        if isinstance(held := arrays.contents(flow, value), Choice):
            is_there = all(isinstance(each, dict) and key in each for each in held.options)
        elif isinstance(held, Ref | Variant):
            is_there = True  # or else the game raises
        elif isinstance(held, Dict | dict):
            is_there = constants.entry(flow, held, key) is not UNBOUND
        else:
            length = len(held) if isinstance(held, tuple | list) else math.inf
            is_there = is_sequence(held) and isinstance(key, int) and key < length
        if not is_there:
            name = packing.spelled(what, path[:depth])
            raise Refusal(
                f"{name} must be a dict or a tuple with the part {key!r}, as its space is, not {called(held)}"
            )
        value = subscripts.get(flow, value, key)
    return value


def assembled(flow: Flow, values: Values, read: Callable[[packing.Part, arrays.Index], Any]) -> Any:
    """Does the reverse of `parts_in`, from a reader of each part's values."""
    assert values.stated is not None
    parts = (broadcasting.tabulate(flow, part.shape, functools.partial(read, part)) for part in values.parts)
    return packing.nested(values.stated, parts, functools.partial(constants.new_dict, flow))


def flat_place(flow: Flow, part: packing.Part, index: arrays.Index) -> Any:
    """Of one value of a part, among an action's."""
    model = external("", ir.INT, part.shape, Home.ARGUMENT)
    return arrays.address(flow, model.but(offset=part.start), index)
