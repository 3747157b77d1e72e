"""Describes a compiled arena to the host. It holds nothing of the translation but the user's own objects."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.ir import Type
from vecsim.translator.values.kinds import Route
from vecsim.translator.values.species import Role

IMAGE = "the arena"  # among a state's members: its head, and then its bytes
HEAD = np.dtype([(name, "u4") for name in ("top", "due", "serial", "status")])
FIRST_PLACE = 16  # as in cpp/runtime/collector.h


class Cell(NamedTuple):
    """One number: a member of the State, or a field or an item at an offset."""

    at: str | int
    dtype: np.dtype[Any]
    name: str  # by which it is asked to hold more
    stride: int = 0
    accepts: tuple[int, int] | None = None


class Number(NamedTuple):
    type: Type
    value: Cell | None  # It has none if it is always the constant.
    tag: Cell | None
    constant: Any = None
    ends: tuple[int, int] | None = None
    enum: Any = None


class Shape(NamedTuple):
    """Of a slot. Each option is the number of a species, with a Number, a Shape for each part, or None."""

    name: str
    word: Cell | None
    options: dict[int, Any]


class Kind(NamedTuple):
    """Of a species."""

    role: Role
    kind: Any
    label: str  # that a file knows it by
    more: Any = None  # as a Mould's
    names: tuple[str, ...] = ()
    fields: Mapping[str, Shape] = {}
    items: Shape | Number | None = None
    lengths: tuple[int, int] | None = None
    buffer: tuple[int, Cell] | None = None  # its species, and the field that leads to it
    serial: Cell | None = None
    bytes: int = 0  # It is 0 if one word stands for all.
    item_bytes: int = 0


class Pinned(NamedTuple):
    route: Route
    shape: Shape
    lasts: bool
    first: Any  # what `__init__` left
    original: Any = None  # if it leads to the game's own of a container that `__init__` left


class Schema(NamedTuple):
    kinds: dict[int, Kind]
    pinned: dict[str, Pinned]  # by path
    asked: Mapping[str, tuple[int, int]]

    def follow(self, copies: Mapping[int, Any]) -> None:
        """From now on it describes a copy of the game. `copies` is by the ids of the game's own objects."""
        for number, each in self.kinds.items():
            self.kinds[number] = each._replace(kind=copies.get(id(each.kind), each.kind))
        for path, (route, shape, lasts, *own) in self.pinned.items():
            self.pinned[path] = Pinned(route, shape, lasts, *(copies.get(id(each), each) for each in own))


class Held(NamedTuple):
    """The layout of a pinned attribute, or of one that holds for good what has moved into the arena."""

    schema: Schema
    path: str  # among the pinned. It is empty if no one of those is the whole value.
