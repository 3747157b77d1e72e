"""Where paths meet, a name may have several values. A template is the variables that hold any of them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Scalar, Storage, Variable, intervals
from vecsim.translator.values import arrays, scalars, tables
from vecsim.translator.values.flow import STALE, Environment, Flow
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Choice,
    Form,
    Identity,
    List,
    Maybe,
    Origin,
    Record,
    Unusable,
    called,
    is_constant,
    is_number,
    is_sequence,
    least,
    like,
    most,
)

Case = tuple[Environment, Any]  # a value, and the environment that has its lists
Copy = tuple[Variable | Array, Any]


class TooNarrow(Exception):
    """The template cannot hold that value."""


class Merger:
    """With `lasts`, templates must hold whatever their values grow into, in a loop or from step to step."""

    def __init__(self, flow: Flow, lasts: bool = False) -> None:
        self.flow, self._lasts = flow, lasts
        self._own: set[Variable | Storage] = set()

    def template(self, cases: Sequence[Case], name: str = "", is_fresh: bool = False) -> Any:
        """With `is_fresh`, even a value that is the same in all cases gets variables."""
        values = [value for _, value in cases]
        first = values[0]
        if not is_fresh and all(tables.same(value, first) for value in values):
            return first
        if unusable := [value for value in values if isinstance(value, Unusable)]:
            return unusable[0]
        for absent in (UNBOUND, None):
            if any(
                value is absent or (isinstance(value, Maybe) and value.otherwise is absent)
                for value in values
            ):
                rest = [(held, _split(value, absent)[1]) for held, value in cases if value is not absent]
                inner = rest and self.template(rest, name, is_fresh or self._lasts)
                return Maybe(self._variable(ir.BOOL, f"has_{name}"), inner, absent) if rest else absent
        if all(map(_is_numeric, values)) and any(map(tables.is_plain_number, values)):
            return self._number([_example(value) for value in values], name)
        if (parts := _parts(values)) is not None:
            columns = (list(zip((held for held, _ in cases), column, strict=True)) for column in parts)
            return _rebuilt(values, [self.template(column, name, is_fresh) for column in columns])
        if all(map(is_sequence, values)) and (array := self._array(cases, name, is_fresh)):
            return array
        if all(
            isinstance(value, Choice) or (is_constant(value) and not _is_mutable(value)) for value in values
        ):
            options: list[Any] = []
            for option in (option for value in values for option in _options(value)):
                options += [option] * (not any(tables.same(option, known) for known in options))
            return Choice(self._variable(ir.INT, name, 0, len(options) - 1), tuple(options))
        kinds = list(dict.fromkeys(map(called, values)))
        what = f"`{name}`" if name else "this"
        return Unusable(
            f"{what} is {kinds[0]} on one path and {kinds[1] if kinds[1:] else 'another'} on another; "
            "compiled rules need one kind of value, of one shape, whichever way the game goes"
        )

    def adopt(self, template: Any) -> None:
        self._own.update(leaves(template))

    def _variable(self, kind: ir.Type, name: str, low: Any = None, high: Any = None) -> Variable:
        self._own.add(variable := Variable(kind, name, None if low is None else (low, high)))
        return variable

    def _number(self, values: list[Any], name: str) -> Variable:
        kind = scalars.common(values)
        is_free = self._lasts or kind.kind == "f"
        ends = (0, 0) if is_free else (int(min(map(least, values))), int(max(map(most, values))))
        return self._variable(kind, name, *() if is_free else intervals.meet(ends, kind.range))

    def _array(self, cases: Sequence[Case], name: str, is_fresh: bool) -> Array | None:
        flow, first = self.flow, cases[0][1]
        if not is_fresh and all(_is_view_like(value, first) for _, value in cases):
            return first.but(offset=self._number([value.offset for _, value in cases], name))  # type: ignore[no-any-return]
        forms, origins, outer = [], [], flow.environment
        for flow.environment, value in cases:
            forms.append(arrays.form_of(flow, value))
            origins.append(list(arrays.origins_of(flow, value)))
        flow.environment = outer
        known = [form for form in forms if form and form.type]
        if None in forms or not known:
            return None
        # Lists may differ in length, and so may what a mask or a slice has left of an array.
        lengths = [form.shape[0] for form in forms if form]
        form = arrays.joined([Form(form.type, (0, *form.shape[1:]), form.kinds) for form in known])
        varies = len(set(lengths)) > 1 or isinstance(lengths[0], Scalar)
        if not (form and form.type) or any(isinstance(extent, Scalar) for extent in form.shape):
            return None
        if max(map(most, lengths)) > arrays.MOST_VALUES:
            return None
        length = self._variable(ir.INT, "length", 0, max(map(most, lengths))) if varies else lengths[0]
        array = arrays.new(form.type, (length, *form.shape[1:]), form.kinds, name)
        self._own.add(array.storage)
        array = array.but(identity=Identity(origin for found in origins for origin in found))
        array.identity.has_shared_rows = any(map(has_shared_rows, (value for _, value in cases), origins))
        return array

    def copies(self, template: Any, value: Any) -> Iterator[Copy]:
        """What must be assigned, at this point, for the template to stand for the value."""
        flow = self.flow
        if tables.same(template, value) or isinstance(template, Unusable):
            return
        if isinstance(template, Maybe) and template.is_there in self._own:
            is_there, inner = _split(value, template.otherwise)
            yield from self.copies(template.is_there, is_there)
            if is_there is False:
                yield from ((leaf, 0) for leaf in targets(template.value) if home_of(leaf) in self._own)
            else:
                yield from self.copies(template.value, inner)
        elif isinstance(template, Variable) and template in self._own and _is_numeric(value):
            example = _example(value)
            if scalars.common([template, example]) != template.type or not (
                template.type.kind == "f"
                or (template.low <= least(example) and most(example) <= template.high)
                or (template.low, template.high) == template.type.range
            ):
                raise TooNarrow
            yield template, as_number(flow, value)
        elif (
            isinstance(template, Choice)
            and template.index in self._own
            and (isinstance(value, Choice) or is_constant(value))
        ):
            places = [_place_among(template.options, option) for option in _options(value)]
            yield from self.copies(
                template.index, tables.look_up(flow, value.index if isinstance(value, Choice) else 0, places)
            )
        elif isinstance(template, Array) and template.offset in self._own and _is_view_like(value, template):
            yield from self.copies(template.offset, value.offset)
        elif isinstance(template, Array) and template.storage in self._own and is_sequence(value):
            yield from self._array_copies(template, value)
        elif (parts := _parts([template, value])) is not None:
            for pair in parts:
                yield from self.copies(*pair)
        else:
            raise TooNarrow

    def _array_copies(self, template: Array, value: Any) -> Iterator[Copy]:
        if not (form := arrays.form_of(self.flow, value)):
            raise TooNarrow
        yield from self.copies(template.shape[0], form.shape[0])
        if form.type:
            own = Form(template.type, (form.shape[0], *template.shape[1:]), template.kinds)
            if arrays.joined([own, form]) != own:
                raise TooNarrow
            yield template.but(shape=own.shape), value

    def assign(self, copies: Sequence[Copy]) -> None:
        """All at once: a source may be another's target, as in a swap."""
        flow, stale = self.flow, self.flow.environment[STALE]
        homes = [home_of(target) for target, _ in copies] if self._lasts else []
        written = {*homes, *(home.tag for home in homes)}
        ready: list[Copy] = []
        for target, source in copies:
            if isinstance(source, Array | List) and {source.identity, source.identity.whole} & stale:
                flow.environment[STALE] |= {target.identity} if isinstance(target, Array) else set()
            elif isinstance(target, Variable):
                source = scalars.convert(flow, source, target.type)
                read = [each for each in (source, getattr(source, "tag", None)) if isinstance(each, Scalar)]
                is_hit = any(leaf in written and leaf not in (target, target.tag) for leaf in ir.leaves(read))
                is_hit |= target.type.is_union and target in ir.leaves(read[1:])
                ready.append((target, scalars.held(flow, source) if is_hit else source))
            elif is_number(source) or not self._lasts:
                ready.append((target, source))
            else:
                source = arrays.view(flow, source) if not _is_flat(flow, source) else source
                is_hit = isinstance(source, Array) and source.storage in written
                ready.append((target, arrays.copy(flow, source) if is_hit else source))
        flow.environment[STALE] -= {target.identity for target, _ in ready if isinstance(target, Array)}
        # Arrays first, since their sources may lie at a place that a variable gives.
        for target, source in sorted(ready, key=lambda copy: isinstance(copy[0], Variable)):
            if isinstance(target, Variable):
                flow.assign(target, scalars.stored(flow, source) if target.is_external else source)
            else:
                flow.emit(ir.Declare(target.storage))
                arrays.fill(flow, target, source)


def carry_aliases(flow: Flow, copies: Sequence[Copy], began: int) -> bool:
    """A loop's arrays must be known for all that they may be in the next round. Says whether that is news."""
    carried = [
        (target.identity, set(arrays.origins_of(flow, source)))
        for target, source in copies
        if isinstance(target, Array)
    ]
    is_news = False
    for identity, origins in carried:
        older = {each for each in origins if each.born < began or (each.is_constant and not each.key)}
        is_news |= not older <= identity.origins
        identity.include(older)
    for (one, own), (other, others) in itertools.combinations(carried, 2):
        if own & others and not one.origins & other.origins:
            is_news = True
            one.include(own & others)
            other.include(own & others)
    return is_news


def as_number(flow: Flow, value: Any) -> Any:
    """The members of an IntEnum serve as numbers."""
    if isinstance(value, Choice) and _is_numeric(value):
        return tables.look_up(flow, value.index, [option + 0 for option in value.options])
    return value


def has_shared_rows(value: Any, origins: list[Origin]) -> bool:
    return len(set(origins)) < len(origins) or (
        isinstance(value, Array | List) and value.identity.has_shared_rows
    )


def targets(template: Any) -> Iterator[Variable | Array]:
    waiting = [template]
    while waiting:
        if isinstance(part := waiting.pop(), (Variable, Array)):
            yield part
        waiting += reversed(parts_of(part))


def parts_of(template: Any) -> Sequence[Any]:
    if is_number(template):
        return ()
    match template:
        case Array():
            return template.shape[0], template.offset
        case Maybe():
            return template.is_there, template.value
        case Choice():
            return (template.index,)
        case Record(fields=fields) | (dict() as fields):
            return tuple(fields.values())
    return template if isinstance(template, tuple) else ()


def leaves(template: Any) -> list[Variable | Storage]:
    return [home_of(target) for target in targets(template)]


def home_of(target: Variable | Array) -> Variable | Storage:
    return target.storage if isinstance(target, Array) else target


def _is_flat(flow: Flow, value: Any) -> bool:
    held = arrays.contents(flow, value)
    return isinstance(held, tuple) and all(map(is_number, held))


def _split(value: Any, absent: Any) -> tuple[Any, Any]:
    if isinstance(value, Maybe) and value.otherwise is absent:
        return value.is_there, value.value
    return value is not absent, value


def _options(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, Choice) else (value,)


def _place_among(options: tuple[Any, ...], option: Any) -> int:
    for place, known in enumerate(options):
        if tables.same(known, option):
            return place
    raise TooNarrow


def _is_numeric(value: Any) -> bool:
    return all(map(is_number, _options(value)))


def _example(value: Any) -> Any:
    """A number of the same type and bounds."""
    if not isinstance(value, Choice):
        return value
    numbers = [option + 0 for option in value.options]
    return Variable(scalars.common(numbers), "", (min(numbers), max(numbers)))


def _is_mutable(value: Any) -> bool:
    return is_sequence(value) and not isinstance(value, tuple | range | list)


def _is_view_like(value: Any, model: Any) -> bool:
    """Whether the two differ in nothing but where they start."""
    return all(isinstance(each, Array) for each in (value, model)) and all(
        getattr(value, part) == getattr(model, part)
        for part in ("storage", "shape", "strides", "kinds", "identity", "case")
    )


def fields_of(value: Any) -> tuple[type, tuple[Any, ...]] | None:
    if isinstance(value, Record):
        return value.kind, tuple(value.fields.values())
    if dataclasses.is_dataclass(value) and is_constant(value) and not isinstance(value, type):
        return type(value), tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    return (type(value), value) if isinstance(value, tuple) else None


def _parts(values: list[Any]) -> list[tuple[Any, ...]] | None:
    """Of tuples or records that are alike: each field's values."""
    found = [each for value in values if (each := fields_of(value))]
    is_alike = len(found) == len(values) and len({(kind, len(fields)) for kind, fields in found}) == 1
    if is_alike and any(isinstance(value, tuple | Record) for value in values):
        return list(zip(*(fields for _, fields in found), strict=True))
    return None


def _rebuilt(models: list[Any], parts: list[Any]) -> Any:
    model = next(model for model in models if isinstance(model, tuple | Record))
    return (
        like(model, parts)
        if isinstance(model, tuple)
        else Record(model.kind, dict(zip(model.fields, parts, strict=True)))
    )
