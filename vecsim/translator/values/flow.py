"""The function that is being built: where statements go, and what each name holds there."""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Fault, Halt, Refusal, Site
from vecsim.translator.ir import Scalar, Type, Variable
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.heap import Heap
from vecsim.translator.values.kinds import Extent, Identity, Place, like

Environment = dict[Hashable, Any]  # by a frame and a name, a Place, a List or a Dict
STALE = "stale"  # in an environment: the identities that a write to another copy has outdated

_MOST_STATEMENTS = 200_000


class Round(NamedTuple):
    """A loop that is being translated."""

    began: int
    most_trips: int | None


class Flow:
    call: Callable[..., Any]  # of any function, with values for arguments; the interpreter sets it

    def __init__(self, facts: Facts, heap: Heap, site: Site, may_change_state: bool = True) -> None:
        self.facts, self.heap, self.site, self.may_change_state = facts, heap, site, may_change_state
        self.body: ir.Body = []
        self.environment: Environment = {STALE: frozenset[Identity]()}
        self.path: tuple[Hashable, ...] = ()  # the calls and unrolled rounds that lead here
        self.loops: list[Round] = []
        self.journal: list[Any] = []  # jumps, refusals and appends, which go if their attempt is given up
        self.changing: dict[Hashable, set[Hashable]] = {}  # by loop: the names that it assigns
        self.measured_tables: set[str] = set()
        self._count = 0

    def emit(self, statement: ir.Statement) -> None:
        statement.site = self.site
        self.body.append(statement)
        if isinstance(statement, ir.Store):
            statement.target.stores += 1
        self._count += 1
        if self._count > _MOST_STATEMENTS:
            message = "these rules are too long once their calls and constant loops are written out"
            raise Refusal(message, site=self.site).error()

    def inside(self, body: ir.Body) -> contextlib.AbstractContextManager[None]:
        """Statements go there, until the path ends."""
        return _Inside(self, body)

    def further(self, *steps: Hashable) -> contextlib.AbstractContextManager[None]:
        return _Further(self, steps)

    def when(self, condition: Any) -> contextlib.AbstractContextManager[None]:
        """This and `repeat` are for statements that leave the environment as it is."""
        self.emit(statement := ir.If(literal(condition, ir.BOOL)))
        return self.inside(statement.then)

    @contextlib.contextmanager
    def repeat(self, shape: tuple[Extent, ...]) -> Iterator[tuple[Extent, ...]]:
        """A loop for each axis."""
        outer, index = self.body, []
        for extent in shape:
            index.append(0 if isinstance(extent, int) and extent == 1 else counter(extent))
            if isinstance(variable := index[-1], Variable):
                self.emit(loop := ir.Loop(variable, literal(extent, ir.INT)))
                self.body = loop.body
        try:
            yield tuple(index)
        finally:
            self.body = outer

    def keep(self, value: Any, name: str = "") -> Any:
        """The same in a variable, so that it is worked out once, and now."""
        if isinstance(value, tuple):
            return like(value, (self.keep(item, name) for item in value))
        if not isinstance(value, Scalar):
            return value
        if isinstance(value, Variable):
            value.form = value.form or name
            return value
        variable = Variable(value.type, name, (), value.low, value.high, definition=value)
        self.emit(ir.Assign(variable, value))
        return variable

    def variable(self, kind: Type, value: Any, name: str = "") -> Variable:
        """One that `assign` may change."""
        self.assign(variable := Variable(kind, name), value)
        return variable

    def assign(self, variable: Variable, value: Any) -> None:
        self.emit(ir.Assign(variable, literal(value, variable.type)))

    def change(self, place: Place) -> None:
        """Before the rules assign it, or write into it."""
        if ("parameter", place) in self.facts:
            raise Refusal(
                f"`{place.path}` is a parameter, which the rules can only read; work on a copy of it"
            )
        if not self.may_change_state:
            raise Refusal(f"only `reset` and `step` may change `{place.path}`; work on a copy of it")
        self.facts.add_state(place)

    def check(self, is_wrong: Any, kind: type[BaseException], message: str, detail: Any = None) -> None:
        if not isinstance(is_wrong, Scalar) and not is_wrong:
            return
        if detail is not None and not isinstance(detail, Scalar):
            message, detail = message.replace("{}", str(detail)), None
        self.emit(ir.Check(literal(is_wrong, ir.BOOL), Fault(kind, message, self.site), detail))
        if not isinstance(is_wrong, Scalar):
            raise Halt

    def fail(self, kind: type[BaseException], message: str) -> NoReturn:
        self.check(True, kind, message)
        raise Halt


class _Inside:
    """This and `_Further` are entered too often to be generators."""

    def __init__(self, flow: Flow, body: ir.Body) -> None:
        self._flow, self._body = flow, body

    def __enter__(self) -> None:
        self._outer, self._flow.body = self._flow.body, self._body

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._flow.body = self._outer
        return kind is Halt


class _Further:
    def __init__(self, flow: Flow, steps: tuple[Hashable, ...]) -> None:
        self._flow, self._steps = flow, steps

    def __enter__(self) -> None:
        self._outer = self._flow.path
        self._flow.path += self._steps

    def __exit__(self, *_: object) -> None:
        self._flow.path = self._outer


def counter(count: Extent | None) -> Variable:
    return Variable(
        ir.INT, "", (), 0, max(0, literal(2**31 - 1 if count is None else count, ir.INT).high - 1)
    )


def literal(value: Any, kind: Type) -> Scalar:
    """A constant as C++. A Scalar stays as it is."""
    if isinstance(value, Scalar):
        return value
    if kind.kind == "b":
        return Scalar(kind, "true" if value else "false", (), int(bool(value)), int(bool(value)))
    if kind.kind == "f":
        text = str(rounded := np.float32(value))
        special = {"nan": "math::nan", "inf": "math::infinity", "-inf": "-math::infinity"}
        return Scalar(kind, f"{text}f" if math.isfinite(rounded) else special[text])
    if not kind.holds(number := int(value), number):
        remedy = "; make one side an np.int64 or np.uint64" if kind.bits == 32 else ""
        raise Refusal(f"{number:,} does not fit in {kind}, which has {kind.bits} bits here{remedy}")
    suffix = {"u32": "u", "i64": "ll", "u64": "ull"}.get(kind.cpp, "")
    is_lowest = kind.bits >= 32 and 0 > number == kind.range[0]  # C++ has no literal for it
    return Scalar(
        kind, f"({number + 1}{suffix} - 1)" if is_lowest else f"{number}{suffix}", (), number, number
    )
