"""Compares Python's values with those of compiled rules."""

import enum
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vecsim.engine.plain import graphs
from vecsim.engine.plain.playing import fields_of
from vecsim.translator.interfaces.values import record_of
from vecsim.translator.library import proxies
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.source.copying import GENERATORS
from vecsim.translator.values.kinds import UNBOUND

Outcome = dict[str, Any]  # plain values, by what a message calls them


class Tolerance(NamedTuple):
    relative: float
    absolute: float


class Difference(NamedTuple):
    name: str
    at: tuple[int, ...]
    python: Any
    compiled: Any

    def __str__(self) -> str:
        name = self.name + "".join(f"[{place}]" for place in self.at)
        return f"{name} is {self.python!r} in Python, and {self.compiled!r} compiled"

    def is_within(self, tolerance: Tolerance) -> bool:
        """Two ints never are."""
        pair = self.python, self.compiled
        if not all(isinstance(each, int | float) for each in pair) or all(
            isinstance(each, int) for each in pair
        ):
            return False
        return math.isclose(*pair, rel_tol=tolerance.relative, abs_tol=tolerance.absolute)


def plain(value: Any) -> Any:
    """Copies into lists and Python's numbers. An object that a copy would not equal becomes its class."""
    if type(value) in graphs.ATOMS:
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, deque):
        return plain(list(value))
    if type(value) in (set, frozenset):
        return sorted(map(plain, value), key=repr)
    if type(value) is dict:
        return [[key, plain(value[key])] for key in sorted(value, key=repr)]
    if isinstance(value, (*GENERATORS, *proxies.GENERATORS)):
        return "a generator"
    if isinstance(value, int | float | str | bytes | enum.Enum):
        return value
    if (fields := fields_of(value)) is not None:
        return plain([*fields.values()])
    if isinstance(value, Random):
        return Random
    return "<not set>" if value is UNBOUND else type(value)


def whole(value: Any) -> Any:
    """Does as `plain`, for an attribute of rules that have an arena."""
    return graphs.copied(value, plain)


def with_floats(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.reshape([change(number) for number in value.ravel().tolist()], value.shape)
    if isinstance(value, list | tuple):
        items = [with_floats(item, change) for item in value]
        return items if isinstance(value, list) else tuple.__new__(type(value), items)
    if fields := fields_of(value):
        return record_of(type(value), {name: with_floats(each, change) for name, each in fields.items()})
    return change(float(value)) if isinstance(value, float | np.floating) else value


def differences(python: Outcome, compiled: Outcome) -> list[Difference]:
    """The comparison is exact, over the names that both have."""
    shared = (name for name in python if name in compiled)
    return [each for name in shared for each in _differences(name, (), python[name], compiled[name])]


def _differences(name: str, index: tuple[int, ...], python: Any, compiled: Any) -> Iterator[Difference]:
    if isinstance(python, graphs.Node) or isinstance(compiled, graphs.Node):
        for way, *pair in graphs.unequal(python, compiled):
            yield from _differences(name + way, index, *pair)
        return
    if python == compiled or (python != python and compiled != compiled):
        return
    if isinstance(python, list) and isinstance(compiled, list) and len(python) == len(compiled):
        for place, (one, other) in enumerate(zip(python, compiled, strict=True)):
            yield from _differences(name, (*index, place), one, other)
    else:
        yield Difference(name, index, python, compiled)
