"""The state of rules that have an arena: how an entry opens and closes that, and where attributes start."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.arena import moving
from vecsim.translator.ir import arena
from vecsim.translator.values.arena import pinning, words
from vecsim.translator.values.flow import ASSIGNED, Flow
from vecsim.translator.values.kinds import UNBOUND, Apart, Array, Place, Route
from vecsim.translator.values.numeric import scalars, tables

PERSISTS, UNSTATED = "persists", "has not stated what persists"  # facts


def _places(flow: Flow) -> list[Place]:
    flow.facts.consult(Place)
    return [*flow.arena.pinned]


def begin(flow: Flow, lasts: Callable[[Place], bool], own: Mapping[Place, Any]) -> None:
    """Gives those that outlive an episode what `__init__` left, or each game's `own`."""
    words.ask(flow, "clear")
    _start(flow, [*filter(lasts, _places(flow))], own)
    words.ask(flow, "close", arena.INTERRUPTED)


def enter_reset(flow: Flow, lasts: Callable[[Place], bool]) -> None:
    """Most attributes are assigned before they are read, and need not hold what `__init__` left."""
    moving.follow_unnamed(flow)
    if PERSISTS in flow.facts:
        _open(flow, arena.INTERRUPTED)
    else:
        words.ask(flow, "clear")
    restored = [each for each in _places(flow) if ("outlasts", each) in flow.facts and not lasts(each)]
    _start(flow, restored, {})
    flow.environment[ASSIGNED] -= {*restored}  # The rules have yet to assign them.


def enter(flow: Flow) -> None:
    """The printer has one that only reads return at once, unless the arena is sound."""
    _open(flow, arena.SOUND) if flow.may_change_state else words.ask(flow, "status")


def _open(flow: Flow, least: int) -> None:
    is_lost = scalars.compare("<", words.ask(flow, "status"), least)
    flow.limit(is_lost, MemoryError, arena.NO_ROOM.format("the objects of this game"))
    words.ask(flow, "open")


def _start(flow: Flow, places: list[Place], own: Mapping[Place, Any]) -> None:
    roots = {*flow.arena.roots.values()}
    moving.Builder(flow).make(each for each in places if each in roots)
    for place in (each for each in places if each not in roots):
        value = own.get(place, place.initial)
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]  # Arithmetic turns it into a number, and is the same on either.
        pinning.write(flow, place, moving.own_of(flow, value) if isinstance(value, Array) else value)


def note_first_reads(flow: Flow) -> None:
    """Call it once `reset` has been translated, whether or not it ever returns."""
    for place, site in flow.first_reads.items():
        flow.facts.add(("outlasts", place))
        if _is_lost(flow, place):
            flow.journal.append(Refusal(lost_value(place), site=site))


def leave(flow: Flow) -> None:
    for place in _places(flow) if flow.entry == "reset" else ():
        if place not in flow.environment[ASSIGNED]:
            flow.facts.add(("outlasts", place))
    if flow.entry in ("reset", "step", "resample"):
        words.ask(flow, "close", arena.SOUND)


def _is_lost(flow: Flow, place: Place) -> bool:
    return (
        UNSTATED in flow.facts
        and (tables.is_plain_number(place.initial) or place.initial is UNBOUND)
        and not isinstance(place.route[0][1], Apart)
    )


def lost_value(place: Place) -> str:
    return (
        f"`reset` reads `{place.path}` before it assigns it. In plain Python that is the last "
        "episode's value, but a game's attributes go back to what `__init__` left; set `persistent = "
        f"({place.route[0][1]!r},)` to keep it, or `persistent = ()` to say that nothing lasts"
    )


def make_room(flow: Flow, route: Route, value: Any) -> None:
    """That attribute must also hold a value like this, which comes from outside the rules."""
    for place in [each for each in _places(flow) if each.route == route] if flow.has_arena else ():
        with flow.inside([]):
            flow.arena.pinned[place].writes(flow, moving.Builder(flow, takes_all=True).value(value, place))
