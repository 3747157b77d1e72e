"""Truth, equality, identity, order and membership, of any values."""

import enum
import functools
import operator
import types
from collections.abc import Callable, Collection
from numbers import Number
from typing import Any

import numpy as np
from gymnasium import Space

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, iteration, keys
from vecsim.translator.frontend.arena import dispatch, instances
from vecsim.translator.frontend.calling import probing
from vecsim.translator.frontend.objects import protocols
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of, member_of, own_method
from vecsim.translator.values.kinds import (
    LIST,
    MIXED,
    TUPLE,
    UNBOUND,
    Array,
    Choice,
    Closure,
    Dict,
    Indexed,
    Items,
    List,
    Maybe,
    Method,
    Record,
    Ref,
    Text,
    Unusable,
    Variant,
    called,
    is_constant,
    is_ndarray,
    is_number,
    is_sequence,
)
from vecsim.translator.values.numeric import (
    arrays,
    broadcasting,
    guises,
    reducing,
    scalars,
    tables,
)
from vecsim.translator.values.species import MODELS

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BASES = (tuple, dict, str, set | frozenset)  # each answers for its subclasses
_FEW = 8  # items are compared one by one, with no loop or table


@dispatch.on(0)
def truth(flow: Flow, value: Any) -> Any:
    if is_number(value):
        return scalars.cast(value, ir.BOOL)
    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: truth(flow, value.value), lambda: False)
    if isinstance(value := arrays.present(flow, value), Choice):
        return control.distribute(flow, value, lambda option: truth(flow, option))
    protocols.require_class(flow, value, "__bool__")
    if method := own_method(value, "__bool__") or own_method(value, "__len__"):
        return truth(flow, flow.call(method, value))
    if is_ndarray(value):
        array = arrays.view(flow, value)
        if any(extent != 1 for extent in array.shape):
            raise Refusal(f"the truth of {called(value)} is ambiguous; use .any() or .all()")
        return truth(flow, arrays.load(flow, array, ()))
    if (
        is_sequence(value)
        or isinstance(value, Dict | dict)
        or (isinstance(value, Indexed) and value.born is None)
    ):
        return scalars.compare(">", iteration.length(flow, value), 0)
    if isinstance(value, Text):
        raise Refusal(value.reason, needs_constant=True)
    return bool(value)


def identical(flow: Flow, one: Any, other: Any) -> Any:
    one, other = guises.restored(flow, one), guises.restored(flow, other)
    for first, second in ((one, other), (other, one)):
        if isinstance(first, Maybe) and second is None:
            return scalars.negation(first.is_there)
        if isinstance(first, Maybe | Choice | Variant | Unusable):
            return _each_case(flow, first, lambda case: identical(flow, case, second))  # noqa: B023
        if isinstance(first, Ref) and not isinstance(second, Maybe | Choice | Variant | Unusable):
            return instances.are_identical(flow, first, second)
        if isinstance(first, Scalar) and isinstance(second, bool):
            return first.type == ir.BOOL and scalars.compare("==", first, second)
        if isinstance(first, Scalar | Array | Record) and is_constant(second) and not _may_be(first, second):
            return False
    if (
        one is None
        or other is None
        or all(is_constant(each) or isinstance(each, List | Dict) for each in (one, other))
    ):
        return one is other
    raise Refusal("`is` cannot tell these apart when compiled; use == for numbers, or compare indices")


def _may_be(value: Scalar | Array | Record, constant: Any) -> bool:
    """Whether the value could have come from that constant, where paths met."""
    if isinstance(value, Record):
        return type(constant) is value.kind
    return is_number(constant) if isinstance(value, Scalar) else is_sequence(constant)


def _each_case(flow: Flow, value: Any, operation: Any) -> Any:
    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: operation(value.value), lambda: operation(None))
    each = control.each if isinstance(value, Variant) else control.distribute
    return each(flow, arrays.present(flow, value), operation)


@dispatch.on(1, 2)
def compare(flow: Flow, symbol: str, one: Any, other: Any) -> Any:
    if flow.has_arena and (is_ndarray(one) or is_ndarray(other)):
        one, other = flow.numbers((one, other))
    one, other = arrays.as_number(flow, one), arrays.as_number(flow, other)
    for truths, number in ((one, other), (other, one)):  # NumPy compares its bools with an int as int64.
        is_int = is_number(number) and scalars.type_of(number) == ir.INT
        form = arrays.form_of(flow, truths) if is_int and (is_number(truths) or is_ndarray(truths)) else None
        if form and form.type == ir.BOOL_:
            scalars.require_fit(flow, number, ir.INT64)
    if is_number(one) and is_number(other):
        return scalars.compare(symbol, one, other)
    if flow.has_arena and symbol in ("==", "!=") and (answer := _of_choices(flow, one, other)) is not None:
        return answer if symbol == "==" else scalars.negation(answer)
    if isinstance(one, Maybe | Choice | Unusable):
        return _each_case(flow, one, lambda case: compare(flow, symbol, case, other))
    if isinstance(other, Maybe | Choice | Unusable):
        return _each_case(flow, other, lambda case: compare(flow, symbol, one, case))
    for text in (each for each in (one, other) if isinstance(each, Text)):
        raise Refusal(text.reason, needs_constant=True)
    if (answer := _by_methods(flow, symbol, one, other)) is not NotImplemented:
        return answer
    if symbol == "!=" and not _is_numpys(one, other):
        is_equal = _by_kinds(flow, "==", one, other)
        return ~is_equal if isinstance(is_equal, np.bool_) else scalars.negation(truth(flow, is_equal))
    return _by_kinds(flow, symbol, one, other)


def _of_choices(flow: Flow, one: Any, other: Any) -> Any:
    """Two choices among strings or members are equal if the same number stands for both."""
    if not (isinstance(one, Choice) and isinstance(other, Choice)):
        return None
    if not all(
        isinstance(each, str | enum.Enum) for each in one.options + other.options
    ) or not keys.is_tabled(one.options + other.options):
        return None
    places = keys.numbering(one.options + other.options)
    numbers = (
        tables.look_up(flow, each.index, [places[own] for own in each.options]) for each in (one, other)
    )
    return scalars.compare("==", *numbers)


def _by_methods(flow: Flow, symbol: str, one: Any, other: Any) -> Any:
    """What the operands' own classes say, or NotImplemented."""
    method, mirrored = _method(flow, one, symbol), _method(flow, other, _MIRRORED[symbol])
    goes_first = protocols.is_subclass(other, one)
    if not (method or goes_first) and any(
        isinstance(one, kind) and isinstance(other, kind) for kind in _BASES
    ):
        return NotImplemented
    tries = [
        lambda: method(other) if method else NotImplemented,
        lambda: mirrored(protocols.handed_over(flow, one, other)) if mirrored else NotImplemented,
    ]
    return protocols.first_answer(tries[::-1] if goes_first else tries)


def _method(flow: Flow, value: Any, symbol: str) -> Callable[[Any], Any] | None:
    kind, name = class_of(value), f"__{scalars.COMPARISONS[symbol].__name__}__"
    protocols.require_class(flow, value, name)
    if method := own_method(value, name):
        return functools.partial(flow.call, method, value)

    def by_fields(other: Any) -> Any:
        if class_of(other) is not kind:
            return NotImplemented
        names = keys.compared_fields(kind, name)
        sides = (tuple(attributes.get(flow, each, field) for field in names) for each in (value, other))
        return _compare_sequences(flow, symbol, *sides)

    def opposite(equal: Callable[[Any], Any], other: Any) -> Any:
        answer = protocols.first_answer([lambda: equal(other)])
        return answer if answer is NotImplemented else scalars.negation(truth(flow, answer))

    if not (isinstance(value, Record | Ref) or is_constant(value)):
        return None
    if is_generated(member := member_of(kind, name)):
        return by_fields
    equal = _method(flow, value, "==") if member is object.__ne__ else None
    return equal and functools.partial(opposite, equal)


def _by_kinds(flow: Flow, symbol: str, one: Any, other: Any) -> Any:
    function, is_equality = scalars.COMPARISONS[symbol], symbol in ("==", "!=")
    if not is_equality and (one is None or other is None):
        flow.fail(TypeError, f"None has no {symbol}")
    try:
        return constants.evaluate(flow, function, (one, other), {}, copies=True)
    except constants.NotConstant:
        pass
    if symbol == "==" and any(isinstance(each, Method | types.MethodType) for each in (one, other)):
        return _are_one_method(flow, one, other)
    if symbol == "==" and any(isinstance(each, Closure) for each in (one, other)):
        if all(isinstance(each, Closure) for each in (one, other)) and one.node is other.node:
            raise Refusal("compiled rules cannot tell whether one line made these two functions at one time")
        if not any(
            isinstance(each, types.FunctionType) and each.__qualname__.count("<") for each in (one, other)
        ):
            return False
    if isinstance(one, Ref) or isinstance(other, Ref):  # Their own methods have been asked.
        if not is_equality:
            flow.fail(TypeError, f"{called(one)} and {called(other)} have no {symbol}")
        return (
            isinstance(one, Ref)
            and isinstance(other, Ref)
            and instances.are_identical(flow, one, other, is_asked=False)
        )
    if any(isinstance(each, Number) and not is_number(each) for each in (one, other)):
        raise Refusal(f"{called(one)} cannot be compared with {called(other)}; make both floats")
    if _is_numpys(one, other) and all(is_number(each) or is_sequence(each) for each in (one, other)):
        model = functools.partial(broadcasting.elementwise, flow, functools.partial(scalars.compare, symbol))
        return probing.corrected(flow, function, model, one, other)
    for array, single in ((one, other), (other, one)):
        if is_equality and is_ndarray(array) and _is_single(single):  # No number equals it.
            return flow.call(np.full_like, array, symbol == "!=", bool)
    if symbol == "==" and all(isinstance(each, Dict) or type(each) is dict for each in (one, other)):
        first, second = constants.entries(flow, one), constants.entries(flow, other)
        return first.keys() == second.keys() and compare(
            flow, "==", tuple(first.values()), tuple(map(second.get, first))
        )
    if is_sequence(one) and is_sequence(other):
        return _compare_sequences(flow, symbol, arrays.contents(flow, one), arrays.contents(flow, other))
    is_mixed = any(isinstance(each, Array) and each.kinds[0] == MIXED for each in (one, other))
    if symbol == "==" and not is_mixed and (_is_single(one) or _is_single(other)):
        is_object = class_of(one) is class_of(other) and not is_number(one)
        is_numpy = any(is_number(each) and not scalars.type_of(each).is_python for each in (one, other))
        if is_numpy and any(isinstance(each, str) for each in (one, other)):
            return np.False_
        return is_object and identical(flow, one, other)
    raise Refusal(f"{called(one)} cannot be compared with {called(other)}")


def _are_one_method(flow: Flow, *both: Any) -> Any:
    """Two are equal if they have one function and one object."""
    if not all(isinstance(each, Method | types.MethodType | types.BuiltinMethodType) for each in both):
        return False
    for one, other in (both, both[::-1]):
        if isinstance(one, Method) and one.name:  # It is yet to be looked up.
            own = functools.partial(_is_method_of, flow, one.name, other)
            return (
                _each_case(flow, one.receiver, own)
                if isinstance(one.receiver, Choice | Variant)
                else own(one.receiver)
            )
    pairs = [
        (each.function, each.receiver)
        if isinstance(each, Method)
        else (getattr(each, "__func__", 0), each.__self__)
        for each in both
    ]
    if any(not each or is_foreign(each) for each, _ in pairs):
        raise Refusal("these methods cannot be compared; keep their objects, and compare those with `is`")
    return pairs[0][0] is pairs[1][0] and identical(flow, pairs[0][1], pairs[1][1])


def _is_method_of(flow: Flow, name: str, method: Any, owner: Any) -> Any:
    return compare(flow, "==", attributes.get(flow, owner, name), method)


def _is_numpys(one: Any, other: Any) -> bool:
    """Says whether NumPy compares them item by item. Its numbers take a sequence for an array."""
    if is_ndarray(one) or is_ndarray(other):
        return True
    for number, items in ((one, other), (other, one)):
        if is_number(number) and is_sequence(items):
            kinds = {case.is_python for case in scalars.type_of(number).cases}
            if len(kinds) > 1:
                raise Refusal(f"this may be a number of NumPy's, which makes an array of {called(items)}")
            return kinds == {False}
    return False


def _is_single(value: Any) -> bool:
    """Whether it equals nothing of another kind, now that its own methods have been asked."""
    if isinstance(value, str | bytes | Record) or is_number(value):
        return True
    method = member_of(type(value), "__eq__")
    is_asked = method is object.__eq__ or own_method(value, "__eq__") or is_generated(method)
    return value is None or (is_constant(value) and bool(is_asked))


def equal_items(flow: Flow, one: Any, other: Any) -> Any:
    """In a container, a thing equals itself without being asked."""
    if one is other:
        return True
    if flow.has_arena and any(isinstance(each, Maybe | Variant) for each in (one, other)):
        if isinstance(one, Maybe | Variant):
            return _each_case(flow, one, lambda case: equal_items(flow, case, other))
        return _each_case(flow, other, lambda case: equal_items(flow, one, case))
    if isinstance(one, Ref) and isinstance(other, Ref):
        is_same = instances.are_identical(flow, one, other, is_asked=False)
        return control.branch(
            flow, is_same, lambda: True, lambda: truth(flow, compare(flow, "==", one, other))
        )
    if not flow.is_single and all(
        is_number(each) and scalars.type_of(each).kind == "f" for each in (one, other)
    ):
        are_nans = scalars.both(*(scalars.compare("!=", each, each) for each in flow.keep((one, other))))
        message = "compiled rules cannot tell whether two NaNs are one object; test with math.isnan"
        flow.check(are_nans, ValueError, message)
    return truth(flow, compare(flow, "==", one, other))


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if type(value) is tuple else is_number(value)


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
    pairs = list(zip(one, other, strict=False))

    def up_to_a_difference(end: control.Join) -> Any:
        for pair in pairs:
            control.branch(
                flow,
                equal_items(flow, *pair),
                lambda: None,
                lambda: end.jump(symbol != "==" and compare(flow, symbol, *pair)),  # noqa: B023
            )
        return result

    if not _is_numeric((one, other)):
        return control.region(flow, up_to_a_difference)
    for first, second in reversed(pairs):
        result = scalars.both(equal_items(flow, first, second), result)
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
            pair = arrays.load(flow, one, index), arrays.load(flow, other, index)
            return scalars.compare("==", *pair) if is_ndarray(one) else equal_items(flow, *pair)

        return scalars.cast(reducing.accumulate(flow, shape, equal, ir.BOOL, True, scalars.both), ir.BOOL)

    fits = functools.reduce(scalars.both, (scalars.compare("==", *pair) for pair in pairs), True)
    return control.branch(flow, fits, all_equal, lambda: False)


@dispatch.on(0)
def contains(flow: Flow, container: Any, item: Any) -> Any:
    if isinstance(container := guises.restored(flow, arrays.present(flow, container)), Choice):
        item = guises.restored(flow, item)
        return control.distribute(flow, container, lambda option: contains(flow, option, item))
    if isinstance(container, Space):
        return flow.call(container.contains, item)
    protocols.require_class(flow, container, "__contains__")
    if method := own_method(container, "__contains__"):
        return truth(flow, flow.call(method, container, item))
    if isinstance(container, Dict | dict) and is_constant(item):
        keys.require_hashable(flow, item)
        constants.require_known_keys(flow, container)
        value = constants.entry(flow, container, item)
        return value.is_there if constants.is_sometimes_unbound(value) else value is not UNBOUND
    if isinstance(container, Dict | dict):
        return is_among(flow, constants.keys_of(flow, container), item)
    try:
        return constants.evaluate(flow, operator.contains, (container, item), {}, copies=True)
    except constants.NotConstant:
        pass
    if isinstance(container, set | frozenset):
        return is_among(flow, list(container), item)
    if _is_long_table(flow, container, item):
        return is_among(flow, container, item)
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
    if isinstance(container, str) and flow.has_arena:
        return contains(flow, flow.call(MODELS[str].of, container), item)
    if isinstance(container, str | bytes | Text):
        raise Refusal(getattr(container, "reason", Text.reason), needs_constant=True)
    if is_ndarray(container):
        return truth(flow, flow.call(np.any, compare(flow, "==", container, item)))
    item = flow.keep(item)

    def search(end: control.Join) -> bool:
        def visit(other: Any) -> None:
            control.branch(flow, equal_items(flow, other, item), lambda: end.jump(True), lambda: None)

        iteration.iterate(flow, container, visit)
        return False

    is_short = type(container) is tuple and len(container) <= _FEW
    if is_short and all(_is_numeric(each) or isinstance(each, str) for each in (item, *container)):
        return functools.reduce(scalars.either, (equal_items(flow, each, item) for each in container), False)
    return control.region(flow, search)


def _is_long_table(flow: Flow, items: Any, item: Any) -> bool:
    """Whether a hash finds what `==` would. It does not for a float32, to which `==` rounds a double."""
    if type(items) not in (tuple, list) or len(items) <= _FEW or not is_constant(items := tuple(items)):
        return False
    parts = item if isinstance(item, tuple) else (item,)
    is_exact = all(
        isinstance(part, Choice) or is_constant(part) or (isinstance(part, Scalar) and part.type.kind != "f")
        for part in parts
    )
    return (
        is_exact
        and keys.is_findable(item)
        and keys.is_tabled(items)
        and not constants.shows_state(flow, items)
    )


def is_among(flow: Flow, known: Collection[Any], key: Any) -> Any:
    return flow.call(bool, scalars.compare(">=", place_among(flow, known, key), 0))


def place_among(flow: Flow, known: Collection[Any], key: Any) -> Any:
    """Of a key among constant ones, or -1."""
    keys.require_hashable(flow, key := flow.keep(key))
    if keys.is_findable(key) and keys.is_tabled(known):
        return flow.keep(keys.find(flow, keys.numbering(known), key))

    def search(end: control.Join) -> int:
        for place, each in enumerate(known):
            control.branch(
                flow, equal_items(flow, each, key), functools.partial(end.jump, place), lambda: None
            )
        return -1

    return control.region(flow, search)
