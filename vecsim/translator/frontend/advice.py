"""What to write in place of a function that is not compiled."""

import collections
import functools
import heapq
from typing import Any

OTHER_RANDOMNESS = (
    "compiled rules draw from the `random` that `reset` and `step` are given, from an Env's own generators "
    "of PCG64 or MT19937, or from `np.random` and `random`, so that a seed decides all"
)
COUNT_STEPS = "count the steps in an attribute"
FIXED_LENGTH = "use a list or an array of the greatest length, and a count of what is in use"

_BY_FUNCTION: dict[Any, str] = {
    **dict.fromkeys((collections.Counter, collections.defaultdict), "count in an array, or use np.bincount"),
    **dict.fromkeys((heapq.heappush, heapq.heappop, heapq.heapify), "use a list, with `min` and `remove`"),
    **dict.fromkeys((hash, id), "number the things yourself"),
    functools.cmp_to_key: "give a `key` that returns a tuple",
}
_BY_OWNER: dict[type, str] = {
    set: "a set that is kept from step to step cannot change, so keep an array of flags",
    collections.deque: f"a deque that is kept from step to step cannot change, so {FIXED_LENGTH}",
}


def instead_of(callee: Any) -> str:
    owner = getattr(callee, "__self__", None)
    found = [text for function, text in _BY_FUNCTION.items() if function is callee]
    found += [text for kind, text in _BY_OWNER.items() if isinstance(owner, kind)]
    return found[0] if found else "call it in `__init__` or `render`, or write it out in plain Python"
