"""Raising and catching. What no handler around it would catch stops the game where it is raised.

Any other exception is a jump to its handler. It is its class alone unless a handler looks at it.
"""

import ast
import builtins
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from vecsim.translator import ir
from vecsim.translator.errors import Fault, Halt, Refusal
from vecsim.translator.frontend import attributes
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import DETAIL, RAISED, Catcher, Flow
from vecsim.translator.values.heap import class_of
from vecsim.translator.values.kinds import Choice, Maybe, Raised, Record, Variant, called, is_constant
from vecsim.translator.values.numeric import arrays, scalars

Kinds = tuple[type[BaseException], ...]
_RAISED_BY_FLOATS = (ZeroDivisionError, OverflowError, ValueError)  # where a float32 gives inf or NaN


def make(flow: Flow, kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Record:
    draft = attributes.Draft(kind, {}, constants.followed_dict(flow, {"args": flow.keep(arguments)}))
    if isinstance(kind.__init__, type(make)):
        flow.call(kind.__init__, draft, *arguments, **keywords)
    return Record(kind, constants.entries(flow, draft.entries))


def _initialise(flow: Flow, draft: Any, /, *arguments: Any) -> None:
    attributes.plain_put(flow, draft, "args", arguments)


for _kind in vars(builtins).values():
    if isinstance(_kind, type) and issubclass(_kind, BaseException) and "__init__" in vars(_kind):
        intrinsic(_kind.__init__, folds=False)(_initialise)


def throw(flow: Flow, value: Any, message: str | None = None) -> NoReturn:
    """Raises an exception or its class. Without a message, it is one that has been raised before."""
    if isinstance(value := arrays.present(flow, value), Choice | Variant):
        control.each(flow, value, lambda option: throw(flow, option, message))
        raise Halt
    kind = value if isinstance(value, type) else class_of(value)
    if not issubclass(kind, BaseException):
        raise Refusal(f"`raise` needs an exception or its class, not {called(value)}")
    catcher = flow.catcher_of(kind)
    if catcher and catcher.throw and not catcher.needs_value:
        catcher.throw(kind, kind)
    fields: dict[str, Any] = (
        value.fields
        if isinstance(value, Record)
        else {"args": getattr(value, "args", ()) if kind is not value else ()}
    )
    if RAISED not in fields:
        message = str(value) if isinstance(value, BaseException) else message or ""
        fields = fields | {RAISED: Raised(Fault(kind, message, flow.site)), DETAIL: None}
    if catcher and catcher.throw:
        catcher.throw(kind, Record(kind, fields))

    def stop(raised: Raised) -> NoReturn:
        detail = fields[DETAIL].value if isinstance(fields[DETAIL], Maybe) else fields[DETAIL]
        detail = None if detail is None else ir.literal(detail, scalars.type_of(detail))
        flow.emit(ir.Check(ir.literal(True, ir.BOOL), raised.fault, detail))
        raise Halt

    control.each(flow, fields[RAISED], stop) if isinstance(fields[RAISED], Choice) else stop(fields[RAISED])
    raise Halt


def throw_if_any(flow: Flow, value: Any) -> None:
    if value is not None:
        is_there, own = (value.is_there, value.value) if isinstance(value, Maybe) else (True, value)
        control.branch(flow, is_there, lambda: throw(flow, own), lambda: None)


def kinds_of(value: Any) -> Kinds:
    own = value if isinstance(value, tuple) else (value,)
    if not (
        is_constant(own) and all(isinstance(each, type) and issubclass(each, BaseException) for each in own)
    ):
        raise Refusal(f"`except` needs constant classes of exception, not {called(value)}")
    return own


@contextlib.contextmanager
def within(flow: Flow, catchers: Sequence[Catcher]) -> Iterator[None]:
    outer, flow.catchers = flow.catchers, tuple(catchers)
    try:
        yield
    finally:
        flow.catchers = outer


def catching(
    flow: Flow,
    body: Callable[[], object],
    handlers: Sequence[tuple[Kinds, bool, Callable[[Any], object]]],
    otherwise: Callable[[], object] = lambda: None,
) -> None:
    """Each handler has its classes, whether it looks at the exception, and what it does with that."""
    if flow.is_single and any(
        issubclass(each, kinds) for each in _RAISED_BY_FLOATS for kinds, *_ in handlers
    ):
        raise Refusal("with `float_type`, a float raises nothing that this could catch; test with `if` first")
    end, joins = control.Join(flow), [control.Join(flow) for _ in handlers]
    flow.emit(whole := ir.Block(label=end.label))
    own = [
        Catcher(kinds, looks, _jumping_to(join))
        for (kinds, looks, _), join in zip(handlers, joins, strict=True)
    ]

    def guarded() -> None:
        with within(flow, [*flow.catchers, *reversed(own)]):
            body()
        otherwise()

    def up_to(count: int) -> None:
        """Each handler follows a block, which holds the body and the handlers before it."""
        if not count:
            control.attempt(flow, guarded)
        else:
            flow.emit(block := ir.Block(label=joins[count - 1].label))
            with flow.inside(block.body):
                up_to(count - 1)
            caught = joins[count - 1].close()
            control.attempt(flow, functools.partial(handlers[count - 1][2], caught))
        end.jump()

    with flow.inside(whole.body):
        up_to(len(handlers))
    end.close()


def _jumping_to(join: control.Join) -> Callable[[type[BaseException], Any], NoReturn]:
    return lambda _, value: join.jump(value)


def on_the_way_out(
    flow: Flow, body: Callable[[], object], last: Callable[[Any], object], looks: bool = False
) -> None:
    """`last` gets each exception that a handler further out will catch. Any other stops the game first."""
    if not (kinds := tuple(kind for each in flow.catchers if each.throw for kind in each.kinds)):
        body()
        return

    def pass_on(value: Any) -> None:
        last(value)
        throw(flow, value)

    catching(flow, body, [(kinds, looks or any(each.needs_value for each in flow.catchers), pass_on)])


def is_looked_at(handler: ast.ExceptHandler) -> bool:
    raises = (
        each for statement in handler.body for each in ast.walk(statement) if isinstance(each, ast.Raise)
    )
    return handler.name is not None or any(each.exc is None for each in raises)
