"""`container[key]`, to read or to write, for any container."""

import collections
import contextlib
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.errors import NO_NEW_KEY, SAME_LENGTH, Halt, Refusal
from vecsim.translator.frontend import attributes, comparing, iteration, keys
from vecsim.translator.frontend.arena import dispatch
from vecsim.translator.frontend.calling import probing
from vecsim.translator.frontend.objects import caches, protocols
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import constants, control, escaping, lists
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
    Record,
    Ref,
    Text,
    Variant,
    View,
    called,
    is_constant,
    is_ndarray,
    is_number,
    is_numeric,
)
from vecsim.translator.values.numeric import (
    aliasing,
    arithmetic,
    arrays,
    indexing,
    scalars,
)
from vecsim.translator.values.species import MODELS

_EMPTY = (bool, int, float, str, tuple, list, dict, set, frozenset)  # as a defaultdict's factories


@dispatch.on(0)
def get(flow: Flow, container: Any, key: Any) -> Any:
    if isinstance(container := arrays.present(flow, container), Choice):
        return _of_choice(flow, container, key)
    protocols.require_class(flow, container, "__getitem__")
    if method := own_method(container, "__getitem__"):
        return flow.call(method, container, key)
    if isinstance(container, Dict | dict):
        return look_up(flow, container, key)
    if isinstance(container, type) and is_foreign(container) and "__class_getitem__" in vars(container):
        return container  # as in `deque[int]()`
    if isinstance(container, type) and "__class_getitem__" in vars(container):
        return flow.call(container.__class_getitem__, key)  # type: ignore[attr-defined]
    if isinstance(container, type) and isinstance(key, Choice):  # an enum, by name
        return control.distribute(flow, key, lambda option: get(flow, container, option))
    return _of_sequence(flow, container, key)


@dispatch.on(1)
def _of_sequence(flow: Flow, container: Any, key: Any) -> Any:
    if isinstance(container, Text):
        raise Refusal(container.reason)
    key = _as_numbers(flow, _taken_apart(flow, container, key))
    if flow.has_arena and isinstance(key, slice) and not is_constant(key) and not is_ndarray(container):
        kind = MODELS.get(flow.call(type, container), MODELS[list])
        return flow.call(kind.sliced, container, key.start, key.stop, key.step)
    if is_ndarray(container) and _is_odd(container, key):
        return probing.corrected(
            flow, _item, lambda array, *parts: _get(flow, array, parts), container, *_parts(key)
        )
    return _get(flow, container, key)


def _taken_apart(flow: Flow, container: Any, key: Any) -> Any:
    """A tuple whose length depends on the game is taken to have an index for each axis."""
    key = arrays.present(flow, key)
    if not (isinstance(key, Ref) and key.kind is MODELS[tuple] and is_ndarray(container)):
        return key
    is_short = scalars.compare("!=", iteration.length(flow, key), len(container.shape))
    flow.limit(is_short, IndexError, "compiled rules need such a tuple to have an index for each axis")
    return iteration.unpack(flow, key, len(container.shape))


def _parts(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _is_odd(*values: Any) -> bool:
    """Says whether indexing may give an array with no axes, or meet one that stems from an empty list."""
    parts = (part for value in values for part in _parts(value))
    return any(part is Ellipsis or (isinstance(part, Array) and part.blank) for part in parts)


def _item(array: NDArray[Any], *parts: Any) -> Any:
    return array[parts]


def _get(flow: Flow, container: Any, key: Any) -> Any:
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
    if not isinstance(held, Array | Indexed | tuple | list | range | str) or isinstance(held, View):
        raise Refusal(f"{called(held)} cannot be indexed")
    if isinstance(key, slice):
        part = indexing.get(flow, array := arrays.view(flow, held), key).but(kinds=array.kinds)
        if len(array.shape) == 1 or array.kinds[1] == TUPLE:
            return arrays.copy(flow, part, kinds=array.kinds)
        return _copy_of_rows(flow, part)
    if (
        isinstance(held, Items)
        and not flow.has_arena
        and not is_constant(held)
        and arrays.form_of(flow, held)
        and not all(map(is_numeric, held))
    ):
        lists.needs_storing(flow, container, held, len(held))  # so that a row can be written through
    items = iteration.indexed(flow, held)
    return items.item(indexing.position(flow, _one_index(held, key), items.length))


def _of_choice(flow: Flow, choice: Choice, key: Any) -> Any:
    """Nested constants, as in `transitions[state][action]`, make one table however many they are."""
    options, number = choice.options, arrays.as_number(flow, key)
    if isinstance(number, Scalar) and all(type(option) in (list, tuple, str) for option in options):
        items = iteration.indexed(flow, choice)
        return items.item(indexing.position(flow, number, items.length))
    if not is_constant(key) and all(type(option) is dict for option in options):
        rows = [constants.entries(flow, option) for option in options]
        known, values = list(rows[0]), tuple(value for row in rows for value in row.values())
        if known and all(list(row) == known for row in rows) and is_constant(values):
            start = arithmetic.binary(flow, "*", choice.index, len(known))
            return iteration.pick(
                flow, values, arithmetic.binary(flow, "+", start, _place_of(flow, known, key))
            )
    return control.distribute(flow, choice, lambda option: get(flow, option, key))


def _of_objects(flow: Flow, array: NDArray[Any], key: Any) -> Any:
    """Of a constant array of letters, such as a map, or of other things that are not numbers."""
    if is_number(key):
        return iteration.pick(flow, tuple(array), indexing.position(flow, key, len(array)))
    place = indexing.get(flow, arrays.view(flow, np.arange(array.size).reshape(array.shape)), key)
    if not is_number(place) and flow.has_arena and array.dtype.kind == "U":
        return Record(MODELS["labels"], {"places": place, "names": tuple(array.flat)})
    if not is_number(place):
        raise Refusal(f"take one item at a time from an array of {array.dtype}, or make it one of numbers")
    return iteration.pick(flow, tuple(array.flat), scalars.within(place, 0, array.size - 1))


def _copy_of_rows(flow: Flow, part: Array) -> Array:
    """A new list of the same rows."""
    result = arrays.copy(flow, part, kinds=part.kinds)
    result.identity.include(part.identity.origins)
    return result


def _as_numbers(flow: Flow, key: Any) -> Any:
    key = flow.numbers(key) if isinstance(key, Ref) else key
    if isinstance(key, tuple) and not own_method(key, "__index__"):
        return tuple(_as_numbers(flow, part) for part in key)
    return arrays.as_number(flow, protocols.as_index(flow, arrays.present(flow, key)))


def _one_index(container: Any, key: Any) -> Any:
    if isinstance(key, tuple):
        raise Refusal(f"{called(container)} takes one index at a time: write [i][j], or make it an np.array")
    return key


def _place_of(flow: Flow, known: list[Any], key: Any) -> Any:
    """Of a key that must be there."""
    place = comparing.place_among(flow, known, key := flow.keep(key))
    message, detail = ("{}", key) if is_number(key) else ("no such key", None)
    flow.check(scalars.compare("<", place, 0), KeyError, message, detail)
    return scalars.within(place, 0, len(known) - 1)


def look_up(flow: Flow, mapping: Any, key: Any, default: Any = UNBOUND) -> Any:
    """As `dict.get` with a default, and otherwise as `dict.__getitem__`."""
    if default is not UNBOUND:
        constants.require_known_keys(flow, mapping)

    def otherwise() -> Any:
        return _missing(flow, mapping, key) if default is UNBOUND else default

    if isinstance(key, Variant):
        return control.each(flow, key, lambda option: look_up(flow, mapping, option, default))
    if is_constant(key := flow.keep(key)):
        keys.require_hashable(flow, key)
        if constants.is_sometimes_unbound(value := constants.entry(flow, mapping, key)):
            return control.branch(flow, value.is_there, lambda: value.value, otherwise)
        return otherwise() if value is UNBOUND else value
    known = (constants.keys_of if isinstance(mapping, Dict) else constants.first_keys)(flow, mapping)
    if default is UNBOUND and not hasattr(type(mapping), "__missing__"):
        return _value_at(flow, mapping, known, _place_of(flow, known, key))
    place = comparing.place_among(flow, known, key)
    if default is not UNBOUND and is_constant(default) and constants.packed(flow, mapping) is None:
        values = (default, *(constants.entry(flow, mapping, each) for each in known))
        if is_constant(values):  # one table is less work than a choice among many that meets the default
            return iteration.pick(flow, values, arithmetic.binary(flow, "+", place, 1))
    return control.branch(
        flow,
        scalars.compare(">=", place, 0),
        lambda: _value_at(flow, mapping, known, scalars.within(place, 0, len(known) - 1)),
        otherwise,
    )


def _value_at(flow: Flow, mapping: Any, known: list[Any], place: Any) -> Any:
    if (values := constants.packed(flow, mapping)) is not None:
        return get(flow, values, place)
    return iteration.pick(flow, [constants.entry(flow, mapping, key) for key in known], place)


def _missing(flow: Flow, mapping: Any, key: Any) -> Any:
    """A defaultdict would keep the new key. That is as good as not, so long as nothing asks for its keys."""
    if method := own_method(mapping, "__missing__"):
        return flow.call(method, mapping, key)
    if isinstance(mapping, collections.Counter):
        return 0
    if not isinstance(mapping, collections.defaultdict) or (factory := mapping.default_factory) is None:
        message, detail = (
            ("{}", key) if is_number(key) else (repr(key) if is_constant(key) else "no such key", None)
        )
        flow.check(True, KeyError, message, detail)
        raise Halt
    escaping.move_in(flow, mapping)
    flow.facts.add(("grows", id(mapping)))
    name = "default", id(mapping)
    value = flow.heap.remembered(name, factory) if factory in _EMPTY else caches.constant(flow, name, factory)
    if value is UNBOUND:
        raise Refusal(
            "this defaultdict's factory may give another value each time, and compiled rules cannot add "
            "a key; give it every key in `__init__`"
        )
    return value


@dispatch.on(0)
def put(flow: Flow, container: Any, key: Any, value: Any) -> None:
    with escaping.if_refused(flow, container if isinstance(container, List | Dict | list | dict) else None):
        if flow.has_arena and is_ndarray(container):
            return _put_numbers(flow, container, key, value)
        _put(flow, container, key, value)


@dispatch.on(1, 2)
def _put_numbers(flow: Flow, array: Any, key: Any, value: Any) -> None:
    _put(flow, array, _taken_apart(flow, array, key), flow.numbers(value))


def _put(flow: Flow, container: Any, key: Any, value: Any) -> None:
    if isinstance(container := arrays.present(flow, container), Choice):
        control.distribute(flow, container, lambda option: put(flow, option, key, value))
    elif method := own_method(container, "__setitem__"):
        flow.call(method, container, key, value)
    elif isinstance(container, Dict | dict):
        put_entry(flow, container, key, value)
    elif isinstance(container, np.ndarray | list):
        aliasing.may_write(flow, Identity([flow.heap.origin(container)]))
        if arrays.form_of(flow, container) is None:
            raise Refusal(
                "a list or an array that lasts from step to step, and is written into, holds only numbers; "
                "give each mark a number, such as 0 for an empty cell"
            )
    elif not isinstance(container, Array | List) or (
        isinstance(container, Array) and container.kinds[0] not in (ARRAY, LIST)
    ):
        raise Refusal(f"{called(container)} cannot be written into; make it a list or an array")
    elif aliasing.may_write(flow, container.identity):
        key = _as_numbers(flow, key)
        if isinstance(held := arrays.contents(flow, container), Items):
            _put_loose(flow, container, held, key, value)
        elif held.kinds[0] == ARRAY:
            if _is_odd(held, key):  # NumPy may refuse the key.
                probing.corrected(
                    flow, lambda *parts: _item(*parts) is None, lambda *_: None, held, *_parts(key)
                )
            indexing.put(flow, held, key, arrays.present(flow, arrays.as_number(flow, value)))
        else:
            _put_stored(flow, held, key, arrays.present(flow, value))


def _put_loose(flow: Flow, target: Any, held: Items, key: Any, value: Any) -> None:
    if flow.has_arena and not is_constant(key):
        return escaping.escape(flow, target)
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
    flow.check(differs, ValueError, SAME_LENGTH)
    with flow.repeat(part.shape[:1]) as (index,):
        lists.replace_row(flow, part, index, arrays.row(flow, items, index))


def put_entry(flow: Flow, mapping: Any, key: Any, value: Any) -> None:
    """As `dict.__setitem__`."""
    if not is_constant(key):
        known = (constants.keys_of if isinstance(mapping, Dict) else constants.first_keys)(flow, mapping)
        if (flow.has_arena or not known) and not (
            isinstance(key, Choice) and all(each in known for each in key.options)
        ):
            raise Refusal("this dict is one that all games share, so the rules cannot change it; take a copy")
        place = comparing.place_among(flow, known, key)
        flow.check(scalars.compare("<", place, 0), KeyError, NO_NEW_KEY)
        constants.pack(flow, mapping)
        if (values := constants.packed(flow, mapping, [value])) is not None:
            return put(flow, values, scalars.within(place, 0, len(known) - 1), value)
        control.switch(flow, place, len(known), lambda number: put_entry(flow, mapping, known[number], value))
        return
    keys.require_hashable(flow, key)
    if isinstance(mapping, Dict):
        flow.see(mapping)
        constants.rewrite(flow, mapping, flow.environment[mapping] | {key: flow.keep(value)})
    elif constants.entry(flow, mapping, key) is UNBOUND:
        constants.keep_whole(flow, mapping)
        raise Refusal(f"compiled rules cannot add the key {key!r}; give the dict every key in `__init__`")
    elif (values := constants.packed(flow, mapping, [value])) is not None:
        put(flow, values, flow.heap.position(mapping, key), value)
    else:
        attributes.assign(flow, mapping, key, value)


@dispatch.on(0)
def delete(flow: Flow, container: Any, key: Any) -> None:
    with escaping.if_refused(flow, container if isinstance(container, List | Dict | list | dict) else None):
        _delete(flow, container, key)


def _delete(flow: Flow, container: Any, key: Any) -> None:
    if isinstance(container := arrays.present(flow, container), Choice):
        control.distribute(flow, container, lambda option: delete(flow, option, key))
    elif method := own_method(container, "__delitem__"):
        flow.call(method, container, key)
    elif not isinstance(container, Dict | dict | List | list | Array) or is_ndarray(container):
        raise Refusal(f"the items of {called(container)} cannot be deleted")
    elif not isinstance(key, slice):
        key = key if isinstance(container, Dict | dict) else _as_numbers(flow, key)
        flow.call(attributes.get(flow, container, "pop"), key)
    elif isinstance(container, List) and is_constant(key) and not container.stored:
        aliasing.may_write(flow, container.identity)
        items = list(arrays.contents(flow, container))
        scalars.fold(flow, operator.delitem, items, key)
        flow.environment[container] = tuple(items)
    elif key.step is None:
        start, count, _ = indexing.span(flow, _as_numbers(flow, key), iteration.length(flow, container))
        control.loop(flow, count, lambda _: delete(flow, container, start))
    else:
        raise Refusal(
            "`del` of a slice with a step needs a list of a constant length; make a shorter list", True
        )
