"""Compares Python's values with those of compiled rules, whose floats have been rounded to float32."""

import dataclasses
import enum
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.values.kinds import like

_RELATIVE, _ABSOLUTE = 1e-4, 1e-5  # what the roundings of one step may add up to


class Difference(NamedTuple):
    name: str
    at: tuple[int, ...]
    python: Any
    compiled: Any

    def __str__(self) -> str:
        name = self.name + "".join(f"[{place}]" for place in self.at)
        return f"{name} is {self.python!r} in Python, and {self.compiled!r} compiled{self._hint}"

    @property
    def _hint(self) -> str:
        if isinstance(self.python, int) and isinstance(self.compiled, int):
            if not -(2**31) <= self.python < 2**31:
                return "; a compiled int has 32 bits and wraps, so use np.int64 or np.uint64"
            if (self.python - self.compiled) % 256 == 0:
                return "; it may have wrapped around in a narrow integer type"
            return "; look for an int that passes 32 bits on the way there"
        if isinstance(self.python, float) or isinstance(self.compiled, float):
            return "; compiled floats are float32, and ints have 32 bits"
        return ""


def plain(value: Any) -> Any:
    """Copies into lists and Python's numbers. An object that a copy would not equal becomes its class."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return value if value is None or isinstance(value, int | float | str | enum.Enum) else type(value)


def has_floats(value: Any) -> bool:
    """The value must come from `plain`."""
    return any(map(has_floats, value)) if isinstance(value, list) else isinstance(value, float)


def with_floats(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.reshape([change(number) for number in value.ravel().tolist()], value.shape)
    if isinstance(value, list | tuple):
        items = [with_floats(item, change) for item in value]
        return items if isinstance(value, list) else like(value, items)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        record = object.__new__(type(value))
        for field in dataclasses.fields(value):
            object.__setattr__(record, field.name, with_floats(getattr(value, field.name), change))
        return record
    return change(float(value)) if isinstance(value, float | np.floating) else value


def differences(name: str, python: Any, compiled: Any, index: tuple[int, ...] = ()) -> Iterator[Difference]:
    if python == compiled:
        return
    if isinstance(python, list) and isinstance(compiled, list) and len(python) == len(compiled):
        for place, pair in enumerate(zip(python, compiled, strict=True)):
            yield from differences(name, *pair, index=(*index, place))
    elif not _is_close(python, compiled):
        yield Difference(name, index, python, compiled)


def is_within(difference: Difference, trials: Sequence[dict[str, Any]]) -> bool:
    """Says whether the compiled value is among those that Python gives from nearly the same start."""
    name, compiled = difference.name, difference.compiled
    found = [trial[name] for trial in trials if name in trial]
    for place in difference.at:
        found = [each[place] for each in found if isinstance(each, list) and place < len(each)]
    if any(not any(differences("", each, compiled)) for each in found):
        return True
    floats = [each for each in (*found, difference.python) if isinstance(each, float)]
    return bool(floats) and isinstance(compiled, float) and min(floats) <= compiled <= max(floats)


def _is_close(one: Any, other: Any) -> bool:
    if not (isinstance(one, int | float) and isinstance(other, int | float)):
        return False
    if isinstance(one, int) and isinstance(other, int):
        return False
    return (one != one and other != other) or math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
