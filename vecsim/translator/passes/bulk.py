"""Spares the work on whole arrays that NumPy's style is full of: fills, copies, and floats that are flags."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

from vecsim.translator import ir
from vecsim.translator.analysis import sweeps
from vecsim.translator.ir import Body, Home, Leaf, Op, Scalar, Statement, Storage, Variable, literal
from vecsim.translator.ir.operations import COMPARISONS
from vecsim.translator.stack import deep
from vecsim.translator.types.numbers import BOOL, INT, INT8

_SHORT = 4  # rounds of a loop


def flatten(entry: ir.Function) -> None:
    """A loop over rows and columns becomes one loop, if it goes through each of its arrays evenly."""
    for outer in reversed(ir.everything([entry])):
        match outer:
            case ir.Loop(row, Scalar() as rows, [ir.Loop(column, Scalar() as columns, body) as inner]):
                is_fixed = rows.low == rows.high and columns.low == columns.high
                if is_fixed and rows.low * columns.low > sweeps.FEW:
                    counter = Variable(INT, "", (0, rows.low * columns.low - 1))
                    if _reindexed(body, row, column, columns.low, counter):
                        outer.target, outer.count = counter, literal(rows.low * columns.low, INT)
                        outer.body = inner.body


def _reindexed(body: Body, row: Variable, column: Variable, columns: int, counter: Variable) -> bool:
    everything = list(ir.statements(body))
    if not all(isinstance(each, ir.Assign | ir.Store | ir.If | ir.Declare) for each in everything):
        return False
    reads = [value for each in everything for value in each.reads]
    places = [each.index for each in everything if isinstance(each, ir.Store)]
    places += [part.operands[1] for part in ir.parts(reads) if part.op is Op.LOAD and len(part.operands) == 2]
    changes, mentions = {}, 0
    for place in places:
        if (
            (terms := sweeps.linear(place))
            and (step := terms.pop(column, 0)) * columns == terms.pop(row, 0)
            and step
        ):
            mentions += sum(leaf is row or leaf is column for leaf in ir.leaves([place]))
            changes[place] = _expression(terms | {counter: step}, place.ends)
    if mentions != sum(leaf is row or leaf is column for leaf in ir.leaves(reads)):
        return False
    ir.substitute(body, changes)
    return True


def _expression(terms: sweeps.Linear, ends: tuple[int, int]) -> Scalar:
    total, *others = (
        literal(factor, INT)
        if key is None
        else key
        if factor == 1
        else ir.apply(Op.MULTIPLY, INT, key, literal(factor, INT))
        for key, factor in terms.items()
        if factor
    )
    for term in others:
        total = ir.apply(Op.ADD, INT, total, term)
    return Scalar(INT, Op.COPY, (total,), None, ends)


def straighten(entry: ir.Function) -> None:
    """A loop over a very short list gets a constant count and an `if`, so that it can be unrolled.

    A CPU's compiler would otherwise vectorise it, and each load would wait for the stores that it spans.
    """
    for loop in ir.everything([entry]):
        if (
            isinstance(loop, ir.Loop)
            and (count := loop.count) is not None
            and count.low < count.high <= _SHORT
        ):
            loop.count = literal(count.high, INT)
            loop.body = [ir.If(Scalar(BOOL, Op.LESS, (loop.target, count)), loop.body, site=loop.site)]


def forward(entry: ir.Function, outputs: Collection[Leaf]) -> None:
    """An array that is made only to be copied is made in the copy's place.

    An exception leaves that half made, so of the state only `outputs`, which the rules never read, qualify.
    """
    if ir.functions([entry]) != [entry]:
        return
    for body in ir.bodies(entry.body):
        for copy in list(body):
            match sweeps.whole(copy):
                case Storage() as target, Storage(home=Home.LOCAL) as source:
                    if (target.home is Home.LOCAL or target in outputs) and target.type == source.type:
                        _forward(entry, body, copy, source, target)


def _forward(entry: ir.Function, body: Body, copy: Statement, source: Storage, target: Storage) -> None:
    end = body.index(copy)
    births = [place for place, each in enumerate(body[:end]) if _declares(each, source)]
    if not births:
        return
    making = body[births[0] : end]
    within = _mentions([*making, copy])
    if within[target] != 1 or within[source] != _mentions(entry.body)[source] or _may_leave(making):
        return
    ir.substitute(making, {source: target})
    for each in ir.statements(making):
        if isinstance(each, ir.Store | ir.Declare) and each.target is source:
            each.target = target
    for own in ir.bodies(body)[1:] if target.is_external else ():
        own[:] = [each for each in own if not _declares(each, target)]
    kept = [each for each in making[1:] if not _declares(each, target)]
    body[births[0] : end + 1] = [*making[: not target.is_external], *kept]


def _declares(statement: Statement, array: Storage) -> bool:
    return isinstance(statement, ir.Declare) and statement.target is array


def _mentions(body: Body) -> Counter[Leaf]:
    everything = list(ir.statements(body))
    stored = (each.target for each in everything if isinstance(each, ir.Store))
    return Counter([*stored, *ir.leaves([value for each in everything for value in each.reads])])


@deep
def _may_leave(body: Body, labels: tuple[object, ...] = (), is_in_loop: bool = False) -> bool:
    for each in body:
        if isinstance(each, ir.Jump):
            return (
                each.label not in labels
                if isinstance(each, ir.Exit)
                else isinstance(each, ir.Return) or not is_in_loop
            )
        own = (*labels, each.label) if isinstance(each, ir.Block) else labels
        if any(_may_leave(inner, own, is_in_loop or isinstance(each, ir.Loop)) for inner in each.bodies):
            return True
    return False


def pack_floats(entries: list[ir.Function], unknown: Collection[Leaf]) -> list[Storage]:
    """Arrays of floats that only ever get small whole numbers, as `np.zeros` boards do, become bytes.

    Those that are `unknown` may be given any value from outside. It gives the arrays that it has changed.
    """
    everything = ir.everything(entries)
    writes = [
        each for each in everything if isinstance(each, ir.Assign | ir.Store) and each.target.type.kind == "f"
    ]
    small = {
        each.target
        for each in writes
        if each.target.home in (Home.LOCAL, Home.STATE) and not each.target.type.is_union
        if each.target not in unknown and (isinstance(each.target, Storage) or not each.target.is_external)
    }
    while doubtful := {
        each.target for each in writes if each.target in small and not _is_small(each.value, small)
    }:
        small -= doubtful
    arrays = {each: each.type for each in small if isinstance(each, Storage) and each.size > sweeps.FEW}
    for array in arrays:
        array.type, array.bounds = INT8, INT8.range

    def packed(value: Scalar) -> Scalar:
        if not value.depth:
            return value
        operands = tuple(each if isinstance(each, Storage) else packed(each) for each in value.operands)
        if value.op is Op.LOAD and (kind := arrays.get(value.operands[0])):
            return Scalar(kind, Op.CONVERT, (ir.apply(Op.LOAD, INT8, *operands),))
        if value.op in COMPARISONS and operands != value.operands:
            sides = [_as_int(each) for each in operands]
            if all(each.type.kind != "f" for each in sides):
                return ir.apply(value.op, value.type, *sides)
        return value if operands == value.operands else value.but(operands)

    for each in everything if arrays else ():
        each.rewrite(packed)
    for each in writes:
        if each.target in arrays:
            value = _as_int(each.value)
            each.value = Scalar(INT8, Op.CONVERT, (value,)) if value.type.kind == "f" else value
    return [*arrays]


def _is_small(value: Scalar, small: set[Leaf]) -> bool:
    if value.op is Op.CONSTANT:
        number = value.detail
        return number in range(-128, 128) and bool(number or math.copysign(1, number) > 0)
    if value.type.kind != "f":
        return INT8.holds(*value.ends)
    if value.op in (Op.COPY, Op.CONVERT, Op.SELECT):
        return all(_is_small(each, small) for each in value.operands[value.op is Op.SELECT :])
    leaf = value.operands[0] if value.op is Op.LOAD else value
    if isinstance(leaf, Storage) and leaf.values is not None:
        numbers = leaf.values
        return bool(
            abs(numbers).max(initial=0) < 128
            and numbers.astype("i1").astype(numbers.dtype).tobytes() == numbers.tobytes()
        )
    return leaf in small


def _as_int(value: Any) -> Any:
    """Gives the small int that a float is known to be, or else the float."""
    source = value
    while source.type.kind == "f" and source.op in (Op.COPY, Op.CONVERT):
        source = source.operands[0]
    if source.op is Op.CONSTANT and source.detail in range(-128, 128):
        return literal(source.detail, INT8)
    return source if source.type.kind != "f" and INT8.holds(*source.ends) else value
