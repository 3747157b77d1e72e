"""Works out both sides of `and` and `or` where that is safe and cheap, since a branch costs a warp more."""

import re

from vecsim.translator import ir
from vecsim.translator.ir import Body, Scalar, Storage, Variable
from vecsim.translator.passes.pruning import parts

_EAGER = {"{} && {}": "{} & {}", "{} || {}": "{} | {}"}
_DEAR = re.compile(r"[/%]|math::(?!abs)|py::(power|modulo|floor_divide)")  # some of them might also trap


def speculate(body: Body) -> None:
    everything = list(ir.statements(body))
    counters = {each.target for each in everything if isinstance(each, ir.Loop) and each.is_unrolled}
    for part in parts([value for each in everything for value in each.reads]):
        if part.form in _EAGER and isinstance(second := part.operands[1], Scalar):
            inner = list(parts([second]))
            loads = [each for each in inner if each.operands and isinstance(each.operands[0], Storage)]
            if (
                loads
                and all(_is_safe(load, counters) for load in loads)
                and not any(_DEAR.search(each.form) for each in inner if each.operands)
            ):
                eager = Scalar(ir.INT, _EAGER[part.form], part.operands)
                part.form, part.operands = "bool({})", (eager,)


def _is_safe(load: Scalar, counters: set[Variable]) -> bool:
    """Whether it is in range whatever the conditions around it: its index is arithmetic on counters alone."""
    array, index = load.operands
    assert isinstance(array, Storage)
    assert isinstance(index, Scalar)
    is_plain = all(
        part in counters or (not isinstance(part, Variable) and part.form != "{}") for part in parts([index])
    )
    return (
        is_plain
        and not any(isinstance(leaf, Storage) for leaf in ir.leaves([index]))
        and 0 <= index.low <= index.high < array.size
    )
