"""Statements and functions. Control flow is structured: it only ever leaves a block or repeats a loop."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from vecsim.translator.errors import Fault, Site
from vecsim.translator.ir.expressions import Leaf, Scalar, Storage, Variable, parts
from vecsim.translator.ir.operations import Op
from vecsim.translator.types.numbers import Type

_MOST_BRANCHES = 512


class Label:
    """The end of a Block."""


@dataclass(eq=False, kw_only=True)
class Statement:
    site: Site | None = None

    expressions: ClassVar[tuple[str, ...]] = ()  # the fields that hold one, or None

    @property
    def reads(self) -> list[Scalar]:
        return [value for name in self.expressions if (value := getattr(self, name)) is not None]

    @property
    def bodies(self) -> "list[Body]":
        return []

    def rewrite(self, change: Callable[[Scalar], Scalar]) -> None:
        """Changes what it reads, but nothing in its bodies."""
        for name in self.expressions:
            if (value := getattr(self, name)) is not None:
                setattr(self, name, change(value))


Body = list[Statement]


@dataclass(eq=False)
class Assign(Statement):
    target: Variable
    value: Scalar

    expressions = ("value",)

    @property
    def has_effect(self) -> bool:
        """It moves the random stream on or changes the arena, so it stays in its place even if unread."""
        return self.value.op in (Op.DRAW, Op.ARENA)


@dataclass(eq=False)
class Store(Statement):
    target: Storage
    index: Scalar
    value: Scalar
    item: Scalar | None = None  # of the object in the arena that `index` names

    expressions = ("index", "item", "value")


@dataclass(eq=False)
class Declare(Statement):
    """The target must live from here on."""

    target: Leaf


@dataclass(eq=False)
class If(Statement):
    condition: Scalar
    then: Body = field(default_factory=list)
    otherwise: Body = field(default_factory=list)

    expressions = ("condition",)

    @property
    def bodies(self) -> list[Body]:
        return [self.then, self.otherwise]


@dataclass(eq=False)
class Loop(Statement):
    """`target` counts from 0. With no `count`, only a jump ends it."""

    target: Variable
    count: Scalar | None
    body: Body = field(default_factory=list)
    is_unrolled: bool = False
    handles: list[Variable] = field(default_factory=list)  # that it carries from round to round

    expressions = ("count",)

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


class Jump(Statement):
    """What follows it in its body is unreachable."""


@dataclass(eq=False)
class Exit(Jump):
    label: Label


class Break(Jump):
    pass


class Continue(Jump):
    pass


@dataclass(eq=False)
class Return(Jump):
    values: list[Scalar] = field(default_factory=list)
    types: list[Type] = field(default_factory=list)  # that the engine takes them in

    @property
    def reads(self) -> list[Scalar]:
        return self.values

    def rewrite(self, change: Callable[[Scalar], Scalar]) -> None:
        self.values = [change(value) for value in self.values]


@dataclass(eq=False)
class Check(Statement):
    """Stops the game if the condition holds."""

    condition: Scalar
    fault: Fault
    detail: Scalar | None = None

    expressions = ("condition", "detail")


@dataclass(eq=False)
class Spend(Statement):
    """Counts statements, and stops the game once one call of its rules has run too many."""

    cost: int
    fault: Fault


@dataclass(eq=False)
class Function:
    """An entry, which the engine calls, or what the frontend has specialised from a Python function.

    The second kind has no Return. It assigns its `results`, and shares the `arrays` with its callers.
    """

    name: str
    body: Body
    site: Site
    results: list[Variable] = field(default_factory=list)
    arrays: list[Storage] = field(default_factory=list)

    @property
    def is_long(self) -> bool:
        """A C++ compiler would take seconds over each copy of such a function, and longer to vectorise it."""
        own = list(statements(self.body))
        choices = sum(part.op is Op.SELECT for each in own for part in parts(each.reads))
        return choices + sum(isinstance(each, If) for each in own) > _MOST_BRANCHES


@dataclass(eq=False)
class Call(Statement):
    """`arguments` assigns the function's parameters, and `results` reads its results."""

    function: Function
    arguments: Body
    results: Body

    @property
    def bodies(self) -> list[Body]:
        return [self.arguments, self.results]


def statements(body: Iterable[Statement]) -> Iterator[Statement]:
    """Yields them at any depth, in order."""
    waiting = [*body][::-1]
    while waiting:
        yield (statement := waiting.pop())
        for inner in reversed(statement.bodies):
            waiting += reversed(inner)


def bodies(body: Body) -> list[Body]:
    """Gives it, and all that lie within it."""
    return [body, *(inner for statement in statements(body) for inner in statement.bodies)]


def functions(entries: Iterable[Function]) -> list[Function]:
    """Gives them and all that they call, each after its callees."""
    found: dict[Function, None] = {}
    entered: set[Function] = set()
    waiting = [*entries][::-1]
    while waiting:
        if (function := waiting[-1]) in entered:
            found.setdefault(waiting.pop())
        else:
            entered.add(function)
            calls = (each for each in statements(function.body) if isinstance(each, Call))
            waiting += (each.function for each in calls if each.function not in entered)
    return list(found)


def recursions(entries: Iterable[Function]) -> dict[Function, list[Function]]:
    """Gives each function that may call itself, with all that it does so through."""
    callees = {
        function: [each.function for each in statements(function.body) if isinstance(each, Call)]
        for function in functions(entries)
    }
    reached: dict[Function, set[Function]] = {}
    for function, own in callees.items():
        found, waiting = reached.setdefault(function, set()), [*own]
        while waiting:
            if (callee := waiting.pop()) not in found:
                found.add(callee)
                waiting += callees[callee]
    return {
        function: [each for each in callees if each in found and function in reached[each]]
        for function, found in reached.items()
        if function in found
    }


def everything(entries: Iterable[Function]) -> list[Statement]:
    """Gives the statements of all those functions."""
    return [statement for function in functions(entries) for statement in statements(function.body)]


def is_unreachable_after(body: Body) -> bool:
    last = body[-1] if body else None
    if isinstance(last, If):
        return is_unreachable_after(last.then) and is_unreachable_after(last.otherwise)
    return isinstance(last, Jump) or (isinstance(last, Check) and bool(last.condition.low))


def replaced(replacements: Mapping[Any, Any], value: Any) -> Any:
    if value in replacements or not value.depth:
        return replacements.get(value, value)
    operands = tuple([replaced(replacements, each) for each in value.operands])
    return value if operands == value.operands else value.but(operands)


def substitute(body: Body, replacements: Mapping[Any, Any]) -> None:
    """Changes what the statements read, at any depth."""
    change = functools.partial(replaced, replacements)
    for statement in statements(body) if replacements else ():
        statement.rewrite(change)
