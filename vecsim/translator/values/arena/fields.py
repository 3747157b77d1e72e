"""The attributes of objects in the arena."""

from collections.abc import Hashable
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Scalar
from vecsim.translator.values import control
from vecsim.translator.values.arena import slots, words
from vecsim.translator.values.arena.slots import Slot
from vecsim.translator.values.flow import ASSIGNED, Flow
from vecsim.translator.values.kinds import UNBOUND, Maybe, Ref
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.species import Role, Species


def species_for(flow: Flow, kind: type, key: Hashable, name: str = "", **more: Any) -> Species:
    return flow.arena.of((Role.OBJECT, kind, key), Role.OBJECT, kind, name or kind.__name__, **more)


def make(flow: Flow, species: Species) -> Ref:
    """Gives a newborn. The attributes that it has by the time it is published need no checks."""
    flow.facts.consult((species, "unset"))
    word = words.make(flow, species)
    for slot in species.fields.values():
        if flow.arena.unbound in slot.options:
            _write(flow, slot, word, UNBOUND)
    return Ref(word, (species,), object())


def publish(flow: Flow, ref: Ref) -> Ref:
    """Call it before anything but this very value may lead to the object."""
    if ref.birth is None:
        return ref
    species = words.only(flow, ref)
    assigned = frozenset(
        each[1] for each in flow.environment[ASSIGNED] if type(each) is tuple and each[0] is ref.birth
    )
    species.sure = assigned if species.sure is None else species.sure & assigned
    for name in [name for name in species.fields if name not in species.sure]:
        slots.may_be_unset(flow, species, name)
    return Ref(ref.word, ref.species)


def finish(flow: Flow, ref: Ref) -> Ref:
    published, assigned = publish(flow, ref), flow.environment[ASSIGNED]
    flow.environment[ASSIGNED] = frozenset(
        each for each in assigned if type(each) is not tuple or each[0] is not ref.birth
    )
    return published


def has_slot(flow: Flow, species: Species, name: str) -> bool:
    flow.facts.consult((species, name))
    flow.facts.consult(slot := species.fields.get(name))
    return bool(slot and slot.options)


def read(flow: Flow, ref: Ref, name: str) -> Any:
    """Gives UNBOUND, or a Maybe of that, where the object may not have it."""
    species, is_assigned = (
        words.species_in(flow, ref.species),
        (ref.birth, name) in flow.environment[ASSIGNED],
    )
    if ref.birth is not None and not is_assigned and has_slot(flow, species[0], name):
        slots.may_be_unset(flow, species[0], name)
    found = {each: each.fields[name] if has_slot(flow, each, name) else None for each in species}
    flow.facts.consult(*filter(None, found.values()))
    groups = words.grouped(species, lambda each: _signature(found[each]))
    if len(groups) > 1 and all(_is_only_a_word(slot) for slot in found.values()):
        return _one_word(flow, ref.word, found)

    def of_group(place: int) -> Any:
        slot = found[[*groups.values()][place][0]]
        return UNBOUND if slot is None else slot.value(flow, lambda leaf: words.load(flow, leaf, ref.word))

    value = control.switch(flow, words.which(flow, ref.word, groups.values()), len(groups), of_group)
    return value.value if is_assigned and isinstance(value, Maybe) and value.otherwise is UNBOUND else value


def _signature(slot: Slot | None) -> Hashable:
    """Slots of one name that have the same signature are read alike."""
    if slot is None:
        return None
    own = (
        (each, repr(held) if isinstance(held, slots.Numbers) else None)
        for part in slot.slots()
        for each, held in (*part.options.items(), (None, None))
    )
    return tuple(own)


def _is_only_a_word(slot: Slot | None) -> bool:
    return slot is None or all(each.role in (Role.CONSTANT, Role.OBJECT) for each in slot.options)


def _one_word(flow: Flow, owner: Scalar, found: dict[Species, Slot | None]) -> Any:
    """Some species hold the word, and the others always have the same one."""
    options = {each: tuple(slot.options) if slot else (flow.arena.unbound,) for each, slot in found.items()}
    stored = {each: slot.word for each, slot in found.items() if slot and slot.word is not None}
    fixed = {each: own[0].number for each, own in options.items() if each not in stored}
    word = words.by_species(flow, owner, fixed) if fixed else None
    if stored:
        loaded = words.unread(next(iter(stored.values())), owner)  # type: ignore[arg-type]
        is_stored = scalars.cast(
            words.by_species(flow, owner, {each: int(each in stored) for each in found}), ir.BOOL
        )
        word = flow.keep(
            loaded if word is None else scalars.select(is_stored, loaded, scalars.cast(word, words.WORD))
        )
    return slots.assembled(flow, word, words.species_in(flow, sum(options.values(), ())), {})


def write(flow: Flow, ref: Ref, name: str, value: Any) -> None:
    species, case = words.species_in(flow, ref.species), slots.Settled(slots.taken_apart(flow, value))
    if ref.birth is None:
        words.require_own(flow, ref.word)
    for each in species:
        slots.field_of(flow, each, name).admit(flow, case.case)
    own = {each: each.current.fields[name] for each in species}
    flow.facts.consult(*own.values())
    groups = words.grouped(species, lambda each: tuple(own[each].leaves()))

    def of_group(place: int) -> None:
        _write(flow, own[[*groups.values()][place][0]], ref.word, case)

    control.switch(flow, words.which(flow, ref.word, groups.values()), len(groups), of_group)
    if ref.birth is not None:
        change = frozenset.difference if value is UNBOUND else frozenset.union
        flow.environment[ASSIGNED] = change(flow.environment[ASSIGNED], {(ref.birth, name)})


def _write(flow: Flow, slot: Slot, word: Scalar, value: Any) -> None:
    for leaf, number in slot.writes(flow, value):
        words.store(flow, leaf, number, word)  # type: ignore[arg-type]


def names_in(flow: Flow, species: Species) -> list[str]:
    flow.facts.consult((species, "names"))
    return [name for name in species.fields if has_slot(flow, species, name)]
