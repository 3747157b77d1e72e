"""Drops the checks, branches and conversions that the ranges show to be needless."""

from collections import Counter
from collections.abc import Mapping

from vecsim.translator import ir
from vecsim.translator.analysis.ranges import Ranges
from vecsim.translator.ir import Leaf, Op, Scalar, intervals
from vecsim.translator.ir.intervals import Range
from vecsim.translator.types.numbers import STORED


def fold(entries: list[ir.Function], asked: Mapping[Leaf, Range], lifetime: int) -> dict[Leaf, Range]:
    """Gives the values that each member of the state accepts."""
    _define_phis(entries)
    ranges = Ranges(entries, asked, lifetime)
    ranges.annotate(_simplified)
    return ranges.accepted


def _define_phis(entries: list[ir.Function]) -> None:
    """A phi whose branch has become an expression is assigned once, like any temporary."""
    everything = ir.everything(entries)
    assignments = [each for each in everything if isinstance(each, ir.Assign)]
    writes = Counter(each.target for each in assignments)
    calls = [each for each in everything if isinstance(each, ir.Call)]
    shared = {result for call in calls for result in call.function.results}
    shared |= {each.target for call in calls for each in call.arguments if isinstance(each, ir.Assign)}
    for statement in assignments:
        target = statement.target
        if writes[target] == 1 and not target.is_external and target not in shared:
            target.definition = statement.value


def _simplified(value: Scalar) -> Scalar:
    """Its operands have been simplified."""
    op, operands = value.op, value.operands
    if value.type.kind != "f" and value.low == value.high and op not in (Op.DRAW, Op.ARENA):
        return value if intervals.is_huge(value.ends) else ir.literal(value.low, value.type)
    same = None
    if op is Op.SELECT:
        truth, one, other = operands
        if truth.low == truth.high or ir.bare(one) is ir.bare(other):
            same = ir.bare(one) if truth.low != truth.high else one if truth.low else other
    elif op in (Op.BOTH, Op.EITHER):
        same = next((one for one, other in (operands, operands[::-1]) if other.low == other.high), None)
    elif op is Op.LOAD or any(each.type.kind == "f" for each in (value, *operands)) or not operands:
        return value
    elif op is Op.COPY or _changes_nothing(op, operands[0], value):
        same = operands[0]
    if same is None:
        return value
    return Scalar(value.type, Op.COPY, (ir.bare(same),), value.detail if op is Op.COPY else None, value.ends)


def _changes_nothing(op: Op, operand: Scalar, result: Scalar) -> bool:
    if op in (Op.FROM_FRONT, Op.ABSOLUTE):
        return bool(operand.low >= 0)
    if op is Op.STORE:
        return intervals.is_within(operand.ends, STORED)
    return op is Op.CONVERT and result.type.holds(*operand.ends)
