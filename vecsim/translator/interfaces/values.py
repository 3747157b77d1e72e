"""From the members of one game's state to Python's own objects."""

import collections
import types
from collections.abc import Mapping
from typing import Any

from vecsim.translator.interfaces.layout import Field, OneOf, Optional, Parts
from vecsim.translator.library.prelude import containers
from vecsim.translator.types.numbers import TAGGED
from vecsim.translator.values.kinds import LIST, TUPLE, UNBOUND

State = Mapping[str, Any]  # the value of each member in one game
# Without an arena, the state holds these records in place of Python's own.
CONTAINERS: dict[type, Any] = {
    containers.Set: set,
    containers.FrozenSet: frozenset,
    containers.Deque: collections.deque,
}


def value_of(layout: Any, state: State, copies: Mapping[int, Any] = types.MappingProxyType({})) -> Any:
    """`copies` has the objects that stand for the game's own, by the ids of those."""
    match layout:
        case Field(name=name, tag=tag):
            return _nested(layout, layout.kinds, state[name], tag and state[tag])
        case OneOf(place, options):
            return copies.get(id(option := options[state[place.name]]), option)
        case Optional(is_there, value, is_unset):
            return value_of(value, state, copies) if state[is_there.name] else UNBOUND if is_unset else None
        case Parts(kind, parts):
            values = {key: value_of(part, state, copies) for key, part in parts.items()}
            if kind is containers.Deque:
                return collections.deque(values["items"], values["maxlen"])
            if kind in CONTAINERS:
                return CONTAINERS[kind](values["members"])
            if kind is dict:
                return {key: value for key, value in values.items() if value is not UNBOUND}
            return (
                tuple.__new__(kind, values.values()) if issubclass(kind, tuple) else record_of(kind, values)
            )
    return None


def record_of(kind: type, fields: Mapping[str, Any]) -> Any:
    record: object = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def _nested(field: Field, kinds: str, values: Any, tags: Any) -> Any:
    if not kinds:
        return field.number(values, {field.tag: tags} if field.tag else {})
    if kinds[0] not in (LIST, TUPLE):
        is_tagged = field.tag and values.size
        return values.astype(TAGGED[tags.flat[0]].dtype if is_tagged else values.dtype)
    rows = zip(values, tags if field.tag else values, strict=True)
    items = [_nested(field, kinds[1:], *row) for row in rows]
    return items if kinds[0] == LIST else tuple(items)
