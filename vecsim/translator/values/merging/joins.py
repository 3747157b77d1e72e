"""How each kind of value joins where paths meet, and what must be assigned for its template to hold one."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from vecsim.translator import ir
from vecsim.translator.ir import Scalar, Storage, Variable, intervals
from vecsim.translator.values.flow import Environment, Flow
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Blank,
    Choice,
    Dict,
    Entries,
    Identity,
    Maybe,
    Record,
    fields_of,
    is_constant,
    is_numeric,
    is_sequence,
    least,
    like,
    most,
)
from vecsim.translator.values.merging.templates import (
    Case,
    Copy,
    TooNarrow,
    has_shared_rows,
    home_of,
    options_of,
    targets,
)
from vecsim.translator.values.numeric import aliasing, arrays, guises, scalars, tables


class Merging(Protocol):
    flow: Flow
    lasts: bool
    takes_dicts: bool
    own: set[Variable | Storage]  # what it has made, and so may assign

    handles: list[Variable]  # those of them that may lead to objects

    def template(self, cases: Sequence[Case], name: str = "", is_fresh: bool = False) -> Any: ...
    def entry(self, cases: Sequence[Case], name: str = "", is_fresh: bool = False) -> Any: ...
    def copies(self, template: Any, value: Any) -> list[Copy]: ...
    def variable(self, kind: ir.Type, name: str, ends: intervals.Range | None = None) -> Variable: ...


class Join:
    """Both methods give NotImplemented for what is of another kind."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        raise NotImplementedError

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        raise NotImplementedError


class Optionals(Join):
    """A value that is missing on some paths has a flag."""

    def __init__(self, absent: Any) -> None:
        self._absent = absent

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        absent = self._absent
        if all(self._split(value)[0] is True for _, value in cases):
            return NotImplemented
        if not (rest := [(held, self._split(value)[1]) for held, value in cases if value is not absent]):
            return absent
        inner = merger.template(rest, name, is_fresh or merger.lasts)
        return Maybe(merger.variable(ir.BOOL, f"has_{name}"), inner, absent)

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (
            isinstance(template, Maybe)
            and template.otherwise is self._absent
            and template.is_there in merger.own
        ):
            return NotImplemented
        is_there, inner = self._split(value)
        flag = merger.copies(template.is_there, is_there)
        if is_there is False:
            return flag + [(leaf, 0) for leaf in targets(template.value) if home_of(leaf) in merger.own]
        return flag + merger.copies(template.value, inner)

    def _split(self, value: Any) -> tuple[Any, Any]:
        if isinstance(value, Maybe) and value.otherwise is self._absent:
            return value.is_there, value.value
        return value is not self._absent, value


class Numbers(Join):
    """They share a phi, whose type is a union if theirs differ."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        values = [value for _, value in cases]
        if not (all(map(is_numeric, values)) and any(map(tables.is_plain_number, values))):
            return NotImplemented
        kind = scalars.common(numbers := [self._example(value) for value in values])
        ends = None  # analysis/ranges.py finds the range of what comes round again.
        if not merger.lasts and kind.kind != "f":
            ends = intervals.meet((int(min(map(least, numbers))), int(max(map(most, numbers)))), kind.range)
        variable = merger.variable(kind, name, ends)
        variable.guises = guises.joined(values)
        return variable

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (isinstance(template, Variable) and template in merger.own and is_numeric(value)):
            return NotImplemented
        example = self._example(value)
        is_free = template.ends == template.type.range
        fits = is_free or intervals.is_within((least(example), most(example)), template.ends)
        if not fits or scalars.common([template, example]) != template.type:
            raise TooNarrow
        if not guises.of(value) <= template.guises:
            raise TooNarrow
        return [(template, arrays.as_number(merger.flow, value))]

    def _example(self, value: Any) -> Any:
        """Gives a number of the same type and range."""
        if not isinstance(value, Choice):
            return value
        numbers = [option + 0 for option in value.options]
        return Variable(scalars.common(numbers), "", (min(numbers), max(numbers)))


class Dicts(Join):
    """They join key by key. A key that some lack has a flag, as has the first if their orders differ."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        rows = [(held, self._entries(merger.flow, held, value)) for held, value in cases]
        is_made = any(isinstance(value, Dict | Entries) for _, value in cases)
        if not (merger.takes_dicts and is_made) or any(row is None for _, row in rows):
            return NotImplemented
        fields = {
            key: merger.entry(
                [(held, row.get(key, UNBOUND)) for held, row in rows], f"{name}_{key}", is_fresh
            )
            for key in dict.fromkeys(key for _, row in rows for key in row)
        }
        if any([*row] != [*fields] for _, row in rows) and all(len(row) == len(fields) for _, row in rows):
            first = next(iter(fields))
            fields[first] = Maybe(merger.variable(ir.BOOL, f"has_{name}"), fields[first], UNBOUND)
        is_apart = merger.lasts and not merger.flow.has_arena  # With one, a copy may yet have to move there.
        return Entries(fields, () if is_apart else tuple(value for _, value in cases))

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        row = self._entries(merger.flow, merger.flow.environment, value)
        if not isinstance(template, Entries) or row is None:
            return NotImplemented
        has_flags = any(
            isinstance(each, Maybe) and each.otherwise is UNBOUND for each in template.fields.values()
        )
        if row.keys() - template.fields.keys() or not (has_flags or [*row] == [*template.fields]):
            raise TooNarrow
        pairs = ((own, row.get(key, UNBOUND)) for key, own in template.fields.items())
        return [copy for pair in pairs for copy in merger.copies(*pair)]

    def _entries(self, flow: Flow, environment: Environment, value: Any) -> Any:
        if isinstance(value, Choice) and len(value.options) == 1:  # an earlier round's template
            value = value.options[0]
        if isinstance(value, Dict | Entries):
            return environment[value] if isinstance(value, Dict) else value.fields
        is_constant = type(value) is dict and not flow.heap.reaches(value, flow.facts.places())
        return value if is_constant else None


class Products(Join):
    """Tuples or records that are alike join field by field."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        environments, values = zip(*cases, strict=True)
        if any(map(merger.flow.heap.is_model, values)) or (columns := self._columns(values)) is None:
            return NotImplemented
        parts = [
            merger.template([*zip(environments, column, strict=True)], name, is_fresh) for column in columns
        ]
        model = next(model for model in values if isinstance(model, tuple | Record))
        if isinstance(model, tuple):
            return like(model, parts)
        return Record(model.kind, dict(zip(model.fields, parts, strict=True)))

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if merger.flow.heap.is_model(value) or (pairs := self._columns((template, value))) is None:
            return NotImplemented
        return [copy for pair in pairs for copy in merger.copies(*pair)]

    def _columns(self, values: Sequence[Any]) -> list[tuple[Any, ...]] | None:
        found = [each for value in values if (each := fields_of(value))]
        is_alike = len(found) == len(values) and len({(kind, len(fields)) for kind, fields in found}) == 1
        if is_alike and any(isinstance(value, tuple | Record) for value in values):
            return list(zip(*(fields for _, fields in found), strict=True))
        return None


class Views(Join):
    """Views of one array that differ only in where they start need no copy."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        first = cases[0][1]
        if is_fresh or not all(self._is_like(value, first) for _, value in cases):
            return NotImplemented
        return first.but(offset=merger.template([(held, value.offset) for held, value in cases], name, True))

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (self._is_like(value, template) and template.offset in merger.own):
            return NotImplemented
        return merger.copies(template.offset, value.offset)

    def _is_like(self, value: Any, model: Any) -> bool:
        return (
            all(isinstance(each, Array) and not each.owner for each in (value, model))
            and all(
                getattr(value, part) == getattr(model, part)
                for part in ("storage", "shape", "strides", "kinds", "identity", "case", "spacing")
            )
            and value.blank is model.blank
        )


class Sequences(Join):
    """Arrays, and lists or tuples of numbers, are copied into a new array."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        if not all(is_sequence(value) for _, value in cases):
            return NotImplemented
        flow = merger.flow
        forms, origins, outer = [], [], flow.environment
        for flow.environment, value in cases:
            forms.append(arrays.form_of(flow, value))
            origins.append(list(aliasing.origins_of(flow, value)))
        flow.environment = outer
        known = [form for form in forms if form and form.type]
        if None in forms or not known:
            return NotImplemented
        # Lists may differ in length, and so may what a mask or a slice has left of an array.
        lengths = [form.shape[0] for form in forms if form]
        form = arrays.joined([form._replace(shape=(0, *form.shape[1:])) for form in known])
        varies = len(set(lengths)) > 1 or isinstance(lengths[0], Scalar)
        if not (form and form.type) or any(isinstance(extent, Scalar) for extent in form.shape):
            return NotImplemented
        if max(map(most, lengths)) > arrays.MOST_VALUES:
            return NotImplemented
        length = merger.variable(ir.INT, "length", (0, max(map(most, lengths)))) if varies else lengths[0]
        array = arrays.new(form.type, (length, *form.shape[1:]), form.kinds, name)
        merger.own.add(array.storage)
        array.storage.guises = form.guises
        identity = Identity(origin for found in origins for origin in found)
        array = array.but(identity=identity, spacing=form.spacing)
        if blanks := [blank for _, value in cases if (blank := _blank_of(value))]:
            if len({blank.form for blank in blanks}) > 1:
                return NotImplemented
            array = array.but(blank=Blank(merger.variable(ir.BOOL, "is_blank"), blanks[0].example))
        array.identity.has_shared_rows = any(map(has_shared_rows, (value for _, value in cases), origins))
        return array

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (isinstance(template, Array) and template.storage in merger.own and is_sequence(value)):
            return NotImplemented
        if not (form := arrays.form_of(merger.flow, value)):
            raise TooNarrow
        length = merger.copies(template.shape[0], form.shape[0])
        blank = _blank_of(value)
        if blank and not (template.blank and blank.form == template.blank.form):
            raise TooNarrow
        if template.blank:
            length += merger.copies(template.blank.holds, blank.holds if blank else False)
        if not form.type:
            return length
        own = arrays.form_in(template)._replace(shape=(form.shape[0], *template.shape[1:]))
        if arrays.joined([own, form]) != own:
            raise TooNarrow
        return [*length, (template.but(shape=own.shape), value)]


def _blank_of(value: Any) -> Blank | None:
    return value.blank if isinstance(value, Array) else None


class Constants(Join):
    """Any other constants that never change become a Choice among them."""

    def template(self, merger: Merging, cases: Sequence[Case], name: str, is_fresh: bool) -> Any:
        values = [value for _, value in cases]
        if not all(self._is_option(value) and not isinstance(value, np.ndarray) for value in values):
            return NotImplemented
        options: list[Any] = []
        for option in (option for value in values for option in options_of(value)):
            options += [option] * (not any(tables.same(option, known) for known in options))
        return Choice(merger.variable(ir.INT, name, (0, len(options) - 1)), tuple(options))

    def copies(self, merger: Merging, template: Any, value: Any) -> Any:
        if not (isinstance(template, Choice) and template.index in merger.own and self._is_option(value)):
            return NotImplemented
        places = [self._place_among(template.options, option) for option in options_of(value)]
        index = tables.look_up(merger.flow, value.index if isinstance(value, Choice) else 0, places)
        return merger.copies(template.index, index)

    def _is_option(self, value: Any) -> bool:
        return isinstance(value, Choice) or is_constant(value)

    def _place_among(self, options: tuple[Any, ...], option: Any) -> int:
        for place, known in enumerate(options):
            if tables.same(known, option):
                return place
        raise TooNarrow
