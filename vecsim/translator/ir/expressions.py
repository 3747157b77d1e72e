"""Typed expressions, and the variables and arrays that they read."""

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from numpy.typing import NDArray

from vecsim.translator.ir import intervals
from vecsim.translator.ir.operations import OPPOSITE, Op
from vecsim.translator.types.numbers import BOOL, HUGE, UINT8, Type

# What Python may have in place of a number, as guises.py describes. None stands for the number itself.
Guises = frozenset[Any]
PLAIN: Guises = frozenset([None])


class Home(enum.Enum):
    """Says where a variable or an array lives. All but the first two are declared around the rules."""

    LOCAL = enum.auto()
    CONSTANT = enum.auto()
    STATE = enum.auto()
    ARENA = enum.auto()  # a field of objects, as arena.py describes
    ARGUMENT = enum.auto()  # such as an action
    PARAMETER = enum.auto()  # It is in memory whatever we do, as a policy's weights are too.
    BOARD = enum.auto()
    MASK = enum.auto()  # of legal actions. A store can only add one.
    OUTPUT = enum.auto()  # any other


class Scalar:
    """A number that is known only at run time. If it is an integer, it lies from `low` to `high`."""

    __slots__ = ("depth", "detail", "guises", "high", "low", "op", "operands", "tag", "type")

    def __init__(
        self,
        kind: Type,
        op: Op,
        operands: "tuple[Any, ...]" = (),
        detail: Any = None,
        ends: tuple[Any, Any] | None = None,
    ) -> None:
        self.type, self.op, self.operands, self.detail = kind, op, operands, detail
        self.low, self.high = ends if ends and kind.kind != "f" else kind.range
        self.depth: int = 1 + max([each.depth for each in operands]) if operands else 0
        self.tag: Any = None  # If the type is a union, this names the case.
        self.guises = PLAIN

    def __bool__(self) -> bool:
        raise TypeError("this number is not known until the game runs")

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.low, self.high

    def but(self, operands: "tuple[Any, ...]") -> "Scalar":
        """Gives the same operation on operands that have the same values."""
        return Scalar(self.type, self.op, operands, self.detail, self.ends)


class Variable(Scalar):
    """One that has a `definition` is assigned once. Any other is a phi, a counter, or declared elsewhere."""

    __slots__ = ("definition", "home", "is_tag", "moment", "name", "table", "usual")

    def __init__(
        self, kind: Type, name: str = "", ends: tuple[Any, Any] | None = None, home: Home = Home.LOCAL
    ) -> None:
        super().__init__(kind, Op.VARIABLE, (), None, ends)
        self.name, self.home = name, home  # A local's name is only a hint.
        self.definition: Scalar | None = None
        self.is_tag = False  # Even in the state, nothing but the rules reads it.
        self.moment: Hashable = None  # of a load: loads of one place at one moment are equal
        self.usual: int | None = None  # of a window's length: what it is away from the edges
        self.table: str | None = None  # of a table's length: the parameter's name
        if kind.is_union:
            self.tag = Variable(UINT8, name and f"{name}_type", None, home)
            self.tag.is_tag = True

    @property
    def is_external(self) -> bool:
        return self.home is not Home.LOCAL


class Storage:
    """A flat array. Its `size` is -1 if it is a table, whose length is not compiled in."""

    depth = 0

    def __init__(self, kind: Type, size: int, name: str = "", home: Home = Home.LOCAL) -> None:
        self.type, self.size, self.name, self.home = kind, size, name, home
        self.values: NDArray[Any] | None = None  # of a constant
        self.bounds: tuple[int, int] | None = None  # of its values, where more is known than the type says
        self.is_tag = False
        self.alignment = 1  # in bytes, where the C++ compiler could not see it
        self.stores = 0  # that have been emitted so far
        self.guises = PLAIN  # of a list's items
        # Of a list: it makes the next round's hold numbers of that type, in those guises.
        self.widen: Callable[[Type, Guises], object] | None = None
        self._tag: Storage | None = None

    @property
    def is_external(self) -> bool:
        return self.home not in (Home.LOCAL, Home.CONSTANT)

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.bounds or self.type.range

    @property
    def tag(self) -> "Storage | None":
        """If the type is a union, this names the case of each value."""
        if self._tag is None and self.type.is_union:
            self._tag = Storage(UINT8, self.size, self.name and f"{self.name}_type", self.home)
            self._tag.is_tag = True
        return self._tag


Leaf = Variable | Storage


def apply(op: Op, kind: Type, *operands: Any, detail: Any = None) -> Scalar:
    """Gives the operation, with the range that its operands allow."""
    if op is Op.LOAD:
        return Scalar(kind, op, operands, None, operands[0].ends)
    if kind.kind == "f" or any(each.type.kind == "f" for each in operands):
        return Scalar(kind, op, operands, detail)
    return Scalar(
        kind, op, operands, detail, intervals.of(op, kind, [each.ends for each in operands], detail)
    )


def literal(value: Any, kind: Type) -> Scalar:
    """Gives a constant as an expression. A Scalar stays as it is."""
    if isinstance(value, Scalar):
        return value
    if kind.kind == "f":
        return Scalar(kind, Op.CONSTANT, (), float(value))
    number = int(bool(value) if kind.kind == "b" else value)
    ends = (number, number) if -HUGE < number < HUGE else (0, HUGE) if number > 0 else (-HUGE, 0)
    return Scalar(kind, Op.CONSTANT, (), number, ends)


def negation(truth: Scalar) -> Scalar:
    if truth.op in OPPOSITE and all(each.type.kind != "f" for each in truth.operands):  # NaN is unordered.
        return apply(OPPOSITE[truth.op], BOOL, *truth.operands)
    return apply(Op.NOT, BOOL, truth)


def bare(value: Scalar) -> Scalar:
    """Strips what only changes its Python type or its range."""
    while value.op is Op.COPY:
        value = value.operands[0]
    return value


def leaves(scalars: Iterable[Scalar]) -> Iterator[Leaf]:
    """Yields what they read, once for each mention."""
    waiting: list[Any] = [*scalars]
    while waiting:
        if isinstance(part := waiting.pop(), (Variable, Storage)):
            yield part
        else:
            waiting += part.operands


def parts(scalars: Iterable[Scalar]) -> Iterator[Scalar]:
    """Yields them, and all the expressions within them."""
    waiting = [*scalars]
    while waiting:
        yield (part := waiting.pop())
        waiting += part.operands[1:] if part.op is Op.LOAD else part.operands
