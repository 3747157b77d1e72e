"""Asks NumPy itself, with examples, about two things that our arrays do not have.

One is an array with no axes, which is a number here. The other is in empty_lists.py.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.calling import empty_lists
from vecsim.translator.values import constants
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, is_number
from vecsim.translator.values.numeric import aliasing, broadcasting, guises

_AVERAGES = {"mean", "var", "std", "median", "average"}  # They would warn of examples with too few values.
_PROMOTING = {"where", "clip", "result_type", "select"}


def corrected(flow: Flow, real: Any, model: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Calls the model of a function of NumPy's, and gives its result the real one's class and dtype."""
    if flow.is_in_numpy:
        return model(*arguments, **keywords)
    given = (*arguments, *keywords.values())

    def run(function: Any, values: tuple[Any, ...]) -> Any:
        return function(
            *values[: len(arguments)], **dict(zip(keywords, values[len(arguments) :], strict=True))
        )

    name = getattr(real, "__name__", "")
    operands = (
        broadcasting.for_numpy(flow, given) if isinstance(real, np.ufunc) or name in _PROMOTING else given
    )
    flow.is_in_numpy = True
    try:
        result = run(model, tuple(map(_bare, operands)))
    finally:
        flow.is_in_numpy = False
    probe = (lambda _: np.float64(np.nan)) if name in _AVERAGES else functools.partial(run, real)
    with contextlib.suppress(constants.NotConstant):
        result = empty_lists.corrected(flow, functools.partial(_outcome, probe), name, given, result)
        if is_number(result) and not isinstance(real, np.ufunc):
            result = _in_its_class(flow, probe, given, result)
    return result


def method(name: str) -> Callable[..., Any]:
    """Gives a method of arrays and of NumPy's numbers, as a function."""

    def call(receiver: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(receiver, name)(*arguments, **keywords)

    call.__name__ = name
    return call


def as_number(flow: Flow, function: Any, value: Any) -> Any:
    """Gives an argument of one of Python's functions of numbers, most of which take an array with no axes."""
    if function in (round, math.trunc) and guises.axisless(value):
        raise Refusal(
            f"this may be an array with no axes, which `{function.__name__}` does not take; use .item()"
        )
    return guises.plain(value)


def _bare(value: Any) -> Any:
    return value.but(blank=None) if isinstance(value, Array) and value.blank else guises.plain(value)


def _outcome(probe: Callable[[tuple[Any, ...]], Any], examples: tuple[Any, ...]) -> Any:
    try:
        return probe(examples)
    except Exception as error:
        return error


def _in_its_class(flow: Flow, probe: Any, given: tuple[Any, ...], result: Any) -> Any:
    """An argument that may or may not be an array is tried both ways."""
    found: set[Any] = set()
    is_array = [bool(guises.axisless(value)) for value in given]
    is_sure = [guises.axisless(value) == guises.of(value) for value in given]
    for arrays_among in {tuple(is_array), tuple(is_sure)}:
        examples = constants.example(flow, given, 1)
        examples = tuple(
            np.array(each) if own else each for each, own in zip(examples, arrays_among, strict=True)
        )
        if not isinstance(outcome := _outcome(probe, examples), np.ndarray):
            found.add(None)
            continue
        sources = [
            value
            for value, example in zip(given, examples, strict=True)
            if isinstance(example, np.ndarray) and np.may_share_memory(example, outcome)
        ]
        viewed = [origin for source in sources for origin in aliasing.origins_of(flow, source)]
        for origin in viewed:
            origin.is_viewed = flow.facts.has_axisless_views = True
        found.update([guises.Axisless(flow.site, bool(viewed))], *map(guises.axisless, sources))
    return guises.given(result, frozenset(found))
