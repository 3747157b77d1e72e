"""Reads the lines of a header that Python needs before, or without, compiling it, such as OPTION and LOOK."""

import ast
import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from vecsim import checks
from vecsim.compiler import arithmetic
from vecsim.compiler.sources import STRING

Options = Mapping[str, Any]  # a header's are numbers

_ARGUMENT = re.compile(rf"(?:{STRING}|[^,])+")


class Option(NamedTuple):
    name: str
    kind: str
    usual: str  # these three are as written: they may name earlier options
    lowest: str
    highest: str

    def __str__(self) -> str:
        return f"{self.name} ({self.lowest} to {self.highest}, by default {self.usual})"


def find(macro: str, code: str, parameters: str | None = None) -> list[list[str]]:
    """The arguments of each use of the macro, which must be as many as any `parameters`."""
    uses = [[argument.strip() for argument in _ARGUMENT.findall(use)] for use in _uses(macro, code)]
    for arguments in uses:
        if parameters and len(arguments) != len(parameters.split(",")):
            raise ValueError(f"{macro}({', '.join(arguments)}) must have the form {macro}({parameters})")
    return uses


@functools.lru_cache(64)  # the code holds the whole kit, and each new simulator asks a dozen times
def _uses(macro: str, code: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"\b{macro}\s*\(((?:{STRING}|[^;\"])*?)\)\s*;", code.replace("\\\n", "")))


def options_in(code: str) -> list[Option]:
    uses = find("OPTION", code, "int or float, name, default, lowest, highest")
    return [Option(name, kind, *values) for kind, name, *values in uses]


def choose_options(owner: str, declared: list[Option], given: Options) -> Options:
    """A value for every declared option."""
    valid = f"its options: {', '.join(map(str, declared)) or 'none'}"
    if unknown := [name for name in given if name not in {option.name for option in declared}]:
        raise ValueError(f"{owner} has no option {unknown[0]!r}; {valid}")
    chosen: dict[str, float] = {}
    for name, kind, *texts in declared:
        label = f"option {name!r} of {owner}"
        checks.one_of(f"the type of {label}", kind, ("int", "float"))
        usual, lowest, highest = (number(label, text, chosen) for text in texts)
        check = checks.whole_number if kind == "int" else checks.real_number
        value = given.get(name, usual)
        if isinstance(value, bool) and (kind, highest) == ("int", 1):  # it is a switch
            value = int(value)
        try:
            chosen[name] = check(label, value, lowest, highest)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{error}; {valid}") from None
    return chosen


def number(owner: str, text: str, names: Options) -> Any:
    if (value := arithmetic.evaluate(text, names.__getitem__)) is None:
        raise ValueError(f"cannot read {text!r} in {owner}: use numbers, earlier options, +, - and *")
    return value


def string(owner: str, text: str) -> str:
    if not (text.startswith('"') and text.endswith('"')):
        raise ValueError(f'a text in {owner} must be in double quotes, as "X" is, not {text}')
    return str(ast.literal_eval(text))
