"""Works out both sides of `and` and `or` where that is safe and cheap, since a branch costs a warp more."""

from vecsim.translator import ir
from vecsim.translator.ir import Op, Scalar, Storage, Variable, intervals

_EAGER = {Op.BOTH: Op.AND, Op.EITHER: Op.OR}
_DEAR = {Op.DIVIDE, Op.FLOOR_DIVIDE, Op.MODULO, Op.POWER, Op.MATH, Op.STORE}  # Some of them might also trap.


def speculate(entry: ir.Function) -> None:
    everything = ir.everything([entry])
    counters = {each.target for each in everything if isinstance(each, ir.Loop) and each.is_unrolled}
    for part in ir.parts([value for each in everything for value in each.reads]):
        if part.op in _EAGER and _reads_an_array(part.operands[1]):
            second = _unguarded(part.operands[1])
            if all(_is_safe(each, counters) for each in ir.parts([second])):
                part.op, part.operands = _EAGER[part.op], (part.operands[0], second)


def _reads_an_array(value: Scalar) -> bool:
    return any(isinstance(leaf, Storage) for leaf in ir.leaves([value]))


def _unguarded(value: Scalar) -> Scalar:
    """Gives it with the ranges that hold whatever the conditions around it."""
    if not value.depth:
        return value
    return ir.apply(value.op, value.type, *map(_unguarded, value.operands), detail=value.detail)


def _is_safe(value: Scalar, counters: set[Variable]) -> bool:
    """A load is if its index is arithmetic on counters alone, and is in range."""
    if value.op is not Op.LOAD:
        return value.op not in _DEAR and (value.type.kind == "f" or not intervals.is_huge(value.ends))
    array, index, *more = value.operands
    is_assumed = any(
        part.op is Op.FROM_FRONT or (part.op is Op.COPY and part.detail) for part in ir.parts([index])
    )
    return (
        not (more or is_assumed)
        and counters >= {*ir.leaves([index])}
        and 0 <= index.low <= index.high < array.size
    )
