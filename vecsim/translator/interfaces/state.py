"""The attributes that last from step to step: read as a function starts, and written as it ends."""

import functools
import itertools
from typing import Any

import numpy as np

from vecsim.translator.cpp.names import Names
from vecsim.translator.errors import Refusal
from vecsim.translator.interfaces.layout import Attribute, Field, Layout, OneOf, Optional, Parts
from vecsim.translator.ir import Storage, Type, Variable
from vecsim.translator.values import arrays, merging, scalars
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.flow import STALE, Flow
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Choice,
    List,
    Maybe,
    Mistyped,
    Origin,
    Place,
    Record,
    Unusable,
    called,
    is_constant,
)
from vecsim.translator.values.merging import Merger, TooNarrow


def _merger(flow: Flow) -> Merger:
    merger = Merger(flow, lasts=True)
    merger.adopt(tuple(flow.facts.state.values()))
    return merger


def _homes(template: Any) -> list[Array]:
    return [target for target in merging.targets(template) if isinstance(target, Array)]


def enter(flow: Flow, is_reset: bool) -> None:
    """An episode starts from the values that `__init__` left, in a State of zeros."""
    merger = _merger(flow)
    for place, template in flow.facts.state.items():
        is_shared = any(origin.is_shared for origin in arrays.origins_of(flow, place.initial))
        for home in _homes(template):
            home.identity.origins.clear()
            home.identity.include([Origin(place, is_shared=is_shared)])
        if template is not None and not is_reset:
            flow.environment[place] = template
        elif _homes(template):
            try:
                copies = list(merger.copies(template, place.initial))
            except TooNarrow:  # it starts as None, or as an empty list
                continue
            merger.assign(
                [
                    copy
                    for copy in copies
                    if not is_constant(copy[1]) or np.asarray(copy[1]).tobytes().strip(b"\0")
                ]
            )
            flow.environment[place] = template


def leave(flow: Flow) -> None:
    facts, merger = flow.facts, _merger(flow)
    values = {place: flow.environment.get(place, place.initial) for place in facts.state}
    _refuse_aliases(flow, values)
    copies: list[merging.Copy] = []
    for place, value in values.items():
        try:
            copies += merger.copies(facts.state[place], value)
        except TooNarrow:
            _widen(flow, place, value)
    for target, source in copies:
        if isinstance(target, Array):
            target.identity.has_shared_rows |= merging.has_shared_rows(
                source, list(arrays.origins_of(flow, source))
            )
    merger.assign(copies)


def _refuse_aliases(flow: Flow, values: dict[Place, Any]) -> None:
    """From the next step on, each attribute has a copy of its own."""
    origins = {place: set(arrays.origins_of(flow, value)) for place, value in values.items()}
    written = [place for place in values if ("written", place) in flow.facts]
    for place, other in itertools.product(written, values):
        if other is not place and origins[place] & origins[other]:
            raise Refusal(
                f"`{place.path}` and `{other.path}` may be one array here, which is written into; "
                "assign a .copy()"
            )
    for place in written:
        for origin in origins[place]:
            if (
                origin.place is not place
                and origin.place not in values
                and (origin.place or (origin.is_constant and not origin.key))
            ):
                owner = f"`{origin.place.path}`" if origin.place else "a global constant"
                raise Refusal(
                    f"the rules write into `{place.path}`, which here is part or all of {owner}; "
                    "assign a .copy()"
                )
    for place in written:
        found = list(arrays.origins_of(flow, values[place]))
        if len(_homes(flow.facts.state[place])) > 1 and len(set(found)) < len(found):
            raise Refusal(f"`{place.path}` may hold one array twice, which is written into; use a .copy()")
    for place, value in values.items():
        if _is_stale(flow, value):
            raise Refusal(
                f"`{place.path}` may have been changed under another name, which compiled rules cannot "
                "follow; write into it directly"
            )


def _is_stale(flow: Flow, value: Any) -> bool:
    if isinstance(value, Array | List):
        return bool({value.identity, value.identity.whole} & flow.environment[STALE])
    return any(_is_stale(flow, part) for part in merging.parts_of(value))


def _widen(flow: Flow, place: Place, value: Any) -> None:
    facts, earlier = flow.facts, flow.facts.state[place]
    if earlier is None and not (
        place.initial is None or place.initial is UNBOUND or _is_empty_list(place.initial)
    ):
        earlier = place.initial
    cases = [value] if earlier is None else [earlier, value]
    template = Merger(flow, lasts=True).template(
        [(flow.environment, case) for case in cases], place.path, True
    )
    if isinstance(template, Mistyped):
        raise Refusal(template.reason)
    if _is_unusable(template) or not all(home.is_fixed for home in _homes(template)):
        was = "" if earlier is None else f", but elsewhere {called(earlier)}"
        now = called(arrays.contents(flow, value) if isinstance(value, List) else value)
        raise Refusal(
            f"here `{place.path}` is {now}{was}; an attribute that the rules assign keeps one shape, "
            "and holds numbers, arrays, lists or tuples of numbers, or one of some constants"
        )
    for leaf in merging.leaves(template):
        leaf.is_external = True
        if isinstance(leaf, Storage):
            leaf.widen = functools.partial(_retype, facts, leaf)
    facts.state[place] = template
    facts.note_wider_state()


def _retype(facts: Facts, storage: Storage, kind: Type) -> None:
    storage.type = scalars.common([Variable(storage.type, ""), Variable(kind, "")])
    facts.note_wider_state()


def _is_empty_list(value: Any) -> bool:
    return isinstance(value, list) and not value


def _is_unusable(template: Any) -> bool:
    return isinstance(template, Unusable) or any(map(_is_unusable, merging.parts_of(template)))


def shared_rows(facts: Facts) -> int:
    return sum(home.identity.has_shared_rows for home in _homes(tuple(facts.state.values())))


def lay_out(facts: Facts) -> Layout:
    """Names the members. The widest come first, so that no byte is left undefined."""
    names, fields, conditions = Names(), [], []

    def field(target: Variable | Array) -> Field:
        if isinstance(target, Array):
            name = names.take(target.storage.name)
            target.storage.name, size = f"state.{name}", target.storage.size
            fields.append(Field(name, target.type, target.shape, target.kinds))  # type: ignore[arg-type]
        else:
            name, size = names.take(target.form), 1
            target.form = f"state.{name}"
            fields.append(Field(name, target.type))
            if (target.low, target.high) != target.type.range:
                conditions.append(f"u32(state.{name}) <= {target.high}")
        if target.type.kind == "b":
            conditions.append(f"py::are_bools(&state.{name}, {size})")
        return fields[-1]

    def layout(template: Any) -> Any:
        if isinstance(template, Maybe):
            return Optional(layout(template.is_there), layout(template.value), template.otherwise is UNBOUND)
        if isinstance(template, Choice):
            return OneOf(layout(template.index), template.options)
        if isinstance(template, tuple | Record):
            parts = template.fields.items() if isinstance(template, Record) else enumerate(template)
            return Parts(
                template.kind if isinstance(template, Record) else type(template),
                {key: layout(part) for key, part in parts},
            )
        return field(template) if isinstance(template, Variable | Array) else None

    attributes = {
        place.path: Attribute(place.route, layout(template)) for place, template in facts.state.items()
    }
    fields.sort(key=lambda each: -each.type.bits)
    members = [(each.name, each.type.dtype, each.shape) for each in fields]
    lines = [
        f"{each.type.cpp} {each.name}{f'[{max(1, int(np.prod(each.shape)))}]' * bool(each.shape)};"
        for each in fields
    ]
    size, unit = np.dtype(members).itemsize, max([4, *(each.type.dtype.itemsize for each in fields)])
    if padding := -size % unit if size else unit:
        members.append((name := names.take("padding"), np.dtype(np.uint8), (padding,)))
        lines.append(f"u8 {name}[{padding}];")
    return Layout(np.dtype(members), attributes, lines, conditions, {each.name: each for each in fields})
