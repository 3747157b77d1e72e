"""The methods of lists and dicts that change them, or that need no loop."""

import functools
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration, operators, subscripts
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.ir import Scalar
from vecsim.translator.values import constants, lists
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, Dict, Items, View, is_constant, most
from vecsim.translator.values.numeric import (
    aliasing,
    arithmetic,
    arrays,
    indexing,
    scalars,
)


@intrinsic("list.append()")
def _append(flow: Flow, target: Any, item: Any, /) -> None:
    lists.extend(flow, operators.growable(flow, target), (item,))


@intrinsic("list.extend()")
def _extend(flow: Flow, target: Any, items: Any, /) -> None:
    operators.extended(flow, operators.growable(flow, target), items)


@intrinsic("list.clear()")
def _clear(flow: Flow, target: Any) -> None:
    aliasing.may_write(flow, operators.growable(flow, target).identity)
    flow.environment[target] = 0 if target.stored else ()


@intrinsic("list.pop()")
def _pop(flow: Flow, target: Any, index: Any = -1, /) -> Any:
    aliasing.may_write(flow, operators.growable(flow, target).identity)
    if isinstance(held := arrays.contents(flow, target), Items):
        if isinstance(index, Scalar):
            lists.needs_storing(flow, target, held, len(held))
        items = list(held)
        item = scalars.fold(flow, items.pop, -1 if isinstance(index, Scalar) else index)
        flow.environment[target] = tuple(items)
        return item
    scalars.require_fit(flow, index := flow.keep(indexing.integer(flow, index)), ir.INT64)
    place = indexing.position(flow, index, held.shape[0], "pop index {} is out of range")
    item = arrays.row(flow, held, place)
    if isinstance(item, Array):  # the next append would write over it
        item = arrays.copy(flow, item, kinds=item.kinds)
    length = flow.keep(
        scalars.within(arithmetic.binary(flow, "-", held.shape[0], 1), 0, max(0, most(held.shape[0]) - 1))
    )
    if isinstance(index, Scalar) or index != -1:
        with flow.repeat((scalars.largest(arithmetic.binary(flow, "-", length, place), 0),)) as (step,):
            here = flow.keep(arithmetic.binary(flow, "+", place, step))
            arrays.put(flow, held, here, arrays.row(flow, held, arithmetic.binary(flow, "+", here, 1)))
    if len(held.shape) > 1:
        lists.outdate_rows(flow, held)
    flow.environment[target] = length
    return item


@intrinsic("dict.get()")
def _get(flow: Flow, mapping: Any, key: Any, default: Any = None, /) -> Any:
    return subscripts.look_up(flow, mapping, key, default)


@intrinsic("dict.pop()")
def _pop_entry(flow: Flow, mapping: Any, key: Any, *default: Any) -> Any:
    if len(default) > 1:
        raise Refusal("`pop` takes a key, and perhaps a default")
    if not isinstance(mapping, Dict) or not is_constant(key):
        raise Refusal(
            "compiled rules can remove only a constant key from a dict that they made; assign None", True
        )
    value = subscripts.look_up(flow, mapping, key, *default)
    constants.rewrite(
        flow, mapping, {own: item for own, item in flow.environment[mapping].items() if own != key}
    )
    return value


def _view(part: str, flow: Flow, mapping: Any, /) -> Any:
    first = constants.entries(flow, mapping)
    if not isinstance(mapping, Dict) and is_constant(tuple(first.values())):
        return tuple(getattr(first, part)())  # If the rules assign an entry, another round follows.

    def item(index: Any) -> Any:
        if [*(entries := constants.entries(flow, mapping))] != [*first]:
            raise Refusal(f"this dict's keys have changed since `.{part}()` was called; make a list of it")
        return iteration.pick(flow, tuple(getattr(entries, part)()), index)

    return View(len(first), item, unrolls=True)


for _part in ("keys", "values", "items"):
    intrinsic(f"dict.{_part}()")(functools.partial(_view, _part))


@intrinsic("dict.update()")
def _update(flow: Flow, mapping: Any, other: Any = (), /, **named: Any) -> None:
    for key, value in constants.entries(flow, flow.call(dict, other, **named)).items():
        subscripts.put(flow, mapping, key, value)
