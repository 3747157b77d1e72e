"""Lists, dicts and arrays cost nothing while the translator can follow them. The others move to the arena.

Each function here only teaches the next round, and does nothing for rules that have no arena.
"""

import ast
import collections
import contextlib
import enum
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.source.copying import attributes_of
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import is_frozen, root_of
from vecsim.translator.values.kinds import Array, Dict, List, Origin, Place, are_numbers
from vecsim.translator.values.species import Role

CONTAINERS = (list, dict, set, collections.deque, np.ndarray)
MOVED, HOLDS_MOVED = "has moved in", "holds what has moved in"  # facts of what `__init__` left, by its id
_LARGEST_MOVED_ALONG = 4096  # values of an array that moves only because its list does


def escape(flow: Flow, value: Any, is_hashed: bool = False) -> None:
    """With `is_hashed`, a dict's keys may change."""
    if not flow.has_arena:
        return
    if isinstance(value, Dict):
        for each in (value, *value.twins):
            if not isinstance(each, Dict):
                move_in(flow, each)
            elif each.site:
                flow.facts.add(("escapes", each.site))
                flow.facts.add(("hashed" if is_hashed else "escapes", each.site))
    elif isinstance(value, List | Array):
        for origin in value.identity.origins:
            escape_from(flow, origin)
    elif isinstance(value, CONTAINERS):
        move_in(flow, value)


def escape_from(flow: Flow, origin: Origin) -> None:
    if origin.site:
        flow.facts.add(("escapes", origin.site))
    elif origin.constant is not None:
        move_in(flow, origin.constant)


@contextlib.contextmanager
def if_refused(flow: Flow, container: Any) -> Iterator[None]:
    """What cannot be done to a container that the translator follows may be done to one in the arena."""
    start = len(flow.journal)
    try:
        yield
    except Refusal:
        escape(flow, container, is_hashed=True)
        raise
    finally:
        if flow.has_arena and any(isinstance(each, Refusal) for each in flow.journal[start:]):
            escape(flow, container, is_hashed=True)


def has_moved(flow: Flow, value: Any) -> bool:
    return flow.has_arena and (
        (MOVED, id(root_of(value))) in flow.facts or (HOLDS_MOVED, id(value)) in flow.facts
    )


def leads_to_moved(flow: Flow, value: Any) -> bool:
    seen, waiting = set(), [value]
    while waiting:
        if id(each := waiting.pop()) not in seen:
            seen.add(id(each))
            if has_moved(flow, each):
                return True
            waiting += (
                parts_of(each)
                if isinstance(each, (*CONTAINERS, tuple)) or flow.heap.is_plain_object(each)
                else ()
            )
    return False


def move_in(flow: Flow, value: Any) -> None:
    """Each game gets its own of a container that `__init__` left, with all that is in it."""
    if not flow.has_arena or not flow.heap.holders_of(value := root_of(value)):
        return
    waiting, moved = [value], {}
    while waiting:
        if id(each := waiting.pop()) in moved or (MOVED, id(each)) in flow.facts:
            continue
        moved[id(each)] = each
        flow.facts.add((HOLDS_MOVED if isinstance(each, tuple) else MOVED, id(each)))
        waiting += (root_of(part) for part in parts_of(each) if _moves_along(flow, part, each))
        waiting += (
            holder
            for holder in flow.heap.holders_of(each)
            if type(holder) is list or isinstance(holder, tuple)
        )
    for place in [each for each in flow.arena.pinned if id(flow.heap.owner_of(each)) in moved]:
        del flow.arena.pinned[place]
        flow.facts.revise(place, Place)
    for species in flow.arena.species.values():
        if species.role is Role.CONSTANT and id(root_of(species.kind)) in moved:
            species.is_void = True
            flow.facts.revise(species)


def parts_of(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray | itertools.count):
        return []
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, (*CONTAINERS, tuple)):
        return [] if are_numbers(value) else [*value]
    return [*attributes_of(value).values()]


def _moves_along(flow: Flow, part: Any, whole: Any) -> bool:
    """An object moves with a container, so that choosing one takes no dispatch, but not with an object."""
    if isinstance(part, np.ndarray):
        return part.ndim > 0 and part.dtype.kind in "biuf" and root_of(part).size <= _LARGEST_MOVED_ALONG
    if isinstance(part, tuple):
        return any(_moves_along(flow, each, whole) for each in parts_of(part))
    if isinstance(part, CONTAINERS):
        return type(part).__module__ in ("builtins", "collections")
    is_plain = (
        flow.heap.is_plain_object(part) and not is_frozen(type(part)) and not isinstance(part, enum.Enum)
    )
    return is_plain and isinstance(whole, (*CONTAINERS, tuple))


def numbers_of(counter: "itertools.count[Any]") -> tuple[Any, ...]:
    """Gives its next value and its step, which only its text tells."""
    return (*ast.literal_eval(repr(counter).removeprefix("count")[:-1] + ",)"), 1)[:2]
