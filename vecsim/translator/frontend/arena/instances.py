"""Objects of ordinary classes that the rules make: making them, and telling their classes and identities."""

import types
from collections.abc import Callable, Hashable
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.arena import dispatch, texts
from vecsim.translator.frontend.calling import registry
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import control
from vecsim.translator.values.arena import fields, words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import member_of
from vecsim.translator.values.kinds import UNBOUND, Method, Ref, Variant
from vecsim.translator.values.numeric import scalars, tables
from vecsim.translator.values.species import real_class

BARE = (object, types.SimpleNamespace)  # the classes of Python's own that hold nothing but attributes
_HOOKS = ("__getattr__", "__getattribute__", "__setattr__", "__delattr__")


def make(flow: Flow, kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Ref:
    if not flow.has_arena:
        raise Refusal(f"a policy cannot make {kind.__name__} objects; use a NamedTuple or a frozen dataclass")
    if kind.__new__ not in (each.__new__ for each in BARE) or member_of(kind, "__del__") is not UNBOUND:
        base = next(
            (each for each in kind.__mro__ if is_foreign(each) and each.__new__ is kind.__new__), object
        )
        cause = "has a `__new__` or a `__del__`" if base is object else f"extends {base.__name__}"
        raise Refusal(f"{kind.__name__} {cause}, so the rules cannot make one; use a plain class")
    if missing := getattr(kind, "__abstractmethods__", ()):
        flow.fail(TypeError, f"the abstract class {kind.__name__} lacks `{min(missing)}`")
    made = blank(flow, kind)
    flow.call(kind.__init__, made, *arguments, **keywords)
    return fields.finish(flow, made)


def blank(flow: Flow, kind: type, site: Hashable = None) -> Ref:
    """A container is told from others by the calls that lead to it, and an object by its line alone."""
    is_container = (real := real_class(kind)) is not kind
    site = site or (flow.here() if is_container or not flow.is_shown else flow.node)
    return fields.make(flow, fields.species_for(flow, kind, site, real.__name__, merges=is_container))


@registry.intrinsic(types.SimpleNamespace.__init__, folds=False)
def _fill_namespace(flow: Flow, made: Ref, /, **named: Any) -> None:
    for name, value in named.items():
        fields.write(flow, made, name, value)


def by_member(flow: Flow, ref: Ref, name: str, operation: Callable[[Ref], Any]) -> Any:
    """Does it for each meaning that the classes give the name. It gives NotImplemented if they agree."""
    if len(ref.species) == 1 or not (variant := dispatch.by(flow, ref, lambda kind: _meaning(kind, name))):
        return NotImplemented
    return (
        control.distribute(flow, variant, operation)
        if _are_data(variant, name)
        else control.each(flow, variant, operation)
    )


def methods(flow: Flow, ref: Ref, name: str) -> Variant | None:
    """Gives the overrides of a method, with no code yet to choose among them."""
    species = words.species_in(flow, ref.species)
    is_method = all(
        isinstance(member_of(each.kind, name), types.FunctionType) and not fields.has_slot(flow, each, name)
        for each in species
    )
    variant = dispatch.by(flow, ref, lambda kind: _meaning(kind, name)) if is_method else None
    if not variant or any(
        isinstance(member_of(each.kind, _HOOKS[1]), types.FunctionType) for each in species
    ):
        return None
    return Variant(variant.index, tuple(Method(member_of(each.kind, name), each) for each in variant.options))


def _meaning(kind: type, name: str) -> Hashable:
    member = member_of(kind, name)
    if name == "__class__" or isinstance(member, classmethod):
        return kind
    member = UNBOUND if isinstance(member, types.MemberDescriptorType) else member
    return id(member), *(id(member_of(kind, hook)) for hook in _HOOKS)


def _are_data(variant: Variant, name: str) -> bool:
    members = (member_of(each.kind, name) for each in variant.options)
    return all(each is not UNBOUND and not hasattr(type(each), "__get__") for each in members)


def by_class(flow: Flow, ref: Ref, answer: Callable[[type], Any]) -> Any:
    """Gives the constant that goes with its class."""
    groups = words.grouped(words.species_in(flow, ref.species), lambda each: answer(real_class(each.kind)))
    return tables.look_up(flow, words.which(flow, ref.word, groups.values()), [*groups])


def are_identical(flow: Flow, one: Any, other: Any, is_asked: bool = True) -> Any:
    """One of them is a Ref, and the other is of one kind."""
    if is_asked and texts.is_text(one) and texts.is_text(other):
        raise Refusal("whether two equal strings are one object is up to Python; use ==")
    if not (isinstance(one, Ref) and isinstance(other, Ref)):
        return False
    shared = {*words.species_in(flow, one.species)} & {*words.species_in(flow, other.species)}
    for species in shared:
        species.blueprint.has_identity = True
    return bool(shared) and scalars.cast(scalars.compare("==", one.word, other.word), ir.BOOL)
