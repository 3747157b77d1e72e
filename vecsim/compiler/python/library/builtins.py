"""The builtins that must look at what kind of value they are given."""

import copy
import logging
import warnings
from typing import Any

import gymnasium
import numpy as np

from vecsim.compiler.python import (
    arrays,
    attributes,
    comparing,
    constants,
    control,
    indexing,
    ir,
    iteration,
    lists,
    merging,
    operators,
    scalars,
)
from vecsim.compiler.python.errors import Refusal
from vecsim.compiler.python.flow import Flow
from vecsim.compiler.python.ir import Scalar
from vecsim.compiler.python.prelude import sequences
from vecsim.compiler.python.registry import intrinsic
from vecsim.compiler.python.values import (
    ARRAY,
    LIST,
    MIXED,
    Array,
    Choice,
    Dict,
    Generator,
    Indexed,
    List,
    Maybe,
    Record,
    Value,
    called,
    clock,
    is_constant,
    is_ndarray,
    least,
    like,
    most,
)


@intrinsic(
    print, warnings.warn, logging.debug, logging.info, logging.warning, gymnasium.logger.warn, folds=False
)
def _print(flow: Flow, *arguments: Any, **keywords: Any) -> None:
    """These are for debugging the plain Python."""


def number(flow: Flow, value: Any) -> Any:
    value = merging.as_number(flow, arrays.present(flow, value))
    scalars.type_of(value)
    return value


@intrinsic(len, folds=False)
def _len(flow: Flow, value: Any) -> Any:
    method = comparing.own_method(value, "__len__")
    return flow.call(method, value) if method else iteration.length(flow, value)


@intrinsic(bool, folds=False)
def _bool(flow: Flow, value: Any = False) -> Any:
    return comparing.truth(flow, value)


@intrinsic(int)
def to_int(flow: Flow, value: Any) -> Any:
    value = number(flow, value)
    if isinstance(value, Scalar) and value.type.kind == "f":
        fits = scalars.compare("<", scalars.call(ir.FLOAT, "math::abs", value := flow.keep(value)), 2.0**31)
        flow.check(
            scalars.negation(fits), OverflowError, "this float is NaN, or too large for an int of 32 bits"
        )
        return Scalar(ir.INT, "i32({})", (value,))
    return scalars.cast(value, ir.INT)


@intrinsic(float)
def _float(flow: Flow, value: Any) -> Any:
    return scalars.cast(number(flow, value), ir.FLOAT)


@intrinsic(round)
def _round(flow: Flow, value: Any, ndigits: Any = None) -> Any:
    if scalars.type_of(value := number(flow, value)).kind != "f" and ndigits is None:
        return scalars.cast(value, ir.INT)
    rounded = flow.call(np.round, scalars.cast(value, ir.FLOAT32), ndigits or 0)
    return to_int(flow, rounded) if ndigits is None else scalars.cast(rounded, scalars.type_of(value))


@intrinsic(range)
def _range(flow: Flow, *ends: Any) -> Indexed:
    given = [
        flow.keep(scalars.cast(indexing.integer(flow, number(flow, end), "a range's end"), ir.INT))
        for end in ends
    ]
    start, stop, step = (0, *given, 1) if len(given) == 1 else (*given, 1)[:3]
    flow.check(scalars.compare("==", step, 0), ValueError, "a range's step must not be zero")
    if not isinstance(step, Scalar) and (width := scalars.distance(start, stop)) is not None:
        count: Any = len(range(0, width, step))
    else:
        ahead = scalars.binary(flow, "-", scalars.cast(stop, ir.INT64) if least(start) < 0 else stop, start)
        if least(step) == most(step) == 1:
            count = ahead
        else:
            count = scalars.binary(
                flow,
                "-",
                0,
                scalars.binary(
                    flow, "//", scalars.binary(flow, "-", start, scalars.cast(stop, ir.INT64)), step
                ),
            )
        count = flow.keep(
            scalars.within(scalars.smallest(scalars.largest(count, 0), 2**31 - 1), 0, 2**31 - 1)
        )
    low = least(start) if least(step) > 0 else min(least(start), least(stop) + 1)
    high = (
        most(start) if most(step) < 0 else most(stop) - 1 if least(step) > 0 else max(most(start), most(stop))
    )
    return iteration.counted(flow, start, count, step, low, max(low, high))


def _iterator(length: Any, item: Any, *parts: Indexed) -> Indexed:
    return Indexed(length, item, any(part.unrolls for part in parts), next(clock))


@intrinsic(zip, folds=False)
def _zip(flow: Flow, *iterables: Any, strict: bool = False) -> Indexed:
    parts = [iteration.indexed(flow, each) for each in iterables]
    length = parts[0].length
    for part in parts[1:]:
        flow.check(
            strict and scalars.compare("!=", part.length, length),
            ValueError,
            "zip's arguments differ in length",
        )
        length = flow.keep(scalars.smallest(length, part.length))
    return _iterator(length, lambda index: tuple(part.item(index) for part in parts), *parts)


@intrinsic(enumerate, folds=False)
def _enumerate(flow: Flow, iterable: Any, start: Any = 0) -> Any:
    if isinstance(iterable, Generator):
        return flow.call(sequences.enumerated, iterable, start)
    items = iteration.indexed(flow, iterable)
    return _iterator(
        items.length, lambda index: (scalars.binary(flow, "+", index, start), items.item(index)), items
    )


@intrinsic(reversed, folds=False)
def _reversed(flow: Flow, sequence: Any) -> Indexed:
    items = iteration.indexed(flow, sequence)

    def item(index: Any) -> Any:
        place = scalars.binary(flow, "-", scalars.binary(flow, "-", items.length, 1), index)
        return items.item(scalars.within(place, 0, max(0, most(items.length) - 1)))

    return _iterator(items.length, item, items)


@intrinsic(list, "list.copy()")
def _list(flow: Flow, iterable: Any = ()) -> List:
    return operators.extended(flow, lists.make(flow), iterable)


@intrinsic(tuple)
def _tuple(flow: Flow, iterable: Any = ()) -> tuple[Any, ...]:
    return iteration.unpack(flow, iterable if isinstance(iterable, Array | tuple) else _list(flow, iterable))


@intrinsic(set, frozenset)
def _set(flow: Flow, iterable: Any = ()) -> frozenset[Any]:
    if not is_constant(items := _tuple(flow, iterable)):
        raise Refusal(
            "a set of values that depend on the game is not compiled; use a list, or an array of flags"
        )
    return frozenset(items)


@intrinsic(dict, "dict.copy()", folds=False)
def _dict(flow: Flow, pairs: Any = (), /, **named: Any) -> Dict:
    if isinstance(pairs, Dict | dict):
        return constants.new_dict(flow, constants.entries(flow, pairs) | named)
    made = constants.new_dict(flow, {})

    def add(pair: Any) -> None:
        key, value = iteration.unpack(flow, pair, 2)
        if not is_constant(key):
            raise Refusal("a dict's keys must be constants; use an array", needs_constant=True)
        flow.environment[made] = flow.environment[made] | {key: value}

    iteration.iterate(flow, pairs, add)
    flow.environment[made] = flow.environment[made] | named
    return made


@intrinsic(isinstance, folds=False)
def _isinstance(flow: Flow, value: Any, kinds: Any) -> Any:
    if isinstance(value, Maybe):
        return control.branch(
            flow,
            value.is_there,
            lambda: _isinstance(flow, value.value, kinds),
            lambda: isinstance(None, kinds),
        )
    if isinstance(value := arrays.present(flow, value), Choice):
        return control.distribute(flow, value, lambda option: isinstance(option, kinds))
    return scalars.fold(flow, issubclass, _type(flow, value), kinds)


@intrinsic(type, folds=False)
def _type(flow: Flow, value: Any) -> Any:
    if isinstance(value, Scalar):
        return (
            {"b": bool, "i": int, "f": float}[value.type.kind]
            if value.type.is_python
            else value.type.dtype.type
        )
    if isinstance(value, Array) and value.kinds[0] != MIXED:
        return {ARRAY: np.ndarray, LIST: list}.get(value.kinds[0], tuple)
    if isinstance(value, List | Dict | Record):
        return value.kind if isinstance(value, Record) else list if isinstance(value, List) else dict
    if isinstance(value, Value):
        raise Refusal(f"the type of {called(value)} depends on the game here")
    return type(value)


@intrinsic(getattr, folds=False)
def _getattr(flow: Flow, owner: Any, name: Any, *default: Any) -> Any:
    if isinstance(name, Choice):
        return control.distribute(flow, name, lambda option: _getattr(flow, owner, option, *default))
    return (
        default[0]
        if default and not _hasattr(flow, owner, name)
        else attributes.get(flow, owner, _name(name))
    )


@intrinsic(setattr, folds=False)
def _setattr(flow: Flow, owner: Any, name: Any, value: Any) -> None:
    attributes.put(flow, owner, _name(name), value)


@intrinsic(hasattr, folds=False)
def _hasattr(flow: Flow, owner: Any, name: Any) -> bool:
    if flow.heap.place(owner, _name(name)) in flow.facts.state and not hasattr(owner, name):
        raise Refusal(f"whether `{name}` is set depends on the game; give it a value in `__init__`")
    return hasattr(owner if is_constant(owner) else _type(flow, owner), name)


def _name(name: Any) -> str:
    if not isinstance(name, str):
        raise Refusal("an attribute's name must be a constant string", needs_constant=True)
    return name


@intrinsic(copy.copy, folds=False)
def _copy(flow: Flow, value: Any) -> Any:
    kind = _type(flow, value := arrays.present(flow, value))
    if kind in (list, dict, np.ndarray):
        return flow.call(np.copy if kind is np.ndarray else kind, value)
    return _unchanging(flow, value)


@intrinsic(copy.deepcopy, folds=False)
def _deepcopy(flow: Flow, value: Any) -> Any:
    held = arrays.contents(flow, value)
    if isinstance(held, Array) or is_ndarray(held):
        return arrays.copy(flow, array := arrays.view(flow, held), kinds=array.kinds)
    if isinstance(held, Dict | dict):
        return constants.new_dict(
            flow, {key: _deepcopy(flow, item) for key, item in constants.entries(flow, held).items()}
        )
    if isinstance(held, tuple | list):
        items = [_deepcopy(flow, item) for item in held]
        return like(value, items) if isinstance(value, tuple) else lists.make(flow, items)
    return _unchanging(flow, held)


def _unchanging(flow: Flow, value: Any) -> Any:
    if flow.heap.owns(value):
        raise Refusal(f"the rules cannot copy {called(value)}; copy the attributes that you need")
    return value


@intrinsic(sequences.certain, folds=False)
def _certain(flow: Flow, value: Any) -> Any:
    return value.value if isinstance(value, Maybe) else value
