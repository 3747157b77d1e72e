"""Copies of objects in the arena. A copy has the species of its original, and starts as the same bytes."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.arena import instances, moving
from vecsim.translator.ir.arena import NO_ROOM
from vecsim.translator.library.arena import primitive
from vecsim.translator.library.prelude.arena import copies
from vecsim.translator.source.copying import attributes_of
from vecsim.translator.values import constants, control, escaping
from vecsim.translator.values.arena import fields, products, sequences, shared_arrays, slots, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, Dict, List, Record, Ref, called, is_ndarray
from vecsim.translator.values.numeric import arithmetic, arrays, scalars
from vecsim.translator.values.species import Role, Species

_ENTRY = "its entry in a memo"  # among an object's notes. It counts only if that entry is of this object.
_HAS_DOUBTS = "a deep copy may meet arrays that it cannot tell apart"


def _clone(flow: Flow, word: Any) -> Any:
    made = words.ask(flow, "clone", word)
    flow.limit(scalars.compare("==", made, 0), MemoryError, NO_ROOM.format("this copy"))
    return made


def _require_constant(flow: Flow, value: Any) -> None:
    """What the rules change moves to the arena, and is copied there from the next round on."""
    if (
        escaping.leads_to_moved(flow, value)
        or constants.shows_state(flow, value)
        or flow.heap.reaches(value, constants.changing(flow))
    ):
        if isinstance(value, escaping.CONTAINERS) or flow.heap.is_plain_object(value):
            escaping.move_in(flow, value)
        raise Refusal(f"the rules cannot copy {called(value)} as a whole; copy the attributes that you need")


@primitive(copies.cloned)
def _cloned(flow: Flow, value: Any) -> Ref:
    if isinstance(value, Ref):
        return Ref(_clone(flow, fields.publish(flow, value).word), value.species)
    _require_constant(flow, value)
    made = instances.blank(flow, type(value))
    for name, each in attributes_of(value).items():
        fields.write(flow, made, name, each)
    return fields.finish(flow, made)


@primitive(copies.like_record)
def _like_record(flow: Flow, model: Any, values: tuple[Any, ...]) -> Record:
    kind = flow.call(type, model)
    return Record(
        kind, {each.name: value for each, value in zip(dataclasses.fields(kind), values, strict=True)}
    )


@primitive(copies.new_memo)
def _new_memo(flow: Flow) -> Ref:
    """It is a list of each original and then its copy. As bare words, they merge no species."""
    made = sequences.make(flow, sequences.list_species(flow, _ENTRY), 0)
    sequences.lengthen(flow, made, 0)
    words.only(flow, made).items.admit(flow, slots.taken_apart(flow, made))
    return made


@primitive(copies.has_doubts)
def _has_doubts(flow: Flow) -> bool:
    return _HAS_DOUBTS in flow.facts


def _word_at(flow: Flow, memo: Ref, place: Any) -> Any:
    return words.load(flow, words.only(flow, memo).items.word, sequences.holder(flow, memo), place)


def _remember(flow: Flow, memo: Ref, *pair: Any) -> None:
    for word in pair:
        sequences.append(flow, memo, Ref(scalars.cast(word, words.WORD), memo.species))


def _searched(flow: Flow, memo: Ref, word: Any) -> Any:
    """Gives the word's place, or else the memo's length."""
    count = sequences.length(flow, memo)

    def search(end: control.Join) -> Any:
        def look(place: Any) -> None:
            is_found = scalars.compare("==", _word_at(flow, memo, place), word)
            control.branch(flow, is_found, lambda: end.jump(place), lambda: None)

        control.loop(flow, count, look)
        return count

    return control.region(flow, search)


def _once(flow: Flow, memo: Ref, ref: Ref, then: Callable[[Ref], object]) -> Ref:
    """Gives the copy of an object of one species. `then` gets a new clone."""
    note, count = flow.arena.field(_ENTRY, words.WORD), sequences.length(flow, memo)
    if (species := words.only(flow, ref)).items and not species.buffer:  # It has no room for a note.
        place = _searched(flow, memo, ref.word)
    else:
        species.notes[_ENTRY] = note
        place = flow.keep(scalars.cast(words.load(flow, note, ref.word), ir.INT))
    is_known = control.branch(
        flow,
        scalars.compare("<", place, count),
        lambda: scalars.compare("==", _word_at(flow, memo, place), ref.word),
        lambda: False,
    )

    def make() -> Ref:
        made = Ref(_clone(flow, ref.word), ref.species)
        words.store(flow, note, count, ref.word) if _ENTRY in species.notes else None
        _remember(flow, memo, ref.word, made.word)
        then(made)
        return made

    return control.branch(  # type: ignore[no-any-return]
        flow,
        is_known,
        lambda: Ref(_word_at(flow, memo, arithmetic.binary(flow, "+", place, 1)), ref.species),
        make,
    )


@primitive(copies.copied)
def _copied(flow: Flow, value: Any, memos: tuple[Ref, Any]) -> Any:
    memo, doubts = memos
    if is_ndarray(value):
        return _of_array(flow, value, memo, doubts)
    if isinstance(value, Array):  # a parameter's list
        return flow.call(list, value)
    if not isinstance(value, Ref | List | Dict):
        return _of_constant(flow, value, memo)
    ref = fields.publish(flow, slots.settled(value, flow))
    species = words.species_in(flow, ref.species)

    def of_species(place: int) -> Ref:
        own: Species = species[place]
        return _once(flow, memo, Ref(ref.word, (own,)), lambda made: flow.call(copies.fill, own, made, memos))

    return control.switch(
        flow, words.which(flow, ref.word, zip(species, strict=True)), len(species), of_species
    )


def _of_array(flow: Flow, array: Any, memo: Ref, doubts: Any) -> Any:
    """Two names for one array lead to one copy. If they may be two arrays that look alike, as views and
    copies of constants do, each gets a copy that cannot be written."""
    array = shared_arrays.in_arena(flow, array) if isinstance(array, Array) else arrays.view(flow, array)
    made: Any = shared_arrays.in_arena(flow, flow.call(np.copy, array))
    is_shared = array.identity.is_shared if array.owner else True
    if (has_views := (products.HAS_VIEWS, array.storage) in flow.facts) or is_shared is not False:
        flow.facts.add(_HAS_DOUBTS)

    def remade(owner: Any, is_shared: Any) -> Any:
        found: Any = products.product_of(made, flow)
        own = Ref(owner, made.owner.species), made.offset, is_shared, *found.parts[3:]
        return found.species.detail.rebuild(flow, own)

    def doubted(*key: Any) -> Any:
        return remade(
            made.owner.word, flow.call(copies.is_in_doubt, doubts, (*key, flow.call(np.size, array)))
        )

    def of_own() -> Any:
        place = _searched(flow, memo, array.owner.word)
        _remember(flow, memo, array.owner.word, made.owner.word)
        if has_views:
            found: Any = products.product_of(array, flow)
            return doubted(place, found.species.number, array.offset)
        return remade(_word_at(flow, memo, arithmetic.binary(flow, "+", place, 1)), False)

    def of_constant() -> Any:
        return doubted(-len(array.shape), array.type.dtype.num, flow.call(copies.checksum, array))

    return control.branch(flow, is_shared, of_constant, of_own)


def _of_constant(flow: Flow, value: Any, memo: Ref) -> Any:
    _require_constant(flow, value)
    made = moving.Builder(flow, takes_all=True).value(value, (_ENTRY, id(value)))
    if not isinstance(made, Ref):
        raise Refusal(f"the rules cannot copy {called(value)}; keep it out of what is copied")
    number = products.constant(flow, value).number

    place = _searched(flow, memo, number)
    _remember(flow, memo, ir.literal(number, words.WORD), made.word)
    return Ref(_word_at(flow, memo, arithmetic.binary(flow, "+", place, 1)), made.species)


def _is_deep(flow: Flow, slot: slots.Slot) -> bool:
    flow.facts.consult(slot)
    return any(each.role is not Role.NUMBER and each is not flow.arena.none for each in slot.options)


@primitive(copies.deepen)
def _deepen(flow: Flow, made: Ref, memo: tuple[Ref, Any]) -> None:
    species = words.only(flow, made)

    def replace(name: str, value: Any) -> None:
        if constants.is_sometimes_unbound(value):
            control.branch(flow, value.is_there, lambda: replace(name, value.value), lambda: None)
        elif value is not flow.arena.unbound.kind:
            fields.write(flow, made, name, flow.call(copies.deep, value, memo))

    for name in fields.names_in(flow, species):
        if _is_deep(flow, species.fields[name]):
            replace(name, fields.read(flow, made, name))
    if species.buffer:
        with flow.when(scalars.compare("!=", buffer := sequences.holder(flow, made), 0)):
            words.store(flow, sequences.buffer_of(flow), _clone(flow, buffer), made.word)
    if species.items and _is_deep(flow, species.items):
        control.loop(
            flow,
            sequences.length(flow, made),
            lambda place: sequences.put(
                flow, made, place, flow.call(copies.deep, sequences.item(flow, made, place), memo)
            ),
        )
