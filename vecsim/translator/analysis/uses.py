"""Where a value goes, followed through variables, arrays and the state."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from vecsim.translator import ir
from vecsim.translator.analysis.growth import LASTING
from vecsim.translator.errors import Site
from vecsim.translator.ir import Leaf, Op, Scalar, Variable
from vecsim.translator.ir.arena import MOST_ITEMS

_OF_BITS = {Op.AND, Op.OR, Op.XOR, Op.INVERT, Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.BIT_COUNT, Op.BIT_LENGTH}
_LARGE_MODULUS = 2**16


def leaves_in(entries: list[ir.Function]) -> set[Leaf]:
    """Gives all that they read or write."""
    everything = ir.everything(entries)
    written = {each.target for each in everything if isinstance(each, ir.Assign | ir.Store)}
    return written.union(ir.leaves(value for each in everything for value in each.reads))


def needed_whole(entries: list[ir.Function]) -> set[Leaf]:
    """Gives the integers that go into an index, a count, bits, or an output that is an integer."""
    assigned: dict[Leaf, list[Scalar]] = defaultdict(list)
    waiting: list[Scalar] = []
    for statement in ir.everything(entries):
        if isinstance(statement, ir.Assign | ir.Store):
            is_output = statement.target.is_external and statement.target.home not in LASTING
            (waiting if is_output else assigned[statement.target]).append(statement.value)
        waiting += statement.reads[:-1] if isinstance(statement, ir.Store) else []
        waiting += statement.reads if isinstance(statement, ir.Loop | ir.Return) else []
        for part in ir.parts(statement.reads):
            waiting += part.operands[1:] if part.op is Op.LOAD else []
            waiting += (
                part.operands
                if part.op in _OF_BITS or part.op in (Op.DRAW, Op.ARENA) or _is_hash(part)
                else []
            )
    found: set[Leaf] = set()
    while waiting:
        for leaf in _integers_in(waiting.pop()):
            found.add(leaf)
            waiting += assigned.pop(leaf, ())
    return found


def _is_hash(value: Scalar) -> bool:
    """A large modulus takes the low bits of a product, which a float would have lost."""
    return value.op is Op.MODULO and value.type.kind != "f" and value.operands[1].high > _LARGE_MODULUS


def _integers_in(value: Scalar) -> Iterator[Leaf]:
    """A truth or a float on the way could have come from a float as well."""
    if value.type.kind in "iu":
        if isinstance(value, Variable) or value.op is Op.LOAD:
            yield value if isinstance(value, Variable) else value.operands[0]
        else:
            for operand in value.operands:
                yield from _integers_in(operand)


def first_use(entry: ir.Function, value: Variable, own: Collection[Leaf]) -> Site | None:
    """Finds a statement that does more with the value than to pass it on to its `own` members."""
    holders, everything = {value}, ir.everything([entry])
    while True:
        known = len(holders)
        for statement in everything:
            if holders.isdisjoint(ir.leaves(statement.reads)):
                continue
            if not isinstance(statement, ir.Assign) or _passed(statement.value) not in holders:
                return statement.site
            if statement.target.is_external and statement.target not in own:
                return statement.site
            holders.add(statement.target)
        if len(holders) == known:
            return None


def first_effect(entries: list[ir.Function], sources: set[Leaf], outputs: set[Leaf]) -> Site | None:
    """Finds a statement through which the sources decide an output, a result, a draw or a jump."""
    everything, reached, known = ir.everything(entries) if sources else [], set(sources), 0
    while known < (known := len(reached)):
        for statement in (each for each in everything if not reached.isdisjoint(ir.leaves(each.reads))):
            for each in ir.statements([statement]):
                if isinstance(each, ir.Assign | ir.Store):
                    reached.add(each.target)
                    if each.target in outputs or (isinstance(each, ir.Assign) and each.value.op is Op.DRAW):
                        return statement.site
                elif isinstance(each, ir.Jump | ir.Call):
                    return statement.site
    return None


def _passed(value: Scalar) -> Scalar:
    while value.op in (Op.COPY, Op.CONVERT, Op.STORE):
        value = value.operands[0]
    return value


def source_of(value: Scalar) -> Scalar:
    while value.op in (Op.COPY, Op.CONVERT):
        value = value.operands[0]
    return value


def never_chosen(entry: ir.Function) -> set[Variable]:
    """Gives the results of choices that no further choice picks. Any other may equal a picked expression."""
    everything = ir.everything([entry])
    writes = [each for each in everything if isinstance(each, ir.Assign | ir.Store)]
    branches = (each for each in everything if isinstance(each, ir.If))
    sometimes = set(ir.statements(branches))
    chosen = [each.value for each in writes if each in sometimes or not each.target.is_external]
    for part in ir.parts([value for each in everything for value in each.reads]):
        chosen += part.operands[1:] if part.op is Op.SELECT else ()
    phis = {
        each.target
        for each in writes
        if isinstance(each, ir.Assign) and not each.target.is_external
        if each.target.definition is None or source_of(each.value).op is Op.SELECT
    }
    return phis - {*map(source_of, chosen)}


def uses_arena(statement: ir.Statement) -> bool:
    everything = [*ir.statements([statement])]
    stored = (each.target for each in everything if isinstance(each, ir.Store))
    read = ir.leaves(value for each in everything for value in each.reads)
    return any(each.home is ir.Home.ARENA for each in (*stored, *read))


def is_plain_sweep(loop: ir.Loop) -> bool:
    """Says whether it goes over no more than a list's items, and to the end unless it raises."""
    ways_out = ir.Break | ir.Exit | ir.Return | ir.Loop | ir.Call
    is_whole = not any(isinstance(each, ways_out) for each in ir.statements(loop.body))
    return is_whole and loop.count is not None and loop.count.high <= MOST_ITEMS
