"""A template is the variables and arrays that can hold any of a name's values."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from vecsim.translator.ir import Storage, Variable
from vecsim.translator.values.flow import Environment
from vecsim.translator.values.kinds import (
    BIRTH,
    Array,
    Birth,
    Choice,
    Entries,
    List,
    Maybe,
    Origin,
    Record,
    is_constant,
    is_number,
)

Case = tuple[Environment, Any]  # a value, and the environment that has its lists
Copy = tuple[Variable | Array, Any]


class TooNarrow(Exception):
    """The template cannot hold that value."""


def targets(template: Any) -> Iterator[Variable | Array]:
    waiting = [template]
    while waiting:
        if isinstance(part := waiting.pop(), (Variable, Array)):
            yield part
        waiting += reversed(parts_of(part))


def parts_of(template: Any) -> Sequence[Any]:
    if is_number(template):
        return ()
    match template:
        case Array():
            return template.shape[0], template.offset, *(template.blank or ())[:1]
        case Maybe():
            return template.is_there, template.value
        case Choice():
            return (template.index,)
        case Record(fields=fields) | Entries(fields=fields) | (dict() as fields):
            return tuple(fields.values())
    return template if isinstance(template, tuple) else ()


def births_in(value: Any) -> Iterator[Birth]:
    """Of the generators in it that are still local."""
    if isinstance(value, Record) and BIRTH in value.fields:
        yield from options_of(value.fields[BIRTH])
    elif isinstance(value, tuple | Record | Maybe):
        for part in parts_of(value):
            yield from births_in(part)


def leaves(template: Any) -> list[Variable | Storage]:
    return [home_of(target) for target in targets(template)]


def home_of(target: Variable | Array) -> Variable | Storage:
    return target.storage if isinstance(target, Array) else target


def fields_of(value: Any) -> tuple[type, tuple[Any, ...]] | None:
    if isinstance(value, Record):
        return value.kind, tuple(value.fields.values())
    if dataclasses.is_dataclass(value) and is_constant(value) and not isinstance(value, type):
        return type(value), tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    return (type(value), value) if isinstance(value, tuple) else None


def has_shared_rows(value: Any, origins: list[Origin]) -> bool:
    return len(set(origins)) < len(origins) or (
        isinstance(value, Array | List) and value.identity.has_shared_rows
    )


def options_of(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, Choice) else (value,)
