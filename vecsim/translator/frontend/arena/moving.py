"""Each game gets its own of the containers that `__init__` left, once the rules are seen to change them."""

import collections
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration
from vecsim.translator.frontend.arena import instances
from vecsim.translator.source.copying import attributes_of
from vecsim.translator.values import constants, escaping
from vecsim.translator.values.arena import fields, pinning, products, sequences, slots, words
from vecsim.translator.values.escaping import HOLDS_MOVED, MOVED
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import root_of
from vecsim.translator.values.kinds import (
    LIST,
    OUTDATED,
    Array,
    Dict,
    Place,
    Ref,
    Unnamed,
    Value,
    is_ndarray,
    like,
)
from vecsim.translator.values.numeric import arrays, ordering
from vecsim.translator.values.species import MODELS

_NEVER_MOVED = {bool, int, float, str, type(None), type, type(len), type(escaping), type(root_of)}
_MOST_FIXED = 32  # keys of a dict that is held as an object with an attribute for each


def current(flow: Flow, value: Any) -> Any:
    """Gives the game's own for what has moved in. Other values stay as they are."""
    if (
        type(value) in _NEVER_MOVED
        or isinstance(value, Value)
        or not flow.heap.holders_of(root := root_of(value))
    ):
        return value
    if type(value) in (collections.deque, itertools.count):  # Nothing but the prelude can look into one.
        escaping.move_in(flow, value)
    if isinstance(value, tuple):
        return (
            like(value, (current(flow, each) for each in value))
            if (HOLDS_MOVED, id(value)) in flow.facts
            else value
        )
    if (MOVED, id(root)) not in flow.facts:
        return value
    return _view_in(flow, pinning.read(flow, _place_of(flow, root)), value)


def _place_of(flow: Flow, root: Any) -> Place:
    if id(root) not in flow.arena.roots:
        route = (*flow.heap.way_to(root), (False, Unnamed("itself")))
        flow.arena.roots[id(root)] = Place(route, root)
        pinning.slot_of(flow, flow.arena.roots[id(root)])
    return flow.arena.roots[id(root)]


def follow_unnamed(flow: Flow) -> None:
    """An attribute that the rules never name must still show on the host what they do to its value."""
    for place in flow.heap.places():
        if type(place.initial) not in _NEVER_MOVED and place not in flow.arena.pinned:
            root, owner = root_of(place.initial), flow.heap.owner_of(place)
            if (MOVED, id(root)) in flow.facts and (MOVED, id(owner)) not in flow.facts:
                _place_of(flow, root)


def _view_in(flow: Flow, moved: Any, value: Any) -> Any:
    if not isinstance(moved, Array):
        return moved
    (views := flow.heap.remembered(("views", id(root := root_of(value))), set)).add(id(value))
    if len(views) > 1:
        flow.facts.add((products.HAS_VIEWS, moved.storage))
    if root is value:
        return moved
    if value.dtype != root.dtype:
        raise Refusal("this is a view of another dtype into an array that the rules change; take a .copy()")
    offset, *strides = (
        each // root.itemsize for each in (value.ctypes.data - root.ctypes.data, *value.strides)
    )
    kinds = moved.kinds[0] * value.ndim
    return moved.but(shape=value.shape, strides=tuple(strides), offset=offset, kinds=kinds, is_view=False)


class Builder:
    """Makes them, each once. What one holds is filled in later, as it may lead back to it."""

    def __init__(self, flow: Flow, takes_all: bool = False) -> None:
        self._flow, self._made, self._takes_all = flow, dict[int, Any](), takes_all

    def make(self, places: Iterable[Place]) -> None:
        for place in places:
            pinning.write(self._flow, place, self.value(place.initial, place))

    def value(self, value: Any, site: Any) -> Any:
        flow, root = self._flow, root_of(value)
        if isinstance(value, tuple) and (self._takes_all or (HOLDS_MOVED, id(value)) in flow.facts):
            return like(value, (self.value(each, (site, place)) for place, each in enumerate(value)))
        is_taken = self._takes_all and (
            isinstance(value, escaping.CONTAINERS) or flow.heap.is_plain_object(value)
        )
        if type(value) in _NEVER_MOVED or not (is_taken or (MOVED, id(root)) in flow.facts):
            return flow.heap.modelled(value)
        if id(root) not in self._made:
            with flow.further(site):
                self._make(root, (site, type(root)))
        return _view_in(flow, self._made[id(root)], value)

    def _make(self, value: Any, site: Any) -> None:
        flow, made = self._flow, self._made
        if isinstance(value, np.ndarray):
            made[id(value)] = own_of(flow, value)
        elif type(value) is list and not escaping.parts_of(value):
            made[id(value)] = sequences.of(flow, sequences.list_species(flow, site), value)
        elif type(value) is list:
            made[id(value)] = own = sequences.make(flow, sequences.list_species(flow, site), len(value))
            for index, each in enumerate(value):
                sequences.put(flow, own, index, self.value(each, site))
        elif type(value) is dict and _is_fixed(flow, value, site):
            self._fill(
                value, instances.blank(flow, fixed_kind(flow, value, site), site), _by_field(value), site
            )
        elif type(value) is itertools.count:
            made[id(value)] = flow.call(MODELS[itertools.count], *escaping.numbers_of(value))
        elif type(value) is set:
            made[id(value)], table = flow.call(MODELS[set]), MODELS[set].table_of(value)
            flow.call(
                MODELS[set].restore,
                made[id(value)],
                table,
                tuple(self.value(each, site) for each in table.keys),
            )
        elif type(value) in MODELS:
            made[id(value)] = own = flow.call(
                MODELS[type(value)].like, _Left(*(getattr(value, name, None) for name in _Left._fields))
            )
            rows = [
                tuple(self.value(each, (site, place)) for place, each in enumerate(row))
                for row in (value.items() if isinstance(value, dict) else zip(value, strict=True))
            ]
            iteration.iterate(flow, tuple(rows), lambda row: flow.call(own.kind.take, own, *row))
        elif flow.heap.is_plain_object(value):
            self._fill(value, instances.blank(flow, type(value), site), attributes_of(value), site)
        else:
            raise Refusal(
                f"the rules change {type(value).__name__}, which extends a container; use a plain one"
            )

    def _fill(self, value: Any, made: Ref, attributes: dict[str, Any], site: Any) -> None:
        """Nothing runs before it is whole, so it may be handed on as if it were."""
        self._made[id(value)] = Ref(made.word, made.species)
        for name, each in attributes.items():
            fields.write(self._flow, made, name, self.value(each, (site, name)))
        fields.finish(self._flow, made)


class _Left(NamedTuple):
    """What a model needs of the container that `__init__` left, beside its items."""

    maxlen: int | None
    default_factory: Any


def own_of(flow: Flow, value: Any) -> Any:
    """Gives a copy in the arena of an array, or of a parameter's list."""
    source = arrays.view(flow, value)
    if not is_ndarray(source):
        return flow.call(list if source.kinds[0] == LIST else tuple, source)
    made = arrays.allocate_in_arena(flow, source.type, source.shape, order=ordering.order_of(source))
    arrays.fill(flow, made, source)
    return made.but(blank=source.blank)


def _is_fixed(flow: Flow, entries: dict[Any, Any], site: Any) -> bool:
    return (
        0 < len(entries) <= _MOST_FIXED
        and {*map(type, entries)} == {str}
        and ("hashed", site) not in flow.facts
    )


def fixed_kind(flow: Flow, entries: dict[str, Any], site: Any) -> type:
    kind: type = MODELS["fixed dict"].with_keys(tuple(entries))
    flow.heap.remembered((kind, "sites"), dict)[site] = None
    return kind


def _by_field(entries: dict[str, Any]) -> dict[str, Any]:
    return {f"[{key!r}]": each for key, each in entries.items()}


def unfix(flow: Flow, ref: Ref) -> None:
    """From the next round on, the dicts that this may be are hashed."""
    for species in words.species_in(flow, ref.species):
        for site in flow.heap.remembered((species.kind, "sites"), dict):
            flow.facts.add(("hashed", site))
    for species in flow.arena.species.values():
        if species.kind is ref.kind:
            species.is_void = True
            flow.facts.revise(species)


@slots.settled.register
def _(value: Dict, flow: Flow) -> Any:
    """One whose keys are a few strings, and never change, needs no table."""
    escaping.escape(flow, value)
    entries = flow.environment[value]
    if any(map(constants.is_sometimes_unbound, entries.values())) or OUTDATED in entries:
        escaping.escape(flow, value, is_hashed=True)
    if value.site is None:
        raise Refusal("this is one dict on one path and another on another; make it where it is stored")
    if _is_fixed(flow, entries, value.site) and not flow.arena.is_void(
        kind := fixed_kind(flow, entries, value.site)
    ):
        made = instances.blank(flow, kind, value.site)
        for name, each in _by_field(entries).items():
            fields.write(flow, made, name, each)
        return fields.finish(flow, made)
    made = flow.call(MODELS[dict])
    for key, each in entries.items():
        flow.call(made.kind.take, made, key, each)
    return made
