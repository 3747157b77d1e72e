"""Lists, and tuples whose length depends on the game. library/arena.py has their most used methods."""

import operator
from collections.abc import Callable
from typing import Any

from vecsim.translator.library.prelude import sequences
from vecsim.translator.library.prelude.arena.primitives import (
    are_same,
    at,
    lengthen,
    model,
    put,
    repeated,
    shorten,
    span,
)
from vecsim.translator.library.prelude.directives import is_known

_SHORT = 8  # items are sorted by insertion, and longer runs by merging


class Sequence:
    stands_for: type

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, key: Any) -> Any:
        raise NotImplementedError

    def __contains__(self, wanted: Any) -> bool:
        for item in self:  # type: ignore[attr-defined] # noqa: SIM110
            if are_same(item, wanted):
                return True
        return False

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, self.stands_for):
            return NotImplemented
        if len(self) != len(other):  # type: ignore[arg-type]
            return False
        for place, item in enumerate(other):  # type: ignore[arg-type,var-annotated] # noqa: SIM110
            if not are_same(self[place], item):
                return False
        return True

    def _compared(self, other: Any, compare: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(other, self.stands_for):
            return NotImplemented
        for one, another in zip(self, other, strict=False):  # type: ignore[call-overload]
            if not are_same(one, another):
                return compare(one, another)
        return compare(len(self), len(other))  # type: ignore[arg-type]

    def __lt__(self, other: Any) -> Any:
        return self._compared(other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return self._compared(other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return self._compared(other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return self._compared(other, operator.ge)

    def __add__(self, other: Any) -> Any:
        return _joined(self, other, self.stands_for) if isinstance(other, self.stands_for) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _joined(other, self, self.stands_for) if isinstance(other, self.stands_for) else NotImplemented

    def __mul__(self, count: Any) -> Any:
        return self.repeated(self, count)

    __rmul__ = __mul__
    index, count = sequences.index, sequences.count

    @classmethod
    def repeated(cls, items: Any, count: Any) -> Any:
        size, count = len(items), max(operator.index(count), 0)
        if is_known(size) and size == 1:
            return repeated(items[0], count, cls.stands_for)
        made = [items[place % size] for place in range(size * count)]
        return made if cls.stands_for is list else tuple(made)

    @classmethod
    def sliced(cls, items: Any, start: Any, stop: Any, step: Any) -> Any:
        first, count, stride = span(len(items), start, stop, step)
        made = [at(items, first + place * stride) for place in range(count)]
        return made if cls.stands_for is list else tuple(made)


def _joined(one: Any, other: Any, kind: type) -> Any:
    count = len(one)
    made = [
        at(one, place) if place < count else at(other, place - count) for place in range(count + len(other))
    ]
    return made if kind is list else tuple(made)


@model(tuple)
class Tuple(Sequence):
    pass


@model(list)
class List(Sequence):
    def __setitem__(self, key: Any, value: Any) -> None:
        raise NotImplementedError

    def append(self, item: Any, /) -> None:
        raise NotImplementedError

    def extend(self, items: Any, /) -> None:
        raise NotImplementedError

    def extend_by_slice(self, items: Any, start: Any, stop: Any, step: Any) -> None:
        (first, count, stride), old = span(len(items), start, stop, step), len(self)
        lengthen(self, old + count)
        for place in range(count):
            put(self, old + place, at(items, first + place * stride))

    def __iadd__(self, items: Any) -> "List":
        self.extend(items)
        return self

    def __imul__(self, count: Any) -> "List":
        self.assign(None, None, None, self * count)
        return self

    def __delitem__(self, key: Any) -> None:
        if not isinstance(key, slice):
            self.pop(key)
            return
        first, count, step = span(len(self), key.start, key.stop, key.step)
        first, step, kept = min(first, first + (count - 1) * step), abs(step), 0
        for place in range(len(self)):
            if not (0 <= place - first < count * step and (place - first) % step == 0):
                put(self, kept, at(self, place))
                kept += 1
        shorten(self, kept)

    def assign(self, start: Any, stop: Any, step: Any, items: Any) -> None:
        """As an assignment to that slice."""
        given, old = list(items), len(self)
        first, count, stride = span(old, start, stop, step)
        if stride != 1 and len(given) != count:
            raise ValueError("an extended slice takes just as many items as it has")
        if (more := len(given) - count) > 0:
            lengthen(self, old + more)
            for place in range(old - 1, first + count - 1, -1):
                put(self, place + more, at(self, place))
        elif more < 0:
            for place in range(first + count, old):
                put(self, place + more, at(self, place))
            shorten(self, old + more)
        for place, item in enumerate(given):
            put(self, first + place * stride, item)

    def pop(self, place: Any = -1, /) -> Any:
        if not -(2**63) <= (place := operator.index(place)) < 2**63:
            raise OverflowError("that index is too large")
        item, last = self[place], len(self) - 1
        if not (is_known(place) and place == -1):
            for later in range(place + last + 1 if place < 0 else place, last):
                put(self, later, at(self, later + 1))
        shorten(self, last)
        return item

    def remove(self, wanted: Any, /) -> None:
        """It closes the gap after the search, where the lanes of a warp are together again."""
        self.pop(self._place_of(wanted))

    def _place_of(self, wanted: Any) -> int:
        for place, item in enumerate(self):  # type: ignore[arg-type,var-annotated]
            if are_same(item, wanted):
                return place
        raise ValueError("that value is not in the list")

    def clear(self) -> None:
        shorten(self, 0)

    def copy(self) -> Any:
        return list(self)  # type: ignore[call-overload]

    def reverse(self) -> None:
        last = len(self) - 1
        for place in range(len(self) // 2):
            item = self[place]
            self[place] = at(self, last - place)
            put(self, last - place, item)

    insert = sequences.insert

    def sort(self, /, *, key: Any = None, reverse: bool = False) -> None:
        if len(self) <= _SHORT:
            return sequences.sort(self, key=key, reverse=reverse)
        items = self[:]
        ranks = items if key is None else [key(item) for item in items]
        sequences.require_order(ranks)
        for place, source in enumerate(_order_of(ranks, operator.index(reverse) != 0)):
            self[place] = items[source]

    @staticmethod
    def starred(items: Any, before: int, after: int) -> tuple[Any, ...]:
        """Unpacks them for a target that has a star."""
        listed = list(items)
        if (rest := len(listed) - after) < before:
            raise ValueError("there are too few values to be unpacked here")
        first, last = (
            tuple(listed[start + place] for place in range(count))
            for start, count in ((0, before), (rest, after))
        )
        return (*first, listed[before:rest], *last)


def _order_of(ranks: Any, is_falling: bool) -> Any:
    """Sorts their places, stably, by merging runs that double."""
    count, width = len(ranks), 1
    order, merged = repeated(0, count), repeated(0, count)
    for place in range(count):
        order[place] = place
    while width < count:
        for start in range(0, count, 2 * width):
            middle, end = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for place in range(start, end):
                takes_right = right < end
                if takes_right and left < middle:
                    one, other = ranks[order[left]], ranks[order[right]]
                    takes_right = bool(one < other if is_falling else other < one)
                merged[place] = order[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        order, merged, width = merged, order, 2 * width
    return order
