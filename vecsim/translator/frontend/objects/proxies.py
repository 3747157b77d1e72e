"""Generators that last from step to step.

Each lies in one place in the state, and a name holds that place as a constant, so two names for a generator
need no care. A new one that the rules keep takes the place of an old one, whose other names then lapse.
"""

from collections.abc import Callable, Hashable
from typing import Any

from vecsim.translator import ir
from vecsim.translator.frontend.calling import registry
from vecsim.translator.values import merging
from vecsim.translator.values.arena import pinning, products
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of, own_attributes
from vecsim.translator.values.kinds import BIRTH, Birth, Choice, Place, Record, Unusable
from vecsim.translator.values.numeric import arithmetic, scalars

LAPSED = Unusable(products.LAPSED)


def modelled(flow: Flow, value: Any) -> Any:
    """Gives the model of a library's object that has one. Other values stay as they are."""
    if kind := registry.STREAMS.get(id(value)):
        return stream(flow, kind)
    return flow.heap.modelled(value)


def stream(flow: Flow, kind: type) -> Any:
    return flow.heap.proxy(kind, kind.__name__.removesuffix("Stream").lower() + " stream", kind).model


def made(flow: Flow, generator: Any, blank_of: Callable[[type], Any]) -> Any:
    """A new generator is local, until a round shows that it is kept."""
    kind, key = class_of(generator), (*flow.path, flow.site, flow.node)
    birth = flow.heap.remembered((Birth, key), Birth)
    flow.facts.consult(birth)
    if birth not in flow.facts.births:
        fields = generator.fields if isinstance(generator, Record) else own_attributes(generator)
        return Record(kind, fields | {BIRTH: birth})
    flow.require_caller()  # The names that this makes lapse are the callers'.
    place = flow.facts.births[birth]
    if place and type(place.initial) is kind and not flow.heap.is_shared(place.initial):
        model = place.initial
    else:
        name = f"{place.path if place else 'a generator'} as made by the rules"
        model = flow.heap.proxy((place or birth, kind), name, lambda: blank_of(kind)).model
    names: list[Hashable] = [*flow.environment, *(() if flow.has_arena else flow.heap.places_with(model))]
    if flow.has_arena:
        _age(flow, model)
    for each in names:
        if holds(flow.environment.get(each, getattr(each, "initial", None)), model):
            flow.environment[each] = LAPSED
    flow.renewed.append(model)
    flow.call(kind.take, model, generator)  # type: ignore[attr-defined]
    return model


def _age(flow: Flow, model: Any) -> None:
    """Each slot that holds a generator notes its age, and so can tell that it has lapsed."""
    age = products.age_of(flow, model)
    for place in (age, *flow.heap.places_with(model)):
        pinning.slot_of(flow, place)
    if not flow.arena.pinned[age].options:
        flow.arena.pinned[age].writes(flow, flow.variable(ir.INT32, 0))
    older = scalars.cast(pinning.read(flow, age), ir.INT)
    pinning.write(flow, age, scalars.cast(arithmetic.binary(flow, "+", older, 1), ir.INT32))


def holds(value: Any, model: Any) -> bool:
    parts = value.options if isinstance(value, Choice) else merging.parts_of(value)
    return value is model or any(holds(part, model) for part in parts)


def is_still_local(flow: Flow, place: Place, value: Any) -> bool:
    """Notes the new generators in what an attribute is given."""
    births = [*merging.births_in(value)]
    for birth in births:
        flow.facts.note_birth(birth, place if isinstance(value, Record) else None)
    return bool(births)
