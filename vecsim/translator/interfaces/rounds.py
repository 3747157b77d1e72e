"""Translates some functions again and again, until a round teaches nothing new."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vecsim.translator.errors import Breakdown, Refusal, Site, TranslationError, report
from vecsim.translator.frontend import recovery
from vecsim.translator.frontend.calling import calls
from vecsim.translator.interfaces import state
from vecsim.translator.source import parsing
from vecsim.translator.values import control
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import Heap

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
    except (Refusal, TranslationError):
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


class Rounds:
    def __init__(self, game: object = None, *model_of: Callable[[Any], Any]) -> None:
        self.facts, self.heap = Facts(), Heap(game, *model_of)
        self._flows: list[Flow] = []

    def flow(self, site: Site, may_change_state: bool) -> Flow:
        flow = Flow(self.facts, self.heap, site, may_change_state)
        flow.call = functools.partial(calls.call, flow)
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

    def run(self, flow: Flow, body: Callable[[], object]) -> None:
        with flow.inside(flow.body):
            control.attempt(flow, body)

    def settle(self, functions: Sequence[Callable[[], _Result]], writers: int = 1) -> list[_Result]:
        """Gives the last result of each, or raises the refusals of the last round.

        The first `writers` decide what the state is, so the others wait until those have settled.
        """
        return _with_room(lambda: self._settle(functions, writers))

    def _settle(self, functions: Sequence[Callable[[], _Result]], writers: int) -> list[_Result]:
        attempts: dict[Callable[[], _Result], _Attempt] = {}

        def go_over(some: Sequence[Callable[[], _Result]]) -> bool:
            """Translates those that the facts have outdated, and says whether all now stand."""
            for function in some:
                if function not in attempts or attempts[function].version != self._version():
                    attempts[function] = self._attempt(function)
            return {attempts[function].version for function in some} == {self._version()}

        first: list[Refusal] = []
        for _ in range(_MOST_ROUNDS):
            is_settled = go_over(functions[:writers]) and go_over(functions)
            flows, version = (
                [flow for attempt in attempts.values() for flow in attempt.flows],
                self._version(),
            )
            if is_settled:
                refusals = [each for flow in flows for each in flow.journal if isinstance(each, Refusal)]
                if not refusals and not first:
                    return [attempt.result for attempt in attempts.values()]
                if not first and refusals[0].needs_constant:
                    for table in {name for flow in flows for name in flow.measured_tables}:
                        self.facts.add(("fixed", table))
                    if any(flow.has_calls for flow in flows):  # A parameter has lost its argument's range.
                        self.facts.add("no functions")
                if version == self._version() and recovery.HAS_FAILED in self.facts:
                    raise report([*first, *refusals])
                if version == self._version():  # One more round goes on after each, to find the others.
                    first = refusals
                    self.facts.add(recovery.HAS_FAILED)
        raise report(
            first or [Refusal("the types or shapes in these rules never settle", site=flows[0].site)]
        )

    def _attempt(self, function: Callable[[], Any]) -> _Attempt:
        self.facts.are_new, self._flows, version = False, [], self._version()
        result = function()
        return _Attempt(result, self._flows, None if self.facts.are_new else version)

    def _version(self) -> Hashable:
        return self.facts.version, state.shared_rows(self.facts)
