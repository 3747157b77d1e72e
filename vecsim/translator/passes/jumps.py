"""Turns exits from blocks into `else`, `break` and `continue`, so that few need a `goto`."""

from vecsim.translator import ir
from vecsim.translator.ir import Body, Label
from vecsim.translator.stack import deep

_DEEPEST = 24  # branches within each other. A C++ compiler allows only so many, so a long chain stays flat.

_Keywords = dict[Label | None, type[ir.Jump]]


def structure(entry: ir.Function) -> None:
    for function in ir.functions([entry]):
        function.body = _rewrite(_flatten(function.body, _used(function.body)), frozenset(), {}, 0)


def _used(body: Body) -> set[Label | None]:
    return {each.label for each in ir.statements(body) if isinstance(each, ir.Exit)}


@deep
def _flatten(body: Body, used: set[Label | None]) -> Body:
    result: Body = []
    for statement in body:
        for inner in statement.bodies:
            inner[:] = _flatten(inner, used)
        result += (
            statement.body if isinstance(statement, ir.Block) and statement.label not in used else [statement]
        )
    return result


@deep
def _rewrite(body: Body, at_end: frozenset[Label | None], keywords: _Keywords, depth: int) -> Body:
    """Running off this body reaches the labels `at_end`, and a keyword reaches those that have one."""
    result: Body = []
    for place, statement in enumerate(body):
        rest = place + 1 < len(body)
        if (
            isinstance(statement, ir.If)
            and rest
            and at_end
            and depth < _DEEPEST
            and _used([statement]) & at_end
        ):
            for one, other in ((statement.then, statement.otherwise), (statement.otherwise, statement.then)):
                if rest and ir.is_unreachable_after(one):
                    other += body[place + 1 :]
                    rest = False
        after = frozenset() if rest else at_end
        if isinstance(statement, ir.Exit):
            if statement.label in keywords and statement.label not in after:
                result.append(keywords[statement.label](site=statement.site))
            elif statement.label not in after:
                result.append(statement)
        elif isinstance(statement, ir.Block):
            statement.body = _rewrite(
                statement.body,
                after | {statement.label},
                keywords | {statement.label: ir.Continue} if None in after else keywords,
                depth,
            )
            result += [statement] if statement.label in _used(statement.body) else statement.body
        elif isinstance(statement, ir.Loop):  # None stands for the end of its body
            statement.body = _rewrite(
                statement.body, frozenset([None]), dict.fromkeys(after - {None}, ir.Break), depth + 1
            )
            result.append(statement)
        else:
            for inner in statement.bodies:
                inner[:] = _rewrite(inner, after, keywords, depth + 1)
            result.append(statement)
        if not rest:
            break
    return result
