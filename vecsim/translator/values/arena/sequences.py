"""Lists in the arena, and whatever else has items there. No index is checked here.

One whose length never changes holds its items itself. Any other leads to a buffer, which it may outgrow.
"""

from collections.abc import Hashable, Sequence
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Scalar, arena
from vecsim.translator.values.arena import slots, words
from vecsim.translator.values.arena.slots import Slot
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Extent, Ref, is_constant, least, most
from vecsim.translator.values.numeric import arithmetic, arrays, scalars, tables
from vecsim.translator.values.species import MODELS, Role, Species

ANY_LENGTH = "lengths of lists"  # among what a translation may be asked to hold
_ANY_LENGTH = (0, arena.MOST_ITEMS)
_MOST_FORESEEN = 64  # items for which a list may get room before it has them
_FEW = 8  # numbers are stored one by one, and more from a table


def species_for(flow: Flow, kind: type, key: Hashable, name: str) -> Species:
    species = flow.arena.of((Role.OBJECT, kind, key), Role.OBJECT, kind, name, merges=True)
    species.items = species.items or Slot("item", lambda own, held: arena.member(held, own))
    return species


def list_species(flow: Flow, site: Hashable, kind: type = list) -> Species:
    return species_for(flow, MODELS[kind], site, kind.__name__)


def of(flow: Flow, species: Species, items: Sequence[Any]) -> Ref:
    made = make(flow, species, len(items))
    if len(items) > 1 and all(each is items[0] for each in items):
        fill(flow, made, len(items), items[0])
    elif len(items) > _FEW and all(map(tables.is_plain_number, items)) and is_constant(tuple(items)):
        row = arrays.view(flow, tuple(items))
        with flow.repeat((len(items),)) as (index,):
            put(flow, made, index, arrays.row(flow, row, index))
    else:
        for index, each in enumerate(items):
            put(flow, made, index, each)
    return made


def make(flow: Flow, species: Species, count: Extent) -> Ref:
    """Each item must be given a value before the list is read."""
    ends, species = (max(0, least(count)), min(most(count), arena.MOST_ITEMS)), species.current
    ends = _ANY_LENGTH if ANY_LENGTH in flow.arena.asked else ends
    if (wider := ir.intervals.hull(species.lengths or ends, ends)) != species.lengths:
        line = "lengths", species, flow.site
        species.lengths = _ANY_LENGTH if line in flow.facts else wider  # as for a slot's numbers
        flow.facts.add(line) if wider != ends else None
        flow.facts.revise(species)
    count = flow.keep(scalars.smallest(count, arena.MOST_ITEMS + 1))
    if not species.buffer:
        return Ref(words.make(flow, species, count), (species,))
    made = Ref(words.make(flow, species), (species,))
    if most(count):
        words.store(flow, buffer_of(flow), words.make(flow, species.buffer, count), made.word)
        words.store(flow, flow.arena.length, count, made.word)
    return made


def buffer_of(flow: Flow) -> ir.Storage:
    return flow.arena.field(words.LINK, words.WORD)


def is_resized(flow: Flow, ref: Ref) -> bool:
    return words.only(flow, ref).buffer is not None


def length(flow: Flow, ref: Ref) -> Extent:
    species = words.only(flow, ref)
    low, high = _ANY_LENGTH if species.buffer else species.lengths or _ANY_LENGTH
    if low == high:
        return low
    return flow.keep(scalars.within(words.load(flow, flow.arena.length, ref.word), low, high), "length")  # type: ignore[no-any-return]


def holder(flow: Flow, ref: Ref) -> Scalar:
    """Gives the word of the object that has the items, which holds until the length next changes."""
    return words.load(flow, buffer_of(flow), ref.word) if is_resized(flow, ref) else ref.word


def item(flow: Flow, ref: Ref, index: Any) -> Any:
    word, index = holder(flow, ref), flow.keep(index)
    return words.only(flow, ref).items.value(flow, lambda leaf: words.load(flow, leaf, word, index))


def put(flow: Flow, ref: Ref, index: Any, value: Any) -> None:
    _store(flow, ref, index, _writes(flow, ref, value))


def _writes(flow: Flow, ref: Ref, value: Any) -> list[tuple[Any, Any]]:
    case = slots.Settled(slots.taken_apart(flow, value))  # This may merge the list's species with another.
    words.only(flow, ref).items.admit(flow, case.case)
    return words.only(flow, ref).items.writes(flow, case)  # type: ignore[no-any-return]


def _store(flow: Flow, ref: Ref, index: Any, writes: list[tuple[Any, Any]]) -> None:
    word, index = holder(flow, ref), flow.keep(index)
    for leaf, number in writes:
        words.store(flow, leaf, number, word, index)


def fill(flow: Flow, ref: Ref, count: Extent, value: Any) -> None:
    """Gives every item of a new list that value. It is zeros already."""
    writes = [
        (leaf, each) for leaf, each in _writes(flow, ref, value) if repr(each) not in ("0", "0.0", "False")
    ]
    with flow.repeat((count,)) as (index,):
        _store(flow, ref, index, writes)


def append(flow: Flow, ref: Ref, value: Any) -> None:
    _make_resizable(flow, ref)
    writes, place = _writes(flow, ref, value), length(flow, ref)
    lengthen(flow, ref, arithmetic.binary(flow, "+", place, 1))
    _store(flow, ref, place, writes)


def lengthen(flow: Flow, ref: Ref, count: Extent) -> None:
    """The new items must be given values at once."""
    buffer, count = _make_resizable(flow, ref), flow.keep(scalars.smallest(count, arena.MOST_ITEMS + 1))
    word = holder(flow, ref)
    room = scalars.select(scalars.compare("!=", word, 0), words.unread(flow.arena.length, word), 0)
    with flow.when(scalars.compare(">", count, scalars.cast(room, ir.INT))):
        usual = (words.only(flow, ref).lengths or _ANY_LENGTH)[1]  # Lists that meet tend to be alike.
        wanted = scalars.largest(count, usual) if usual <= _MOST_FORESEEN else count
        words.store(flow, buffer_of(flow), words.make(flow, buffer, word, wanted, service="grow"), ref.word)
    words.store(flow, flow.arena.length, count, ref.word)


def shorten(flow: Flow, ref: Ref, count: Extent) -> None:
    """What the lost items led to must not be kept alive by them."""
    _make_resizable(flow, ref)
    flow.facts.consult(items := words.only(flow, ref).items)
    if handles := items.handles():
        with flow.repeat((scalars.largest(arithmetic.binary(flow, "-", length(flow, ref), count), 0),)) as (
            step,
        ):
            _store(flow, ref, arithmetic.binary(flow, "+", count, step), [(leaf, 0) for leaf in handles])
    words.store(flow, flow.arena.length, count, ref.word)


def _make_resizable(flow: Flow, ref: Ref) -> Species:
    if not (species := words.only(flow, ref)).buffer:
        species.buffer = flow.arena.of(("buffer", species), Role.OBJECT, None, species.name)
        flow.facts.revise(species)
    return species.buffer


@slots.boxed.register(tuple)
def _(value: Any, flow: Flow) -> Any:
    return of(flow, list_species(flow, "boxed", tuple), value) if type(value) is tuple else value
