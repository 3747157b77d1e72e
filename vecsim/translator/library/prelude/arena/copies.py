"""`copy.copy` and `copy.deepcopy`, of what may share its parts or lead back to itself."""

import copy
import dataclasses
import enum
import types
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import shared
from vecsim.translator.library.prelude.arena import hashing
from vecsim.translator.library.prelude.arena.primitives import folded, for_each, instead_of
from vecsim.translator.library.prelude.directives import in_any_order, refuse
from vecsim.translator.values.escaping import CONTAINERS
from vecsim.translator.values.heap import is_frozen, member_of

_ATOMS = (int, float, str, bytes, np.generic, range, frozenset, enum.Enum, type, types.NoneType)
_OF_PICKLING = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType)


def cloned(value: Any) -> Any:
    """Gives an object with the same attributes. library/copying.py has this and the next four."""
    raise NotImplementedError


def new_memo() -> Any:
    raise NotImplementedError


def has_doubts() -> bool:
    raise NotImplementedError


def copied(value: Any, memo: Any) -> Any:
    """Gives the deep copy of something mutable, which is made only the first time that it is asked for."""
    raise NotImplementedError


def deepen(made: Any, memo: Any) -> None:
    """Replaces each part of a clone with its deep copy."""
    raise NotImplementedError


def _way_for(kind: type, hook: str) -> str:
    if issubclass(kind, _ATOMS + _FUNCTIONS):
        return "itself"
    if isinstance(member_of(kind, hook), types.FunctionType):
        return "own"
    if issubclass(kind, tuple):
        return "tuple"
    if issubclass(kind, CONTAINERS):
        return "array" if kind is np.ndarray else "container"
    is_hooked = any(isinstance(member_of(kind, each), types.FunctionType) for each in _OF_PICKLING)
    if is_frozen(kind):
        return "frozen"
    return (
        "object"
        if kind is types.SimpleNamespace or (kind.__new__ is object.__new__ and not is_hooked)
        else "none"
    )


@instead_of(copy.copy)
def _copy(x: Any) -> Any:
    return for_each(_shallow, x)


def _shallow(value: Any) -> Any:
    way = folded(_way_for, type(value), "__copy__")
    if way in ("itself", "tuple", "frozen"):
        return value
    if way == "own":
        return value.__copy__()
    if way == "none":
        refuse("the rules cannot copy an object of this class")
    return cloned(value) if way == "object" else np.copy(value) if way == "array" else value.copy()


@instead_of(copy.deepcopy)
def _deepcopy(x: Any) -> Any:
    if type(x) is np.ndarray:
        return np.copy(x)
    if not has_doubts():
        return deep(x, (new_memo(), None))
    twins: set[Any] = set()
    while True:  # The first of two twins has been copied by the time that the second is met.
        known = len(twins)
        made = deep(x, (new_memo(), (set(), twins)))
        if len(twins) == known:
            return made


def is_in_doubt(doubts: Any, key: tuple[int, ...]) -> bool:
    """`doubts` has the keys of the arrays that have been met, and those that have been met twice."""
    if doubts is None:
        return False
    met, twins = doubts
    (twins if key in met else met).add(key)
    return key in twins


def checksum(array: Any) -> int:
    """The signs are hashed apart, as -1 and -2 have one hash, and so have zero and the infinities."""
    numbers = (float(each) if each == each else np.pi for each in array.flatten())
    return hashing.of_codes(hashing.hash_of((each < 0, each > 0, abs(each)))[0] for each in numbers)


def deep(value: Any, memo: Any) -> Any:
    return for_each(lambda own: _deep(own, memo), value)


def _deep(value: Any, memo: Any) -> Any:
    way = folded(_way_for, type(value), "__deepcopy__")
    if way == "itself":
        return value
    if way == "tuple":
        items = tuple(deep(each, memo) for each in value)
        return items if type(value) is tuple else type(value)(*items)
    if way == "frozen":
        return like_record(
            value, tuple(deep(getattr(value, name), memo) for name in folded(_fields_of, type(value)))
        )
    if way in ("none", "own"):
        refuse("the rules cannot make a deep copy of an object of this class; write a method that copies it")
    return copied(value, memo)


def like_record(model: Any, values: tuple[Any, ...]) -> Any:
    """Makes a frozen dataclass of these fields, and runs none of its code."""
    raise NotImplementedError


def _fields_of(kind: Any) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(kind))


@shared
def fill(species: Any, made: Any, memo: Any) -> None:
    """Each species has a routine of its own, as objects may lead to each other."""
    if not isinstance(made, set):
        return deepen(made, memo)
    keys = list(in_any_order(made))  # Python adds them to a new set, which may change their order.
    made.empty()  # type: ignore[attr-defined]
    for key in keys:
        made.add(deep(key, memo))
