"""A game's state as a file holds it: values under the names that its Python gives them.

Nothing that the translator chose shows there: no width, no order, no name in C++, no index of a constant.
"""

import copy
import re
import string
import unicodedata
import urllib.parse
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.interfaces.arena import batches
from vecsim.translator.interfaces.layout import Field, Layout, Members, OneOf, Optional, Parts
from vecsim.translator.source.fingerprints import label_of
from vecsim.translator.values.kinds import path_of

OBJECTS = "objects"  # the array of a game with an arena that has a document for each
_STATE = "state."  # before each name
_NAMED_IN_CPP = "member."  # in its place, where a file of format version 3 or earlier has been migrated
_TYPE = "type of "  # before the name of a number whose type depends on the game, for its tags
_PLAIN = " " + string.punctuation.translate(dict.fromkeys(b"/\\%"))  # a zip takes slashes for folders


class Member(NamedTuple):
    field: Field
    stem: str  # of the name in C++ that it had up to format version 3
    labels: tuple[str, ...] = ()  # of the constants that it chooses from
    numbers: tuple[int | None, ...] = ()  # that stood for each of those up to format version 3


class StoredState:
    """Without an arena, it needs nothing of the user's Python, and so may go to any machine."""

    def __init__(self, layout: Layout, plain: Layout | None = None) -> None:
        self._whole, self._layout, self._plain = layout, layout if layout.schema else None, plain
        found = [
            each
            for path, (route, held, _) in layout.attributes.items()
            for each in _members(path_of(route, label_of), path, held)
        ]
        names = distinct(urllib.parse.quote(name, _PLAIN) for name, _ in found)
        self._members = dict(zip(names, (member for _, member in found), strict=True))

    def for_workers(self) -> "StoredState":
        bare = copy.copy(self)
        bare._whole = self._whole if self._layout else self._whole._replace(attributes={}, proxies=())
        return bare

    def arrays(self, values: Members) -> dict[str, NDArray[Any]]:
        arrays = {}
        for name, (field, _, labels, _) in self._members.items():
            texts = np.array([label.encode() for label in labels])
            arrays[name] = texts[values[field.name]] if labels else values[field.name]
            if field.tag:
                arrays[_TYPE + name] = values[field.tag]
        objects = {OBJECTS: batches.documents(self._layout, values)} if self._layout else {}
        return {_STATE + name: array for name, array in arrays.items()} | objects

    def values(self, arrays: Mapping[str, NDArray[Any]], games: int) -> Members:
        """Does the reverse of `arrays`, or raises a ValueError if they are of another state."""
        if self._layout and self._plain and OBJECTS not in arrays:
            return batches.of_plain(
                self._layout, self._plain, StoredState(self._plain).values(arrays, games), games
            )
        given, older = (
            {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
            for prefix in (_STATE, _NAMED_IN_CPP)
        )
        own_names = self._names_for(older)
        given |= {own_names.get(name, name): array for name, array in older.items()}
        found = sorted(name for name in given if not name.startswith(_TYPE))
        if found != (own := sorted(self._members)):
            raise ValueError(f"its state is {', '.join(found)}, and not {', '.join(own)}")
        values = {}
        for name, (field, _, labels, numbers) in self._members.items():
            array = _shaped(name, given[name], games, *field.shape)
            if labels:
                array = _places(name, _labelled(name, array, labels, numbers) if older else array, labels)
            values[field.name] = array
            if field.tag and _TYPE + name in given:
                values[field.tag] = _shaped(_TYPE + name, given[_TYPE + name], *array.shape)
        if self._layout:
            values |= batches.of_documents(self._layout, _shaped(OBJECTS, arrays[OBJECTS], games))
        return values

    def carried(
        self, own: Mapping[str, NDArray[Any]], other: "StoredState", values: Members, paths: Collection[str]
    ) -> dict[str, NDArray[Any]]:
        """Puts the values of those attributes in another translation's states among its `own` arrays."""
        arrays, given = dict(own), other.arrays(values)
        if self._layout:
            arrays[OBJECTS] = batches.carried(self._layout, own[OBJECTS], other._whole, values, paths)
        for name, member in other._members.items():
            if not any(
                name == path or name.startswith((f"{path} is ", f"{path}[", f"{path}.")) for path in paths
            ):
                continue
            if name not in self._members and self._layout and not other._layout:
                continue
            if name not in self._members:
                raise RuntimeError(
                    f"`{name}` would be compiled in another form for this, so its value would be lost; "
                    "do it before the first `reset`"
                )
            arrays[_STATE + name], count = given[_STATE + name], len(given[_STATE + name])
            if _STATE + _TYPE + name in arrays:
                usual = np.full(
                    arrays[_STATE + name].shape,
                    (member.field.cases or (member.field.type,))[-1].tag,
                    np.uint8,
                )
                arrays[_STATE + _TYPE + name] = given.get(_STATE + _TYPE + name, usual)
            for flag in self._members.keys() - other._members.keys():
                if (
                    name.startswith(stem := flag.rpartition(" is ")[0])
                    and stem
                    and name[len(stem) :][:1] in "[."
                ):
                    arrays[_STATE + flag] = np.ones(count, bool)
        return arrays

    def _names_for(self, older: Collection[str]) -> dict[str, str]:
        """Members got their stems in order. One that was taken, or was a word of C++, got `_2` and so on."""
        names: dict[str, str] = {}
        for name, (_, stem, *_) in self._members.items():
            tried = (stem, *(f"{stem}_{number}" for number in range(2, len(older) + 3)))
            if free := next((each for each in tried if each in older and each not in names), None):
                names[free] = name
        return names


def _members(name: str, wish: str, held: Any) -> Iterator[tuple[str, Member]]:
    match held:
        case Field():
            yield name, Member(held._replace(enum=None), _stem(wish))
        case OneOf(place, options):
            yield (
                name,
                Member(place, _stem(wish), tuple(distinct(map(label_of, options))), _old_numbers(held)),
            )
        case Optional(is_there, value, is_unset):
            yield f"{name} is {'set' if is_unset else 'not None'}", Member(is_there, _stem(f"has_{wish}"))
            yield from _members(name, wish, value)
        case Parts(_, parts):
            for key, part in parts.items():
                yield from _members(name + (f".{key}" if isinstance(key, str) else f"[{key}]"), wish, part)


def _old_numbers(held: OneOf) -> tuple[int | None, ...]:
    """An IntFlag that was combined stood for its value. One that was looked up could only be a named one."""
    first, kind = held.options[0], type(held.options[-1])
    if held.are_combined is None or len(held.options) < 2 ** len(kind):  # type: ignore[arg-type]
        return tuple(range(len(held.options)))
    if held.are_combined:
        return tuple(map(int, held.options))
    known = list(dict.fromkeys([first, *kind]))  # type: ignore[misc]
    return tuple(known.index(each) if each in known else None for each in held.options)


def _labelled(
    name: str, array: NDArray[Any], labels: tuple[str, ...], numbers: tuple[int | None, ...]
) -> NDArray[Any]:
    by_number = {number: label.encode() for number, label in zip(numbers, labels, strict=True)}
    found, rows = np.unique(array, return_inverse=True)
    if unknown := [number for number in found.tolist() if number not in by_number]:
        raise ValueError(f"its {name} is {unknown[0]}, which stands for none of {', '.join(labels)}")
    return np.array([by_number[number] for number in found.tolist()])[rows]


def _stem(wish: str) -> str:
    """This describes files that users hold, and so never changes."""
    plain = re.sub("[^A-Za-z0-9]+", "_", unicodedata.normalize("NFKD", wish)).strip("_").lower()
    return plain if plain[:1].isalpha() else f"t{plain}"


def distinct(names: Iterable[str]) -> Iterator[str]:
    counts: dict[str, int] = {}
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        yield name + f" ({counts[name]})" * (counts[name] > 1)


def _shaped(name: str, array: NDArray[Any], *shape: int) -> NDArray[Any]:
    if array.shape != shape:
        raise ValueError(f"its {name} has the shape {array.shape}, and not {shape}")
    return array


def _places(name: str, texts: NDArray[Any], labels: tuple[str, ...]) -> NDArray[Any]:
    places = {label.encode(): place for place, label in enumerate(labels)}
    found, rows = np.unique(texts, return_inverse=True)
    if unknown := [text for text in found.tolist() if text not in places]:
        shown = unknown[0].decode(errors="replace") if isinstance(unknown[0], bytes) else unknown[0]
        raise ValueError(f"its {name} is {shown}, and not one of {', '.join(labels)}")
    return np.array([places[text] for text in found.tolist()], np.int64)[rows]
