"""Translates some functions again and again, until a round teaches nothing new."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from vecsim.compiler.python import calls, control, library, parsing, prelude, state  # noqa: F401 (these two register)
from vecsim.compiler.python.errors import Refusal, Site
from vecsim.compiler.python.facts import Facts
from vecsim.compiler.python.flow import Flow
from vecsim.compiler.python.heap import Heap

_Result = TypeVar("_Result")
_MOST_ROUNDS = 64
_DEEPEST_STACK = 20_000  # a loop within a call within a branch is some forty of our own calls


def site_of(function: Any) -> Site:
    node, source = parsing.parse(inspect.unwrap(getattr(function, "__func__", function)))
    site = source.site(node)
    return site._replace(stop=len(site.text))


class Rounds:
    def __init__(self, game: object = None) -> None:
        self.facts, self.heap = Facts(), Heap(game)
        self._flows: list[Flow] = []

    def flow(self, function: Any, may_change_state: bool) -> Flow:
        flow = Flow(self.facts, self.heap, site_of(function), may_change_state)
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
        with flow.inside(flow.body):
            control.attempt(
                flow,
                lambda: calls.inline(
                    flow, plain, (*receiver, *arguments(flow)), {}, functools.partial(finish, flow)
                ),
            )

    def settle(self, once: Callable[[], _Result]) -> _Result:
        """Gives the result of the last round, or raises its first refusal."""
        facts, limit = self.facts, sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _DEEPEST_STACK))
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                for _ in range(_MOST_ROUNDS):
                    facts.are_new, self._flows, shared = False, [], state.shared_rows(facts)
                    result = once()
                    refusals = [
                        each for flow in self._flows for each in flow.journal if isinstance(each, Refusal)
                    ]
                    if refusals and not facts.are_new and refusals[0].needs_constant:
                        for table in {name for flow in self._flows for name in flow.measured_tables}:
                            facts.add(("fixed", table))
                    if not facts.are_new and shared == state.shared_rows(facts):
                        if refusals:
                            raise refusals[0]
                        return result
                raise Refusal("the types or shapes in these rules never settle", site=self._flows[0].site)
        except Refusal as refusal:
            raise refusal.error() from None
        finally:
            sys.setrecursionlimit(limit)
