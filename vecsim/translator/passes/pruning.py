"""Removes what nothing reads, and folds temporaries and simple branches back into expressions."""

import functools
from collections import Counter, defaultdict

from vecsim.translator import ir
from vecsim.translator.ir import Body, Leaf, Op, Statement, Variable
from vecsim.translator.stack import deep

_Counts = Counter[Leaf]
_LONGEST = 24  # operands of an expression that takes in a temporary


def prune(entries: list[ir.Function]) -> None:
    """A loop that may not end counts as an effect, but an empty branch or a counted loop does not.

    The state is for others to read too, but for the tags in it.
    """
    writers: dict[Leaf, list[Statement]] = defaultdict(list)
    parents: dict[Statement, Statement | ir.Function] = {}
    callers: dict[ir.Function, list[Statement]] = defaultdict(list)
    waiting: list[Statement] = []
    functions = ir.functions(entries)
    for function in functions:
        parents |= dict.fromkeys(function.body, function)
        for statement in ir.statements(function.body):
            if isinstance(statement, (ir.Assign, ir.Store, ir.Declare)):
                writers[target := statement.target].append(statement)
                is_effect = isinstance(statement, ir.Assign) and statement.has_effect
                is_effect |= target.is_external and not target.is_tag
            else:
                for inner in (bodies := statement.bodies):
                    parents |= dict.fromkeys(inner, statement)
                is_effect = not bodies or (isinstance(statement, ir.Loop) and statement.count is None)
                if isinstance(statement, ir.Call):
                    callers[statement.function].append(statement)
            if is_effect:
                waiting.append(statement)
    live: set[Statement] = set()
    while waiting:
        if (statement := waiting.pop()) not in live:
            live.add(statement)
            parent = parents[statement]
            waiting += callers.pop(parent, ()) if isinstance(parent, ir.Function) else [parent]
            for leaf in ir.leaves(statement.reads):
                waiting += writers.pop(leaf, ())
    for inner in (*(each.body for each in functions), *(inner for each in live for inner in each.bodies)):
        inner[:] = [statement for statement in inner if statement in live]
    written = {each.target for each in live if isinstance(each, ir.Assign | ir.Store)}
    for function in functions:
        function.results = [each for each in function.results if each in written]
        function.arrays = [each for each in function.arrays if each in written]


def forward_copies(entry: ir.Function) -> None:
    """A copy of a variable that never changes is that variable. `prune` then removes it."""
    everything = ir.everything([entry])
    writes = Counter(each.target for each in everything if isinstance(each, ir.Assign))
    originals: dict[Variable, Variable] = {}
    for statement in everything:
        if isinstance(statement, ir.Assign) and statement.target.definition is not None:
            copy, source = statement.target, ir.bare(statement.value)
            if isinstance(source, Variable) and writes[source] <= (source.definition is not None):
                source = originals.get(source, source)
                is_same = source.ends == copy.ends and (source.type.kind == "b") == (copy.type.kind == "b")
                if is_same or source.type.kind == "f":
                    originals[copy], source.name = source, source.name or copy.name
    for function in ir.functions([entry]):
        ir.substitute(function.body, originals)


def tidy(entry: ir.Function) -> None:
    everything = ir.everything([entry])
    reads = Counter(leaf for statement in everything for leaf in ir.leaves(statement.reads))
    writes = Counter(each.target for each in everything if isinstance(each, ir.Assign | ir.Declare))
    for function in ir.functions([entry]):
        _tidy(function.body, reads, writes)


@deep
def _tidy(body: Body, reads: _Counts, writes: _Counts) -> None:
    result: Body = []
    for statement in body:
        for inner in () if isinstance(statement, ir.Call) else filter(None, statement.bodies):
            _tidy(inner, reads, writes)
        if isinstance(statement, ir.If):
            statement = _simplified(statement, writes)
        # Only the statement just before is taken in, so that nothing can have changed what it reads.
        while result and isinstance(last := result[-1], ir.Assign):
            if (reads[last.target], writes[last.target]) != (1, 1) or not _takes_in(statement, last):
                break
            statement.rewrite(functools.partial(ir.replaced, {last.target: last.value}))
            result.pop()
        result.append(statement)
    body[:] = result


def _takes_in(statement: Statement, before: ir.Assign) -> bool:
    """What the user has named keeps its name, unless it is only passed on."""
    target, own = before.target, list(ir.leaves(statement.reads))
    if isinstance(statement, ir.Loop) or target.is_external or before.has_effect or target not in own:
        return False
    if before.value.depth > _LONGEST or (target.type.kind == "b") != (before.value.type.kind == "b"):
        return False
    if isinstance(statement, ir.Assign) and ir.bare(statement.value) is target:
        return True
    return not target.name and len(own) + len(list(ir.leaves([before.value]))) <= _LONGEST


def _simplified(branch: ir.If, writes: _Counts) -> Statement:
    if not branch.then:
        return ir.If(ir.negation(branch.condition), branch.otherwise, site=branch.site)
    match branch.then, branch.otherwise:
        case [ir.Assign(target, one) as first], [ir.Assign(same, other) as second] if target is same:
            if first.has_effect or second.has_effect or max(one.depth, other.depth) > _LONGEST:
                return branch
            if target.type.kind == "b" and other.op is Op.CONSTANT and not other.detail:
                value = ir.apply(Op.BOTH, target.type, branch.condition, one)
            elif target.type.kind == "b" and one.op is Op.CONSTANT and one.detail:
                value = ir.apply(Op.EITHER, target.type, branch.condition, other)
            else:
                value = ir.apply(Op.SELECT, target.type, branch.condition, one, other)
            writes[target] -= 1
            return ir.Assign(target, value, site=branch.site)
    return branch
