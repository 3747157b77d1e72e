"""Asks NumPy itself, with examples, about two things that our arrays do not have.

One is an array with no axes, which is a number here. The other is what NumPy makes of an empty list: floats
along one axis, whatever the list would have held.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, Blank, List, is_ndarray, is_number, least, like
from vecsim.translator.values.numeric import aliasing, arrays, broadcasting, guises, scalars, tables

_AVERAGES = {"mean", "var", "std", "median", "average"}  # They would warn of examples with too few values.
_PROMOTING = {"where", "clip", "result_type", "select"}
_UNLIKE = (
    "compiled rules cannot do this to an empty list, of which NumPy makes floats along one axis; "
    "test its length first"
)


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
        for place, value in enumerate(given):
            if blank := _blank_of(flow, value):
                result = _if_blank(flow, probe, given, place, blank, result)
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


def _blank_of(flow: Flow, value: Any) -> Blank | None:
    if not isinstance(value, Array | List) or not isinstance(held := arrays.contents(flow, value), Array):
        return None
    if is_ndarray(held):
        return held.blank
    is_same = arrays.dtype_of(flow, held) == ir.FLOAT64 and len(held.shape) == 1
    if is_same or least(held.shape[0]) > 0 or arrays.is_table(held.shape[0]):
        return None
    return Blank(flow.keep(scalars.compare("==", held.shape[0], 0)), [])


def _if_blank(flow: Flow, probe: Any, given: tuple[Any, ...], place: int, blank: Blank, result: Any) -> Any:
    examples = constants.example(flow, given, 0)
    held = arrays.view(flow, given[place])
    typed = np.ones((0, *np.shape(constants.example(flow, held, 1))[1:]), arrays.dtype_of(flow, held).dtype)
    ours, real = (
        _outcome(probe, (*examples[:place], each, *examples[place + 1 :])) for each in (typed, blank.example)
    )
    return result if isinstance(ours, Exception) else _as_real(flow, blank.holds, ours, real, result)


def _as_real(flow: Flow, holds: Any, ours: Any, real: Any, result: Any) -> Any:
    """Where `holds`, the result is like `ours`, and should be like `real`."""
    if isinstance(real, Exception):
        kind = next(each for each in type(real).__mro__ if each.__module__ == "builtins")
        flow.check(holds, kind, f"NumPy makes floats along one axis of an empty list, so: {real}")
    elif is_number(real) and is_number(result):
        other = scalars.cast(result, scalars.type_of(real)) if type(real) in (np.float64, np.bool_) else real
        if scalars.type_of(real) != scalars.type_of(result) or (type(real) is int and real != ours):
            return control.branch(flow, holds, lambda: other, lambda: result)
    elif isinstance(real, np.dtype):
        return tables.look_up(flow, scalars.cast(holds, ir.INT), (result, real))
    elif isinstance(real, np.ndarray) and isinstance(result, Array) and not real.size:
        is_alike = (real.dtype, real.ndim) == (result.type.dtype, len(result.shape))
        return result if is_alike else result.but(blank=Blank(holds, real))
    elif isinstance(real, tuple) and isinstance(result, tuple) and len(real) == len(result):
        return like(result, (_as_real(flow, holds, *each) for each in zip(ours, real, result, strict=True)))
    elif repr(ours) != repr(real):
        flow.check(holds, ValueError, _UNLIKE)
    return result
