"""Finds a key that depends on the game among constant ones, in a table or by a binary search."""

import dataclasses
import enum
import functools
import math
import types
from collections.abc import Iterable, Mapping
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_generated
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of, member_of
from vecsim.translator.values.kinds import (
    TUPLE,
    Array,
    Choice,
    Maybe,
    Record,
    Ref,
    Variant,
    called,
    is_constant,
    is_number,
    least,
    most,
)
from vecsim.translator.values.numeric import arithmetic, arrays, guises, scalars
from vecsim.translator.values.species import real_class

_FEW = 4  # keys are compared one by one, which needs no memory
_SPARSEST = 8  # a table may have this many slots for each key
_LARGEST_CODE = 2**30
_PLAIN = (str, bytes, tuple, frozenset, enum.Enum, types.NoneType)


def require_hashable(flow: Flow, key: Any) -> None:
    for each in key.options if isinstance(key, Choice) else (key,):
        if isinstance(each, tuple) and not is_constant(each):
            for part in each:
                require_hashable(flow, part)
        elif is_constant(each):
            scalars.fold(flow, hash, each)
            if constants.shows_state(flow, each) and member_of(type(each), "__hash__") is not object.__hash__:
                raise Refusal(
                    f"the hash of {called(each)} may change as the game goes; use a number as the key"
                )
        elif guises.axisless(each):
            raise Refusal("this may be an array with no axes, which cannot be a key; use .item()")
        elif isinstance(each, Maybe | Variant):
            require_hashable(flow, each.value if isinstance(each, Maybe) else each.options)
        elif isinstance(each, Ref):
            if all(real_class(own.kind).__hash__ is None for own in each.species):
                raise Refusal(f"{called(each)} cannot be a key; make it a tuple")
        elif not isinstance(each, Scalar) and flow.call(type, arrays.present(flow, each)).__hash__ is None:
            raise Refusal(f"{called(each)} cannot be a key; make it a tuple")


def numbering(keys: Iterable[Any]) -> dict[Any, int]:
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}


def is_tabled(keys: Iterable[Any]) -> bool:
    """Whether `find` knows what they equal, without asking any method of the user's."""
    examples = dict(zip(map(type, keys := tuple(keys)), keys, strict=True))
    for kind, example in examples.items():
        method = member_of(kind, "__eq__")
        is_written = isinstance(method, types.FunctionType) and not is_generated(method)
        is_known = is_number(example) or isinstance(example, _PLAIN) or method is object.__eq__
        if is_written or kind.__hash__ is None or not (is_known or is_generated(method)):
            return False
    nested = {kind for kind in examples if issubclass(kind, tuple) or _compared(kind)}
    return not nested or is_tabled(part for key in keys if type(key) in nested for part in _parts(key))


def is_findable(key: Any) -> bool:
    if isinstance(key, Maybe):
        return is_findable(key.value)
    if isinstance(key, Choice) or is_constant(key):
        return is_tabled(key.options if isinstance(key, Choice) else (key,))
    if isinstance(key, Array):
        return key.is_fixed and set(key.kinds) == {TUPLE}
    if isinstance(key, tuple | Record):
        has_parts = _compared(class_of(key)) or member_of(class_of(key), "__eq__") is tuple.__eq__
        return bool(has_parts) and all(map(is_findable, _parts(key)))
    return isinstance(key, Scalar)


def _compared(kind: type) -> list[str]:
    """The fields that a dataclass's own `==` looks at."""
    return compared_fields(kind, "__eq__") if is_generated(member_of(kind, "__eq__")) else []


def compared_fields(kind: type, method: str) -> list[str]:
    author: Any = next(base for base in kind.__mro__ if method in vars(base))
    return [field.name for field in dataclasses.fields(author) if field.compare]


def _parts(key: Any) -> tuple[Any, ...]:
    if isinstance(key, tuple):
        return tuple.__getitem__(key, slice(None))
    held = key.fields.get if isinstance(key, Record) else functools.partial(getattr, key)
    return tuple(map(held, _compared(class_of(key))))


def find(flow: Flow, places: Mapping[Any, int], key: Any) -> Any:
    """The place that the key has, or -1. The key is findable, and the others are tabled."""
    if is_constant(key):
        return places.get(key, -1)
    if isinstance(key, Choice):
        return iteration.pick(flow, [places.get(option, -1) for option in key.options], key.index)
    if isinstance(key, Maybe):
        return control.branch(
            flow, key.is_there, lambda: find(flow, places, key.value), lambda: places.get(None, -1)
        )
    if isinstance(key, Scalar):
        return _among_numbers(flow, places, flow.keep(key))
    parts = iteration.unpack(flow, key) if isinstance(key, Array) else _parts(key)
    rows = {
        _parts(known): place
        for known, place in places.items()
        if (type(known) is key.kind if isinstance(key, Record) else isinstance(known, tuple))
    }
    return _among_rows(flow, {row: place for row, place in rows.items() if len(row) == len(parts)}, parts)


def _among_rows(flow: Flow, places: dict[tuple[Any, ...], int], parts: tuple[Any, ...]) -> Any:
    """Each part is a digit of one number. A part that no row has is the digit 0, which no row has either."""
    code, codes = 0, [0] * len(places)
    for part, column in zip(parts, zip(*places, strict=True), strict=False):
        base = len(digits := numbering(column)) + 1
        if max(codes) * base > _LARGEST_CODE:
            shorter = numbering(codes)
            code = arithmetic.binary(flow, "+", find(flow, shorter, code), 1)
            codes = [shorter[each] + 1 for each in codes]
        digit = arithmetic.binary(flow, "+", find(flow, digits, part), 1)
        code = flow.keep(arithmetic.binary(flow, "+", arithmetic.binary(flow, "*", code, base), digit))
        codes = [each * base + digits[item] + 1 for each, item in zip(codes, column, strict=True)]
    return find(flow, dict(zip(codes, places.values(), strict=True)), code)


def _among_numbers(flow: Flow, places: Mapping[Any, int], key: Scalar) -> Any:
    numbers = {known: place for known, place in places.items() if is_number(known) and known == known}
    if key.type.kind == "f":  # a hash tells a float32 from the double that `==` would round to it
        by_value = {float(known): place for known, place in numbers.items() if float(known) == known}
        return _searched(flow, by_value, flow.keep(scalars.cast(key, ir.FLOAT)))
    whole = {
        int(known): place for known, place in numbers.items() if abs(known) != math.inf and known % 1 == 0
    }
    whole = {known: place for known, place in whole.items() if least(key) <= known <= most(key)}
    low, high = min(whole, default=0), max(whole, default=0)
    slots = len(whole) if len(whole) <= _FEW else _SPARSEST * len(whole)
    if high - low >= slots or max(-low, high) > _LARGEST_CODE:
        return _searched(flow, whole, key)

    def from_table() -> Any:
        slot = arithmetic.binary(flow, "-", scalars.within(key, low, high), low)
        return iteration.pick(flow, [whole.get(known, -1) for known in range(low, high + 1)], slot)

    is_inside = scalars.both(scalars.compare(">=", key, low), scalars.compare("<=", key, high))
    return control.branch(flow, is_inside, from_table, lambda: -1)


def _searched(flow: Flow, places: Mapping[Any, int], key: Scalar) -> Any:
    """Every key takes the same steps, so that neighbouring games do not part."""
    known = tuple(sorted(places))
    if len(known) <= _FEW:
        place = -1
        for each in known:
            place = flow.keep(scalars.select(scalars.compare("==", key, each), places[each], place))
        return place
    table, slot, count = arrays.view(flow, known), 0, len(known)
    while count > 1:
        probe = flow.keep(arithmetic.binary(flow, "+", slot, count // 2))
        is_beyond = scalars.compare("<=", arrays.row(flow, table, probe), key)
        slot, count = flow.keep(scalars.select(is_beyond, probe, slot)), count - count // 2
    is_there = scalars.compare("==", arrays.row(flow, table, slot), key)
    return flow.keep(scalars.select(is_there, iteration.pick(flow, [*map(places.get, known)], slot), -1))
