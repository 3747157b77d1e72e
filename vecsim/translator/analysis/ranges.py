"""The range of every integer, also round loops and from step to step.

Each variable and array has one range, which holds all that is assigned to it. A condition narrows a
variable for as long as it is known to hold. The code is walked until what each walk assumes of the values
that come round again is borne out.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from vecsim.translator import ir
from vecsim.translator.analysis import growth
from vecsim.translator.ir import Body, Home, Leaf, Op, Scalar, Variable, intervals
from vecsim.translator.ir.intervals import Range, hull, is_within, meet
from vecsim.translator.ir.operations import COMPARISONS, MIRRORED, OPPOSITE
from vecsim.translator.stack import deep
from vecsim.translator.types.numbers import HUGE

_LADDER = (2**7 - 1, 2**15 - 1, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, HUGE)
_CLOSE_TRIES = 2  # times that a range widens only as far as the next constant that is compared with
_SMALL = 2**30  # It is tried next. What a guard keeps below that then has room to spare in 32 bits.
_MOST_WALKS = 24  # after these, whatever still grows may be anything
_ZERO = (0, 0)

_Narrowings = list[tuple[Variable, Range, int]]  # each holds until the variable's next version


def is_inferred(leaf: Leaf) -> bool:
    """A member of the state that has a narrow type may be given any value of it, without compiling again."""
    if leaf.type.kind == "f" or leaf.home not in (Home.LOCAL, *growth.LASTING):
        return False
    return leaf.home is Home.LOCAL or leaf.type.bits == 64


class Ranges:
    """`asked` has the values that members must also hold. A state lives for at most `lifetime` calls."""

    def __init__(self, entries: list[ir.Function], asked: Mapping[Leaf, Range], lifetime: int) -> None:
        self._entries, self._lifetime = entries, lifetime
        self._written = _Written(entries)
        # A state starts as zeros, which a fault in `reset` leaves for the others to read.
        members = [*self._written.members, *asked]
        self._seeds = {leaf: hull(asked.get(leaf, _ZERO), _ZERO) for leaf in members if is_inferred(leaf)}
        self.assumed: dict[Leaf, Range] = dict(self._seeds)
        self.accepted: dict[Leaf, Range] = {}  # of each member: the values from which play is safe
        self._last: _Walk
        self._settle()

    def annotate(self, simplify: Callable[[Scalar], Scalar]) -> None:
        """Gives each variable, array and expression its range, and drops the code that cannot run."""
        for leaf in [*self._last.seen]:
            if isinstance(leaf, Variable):
                leaf.low, leaf.high = self._last.range_of(leaf)
            elif is_inferred(leaf):
                leaf.bounds = self._last.range_of(leaf)
        self._walk(simplify)

    def _walk(self, simplify: Callable[[Scalar], Scalar] | None = None) -> "_Walk":
        walk = _Walk(self.assumed, self._seeds, self._written, simplify)
        for entry in self._entries:
            walk.function(entry, 1)
        return walk

    def _settle(self) -> None:
        widenings: Counter[Leaf] = Counter()
        for walks in itertools.count():
            found, bounds = self._found()
            growing = [leaf for leaf, ends in found.items() if not self._holds(leaf, ends)]
            if not growing:
                break
            for leaf in growing:
                tries = widenings[leaf] if walks < _MOST_WALKS else _MOST_WALKS
                self.assumed[leaf] = self._widened(leaf, found[leaf], bounds.get(leaf), tries)
                widenings[leaf] += 1
        if found != self.assumed:  # Widening may have gone too far.
            safe, self.assumed = (self.assumed, self.accepted, self._last), self.assumed | found
            if not all(self._holds(leaf, ends) for leaf, ends in self._found()[0].items()):
                self.assumed, self.accepted, self._last = safe

    def _holds(self, leaf: Leaf, ends: Range) -> bool:
        return leaf in self.assumed and is_within(ends, self.assumed[leaf])

    def _found(self) -> tuple[dict[Leaf, Range], dict[Leaf, Range]]:
        """Gives what comes round again if the assumptions hold, and the bounds on what only ever adds up."""
        self._last = walk = self._walk()
        found = {leaf: ends for leaf, ends in walk.seen.items() if leaf in self._written.carried}
        found |= {leaf: walk.seen[leaf] for leaf in self._seeds}
        sums = growth.bounds(walk.writes, self._seeds, self._lifetime)
        self.accepted = {leaf: found[leaf] for leaf in self._seeds}
        bounds = {}
        for leaf in found.keys() & sums.keys():
            reached, bounds[leaf] = sums[leaf]
            found[leaf] = meet(found[leaf], bounds[leaf])
            if leaf in self._seeds:
                self.accepted[leaf] = meet(found[leaf], reached)
        return found, bounds

    def _widened(self, leaf: Leaf, found: Range, bound: Range | None, tries: int) -> Range:
        if (old := self.assumed.get(leaf)) is None:
            return found

        def further(sign: int, end: int, before: int, limit: int) -> int:
            if end <= before:
                return before
            close = self._written.thresholds[sign]
            if tries < _CLOSE_TRIES and (place := bisect.bisect_left(close, end)) < len(close):
                return min(close[place], limit)
            if tries <= _CLOSE_TRIES and end <= _SMALL < limit:
                return _SMALL
            if tries < _CLOSE_TRIES + len(_LADDER) and limit < HUGE:
                return limit
            return next(rung for rung in _LADDER if rung >= end) if tries < _MOST_WALKS else HUGE

        low, high = bound or (-HUGE, HUGE)
        return meet((-further(-1, -found[0], -old[0], -low), further(1, found[1], old[1], high)), leaf.ends)


class _Written:
    """What the text alone says of the writes."""

    def __init__(self, entries: list[ir.Function]) -> None:
        self.carried: set[Leaf] = set()  # A read of these may see a write that stands after it.
        self.members: dict[Leaf, None] = {}
        self.in_loop: dict[ir.Statement, set[Variable]] = {}
        read: set[Leaf] = set()
        constants = {0}
        for function in ir.functions(entries):
            for statement in ir.statements(function.body):
                for part in ir.parts(statement.reads):
                    if part.op in COMPARISONS or part.op in (Op.MINIMUM, Op.MAXIMUM):
                        constants.update(each.low for each in part.operands if each.low == each.high)
                read.update(leaves := list(ir.leaves(statement.reads)))
                if isinstance(statement, ir.Assign | ir.Store):
                    leaves.append(statement.target)
                    self.carried.update(read & {statement.target})
                elif isinstance(statement, ir.Loop):
                    inner = ir.statements(statement.body)
                    self.in_loop[statement] = {each.target for each in inner if isinstance(each, ir.Assign)}
                elif isinstance(statement, ir.Call):
                    self.carried.update(statement.function.arrays)
                self.members |= dict.fromkeys(leaf for leaf in leaves if leaf.home in growth.LASTING)
        for function in ir.recursions(entries):  # Its first walk meets a call before it has a result.
            self.carried.update(function.results)
        self.thresholds = {sign: sorted(sign * each for each in constants) for sign in (-1, 1)}


class _Walk:
    """One pass over the code. `seen` is what it finds assigned to each variable and array."""

    def __init__(
        self,
        assumed: Mapping[Leaf, Range],
        seeds: Mapping[Leaf, Range],
        written: _Written,
        simplify: Callable[[Scalar], Scalar] | None,
    ) -> None:
        self._assumed, self._written, self._simplify = assumed, written, simplify
        self.seen: dict[Leaf, Range] = dict(seeds)
        self.writes: list[growth.Write] = []
        self._narrowed: dict[Variable, tuple[Range, int]] = {}
        self._undo: list[tuple[Variable, Any]] = []
        self._versions: Counter[Leaf] = Counter()
        self._meanings: dict[Variable, tuple[int, _Narrowings, _Narrowings]] = {}  # if it is false, or true
        self._walked: set[ir.Function] = set()

    def function(self, function: ir.Function, runs: int) -> None:
        if function not in self._walked:
            self._walked.add(function)
            outer, self._narrowed, self._meanings = (self._narrowed, self._meanings), {}, {}
            self._scope(function.body, runs, [])
            self._narrowed, self._meanings = outer

    def range_of(self, leaf: Leaf) -> Range:
        if not is_inferred(leaf):
            return leaf.ends
        seen, assumed = self.seen.get(leaf), self._assumed.get(leaf)
        return hull(seen, assumed) if seen and assumed else seen or assumed or meet(_ZERO, leaf.ends)

    @deep
    def _scope(self, body: Body, runs: int, narrowings: _Narrowings) -> None:
        mark = len(self._undo)
        self._narrow(narrowings)
        self._body(body, runs)
        self._forget(mark)

    def _body(self, body: Body, runs: int) -> None:
        result: Body = []
        for statement in body:
            kept = self._statement(statement, runs)
            result += kept
            if ir.is_unreachable_after(kept):
                break
        if self._simplify:
            body[:] = result

    def _statement(self, statement: ir.Statement, runs: int) -> Body:
        """Gives what is to stand in its place."""
        values = [self._value(each) for each in statement.reads]
        if self._simplify:
            fresh = iter(values)
            statement.rewrite(lambda _: next(fresh))
        match statement:
            case ir.Assign(target) | ir.Store(target):
                self._write(target, values[-1], runs)
            case ir.Check(_, fault):
                if not values[0].high:
                    return []
                self._narrow(self._implied(values[0], False))
                if values[0].low:  # The caller must see that nothing after it is reached.
                    return [ir.Check(values[0], fault, *values[1:], site=statement.site)]
            case ir.If(_, then, otherwise):
                return self._branch(statement, values[0], (otherwise, then), runs)
            case ir.Loop(counter, _, body):
                trips = min(values[0].high, growth.MOST_RUNS) if values else growth.MOST_RUNS
                self.seen[counter] = meet((0, max(0, trips - 1)), counter.ends)
                self._versions.update(self._written.in_loop[statement])
                self._scope(body, min(runs * max(1, trips), growth.MOST_RUNS), [])
            case ir.Block(body):
                self._scope(body, runs, [])
            case ir.Call(function, arguments, results):
                self._body(arguments, runs)
                self.function(function, growth.MOST_RUNS)
                self._body(results, runs)
        return [statement]

    def _branch(self, statement: ir.If, truth: Scalar, arms: tuple[Body, Body], runs: int) -> Body:
        if truth.low == truth.high:
            self._body(arms[truth.low], runs)
            return arms[truth.low]
        implied = [self._implied(truth, False), self._implied(truth, True)]
        for side in (1, 0):
            if arms[side]:
                self._scope(arms[side], runs, implied[side])
        for side in (0, 1):
            if ir.is_unreachable_after(arms[1 - side]):
                self._narrow(implied[side])
        return [statement]

    def _write(self, target: Leaf, value: Scalar, runs: int) -> None:
        self._versions[target] += 1
        if target.type.kind == "f":
            return
        ends = meet(value.ends, target.ends)
        if isinstance(target, Variable):
            if target.type.kind == "b" and target.definition is not None:
                implied = self._implied(value, False), self._implied(value, True)
                self._meanings[target] = (self._versions[target], *implied)
            if not is_inferred(target):
                return
        self.seen[target] = hull(ends, self.seen.get(target, ends))
        if target.type.kind != "b" and is_inferred(target):
            self.writes.append(growth.Write(target, value, runs))

    def _value(self, value: Scalar) -> Scalar:
        """Gives the same expression, with the ranges that hold here."""
        op = value.op
        if op is Op.CONSTANT or (op is Op.VARIABLE and value.type.kind == "f"):
            return value
        if isinstance(value, Variable):
            ends = self._now(value)
            result = value if ends == value.ends else Scalar(value.type, Op.COPY, (value,), None, ends)
        elif op is Op.LOAD:
            array, *indices = value.operands
            result = Scalar(value.type, op, (array, *map(self._value, indices)), None, self.range_of(array))
        elif op in (Op.BOTH, Op.EITHER, Op.SELECT):
            truth, *rest = value.operands
            truth, sides = self._value(truth), (False,) if op is Op.EITHER else (True, False)
            given = [self._value_if(truth, side, each) for side, each in zip(sides, rest, strict=False)]
            result = ir.apply(op, value.type, truth, *given)
        else:
            result = ir.apply(op, value.type, *map(self._value, value.operands), detail=value.detail)
            if op is Op.DRAW and value.type.kind != "f":  # The frontend knows more of a count's distribution.
                result.low, result.high = meet(result.ends, value.ends)
        return self._simplify(result) if self._simplify else result

    def _value_if(self, truth: Scalar, side: bool, value: Scalar) -> Scalar:
        mark = len(self._undo)
        self._narrow(self._implied(truth, side))
        result = self._value(value)
        self._forget(mark)
        return result

    def _now(self, variable: Variable) -> Range:
        narrowed = self._narrowed.get(variable)
        return (
            narrowed[0] if narrowed and narrowed[1] == self._versions[variable] else self.range_of(variable)
        )

    def _implied(self, truth: Scalar, holds: bool) -> _Narrowings:
        truth = ir.bare(truth)
        op, operands = truth.op, truth.operands
        if isinstance(truth, Variable):
            meaning = self._meanings.get(truth)
            return meaning[1 + holds] if meaning and meaning[0] == self._versions[truth] else []  # type: ignore[return-value]
        if op is Op.NOT:
            return self._implied(operands[0], not holds)
        if op is (Op.BOTH if holds else Op.EITHER):
            return [*self._implied(operands[0], holds), *self._implied(operands[1], holds)]
        if op not in COMPARISONS or any(each.type.kind == "f" for each in operands):
            return []
        op, (one, other) = op if holds else OPPOSITE[op], operands
        return [*self._bounded(one, op, other.ends), *self._bounded(other, MIRRORED[op], one.ends)]

    def _bounded(self, value: Scalar, op: Op, by: Range) -> _Narrowings:
        while value.op is Op.CONVERT and value.operands[0].ends == value.ends != value.type.range:
            value = value.operands[0]
        if value.op in (Op.ADD, Op.SUBTRACT) and value.operands[1].op is Op.CONSTANT:
            undo = intervals.subtract if value.op is Op.ADD else intervals.add
            return self._bounded(value.operands[0], op, undo(by, value.operands[1].ends))
        if not isinstance(variable := ir.bare(value), Variable):
            return []
        (low, high), (least, most) = value.ends, by
        if op is Op.UNEQUAL:
            is_known = least == most
            ends = low + (is_known and low == least), high - (is_known and high == most)
        else:
            gap = op in (Op.LESS, Op.GREATER)
            has_floor = op not in (Op.LESS, Op.AT_MOST) and least > -HUGE
            has_ceiling = op not in (Op.GREATER, Op.AT_LEAST) and most < HUGE
            ends = least + gap if has_floor else low, most - gap if has_ceiling else high
        return [(variable, ends, self._versions[variable])]

    def _narrow(self, narrowings: _Narrowings) -> None:
        for variable, ends, version in narrowings:
            if version == self._versions[variable]:
                self._undo.append((variable, self._narrowed.get(variable)))
                self._narrowed[variable] = intervals.meet(ends, self._now(variable)), version

    def _forget(self, mark: int) -> None:
        while len(self._undo) > mark:
            variable, before = self._undo.pop()
            self._narrowed[variable] = before
