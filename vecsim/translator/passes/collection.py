"""Has an arena's garbage collected: by the loops that make it, and at the end of a call."""

import functools
from collections.abc import Collection, Sequence

from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.ir import Home, Op, Scalar, Storage, Variable, literal
from vecsim.translator.ir.arena import Blueprint, Service
from vecsim.translator.types.numbers import BOOL, INT, UINT32

_SHORT = 32  # rounds of a loop with no other in it, which make too little to be worth a look


def collect(entries: list[ir.Function], members: Sequence[Variable], blueprints: Sequence[Blueprint]) -> None:
    """`members` are those of the state that may hold a handle."""
    used = uses.leaves_in(entries)
    for blueprint in blueprints:
        blueprint.fields = [field for field in blueprint.fields if field in used]
    for entry in entries:
        is_writer = any(_is_named("close", each) for each in ir.statements(entry.body))
        making = _making(entry)
        for function in ir.functions([entry]):
            for body in ir.bodies(function.body):
                body[:] = [
                    own
                    for each in body
                    for own in _with_collection(each, making, members if is_writer else ())
                ]


def _service_of(statement: ir.Statement) -> Service | None:
    is_service = isinstance(statement, ir.Assign) and statement.value.op is Op.ARENA
    return statement.value.detail if is_service else None  # type: ignore[attr-defined]


def _is_named(name: str, statement: ir.Statement) -> bool:
    return (service := _service_of(statement)) is not None and service.name == name


def _makes(body: ir.Body, making: Collection[ir.Function]) -> bool:
    """A list that only grows leaves less behind than it takes, so that does not count."""
    return any(
        each.function in making
        if isinstance(each, ir.Call)
        else _is_named("clone", each)
        or (_is_named("make", each) and not _service_of(each).blueprint.is_shared)  # type: ignore[union-attr]
        for each in ir.statements(body)
    )


def _making(entry: ir.Function) -> set[ir.Function]:
    functions, found = ir.functions([entry]), set[ir.Function]()
    while more := {each for each in functions if each not in found and _makes(each.body, found)}:
        found |= more
    return found


def _with_collection(
    statement: ir.Statement, making: Collection[ir.Function], members: Sequence[Variable]
) -> ir.Body:
    before: ir.Body = []
    if _is_named("close", statement):
        _collect_if(before, _ask(before, "is_due", _newest(members)), members, "collect_all")
    elif isinstance(statement, ir.Loop) and not _is_short(statement) and _makes(statement.body, making):
        mark, due = _ask(before, "mark"), Variable(UINT32, "due")
        before.append(ir.Assign(due, _ask(before, "due")))
        assigned = {each.target for each in ir.statements(statement.body) if isinstance(each, ir.Assign)}
        roots, last = [*(each for each in statement.handles if each in assigned), *members], ir.Body()
        _ask(last, "release", _ask(first := ir.Body(), "top"), _newest(roots))
        _collect_if(last, _ask(last, "is_past", due), roots, "collect", mark, due=due)
        statement.body[:] = *_placed(first, statement), *statement.body, *_placed(last, statement)
    return [*_placed(before, statement), statement]


def _newest(words: Sequence[Scalar]) -> Scalar:
    return functools.reduce(
        lambda one, other: ir.apply(Op.MAXIMUM, UINT32, one, other), words, literal(0, UINT32)
    )


def _is_short(loop: ir.Loop) -> bool:
    is_plain = not any(isinstance(each, ir.Loop | ir.Call) for each in ir.statements(loop.body))
    return is_plain and loop.count is not None and loop.count.high <= _SHORT


def _ask(body: ir.Body, name: str, *operands: Scalar) -> Variable:
    answer = Variable(UINT32, name)
    answer.definition = ir.apply(Op.ARENA, UINT32, *operands, detail=Service(name))
    body.append(ir.Assign(answer, answer.definition))
    return answer


def _collect_if(
    body: ir.Body,
    answer: Variable,
    roots: Sequence[Variable],
    name: str,
    *operands: Scalar,
    due: Variable | None = None,
) -> None:
    held = Storage(UINT32, len(roots), "arena.roots", Home.OUTPUT)
    places = [literal(place, INT) for place in range(len(roots))]
    body.append(branch := ir.If(ir.apply(Op.UNEQUAL, BOOL, answer, literal(0, INT))))
    branch.then += (ir.Store(held, place, root) for place, root in zip(places, roots, strict=True))
    result = _ask(branch.then, name, *operands, literal(len(roots), INT))
    branch.then += [] if due is None else [ir.Assign(due, result)]
    for place, root in zip(places, roots, strict=True):
        branch.then.append(ir.Assign(root, ir.apply(Op.LOAD, UINT32, held, place)))


def _placed(body: ir.Body, model: ir.Statement) -> ir.Body:
    for each in ir.statements(body):
        each.site = model.site
    return body
