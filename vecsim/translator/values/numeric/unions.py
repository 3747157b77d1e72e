"""Hands NumPy's functions numbers and arrays of one type, where the type depends on the game."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from vecsim.translator.ir import Scalar, Type
from vecsim.translator.types.numbers import BOOL, FLOAT, FLOAT32, FLOAT64, INT, INT64, promoted
from vecsim.translator.values import control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, is_ndarray, is_sequence
from vecsim.translator.values.numeric import arrays, scalars, tables

_ROOMY = {BOOL, INT, FLOAT, INT64, FLOAT64}


def is_union(value: Any) -> bool:
    """A list's items each have a type of their own, so it is none."""
    is_typed = isinstance(value, Scalar) or (isinstance(value, Array) and is_ndarray(value))
    return is_typed and value.type.is_union


def may_be_empty(*operands: Any) -> bool:
    """Says whether their result may have no value to tell its dtype by."""
    return any(map(is_union, operands)) and any(
        isinstance(each, Array) and not each.is_fixed for each in operands
    )


def by_type(flow: Flow, value: Scalar | Array, result: Callable[[Type], Any]) -> Any:
    """Gives the constant that goes with the type of a number, or the dtype of an array."""
    cases = value.type.cases
    if len(cases) == 1:
        return result(cases[0])
    sample = value if isinstance(value, Scalar) else arrays.sample(flow, value)
    return tables.look_up(flow, scalars.by_case([sample], cases.index), [result(case) for case in cases])


def as_argument(flow: Flow, value: Any) -> Any:
    """A list becomes an array beforehand, if the dtype that NumPy would give it depends on the game."""
    if (
        is_sequence(value)
        and not is_ndarray(value)
        and (form := arrays.form_of(flow, value))
        and form.type
        and form.type.is_union
        and arrays.dtype_of(flow, value).is_union
    ):
        return arrays.as_ndarray(flow, value)
    return value


def each_type(flow: Flow, value: Any, operation: Callable[[Any], Any]) -> Any:
    """Gives `operation(value)`, in a branch for each type that the number or the array may have."""
    if not is_union(value := flow.keep(value)):
        return operation(value)
    sample = value if isinstance(value, Scalar) else arrays.sample(flow, value)

    def with_case(case: Type) -> Any:
        with flow.further(case):
            return operation(
                scalars.as_case(value, case) if isinstance(value, Scalar) else value.but(case=case)
            )

    def among(first: Type, *others: Type) -> Any:
        if not others:
            return with_case(first)
        return control.branch(
            flow, scalars.has_type(sample, first), lambda: with_case(first), lambda: among(*others)
        )

    return among(*value.type.cases)


def distribute(flow: Flow, operation: Callable[..., Any], values: Sequence[Any]) -> Any:
    """Gives `operation(*values)`, in a branch for each type that would make a difference."""
    place = next((place for place, value in enumerate(values) if is_union(value)), None)
    if place is None:
        return operation(*values)
    value = values[place]

    def with_one_type(own: Any) -> Any:
        return distribute(flow, operation, (*values[:place], own, *values[place + 1 :]))

    kinds = {
        case
        for each in values
        if (form := arrays.form_of(flow, each)) and form.type
        for case in form.type.cases
    }
    is_roomy = kinds <= _ROOMY | ({FLOAT32} if flow.is_single else set())
    is_one_kind = flow.is_single or len({case.kind for case in value.type.cases}) == 1
    if isinstance(value, Scalar) and is_roomy and is_one_kind:
        return with_one_type(scalars.as_case(flow.keep(value), functools.reduce(promoted, value.type.cases)))
    return each_type(flow, value, with_one_type)
