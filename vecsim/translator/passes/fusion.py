"""Spares temporary arrays, which unless they are small would go through memory."""

from collections import Counter

from vecsim.translator import ir
from vecsim.translator.ir import Body, Scalar, Statement, Storage, Variable
from vecsim.translator.passes.pruning import bare, parts, substitute

_SHORT_MASK = 64  # its bits stay in registers, where a computed index would not reach them


def fuse(body: Body) -> None:
    """A loop that fills an array for the next loop alone becomes part of that one."""
    everything = list(ir.statements(body))
    uses = Counter(leaf for statement in everything for leaf in ir.leaves(statement.reads))
    uses.update(statement.target for statement in everything if isinstance(statement, ir.Store))
    for own in ir.bodies(body):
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
    return value.form, *(_spelled(operand, counters) for operand in value.operands)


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
        isinstance(each, ir.Assign) and not each.is_draw and each.target.definition is not None
        for each in making[:-1]
    ):
        return False
    # What the first loop reads must stay as it is, and it must read nothing that it writes.
    later = list(ir.statements([*between, consumer]))
    written = {each.target for each in (store, *later) if isinstance(each, ir.Assign | ir.Store)}
    if written & set(ir.leaves([value for each in making for value in each.reads])):
        return False
    load = next((part for each in using for part in parts(each.reads) if store.target in part.operands), None)
    if load is None or _spelled(load.operands[1], others) != _spelled(store.index, own):
        return False
    value = Variable(store.target.type, "", definition=store.value)
    moved = [*making[:-1], ir.Assign(value, store.value, site=store.site)]
    substitute(moved, dict(zip(own, others, strict=True)))
    substitute(using, {load: value})
    using[:0] = moved
    return True


def build_in_place(body: Body) -> None:
    """A function that ends by copying a whole array of its own into the board builds it there, on zeros."""
    if (
        len(body) < 2
        or sum(
            isinstance(each, ir.Effect) and each.code.form.startswith("return")
            for each in ir.statements(body)
        )
        != 1
    ):
        return
    loops, inner = _nest(body[-2])
    match inner:
        case [
            ir.Store(
                Storage(name="board.values") as board,
                index,
                Scalar(form="{}[{}]", operands=(Storage() as array, place)),
            )
        ]:
            counters = [loop.target for loop in loops]
            is_own = not array.is_external and array.values is None
            if (
                loops
                and is_own
                and (array.type.dtype, array.size) == (board.type.dtype, board.size)
                and _spelled(index, counters) == _spelled(place, counters)
            ):
                del body[-2]
                array.name, array.is_external = board.name, True
                _drop_clearing(body, array)


def build_mask_in_place(body: Body) -> None:
    """A long array of bools that `legal` always returns is the engine's bits from the start."""
    adding = [each for each in ir.statements(body) if _adds_action(each)]
    copies = [(own, each) for own in ir.bodies(body) for each in own if _mask_copied_by(each)]
    masks = {_mask_copied_by(each) for _, each in copies}
    if len(copies) != len(adding) or len(masks) != 1 or not (mask := masks.pop()):
        return
    reads = [part for each in ir.statements(body) for part in parts(each.reads) if mask in part.operands]
    if all(part.form == "{}[{}]" for part in reads):
        for own, statement in copies:
            own.remove(statement)
        mask.name, mask.is_external = "py::as_bools(legal)", True
        _drop_clearing(body, mask)


def _adds_action(statement: Statement) -> bool:
    return isinstance(statement, ir.Effect) and statement.code.form.startswith("py::add_if(")


def _mask_copied_by(statement: Statement) -> Storage | None:
    match statement:
        case ir.Loop(counter, Scalar(low=count), [ir.Effect(code) as only]) if _adds_action(only):
            action, value = (bare(each) for each in code.operands if isinstance(each, Scalar))
            if action is counter and value.form == "{}[{}]" and value.operands[1] is counter:
                mask = value.operands[0]
                assert isinstance(mask, Storage)
                is_own = not mask.is_external and mask.values is None
                if is_own and mask.type.kind == "b" and mask.size == count > _SHORT_MASK:
                    return mask
    return None


def _drop_clearing(body: Body, array: Storage) -> None:
    for statement in body:
        if any(isinstance(each, ir.Store) and each.target is array for each in ir.statements([statement])):
            match _nest(statement)[1]:
                case [ir.Store(value=Scalar(form="0" | "0.0f" | "false"))]:
                    body.remove(statement)
            return
