"""Translates some functions again and again, until a round teaches nothing new."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Breakdown, Refusal, Site, TranslationError, report
from vecsim.translator.frontend import recovery
from vecsim.translator.frontend.calling import calls, routines
from vecsim.translator.interfaces import state
from vecsim.translator.source import parsing
from vecsim.translator.values import control
from vecsim.translator.values.arena.slots import NEVER_WRITTEN
from vecsim.translator.values.facts import Facts, Reader
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import Heap
from vecsim.translator.values.species import Arena

_Result = TypeVar("_Result")
_MOST_ROUNDS = 64


def site_of(function: Any) -> Site:
    node, source = parsing.parse(inspect.unwrap(getattr(function, "__func__", function)))
    site = source.site(node)
    return site._replace(stop=len(site.text))


@contextlib.contextmanager
def own_faults_reported() -> Iterator[None]:
    """The frontend places its own breakdowns at a line. This is for those of the passes and the printer."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (Refusal, Refused, TranslationError):
        raise
    except Exception as error:
        raise Breakdown(error).error() from error


def _with_room(function: Callable[[], _Result]) -> _Result:
    """Calls it from a frame so large that CPython sets aside a megabyte for that and the frames above.

    Otherwise it maps and unmaps 16 KiB whenever the depth crosses the end of such a chunk.
    """
    return function()


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**16)


class _Attempt(NamedTuple):
    result: Any
    flows: list[Flow]
    version: Hashable  # of the facts for which it stands, or None if it has added to them
    reader: Reader


class Refused(Exception):
    """The rules cannot be translated in this way, but may be in another."""

    def __init__(self, refusals: list[Refusal]) -> None:
        self.refusals = refusals


class Rounds:
    """Unless `is_last`, rules that are refused raise Refused, with no search for further refusals."""

    def __init__(
        self,
        game: object = None,
        *model_of: Callable[[Any], Any],
        arena: Arena | None = None,
        is_last: bool = True,
    ) -> None:
        self.facts, self.heap, self._is_last = Facts(arena), Heap(game, *model_of), is_last
        self._flows: list[Flow] = []

    def flow(self, site: Site, may_change_state: bool) -> Flow:
        flow = Flow(self.facts, self.heap, site, may_change_state)
        calls.connect(flow)
        self._flows.append(flow)
        return flow

    def translate(
        self,
        flow: Flow,
        function: Any,
        arguments: Callable[[Flow], tuple[Any, ...]],
        finish: Callable[[Flow, Any], object],
    ) -> None:
        """`finish` gets what each `return` gives."""
        receiver = (function.__self__,) if inspect.ismethod(function) else ()
        plain = getattr(function, "__func__", function)
        self.run(
            flow,
            lambda: calls.inline(
                flow, plain, (*receiver, *arguments(flow)), {}, functools.partial(finish, flow)
            ),
        )

    def run(self, flow: Flow, body: Callable[[], object]) -> bool:
        """Says whether the path goes on."""
        with flow.inside(flow.body):
            control.attempt(flow, body)
            return True
        return False

    def settle(self, functions: Sequence[Callable[[], _Result]], writers: int = 1) -> list[_Result]:
        """Gives the last result of each, or raises the refusals of the last round.

        The first `writers` decide what the state is, so the others wait until those have settled.
        """
        return _with_room(lambda: self._settle(functions, writers))

    def _settle(self, functions: Sequence[Callable[[], _Result]], writers: int) -> list[_Result]:
        attempts: dict[Callable[[], _Result], _Attempt] = {}

        def stands(function: Callable[[], _Result]) -> bool:
            attempt = attempts.get(function)
            is_own_fresh = attempt and attempt.version == self._version() and not attempt.reader.is_stale
            return bool(is_own_fresh) and not any(
                each.is_stale for each in _routines(attempts[function].flows)
            )

        def go_over(some: Sequence[Callable[[], _Result]]) -> bool:
            """Translates those that the facts have outdated, and says whether all now stand."""
            for function in some:
                for flow in attempts[function].flows if function in attempts else ():
                    for routine in reversed(_routines([flow])):
                        routine.update(flow.given)
                if not stands(function):
                    attempts[function] = self._attempt(function)
            return all(map(stands, some))

        first: list[Refusal] = []
        for _ in range(_MOST_ROUNDS):
            if not (go_over(functions[:writers]) and go_over(functions)):
                continue
            flows, known = (
                [flow for attempt in attempts.values() for flow in attempt.flows],
                len(self.facts.known),
            )
            refusals = [each for flow in flows for each in flow.journal if isinstance(each, Refusal)]
            refusals += (each for routine in _routines(flows) for each in routine.refusals)
            refusals = (refusals and self.facts.arena and _dead_ends(flows[0])) or refusals
            if not refusals and not first:
                return [attempt.result for attempt in attempts.values()]
            if not first and refusals[0].needs_constant:
                for table in {name for flow in flows for name in flow.measured_tables}:
                    self.facts.add(("fixed", table))
                if any(flow.has_calls for flow in flows) and not self.facts.arena:
                    self.facts.add("no functions")  # A parameter has lost its argument's range.
            if known < len(self.facts.known):
                continue
            if not self._is_last:
                raise Refused(refusals)
            if recovery.HAS_FAILED in self.facts:
                raise report([*first, *refusals])
            first = refusals  # One more round goes on after each, to find the others.
            self.facts.add(recovery.HAS_FAILED)
        site = next(iter(attempts.values())).flows[0].site
        refusals = first or [Refusal("the types or shapes in these rules never settle", site=site)]
        raise report(refusals) if self._is_last else Refused(refusals)

    def _attempt(self, function: Callable[[], Any]) -> _Attempt:
        self.facts.are_new, self._flows, version = False, [], self._version()
        reader = Reader()
        self.facts.reader = reader if self.facts.arena else None
        try:
            result = function()
        finally:
            self.facts.reader = None
        return _Attempt(result, self._flows, None if self.facts.are_new else version, reader)

    def _version(self) -> Hashable:
        return self.facts.version, state.shared_rows(self.facts)


def _routines(flows: list[Flow]) -> list[routines.Routine]:
    return routines.reached(each for flow in flows for each in flow.callees)


def _dead_ends(flow: Flow) -> list[Refusal]:
    """If the first function can only raise, the others miss what it would have set. That is no cause."""
    bodies = [flow.body, *(each.function.body for each in _routines([flow]))]
    is_refused = any(isinstance(each, Refusal) for each in flow.journal) or any(
        each.refusals for each in _routines([flow])
    )
    if is_refused or any(isinstance(each, ir.Return) for each in ir.statements(flow.body)):
        return []
    checks = (each for body in bodies for each in ir.statements(body) if isinstance(each, ir.Check))
    faults = [
        each.fault
        for each in checks
        if each.reads[0].op is ir.Op.CONSTANT and each.fault.message != NEVER_WRITTEN
    ]
    return [
        Refusal(
            f"`{flow.entry}` always raises, as here: {each.kind.__name__}: {each.message}", site=each.site
        )
        for each in faults[-3:]
    ]
