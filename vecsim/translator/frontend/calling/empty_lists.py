"""NumPy makes floats along one axis of an empty list, whatever the list would have held."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    ARRAY,
    UNLIKE_BLANK,
    Array,
    Blank,
    List,
    is_ndarray,
    is_number,
    least,
    like,
)
from vecsim.translator.values.numeric import arrays, scalars, tables

JOINS = (np.concatenate, np.stack, np.hstack, np.vstack, np.dstack, np.column_stack)
_JOINING = {each.__name__ for each in (*JOINS, np.append)}


def corrected(flow: Flow, probe: Callable[[Any], Any], name: str, given: tuple[Any, ...], result: Any) -> Any:
    """`probe` gives what NumPy's function of that name returns or raises, for examples of the arguments."""
    is_join = name in _JOINING or (name == "pad" and {*map(type, given[2:])} <= {int, str})
    for place, value in _operands(flow, given, name):
        for blank, axis in _blanks_of(flow, value):
            outcomes = functools.partial(_outcomes, flow, probe, given, place, value, blank, axis)
            result = _if_blank(flow, outcomes, blank.holds, result, is_join)
    return result


def _operands(flow: Flow, given: tuple[Any, ...], name: str) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Yields the arguments with their places. Of a join, each part becomes an array of its own."""
    for place, value in enumerate(given):
        yield (place,), value
        parts = flow.environment[value] if isinstance(value, List) else value
        if name in _JOINING and isinstance(parts, tuple):
            yield from (((place, inner), part) for inner, part in enumerate(parts))


def _blanks_of(flow: Flow, value: Any) -> Iterator[tuple[Blank, int]]:
    """Yields each way in which it may stem from an empty list, with that list's axis."""
    if not isinstance(value, Array | List) or not isinstance(held := arrays.contents(flow, value), Array):
        return
    if is_ndarray(held):
        yield from [(held.blank, 0)] if held.blank else ()
        return
    empty: list[Any] = []
    for axis, (extent, kind) in enumerate(zip(held.shape, held.kinds, strict=True)):
        is_same = arrays.dtype_of(flow, held) == ir.FLOAT64 and axis == len(held.shape) - 1
        if not (is_same or kind == ARRAY or least(extent) > 0 or arrays.is_table(extent)):
            holds = scalars.compare("==", extent, 0)
            for outer in held.shape[:axis]:
                holds = scalars.both(scalars.compare(">", outer, 0), holds)
            yield Blank(flow.keep(holds), empty), axis
        empty = [empty] * (extent if isinstance(extent, int) else 1)


def _outcomes(
    flow: Flow, probe: Any, given: Any, place: Any, value: Any, blank: Blank, axis: int, length: int
) -> tuple[Any, Any]:
    """Gives NumPy's for our empty array and for Python's, where other arguments' lengths are `length`."""
    held = arrays.view(flow, value)
    shape = [*np.shape(constants.example(flow, held, 1))]
    shape[axis] = 0
    examples = constants.example(flow, given, length)
    typed = np.ones(shape, arrays.dtype_of(flow, held).dtype)
    ours, real = (probe(_put(examples, place, each)) for each in (typed, blank.example))
    return ours, real


def _put(values: Any, place: tuple[int, ...], value: Any) -> tuple[Any, ...]:
    first, *rest = place
    return *values[:first], _put(values[first], (*rest,), value) if rest else value, *values[first + 1 :]


def _if_blank(flow: Flow, outcomes: Callable[[int], Any], holds: Any, result: Any, is_join: bool) -> Any:
    """Other arguments may give the result values, or be floats only because they too are empty."""
    ours, real = outcomes(0)
    if isinstance(real, np.ndarray) and (is_join or not real.size):
        longer = outcomes(1)
        ours, real = longer if isinstance(longer[1], np.ndarray) and longer[1].size else (ours, real)
    if isinstance(ours, Exception):
        return result
    if is_join and isinstance(real, np.ndarray) and real.size and real.shape == ours.shape:
        if real.dtype == ours.dtype:
            return result
        return control.branch(flow, holds, lambda: flow.call(np.astype, result, real.dtype), lambda: result)
    return _as_real(flow, holds, ours, real, result)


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
        return result if is_alike else _with_blank(flow, result, Blank(holds, real))
    elif isinstance(real, tuple) and isinstance(result, tuple) and len(real) == len(result):
        return like(result, (_as_real(flow, holds, *each) for each in zip(ours, real, result, strict=True)))
    elif repr(ours) != repr(real):
        flow.check(holds, ValueError, UNLIKE_BLANK)
    return result


def _with_blank(flow: Flow, array: Array, blank: Blank) -> Array:
    """An array has one example at most."""
    if not array.blank:
        return array.but(blank=blank)
    if array.blank.form != blank.form:
        flow.check(scalars.select(array.blank.holds, False, blank.holds), ValueError, UNLIKE_BLANK)
        return array
    return array.but(blank=blank._replace(holds=flow.keep(scalars.either(blank.holds, array.blank.holds))))
