"""Dicts. One whose few keys are strings and never change is an object with an attribute for each."""

import collections
import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from vecsim.translator.frontend.calling.registry import shared
from vecsim.translator.library.prelude.arena.hashing import digest, hash_of
from vecsim.translator.library.prelude.arena.primitives import (
    are_same,
    followed,
    for_each,
    growing,
    instead_of,
    model,
    put,
    repeated,
    shorten,
    unfix,
    within,
)
from vecsim.translator.library.prelude.directives import certain, is_known
from vecsim.translator.library.prelude.sequences import MISSING
from vecsim.translator.values.species import MODELS

GONE = -1  # in the place of a digest
STALE = -1  # first in a table that the host has left for the rules to fill
_MOST = 2**22  # entries
KEYS, VALUES, ITEMS = range(3)


@dataclass(frozen=True, eq=False)
class View:
    owner: Any
    part: int

    def __len__(self) -> int:
        return len(self.owner)

    def __iter__(self) -> Iterator[Any]:
        return self.owner.each(self.part, False)  # type: ignore[no-any-return]

    def __reversed__(self) -> Iterator[Any]:
        return self.owner.each(self.part, True)  # type: ignore[no-any-return]

    def __contains__(self, wanted: Any) -> bool:
        return wanted in self.owner if self.part == KEYS else any(are_same(each, wanted) for each in self)


class Mapping:
    """What follows from `each`, `len`, `in` and `[]`."""

    stands_for: type = dict
    __hash__ = None  # type: ignore[assignment]

    def __iter__(self: Any) -> Any:
        return self.each(KEYS, False)

    def __reversed__(self: Any) -> Any:
        return self.each(KEYS, True)

    def keys(self) -> View:
        return View(self, KEYS)

    def values(self) -> View:
        return View(self, VALUES)

    def items(self) -> View:
        return View(self, ITEMS)

    def __eq__(self: Any, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(
            key in other and are_same(value, other[key]) for key, value in self.items()
        )

    def update(self: Any, other: Any = (), /, **named: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
        if key in self:
            return self[key]
        self[key] = default
        return default

    def __or__(self: Any, other: Any) -> Any:
        return self.copy().__ior__(other) if isinstance(other, dict) else NotImplemented

    def __ror__(self: Any, other: Any) -> Any:
        return Dict(other).__ior__(self) if isinstance(other, dict) else NotImplemented

    def __ior__(self: Any, other: Any) -> Any:
        self.update(other)
        return self


class Fixed(Mapping):
    NAMES: ClassVar[dict[str, str]]  # of the attributes, by their keys

    @staticmethod
    @functools.cache
    def with_keys(keys: tuple[str, ...]) -> type:
        return type("Fixed", (Fixed,), {"NAMES": {key: f"[{key!r}]" for key in keys}, "__module__": __name__})

    def as_entries(self) -> dict[str, Any]:
        return followed(tuple((key, getattr(self, name)) for key, name in self.NAMES.items()))

    def each(self, part: int, is_reversed: bool) -> Iterator[Any]:
        for key in tuple(self.NAMES)[:: -1 if is_reversed else 1]:
            yield key if part == KEYS else self[key] if part == VALUES else (key, self[key])

    def __len__(self) -> int:
        return len(self.NAMES)

    def __contains__(self, key: Any) -> bool:
        return key in self.NAMES

    def __getitem__(self, key: Any) -> Any:
        return getattr(self, self.NAMES[key])

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self[key] if key in self.NAMES else default

    def __setitem__(self, key: Any, value: Any) -> None:
        for_each(
            lambda own: (
                setattr(self, self.NAMES[own], value) if is_known(own) and own in self else unfix(self)
            ),
            key,
        )

    def copy(self) -> Any:
        return dict(self.as_entries())

    def pop(self, *arguments: Any, **keywords: Any) -> Any:
        return unfix(self)

    __delitem__ = popitem = clear = pop


MODELS["fixed dict"] = Fixed


@model(dict)
class Dict(Mapping):
    """Its entries lie in order. The table has their numbers, from 1, and is searched from a digest on."""

    def __init__(self, other: Any = (), /, **named: Any) -> None:
        self.held_keys, self.held_values, self.digests = growing(), growing(), growing()
        self.table, self.size, self.changes = repeated(0, 8), 0, 0
        put(self.table, 0, STALE)
        put(self.table, 0, 0)  # The compiled table must have room for that.
        self.update(other, **named)

    @classmethod
    def like(cls, left: Any) -> Any:
        return cls()

    def __len__(self) -> int:
        return within(self.size, 0, _MOST)

    @shared
    def search(self, key: Any) -> tuple[int, int]:
        """Gives the entry's place or -1, and the key's digest."""
        wanted, table = digest(hash_of(key)[0]), self.table
        if table[0] == STALE:
            self._rehash()
        spot = wanted & len(table) - 1
        while entry := table[spot]:
            if self.digests[entry - 1] == wanted and are_same(self.held_keys[entry - 1], key):
                return entry - 1, wanted
            spot = spot + 1 & len(table) - 1
        return -1, wanted

    def _add(self, key: Any, value: Any, own: int) -> None:
        if 3 * (len(self.digests) + 1) > 2 * len(self.table):
            self._tidy()
        self.held_keys.append(key)
        self.held_values.append(value)
        self.digests.append(own)
        self._enter(len(self.digests) - 1)
        self.size, self.changes = within(self.size + 1, 0, _MOST), self.changes + 1 & 2**31 - 1

    @shared
    def _enter(self, place: int) -> None:
        table = self.table
        spot = self.digests[place] & len(table) - 1
        while table[spot]:
            spot = spot + 1 & len(table) - 1
        put(table, spot, within(place + 1, 1, _MOST))

    @shared
    def _rehash(self) -> None:
        """Even the methods that may only read the state do this."""
        put(self.table, 0, 0)
        for place, own in enumerate(self.digests):
            if own != GONE:
                put(self.digests, place, 0)  # The host writes that, so there must be room for it.
                put(self.digests, place, digest(hash_of(self.held_keys[place])[0]))
                self._enter(place)

    @shared
    def _tidy(self) -> None:
        """Drops the entries that have gone, and makes a table with room for as many again as are left."""
        kept = 0
        if self.table[0] == STALE:
            self._rehash()
        for place in range(len(self.digests)):
            if self.digests[place] != GONE:
                self.held_keys[kept], self.held_values[kept] = self.held_keys[place], self.held_values[place]
                self.digests[kept] = self.digests[place]
                kept += 1
        shorten(self.held_keys, min(kept, len(self.held_keys)))
        shorten(self.held_values, min(kept, len(self.held_values)))
        shorten(self.digests, kept)
        self.table = repeated(0, 1 << within(max(7, 3 * kept).bit_length(), 3, 24))
        for place in range(kept):
            self._enter(place)

    def _remove(self, place: int) -> Any:
        self.digests[place], self.size, self.changes = (
            GONE,
            max(self.size - 1, 0),
            self.changes + 1 & 2**31 - 1,
        )
        return self.held_values[place]

    def each(self, part: int, is_reversed: bool) -> Iterator[Any]:
        count, size, changes = len(self.digests), self.size, self.changes
        for step in range(count):
            if self.digests[place := count - 1 - step if is_reversed else step] != GONE:
                key, value = self.held_keys[place], self.held_values[place]
                yield key if part == KEYS else value if part == VALUES else (key, value)
                if self.size != size:
                    raise RuntimeError("dictionary changed size during iteration")
                if self.changes != changes:
                    raise RuntimeError(
                        "compiled rules cannot go on through a dict whose keys have been replaced"
                    )

    def __contains__(self, key: Any) -> bool:
        return self.search(key)[0] >= 0

    def __getitem__(self, key: Any) -> Any:
        return self.held_values[place] if (place := self.search(key)[0]) >= 0 else self.__missing__(key)

    def __missing__(self, key: Any) -> Any:
        raise KeyError("no such key")

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self.held_values[place] if (place := self.search(key)[0]) >= 0 else default

    def __setitem__(self, key: Any, value: Any) -> None:
        place, own = self.search(key)
        if place >= 0:
            self.held_values[place] = value
        else:
            self._add(key, value, own)

    take = __setitem__

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def pop(self, key: Any, default: Any = MISSING, /) -> Any:
        if (place := self.search(key)[0]) >= 0:
            return self._remove(place)
        if default is MISSING:
            raise KeyError("no such key")
        return default

    def popitem(self) -> tuple[Any, Any]:
        return self._pop_from(True)

    def _pop_from(self, is_last: Any) -> tuple[Any, Any]:
        if 2 * self.size + 8 < len(self.digests):  # Or each would pass all that have gone before it.
            self._tidy()
        count = len(self.digests)
        for step in range(count):
            if self.digests[place := count - 1 - step if is_last else step] != GONE:
                return self.held_keys[place], self._remove(place)
        raise KeyError("the dict is empty")

    def clear(self) -> None:
        for place in range(len(self.digests)):
            self._remove(place)
        self._tidy()

    def copy(self) -> Any:
        made = self.like(self)
        for key, value in self.items():
            made.take(key, value)
        return made


@instead_of(collections.defaultdict)
@model(collections.defaultdict)
class DefaultDict(Dict):
    def __init__(self, default_factory: Any = None, other: Any = (), /, **named: Any) -> None:
        self.default_factory = default_factory
        super().__init__(other, **named)

    @classmethod
    def like(cls, left: Any) -> Any:
        return cls(left.default_factory)

    def __missing__(self, key: Any) -> Any:
        if (factory := self.default_factory) is None:
            raise KeyError("no such key")
        self[key] = value = certain(factory)()
        return value


@instead_of(collections.OrderedDict)
@model(collections.OrderedDict)
class OrderedDict(Dict):
    def popitem(self, last: Any = True) -> tuple[Any, Any]:
        return self._pop_from(last)

    def move_to_end(self, key: Any, last: Any = True) -> None:
        others = [] if last else [pair for pair in self.items() if not are_same(pair[0], key)]
        self[key] = self.pop(key)
        for other, _ in others:
            self[other] = self.pop(other)

    def __eq__(self, other: Any) -> Any:
        is_in_order = not isinstance(other, collections.OrderedDict) or list(self) == list(other)
        return is_in_order and super().__eq__(other)


@instead_of(collections.Counter)
@model(collections.Counter)
class Counter(Dict):
    def __missing__(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, other: Any = (), /, **named: Any) -> None:
        self._count(other, operator.add)
        self._count(named, operator.add)

    def subtract(self, other: Any = (), /, **named: Any) -> None:
        self._count(other, operator.sub)
        self._count(named, operator.sub)

    def _count(self, other: Any, combine: Any) -> None:
        for key, count in other.items() if isinstance(other, dict) else ((key, 1) for key in other):
            self[key] = combine(self[key], count)

    def total(self) -> Any:
        return sum(self.values())

    def most_common(self, n: Any = None) -> list[Any]:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def elements(self) -> Iterator[Any]:
        for key, count in self.items():
            for _ in range(count):
                yield key

    def _combined(self, other: Any, combine: Any) -> Any:
        if not isinstance(other, collections.Counter):
            return NotImplemented
        made = Counter()
        for key in [*self, *(each for each in other if each not in self)]:
            if (count := combine(self[key], other[key])) > 0:
                made[key] = count
        return made

    def __add__(self, other: Any) -> Any:
        return self._combined(other, operator.add)

    def __sub__(self, other: Any) -> Any:
        return self._combined(other, operator.sub)

    def __or__(self, other: Any) -> Any:
        return self._combined(other, max)

    def __and__(self, other: Any) -> Any:
        return self._combined(other, min)

    def _kept_positive(self) -> "Counter":
        for key in [key for key, count in self.items() if not count > 0]:
            del self[key]
        return self

    def __iadd__(self, other: Any) -> "Counter":
        self.update(other)
        return self._kept_positive()

    def __isub__(self, other: Any) -> "Counter":
        self.subtract(other)
        return self._kept_positive()

    def __ior__(self, other: Any) -> "Counter":
        for key, count in other.items():
            if count > self[key]:
                self[key] = count
        return self._kept_positive()

    def __iand__(self, other: Any) -> "Counter":
        for key, count in self.items():
            self[key] = min(count, other[key])
        return self._kept_positive()

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, collections.Counter):
            return super().__eq__(other)
        return all(self[key] == other[key] for each in (self, other) for key in each)
