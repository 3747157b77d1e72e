"""Makes the objects that never change: tuples of any class, and frozen dataclasses."""

import dataclasses
import inspect
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes
from vecsim.translator.frontend.arena import instances
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import constants
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import is_frozen, member_of
from vecsim.translator.values.kinds import UNBOUND, Record, Ref, is_constant
from vecsim.translator.values.numeric import scalars


def make(flow: Flow, kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    arguments, keywords = flow.keep(arguments), {name: flow.keep(value) for name, value in keywords.items()}
    if issubclass(kind, tuple) and kind.__init__ is object.__init__:
        return flow.call(kind.__new__, kind, *arguments, **keywords)
    if not is_frozen(kind) or kind.__new__ is not object.__new__:
        return instances.make(flow, kind, arguments, keywords)
    draft = attributes.Draft(kind, {}, constants.followed_dict(flow, {}))
    flow.call(kind.__init__, draft, *arguments, **keywords)
    fields = constants.entries(flow, draft.entries)
    if not is_constant(tuple(fields.values())):
        return Record(kind, fields)
    made = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(made, name, value)
    return made


def generated(flow: Flow, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Calls a method that `namedtuple` or `dataclass` wrote."""
    if function.__name__ == "__new__":
        return scalars.fold(flow, function, *arguments, **keywords)
    if function.__name__ != "__init__" or not isinstance(draft := arguments[0], attributes.Draft | Ref):
        raise Refusal(f"`{function.__qualname__}` is not compiled as a call; use the operator")
    kind = next(each for each in draft.kind.__mro__ if vars(each).get("__init__") is function)
    given = scalars.fold(flow, inspect.signature(function).bind, *arguments, **keywords).arguments
    stored, passed_on = {field.name for field in dataclasses.fields(kind)}, []
    for name, field in vars(kind)["__dataclass_fields__"].items():
        if name in stored and (value := _value(flow, field, given)) is not UNBOUND:
            (attributes.put if isinstance(draft, Ref) else attributes.plain_put)(flow, draft, name, value)
        elif name not in stored and name in inspect.signature(function).parameters:  # an InitVar
            passed_on.append(_value(flow, field, given))
    if (finish := member_of(kind, "__post_init__")) is not UNBOUND and not is_foreign(finish):
        flow.call(attributes.get(flow, draft, "__post_init__"), *passed_on)
    return None


def _value(flow: Flow, field: "dataclasses.Field[Any]", given: dict[str, Any]) -> Any:
    if field.name in given:
        return given[field.name]
    if field.default_factory is not dataclasses.MISSING:
        return flow.call(field.default_factory)
    return UNBOUND if field.default is dataclasses.MISSING else field.default
