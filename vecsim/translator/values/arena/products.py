"""How each kind of value goes into a slot: as a constant, or as the parts of a product."""

import dataclasses
import enum
import functools
import types
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Type
from vecsim.translator.source.fingerprints import label_of
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import is_frozen, own_attributes, root_of
from vecsim.translator.values.kinds import (
    UNBOUND,
    Array,
    Blank,
    Identity,
    Items,
    Method,
    Place,
    Raised,
    Record,
    Text,
    Unbound,
    Unusable,
    Value,
    called,
    fields_of,
    is_constant,
    least,
    like,
)
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.species import Role, Species

_LONGEST_TUPLE = 16  # of constants that is taken apart
_BY_VALUE = (str, bytes, int, float, complex, np.generic, range, frozenset, np.dtype, types.NoneType)


HAS_VIEWS = "may be in slots as several arrays"  # a fact of the items of a species of arrays
AGE = "times renewed"  # of a generator's model
LAPSED = (
    "this is a generator from before the rules made a new one in its place, which compiled rules cannot "
    "keep both of; assign the new one here too, or make a generator for each"
)


class Lazy(NamedTuple):
    """A part that is whatever the place holds when the product is stored."""

    place: Place


class Modelled(NamedTuple):
    """What the host needs of a generator."""

    model: Any
    age: str  # the path of that attribute


class Viewed(NamedTuple):
    """What the host needs of an array."""

    strides: tuple[int, ...]
    type: Type
    kinds: str
    blank: Any = None  # what Python has where the last part holds
    blank_shape: tuple[int, ...] = ()  # and the extents that the rules have then


class Product(NamedTuple):
    species: Species
    parts: tuple[Any, ...]


class Mould(NamedTuple):
    """The `detail` of a product's species."""

    rebuild: Callable[[Flow, tuple[Any, ...]], Any]
    names: tuple[str, ...]  # of its parts
    more: Any = None  # that the host needs to make Python's own object of them


def product(flow: Flow, key: Hashable, kind: Any, name: str, mould: Mould, *parts: Any) -> Product:
    return Product(flow.arena.of((Role.PRODUCT, kind, key), Role.PRODUCT, kind, name, detail=mould), parts)


@functools.singledispatch
def product_of(value: Any, flow: Flow) -> Product | None:
    """It emits nothing. Other rooms register the kinds that they know."""
    if flow.heap.is_model(value):
        return _of_generator(value, flow)
    if isinstance(value, Raised) or not (found := fields_of(value)):
        return None
    kind, parts = found
    if isinstance(value, tuple):
        if isinstance(value, Items) or (len(value) > _LONGEST_TUPLE and is_constant(value)):
            return None
        mould = Mould(lambda _, own: like(value, own), tuple(map(str, range(len(value)))))
        return product(flow, len(value), kind, kind.__name__, mould, *parts)
    if not isinstance(value, Record) and not (
        is_frozen(kind) and len(own_attributes(value)) in (0, len(parts))
    ):
        return None
    names = tuple(
        value.fields if isinstance(value, Record) else (each.name for each in dataclasses.fields(value))
    )
    mould = Mould(lambda _, own: Record(kind, dict(zip(names, own, strict=True))), names)
    return product(flow, names, kind, kind.__name__, mould, *parts)


def _of_generator(model: Any, flow: Flow) -> Product:
    """A new generator takes the place of an old one, so each holder notes which it has."""

    def rebuild(flow: Flow, parts: tuple[Any, ...]) -> Any:
        flow.limit(scalars.compare("!=", parts[0], flow.read(age)), RuntimeError, LAPSED)
        return model

    age = age_of(flow, model)
    mould = Mould(rebuild, (AGE,), Modelled(model, age.path))
    return product(flow, id(model), type(model), f"the generator {age.route[0][1]}", mould, Lazy(age))


def age_of(flow: Flow, model: Any) -> Place:
    place = flow.heap.place(model, AGE)
    assert place
    place.initial = np.int32(0)
    return place


@product_of.register
def _(value: Method, flow: Flow) -> Product:
    function, name = value.function, value.name
    if not (name or isinstance(function, types.FunctionType)):
        raise Refusal("an object cannot hold this method; use a `lambda`")
    own = name or function.__name__
    mould = Mould(lambda _, parts: Method(function, parts[0], name=name), ("__self__",), own)
    return product(flow, function, types.MethodType, f"the method {own}", mould, value.receiver)


@product_of.register
def _(value: Array, flow: Flow) -> Product | None:
    if value.owner is None:
        return None
    form, blank = (
        value.but(owner=None, offset=0, shape=(), identity=None, blank=None, is_view=False),
        value.blank,
    )
    _note_views(flow, value)

    def rebuild(flow: Flow, parts: tuple[Any, ...]) -> Array:
        (owner, offset, is_shared, *rest), identity = parts, Identity()
        identity.is_shared, identity.owner = is_shared, owner.word
        own = blank and Blank(rest.pop(), blank.example)
        return form.but(owner=owner, offset=offset, shape=tuple(rest), identity=identity, blank=own)

    parts = {"base": value.owner, "offset": value.offset, "is shared": value.identity.is_shared}
    parts |= {str(axis): extent for axis, extent in enumerate(value.shape)}
    viewed = Viewed(value.strides, value.type, value.kinds)
    if blank:
        parts["is blank"] = blank.holds
        shape = tuple(max(0, least(each)) for each in value.shape)
        viewed = viewed._replace(blank=blank.example, blank_shape=shape)
    key = value.storage, value.case, value.strides, value.spacing, value.kinds, blank and blank.form
    return product(flow, key, np.ndarray, "array", Mould(rebuild, (*parts,), viewed), *parts.values())


def _note_views(flow: Flow, array: Array) -> None:
    """A slot cannot tell an array from a view of all of it. A new array's only view is as good as itself."""
    has_others = array.is_view and array.identity.owner is not None
    for origin in array.identity.origins:
        first = origin.stored = origin.stored or array
        is_repeated = array.is_view and any(loop.began > origin.born for loop in flow.loops)
        has_others |= is_repeated or (first is not array and (first.is_view or array.is_view))
    if has_others:
        flow.facts.add((HAS_VIEWS, array.storage))


def constant(flow: Flow, value: Any) -> Species:
    if isinstance(value, Value) and not isinstance(value, Text | Unusable | Unbound):
        raise Refusal(
            f"an object, a container or an attribute cannot hold {called(value)}; make a list of it"
        )
    if value is None or value is UNBOUND:
        return flow.arena.of(value, Role.CONSTANT, value, "")
    label = "" if isinstance(value, Value) else label_of(value)
    return flow.arena.of((Role.CONSTANT, key_of(value)), Role.CONSTANT, value, label)


def key_of(value: Any) -> Any:
    """It is the same each time that the rules work the constant out."""
    if isinstance(value, _BY_VALUE) and not isinstance(value, enum.Enum):
        return type(value), value if isinstance(value, frozenset) else repr(value)
    if isinstance(value, tuple):
        return type(value), *map(key_of, value)
    if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        return id(root_of(value)), value.ctypes.data, value.shape, value.strides, value.dtype
    if isinstance(value, types.MethodType | types.BuiltinMethodType):
        return value.__name__, id(getattr(value, "__func__", None)), key_of(value.__self__)
    if isinstance(value, Raised):
        return value
    if isinstance(value, Text | Unusable):
        return type(value), getattr(value, "reason", "")
    return id(value)
