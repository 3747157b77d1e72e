"""With an arena, a long or recursive function is translated once for all its calls with like arguments.

Its parameters and its result are slots. It is translated again only when something that it has consulted is
revised, so a round costs what has changed.
"""

import ast
import functools
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NoReturn

import gymnasium
import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal, Site
from vecsim.translator.frontend.calling import registry
from vecsim.translator.frontend.calling.passing import Unfit
from vecsim.translator.frontend.syntax import exceptions, frames
from vecsim.translator.ir import Scalar, Variable
from vecsim.translator.values import control
from vecsim.translator.values.arena import pinning, products, words
from vecsim.translator.values.arena.slots import Slot
from vecsim.translator.values.facts import Reader
from vecsim.translator.values.flow import ASSIGNED, Catcher, Flow
from vecsim.translator.values.kinds import (
    Array,
    Choice,
    Closure,
    Maybe,
    Method,
    Place,
    Record,
    Ref,
    Text,
    Value,
    Variant,
    is_constant,
)
from vecsim.translator.values.numeric import scalars, tables
from vecsim.translator.values.species import Species

# Takes a Flow, the function, a value for each parameter, and what to do with each result.
Evaluate = Callable[[Flow, Any, dict[str, Any], Callable[[Any], object]], object]

_LONG_TEXT, _LONG_CODE = 80, 60  # nodes of syntax, and statements of the IR
_DEAR = 6000  # statements of all its calls in one function, after which its arguments move to the arena
_MOST_VERSIONS = 6  # of one function, for different constants
_MOST_NESTED = 9  # calls of a function of the prelude within itself, as for containers in containers
_MOST_TRIES = 16
_ITSELF = "the function"  # among the parameters, if it is a closure


class Routine(Reader):
    def __init__(
        self, caller: Flow, node: ast.FunctionDef, fixed: dict[str, Any], evaluate: Evaluate
    ) -> None:
        self.function = ir.Function(node.name, [], caller.site)
        self.node, self.fixed, self._evaluate, self._caller = node, fixed, evaluate, caller
        self._callers, self._catchers = frames.callers_of(caller, is_leaving=True), _catchers_of(caller)
        self.parameters: dict[str, Slot] = {}
        self._result, self._thrown = _slot("result"), _slot("exception")
        self.is_stale, self.is_active, self.is_forced = True, False, False
        self.refusals: list[Refusal] = []
        self.callees: dict[Routine, None] = {}
        self._assigns: frozenset[Place] = frozenset()
        self._first_reads: dict[Place, Site] = {}

    def call(self, flow: Flow, given: dict[str, Any]) -> Any:
        for name in given:
            self.parameters.setdefault(name, _slot(name))
        writes = [
            pair for name, slot in self.parameters.items() for pair in slot.writes(flow, given[name], True)
        ]
        self.update(flow.given)
        if ("in place", self.node) in flow.facts and not self.is_forced:
            raise Unfit
        flow.facts.consult(self)
        flow.callees[self], flow.has_calls = None, True
        for place, site in self._first_reads.items():
            if place not in flow.environment[ASSIGNED]:
                flow.first_reads.setdefault(place, site)
        flow.emit(statement := ir.Call(self.function, [], []))
        with flow.inside(statement.arguments):
            pinning.assign(flow, writes)
        with flow.inside(statement.results):
            flow.facts.consult(self._result, self._thrown)
            leaves = (*self._result.leaves(), *self._thrown.leaves())
            held = {leaf: flow.keep(ir.apply(ir.Op.COPY, leaf.type.plain, leaf)) for leaf in leaves}
        exceptions.throw_if_any(flow, self._thrown.value(flow, held.__getitem__))
        flow.environment[ASSIGNED] |= self._assigns
        return self._result.value(flow, held.__getitem__)

    def update(self, given: dict[Hashable, Any]) -> None:
        facts = self._caller.facts
        for _ in range(0 if self.is_active else _MOST_TRIES):
            if not self.is_stale or (("in place", self.node) in facts.known and not self.is_forced):
                return
            outer, facts.reader, self.is_stale, self.is_active = facts.reader, self, False, True
            try:
                self._translate(given)
            finally:
                facts.reader, self.is_active = outer, False

    def _translate(self, given: dict[Hashable, Any]) -> None:
        flow, end, assigns = self._caller.apart(self.function.site, given), ir.Label(), list[frozenset[Any]]()
        flow.path, flow.callers = (self,), self._callers

        def leave(*values: Any) -> NoReturn:
            slots = self._thrown, self._result
            pinning.assign(
                flow,
                [
                    pair
                    for slot, each in zip(slots, values, strict=False)
                    for pair in slot.writes(flow, each, True)
                ],
            )
            flow.emit(ir.Exit(end))
            raise Halt

        def finish(value: Any) -> NoReturn:
            if not (self.is_forced or is_plain(value)):
                flow.require_caller()
            assigns.append(flow.environment[ASSIGNED])
            leave(None, value)

        def body() -> None:
            values = self.fixed | {
                name: pinning.value_in(flow, slot) for name, slot in self.parameters.items()
            }
            self._evaluate(flow, values.pop(_ITSELF), values, finish)

        flow.catchers = tuple(
            Catcher(kinds, needs, (lambda _, value: leave(value)) if throws else None)
            for kinds, needs, throws in self._catchers
        )
        flow.emit(block := ir.Block(label=end))
        with flow.inside(block.body):
            control.attempt(flow, body)
        if flow.needs_caller:
            flow.facts.add(("in place", self.node))
            flow.facts.add(("dear in place", self.node)) if self.is_forced else None
        flow.facts.consult(self._result, self._thrown)
        results: list[Any] = [*self._result.leaves(), *self._thrown.leaves()]
        self.function.results = results
        written = {each.target for each in ir.statements(flow.body) if isinstance(each, ir.Assign)}
        self.function.body = [
            *(
                ir.Assign(each, ir.literal(0, each.type.plain), site=flow.site)
                for each in results
                if each not in written
            ),
            *flow.body,
        ]
        self.refusals, self.callees = (
            [each for each in flow.journal if isinstance(each, Refusal)],
            flow.callees,
        )
        sure = frozenset(
            each for each in frozenset.intersection(*assigns or [frozenset()]) if isinstance(each, Place)
        )
        if (sure, flow.first_reads.keys()) != (self._assigns, self._first_reads.keys()):
            self._assigns, self._first_reads = sure, flow.first_reads
            flow.facts.revise(self)


def _slot(name: str) -> Slot:
    return Slot(name, lambda own, kind: Variable(kind, own))


def _catchers_of(flow: Flow) -> tuple[tuple[tuple[type[BaseException], ...], bool, bool], ...]:
    """Gives one for each class, so that a function which calls itself within a `try` has only so many."""
    needs: dict[type[BaseException], bool] = {}
    for catcher in flow.catchers:
        needs |= {
            kind: catcher.needs_value or needs.get(kind, False) for kind in catcher.kinds if catcher.throw
        }
    own = sorted(
        (((kind,), each, True) for kind, each in needs.items()), key=lambda each: (each[1], repr(each))
    )
    return (*own, *((each.kinds, False, False) for each in flow.catchers[-1:] if not each.throw))


def reached(roots: Iterable[Routine]) -> list[Routine]:
    found = dict.fromkeys(roots)
    for routine in (waiting := [*found]):
        waiting += (each for each in routine.callees if each not in found)
        found |= routine.callees
    return [*found]


def identity_of(node: ast.FunctionDef, given: dict[str, Any]) -> Hashable:
    """A wrapper's method that leads to the same method of the next wrapper does not call itself."""
    receiver = given.get(node.args.args[0].arg) if node.args.args else None
    return (node, id(receiver)) if isinstance(receiver, gymnasium.Wrapper) else node


def call(flow: Flow, callee: Any, frame: frames.Frame, given: dict[str, Any], evaluate: Evaluate) -> Any:
    """Raises Unfit if the call is to be evaluated in place."""
    node, facts, own = frame.node, flow.facts, identity_of(frame.node, given)
    active = [each for each in flow.arena.routines.get(own, {}).values() if each.is_active]
    is_nested = len(active) + flow.path.count(own) > _MOST_NESTED and not isinstance(callee, Closure)
    if (active or flow.path.count(own) > 1) if frame.is_shown else is_nested:
        facts.add(("recursive", node))
    is_forced = ("recursive", node) in facts or (
        flow.costs.get(node, 0) > _DEAR and frame.is_shown and ("dear in place", node) not in facts
    )
    if not is_forced and not (_is_worth_it(flow, callee, frame) and all(map(is_plain, given.values()))):
        raise Unfit
    values, known = (
        {_ITSELF: callee} | {name: flow.current(each) for name, each in given.items()},
        flow.arena.routines.setdefault(own, {}),
    )
    context = flow.entry, _catchers_of(flow), is_forced
    fixed = {name: each for name, each in values.items() if _is_fixed(each)}
    key: tuple[Any, ...]
    if len(active) > 1 or len({key[1] for key in known if key[0] == context}) >= _MOST_VERSIONS:
        key = context, _key_of(fixed)
        fixed = (
            fixed
            if any(each[:2] == key for each in known)
            else {
                name: each
                for name, each in fixed.items()
                if name == _ITSELF or flow.heap.owns(each) or isinstance(each, Species)
            }
        )
    key = context, _key_of(fixed)
    rest = {name: each for name, each in values.items() if name not in fixed}
    again = is_forced and next(
        (each for other, each in known.items() if each.is_active and other[:2] == key), None
    )
    if not again and (key := (*key, *(_outline(flow, each) for each in rest.values()))) not in known:
        known[key] = Routine(flow, node, fixed, evaluate)
        known[key].is_forced = is_forced
    return (again or known[key]).call(flow, rest)


def _is_worth_it(flow: Flow, callee: Any, frame: frames.Frame) -> bool:
    if isinstance(callee, Closure) or flow.watches or ("in place", frame.node) in flow.facts:
        return False
    if not frame.is_shown:
        return callee in registry.SHARED
    return "no functions" not in flow.facts and (
        _is_long(frame.node) or ("long", frame.node) in flow.facts.known
    )


def note_cost(flow: Flow, node: ast.FunctionDef, statements: int) -> None:
    """Call it after a call has been evaluated in place."""
    flow.costs[node] = flow.costs.get(node, 0) + statements
    if statements >= _LONG_CODE:
        flow.facts.add(("long", node))


@functools.lru_cache(1024)
def _is_long(node: ast.FunctionDef) -> bool:
    nodes = [
        each
        for statement in node.body
        for each in ast.walk(statement)
        if isinstance(each, ast.expr | ast.stmt)
    ]
    return len(nodes) >= _LONG_TEXT or any(isinstance(each, ast.For | ast.While) for each in nodes)


def is_plain(value: Any) -> bool:
    """Says whether a slot holds it as it is, with nothing moved to the arena for that."""
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    if isinstance(value, Maybe | Method):
        return is_plain(value.value if isinstance(value, Maybe) else value.receiver)
    if type(value) in (Variant, Record):
        return is_plain(value.options if isinstance(value, Variant) else tuple(value.fields.values()))
    if isinstance(value, Ref | Array):
        return value.birth is None if isinstance(value, Ref) else value.owner is not None
    return isinstance(value, Scalar | Choice | Text) or not (isinstance(value, (Value | slice, np.ndarray)))


def _is_fixed(value: Any) -> bool:
    """Numbers are not, but a slot keeps one for as long as all calls agree on it."""
    return (
        is_constant(value)
        and not isinstance(value, tuple)
        and (type(value) is bool or not tables.is_plain_number(value))
    )


def _key_of(fixed: dict[str, Any]) -> Hashable:
    return tuple((name, products.key_of(each)) for name, each in fixed.items())


def _outline(flow: Flow, value: Any) -> Any:
    """Calls whose arguments differ in this get versions of their own."""
    if isinstance(value, Maybe):
        return Maybe, _outline(flow, value.value)
    if isinstance(value, tuple):
        return tuple(_outline(flow, each) for each in value)
    if isinstance(value, Ref):
        return species if len(species := words.species_in(flow, value.species)) == 1 else Ref
    if isinstance(value, Array):
        return value.type, value.strides, *(each if isinstance(each, int) else None for each in value.shape)
    return scalars.type_of(value) if tables.is_plain_number(value) else type(value)
