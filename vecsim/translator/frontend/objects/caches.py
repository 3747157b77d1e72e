"""Functions whose results Python remembers. What does not depend on the state is the same in every game."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.objects import protocols
from vecsim.translator.values import constants, merging
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Array, Dict, List, Origin, Unusable

_SEALED = Unusable(
    "a function with a cache would remember this attribute, which changes; pass it in, or drop the cache"
)


@contextlib.contextmanager
def _without_state(flow: Flow) -> Iterator[None]:
    before, may_change_state, places = flow.environment, flow.may_change_state, constants.changing(flow)
    flow.environment, flow.may_change_state = before | dict.fromkeys(places, _SEALED), False
    try:
        yield
    finally:
        flow.may_change_state = may_change_state
        flow.environment = {key: held for key, held in flow.environment.items() if key not in places}
        flow.environment |= {place: before[place] for place in places if place in before}


def call(flow: Flow, cached: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Of a function under `functools.cache` or `lru_cache`."""
    with _without_state(flow):
        result = flow.call(cached.__wrapped__, *arguments, **keywords)
    if _is_sealed(flow, result):
        raise Refusal(_SEALED.reason)
    if isinstance(result, Array | List):  # a later call would give the very same one
        result.identity.include([Origin(is_constant=True)])
    return result


def constant(flow: Flow, key: Hashable, function: Callable[..., Any], *arguments: Any) -> Any:
    """What Python gives for the call, or UNBOUND if that may depend on the game."""
    before, start, results = flow.environment, len(flow.journal), []
    body: ir.Body = []
    with contextlib.suppress(Refusal), flow.inside(body), _without_state(flow):
        results.append(_is_sealed(flow, flow.call(function, *arguments)))
    is_refused = any(isinstance(entry, Refusal) for entry in flow.journal[start:])
    flow.environment, flow.journal[start:] = before, []
    if is_refused or results != [False]:
        return UNBOUND
    try:
        return flow.heap.remembered(key, functools.partial(function, *arguments))
    except tuple(protocols.raised(body)):  # it is raised only if the game gets here
        return UNBOUND


def _is_sealed(flow: Flow, value: Any) -> bool:
    held = flow.environment.get(value) if isinstance(value, List | Dict) else value
    return held is _SEALED or any(_is_sealed(flow, part) for part in merging.parts_of(held))
