"""A function that outlives its maker shares that one's variables through an object, its scope."""

import ast
import functools
import types
from typing import Any

from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source import places, scopes
from vecsim.translator.values.arena import fields, products
from vecsim.translator.values.arena.products import Mould, Product
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Closure


@functools.lru_cache(1024)
def _mentioned(node: ast.FunctionDef) -> tuple[str, ...]:
    names = (each.id for statement in node.body for each in ast.walk(statement) if isinstance(each, ast.Name))
    return tuple(sorted({*names} - scopes.scope_of(node).names))


@products.product_of.register
def _(closure: Closure, flow: Flow) -> Product:
    """Until the next round, an owner that has no scope yet gives the function none of its variables."""
    owners: dict[Frame, None] = {}
    for name in _mentioned(closure.node):
        if owner := closure.frame.owner_of(name):
            flow.facts.add(("has a scope", owner.node))
            flow.facts.add(("in a scope", owner.node, name))
            owners[owner] = None
    chain, frame = list[Frame](), closure.frame
    while frame:
        chain.append(frame)
        frame = frame.parent
    held = [each for each in chain if each in owners and each.scope_object]
    outline = [(each.node, each.source, each.function, each in held) for each in chain]
    node, names = closure.node, (*(each.node.name for each in held), *closure.defaults)
    count = len(held)

    def rebuild(flow: Flow, parts: tuple[Any, ...]) -> Closure:
        frame, waiting = None, [*parts[:count]]
        for own, source, function, has_scope in reversed(outline):
            frame = Frame(flow, own, source, function, frame)
            frame.scope_object = waiting.pop() if has_scope else None
        return Closure(node, frame, dict(zip(names[count:], parts[count:], strict=True)), parts[:count])

    mould = Mould(
        rebuild,
        tuple(f"{place} {name}" for place, name in enumerate(names)),
        (places.definition_of(node), closure.frame.function, names, count),
    )
    parts = (*(each.scope_object for each in held), *closure.defaults.values())
    found = products.product(
        flow,
        (node, closure.frame.function, count),
        types.FunctionType,
        f"{node.name} in {closure.frame.function.__qualname__}",
        mould,
        *parts,
    )
    if count < len(owners):
        found.species.is_void = True
    return found


def open_scope(frame: Frame) -> None:
    if ("has a scope", frame.node) in (flow := frame.flow).facts:
        frame.scope_object = fields.make(flow, fields.species_for(flow, types.CellType, frame.node, "scope"))
