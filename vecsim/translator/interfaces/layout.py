"""How a game's attributes lie in its State, and the way between their values and its words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.interfaces.arena.schema import IMAGE, Schema
from vecsim.translator.types.machine import LONG
from vecsim.translator.types.numbers import INT, INT64, STORED, TAGGED, Type
from vecsim.translator.values.heap import Proxy
from vecsim.translator.values.kinds import Apart, Route

Ranges = Mapping[str, tuple[int, int]]  # the least and the greatest value, by member
Members = dict[str, NDArray[Any]]  # the values of some games, with a row for each

_ANY_FLOAT = (-1, 1)  # For floats, any range but (0, 0) says this.


class OutsideRanges(Exception):
    """The values are of the right types, and fit once the game is translated again with `ranges`."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges


class Field(NamedTuple):
    """A member of the State: a number, or an array that Python may have as lists or tuples."""

    name: str
    type: Type  # of its values, whatever their width in the State
    shape: tuple[int, ...] = ()
    kinds: str = ""
    accepts: tuple[int, int] | None = None  # if the compiled rules rely on a range
    cases: tuple[Type, ...] = ()  # if its type depends on the game
    tag: str | None = None  # the member that names the case, unless nothing reads that
    is_tag: bool = False
    enum: Any = None  # of which every value is a member

    def number(self, value: Any, members: Mapping[str, Any]) -> Any:
        """Gives Python's object for it, in one game."""
        if self.enum:
            return self.enum(self.type.python_class(value))
        case = TAGGED[members[self.tag]] if self.tag else self.cases[-1] if self.cases else self.type
        return (
            case.python_class(value)
            if _holds(case, np.asarray(value)) and case.kind >= "f"
            else self.type.python_class(value)
        )


class Optional(NamedTuple):
    is_there: Field
    value: Any
    is_unset: bool  # when it is not there; otherwise it is None


class OneOf(NamedTuple):
    place: Field
    options: tuple[Any, ...]
    are_combined: bool | None = None  # of flags that the rules make: whether they do so by combining them


class Parts(NamedTuple):
    """A tuple, a dict or a frozen dataclass."""

    kind: type
    parts: dict[Any, Any]


class Attribute(NamedTuple):
    route: Route
    layout: Any  # one of the four above, or None if it is only ever None
    lasts: bool = False  # beyond an episode

    @property
    def is_apart(self) -> bool:
        """Says whether it belongs to a proxy's model, at which its route then starts."""
        return isinstance(self.route[0][1], Apart)


class Room(NamedTuple):
    """The State, or the part of an Env's Memory that lasts."""

    members: list[str]  # their C++
    size: int
    chance: int  # the bytes of the generators, which come first


class Layout(NamedTuple):
    dtype: np.dtype[Any]  # of the two rooms, end to end
    attributes: dict[str, Attribute]
    state: Room
    memory: Room
    proxies: tuple[Proxy, ...]
    conditions: list[str]  # that a State from outside must meet
    fields: dict[str, Field]
    asked: Ranges  # what the translation was asked to hold
    schema: Schema | None = None  # of its arena, whose image then follows the two rooms

    @property
    def generators(self) -> list[Apart]:
        return [each.name for each in self.proxies if hasattr(each.model, "rekey")]

    def values(self, words: NDArray[Any]) -> Members:
        """Each member has its type's dtype, whatever its width. An int that passes int64 makes it object."""
        own, images = np.split(words, [self.dtype.itemsize // 4], axis=1)
        states = np.ascontiguousarray(own).view(self.dtype)[:, 0]
        members = {name: _read(states[name], field.type) for name, field in self.fields.items()}
        return members | {IMAGE: images} if self.schema else members

    def words(self, values: Mapping[str, NDArray[Any]], games: int) -> NDArray[np.uint32]:
        """Raises OutsideRanges, or a ValueError for what a member's type cannot hold."""
        states, wider = np.zeros(games, self.dtype), {}
        for name, field in self.fields.items():
            if field.is_tag:
                continue
            given = _checked(field, np.asarray(values[name]))
            if field.accepts and field.type.kind == "f":  # The rules give it only small whole numbers.
                if not _are_bytes(given):
                    wider[name] = _ANY_FLOAT
                    continue
            elif field.accepts and given.size:
                ends = min(int(given.min()), field.accepts[0]), max(int(given.max()), field.accepts[1])
                if ends != field.accepts:
                    wider[name] = _roomy(field, ends, self.asked.get(name, (0, 0)))
                    continue
            _write(states[name], given)
            if field.tag:
                states[field.tag] = _tags(field, given, values.get(field.tag))
        if wider:
            raise OutsideRanges({**self.asked, **wider})
        own = states.view(np.uint32).reshape(games, self.dtype.itemsize // 4)
        return np.hstack([own, values[IMAGE]]) if self.schema else own


def _are_bytes(floats: NDArray[Any]) -> bool:
    with np.errstate(invalid="ignore"):
        return floats.astype(np.int8).astype(floats.dtype).tobytes() == floats.tobytes()


def _read(member: NDArray[Any], kind: Type) -> NDArray[Any]:
    if member.dtype == LONG.dtype:
        bits, is_negative = member["high"].astype(np.uint64) << 32 | member["low"], member["sign"] < 0
    elif member.dtype == np.uint64 and kind == INT:
        bits, is_negative = member, np.zeros(member.shape, bool)
    else:
        return member.astype(kind.dtype)
    signed: NDArray[Any] = bits.astype(np.int64)
    if ((signed < 0) == is_negative).all():
        return signed
    return np.where(is_negative, signed.astype(object), bits.astype(object))


def _write(member: NDArray[Any], values: NDArray[Any]) -> None:
    if member.dtype == LONG.dtype:
        exact = values if values.dtype.kind == "O" or values.dtype == np.uint64 else values.astype(np.int64)
        member["low"], member["high"] = exact & 0xFFFFFFFF, exact >> 32 & 0xFFFFFFFF
        member["sign"] = np.where(exact < 0, -1, 0)
    else:
        member[...] = values


def _checked(field: Field, given: NDArray[Any]) -> NDArray[Any]:
    """Gives values that convert to the member without loss, but for the rounding of a float."""
    kind, problem = field.type, f"{field.name} has a value that {field.type} cannot hold"
    if given.dtype.kind not in "biufO":
        raise ValueError(problem)
    if kind.kind == "f":
        with np.errstate(over="ignore"):
            rounded = given.astype(kind.dtype)
        if (np.isinf(rounded) != np.isinf(given.astype(float))).any():
            raise ValueError(problem)
        return rounded
    if given.dtype.kind == "f":
        if not (np.isfinite(given) & (np.trunc(given) == given)).all():
            raise ValueError(problem)
        given = np.vectorize(int, [object])(given)
    low, high = _limits(field)
    if given.size and not low <= int(given.min()) <= int(given.max()) <= high:
        raise ValueError(problem)
    return given


def _limits(field: Field) -> tuple[int, int]:
    ranges = [STORED if case == INT else case.range for case in field.cases or (field.type,)]
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _roomy(field: Field, ends: tuple[int, int], asked: tuple[int, int]) -> tuple[int, int]:
    """Gives the next whole number of bytes, so that a sweep of values does not compile at each."""
    assert field.accepts

    def beyond(size: int) -> int:
        return next(most for most in (2**7, 2**15, 2**31, -INT64.range[0], 2**64) if size < most) - 1

    (low, high), (least, most) = ends, _limits(field)
    return (
        max(least, ~beyond(~low)) if low < field.accepts[0] else asked[0],
        min(most, beyond(high)) if high > field.accepts[1] else asked[1],
    )


def _tags(field: Field, values: NDArray[Any], given: NDArray[Any] | None) -> NDArray[np.uint8]:
    """A value keeps the type that is given if that holds it. Otherwise it takes the last that does."""
    holds = {case: _holds(case, values) for case in field.cases}
    tags = np.full(values.shape, field.cases[-1].tag, np.uint8)
    for case, fits in holds.items():
        tags[fits] = case.tag
    for case, fits in holds.items() if given is not None else ():
        tags[fits & (given == case.tag)] = case.tag
    return tags


def _holds(case: Type, values: NDArray[Any]) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        if case.kind == "f":
            return np.asarray((values.astype(case.dtype) == values) | (values != values), bool)
        low, high = STORED if case == INT else case.range
        return np.asarray((values // 1 == values) & (low <= values) & (values <= high), bool)
