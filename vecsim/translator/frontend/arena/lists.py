"""Lists in the arena, where the interpreter meets them: in loops, in comprehensions and in NumPy."""

import collections
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.frontend.arena import dispatch
from vecsim.translator.ir.expressions import PLAIN
from vecsim.translator.types import numbers
from vecsim.translator.values import control, lists
from vecsim.translator.values.arena import sequences, slots, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    LIST,
    TUPLE,
    UNLIKE_BLANK,
    Array,
    Choice,
    Extent,
    Identity,
    Indexed,
    List,
    Maybe,
    Ref,
    most,
)
from vecsim.translator.values.numeric import arrays, scalars
from vecsim.translator.values.species import MODELS, Role, real_class

_WIDEST = 4096  # values of a row, where the lists within a list have no known length
_RAGGED = "setting an array element with a sequence: its items differ in shape"


def is_list(value: Any) -> bool:
    """A tuple whose length depends on the game is one too."""
    return isinstance(value, Ref) and all(real_class(each.kind) in (list, tuple) for each in value.species)


def indexed(flow: Flow, ref: Ref) -> Indexed:
    def has(index: Any) -> Any:
        return scalars.compare("<", index, sequences.length(flow, ref))

    is_resized = sequences.is_resized(flow, ref)
    return Indexed(
        sequences.length(flow, ref),
        lambda index: sequences.item(flow, ref, index),
        has=has if is_resized else None,
    )


def filled(
    flow: Flow, count: Extent, run: Callable[[Callable[[Any], object]], object], kind: type = list
) -> Ref:
    """Makes a list of the items that `run` visits, which must be that many."""
    made, place = (
        sequences.make(flow, sequences.list_species(flow, flow.here(), kind), count),
        flow.variable(ir.INT, 0),
    )

    def visit(item: Any) -> None:
        index = scalars.held(flow, scalars.within(place, 0, most(count)))
        sequences.put(flow, made, index, item)
        flow.assign(place, ir.apply(ir.Op.ADD, ir.INT, index, ir.literal(1, ir.INT)))

    run(visit)
    return made


def as_numbers(flow: Flow, value: Any) -> Any:
    """Gives what NumPy is to see of it: an Array for a list of numbers, or of what has the shape of one."""
    if isinstance(value, List) or type(value) is tuple:
        held = flow.environment[value] if isinstance(value, List) else value
        own = [as_numbers(flow, each) for each in held]
        is_same = all(each is other for each, other in zip(own, held, strict=True))
        return value if is_same else lists.local(flow, own) if isinstance(value, List) else tuple(own)
    if isinstance(value, Maybe) and isinstance(value.value, Ref):
        return control.branch(
            flow, value.is_there, lambda: as_numbers(flow, value.value), lambda: value.otherwise
        )
    if (own := _listed(flow, value)) is not value:
        return as_numbers(flow, own)
    if not is_list(value) or len(words.species_in(flow, value.species)) > 1:
        return value
    items = words.only(flow, value).items
    flow.facts.consult(items)
    kinds, length = LIST if real_class(value.kind) is list else TUPLE, sequences.length(flow, value)
    if (
        [*items.options] == [flow.arena.numbers]
        and (leaf := items.number)
        and items.options[flow.arena.numbers].guises == PLAIN
    ):
        return Array(leaf, (length,), (1,), kinds, Identity(), owner=Ref(sequences.holder(flow, value), ()))
    if not (form := _form_of(flow, items, 0)):
        return value
    shape = _shape_of(flow, value, form)
    array = arrays.allocate(flow, form[0], (length, *shape), kinds + form[2])
    with flow.repeat((length,)) as (index,):
        _put(flow, array, index, sequences.item(flow, value, index))
    return array


def _listed(flow: Flow, value: Any) -> Any:
    """Gives a list for the other sequences that NumPy takes."""
    is_deque = (
        isinstance(value, Ref) and real_class(value.kind) is collections.deque and len(value.species) == 1
    )
    return flow.call(list, value) if is_deque or (type(value) is Indexed and value.born is None) else value


def joined(flow: Flow, join: Any, parts: Any, rest: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Joins the items of a deque, or of a list that cannot be one array. Otherwise it is NotImplemented."""
    if join not in (np.concatenate, np.hstack, np.vstack):
        return NotImplemented
    if (listed := _listed(flow, parts)) is not parts:
        return flow.call(join, listed, *rest, **keywords)
    is_along_first = all(type(axis) is int and axis == 0 for axis in (*rest, *keywords.values()))
    rank = _ragged_rank(flow, parts)
    if is_along_first and rank > 0 and join is not (np.vstack if rank == 1 else np.hstack):
        return flow.call(MODELS["end to end"], parts)
    return NotImplemented


def _ragged_rank(flow: Flow, value: Any) -> int:
    """Gives the number of its items' axes, if it is a list of arrays or lists that may differ in length."""
    if not is_list(value) or len(words.species_in(flow, value.species)) > 1:
        return 0
    form = _form_of(flow, words.only(flow, value).items, 0)
    return len(form[1]) if form and form[1][:1] == (None,) else 0


_Form = tuple[ir.Type, tuple[int | None, ...], str]  # a type, the extents that are known, and their kinds


def _form_of(flow: Flow, slot: slots.Slot, depth: int) -> _Form | None:
    flow.facts.consult(slot.root)
    forms = [
        _form_for(flow, species, held, depth)
        for species, held in slot.options.items()
        if species is not flow.arena.none
    ]
    return _joined(forms) if forms else (ir.FLOAT, (), "")


def _form_for(flow: Flow, species: Any, held: Any, depth: int) -> _Form | None:
    words.species_in(flow, [species])
    if species.role is Role.NUMBER:
        return held.type, (), ""
    if species.role is Role.CONSTANT:
        form = arrays.form_of(flow, species.kind)
        return form and form.type and (form.type, form.shape, form.kinds)  # type: ignore[return-value]
    if species.kind is np.ndarray:
        viewed = species.detail.more
        extents = (each.options[flow.arena.numbers].constant for each in held[3 : 3 + len(viewed.strides)])
        return viewed.type, tuple(extents), viewed.kinds
    if species.role is Role.PRODUCT and issubclass(species.kind, tuple) and held:
        length: int | None
        inner, length, kinds = _joined([_form_of(flow, each, depth + 1) for each in held]), len(held), TUPLE
    elif species.role is Role.OBJECT and real_class(species.kind) in (list, tuple) and depth < 4:
        low, high = species.lengths if species.lengths and not species.buffer else (0, 1)
        inner, length, kinds = _form_of(flow, species.items, depth + 1), low if low == high else None, LIST
    else:
        return None
    return inner and (inner[0], (length, *inner[1]), kinds + inner[2])


def _joined(forms: list[_Form | None]) -> _Form | None:
    known = [each for each in forms if each]
    if len(known) < len(forms) or len({len(each[1]) for each in known}) > 1:
        return None
    axes = zip(*(each[1] for each in known), strict=True)
    return (
        numbers.joined(each[0] for each in known),
        tuple(own[0] if len(set(own)) == 1 else None for own in axes),
        known[0][2],
    )


def _shape_of(flow: Flow, ref: Ref, form: _Form) -> tuple[Extent, ...]:
    """The first item tells the extents that are not known."""
    if None not in form[1]:
        return form[1]  # type: ignore[return-value]
    room = round((_WIDEST / math.prod(filter(None, form[1]))) ** (1 / form[1].count(None)) / 8) or 1
    room = min(max(room, 16), 256)

    def of_first() -> tuple[Any, ...]:
        item, found = sequences.item(flow, ref, 0), []
        for known in form[1]:
            found.append(known or flow.call(len, item))
            item = flow.call(operator.getitem, item, 0) if len(found) < len(form[1]) else None
        return tuple(found)

    shape = control.branch(
        flow,
        scalars.compare(">", sequences.length(flow, ref), 0),
        of_first,
        lambda: tuple(each or 0 for each in form[1]),
    )
    for extent in (each for each, known in zip(shape, form[1], strict=True) if not known):
        message = (
            f"compiled rules make an array of lists that have grown only if those have at most {room} items"
        )
        flow.limit(scalars.compare(">", extent, room), ValueError, message)
    return tuple(
        known or flow.keep(scalars.within(each, 0, room)) for each, known in zip(shape, form[1], strict=True)
    )


@dispatch.on(2)
def _put(flow: Flow, array: Array, index: Any, item: Any) -> None:
    item = arrays.as_number(flow, arrays.present(flow, item))
    if isinstance(item, Choice):
        control.distribute(flow, item, lambda option: _put(flow, array, index, option))
    elif len(array.shape) == 1:
        arrays.store(flow, array, (index,), item)
    else:
        row = array.but(
            shape=array.shape[1:],
            strides=array.strides[1:],
            offset=flow.keep(arrays.address(flow, array, (index,))),
        )
        if isinstance(item, Array) and item.blank:
            flow.check(item.blank.holds, ValueError, UNLIKE_BLANK)
        flow.check(scalars.compare("!=", flow.call(len, item), row.shape[0]), ValueError, _RAGGED)
        if type(item) is tuple:
            for place, each in enumerate(item):
                _put(flow, row, place, each)
        else:
            with flow.repeat(row.shape[:1]) as (step,):
                _put(flow, row, step, flow.call(operator.getitem, item, step))
