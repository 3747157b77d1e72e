"""Declares each variable in the innermost body that has all its uses, just before the first."""

from vecsim.translator import ir
from vecsim.translator.ir import Body, Statement, Storage, Variable

_Path = tuple[tuple[Body, Statement], ...]  # the bodies that lead to a statement, each with the way on


def declare(body: Body) -> None:
    """Afterwards each has exactly one Declare."""
    homes: dict[Variable | Storage, _Path] = {}
    # A loop declares its own counter, unless something after it reads that.
    counters = {each.target: each for each in ir.statements(body) if isinstance(each, ir.Loop)}

    def visit(own: Body, outer: _Path) -> None:
        for statement in own:
            path = (*outer, (own, statement))
            for leaf in (
                *ir.leaves(statement.reads),
                *([statement.target] if hasattr(statement, "target") else ()),
            ):
                if isinstance(leaf, Variable) and not any(step is counters.get(leaf) for _, step in path):
                    counters.pop(leaf, None)
                known = homes.setdefault(leaf, path)
                shared = sum(one is other for (one, _), (other, _) in zip(known, path, strict=False))
                homes[leaf] = known[:shared]
            for inner in statement.bodies:
                visit(inner, path)

    visit(body, ())
    before: dict[Statement, Body] = {}
    for leaf, path in homes.items():
        if not leaf.is_external and leaf not in counters:
            first = path[-1][1]
            before.setdefault(first, []).append(ir.Declare(leaf, site=first.site))
    for own in ir.bodies(body):
        own[:] = [
            each
            for statement in own
            for each in (*before.get(statement, ()), *[statement] * (not isinstance(statement, ir.Declare)))
        ]
