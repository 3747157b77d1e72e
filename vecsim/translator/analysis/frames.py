"""What a recursive function must keep of its own while it calls itself."""

from collections.abc import Iterable

from vecsim.translator import ir
from vecsim.translator.ir import Home, Leaf
from vecsim.translator.stack import deep


def live_across_calls(function: ir.Function, parameters: Iterable[Leaf]) -> dict[ir.Call, list[Leaf]]:
    """Gives those in scope that something may read afterwards. The variables must have been declared."""
    order = {statement: place for place, statement in enumerate(ir.statements(function.body))}
    last_read = {leaf: place for each, place in order.items() for leaf in ir.leaves(each.reads)}
    found: dict[ir.Call, list[Leaf]] = {}

    @deep
    def visit(body: ir.Body, declared: list[Leaf], repeated: set[Leaf]) -> None:
        """The loops around it will read those that are `repeated` again."""
        declared = [*declared]
        for each in body:
            if isinstance(each, ir.Declare) and each.target.home is Home.LOCAL:
                declared.append(each.target)
            elif isinstance(each, ir.Call):
                end = order[each] + len(each.arguments)
                live = (leaf for leaf in declared if leaf in repeated or last_read.get(leaf, 0) > end)
                found[each] = [leaf for leaf in live if leaf not in each.function.results]
            elif isinstance(each, ir.Loop):
                own = list(dict.fromkeys([*declared, *[each.target] * (each.count is not None)]))
                read = {each.target, *ir.leaves(v for inner in ir.statements([each]) for v in inner.reads)}
                visit(each.body, own, repeated | read.intersection(own))
            else:
                for inner in each.bodies:
                    visit(inner, declared, repeated)

    visit(function.body, [*parameters], set())
    return found
