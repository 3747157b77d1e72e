"""Truth, equality, identity, order and membership, of any values."""

import dataclasses
import enum
import functools
import operator
from typing import Any

import numpy as np
from gymnasium import Space

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import iteration
from vecsim.translator.ir import Scalar
from vecsim.translator.values import arrays, constants, control, merging, reducing, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    LIST,
    MIXED,
    TUPLE,
    Array,
    Choice,
    Dict,
    Indexed,
    Items,
    List,
    Maybe,
    Record,
    Text,
    Unusable,
    called,
    is_constant,
    is_ndarray,
    is_number,
    is_sequence,
)

_REFLECTED = {"==": "__eq__", "!=": "__ne__", "<": "__gt__", "<=": "__ge__", ">": "__lt__", ">=": "__le__"}
_NO_TEXT = "a string that depends on the game is good only for `print`; use numbers or constants"


def truth(flow: Flow, value: Any) -> Any:
    if is_number(value):
        return scalars.cast(value, ir.BOOL)
    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: truth(flow, value.value), lambda: False)
    if isinstance(value := arrays.present(flow, value), Choice):
        return control.distribute(flow, value, lambda option: truth(flow, option))
    if method := own_method(value, "__bool__") or own_method(value, "__len__"):
        return truth(flow, flow.call(method, value))
    if is_ndarray(value):
        array = arrays.view(flow, value)
        if any(extent != 1 for extent in array.shape):
            raise Refusal(f"the truth of {called(value)} is ambiguous; use .any() or .all()")
        return truth(flow, arrays.load(flow, array, ()))
    if is_sequence(value) or isinstance(value, Dict) or (isinstance(value, Indexed) and value.born is None):
        return scalars.compare(">", iteration.length(flow, value), 0)
    if isinstance(value, Text):
        raise Refusal(_NO_TEXT, needs_constant=True)
    return bool(value)


def identical(flow: Flow, one: Any, other: Any) -> Any:
    for first, second in ((one, other), (other, one)):
        if isinstance(first, Maybe) and second is None:
            return scalars.negation(first.is_there)
        if isinstance(first, Maybe | Choice | Unusable):
            return _each_case(flow, first, lambda case: identical(flow, case, second))  # noqa: B023
        if isinstance(first, Scalar) and isinstance(second, bool):
            return first.type == ir.BOOL and scalars.compare("==", first, second)
        if isinstance(first, Array | Record) and isinstance(second, bool | enum.Enum):
            return False
    if (
        one is None
        or other is None
        or all(is_constant(each) or isinstance(each, List | Dict) for each in (one, other))
    ):
        return one is other
    raise Refusal("`is` cannot tell these apart when compiled; use == for numbers, or compare indices")


def _each_case(flow: Flow, value: Any, operation: Any) -> Any:
    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: operation(value.value), lambda: operation(None))
    return control.distribute(flow, arrays.present(flow, value), operation)


def compare(flow: Flow, symbol: str, one: Any, other: Any) -> Any:
    one, other = merging.as_number(flow, one), merging.as_number(flow, other)
    if is_number(one) and is_number(other):
        return scalars.compare(symbol, one, other)
    if isinstance(one, Maybe | Choice | Unusable):
        return _each_case(flow, one, lambda case: compare(flow, symbol, case, other))
    if isinstance(other, Maybe | Choice | Unusable):
        return _each_case(flow, other, lambda case: compare(flow, symbol, one, case))
    if isinstance(one, Text) or isinstance(other, Text):
        raise Refusal(_NO_TEXT, needs_constant=True)
    function, is_equality = scalars.COMPARISONS[symbol], symbol in ("==", "!=")
    if method := own_method(one, f"__{function.__name__}__"):
        return flow.call(method, one, other)
    if method := own_method(other, _REFLECTED[symbol]):
        return flow.call(method, other, one)
    if symbol == "!=" and not (is_ndarray(one) or is_ndarray(other)):
        return scalars.negation(truth(flow, compare(flow, "==", one, other)))
    if not is_equality and (one is None or other is None):
        flow.fail(TypeError, f"None has no {symbol}")
    try:
        return constants.evaluate(flow, function, (one, other), {}, copies=True)
    except constants.NotConstant:
        pass
    if (is_ndarray(one) or is_ndarray(other)) and all(
        is_number(each) or is_sequence(each) for each in (one, other)
    ):
        return arrays.elementwise(flow, functools.partial(scalars.compare, symbol), one, other)
    if any(isinstance(each, Record) for each in (one, other)) and is_equality:
        first, second = merging.fields_of(one), merging.fields_of(other)
        if first is None or second is None or first[0] is not second[0]:
            return False
        return compare(flow, "==", first[1], second[1])
    if is_sequence(one) and is_sequence(other):
        return _compare_sequences(flow, symbol, arrays.contents(flow, one), arrays.contents(flow, other))
    is_mixed = any(isinstance(each, Array) and each.kinds[0] == MIXED for each in (one, other))
    if is_equality and not is_mixed and (_is_single(one) or _is_single(other)):
        return False
    raise Refusal(f"{called(one)} cannot be compared with {called(other)}")


def _is_single(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, str | bytes | enum.Enum)
        or is_number(value)
        or dataclasses.is_dataclass(value)
    )


def _compare_sequences(flow: Flow, symbol: str, one: Any, other: Any) -> Any:
    kinds = {
        each.kinds[0] if isinstance(each, Array) else LIST if isinstance(each, Items | list) else TUPLE
        for each in (one, other)
    }
    if MIXED in kinds:
        raise Refusal(
            "this is sometimes an array and sometimes not, which == treats differently; use np.array_equal"
        )
    if symbol == "==" and len(kinds) > 1:
        return False
    if symbol == "==" and (isinstance(one, Array) or isinstance(other, Array)):
        lengths = [iteration.length(flow, each) for each in (one, other)]
        if any(isinstance(length, int) and length == 0 for length in lengths):
            return scalars.compare("==", *lengths)
        return equal_arrays(flow, arrays.view(flow, one), arrays.view(flow, other))
    one, other = iteration.unpack(flow, one), iteration.unpack(flow, other)
    result = scalars.COMPARISONS[symbol](len(one), len(other))
    if symbol == "==" and not result:
        return False
    for first, second in reversed(list(zip(one, other, strict=False))):
        result = scalars.both(truth(flow, compare(flow, "==", first, second)), result)
        if symbol != "==":
            result = scalars.either(truth(flow, compare(flow, symbol[0], first, second)), result)
    return result


def equal_arrays(flow: Flow, one: Array, other: Array) -> Any:
    if len(one.shape) != len(other.shape):
        return False
    pairs = list(zip(one.shape, other.shape, strict=True))
    shape = tuple(first if isinstance(first, int) else second for first, second in pairs)

    def all_equal() -> Any:
        def equal(index: arrays.Index) -> Any:
            return scalars.compare("==", arrays.load(flow, one, index), arrays.load(flow, other, index))

        return scalars.cast(reducing.accumulate(flow, shape, equal, ir.BOOL, True, scalars.both), ir.BOOL)

    fits = functools.reduce(scalars.both, (scalars.compare("==", *pair) for pair in pairs))
    return control.branch(flow, fits, all_equal, lambda: False)


def contains(flow: Flow, container: Any, item: Any) -> Any:
    if isinstance(container := arrays.present(flow, container), Choice):
        return control.distribute(flow, container, lambda option: contains(flow, option, item))
    if isinstance(container, Space):
        return flow.call(container.contains, item)
    if method := own_method(container, "__contains__"):
        return truth(flow, flow.call(method, container, item))
    try:
        return constants.evaluate(flow, operator.contains, (container, item), {}, copies=True)
    except constants.NotConstant:
        pass
    if isinstance(item, Maybe | Choice):
        return _each_case(flow, item, lambda case: contains(flow, container, case))
    if (
        isinstance(container, range)
        and container.step == 1
        and isinstance(item, Scalar)
        and item.type.kind != "f"
    ):
        item = flow.keep(item)
        return truth(
            flow,
            scalars.both(
                scalars.compare(">=", item, container.start), scalars.compare("<", item, container.stop)
            ),
        )
    if isinstance(container, str | bytes | Text):
        raise Refusal(_NO_TEXT, needs_constant=True)
    if is_ndarray(container):
        return truth(flow, flow.call(np.any, compare(flow, "==", container, item)))
    item = flow.keep(item)

    def search(end: control.Join) -> bool:
        def visit(other: Any) -> None:
            control.branch(
                flow, truth(flow, compare(flow, "==", other, item)), lambda: end.jump(True), lambda: None
            )

        iteration.iterate(flow, container, visit)
        return False

    if isinstance(container, tuple) and len(container) <= 8:
        return functools.reduce(
            scalars.either, (truth(flow, compare(flow, "==", each, item)) for each in container), False
        )
    return control.region(flow, search)
