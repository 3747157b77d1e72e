"""Gathers what the rounds have learnt of an arena, for the passes, the printer and the host."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.cpp import objects, printer
from vecsim.translator.interfaces.arena import schema
from vecsim.translator.interfaces.layout import Attribute, Field, Layout, Ranges
from vecsim.translator.interfaces.members import distinct
from vecsim.translator.ir import Leaf, Storage
from vecsim.translator.ir.intervals import Range
from vecsim.translator.passes import pipeline
from vecsim.translator.values.arena import words
from vecsim.translator.values.arena.slots import Numbers, Slot
from vecsim.translator.values.escaping import HOLDS_MOVED, MOVED
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.heap import Heap, root_of
from vecsim.translator.values.kinds import Place, path_of
from vecsim.translator.values.species import SERIAL, Role, Species, real_class


class Objects:
    """It fills in the blueprints, before the passes run."""

    def __init__(self, facts: Facts, heap: Heap) -> None:
        arena: Any = facts.arena
        self._arena, self._heap = arena, heap
        moved = {fact[1] for fact in facts.known if type(fact) is tuple and fact[0] in (MOVED, HOLDS_MOVED)}
        self._holders = [
            each
            for each in heap.places()
            if id(root_of(each.initial)) in moved and id(heap.owner_of(each)) not in moved
        ]
        self._species = [each for each in arena.species.values() if each.current is each and not each.is_void]
        self._link = arena.field(words.LINK, words.WORD)
        self.roots: list[Any] = [each for slot in arena.pinned.values() for each in slot.handles()]
        self._lasting = self._reached()
        for species in (each for each in self._species if each.role is Role.OBJECT and each.kind):
            self._draw(species)
        self.blueprints = [each.blueprint for each in self._species if each.role is Role.OBJECT]
        self._leaves = {
            leaf: None for each in self.blueprints for leaf in (*each.fields, *(each.items or ()))
        }
        kept = {
            leaf for each in self.blueprints if each.lasts for leaf in (*each.fields, *(each.items or ()))
        }
        for leaf in self._leaves:  # Only the rules could miss what does not last.
            leaf.is_tag = leaf not in kept and leaf not in (arena.length, self._link)
        self._types = {leaf: leaf.type for leaf in self._leaves}
        self._numbers = {
            slot: (slot.word, slot.number, None if slot.number is None else slot.number.tag)
            for root in self._slots(self._species)
            for slot in root.slots()
        }

    def _slots(self, species: list[Species]) -> list[Slot]:
        own = (
            slot for each in species for slot in (*each.fields.values(), each.items) if isinstance(slot, Slot)
        )
        return [*self._arena.pinned.values(), *own]

    def _reached(self) -> dict[Species, None]:
        found: dict[Species, None] = {}
        for root in (waiting := [*self._arena.pinned.values()]):
            for species in (each for slot in root.slots() for each in slot.options if each not in found):
                found[species] = None
                waiting += (
                    each for each in (*species.fields.values(), species.items) if isinstance(each, Slot)
                )
        return found

    def _draw(self, species: Species) -> None:
        own, holder = species.blueprint, (species.buffer or species).blueprint
        own.lasts = holder.lasts = species in self._lasting
        own.fields = [
            *(leaf for slot in species.fields.values() for leaf in slot.leaves()),
            *species.notes.values(),
        ]
        own.handles = {leaf for slot in species.fields.values() for leaf in slot.handles()}
        if species.buffer:
            own.fields += self._arena.length, self._link
            own.handles.add(self._link)
            holder.has_room_to_spare = True
        if isinstance(items := species.items, Slot):
            holder.items, holder.handles = items.leaves(), holder.handles | {*items.handles()}  # type: ignore[assignment]
        elif items:
            holder.items = [each for each in (items, items.tag) if each]

    def asked(self, ranges: Ranges) -> dict[Leaf, Range]:
        return {leaf: ranges[leaf.name] for leaf in self._leaves if leaf.name in ranges}

    def for_passes(self) -> pipeline.Arena:
        return pipeline.Arena(self.roots, self.blueprints, self._arena.length)

    def lay_out(self, entries: list[ir.Function]) -> printer.Objects:
        """Call it once the passes have run."""
        used = uses.leaves_in(entries)
        for each in self.blueprints:
            each.items = each.items and [leaf for leaf in each.items if leaf in used or not leaf.is_tag]
        self._spots = objects.lay_out(self.blueprints, self._arena.length)
        roots = (each.size for each in used if each.name == "arena.roots" and isinstance(each, Storage))
        lasting = {leaf for each in self.blueprints if each.lasts for leaf in each.handles}
        handles = {leaf for each in self.blueprints for leaf in each.handles}
        return printer.Objects(self._spots, handles, lasting, max(roots, default=0))

    def table(self) -> Iterator[str]:
        return objects.table(self.blueprints, self._spots)

    def fingerprint(self) -> Iterator[str]:
        return objects.fingerprint([each.name for each in self.roots])

    def described(
        self,
        layout: Layout,
        fields: Mapping[Leaf, Field],
        accepted: Mapping[Leaf, Range],
        lasts: Callable[[Place], bool],
    ) -> Layout:
        """Adds the pinned attributes."""
        self._fields, self._accepted, self._members = fields, accepted, layout.fields
        labels = distinct(self._label(each) for each in self._lasting if each.role is not Role.OBJECT)
        kinds = {
            each.number: self._kind(each, "" if each.role is Role.OBJECT else next(labels))
            for each in self._lasting
        }
        originals = {place: place.initial for place in self._arena.roots.values()}
        pinned = {
            _path(place, place in originals): schema.Pinned(
                place.route, self._shape(slot), lasts(place), place.initial, originals.get(place)
            )
            for place, slot in self._arena.pinned.items()
        }
        whole = schema.Schema(kinds, pinned, dict(self._arena.asked))
        paths = {id(each.original): path for path, each in pinned.items() if each.original is not None}
        own = {each.path: (each, paths.get(id(each.initial), "")) for each in self._holders}
        own |= {place.path: (place, place.path) for place in self._arena.pinned if place not in originals}
        held = {
            name: Attribute(place.route, schema.Held(whole, path), lasts(place))
            for name, (place, path) in own.items()
        }
        return layout._replace(attributes=layout.attributes | held, schema=whole)

    def _label(self, species: Species) -> str:
        if (
            species.role is Role.CONSTANT
            and self._heap.holders_of(species.kind)
            and species.name.startswith("a ")
        ):
            return f"{species.name} at {path_of(self._heap.way_to(species.kind))}"
        return species.name

    def _kind(self, species: Species, label: str) -> schema.Kind:
        if species.role is not Role.OBJECT:
            mould = species.detail
            return schema.Kind(
                species.role, species.kind, label, *((mould.more, mould.names) if mould else ())
            )
        items, own, holder = species.items, species.blueprint, (species.buffer or species).blueprint
        if isinstance(items, Storage):
            items = schema.Number(
                self._types[items],
                self._cell(items),
                self._cell(holder.items[1]) if holder.items and holder.items[1:] else None,
            )
        return schema.Kind(
            Role.OBJECT,
            species.kind,
            real_class(species.kind).__qualname__,
            fields={name: self._shape(slot) for name, slot in species.fields.items() if slot.options},
            items=self._shape(items) if isinstance(items, Slot) else items,
            lengths=None if species.buffer else species.lengths,
            buffer=species.buffer and (species.buffer.number, self._cell(self._link)),  # type: ignore[arg-type]
            serial=self._cell(species.notes.get(SERIAL)),
            bytes=0 if own.is_shared else own.bytes,
            item_bytes=holder.item_bytes,
        )

    def _shape(self, slot: Slot) -> schema.Shape:
        word, number, tag = self._numbers[slot]
        options: dict[int, Any] = {}
        for species, held in slot.options.items():
            if isinstance(held, Numbers):
                kind, *others = held.guises
                cells = self._cell(number, slot.name), self._cell(tag)
                held = schema.Number(
                    held.type,
                    *cells,
                    held.constant,
                    held.ends,
                    None if others or not isinstance(kind, type) else kind,
                )
            elif held:
                held = tuple(map(self._shape, held))
            options[species.number] = held
        return schema.Shape(slot.name, self._cell(word), options)

    def _cell(self, leaf: Leaf | None, name: str = "") -> schema.Cell | None:
        """Gives None for one that the passes have found no use for."""
        if isinstance(leaf, Storage) and leaf in self._spots:
            offset, stride = self._spots[leaf]
            return schema.Cell(offset, leaf.type.dtype, leaf.name, stride, self._accepted.get(leaf))
        if (
            leaf is not None
            and leaf in self._fields
            and (field := self._members.get(self._fields[leaf].name))
        ):
            return schema.Cell(field.name, field.type.dtype, name)
        return None


def _path(place: Place, is_root: bool) -> str:
    return f"what `__init__` left in {place.path}" if is_root else place.path
