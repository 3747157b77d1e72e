"""Boards as text."""

import os
import sys
from typing import Any

from numpy.typing import NDArray

from vecsim.rendering.style import Style


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def as_text(style: Style, board: NDArray[Any], player: int, coloured: bool = False) -> str:
    """A line per row. With `coloured`, it has a terminal's escape codes."""
    lines = []
    for number, row in enumerate(style.cells(board, player)):
        indent = " " * number if style.layout == "rhombus" else ""
        if coloured:
            lines.append(indent + "".join(_in_colour(style, value) for value in row) + "\x1b[0m")
        else:
            lines.append(indent + " ".join(style.look(value).text.rjust(style.text_width) for value in row))
    return "\n".join(lines) + "\n"


def _in_colour(style: Style, value: int) -> str:
    look = style.look(value)
    if look.shape in ("disc", "ring", "cross"):
        ink, paper = look.colour, style.look(0).colour if style.layout == "squares" else style.background
    else:
        ink, paper = look.ink, look.colour
    return (
        "\x1b[1;38;2;{};{};{};48;2;{};{};{}m".format(*ink, *paper) + look.text.rjust(style.text_width) + " "
    )
