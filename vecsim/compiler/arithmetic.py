"""The value of a simple C++ expression, for what Python must know before anything is compiled."""

import ast
import functools
import operator
import re
from collections.abc import Callable
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.USub: operator.neg,
    ast.Invert: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: all,
    ast.Or: any,
}
# Python's ~ binds as tightly as C++'s !, which `not` does not. A real ~ becomes a syntax error.
_SPELLINGS = {"&&": " and ", "||": " or ", "!=": "!=", "!": "~", "~": "?", "'": "", "\\": ""}


def evaluate(text: str, value_of: Callable[[str], Any]) -> Any:
    """Returns None if the text holds more than numbers, names, +, -, *, comparisons and logic.

    `value_of` gives a name's value, or raises a KeyError.
    """

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as constant):
                return constant
            case ast.Name(name):
                return value_of(name)
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](value(operand))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return _OPERATORS[type(sign)](value(left), value(right))
            case ast.BoolOp(sign, operands):
                return _OPERATORS[type(sign)](map(value, operands))
        raise KeyError

    try:
        return value(_parse(text))
    except (SyntaxError, KeyError):
        return None


@functools.lru_cache(1024)
def _parse(text: str) -> ast.expr:
    text = re.sub(r"&&|\|\||!=|[!~'\\]", lambda match: _SPELLINGS[match[0]], text)
    text = re.sub(r"\b([\d.]+(?:e-?\d+)?)[fu]\b", r"\1", " ".join(text.split()))
    return ast.parse(text, mode="eval").body
