"""Finds a function's source, and rewrites comprehensions and lambdas as plain functions."""

import ast
import dis
import functools
import linecache
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vecsim.building import PACKAGE
from vecsim.translator.errors import Refusal, Site

_Node = TypeVar("_Node", bound=ast.AST)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Source(NamedTuple):
    file: str  # as messages name it
    lines: tuple[str, ...]

    def site(self, node: Any) -> Site:
        return _site(self.file, self.lines[node.lineno - 1], node)


@functools.lru_cache(2**14)
def _site(file: str, line: str, node: Any) -> Site:
    encoded = (text := line.rstrip()).encode()  # the parser counts bytes
    stop = node.end_col_offset if node.end_lineno == node.lineno else len(encoded)
    return Site(file, node.lineno, text, *(len(encoded[:end].decode()) for end in (node.col_offset, stop)))


class Scope(NamedTuple):
    names: frozenset[str]
    is_generator: bool


def parse(function: types.FunctionType) -> tuple[ast.FunctionDef, Source]:
    return _parse(function, function.__code__)


@functools.lru_cache(1024)
def _parse(function: types.FunctionType, code: types.CodeType) -> tuple[ast.FunctionDef, Source]:
    if code.co_filename == "<dynamic-code>":  # as cloudpickle leaves it, on the way to another process
        code = code.replace(co_filename=function.__globals__.get("__file__") or code.co_filename)
    path = Path(code.co_filename)
    if not (is_ours := path.is_relative_to(PACKAGE)):
        linecache.checkcache(code.co_filename)
    if not (lines := tuple(linecache.getlines(code.co_filename, function.__globals__))):
        raise Refusal(
            f"the source of `{function.__qualname__}` cannot be found; "
            "define it in a file or a notebook's cell, not at a prompt or through exec"
        )
    found = _definitions(_tree(lines), code.co_firstlineno, code.co_name)
    if len(found) > 1:  # lambdas on one line
        places = {(line, start) for line, _, start, _ in code.co_positions() if start}
        found = [node for node in found if (node.body.lineno, node.body.col_offset) in places][-1:]
    if not found or not (is_ours or _matches(code, lines)):
        raise Refusal(
            f"{code.co_filename} has changed since `{function.__qualname__}` was imported; import it anew"
        )
    name = path.relative_to(PACKAGE).as_posix() if is_ours else code.co_filename
    return as_function(found[0]), Source(name, lines)


@functools.lru_cache(256)
def _tree(lines: tuple[str, ...]) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("".join(lines))
    except SyntaxError:
        return ast.Module([], [])


def _first_line(node: Any) -> int:
    first: int = (getattr(node, "decorator_list", None) or [node])[0].lineno
    return first


def _definitions(tree: ast.Module, line: int, name: str) -> list[Any]:
    """The functions of that name that start there. Only the statements around that line are searched."""
    nodes: list[Any] = [tree]
    for node in nodes:
        nodes += (
            child
            for child in ast.iter_child_nodes(node)
            if not isinstance(child, ast.stmt) or _first_line(child) <= line <= (child.end_lineno or line)
        )
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
    return [
        node for node in functions if (_first_line(node), getattr(node, "name", "<lambda>")) == (line, name)
    ]


@functools.lru_cache(256)
def _compiled(lines: tuple[str, ...]) -> list[types.CodeType]:
    with warnings.catch_warnings(action="ignore"):
        return list(
            _family(compile(_tree(lines), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))
        )


def _family(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in code.co_consts:
        yield from _family(inner) if isinstance(inner, types.CodeType) else ()


@functools.lru_cache(1024)
def _matches(code: types.CodeType, lines: tuple[str, ...]) -> bool:
    """Whether the file still holds the loaded code, as far as its operators, numbers and names go."""

    def words(root: types.CodeType) -> list[str]:
        return [
            repr(each.argval)
            for part in _family(root)
            for each in dis.get_instructions(part)
            if each.opname
            in ("BINARY_OP", "COMPARE_OP", "STORE_ATTR", "LOAD_ATTR", "LOAD_METHOD", "LOAD_GLOBAL")
            or (each.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and isinstance(each.argval, int | float))
        ]

    if any(
        name.startswith("@") for part in _family(code) for name in part.co_names
    ):  # pytest rewrote its asserts
        return True
    same_place = [
        each
        for each in _compiled(lines)
        if (each.co_firstlineno, each.co_name) == (code.co_firstlineno, code.co_name)
    ]
    return code in same_place or words(code) in map(words, same_place)


def _at(model: ast.AST, node: _Node) -> _Node:
    return ast.fix_missing_locations(ast.copy_location(node, model))


@functools.lru_cache(4096)
def as_function(node: ast.FunctionDef | ast.Lambda | Comprehension) -> ast.FunctionDef:
    """A comprehension becomes a generator, which takes its first iterable."""
    if isinstance(node, ast.FunctionDef):
        return node
    body: ast.stmt
    if isinstance(node, ast.Lambda):
        arguments, body = node.args, _at(node.body, ast.Return(node.body))
    else:
        item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
        arguments, body = (
            ast.arguments([], [ast.arg("_items_")], None, [], [], None, []),
            _at(node, ast.Expr(ast.Yield(item))),
        )
        for clause in reversed(node.generators):
            for condition in reversed(clause.ifs):
                body = _at(condition, ast.If(condition, [body], []))
            items = (
                _at(clause.iter, ast.Name("_items_", ast.Load()))
                if clause is node.generators[0]
                else clause.iter
            )
            body = _at(node, ast.For(clause.target, items, [body], []))
    return _at(node, ast.FunctionDef(name="<lambda>", args=arguments, body=[body], decorator_list=[]))  # type: ignore[call-overload,no-any-return,unused-ignore]


@functools.lru_cache(4096)
def scope_of(function: ast.FunctionDef) -> Scope:
    names = {argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)}
    outer, is_generator = set(), False
    waiting: list[ast.AST] = [*function.body]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.MatchAs) and node.name:
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Nonlocal):
            outer.update(node.names)
        is_generator |= isinstance(node, ast.Yield | ast.YieldFrom)
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)
    return Scope(frozenset(names - outer), is_generator)
