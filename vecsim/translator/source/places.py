"""Tells which code Python compiled from which definition, when several lambdas share a line."""

import ast
import copy
import inspect
import types
from typing import Any, NamedTuple


class Definition(NamedTuple):
    """Where a function is defined."""

    line: int
    name: str
    start: tuple[int, int]  # of its body
    end: tuple[int, int]
    constant: tuple[Any, ...] | None  # what a lambda compiles to, if it is made of constants alone

    def holds(self, code: types.CodeType) -> bool:
        """A lambda also holds those within it. Python 3.12 keeps no positions in a constant one."""
        if (code.co_firstlineno, code.co_name) != (self.line, self.name):
            return False
        if self.name != "<lambda>":
            return True
        spans = [((line, start), (last, end)) for line, last, start, end in code.co_positions() if end]
        if not spans:
            return _outline(code) == self.constant
        return any(self.start <= start and end <= self.end for start, end in spans)


def definition_of(node: ast.FunctionDef) -> Definition:
    """Takes a lambda as `scopes.as_function` gives it."""
    body: Any = node.body[0]
    constant = None
    if node.name == "<lambda>" and not any(
        isinstance(each, ast.Name | ast.Lambda) for each in ast.walk(body)
    ):
        arguments = copy.copy(node.args)
        arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
        alone = ast.Expression(ast.copy_location(ast.Lambda(arguments, body.value), node))
        constant = _outline(compile(alone, "<lambda>", "eval").co_consts[0])
    span = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return Definition(first_line(node), node.name, *span, constant)


def first_line(node: Any) -> int:
    first: int = (getattr(node, "decorator_list", None) or [node])[0].lineno
    return first


def _outline(code: types.CodeType) -> tuple[Any, ...]:
    counts = code.co_posonlyargcount, code.co_argcount, code.co_kwonlyargcount
    return code.co_code, repr(code.co_consts), code.co_varnames, counts, code.co_flags & inspect.CO_VARARGS
