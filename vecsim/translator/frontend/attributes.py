"""Attributes of the game and of other objects. Those that the rules assign become the state."""

import collections
import difflib
import functools
import operator
import sys
import types
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import advice, logs, recovery
from vecsim.translator.frontend.arena import dispatch, instances, texts
from vecsim.translator.frontend.calling import probing, registry
from vecsim.translator.frontend.objects import caches, namespaces, protocols, proxies
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_foreign, is_generated, is_installed
from vecsim.translator.values import constants, control, escaping, lists
from vecsim.translator.values.arena import fields, pinning
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import (
    class_of,
    is_frozen,
    member_of,
    own_attributes,
    own_method,
    stored_in,
)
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
    Ref,
    Super,
    Text,
    Unusable,
    Value,
    Variant,
    called,
    is_number,
)
from vecsim.translator.values.numeric import arrays, guises, scalars, tables
from vecsim.translator.values.species import real_class

_FAMILIES: dict[str, tuple[type, ...]] = {
    "array": (np.ndarray,),
    "list": (List, list),
    "dict": (Dict, dict),
    "tuple": (tuple,),
}
_METHODS = (types.FunctionType, types.WrapperDescriptorType, types.MethodDescriptorType)
CHANGING = {
    *("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "add", "discard", "update"),
    *("setdefault", "popitem", "move_to_end", "subtract"),
    *(f"{name}_update" for name in ("difference", "intersection", "symmetric_difference")),
}
_SPENT = Unusable("this dict has been assigned to an attribute; give each attribute a dict of its own")


@dataclass(frozen=True, eq=False)
class Draft(Record):
    """A frozen dataclass while its `__init__` runs."""

    entries: Dict


def named(name: Any) -> str:
    if not isinstance(name, str):
        raise Refusal("an attribute's name must be a constant string", needs_constant=True)
    return name


def _present(flow: Flow, owner: Any, name: str) -> Any:
    while isinstance(owner, Maybe):
        flow.check(
            scalars.negation(owner.is_there), AttributeError, f"this is None, which has no attribute `{name}`"
        )
        owner = owner.value
    if isinstance(owner, Text):
        raise Refusal(owner.reason)
    return arrays.present(flow, owner)


def _for_each(flow: Flow, owner: Any, name: str, operation: Callable[[Any], Any]) -> Any:
    """Gives NotImplemented if the name means one thing, whatever the owner turns out to be."""
    if isinstance(owner, Variant):
        return control.each(flow, owner, operation)
    return instances.by_member(flow, owner, name, operation) if isinstance(owner, Ref) else NotImplemented


def get(flow: Flow, owner: Any, name: str) -> Any:
    if isinstance(owner := guises.restored(flow, _present(flow, owner, name)), Variant | Ref):
        if (
            isinstance(owner, Ref)
            and len(owner.species) > 1
            and (methods := instances.methods(flow, owner, name))
        ):
            return methods
        if isinstance(owner, Variant) and any(
            callable(
                member_of(
                    flow.call(type, each) if isinstance(each, Array | tuple) else _some_class(each), name
                )
            )
            for each in owner.options
        ):
            return Method(_by_name(name), owner, name=name)
        if (value := _for_each(flow, owner, name, lambda each: get(flow, each, name))) is not NotImplemented:
            return value
    if isinstance(owner, Choice):
        if any(callable(member_of(kind, name)) for kind in set(map(type, owner.options))):
            return Method(_by_name(name), owner, name=name)
        return control.distribute(flow, owner, lambda option: get(flow, option, name))
    owner = proxies.modelled(flow, owner)
    value = _of_base(flow, owner, name) if isinstance(owner, Super) else _looked_up(flow, owner, name)
    if value is UNBOUND and (flow.catcher_of(AttributeError) or _may_lack_attributes(flow, owner)):
        flow.fail(AttributeError, _missing(owner, name).message)
    if value is UNBOUND:
        raise _missing(owner, name)
    return value


def _some_class(value: Any) -> type:
    return class_of(value.options[0] if isinstance(value, Choice) else value)


def _may_lack_attributes(flow: Flow, owner: Any) -> bool:
    """What comes out of a slot may never be of this class here, so only the game can tell."""
    return flow.has_arena and (
        owner is None or (isinstance(owner, Ref) and real_class(owner.kind) is owner.kind)
    )


def find(flow: Flow, owner: Any, name: str) -> Any:
    """As `get`, but UNBOUND where `hasattr` would say no."""
    if isinstance(owner, Value | Scalar) and not isinstance(owner, Record | Ref):
        return get(flow, owner, name) if hasattr(flow.call(type, owner), name) else UNBOUND
    return protocols.unless_missing(flow, lambda: _looked_up(flow, owner, name))


def has(flow: Flow, owner: Any, name: str) -> Any:
    """As `hasattr`."""
    if isinstance(owner, Array | List | Dict | Scalar):
        return hasattr(flow.call(type, owner), name)
    return _if_there(flow, owner, name, lambda _: True, False)


def get_or(flow: Flow, owner: Any, name: str, default: Any, /) -> Any:
    return _if_there(flow, owner, name, lambda value: value, default)


def _if_there(flow: Flow, owner: Any, name: str, use: Callable[[Any], Any], default: Any) -> Any:
    def of(case: Any) -> Any:
        return _if_there(flow, case, name, use, default)

    if isinstance(owner, Maybe):
        return control.branch(flow, owner.is_there, lambda: of(owner.value), lambda: of(None))
    if isinstance(owner := arrays.present(flow, owner), Choice):
        return control.distribute(flow, owner, of)
    if (value := _for_each(flow, owner, name, of)) is not NotImplemented:
        return value
    if isinstance(owner, Ref) and real_class(owner.kind) is not owner.kind:
        return use(get(flow, owner, name)) if hasattr(real_class(owner.kind), name) else default
    is_hooked = _hook(flow, owner, "__getattr__") or _hook(flow, owner, "__getattribute__")
    is_slot = isinstance(member := member_of(class_of(owner), name), types.MemberDescriptorType)
    is_plain = (
        member is UNBOUND or is_slot
        if isinstance(owner, Ref)
        else flow.heap.owns(owner) and member is UNBOUND
    ) and not is_hooked
    place = flow.heap.place(owner, name) if is_plain else None
    if place and place.initial is UNBOUND and place in flow.facts.state and place not in flow.environment:
        raise Refusal(
            f"`{name}` is never set when an episode starts, where plain Python would keep it from the last; "
            "give it a value in `__init__`"
        )
    if is_plain and constants.is_sometimes_unbound(held := _stored(flow, owner, name)):
        return control.branch(flow, held.is_there, lambda: use(held.value), lambda: default)
    return default if (value := find(flow, owner, name)) is UNBOUND else use(value)


def _looked_up(flow: Flow, owner: Any, name: str) -> Any:
    first, last = _hook(flow, owner, "__getattribute__"), _hook(flow, owner, "__getattr__")

    def usual() -> Any:
        return flow.call(first, owner, name) if first else plain_get(flow, owner, name)

    if not last:
        return usual()
    value = protocols.unless_missing(flow, usual)
    return flow.call(last, owner, name) if value is UNBOUND else value


def _hook(flow: Flow, owner: Any, name: str) -> Any:
    """What its class has put in the place of Python's own way with attributes, or None."""
    hook = member_of(class_of(owner), name)
    is_usual = isinstance(hook, types.WrapperDescriptorType) and hook.__name__ == name
    if hook is UNBOUND or is_usual or is_generated(hook) or isinstance(owner, type):
        return None
    is_written = name in ("__setattr__", "__delattr__") and flow.heap.owns(owner)
    return hook if is_written or not _is_left_to_python(flow, hook, owner) else None


def _is_left_to_python(flow: Flow, function: Any, owner: Any) -> bool:
    """A library's way of reading an object that never changes need not be translated."""
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    is_library = is_foreign(function) or is_installed(file, flow.site)
    is_constant = not isinstance(owner, Record | Ref) and not flow.heap.reaches(
        owner, constants.changing(flow)
    )
    return is_library and is_constant


def plain_get(flow: Flow, owner: Any, name: str) -> Any:
    """As `object.__getattribute__`, but UNBOUND for what is missing."""
    member, family = member_of(class_of(owner), name), _family_of(owner)
    protocols.require_class(flow, owner, name)
    if flow.has_arena and name in CHANGING and isinstance(owner, list | dict | set):
        escaping.move_in(flow, owner)
    if _is_inherited(owner, name, family):
        if (family, name) in registry.PROPERTIES and (isinstance(owner, Value | Scalar) or name == "flat"):
            model = functools.partial(_property, flow, family, name)
            return probing.corrected(flow, operator.attrgetter(name), model, owner)
        if (family, name) in registry.METHODS:
            real = probing.method(name) if family in ("array", "number") else None
            return Method(registry.METHODS[family, name], owner, real)
    if name == "__class__":
        return flow.call(type, owner)
    if name == "__dict__" and (flow.heap.owns(owner) or isinstance(owner, Record | Ref)):
        return Record(namespaces.Namespace, {"owner": owner})
    if isinstance(owner, Scalar) and not _is_inherited(owner, name, family):
        raise Refusal(f"{called(owner)} has no attribute `{name}`")
    if isinstance(owner, Value | Scalar) and not isinstance(owner, Record | Ref):
        remedy = _hint(name, registry.names_in(family)) or "; docs/python-reference.md lists what is"
        raise Refusal(f"`.{name}` of {called(owner)} is not compiled{remedy}")
    if isinstance(owner, types.ModuleType):
        # A module that is not the one of its name cannot be found again, and no module has an empty one.
        flow.heap.module_reads.add((owner.__name__ * (sys.modules.get(owner.__name__) is owner), name))
    if isinstance(owner, type | types.ModuleType):
        return getattr(owner, name, UNBOUND)
    if _is_data_descriptor(member) and not (isinstance(owner, Record) and member is BaseException.args):
        return _bound(flow, member, owner, name)
    value = _stored(flow, owner, name)
    if constants.is_sometimes_unbound(value):
        if member is UNBOUND or isinstance(member, types.MemberDescriptorType):
            flow.check(scalars.negation(value.is_there), AttributeError, f"`{name}` is not set")
            return value.value
        return control.branch(
            flow, value.is_there, lambda: value.value, lambda: _bound(flow, member, owner, name)
        )
    if value is not UNBOUND or isinstance(member, types.MemberDescriptorType):
        return value
    if member is not UNBOUND:
        return _bound(flow, member, owner, name)
    is_hooked = _hook(flow, owner, "__getattr__") or _hook(flow, owner, "__getattribute__")
    is_state = _is_state(flow, flow.heap.place(owner, name))
    return (
        UNBOUND if is_hooked or is_state or isinstance(owner, Record | Ref) else getattr(owner, name, UNBOUND)
    )


def _is_state(flow: Flow, place: Place | None) -> bool:
    flow.facts.consult(place)
    return place in flow.facts.state or (flow.has_arena and place in flow.arena.pinned)


def _property(flow: Flow, family: str, name: str, owner: Any) -> Any:
    """An array with no axes may have turned out to be a constant."""
    is_known = isinstance(owner, np.generic)
    return getattr(owner, name) if is_known else flow.call(registry.PROPERTIES[family, name], owner)


def _is_inherited(owner: Any, name: str, family: str) -> bool:
    """Whether the name means what it does in the rest of the family. A Counter's `update` does not."""
    if isinstance(owner, Scalar):  # Python's numbers and NumPy's differ in their methods.
        return any(hasattr(case.python_class, name) for case in owner.type.cases)
    if isinstance(owner, Value) or not family:
        return True
    author = next((kind for kind in type(owner).__mro__ if name in vars(kind)), object)
    if isinstance(member := vars(author).get(name), types.FunctionType) and family == "tuple":
        return is_foreign(member)  # `namedtuple` gives each class methods of its own
    return author is collections.OrderedDict or author.__module__ in ("builtins", "numpy")


def _is_data_descriptor(member: Any) -> bool:
    """A slot is one too, but only holds a value."""
    kind = type(member)
    is_data = hasattr(kind, "__get__") and (hasattr(kind, "__set__") or hasattr(kind, "__delete__"))
    return is_data and kind is not types.MemberDescriptorType


def _has_attributes_as_entries(owner: Any) -> bool:
    return isinstance(owner, dict) and own_attributes(owner) is owner


def _stored(flow: Flow, owner: Any, name: str) -> Any:
    if isinstance(owner, Ref):
        return fields.read(flow, owner, name)
    if isinstance(owner, Record):
        return (flow.environment[owner.entries] if isinstance(owner, Draft) else owner.fields).get(
            name, UNBOUND
        )
    if _has_attributes_as_entries(owner):
        return constants.entry(flow, owner, name)
    if isinstance(owner, dict) or (place := flow.heap.place(owner, name)) is None:
        return stored_in(owner, name)
    return recovery.read(flow, owner, name, place)


@functools.cache
def _by_name(name: str) -> registry.Intrinsic:
    return registry.Intrinsic(functools.partial(_call_each, name))


def _call_each(name: str, flow: Flow, choice: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if not isinstance(choice, Choice | Variant):  # It has been through a slot.
        return flow.call(get(flow, choice, name), *arguments, **keywords)
    if isinstance(choice, Choice) and texts.is_text(choice) and texts.are_many(flow, choice, *arguments):
        return texts.built(flow, "call", choice, name, *arguments, **keywords)
    each = control.distribute if isinstance(choice, Choice) else control.each
    return each(flow, choice, lambda option: flow.call(get(flow, option, name), *arguments, **keywords))


def _of_base(flow: Flow, base: Super, name: str) -> Any:
    receiver = base.receiver
    if isinstance(receiver, Ref) and (
        variant := dispatch.by(flow, receiver, lambda kind: kind.__mro__[kind.__mro__.index(base.kind) :])
    ):
        return control.each(flow, variant, lambda each: _of_base(flow, Super(base.kind, each), name))
    is_class = isinstance(receiver, type) and base.kind in receiver.__mro__
    kinds = (receiver if is_class else class_of(receiver)).__mro__
    if base.kind not in kinds:
        raise Refusal(f"`super` needs an instance of {base.kind.__name__}, not {called(receiver)}")
    for kind in kinds[kinds.index(base.kind) + 1 :]:
        if (member := vars(kind).get(name, UNBOUND)) is UNBOUND:
            continue
        if is_class:
            return member.__get__(None, receiver) if hasattr(type(member), "__get__") else member
        if kind in (dict, tuple) and (method := registry.METHODS.get((kind.__name__, name))):
            return Method(method, receiver)
        return _bound(flow, member, receiver, name)
    raise Refusal(f"no base of {base.kind.__name__} has `{name}`")


def _bound(flow: Flow, member: Any, owner: Any, name: str) -> Any:
    """What a member of its class is to an object."""
    if (getter := own_method(member, "__get__")) and not _is_left_to_python(flow, getter, owner):
        return flow.call(getter, member, owner, class_of(owner))
    if isinstance(member, functools.cached_property):
        return _cached(flow, member, owner, name)
    if isinstance(member, property) and member.fget is None:
        raise Refusal(f"the property `{name}` has no getter")
    if isinstance(member, property) and (
        isinstance(member.fget, constants.GETTERS) or not is_foreign(member.fget)
    ):
        return flow.call(member.fget, owner)
    if isinstance(member, _METHODS) and (isinstance(owner, Record | Ref) or member in registry.FUNCTIONS):
        return Method(member, owner)
    if not hasattr(type(member), "__get__"):
        return member
    found = member.__get__(owner, class_of(owner))
    if isinstance(found, np.random.Generator):
        raise Refusal(advice.OTHER_RANDOMNESS)
    return found


def _cached(flow: Flow, member: "functools.cached_property[Any]", owner: Any, name: str) -> Any:
    """One that depends on the game is an attribute of the state, which its first reading sets."""
    if isinstance(owner, Record):
        return flow.call(member.func, owner)
    if isinstance(owner, Ref):
        fields.write(flow, owner, name, value := flow.keep(flow.call(member.func, owner)))
        return value
    if not flow.heap.owns(owner):
        return flow.heap.remembered((id(owner), name), lambda: (owner, member.func(owner)))[1]
    if (value := caches.constant(flow, (id(owner), name), member.func, owner)) is UNBOUND:
        assign(flow, owner, name, value := flow.keep(flow.call(member.func, owner)))
    return value


def _family_of(value: Any) -> str:
    if isinstance(value, Array):
        return {ARRAY: "array", MIXED: "array", LIST: "list"}.get(value.kinds[0], "tuple")
    for family, kinds in _FAMILIES.items():
        if isinstance(value, kinds):
            return family
    return "number" if is_number(value) else ""


def _hint(name: str, known: list[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in difflib.get_close_matches(name, known, 1))


def _missing(owner: Any, name: str) -> Refusal:
    own = owner.species[0].fields if isinstance(owner, Ref) else getattr(owner, "fields", ())
    known = [*own, *dir(owner.kind)] if isinstance(owner, Record | Ref) else dir(owner)
    if isinstance(owner, Ref) and hasattr(real_class(owner.kind), name):
        return Refusal(
            f"`.{name}` of {called(owner)} is not compiled; docs/python-reference.md lists what is"
        )
    if advice_for := registry.ON_MISSING.get(class_of(owner)):
        return Refusal(advice_for(name))
    remedy = _hint(name, known) or "; set it in `__init__`" * hasattr(owner, "__dict__")
    return Refusal(f"{called(owner)} has no attribute `{name}`{remedy}")


def put(flow: Flow, owner: Any, name: str, value: Any) -> None:
    if isinstance(owner := _present(flow, owner, name), Choice):
        control.distribute(flow, owner, lambda option: put(flow, option, name, value))
    elif _for_each(flow, owner, name, lambda each: put(flow, each, name, value)) is not NotImplemented:
        pass
    elif hook := _hook(flow, owner, "__setattr__"):
        flow.call(hook, owner, name, value)
    elif isinstance(owner, Draft) and is_frozen(owner.kind):
        raise Refusal(f"{called(owner)} is frozen; use `object.__setattr__(self, name, value)`")
    else:
        plain_put(flow, owner, name, value)


def plain_put(flow: Flow, owner: Any, name: str, value: Any) -> None:
    """As `object.__setattr__`."""
    member = member_of(class_of(owner), name)
    if setter := own_method(member, "__set__"):
        flow.call(setter, member, owner, value)
    elif isinstance(member, property):
        if member.fset is None:
            raise Refusal(f"the property `{name}` has no setter")
        flow.call(member.fset, owner, value)
    elif hasattr(type(member), "__set__") and flow.heap.owns(owner) and _is_data_descriptor(member):
        raise Refusal(f"assigning `{name}` of {called(owner)} is not compiled; use an attribute of your own")
    else:
        is_slot = isinstance(member, types.MemberDescriptorType)
        if (
            (isinstance(owner, Ref) or flow.heap.owns(owner))
            and not is_slot
            and not class_of(owner).__dictoffset__
        ):
            raise Refusal(f"{called(owner)} has no slot `{name}`")
        _hold(flow, owner, name, value)


def delete(flow: Flow, owner: Any, name: str) -> None:
    if isinstance(owner := arrays.present(flow, owner), Choice):
        control.distribute(flow, owner, lambda option: delete(flow, option, name))
    elif _for_each(flow, owner, name, lambda each: delete(flow, each, name)) is not NotImplemented:
        pass
    elif hook := _hook(flow, owner, "__delattr__"):
        flow.call(hook, owner, name)
    else:
        plain_delete(flow, owner, name)


def plain_delete(flow: Flow, owner: Any, name: str) -> None:
    member = member_of(class_of(owner), name)
    if deleter := own_method(member, "__delete__"):
        flow.call(deleter, member, owner)
    elif isinstance(member, property) and member.fdel:
        flow.call(member.fdel, owner)
    elif _is_data_descriptor(member):
        raise Refusal(f"`{name}` of {called(owner)} cannot be deleted")
    else:
        is_there = _holds_attribute(flow, owner, name)
        _drop(flow, owner, name)
        flow.check(scalars.negation(is_there), AttributeError, f"{called(owner)} has no attribute `{name}`")


@registry.intrinsic(namespaces.holds, folds=False)
def _holds_attribute(flow: Flow, owner: Any, name: Any) -> Any:
    member, place = member_of(class_of(owner), named(name)), flow.heap.place(owner, name)
    if isinstance(member, functools.cached_property) and place and place.initial is UNBOUND:
        if caches.constant(flow, (id(owner), name), member.func, owner) is not UNBOUND:
            raise Refusal(f"`{name}` is the same in every game, so it is cached for good; leave it there")
    elif place and _is_of_class(owner, name):
        if _is_state(flow, place):
            raise Refusal(f"`{name}` may be the class's or the object's own here; set it in `__init__`")
        return False
    value = _stored(flow, owner, name)
    return value.is_there if constants.is_sometimes_unbound(value) else value is not UNBOUND


def _is_of_class(owner: Any, name: str) -> bool:
    is_slot = isinstance(member_of(type(owner), name), types.MemberDescriptorType)
    return not is_slot and name not in own_attributes(owner) and stored_in(owner, name) is not UNBOUND


@registry.intrinsic(namespaces.held, folds=False)
def _held(flow: Flow, owner: Any, name: Any) -> Any:
    value = _stored(flow, owner, named(name))
    return value.value if constants.is_sometimes_unbound(value) else value


@registry.intrinsic(namespaces.hold, folds=False)
def _hold(flow: Flow, owner: Any, name: Any, value: Any) -> None:
    if isinstance(owner, Draft):
        flow.environment[owner.entries] = flow.environment[owner.entries] | {named(name): flow.keep(value)}
    elif isinstance(owner, Ref):
        fields.write(flow, owner, named(name), value)
    elif owner is None and flow.has_arena:
        flow.fail(AttributeError, f"this is None, which has no attribute `{name}`")
    elif isinstance(owner, Value | Scalar | tuple) or is_frozen(type(owner)):
        raise Refusal(f"the attributes of {called(owner)} cannot be assigned; make a new one")
    elif isinstance(owner, dict) and not (_has_attributes_as_entries(owner) and name in owner):
        raise Refusal(f"the attributes of {called(owner)}, which is a dict, cannot be assigned; use an entry")
    else:
        assign(flow, owner, named(name), value)


@registry.intrinsic(namespaces.drop, folds=False)
def _drop(flow: Flow, owner: Any, name: Any) -> None:
    if isinstance(owner, dict):
        raise Refusal(f"{called(owner)} keeps the keys that `__init__` gave it; assign None")
    _hold(flow, owner, name, UNBOUND)


def assign(flow: Flow, owner: Any, name: Hashable, value: Any) -> None:
    if (place := flow.heap.place(owner, name)) is None:
        shared = f"`{owner.__name__}.{name}`" if isinstance(owner, type) else called(owner)
        raise Refusal(
            f"all games would share {shared}, so the rules cannot change it; keep it in `self`, in `__init__`"
        )
    logs.note_assigned(flow, place, value)
    is_pinned = flow.has_arena and ("output", id(owner)) not in flow.facts
    if not is_pinned and isinstance(value, dict) and value is flow.environment.get(place, place.initial):
        return
    if proxies.is_still_local(flow, place, value) or logs.swallows(flow, place, value):
        return
    if is_pinned:
        flow.change(place, is_pinned=True)
        return pinning.write(flow, place, value)
    is_refilled = flow.heap.owns(place.initial) and isinstance(place.initial, dict)
    if flow.heap.is_model(value) and value is place.initial and place not in flow.facts.state:
        flow.environment[place] = value
    elif isinstance(value, Dict) and is_refilled and ("whole", place) not in flow.facts:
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
        is_other = value is not flow.environment.get(place, place.initial)
        if is_other and isinstance(place.initial, np.ndarray | list):
            flow.facts.add(("replaced", place))
        flow.environment[place] = flow.keep(scalars.stored(flow, value), place.path)
        if write := flow.write_through.get(place):
            write(flow.environment[place])


def _is_same_roster(flow: Flow, initial: Any, value: Any) -> bool:
    """A list of names or objects cannot be state, and need not be if it is only made anew as it was."""
    if not (isinstance(initial, list) and isinstance(value, List | list)) or arrays.form_of(flow, initial):
        return False
    items = arrays.contents(flow, value)
    return not isinstance(items, Array) and tables.same(tuple(items), tuple(initial))


def _refill(flow: Flow, place: Place, new: Dict) -> None:
    """A dict's entries are the state, so the old dict takes the new one's values and names."""
    environment, old, entries = flow.environment, place.initial, constants.entries(flow, new)
    if type(old) not in (dict, collections.OrderedDict):
        raise Refusal(
            f"`{place.path}` is {called(old)}, which a plain dict cannot replace; assign the entries"
        )
    if list(entries) != list(old):
        constants.keep_whole(flow, old, is_replaced=True)
        raise Refusal(f"`{place.path}` must keep the keys that `__init__` gave it, in order: {list(old)}")
    names = [key for key, held in environment.items() if held is new and isinstance(key, tuple)]
    environment |= dict.fromkeys(names, old)
    others = tuple(held for key, held in environment.items() if key not in names and _is_named(key))
    if flow.heap.is_shared(old) or _holds(flow, others, old) or _holds(flow, others, new):
        constants.keep_whole(flow, old, is_replaced=True)
        raise Refusal(f"another name holds `{place.path}` here, or its new dict; assign the entries")
    environment[new] = dict.fromkeys(entries, _SPENT)
    if any(value is _SPENT for value in entries.values()):
        raise Refusal(_SPENT.reason)
    if constants.packed(flow, old, entries.values()) is not None:
        flow.change(values := flow.heap.all_values(old))
        environment[values] = lists.make(flow, entries.values())
        return
    for key, value in entries.items():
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
