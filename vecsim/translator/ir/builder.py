"""Appends statements to a function."""

import contextlib
from collections.abc import Iterator
from typing import Any, NoReturn

from vecsim.translator.errors import Fault, Halt, Refusal, Site
from vecsim.translator.ir.code import Assign, Body, Check, If, Loop, Statement, Store
from vecsim.translator.ir.expressions import Scalar, Variable, literal
from vecsim.translator.types.numbers import BOOL, INT, INT32, Type

Extent = int | Scalar

_MOST_STATEMENTS = 400_000


class Builder:
    def __init__(self, site: Site) -> None:
        self.site = site  # of the Python that is being translated
        self.body: Body = []
        self.emitted = 0

    def emit(self, statement: Statement) -> None:
        statement.site = self.site
        self.body.append(statement)
        if isinstance(statement, Store):
            statement.target.stores += 1
        self.emitted += 1
        if self.emitted > _MOST_STATEMENTS:
            message = "these rules are too long once their constant loops are written out"
            raise Refusal(message, site=self.site).error()

    def inside(self, body: Body) -> contextlib.AbstractContextManager[None]:
        """Statements go there, until the path ends."""
        return _Inside(self, body)

    def when(self, condition: Any) -> contextlib.AbstractContextManager[None]:
        """This and `repeat` are for statements that bind no name."""
        self.emit(statement := If(literal(condition, BOOL)))
        return self.inside(statement.then)

    @contextlib.contextmanager
    def repeat(self, shape: tuple[Extent, ...]) -> Iterator[tuple[Extent, ...]]:
        """Opens a loop for each axis."""
        outer, index = self.body, []
        for extent in shape:
            index.append(0 if isinstance(extent, int) and extent == 1 else counter(extent))
            if isinstance(variable := index[-1], Variable):
                self.emit(loop := Loop(variable, literal(extent, INT)))
                self.body = loop.body
        try:
            yield tuple(index)
        except Halt:  # Nothing more is translated, so the path must end even if the loops are empty.
            if self.body is not outer:
                self.body = outer
                self.fail(ValueError, "compiled rules cannot do to an empty array what raises for any other")
            raise
        finally:
            self.body = outer

    def keep(self, value: Any, name: str = "") -> Any:
        """Gives the same in a variable, so that it is worked out once, and now."""
        if isinstance(value, tuple):
            return tuple.__new__(type(value), [self.keep(item, name) for item in value])
        if not isinstance(value, Scalar):
            return value
        if isinstance(value, Variable):
            value.name = value.name or name
            return value
        variable = Variable(value.type, name, value.ends)
        variable.definition, variable.tag, variable.guises = value, self.keep(value.tag), value.guises
        self.emit(Assign(variable, value))
        return variable

    def variable(self, kind: Type, value: Any, name: str = "") -> Variable:
        """Gives one that `assign` may change."""
        self.assign(variable := Variable(kind, name), value)
        return variable

    def assign(self, variable: Variable, value: Any) -> None:
        """The value must have the variable's type."""
        self.emit(Assign(variable, literal(value, variable.type)))
        if variable.tag is not None:
            self.emit(Assign(variable.tag, literal(value.tag, variable.tag.type)))

    def check(self, is_wrong: Any, kind: type[BaseException], message: str, detail: Any = None) -> None:
        """Raises where the condition holds. A `{}` in the message stands for the detail."""
        if not isinstance(is_wrong, Scalar) and not is_wrong:
            return
        if detail is not None and not isinstance(detail, Scalar):
            message, detail = message.replace("{}", str(detail)), None
        self.emit(Check(literal(is_wrong, BOOL), Fault(kind, message, self.site), detail))
        if not isinstance(is_wrong, Scalar):
            raise Halt

    def fail(self, kind: type[BaseException], message: str) -> NoReturn:
        self.check(True, kind, message)
        raise Halt


class _Inside:
    """It is entered too often to be a generator."""

    def __init__(self, builder: Builder, body: Body) -> None:
        self._builder, self._body = builder, body

    def __enter__(self) -> None:
        self._outer, self._builder.body = self._builder.body, self._body

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._builder.body = self._outer
        return kind is Halt


def counter(count: Extent | None) -> Variable:
    """No loop gets further than an int32 counts, since it runs out of work before."""
    most = INT32.range[1] if count is None else min(literal(count, INT).high, INT32.range[1])
    return Variable(INT, "", (0, max(0, most - 1)))
