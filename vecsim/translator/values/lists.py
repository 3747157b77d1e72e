"""Lists that the rules make.

A list is loose, and costs nothing, while its length and the places that are written are constants. Otherwise
it is stored in an array, with room for all that may be appended.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from vecsim.translator import ir
from vecsim.translator.errors import OUTGROWN, Refusal
from vecsim.translator.types import numbers
from vecsim.translator.values import escaping, merging
from vecsim.translator.values.arena import sequences, slots
from vecsim.translator.values.flow import STALE, Flow
from vecsim.translator.values.kinds import (
    LIST,
    Array,
    Extent,
    Form,
    Identity,
    List,
    Ref,
    called,
    is_constant,
    is_number,
    most,
)
from vecsim.translator.values.numeric import aliasing, arithmetic, arrays, scalars

_ROOM_IN_ENDLESS_LOOP = 1024


class _Growth(NamedTuple):
    grown: List
    items: int


def make(flow: Flow, items: Iterable[Any] = ()) -> Any:
    """Gives a List, or a Ref if that has proved to escape."""
    if flow.has_arena and flow.escapes(site := flow.here()):
        return sequences.of(flow, sequences.list_species(flow, site), tuple(items))
    return local(flow, items)


def local(flow: Flow, items: Iterable[Any]) -> List:
    """Gives one that stays out of the arena, even if what else its line makes goes there."""
    result = List((*flow.path, flow.site, flow.node), Identity(), depth=len(flow.loops))
    flow.environment[result] = ()
    for origin in result.identity.origins if flow.has_arena else ():
        origin.site = result.key = flow.here()
    if result.key in flow.facts.lists:
        item, room = flow.facts.lists[result.key]
        stored = arrays.allocate(flow, item.type or ir.INT, (room, *item.shape), LIST + item.kinds)
        stored.storage.widen = lambda kind, own: _needs(
            flow, result, [item._replace(type=kind, guises=own)], 0
        )
        stored.storage.guises = item.guises
        result.stored, flow.environment[result] = (
            stored.but(identity=result.identity, spacing=item.spacing),
            0,
        )
    extend(flow, result, tuple(items))
    return result


def needs_storing(flow: Flow, target: List, items: Iterable[Any], room: int = 0) -> None:
    """From the next round on, the list is stored, in a form that holds these items."""
    if flow.has_arena:
        return escaping.escape(flow, target)
    _needs(flow, target, [arrays.form_of(flow, item) for item in items], room)


def has_escaped(flow: Flow, target: List) -> bool:
    """Says whether this round has found that it does, so that another follows."""
    return flow.escapes(target.key)


@slots.settled.register
def _(value: List, flow: Flow) -> Any:
    escaping.escape(flow, value)
    return sequences.of(flow, sequences.list_species(flow, value.key), flow.environment[value])


def _needs(flow: Flow, target: List, forms: list[Form | None], room: int) -> None:
    known = flow.facts.lists.get(target.key)
    form = arrays.joined([*forms, known[0]] if known else forms)
    if form is None or not all(isinstance(extent, int) for extent in form.shape):
        raise Refusal(
            "which items this list has depends on the game, so they must be numbers, "
            "or tuples or arrays of one shape",
            needs_constant=True,
        )
    if known != (wanted := (form, max(room, known[1] if known else 0))):
        flow.facts.lists[target.key], flow.facts.are_new = wanted, True


def extend(flow: Flow, target: List | Ref, items: tuple[Any, ...]) -> None:
    if isinstance(target, Ref):
        for item in items:
            sequences.append(flow, target, item)
        return
    aliasing.may_write(flow, target.identity)
    if not target.stored:
        flow.environment[target] += flow.keep(items)
    elif items and is_constant(items) and all(map(is_number, items)):
        if (place := _make_room(flow, target, items, len(items))) is not None:
            arrays.fill(flow, target.stored.but(shape=(len(items),), offset=place), items)
    else:
        for item in items:
            item = arrays.present(flow, item)
            if (place := _make_room(flow, target, (item,), 1)) is not None:
                put_row(flow, target.stored, place, item)


def _make_room(flow: Flow, target: List, items: tuple[Any, ...], count: int) -> Extent | None:
    """Where the new items go, unless the storage turns out not to hold them."""
    assert target.stored
    trips = [loop.most_trips or math.inf for loop in flow.loops[target.depth :]]
    runs = math.prod(trips)
    flow.journal.append(
        _Growth(target, count * (int(runs) if runs <= 16 * _ROOM_IN_ENDLESS_LOOP else _ROOM_IN_ENDLESS_LOOP))
    )
    room = sum(entry.items for entry in flow.journal if isinstance(entry, _Growth) and entry.grown is target)
    needs_storing(flow, target, items, room)
    stored = target.stored
    length: Extent = flow.environment[target]
    longer = arithmetic.binary(flow, "+", length, count)
    if flow.facts.lists[target.key] != (
        arrays.form_in(stored)._replace(shape=stored.shape[1:], kinds=stored.kinds[1:]),
        stored.shape[0],
    ):
        flow.environment[target] = flow.keep(longer)
        return None
    message = f"this list has outgrown the room for {stored.shape[0]:,} items that it was compiled with"
    message = message if runs <= 16 * _ROOM_IN_ENDLESS_LOOP else OUTGROWN
    flow.check(scalars.compare(">", longer, stored.shape[0]), MemoryError, message)
    flow.environment[target] = flow.keep(scalars.within(longer, 0, most(stored.shape[0])), "length")
    return length


def put_row(flow: Flow, array: Array, place: Extent, item: Any) -> None:
    """Python's list would hold the item itself, where ours holds a copy."""
    if (form := arrays.form_of(flow, item)) is None or form.shape != array.shape[1:]:
        raise Refusal(f"the items of {called(array)} are all alike, so one cannot be {called(item)}")
    held = array.type, array.storage.guises
    if form.type and (wider := (numbers.joined([held[0], form.type]), held[1] | form.guises)) != held:
        if not array.storage.widen:
            raise Refusal(
                f"this list holds items of type {array.type}; start it with {called(item)} to hold those"
            )
        array.storage.widen(*wider)
        return
    if form.spacing > array.spacing:
        raise Refusal("this list holds arrays that lie row by row, and this one does not; put in a .copy()")
    identity, origins = array.identity.whole, list(aliasing.origins_of(flow, item))
    arrays.put(flow, array, place, item)
    began = flow.loops[-1].began if flow.loops else -1
    identity.has_shared_rows |= merging.has_shared_rows(item, origins) or any(
        origin in identity.origins or origin.born < began or (origin.is_constant and not origin.key)
        for origin in origins
    )
    identity.include(origin for origin in origins if not origin.is_constant)


def replace_row(flow: Flow, array: Array, place: Extent, item: Any) -> None:
    put_row(flow, array, place, item)
    outdate_rows(flow, array)


def outdate_rows(flow: Flow, array: Array) -> None:
    """Whoever holds a row that was replaced should keep it, but we have written over it."""
    whole = array.identity.whole
    rows = {holder for origin in whole.origins for holder in origin.holders if holder.whole is whole}
    flow.environment[STALE] |= rows - {whole, array.identity} if len(array.shape) > 1 else set()
