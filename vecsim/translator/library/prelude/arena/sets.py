"""Sets. Their tables are laid out as CPython's are, since a loop over one follows that order."""

import ctypes
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.frontend.calling.registry import shared
from vecsim.translator.library.prelude.arena.hashing import digest, hash_of
from vecsim.translator.library.prelude.arena.primitives import (
    are_same,
    folded,
    for_each,
    growing,
    instead_of,
    model,
    put,
    repeated,
    within,
)
from vecsim.translator.library.prelude.directives import in_any_order, is_known
from vecsim.translator.library.prelude.sequences import is_set
from vecsim.translator.source.fingerprints import label_of

# A spot of the table has 0, or the number of an entry from 1. Once that is removed, the number is negative.
NO_ENTRY = -(2**22)  # of a spot that Python itself has emptied
STALE = NO_ENTRY - 1  # first in a table whose keys the host has left for the rules to place
_MOST, _SMALLEST, _NEIGHBOURS = 2**22, 8, 9
_UNORDERED = (
    "compiled rules cannot follow the order of this set, which in Python depends on addresses or on the "
    "process; go through `sorted` of it, or keep a list or a dict"
)


class Table(NamedTuple):
    """A set of Python's own. Without spots, its order is not one that can be followed."""

    keys: tuple[Any, ...]
    spots: tuple[int, ...] = ()
    finger: int = 0


class FrozenSet:
    stands_for: type

    def __init__(self, items: Any = (), /) -> None:
        self._start(_SMALLEST)
        self.finger, self.is_ordered = 0, True
        put(self.table, 0, STALE)
        put(self.table, 0, 0)  # The compiled table must have room for that.
        self._update(items)

    @staticmethod
    def of_constant(value: Any) -> Any:
        made = (Set if isinstance(value, set) else FrozenSet)()
        made.restore(folded(FrozenSet.table_of, value))
        return made

    @staticmethod
    def table_of(value: Any) -> Table:
        """Only the object's own memory tells where each key lies, and where one has been removed."""
        if not all(
            isinstance(each, int | float | tuple | np.number | np.bool_) and _is_exact(each) for each in value
        ):
            return Table(tuple(sorted(value, key=label_of)))
        _, _, mask, address, _, finger = (ctypes.c_ssize_t * 6).from_address(id(value) + object.__basicsize__)
        words, count = (ctypes.c_ssize_t * (2 * mask + 2)).from_address(address), itertools.count(1)
        spots = (
            0 if not key else NO_ENTRY if own == -1 else next(count)
            for key, own in zip(words[::2], words[1::2], strict=True)
        )
        return Table(tuple(value), tuple(spots), finger)

    def restore(self, table: Any, keys: Any = None) -> None:
        """It must be empty. The keys may stand in for the table's own."""
        if table.spots:
            self.table, self.finger = list(table.spots), table.finger
            self.fill = folded(_count_used, table.spots)
        for key in table.keys if keys is None else keys:
            if table.spots:
                self._note(key, hash_of(key)[0])
            else:
                self._add(key)

    def _start(self, size: int) -> None:
        self.table, self.held_keys, self.digests = repeated(0, size), growing(), growing()
        self.size = self.fill = 0

    def __len__(self) -> int:
        return within(self.size, 0, _MOST)

    def _search(self, key: Any, hashed: int) -> tuple[int, bool]:
        """Gives the key's spot, or else the one that it would take, and which of the two that is."""
        if not self.is_ordered and self.table[0] == STALE:
            self._rehash()
        return self._probe(key, hashed)

    @shared
    def _rehash(self) -> None:
        """Even the methods that may only read the state do this."""
        table = self.table
        entries = [entry for entry in table if entry > 0]
        for spot in range(len(table)):
            put(table, spot, 0)
        for entry in entries:
            hashed = hash_of(key := self.held_keys[entry - 1])[0]
            put(table, self._probe(key, hashed)[0], entry)
            put(self.digests, entry - 1, 0)  # The host writes that, so there must be room for it.
            put(self.digests, entry - 1, digest(hashed))

    @shared
    def _probe(self, key: Any, hashed: int) -> tuple[int, bool]:
        table, wanted, freed = self.table, digest(hashed), -1
        mask = len(table) - 1
        start = hashed & mask
        while True:
            for spot in range(start, start + 1 + (_NEIGHBOURS if start + _NEIGHBOURS <= mask else 0)):
                if not (entry := table[spot]):
                    return spot if freed < 0 else freed, False
                if entry < 0:
                    freed = spot
                elif self.digests[entry - 1] == wanted and are_same(self.held_keys[entry - 1], key):
                    return spot, True
            hashed >>= 5
            start = 5 * start + 1 + hashed & mask

    def _note(self, key: Any, hashed: int) -> int:
        self.held_keys.append(key)
        self.digests.append(digest(hashed))
        self.size = within(self.size + 1, 0, _MOST)
        return len(self.digests)

    @shared
    def _add(self, key: Any) -> None:
        hashed, is_exact = hash_of(key)
        spot, is_there = self._search(key, hashed)
        if is_there:
            return
        self.is_ordered, entry = self.is_ordered and is_exact, self.table[spot]
        if NO_ENTRY < entry < 0:
            self.held_keys[-entry - 1], self.digests[-entry - 1], self.table[spot] = (
                key,
                digest(hashed),
                -entry,
            )
            self.size = within(self.size + 1, 0, _MOST)
            return
        self.table[spot] = self._note(key, hashed)
        if not entry:
            self.fill = within(self.fill + 1, 0, _MOST)
            if 5 * self.fill >= 3 * (len(self.table) - 1):
                self._resize(self.size * (2 if self.size > 50_000 else 4))

    @shared
    def _resize(self, least: int) -> None:
        table, keys = self.table, self.held_keys
        self._start(max(_SMALLEST, 1 << within(least.bit_length(), 0, 24)))
        for entry in table:
            if entry > 0:
                self._place(keys[entry - 1])

    def _place(self, key: Any) -> None:
        """The key is new, and nothing has been removed from the table."""
        hashed = hash_of(key)[0]
        self.table[self._probe(key, hashed)[0]] = self._note(key, hashed)
        self.fill = self.size

    def _discard(self, key: Any) -> bool:
        spot, is_there = self._search(key, hash_of(key)[0])
        if is_there:
            self.table[spot], self.size = -self.table[spot], max(self.size - 1, 0)
        return is_there

    def _make_room(self, count: int) -> None:
        if 5 * (self.fill + count) >= 3 * (len(self.table) - 1):
            self._resize(2 * (self.size + count))

    def _update(self, items: Any) -> None:
        if is_set(items):
            self._merge(_own(items))
            return
        if type(items) is dict:
            self._make_room(len(items))
        for item in items:
            self._add(item)

    def _merge(self, other: Any) -> None:
        if other is self or not other.size:
            return
        self._make_room(other.size)
        is_copy = (
            other.is_ordered
            and not self.fill
            and len(self.table) == len(other.table)
            and other.fill == other.size
        )
        self.is_ordered = self.is_ordered and other.is_ordered
        for spot, entry in enumerate(other.table):
            if entry > 0 and is_copy:
                key = other.held_keys[entry - 1]
                self.table[spot], self.fill = self._note(key, hash_of(key)[0]), self.size
            elif entry > 0:
                self._add(other.held_keys[entry - 1])

    def in_any_order(self) -> Iterator[Any]:
        size, spot = self.size, 0
        while spot < len(self.table):
            entry, spot = self.table[spot], spot + 1
            if entry > 0:
                yield self.held_keys[entry - 1]
                if self.size != size:
                    raise RuntimeError("Set changed size during iteration")

    def _require_order(self) -> None:
        if not self.is_ordered and self.size > 1:
            raise RuntimeError(_UNORDERED)

    def __iter__(self) -> Iterator[Any]:
        self._require_order()
        return self.in_any_order()

    def __contains__(self, key: Any) -> bool:
        return self._search(key, hash_of(key)[0])[1]

    def _blank(self) -> Any:
        return Set() if isinstance(self, set) else FrozenSet()

    def copy(self) -> Any:
        made = self._blank()
        made._merge(self)
        return made

    def union(self, /, *others: Any) -> Any:
        made = self.copy()
        for other in others:
            if other is not self:
                made._update(other)
        return made

    def intersection(self, /, *others: Any) -> Any:
        if not others or others[0] is self:
            made = self.copy()
        elif not is_set(others[0]):
            made = self._blank()._taking((item for item in others[0] if item in self), None)
        elif len(other := _own(others[0])) > len(self):
            made = self._blank()._taking((item for item in self.in_any_order() if item in other), self)
        else:
            made = self._blank()._taking((item for item in other.in_any_order() if item in self), other)
        return made.intersection(*others[1:]) if others[1:] else made

    def _taking(self, items: Any, source: Any) -> Any:
        for item in items:
            self._add(item)
        self.is_ordered = self.is_ordered and (source is None or source.is_ordered)
        return self

    def difference(self, /, *others: Any) -> Any:
        if others and (is_set(others[0]) or type(others[0]) is dict) and len(self) >> 2 <= len(others[0]):
            made = self._blank()._taking(
                (item for item in self.in_any_order() if item not in others[0]), self
            )
        else:
            made = self.copy()
            for other in others[:1]:
                made._subtract(other)
        for other in others[1:]:
            made._subtract(other)
        return made

    def _subtract(self, other: Any) -> None:
        if other is self:
            self._start(_SMALLEST)
            return
        for item in in_any_order(other):
            self._discard(item)
        if self.fill - self.size > (len(self.table) - 1) // 4:
            self._resize(self.size * (2 if self.size > 50_000 else 4))

    def symmetric_difference(self, other: Any, /) -> Any:
        made = self._blank()
        made._update(other)
        made._toggle(self)
        return made

    def _toggle(self, other: Any) -> None:
        self.is_ordered = self.is_ordered and other.is_ordered
        for item in other.in_any_order():
            if not self._discard(item):
                self._add(item)

    def issubset(self, other: Any, /) -> bool:
        other = other if is_set(other) else set(other)
        return all(item in other for item in self.in_any_order())

    def issuperset(self, other: Any, /) -> bool:
        return all(item in self for item in in_any_order(other))

    def isdisjoint(self, other: Any, /) -> bool:
        return not any(item in self for item in in_any_order(other))

    def __or__(self, other: Any) -> Any:
        return self.union(other) if is_set(other) else NotImplemented

    def __and__(self, other: Any) -> Any:
        return self.intersection(other) if is_set(other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return self.difference(other) if is_set(other) else NotImplemented

    def __xor__(self, other: Any) -> Any:
        return self.symmetric_difference(other) if is_set(other) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return _own(other) | self if is_set(other) else NotImplemented

    def __rand__(self, other: Any) -> Any:
        return _own(other) & self if is_set(other) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return _own(other) - self if is_set(other) else NotImplemented

    def __rxor__(self, other: Any) -> Any:
        return _own(other) ^ self if is_set(other) else NotImplemented

    def __eq__(self, other: Any) -> Any:
        return len(self) == len(other) and self.issubset(other) if is_set(other) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return self.issubset(other) if is_set(other) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return self.issuperset(other) if is_set(other) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return len(self) < len(other) and self.issubset(other) if is_set(other) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return len(self) > len(other) and self.issuperset(other) if is_set(other) else NotImplemented


model(frozenset)(FrozenSet)


@instead_of(frozenset)
def _frozenset(items: Any = (), /) -> Any:
    return folded(frozenset, items) if is_known(items) else FrozenSet(items)


@instead_of(set)
@model(set)
class Set(FrozenSet):
    def add(self, key: Any, /) -> None:
        self._add(key)

    def discard(self, key: Any, /) -> None:
        self._discard(key)

    def remove(self, key: Any, /) -> None:
        if not self._discard(key):
            raise KeyError("that value is not in the set")

    def pop(self) -> Any:
        if not self.size:
            raise KeyError("pop from an empty set")
        self._require_order()
        table = self.table
        spot = self.finger & len(table) - 1
        while table[spot] <= 0:
            spot = spot + 1 & len(table) - 1
        entry = table[spot]
        table[spot], self.size, self.finger = -entry, max(self.size - 1, 0), spot + 1
        return self.held_keys[entry - 1]

    def clear(self) -> None:
        self._start(_SMALLEST)
        self.is_ordered = self.is_ordered or not self.finger

    def empty(self) -> None:
        """Makes it as a new one is."""
        self._start(_SMALLEST)
        self.finger = 0

    def update(self, /, *others: Any) -> None:
        for other in others:
            self._update(other)

    def difference_update(self, /, *others: Any) -> None:
        for other in others:
            self._subtract(other)

    def intersection_update(self, /, *others: Any) -> None:
        made = self.intersection(*others)
        self.table, self.held_keys, self.digests = made.table, made.held_keys, made.digests
        self.size, self.fill, self.is_ordered = made.size, made.fill, made.is_ordered and self.is_ordered

    def symmetric_difference_update(self, other: Any, /) -> None:
        if other is self:
            self._start(_SMALLEST)
        else:
            self._toggle(_own(other) if is_set(other) else Set(other))

    def __ior__(self, other: Any) -> Any:
        return (self._update(other), self)[1] if is_set(other) else NotImplemented  # type: ignore[func-returns-value]

    def __iand__(self, other: Any) -> Any:
        return (self.intersection_update(other), self)[1] if is_set(other) else NotImplemented  # type: ignore[func-returns-value]

    def __isub__(self, other: Any) -> Any:
        return (self._subtract(other), self)[1] if is_set(other) else NotImplemented  # type: ignore[func-returns-value]

    def __ixor__(self, other: Any) -> Any:
        return (self.symmetric_difference_update(other), self)[1] if is_set(other) else NotImplemented  # type: ignore[func-returns-value]


def _own(items: Any) -> Any:
    """It may be any of several constants, as from a table."""
    return for_each(_modelled, items)


def _modelled(items: Any) -> Any:
    return FrozenSet.of_constant(items) if is_known(items) else items


def _is_exact(key: Any) -> bool:
    return (
        all(map(_is_exact, key))
        if isinstance(key, tuple)
        else isinstance(key, int | float | np.number | np.bool_) and hash_of(key)[1]
    )


def _count_used(spots: tuple[int, ...]) -> int:
    return len(spots) - spots.count(0)
