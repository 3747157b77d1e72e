"""Spares temporary arrays, which unless they are small would go through memory."""

from collections import Counter

from vecsim.translator import ir
from vecsim.translator.ir import Body, Home, Op, Scalar, Statement, Storage, Variable, bare, parts, substitute

_SHORT_MASK = 64  # As an array too it stays in registers, unless an index is computed.


def fuse(entry: ir.Function) -> None:
    """A loop that fills an array for the next loop alone becomes part of that one."""
    everything = ir.everything([entry])
    uses = Counter(leaf for statement in everything for leaf in ir.leaves(statement.reads))
    uses.update(statement.target for statement in everything if isinstance(statement, ir.Store))
    for own in (own for function in ir.functions([entry]) for own in ir.bodies(function.body)):
        last: Statement | None = None
        between: Body = []
        for statement in list(own):
            if not isinstance(statement, ir.Loop):
                between.append(statement)
                continue
            if last and _fused(last, between, statement, uses):
                own.remove(last)
            last, between = statement, []


def _nest(statement: Statement) -> tuple[list[ir.Loop], Body]:
    loops, body = [], [statement]
    while len(body) == 1 and isinstance(loop := body[0], ir.Loop) and loop.count is not None:
        loops.append(loop)
        body = loop.body
    return loops, body


def _spelled(value: Scalar | Storage | None, counters: list[Variable]) -> object:
    """Equal for two expressions that are the same but for their loops' counters."""
    if isinstance(value, Variable | Storage) or value is None:
        return counters.index(value) if value in counters else value
    detail = value.detail if value.op in (Op.CONSTANT, Op.MATH) else None
    return value.op, value.type, detail, *(_spelled(operand, counters) for operand in value.operands)


def _fused(
    producer: Statement, between: Body, consumer: Statement, uses: Counter[Variable | Storage]
) -> bool:
    (loops, making), (other_loops, using) = _nest(producer), _nest(consumer)
    own, others = ([loop.target for loop in nest] for nest in (loops, other_loops))
    store = making[-1] if loops and making else None
    if not isinstance(store, ir.Store) or store.target.is_external or uses[store.target] != 2:
        return False
    if [_spelled(loop.count, own) for loop in loops] != [
        _spelled(loop.count, others) for loop in other_loops
    ]:
        return False
    if not all(
        isinstance(each, ir.Assign) and not each.has_effect and each.target.definition is not None
        for each in making[:-1]
    ):
        return False
    # What the first loop reads must stay as it is, and it must read nothing that it writes.
    later = list(ir.statements([*between, consumer]))
    written = {each.target for each in (store, *later) if isinstance(each, ir.Assign | ir.Store)}
    if any(isinstance(each, ir.Call) for each in later) or written & set(
        ir.leaves([value for each in making for value in each.reads])
    ):
        return False
    load = next((part for each in using for part in parts(each.reads) if store.target in part.operands), None)
    if load is None or _spelled(load.operands[1], others) != _spelled(store.index, own):
        return False
    value = Variable(store.target.type.plain, "", store.value.ends)
    value.definition = store.value
    moved = [*making[:-1], ir.Assign(value, store.value, site=store.site)]
    substitute(moved, dict(zip(own, others, strict=True)))
    substitute(using, {load: value})
    using[:0] = moved
    return True


def build_in_place(entry: ir.Function) -> None:
    """The engine hands over a board or a mask of zeros, so an array that is only copied there can be it."""
    if not any(isinstance(each, ir.Call) and each.function.arrays for each in ir.statements(entry.body)):
        _build_board(entry.body)
        _build_mask(entry.body)


def _build_board(body: Body) -> None:
    if len(body) < 2 or sum(isinstance(each, ir.Return) for each in ir.statements(body)) != 1:
        return
    loops, inner = _nest(body[-2])
    match inner:
        case [ir.Store(Storage(home=Home.BOARD) as board, index, value)] if (
            loops and bare(value).op is Op.LOAD
        ):
            (array, place, *_), counters = bare(value).operands, [loop.target for loop in loops]
            is_alike = array.home is Home.LOCAL and (array.type, array.size) == (board.type, board.size)
            if is_alike and _spelled(index, counters) == _spelled(place, counters):
                del body[-2]
                array.name, array.home = board.name, board.home
                _drop_clearing(body, array)


def _build_mask(body: Body) -> None:
    """An array of bools that `legal` always returns is the engine's bits, if it would lie in memory."""
    adding = [
        each for each in ir.statements(body) if isinstance(each, ir.Store) and each.target.home is Home.MASK
    ]
    copies = (
        [(own, each) for own in ir.bodies(body) for each in own if _mask_copied_by(each)] if adding else []
    )
    masks = {_mask_copied_by(each) for _, each in copies}
    if len(copies) != len(adding) or len(masks) != 1 or not (mask := masks.pop()):
        return
    if mask.size > _SHORT_MASK or _has_computed_index(body, mask):
        for own, statement in copies:
            own.remove(statement)
        mask.name, mask.home = "py::as_bools(legal)", Home.OUTPUT
        _drop_clearing(body, mask)


def _has_computed_index(body: Body, array: Storage) -> bool:
    """The counter of a loop of a known length becomes a constant, once that is unrolled."""
    everything = list(ir.statements(body))
    loops = (each for each in everything if isinstance(each, ir.Loop) and each.count is not None)
    counters = {loop.target for loop in loops if loop.count is not None and loop.count.op is Op.CONSTANT}
    indices = [each.index for each in everything if isinstance(each, ir.Store) and each.target is array]
    return not counters.issuperset(ir.leaves(indices))


def _mask_copied_by(statement: Statement) -> Storage | None:
    match statement:
        case ir.Loop(counter, Scalar(low=count), [ir.Store(Storage(home=Home.MASK), action, value)]):
            if (
                bare(action) is counter
                and (load := bare(value)).op is Op.LOAD
                and load.operands[1] is counter
            ):
                mask: Storage = load.operands[0]
                if mask.home is Home.LOCAL and mask.type.kind == "b" and mask.size == count:
                    return mask
    return None


def _drop_clearing(body: Body, array: Storage) -> None:
    for statement in body:
        if any(isinstance(each, ir.Store) and each.target is array for each in ir.statements([statement])):
            match _nest(statement)[1]:
                case [ir.Store(value=Scalar(op=Op.CONSTANT, detail=value))] if repr(value) in ("0", "0.0"):
                    body.remove(statement)
            return
