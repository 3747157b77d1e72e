"""How values join that only an arena can hold, and those of different kinds, which become a Variant."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.ir import Variable
from vecsim.translator.values import escaping
from vecsim.translator.values.arena import products, shared_arrays, slots, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    Array,
    Blank,
    Choice,
    Dict,
    Entries,
    Generator,
    Indexed,
    List,
    Ref,
    Unusable,
    Value,
    Variant,
    is_constant,
    is_ndarray,
    is_sequence,
    strides_for,
)
from vecsim.translator.values.merging.joins import Join, Merging, Sequences
from vecsim.translator.values.merging.templates import Case, Copy, TooNarrow, home_of, targets
from vecsim.translator.values.numeric import arrays, tables

_MOVING = Unusable("this is one container on one path and another on another, which the arena cannot hold")


class Refs(Join):
    """They share a word."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        if not all(isinstance(value, Ref) for _, value in cases):
            return NotImplemented
        flow, outer = merger.flow, merger.flow.environment
        for flow.environment, value in cases:
            flow.publish(value)
        flow.environment = outer
        merger.handles.append(word := merger.variable(words.WORD, name))
        return Ref(word, slots.met(flow, (each for _, value in cases for each in value.species)))

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (isinstance(template, Ref) and template.word in merger.own and isinstance(value, Ref)):
            return NotImplemented
        if not {*words.species_in(merger.flow, value.species)} <= {
            *words.species_in(merger.flow, template.species)
        }:
            raise TooNarrow
        merger.flow.publish(value)
        return [(template.word, value.word)]


class Wholes(Join):
    """Arrays in the arena, and functions, join as the parts of a product."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        flow, values = merger.flow, [value for _, value in cases]
        if all(map(is_ndarray, values)):
            if not any(map(_is_in_arena, values)) or len({_kind_of(flow, each) for each in values}) > 1:
                return NotImplemented
            values = [shared_arrays.as_if_settled(flow, each) for each in values]
            blank = next((each.blank for each in values if each.blank), None)
            values = [_beside(blank, each) for each in values]
        found = [products.product_of(each, flow) if isinstance(each, Value) else None for each in values]
        if None in found or len({each.species for each in found if each}) > 1:
            return NotImplemented
        environments, columns = (
            [held for held, _ in cases],
            zip(*(each.parts for each in found if each), strict=True),
        )
        parts = (
            merger.template(
                [*zip(environments, column, strict=True)], name, is_fresh and not is_constant(column)
            )
            for column in columns
        )
        return found[0].species.detail.rebuild(flow, tuple(parts))  # type: ignore[union-attr]

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        flow = merger.flow
        if not isinstance(template, Value) or not (own := products.product_of(template, flow)):
            return NotImplemented
        if (
            isinstance(template, Array)
            and is_ndarray(value)
            and _kind_of(flow, value) == _kind_of(flow, template)
        ):
            value = _beside(template.blank, shared_arrays.in_arena(flow, value))
        if not (other := products.product_of(value, flow)) or other.species is not own.species:
            raise TooNarrow
        return [copy for pair in zip(own.parts, other.parts, strict=True) for copy in merger.copies(*pair)]


class Arrays(Sequences):
    """Only NumPy's arrays are copied, and only while they are not in the arena."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        are_plain = all(_is_plain(value) for _, value in cases)
        if not are_plain or len({_form_of(merger.flow, value) for _, value in cases}) > 1:
            return NotImplemented
        if (template := super().template(merger, cases, name, is_fresh)) is NotImplemented:
            for _, value in cases:
                escaping.escape(merger.flow, value) if isinstance(value, Array) else None
        return template

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        is_alike = _is_plain(template) and _is_plain(value)
        if not is_alike or _form_of(merger.flow, template) != _form_of(merger.flow, value):
            return NotImplemented
        return super().copies(merger, template, value)


class Variants(Join):
    """Values of one kind join among themselves."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        flow, groups = merger.flow, dict[Hashable, list[Case]]()
        options = [(held, each) for held, value in cases for each in _options_of(value)]
        if followed := [each for _, each in options if isinstance(each, List | Dict | Entries)]:
            for each in followed:
                for own in each.originals if isinstance(each, Entries) else [each]:
                    escaping.escape(flow, own) if isinstance(own, Value) else None
            return _MOVING
        if any(isinstance(each, Generator | Indexed) for _, each in options):
            return NotImplemented
        for held, each in options:
            groups.setdefault(_kind_of(flow, each), []).append((held, each))
        if len(groups) == 1:
            return NotImplemented
        made = tuple(
            merger.template(group, name, merger.lasts and not _are_one(group)) for group in groups.values()
        )
        if unusable := [each for each in made if isinstance(each, Unusable)]:
            return unusable[0]
        return Variant(merger.variable(ir.INT, f"{name}_kind", (0, len(made) - 1)), made)

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (isinstance(template, Variant) and template.index in merger.own):
            return NotImplemented
        flow, copies = merger.flow, list[Copy]()
        places = {_kind_of(flow, each): place for place, each in enumerate(template.options)}
        own = [places.get(_kind_of(flow, each), -1) for each in _options_of(value)]
        if -1 in own or len(set(own)) < len(own):
            raise TooNarrow
        for place, option in enumerate(template.options):
            if place in own:
                copies += merger.copies(option, _options_of(value)[own.index(place)])
            else:  # The collector must find no word of an object that has gone.
                copies += [
                    (each, 0)
                    for each in targets(option)
                    if isinstance(each, Variable) and home_of(each) in merger.own
                ]
        index = words.table(flow, value.index, dict(enumerate(own))) if isinstance(value, Variant) else own[0]
        return [(template.index, index), *copies]


def _beside(blank: Blank | None, array: Array) -> Array:
    """Gives it the parts of an array that may be blank."""
    return array.but(blank=blank._replace(holds=False)) if blank and not array.blank else array


def _are_one(group: list[Case]) -> bool:
    return all(is_constant(each) and tables.same(each, group[0][1]) for _, each in group)


def _options_of(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, Variant) else (value,)


def _is_in_arena(value: Any) -> bool:
    return isinstance(value, Array) and value.owner is not None


def _is_plain(value: Any) -> bool:
    return (is_ndarray(value) or isinstance(value, Array)) and not _is_in_arena(value)


def _form_of(flow: Flow, array: Any) -> Any:
    """Even a large constant is copied where it meets another array."""
    is_numeric = isinstance(array, np.ndarray) and array.ndim and array.dtype.kind in "biuf"
    return _kind_of(flow, arrays.view(flow, array) if is_numeric else array)


def _kind_of(flow: Flow, value: Any) -> Any:
    if tables.is_plain_number(value) or isinstance(value, Ref):
        return isinstance(value, Ref)
    if isinstance(value, Array) or shared_arrays.is_copied(value):
        array = arrays.view(flow, value) if is_sequence(value) else value
        return (
            array.type,
            len(array.shape),
            array.strides if _is_in_arena(array) else strides_for(array.shape),
            array.kinds,
        )
    if isinstance(value, List | Dict | Entries):
        return type(value)
    found = None if isinstance(value, Choice | np.ndarray) else products.product_of(value, flow)
    return found and found.species
