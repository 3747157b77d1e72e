"""A game's LAYOUT and LOOK lines, with plain looks for whatever it leaves out."""

import colorsys
import math
import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks, packing
from vecsim.compiler import declarations
from vecsim.engine.simulator import Simulator
from vecsim.rendering import shades
from vecsim.spec import Values

Colour = tuple[int, int, int]
Kind = Literal["cells", "pixels", "numbers"]

LAYOUTS = ("plain", "squares", "lines", "rhombus", "chequered")
ARROWS = ("up", "right", "down", "left")
SHAPES = ("blank", "tile", "disc", "hexagon", "ring", "cross", *ARROWS)

_MOST_VALUES = 400  # that are shown one by one, unless the game has looks or its board is int8


class Look(NamedTuple):
    text: str
    shape: str
    colour: Colour
    outline: tuple[tuple[float, float], ...] = ()  # of a shape that the header declares

    @property
    def ink(self) -> Colour:
        """Text in this ink can be read on its colour."""
        return (52, 48, 44) if np.dot(self.colour, (0.3, 0.6, 0.1)) > 160 else (255, 255, 255)


class Style:
    def __init__(self, sim: Simulator) -> None:
        header, spec = sim.header, sim.spec.plain
        text, owner = header.code, f"the looks of {header.name}"

        def colour_of(written: str) -> Colour:
            value = declarations.number(owner, written, header.options)
            red, green, blue = checks.whole_number(f"a colour in {owner}", value, 0, 0xFFFFFF).to_bytes(3)
            return red, green, blue

        layout, background = [["plain", "0x39424e"], *declarations.find("LAYOUT", text, "kind, colour")][-1]
        self.layout = checks.one_of(f"the layout in {owner}", layout, LAYOUTS)
        self.background = colour_of(background)
        outlines = {
            name.removeprefix("outline_"): _outline(owner, parts)
            for name, parts in header.hints.items()
            if name.startswith("outline_")
        }
        self._looks = {
            declarations.number(owner, value, header.options): Look(
                declarations.string(owner, label),
                checks.one_of(f"a shape in {owner}", shape, (*SHAPES, *outlines)),
                colour_of(colour),
                outlines.get(shape, ()),
            )
            for value, label, shape, colour in declarations.find("LOOK", text, "value, text, shape, colour")
        }
        self.parts, self.values = spec.board.parts, _as_numbers(spec.board)
        self.kind = _kind_of(self.values, bool(self._looks))
        self.shape = math.prod(spec.shape[:-1]), math.prod(spec.shape[-1:])
        self._is_signed = spec.is_signed and not spec.simultaneous
        self._flips = header.hints.get("other_side") == ["flip"]
        self._zero = "." if len(spec.shape) > 1 or spec.board.dtype in (np.int8, np.bool_) else "0"
        self._width = self._widest(spec.cell_values) if len(spec.cell_values) <= 256 else None

    def text_width(self, board: NDArray[Any]) -> int:
        """A cell is as wide on every board, unless it has more values than a byte."""
        return self._width or self._widest(np.unique(board).astype(int).tolist())

    def has_views(self, board: NDArray[Any]) -> bool:
        """Says whether this is a board for each player, as a simultaneous game has them."""
        return np.ndim(board) > len(self.values.shape)

    def look(self, value: int) -> Look:
        if value in self._looks:
            return self._looks[value]
        # Hues a golden angle apart stay distinct for many values.
        red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(value * 0.382 % 1, 0.45, 0.95))
        if value:
            return Look(str(value), "tile", (red, green, blue))
        return Look(self._zero, "tile", (244, 241, 234))

    def cells(self, board: NDArray[Any], player: int) -> list[list[int]]:
        """Returns rows of values, plane below plane. Stones keep sign and place, whoever is to move."""
        sign = -1 if self._is_signed and player else 1
        rows: list[list[int]] = (sign * board.astype(int)).reshape(self.shape).tolist()
        return rows[::-1] if self._flips and player else rows

    def ground(self, row: int, column: int) -> Colour:
        """Returns the colour that a stone stands on."""
        is_light = self.layout == "squares" or (self.layout == "chequered" and (row + column) % 2 == 0)
        return self.look(0).colour if is_light else self.background

    def _widest(self, values: Iterable[int]) -> int:
        return max((len(self.look(value).text) for value in values), default=0)


def _outline(owner: str, parts: list[Any]) -> tuple[tuple[float, float], ...]:
    """Points are in hundredths of half a cell. An outline in the right half gains its mirror image."""
    words = " ".join(map(str, parts)).split()
    if len(words) < 3 or not all(re.fullmatch(r"-?\d+,-?\d+", word) for word in words):
        raise ValueError(f'an outline in {owner} must be three or more points, as in "0,-50 40,50 0,50"')
    points = [(int(x) / 100, int(y) / 100) for x, y in (word.split(",") for word in words)]
    return (*points, *((-x, y) for x, y in reversed(points) if min(points)[0] >= 0))


def _as_numbers(board: Values) -> Values:
    """A Dict or a Tuple is drawn as all its parts' numbers, end to end."""
    if not board.parts:
        return board
    ends = zip(*(packing.bounds_of(leaf) for _, leaf in packing.leaves(board.space)), strict=True)
    lows, highs = (tuple(np.concatenate(each, axis=None, dtype=float).tolist()) for each in ends)
    return Values(np.dtype(float), (len(lows),), True, lows, highs)


def _kind_of(board: Values, has_looks: bool) -> Kind:
    is_float = board.dtype.kind == "f"
    if board.dtype == np.int8 or (has_looks and not is_float):
        return "cells"
    if math.prod(board.shape) > _MOST_VALUES or (board.dtype == np.uint8 and shades.is_rgb(board.shape)):
        return "pixels"
    return "numbers" if is_float else "cells"
