"""Policies as they are typed: `NAME`, `NAME:OPTION=VALUE`, `mine.h:weights=FILE`, `agent.npz`."""

import os
from pathlib import Path
from typing import NamedTuple

from vecsim.compiler import headers
from vecsim.engine import literals

_WEIGHTS = "weights="


class Name(NamedTuple):
    source: headers.PolicySource | None  # None leaves it to the file of weights
    options: headers.Options
    weights: Path | None


def parse(text: headers.PolicySource) -> Name:
    """Only a str can have options. The name of a file that exists is taken whole, even with a colon."""
    if not isinstance(text, str | os.PathLike):
        return Name(text, {}, None)
    source, settings = text, []
    if isinstance(text, str) and ":" in text and not Path(text).expanduser().is_file():
        source, _, tail = text.rpartition(":")
        settings = [part.strip() for part in tail.split(",") if part.strip()]
    try:
        given = (literals.split(part) for part in settings if not part.startswith(_WEIGHTS))
        options = {name: literals.number(name, typed) for name, typed in given}
    except ValueError as error:
        raise ValueError(f"in the policy {text!r}: {error}") from None
    if saved := [part.removeprefix(_WEIGHTS) for part in settings if part.startswith(_WEIGHTS)]:
        return Name(source, options, Path(saved[-1]))
    if Path(source).suffix.lower() == ".npz":
        return Name(None, options, Path(source))
    return Name(source, options, None)
