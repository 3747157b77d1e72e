"""The special methods through which a class takes part in operators and builtins."""

import math
import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.values import control
from vecsim.translator.values.flow import Catcher, Flow
from vecsim.translator.values.heap import class_of, member_of, own_method, own_overrides
from vecsim.translator.values.kinds import (
    TUPLE,
    UNBOUND,
    Array,
    Choice,
    Maybe,
    Ref,
    called,
    is_ndarray,
    is_number,
)
from vecsim.translator.values.numeric import arrays, scalars

# By function: the methods of its first argument that answer for it, in the order in which Python tries them.
_ANSWERING: dict[Any, tuple[str, ...]] = {
    **{each: (f"__{each.__name__}__",) for each in (abs, round, reversed, operator.index, math.trunc)},
    **{each: (f"__{each.__name__}__",) for each in (math.floor, math.ceil)},
    int: ("__int__", "__index__"),
    float: ("__float__",),
}
_BARE = (int, float, list, np.ndarray, np.generic)  # compiled, these are their values and have no class


def require_modelled(flow: Flow, kinds: Iterable[type]) -> None:
    for kind in kinds:
        if kind in _BARE or not issubclass(kind, _BARE) or kind is np.memmap:
            continue
        if issubclass(kind, np.ndarray):
            raise Refusal(
                f"this is a {kind.__name__}, and no subclass of np.ndarray is compiled; "
                "keep plain arrays, as `np.asarray` gives them"
            )
        base = next(each for each in _BARE if issubclass(kind, each))
        for name in own_overrides(kind, base):
            raise Refusal(
                f"{kind.__name__} extends {base.__name__} and defines `{name}`, which is not compiled; "
                "make that a function, or a method of another name"
            )


def answered(flow: Flow, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """What a builtin gives if the class of an argument decides that, or else NotImplemented."""
    if function is divmod and len(arguments) == 2:
        return binary(flow, "divmod", *arguments)
    if function is isinstance and len(arguments) == 2:
        return _is_instance(flow, *arguments)
    if function is range and any(own_method(end, "__index__") for end in arguments):
        return flow.call(range, *(as_index(flow, end) for end in arguments))
    for name in _ANSWERING.get(function, ()) if arguments and isinstance(function, Hashable) else ():
        if isinstance(first := arguments[0], Maybe) and isinstance(first.value, Ref):
            return flow.call(function, arrays.present(flow, first), *arguments[1:], **keywords)
        if isinstance(first, Choice) and own_method(first.options[0], name):
            return control.distribute(
                flow, first, lambda option: flow.call(function, option, *arguments[1:], **keywords)
            )
        if method := own_method(arguments[0], name):
            return flow.call(method, *arguments, *keywords.values())
    return NotImplemented


def _is_instance(flow: Flow, value: Any, kinds: Any) -> Any:
    options = kinds if type(kinds) is tuple else getattr(kinds, "__args__", (kinds,))
    if not any(own_method(kind, "__instancecheck__") for kind in options):
        return NotImplemented
    if len(options) > 1:
        raise Refusal("a class that defines `__instancecheck__` must stand alone in `isinstance`; use `or`")
    return flow.call(bool, flow.call(own_method(options[0], "__instancecheck__"), options[0], value))


def as_index(flow: Flow, value: Any) -> Any:
    if isinstance(value, slice):
        return slice(*(as_index(flow, end) for end in (value.start, value.stop, value.step)))
    if isinstance(value, Choice) and own_method(value.options[0], "__index__"):
        return flow.call(operator.index, value)
    return flow.call(method, value) if (method := own_method(value, "__index__")) else value


def binary(flow: Flow, name: str, left: Any, right: Any) -> Any:
    """What the operands' own methods give, such as `__add__` and `__radd__`, or else NotImplemented."""
    require_class(flow, left, f"__{name}__")
    require_class(flow, right, f"__r{name}__")
    method, reflected = own_method(left, f"__{name}__"), own_method(right, f"__r{name}__")
    if reflected and class_of(left) is class_of(right):
        reflected = None
    tries = [
        lambda: flow.call(method, left, right) if method else NotImplemented,
        lambda: flow.call(reflected, right, handed_over(flow, left, right)) if reflected else NotImplemented,
    ]
    is_overridden = reflected is not member_of(class_of(left), f"__r{name}__")
    return first_answer(tries[::-1] if is_overridden and is_subclass(right, left) else tries)


def require_class(flow: Flow, value: Any, method: str) -> None:
    """Tuples that lie in memory have no class, so this one may have lost that method."""
    is_stored = isinstance(value, Array) and value.kinds[0] == TUPLE
    length = len(value) if type(value) is tuple else value.shape[0] if is_stored else None
    if length is not None and ("flattened", method, length) in flow.facts:
        raise Refusal(
            f"this tuple may be of a class with its own `{method}`, which a compiled list does not keep; "
            "make it anew from its items, as in `Point(*item)`"
        )


def is_subclass(one: Any, other: Any) -> bool:
    return class_of(one) is not class_of(other) and issubclass(class_of(one), class_of(other))


def first_answer(tries: Iterable[Callable[[], Any]]) -> Any:
    for each in tries:
        result = each()
        if isinstance(result, Choice) and any(option is NotImplemented for option in result.options):
            raise Refusal("whether this operator gives NotImplemented must depend on types alone")
        if result is not NotImplemented:
            return result
    return NotImplemented


def handed_over(flow: Flow, left: Any, right: Any) -> Any:
    """The left operand as a reflected method gets it. NumPy does not give way unless it is told to."""
    is_numpy = is_ndarray(left) or (is_number(left) and not scalars.type_of(left).is_python)
    if not is_numpy or member_of(class_of(right), "__array_ufunc__") is None:
        return left
    if is_ndarray(left) or member_of(class_of(right), "__getitem__") is not UNBOUND:
        raise Refusal(
            f"NumPy would make an array of {called(right)} here, and not leave the operator to it; "
            "put it on the left, or give its class `__array_ufunc__ = None`"
        )
    return flow.call({"b": bool, "f": float}.get(scalars.type_of(left).kind, int), left)


def raised(body: ir.Body) -> list[type[BaseException]]:
    """The exceptions that these statements may raise."""
    callees = ir.functions(each.function for each in ir.statements(body) if isinstance(each, ir.Call))
    statements = ir.statements([*body, *(each for function in callees for each in function.body)])
    return [each.fault.kind for each in statements if isinstance(each, ir.Check)]


def unless_missing(flow: Flow, find: Callable[[], Any]) -> Any:
    """What it gives, or UNBOUND if it raises an AttributeError."""
    flow.emit(block := ir.Block())
    found = []
    outer = flow.catchers
    flow.catchers += (Catcher((AttributeError,), False, None),) * bool(outer)
    try:
        with flow.inside(block.body):
            found.append(find())
    finally:
        flow.catchers = outer
    if not any(issubclass(kind, AttributeError) for kind in raised(block.body)):
        if not found:
            raise Halt
        return found[0]
    if found or sum(not isinstance(each, ir.Block) for each in ir.statements(block.body)) > 1:
        raise Refusal("whether this attribute is there depends on the game; give it a value on every path")
    block.body.clear()
    return UNBOUND
