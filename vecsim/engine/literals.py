"""Options as they are typed: `width=10`."""

import ast
import contextlib
import warnings
from typing import Any


def split(text: str) -> tuple[str, str]:
    """Splits `NAME=VALUE`. The value stays text until its type is known."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"expected a name and a number or other value, as in width=10, not {text!r}")
    return name, value


def number(name: str, text: str) -> float:
    """A header's options are all numbers, and the header checks their types and ranges."""
    if not isinstance(value := literal(text), int | float):
        raise ValueError(f"expected a name and a number, as in width=10, not '{name}={text}'")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def literal(text: str) -> Any:
    """Returns a number, a bool or another literal of Python, or else the text itself."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with warnings.catch_warnings(action="ignore"):
        for read in (int, float, ast.literal_eval):
            with contextlib.suppress(ValueError, SyntaxError, TypeError):
                return read(text)
    return text
