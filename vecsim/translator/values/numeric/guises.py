"""What Python may have in place of a number of ours: an array with no axes, or a member of an enum.

A guise never changes a value. It lets the few operations that could tell the difference answer, or refuse.
"""

import enum
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.errors import Refusal, Site
from vecsim.translator.ir import Op, Scalar, Storage, Type, Variable, apply
from vecsim.translator.ir.expressions import PLAIN, Guises
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Array, Choice, Identity, List, Maybe, Place, Record
from vecsim.translator.values.numeric import scalars


class Axisless(NamedTuple):
    """An array with no axes. Two that were made at different sites are two objects."""

    site: Site
    is_view: bool = False


def of(value: Any) -> Guises:
    if isinstance(value, Scalar):
        return value.guises
    if isinstance(value, Choice):
        return joined(value.options)
    is_derived = isinstance(value, int | float) and type(value) not in (bool, int, float, np.float64)
    return frozenset([type(value)]) if is_derived else PLAIN


def joined(values: Iterable[Any]) -> Guises:
    return frozenset().union(*map(of, values))


IS_HELD = "an object may hold an array with no axes"  # a fact


def axisless(value: Any) -> frozenset[Axisless]:
    return frozenset(each for each in of(value) if isinstance(each, Axisless))


def flags(value: Any) -> Guises:
    return frozenset(each for each in of(value) if isinstance(each, type) and issubclass(each, enum.IntFlag))


def classes(number: Scalar, case: Type) -> set[type]:
    """Gives those that Python's object may have, where the number has that type."""
    return {np.ndarray if isinstance(each, Axisless) else each or case.python_class for each in number.guises}


def given(number: Any, guises: Guises) -> Any:
    """Gives the same number in those guises."""
    if guises == (number.guises if isinstance(number, Scalar) else PLAIN):
        return number
    kind = scalars.type_of(number)
    result = apply(Op.COPY, kind, scalars.operand(number, kind))
    result.tag, result.guises = getattr(number, "tag", None), guises
    return result


def plain(value: Any) -> Any:
    """Gives the number alone, as a constant if it was one."""
    if not isinstance(value, Scalar) or value.guises == PLAIN:
        return value
    made = value.definition if isinstance(value, Variable) and value.definition is not None else value
    if made.op is Op.COPY and made.operands[0].op is Op.CONSTANT and not value.type.is_union:
        return scalars.cast(made.operands[0].detail, value.type)
    return given(value, PLAIN)


def member_class(value: Any) -> Any:
    """Gives the enum of which a number, or each item of a list, is sure to be a member, or None."""
    kind, *others = value.guises if isinstance(value, Scalar | Storage) else PLAIN
    return kind if isinstance(kind, enum.EnumType) and not others else None


def restored(flow: Flow, value: Any) -> Any:
    """Gives the member, if the value is a number that is sure to stand for one of an enum."""
    kind = member_class(value)
    return flow.call(kind, plain(value)) if kind else value


def require_unshared(flow: Flow, number: Scalar) -> None:
    """`+=` changes an array itself, where we only bind a new number to one of its names."""
    own = axisless(number)
    held = (*flow.environment.values(), *(key.stored for key in flow.environment if isinstance(key, List)))
    holders = [each for each in _holders(held) if not own.isdisjoint(each.guises)]
    if holders not in ([], [number]) or IS_HELD in flow.facts or any(each.is_view for each in own):
        raise Refusal(
            "this may be an array with no axes that has another name, which would change too; "
            "write `x = x + ...`, or take its .item()"
        )


def require_no_view(flow: Flow, identity: Identity) -> None:
    """Call it before a write, which a view with no axes would see, and the number in its place does not."""
    if not flow.facts.has_axisless_views:
        return
    for key, value in flow.environment.items():
        is_viewed = any(
            each.is_viewed or (each.place and isinstance(key, Place)) for each in identity.origins
        )
        held = (each for holder in _holders(value) for each in holder.guises)
        if is_viewed and any(isinstance(each, Axisless) and each.is_view for each in held):
            raise Refusal(
                "a view of this array with no axes, as `squeeze` makes, may be held here; take its .item()"
            )


def _holders(value: Any) -> Iterator[Scalar | Storage]:
    value = value.value if isinstance(value, Maybe) else value.fields if isinstance(value, Record) else value
    if isinstance(value, Scalar):
        yield value
    elif isinstance(value, Array):
        yield value.storage
    elif isinstance(value, tuple | dict | Maybe | Record):
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
        for part in parts:
            yield from _holders(part)
