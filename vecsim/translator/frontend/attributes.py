"""Attributes of the game and of other objects. Those that the rules assign become the state."""

import difflib
import functools
import inspect
import types
from collections.abc import Hashable
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import advice, recovery, registry
from vecsim.translator.ir import Scalar
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import arrays, constants, control, tables
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import is_frozen
from vecsim.translator.values.kinds import (
    ARRAY,
    LIST,
    MIXED,
    UNBOUND,
    Array,
    Choice,
    Dict,
    List,
    Maybe,
    Method,
    Place,
    Record,
    Super,
    Unusable,
    Value,
    called,
    is_number,
)

_FAMILIES: dict[str, tuple[type, ...]] = {
    "array": (np.ndarray,),
    "list": (List, list),
    "dict": (Dict, dict),
    "tuple": (tuple,),
}
_SPENT = Unusable("this dict has been assigned to an attribute; give each attribute a dict of its own")


def get(flow: Flow, owner: Any, name: str) -> Any:
    if isinstance(owner := arrays.present(flow, owner), Choice):
        if any(
            hasattr(option, name) and callable(inspect.getattr_static(option, name, None))
            for option in owner.options
        ):
            return Method(registry.Intrinsic(functools.partial(_call_each, name=name)), owner)
        return control.distribute(flow, owner, lambda option: get(flow, option, name))
    if isinstance(owner, Super):
        kinds = _class_of(owner.receiver).__mro__
        for kind in kinds[kinds.index(owner.kind) + 1 :]:
            if name in vars(kind):
                return _bound(flow, vars(kind)[name], owner.receiver)
        raise Refusal(f"no base of {owner.kind.__name__} has `{name}`")
    family = _family_of(owner)
    if (family, name) in registry.PROPERTIES and (isinstance(owner, Value | Scalar) or name == "flat"):
        return flow.call(registry.PROPERTIES[family, name], owner)
    if (family, name) in registry.METHODS:
        return Method(registry.METHODS[family, name], owner)
    if isinstance(owner, Record):
        if name in owner.fields or not hasattr(owner.kind, name):
            return owner.fields[name] if name in owner.fields else _missing(owner, name, list(owner.fields))
        return _bound(flow, inspect.getattr_static(owner.kind, name), owner)
    if isinstance(owner, Value | Scalar):
        remedy = _hint(name, registry.names_in(family)) or "; docs/python-reference.md lists what is"
        raise Refusal(f"`.{name}` of {called(owner)} is not compiled{remedy}")
    member = _member(type(owner), name)
    is_cached = isinstance(member, functools.cached_property) and name in getattr(owner, "__dict__", ())
    if isinstance(member, (property, functools.cached_property)) and not (
        is_cached or isinstance(owner, type)
    ):
        return _bound(flow, member, owner)
    if (place := flow.heap.place(owner, name)) is not None and not isinstance(owner, dict):
        value = recovery.read(flow, owner, name, place)
        if isinstance(value, Maybe) and value.otherwise is UNBOUND:
            raise Refusal(f"`{place.path}` is set only on some paths; give it a value in `__init__`")
    else:
        value = getattr(owner, name, UNBOUND)
    return _missing(owner, name, dir(owner)) if value is UNBOUND else value


def _member(kind: type, name: str) -> Any:
    """As it stands in the class or a base, or None."""
    for base in kind.__mro__:
        if name in (members := vars(base)):
            return members[name]
    return None


def _call_each(flow: Flow, choice: Choice, *arguments: Any, name: str, **keywords: Any) -> Any:
    return control.distribute(
        flow, choice, lambda option: flow.call(get(flow, option, name), *arguments, **keywords)
    )


def _class_of(value: Any) -> type:
    return value.kind if isinstance(value, Record) else value if isinstance(value, type) else type(value)


def _bound(flow: Flow, member: Any, owner: Any) -> Any:
    """What a member of its class is to an object."""
    if isinstance(member, property | functools.cached_property):
        function = member.fget if isinstance(member, property) else member.func
        if not is_foreign(function):
            return flow.call(function, owner)
        if isinstance(found := member.__get__(owner), np.random.Generator):
            raise Refusal(advice.OTHER_RANDOMNESS)
        return found
    if isinstance(member, classmethod | staticmethod):
        return member.__get__(None, _class_of(owner))
    return Method(member, owner) if isinstance(member, types.FunctionType) else member


def _family_of(value: Any) -> str:
    if isinstance(value, Array):
        return {ARRAY: "array", MIXED: "array", LIST: "list"}.get(value.kinds[0], "tuple")
    for family, kinds in _FAMILIES.items():
        if isinstance(value, kinds):
            return family
    return "number" if is_number(value) else ""


def _hint(name: str, known: list[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in difflib.get_close_matches(name, known, 1))


def _missing(owner: Any, name: str, known: list[str]) -> Any:
    if isinstance(owner, Random):
        draws = ", ".join(each for each in known if not each.startswith(("_", "draw_")))
        raise Refusal(f"`random.{name}` is not compiled; these methods of NumPy's Generator are: {draws}")
    remedy = _hint(name, known) or "; set it in `__init__`" * hasattr(owner, "__dict__")
    raise Refusal(f"{called(owner)} has no attribute `{name}`{remedy}")


def put(flow: Flow, owner: Any, name: str, value: Any) -> None:
    if isinstance(owner := arrays.present(flow, owner), Choice):
        control.distribute(flow, owner, lambda option: put(flow, option, name, value))
    elif isinstance(member := _member(type(owner), name), property):
        if member.fset is None:
            raise Refusal(f"the property `{name}` has no setter")
        flow.call(member.fset, owner, value)
    elif isinstance(owner, Value | Scalar | tuple) or is_frozen(type(owner)):
        raise Refusal(f"the attributes of {called(owner)} cannot be assigned; make a new one")
    else:
        assign(flow, owner, name, value)


def assign(flow: Flow, owner: Any, name: Hashable, value: Any) -> None:
    if (place := flow.heap.place(owner, name)) is None:
        raise Refusal(
            f"all games would share {called(owner)}, so the rules cannot change it; "
            "keep it in `self`, in `__init__`"
        )
    if isinstance(value, Dict) and flow.heap.owns(place.initial) and isinstance(place.initial, dict):
        _refill(flow, place, value)
    elif (
        flow.may_change_state
        and place not in flow.facts.state
        and _is_same_roster(flow, place.initial, value)
    ):
        if isinstance(value, List):  # a write into it is now one into the attribute
            value.identity.include([flow.heap.origin(place.initial)])
    else:
        flow.change(place)
        flow.environment[place] = flow.keep(value, place.path)


def _is_same_roster(flow: Flow, initial: Any, value: Any) -> bool:
    """A list of names or objects cannot be state, and need not be if it is only made anew as it was."""
    if not (isinstance(initial, list) and isinstance(value, List | list)) or arrays.form_of(flow, initial):
        return False
    items = arrays.contents(flow, value)
    return not isinstance(items, Array) and tables.same(tuple(items), tuple(initial))


def _refill(flow: Flow, place: Place, new: Dict) -> None:
    """A dict's entries are the state, so the old dict takes the new one's values and names."""
    environment, old, entries = flow.environment, place.initial, constants.entries(flow, new)
    if list(entries) != list(old):
        raise Refusal(f"`{place.path}` must keep the keys that `__init__` gave it, in order: {list(old)}")
    names = [key for key, held in environment.items() if held is new and isinstance(key, tuple)]
    environment |= dict.fromkeys(names, old)
    others = tuple(held for key, held in environment.items() if key not in names and _is_named(key))
    if flow.heap.is_shared(old) or _holds(flow, others, old) or _holds(flow, others, new):
        raise Refusal(f"another name holds `{place.path}` here, or its new dict; assign the entries")
    environment[new] = dict.fromkeys(entries, _SPENT)
    for key, value in entries.items():
        if value is _SPENT:
            raise Refusal(_SPENT.reason)
        assign(flow, old, key, value)


def _is_named(key: Hashable) -> bool:
    return isinstance(key, tuple | Place)


def _holds(flow: Flow, value: Any, wanted: Any) -> bool:
    if value is wanted:
        return True
    if isinstance(value, Maybe):
        return _holds(flow, value.value, wanted)
    if isinstance(value, List | Dict):
        return _holds(flow, flow.environment.get(value), wanted)
    value = (
        value.options if isinstance(value, Choice) else value.fields if isinstance(value, Record) else value
    )
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    return any(_holds(flow, part, wanted) for part in parts)
