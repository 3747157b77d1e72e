"""Python's and NumPy's types of number: what each holds, how they mix, and how they join where paths meet."""

import functools
import math
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from vecsim.translator.errors import Refusal

HUGE = 2**128  # An int is exact below this size. As the end of a range, it stands for infinity.
STORED = (-(2**63), 2**64 - 1)  # what an attribute or a list can hold of an int
EXACT_IN_DOUBLE = 2**53


class Type:
    """Equal types are one object. Python's own give way to NumPy's in arithmetic."""

    _made: ClassVar[dict[Any, "Type"]] = {}

    dtype: np.dtype[Any]
    is_python: bool
    kind: str  # as NumPy's
    bits: int
    range: tuple[Any, Any]
    cases: "tuple[Type, ...]"  # the types that a number of this one may have
    plain: "Type"  # holds the value of any of them

    def __new__(cls, dtype: np.dtype[Any], is_python: bool = False) -> "Type":
        if known := cls._made.get((dtype, is_python)):
            return known
        self, kind, bits = super().__new__(cls), dtype.kind, 8 * dtype.itemsize
        self.dtype, self.is_python, self.kind, self.bits = dtype, is_python, kind, bits
        signed = (-HUGE, HUGE) if is_python else (-(2**bits) // 2, 2**bits // 2 - 1)
        self.range = {"b": (0, 1), "u": (0, 2**bits - 1), "i": signed}.get(kind, (-math.inf, math.inf))
        self.cases, self.plain = (self,), self
        return cls._made.setdefault((dtype, is_python), self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Type, (self.dtype, self.is_python)

    def __str__(self) -> str:
        return self.python_class.__name__ if self.is_python else self.dtype.name

    @property
    def is_union(self) -> bool:
        return self.plain is not self

    @property
    def python_class(self) -> type:
        return {"b": bool, "i": int, "f": float}[self.kind] if self.is_python else self.dtype.type

    @property
    def tag(self) -> int:
        """Tells it from the other cases of a union. Stored files hold these numbers."""
        return TAGGED.index(self)

    def holds(self, low: Any, high: Any) -> bool:
        least, most = self.range
        return self.kind == "f" or (least <= low and high <= most)


class Union(Type):
    """A number whose type depends on the game. Beside its value it has a tag, which names the case."""

    def __new__(cls, cases: tuple[Type, ...]) -> "Union":
        if (self := cls._made.get(cases)) is None:
            kinds = {case.kind for case in cases}
            plain = FLOAT if "f" in kinds else BOOL if kinds == {"b"} else INT
            vars(self := object.__new__(cls)).update(vars(plain), cases=cases)
            self.is_python = all(case.is_python for case in cases)
            self.range = min(case.range[0] for case in cases), max(case.range[1] for case in cases)
        return cls._made.setdefault(cases, self)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Any, ...]:
        return Union, (self.cases,)

    def __str__(self) -> str:
        return " or ".join(map(str, self.cases))


BOOL, INT, FLOAT = (Type(np.dtype(code), True) for code in ("?", "i8", "f8"))
_OF_NUMPY = [Type(np.dtype(code)) for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()]  # noqa: SIM905
BOOL_, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FLOAT32, FLOAT64 = _OF_NUMPY
TAGGED = (BOOL, INT, FLOAT, *_OF_NUMPY)


def type_for(dtype: Any) -> Type:
    if (found := Type(np.dtype(dtype).newbyteorder("="))) not in _OF_NUMPY:
        raise Refusal(
            f"compiled rules have arrays of bools, integers, float32 and float64, not of {np.dtype(dtype)}"
        )
    return found


def joined(kinds: Iterable[Type]) -> Type:
    """Gives the type of a number that has one or another of these."""
    return _joined(frozenset(kinds))


@functools.cache
def _joined(kinds: frozenset[Type]) -> Type:
    cases = tuple(sorted({case for kind in kinds for case in kind.cases}, key=TAGGED.index))
    return cases[0] if len(cases) == 1 else Union(cases)


@functools.cache
def as_numpy(kind: Type) -> Type:
    """Gives what `np.array` makes of it."""
    return joined(Type(case.dtype) for case in kind.cases)


@functools.cache
def promoted(one: Type, other: Type) -> Type:
    """Gives the type in which the two meet in arithmetic, by NumPy 2's rules."""
    if one.is_union or other.is_union:
        return joined(promoted(first, second) for first in one.cases for second in other.cases)
    if one.is_python and other.is_python:
        return max(one, other, key=TAGGED.index)
    sides = (each.python_class() if each.is_python else each.dtype for each in (one, other))
    return type_for(np.result_type(*sides))
