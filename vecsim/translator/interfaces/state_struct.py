"""Makes the struct State from the variables that hold the attributes."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.cpp.names import OWN_MEMORY, Names
from vecsim.translator.interfaces.layout import Attribute, Field, Layout, OneOf, Optional, Parts, Ranges, Room
from vecsim.translator.ir import Leaf, Storage, Type, Variable
from vecsim.translator.ir.intervals import Range
from vecsim.translator.passes.narrowing import machine_type
from vecsim.translator.types.machine import LONG
from vecsim.translator.types.numbers import UINT8
from vecsim.translator.values import merging
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.heap import AllKeys, Proxy, class_of
from vecsim.translator.values.kinds import UNBOUND, Apart, Array, Choice, Entries, Maybe, Place, Record
from vecsim.translator.values.numeric import guises

_MOST_IN_STATE = 256  # bytes of one of an Env's arrays


class Struct:
    """It names the members before the passes run, since those change their types."""

    def __init__(self, facts: Facts, is_single: bool, proxies: tuple[Proxy, ...], chance: set[Apart]) -> None:
        """`chance` names those of the proxies that are generators."""
        templates, self._flags, self._proxies = facts.state, facts.flags, proxies
        own = (template for place, template in templates.items() if place.route[0][1] in chance)
        self._chance = set(merging.leaves(tuple(own)))
        self._templates, self._is_single, self._names = templates, is_single, Names()
        self.fields: dict[Leaf, Field] = {}
        self._counts: dict[Leaf, int] = {}  # of an index or a length: the most that it may be
        slots = facts.arena.pinned.values() if facts.arena else ()
        pinned = tuple(leaf for slot in slots for leaf in slot.leaves() if not leaf.is_tag)
        for target in _in_order((*templates.values(), pinned)):
            leaf = merging.home_of(target)
            shape, kinds = (target.shape, target.kinds) if isinstance(target, Array) else ((), "")
            kind = leaf.type.plain
            kind = Type(np.dtype("f4"), kind.is_python) if kind.kind == "f" and is_single else kind
            cases = leaf.type.cases if leaf.type.is_union else ()
            field = Field(self._names.take(leaf.name), kind, shape, kinds, cases=cases)  # type: ignore[arg-type]
            self._add(leaf, field._replace(enum=guises.member_class(leaf)))
            if isinstance(leaf, Variable) and leaf.ends != leaf.type.range:
                self._counts[leaf] = leaf.high
        packed = (template for place, template in templates.items() if _keys_of(place))
        self._packed = {template.storage for template in packed}  # Each holds the values of a dict.
        self._packed |= {leaf.tag for leaf in self._packed if leaf.type.is_union}
        for leaf, field in list(self.fields.items()):  # Tags come last, so that they take no other's name.
            if leaf.tag is not None:
                # An instance on the host must tell 8 from 8.0, so that tag stays even if no rule reads it.
                leaf.tag.is_tag = is_single or len({case.kind == "f" for case in field.cases}) == 1
                name = self._names.take(f"{field.name}_type")
                self._add(leaf.tag, Field(name, UINT8, field.shape, field.kinds, is_tag=True))

    def _add(self, leaf: Leaf, field: Field) -> None:
        self.fields[leaf], leaf.name = field, f"state.{field.name}"

    def asked(self, ranges: Ranges) -> dict[Leaf, Range]:
        """Every member is among them, so that even one that no rule reads gets a range."""
        asked = {}
        for leaf, field in self.fields.items():
            lows, highs = zip(
                *(ranges.get(each.name, (0, 0)) for each in self._parts(leaf, field)), strict=True
            )
            asked[leaf] = (0, self._counts[leaf]) if leaf in self._counts else (min(lows), max(highs))
        return asked

    def _parts(self, leaf: Leaf, field: Field) -> list[Field]:
        """Outside the C++, each entry of a dict is a member, whether or not they lie in one array."""
        if leaf not in self._packed:
            return [field]
        return [
            field._replace(
                name=f"{field.name}[{place}]", shape=(), kinds="", tag=field.tag and f"{field.tag}[{place}]"
            )
            for place in range(field.shape[0])
        ]

    def layout(
        self,
        accepted: Mapping[Leaf, Range],
        used: set[Leaf],
        asked: Ranges,
        lasts: Callable[[Place], bool],
        moving: set[Leaf] | None,
    ) -> Layout:
        """An Env says what its `step` uses, in `moving`. A step copies the whole State in and out, so a large
        array is better left in the game's Memory, as is a generator that only `reset` draws from.
        """
        fields = {}
        for leaf, field in self.fields.items():
            if leaf in used or not field.is_tag:
                tag = self.fields[leaf.tag].name if field.cases and leaf.tag in used else None
                fields[leaf] = field._replace(
                    accepts=None if leaf in self._counts else accepted.get(leaf), tag=tag
                )
        types = {leaf: leaf.type if leaf in used else machine_type(leaf, self._is_single) for leaf in fields}
        parts = {leaf: self._parts(leaf, field) for leaf, field in fields.items()}
        further = {
            leaf
            for leaf in fields
            if moving is not None and isinstance(leaf, Storage)
            if leaf.size * types[leaf].dtype.itemsize > _MOST_IN_STATE
            or (leaf in self._chance and leaf not in moving)
        }
        members: list[Any] = []

        def fit(leaf: Leaf) -> int:
            """Gives the alignment that it keeps for the next. An Env's arrays are copied by the word."""
            if moving is None or not isinstance(leaf, Storage):
                return _alignment(types[leaf])
            size = max(1, leaf.size) * types[leaf].dtype.itemsize
            return math.gcd(size, 16 if leaf in further else max(4, _alignment(types[leaf])))

        def room(leaves: list[Leaf], is_needed: bool) -> Room:
            """The widest come first, so that no byte is left undefined."""
            lines, start, sizes = [], np.dtype(members).itemsize, []
            unit = max([4, *(_alignment(types[leaf]) for leaf in leaves)]) if is_needed else 16
            for is_chance in (True, False):
                group = [leaf for leaf in leaves if (leaf in self._chance) == is_chance]
                for leaf in sorted(group, key=lambda leaf: -fit(leaf)):
                    if isinstance(leaf, Storage) and not is_needed:
                        leaf.alignment = math.gcd(16, np.dtype(members).itemsize - start)
                    members.extend((each.name, types[leaf].dtype, each.shape) for each in parts[leaf])
                    lines.append(_declaration(types[leaf], fields[leaf]))
                size = np.dtype(members).itemsize - start
                if padding := -size % unit if size or is_chance or not is_needed else unit:
                    members.append((name := self._names.take("padding"), np.dtype(np.uint8), (padding,)))
                    lines.append(f"u8 {name}[{padding}];")
                sizes.append(size + padding)
            return Room(lines, *reversed(sizes))

        rooms = (
            room([leaf for leaf in fields if leaf not in further], True),
            room([leaf for leaf in fields if leaf in further], False),
        )
        for leaf in further:
            leaf.name = f"{OWN_MEMORY}.{fields[leaf].name}"
        conditions = [f"u32({leaf.name}) <= {most}" for leaf, most in self._counts.items()]
        conditions += [
            f"py::are_bools(&{leaf.name}, {leaf.size if isinstance(leaf, Storage) else 1})"
            for leaf in fields
            if types[leaf].kind == "b" and leaf not in further
        ]
        attributes = {}
        for place, template in self._templates.items():
            if keys := _keys_of(place):
                for key, field in zip(keys, parts[template.storage], strict=True):
                    entry = Place((*place.route[:-1], (True, key)), None)
                    attributes[entry.path] = Attribute(entry.route, field, lasts(place))
            else:
                attributes[place.path] = Attribute(
                    place.route, _layout_of(template, fields, self._flags), lasts(place)
                )
        by_name = {field.name: field for own in parts.values() for field in own}
        return Layout(np.dtype(members), attributes, *rooms, self._proxies, conditions, by_name, asked)


def _declaration(kind: Type, field: Field) -> str:
    return f"{type_name(kind)} {field.name}{f'[{max(1, math.prod(field.shape))}]' * bool(field.shape)};"


def _keys_of(place: Place) -> tuple[Any, ...]:
    return keys if isinstance(keys := place.route[-1][1], AllKeys) else ()


def _alignment(kind: Type) -> int:
    return 4 if kind is LONG else kind.dtype.itemsize


def _in_order(template: Any) -> Iterator[Variable | Array]:
    if isinstance(template, Variable | Array):
        yield template
    else:
        for part in merging.parts_of(template):
            yield from _in_order(part)


def _layout_of(template: Any, fields: Mapping[Leaf, Field], flags: Mapping[type, bool]) -> Any:
    if isinstance(template, Maybe):
        is_there, value = (_layout_of(part, fields, flags) for part in (template.is_there, template.value))
        return Optional(is_there, value, template.otherwise is UNBOUND)
    if isinstance(template, Choice):
        return OneOf(
            _layout_of(template.index, fields, flags), template.options, flags.get(type(template.options[-1]))
        )
    if isinstance(template, tuple | Record | Entries):
        parts = enumerate(template) if isinstance(template, tuple) else template.fields.items()
        kind = dict if isinstance(template, Entries) else class_of(template)
        return Parts(kind, {key: _layout_of(part, fields, flags) for key, part in parts})
    return fields[merging.home_of(template)] if isinstance(template, Variable | Array) else None
