"""Where paths meet, a name may have several values. A Merger makes the variables that hold any of them."""

import itertools
from collections.abc import Sequence
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Scalar, Storage, Variable, intervals
from vecsim.translator.values.flow import STALE, Environment, Flow
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Dict,
    Entries,
    List,
    Maybe,
    Record,
    Unusable,
    called,
    is_ndarray,
    is_number,
    like,
)
from vecsim.translator.values.merging import joins, variants
from vecsim.translator.values.merging.templates import (
    Case,
    Copy,
    TooNarrow,
    births_in,
    has_shared_rows,
    home_of,
    leaves,
    parts_of,
    targets,
)
from vecsim.translator.values.numeric import aliasing, arrays, scalars, tables

__all__ = [
    "Copy", "Merger", "TooNarrow", "births_in", "carry_aliases", "dicts_in", "has_entries",
    "has_shared_rows", "home_of", "leaves", "parts_of", "targets", "with_dicts",
]  # fmt: skip


# The first that takes some values decides.
_FIRST = (
    joins.Optionals(UNBOUND),
    joins.Optionals(None),
    joins.Numbers(),
    joins.Dicts(),
    joins.Products(),
    joins.Views(),
)
_JOINS = *_FIRST, joins.Sequences(), joins.Constants()
_WITH_ARENA = (
    *_FIRST,
    variants.Refs(),
    variants.Wholes(),
    variants.Arrays(),
    joins.Constants(),
    variants.Variants(),
)


class Merger:
    """With `lasts`, templates must hold whatever their values grow into, in a loop or from step to step.

    With `takes_dicts`, the caller passes each template through `with_dicts` before the rules see it.
    """

    def __init__(self, flow: Flow, lasts: bool = False, takes_dicts: bool = False) -> None:
        self.flow, self.lasts, self.takes_dicts = flow, lasts, takes_dicts
        self.own: set[Variable | Storage] = set()
        self.handles: list[Variable] = []
        self._joins = _WITH_ARENA if flow.has_arena else _JOINS

    def template(self, cases: Sequence[Case], name: str = "", is_fresh: bool = False) -> Any:
        """With `is_fresh`, even a value that is the same in all cases gets variables."""
        values = [value for _, value in cases]
        if not is_fresh and all(tables.same(value, values[0]) for value in values):
            return values[0]
        if unusable := [value for value in values if isinstance(value, Unusable)]:
            return unusable[0]
        if any(map(self.flow.heap.is_model, values)):  # From the next round on, all are kept.
            for birth in births_in(tuple(values)):
                self.flow.facts.note_birth(birth, None)
        for join in self._joins:
            if (template := join.template(self, cases, name, is_fresh)) is not NotImplemented:
                return template
        kinds = list(dict.fromkeys(map(called, values)))
        what = f"`{name}`" if name else "this"
        return Unusable(
            f"{what} is {kinds[0]} on one path and {kinds[1] if kinds[1:] else 'another'} on another; "
            "compiled rules need one kind of value, of one shape, whichever way the game goes"
        )

    def entry(self, cases: Sequence[Case], name: str = "", is_fresh: bool = False) -> Any:
        """Does the same for a dict's. The rules may ask whether it is there, even if they cannot use it."""
        if isinstance(template := self.template(cases, name, is_fresh), Unusable):
            flagged = _FIRST[0].template(self, cases, name, is_fresh)
            return template if flagged is NotImplemented else flagged
        return template

    def adopt(self, template: Any) -> None:
        self.own.update(leaves(template))

    def variable(self, kind: ir.Type, name: str, ends: intervals.Range | None = None) -> Variable:
        self.own.add(variable := Variable(kind, name, ends))
        return variable

    def copies(self, template: Any, value: Any) -> list[Copy]:
        """Gives what must be assigned, at this point, for the template to stand for the value."""
        if tables.same(template, value) or isinstance(template, Unusable):
            return []
        for join in self._joins:
            if (copies := join.copies(self, template, value)) is not NotImplemented:
                return copies  # type: ignore[no-any-return]
        raise TooNarrow

    def assign(self, copies: Sequence[Copy]) -> None:
        """All at once: a source may be another's target, as in a swap."""
        flow, stale = self.flow, self.flow.environment[STALE]
        homes = [home_of(target) for target, _ in copies] if self.lasts else []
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
            elif is_number(source) or not self.lasts:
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
                if is_ndarray(source):
                    arrays.give_dtype(flow, target, source)
                arrays.fill(flow, target, source)


def with_dicts(environment: Environment, template: Any) -> Any:
    """Gives the rules a Dict for each template of dicts in it."""
    match template:
        case Entries(fields, originals):
            environment[made := Dict()] = dict(with_dicts(environment, fields))
            for each in originals:
                made.twins += [each, *each.twins] if isinstance(each, Dict) else [each]
            for each in made.twins:
                each.twins.append(made) if isinstance(each, Dict) else None
            return made
        case dict() if any(map(has_entries, template.values())):
            return {key: with_dicts(environment, value) for key, value in template.items()}
        case Maybe(is_there, value, otherwise) if has_entries(value):
            return Maybe(is_there, with_dicts(environment, value), otherwise)
        case tuple() if has_entries(template):
            return like(template, [with_dicts(environment, part) for part in template])
        case Record(kind, fields) if has_entries(template):
            return Record(kind, with_dicts(environment, fields))
    return template


def dicts_in(environment: Environment, value: Any) -> list[Dict]:
    is_one = isinstance(value, Dict)
    parts = environment[value].values() if is_one else () if type(value) is dict else parts_of(value)
    return [value] * is_one + [each for part in parts for each in dicts_in(environment, part)]


def has_entries(template: Any) -> bool:
    is_composite = isinstance(template, tuple | Maybe | Record)
    return isinstance(template, Entries) or (is_composite and any(map(has_entries, parts_of(template))))


def carry_aliases(flow: Flow, copies: Sequence[Copy], began: int) -> bool:
    """A loop's arrays must be known for all that they may be in the next round. Says whether that is news."""
    carried = [
        (target.identity, set(aliasing.origins_of(flow, source)))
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


def _is_flat(flow: Flow, value: Any) -> bool:
    held = arrays.contents(flow, value)
    return isinstance(held, tuple) and all(map(is_number, held))
