"""What to write in place of a function that is not compiled."""

import functools
from typing import Any

OTHER_RANDOMNESS = (
    "compiled rules draw from the `random` that `reset` and `step` are given, from an Env's own generators "
    "of PCG64 or MT19937, or from `np.random` and `random`, so that a seed decides all"
)
COUNT_STEPS = "count the steps in an attribute"
_BY_FUNCTION: dict[Any, str] = {
    id: "compare with `is`, or number the things yourself",
    functools.cmp_to_key: "give a `key` that returns a tuple",
}


def instead_of(callee: Any) -> str:
    found = [text for function, text in _BY_FUNCTION.items() if function is callee]
    return found[0] if found else "call it in `__init__` or `render`, or write it out in plain Python"
