"""What goes into a specialisation, and what comes out of it.

A number is a parameter or a result. An array goes in either as itself, and is then part of the key, or as a
copy, which comes out again if it was written. A list or a dict goes in as a copy that must stay as it is.
"""

import dataclasses
import enum
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator import ir
from vecsim.translator.ir import Home, Scalar, Variable
from vecsim.translator.ir.expressions import PLAIN
from vecsim.translator.values import constants, lists
from vecsim.translator.values.flow import STALE, Flow
from vecsim.translator.values.kinds import (
    ARRAY,
    LIST,
    Array,
    Choice,
    Dict,
    Items,
    List,
    Maybe,
    Origin,
    Record,
    Spacing,
    Value,
    like,
    most,
)
from vecsim.translator.values.numeric import aliasing, arrays, scalars

_MOST_COPIED = 1024  # values of an array


class Unfit(Exception):
    """The value cannot pass into or out of a function."""


class _Contents(NamedTuple):
    """Stands for a list or a dict that is to be made anew on the other side."""

    kind: type
    held: Any  # the items, an Array of them, or pairs of a key and a value


class Passed:
    """What a call passes in. With `copies`, it can pass more, at some cost when the game runs."""

    def __init__(self, flow: Flow, values: tuple[Any, ...], copies: bool) -> None:
        self.key: list[Any] = [copies]
        self.numbers: list[Scalar] = []
        self.parameters: list[Variable] = []
        self.arrays: list[Array] = []  # that go in as themselves
        self.originals: list[Array] = []  # of the copies
        self.copies: list[Array] = []
        self._flow, self._constants = flow, list[Any]()  # The key has their ids, so they are kept alive.
        self._holders = Counter(_origins(flow, values)) if copies else None
        self.values = self._abstract(values)

    def _abstract(self, value: Any) -> Any:
        self.key.append(type(value) if isinstance(value, Value | tuple) else None)
        if isinstance(value, Scalar):
            return self._number(value)
        if isinstance(value, tuple):
            self.key.append(len(value))
            return like(value, map(self._abstract, value))
        if isinstance(value, Array):
            return self._copy(value) if self._may_copy(value) else self._array(value)
        if isinstance(value, Maybe):
            is_there, inner = self._abstract((value.is_there, value.value))
            return Maybe(is_there, inner, self._constant(value.otherwise))
        if isinstance(value, Choice):
            index = scalars.within(self._abstract(value.index), 0, len(value.options) - 1)
            return Choice(index, tuple(map(self._constant, value.options)))
        if isinstance(value, Record):
            fields = self._abstract(tuple(value.fields.values()))
            return Record(self._constant(value.kind), dict(zip(value.fields, fields, strict=True)))
        if isinstance(value, List | Dict) and self._is_alone(value):
            kind, held = _contents(self._flow, value)
            return _Contents(kind, self._abstract(held))
        if isinstance(value, Value | slice):
            raise Unfit
        return self._constant(value)

    def _number(self, number: Scalar) -> Scalar:
        if isinstance(number, Variable) and number.home is Home.PARAMETER:
            self.key.append(number)
            return number
        self.key += number.type, number.guises
        parameter = Variable(number.type, getattr(number, "name", "").removeprefix("state."))
        parameter.guises = number.guises
        self.numbers.append(number)
        self.parameters.append(parameter)
        return parameter

    def _array(self, array: Array) -> Array:
        if any(isinstance(extent, Scalar) and not arrays.is_table(extent) for extent in array.shape):
            raise Unfit
        self.key += array.storage, array.shape, array.strides, array.kinds, array.identity, array.case
        self.key.append(array.spacing)
        self.arrays.append(array)
        return array.but(offset=self._abstract(array.offset))

    def _is_alone(self, value: Array | List | Dict) -> bool:
        """Says whether nothing else that is passed could be written in its place."""
        holders = self._holders
        return holders is not None and all(holders[each] == 1 for each in _origins(self._flow, value))

    def _may_copy(self, array: Array) -> bool:
        return array.storage.home is Home.LOCAL and self._is_alone(array) and _is_plain(self._flow, array)

    def _copy(self, array: Array) -> Array:
        length, *rest = array.shape
        self.key += array.type, most(length), *rest, array.kinds
        if isinstance(length, Scalar):
            length = scalars.within(self._abstract(length), 0, most(length))
        self.originals.append(array)
        self.copies.append(arrays.new(array.type, (length, *rest), array.kinds, array.storage.name))
        return self.copies[-1]

    def _constant(self, value: Any) -> Any:
        is_plain = type(value) in (int, float, str, range) or isinstance(value, np.generic)
        self.key.append(repr(value) if is_plain else id(value))
        self._constants.append(value)
        return value


def _origins(flow: Flow, value: Any) -> list[Origin]:
    if isinstance(value, Dict | Record | Maybe | tuple):
        inner = flow.environment[value] if isinstance(value, Dict) else getattr(value, "fields", None)
        parts = [value.value] if isinstance(value, Maybe) else value if inner is None else inner.values()
        return [origin for part in parts for origin in _origins(flow, part)]  # type: ignore[union-attr]
    return list(aliasing.origins_of(flow, value))


def _is_plain(flow: Flow, array: Array) -> bool:
    """Says whether a copy of it would be like it in all but its identity."""
    form, identity = arrays.form_of(flow, array), array.identity
    return (
        form is not None
        and (form.spacing, form.guises) == (Spacing.DENSE, PLAIN)
        and (set(array.kinds) == {ARRAY} or array.kinds == LIST)
        and not (array.type.is_union or array.blank or identity.is_flat or identity.is_read_only)
        and not {identity, identity.whole} & flow.environment[STALE]
        and not any(isinstance(extent, Scalar) for extent in array.shape[1:])
        and 0 < np.prod([*map(most, array.shape)], dtype=object) <= _MOST_COPIED
    )


def _contents(flow: Flow, value: List | Dict) -> _Contents:
    if isinstance(value, Dict):
        return _Contents(Dict, tuple(flow.environment[value].items()))
    held = arrays.contents(flow, value)
    return _Contents(List, tuple(held) if isinstance(held, Items) else held)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Changes the parts of tuples, records and the like that are not such themselves."""
    if isinstance(value, tuple) and not isinstance(value, _Contents):
        return like(value, [_mapped(item, change) for item in value])
    if isinstance(value, Maybe):
        return Maybe(change(value.is_there), _mapped(value.value, change), value.otherwise)
    if isinstance(value, Choice):
        return dataclasses.replace(value, index=change(value.index))
    if isinstance(value, Record):
        return Record(value.kind, {name: _mapped(part, change) for name, part in value.fields.items()})
    return change(value)


def remade(flow: Flow, value: Any, made: list[List | Dict], copies: bool) -> Any:
    """Makes its lists and dicts, and adds them to `made`. With `copies`, it copies its arrays too."""

    def change(part: Any) -> Any:
        if isinstance(part, Array) and copies:
            return arrays.copy(flow, part, kinds=part.kinds)
        if not isinstance(part, _Contents):
            return part
        held: Any = part.held if isinstance(part.held, Array) else _mapped(part.held, change)
        with flow.further(len(made)):
            if part.kind is Dict:
                made.append(constants.new_dict(flow, dict(held)))
            else:
                made.append(flow.call(list, held) if isinstance(held, Array) else lists.make(flow, held))
        return made[-1]

    return _mapped(value, change)


def returned(flow: Flow, value: Any, function: ir.Function, since: int | None, given: list[Any]) -> Any:
    """Puts it into the function's results. An array, a list or a dict must be made `since` that time."""
    origins, seen = _origins(flow, value), {*given}
    is_new = all(since is not None and each.born > since and not each.is_constant for each in origins)
    if not is_new or len(set(origins)) < len(origins):
        raise Unfit

    def change(part: Any) -> Any:
        if isinstance(part, Scalar):
            flow.assign(result := Variable(part.type, "result", part.ends), part)
            result.guises = part.guises
            function.results += (result, result.tag) if result.type.is_union else (result,)
            return result
        if isinstance(part, Array) and _is_plain(flow, part):
            array = arrays.copy(flow, part, kinds=part.kinds)
            function.arrays.append(array.storage)
            return array.but(shape=_mapped(array.shape, change))
        if isinstance(part, List | Dict) and since is not None and part not in seen:
            seen.add(part)
            kind, held = _contents(flow, part)
            return _Contents(kind, _mapped(held, change))
        if part is None or isinstance(part, int | float | str | np.generic | enum.Enum | frozenset):
            return part
        raise Unfit  # Calls would share a mutable object.

    return _mapped(value, change)


def held(flow: Flow, value: Any) -> Any:
    """Takes the numbers out of a function's results, which its next call assigns again."""

    def change(part: Any) -> Any:
        if isinstance(part, Array):
            return part.but(shape=_mapped(part.shape, change))
        if isinstance(part, _Contents):
            return part._replace(held=_mapped(part.held, change))
        return scalars.held(flow, part)

    return _mapped(value, change)
