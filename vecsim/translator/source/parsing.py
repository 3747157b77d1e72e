"""Finds a function's source, and parses it."""

import __future__

import ast
import dis
import functools
import inspect
import linecache
import re
import threading
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vecsim.building import PACKAGE
from vecsim.translator.errors import Refusal, Site
from vecsim.translator.source import scopes
from vecsim.translator.source.places import definition_of, first_line

_BACKSLASH = "\x01"  # stands for one that begins no escape, of which Python's parser would warn once more
_ESCAPES = "\n\r\\'\"abfnrtv01234567xNuU"
_PARSING = threading.RLock()  # Python 3.11.7 raises SystemError if two threads build a tree at once.


class Source(NamedTuple):
    file: str  # as messages name it
    lines: tuple[str, ...]

    def site(self, node: Any) -> Site:
        return _site(self.file, self.lines[node.lineno - 1], node)


@functools.lru_cache(2**14)
def _site(file: str, line: str, node: Any) -> Site:
    encoded = (text := line.rstrip()).encode()  # the parser counts bytes
    stop = node.end_col_offset if node.end_lineno == node.lineno else len(encoded)
    start, stop = (len(encoded[:end].decode()) for end in (node.col_offset, stop))
    return Site(file, node.lineno, text, start, stop)


def parse(function: types.FunctionType) -> tuple[ast.FunctionDef, Source]:
    return _parse(function, function.__code__)


@functools.lru_cache(1024)
def _parse(function: types.FunctionType, code: types.CodeType) -> tuple[ast.FunctionDef, Source]:
    if code.co_filename == "<dynamic-code>":  # as cloudpickle leaves it, on the way to another process
        code = code.replace(co_filename=function.__globals__.get("__file__") or code.co_filename)
    path = Path(code.co_filename)
    if not (is_ours := path.is_relative_to(PACKAGE)):
        linecache.checkcache(code.co_filename)
    if not (lines := tuple(linecache.getlines(code.co_filename, function.__globals__) or _typed(function))):
        raise Refusal(
            f"the source of `{function.__qualname__}` cannot be found; "
            "define it in a file or a notebook's cell, not through exec, or at a prompt before Python 3.13"
        )
    found = _definitions(_tree(lines), code.co_firstlineno, code.co_name)
    if len(found) > 1:  # lambdas on one line
        found = [node for node in found if definition_of(scopes.as_function(node)).holds(code)][-1:]
    if not found or not (is_ours or _matches(code, lines)):
        raise Refusal(
            f"{code.co_filename} has changed since `{function.__qualname__}` was imported; import it anew"
        )
    name = path.relative_to(PACKAGE).as_posix() if is_ours else code.co_filename
    return scopes.as_function(found[0]), Source(name, lines)


def _typed(function: types.FunctionType) -> list[str]:
    """What was typed at the prompt or given to `-c`, which Python keeps by the code and not by a name."""
    try:
        return inspect.findsource(function)[0]
    except OSError:
        return []


def _text(lines: tuple[str, ...]) -> str:
    """The prompt keeps its lines without their ends."""
    text = "".join(line.removesuffix("\n") + "\n" for line in lines)
    if _BACKSLASH in text:
        return text
    return re.sub(r"(?s)\\(.)", lambda pair: pair[0] if pair[1] in _ESCAPES else _BACKSLASH + pair[1], text)


@functools.lru_cache(256)
def _tree(lines: tuple[str, ...]) -> ast.Module:
    try:
        with _PARSING:
            tree = ast.parse(text := _text(lines))
    except SyntaxError:
        return ast.Module([], [])
    for node in ast.walk(tree) if _BACKSLASH in text and _BACKSLASH not in "".join(lines) else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.replace(_BACKSLASH, "\\")
        elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            node.value = node.value.replace(_BACKSLASH.encode(), b"\\")
    if re.search(r"\b__\w*[^\W_]_?\b", text):
        scopes.mangle(tree)
    return tree


def _definitions(tree: ast.Module, line: int, name: str) -> list[Any]:
    """The functions of that name that start there. Only the statements around that line are searched."""
    nodes: list[Any] = [tree]
    for node in nodes:
        nodes += (
            child
            for child in ast.iter_child_nodes(node)
            if not isinstance(child, ast.stmt) or first_line(child) <= line <= (child.end_lineno or line)
        )
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
    return [
        node
        for node in functions
        if first_line(node) == line and re.fullmatch(rf"(_\w+)?{name}", getattr(node, "name", "<lambda>"))
    ]


@functools.lru_cache(256)
def _compiled(file: str, lines: tuple[str, ...], flags: int) -> list[types.CodeType]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return list(_family(compile(_text(lines), file, "exec", flags, dont_inherit=True)))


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
    # A notebook carries this import over from one cell to the next.
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        compiled = _compiled(code.co_filename, lines, flags)
    except SyntaxError:  # the text parses, so this is a warning that the program has made an error
        return True
    same_place = [
        each
        for each in compiled
        if (each.co_firstlineno, each.co_name) == (code.co_firstlineno, code.co_name)
    ]
    return code in same_place or words(code) in map(words, same_place)


def constants_in(function: types.FunctionType) -> list[Any]:
    """Gives those that Python has compiled into it, and into the functions within it."""
    return [each for code in _family(function.__code__) for each in code.co_consts]
