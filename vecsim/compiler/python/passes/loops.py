"""Unrolls short loops, so that their arrays stay in registers, and makes sure that every loop ends."""

from vecsim.compiler.python import ir
from vecsim.compiler.python.errors import Fault
from vecsim.compiler.python.ir import Body, Scalar, Storage, Variable
from vecsim.compiler.python.passes.pruning import parts

MOST_WORK = 2**25  # statements in one call of the rules
_FREE_WORK = 2**20  # a loop that is known to take no more counts nothing
_MOST_UNROLLED = 1536  # statements

_ENDLESS = f"this loop has not ended after {MOST_WORK:,} statements, which is the most that one call may take"


def unroll(body: Body) -> int:
    """Gives the number of statements that the C++ compiler will see."""
    size = 0
    for statement in body:
        inner = sum(map(unroll, statement.bodies))
        if (
            isinstance(statement, ir.Loop)
            and (count := statement.count) is not None
            and count.low == count.high
        ):
            is_rolled_within = any(
                isinstance(each, ir.Loop) and not each.is_unrolled for each in ir.statements(statement.body)
            )
            statement.is_unrolled = count.high * inner <= _MOST_UNROLLED and not is_rolled_within
            inner *= count.high if statement.is_unrolled else 1
        size += inner + (not isinstance(statement, ir.Declare | ir.Loop))
    return size


def bound(body: Body) -> None:
    work = Variable(ir.INT, "work")
    _count_work(body, work)
    if any(isinstance(each, ir.Assign) and each.target is work for each in ir.statements(body)):
        body.insert(0, ir.Assign(work, Scalar(ir.INT, "0"), site=body[0].site))


def _count_work(body: Body, work: Variable) -> int:
    """Gives the most statements that the body runs, beside those that it counts itself."""
    total = len(body)
    for statement in body:
        inner = sum(_count_work(each, work) for each in statement.bodies)
        if isinstance(statement, ir.Loop):
            trips = MOST_WORK if statement.count is None else statement.count.high
            if trips * (inner + 1) > _FREE_WORK:
                assert statement.site
                cost = min(inner + 1, MOST_WORK)
                is_spent = Scalar(ir.BOOL, f"alarm.is_spent({{}}, {cost}, {MOST_WORK})", (work,))
                statement.body[:0] = [
                    ir.Assign(
                        work,
                        Scalar(ir.INT, f"{{}} + {cost}", (work,)),
                        site=statement.site,
                    ),
                    ir.Check(is_spent, Fault(RuntimeError, _ENDLESS, statement.site), site=statement.site),
                ]
                trips = 0
            inner *= trips
        total += inner
    return total


def is_straight(body: Body) -> bool:
    """Whether a CPU can play such games abreast: it has no loop left, and no array indexed at run time."""
    everything = list(ir.statements(body))
    loops = [each for each in everything if isinstance(each, ir.Loop)]
    places = [each.index for each in everything if isinstance(each, ir.Store)]
    for part in parts([value for each in everything for value in each.reads]):
        match part.operands:
            case (Storage(values=None) as array, Scalar() as place) if not array.name.endswith(".rows"):
                places.append(place)
    constant: set[Variable | Storage] = {loop.target for loop in loops}
    for each in everything:
        if (
            isinstance(each, ir.Assign)
            and each.target.definition is not None
            and constant >= set(ir.leaves(each.reads))
        ):
            constant.add(each.target)
    return all(loop.is_unrolled for loop in loops) and constant >= set(ir.leaves(places))
