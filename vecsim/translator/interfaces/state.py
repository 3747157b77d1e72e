"""The attributes that last from step to step: read as a function starts, and written as it ends."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.errors import Refusal, report
from vecsim.translator.interfaces.arena import pinned
from vecsim.translator.ir import Home, Storage, Type, Variable
from vecsim.translator.ir.expressions import Guises
from vecsim.translator.types import numbers
from vecsim.translator.values import constants, merging
from vecsim.translator.values.facts import IS_ENV, Facts
from vecsim.translator.values.flow import STALE, Flow
from vecsim.translator.values.kinds import (
    OUTDATED,
    UNBOUND,
    Array,
    Dict,
    Earlier,
    List,
    Maybe,
    Origin,
    Place,
    Unusable,
    called,
    is_constant,
    is_ndarray,
)
from vecsim.translator.values.merging import Merger, TooNarrow
from vecsim.translator.values.numeric import aliasing, arrays, scalars, tables

Lasts = Callable[[Place], bool]  # says whether an attribute outlives an episode


def _merger(flow: Flow) -> Merger:
    merger = Merger(flow, lasts=True, takes_dicts=True)
    merger.adopt(tuple(flow.facts.state.values()))
    return merger


def _homes(template: Any) -> list[Array]:
    return [target for target in merging.targets(template) if isinstance(target, Array)]


def enter(flow: Flow, places: Iterable[Place] | None = None) -> None:
    """The attributes start with what the State holds."""
    for place, template in flow.facts.state.items():
        is_shared = any(origin.is_shared for origin in aliasing.origins_of(flow, place.initial))
        for home in _homes(template):
            home.identity.origins.clear()
            home.identity.include([Origin(place, is_shared=is_shared)])
        if template is not None and (places is None or place in places):
            flow.environment[place] = merging.with_dicts(flow.environment, template)
            for each in merging.dicts_in(flow.environment, flow.environment[place]):
                each.place = place


def _lasting(flow: Flow, lasts: Lasts) -> list[Place]:
    return [*filter(lasts, flow.facts.state)]


def write_through(flow: Flow, lasts: Lasts) -> None:
    """What outlives an episode must also outlive an exception, so it cannot wait for the function's end.

    The rules get a copy, since they may still hold the old value. Arrays are written in place anyway.
    """
    lasting, own = _merger(flow), Merger(flow)

    def write(template: Any, value: Any) -> None:
        with contextlib.suppress(TooNarrow):  # `leave` widens the template.
            lasting.assign(lasting.copies(template, value))

    for place in _lasting(flow, lasts):
        if (template := flow.facts.state[place]) is not None and not (
            _homes(template) or merging.has_entries(template)
        ):
            flow.environment[place] = copy = own.template([(flow.environment, template)], place.path, True)
            own.assign(own.copies(copy, template))
            flow.write_through[place] = functools.partial(write, template)


def begin(flow: Flow, lasts: Lasts, own: Mapping[Place, Any]) -> None:
    """Gives the attributes that outlive an episode the values that `__init__` left, or each game's `own`."""
    enter(flow, ())
    values = {place: own.get(place, place.initial) for place in _lasting(flow, lasts)}
    for place, value in values.items():
        if ("whole", place) in flow.facts:
            if flow.heap.is_shared(value):
                raise Refusal(f"`__init__` leaves the dict `{place.path}` under two names; assign a .copy()")
            values[place] = constants.new_dict(flow, value)
        elif isinstance(value, np.ndarray) and not value.ndim and ("written", place) not in flow.facts:
            values[place] = value[()]  # Arithmetic turns it into a number, and is the same on either.
    _write_back(flow, values)
    if flow.has_arena:
        pinned.begin(flow, lasts, own)
    flow.emit(ir.Return())


def enter_reset(flow: Flow, lasts: Lasts, persists: bool, is_unstated: bool) -> dict[Place, Variable]:
    """All but the persistent attributes start as `__init__` left them. Without those, the State is zeros.

    Unless the game has stated what persists, each single number starts in a variable, which this gives.
    """
    lasting, merger, restored = _lasting(flow, lasts), _merger(flow), {}
    enter(flow, set(lasting))
    for place, template in flow.facts.state.items():
        if place in lasting:
            continue
        if is_unstated and tables.is_plain_number(place.initial):
            number = template.value if isinstance(template, Maybe) else template
            # It has the member's type, since a conversion on the way there would count as a read.
            kind = scalars.common(
                [place.initial, number] if isinstance(number, Variable) else [place.initial]
            )
            flow.environment[place] = restored[place] = flow.variable(kind, scalars.cast(place.initial, kind))
        elif _homes(template) and not merging.has_entries(template):
            try:
                copies = merger.copies(template, place.initial)
            except TooNarrow:  # It starts as None, as an empty list, or with another dtype.
                if ("first value written", place) in flow.facts:
                    _widen(flow, place, place.initial)
                continue
            merger.assign(
                [copy for copy in copies if persists or not _is_zero(copy[1]) or copy[0].type.is_union]
            )
            flow.environment[place] = template
    return restored


def enter_env_reset(flow: Flow, lasts: Lasts) -> None:
    """All of an Env lasts. But most is assigned before it is read, and need not hold what `__init__` left."""
    for place in flow.facts.state:
        if place.route[-1][0]:  # An entry of a dict is read in too many ways to tell.
            flow.facts.add(("outlasts", place))
    enter(flow, lasting := set(_lasting(flow, lasts)))
    flow.environment |= {place: Earlier("", place) for place in flow.facts.state.keys() - lasting}


def _is_zero(value: Any) -> bool:
    return is_constant(value) and not np.asarray(value).tobytes().strip(b"\0")


def refuse_lost_values(facts: Facts, reset: ir.Function, restored: Mapping[Place, Variable]) -> None:
    """A `reset` that reads a number before it assigns it expects the last episode's."""
    refusals = [
        Refusal(
            pinned.lost_value(place),
            site=site,
        )
        for place, value in restored.items()
        if (site := uses.first_use(reset, value, merging.leaves(facts.state[place])))
    ]
    if refusals:
        raise report(refusals)


def leave(flow: Flow) -> None:
    values = {place: flow.environment.get(place, place.initial) for place in flow.facts.state}
    for place in [place for place, value in values.items() if isinstance(value, Earlier)]:
        flow.facts.add(("outlasts", place))
        del values[place]
    _refuse_aliases(flow, values)
    _write_back(flow, values)
    if flow.has_arena:
        pinned.leave(flow)


def _write_back(flow: Flow, values: dict[Place, Any]) -> None:
    merger, copies = _merger(flow), list[merging.Copy]()
    for place, value in values.items():
        try:
            copies += merger.copies(flow.facts.state[place], value)
        except TooNarrow:
            _widen(flow, place, value)
    for target, source in copies:
        if isinstance(target, Array):
            origins = list(aliasing.origins_of(flow, source))
            target.identity.has_shared_rows |= merging.has_shared_rows(source, origins)
    merger.assign(copies)


def _refuse_aliases(flow: Flow, values: dict[Place, Any]) -> None:
    """From the next step on, each attribute has a copy of its own."""
    origins = {place: set(aliasing.origins_of(flow, value)) for place, value in values.items()}
    written = [place for place in values if ("written", place) in flow.facts]
    for place, other in itertools.product(written, values):
        if other is not place and origins[place] & origins[other]:
            raise Refusal(
                f"`{place.path}` and `{other.path}` may be one array here, which is written into; "
                "assign a .copy()",
                site=flow.assigned_at.get(other),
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
                    "assign a .copy()",
                    site=flow.assigned_at.get(place),
                )
    for place in written:
        found = list(aliasing.origins_of(flow, values[place]))
        if len(_homes(flow.facts.state[place])) > 1 and len(set(found)) < len(found):
            raise Refusal(
                f"`{place.path}` may hold one array twice, which is written into; use a .copy()",
                site=flow.assigned_at.get(place),
            )
    holders: dict[Dict, Place] = {}
    for place, value in values.items():
        for each in merging.dicts_in(flow.environment, value):
            if OUTDATED in flow.environment[each]:
                raise Refusal(OUTDATED.reason, site=flow.assigned_at.get(place))
            if (holder := holders.get(each)) and (place in written or holder in written):
                raise Refusal(
                    f"`{place.path}` and `{holder.path}` hold one dict here, which is written into; "
                    "assign a .copy()",
                    site=flow.assigned_at.get(place),
                )
            holders[each] = place
        if _is_stale(flow, value):
            raise Refusal(
                f"`{place.path}` may have been changed under another name, which compiled rules cannot "
                "follow; write into it directly"
            )


def _is_stale(flow: Flow, value: Any) -> bool:
    if isinstance(value, Array | List):
        return bool({value.identity, value.identity.whole} & flow.environment[STALE])
    parts = merging.parts_of(flow.environment[value] if isinstance(value, Dict) else value)
    return any(_is_stale(flow, part) for part in parts)


def make_room(flow: Flow, place: Place, value: Any) -> None:
    """The attribute must also hold a value like this, which comes from outside the rules."""
    if flow.facts.state.get(place) is not None:
        try:
            _merger(flow).copies(flow.facts.state[place], value)
        except TooNarrow:
            _widen(flow, place, value)


def _widen(flow: Flow, place: Place, value: Any) -> None:
    if isinstance(value, Unusable):
        raise Refusal(value.reason, site=flow.assigned_at.get(place))
    facts, earlier = flow.facts, flow.facts.state[place]
    if earlier is None and IS_ENV not in facts and _counts(flow, place.initial, value):
        earlier = place.initial
    cases = [value] if earlier is None else [earlier, value]
    template = Merger(flow, lasts=True, takes_dicts=True).template(
        [(flow.environment, case) for case in cases], place.path, True
    )
    if _is_unusable(template) or not all(home.is_fixed for home in _homes(template)):
        was = "" if earlier is None else f", but elsewhere {called(earlier)}"
        was = ", but elsewhere another" if earlier is not None and called(earlier) == called(value) else was
        now = called(arrays.contents(flow, value) if isinstance(value, List) else value)
        raise Refusal(
            f"here `{place.path}` is {now}{was}; an attribute that the rules assign keeps one shape, "
            "and holds numbers, arrays, lists or tuples of numbers, or one of some constants",
            site=flow.assigned_at.get(place),
        )
    for leaf in merging.leaves(template):
        leaf.home = Home.STATE
        if leaf.tag is not None:
            leaf.tag.home = Home.STATE
        if isinstance(leaf, Storage):
            leaf.widen = functools.partial(_retype, facts, leaf)
    facts.state[place] = template
    facts.note_wider_state()


def _retype(facts: Facts, storage: Storage, kind: Type, guises: Guises) -> None:
    storage.type, storage.guises = numbers.joined([storage.type, kind]), storage.guises | guises
    facts.note_wider_state()


def _counts(flow: Flow, initial: Any, value: Any) -> bool:
    """Says whether what `__init__` left shapes the member. Its mere type counts only once it is kept."""
    if initial is None or initial is UNBOUND or (isinstance(initial, list) and not initial):
        return False
    if is_ndarray(initial) and is_ndarray(value):
        forms = [arrays.form_of(flow, each) for each in (initial, value)]
        return not all(forms) or forms[0].shape != forms[1].shape  # type: ignore[union-attr]
    return not (tables.is_plain_number(initial) and tables.is_plain_number(value))


def _is_unusable(template: Any) -> bool:
    return isinstance(template, Unusable) or any(map(_is_unusable, merging.parts_of(template)))


def shared_rows(facts: Facts) -> int:
    return sum(home.identity.has_shared_rows for home in _homes(tuple(facts.state.values())))
