"""Bounds on counters and totals, for which no range holds by induction alone.

Some variables only pass a value among themselves, and add to it. Their greatest value then grows by no more
than a write adds, and no more often than that write runs.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vecsim.translator.ir import Home, Leaf, Op, Scalar, Variable, intervals
from vecsim.translator.ir.intervals import Range, add, hull, multiply

MOST_WORK = 2**25  # statements in one call of the rules, after which it raises
MOST_RUNS = 2 * MOST_WORK  # of one statement in such a call

LASTING = (Home.STATE, Home.ARENA)
_MOST_IN_ARENA = 2**56  # times that one statement changes the objects of one game
_ZERO = (0, 0)


class Write(NamedTuple):
    target: Leaf
    value: Scalar
    runs: int  # at most, in one call


class _Term(NamedTuple):
    """A value is that of the source plus an amount, or with no source, the amount."""

    source: Leaf | None
    amount: Range


def bounds(
    writes: list[Write], seeds: Mapping[Leaf, Range], lifetime: int
) -> dict[Leaf, tuple[Range, Range]]:
    """Gives what each counter can reach from its seeds, and what it can reach from any of those values."""
    sources: dict[Leaf, set[Leaf]] = defaultdict(set)
    own: dict[Leaf, list[Write]] = defaultdict(list)
    for write in writes:
        own[write.target].append(write)
        sources[write.target].update(_addends(write.value))
    result: dict[Leaf, tuple[Range, Range]] = {}
    for cycle in _cycles(sources):
        starts, gain = [seeds[leaf] for leaf in cycle if leaf in seeds], _ZERO
        is_in_arena = any(leaf.home is Home.ARENA for leaf in cycle)
        for write in (write for leaf in cycle for write in own[leaf]):
            most = _ZERO
            for source, amount in _terms(write.value, cycle):
                if source is None:
                    starts.append(amount)
                else:
                    most = hull(most, amount)
            runs = _MOST_IN_ARENA // lifetime if is_in_arena else write.runs
            gain = add(gain, multiply(most, (runs, runs)))
        start = min((low for low, _ in starts), default=0), max((high for _, high in starts), default=0)
        lasts = any(leaf.home in LASTING for leaf in cycle)
        gain = multiply(gain, (lifetime, lifetime)) if lasts else gain
        reached = add(start, gain)
        result |= dict.fromkeys(cycle, (reached, add(reached, gain) if lasts else reached))
    return result


def _passed_on(value: Scalar) -> tuple[Scalar, ...]:
    """Gives the operands of which the value is one."""
    op, operands = value.op, value.operands
    if op in (Op.CONVERT, Op.STORE):
        is_unchanged = operands[0].type.kind != "f" and operands[0].ends == value.ends
        return operands if is_unchanged else ()
    return operands[1:] if op is Op.SELECT else operands if op in (Op.COPY, Op.MINIMUM, Op.MAXIMUM) else ()


def _source(value: Scalar) -> Leaf | None:
    return value if isinstance(value, Variable) else value.operands[0] if value.op is Op.LOAD else None


def _addends(value: Scalar) -> Iterator[Leaf]:
    waiting = [value]
    while waiting:
        if (source := _source(part := waiting.pop())) is not None:
            yield source
        is_sum = part.op in (Op.ADD, Op.SUBTRACT)
        waiting += part.operands[: 1 + (part.op is Op.ADD)] if is_sum else _passed_on(part)


def _terms(value: Scalar, cycle: set[Leaf]) -> list[_Term]:
    """The value is one of these."""
    if (source := _source(value)) in cycle:
        return [_Term(source, _ZERO)]
    if cycle.isdisjoint(_addends(value)):
        return [_Term(None, value.ends)]
    if passed := _passed_on(value):
        return [term for each in passed for term in _terms(each, cycle)]
    one, other = value.operands
    if cycle.isdisjoint(_addends(one)):
        one, other = other, one
    combine = add if value.op is Op.ADD else intervals.subtract
    return [_Term(source, combine(amount, other.ends)) for source, amount in _terms(one, cycle)]


def _cycles(edges: Mapping[Leaf, set[Leaf]]) -> Iterator[set[Leaf]]:
    """Yields the strongly connected components that have a cycle, by the path-based method."""
    order: dict[Leaf, int] = {}
    done: set[Leaf] = set()
    stack: list[Leaf] = []
    roots: list[int] = []
    waiting = [(leaf, False) for leaf in edges]
    while waiting:
        leaf, is_left = waiting.pop()
        if is_left:
            if roots[-1] == order[leaf]:
                component = set(stack[(start := roots.pop()) :])
                del stack[start:]
                done |= component
                if len(component) > 1 or leaf in edges[leaf]:
                    yield component
        elif leaf not in order:
            order[leaf] = len(stack)
            roots.append(len(stack))
            stack.append(leaf)
            waiting += [(leaf, True), *((each, False) for each in edges[leaf] if each in edges)]
        elif leaf not in done:
            while roots[-1] > order[leaf]:
                roots.pop()
