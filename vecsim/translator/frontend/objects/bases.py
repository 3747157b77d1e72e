"""The special methods of Python's own classes, which a subclass reaches through `super()`."""

import operator
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, subscripts
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.frontend.objects import records
from vecsim.translator.values import constants
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of
from vecsim.translator.values.kinds import UNBOUND, Super, called


@intrinsic(super, folds=False)
def _super(flow: Flow, kind: type, receiver: Any, /) -> Super:
    return Super(kind, receiver)


@intrinsic(delattr, folds=False)
def _delattr(flow: Flow, owner: Any, name: Any, /) -> None:
    attributes.delete(flow, owner, attributes.named(name))


@intrinsic(vars, folds=False)
def _vars(flow: Flow, owner: Any, /) -> Any:
    return attributes.get(flow, owner, "__dict__")


@intrinsic(object.__getattribute__, dict.__getattribute__, tuple.__getattribute__, folds=False)
def _get(flow: Flow, owner: Any, name: Any, /) -> Any:
    if (value := attributes.plain_get(flow, owner, attributes.named(name))) is UNBOUND:
        flow.fail(AttributeError, f"{called(owner)} has no attribute `{name}`")
    return value


@intrinsic(object.__setattr__, folds=False)
def _set(flow: Flow, owner: Any, name: Any, value: Any, /) -> None:
    attributes.plain_put(flow, owner, attributes.named(name), value)


@intrinsic(object.__delattr__, folds=False)
def _delete(flow: Flow, owner: Any, name: Any, /) -> None:
    attributes.plain_delete(flow, owner, attributes.named(name))


@intrinsic(object.__init__, folds=False)
def _initialise(flow: Flow, owner: Any, /) -> None:
    pass


@intrinsic(type.__call__, folds=False)
def _make(flow: Flow, kind: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return records.make(flow, kind, arguments, keywords)


@intrinsic(tuple.__new__, folds=False)
def _new_tuple(flow: Flow, kind: Any, items: Any = (), /) -> Any:
    return tuple.__new__(kind, flow.call(tuple, items))


@intrinsic(tuple.__getitem__, folds=False)
def _item(flow: Flow, items: tuple[Any, ...], key: Any, /) -> Any:
    return subscripts.get(flow, tuple.__getitem__(items, slice(None)), key)


@intrinsic(dict.__getitem__, folds=False)
def _entry(flow: Flow, mapping: Any, key: Any, /) -> Any:
    return subscripts.look_up(flow, mapping, key)


@intrinsic(dict.__setitem__, folds=False)
def _put_entry(flow: Flow, mapping: Any, key: Any, value: Any, /) -> None:
    subscripts.put_entry(flow, mapping, key, value)


@intrinsic(dict.__contains__, folds=False)
def _has_entry(flow: Flow, mapping: Any, key: Any, /) -> Any:
    return comparing.is_among(flow, constants.keys_of(flow, mapping), key)


def fetched(flow: Flow, getter: Any, /, *arguments: Any) -> Any:
    """Calls an `attrgetter`, an `itemgetter` or a `methodcaller`."""
    if len(arguments) != 1:
        raise Refusal(f"{called(getter)} takes one argument")
    parts: tuple[Any, ...] = getter.__reduce__()
    (make, wanted), owner = parts, arguments[0]
    if isinstance(getter, operator.methodcaller):
        name, *given = list(getattr(make, "args", [])) + list(wanted)
        return flow.call(attributes.get(flow, owner, name), *given, **getattr(make, "keywords", {}))
    results = []
    for each in wanted:
        value = subscripts.get(flow, owner, each) if class_of(getter) is operator.itemgetter else owner
        for name in each.split(".") if class_of(getter) is operator.attrgetter else ():
            value = attributes.get(flow, value, name)
        results.append(value)
    return tuple(results) if len(results) > 1 else results[0]
