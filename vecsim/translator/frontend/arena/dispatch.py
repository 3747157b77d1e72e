"""An operation on a value whose kind or class depends on the game is done for each that it may have."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from vecsim.translator.values import control
from vecsim.translator.values.arena import words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import member_of
from vecsim.translator.values.kinds import UNBOUND, Maybe, Ref, Variant

_Operation = TypeVar("_Operation", bound=Callable[..., Any])
_OPERATORS = "add sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift"
_OTHERS = """
    bool len iter reversed contains getitem setitem delitem call enter hash str format eq ne lt le gt ge
    neg pos invert abs round index int float trunc floor ceil copy deepcopy
"""
_SPECIAL = [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")]
_SPECIAL += (f"__{name}__" for name in _OTHERS.split())
_DISPATCHED = (Variant, Ref, Maybe)


def on(*places: int) -> Callable[[_Operation], _Operation]:
    """The operation takes a Flow, and after that the arguments at these places are of one kind each."""

    def decorate(operation: _Operation) -> _Operation:
        @functools.wraps(operation)
        def dispatch(flow: Flow, /, *arguments: Any) -> Any:
            for place in places if flow.has_arena else ():
                if isinstance(arguments[place], _DISPATCHED) and (variant := split(flow, arguments[place])):
                    before, after = flow.keep(arguments[:place]), flow.keep(arguments[place + 1 :])
                    return control.each(flow, variant, lambda own: dispatch(flow, *before, own, *after))  # noqa: B023
            return operation(flow, *arguments)

        return dispatch  # type: ignore[return-value]

    return decorate


def over(
    flow: Flow, operation: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Does the same for a call with any arguments. It gives NotImplemented if none needs it."""
    values = (*arguments, *keywords.values())
    for place, value in enumerate(values):
        if isinstance(value, _DISPATCHED) and (variant := split(flow, value)):
            values = flow.keep(values)

            def with_option(option: Any) -> Any:
                own = (*values[:place], option, *values[place + 1 :])  # noqa: B023
                return operation(
                    *own[: len(arguments)], **dict(zip(keywords, own[len(arguments) :], strict=True))
                )

            return control.each(flow, variant, with_option)
    return NotImplemented


def split(flow: Flow, value: Any) -> Variant | None:
    """Objects stay together unless one has a special method."""
    if isinstance(value, Maybe):
        inner = split(flow, value.value)
        return inner and Variant(
            inner.index, tuple(Maybe(value.is_there, each, value.otherwise) for each in inner.options)
        )
    if isinstance(value, Ref) and len(value.species) > 1:
        return by(flow, value, lambda kind: kind if _has_special_methods(kind) else None)
    return value if isinstance(value, Variant) else None


def by(flow: Flow, ref: Ref, key: Callable[[type], Hashable]) -> Variant | None:
    """Tells apart the classes that have different keys, if any do."""
    groups = words.grouped(words.species_in(flow, ref.species), lambda each: key(each.kind)).values()
    if len(groups) < 2:
        return None
    return Variant(words.which(flow, ref.word, groups), tuple(Ref(ref.word, group) for group in groups))


@functools.lru_cache(1024)
def _has_special_methods(kind: type) -> bool:
    return any(member_of(kind, name) not in (UNBOUND, vars(object).get(name, UNBOUND)) for name in _SPECIAL)
