"""Arithmetic on any values: numbers, arrays, lists and tuples."""

import collections
import contextlib
import functools
import operator
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, iteration
from vecsim.translator.frontend.arena import dispatch, texts
from vecsim.translator.frontend.calling import probing
from vecsim.translator.frontend.objects import enums, protocols
from vecsim.translator.ir import Scalar
from vecsim.translator.ir.expressions import PLAIN
from vecsim.translator.values import constants, control, escaping, lists
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    LIST,
    MIXED,
    Array,
    Choice,
    Dict,
    Items,
    List,
    Ref,
    Text,
    called,
    is_ndarray,
    is_number,
    is_sequence,
)
from vecsim.translator.values.numeric import (
    aliasing,
    arithmetic,
    arrays,
    broadcasting,
    guises,
    reducing,
    scalars,
    unions,
)
from vecsim.translator.values.species import MODELS

_OF_TEXTS = {"+": "added", "*": "repeated", "%": "interpolated"}
_UNARY: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}


@dispatch.on(1)
def unary(flow: Flow, symbol: str, value: Any) -> Any:
    value = arrays.present(flow, value)
    if isinstance(value := guises.restored(flow, value) if symbol == "~" else value, Scalar):
        if symbol == "~" and guises.flags(value):
            raise Refusal("`~` differs between an int and an IntFlag, and this may be either; use `~int(x)`")
        return arithmetic.unary(flow, symbol, guises.given(value, PLAIN))
    if isinstance(value, Choice):
        return control.distribute(flow, value, lambda option: unary(flow, symbol, option))
    if unions.may_be_empty(value):
        return unions.each_type(flow, value, functools.partial(unary, flow, symbol))
    if isinstance(value, Array) and is_ndarray(value):
        model = functools.partial(broadcasting.elementwise, flow, functools.partial(unary, flow, symbol))
        return probing.corrected(flow, _UNARY[symbol], model, value)
    if method := own_method(value, f"__{_UNARY[symbol].__name__}__"):
        return flow.call(method, value)
    with contextlib.suppress(constants.NotConstant):
        return constants.evaluate(flow, _UNARY[symbol], (value,), {})
    raise Refusal(f"{called(value)} has no {symbol}; make it an np.array")


def binary(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    if flow.has_arena and texts.is_text(left) and symbol in _OF_TEXTS:
        if texts.are_many(flow, left, *(right if type(right) is tuple else (right,))):
            return texts.built(flow, _OF_TEXTS[symbol], left, right)
        if type(right) is tuple and any(isinstance(each, Choice) for each in right):
            return _formatted(flow, left, right)
    return _binary(flow, symbol, left, right)


def _formatted(flow: Flow, template: Any, values: tuple[Any, ...]) -> Any:
    place = next(place for place, each in enumerate(values) if isinstance(each, Choice))
    return control.distribute(
        flow,
        values[place],
        lambda option: binary(flow, "%", template, (*values[:place], option, *values[place + 1 :])),
    )


@dispatch.on(1, 2)
def _binary(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    if isinstance(right, Ref) and type(left) in (collections.Counter, collections.OrderedDict):
        left = flow.call(type(left), left)
    if flow.has_arena and any(map(_is_numpys, (left, right))):
        left, right = flow.numbers((left, right))
    if (flag := enums.combined(flow, symbol, left, right)) is not NotImplemented:
        return flag
    sides = broadcasting.for_numpy(flow, (arrays.present(flow, left), arrays.present(flow, right)))
    left, right = (arrays.as_number(flow, side) for side in sides)
    if is_number(left) and is_number(right):
        result = arithmetic.binary(flow, symbol, left, right)
        if symbol in ("&", "|", "^") and isinstance(result, Scalar) and result.type.is_python:
            flags = frozenset().union(*map(guises.flags, sides))
            is_flag = any(guises.of(side) == flags for side in sides)
            return guises.given(result, flags if is_flag else flags | PLAIN)
        return result
    for items, number in (sides, sides[::-1]):
        if guises.axisless(number) and is_sequence(items) and not is_ndarray(items):
            raise Refusal(f"this may be an array with no axes, which {symbol} treats otherwise than a number")
    if isinstance(left, Choice):
        return control.distribute(flow, left, lambda option: binary(flow, symbol, option, right))
    if isinstance(right, Choice):
        return control.distribute(flow, right, lambda option: binary(flow, symbol, left, option))
    function = arithmetic.OPERATORS[symbol]
    if (answer := protocols.binary(flow, function.__name__.rstrip("_"), left, right)) is not NotImplemented:
        return answer
    if left is None or right is None:
        flow.fail(TypeError, f"None has no {symbol}")
    if is_ndarray(left) or is_ndarray(right):
        return probing.corrected(flow, function, functools.partial(_of_sequences, flow, symbol), left, right)
    return _of_sequences(flow, symbol, left, right)


def _is_numpys(value: Any) -> bool:
    return is_ndarray(value) or (
        is_number(value) and scalars.type_of(value).kind == "f" and not scalars.type_of(value).is_python
    )


def _of_sequences(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    function, is_numpy = arithmetic.OPERATORS[symbol], is_ndarray(left) or is_ndarray(right)
    if is_numpy and unions.may_be_empty(left, right):
        return unions.distribute(flow, functools.partial(_of_sequences, flow, symbol), (left, right))
    with contextlib.suppress(constants.NotConstant):
        return constants.evaluate(flow, function, (left, right), {}, copies=is_numpy)
    if isinstance(left, str | Text):
        return left if isinstance(left, Text) else Text()
    if flow.has_arena and isinstance(left, set | frozenset):
        return binary(flow, symbol, flow.call(MODELS[set].of_constant, left), right)
    if symbol == "|" and all(isinstance(each, Dict | dict) for each in (left, right)):
        return constants.new_dict(flow, constants.entries(flow, left) | constants.entries(flow, right))
    if symbol == "@":
        return reducing.matmul(flow, left, right)
    if is_numpy and symbol == "**":  # NumPy has its own ways with a single exponent.
        if isinstance(right, Scalar) and right.type == ir.INT and arrays.dtype_of(flow, left) == ir.BOOL_:
            raise Refusal("the dtype of this power of bools depends on the exponent; convert them first")
        is_square = type(right) is int and right == 2
        return flow.call(np.square, left) if is_square else flow.call(np.power, left, right)
    if is_numpy or (symbol not in ("+", "*") and any(map(_is_mixed, (left, right)))):
        sides = (_fitted(flow, symbol, *pair) for pair in ((left, right), (right, left)))
        return broadcasting.elementwise(flow, functools.partial(arithmetic.binary, flow, symbol), *sides)
    if _is_mixed(left) or _is_mixed(right):
        raise Refusal(
            f"this is sometimes an array and sometimes not, which {symbol} treats differently; "
            "make it an np.array"
        )
    if symbol == "+" and is_sequence(left) and is_sequence(right) and _is_list(left) == _is_list(right):
        if not _is_list(left):
            return iteration.unpack(flow, left) + iteration.unpack(flow, right)
        return extended(flow, extended(flow, lists.make(flow), left), right)
    items, count = (left, right) if is_sequence(left) else (right, left)
    if symbol == "*" and is_sequence(items) and is_number(count):
        if isinstance(count, Scalar) and flow.has_arena:
            return flow.call(MODELS[list if _is_list(items) else tuple].repeated, items, count)
        if isinstance(count, Scalar):
            raise Refusal(
                "a list or a tuple can be repeated only a constant number of times; `append` in a loop",
                needs_constant=True,
            )
        repeated = scalars.fold(flow, operator.mul, iteration.unpack(flow, items), count)
        return lists.make(flow, repeated) if _is_list(items) else repeated
    raise Refusal(
        f"{called(left)} and {called(right)} have no {symbol}" + "; make one an np.array" * is_sequence(items)
    )


def _fitted(flow: Flow, symbol: str, side: Any, array: Any) -> Any:
    """A Python int must fit the integers of the array, even if that is empty."""
    if symbol == "/" or not is_number(side) or scalars.type_of(side) != ir.INT:
        return side
    kind = arrays.dtype_of(flow, array)
    kind = ir.INT64 if kind == ir.BOOL_ else kind
    return side if kind.is_union or kind.kind == "f" else scalars.convert(flow, side, kind)


@dispatch.on(1)
def in_place(flow: Flow, symbol: str, target: Any, value: Any) -> Any:
    """`target += value`, but for the assignment. If that changes the target itself, this gives it back."""
    target = arrays.present(flow, target)
    if _is_list(target) and symbol == "+":
        return extended(flow, growable(flow, target), value)
    if isinstance(target, Dict | dict) and symbol == "|" and not own_method(target, "__ior__"):
        flow.call(attributes.get(flow, target, "update"), value)
        return target
    if _is_list(target) or _is_mixed(target) or (flow.has_arena and isinstance(target, set)):
        raise Refusal(f"write this as `x = x {symbol} ...`; {symbol}= on a list is not compiled")
    if isinstance(target, Choice) and any(map(is_ndarray, target.options)):
        return control.distribute(flow, target, lambda option: in_place(flow, symbol, option, value))
    method = own_method(target, f"__i{arithmetic.OPERATORS[symbol].__name__.rstrip('_')}__")
    answer = protocols.first_answer([lambda: flow.call(method, target, value)] if method else [])
    if answer is not NotImplemented:
        return answer
    if is_ndarray(target) and any(map(unions.is_union, (target, value))):
        unions.distribute(flow, lambda *sides: in_place(flow, symbol, *sides) and None, (target, value))
        return target
    result = binary(flow, symbol, target, value)
    if guises.axisless(target):
        guises.require_unshared(flow, target)
        if not is_number(result) or not {*scalars.type_of(result).cases} <= {*target.type.cases}:
            raise Refusal(
                f"this may be an array with no axes, which keeps its dtype; write `x = x {symbol} ...`"
            )
        return guises.given(result, target.guises)
    if is_ndarray(target):
        array, found = arrays.view(flow, target), arrays.view(flow, result).type
        if not np.can_cast(found.dtype, array.type.dtype, "same_kind"):
            raise Refusal(
                f"an array of {array.type} cannot take a result of {found} in place; give it that dtype"
            )
        if aliasing.may_write(flow, array.identity):
            arrays.fill(flow, array, result)
        return target
    return result


def growable(flow: Flow, value: Any) -> List:
    if not isinstance(value, List):
        escaping.escape(flow, value)
        raise Refusal(
            "this list is one that all games share, or a parameter, so its length is fixed; take a copy"
        )
    return value


def extended(flow: Flow, target: Any, items: Any) -> Any:
    if isinstance(target, Ref):
        flow.call(target.kind.extend, target, items)  # type: ignore[attr-defined]
        return target
    if items is target and target.stored:
        raise Refusal("nothing bounds the room for a list that takes in its own items; write `x = x + x`")
    if isinstance(held := arrays.contents(flow, items), tuple):
        lists.extend(flow, target, tuple(held))
    else:
        iteration.iterate(flow, held, lambda item: lists.extend(flow, target, (item,)))
    return target


def _is_list(value: Any) -> bool:
    return isinstance(value, List | Items | list) or (isinstance(value, Array) and value.kinds[0] == LIST)


def _is_mixed(value: Any) -> bool:
    return isinstance(value, Array) and value.kinds[0] == MIXED
