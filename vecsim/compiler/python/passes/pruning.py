"""Removes what nothing reads, and folds temporaries and simple branches back into expressions."""

from collections import Counter, defaultdict

from vecsim.compiler.python import ir, scalars
from vecsim.compiler.python.ir import Body, Scalar, Statement, Storage, Variable

_LONGEST = 12  # operands of an expression that takes in a temporary


def prune(body: Body) -> None:
    """A loop that may not end counts as an effect, but an empty branch or a counted loop does not."""
    writers: dict[Variable | Storage, list[Statement]] = defaultdict(list)
    parents: dict[Statement, Statement] = {}
    waiting: list[Statement] = []
    for statement in ir.statements(body):
        parents |= {child: statement for inner in statement.bodies for child in inner}
        if isinstance(statement, ir.Assign | ir.Store | ir.Declare):
            writers[statement.target].append(statement)
            is_effect = statement.target.is_external or (
                isinstance(statement, ir.Assign) and statement.is_draw
            )
        else:
            is_effect = not statement.bodies or (isinstance(statement, ir.Loop) and statement.count is None)
        waiting += [statement] * is_effect
    live: set[Statement] = set()
    while waiting:
        if (statement := waiting.pop()) not in live:
            live.add(statement)
            waiting += [parents[statement]] if statement in parents else []
            for leaf in ir.leaves(statement.reads):
                waiting += writers.pop(leaf, ())
    for inner in (body, *(inner for statement in live for inner in statement.bodies)):
        inner[:] = [statement for statement in inner if statement in live]


def tidy(body: Body) -> None:
    everything = list(ir.statements(body))
    reads = Counter(leaf for statement in everything for leaf in ir.leaves(statement.reads))
    writes = Counter(each.target for each in everything if isinstance(each, ir.Assign | ir.Declare))
    _tidy(body, reads, writes)


def _tidy(body: Body, reads: Counter[Variable | Storage], writes: Counter[Variable | Storage]) -> None:
    result: Body = []
    for statement in body:
        for inner in statement.bodies:
            _tidy(inner, reads, writes)
        if isinstance(statement, ir.If):
            statement = _simplified(statement, writes)
        # Only the statement just before is taken in, so that nothing can have changed what it reads.
        while (
            result
            and isinstance(last := result[-1], ir.Assign)
            and not last.is_draw
            and not isinstance(statement, ir.Loop)
        ):
            target, own = last.target, list(ir.leaves(statement.reads))
            is_copy = isinstance(statement, ir.Assign) and _plain(statement.value) is target
            if (
                target.is_external
                or (target.form and not is_copy)
                or (reads[target], writes[target]) != (1, 1)
            ):
                break
            if target not in own or len(own) + len(list(ir.leaves([last.value]))) > _LONGEST:
                break
            for name, value in vars(statement).items():
                if isinstance(value, Scalar) and name != "target":
                    setattr(statement, name, _replaced(value, target, last.value))
            result.pop()
        result.append(statement)
    body[:] = result


def _plain(value: Scalar) -> Scalar | Storage:
    return value.operands[0] if value.form == "{}" else value


def _replaced(value: Scalar, old: Variable, new: Scalar) -> Scalar:
    if value is old or not value.operands:
        return new if value is old else value
    operands = tuple(
        _replaced(each, old, new) if isinstance(each, Scalar) else each for each in value.operands
    )
    return Scalar(value.type, value.form, operands, value.low, value.high)


def _simplified(branch: ir.If, writes: Counter[Variable | Storage]) -> Statement:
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
