"""The states of a game in Python, as arrays by attribute."""

import enum
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.backends import devices
from vecsim.compiler.headers import PythonGame
from vecsim.engine.memory.games import Games
from vecsim.engine.positions import flaws
from vecsim.engine.positions.fields import Start, check_names, numbers, shaped
from vecsim.translator.interfaces.arena import batches
from vecsim.translator.interfaces.arena.schema import Held
from vecsim.translator.interfaces.layout import Field, Layout, Members, OneOf, Optional, Parts
from vecsim.translator.types.numbers import INT, STORED
from vecsim.translator.values.kinds import UNBOUND, are_numbers


class _Column(NamedTuple):
    """Describes one array of a position."""

    name: str
    fields: tuple[Field, ...]  # that hold it
    is_stacked: bool = False  # they are the items of a tuple
    options: tuple[Any, ...] = ()  # the constants that its one field chooses from
    flags: tuple[Field, ...] = ()  # that say that it is there, and not None or unset


class AttributeFields:
    """The fields of a position are the attributes that the rules change. `HeaderFields` is its twin."""

    def __init__(self, games: Games, game: PythonGame) -> None:
        self._games, self._game, self._layout = games, game, game.translation.layout
        self._columns = {column.name: column for column in _columns(self._layout)}
        self._held = {
            name: each.layout.path
            for name, each in self._layout.attributes.items()
            if isinstance(each.layout, Held) and each.layout.path and not each.is_apart
        }

    def read(self) -> dict[str, NDArray[Any]]:
        return self._fields_of(self._layout.values(self._games.states(np.arange(self._games.count))))

    def _fields_of(self, states: Members) -> dict[str, NDArray[Any]]:
        graphs = [*batches.graphs(self._layout, states)] if self._held else []
        objects = {
            name: _stacked([each.values.get(path) for each in graphs]) for name, path in self._held.items()
        }
        return {name: _read(column, states) for name, column in self._columns.items()} | objects

    def states(self, fields: Mapping[str, object], rows: NDArray[np.int64]) -> Start:
        """It may raise OutsideRanges."""
        states = self._layout.values(self._games.states(rows))
        check_names(
            fields, [*self._columns, *self._held], "its fields are the attributes that the rules change"
        )
        given = [column for column in self._columns.values() if column.name in fields]
        for flag in (flag for column in given for flag in column.flags):
            states[flag.name][:] = True
        for column in given:
            values = _checked(column, fields[column.name], rows)
            for place, field in enumerate(column.fields):
                states[field.name] = values[:, place] if column.is_stacked else values
                if field.tag:  # the new value decides its type
                    del states[field.tag]
        if self._held.keys() & fields.keys():
            states |= self._objects(states, fields, len(rows))
        flaws.check(self._game.instance, lambda: self._fields_of(states), rows)
        words, memory = self._games.split(whole := self._layout.words(states, len(rows)))
        send = self._games.backend.to_device
        return Start(send(words), None if memory is None else send(memory), whole)

    def _objects(self, states: Members, fields: Mapping[str, Any], count: int) -> Members:
        graphs = [*batches.graphs(self._layout, states)]
        for name in (name for name in fields if name in self._held):
            if not isinstance(values := fields[name], list | tuple):
                values = devices.on_host(values)
            if getattr(values, "ndim", 1) == 0 or len(values) != count:
                raise ValueError(f"the field {name!r} must have a value for each of {count:,} games")
            for graph, value in zip(graphs, values, strict=True):
                graph.values[self._held[name]] = _like(graph.values.get(self._held[name]), value)
        return batches.of_graphs(self._layout, graphs, is_exact=False)


def _stacked(values: list[Any]) -> NDArray[Any]:
    """Numbers, and arrays of one shape, make an array of their own type. Other values stay objects."""
    values = [None if each is UNBOUND else each for each in values]
    are_arrays = all(isinstance(each, np.ndarray) and each.shape == values[0].shape for each in values)
    return np.array(values) if are_arrays or are_numbers(values) else np.fromiter(values, object, len(values))


def _like(old: Any, new: Any) -> Any:
    """A field's rows come as NumPy's values or as lists, whichever the rules have."""
    if isinstance(old, np.ndarray):
        return numbers("given", [new], old.dtype, np.shape(new), np.zeros(1, np.int64))[0]
    if isinstance(new, np.ndarray | np.generic) and not isinstance(old, np.generic):
        new = new.tolist()
    if isinstance(old, enum.IntEnum | enum.IntFlag) and type(new) is int:
        return type(old)(new)
    return tuple(new) if type(old) is tuple and isinstance(new, list) else new


def _columns(layout: Layout) -> Iterator[_Column]:
    for path, attribute in layout.attributes.items():
        if not (
            attribute.is_apart and attribute.route[0][1] in layout.generators
        ):  # A start keys those anew.
            yield from _columns_in(path, attribute.layout, ())


def _columns_in(name: str, layout: Any, flags: tuple[Field, ...]) -> Iterator[_Column]:
    match layout:
        case Field():
            yield _Column(name, (layout,), flags=flags)
        case OneOf(place, options):
            yield _Column(name, (place,), options=options, flags=flags)
        case Optional(is_there, value, is_unset):
            yield _Column(f"{name} is {'set' if is_unset else 'not None'}", (is_there,), flags=flags)
            yield from _columns_in(name, value, (*flags, is_there))
        case Parts(kind, parts) if issubclass(kind, tuple) and _are_alike(list(parts.values())):
            yield _Column(name, tuple(parts.values()), is_stacked=True, flags=flags)
        case Parts(_, parts):
            for key, part in parts.items():
                yield from _columns_in(
                    name + (f".{key}" if isinstance(key, str) else f"[{key}]"), part, flags
                )


def _are_alike(parts: list[Any]) -> bool:
    is_plain = all(isinstance(part, Field) for part in parts)
    return is_plain and len({(part.type.dtype, part.shape) for part in parts}) == 1


def _read(column: _Column, states: Members) -> NDArray[Any]:
    arrays: list[NDArray[Any]] = [states[field.name] for field in column.fields]
    if column.options:
        are_strings = all(type(option) is str for option in column.options)
        options = np.fromiter(column.options, object)
        return np.take(options.astype(str) if are_strings else options, arrays[0])
    return np.stack(arrays, axis=1) if column.is_stacked else arrays[0].copy()


def _checked(column: _Column, given: Any, rows: NDArray[np.int64]) -> NDArray[Any]:
    name, shape = column.name, (*[len(column.fields)] * column.is_stacked, *column.fields[0].shape)
    if column.options:
        return shaped(name, _places(f"the field {name!r}", given, column.options), (len(rows), *shape))
    kind = column.fields[0].type
    bounds = max(kind.range[0], STORED[0]), min(kind.range[1], STORED[1])
    return numbers(name, given, kind.dtype, shape, rows, bounds if kind.plain is INT else None)


def _places(label: str, given: Any, options: tuple[Any, ...]) -> NDArray[Any]:
    if not isinstance(given, list | tuple | np.ndarray) or isinstance(given, enum.Enum):
        raise TypeError(f"{label} must be a list with a value for each game, not {given!r}")
    values = np.atleast_1d(given).tolist() if isinstance(given, np.ndarray) else given
    if wrong := [value for value in values if value not in options]:
        raise ValueError(f"{label} must be one of {', '.join(map(repr, options))}, not {wrong[0]!r}")
    return np.array([options.index(value) for value in values], int)
