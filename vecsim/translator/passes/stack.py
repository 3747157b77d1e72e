"""Keeps the local arrays within what a thread's stack holds."""

import itertools
from collections import defaultdict

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Body, Home, Storage
from vecsim.translator.stack import deep
from vecsim.translator.types.machine import size_of

MOST_BYTES = 384 * 1024  # in one call of the rules
_MOST_LOCAL = 8192  # bytes of one array, where there is another place for it
_LARGE = 1024  # bytes. A smaller array may live in registers, so it stays its own.

_Spans = dict[Storage, list[int]]  # the first and last statement in which each is in use


def move_out(entry: ir.Function) -> list[Storage]:
    """Gives the arrays that are too large for a GPU's threads to have their own. They are no longer local."""
    everything = ir.everything([entry])
    if all(_bytes(array) <= _MOST_LOCAL for each in everything for array in _arrays(each)):
        return []
    functions = ir.functions([entry])
    for function in functions:
        _share(function)
    moved = {array: None for each in everything for array in _arrays(each) if _bytes(array) > _MOST_LOCAL}
    for array in moved:
        array.home = Home.OUTPUT
    for function in functions:
        function.arrays = [array for array in function.arrays if array not in moved]
        for body in ir.bodies(function.body):
            body[:] = [each for each in body if not (isinstance(each, ir.Declare) and each.target in moved)]
    return [*moved]


def fit(entry: ir.Function) -> None:
    needs: dict[ir.Function, int] = {}
    for function in ir.functions([entry]):
        everything = list(ir.statements(function.body))
        sites = {array: each.site for each in reversed(everything) for array in _arrays(each)}
        own = sites.keys() - function.arrays
        if sum(map(_bytes, own)) > MOST_BYTES // 8:
            own -= _share(function)
        callees = (needs.get(each.function, 0) for each in everything if isinstance(each, ir.Call))
        needs[function] = sum(map(_bytes, own)) + max(callees, default=0)
        if needs[function] > MOST_BYTES:
            largest = max((array for array in sites if array in own), key=_bytes)
            raise Refusal(
                f"this is the largest of arrays that take {needs[function]:,} bytes together, and one "
                f"call of the rules may have {MOST_BYTES:,}; use a narrower dtype, or fewer arrays at a time",
                site=sites[largest],
            )


def _bytes(array: Storage) -> int:
    return array.size * size_of(array.type)


def _arrays(statement: ir.Statement) -> list[Storage]:
    used = [*ir.leaves(statement.reads), *([statement.target] if isinstance(statement, ir.Store) else ())]
    used += statement.function.arrays if isinstance(statement, ir.Call) else ()
    return [each for each in used if isinstance(each, Storage) and each.home is Home.LOCAL]


def _share(function: ir.Function) -> set[Storage]:
    """Lets an array take the memory of one that is no longer in use. Gives those that have."""
    spans: _Spans = {}
    _measure(function.body, spans, itertools.count())
    calls = (each for each in ir.statements(function.body) if isinstance(each, ir.Call))
    passed = {*function.arrays, *(array for call in calls for array in call.function.arrays)}
    homes: dict[object, list[Storage]] = defaultdict(list)
    moved: dict[Storage, Storage] = {}
    for array in sorted(spans.keys() - passed, key=lambda array: (*spans[array], array.size)):
        if _bytes(array) < _LARGE:
            continue
        alike = homes[array.type, array.size]
        if home := next((each for each in alike if spans[each][1] < spans[array][0]), None):
            moved[array], spans[home][1] = home, spans[array][1]
        else:
            alike.append(array)
    ir.substitute(function.body, moved)
    for statement in ir.statements(function.body):
        if isinstance(statement, ir.Store | ir.Declare) and isinstance(statement.target, Storage):
            statement.target = moved.get(statement.target, statement.target)
    return set(moved)


@deep
def _measure(body: Body, spans: _Spans, clock: "itertools.count[int]") -> None:
    """An array that a loop uses is in use throughout that loop, since it may be carried round."""
    for statement in body:
        start = next(clock)
        if not isinstance(statement, ir.Loop):
            for inner in statement.bodies:
                _measure(inner, spans, clock)
        for each in ir.statements([statement]) if isinstance(statement, ir.Loop) else [statement]:
            for array in _arrays(each):
                span = spans.setdefault(array, [start, start])
                span[:] = min(span[0], start), max(span[1], start)
