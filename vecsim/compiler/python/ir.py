"""Typed statements and expressions: what is left of the rules once all constants have been worked out."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler.python.errors import Fault, Site


class Type(NamedTuple):
    """Of a number. Python's own give way to NumPy's in arithmetic."""

    dtype: np.dtype[Any]
    is_python: bool = False

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def cpp(self) -> str:
        return {"b": "bool", "f": "float"}.get(self.kind) or f"{self.kind}{self.bits}"

    @property
    def range(self) -> tuple[Any, Any]:
        if self.kind in "bf":
            return (0, 1) if self.kind == "b" else (-math.inf, math.inf)
        return (0, 2**self.bits - 1) if self.kind == "u" else (-(2**self.bits) // 2, 2**self.bits // 2 - 1)

    def holds(self, low: Any, high: Any) -> bool:
        least, most = self.range
        return self.kind == "f" or (least <= low and high <= most)

    def __str__(self) -> str:
        return {"b": "bool", "i": "int", "f": "float"}[self.kind] if self.is_python else self.dtype.name


BOOL, INT, FLOAT = (Type(np.dtype(code), True) for code in ("?", "i4", "f4"))
BOOL_, INT32, INT64, UINT64, FLOAT32 = (Type(np.dtype(code)) for code in ("?", "i4", "i8", "u8", "f4"))


@dataclass(eq=False)
class Storage:
    """A flat C++ array."""

    type: Type
    size: int  # -1 for a table, whose length is not compiled in
    name: str = ""
    is_external: bool = False  # someone else declares it, and the name is final
    values: NDArray[Any] | None = None  # of a constant
    bounds: tuple[Any, Any] | None = None  # of its values, if it is never written
    stores: int = 0  # that have been emitted so far
    widen: Callable[[Type], object] | None = None  # of a list: the next round must let it hold that type


@dataclass(eq=False)
class Scalar:
    """A number that is known only at run time. `form` is its C++, with a `{}` for each operand."""

    type: Type
    form: str
    operands: "tuple[Scalar | Storage, ...]" = ()
    low: Any = None  # these two hold all that it can be
    high: Any = None

    def __post_init__(self) -> None:
        if self.low is None or not self.type.holds(self.low, self.high):
            self.low, self.high = self.type.range

    def __bool__(self) -> bool:
        raise TypeError("this number is not known until the game runs")


@dataclass(eq=False)
class Variable(Scalar):
    """`form` is its name, or until it is printed, a wish for one."""

    is_external: bool = False
    definition: Scalar | None = None  # if it has only the one
    moment: Hashable = None  # of a load: loads of one place at one moment are equal
    is_either_bool: bool = False  # Python's on some paths and NumPy's on others, which differ in + and ~
    usual: int | None = None  # of a window's length: what it is away from the edges
    table: str | None = None  # of a table's length: the parameter's name


class Label:
    """The end of a Block."""


@dataclass(eq=False, kw_only=True)
class Statement:
    site: Site | None = None

    @property
    def reads(self) -> list[Scalar]:
        return [value for name, value in vars(self).items() if isinstance(value, Scalar) and name != "target"]

    @property
    def bodies(self) -> "list[Body]":
        return [value for value in vars(self).values() if isinstance(value, list)]


Body = list[Statement]


@dataclass(eq=False)
class Assign(Statement):
    target: Variable
    value: Scalar
    is_draw: bool = False  # it moves the random stream on, so it stays even if nothing reads it


@dataclass(eq=False)
class Store(Statement):
    target: Storage
    index: Scalar
    value: Scalar


@dataclass(eq=False)
class Declare(Statement):
    """The variable must live from here on."""

    target: Variable | Storage


@dataclass(eq=False)
class If(Statement):
    condition: Scalar
    then: Body = field(default_factory=list)
    otherwise: Body = field(default_factory=list)


@dataclass(eq=False)
class Loop(Statement):
    """`target` counts from 0. With no `count`, only an Exit ends it."""

    target: Variable
    count: Scalar | None
    body: Body = field(default_factory=list)
    is_unrolled: bool = False


@dataclass(eq=False)
class Block(Statement):
    body: Body = field(default_factory=list)
    label: Label | None = None


@dataclass(eq=False)
class Exit(Statement):
    label: Label


@dataclass(eq=False)
class Check(Statement):
    """Stops the game if the condition holds."""

    condition: Scalar
    fault: Fault
    detail: Scalar | None = None


@dataclass(eq=False)
class Effect(Statement):
    """Any other C++, such as a `return`."""

    code: Scalar
    is_jump: bool = False


def statements(body: Body) -> Iterator[Statement]:
    """At any depth."""
    for statement in body:
        yield statement
        for inner in statement.bodies:
            yield from statements(inner)


def leaves(scalars: list[Scalar]) -> Iterator[Variable | Storage]:
    """What they read, once for each mention."""
    waiting: list[Scalar | Storage] = [*scalars]
    while waiting:
        if isinstance(part := waiting.pop(), Variable | Storage):
            yield part
        else:
            waiting += part.operands
