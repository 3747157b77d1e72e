"""Sets and deques that the rules make. Each is a list underneath."""

import collections
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vecsim.translator.frontend.registry import translated
from vecsim.translator.library.prelude.directives import in_any_order, is_known, refuse


@dataclass(frozen=True, eq=False)
class Set:
    members: list[Any]

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, item: Any) -> bool:
        return item in self.members

    def __iter__(self) -> Iterator[Any]:
        if not is_known(self.members):
            refuse("the order of a set that depends on the game is not compiled; use `sorted`, or a list")
        yield from frozenset(self.members)

    def add(self, item: Any) -> None:
        if item not in self.members:
            self.members.append(item)

    def update(self, items: Any) -> None:
        for item in in_any_order(items):
            self.add(item)

    def discard(self, item: Any) -> None:
        if item in self.members:
            self.members.remove(item)

    def remove(self, item: Any) -> None:
        if item not in self.members:
            raise KeyError("that value is not in the set")
        self.members.remove(item)

    def copy(self) -> "Set":
        return Set(list(self.members))

    def __or__(self, other: Any) -> "Set":
        result = self.copy()
        result.update(other)
        return result

    def __and__(self, other: Any) -> "Set":
        return Set([item for item in self.members if item in other])

    def __sub__(self, other: Any) -> "Set":
        return Set([item for item in self.members if item not in other])

    def issubset(self, other: Any) -> bool:
        return all(item in other for item in self.members)

    def __ior__(self, other: Any) -> "Set":
        self.update(other)
        return self

    def __isub__(self, other: Any) -> "Set":
        for item in list(in_any_order(other)):
            self.discard(item)
        return self

    def __iand__(self, other: Any) -> "Set":
        return self.__isub__(self - other)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, set | frozenset) and len(self) == len(other) and self.issubset(other)

    __ror__, __rand__, __le__ = __or__, __and__, issubset
    union, intersection, difference = __or__, __and__, __sub__


@translated(set, folds=False)
def set_(items: Any = ()) -> Set:
    if is_known(items):
        return Set(list(dict.fromkeys(items)))
    result = Set([])
    result.update(items)
    return result


@dataclass(frozen=True, eq=False)
class Deque:
    items: list[Any]
    maxlen: int | None

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        yield from self.items

    def __getitem__(self, place: int) -> Any:
        return self.items[place]

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, collections.deque) and self.items == list(other)

    def append(self, item: Any) -> None:
        self.items.append(item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any) -> None:
        self.items.insert(0, item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def extend(self, items: Any) -> None:
        for item in items:
            self.append(item)

    def pop(self) -> Any:
        return self.items.pop()

    def popleft(self) -> Any:
        return self.items.pop(0)


@translated(collections.deque, folds=False)
def deque(iterable: Any = (), maxlen: int | None = None) -> Deque:
    result = Deque([], maxlen)
    result.extend(iterable)
    return result


STANDS_FOR = {Set: set, Deque: collections.deque}
