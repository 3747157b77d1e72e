"""Operations on each value of some arrays and numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Type
from vecsim.translator.ir.expressions import PLAIN
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    Array,
    is_ndarray,
    is_number,
    is_numeric,
)
from vecsim.translator.values.numeric import arrays, guises, ordering, scalars


def tabulate(
    flow: Flow,
    shape: arrays.Index,
    item: Callable[[arrays.Index], Any],
    kind: Type | None = None,
    order: Sequence[int] = (),
) -> Any:
    """An array of `item(index)`, or with no shape, a number."""
    if not shape:
        return scalars.cast(number := item(()), kind or numbers.as_numpy(scalars.type_of(number)))
    if arrays.is_for_arena(flow, shape):
        return _tabulate_in_arena(flow, shape, item, kind, order)
    result = arrays.allocate(flow, kind or ir.BOOL_, shape, order=order)
    if kind and not result.storage.size:  # To take an item of nothing would be sure to raise.
        return result
    with flow.repeat(result.shape) as index:
        number = item(index)
        result.storage.type = kind or numbers.as_numpy(scalars.type_of(number))
        arrays.store(flow, result, index, number)
    return result


def _tabulate_in_arena(
    flow: Flow,
    shape: arrays.Index,
    item: Callable[[arrays.Index], Any],
    kind: Type | None,
    order: Sequence[int],
) -> Array:
    """The array is made before the loop, but its first item must tell its type."""
    flow.emit(before := ir.Block())
    with flow.repeat(shape) as index:
        number = item(index)
        with flow.inside(before.body):
            own = kind or numbers.as_numpy(scalars.type_of(number))
            result = arrays.allocate_in_arena(flow, own, shape, order=order)
        arrays.store(flow, result, index, number)
    return result


def number_or_array(flow: Flow, value: Any) -> Any:
    value = arrays.as_number(flow, arrays.present(flow, value))
    if isinstance(value, np.ndarray) and not value.shape:
        return value[()]
    return value if is_number(value) else arrays.as_ndarray(flow, value)


def for_numpy(flow: Flow, operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Python's int gives way to a narrower type of NumPy's, but a subclass such as an IntEnum does not."""
    if all(guises.of(each) == PLAIN for each in operands):
        return operands
    forms = [
        form
        for each in operands
        if (is_number(each) or is_ndarray(each)) and (form := arrays.form_of(flow, each))
    ]
    cases = [case for form in forms if form.type for case in form.type.cases if not case.is_python]
    if all(case in (ir.BOOL_, ir.INT64, ir.FLOAT64) for case in cases):
        return operands

    def converted(operand: Any) -> Any:
        is_derived = {isinstance(each, type) for each in guises.of(operand)}
        if len(is_derived) > 1:
            raise Refusal(
                "NumPy takes an enum's member for an int64, and this may be an int; use int() of it"
            )
        if not (is_numeric(operand) and all(is_derived)):
            return operand
        number = arrays.as_number(flow, operand)
        return scalars.convert(flow, number, numbers.as_numpy(scalars.type_of(number)))

    return tuple(map(converted, operands))


def elementwise(flow: Flow, operation: Callable[..., Any], *values: Any) -> Any:
    operands = [number_or_array(flow, value) for value in values]
    shape = arrays.broadcast_shape(
        flow, [operand.shape if isinstance(operand, Array) else () for operand in operands]
    )
    readers = [arrays.reader(flow, operand) for operand in operands]
    order = ordering.order_of(*(operand for operand in operands if isinstance(operand, Array)))
    return tabulate(flow, shape, lambda index: operation(*(read(index) for read in readers)), order=order)
