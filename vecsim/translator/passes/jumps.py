"""Turns exits from blocks into `else`, `break` and `continue`, so that few need a `goto`."""

from vecsim.translator import ir
from vecsim.translator.ir import Body, Label, Scalar


def structure(body: Body) -> Body:
    return _rewrite(_flatten(body, _used(body)), frozenset(), {})


def _used(body: Body) -> set[Label | None]:
    return {each.label for each in ir.statements(body) if isinstance(each, ir.Exit)}


def _flatten(body: Body, used: set[Label | None]) -> Body:
    result: Body = []
    for statement in body:
        for inner in statement.bodies:
            inner[:] = _flatten(inner, used)
        result += (
            statement.body if isinstance(statement, ir.Block) and statement.label not in used else [statement]
        )
    return result


def _leaves(body: Body) -> bool:
    """Whether no path reaches its end."""
    last = body[-1] if body else None
    if isinstance(last, ir.If):
        return _leaves(last.then) and _leaves(last.otherwise)
    if isinstance(last, ir.Check):
        return bool(last.condition.low)
    return isinstance(last, ir.Exit) or (isinstance(last, ir.Effect) and last.is_jump)


def _rewrite(body: Body, at_end: frozenset[Label | None], keywords: dict[Label | None, str]) -> Body:
    """Running off this body reaches the labels `at_end`, and a keyword reaches those that have one."""
    result: Body = []
    for place, statement in enumerate(body):
        rest = body[place + 1 :]
        if isinstance(statement, ir.If) and rest and _used([statement]) & at_end:
            for one, other in ((statement.then, statement.otherwise), (statement.otherwise, statement.then)):
                if rest and _leaves(one):
                    other += rest
                    rest = []
        after = frozenset() if rest else at_end
        if isinstance(statement, ir.Exit):
            if statement.label in keywords and statement.label not in after:
                result.append(
                    ir.Effect(Scalar(ir.BOOL, keywords[statement.label]), True, site=statement.site)
                )
            elif statement.label not in after:
                result.append(statement)
        elif isinstance(statement, ir.Block):
            statement.body = _rewrite(
                statement.body,
                after | {statement.label},
                keywords | {statement.label: "continue"} if None in after else keywords,
            )
            result += [statement] if statement.label in _used(statement.body) else statement.body
        elif isinstance(statement, ir.Loop):  # None stands for the end of its body
            statement.body = _rewrite(
                statement.body, frozenset([None]), dict.fromkeys(after - {None}, "break")
            )
            result.append(statement)
        else:
            for inner in statement.bodies:
                inner[:] = _rewrite(inner, after, keywords)
            result.append(statement)
        if not rest:
            break
    return result
