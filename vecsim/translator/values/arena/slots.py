"""A slot is a place in memory that holds any of the values that it has been given so far.

It is a word that says which species it has, and the numbers of each. What could only be one thing takes no
memory, so a slot costs no more than the rules make it.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Leaf, Scalar, Type
from vecsim.translator.ir.expressions import Guises
from vecsim.translator.types import numbers
from vecsim.translator.values.arena import products, words
from vecsim.translator.values.arena.words import WORD
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Choice, Maybe, Ref, Variant, least, most
from vecsim.translator.values.numeric import guises, scalars, tables
from vecsim.translator.values.species import Role, Species

_WIDEST_RANGE = 4096  # that is worth knowing, as it may bound an array
NEVER_WRITTEN = "compiled rules have read what they never wrote"
_BOXED, _DEEPEST = 3, 8  # tuples within tuples
_TOO_DEEP = "named tuples or frozen dataclasses come to lie ever deeper in each other here; use a plain class"


class Numbers(NamedTuple):
    type: Type
    guises: Guises
    ends: tuple[Any, Any] | None
    constant: Any = None  # if there has been only one

    @classmethod
    def of(cls, number: Any) -> "Numbers":
        kind, is_known = scalars.type_of(number), not isinstance(number, Scalar)
        ends = None if kind.kind in "bf" else (int(least(number)), int(most(number)))
        return cls(kind, guises.of(number), ends, number if is_known else None).bounded()

    def bounded(self) -> "Numbers":
        return (
            self if self.ends and self.ends[1] - self.ends[0] <= _WIDEST_RANGE else self._replace(ends=None)
        )

    def joined(self, other: "Numbers") -> "Numbers":
        ends = self.ends and other.ends and ir.intervals.hull(self.ends, other.ends)
        constant = self.constant if tables.same(self.constant, other.constant) else None
        return Numbers(
            numbers.joined([self.type, other.type]), self.guises | other.guises, ends, constant
        ).bounded()


class Case(NamedTuple):
    """A value, taken apart: its word, and what it has if that names each species."""

    word: Any
    options: dict[Species, Any]


@dataclass(frozen=True)
class Settled:
    """A value that has been taken apart already, since that may make objects."""

    case: Case


@functools.singledispatch
def settled(value: Any, flow: Flow) -> Any:
    """Gives what stands for it in the arena. Other rooms register the kinds that must move there first."""
    return value


@functools.singledispatch
def boxed(value: Any, flow: Flow) -> Any:
    """Gives an object in the place of a tuple, so that tuples may lie in tuples without end."""
    return value


def _height(case: Case) -> int:
    parts = [part for own in case.options.values() if type(own) is tuple for part in own]
    return 1 + max(map(_height, parts)) if parts else 0


def taken_apart(flow: Flow, value: Any, depth: int = 0) -> Case:
    arena = flow.arena
    if isinstance(value, Settled):
        return value.case
    case: Case | None = flow.cases.get(value) if isinstance(value, Maybe | Choice | Variant) else None
    if case and (not depth or depth + _height(case) <= _BOXED):
        return case
    value = boxed(value, flow) if depth >= _BOXED else value
    if tables.is_plain_number(value := settled(flow.current(value), flow)):
        return Case(arena.numbers.number, {arena.numbers: value})
    if isinstance(value, Ref):
        flow.publish(value)
        return Case(value.word, dict.fromkeys(words.species_in(flow, value.species)))
    if isinstance(value, Maybe):
        there, absent = taken_apart(flow, value.value, depth), products.constant(flow, value.otherwise)
        word = scalars.select(value.is_there, _word(there.word), _word(absent.number))
        return Case(flow.keep(word), there.options | {absent: None})
    if isinstance(value, Choice | Variant):
        return _one_of(flow, value, [taken_apart(flow, each, depth) for each in value.options], depth)
    if not (found := products.product_of(value, flow)):
        species = products.constant(flow, value)
        return Case(species.number, {species: None})
    if depth > _DEEPEST:
        raise Refusal(_TOO_DEEP)
    parts = tuple(taken_apart(flow, _now(flow, part), depth + 1) for part in found.parts)
    return Case(found.species.number, {found.species: parts})


def _now(flow: Flow, part: Any) -> Any:
    return flow.read(part.place) if isinstance(part, products.Lazy) else part


def _word(number: Any) -> Any:
    return scalars.cast(number, WORD)


def _one_of(flow: Flow, value: Choice | Variant, cases: list[Case], depth: int) -> Case:
    """Options of one species must first become one value."""
    known = {place: case.word for place, case in enumerate(cases) if not isinstance(case.word, Scalar)}
    word = words.table(flow, value.index, known) if known else cases[-1].word
    for place in sorted(set(range(len(cases))) - known.keys()):
        word = flow.keep(
            scalars.select(scalars.compare("==", value.index, place), cases[place].word, _word(word))
        )
    options: dict[Species, Any] = {}
    for place, case in enumerate(cases):
        for species, own in case.options.items():
            if options.get(species) is not None:
                own = _either(flow, scalars.compare("==", value.index, place), own, options[species])
            options[species] = own
    return Case(word, options)


def _either(flow: Flow, condition: Any, one: Any, other: Any) -> Any:
    """Of two numbers, or the parts of two products of one species."""
    if not isinstance(one, tuple):
        return one if tables.same(one, other) else flow.keep(scalars.select(condition, one, other))
    parts = []
    for first, second in zip(one, other, strict=True):
        options = second.options | first.options
        for species in (each for each in first.options if second.options.get(each) is not None):
            options[species] = _either(flow, condition, first.options[species], second.options[species])
        is_same = tables.same(first.word, second.word)
        word = first.word if is_same else scalars.select(condition, _word(first.word), _word(second.word))
        parts.append(Case(flow.keep(word), options))
    return tuple(parts)


class Slot:
    """`make` gives the variable or the field for a name and a type."""

    def __init__(self, name: str, make: Callable[[str, Type], Leaf], whole: "Slot | None" = None) -> None:
        self.name = name
        self.root: Slot = whole.root if whole else self
        self.depth: int = whole.depth + 1 if whole else 0
        self._make = make if whole else functools.cache(make)
        self._options: dict[Species, Any] = {}  # each with its Numbers, a slot for each part, or None
        self._widened_at: set[Hashable] = set()

    @property
    def options(self) -> dict[Species, Any]:
        own = {each.current: held for each, held in self._options.items() if not each.current.is_void}
        return dict(sorted(own.items(), key=lambda pair: pair[0].number))

    @property
    def has_handles(self) -> bool:
        return any(each.role is Role.OBJECT for each in self.options)

    @property
    def word(self) -> Leaf | None:
        is_needed = len(self.options) > 1 or self.has_handles
        return self._make(f"{self.name}'s word", WORD) if is_needed else None

    @property
    def number(self) -> Leaf | None:
        own = next((each for each in self._options.values() if isinstance(each, Numbers)), None)
        return self._make(self.name, own.type) if own and own.constant is None else None

    def slots(self) -> Iterator["Slot"]:
        """Yields it, and those of its products' parts."""
        yield self
        for held in self.options.values():
            for part in held if type(held) is tuple else ():
                yield from part.slots()

    def leaves(self) -> list[Leaf]:
        own = (leaf for each in self.slots() for leaf in (each.word, each.number) if leaf is not None)
        return [each for leaf in own for each in (leaf, leaf.tag) if each is not None]

    def handles(self) -> list[Leaf]:
        return [each.word for each in self.slots() if each.has_handles]  # type: ignore[misc]

    # Learning

    def admit(self, flow: Flow, case: Case) -> None:
        for species, held in case.options.items():
            if species.role is Role.NUMBER:
                self._admit_numbers(flow, species, Numbers.of(held))
            else:
                for slot, part in zip(self._admit(flow, species) or (), held or (), strict=True):
                    slot.admit(flow, part)

    def absorb(self, flow: Flow, other: "Slot") -> None:
        for species, held in other.options.items():
            if species.role is Role.NUMBER:
                self._admit_numbers(flow, species, held)
            else:
                for slot, part in zip(self._admit(flow, species) or (), held or (), strict=True):
                    slot.absorb(flow, part)

    def _admit(self, flow: Flow, species: Species) -> Any:
        if (species := species.current) not in (options := self.options):
            if alike := [each for each in options if each.merges and each.kind is species.kind]:
                return merge(flow, alike[0], species)
            names = species.detail.names if species.role is Role.PRODUCT else None
            if names and self.depth > _DEEPEST:
                raise Refusal(_TOO_DEEP)
            self._options[species] = options[species] = names and tuple(
                Slot(f"{self.name} as {species.number}.{name}", self._make, self) for name in names
            )
            flow.facts.revise(self.root)
        return options[species]

    def _admit_numbers(self, flow: Flow, species: Species, given: Numbers) -> None:
        """A line that widens the range twice is taken to count, and so to have no bound."""
        known = self._options.get(species)
        if (
            any(isinstance(each, guises.Axisless) for each in given.guises)
            and self.root not in flow.arena.pinned.values()
        ):
            flow.facts.add(guises.IS_HELD)
        wider = known.joined(given) if known else given
        if self.name in flow.arena.asked:
            wider = wider._replace(ends=None, constant=None)
        if known and wider.ends != known.ends and (line := (flow.site, flow.node)) in self._widened_at:
            wider = wider._replace(ends=None)
        elif known and wider.ends != known.ends:
            self._widened_at.add(line)
        if not known or wider[:3] != known[:3] or not tables.same(wider.constant, known.constant):
            self._options[species] = wider
            flow.facts.revise(self.root)

    # Writing and reading

    def writes(self, flow: Flow, value: Any, is_whole: bool = False) -> list[tuple[Leaf, Any]]:
        """Gives what makes it hold the value. None of those raises, so all are stored or none."""
        self.admit(flow, case := taken_apart(flow, value))
        flow.facts.consult(self.root)
        given = dict(self._writes(flow, case))
        idle = self.leaves() if is_whole else self.handles()
        return [*(dict.fromkeys(idle, 0) | given).items()]

    def _writes(self, flow: Flow, case: Case) -> Iterator[tuple[Leaf, Any]]:
        options = self.options
        words.species_in(flow, options)
        if (word := self.word) is not None:
            yield word, case.word
        for species, held in case.options.items():
            if species.role is Role.NUMBER and (leaf := self.number) is not None:
                number = flow.keep(scalars.stored(flow, scalars.convert(flow, guises.plain(held), leaf.type)))
                yield leaf, number
                yield from [] if leaf.tag is None else [(leaf.tag, number.tag)]
            elif species.role is Role.PRODUCT:
                for slot, part in zip(options[species] or (), held, strict=True):
                    yield from slot._writes(flow, part)

    def value(self, flow: Flow, read: Callable[[Any], Scalar]) -> Any:
        flow.facts.consult(self.root)
        return self._value(flow, read)[0]

    def _value(self, flow: Flow, read: Callable[[Any], Scalar]) -> tuple[Any, Case]:
        options = self.options
        if not words.species_in(flow, options):  # Nothing has been stored, so this is not reached.
            flow.limit(True, RuntimeError, NEVER_WRITTEN)
        word = next(iter(options)).number if self.word is None else read(self.word)
        values, cases = {}, dict[Species, Any].fromkeys(options)
        for species, held in options.items():
            if species.role is Role.NUMBER:
                values[species] = cases[species] = self._number(flow, held, read)
            elif species.role is Role.PRODUCT:
                parts = [slot._value(flow, read) for slot in held or ()]
                cases[species] = tuple(case for _, case in parts)
                values[species] = _rebuilt(flow, species, tuple(part for part, _ in parts), word)
        value, case = assembled(flow, word, tuple(options), values), Case(word, cases)
        if isinstance(value, Maybe | Choice | Variant):
            flow.cases[value] = case
        return value, case

    def _number(self, flow: Flow, held: Numbers, read: Callable[[Any], Scalar]) -> Any:
        if (leaf := self.number) is None:
            return held.constant
        number = read(leaf)
        if held.ends:
            number = scalars.cast(scalars.within(number, *held.ends), held.type.plain)
        tag = None if leaf.tag is None else read(leaf.tag)
        return flow.keep(guises.given(scalars.tagged(number, held.type, tag), held.guises))


def _rebuilt(flow: Flow, species: Species, parts: tuple[Any, ...], word: Any) -> Any:
    """A check of the parts holds only if the word names that species."""
    checks, value = ir.Body(), None
    with flow.inside(checks):
        value = species.detail.rebuild(flow, parts)
    if checks:
        is_named = scalars.cast(scalars.compare("==", word, species.number), ir.BOOL)
        flow.emit(ir.If(ir.literal(is_named, ir.BOOL), checks))
    return value


def assembled(flow: Flow, word: Any, options: tuple[Species, ...], values: dict[Species, Any]) -> Any:
    """Gives the plainest value that may be any of them. `values` has those of the numbers and products."""
    for absent in (flow.arena.unbound, flow.arena.none):
        if absent in options and len(options) > 1:
            rest = assembled(flow, word, tuple(each for each in options if each is not absent), values)
            is_there = scalars.cast(scalars.compare("!=", word, absent.number), ir.BOOL)
            return Maybe(flow.keep(is_there), rest, absent.kind)
    groups = words.grouped(options, lambda each: each if each in values else each.role)
    own = [values[key] if key in values else _of_role(flow, word, group) for key, group in groups.items()]
    return own[0] if len(own) == 1 else Variant(words.which(flow, word, groups.values()), tuple(own))


def _of_role(flow: Flow, word: Any, group: tuple[Species, ...]) -> Any:
    if group[0].role is Role.OBJECT:
        return Ref(word, met(flow, group))
    if len(group) == 1:
        return group[0].kind
    return Choice(words.which(flow, word, ([each] for each in group)), tuple(each.kind for each in group))


def met(flow: Flow, species: Iterable[Species]) -> tuple[Species, ...]:
    """Gives them once the containers of each class have been merged, as one word may now name any."""
    firsts: dict[Any, Species] = {}
    for each in (species := words.species_in(flow, species)):
        merge(flow, firsts.setdefault(each.kind if each.merges else each, each), each)
    return words.species_in(flow, species)


def merge(flow: Flow, one: Species, other: Species) -> None:
    """Containers that meet in one slot become one species, so that their methods need no dispatch."""
    kept, gone = sorted((one.current, other.current), key=lambda each: each.number)
    if kept is gone:
        return
    gone.successor, was = kept, (kept.lengths, kept.buffer, kept.sure)
    if gone.lengths:
        kept.lengths = ir.intervals.hull(kept.lengths or gone.lengths, gone.lengths)
    kept.buffer, kept.notes = kept.buffer or gone.buffer, gone.notes | kept.notes
    kept.blueprint.has_identity |= gone.blueprint.has_identity
    kept.sure = gone.sure if kept.sure is None else kept.sure if gone.sure is None else kept.sure & gone.sure
    flow.facts.revise(gone, *[kept] * (was != (kept.lengths, kept.buffer, kept.sure)))
    for name, slot in gone.fields.items():
        field_of(flow, kept, name).absorb(flow, slot)
    if isinstance(gone.items, Slot):
        kept.current.items.absorb(flow, gone.items)


def field_of(flow: Flow, species: Species, name: str) -> Slot:
    """Makes the slot if need be."""
    if name not in (species := species.current).fields:
        species.fields[name] = Slot(name, flow.arena.field)
        flow.facts.revise((species, name), (species, "names"))
        if species.sure is not None and name not in species.sure:
            may_be_unset(flow, species, name)
    return species.fields[name]  # type: ignore[no-any-return]


def may_be_unset(flow: Flow, species: Species, name: str) -> None:
    if flow.arena.unbound not in (slot := species.fields[name]).options:
        slot.admit(flow, taken_apart(flow, flow.arena.unbound.kind))
        flow.facts.revise((species, "unset"))
