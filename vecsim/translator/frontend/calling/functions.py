"""Makes a real function of a Python function, for each set of its arguments' types and constants.

The first call of any function is evaluated in place, where it has its arguments' ranges and may return any
value. Once that has proved to be long, further calls share a specialisation, so that translating grows in
proportion to the rules. passes/inlining.py decides which of those stay functions.
"""

import contextlib
import itertools
import types
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend.calling import passing
from vecsim.translator.frontend.calling.passing import Passed, Unfit
from vecsim.translator.ir import Home
from vecsim.translator.values import lists
from vecsim.translator.values.flow import STALE, Environment, Flow, Watch
from vecsim.translator.values.kinds import Array, Dict, Identity, List, Place, clock
from vecsim.translator.values.numeric import aliasing, arrays

Evaluate = Callable[[dict[str, Any]], Any]  # takes a value for each parameter

_LONG = 150  # statements of one call
_LONG_IN_ALL = 3000  # statements of all its calls, which make any function long that is not short
_SHORT = 16
_FEW = 3  # specialisations


class _Specialisation(NamedTuple):
    function: ir.Function
    passed: Passed  # by its first call
    result: Any  # This and the next are in terms of the function's results.
    changes: Environment
    written: list[tuple[Array, bool]]  # that went in as themselves, each with whether rows of it are replaced
    rewritten: list[bool]  # for each copy


@dataclass
class _Record:
    """What a function has cost so far."""

    latest: int = 0  # statements, when it was last evaluated in place
    total: int = 0  # of all its calls
    made: dict[Hashable, _Specialisation | None] = field(default_factory=dict)


def call(flow: Flow, function: types.FunctionType, given: dict[str, Any], evaluate: Evaluate) -> Any:
    record, before = flow.functions.setdefault(function, _Record()), flow.emitted
    is_long = record.latest >= _LONG or (record.latest >= _SHORT and record.total >= _LONG_IN_ALL)
    try:
        if is_long and "no functions" not in flow.facts and not flow.watches and not flow.catchers:
            is_costly = record.total >= _LONG_IN_ALL or len(record.made) >= _FEW
            # Copies cost time when the game runs, so they are for when translating has become dear.
            ways = [(False, False), (True, True), (False, True)] if is_costly else [(False, True)]
            for copies, may_make in ways:
                with contextlib.suppress(Unfit):
                    return _call_specialisation(flow, function, given, evaluate, copies, may_make)
        start = flow.emitted
        result = evaluate(given)
        record.latest = flow.emitted - start
        return result
    finally:
        record.total += flow.emitted - before


def _call_specialisation(
    flow: Flow,
    function: types.FunctionType,
    given: dict[str, Any],
    evaluate: Evaluate,
    copies: bool,
    may_make: bool,
) -> Any:
    places = {key: value for key, value in flow.environment.items() if isinstance(key, Place)}
    passed = Passed(flow, (tuple(given.values()), tuple(places.values())), copies)
    own = {each for array in passed.arrays for each in (array.identity, array.identity.whole)}
    stale, known = flow.environment[STALE] & own, flow.functions[function].made
    if (key := (stale, *places, *passed.key)) not in known and may_make:
        known[key] = None
        known[key] = _specialise(
            flow,
            function.__name__,
            lambda values: evaluate(dict(zip(given, values, strict=True))),
            {STALE: stale} | dict.fromkeys(places),
            passed,
            copies,
        )
    if (made := known.get(key)) is None:
        raise Unfit
    copied = [
        (original, copy.but(shape=original.shape, identity=Identity()))
        for original, copy in zip(passed.originals, made.passed.copies, strict=True)
    ]
    for original, copy in copied:
        arrays.fill(flow, copy, original)
    flow.emit(statement := ir.Call(made.function, [], []))
    with flow.inside(statement.arguments):
        for parameter, argument in zip(made.passed.parameters, passed.numbers, strict=True):
            flow.assign(parameter, argument)
    with flow.inside(statement.results):
        results = passing.held(flow, (made.result, *made.changes.values()))
    for storage in made.function.arrays:  # What was loaded from it before is out of date.
        storage.stores += all(storage is not array.storage for array in passed.arrays)
    for original, copy in itertools.compress(copied, made.rewritten):
        if aliasing.may_write(flow, original.identity):
            arrays.fill(flow, original, copy)
    result, *changed = passing.remade(flow, results, [], copies=True)
    flow.environment |= zip(made.changes, changed, strict=True)
    for array, loses_rows in made.written:  # Other names for it may have been bound since it was specialised.
        array.storage.stores += 1
        aliasing.may_write(flow, array.identity)
        if loses_rows:
            lists.outdate_rows(flow, array)
    flow.has_calls = True
    return result


def _specialise(
    flow: Flow,
    name: str,
    evaluate: Callable[[tuple[Any, ...]], Any],
    environment: Environment,
    passed: Passed,
    copies: bool,
) -> _Specialisation:
    """The environment has a key for each attribute that is passed, in order."""
    function = ir.Function(name, [], flow.site)
    outer, start = (flow.environment, flow.loops, flow.body, flow.is_apart), len(flow.journal)
    origins = [len(array.identity.whole.origins) for array in passed.arrays]
    stores = [array.storage.stores for array in passed.arrays]
    rows = [Identity(array.identity.origins, array.identity) for array in passed.arrays]
    flow.environment, flow.loops, flow.body, flow.is_apart = environment, [], function.body, True
    try:
        containers: list[List | Dict] = []
        places = [key for key in environment if isinstance(key, Place)]
        with flow.further(name):
            arguments, values = passing.remade(flow, passed.values, containers, copies=False)
        attributes: Environment = dict(zip(places, values, strict=True))
        flow.environment |= attributes
        watch = _watching(flow, containers)
        since = next(clock) if copies else None
        result = evaluate(arguments)
        # A list that has taken in a row must see every call that does so.
        has_new_rows = origins != [len(array.identity.whole.origins) for array in passed.arrays]
        if has_new_rows or any(isinstance(entry, Refusal) for entry in flow.journal[start:]):
            raise Unfit
        if watch.has_changed(flow.environment):
            raise Unfit
        changes: Environment = {
            key: value
            for key, value in flow.environment.items()
            if isinstance(key, Place) and value is not attributes.get(key, Unfit)
        }
        result, *changed = passing.returned(flow, (result, *changes.values()), function, since, containers)
        written = [
            (array, row in flow.environment[STALE])
            for array, before, row in zip(passed.arrays, stores, rows, strict=True)
            if array.storage.stores > before
        ]
    except (Halt, Refusal):  # Evaluating it in place will say so at the right call.
        raise Unfit from None
    finally:
        (flow.environment, flow.loops, flow.body, flow.is_apart), flow.journal[start:] = outer, []
    shared = (
        each for array in (*passed.arrays, *passed.copies) for each in (array.storage, array.storage.tag)
    )
    function.arrays += [each for each in dict.fromkeys(shared) if each and each.home is Home.LOCAL]
    rewritten = [copy.storage.stores > 0 for copy in passed.copies]
    return _Specialisation(
        function, passed, result, dict(zip(changes, changed, strict=True)), written, rewritten
    )


def _watching(flow: Flow, containers: list[List | Dict]) -> Watch:
    watch = Watch(flow.environment)
    for each in containers:
        for key in each.identity.origins if isinstance(each, List) else [each]:
            watch.see(key)
    return watch
