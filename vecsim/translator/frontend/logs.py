"""An Env's containers that the rules only ever add to. Nothing in the rules can miss them, so they go."""

import collections
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.values import constants, merging
from vecsim.translator.values.facts import IS_ENV, Facts
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import member_of
from vecsim.translator.values.kinds import UNBOUND, Dict, List, Place, Record, Ref, Text, Unbound

KEEPS_ALL = "keeps all logs"  # a fact, as `render` may read any
ADDING = ("append", "appendleft", "extend", "add", "clear")
_CONTAINERS = (list, collections.deque, set, dict)


def is_dropped(facts: Facts, place: Place) -> bool:
    return ("log", place) in facts and ("read log", place) not in facts


def drops(flow: Flow, owner: Any, name: str) -> bool:
    """Call it where a statement adds to that attribute."""
    place = flow.heap.place(owner, name) if IS_ENV in flow.facts else None
    if (
        not place
        or ("read log", place) in flow.facts
        or ("keep", name) in flow.facts
        or KEEPS_ALL in flow.facts
        or type(member_of(type(owner), name)) not in (Unbound, *_CONTAINERS)
    ):
        return False
    if ("log", place) not in flow.facts:
        if not _is_plain(flow, place):
            return False
        _take_for_log(flow, place)
    return True


def _take_for_log(flow: Flow, place: Place) -> None:
    if ("log", place) not in flow.facts:
        flow.facts.add(("log", place))
        flow.facts.state.pop(place, None)
        if flow.has_arena:
            flow.arena.pinned.pop(place, None)
        flow.facts.revise(place)


def drops_entry(flow: Flow, owner: Any, name: str) -> bool:
    """Call it where a statement assigns an entry of that attribute. A dict that starts empty may be a log."""
    place = flow.heap.place(owner, name) if IS_ENV in flow.facts else None
    held = place and flow.environment.get(place, place.initial)
    is_empty = isinstance(held, Dict | dict) and not constants.first_keys(flow, held)
    return (is_empty or ("log", place) in flow.facts) and drops(flow, owner, name)


def note_read(flow: Flow, place: Place) -> None:
    if ("log", place) in flow.facts:
        flow.facts.add(("read log", place))


def swallows(flow: Flow, place: Place, value: Any) -> bool:
    """Says whether an assignment to the attribute is dropped too. Another name could read the container."""
    if is_dropped(flow.facts, place) and any(_holds(each, value) for each in flow.environment.values()):
        note_read(flow, place)
    return is_dropped(flow.facts, place)


def _holds(value: Any, container: Any) -> bool:
    is_it = value is container and isinstance(value, List | Dict | Record | Ref)
    return is_it or any(_holds(part, container) for part in merging.parts_of(value))


def _is_plain(flow: Flow, place: Place) -> bool:
    """A class of the user's may do anything in its `append`."""
    first = flow.heap.real(place.initial)
    if type(first) in _CONTAINERS:
        return not (flow.heap.origin(first).is_shared if type(first) is list else flow.heap.is_shared(first))
    return (first is None or first is UNBOUND) and ("made container", place) in flow.facts


def note_assigned(flow: Flow, place: Place, value: Any) -> None:
    if IS_ENV not in flow.facts:
        return
    if isinstance(value, Text) and not flow.has_arena:  # It too can only go unread.
        if KEEPS_ALL in flow.facts or ("keep", place.route[-1][1]) in flow.facts:
            raise Refusal(value.reason)
        _take_for_log(flow, place)
    if isinstance(value, List | Dict) or (
        isinstance(value, Record | Ref) and flow.call(type, value) in _CONTAINERS
    ):
        flow.facts.add(("made container", place))
