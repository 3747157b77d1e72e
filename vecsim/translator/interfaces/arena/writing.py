"""From Python's own objects to the bytes of one game's arena.

Every word is written here, and only for a species that its slot may hold. So whatever a file or a caller
gives, no handle can lead astray.
"""

import collections
import functools
import itertools
import reprlib
import types
from collections.abc import Hashable
from typing import Any

import numpy as np

from vecsim.translator.cpp.objects import ITEMS_AT, LENGTH_AT, UNIT
from vecsim.translator.interfaces.arena import choices
from vecsim.translator.interfaces.arena.choices import Fit, Pair
from vecsim.translator.interfaces.arena.reading import METHODS, PARTS, Graph, Lapsed, Scope
from vecsim.translator.interfaces.arena.schema import (
    FIRST_PLACE,
    HEAD,
    IMAGE,
    Cell,
    Kind,
    Number,
    Schema,
    Shape,
)
from vecsim.translator.interfaces.layout import OutsideRanges
from vecsim.translator.ir.arena import BLANK, MOST_ITEMS, SOUND, SPECIES_BITS
from vecsim.translator.library.prelude.arena import dicts, hashing, sets
from vecsim.translator.source.copying import attributes_of
from vecsim.translator.types.machine import LONG
from vecsim.translator.types.numbers import INT, STORED
from vecsim.translator.values.arena.products import Modelled, Viewed, key_of
from vecsim.translator.values.arena.sequences import ANY_LENGTH
from vecsim.translator.values.escaping import numbers_of
from vecsim.translator.values.heap import root_of
from vecsim.translator.values.kinds import UNBOUND, Text, Unusable
from vecsim.translator.values.numeric.tables import is_plain_number
from vecsim.translator.values.species import Role, real_class

_MOST_TRIES = 1000


class Misfit(ValueError):
    """The compiled rules have no room for a value of that kind there."""


def write(schema: Schema, graph: Graph, is_exact: bool = True) -> dict[str, Any]:
    """Gives the members of the state. Unless `is_exact`, a number may take another type that holds it.

    It may raise OutsideRanges.
    """
    try:
        return _Writer(schema, graph, is_exact, False).members
    except Misfit:
        writer = _Writer(schema, graph, is_exact, True)
    raise OutsideRanges({**schema.asked, **writer.wider})


class _Writer:
    """It first finds a species for each object. With `may_widen`, it only notes what is out of range."""

    def __init__(self, schema: Schema, graph: Graph, is_exact: bool, may_widen: bool) -> None:
        self._schema, self._kinds, self._graph = schema, schema.kinds, graph
        self._is_exact, self._may_widen = is_exact, may_widen
        self._constants = {
            key_of(each.kind): number for number, each in self._kinds.items() if each.role is Role.CONSTANT
        }
        self._contents: dict[Pair, list[tuple[Shape, int, list[Fit]]] | None] = {}
        self._objects: dict[int, Any] = {}
        self._new: list[Pair] = []
        self._parts_of: dict[
            Hashable, dict[str, Any]
        ] = {}  # so that each species sees the same lists of a model
        self.wider: dict[str, tuple[int, int]] = {}
        tops = {  # Another translation may have found that the rules leave an attribute as it was.
            path: self._fits(each.shape, graph.values.get(path, each.first))
            for path, each in schema.pinned.items()
        }
        for pair in self._new:
            self._contents[pair] = self._opened(self._objects[pair[0]], self._kinds[pair[1]])
        self._bytes, self.members = bytearray(), dict[str, Any]()
        if graph.status != BLANK:
            self._choose(tops)
        if len(self._bytes) > MOST_ITEMS:
            raise ValueError("the objects of a game may take 1 MB, and these take more")
        head = np.array([(len(self._bytes), 0, 0, graph.status)], HEAD)
        self.members[IMAGE] = np.frombuffer(head.tobytes() + self._bytes, np.uint32)

    # Finding the ways

    def _fits(self, shape: Shape, value: Any) -> list[Fit]:
        own = self._graph.constants.get(id(value), self._constants.get(key_of(value)))
        own = self._constants.get(key_of(UNBOUND)) if value is UNBOUND else own
        found = []
        for number, held in shape.options.items():
            kind = self._kinds[number]
            if kind.role is Role.CONSTANT:
                is_unknown = (
                    isinstance(kind.kind, Text | Unusable) and isinstance(value, str) and value == "?"
                )
                found += [Fit(number, value)] * (number == own or is_unknown)
            elif kind.role is Role.NUMBER:
                found += [Fit(number, value)] * (self._case_for(held, value) is not None)
            elif kind.role is Role.PRODUCT and (parts := self._parts(kind, number == own, value)) is not None:
                found.append(Fit(number, value, tuple(map(self._fits, held or (), parts))))
            elif (
                kind.role is Role.OBJECT
                and _is_of(kind, value)
                and (own is None or isinstance(value, str | tuple))
            ):
                if (pair := (id(value), number)) not in self._contents:
                    self._contents[pair], self._objects[id(value)] = None, value
                    self._new.append(pair)
                found.append(Fit(number, value, is_object=True))
        return [each for each in found if self._has_all_of(self._kinds[each.number], value)] or found

    def _has_all_of(self, kind: Kind, value: Any) -> bool:
        """Objects of one class may differ in their attributes, and a species with too few would lose some."""
        is_plain = kind.role is Role.OBJECT and real_class(kind.kind) is kind.kind and not kind.items
        return not is_plain or attributes_of(value).keys() <= kind.fields.keys()

    def _case_for(self, number: Number, value: Any) -> Any:
        """Gives the type in which the slot holds it, or None."""
        if not (is_plain_number(value) or (number.enum and isinstance(value, number.enum))):
            return None
        own = [
            each for each in number.type.cases if each.python_class is (int if number.enum else type(value))
        ]
        others = (
            ()
            if self._is_exact and not (number.tag is None and number.type.is_union)
            else number.type.cases[::-1]
        )
        case = next((each for each in (*own, *others) if _holds(each, value)), None)
        is_constant = number.constant is not None
        limits = [
            each
            for each in (number.ends, number.value and number.value.accepts)
            if each and case and case.kind != "f"
        ]
        is_inside = (
            repr(case.python_class(value)) == repr(number.constant)
            if case and is_constant
            else all(low <= value <= high for low, high in limits)
        )
        return case if is_inside or self._may_widen else None

    def _parts(self, kind: Kind, is_named: bool, value: Any) -> list[Any] | None:
        if isinstance(kind.more, Modelled):
            age = self._graph.values.get(kind.more.age, np.int32(0))
            return [age] if is_named else [age - 1] if isinstance(value, Lapsed) else None
        if kind.kind is types.MethodType:
            return [value.__self__] if isinstance(value, METHODS) and value.__name__ == kind.more else None
        if type(value) is not real_class(kind.kind):
            return None
        if isinstance(value, functools.partial):
            return [value.func, value.args, (*value.keywords.items(),)]
        if kind.kind is np.ndarray:
            return _parts_of_array(value, kind.more)
        if kind.kind is types.FunctionType:
            label, parts = vars(value).get(PARTS, (None, None))
            return parts if label == kind.label else None
        if isinstance(value, tuple):
            return [*value] if len(value) == len(kind.names) else None
        return [getattr(value, name, UNBOUND) for name in kind.names]

    def _opened(self, value: Any, kind: Kind) -> list[tuple[Shape, int, list[Fit]]] | None:
        """Gives each slot of the object, with the index of its item and the ways of what it is to hold."""
        if isinstance(kind.items, Number):
            ends = (value.min(), value.max()) if value.size else ()
            return [] if all(self._case_for(kind.items._replace(tag=None), each) for each in ends) else None
        if kind.items:
            low, high = kind.lengths or (0, MOST_ITEMS)
            items = [*map(ord, value)] if isinstance(value, str) else value
            is_inside = low <= len(items) <= high or self._may_widen
            return (
                [(kind.items, index, self._fits(kind.items, each)) for index, each in enumerate(items)]
                if is_inside
                else None
            )
        if (key := (id(value), kind.kind)) not in self._parts_of:
            self._parts_of[key] = self._attributes(value, kind)
        attributes = self._parts_of[key]
        return [
            (shape, 0, self._fits(shape, attributes.get(name, UNBOUND)))
            for name, shape in kind.fields.items()
        ]

    def _attributes(self, value: Any, kind: Kind) -> dict[str, Any]:
        """Gives those of its model, if any. The rules find the keys' hashes when they next need them."""
        if issubclass(kind.kind, dicts.Fixed):
            return {name: value[key] for key, name in kind.kind.NAMES.items()}
        if isinstance(value, itertools.count):
            return dict(zip(("value", "step"), numbers_of(value), strict=True))
        if isinstance(value, collections.deque):
            return {"held": [*value], "spare": 0, "changes": 0, "maxlen": value.maxlen}
        if isinstance(value, dict):
            table = [dicts.STALE * bool(value), *[0] * ((8 << (len(value) // 4).bit_length()) - 1)]
            own: dict[str, Any] = {
                "held_keys": [*value],
                "held_values": [*value.values()],
                "digests": [0] * len(value),
                "table": table,
            }
            return own | {
                "size": len(value),
                "changes": 0,
                "default_factory": getattr(value, "default_factory", None),
            }
        if not isinstance(value, set | frozenset):
            return attributes_of(value)
        known = self._graph.orders.get(id(value))
        keys, spots, finger = (
            known[1] if known and {*known[1].keys} == value else sets.FrozenSet.table_of(value)
        )
        digests = [hashing.digest(hashing.hash_of(each)[0]) if spots else 0 for each in keys]
        table = [*spots] or [
            sets.STALE,
            *range(1, len(keys) + 1),
            *[0] * ((8 << (len(keys) // 4).bit_length()) - len(keys) - 1),
        ]
        own = {
            "held_keys": [*keys],
            "digests": digests,
            "table": table,
            "size": len(keys),
            "finger": finger,
        }
        return own | {"fill": len(table) - table.count(0) - (not spots), "is_ordered": bool(spots)}

    # Choosing among them

    def _choose(self, tops: dict[str, list[Fit]]) -> None:
        """Searches for species that suit all who share an object. The first try nearly always does."""
        tries = [choices.Choices.of(self._contents, self._objects)]
        for _ in range(_MOST_TRIES):
            self._choices = own = tries.pop()
            needed = {path: ways for path, ways in tops.items() if self._is_needed(path)}
            own.narrow([*needed.values()])
            misfits = [path for path, ways in needed.items() if not own.open_of(ways)]
            if not misfits:
                self._emit(tops)
                if not self._clashes:
                    return
                tries += own.ways_past(self._clashes)
            if not tries:
                break
        path = (misfits or [*needed])[0]
        raise Misfit(
            f"`{path}` is compiled for the values that the rules give it, "
            f"and not for {_short(self._graph.values.get(path, UNBOUND))}"
        )

    def _is_needed(self, path: str) -> bool:
        return self._graph.status == SOUND or self._schema.pinned[path].lasts

    def _emit(self, tops: dict[str, list[Fit]]) -> None:
        self._bytes, self._words = bytearray(FIRST_PLACE), dict[int, int]()
        self._waiting: list[tuple[Pair, int]] = []
        self._clashes: dict[int, int] = {}  # the species that an object got, before another slot wanted it
        for path, ways in tops.items():
            self._put(self._schema.pinned[path].shape, (0, 0), ways)
        for pair, place in self._waiting:
            for shape, index, ways in self._contents[pair] or ():
                self._put(shape, (place, index), ways)

    def _put(self, shape: Shape, owner: tuple[int, int], ways: list[Fit]) -> None:
        if not (ways := self._choices.open_of(ways)):  # The next `reset` assigns it.
            return
        taken = self._words.get(id(ways[0].value), -1) % 2**SPECIES_BITS
        fit = next((each for each in ways if each.number == taken), ways[0])
        word, kind, held = fit.number, self._kinds[fit.number], shape.options[fit.number]
        if kind.role is Role.OBJECT:
            word = self._word_for(fit, {each.number for each in ways})
        elif kind.role is Role.NUMBER:
            self._put_number(held, owner, fit.value, shape.name)
        for part, own in zip(held if fit.parts else (), fit.parts, strict=True):
            self._put(part, owner, own)
        self._set(shape.word, owner, word)

    def _word_for(self, fit: Fit, numbers: set[int]) -> int:
        kind, value = self._kinds[fit.number], fit.value
        if (word := self._words.get(id(value))) is not None and word % 2**SPECIES_BITS in numbers:
            return word
        if word is not None and not isinstance(value, str | tuple):
            self._clashes[id(value)] = word % 2**SPECIES_BITS
            return 0
        count = 0 if not kind.items else len(value)
        word = place = self._make(fit.number, kind.bytes) if kind.buffer or not kind.items else 0
        if kind.items:
            place = self._make(
                kind.buffer[0] if kind.buffer else fit.number,
                ITEMS_AT + (count + 1) * kind.item_bytes,
                count,
                kind.item_bytes,
            )
            word = word or place
            self.wider |= (
                {}
                if not kind.lengths or kind.lengths[0] <= count <= kind.lengths[1]
                else {ANY_LENGTH: (0, 0)}
            )
        if kind.buffer:
            self._set(Cell(LENGTH_AT, np.dtype("u4"), ""), (_place_of(word), 0), count)
            self._set(kind.buffer[1], (_place_of(word), 0), place)
        for index, each in enumerate(value if isinstance(kind.items, Number) else ()):
            self._put_number(kind.items, (_place_of(place), index), each, "")  # type: ignore[arg-type]
        self._waiting.append(((id(value), fit.number), _place_of(place)))
        self._words[id(value)] = word
        return word

    def _make(self, number: int, size: int, count: int = 0, item_bytes: int = 0) -> int:
        if not size:
            return number
        place, size = len(self._bytes), size - item_bytes
        self._bytes += np.array([number, count], np.uint32).tobytes().ljust(size + -size % UNIT, b"\0")
        return place // UNIT << SPECIES_BITS | number

    def _put_number(self, number: Number, owner: tuple[int, int], value: Any, name: str) -> None:
        case = self._case_for(number, value)
        if self._may_widen and self._case_inside(number, value) is None:
            for key in {name, *([number.value.name] if number.value else [])}:
                low, high = self.wider.get(key, self._schema.asked.get(key, (0, 0)))
                size = 2 ** max(abs(int(value)).bit_length() + 1, 7) if case.kind != "f" else 0
                self.wider[key] = (
                    min(low, max(-size * (value < 0), STORED[0])),
                    max(high, min(size, STORED[1] if value >= 2**63 else 2**63 - 1)),
                )
        elif not self._may_widen:
            self._set(number.value, owner, case.python_class(value))
            self._set(number.tag, owner, case.tag)

    def _case_inside(self, number: Number, value: Any) -> Any:
        self._may_widen = False
        try:
            return self._case_for(number, value)
        finally:
            self._may_widen = True

    def _set(self, cell: Cell | None, owner: tuple[int, int], value: Any) -> None:
        if cell and isinstance(cell.at, str):
            self.members[cell.at] = value
        elif cell:
            start = owner[0] + int(cell.at) + owner[1] * cell.stride
            held = (
                int(value).to_bytes(12, "little", signed=True)
                if cell.dtype == LONG.dtype
                else np.array(value).astype(cell.dtype).tobytes()
            )
            self._bytes[start : start + len(held)] = held


def _place_of(word: int) -> int:
    return (word >> SPECIES_BITS) * UNIT


def _holds(case: Any, value: Any) -> bool:
    if case.kind == "f":
        return bool(value != value or case.python_class(value) == value)
    low, high = STORED if case == INT else case.range
    return bool(value == value and low <= value <= high and value == int(value))


def _is_of(kind: Kind, value: Any) -> bool:
    wanted: Any = Scope if kind.kind is types.CellType else real_class(kind.kind)
    if type(value) is not wanted:
        return False
    if isinstance(kind.items, Number):
        return value.ndim == 1 and value.dtype in [each.dtype for each in kind.items.type.cases]
    return not issubclass(kind.kind, dicts.Fixed) or [*value] == [*kind.kind.NAMES]


def _parts_of_array(view: Any, viewed: Viewed) -> list[Any] | None:
    if viewed.blank is None:
        return _parts_of_view(view, viewed.strides, viewed.type)
    if is_blank := (view.dtype, view.ndim, view.size) == (viewed.blank.dtype, viewed.blank.ndim, 0):
        view = np.empty(
            view.shape if view.ndim == len(viewed.strides) else viewed.blank_shape, viewed.type.dtype
        )
    parts = _parts_of_view(view, viewed.strides, viewed.type)
    return parts and [*parts, is_blank]


def _parts_of_view(view: Any, strides: tuple[int, ...], kind: Any) -> list[Any] | None:
    """An array that does not lie as the rules' own would is copied into one that does."""
    if view.ndim != len(strides) or view.dtype not in [each.dtype for each in kind.cases]:
        return None
    base, size = root_of(view), view.itemsize
    is_alike = all(
        own == each * size or extent < 2
        for own, each, extent in zip(view.strides, strides, view.shape, strict=True)
    )
    if (
        is_alike
        and base.ndim == 1
        and base.dtype == view.dtype
        and base.flags.c_contiguous
        and not kind.is_union
    ):
        return [
            base,
            (view.ctypes.data - base.ctypes.data) // size if view.size else 0,
            not view.flags.writeable,
            *view.shape,
        ]
    if min(strides) < 0:
        return None
    base = np.zeros(max(map(int.__mul__, view.shape, strides)) + kind.is_union, view.dtype)
    try:
        (copy := np.ndarray(view.shape, view.dtype, base, 0, [each * size for each in strides]))[...] = view
    except (TypeError, ValueError):
        return None
    return (
        [base, 0, not view.flags.writeable, *view.shape]
        if np.array_equal(copy, view, equal_nan=view.dtype.kind == "f")
        else None
    )


def _short(value: Any) -> str:
    return "being unset" if value is UNBOUND else reprlib.repr(value)
