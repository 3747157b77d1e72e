"""Unrolls short loops, so that their arrays stay in registers, and makes sure that every loop ends."""

from vecsim.translator import ir
from vecsim.translator.errors import Fault
from vecsim.translator.ir import Body, Scalar, Storage, Variable
from vecsim.translator.passes.pruning import parts

MOST_WORK = 2**25  # statements in one call of the rules
_FREE_WORK = 2**20  # a loop that is known to take no more counts nothing
_MOST_UNROLLED, _LONGEST_FUNCTION = 1536, 6144  # statements
_MOST_IN_REGISTERS = 256  # values of one array

_ENDLESS = f"this loop has not ended after {MOST_WORK:,} statements, which is the most that one call may take"


def unroll(body: Body) -> None:
    """A function that would grow too long keeps more of its loops, for the sake of its compile time."""
    most = _MOST_UNROLLED
    while _unroll(body, most) > _LONGEST_FUNCTION and most:
        most //= 2


def _unroll(body: Body, most: int) -> int:
    """Gives the number of statements that the C++ compiler will see."""
    size = 0
    for statement in body:
        inner = sum(_unroll(each, most) for each in statement.bodies)
        if isinstance(statement, ir.Loop) and (count := statement.count) is not None:
            is_short = count.low == count.high and count.high * inner <= most
            statement.is_unrolled = is_short and _suits_registers(statement.body)
            inner *= count.high if statement.is_unrolled else 1
        size += inner + (not isinstance(statement, ir.Declare | ir.Loop))
    return size


def _suits_registers(body: Body) -> bool:
    everything = list(ir.statements(body))
    stored = [each.target for each in everything if isinstance(each, ir.Store)]
    used = [*stored, *ir.leaves([value for each in everything for value in each.reads])]
    own = (each for each in used if isinstance(each, Storage) and each.values is None and not _is_given(each))
    is_small = all(array.size <= _MOST_IN_REGISTERS for array in own)
    return is_small and all(each.is_unrolled for each in everything if isinstance(each, ir.Loop))


def _is_given(array: Storage) -> bool:
    """A parameter, or a policy's weights, which are in memory whatever we do."""
    return array.name.endswith(".rows") or (array.is_external and array.name == "weights")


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
                start = int(_begins_with_its_test(statement))
                statement.body[start:start] = [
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


def _begins_with_its_test(loop: ir.Loop) -> bool:
    """The count goes after that. If it came first, NVRTC would not bring a warp together after the loop."""
    match loop.body:
        case [ir.If(_, [ir.Effect(Scalar(form="break"))], []), *_]:
            return True
    return False


def is_straight(body: Body) -> bool:
    """Whether a CPU can play such games abreast: it has no loop left, and no array indexed at run time."""
    everything = list(ir.statements(body))
    loops = [each for each in everything if isinstance(each, ir.Loop)]
    places = [each.index for each in everything if isinstance(each, ir.Store)]
    for part in parts([value for each in everything for value in each.reads]):
        match part.operands:
            case (Storage(values=None) as array, Scalar() as place) if not _is_given(array):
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
