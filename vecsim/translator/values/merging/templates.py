"""A template is the variables and arrays that can hold any of a name's values."""

from collections.abc import Iterator, Sequence
from typing import Any

from vecsim.translator.ir import Storage, Variable
from vecsim.translator.values.flow import Environment
from vecsim.translator.values.kinds import (
    BIRTH,
    Array,
    Birth,
    Choice,
    Closure,
    Entries,
    List,
    Maybe,
    Method,
    Origin,
    Record,
    Ref,
    Variant,
    is_number,
)

Case = tuple[Environment, Any]  # a value, and the environment that has its lists
Copy = tuple[Variable | Array, Any]


class TooNarrow(Exception):
    """The template cannot hold that value."""


def targets(template: Any) -> Iterator[Variable | Array]:
    waiting = [template]
    while waiting:
        if isinstance(part := waiting.pop(), Variable) or (isinstance(part, Array) and not part.owner):
            yield part
        waiting += reversed(parts_of(part))


def parts_of(template: Any) -> Sequence[Any]:
    if is_number(template):
        return ()
    match template:
        case Array(owner=Ref() as owner):
            is_blank = (template.blank or ())[:1]
            return owner, template.identity.is_shared, template.offset, *template.shape, *is_blank
        case Ref():
            return (template.word,)
        case Variant():
            return template.index, *template.options
        case Method():
            return (template.receiver,)
        case Closure():
            return *template.scopes, *template.defaults.values()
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


def has_shared_rows(value: Any, origins: list[Origin]) -> bool:
    return len(set(origins)) < len(origins) or (
        isinstance(value, Array | List) and value.identity.has_shared_rows
    )


def options_of(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, Choice) else (value,)
