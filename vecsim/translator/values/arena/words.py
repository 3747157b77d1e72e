"""Words, and what depends on the species that one names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.ir import Op, Scalar, Storage, literal
from vecsim.translator.ir.arena import NO_ROOM, SPECIES_BITS, Service
from vecsim.translator.ir.expressions import Home
from vecsim.translator.types.numbers import INT, UINT32
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Ref
from vecsim.translator.values.numeric import arithmetic, scalars
from vecsim.translator.values.species import Species

WORD = UINT32
LINK = "its buffer"  # the name of the field by which a list leads to its items


def ask(flow: Flow, name: str, *operands: Any, species: Species | None = None) -> Scalar:
    """Calls a method of the run time's Arena."""
    given = (literal(each, INT) for each in operands)
    service = Service(name, species.blueprint if species else None)
    return flow.keep(ir.apply(Op.ARENA, WORD, *given, detail=service))  # type: ignore[no-any-return]


def make(flow: Flow, species: Species, *count: Any, service: str = "make") -> Scalar:
    flow.facts.consult(species)
    word = ask(flow, service, *count, species=species)
    flow.limit(scalars.compare("==", word, 0), MemoryError, NO_ROOM.format(f"this {species.name}"))
    return word


def species_in(flow: Flow, given: Iterable[Species]) -> tuple[Species, ...]:
    """Gives them as they are now, in order. The translation under way comes to depend on them."""
    found = {each.current for each in given}
    flow.facts.consult(*found)
    return tuple(sorted((each for each in found if not each.is_void), key=lambda each: each.number))


def only(flow: Flow, ref: Ref) -> Species:
    (species,) = species_in(flow, ref.species)
    return species


def load(flow: Flow, field: Storage, *place: Any) -> Any:
    """The place is a word, and for an item its index."""
    if flow.watches and field.name not in ("length", LINK):  # The watcher's own list changes those two.
        flow.see(field)
    return flow.keep(unread(field, *place))


def unread(field: Storage, *place: Any) -> Scalar:
    return ir.apply(Op.LOAD, field.type.plain, field, *(literal(each, INT) for each in place))


def store(flow: Flow, field: Storage, number: Any, word: Scalar, item: Any = None) -> None:
    index = None if item is None else literal(item, INT)
    flow.emit(ir.Store(field, word, scalars.operand(number, field.type.plain), index))


def require_own(flow: Flow, word: Scalar) -> None:
    """Call it before a write. The methods that only read the state may change what they have made."""
    if not flow.may_change_state:
        message = "compiled rules may change the state only in `reset` and `step`; work on a copy of it"
        flow.limit(scalars.compare("==", ask(flow, "is_new", word), 0), RuntimeError, message)


def by_species(flow: Flow, word: Any, answers: Mapping[Species, int]) -> Any:
    number = arithmetic.binary(flow, "&", scalars.cast(word, INT), 2**SPECIES_BITS - 1)
    return table(flow, number, {each.number: answer for each, answer in answers.items()})


def grouped(species: Sequence[Species], key: Callable[[Species], Any]) -> dict[Any, tuple[Species, ...]]:
    groups: dict[Any, tuple[Species, ...]] = {}
    for each in species:
        own = key(each)
        groups[own] = (*groups.get(own, ()), each)
    return groups


def which(flow: Flow, word: Any, groups: Iterable[Sequence[Species]]) -> Any:
    """Gives the place of the group that has the word's species."""
    return by_species(flow, word, {each: place for place, group in enumerate(groups) for each in group})


def table(flow: Flow, key: Any, answers: Mapping[int, int]) -> Any:
    """The key must be one of theirs, and none is negative. A table of a table's answers becomes one."""
    if not isinstance(key, Scalar):
        return answers[key]
    if earlier := flow.tables.get(ir.bare(key)):
        key, answers = earlier[0], {own: answers[each] for own, each in earlier[1].items() if each in answers}
    if len(distinct := set(answers.values())) == 1:
        return distinct.pop()
    key = flow.keep(key)
    result = flow.keep(scalars.within(_formula(flow, key, answers), min(distinct), max(distinct)))
    if result is not key:
        flow.tables[result] = key, answers
    return result


def _formula(flow: Flow, key: Scalar, answers: Mapping[int, int]) -> Any:
    """An idle key, as of a value that is not there, is safe too."""
    least, most = min(answers.values()), max(answers.values())
    if len(steps := {answer - own for own, answer in answers.items()}) == 1:
        moved = arithmetic.binary(flow, "+", key, steps.pop())
        moved = scalars.largest(moved, least) if moved.low < least else moved
        return scalars.smallest(moved, most) if moved.high > most else moved
    for odd, usual in ((least, most), (most, least)):
        others = [own for own, answer in answers.items() if answer != usual]
        if len(others) == 1 and answers[others[0]] == odd:
            return scalars.select(scalars.compare("==", key, others[0]), odd, usual)
    size, width = 2, 1 << ((most - least).bit_length() - 1).bit_length()
    while len({(own % size, answer) for own, answer in answers.items()}) > len(
        {own % size for own in answers}
    ):
        size *= 2
    place, row = (
        arithmetic.binary(flow, "&", key, size - 1),
        {own % size: each for own, each in answers.items()},
    )
    if size * width > 64:
        array = Storage(INT, size, "table", Home.CONSTANT)
        array.values, array.bounds = np.array([row.get(own, least) for own in range(size)]), (least, most)
        return ir.apply(Op.LOAD, INT, array, place)
    packed = sum(answer - least << own * width for own, answer in row.items())
    shifted = arithmetic.binary(flow, ">>", packed, arithmetic.binary(flow, "*", place, width))
    return arithmetic.binary(flow, "+", arithmetic.binary(flow, "&", shifted, 2**width - 1), least)
