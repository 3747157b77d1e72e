"""Reads the lines of a header that Python needs before, or without, compiling it: OPTION, LAYOUT and LOOK."""

import ast
import contextlib
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vecsim import checks

Options = Mapping[str, float]

_STRING = r'"(?:\\.|[^"\\\n])*"'
_NOT_CODE = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_ARGUMENT = re.compile(rf"(?:{_STRING}|[^,])+")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.USub: operator.neg,
}


class Option(NamedTuple):
    name: str
    kind: str
    usual: str  # these three are as written: they may name earlier options
    lowest: str
    highest: str

    def __str__(self) -> str:
        return f"{self.name} ({self.lowest} to {self.highest}, by default {self.usual})"


def find(macro: str, parameters: str, text: str) -> list[list[str]]:
    """The arguments of each use of the macro."""
    code = _NOT_CODE.sub(lambda match: match[1] or " ", text)
    uses = [
        [argument.strip() for argument in _ARGUMENT.findall(use)]
        for use in re.findall(rf"\b{macro}\s*\(((?:{_STRING}|[^;\"])*?)\)\s*;", code)
    ]
    for arguments in uses:
        if len(arguments) != len(parameters.split(",")):
            raise ValueError(f"{macro}({', '.join(arguments)}) must have the form {macro}({parameters})")
    return uses


def options_in(text: str) -> list[Option]:
    uses = find("OPTION", "int or float, name, default, lowest, highest", text)
    return [Option(name, kind, *values) for kind, name, *values in uses]


def choose_options(owner: str, declared: list[Option], given: Options | None) -> Options:
    """A value for every declared option."""
    if not isinstance(given := {} if given is None else given, Mapping):
        raise TypeError(f"options must be a dict, such as {{'width': 10}}, not {given!r}")
    valid = f"its options: {', '.join(map(str, declared)) or 'none'}"
    if unknown := [name for name in given if name not in {option.name for option in declared}]:
        raise ValueError(f"{owner} has no option {unknown[0]!r}; {valid}")
    chosen: dict[str, float] = {}
    for name, kind, *texts in declared:
        label = f"option {name!r} of {owner}"
        checks.one_of(f"the type of {label}", kind, ("int", "float"))
        usual, lowest, highest = (number(label, text, chosen) for text in texts)
        check = checks.whole_number if kind == "int" else checks.real_number
        try:
            chosen[name] = check(label, given.get(name, usual), lowest, highest)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{error}; {valid}") from None
    return chosen


def number(owner: str, text: str, names: Options) -> Any:
    """The value of a C++ sum or product of numbers and names."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as constant):
                return constant
            case ast.Name(name):
                return names[name]
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](value(operand))
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](value(left), value(right))
        raise KeyError

    plain = re.sub(r"\b([\d.]+(?:e-?\d+)?)[fu]\b", r"\1", " ".join(text.split()).replace("'", ""))
    with contextlib.suppress(SyntaxError, KeyError):
        return value(ast.parse(plain, mode="eval").body)
    raise ValueError(f"cannot read {text!r} in {owner}: use numbers, earlier options, +, - and *")
