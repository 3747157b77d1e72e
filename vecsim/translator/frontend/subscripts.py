"""`container[key]`, to read or to write, for any container."""

import contextlib
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, iteration
from vecsim.translator.ir import Scalar
from vecsim.translator.values import arrays, constants, control, indexing, lists, merging, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    ARRAY,
    LIST,
    TUPLE,
    UNBOUND,
    Array,
    Choice,
    Dict,
    Identity,
    Indexed,
    Items,
    List,
    Maybe,
    called,
    is_constant,
    is_ndarray,
    is_number,
)


def get(flow: Flow, container: Any, key: Any) -> Any:
    if isinstance(container := arrays.present(flow, container), Choice):
        return _of_choice(flow, container, key)
    if method := own_method(container, "__getitem__"):
        return flow.call(method, container, key)
    if isinstance(container, Dict | dict):
        return look_up(flow, container, key)
    if isinstance(container, type) and isinstance(key, Choice):  # an enum, by name
        return control.distribute(flow, key, lambda option: get(flow, container, option))
    key = _as_numbers(flow, key)
    held = arrays.contents(flow, container)
    if is_constant(key) and not isinstance(held, Array | Scalar | Indexed):
        if isinstance(held, tuple | list):
            part = scalars.fold(flow, operator.getitem, held, key)
            return (
                lists.make(flow, part) if isinstance(key, slice) and isinstance(held, Items | list) else part
            )
        with contextlib.suppress(constants.NotConstant):
            return constants.evaluate(flow, operator.getitem, (held, key), {})
    if isinstance(held, np.ndarray) and held.dtype.kind in "OSU":
        return _of_objects(flow, held, key)
    if is_ndarray(held):
        return indexing.get(flow, arrays.view(flow, held), key)
    if not isinstance(held, Array | Indexed | tuple | list | range | str):
        raise Refusal(f"{called(held)} cannot be indexed")
    if isinstance(key, slice):
        part = indexing.get(flow, array := arrays.view(flow, held), key).but(kinds=array.kinds)
        if len(array.shape) == 1 or array.kinds[1] == TUPLE:
            return arrays.copy(flow, part, kinds=array.kinds)
        return _copy_of_rows(flow, part)
    if (
        isinstance(held, Items)
        and not is_constant(held)
        and arrays.form_of(flow, held)
        and not all(map(is_number, held))
    ):
        lists.needs_storing(flow, container, held, len(held))  # so that a row can be written through
    items = iteration.indexed(flow, held)
    return items.item(indexing.position(flow, _one_index(held, key), items.length))


def _of_choice(flow: Flow, choice: Choice, key: Any) -> Any:
    """Nested constants, as in `transitions[state][action]`, make one table however many they are."""
    options, number = choice.options, merging.as_number(flow, key)
    if isinstance(number, Scalar) and all(type(option) in (list, tuple, str) for option in options):
        items = iteration.indexed(flow, choice)
        return items.item(indexing.position(flow, number, items.length))
    if not is_constant(key) and all(type(option) is dict for option in options):
        rows = [constants.entries(flow, option) for option in options]
        keys, values = list(rows[0]), tuple(value for row in rows for value in row.values())
        if keys and all(list(row) == keys for row in rows) and is_constant(values):
            start = scalars.binary(flow, "*", choice.index, len(keys))
            return iteration.pick(flow, values, scalars.binary(flow, "+", start, _place_of(flow, keys, key)))
    return control.distribute(flow, choice, lambda option: get(flow, option, key))


def _of_objects(flow: Flow, array: NDArray[Any], key: Any) -> Any:
    """Of a constant array of letters, such as a map, or of other things that are not numbers."""
    if is_number(key):
        return iteration.pick(flow, tuple(array), indexing.position(flow, key, len(array)))
    place = indexing.get(flow, arrays.view(flow, np.arange(array.size).reshape(array.shape)), key)
    if not is_number(place):
        raise Refusal(f"take one item at a time from an array of {array.dtype}, or make it one of numbers")
    return iteration.pick(flow, tuple(array.flat), scalars.within(place, 0, array.size - 1))


def _copy_of_rows(flow: Flow, part: Array) -> Array:
    """A new list of the same rows."""
    result = arrays.copy(flow, part, kinds=part.kinds)
    result.identity.include(part.identity.origins)
    return result


def _as_numbers(flow: Flow, key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(_as_numbers(flow, part) for part in key)
    return merging.as_number(flow, arrays.present(flow, key))


def _one_index(container: Any, key: Any) -> Any:
    if isinstance(key, tuple):
        raise Refusal(f"{called(container)} takes one index at a time: write [i][j], or make it an np.array")
    return key


def find(flow: Flow, keys: list[Any], key: Any) -> Any:
    """The key's place among constant ones, or -1."""
    if isinstance(key, Scalar) and key.type.kind in "iu" and _are_consecutive(keys):
        is_there = comparing.contains(flow, range(keys[0], keys[-1] + 1), key := flow.keep(key))
        place = scalars.binary(flow, "-", scalars.cast(key, ir.INT64) if keys[0] else key, keys[0])
        return flow.keep(scalars.select(is_there, scalars.within(place, 0, len(keys) - 1), -1))
    place, key = -1, flow.keep(key)
    for number, known in reversed(list(enumerate(keys))):
        place = flow.keep(
            scalars.select(comparing.truth(flow, comparing.compare(flow, "==", key, known)), number, place)
        )
    return place


def _place_of(flow: Flow, keys: list[Any], key: Any) -> Any:
    """Of a key that must be there."""
    place = find(flow, keys, key)
    message, detail = ("{}", key) if is_number(key) else ("no such key", None)
    flow.check(scalars.compare("<", place, 0), KeyError, message, detail)
    return scalars.within(place, 0, len(keys) - 1)


def _are_consecutive(keys: list[Any]) -> bool:
    return bool(keys) and type(keys[0]) is int and keys == list(range(keys[0], keys[0] + len(keys)))


def look_up(flow: Flow, mapping: Any, key: Any, default: Any = UNBOUND) -> Any:
    if isinstance(key, Choice):
        return control.distribute(flow, key, lambda option: look_up(flow, mapping, option, default))
    entries = constants.entries(flow, mapping)
    if is_constant(key):
        is_there = scalars.fold(flow, operator.contains, entries, key)
        value = entries[key] if is_there else default
    elif default is UNBOUND:
        value = iteration.pick(flow, list(entries.values()), _place_of(flow, list(entries), key))
    else:
        place, values = find(flow, list(entries), key), list(entries.values())
        value = control.branch(
            flow,
            scalars.compare(">=", place, 0),
            lambda: iteration.pick(flow, values, scalars.within(place, 0, len(values) - 1)),
            lambda: default,
        )
    if value is UNBOUND:
        if hasattr(mapping, "__missing__"):
            raise Refusal(
                f"compiled rules cannot add the key {key!r} to {called(mapping)}; "
                "give it every key in `__init__`"
            )
        flow.fail(KeyError, repr(key))
    if isinstance(value, Maybe) and value.otherwise is UNBOUND:
        raise Refusal("this dict has that key only on some paths; give it every key from the start")
    return value


def put(flow: Flow, container: Any, key: Any, value: Any) -> None:
    if isinstance(container := arrays.present(flow, container), Choice):
        control.distribute(flow, container, lambda option: put(flow, option, key, value))
    elif method := own_method(container, "__setitem__"):
        flow.call(method, container, key, value)
    elif isinstance(container, Dict | dict):
        _put_entry(flow, container, key, value)
    elif isinstance(container, np.ndarray | list):
        arrays.may_write(flow, Identity([flow.heap.origin(container)]))
    elif not isinstance(container, Array | List) or (
        isinstance(container, Array) and container.kinds[0] not in (ARRAY, LIST)
    ):
        raise Refusal(f"{called(container)} cannot be written into; make it a list or an array")
    elif arrays.may_write(flow, container.identity):
        key, value = _as_numbers(flow, key), merging.as_number(flow, value)
        if isinstance(held := arrays.contents(flow, container), Items):
            _put_loose(flow, container, held, key, value)
        elif held.kinds[0] == ARRAY:
            indexing.put(flow, held, key, arrays.present(flow, value))
        else:
            _put_stored(flow, held, key, arrays.present(flow, value))


def _put_loose(flow: Flow, target: Any, held: Items, key: Any, value: Any) -> None:
    added = iteration.unpack(flow, value) if isinstance(key, slice) else (value,)
    if not is_constant(key):
        return lists.needs_storing(flow, target, (*held, *added), len(held))
    items = list(held)
    scalars.fold(flow, operator.setitem, items, key, flow.keep(added if isinstance(key, slice) else value))
    flow.environment[target] = tuple(items)


def _put_stored(flow: Flow, array: Array, key: Any, value: Any) -> None:
    if not isinstance(key, slice):
        return lists.replace_row(
            flow, array, indexing.position(flow, _one_index(array, key), array.shape[0]), value
        )
    part, items = indexing.get(flow, array, key).but(kinds=array.kinds), arrays.view(flow, value)
    items = arrays.copy(flow, items, kinds=items.kinds) if items.storage is array.storage else items
    differs = scalars.compare("!=", part.shape[0], items.shape[0])
    flow.check(differs, ValueError, "a slice of a compiled list takes just as many items as it has")
    with flow.repeat(part.shape[:1]) as (index,):
        lists.replace_row(flow, part, index, arrays.row(flow, items, index))


def _put_entry(flow: Flow, mapping: Any, key: Any, value: Any) -> None:
    if not is_constant(key):
        keys = list(constants.entries(flow, mapping))
        place = find(flow, keys, key)
        flow.check(
            scalars.compare("<", place, 0),
            KeyError,
            "compiled rules cannot add a key that depends on the game",
        )
        control.switch(flow, place, len(keys), lambda number: _put_entry(flow, mapping, keys[number], value))
        return
    is_there = scalars.fold(flow, operator.contains, constants.entries(flow, mapping), key)
    if isinstance(mapping, Dict):
        flow.environment[mapping] = flow.environment[mapping] | {key: flow.keep(value)}
    elif not is_there:
        raise Refusal(f"compiled rules cannot add the key {key!r}; give the dict every key in `__init__`")
    else:
        attributes.assign(flow, mapping, key, value)
