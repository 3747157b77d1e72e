"""Writes a function out where it is called, if that makes the code only a little longer."""

import copy
import functools
from collections import Counter
from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Body, Home, Storage, Variable
from vecsim.translator.stack import deep

_MOST_GROWTH = 600  # statements, for all the calls of one function


def inline(entry: ir.Function) -> None:
    calls = Counter(each.function for each in ir.everything([entry]) if isinstance(each, ir.Call))
    chosen: set[ir.Function] = set()
    recursive = ir.recursions([entry]) if calls else {}
    for function in ir.functions([entry]) if calls else ():
        for body in ir.bodies(function.body):
            body[:] = [
                ir.Block(_written_out(each), site=each.site)
                if isinstance(each, ir.Call) and each.function in chosen
                else each
                for each in body
            ]
        everything = list(ir.statements(function.body))
        has_calls = any(isinstance(each, ir.Call) for each in everything)  # whose number would multiply
        if function in recursive:
            continue
        if calls[function] == 1 or (
            (calls[function] - 1) * len(everything) <= _MOST_GROWTH and not has_calls
        ):
            chosen.add(function)


def _written_out(call: ir.Call) -> Body:
    function = call.function
    own = [*call.arguments, *function.body]
    fresh: dict[Any, Any] = {}
    inner = [each.function for each in ir.statements(own) if isinstance(each, ir.Call)]
    kept: set[ir.Leaf] = {*function.arrays, *(array for callee in inner for array in callee.arrays)}
    for statement in ir.statements(own):
        if isinstance(statement, ir.Call):
            kept.update(each.target for each in statement.arguments if isinstance(each, ir.Assign))
        target = getattr(statement, "target", None)
        if isinstance(target, Variable | Storage) and target.home is Home.LOCAL and target not in kept:
            fresh.setdefault(target, copy.copy(target))
        elif isinstance(statement, ir.Block) and statement.label:
            fresh[statement.label] = ir.Label()
    return _cloned([*own, *call.results], fresh)


@deep
def _cloned(body: Body, fresh: dict[Any, Any]) -> Body:
    result = [copy.copy(statement) for statement in body]
    for statement in result:
        statement.rewrite(functools.partial(ir.replaced, fresh))
        for name, part in vars(statement).items():
            if name in ("target", "label"):
                setattr(statement, name, fresh.get(part, part))
            elif any(part is inner for inner in statement.bodies):
                setattr(statement, name, _cloned(part, fresh))
    return result
