"""Translates statements. A path that returns, jumps or raises ends in a Halt."""

import ast
import functools
import importlib
import itertools
from collections.abc import Sequence
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend import (
    attributes,
    comparing,
    expressions,
    iteration,
    operators,
    recovery,
    subscripts,
)
from vecsim.translator.frontend.expressions import condition, evaluate
from vecsim.translator.frontend.frames import Frame
from vecsim.translator.values import control, lists, scalars
from vecsim.translator.values.control import Join
from vecsim.translator.values.kinds import Array, List, called, is_ndarray, is_sequence

_ADVICE: dict[type, str] = {
    ast.Try: "`finally` is not compiled; put its statements after the others",
    ast.With: "`with` is not compiled; call its body directly",
    ast.Raise: "name the exception, as in `raise ValueError`",
    ast.ClassDef: "define this class outside the rules",
}
_RAISED_BY_FLOATS = (ZeroDivisionError, OverflowError, ValueError)  # in Python, where we give inf or NaN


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
        case ast.Expr(value):
            evaluate(frame, value)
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
        case ast.If(test, then, otherwise):
            control.branch(
                flow, condition(frame, test), lambda: run(frame, then), lambda: run(frame, otherwise)
            )
        case ast.For() | ast.While():
            control.region(flow, functools.partial(_loop, frame, node))
        case ast.Break() | ast.Continue():
            frame.loops[-1][isinstance(node, ast.Continue)].jump()
        case ast.Return(value):
            frame.on_return(value and evaluate(frame, value))
            raise Halt
        case ast.Match(subject, cases):
            _match(frame, flow.keep(evaluate(frame, subject)), cases)
        case ast.Assert(test, message):
            flow.check(scalars.negation(condition(frame, test)), AssertionError, _text(message or test))
        case ast.Raise(ast.expr() as raised):
            kind = evaluate(frame, raised.func if isinstance(raised, ast.Call) else raised)
            if not (isinstance(kind, type) and issubclass(kind, BaseException)):
                raise Refusal(f"`raise` needs a class of exception, not {called(kind)}")
            flow.fail(kind, ", ".join(map(_text, raised.args)) if isinstance(raised, ast.Call) else "")
        case ast.Try(finalbody=[]):
            _try(frame, node)
        case ast.FunctionDef(name=name, decorator_list=[]):
            frame.bind(name, expressions.closure(frame, node))
        case ast.FunctionDef():
            raise Refusal("a decorator within the rules is not compiled; define this function outside them")
        case ast.Import(names):
            for each in names:
                module = _imported(each.name)
                frame.bind(
                    each.asname or (top := each.name.partition(".")[0]),
                    module if each.asname else importlib.import_module(top),
                )
        case ast.ImportFrom(module_name, names, level):
            package = frame.function.__globals__.get("__package__")
            module = _imported("." * level + (module_name or ""), package)
            for each in names:
                frame.bind(each.asname or each.name, attributes.get(flow, module, each.name))
        case ast.Delete(targets):
            for target in targets:
                _delete(frame, target)
        case ast.Pass() | ast.Nonlocal() | ast.Global():
            pass
        case _:
            raise Refusal(_ADVICE.get(type(node), "this kind of statement is not compiled"))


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
    elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
        flow.call(attributes.get(flow, evaluate(frame, target.value), "pop"), evaluate(frame, target.slice))
    else:
        raise Refusal("`del` is compiled for a name or one item; assign None, or make a shorter list")


def _loop(frame: Frame, node: ast.For | ast.While, end: Join) -> None:
    flow = frame.flow

    def body(next_round: Join) -> None:
        frame.loops.append((end, next_round))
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
        iteration.iterate(flow, evaluate(frame, node.iter), functools.partial(visit, node.target))
    else:
        control.region(flow, functools.partial(repeat, node.test))
    run(frame, node.orelse)


def _try(frame: Frame, node: ast.Try) -> None:
    """Compiled rules catch nothing, so this must show that there is nothing to catch."""
    flow = frame.flow
    caught = tuple(evaluate(frame, each.type) if each.type else BaseException for each in node.handlers)
    flow.emit(block := ir.Block())
    has_halted = True
    with flow.inside(block.body):
        run(frame, node.body)
        has_halted = False
    raised = [each.fault.kind for each in ir.statements(block.body) if isinstance(each, ir.Check)]
    if any(scalars.fold(flow, issubclass, kind, caught) for kind in (*raised, *_RAISED_BY_FLOATS)):
        raise Refusal("compiled rules cannot catch an exception; test with `if` first")
    if has_halted:
        raise Halt
    run(frame, node.orelse)


def _match(frame: Frame, subject: Any, cases: Sequence[ast.match_case]) -> None:
    if cases:
        flow, case = frame.flow, cases[0]
        fits = _fits(frame, subject, case.pattern)
        if guard := case.guard:
            fits = control.branch(flow, fits, lambda: condition(frame, guard), lambda: False)
        control.branch(flow, fits, lambda: run(frame, case.body), lambda: _match(frame, subject, cases[1:]))


def _fits(frame: Frame, subject: Any, pattern: ast.pattern) -> Any:
    """A name is bound only if its whole pattern fits."""
    captures: dict[str, Any] = {}
    fits = _test(frame, subject, pattern, captures)
    if captures:
        fits = frame.flow.keep(fits)
        control.branch(
            frame.flow, fits, lambda: any(itertools.starmap(frame.bind, captures.items())), lambda: None
        )
    return fits


def _test(frame: Frame, subject: Any, pattern: ast.pattern, captures: dict[str, Any] | None) -> Any:
    flow = frame.flow
    match pattern:
        case ast.MatchValue(value):
            return comparing.truth(flow, comparing.compare(flow, "==", subject, evaluate(frame, value)))
        case ast.MatchSingleton(value):
            return comparing.identical(flow, subject, value)
        case ast.MatchOr(options):
            return functools.reduce(
                scalars.either, [_test(frame, subject, option, None) for option in options]
            )
        case ast.MatchAs(inner, name) if name is None or captures is not None:
            if name and captures is not None:
                captures[name] = subject
            return True if inner is None else _test(frame, subject, inner, captures)
        case ast.MatchSequence(parts) if is_sequence(subject) and not is_ndarray(subject):
            if any(isinstance(part, ast.MatchStar) for part in parts):
                raise Refusal("a `*` in a pattern is not compiled; use `if`, with indices")
            if len(items := iteration.unpack(flow, subject)) != len(parts):
                return False
            tests = [_test(frame, item, part, captures) for item, part in zip(items, parts, strict=False)]
            return functools.reduce(scalars.both, tests, True)
    raise Refusal(
        "`match` is compiled for values, `|`, names, `_` and tuples of those; use `if` for this pattern"
    )
