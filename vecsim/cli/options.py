"""Turns the text of an option into a value of the type that its game declares."""

import enum
import inspect
import numbers
import os
import types
import typing
from pathlib import Path
from typing import Any, Literal

import numpy as np

from vecsim.engine import literals

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_SEQUENCE = "a list in brackets, such as (3,4)"


def value_of(game: type, name: str, text: str) -> Any:
    """Returns the argument for the `__init__` of a game in Python."""
    annotated, default = _declared(game, name)
    kinds = annotated or ([] if default is None else [type(default)])
    literal = literals.literal(text)
    if literal is None or (isinstance(literal, str) and literal != text):
        return literal  # `None` and text in quotes mean the same whatever the type is

    wanted = []
    for kind in sorted(kinds, key=_rank):
        try:
            return _converted(text, kind, is_annotated=bool(annotated))
        except ValueError as error:
            wanted.append(str(error))
    # A default alone is only one example, and its option may well take a tuple or a number too.
    if not kinds or (not annotated and _may_replace(default, literal, text)):
        return literal
    raise ValueError(f"the option {name} must be {', or '.join(dict.fromkeys(wanted))}, not {text!r}")


def _declared(game: type, name: str) -> tuple[list[Any], Any]:
    """Returns the types that the annotation allows, and the default. A base class may take the option."""
    for base in game.__mro__:
        initialise = inspect.getattr_static(base, "__init__")
        if argument := inspect.signature(initialise).parameters.get(name):
            try:
                annotation = typing.get_type_hints(initialise).get(name, Any)
            except (NameError, AttributeError, SyntaxError, TypeError):  # it is only for a type checker
                annotation = Any
            is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
            members = typing.get_args(annotation) if is_union else (annotation,)
            kinds = [kind for kind in members if kind not in (Any, object, types.NoneType)]
            return kinds, None if argument.default is argument.empty else argument.default
    return [], None


def _is(kind: Any, bases: Any) -> bool:
    kind = typing.get_origin(kind) or kind
    return isinstance(kind, type) and issubclass(kind, bases)


def _rank(kind: Any) -> int:
    """In a union, `1` is a number before it is true, and text comes last since anything is text."""
    return _is(kind, bool) + 2 * (kind is str) + 3 * _is(kind, os.PathLike)


def _converted(text: str, kind: Any, is_annotated: bool) -> Any:
    """If the text is of another kind, the ValueError says what this kind takes."""
    if typing.get_origin(kind) is Literal:
        return _chosen(text, {str(value): value for value in typing.get_args(kind)})
    if _is(kind, enum.Enum):
        return _chosen(text, {str(each.value): each for each in kind} | dict(kind.__members__))
    if _is(kind, bool | np.bool_):
        return _chosen(text, TRUTHS | {"1": True, "0": False})
    if _is(kind, numbers.Real):
        value = _number(text)
        if not (is_annotated and _is(kind, numbers.Integral)):
            return value  # a default such as `gravity=10` does not rule out 3.7
        if value % 1:
            raise ValueError("a whole number")
        return int(value)
    if _is(kind, str | os.PathLike):
        return text if _is(kind, str) else Path(text).expanduser()
    literal = literals.literal(text)
    if _is(kind, tuple | list | np.ndarray) and not isinstance(literal, tuple | list):
        raise ValueError(_SEQUENCE)
    return literal


def _may_replace(default: object, literal: object, text: str) -> bool:
    """Bare commas do not count, since `1,5` for a number is a typo."""
    is_plain = isinstance(literal, int | float) and not isinstance(default, bool | np.bool_ | enum.Enum)
    return is_plain or (text.startswith(("(", "[", "{")) and not isinstance(literal, str))


def _chosen(text: str, choices: dict[str, Any]) -> Any:
    lenient = {word.lower(): value for word, value in choices.items()} | choices
    for word in (text, text.lower()):
        if word in lenient:
            return lenient[word]
    raise ValueError(f"one of {', '.join(choices)}")


def _number(text: str) -> float:
    if isinstance(value := literals.literal(text), bool) or not isinstance(value, int | float):
        raise ValueError("a number")
    return value
