"""Sets and deques that the rules make. Each is a list underneath."""

import collections
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import in_any_order, is_known, refuse
from vecsim.translator.library.prelude.sequences import has_nan, is_set


def _key(item: Any) -> Any:
    if isinstance(item, list | dict | set | np.ndarray):
        refuse("a set takes no list, dict, set or array; make it a tuple")
    return item


def _include(members: list[Any], items: Any) -> list[Any]:
    for item in in_any_order(items):
        if has_nan(_key(item)):
            raise ValueError("compiled rules cannot tell whether two NaNs are one member of a set")
        if item not in members:
            members.append(item)
    return members


def _operand(other: Any) -> Any:
    if not is_set(other):
        refuse("this operator takes a set on each side; call `set` on the other")
    return other


def _has_one_order(members: list[Any]) -> bool:
    """A set's order depends on how it was made, unless each hash has its own slot in the smallest table."""
    slots = max(8, 1 << len(members).bit_length())
    return len(members) < 2 or all(isinstance(item, int) and 0 <= item < slots for item in members)


def _equal_in(items: Any, item: Any) -> Any:
    """Only one of another type could be told from the item, so otherwise the loop compiles to nothing."""
    for other in in_any_order(items):
        if _types(other) != _types(item) and other == item:
            return other
    return item


def _types(item: Any) -> Any:
    return tuple(_types(part) for part in item) if isinstance(item, tuple) else type(item)


def _searchable(items: Any) -> Any:
    return items if is_set(items) else set(items)


@dataclass(frozen=True, eq=False)
class FrozenSet:
    members: list[Any]

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, item: Any) -> bool:
        return _key(item) in self.members

    def __iter__(self) -> Iterator[Any]:
        if not is_known(self.members) or not _has_one_order(self.members):
            refuse("the order of a set that the rules make is not compiled; use `sorted`, or a list")
        yield from frozenset(self.members)

    def copy(self) -> Any:
        return _like(self, list(self.members))

    def union(self, /, *others: Any) -> Any:
        members = list(self.members)
        for other in others:
            _include(members, other)
        return _like(self, members)

    def intersection(self, /, *others: Any) -> Any:
        if not others:
            return _like(self, self.members)
        other = _searchable(others[0])
        is_own = is_set(others[0]) and len(other) > len(self)  # Python takes the smaller one's items.
        shared = [item if is_own else _equal_in(other, item) for item in self.members if item in other]
        return _like(self, shared).intersection(*others[1:]) if others[1:] else _like(self, shared)

    def difference(self, /, *others: Any) -> Any:
        sets = tuple(_searchable(other) for other in others)
        return _like(self, [item for item in self.members if all(item not in other for other in sets)])

    def issubset(self, other: Any, /) -> bool:
        other = _searchable(other)
        return all(item in other for item in self.members)

    def __or__(self, other: Any) -> Any:
        return self.union(_operand(other))

    def __and__(self, other: Any) -> Any:
        return self.intersection(_operand(other))

    def __sub__(self, other: Any) -> Any:
        return self.difference(_operand(other))

    def __xor__(self, other: Any) -> Any:
        return (self | other) - (self & other)

    def __ror__(self, other: Any) -> Any:
        return _own(other) | self

    def __rand__(self, other: Any) -> Any:
        return _own(other) & self

    def __rsub__(self, other: Any) -> Any:
        return _own(other) - self

    def __rxor__(self, other: Any) -> Any:
        return _own(other) ^ self

    def __eq__(self, other: Any) -> bool:
        return is_set(other) and len(self) == len(other) and self.issubset(other)

    def __le__(self, other: Any) -> bool:
        return self.issubset(_operand(other))

    def __lt__(self, other: Any) -> bool:
        return self <= other and len(self) < len(other)

    def __ge__(self, other: Any) -> bool:
        return all(item in self for item in in_any_order(_operand(other)))

    def __gt__(self, other: Any) -> bool:
        return self >= other and len(self) > len(other)


@dataclass(frozen=True, eq=False)
class Set(FrozenSet):
    def add(self, item: Any, /) -> None:
        _include(self.members, (item,))

    def update(self, /, *others: Any) -> None:
        for other in others:
            _include(self.members, other)

    def discard(self, item: Any, /) -> None:
        if item in self:
            self.members.remove(item)

    def remove(self, item: Any, /) -> None:
        if item not in self:
            raise KeyError("that value is not in the set")
        self.members.remove(item)

    def __ior__(self, other: Any) -> "Set":
        self.update(_operand(other))
        return self

    def __isub__(self, other: Any) -> "Set":
        for item in list(in_any_order(_operand(other))):
            self.discard(item)
        return self

    def __iand__(self, other: Any) -> "Set":
        return self.__isub__(self - other)

    def __ixor__(self, other: Any) -> "Set":
        shared = self & other
        return self.__ior__(other).__isub__(shared)


def _like(model: Any, members: list[Any]) -> Any:
    return Set(members) if isinstance(model, set) else FrozenSet(members)


def _own(constant: Any) -> Any:
    return _like(_operand(constant), list(constant))


@translated(set, folds=False)
def set_(items: Any = (), /) -> Set:
    return Set(list(dict.fromkeys(items)) if is_known(items) else _include([], items))


@translated(frozenset)
def frozenset_(items: Any = (), /) -> Any:
    listed = list(in_any_order(items))
    is_constant = is_known(listed) and not is_set(items)
    return frozenset(listed) if is_constant else FrozenSet(_include([], listed))


@dataclass(frozen=True, eq=False)
class Deque:
    items: list[Any]
    maxlen: int | None

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        yield from self.items

    def __getitem__(self, place: int) -> Any:
        return self.items[operator.index(place)]

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, collections.deque) and self.items == list(other)

    def append(self, item: Any, /) -> None:
        self.items.append(item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any, /) -> None:
        self.items.insert(0, item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def extend(self, items: Any, /) -> None:
        if isinstance(items, collections.deque) and not is_known(items) and items.items is self.items:  # type: ignore[attr-defined]
            refuse("a deque that takes in its own items is not compiled; use a list of a constant length")
        for item in items:
            self.append(item)

    def pop(self) -> Any:
        return self.items.pop()

    def popleft(self) -> Any:
        return self.items.pop(0)


@translated(collections.deque, folds=False)
def deque(iterable: Any = (), maxlen: int | None = None) -> Deque:
    if maxlen is not None and operator.index(maxlen) < 0:
        raise ValueError("maxlen must be non-negative")
    result = Deque([], maxlen)
    result.extend(iterable)
    return result


STANDS_FOR = {FrozenSet: frozenset, Set: set, Deque: collections.deque}
