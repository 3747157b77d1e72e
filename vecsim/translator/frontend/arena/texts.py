"""Strings that are put together during play. The prelude has their methods."""

import math
from collections.abc import Callable
from typing import Any

from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.values.arena import sequences
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Choice, Ref, Text, Variant, is_constant
from vecsim.translator.values.species import MODELS, Species, real_class

_MOST_SPELLED = 16  # constants that one operation may choose from, before it builds a string instead
_MOST_CHANGES = 3  # of their number from round to round, as where a string grows at each step


def species(flow: Flow) -> Species:
    return sequences.list_species(flow, None, str)


def is_text(value: Any) -> bool:
    if isinstance(value, Choice | Variant):
        return all(map(is_text, value.options))
    return isinstance(value, str | Text) or (isinstance(value, Ref) and real_class(value.kind) is str)


def are_many(flow: Flow, *operands: Any) -> bool:
    """Says whether an operation on these would give too many constants to keep apart."""
    if not flow.has_arena or not any(map(is_text, operands)) or is_constant(operands):
        return False
    count = math.prod(len(each.options) for each in operands if isinstance(each, Choice))
    seen = flow.heap.remembered((Text, flow.here()), set)
    seen.add(count)
    return (
        count > _MOST_SPELLED
        or len(seen) > _MOST_CHANGES
        or not all(is_constant(each) or isinstance(each, Choice) for each in operands)
    )


def built(flow: Flow, name: str, *arguments: Any, **keywords: Any) -> Any:
    """Calls a static method of the model. What that cannot spell is good only for printing."""
    if not flow.has_arena or flow.is_mute:
        return Text()
    return unless_refused(flow, lambda: flow.call(getattr(MODELS[str], name), *arguments, **keywords), Text)


def unless_refused(flow: Flow, work: Callable[[], Any], otherwise: Callable[[str], Any]) -> Any:
    """If it is refused, it leaves no trace, and `otherwise` gets the reason."""
    environment, start, emitted = dict(flow.environment), len(flow.journal), len(flow.body)
    try:
        value = work()
    except Refusal as refusal:
        flow.journal.append(refusal)
    except Halt:
        if not any(isinstance(each, Refusal) for each in flow.journal[start:]):
            raise
    if not (refusals := [each for each in flow.journal[start:] if isinstance(each, Refusal)]):
        return value
    flow.environment, flow.journal[start:], flow.body[emitted:] = environment, [], []
    return otherwise(f"{refusals[0].message} ({refusals[0].site})")
