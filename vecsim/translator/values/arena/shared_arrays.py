"""Arrays that a slot holds. They lie in the arena, so that two names may lead to one."""

from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Variable
from vecsim.translator.values import escaping
from vecsim.translator.values.arena import slots, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, Identity, Ref, called, is_ndarray, strides_for
from vecsim.translator.values.numeric import arrays

_LARGEST_COPIED = 64  # values of a constant array. A slot holds a larger one as a constant.


def is_copied(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "biuf"
        and value.ndim > 0
        and value.size <= _LARGEST_COPIED
    )


def in_arena(flow: Flow, value: Any) -> Array:
    """One that the rules made will be made there from the next round on. A constant is copied."""
    if (array := arrays.view(flow, value)).owner is not None:
        return array
    if not is_ndarray(array):
        raise Refusal(f"an object cannot hold {called(array)} that a parameter has; call `list` on it")
    copy = arrays.allocate_in_arena(flow, array.type, array.shape)
    arrays.fill(flow, copy, array, is_new=True)
    return _standing_for(flow, copy, array)


def as_if_settled(flow: Flow, value: Any) -> Array:
    """Gives the form of what `in_arena` would, and emits nothing."""
    if (array := arrays.view(flow, value)).owner is not None:
        return array
    species = arrays.species_for(flow, array.type)
    owner = Ref(Variable(words.WORD), (species,))
    copy = Array(species.items, array.shape, strides_for(array.shape), array.kinds, Identity(), owner=owner)
    return _standing_for(flow, copy, array)


def _standing_for(flow: Flow, copy: Array, original: Array) -> Array:
    for origin in original.identity.origins:
        if origin.site:
            escaping.escape_from(flow, origin)
        else:
            copy.identity.is_shared = True
            if origin.constant is not None and id(origin.constant) not in flow.arena.copied:
                flow.arena.copied[id(origin.constant)] = origin.constant
                flow.facts.revise(Identity)
    return copy.but(blank=original.blank)


@slots.settled.register
def _(value: Array, flow: Flow) -> Array:
    return in_arena(flow, value)


@slots.settled.register(np.ndarray)
def _(value: Any, flow: Flow) -> Any:
    return in_arena(flow, value) if is_copied(value) or flow.heap.origin(value).site else value
