"""Declares each variable in the innermost body that has all its uses, just before the first."""

from vecsim.translator import ir
from vecsim.translator.ir import Body, Leaf, Statement
from vecsim.translator.stack import deep

_Path = tuple[tuple[Body, Statement], ...]  # the bodies that lead to a statement, each with the way on


def declare(entry: ir.Function) -> None:
    """Afterwards each has exactly one Declare, but for those that a function's signature declares."""
    calls = [each for each in ir.everything([entry]) if isinstance(each, ir.Call)]
    parameters = {each.target for call in calls for each in call.arguments if isinstance(each, ir.Assign)}
    for function in ir.functions([entry]):
        _declare(function.body, {*parameters, *function.results, *function.arrays})


def _declare(body: Body, given: set[Leaf]) -> None:
    homes: dict[Leaf, _Path] = {}
    # A loop declares its own counter, unless something after it reads that.
    counters = {each.target: each for each in ir.statements(body) if isinstance(each, ir.Loop)}

    @deep
    def visit(own: Body, outer: _Path) -> None:
        for statement in own:
            path = (*outer, (own, statement))
            for leaf in _used_by(statement):
                if leaf in counters and not any(step is counters[leaf] for _, step in path):
                    del counters[leaf]
                known = homes.setdefault(leaf, path)
                shared = sum(one is other for (one, _), (other, _) in zip(known, path, strict=False))
                homes[leaf] = known[:shared]
            for inner in () if isinstance(statement, ir.Call) else statement.bodies:
                visit(inner, path)

    visit(body, ())
    before: dict[Statement, Body] = {}
    for leaf, path in homes.items():
        if not leaf.is_external and leaf not in counters and leaf not in given:
            first = path[-1][1]
            before.setdefault(first, []).append(ir.Declare(leaf, site=first.site))
    for own in ir.bodies(body):
        own[:] = [
            each
            for statement in own
            for each in (*before.get(statement, ()), *[statement] * (not isinstance(statement, ir.Declare)))
        ]


def _used_by(statement: Statement) -> list[Leaf]:
    if isinstance(statement, ir.Call):
        inner = [leaf for each in (*statement.arguments, *statement.results) for leaf in _used_by(each)]
        return [*inner, *statement.function.results, *statement.function.arrays]
    return [*ir.leaves(statement.reads), *([statement.target] if hasattr(statement, "target") else ())]
