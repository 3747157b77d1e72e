"""Unrolls short loops, so that their arrays stay in registers, and makes sure that every loop ends."""

from typing import TypeGuard

from vecsim.translator import ir
from vecsim.translator.analysis.growth import MOST_WORK
from vecsim.translator.analysis.uses import uses_arena
from vecsim.translator.errors import Fault, Site
from vecsim.translator.ir import Body, Home, Leaf, Op, Storage
from vecsim.translator.stack import deep

_FREE_WORK = 2**20  # a loop that is known to take no more counts nothing
_ROUGH_WORK = 2**10  # within a loop that counts, one that may stop sooner is charged in full only up to this
_MOST_UNROLLED, _LONGEST_FUNCTION = 1536, 6144  # statements
_MOST_IN_ARENA = 24  # statements of a loop over objects, which stay in memory however it is unrolled
_MOST_IN_REGISTERS = 256  # values of one array

_ENDLESS = f"this {{}} has not ended after {MOST_WORK:,} statements, which is the most that one call may take"


def unroll(entry: ir.Function) -> None:
    """A function that would grow too long keeps more of its loops, for the sake of its compile time."""
    for function in ir.functions([entry]):
        most = _MOST_UNROLLED
        while _unroll(function.body, most) > _LONGEST_FUNCTION and most:
            most //= 2


@deep
def _unroll(body: Body, most: int) -> int:
    """Gives the number of statements that the C++ compiler will see."""
    size = 0
    for statement in body:
        inner = sum(_unroll(each, most) for each in statement.bodies)
        if isinstance(statement, ir.Loop) and (count := statement.count) is not None:
            is_short = count.low == count.high and count.high * inner <= (
                min(most, _MOST_IN_ARENA) if uses_arena(statement) else most
            )
            statement.is_unrolled = is_short and _suits_registers(statement.body)
            inner *= count.high if statement.is_unrolled else 1
        size += inner + (not isinstance(statement, ir.Declare | ir.Loop))
    return size


def _suits_registers(body: Body) -> bool:
    everything = list(ir.statements(body))
    stored = [each.target for each in everything if isinstance(each, ir.Store)]
    used = [*stored, *ir.leaves([value for each in everything for value in each.reads])]
    is_small = all(each.size <= _MOST_IN_REGISTERS for each in used if _could_be_in_registers(each))
    has_call = any(isinstance(each, ir.Call) for each in everything)
    return (
        is_small
        and not has_call
        and all(each.is_unrolled for each in everything if isinstance(each, ir.Loop))
    )


def _could_be_in_registers(leaf: Leaf) -> TypeGuard[Storage]:
    return isinstance(leaf, Storage) and leaf.home not in (Home.CONSTANT, Home.PARAMETER, Home.ARENA)


def bound(entry: ir.Function) -> None:
    """Counts the work of every loop and function that might take long."""
    recursive = ir.recursions([entry])
    costs = dict.fromkeys(recursive, 0)
    for function in ir.functions([entry]):
        costs[function] = cost = _count_work(function.body, costs)
        if (cost > _FREE_WORK and function is not entry) or function in recursive:
            function.body.insert(0, _spending(cost, "call", function.site))
            costs[function] = 0


@deep
def _count_work(body: Body, costs: dict[ir.Function, int], free: int = _FREE_WORK) -> int:
    """Gives the most statements that the body runs, beside those that it counts itself."""
    total = len(body)
    for statement in body:
        inner = sum(_count_work(each, costs, free) for each in statement.bodies)
        if isinstance(statement, ir.Call):
            inner += costs[statement.function]
        elif isinstance(statement, ir.Loop):
            trips = MOST_WORK if statement.count is None else max(0, statement.count.high)
            is_exact = statement.count is not None and statement.count.low == trips
            if any(isinstance(each, ir.Spend) for each in statement.body[:3]):
                trips = 0
            elif trips * (inner + 1) > (_FREE_WORK if is_exact else free):
                assert statement.site
                inner = _count_work(statement.body, costs, _ROUGH_WORK)
                statement.body.insert(
                    _after_its_test(statement), _spending(inner + 1, "loop", statement.site)
                )
                trips = 0
            inner *= trips
        total += inner
    return total


def _spending(cost: int, what: str, site: Site) -> ir.Spend:
    return ir.Spend(min(cost, MOST_WORK), Fault(RuntimeError, _ENDLESS.format(what), site), site=site)


def _after_its_test(loop: ir.Loop) -> int:
    """The count goes after that. If it came first, NVRTC would not bring a warp together after the loop."""
    match loop.body:
        case [ir.If(_, [ir.Break()], []), *_]:
            return 1
        case [ir.Assign(_, top), ir.If(_, [ir.Break()], []), *_] if top.op is Op.ARENA:
            return 2
    return 0


def is_straight(entries: list[ir.Function]) -> bool:
    """Whether a CPU can play such games abreast: no loop, call or array indexed at run time is left."""
    if ir.functions(entries) != entries or any(entry.is_long for entry in entries):
        return False
    everything = ir.everything(entries)
    loops = [each for each in everything if isinstance(each, ir.Loop)]
    places = [each.index for each in everything if isinstance(each, ir.Store)]
    for part in ir.parts([value for each in everything for value in each.reads]):
        if part.op is Op.LOAD and _could_be_in_registers(array := part.operands[0]):
            places += part.operands[1:] if array.home is not Home.ARGUMENT else ()
    constant: set[Leaf] = {loop.target for loop in loops}
    for each in everything:
        if isinstance(each, ir.Assign) and each.target.definition is not None:
            is_drawn = any(part.op is Op.DRAW for part in ir.parts(each.reads))
            if not is_drawn and constant >= set(ir.leaves(each.reads)):
                constant.add(each.target)
    return all(loop.is_unrolled for loop in loops) and constant >= set(ir.leaves(places))
