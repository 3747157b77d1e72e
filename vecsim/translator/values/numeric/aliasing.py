"""Which of Python's arrays and lists a value may be, and what a write into one does to the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.values import escaping
from vecsim.translator.values.arena import words
from vecsim.translator.values.flow import STALE, Flow
from vecsim.translator.values.kinds import (
    Array,
    Dict,
    Identity,
    List,
    Maybe,
    Origin,
    are_numbers,
)
from vecsim.translator.values.numeric import guises

_SHARED = "this is a constant that all games share, so the rules cannot write into it; take a .copy()"
_SHARED_OR_DOUBTED = (
    "this is a constant that all games share, or one of two deep copies that Python may have made one array, "
    "so the rules cannot write into it; take a .copy()"
)


def origins_of(flow: Flow, value: Any) -> Iterator[Origin]:
    """Of all the arrays and lists in it."""
    if isinstance(value, Array | List):
        yield from value.identity.origins
    elif isinstance(value, np.ndarray | list):
        yield flow.heap.origin(value)
    if isinstance(value, List) and not value.stored:
        value = flow.environment[value]
    if isinstance(value, Maybe):
        value = (value.value,)
    if isinstance(value, Dict):
        value = tuple(flow.environment.get(value, {}).values())
    if isinstance(value, (tuple, list)) and not are_numbers(value):
        for item in value:
            yield from origins_of(flow, item)


def require_fresh(flow: Flow, identity: Identity) -> None:
    if flow.watches:
        flow.see(*identity.origins)
    if identity in flow.environment[STALE] or identity.whole in flow.environment[STALE]:
        for origin in identity.origins if flow.has_arena else ():
            escaping.escape_from(flow, origin)
        raise Refusal(
            "this may be the very array or list that was changed under another name, which compiled rules "
            "cannot follow; take a .copy(), or keep such arrays as the rows of one and index that"
        )


def may_write(flow: Flow, identity: Identity) -> bool:
    """Call it before a write in place. It says no to a constant, which the next round will put in memory."""
    require_fresh(flow, identity)
    if identity.is_read_only:
        raise Refusal("NumPy makes this view read-only; take a .copy(), or write into the array itself")
    if identity.whole is not identity and identity.whole.has_shared_rows:
        raise Refusal(
            "this row may stand in its list more than once, or elsewhere too; put copies into the list"
        )
    guises.require_no_view(flow, identity)
    if flow.has_arena:
        _require_own(flow, identity)
    for origin in identity.origins:
        origin.writes += 1
        if origin.is_shared:
            raise Refusal(
                "`__init__` left this same array or list in two places; give each a copy of its own"
            )
        if place := origin.place:
            flow.change(place)
            flow.facts.add(("written", place))
            if origin.is_constant and flow.facts.state[place] is not None:
                flow.facts.add(("first value written", place))
        elif origin.key:
            flow.facts.add(("written", origin.key))
        elif origin.is_constant:
            raise Refusal(_SHARED)
    others = {
        holder
        for origin in identity.origins
        for holder in origin.holders
        if holder.whole is not identity.whole
    }
    flow.environment[STALE] |= others
    return not any(origin.is_constant for origin in identity.origins)


def _require_own(flow: Flow, identity: Identity) -> None:
    """What `__init__` left moves into the arena once it is written, as does what may be a copy of that."""
    if identity.is_shared is not False:
        flow.facts.consult(Identity)
        for each in [*flow.arena.copied.values()]:
            escaping.move_in(flow, each)
        flow.limit(identity.is_shared, ValueError, _SHARED_OR_DOUBTED)
    if identity.owner is not None:
        words.require_own(flow, identity.owner)
    if left := [
        each for each in identity.origins if each.is_constant and flow.heap.holders_of(each.constant)
    ]:
        for origin in left:
            escaping.move_in(flow, origin.constant)
        raise Refusal(_SHARED)
