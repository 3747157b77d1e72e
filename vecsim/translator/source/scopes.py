"""Which function each name belongs to. Comprehensions and lambdas are rewritten as plain functions."""

import ast
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_NAMED = (ast.FunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar, ast.ExceptHandler)
_FIELDS_WITH_NAMES = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.MatchMapping: "rest"}


class Scope(NamedTuple):
    names: frozenset[str]
    globals: frozenset[str]  # that a `global` statement names
    is_generator: bool


def own_nodes(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that belong to the scope in which the body stands. A comprehension's `:=` is among them."""
    waiting = [*body]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            waiting += filter(None, (*node.args.defaults, *node.args.kw_defaults))
        elif isinstance(node, ast.comprehension):
            waiting += (node.iter, *node.ifs)
        elif not isinstance(node, ast.ClassDef):
            waiting += ast.iter_child_nodes(node)


def bound_names(body: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in own_nodes(body):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, _NAMED) and node.name:
            names.add(node.name)
        elif isinstance(node, ast.MatchMapping) and node.rest:
            names.add(node.rest)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names


@functools.lru_cache(4096)
def scope_of(function: ast.FunctionDef) -> Scope:
    nodes = list(own_nodes(function.body))
    shared, outer = (
        frozenset(name for node in nodes if isinstance(node, kind) for name in node.names)
        for kind in (ast.Global, ast.Nonlocal)
    )
    parameters = {each.arg for each in ast.iter_child_nodes(function.args) if isinstance(each, ast.arg)}
    names = frozenset(parameters | bound_names(function.body)) - shared - outer
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
    return Scope(names, shared, is_generator)


def mangle(tree: ast.Module) -> None:
    """Spells each private name as Python does within a class: `__count` becomes `_Game__count`."""
    waiting: list[tuple[ast.AST, str]] = [(tree, "")]
    while waiting:
        node, kind = waiting.pop()
        field = "name" if isinstance(node, _NAMED) else _FIELDS_WITH_NAMES.get(type(node))
        inner = node.name.lstrip("_") if isinstance(node, ast.ClassDef) else kind
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [_mangled(name, kind) for name in node.names]
        elif field and (name := getattr(node, field)):
            setattr(node, field, _mangled(name, kind))
        waiting += ((child, inner) for child in ast.iter_child_nodes(node))


def _mangled(name: str, kind: str) -> str:
    return f"_{kind}{name}" if kind and name.startswith("__") and not name.endswith("__") else name


def _at(model: ast.AST, node: _Node) -> _Node:
    return ast.fix_missing_locations(ast.copy_location(node, model))


@functools.lru_cache(4096)
def as_function(node: ast.FunctionDef | ast.Lambda | Comprehension) -> ast.FunctionDef:
    """A comprehension becomes a generator, which takes its first iterable."""
    if isinstance(node, ast.FunctionDef):
        return node
    body: list[ast.stmt]
    if isinstance(node, ast.Lambda):
        arguments, body = node.args, [_at(node.body, ast.Return(node.body))]
    else:
        arguments = ast.arguments([], [ast.arg("_items_")], None, [], [], None, [])
        body = [ast.Nonlocal(sorted(bound_names([node]))), _as_loops(node)]
    return _at(node, ast.FunctionDef(name="<lambda>", args=arguments, body=body, decorator_list=[]))  # type: ignore[call-overload,no-any-return,unused-ignore]


def _as_loops(node: Comprehension) -> ast.stmt:
    item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    body: ast.stmt = _at(node, ast.Expr(ast.Yield(item)))
    for clause in reversed(node.generators):
        for condition in reversed(clause.ifs):
            body = _at(condition, ast.If(condition, [body], []))
        is_first = clause is node.generators[0]
        items = _at(clause.iter, ast.Name("_items_", ast.Load())) if is_first else clause.iter
        body = _at(node, ast.For(clause.target, items, [body], []))
    return body
