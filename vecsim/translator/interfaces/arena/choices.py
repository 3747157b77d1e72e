"""The species that each of the host's objects may still take in an arena.

Objects of one class come in a species for each line that makes them, and a slot takes only some of those. So
this is a problem of constraints: an object must suit all that it holds, and all who hold it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

Pair = tuple[int, int]  # an object's id, and a species
Wants = dict[int, set[int]]  # by the ids of objects, the species that would do


class Fit(NamedTuple):
    """One way in which a slot may hold a value."""

    number: int
    value: Any
    parts: tuple[list["Fit"], ...] = ()
    is_object: bool = False


class Choices(NamedTuple):
    slots: Mapping[Pair, Sequence[list[Fit]]]  # the ways of each of an object's slots
    species: Wants

    @classmethod
    def of(cls, contents: Mapping[Pair, Any], objects: Mapping[int, Any]) -> Self:
        slots = {pair: [ways for *_, ways in own] for pair, own in contents.items() if own is not None}
        species: Wants = {each: set() for each in objects}
        for each, number in slots:
            species[each].add(number)
        return cls(slots, species)

    def open_of(self, ways: list[Fit]) -> list[Fit]:
        return [
            each
            for each in ways
            if (
                each.number in self.species[id(each.value)]
                if each.is_object
                else all(map(self.open_of, each.parts))
            )
        ]

    def narrow(self, tops: Sequence[list[Fit]]) -> None:
        """Rules out what cannot be, from below and from above, until nothing changes."""
        while True:
            while self._from_below():
                pass
            if not self._from_above(tops):
                return

    def ways_past(self, clashes: Mapping[int, int]) -> list[Self]:
        """Gives what to try next, the most hopeful last: that each keeps the species that it got first."""
        first = next(iter(clashes))
        fixed = [*({first: each} for each in sorted(self.species[first])), *[clashes] * (len(clashes) > 1)]
        return [
            self._replace(species=self.species | {each: {number} for each, number in own.items()})
            for own in fixed
        ]

    def _from_below(self) -> bool:
        has_changed = False
        for (each, number), slots in reversed([*self.slots.items()]):
            if number in self.species[each] and not all(map(self.open_of, slots)):
                self.species[each], has_changed = self.species[each] - {number}, True
        return has_changed

    def _from_above(self, tops: Sequence[list[Fit]]) -> bool:
        has_changed, seen, waiting = False, set(), [self._wanted_by_all(tops)]
        for wants in waiting:
            for each, numbers in wants.items():
                if not self.species[each] <= numbers:
                    self.species[each], has_changed = self.species[each] & numbers, True
                if each not in seen:
                    seen.add(each)
                    waiting.append(
                        _by_any(self._wanted_by_all(self.slots[each, own]) for own in self.species[each])
                    )
        return has_changed

    def _wanted_by_all(self, slots: Iterable[list[Fit]]) -> Wants:
        wants: Wants = {}
        for ways in slots:
            for each, numbers in _by_any(map(self._wanted_by, self.open_of(ways))).items():
                wants[each] = wants.get(each, numbers) & numbers
        return wants

    def _wanted_by(self, fit: Fit) -> Wants:
        """A string or a tuple may be written again for each slot."""
        if not fit.is_object:
            return self._wanted_by_all(fit.parts)
        return {} if isinstance(fit.value, str | tuple) else {id(fit.value): {fit.number}}


def _by_any(options: Iterable[Wants]) -> Wants:
    first, *others = [*options] or [{}]
    shared = (each for each in first if all(each in other for other in others))
    return {each: first[each].union(*(other[each] for other in others)) for each in shared}
