"""A deque is the end of a list, whose first items are spare."""

import collections
import operator
from collections.abc import Iterator
from typing import Any

from vecsim.translator.frontend.calling.registry import shared
from vecsim.translator.library.prelude import sequences
from vecsim.translator.library.prelude.arena.primitives import growing, instead_of, model, shorten, within

_MOST = 2**22  # items


@instead_of(collections.deque)
@model(collections.deque)
class Deque:
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, iterable: Any = (), maxlen: Any = None) -> None:
        if maxlen is not None and operator.index(maxlen) < 0:
            raise ValueError("maxlen must be non-negative")
        self.held, self.spare, self.changes = growing(), 0, 0
        self.maxlen = None if maxlen is None else operator.index(maxlen)
        for item in iterable:
            self.append(item)

    @classmethod
    def like(cls, left: Any) -> Any:
        return cls((), left.maxlen)

    def __len__(self) -> int:
        return max(len(self.held) - self.spare, 0)

    def _place(self, index: Any) -> int:
        if not -len(self) <= (index := operator.index(index)) < len(self):
            raise IndexError("deque index out of range")
        return index + (len(self.held) if index < 0 else self.spare)  # type: ignore[no-any-return]

    def __getitem__(self, index: Any) -> Any:
        return self.held[self._place(index)]

    def __setitem__(self, index: Any, item: Any) -> None:
        self.held[self._place(index)] = item

    def __delitem__(self, index: Any) -> None:
        self.held.pop(self._place(index))
        self._change()

    def _each(self, is_reversed: bool) -> Iterator[Any]:
        count, changes = len(self), self.changes
        for step in range(count):
            yield self.held[self.spare + (count - 1 - step if is_reversed else step)]
            if self.changes != changes:
                raise RuntimeError("deque mutated during iteration")

    def __iter__(self) -> Iterator[Any]:
        return self._each(False)

    def __reversed__(self) -> Iterator[Any]:
        return self._each(True)

    def __eq__(self, other: Any) -> Any:
        return list(self) == list(other) if isinstance(other, collections.deque) else NotImplemented

    def _change(self) -> None:
        self.changes = self.changes + 1 & 2**31 - 1

    def _is_too_long(self) -> bool:
        return self.maxlen is not None and len(self) > self.maxlen

    def append(self, item: Any, /) -> None:
        self.held.append(item)
        self._change()
        if self._is_too_long():
            self.popleft()

    take = append

    def appendleft(self, item: Any, /) -> None:
        if not self.spare:
            self._make_spare(item)
        self.spare = max(self.spare - 1, 0)
        self.held[self.spare] = item
        self._change()
        if self._is_too_long():
            self.pop()

    @shared
    def _make_spare(self, filler: Any) -> None:
        held, count = self.held, len(self.held)
        self.spare = more = count // 2 + 1
        for _ in range(more):
            held.append(filler)
        for place in range(count - 1, -1, -1):
            held[place + more] = held[place]

    def pop(self) -> Any:
        if not len(self):
            raise IndexError("pop from an empty deque")
        self._change()
        return self.held.pop()

    def popleft(self) -> Any:
        if not len(self):
            raise IndexError("pop from an empty deque")
        item, self.spare = self.held[self.spare], within(self.spare + 1, 0, _MOST)
        self._change()
        if self.spare > len(self) + 2:
            self._drop_spare()
        return item

    @shared
    def _drop_spare(self) -> None:
        held, count = self.held, len(self)
        for place in range(count):
            held[place] = held[place + self.spare]
        shorten(held, min(count, len(held)))
        self.spare = 0

    def extend(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, collections.deque) else items:
            self.append(item)

    def extendleft(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, collections.deque) else items:
            self.appendleft(item)

    def __iadd__(self, items: Any) -> "Deque":
        self.extend(items)
        return self

    def insert(self, index: Any, item: Any, /) -> None:
        if self.maxlen is not None and len(self) == self.maxlen:
            raise IndexError("deque already at its maximum size")
        self._drop_spare()
        self.held.insert(index, item)
        self._change()

    def remove(self, wanted: Any, /) -> None:
        del self[self.index(wanted)]

    def rotate(self, steps: Any = 1, /) -> None:
        count = len(self)
        right = operator.index(steps) % count if count > 1 else 0
        for _ in range(right if 2 * right <= count else 0):
            self.appendleft(self.pop())
        for _ in range(count - right if 2 * right > count else 0):
            self.append(self.popleft())

    def reverse(self) -> None:
        self._drop_spare()
        self.held.reverse()
        self._change()

    def clear(self) -> None:
        if len(self):
            self._change()
        self.held.clear()
        self.spare = 0

    def copy(self) -> "Deque":
        return Deque(self, self.maxlen)

    index, count = sequences.index, sequences.count
