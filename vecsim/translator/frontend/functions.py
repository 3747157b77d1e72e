"""Makes a real function of a Python function, for each set of its arguments' types and constants.

The first call of any function is evaluated in place, where it has its arguments' ranges and may return any
value. Once that has proved to be long, further calls share a specialisation, so that translating grows in
proportion to the rules. passes/inlining.py decides which of those stay functions.
"""

import dataclasses
import enum
import types
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.ir import Home, Scalar, Variable
from vecsim.translator.values import arrays, lists, scalars
from vecsim.translator.values.flow import STALE, Environment, Flow
from vecsim.translator.values.kinds import Array, Choice, Identity, Maybe, Place, Record, Value, like

Evaluate = Callable[[dict[str, Any]], Any]  # takes a value for each parameter

_LONG = 150  # statements of one call
_SHORT, _LONG_IN_ALL = (
    16,
    3000,
)  # A function of at least the first is long once its calls add up to the second.


class _Unfit(Exception):
    """The value cannot pass into or out of a function."""


class _Specialisation(NamedTuple):
    function: ir.Function
    parameters: list[Variable]
    result: Any  # This and the next are in terms of the function's results.
    changes: Environment
    written: list[tuple[Array, bool]]  # each with whether rows of it are replaced
    constants: object  # They are kept alive, since the key has their ids.


def call(flow: Flow, function: types.FunctionType, given: dict[str, Any], evaluate: Evaluate) -> Any:
    latest, total = flow.functions.get(function, (0, 0))
    is_long = latest >= _LONG or (latest >= _SHORT and total >= _LONG_IN_ALL)
    if is_long and "no functions" not in flow.facts and not flow.watches:
        try:
            return _call_specialisation(flow, function, given, evaluate)
        except _Unfit:
            pass
    before = flow.emitted
    result = evaluate(given)
    flow.functions[function] = flow.emitted - before, total + flow.emitted - before
    return result


def _call_specialisation(
    flow: Flow, function: types.FunctionType, given: dict[str, Any], evaluate: Evaluate
) -> Any:
    places = {key: value for key, value in flow.environment.items() if isinstance(key, Place)}
    passed = _Passed(*places)
    arguments = dict(zip(given, passed.abstract(tuple(given.values())), strict=True))
    environment: Environment = dict(zip(places, passed.abstract(tuple(places.values())), strict=True))
    held = {each for array in passed.arrays for each in (array.identity, array.identity.whole)}
    environment[STALE] = flow.environment[STALE] & held
    if (key := (function, environment[STALE], *passed.key)) not in flow.functions:
        flow.functions[key] = None
        flow.functions[key] = _specialise(
            flow, function.__name__, lambda: evaluate(arguments), environment, passed
        )
    if (made := flow.functions[key]) is None:
        raise _Unfit
    flow.emit(statement := ir.Call(made.function, [], []))
    with flow.inside(statement.arguments):
        for parameter, argument in zip(made.parameters, passed.numbers, strict=True):
            flow.assign(parameter, argument)
    with flow.inside(statement.results):
        result, *changed = _mapped(
            (made.result, *made.changes.values()), lambda each: scalars.held(flow, each)
        )
    flow.environment |= zip(made.changes, changed, strict=True)
    for array, loses_rows in made.written:  # Other names for it may have been bound since it was specialised.
        array.storage.stores += 1
        arrays.may_write(flow, array.identity)
        if loses_rows:
            lists.outdate_rows(flow, array)
    flow.has_calls = True
    return result


def _specialise(
    flow: Flow, name: str, evaluate: Callable[[], Any], environment: Environment, passed: "_Passed"
) -> _Specialisation:
    function = ir.Function(name, [], flow.site)
    outer, start = (flow.environment, flow.loops, flow.body), len(flow.journal)
    origins = [len(array.identity.whole.origins) for array in passed.arrays]
    stores = [array.storage.stores for array in passed.arrays]
    rows = [Identity(array.identity.origins, array.identity) for array in passed.arrays]
    flow.environment, flow.loops, flow.body = dict(environment), [], function.body

    def as_result(value: Scalar) -> Variable:
        flow.assign(result := Variable(value.type, "result", value.ends), value)
        result.guises = value.guises
        function.results += (result, result.tag) if result.type.is_union else (result,)
        return result

    try:
        result = evaluate()
        # A list that has taken in a row must see every call that does so.
        has_new_rows = origins != [len(array.identity.whole.origins) for array in passed.arrays]
        if has_new_rows or any(isinstance(entry, Refusal) for entry in flow.journal[start:]):
            raise _Unfit
        changes: Environment = {
            key: value
            for key, value in flow.environment.items()
            if isinstance(key, Place) and value is not environment.get(key, _Unfit)
        }
        result, *changed = _mapped((result, *changes.values()), as_result)
        written = [
            (array, row in flow.environment[STALE])
            for array, before, row in zip(passed.arrays, stores, rows, strict=True)
            if array.storage.stores > before
        ]
    except (Halt, Refusal):  # Evaluating it in place will say so at the right call.
        raise _Unfit from None
    finally:
        (flow.environment, flow.loops, flow.body), flow.journal[start:] = outer, []
    shared = (each for array in passed.arrays for each in (array.storage, array.storage.tag))
    function.arrays = [each for each in dict.fromkeys(shared) if each and each.home is Home.LOCAL]
    changes = dict(zip(changes, changed, strict=True))
    return _Specialisation(function, passed.parameters, result, changes, written, passed)


class _Passed:
    """What a call passes in. Its numbers become parameters, and all else is part of the key."""

    def __init__(self, *key: Hashable) -> None:
        self.key: list[Any] = [*key]
        self.numbers: list[Scalar] = []
        self.parameters: list[Variable] = []
        self.arrays: list[Array] = []
        self._constants: list[Any] = []

    def abstract(self, value: Any) -> Any:
        self.key.append(type(value) if isinstance(value, Value | tuple) else None)
        if isinstance(value, Variable) and value.home is Home.PARAMETER:
            self.key.append(value)
        elif isinstance(value, Scalar):
            self.key += value.type, value.guises
            self.numbers.append(value)
            self.parameters.append(
                value := Variable(value.type, getattr(value, "name", "").removeprefix("state."))
            )
            value.guises = self.numbers[-1].guises
        elif isinstance(value, tuple):
            self.key.append(len(value))
            return like(value, map(self.abstract, value))
        elif isinstance(value, Array):
            if any(
                isinstance(extent, Scalar) and not getattr(extent, "table", None) for extent in value.shape
            ):
                raise _Unfit
            self.key += value.storage, value.shape, value.strides, value.kinds, value.identity, value.case
            self.key.append(value.spacing)
            self.arrays.append(value)
            return value.but(offset=self.abstract(value.offset))
        elif isinstance(value, Maybe):
            return Maybe(
                self.abstract(value.is_there), self.abstract(value.value), self._constant(value.otherwise)
            )
        elif isinstance(value, Choice):
            index = scalars.within(self.abstract(value.index), 0, len(value.options) - 1)
            return Choice(index, tuple(map(self._constant, value.options)))
        elif isinstance(value, Record):
            fields = self.abstract(tuple(value.fields.values()))
            return Record(self._constant(value.kind), dict(zip(value.fields, fields, strict=True)))
        elif isinstance(value, Value | slice):
            raise _Unfit
        else:
            self._constant(value)
        return value

    def _constant(self, value: Any) -> Any:
        is_plain = type(value) in (int, float, str, range) or isinstance(value, np.generic)
        self.key.append(repr(value) if is_plain else id(value))
        self._constants.append(value)
        return value


def _mapped(value: Any, change: Callable[[Scalar], Any]) -> Any:
    """Changes the numbers that a function gives back. Calls would share a mutable object, so none fits."""
    if isinstance(value, Scalar):
        return change(value)
    if isinstance(value, tuple):
        return like(value, [_mapped(item, change) for item in value])
    if isinstance(value, Maybe):
        return Maybe(change(value.is_there), _mapped(value.value, change), value.otherwise)
    if isinstance(value, Choice):
        return dataclasses.replace(value, index=change(value.index))
    if isinstance(value, Record):
        return Record(value.kind, {name: _mapped(part, change) for name, part in value.fields.items()})
    if value is None or isinstance(value, int | float | str | np.generic | enum.Enum | frozenset):
        return value
    raise _Unfit
