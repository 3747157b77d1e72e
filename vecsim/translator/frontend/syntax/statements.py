"""Translates statements. A path that returns, jumps or raises ends in a Halt."""

import ast
import contextlib
import copy
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend import attributes, iteration, logs, operators, recovery, subscripts
from vecsim.translator.frontend.syntax import exceptions, expressions, patterns
from vecsim.translator.frontend.syntax.expressions import condition, evaluate
from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source import parsing, scopes
from vecsim.translator.values import control, escaping, lists
from vecsim.translator.values.control import Join
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import UNBOUND, Array, Dict, List, called
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.species import MODELS

_ADVICE: dict[type, str] = {
    ast.ClassDef: "define this class outside the rules",
}
_MOST_NESTED = 8  # arms of an `if` or a `match` lie one within another; more stand side by side


def run(frame: Frame, body: Sequence[ast.stmt]) -> None:
    for node in body:
        try:
            frame.at(node, _run, frame, node)
        except Refusal as refusal:
            if not (frame.is_shown and recovery.goes_on(frame.flow, node, refusal)):
                raise
            frame.lose(node)


def _run(frame: Frame, node: ast.stmt) -> None:
    flow = frame.flow
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(ast.Name(owner), name), method), given, [])) if (
            method in logs.ADDING and logs.drops(flow, frame.read(owner), name)
        ):
            for each in given:
                expressions.entry_value(frame, each)
        case ast.Assign([ast.Subscript(ast.Attribute(ast.Name(owner), name), key)], value) if not isinstance(
            key, ast.Constant
        ) and logs.drops_entry(flow, frame.read(owner), name):
            expressions.entry_value(frame, value)
            expressions.entry_value(frame, key)
        case ast.Expr(value):
            evaluate(frame, value)
        case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str())) as entry], value) if isinstance(
            frame.read(name), Dict
        ):
            assign(frame, entry, expressions.entry_value(frame, value))
        case ast.Assign(targets, value):
            result = evaluate(frame, value)
            result = flow.keep(result) if len(targets) > 1 else result
            for target in targets:
                assign(frame, target, result)
        case ast.AnnAssign(target, _, value):
            if value:
                assign(frame, target, evaluate(frame, value))
        case ast.AugAssign(target, symbol, value):
            _update(frame, target, expressions.SYMBOLS[type(symbol)], value)
        case ast.If():
            _first_of(frame, *_arms(frame, node))
        case ast.For() | ast.While():
            control.region(flow, functools.partial(_loop, frame, node))
        case ast.Break() | ast.Continue():
            frame.loops[-1][isinstance(node, ast.Continue)]()
        case ast.Return(value):
            frame.on_return(value and evaluate(frame, value))
            raise Halt
        case ast.Match(subject, cases):
            _match(frame, flow.keep(evaluate(frame, subject)), cases)
        case ast.Assert(test, message):
            flow.check(scalars.negation(condition(frame, test)), AssertionError, _text(message or test))
        case ast.Raise(None):
            if flow.handled is None:
                raise Refusal("name the exception, as in `raise ValueError`; only a handler can leave it out")
            exceptions.throw(flow, flow.handled)
        case ast.Raise(ast.expr() as raised):
            _raise(frame, raised)
        case ast.Try(finalbody=[]):
            _try(frame, node)
        case ast.Try(finalbody=last):
            if any(
                isinstance(each, ast.Return | ast.Break | ast.Continue) for each in scopes.own_nodes(last)
            ):
                raise Refusal(
                    "a jump in `finally` would swallow an exception, which is not compiled; move it out"
                )
            _ending_with(frame, node, lambda: _try(frame, node), lambda _: run(frame, last))
        case ast.With(items):
            _with(frame, node, items)
        case ast.FunctionDef(name=name, decorator_list=nodes):
            decorators, function = [evaluate(frame, each) for each in nodes], expressions.closure(frame, node)
            frame.bind(
                name, functools.reduce(lambda made, each: flow.call(each, made), decorators[::-1], function)
            )
        case ast.Import(names):
            for alias in names:
                module = _imported(alias.name)
                frame.bind(
                    alias.asname or (top := alias.name.partition(".")[0]),
                    module if alias.asname else importlib.import_module(top),
                )
        case ast.ImportFrom(module_name, names, level):
            package = frame.function.__globals__.get("__package__")
            module = _imported("." * level + (module_name or ""), package)
            for alias in names:
                is_module = hasattr(module, "__path__") and not hasattr(module, alias.name)
                value = _imported(f"{module.__name__}.{alias.name}") if is_module else None
                frame.bind(alias.asname or alias.name, value or attributes.get(flow, module, alias.name))
        case ast.Delete(targets):
            for target in targets:
                _delete(frame, target)
        case ast.Pass() | ast.Nonlocal() | ast.Global():
            pass
        case _:
            raise Refusal(_ADVICE.get(type(node), "this kind of statement is not compiled"))


Arm = tuple[Callable[[], Any], Sequence[ast.stmt]]  # a test, and what follows if it holds


def _arms(frame: Frame, node: ast.If) -> tuple[list[Arm], Sequence[ast.stmt]]:
    arms: list[Arm] = []
    rest: Sequence[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
        arms.append((functools.partial(condition, frame, arm.test), arm.body))
        rest = arm.orelse
    return arms, rest


def _first_of(frame: Frame, arms: Sequence[Arm], otherwise: Sequence[ast.stmt]) -> None:
    flow = frame.flow

    def side_by_side(end: Join) -> None:
        def leave(body: Sequence[ast.stmt]) -> None:
            run(frame, body)
            end.jump()

        for test, body in arms:
            control.branch(flow, test(), functools.partial(leave, body), lambda: None)
        run(frame, otherwise)

    if not arms:
        run(frame, otherwise)
    elif len(arms) > _MOST_NESTED:
        control.region(flow, lambda end: control.attempt(flow, lambda: side_by_side(end)))
    else:
        test, body = arms[0]
        control.branch(flow, test(), lambda: run(frame, body), lambda: _first_of(frame, arms[1:], otherwise))


def _raise(frame: Frame, node: ast.expr) -> None:
    """Its arguments are worked out only for a handler that looks at it."""
    flow, value = frame.flow, evaluate(frame, node.func if isinstance(node, ast.Call) else node)
    message = ", ".join(map(_text, node.args)) if isinstance(node, ast.Call) else ""
    if not frame.is_shown and message.isidentifier():  # The prelude names its longer messages.
        message = frame.function.__globals__.get(message, message)
    is_class = isinstance(value, type) and issubclass(value, BaseException)
    if is_class and issubclass(value, StopIteration) and frame.scope.is_generator:
        flow.fail(RuntimeError, "generator raised StopIteration")
    if is_class and not frame.is_shown:
        flow.fail(value, message)
    catcher = flow.catcher_of(value) if is_class else None
    if isinstance(node, ast.Call) and (not is_class or (catcher and catcher.needs_value)):
        value = evaluate(frame, node)
    exceptions.throw(flow, value, message)


def _imported(name: str, package: str | None = None) -> Any:
    try:
        return importlib.import_module(name, package)
    except (ImportError, TypeError) as error:
        raise Refusal(f"this import fails: {error}") from None


def _text(node: ast.expr) -> str:
    """A message as it is written: compiled rules do not fill in its values."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return f"{{{ast.unparse(node.value)}}}"
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)


def assign(frame: Frame, target: ast.expr, value: Any) -> None:
    flow = frame.flow
    match target:
        case ast.Name(name):
            frame.bind(name, value)
        case ast.Attribute(owner, name):
            attributes.put(flow, evaluate(frame, owner), name, value)
        case ast.Subscript(container, key):
            subscripts.put(flow, evaluate(frame, container), evaluate(frame, key), value)
        case ast.Tuple(parts) | ast.List(parts):
            star = next((place for place, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
            if star is not None and flow.has_arena and not isinstance(value, tuple):
                value = flow.call(MODELS[list].starred, value, star, len(parts) - star - 1)
                star = None
            items = list(iteration.unpack(flow, value, len(parts) if star is None else None))
            if star is not None:
                if len(items) < len(parts) - 1:
                    raise Refusal(f"{called(value)} has too few values to be unpacked here")
                rest = slice(star, len(items) - len(parts) + star + 1)
                items[rest] = [lists.make(flow, items[rest])]
            for part, item in zip(parts, items, strict=True):
                assign(frame, part.value if isinstance(part, ast.Starred) else part, item)


def _update(frame: Frame, target: ast.expr, symbol: str, node: ast.expr) -> None:
    flow = frame.flow
    if isinstance(target, ast.Subscript):
        container, key = evaluate(frame, target.value), flow.keep(evaluate(frame, target.slice))
        old, put = (
            subscripts.get(flow, container, key),
            functools.partial(subscripts.put, flow, container, key),
        )
    elif isinstance(target, ast.Attribute):
        container, name = evaluate(frame, target.value), target.attr
        old, put = (
            attributes.get(flow, container, name),
            functools.partial(attributes.put, flow, container, name),
        )
    else:
        container, old, put = None, evaluate(frame, target), functools.partial(assign, frame, target)
    with escaping.if_refused(flow, old if isinstance(old, List | Dict | list | dict | set) else None):
        new = operators.in_place(flow, symbol, old, evaluate(frame, node))
    whole = container.stored if isinstance(container, List) else container
    if not (
        new is old and isinstance(old, Array) and isinstance(whole, Array) and old.storage is whole.storage
    ):
        put(new)


def _delete(frame: Frame, target: ast.expr) -> None:
    flow = frame.flow
    if isinstance(target, ast.Name):
        frame.unbind(target.id)
    elif isinstance(target, ast.Subscript):
        subscripts.delete(flow, evaluate(frame, target.value), evaluate(frame, target.slice))
    elif isinstance(target, ast.Attribute):
        attributes.delete(flow, evaluate(frame, target.value), target.attr)
    elif isinstance(target, ast.Tuple | ast.List):
        for part in target.elts:
            _delete(frame, part)


def _loop(frame: Frame, node: ast.For | ast.While, end: Join) -> None:
    flow = frame.flow

    def body(next_round: Join) -> None:
        frame.loops.append((end.jump, next_round.jump))
        try:
            run(frame, node.body)
        finally:
            frame.loops.pop()

    def visit(target: ast.expr, item: Any) -> None:
        frame.at(node, assign, frame, target, item)
        control.region(flow, body)

    def repeat(test: ast.expr, exhausted: Join) -> None:
        def once(_: Any) -> None:
            control.branch(flow, scalars.negation(condition(frame, test)), exhausted.jump, lambda: None)
            control.region(flow, body)

        control.loop(flow, None, once)

    if isinstance(node, ast.For):
        iteration.iterate(
            flow, expressions.looped_over(frame, node.iter), functools.partial(visit, node.target)
        )
    else:
        control.region(flow, functools.partial(repeat, node.test))
    run(frame, node.orelse)


def _try(frame: Frame, node: ast.Try) -> None:
    flow = frame.flow

    def handle(handler: ast.ExceptHandler, caught: Any) -> None:
        outer, flow.handled = flow.handled, caught
        try:
            if handler.name:
                frame.bind(handler.name, caught)
            run(frame, handler.body)
            if handler.name:
                frame.bind(handler.name, UNBOUND)
        finally:
            flow.handled = outer

    handlers = [
        (
            exceptions.kinds_of(evaluate(frame, each.type) if each.type else BaseException),
            exceptions.is_looked_at(each),
            functools.partial(handle, each),
        )
        for each in node.handlers
    ]
    exceptions.catching(flow, lambda: run(frame, node.body), handlers, lambda: run(frame, node.orelse))


def _ending_with(
    frame: Frame, node: ast.stmt, body: Callable[[], object], last: Callable[[Any], object]
) -> None:
    """`last` runs on each way out of the body but one that stops the game. It gets the exception, or None."""
    if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in scopes.own_nodes([node])):
        raise Refusal("a `yield` within `with`, or before `finally`, is not compiled; move it out")
    flow, outer, catchers = frame.flow, (frame.loops, frame.on_return), frame.flow.catchers

    def finish(caught: Any = None, then: Callable[[], object] = lambda: None) -> None:
        inner, (frame.loops, frame.on_return) = (frame.loops, frame.on_return), outer
        try:
            with exceptions.within(flow, catchers):
                last(caught)
                then()
        finally:
            frame.loops, frame.on_return = inner

    def leave(jump: Callable[..., object], *result: Any) -> None:
        finish(None, functools.partial(jump, *flow.keep(result)))

    frame.loops = [tuple(functools.partial(leave, jump) for jump in jumps) for jumps in frame.loops[-1:]]
    frame.on_return = functools.partial(leave, frame.on_return)
    try:
        exceptions.on_the_way_out(flow, body, finish, looks=isinstance(node, ast.With))
    finally:
        frame.loops, frame.on_return = outer
    last(None)


def _with(frame: Frame, node: ast.With, items: Sequence[ast.withitem]) -> None:
    if not items:
        return run(frame, node.body)
    flow, rest = frame.flow, functools.partial(_with, frame, node, items[1:])
    match items[0].context_expr:
        case ast.Call(function, given, []) if isinstance(function, ast.Name | ast.Attribute) and (
            evaluate(frame, function) is contextlib.suppress
        ):
            kinds = exceptions.kinds_of(expressions.items_of(frame, given))
            return exceptions.catching(flow, rest, [(kinds, False, lambda _: None)])
    manager = evaluate(frame, items[0].context_expr)
    enter, leave = own_method(manager, "__enter__"), own_method(manager, "__exit__")
    if not (_is_quiet(manager) or (enter and leave and not _may_swallow(leave))):
        raise Refusal(
            "`with` is compiled for `contextlib.suppress`, an `np.errstate` that raises nothing, and objects "
            "of yours whose `__exit__` returns nothing; call its body directly"
        )
    value = enter and flow.call(enter, manager)
    if target := items[0].optional_vars:
        assign(frame, target, value)

    def close(caught: Any) -> None:
        if leave:
            flow.call(leave, manager, None if caught is None else flow.call(type, caught), caught, None)

    _ending_with(frame, node, rest, close)


def _is_quiet(manager: Any) -> bool:
    if not isinstance(manager, np.errstate):
        return False
    with np.errstate(all="ignore"), copy.copy(manager):
        return set(np.geterr().values()) <= {"ignore", "warn", "print"}


def _may_swallow(leave: Any) -> bool:
    returned = (
        each.value for each in scopes.own_nodes(parsing.parse(leave)[0].body) if isinstance(each, ast.Return)
    )
    return any(value and (not isinstance(value, ast.Constant) or value.value) for value in returned)


def _match(frame: Frame, subject: Any, cases: Sequence[ast.match_case]) -> None:
    flow = frame.flow

    def try_case(case: ast.match_case, end: Join, miss: Join) -> None:
        for name, value in patterns.fit(frame, subject, case.pattern, miss).items():
            frame.bind(name, value)
        if case.guard:
            patterns.require(flow, condition(frame, case.guard), miss)
        control.attempt(flow, lambda: run(frame, case.body))
        end.jump()

    def in_turn(end: Join) -> None:
        for case in cases:
            control.region(flow, functools.partial(try_case, case, end))

    if all(patterns.is_test(case.pattern) and not case.guard for case in cases):
        tests = (functools.partial(patterns.test, frame, subject, case.pattern) for case in cases)
        _first_of(frame, list(zip(tests, (case.body for case in cases), strict=True)), ())
    else:
        control.region(flow, in_turn)
