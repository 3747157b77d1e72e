"""Compares objects that may lead back to themselves, by all that can be reached from them."""

import collections
import enum
import functools
import numbers
import types
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np

from vecsim.engine.plain.playing import fields_of
from vecsim.translator.source.copying import attributes_of, has_plain_new, is_library

UNSPELLED = "?"  # stands for a string that compiled rules only print
ATOMS = frozenset({types.NoneType, bool, int, float, str})  # Most parts are these, so they are sought first.
_CONTAINERS = (list, tuple, dict, set, frozenset, collections.deque, types.SimpleNamespace)


class Node:
    """A copy of a container or an object. Its parts are by the steps that lead to them, such as `.name`."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.parts: dict[str, Any] = {}

    def __eq__(self, other: object) -> bool:
        return next(unequal(self, other), None) is None

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"{self.kind.__name__}({', '.join(self.parts)[:200]})"


def copied(value: Any, plain: Callable[[Any], Any], depth_in_sets: int = 0) -> Any:
    """`plain` copies what has no parts. In a set, a mutable object is followed only to that depth."""
    made: dict[int, Node] = {}
    waiting: list[tuple[Node, Any]] = []

    def visit(part: Any) -> Any:
        if type(part) in ATOMS or not _has_parts(part):
            return plain(part)
        if (node := made.get(id(part))) is None:
            made[id(part)] = node = Node(type(part))
            waiting.append((node, part))
        return node

    top = visit(value)
    for node, whole in waiting:
        node.parts = {step: visit(part) for step, part in _parts(whole, depth_in_sets)}
    return top


def _has_parts(value: Any) -> bool:
    if isinstance(value, _CONTAINERS):
        return True
    kind: Any = type(value)
    return _is_of_the_rules(kind) and not hasattr(value, "observation_space")


@functools.lru_cache(256)
def _is_of_the_rules(kind: type) -> bool:
    return has_plain_new(kind) and not (issubclass(kind, gymnasium.Env | gymnasium.Space) or is_library(kind))


def _parts(value: Any, depth_in_sets: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for place, (key, each) in enumerate(value.items()):
            yield from ((f".keys()[{place}]", key), (f".values()[{place}]", each))
    elif isinstance(value, set | frozenset):  # A copy would have an order of its own.
        yield " as sorted", f"{{{', '.join(sorted(_spelled(each, depth_in_sets) for each in value))}}}"
    elif isinstance(value, list | tuple | collections.deque):
        yield from ((f"[{place}]", each) for place, each in enumerate(value))
    else:
        yield from ((f".{name}", each) for name, each in sorted(attributes_of(value).items()))


def _spelled(member: Any, depth: int) -> str:
    """Gives a text that holds no address, and does not depend on the order of any set."""
    kind = type(member)
    if isinstance(member, enum.Enum):
        return repr(member)
    if not _has_parts(member):
        is_plain = isinstance(member, np.generic | np.ndarray | numbers.Number | str | bytes | None)
        return repr(np.asarray(member).tolist() if is_plain else kind.__name__)
    is_value = isinstance(member, tuple | frozenset) or fields_of(member) is not None
    if not (is_value or depth):
        return kind.__name__
    depth -= not is_value
    return f"{kind.__name__}({', '.join(_spelled(part, depth) for _, part in _parts(member, depth))})"


def unequal(python: Any, compiled: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yields the way to each pair of parts that differ, and the two."""
    seen, waiting = set(), [("", python, compiled)]
    for way, one, other in waiting:
        if not (isinstance(one, Node) and isinstance(other, Node)):
            is_node = isinstance(one, Node) or isinstance(other, Node)
            if is_node or not (one == other or (isinstance(one, str) and other == UNSPELLED)):
                yield way, repr(one) if is_node else one, repr(other) if is_node else other
        elif one.kind is not other.kind or one.parts.keys() != other.parts.keys():
            yield way, repr(one), repr(other)
        elif (id(one), id(other)) not in seen:
            seen.add((id(one), id(other)))
            waiting += (
                ("..." * (len(way) > 200) + way[-200:] + step, part, other.parts[step])
                for step, part in one.parts.items()
            )
