"""Typed statements and expressions: what is left of the rules once all constants have been worked out."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.errors import Fault, Site


class Type:
    """Of a number. Python's own give way to NumPy's in arithmetic. Equal types are one object."""

    _made: ClassVar[dict[tuple[np.dtype[Any], bool], "Type"]] = {}

    dtype: np.dtype[Any]
    is_python: bool
    kind: str
    bits: int
    cpp: str
    range: tuple[Any, Any]

    def __new__(cls, dtype: np.dtype[Any], is_python: bool = False) -> "Type":
        if known := cls._made.get((dtype, is_python)):
            return known
        self, kind, bits = super().__new__(cls), dtype.kind, 8 * dtype.itemsize
        self.dtype, self.is_python, self.kind, self.bits = dtype, is_python, kind, bits
        self.cpp = {"b": "bool", "f": "float"}.get(kind) or f"{kind}{bits}"
        ranges = {"b": (0, 1), "u": (0, 2**bits - 1), "i": (-(2**bits) // 2, 2**bits // 2 - 1)}
        self.range = ranges.get(kind, (-math.inf, math.inf))
        return cls._made.setdefault((dtype, is_python), self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Type, (self.dtype, self.is_python)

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
        return []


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

    @property
    def bodies(self) -> list[Body]:
        return [self.then, self.otherwise]


@dataclass(eq=False)
class Loop(Statement):
    """`target` counts from 0. With no `count`, only an Exit ends it."""

    target: Variable
    count: Scalar | None
    body: Body = field(default_factory=list)
    is_unrolled: bool = False

    @property
    def bodies(self) -> list[Body]:
        return [self.body]


@dataclass(eq=False)
class Block(Statement):
    body: Body = field(default_factory=list)
    label: Label | None = None

    @property
    def bodies(self) -> list[Body]:
        return [self.body]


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
    waiting = body[::-1]
    while waiting:
        yield (statement := waiting.pop())
        for inner in reversed(statement.bodies):
            waiting += reversed(inner)


def bodies(body: Body) -> list[Body]:
    """It and all that lie within it."""
    return [body, *(inner for statement in statements(body) for inner in statement.bodies)]


def leaves(scalars: list[Scalar]) -> Iterator[Variable | Storage]:
    """What they read, once for each mention."""
    waiting: list[Scalar | Storage] = [*scalars]
    while waiting:
        if isinstance(part := waiting.pop(), (Variable, Storage)):
            yield part
        else:
            waiting += part.operands
