"""The builtins that must look at what kind of value they are given."""

import copy
import dataclasses
import functools
import logging
import operator
import sys
import types
import typing
import warnings
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from vecsim.translator import ir
from vecsim.translator.analysis.distance import distance
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, iteration, operators, subscripts
from vecsim.translator.frontend.arena import dispatch, instances
from vecsim.translator.frontend.arena import lists as arena_lists
from vecsim.translator.frontend.calling.registry import Intrinsic, intrinsic, takes_any
from vecsim.translator.ir import Scalar
from vecsim.translator.library import proxies
from vecsim.translator.library.prelude import containers, directives, iterators
from vecsim.translator.values import constants, control, escaping, lists, merging
from vecsim.translator.values.arena import sequences
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    ARRAY,
    LIST,
    MIXED,
    Array,
    Choice,
    Closure,
    Dict,
    Generator,
    Indexed,
    List,
    Maybe,
    Method,
    Record,
    Ref,
    Text,
    Value,
    Variant,
    View,
    called,
    clock,
    is_constant,
    is_ndarray,
    is_number,
    is_sequence,
    least,
    like,
    most,
)
from vecsim.translator.values.numeric import (
    aliasing,
    arithmetic,
    arrays,
    guises,
    indexing,
    ordering,
    scalars,
    unions,
)
from vecsim.translator.values.species import MODELS, real_class

_LONGEST_TUPLE = 16  # that is taken apart, where there is an arena for a longer one


@intrinsic(
    print,
    warnings.warn,
    warnings.filterwarnings,
    warnings.simplefilter,
    logging.debug,
    logging.info,
    logging.warning,
    gymnasium.logger.warn,
    folds=False,
)
@takes_any
def _print(flow: Flow, *arguments: Any, **keywords: Any) -> None:
    """These are for debugging the plain Python."""


def number(flow: Flow, value: Any) -> Any:
    value = arrays.as_number(flow, arrays.present(flow, value))
    scalars.type_of(value)
    return value


@intrinsic(len, folds=False)
def _len(flow: Flow, value: Any, /) -> Any:
    method = own_method(value, "__len__")
    length = flow.call(method, value) if method else iteration.length(flow, value)
    if isinstance(value, Indexed):
        flow.check(
            scalars.compare(">", length, sys.maxsize), OverflowError, "this range is too long for `len`"
        )
    return length


@intrinsic(bool, folds=False)
def _bool(flow: Flow, value: Any = False, /) -> Any:
    return comparing.truth(flow, value)


@intrinsic(int)
def to_int(flow: Flow, value: Any, /) -> Any:
    if isinstance(value := arrays.present(flow, value), Choice) and isinstance(value.options[0], str):
        return control.distribute(flow, value, lambda option: flow.call(int, option))
    value = number(flow, value)
    if isinstance(value, Scalar) and value.type.kind == "f":
        value = flow.keep(scalars.cast(value, ir.FLOAT))
        flow.check(arithmetic.classify("isnan", value), ValueError, "cannot convert float NaN to integer")
        is_large = scalars.either(
            scalars.compare("<", value, -(2.0**63)), scalars.compare(">=", value, 2.0**63)
        )
        flow.check(is_large, OverflowError, "compiled rules convert a float to an int only within ±2^63")
    return scalars.cast(value, ir.INT)


@intrinsic(float)
def _float(flow: Flow, value: Any, /) -> Any:
    if isinstance(value := arrays.present(flow, value), Choice) and isinstance(value.options[0], str):
        return control.distribute(flow, value, lambda option: flow.call(float, option))
    return scalars.cast(number(flow, value), ir.FLOAT)


intrinsic(operator.getitem)(takes_any(subscripts.get))


@intrinsic(operator.index)
def to_index(flow: Flow, value: Any, /) -> Any:
    if method := own_method(value, "__index__"):
        return flow.call(method, value)
    return indexing.integer(flow, number(flow, value), "this")


@intrinsic(range)
def _range(flow: Flow, *ends: Any) -> Indexed:
    if not 1 <= len(ends) <= 3:
        raise Refusal(f"`range` takes 1 to 3 arguments, not {len(ends)}")
    given = [flow.keep(to_index(flow, end)) for end in ends]
    start, stop, step = (0, *given, 1) if len(given) == 1 else (*given, 1)[:3]
    flow.check(scalars.compare("==", step, 0), ValueError, "a range's step must not be zero")
    if not isinstance(step, Scalar) and (width := distance(start, stop)) is not None:
        count: Any = len(range(0, width, step))
    else:
        count = arithmetic.binary(flow, "-", stop, start)
        if not least(step) == most(step) == 1:
            count = arithmetic.binary(
                flow, "-", 0, arithmetic.binary(flow, "//", arithmetic.binary(flow, "-", start, stop), step)
            )
        count = flow.keep(scalars.largest(count, 0))
    low = least(start) if least(step) > 0 else min(least(start), least(stop) + 1)
    high = (
        most(start) if most(step) < 0 else most(stop) - 1 if least(step) > 0 else max(most(start), most(stop))
    )
    return iteration.counted(flow, start, count, step, low, max(low, high))


def _iterator(length: Any, item: Any, *parts: Indexed) -> Indexed:
    def has(index: Any) -> Any:
        own = (part.has(index) if part.has else scalars.compare("<", index, part.length) for part in parts)
        return functools.reduce(scalars.both, own)

    may_change = any(part.has for part in parts)
    return Indexed(
        length, item, any(part.unrolls for part in parts), next(clock), has if may_change else None
    )


@intrinsic(zip, folds=False)
@takes_any
def _zip(flow: Flow, *iterables: Any, strict: bool = False) -> Indexed:
    parts = [iteration.ahead(flow, each) for each in iterables]
    length = parts[0].length if parts else 0
    for part in parts[1:]:
        flow.check(
            strict and scalars.compare("!=", part.length, length),
            ValueError,
            "zip's arguments differ in length",
        )
        length = flow.keep(scalars.smallest(length, part.length))
    return _iterator(length, lambda index: tuple(part.item(index) for part in parts), *parts)


@intrinsic(enumerate, folds=False)
@takes_any
def _enumerate(flow: Flow, iterable: Any, start: Any = 0) -> Any:
    start = flow.keep(to_index(flow, start))
    if flow.has_arena and (own_method(iterable, "__iter__") or dispatch.split(flow, iterable)):
        iterable = Generator(functools.partial(iteration.iterate, flow, iterable))
    if isinstance(iterable, Generator):
        return flow.call(iterators.enumerated, iterable, start)
    items = iteration.indexed(flow, iterable)
    return _iterator(
        items.length, lambda index: (arithmetic.binary(flow, "+", index, start), items.item(index)), items
    )


@intrinsic(reversed, folds=False)
@takes_any
def _reversed(flow: Flow, sequence: Any, /) -> Indexed:
    is_iterator = isinstance(sequence, Generator | Indexed) and sequence.born is not None
    if is_iterator or (
        isinstance(sequence, Record | Ref | set | frozenset) and _isinstance(flow, sequence, set | frozenset)
    ):
        raise Refusal("an iterator or a set cannot be reversed; make a list of it")
    items = iteration.indexed(flow, sequence)

    def item(index: Any) -> Any:
        place = arithmetic.binary(flow, "-", arithmetic.binary(flow, "-", items.length, 1), index)
        return items.item(scalars.within(place, 0, max(0, most(items.length) - 1)))

    def has(index: Any) -> Any:
        place = flow.keep(arithmetic.binary(flow, "-", arithmetic.binary(flow, "-", items.length, 1), index))
        return scalars.both(scalars.compare(">=", place, 0), items.has(place))  # type: ignore[misc]

    return _iterator(items.length, item, dataclasses.replace(items, has=items.has and has))


@intrinsic(list, "list.copy()")
@takes_any
def _list(flow: Flow, iterable: Any = (), /) -> Any:
    is_sized = arena_lists.is_list(iterable) or is_sequence(iterable)
    if flow.escapes(flow.here()) and is_sized and not dispatch.split(flow, iterable):
        return _in_arena(flow, iterable, list)
    return operators.extended(flow, lists.make(flow), iterable)


def _in_arena(flow: Flow, items: Any, kind: type) -> Ref:
    """Copies a sequence into one that need never grow."""
    if isinstance(held := arrays.contents(flow, items), tuple | list) and len(held) <= _LONGEST_TUPLE:
        return sequences.of(flow, sequences.list_species(flow, flow.here(), kind), held)
    own = dataclasses.replace(iteration.indexed(flow, items), has=None, unrolls=False)
    return arena_lists.filled(flow, own.length, functools.partial(iteration.iterate, flow, own), kind)


@intrinsic(tuple)
def _tuple(flow: Flow, iterable: Any = (), /) -> Any:
    items = (
        iterable
        if isinstance(iterable, Array | tuple) or arena_lists.is_list(iterable)
        else _list(flow, iterable)
    )
    if flow.has_arena and isinstance(items, Ref | Array):
        length = iteration.length(flow, items)
        if isinstance(length, Scalar) or length > _LONGEST_TUPLE:
            return _in_arena(flow, items, tuple)
    return iteration.unpack(flow, items)


@intrinsic(dict, folds=False)
def _dict(flow: Flow, pairs: Any = (), /, **named: Any) -> Any:
    site = flow.here() if flow.has_arena else None
    if site and ("hashed", site) in flow.facts:
        return flow.call(MODELS[dict], pairs, **named)
    if isinstance(pairs, Ref) and issubclass(pairs.kind, MODELS["fixed dict"]):
        pairs = flow.call(MODELS["fixed dict"].as_entries, pairs)
    elif isinstance(pairs, Ref) and issubclass(real_class(pairs.kind), dict):
        return flow.call(MODELS[dict], pairs, **named)
    if isinstance(pairs, Dict | dict):
        constants.require_known_keys(flow, pairs)
        return constants.new_dict(flow, constants.present_entries(flow, pairs) | named)
    made = constants.followed_dict(flow, {}, site)

    def add(pair: Any) -> None:
        key, value = iteration.unpack(flow, pair, 2)
        if not is_constant(key):
            raise Refusal("in a policy, a dict's keys must be constants; use an array", needs_constant=True)
        flow.environment[made] = flow.environment[made] | {key: value}

    with escaping.if_refused(flow, made):
        iteration.iterate(flow, pairs, add)
    return constants.new_dict(flow, flow.environment[made] | named)


intrinsic("dict.copy()")(lambda flow, mapping, /: _dict(flow, mapping))


@intrinsic(isinstance, folds=False)
@takes_any
def _isinstance(flow: Flow, value: Any, kinds: Any, /) -> Any:
    if isinstance(kinds, Choice):
        return control.distribute(flow, kinds, lambda option: _isinstance(flow, value, option))
    if isinstance(value, Maybe):
        return control.branch(
            flow,
            value.is_there,
            lambda: _isinstance(flow, value.value, kinds),
            lambda: isinstance(None, kinds),
        )
    if isinstance(value := arrays.present(flow, value), Choice):
        return control.distribute(flow, value, lambda option: isinstance(flow.heap.real(option), kinds))
    if isinstance(value, Ref):
        return instances.by_class(flow, value, lambda kind: scalars.fold(flow, issubclass, kind, kinds))
    if isinstance(value, Variant):
        return control.distribute(flow, value, lambda option: _isinstance(flow, option, kinds))
    if isinstance(value, Scalar):
        return scalars.by_case(
            [value], lambda case: _is_among(flow, value, _of_number(flow, value, case), kinds)
        )
    return _is_among(flow, value, _classes(value) or [_type(flow, value)], kinds)


def _is_among(flow: Flow, value: Any, classes: Iterable[type], kinds: Any) -> Any:
    return _agreed(value, {scalars.fold(flow, issubclass, kind, kinds) for kind in classes})


def _agreed(value: Any, answers: set[Any]) -> Any:
    if len(answers) > 1:
        remedy = ", which may be an array with no axes or a member of an enum; convert it" * is_number(value)
        raise Refusal(f"compiled rules cannot tell the type of {called(value)} here{remedy}")
    return answers.pop()


def _of_number(flow: Flow, number: Scalar, case: ir.Type) -> set[type]:
    """The prelude asks only so as to work with the value."""
    return guises.classes(number, case) if flow.is_shown else {case.python_class}


def _classes(value: Any) -> tuple[type, ...]:
    """Gives those that it may have, if the translator does not keep track of its own."""
    if isinstance(value, View):
        return type({}.keys()), type({}.values()), type({}.items())
    if isinstance(value, Indexed) and value.born is None:
        return (range,)
    if isinstance(value, Generator | Indexed):
        return types.GeneratorType, zip, enumerate, reversed, map, filter
    if isinstance(value, Closure | Method):
        return types.FunctionType, types.MethodType, functools.partial
    return (np.ndarray, list, tuple) if isinstance(value, Array) and value.kinds[0] == MIXED else ()


@intrinsic(type, folds=False)
def _type(flow: Flow, value: Any, /) -> Any:
    if isinstance(value, Maybe):
        return control.branch(flow, value.is_there, lambda: _type(flow, value.value), lambda: type(None))
    if isinstance(value, Choice):
        return control.distribute(flow, value, type)
    if isinstance(value, Scalar):
        return unions.by_type(flow, value, lambda case: _agreed(value, _of_number(flow, value, case)))
    if isinstance(value, Array) and value.kinds[0] != MIXED:
        return {ARRAY: np.ndarray, LIST: list}.get(value.kinds[0], tuple)
    if isinstance(value, List | Dict):
        return list if isinstance(value, List) else dict
    if isinstance(value, Ref):
        return instances.by_class(flow, value, lambda kind: kind)
    if isinstance(value, Text):
        return str
    if isinstance(value, Closure | Generator | Indexed) and not flow.is_shown:
        return types.FunctionType if isinstance(value, Closure) else types.GeneratorType
    if isinstance(value, Record):
        return (containers.STANDS_FOR | proxies.STANDS_FOR).get(value.kind, real_class(value.kind))
    if isinstance(value, Value):
        raise Refusal(f"the type of {called(value)} depends on the game here")
    return proxies.STANDS_FOR.get(type(value), type(value))


@intrinsic(getattr, folds=False)
@takes_any
def _getattr(flow: Flow, owner: Any, name: Any, /, *default: Any) -> Any:
    if len(default) > 1:
        raise Refusal("`getattr` takes at most 3 arguments")
    if isinstance(name, Choice):
        return control.distribute(flow, name, lambda option: _getattr(flow, owner, option, *default))
    return (
        attributes.get_or(flow, owner, attributes.named(name), *default)
        if default
        else attributes.get(flow, owner, attributes.named(name))
    )


@intrinsic(setattr, folds=False)
@takes_any
def _setattr(flow: Flow, owner: Any, name: Any, value: Any, /) -> None:
    attributes.put(flow, owner, attributes.named(name), value)


@intrinsic(hasattr, folds=False)
@takes_any
def _hasattr(flow: Flow, owner: Any, name: Any, /) -> Any:
    return attributes.has(flow, owner, attributes.named(name))


@intrinsic(copy.copy, folds=False)
def _copy(flow: Flow, x: Any) -> Any:
    if is_number(value := arrays.present(flow, x)):
        return value
    kind = _type(flow, value)
    if kind in (list, dict, set, np.ndarray):
        return flow.call(np.copy if kind is np.ndarray else kind, value)
    return _unchanging(flow, value)


@intrinsic(copy.deepcopy, folds=False)
def _deepcopy_whole(flow: Flow, x: Any) -> Any:
    parts = tuple(constants.entries(flow, x).values()) if isinstance(x, Dict | dict) else x
    if merging.has_shared_rows(x, [*aliasing.origins_of(flow, parts)]) and _is_repeated(flow, parts):
        raise Refusal("this holds one list or array twice, as its copy would; copy each part by itself")
    return _deepcopy(flow, x)


def _is_repeated(flow: Flow, value: Any) -> bool:
    """Views of one array are separate objects, and get separate copies."""
    if not isinstance(held := arrays.contents(flow, value), tuple | list):
        return True
    mutable = [id(item) for item in held if is_sequence(item) and not isinstance(item, tuple)]
    return len(set(mutable)) < len(mutable) or not all(is_number(item) or is_ndarray(item) for item in held)


def _deepcopy(flow: Flow, value: Any) -> Any:
    held = arrays.contents(flow, value)
    if isinstance(held, Array) or is_ndarray(held):
        array = arrays.view(flow, held)
        return arrays.copy(flow, array, kinds=array.kinds, order=ordering.order_of(array))
    if isinstance(held, Record) and held.kind is containers.Set:
        return flow.call(set, held)
    if isinstance(held, Dict | dict):
        return constants.new_dict(
            flow, {key: _deepcopy(flow, item) for key, item in constants.entries(flow, held).items()}
        )
    if isinstance(held, tuple | list):
        items = [_deepcopy(flow, item) for item in held]
        return like(value, items) if isinstance(value, tuple) else lists.make(flow, items)
    return _unchanging(flow, held)


def _unchanging(flow: Flow, value: Any) -> Any:
    parts = (
        value.options
        if isinstance(value, Choice)
        else tuple(value.fields.values())
        if isinstance(value, Record)
        else ()
    )
    if any(map(flow.heap.owns, (value, *parts))) or any(aliasing.origins_of(flow, parts)):
        raise Refusal(f"the rules cannot copy {called(value)}; copy the attributes that you need")
    return value


@intrinsic("tuple._replace()")
def _replace(flow: Flow, record: Any, /, **changes: Any) -> Any:
    if isinstance(record := arrays.present(flow, record), Choice):
        return control.distribute(flow, record, lambda option: _replace(flow, option, **changes))
    kind, fields = _fields(flow, record)
    if unknown := changes.keys() - fields.keys():
        raise Refusal(f"{called(record)} has no field `{min(unknown)}`")
    return flow.call(kind, **fields | changes)


@intrinsic(dataclasses.replace, folds=False)
def _replace_fields(flow: Flow, record: Any, /, **changes: Any) -> Any:
    if isinstance(record, tuple):
        raise Refusal("dataclasses.replace takes a dataclass; a NamedTuple has `_replace`")
    return _replace(flow, record, **changes)


@intrinsic(dataclasses.astuple, folds=False)
def _astuple(flow: Flow, obj: Any) -> Any:
    if isinstance(record := arrays.present(flow, obj), Choice):
        return control.distribute(flow, record, lambda option: _astuple(flow, option))
    if isinstance(record, tuple):
        raise Refusal("dataclasses.astuple takes a dataclass; use `tuple`")
    return tuple(_without_records(flow, value) for value in _fields(flow, record)[1].values())


def _without_records(flow: Flow, value: Any) -> Any:
    held = arrays.contents(flow, value)
    if isinstance(held, Dict | dict):
        entries = constants.entries(flow, held).items()
        return constants.new_dict(flow, {key: _without_records(flow, item) for key, item in entries})
    if isinstance(held, tuple | list):
        items = [_without_records(flow, item) for item in held]
        return like(value, items) if isinstance(value, tuple) else lists.make(flow, items)
    is_record = not is_number(held) and dataclasses.is_dataclass(_type(flow, held))
    return _astuple(flow, held) if is_record else _deepcopy(flow, value)


def _fields(flow: Flow, record: Any) -> tuple[type, dict[str, Any]]:
    if dataclasses.is_dataclass(kind := _type(flow, record)):
        names = [field.name for field in dataclasses.fields(kind)]
    elif (names := getattr(kind, "_fields", None)) is None:  # type: ignore[assignment]
        raise Refusal(f"a dataclass or a NamedTuple is needed here, not {called(record)}")
    return _type(flow, record), {name: attributes.get(flow, record, name) for name in names}


@intrinsic(typing.cast, folds=False)
@takes_any
def _cast(flow: Flow, typ: Any, val: Any) -> Any:
    return val


@intrinsic(functools.partial, folds=False)
@takes_any
def _partial(flow: Flow, function: Any, /, *first: Any, **named: Any) -> Method:
    first, named = flow.keep(first), {name: flow.keep(value) for name, value in named.items()}

    def call(flow: Flow, function: Any, /, *rest: Any, **more: Any) -> Any:
        return flow.call(function, *first, *rest, **named | more)

    return Method(Intrinsic(call), function)


@intrinsic(directives.is_known, folds=False)
@takes_any
def _is_known(flow: Flow, value: Any) -> bool:
    try:
        constants.as_python(flow, value)
    except constants.NotConstant:
        return False
    return True


@intrinsic(directives.in_any_order, folds=False)
@takes_any
def _in_any_order(flow: Flow, items: Any) -> Any:
    if flow.has_arena and (isinstance(items, Maybe) or dispatch.split(flow, items)):
        run = dispatch.on(0)(
            lambda flow, own, visit: iteration.iterate(flow, _in_any_order(flow, own), visit)
        )
        return Generator(functools.partial(run, flow, arrays.present(flow, items)))
    if isinstance(items, Ref) and issubclass(items.kind, MODELS[frozenset]):
        return flow.call(MODELS[frozenset].in_any_order, items)
    is_set = isinstance(items, Record) and issubclass(items.kind, containers.FrozenSet)
    return items.fields["members"] if is_set else items


@intrinsic(directives.refuse, folds=False)
def _refuse(flow: Flow, message: str) -> None:
    raise Refusal(message)


@intrinsic(directives.has_arena, folds=False)
def _has_arena(flow: Flow) -> bool:
    return flow.has_arena


@intrinsic(directives.is_single, folds=False)
def _is_single(flow: Flow) -> bool:
    return flow.is_single


@intrinsic(directives.certain, folds=False)
@takes_any
def _certain(flow: Flow, value: Any) -> Any:
    return value.value if isinstance(value, Maybe) else value
