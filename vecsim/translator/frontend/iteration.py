"""Lengths, loops over anything, and unpacking."""

import dataclasses
import enum
import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.analysis.distance import distance
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend.arena import dispatch
from vecsim.translator.frontend.arena import lists as arena_lists
from vecsim.translator.frontend.objects import protocols
from vecsim.translator.ir import INT32, Scalar, Variable
from vecsim.translator.values import constants, control, escaping, lists
from vecsim.translator.values.flow import Flow, Watch
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    Array,
    Choice,
    Dict,
    Extent,
    Generator,
    Indexed,
    Items,
    List,
    Text,
    are_numbers,
    called,
    is_constant,
    is_number,
)
from vecsim.translator.values.numeric import arithmetic, arrays, scalars, tables

_SHORT = 16  # a loop over no more constants is written out
_MOST_UNASKED = 512  # rounds are written out before a C++ loop has been tried
_MOST_WRITTEN_OUT = 4096  # rounds of a loop whose body needs its index to be a constant


class _Taken(NamedTuple):
    """In the journal: a loop has taken an item from this list or dict."""

    container: List | Dict
    index: Any
    length: Extent  # that it had when the iterator was made


def pick(flow: Flow, items: Sequence[Any], index: Any) -> Any:
    """The index must be in range."""
    if not isinstance(index, Scalar):
        return items[index]
    protocols.require_modelled(flow, set(map(type, items)))
    if flow.has_arena and not are_numbers(items):
        items = [*map(flow.current, items)]
    if is_constant(items := tuple(items)):
        return tables.look_up(flow, index, items)
    if all(map(is_number, items)) and len(items) > 4:
        return arrays.row(flow, arrays.view(flow, items), index)
    return control.switch(flow, index, len(items), items.__getitem__)


def counted(flow: Flow, start: Any, count: Extent, step: Any, low: int, high: int) -> Indexed:
    """A range, whose items lie between `low` and `high`."""

    def item(index: Any) -> Any:
        value = arithmetic.binary(flow, "+", start, arithmetic.binary(flow, "*", index, step))
        return scalars.within(value, low, high) if -(2**31) <= low <= high < 2**31 else value

    return Indexed(count, item)


def indexed(flow: Flow, value: Any) -> Indexed:
    """Any iterable, with its items to hand in any order."""
    if flow.has_arena and dispatch.split(flow, value):
        value = Generator(functools.partial(iterate, flow, value))
    if isinstance(value := _iterable(flow, value), Generator):
        made = lists.make(flow)
        iterate(flow, value, lambda item: lists.extend(flow, made, (item,)))
        value = made
    if arena_lists.is_list(value):
        return arena_lists.indexed(flow, value)
    if isinstance(value, Indexed):
        _use_up(flow, value)
        return value
    if isinstance(value, Choice):
        return _of_choice(flow, value)
    if isinstance(value, range):
        return counted(
            flow,
            value.start,
            scalars.fold(flow, len, value),
            value.step,
            *sorted((value.start, value[-1] if value else 0)),
        )
    items = _of_container(flow, value)

    def take(index: Any) -> Any:
        flow.journal.append(_Taken(value, index, items.length))
        return items.item(index)

    return dataclasses.replace(items, item=take) if isinstance(value, List | Dict) else items


def ahead(flow: Flow, value: Any) -> Indexed:
    """Does as `indexed`, where Python would run a generator only as its items are taken."""
    if not isinstance(value := _iterable(flow, value), Generator):
        return indexed(flow, value)
    flow.watches.append(watch := Watch(flow.environment))
    try:
        items = indexed(flow, value)
    finally:
        flow.watches.pop()
    _require_unchanged(flow, watch)

    def take(index: Any) -> Any:
        _require_unchanged(flow, watch)
        flow.journal.append(watch)
        return items.item(index)

    return dataclasses.replace(items, item=take)


def _require_unchanged(flow: Flow, watch: Watch) -> None:
    if watch.has_changed(flow.environment):
        raise Refusal(
            "`zip` would run a generator to its end first, but something that it uses changes between its "
            "items; make a list of it, or index what it goes over"
        )


def _of_container(flow: Flow, value: Any) -> Indexed:
    held = arrays.contents(flow, value)
    if isinstance(held, np.ndarray) and len(held) > _SHORT:
        held = arrays.view(flow, held)
    if isinstance(held, Array):
        return Indexed(held.shape[0], lambda index: arrays.row(flow, held, index))
    if isinstance(held, Items):  # the loop may assign items that are still to come
        return Indexed(len(held), lambda index: pick(flow, arrays.contents(flow, value), index), unrolls=True)
    if isinstance(held, Dict | dict):
        held = constants.keys_of(flow, held)
    elif isinstance(held, Sequence) and own_method(held, "__len__") and own_method(held, "__getitem__"):
        getter = own_method(held, "__getitem__")
        return Indexed(flow.call(len, held), lambda index: flow.call(getter, held, index))
    elif isinstance(held, Iterator):
        raise Refusal(f"{called(held)} is an iterator that all games would share; use a list, and an index")
    elif flow.heap.owns(held) and constants.shows_state(flow, held):
        raise Refusal(f"a loop over {called(held)} needs an `__iter__` of its class's own")
    if isinstance(held, Text):
        raise Refusal(held.reason)
    if not isinstance(held, Collection | enum.EnumType):
        raise Refusal(f"{called(held)} is nothing to loop over or unpack" + "; use range()" * is_number(held))
    items = tuple(held)
    return Indexed(
        len(items), lambda index: pick(flow, items, index), len(items) <= _SHORT or not is_constant(items)
    )


def zipped(flow: Flow, iterables: tuple[Any, ...]) -> Any:
    """`zip` for a loop, whose body must run between the steps of a generator among them."""
    iterables = tuple(
        each if flow.has_arena and dispatch.split(flow, each) else _iterable(flow, each) for each in iterables
    )
    places = [place for place, each in enumerate(iterables) if isinstance(each, Generator)]
    if not places:
        return flow.call(zip, *iterables)
    before, items, after = iterables[: places[0]], iterables[places[0]], iterables[places[0] + 1 :]
    sides = (
        side and dataclasses.replace(indexed(flow, flow.call(zip, *side)), born=None)
        for side in (before, after)
    )
    return flow.call(_in_step, items, *(side or None for side in sides))


def _in_step(items: Any, before: Any, after: Any) -> Iterator[tuple[Any, ...]]:
    """This is translated."""
    if before is None or len(before) > 0:
        for place, item in enumerate(items):
            if after is not None and place >= len(after):
                return
            yield (*(() if before is None else before[place]), item, *(() if after is None else after[place]))
            if before is not None and place + 1 >= len(before):
                return


def _iterable(flow: Flow, value: Any) -> Any:
    protocols.require_class(flow, value := arrays.present(flow, value), "__iter__")
    method = own_method(value, "__iter__")
    return flow.call(method, value) if method else value


def _of_choice(flow: Flow, choice: Choice) -> Indexed:
    """Constant sequences are laid end to end, in one table."""
    options = choice.options
    if not all(type(option) in (list, tuple, str) for option in options) or not any(options):
        return Indexed(
            length(flow, choice),
            lambda index: control.distribute(flow, choice, lambda option: _item_if_any(flow, option, index)),
        )
    items, lengths = tuple(itertools.chain(*options)), [len(option) for option in options]
    if len(set(lengths)) == 1:
        start = arithmetic.binary(flow, "*", choice.index, lengths[0])
    else:
        start = pick(flow, [0, *itertools.accumulate(lengths[:-1])], choice.index)

    def item(index: Any) -> Any:
        if not isinstance(index, Scalar) and index < min(lengths):
            return pick(flow, [option[index] for option in options], choice.index)
        return pick(
            flow, items, scalars.within(arithmetic.binary(flow, "+", start, index), 0, len(items) - 1)
        )

    return Indexed(pick(flow, lengths, choice.index), item)


def _item_if_any(flow: Flow, option: Any, index: Any) -> Any:
    items = indexed(flow, option)
    if (not isinstance(index, Scalar) and index >= items.length) or items.length == 0:
        flow.fail(IndexError, "index out of range")
    return items.item(index)


def _use_up(flow: Flow, iterator: Indexed | Generator) -> None:
    if iterator.born is not None:
        if iterator in flow.environment or (flow.loops and iterator.born < flow.loops[-1].began):
            raise Refusal(
                "this iterator has been used before; make a list of it, or write it where it is used"
            )
        flow.environment[iterator] = True


@dispatch.on(0)
def length(flow: Flow, value: Any) -> Extent:
    if isinstance(held := arrays.contents(flow, value), Choice):
        return control.distribute(flow, held, lambda option: length(flow, option))  # type: ignore[no-any-return]
    if isinstance(held, Array):
        return measured(flow, held.shape[0])
    if isinstance(held, Indexed) and held.born is None:
        return held.length
    if method := own_method(held, "__len__"):
        return flow.call(method, held)  # type: ignore[no-any-return]
    held = constants.keys_of(flow, held) if isinstance(held, Dict | dict) else held
    if not isinstance(held, Collection | enum.EnumType):
        raise Refusal(held.reason if isinstance(held, Text) else f"{called(held)} has no length")
    return len(held)


def measured(flow: Flow, extent: Extent) -> Extent:
    """An extent that the rules get to see."""
    if isinstance(extent, Variable) and extent.table:
        flow.measured_tables.add(extent.table)
    return extent


def unpack(flow: Flow, value: Any, count: int | None = None) -> tuple[Any, ...]:
    """All the items, which must be a constant number of them, or `count`."""
    if flow.has_arena and (variant := dispatch.split(flow, value)):
        if not isinstance(own := control.each(flow, variant, lambda each: unpack(flow, each, count)), tuple):
            raise Refusal("this needs a constant number of items, but their number depends on the game")
        return own
    if isinstance(held := arrays.contents(flow, value), Array) and (
        count is None or arrays.is_table(held.shape[0])
    ):
        value = held.but(shape=(arrays.fixed_extent(flow, held.shape[0]), *held.shape[1:]))
    items = indexed(flow, value)
    if isinstance(items.length, Scalar):
        if count is None:
            raise Refusal(
                "this needs a constant number of items, but their number depends on the game",
                needs_constant=True,
            )
        flow.check(
            scalars.compare("!=", items.length, count),
            ValueError,
            f"expected {count} values, got {{}}",
            items.length,
        )
    elif count not in (None, items.length) and flow.catcher_of(ValueError):
        flow.fail(ValueError, f"expected {count} values, got {items.length}")
    elif count not in (None, count := items.length):
        raise Refusal(f"{called(held)} has the wrong number of values to be unpacked here")
    return tuple(flow.keep(items.item(index)) for index in range(count or 0))


@dispatch.on(0)
def iterate(flow: Flow, value: Any, visit: Callable[[Any], object]) -> Any:
    """Translates `visit(item)`, in a C++ loop if it can. Gives what a generator returns."""
    if isinstance(value := _iterable(flow, value), Generator):
        _use_up(flow, value)
        return value.run(visit)
    items = indexed(flow, value)
    count = items.length

    def body(index: Any) -> None:
        start = len(flow.journal)
        item = items.item(index)
        taken = [each for each in flow.journal[start:] if isinstance(each, _Taken) and each.index is index]
        lengths = [length(flow, each.container) for each in taken]
        watches = [each for each in flow.journal[start:] if isinstance(each, Watch)]
        visit(item)
        for watch in watches:
            _require_unchanged(flow, watch)
        for (container, _, first), own in zip(taken, lengths, strict=True):
            if distance(first, own) or distance(own, length(flow, container)) != 0:
                escaping.escape(flow, container, is_hashed=True)
                raise Refusal(
                    f"the length of {called(container)} changes while this loop goes over it; "
                    "use a `while` loop, or a copy"
                )

    def while_there(end: control.Join) -> None:
        def once(index: Any) -> None:
            control.branch(flow, scalars.negation(items.has(index)), end.jump, lambda: None)  # type: ignore[misc]
            body(index)

        control.loop(flow, INT32.range[1], once)

    if items.has:
        control.region(flow, while_there)
    elif isinstance(count, Scalar) or count > _MOST_WRITTEN_OUT:
        control.loop(flow, flow.keep(count), body)
    elif (items.unrolls and count <= _MOST_UNASKED) or count <= 1 or not _try_rolled(flow, count, body):
        start = len(flow.journal)
        for index in range(count):
            with flow.further(index):
                body(index)
            if any(isinstance(entry, Refusal) for entry in flow.journal[start:]):
                raise Halt
            start = len(flow.journal)
    return None


def _try_rolled(flow: Flow, count: int, body: Callable[[Any], None]) -> bool:
    """If the body needs its index to be a constant, this leaves no trace."""
    environment, start, emitted = dict(flow.environment), len(flow.journal), len(flow.body)
    try:
        control.loop(flow, count, body)
    except Refusal as refusal:
        if not refusal.needs_constant:
            raise
    else:
        if not any(isinstance(entry, Refusal) and entry.needs_constant for entry in flow.journal[start:]):
            return True
    flow.environment, flow.journal[start:], flow.body[emitted:] = environment, [], []
    return False
