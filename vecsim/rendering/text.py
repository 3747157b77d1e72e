"""Boards as text."""

import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.rendering import shades
from vecsim.rendering.style import Colour, Look, Style

_RAMP = np.array(list(".:-=+*#%@"))  # from dark to bright
_MOST_COLUMNS = 100
_MOST_LINES = 50


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def as_text(style: Style, board: NDArray[Any], player: int, coloured: bool = False) -> str:
    """Each row is a line. With `coloured`, it has a terminal's escape codes."""
    if style.has_views(board):
        return "".join(f"player {p}\n{as_text(style, view, p, coloured)}" for p, view in enumerate(board))
    if style.parts:
        shown = {part.path: np.array2string(part.in_bytes(board), precision=4) for part in style.parts}
        lines = [f"{'.'.join(map(str, path))}: {text}" for path, text in shown.items()]
    elif style.kind == "pixels":
        lines = _pixel_lines(shades.pixels(style.values, board))
    elif style.kind == "numbers":
        lines = [" ".join(f"{value:10.4g}" for value in row) for row in board.reshape(style.shape).tolist()]
    else:
        lines = _cell_lines(style, board, player, coloured)
    return "\n".join(lines) + "\n"


def _pixel_lines(pixels: shades.Floats) -> list[str]:
    """A character is twice as high as wide. It shows the brightest of its pixels, so small things stay."""
    rows, columns, _ = pixels.shape
    across = max(-(-columns // _MOST_COLUMNS), -(-rows // (2 * _MOST_LINES)))
    grey = np.maximum.reduceat(pixels.mean(axis=2), np.arange(0, rows, 2 * across))
    grey = np.maximum.reduceat(grey, np.arange(0, columns, across), axis=1)
    return ["".join(row) for row in _RAMP[np.ceil(grey * (len(_RAMP) - 1)).astype(int)]]


def _cell_lines(style: Style, board: NDArray[Any], player: int, coloured: bool) -> list[str]:
    lines, width = [], style.text_width(board)
    for number, row in enumerate(style.cells(board, player)):
        indent = " " * number if style.layout == "rhombus" else ""
        if coloured:
            cells = (
                _in_colour(style.look(value), style, style.ground(number, column), width)
                for column, value in enumerate(row)
            )
            lines.append(indent + "".join(cells) + "\x1b[0m")
        else:
            lines.append(indent + " ".join(style.look(value).text.rjust(width) for value in row))
    return lines


def _in_colour(look: Look, style: Style, ground: Colour, width: int) -> str:
    if look.outline or look.shape in ("disc", "ring", "cross"):
        ink, paper = look.colour, ground
    elif look.shape == "blank" and style.layout == "chequered":
        ink = paper = ground
    else:
        ink, paper = look.ink, look.colour
    return "\x1b[1;38;2;{};{};{};48;2;{};{};{}m".format(*ink, *paper) + look.text.rjust(width) + " "
