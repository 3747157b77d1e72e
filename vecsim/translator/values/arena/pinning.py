"""With an arena, an attribute of the game that the rules assign is read and written where it lies.

Functions then need not pass it in and out, so they can be translated once, and can call themselves.
"""

from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Home, Type, Variable
from vecsim.translator.values.arena.slots import Slot
from vecsim.translator.values.escaping import MOVED
from vecsim.translator.values.flow import ASSIGNED, Flow
from vecsim.translator.values.kinds import Place, Unusable
from vecsim.translator.values.numeric import scalars


def slot_of(flow: Flow, place: Place) -> Slot:
    """Makes it if need be. If its owner has just moved in, another round follows, which has no such place."""
    if (MOVED, id(flow.heap.owner_of(place))) in flow.facts:
        return Slot(place.path, _member)
    if place not in flow.arena.pinned:
        flow.arena.pinned[place] = Slot(place.path, _member)
        flow.facts.revise(place, Place)
    return flow.arena.pinned[place]  # type: ignore[no-any-return]


def _member(name: str, kind: Type) -> Variable:
    return Variable(kind, name, None, Home.STATE)


def read(flow: Flow, place: Place) -> Any:
    """Gives what any place holds now, whether or not it is pinned."""
    flow.facts.consult(place)
    if not flow.has_arena or place not in flow.arena.pinned or is_sealed(flow, place):
        return flow.current(flow.environment.get(place, place.initial))
    if place not in flow.environment[ASSIGNED]:
        flow.first_reads.setdefault(place, flow.site)
    return value_in(flow, flow.arena.pinned[place])


def is_sealed(flow: Flow, place: Place) -> bool:
    return isinstance(flow.environment.get(place), Unusable)


def value_in(flow: Flow, slot: Slot) -> Any:
    """The slot is of variables, which may be assigned again while the rules hold the value."""
    return slot.value(flow, lambda leaf: flow.keep(ir.apply(ir.Op.COPY, leaf.type.plain, leaf)))


def write(flow: Flow, place: Place, value: Any) -> None:
    assign(flow, slot_of(flow, place).writes(flow, value))
    flow.environment[ASSIGNED] |= {place}
    place.stores += 1


def assign(flow: Flow, writes: list[tuple[Any, Any]]) -> None:
    for leaf, number in writes:
        flow.emit(ir.Assign(leaf, scalars.operand(number, leaf.type.plain)))
