"""From the bytes of one game's arena to Python's own objects."""

import collections
import functools
import itertools
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vecsim.translator.cpp.objects import LENGTH_AT, UNIT
from vecsim.translator.interfaces.arena.schema import HEAD, IMAGE, Cell, Kind, Number, Schema, Shape
from vecsim.translator.ir.arena import BLANK, SPECIES_BITS
from vecsim.translator.library.prelude.arena import dicts, sets
from vecsim.translator.source import parsing
from vecsim.translator.types.machine import LONG
from vecsim.translator.types.numbers import TAGGED
from vecsim.translator.values.arena.products import Modelled
from vecsim.translator.values.heap import member_of, own_attributes
from vecsim.translator.values.kinds import UNBOUND, Text, Unusable
from vecsim.translator.values.species import Role, real_class

PARTS = "its parts in the arena"  # an attribute of a function that the rules have made
METHODS = (types.MethodType, types.BuiltinMethodType)
Owner = tuple[int, int]  # the place of an object, and the index of an item


class Scope:
    """Holds the variables that a function shares with its maker."""


class Lapsed:
    """Stands for a generator whose place a new one has taken."""


class Graph:
    """One game's pinned attributes. Each set's order is kept beside it, as no new set would have it."""

    def __init__(self, status: int = BLANK) -> None:
        self.status = status
        self.values: dict[str, Any] = {}  # by path
        self.orders: dict[int, tuple[Any, sets.Table]] = {}  # by the id of the set
        self.constants: dict[int, int] = {}  # by the id of one: the number of its species


def read(
    schema: Schema, state: Mapping[str, Any], copies: Mapping[int, Any] = types.MappingProxyType({})
) -> Graph:
    """`copies` has the objects that stand for the game's own, by the ids of those. Some are filled anew."""
    return _Reader(schema, state, copies).graph


def constants_of(schema: Schema, copies: Mapping[int, Any]) -> dict[int, int]:
    found: dict[int, int] = {}
    for number, kind in schema.kinds.items():
        own = (
            kind.kind
            if kind.role is Role.CONSTANT
            else kind.more.model
            if isinstance(kind.more, Modelled)
            else None
        )
        found |= {} if own is None else {id(own): number, id(copies.get(id(own), own)): number}
    return found


class _Reader:
    """Each object is made blank and filled later, so that neither cycles nor long chains need recursion."""

    def __init__(self, schema: Schema, state: Mapping[str, Any], copies: Mapping[int, Any]) -> None:
        self._kinds, self._state, self._copies, self._pinned = schema.kinds, state, copies, schema.pinned
        image = state[IMAGE].tobytes()
        self._bytes, self.graph = (
            image[HEAD.itemsize :],
            Graph(int(np.frombuffer(image, HEAD, 1)["status"][0])),
        )
        self.graph.constants = constants_of(schema, copies)
        self._made: dict[int, Any] = {}
        self._waiting: list[Callable[[], object]] = []
        self._hashed: list[Callable[[], object]] = []  # These wait until their keys are whole.
        if self.graph.status == BLANK:
            return
        for path, each in sorted(schema.pinned.items(), key=lambda pair: pair[1].original is None):
            self.graph.values[path] = self._value(
                each.shape, (0, 0), None if each.original is None else copies.get(id(each.original))
            )
        for fill in self._waiting:
            fill()
        for fill in reversed(self._hashed):
            fill()

    def _cell(self, cell: Cell, owner: Owner) -> Any:
        if isinstance(cell.at, str):
            return self._state[cell.at]
        value = np.frombuffer(self._bytes, cell.dtype, 1, owner[0] + cell.at + owner[1] * cell.stride)[0]
        return (
            int(value["sign"]) << 64 | int(value["high"]) << 32 | int(value["low"])
            if cell.dtype == LONG.dtype
            else value
        )

    def _number(self, number: Number, owner: Owner) -> Any:
        if number.value is None:
            return number.type.cases[-1].python_class(0) if number.constant is None else number.constant
        case = TAGGED[self._cell(number.tag, owner)] if number.tag else number.type.cases[-1]
        value = (case if case in number.type.cases else number.type.cases[-1]).python_class(
            self._cell(number.value, owner)
        )
        return number.enum(value) if number.enum else value

    def _value(self, shape: Shape, owner: Owner, blank: Any = None) -> Any:
        """A fault in the first `reset` leaves zeros, which may be no option."""
        word = int(self._cell(shape.word, owner)) if shape.word else next(iter(shape.options), -1)
        if (number := word % 2**SPECIES_BITS) not in shape.options:
            return UNBOUND
        kind, held = self._kinds[number], shape.options[number]
        if kind.role is Role.OBJECT:
            return self._object(kind, word, blank)
        if kind.role is Role.CONSTANT:
            return (
                "?" if isinstance(kind.kind, Text | Unusable) else self._copies.get(id(kind.kind), kind.kind)
            )
        if kind.role is Role.NUMBER:
            return self._number(held, owner)
        parts = [self._value(each, owner) for each in held or ()]
        if any(each is UNBOUND for each in parts):
            return UNBOUND
        made = self._product(kind, parts)
        return made if blank is None else _refilled(blank, made)

    def _product(self, kind: Kind, parts: list[Any]) -> Any:
        if kind.kind is np.ndarray:
            (base, offset, is_shared, *shape), strides = parts, kind.more.strides
            if (blank := kind.more.blank) is not None and shape.pop():
                return np.empty(shape if len(shape) == blank.ndim else blank.shape, blank.dtype)
            size = base.itemsize
            view = np.ndarray(
                shape, base.dtype, base, offset * size if all(shape) else 0, [each * size for each in strides]
            )
            view.flags.writeable = not is_shared
            return view
        if isinstance(kind.more, Modelled):
            is_current = (
                parts[0] == self._value(self._pinned[kind.more.age].shape, (0, 0))
                if kind.more.age in self._pinned
                else True
            )
            return self._copies.get(id(kind.more.model), kind.more.model) if is_current else Lapsed()
        made = product_of(kind, parts)
        if kind.kind is types.FunctionType:
            self._hashed.append(lambda: bind(made))
        return made

    def _object(self, kind: Kind, word: int, blank: Any) -> Any:
        place, real = (word >> SPECIES_BITS) * UNIT, real_class(kind.kind)
        if place and place in self._made:
            return self._made[place]
        if real is np.ndarray:
            made = self._array(kind, place)
        elif real in (str, tuple):
            made = (
                "".join(map(chr, self._items(kind, place)))
                if real is str
                else tuple(self._items(kind, place))
            )
        elif real is itertools.count:
            made = real(*(self._value(kind.fields[name], (place, 0)) for name in ("value", "step")))
        elif real is frozenset:
            self._keep_order(made := frozenset((table := self._table(kind, place)).keys), table)
        else:
            limit = self._value(kind.fields["maxlen"], (place, 0)) if real is collections.deque else None
            made = (
                blank
                if blank is not None
                else real(maxlen=limit)
                if real is collections.deque
                else blank_of(real)
            )
            self._waiting.append(lambda: self._fill(made, kind, place))
        self._made[place] = made
        return made

    def _array(self, kind: Kind, place: int) -> Any:
        number: Any = kind.items
        count = self._length(place)
        if number.tag or number.value.dtype == LONG.dtype:
            return np.array(
                [self._number(number, (place, index)) for index in range(max(count - bool(number.tag), 1))]
            )
        return np.frombuffer(self._bytes, number.value.dtype, count, place + number.value.at).astype(
            number.type.dtype
        )

    def _length(self, place: int) -> int:
        return int.from_bytes(self._bytes[place + LENGTH_AT : place + LENGTH_AT + 4], "little")

    def _items(self, kind: Kind, place: int) -> list[Any]:
        holder = (
            (int(self._cell(kind.buffer[1], (place, 0))) >> SPECIES_BITS) * UNIT if kind.buffer else place
        )
        return [self._value(kind.items, (holder, index)) for index in range(self._length(place))]  # type: ignore[arg-type]

    def _inner(self, kind: Kind, place: int, name: str) -> list[Any]:
        """Gives the items of one of a model's own lists."""
        word = int(self._cell(kind.fields[name].word, (place, 0)))  # type: ignore[arg-type]
        return self._items(self._kinds[word % 2**SPECIES_BITS], (word >> SPECIES_BITS) * UNIT)

    def _table(self, kind: Kind, place: int) -> sets.Table:
        keys, spots = (self._inner(kind, place, name) for name in ("held_keys", "table"))
        is_ordered, finger = (self._value(kind.fields[name], (place, 0)) for name in ("is_ordered", "finger"))
        numbers = iter(range(1, len(keys) + 1))
        own = tuple(next(numbers) if each > 0 else each and sets.NO_ENTRY for each in spots)
        return sets.Table(
            tuple(keys[each - 1] for each in spots if each > 0), own if is_ordered else (), finger
        )

    def _keep_order(self, made: Any, table: sets.Table) -> None:
        self.graph.orders[id(made)] = made, table

    def _fill(self, made: Any, kind: Kind, place: int) -> None:
        def field(name: str) -> Any:
            return self._value(kind.fields[name], (place, 0))

        if isinstance(made, list | dict | set | collections.deque):
            made.clear()
        if isinstance(made, list):
            made += self._items(kind, place)
        elif isinstance(made, collections.deque):
            made += self._inner(kind, place, "held")[field("spare") :]
        elif isinstance(made, set):
            self._keep_order(made, table := self._table(kind, place))
            self._hashed.append(lambda: made.update(table.keys))
        elif issubclass(kind.kind, dicts.Fixed):
            made |= {key: field(name) for key, name in kind.kind.NAMES.items()}
        elif isinstance(made, dict):
            rows = zip(
                *(self._inner(kind, place, name) for name in ("held_keys", "held_values", "digests")),
                strict=True,
            )
            pairs = [(key, value) for key, value, digest in rows if digest != dicts.GONE]
            self._hashed.append(lambda: fill_dict(made, pairs))
            if isinstance(made, collections.defaultdict):
                made.default_factory = field("default_factory")
        else:
            for name in kind.fields:
                set_attribute(made, name, field(name))


def blank_of(kind: type) -> Any:
    return (
        Scope()
        if kind is types.CellType
        else kind()
        if kind.__module__ in ("builtins", "collections", "types")
        else object.__new__(kind)
    )


def fill_dict(made: dict[Any, Any], pairs: Any) -> None:
    for key, value in pairs:
        made[key] = value


def set_attribute(owner: Any, name: str, value: Any) -> None:
    """It runs none of the class's hooks."""
    if isinstance(slot := member_of(type(owner), name), types.MemberDescriptorType):
        slot.__set__(owner, value)
        if value is UNBOUND:
            slot.__delete__(owner)
    elif value is UNBOUND:
        own_attributes(owner).pop(name, None)
    else:
        own_attributes(owner)[name] = value


def _refilled(array: Any, values: Any) -> Any:
    array[...] = values
    return array


def product_of(kind: Kind, parts: list[Any]) -> Any:
    """A function must then be bound, once its scopes have been filled."""
    if kind.kind is types.MethodType:
        return getattr(parts[0], kind.more)
    if kind.kind is types.FunctionType:
        place, outer, names, count = kind.more
        codes = (each for each in parsing.constants_in(outer) if isinstance(each, types.CodeType))
        code = next(filter(place.holds, codes))
        cells = dict(zip(outer.__code__.co_freevars, outer.__closure__ or (), strict=True))
        made = types.FunctionType(
            code,
            outer.__globals__,
            place.name,
            None,
            tuple(cells.get(each) or types.CellType() for each in code.co_freevars),
        )
        defaults = dict(zip(names[count:], parts[count:], strict=True))
        positional = code.co_varnames[: code.co_argcount]
        made.__defaults__ = tuple(defaults.pop(each) for each in positional if each in defaults)
        made.__kwdefaults__, vars(made)[PARTS] = defaults, (kind.label, parts)
        return made
    if real_class(kind.kind) is functools.partial:
        return functools.partial(parts[0], *parts[1], **dict(parts[2]))
    if issubclass(kind.kind, tuple):
        return tuple.__new__(kind.kind, parts)
    made = kind.kind.__new__(kind.kind)
    for name, value in zip(kind.names, parts, strict=True):
        object.__setattr__(made, name, value)
    return made


def bind(function: types.FunctionType) -> None:
    for scope in (each for each in reversed(vars(function)[PARTS][1]) if isinstance(each, Scope)):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name in vars(scope):
                cell.cell_contents = vars(scope)[name]
