"""How a game's attributes lie in its State, and the way between their values and its words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.ir import Type
from vecsim.translator.values.kinds import Route

Ranges = Mapping[str, tuple[int, int]]  # the least and the greatest value, by member
Members = dict[str, NDArray[Any]]  # the values of some games, with a row for each


class OutsideRanges(Exception):
    """The values are of the right types, and fit once the game is translated again with `ranges`."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges


class Field(NamedTuple):
    """A member of the State: a number, or an array that Python may have as lists or tuples."""

    name: str
    type: Type
    shape: tuple[int, ...] = ()
    kinds: str = ""


class Optional(NamedTuple):
    is_there: Field
    value: Any
    is_unset: bool  # when it is not there; otherwise it is None


class OneOf(NamedTuple):
    place: Field
    options: tuple[Any, ...]


class Parts(NamedTuple):
    """A tuple or a frozen dataclass."""

    kind: type
    parts: dict[Any, Any]


class Attribute(NamedTuple):
    route: Route
    layout: Any  # one of the four above, or None if it is only ever None


class Layout(NamedTuple):
    dtype: np.dtype[Any]  # of the State
    attributes: dict[str, Attribute]
    members: list[str]  # their C++
    conditions: list[str]  # that a State from outside must meet
    fields: dict[str, Field]

    def values(self, words: NDArray[Any]) -> Members:
        """Each member has its type's dtype, whatever its width. An int that passes int64 makes it object."""
        states = np.ascontiguousarray(words).view(self.dtype)[:, 0]
        return {name: states[name].copy() for name in self.fields}

    def words(self, values: Mapping[str, NDArray[Any]], games: int) -> NDArray[np.uint32]:
        """Raises OutsideRanges, or a ValueError for what a member's type cannot hold."""
        states = np.zeros(games, self.dtype)
        for name in self.fields:
            states[name] = values[name]
        return states.view(np.uint32).reshape(games, -1)
