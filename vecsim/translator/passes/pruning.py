"""Removes what nothing reads, and folds temporaries and simple branches back into expressions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Body, Scalar, Statement, Storage, Variable
from vecsim.translator.values import scalars

_Counts = Counter[Variable | Storage]
_LONGEST = 24  # operands of an expression that takes in a temporary


def prune(body: Body) -> None:
    """A loop that may not end counts as an effect, but an empty branch or a counted loop does not."""
    writers: dict[Variable | Storage, list[Statement]] = defaultdict(list)
    parents: dict[Statement, Statement] = {}
    waiting: list[Statement] = []
    for statement in ir.statements(body):
        if isinstance(statement, (ir.Assign, ir.Store, ir.Declare)):
            writers[statement.target].append(statement)
            is_effect = statement.target.is_external or (
                isinstance(statement, ir.Assign) and statement.is_draw
            )
        else:
            for inner in (bodies := statement.bodies):
                parents |= dict.fromkeys(inner, statement)
            is_effect = not bodies or (isinstance(statement, ir.Loop) and statement.count is None)
        if is_effect:
            waiting.append(statement)
    live: set[Statement] = set()
    while waiting:
        if (statement := waiting.pop()) not in live:
            live.add(statement)
            waiting += [parents[statement]] if statement in parents else []
            for leaf in ir.leaves(statement.reads):
                waiting += writers.pop(leaf, ())
    for inner in (body, *(inner for statement in live for inner in statement.bodies)):
        inner[:] = [statement for statement in inner if statement in live]


def parts(values: list[Scalar]) -> Iterator[Scalar]:
    for value in values:
        yield value
        yield from parts([operand for operand in value.operands if isinstance(operand, Scalar)])


def substitute(body: Body, replacements: Mapping[Any, Scalar], goes_deep: bool = True) -> None:
    def replaced(value: Scalar) -> Scalar:
        if value in replacements or not value.operands:
            return replacements.get(value, value)
        operands = tuple(replaced(each) if isinstance(each, Scalar) else each for each in value.operands)
        return Scalar(value.type, value.form, operands, value.low, value.high)

    for statement in ir.statements(body) if goes_deep else body:
        for name, value in vars(statement).items():
            if isinstance(value, Scalar) and name != "target":
                setattr(statement, name, replaced(value))


def forward_copies(body: Body) -> None:
    """A copy of a variable that never changes is that variable. `prune` then removes it."""
    everything = list(ir.statements(body))
    writes = Counter(each.target for each in everything if isinstance(each, ir.Assign))
    originals: dict[Variable, Variable] = {}
    for statement in everything:
        if isinstance(statement, ir.Assign) and statement.target.definition is not None:
            copy, source = statement.target, bare(statement.value)
            if isinstance(source, Variable) and writes[source] <= (source.definition is not None):
                originals[copy] = source = originals.get(source, source)
                source.form = source.form or copy.form
    substitute(body, originals)


def tidy(body: Body) -> None:
    everything = list(ir.statements(body))
    reads = Counter(leaf for statement in everything for leaf in ir.leaves(statement.reads))
    writes = Counter(each.target for each in everything if isinstance(each, ir.Assign | ir.Declare))
    _tidy(body, reads, writes)


def _tidy(body: Body, reads: _Counts, writes: _Counts) -> None:
    result: Body = []
    for statement in body:
        for inner in statement.bodies:
            _tidy(inner, reads, writes)
        if isinstance(statement, ir.If):
            statement = _simplified(statement, writes)
        # Only the statement just before is taken in, so that nothing can have changed what it reads.
        while result and isinstance(last := result[-1], ir.Assign) and _takes_in(statement, last):
            if (reads[last.target], writes[last.target]) != (1, 1):
                break
            substitute([statement], {last.target: last.value}, goes_deep=False)
            result.pop()
        result.append(statement)
    body[:] = result


def _takes_in(statement: Statement, before: ir.Assign) -> bool:
    """What the user has named keeps its name, unless it is only passed on."""
    target, own = before.target, list(ir.leaves(statement.reads))
    if isinstance(statement, ir.Loop) or target.is_external or target not in own:
        return False
    if isinstance(statement, ir.Assign) and bare(statement.value) is target:
        return not before.is_draw
    return not (before.is_draw or target.form) and len(own) + len(list(ir.leaves([before.value]))) <= _LONGEST


def bare(value: Scalar) -> Scalar:
    """Without what only changes its Python type or its bounds."""
    while value.form == "{}" and isinstance(inner := value.operands[0], Scalar):
        value = inner
    return value


def _simplified(branch: ir.If, writes: _Counts) -> Statement:
    if not branch.then:
        return ir.If(scalars.negation(branch.condition), branch.otherwise, site=branch.site)
    match branch.then, branch.otherwise:
        case [ir.Assign(target, one, False)], [ir.Assign(same, other, False)] if target is same:
            if target.type.kind == "b" and other.form == "false":
                value = Scalar(target.type, "{} && {}", (branch.condition, one))
            elif target.type.kind == "b" and one.form == "true":
                value = Scalar(target.type, "{} || {}", (branch.condition, other))
            else:
                value = Scalar(target.type, "{} ? {} : {}", (branch.condition, one, other))
            writes[target] -= 1
            return ir.Assign(target, value, site=branch.site)
    return branch
