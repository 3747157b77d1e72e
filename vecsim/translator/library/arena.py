"""The compiled meanings of what prelude/arena/ builds on."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend import comparing, iteration, subscripts
from vecsim.translator.frontend.arena import dispatch, lists, moving, texts
from vecsim.translator.frontend.calling.registry import Intrinsic, intrinsic, takes_any
from vecsim.translator.frontend.objects import protocols
from vecsim.translator.ir import Scalar
from vecsim.translator.ir.arena import MOST_ITEMS
from vecsim.translator.library.prelude.arena import primitives, strings
from vecsim.translator.library.prelude.arena.lists import List, Sequence
from vecsim.translator.values import constants, control, kinds
from vecsim.translator.values.arena import sequences, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    Choice,
    Maybe,
    Ref,
    Text,
    Variant,
    called,
    is_constant,
    most,
)
from vecsim.translator.values.numeric import arithmetic, arrays, guises, indexing, scalars, tables, unions
from vecsim.translator.values.species import SERIAL

_Function = TypeVar("_Function", bound=Callable[..., Any])
_LAST_CODE = 0x10FFFF


def primitive(*functions: Any) -> Callable[[_Function], _Function]:
    return lambda own: intrinsic(*functions, folds=False)(takes_any(own))


@primitive(Sequence.__len__, strings.String.__len__)
def _length(flow: Flow, ref: Ref) -> Any:
    return sequences.length(flow, ref)


def _place(flow: Flow, ref: Ref, key: Any) -> Any:
    key = arrays.as_number(flow, protocols.as_index(flow, arrays.present(flow, key)))
    return indexing.position(flow, key, sequences.length(flow, ref))


@primitive(Sequence.__getitem__)
@dispatch.on(1)
def _item(flow: Flow, ref: Ref, key: Any) -> Any:
    if isinstance(key, slice):
        return flow.call(ref.kind.sliced, ref, key.start, key.stop, key.step)  # type: ignore[attr-defined]
    return sequences.item(flow, ref, _place(flow, ref, key))


@primitive(List.__setitem__)
@dispatch.on(1)
def _set_item(flow: Flow, ref: Ref, key: Any, value: Any) -> None:
    words.require_own(flow, ref.word)
    if isinstance(key, slice):
        flow.call(List.assign, ref, key.start, key.stop, key.step, value)
    else:
        sequences.put(flow, ref, _place(flow, ref, key), value)


@primitive(List.append)
def _append(flow: Flow, ref: Ref, item: Any, /) -> None:
    words.require_own(flow, ref.word)
    sequences.append(flow, ref, item)


@primitive(List.extend)
@dispatch.on(1)
def _extend(flow: Flow, ref: Ref, items: Any, /) -> None:
    """The length of a list is taken first, as it may be this very one."""
    words.require_own(flow, ref.word)
    if not lists.is_list(items := arrays.present(flow, items)):
        iteration.iterate(flow, items, lambda item: sequences.append(flow, ref, item))
        return
    start, count = sequences.length(flow, ref), sequences.length(flow, items)
    sequences.lengthen(flow, ref, arithmetic.binary(flow, "+", start, count))
    with flow.repeat((count,)) as (index,):
        sequences.put(
            flow, ref, arithmetic.binary(flow, "+", start, index), sequences.item(flow, items, index)
        )


@primitive(primitives.repeated)
def _repeated(flow: Flow, value: Any, count: Any, kind: type = list) -> Ref:
    species = texts.species(flow) if kind is str else sequences.list_species(flow, flow.here(), kind)
    made = sequences.make(flow, species, count := flow.keep(scalars.cast(scalars.largest(count, 0), ir.INT)))
    sequences.fill(flow, made, sequences.length(flow, made), _as_item(flow, made, value))
    return made


def _as_item(flow: Flow, ref: Ref, value: Any) -> Any:
    """A code point's range is known, but is not left to be learnt letter by letter."""
    if ref.kind is not strings.String:
        return value
    return flow.keep(ir.apply(ir.Op.COPY, ir.INT, ir.literal(value, ir.INT), detail=(0, _LAST_CODE)))


@primitive(primitives.growing)
def _growing(flow: Flow) -> Ref:
    return sequences.make(flow, sequences.list_species(flow, flow.here()), 0)


@primitive(primitives.at)
@dispatch.on(0)
def _at(flow: Flow, items: Any, place: Any) -> Any:
    if isinstance(items := arrays.present(flow, items), Ref):
        return sequences.item(flow, items, place)
    return subscripts.get(flow, items, place)


@primitive(primitives.put)
def _put(flow: Flow, ref: Ref, place: Any, value: Any) -> None:
    sequences.put(flow, ref, place, _as_item(flow, ref, value))


@primitive(primitives.lengthen)
def _lengthen(flow: Flow, ref: Ref, count: Any) -> None:
    words.require_own(flow, ref.word)
    sequences.lengthen(flow, ref, count)


@primitive(primitives.shorten)
def _shorten(flow: Flow, ref: Ref, count: Any) -> None:
    words.require_own(flow, ref.word)
    sequences.shorten(flow, ref, flow.keep(scalars.within(count, 0, MOST_ITEMS)))


@intrinsic(primitives.span, folds=False)
def _span(flow: Flow, length: Any, start: Any, stop: Any, step: Any) -> Any:
    given = start, stop, step
    if places := [place for place, end in enumerate(given) if isinstance(end, Maybe)]:
        before, end, after = given[: places[0]], given[places[0]], given[places[0] + 1 :]
        return _for_each(flow, Intrinsic(lambda flow, own: _span(flow, length, *(*before, own, *after))), end)
    start, stop, step = (arrays.as_number(flow, each) for each in given)
    if not isinstance(step, Scalar):
        flow.check(step == 0, ValueError, "slice step cannot be zero")
        return indexing.span(flow, slice(start, stop, step), length)
    step = flow.keep(indexing.integer(flow, step))
    flow.check(scalars.compare("==", step, 0), ValueError, "slice step cannot be zero")
    first, count, _ = control.branch(
        flow,
        scalars.compare(">", step, 0),
        *(functools.partial(indexing.span, flow, slice(start, stop, each), length) for each in (1, -1)),
    )
    size = flow.keep(scalars.largest(arithmetic.absolute(step), 1))
    rounded = arithmetic.binary(flow, "+", count, arithmetic.binary(flow, "-", size, 1))
    return (
        first,
        flow.keep(scalars.within(arithmetic.binary(flow, "//", rounded, size), 0, most(count))),
        step,
    )


@primitive(primitives.within)
def _within(flow: Flow, number: Any, low: int, high: int) -> Any:
    """A damaged snapshot may have any number there, so this makes sure."""
    return scalars.smallest(scalars.largest(scalars.cast(number, ir.INT), low), high)


@primitive(primitives.are_same)
def _are_same(flow: Flow, one: Any, other: Any) -> Any:
    return scalars.cast(comparing.equal_items(flow, one, other), ir.BOOL)


@primitive(primitives.for_each)
def _for_each(flow: Flow, function: Any, value: Any) -> Any:
    def again(own: Any) -> Any:
        return _for_each(flow, function, own)

    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: again(value.value), lambda: again(None))
    if isinstance(value, Choice):
        return control.distribute(flow, value, again)
    if guises.axisless(value):
        raise Refusal("this may be an array with no axes, which is not compiled here; use .item()")
    if isinstance(value, Scalar) and value.type.is_union:
        return unions.each_type(flow, value, lambda own: flow.call(function, own))
    variant = dispatch.by(flow, value, lambda kind: kind) if isinstance(value, Ref) else value
    return (
        control.each(flow, variant, again)
        if isinstance(variant, Variant)
        else flow.call(function, guises.restored(flow, value))
    )


@primitive(primitives.folded)
def _folded(flow: Flow, function: Any, *arguments: Any) -> Any:
    own = tuple(
        constants.as_python(flow, each) if isinstance(each, kinds.List) else each for each in arguments
    )
    if not is_constant(own):
        raise Refusal("this must be a constant", needs_constant=True)
    return scalars.fold(flow, function, *own)


@primitive(primitives.serial)
def _serial(flow: Flow, ref: Any) -> Any:
    if not isinstance(ref, Ref):
        raise Refusal(f"{called(ref)} is hashed by its identity, which compiled rules do not keep")
    field = flow.arena.field(SERIAL, words.WORD)
    for species in words.species_in(flow, ref.species):
        species.notes[SERIAL] = field
    with flow.when(scalars.compare("==", words.load(flow, field, ref.word), 0)):
        words.store(flow, field, words.ask(flow, "serial"), ref.word)
    return scalars.cast(words.load(flow, field, ref.word), ir.INT)


@primitive(primitives.unfix)
def _unfix(flow: Flow, ref: Ref) -> None:
    moving.unfix(flow, ref)
    raise Halt


@primitive(primitives.followed)
def _followed(flow: Flow, pairs: Any) -> Any:
    return constants.followed_dict(flow, dict(pairs))


@primitive(strings.text)
@dispatch.on(0)
def _text(flow: Flow, value: Any) -> Any:
    if isinstance(value := arrays.present(flow, value), Text):
        raise Refusal(value.reason)
    if not texts.is_text(value):
        raise Refusal(f"a string is needed here, not {called(value)}")
    if isinstance(value, Ref):
        return value
    options, index = (value.options, value.index) if isinstance(value, Choice) else ((value,), 0)
    codes = [[ord(letter) for letter in each] for each in options]
    starts = list(itertools.accumulate(map(len, codes), initial=0))[:-1]
    start, count = (flow.keep(tables.look_up(flow, index, each)) for each in (starts, [*map(len, codes)]))
    made, table = (
        sequences.make(flow, texts.species(flow), count),
        arrays.view(flow, (*itertools.chain(*codes), 0)),
    )
    with flow.repeat((count,)) as (place,):
        _put(flow, made, place, arrays.row(flow, table, arithmetic.binary(flow, "+", start, place)))
    return made
