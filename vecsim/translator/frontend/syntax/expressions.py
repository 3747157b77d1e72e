"""Evaluates expressions: as far as they are constant, now, and the rest into statements for later."""

import ast
import builtins
import functools
import logging
from collections.abc import Sequence
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, iteration, keys, operators, subscripts
from vecsim.translator.frontend.arena import lists as arena_lists
from vecsim.translator.frontend.arena import texts
from vecsim.translator.frontend.objects import protocols, proxies
from vecsim.translator.frontend.syntax import effects
from vecsim.translator.frontend.syntax.frames import Frame, silence
from vecsim.translator.ir import Scalar
from vecsim.translator.source import parsing, scopes
from vecsim.translator.values import constants, control, lists
from vecsim.translator.values.arena import sequences
from vecsim.translator.values.facts import IS_ENV
from vecsim.translator.values.heap import class_of
from vecsim.translator.values.kinds import (
    Array,
    Closure,
    Dict,
    Generator,
    Indexed,
    Maybe,
    Method,
    Record,
    Ref,
    Super,
    Unusable,
    called,
    is_constant,
)
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.species import MODELS, real_class

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}  # fmt: skip


def evaluate(frame: Frame, node: ast.expr) -> Any:
    return node.value if isinstance(node, ast.Constant) else frame.at(node, _usable, frame, node)


def _usable(frame: Frame, node: ast.expr) -> Any:
    if isinstance(value := _evaluate(frame, node), Unusable) and not isinstance(node, ast.Call):
        raise Refusal(value.reason, needs_constant=True)
    protocols.require_modelled(frame.flow, [type(value)])
    constants.require_current(frame.flow, value)
    if isinstance(value, Maybe) and value.otherwise is None and value.is_there in frame.flow.known:
        value = value.value if frame.flow.known[value.is_there] else None
    return frame.flow.current(frame.flow.heap.modelled(value))


def entry_value(frame: Frame, node: ast.expr) -> Any:
    """An Env runs whatever its info holds, so a refusal of a dict's entry waits until something uses that."""
    flow = frame.flow
    if IS_ENV not in flow.facts or not frame.is_shown or not effects.has_none(frame, node):
        return evaluate(frame, node)
    return texts.unless_refused(flow, lambda: evaluate(frame, node), Unusable)


def condition(frame: Frame, node: ast.expr) -> Any:
    """Its truth. The operands of `and` and `or` need not be of one kind here."""
    if isinstance(node, ast.BoolOp):
        return _connect(frame, isinstance(node.op, ast.And), node.values, is_condition=True)
    return frame.at(node, comparing.truth, frame.flow, evaluate(frame, node))


def closure(frame: Frame, node: ast.FunctionDef) -> Closure:
    given = node.args
    names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
    defaults = [*zip(reversed(names), reversed(given.defaults), strict=False)]
    defaults += [
        (argument.arg, value)
        for argument, value in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        if value
    ]
    frame.is_captured = True
    return Closure(node, frame, {name: frame.flow.keep(evaluate(frame, value)) for name, value in defaults})


def _evaluate(frame: Frame, node: ast.expr) -> Any:
    flow, of = frame.flow, functools.partial(evaluate, frame)
    match node:
        case ast.Name(name):
            return frame.read(name)
        case ast.Attribute(owner, name):
            return attributes.get(flow, of(owner), name)
        case ast.Call(ast.Name("super"), [], []) if frame.read("super") is super:
            method = frame
            while method.parent:
                method = method.parent
            return Super(frame.outer("__class__"), method.read(method.function.__code__.co_varnames[0]))
        case ast.Call(ast.Name("zip"), [ast.Starred(starred)], []) if (
            flow.has_arena and frame.read("zip") is zip
        ):
            if isinstance(rows := of(starred), Ref | Record | Generator):
                return flow.call(
                    MODELS["columns"], rows if arena_lists.is_list(rows) else flow.call(list, rows)
                )
            return flow.call(zip, *iteration.unpack(flow, rows))
        case ast.Call(ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as items], []) if _ignores_order(
            frame, name, items
        ):
            source = looped_over(frame, items.generators[0].iter)
            if isinstance(source, Ref) and real_class(source.kind) in (set, frozenset):
                source = flow.call(MODELS[frozenset].in_any_order, source)
            return flow.call(frame.read(name), flow.call(closure(frame, scopes.as_function(items)), source))
        case ast.Call(
            ast.Attribute(attr="extend") as function, [ast.Subscript(whole, ast.Slice() as ends)], []
        ) if flow.has_arena:
            return _extended(frame, node.args[0], of(function), flow.keep(of(whole)), of(ends))
        case ast.Call(function, arguments, keywords):
            if _only_prints(callee := of(function)) and not flow.is_mute:
                return _muted(frame, node)
            given = items_of(frame, arguments)
            if not keywords:
                return flow.call(callee, *given)
            named = [(ast.Constant(each.arg) if each.arg else None, each.value) for each in keywords]
            return flow.call(callee, *given, **_entries(frame, named, are_keywords=True))
        case ast.Subscript(ast.Attribute(owner, "shape"), ast.Constant(0)):
            if isinstance(value := of(owner), Array) and value.blank:  # Its other axes may be missing.
                return value.shape[0]
            return subscripts.get(flow, attributes.get(flow, value, "shape"), 0)
        case ast.Subscript(container, key):
            return subscripts.get(flow, of(container), of(key))
        case ast.Slice(start, stop, step):
            return slice(*(end and of(end) for end in (start, stop, step)))
        case ast.BinOp(left, symbol, right):
            return operators.binary(flow, SYMBOLS[type(symbol)], of(left), of(right))
        case ast.UnaryOp(ast.Not(), operand):
            return scalars.negation(condition(frame, operand))
        case ast.UnaryOp(symbol, operand):
            return operators.unary(flow, SYMBOLS[type(symbol)], of(operand))
        case ast.BoolOp(symbol, operands):
            return _connect(frame, isinstance(symbol, ast.And), operands)
        case ast.Compare(left, symbols, others):
            return _chain(frame, of(left), symbols, others)
        case ast.IfExp(test, then, otherwise):
            return control.branch(flow, condition(frame, test), lambda: of(then), lambda: of(otherwise))
        case ast.NamedExpr(ast.Name(name), value):
            frame.bind(name, of(value))
            return frame.read(name)
        case ast.Tuple(items) if flow.has_arena and any(isinstance(each, ast.Starred) for each in items):
            return flow.call(tuple, _evaluate(frame, ast.copy_location(ast.List(items), node)))
        case ast.Tuple(items):
            return items_of(frame, items)
        case ast.List(items) if flow.has_arena and any(isinstance(each, ast.Starred) for each in items):
            made = lists.make(flow)
            for each in items:
                operators.extended(
                    flow, made, of(each.value) if isinstance(each, ast.Starred) else (of(each),)
                )
            return made
        case ast.List(items):
            return lists.make(flow, items_of(frame, items))
        case ast.Set(items) if flow.has_arena and any(isinstance(each, ast.Starred) for each in items):
            made = flow.call(set)
            for each in items:
                is_starred = isinstance(each, ast.Starred)
                flow.call(
                    made.kind.update if is_starred else made.kind.add,
                    made,
                    of(each.value if isinstance(each, ast.Starred) else each),
                )
            return made
        case ast.Set():
            return flow.call(set, _set_of(frame, node))
        case ast.Dict(names, values):
            return _dict_of(frame, list(zip(names, values, strict=True)))
        case ast.Lambda():
            return closure(frame, scopes.as_function(node))
        case ast.ListComp(_, [clause, *_]) if flow.has_arena:
            return _listed(frame, node, looped_over(frame, clause.iter))
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
            items = flow.call(
                closure(frame, scopes.as_function(node)), looped_over(frame, node.generators[0].iter)
            )
            kinds = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}
            return items if isinstance(node, ast.GeneratorExp) else flow.call(kinds[type(node)], items)
        case ast.JoinedStr(parts):
            return flow.call("".join, tuple(map(of, parts)))
        case ast.FormattedValue(value, conversion, form):
            shown = of(value)
            if conversion > 0:
                shown = flow.call({"r": repr, "s": str, "a": ascii}[chr(conversion)], shown)
            return flow.call(format, shown, "" if form is None else of(form))
        case ast.Yield(value):
            return _yield(frame, node, value and of(value))
        case ast.YieldFrom(items):
            return iteration.iterate(flow, of(items), functools.partial(_yield, frame, node))
    raise Refusal("this kind of expression is not compiled")


def _ignores_order(frame: Frame, name: str, items: ast.GeneratorExp | ast.ListComp) -> bool:
    """Says whether that builtin gives the same, in whatever order a set has its items."""
    counts = isinstance(items.elt, ast.Compare) or type(getattr(items.elt, "value", None)) is int
    names = (
        ("any", "all", "min", "max", "sorted", *["sum"] * counts)
        if isinstance(items, ast.GeneratorExp)
        else ("sorted",)
    )
    parts = (items.elt, *(each for clause in items.generators for each in clause.ifs))
    is_builtin = (
        frame.flow.has_arena
        and frame.is_shown
        and name in names
        and frame.read(name) is getattr(builtins, name)
    )
    return is_builtin and all(effects.has_none(frame, each) for each in parts)


def _only_prints(callee: Any) -> bool:
    return callee is silence or isinstance(getattr(callee, "__self__", None), logging.Logger)


def _muted(frame: Frame, node: ast.Call) -> None:
    """No string is built for it, unless a function of the user's might get that."""
    frame.flow.is_mute = all(effects.has_none(frame, each) for each in node.args)
    try:
        items_of(frame, [*node.args, *(each.value for each in node.keywords)])
    finally:
        frame.flow.is_mute = False


def _listed(frame: Frame, node: ast.ListComp, source: Any) -> Any:
    """A list in the arena whose length is known as it is made need never grow."""
    flow, (clause, *others) = frame.flow, node.generators
    is_sized = isinstance(source, range | tuple | list) or (
        isinstance(source, Indexed) and source.born is None
    )
    is_sized |= isinstance(source, Array) or (
        arena_lists.is_list(source) and len(source.species) == 1 and not sequences.is_resized(flow, source)
    )
    items = flow.call(closure(frame, scopes.as_function(node)), source)
    if others or clause.ifs or not is_sized or not flow.escapes(flow.here()):
        return flow.call(list, items)
    return arena_lists.filled(flow, iteration.length(flow, source), items.run)


def _set_of(frame: Frame, node: ast.Set) -> Any:
    """Python copies a set of three constants or more from a frozen one, whose order is its own."""
    items = items_of(frame, node.elts)
    if frame.flow.has_arena and len(items) > 2 and all(map(_is_literal, node.elts)):
        return next(
            (
                each
                for each in parsing.constants_in(frame.function)
                if type(each) is frozenset and each == frozenset(items)
            ),
            items,
        )
    return items


def _is_literal(node: ast.expr) -> bool:
    return all(
        isinstance(each, ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp)
        for each in ast.walk(node)
        if isinstance(each, ast.expr)
    )


def looped_over(frame: Frame, node: ast.expr) -> Any:
    match node:
        case ast.Call(ast.Name("zip"), [ast.Starred()], []) if frame.flow.has_arena:
            pass
        case ast.Call(ast.Name("zip"), arguments, []) if frame.is_shown and frame.read("zip") is zip:
            return frame.at(node, iteration.zipped, frame.flow, items_of(frame, arguments))
        case ast.Set(items) if frame.flow.has_arena and all(map(_is_literal, items)):  # Python freezes it.
            wanted = frozenset(items_of(frame, items))
            return next((each for each in parsing.constants_in(frame.function) if each == wanted), wanted)
    return evaluate(frame, node)


def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom, item: Any) -> None:
    with frame.flow.further(node):
        frame.on_yield(item)


def items_of(frame: Frame, nodes: Sequence[ast.expr]) -> tuple[Any, ...]:
    items: list[Any] = []
    for node in nodes:
        count, value = (
            len(frame.flow.renewed),
            evaluate(frame, node.value if isinstance(node, ast.Starred) else node),
        )
        if any(proxies.holds(tuple(items), model) for model in frame.flow.renewed[count:]):
            raise Refusal(proxies.LAPSED.reason)
        items += iteration.unpack(frame.flow, value) if isinstance(node, ast.Starred) else [value]
    return tuple(items)


def _dict_of(frame: Frame, pairs: Sequence[tuple[ast.expr | None, ast.expr]]) -> Any:
    flow = frame.flow
    if not flow.has_arena or ("hashed", flow.here()) not in flow.facts:
        return constants.new_dict(flow, _entries(frame, pairs))
    made = flow.call(MODELS[dict])
    for key, value in pairs:
        given = (evaluate(frame, key), entry_value(frame, value)) if key else (evaluate(frame, value),)
        flow.call(made.kind.take if key else made.kind.update, made, *given)
    return made


def _entries(
    frame: Frame, pairs: Sequence[tuple[ast.expr | None, ast.expr]], are_keywords: bool = False
) -> dict[Any, Any]:
    """Without a key, an entry is a dict to be spread."""
    entries: dict[Any, Any] = {}
    for key, node in pairs:
        name = key and (key.value if isinstance(key, ast.Constant) else evaluate(frame, key))
        value = evaluate(frame, node) if key is None or are_keywords else entry_value(frame, node)
        if key is None and hasattr(class_of(value), "as_entries"):
            value = frame.flow.call(value.kind.as_entries, value)
        if not are_keywords and (not is_constant(name) or (key is None and isinstance(value, Ref))):
            frame.flow.facts.add(("hashed", frame.flow.here())) if frame.flow.has_arena else None
        if key is None and not isinstance(value, Dict | dict):
            raise Refusal(f"** needs a dict whose keys are constants, not {called(value)}")
        if not is_constant(name):
            raise Refusal("in a policy, a dict's keys must be constants; use an array", needs_constant=True)
        keys.require_hashable(frame.flow, name)
        if key is not None:
            more = {name: value}
        else:  # A key that only some paths have cannot take the place of an earlier one.
            constants.require_known_keys(frame.flow, value)
            more = constants.present_entries(frame.flow, value)
            if are_keywords or any(
                constants.is_sometimes_unbound(more[each]) for each in more.keys() & entries
            ):
                more = constants.entries(frame.flow, value)
        if are_keywords and (twice := entries.keys() & more.keys()):
            raise Refusal(f"the argument `{twice.pop()}` is given twice")
        entries |= more
    return entries


def _connect(frame: Frame, is_and: bool, nodes: Sequence[ast.expr], is_condition: bool = False) -> Any:
    flow = frame.flow
    first = condition(frame, nodes[0]) if is_condition else evaluate(frame, nodes[0])
    if len(nodes) == 1:
        return first
    is_truth = isinstance(first, Scalar) and first.type in (ir.BOOL, ir.BOOL_)

    def short() -> Any:
        if is_truth:
            return scalars.cast(not is_and, first.type)
        return first.value if isinstance(first, Maybe) and not is_and else first

    first = first if is_truth else flow.keep(first)
    arms = functools.partial(_connect, frame, is_and, nodes[1:], is_condition), short
    return control.branch(flow, comparing.truth(flow, first), *(arms if is_and else arms[::-1]))


def _chain(frame: Frame, left: Any, symbols: Sequence[ast.cmpop], nodes: Sequence[ast.expr]) -> Any:
    flow, symbol, node = frame.flow, symbols[0], nodes[0]
    if isinstance(node, ast.Set | ast.List) and isinstance(symbol, ast.In | ast.NotIn):
        right = items_of(frame, node.elts)
    else:
        right = evaluate(frame, node)
    right = flow.keep(right) if nodes[1:] else right
    if isinstance(symbol, ast.In | ast.NotIn | ast.Is | ast.IsNot):
        is_in = isinstance(symbol, ast.In | ast.NotIn)
        result = comparing.contains(flow, right, left) if is_in else comparing.identical(flow, left, right)
        result = scalars.negation(result) if isinstance(symbol, ast.NotIn | ast.IsNot) else result
    else:
        result = comparing.compare(flow, SYMBOLS[type(symbol)], left, right)
    if not nodes[1:]:
        return result
    kind = scalars.type_of(result)
    failed = (result := flow.keep(result)) if kind.is_union else scalars.cast(False, kind)
    holds = comparing.truth(flow, result)
    return control.branch(flow, holds, lambda: _chain(frame, right, symbols[1:], nodes[1:]), lambda: failed)


def _extended(frame: Frame, node: ast.expr, extend: Any, whole: Any, ends: slice) -> Any:
    """A slice that only extends a list need not be made."""
    flow, model = frame.flow, MODELS[list]
    if isinstance(extend, Method) and extend.function is model.extend and arena_lists.is_list(whole):
        return flow.call(model.extend_by_slice, extend.receiver, whole, ends.start, ends.stop, ends.step)
    return flow.call(extend, frame.at(node, subscripts.get, flow, whole, ends))
