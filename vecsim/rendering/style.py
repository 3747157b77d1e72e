"""A game's LAYOUT and LOOK lines, with plain looks for whatever it leaves out."""

import colorsys
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.compiler import declarations
from vecsim.engine.simulator import Simulator

Colour = tuple[int, int, int]

LAYOUTS = ("plain", "squares", "lines", "rhombus")
ARROWS = ("up", "right", "down", "left")
SHAPES = ("blank", "tile", "disc", "hexagon", "ring", "cross", *ARROWS)


class Look(NamedTuple):
    text: str
    shape: str
    colour: Colour

    @property
    def ink(self) -> Colour:
        """What can be read on its colour."""
        return (52, 48, 44) if np.dot(self.colour, (0.3, 0.6, 0.1)) > 160 else (255, 255, 255)


class Style:
    def __init__(self, sim: Simulator) -> None:
        header, spec = sim.header, sim.spec
        text, owner = header.code, f"the looks of {header.name}"

        def colour_of(written: str) -> Colour:
            value = declarations.number(owner, written, header.options)
            red, green, blue = checks.whole_number(f"a colour in {owner}", value, 0, 0xFFFFFF).to_bytes(3)
            return red, green, blue

        layout, background = [["plain", "0x39424e"], *declarations.find("LAYOUT", text, "kind, colour")][-1]
        self.layout = checks.one_of(f"the layout in {owner}", layout, LAYOUTS)
        self.background = colour_of(background)
        self._looks = {
            declarations.number(owner, value, header.options): Look(
                declarations.string(owner, label),
                checks.one_of(f"a shape in {owner}", shape, SHAPES),
                colour_of(colour),
            )
            for value, label, shape, colour in declarations.find("LOOK", text, "value, text, shape, colour")
        }
        self.text_width = max(len(self.look(value).text) for value in sim.cell_values)
        self.shape = math.prod(spec.shape[:-1]), spec.shape[-1]
        self._is_signed = spec.is_signed

    def look(self, value: int) -> Look:
        if value in self._looks:
            return self._looks[value]
        # Hues a golden angle apart stay distinct for many values.
        red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(value * 0.382 % 1, 0.45, 0.95))
        return Look(str(value), "tile", (red, green, blue)) if value else Look(".", "tile", (244, 241, 234))

    def cells(self, board: NDArray[Any], player: int) -> list[list[int]]:
        """Rows of values. Planes go one below the other, and stones keep their sign whoever is to move."""
        sign = -1 if self._is_signed and player else 1
        return (sign * board.astype(int)).reshape(self.shape).tolist()  # type: ignore[no-any-return]
