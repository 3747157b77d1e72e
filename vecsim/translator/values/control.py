"""Branches, jumps and loops, and the variables that carry values across them."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, NoReturn

from vecsim.translator import ir
from vecsim.translator.analysis.distance import distance
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.ir import Scalar, Variable, literal
from vecsim.translator.ir.builder import counter
from vecsim.translator.values import lists, merging
from vecsim.translator.values.flow import ASSIGNED, STALE, Environment, Flow, Round
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Choice,
    Dict,
    Entries,
    Extent,
    Generator,
    Indexed,
    List,
    Place,
    Ref,
    Variant,
    clock,
    is_constant,
    most,
)
from vecsim.translator.values.merging import Copy, Merger, TooNarrow
from vecsim.translator.values.numeric import scalars, tables

MOST_UNROLLED = 32  # rounds of a loop that makes a list grow
_RESULT = "result"  # in an edge's environment: the value that it brings
_MOST_ATTEMPTS = 32
_SETS = (STALE, ASSIGNED)  # in an environment, but no values


class _Edge(NamedTuple):
    join: "Join"
    body: ir.Body  # where its assignments go, once they are known
    environment: Environment


class Join:
    """Where paths meet."""

    def __init__(self, flow: Flow) -> None:
        self._flow, self._start, self.label = flow, len(flow.journal), ir.Label()

    def arrive(self, value: Any = None) -> None:
        flow = self._flow
        flow.emit(block := ir.Block())
        flow.journal.append(_Edge(self, block.body, flow.environment | {_RESULT: value}))

    def jump(self, value: Any = None) -> NoReturn:
        self.arrive(value)
        self._flow.emit(ir.Exit(self.label))
        raise Halt

    def close(self) -> Any:
        flow = self._flow
        edges: list[_Edge] = []
        others: list[Any] = []
        for entry in flow.journal[self._start :]:
            (edges if isinstance(entry, _Edge) and entry.join is self else others).append(entry)
        flow.journal[self._start :] = others
        if not edges:
            raise Halt
        flow.environment = edges[0].environment if len(edges) == 1 else _merged(flow, edges)
        return flow.environment.pop(_RESULT)


def _merged(flow: Flow, edges: list[_Edge]) -> Environment:
    merger, result = Merger(flow, takes_dicts=True), dict(edges[0].environment)
    differing: dict[Hashable, None] = {}
    for edge in edges[1:]:
        other = edge.environment
        differing |= {key: None for key in other if other[key] is not result.get(key, UNBOUND)}
        differing |= dict.fromkeys(key for key in result if key not in other)
    differing.pop(STALE, None)
    if differing.pop(ASSIGNED, False) is None:
        result[ASSIGNED] = frozenset.intersection(*(edge.environment[ASSIGNED] for edge in edges))
    for key in differing:
        result[key] = _template(merger, key, [edge.environment for edge in edges])
    for edge in edges:
        flow.environment = edge.environment
        with flow.inside(edge.body):
            merger.assign([copy for key in differing for copy in _copies(merger, key, result[key])])
    for key in differing:
        if type(result[key]) is not dict or isinstance(key, Dict):
            result[key] = merging.with_dicts(result, result[key])
    result[STALE] = frozenset().union(*(edge.environment[STALE] for edge in edges))
    return result


def _held(environment: Environment, key: Hashable) -> Any:
    if key in environment:
        return environment[key]
    return key.initial if isinstance(key, Place) else UNBOUND


def _wish(key: Hashable) -> str:
    return key.path if isinstance(key, Place) else key[1] if isinstance(key, tuple) else ""


def _lasting_name(key: Hashable) -> Hashable:
    """Of a variable or an attribute. Each attempt has frames of its own."""
    return (key[0].node, key[1]) if isinstance(key, tuple) else key if isinstance(key, Place) else None


def _template(
    merger: Merger, key: Hashable, environments: Sequence[Environment], can_unroll: bool = False
) -> Any:
    if not isinstance(key, List | Dict | Generator | Indexed):
        return merger.template([(each, _held(each, key)) for each in environments], _wish(key))
    cases = [(each, each[key]) for each in environments if key in each]  # on the others it was never made
    if isinstance(key, Dict):
        names = dict.fromkeys(name for _, entries in cases for name in entries)
        return {
            name: merger.entry([(each, entries.get(name, UNBOUND)) for each, entries in cases])
            for name in names
        }
    if isinstance(key, List) and not key.stored and len({len(items) for _, items in cases}) > 1:
        longest = max(cases, key=lambda case: len(case[1]))
        if can_unroll and not (merger.flow.has_arena and any(isinstance(each, Ref) for each in longest[1])):
            raise Refusal("this loop makes a list grow", needs_constant=True)
        merger.flow.environment, longest = longest
        lists.needs_storing(merger.flow, key, longest)
        return longest
    template = merger.template(cases, "length" if isinstance(key, List) and key.stored else "")
    if isinstance(key, List) and key.stored and isinstance(template, Variable) and template.low < 0:
        template.low, template.high = (
            0,
            max(most(key.stored.shape[0]), *(most(length) for _, length in cases)),
        )
    return template


def _copies(merger: Merger, key: Hashable, template: Any) -> list[Copy]:
    environment = merger.flow.environment
    if isinstance(key, List | Dict | Generator | Indexed) and key not in environment:
        return []
    held = _held(environment, key)
    if isinstance(key, Dict):
        if held.keys() - template.keys():
            raise TooNarrow
        template, held = tuple(template.values()), tuple(held.get(name, UNBOUND) for name in template)
    try:
        return merger.copies(template, held)
    except TooNarrow:
        if isinstance(key, List) and lists.has_escaped(merger.flow, key):
            return []
        if isinstance(key, List) and key.key in merger.flow.facts.lists and merger.flow.facts.are_new:
            return []  # it has just been found to need storing, or more room, so another round follows
        raise


def region(flow: Flow, body: Callable[[Join], Any]) -> Any:
    """The body may jump to its own end."""
    join = Join(flow)
    flow.emit(block := ir.Block(label=join.label))
    with flow.inside(block.body):
        join.arrive(body(join))
    return join.close()


def attempt(flow: Flow, body: Callable[[], Any]) -> Any:
    """A refusal ends its path, and waits in the journal. What the others teach us may yet make it void."""
    try:
        return body()
    except Refusal as refusal:
        refusal.site = refusal.site or flow.site
        flow.journal.append(refusal)
        raise Halt from None


def branch(flow: Flow, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not isinstance(condition, Scalar):
        return then() if condition else otherwise()
    join, before = Join(flow), flow.environment
    flow.emit(statement := ir.If(condition))
    flag, holds, known = ir.bare(condition), True, flow.known
    while flag.op is ir.Op.NOT:
        flag, holds = ir.bare(flag.operands[0]), not holds
    for body, arm, truth in ((statement.then, then, holds), (statement.otherwise, otherwise, not holds)):
        flow.environment, flow.known = dict(before), known | {flag: truth}
        try:
            with flow.inside(body):
                join.arrive(attempt(flow, arm))
        finally:
            flow.known = known
    return join.close()


def switch(flow: Flow, index: Any, count: int, case: Callable[[int], Any]) -> Any:
    """`case(index)`, for an index that is in range."""
    if not isinstance(index, Scalar):
        return case(index)
    index = flow.keep(index)

    def leave_if_at(place: int, end: Join) -> None:
        branch(flow, scalars.compare("==", index, place), lambda: end.jump(case(place)), lambda: None)

    def body(end: Join) -> Any:
        for place in range(count - 1):
            with flow.further(place):
                leave_if_at(place, end)
        return case(count - 1)

    return region(flow, body)


def distribute(flow: Flow, choice: Choice | Variant, operation: Callable[[Any], Any]) -> Any:
    """An operation on each option. If that takes no code and gives constants, they make a table."""
    before, start, results = flow.environment, len(flow.journal), []
    for place, option in enumerate(choice.options):
        flow.environment = dict(before)
        scratch: ir.Body = []
        with flow.inside(scratch):
            result = _unless_refused(flow, operation, option)
            is_pure = all(isinstance(each, ir.Block) for each in ir.statements(scratch))
            is_pure &= all(
                value is before.get(key) for key, value in flow.environment.items() if isinstance(key, Place)
            )
            results += [result] * (is_pure and is_constant(result))
        if len(results) <= place:
            break
    flow.environment, flow.journal[start:] = before, []
    if len(results) == len(choice.options):
        return tables.look_up(flow, choice.index, results)
    if flow.has_arena:
        return each(flow, choice, operation)
    return switch(flow, choice.index, len(choice.options), lambda place: operation(choice.options[place]))


def _unless_refused(flow: Flow, operation: Callable[[Any], Any], option: Any) -> Any:
    """With an arena, `each` has the last word on a refusal."""
    with contextlib.suppress(*[Refusal] * flow.has_arena):
        return operation(option)
    return UNBOUND


def each(flow: Flow, variant: Variant | Choice, operation: Callable[[Any], Any]) -> Any:
    """An operation on each option. Some may never get here, so a refusal of those alone waits till then."""
    site, refusals = flow.site, []

    def case(place: int) -> Any:
        try:
            return operation(variant.options[place])
        except Refusal as refusal:
            if refusal.site not in (None, site) or refusal.needs_constant or flow.needs_caller:
                raise
            refusals.append(refusal)
            if len(refusals) == len(variant.options):
                raise
            flow.limit(True, TypeError, refusal.message.replace("{}", "{ }"))

    return switch(flow, variant.index, len(variant.options), case)


def loop(flow: Flow, count: Extent | None, body: Callable[[Variable], object]) -> None:
    """Calls `body(index)` for a C++ loop, anew until its variables hold all that it assigns to them.

    With no count, only a jump leaves it.
    """
    if count is not None and most(count) <= 0:  # the body would take an item of nothing
        return
    merger, entry, start = Merger(flow, lasts=True), flow.environment, len(flow.journal)
    head, began = dict(entry), next(clock)
    # Without what earlier attempts found, nested loops would take time exponential in their depth.
    changing = flow.changing.setdefault((flow.path, flow.site, len(flow.loops)), set())
    for key, value in entry.items():
        if _lasting_name(key) in changing and tables.is_plain_number(value):
            head[key] = merger.template([(entry, value)], _wish(key), is_fresh=True)
    can_unroll = isinstance(count, int) and count <= MOST_UNROLLED
    for _ in range(_MOST_ATTEMPTS):
        flow.environment, flow.journal[start:] = _with_dicts(head), []
        statement = ir.Loop(counter(count), None if count is None else literal(count, ir.INT))
        back, is_settled = None, True
        flow.loops.append(Round(next(clock), None if count is None else most(count)))
        try:
            with flow.inside(statement.body):
                attempt(flow, lambda: body(statement.target))  # noqa: B023
                back = flow.environment
                is_settled = _go_round(merger, head, can_unroll, began)
        finally:
            flow.loops.pop()
        if is_settled:
            break
    else:
        raise Refusal("a value in this loop changes its shape from round to round", needs_constant=True)
    changing |= {_lasting_name(key) for key in entry if head[key] is not entry[key]} - {None}
    flow.environment, statement.handles = entry, merger.handles
    merger.assign([copy for key in head if key not in _SETS for copy in _copies(merger, key, head[key])])
    flow.emit(statement)
    if count is None:
        raise Halt
    flow.environment = _with_dicts(head) | {STALE: head[STALE] | entry[STALE]}
    if back and isinstance(count, int):
        flow.environment |= _final_lengths(entry, head, back, count)


def _with_dicts(head: Environment) -> Environment:
    environment = dict(head)
    for key in [key for key, held in head.items() if isinstance(held, Entries)]:
        environment[key] = merging.with_dicts(environment, head[key])
    return environment


def _has_own_dict(key: Hashable, environment: Environment) -> bool:
    """Says whether it holds a dict that no other name can reach, so that a copy will do as well."""
    if not isinstance(held := environment.get(key), Dict):
        return isinstance(held, Entries)
    own = {
        each
        for made in merging.dicts_in(environment, held)
        for each in (made, *made.twins)
        if isinstance(each, Dict)
    }
    names = (name for name in environment if isinstance(name, tuple | Place | List) and name != key)
    return not any(own.intersection(merging.dicts_in(environment, environment[name])) for name in names)


def _final_lengths(entry: Environment, head: Environment, back: Environment, count: int) -> Environment:
    """A list that grows by the same in every round ends with a constant length."""
    lengths: Environment = {}
    for key in head:
        if isinstance(key, List) and key.stored and isinstance(entry[key], int):
            growth = distance(head[key], back[key])
            if growth is not None and 0 <= (length := entry[key] + count * growth) <= most(head[key]):
                lengths[key] = length
    return lengths


def _is_carried(flow: Flow, key: Hashable) -> bool:
    """Of what a loop is the first to assign: an attribute, or a name that something is known to read."""
    if isinstance(key, tuple):
        return ("carried", key[0].node, key[1]) in flow.facts
    return isinstance(key, Place)


def _go_round(merger: Merger, head: Environment, can_unroll: bool, began: int) -> bool:
    """Assigns the loop's variables for the next round, or else widens `head` and says no."""
    flow, copies, is_settled = merger.flow, [], True
    back = flow.environment
    for key in dict.fromkeys([*head, *(key for key in back if _is_carried(flow, key))]):
        if key in _SETS or _held(back, key) is _held(head, key):
            continue
        try:
            if isinstance(_held(head, key), Entries) and not _has_own_dict(key, back):
                raise TooNarrow
            copies += _copies(merger, key, _held(head, key))
        except TooNarrow:
            if can_unroll and isinstance(_held(back, key), Dict):
                raise Refusal("this loop makes a dict in each round", needs_constant=True) from None
            merger.takes_dicts = _has_own_dict(key, head) and _has_own_dict(key, back)
            head[key], is_settled = _template(merger, key, [head, back], can_unroll), False
            flow.environment = back
    if is_settled:
        merger.assign(copies)
        has_new_aliases = merging.carry_aliases(flow, copies, flow.loops[-1].began)
        own = {each.identity for each in merging.targets(tuple(head.values())) if isinstance(each, Array)}
        outdated = {each for each in back[STALE] - head[STALE] if each.born < began or each in own}
        head[STALE] |= outdated
        is_settled = not (outdated or has_new_aliases)
    return is_settled
