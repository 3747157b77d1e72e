"""Smooth shapes, drawn by Pillow in a game's own units, with y upwards."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL import Image

Picture = NDArray[np.uint8]  # (height, width, 3)
Colour = tuple[int, int, int]
Point = Sequence[float] | NDArray[Any]

PAPER, SAND, SLATE, INK = (244, 241, 234), (226, 219, 203), (86, 98, 115), (52, 48, 44)
BLUE, SKY, GREEN = (58, 118, 196), (184, 208, 234), (72, 156, 104)
ORANGE, RED = (232, 146, 58), (204, 72, 62)

_FAR = 2**15  # pixels; Pillow takes time for all of a shape, also where it lies outside the picture


def towards(start: Point, angle: float, length: float) -> Point:
    """The angle is clockwise from straight up."""
    return start[0] + length * math.sin(angle), start[1] + length * math.cos(angle)


class Canvas:
    def __init__(self, x: Point, y: Point, width: int, background: Colour | None = PAPER) -> None:
        """Shows the ranges `x` and `y` on `width` square pixels across. No background makes it RGBA."""
        from PIL import Image, ImageDraw

        height = round((y[1] - y[0]) * width / (x[1] - x[0]))
        # Pillow's edges are jagged, so it draws a larger picture, which is then shrunk.
        self._zoom = zoom = 4 if width * height < 2**20 else 2
        self._left, self._top, self._scale = x[0], y[1], zoom * width / (x[1] - x[0])
        size = (zoom * width, zoom * height)
        self._image = Image.new("RGB", size, background) if background else Image.new("RGBA", size)
        self._draw = ImageDraw.Draw(self._image)

    @property
    def pixels(self) -> Picture:
        return np.array(self.image())

    def image(self) -> "Image.Image":
        return self._image.reduce(self._zoom)

    def disc(self, centre: Point, radius: float, colour: Colour, thickness: float = 0) -> None:
        """With a thickness, it is a ring."""
        bounds, fill = self._bounds(centre, (2 * radius, 2 * radius)), None if thickness else colour
        self._draw.ellipse(bounds, fill, colour, self._length(thickness))

    def box(self, centre: Point, size: Point, colour: Colour, rounding: float = 0) -> None:
        self._draw.rounded_rectangle(self._bounds(centre, size), self._length(rounding), colour)

    def line(self, start: Point, end: Point, thickness: float, colour: Colour) -> None:
        """Its ends are round."""
        self._draw.line([self._place(start), self._place(end)], colour, self._length(thickness))
        for point in (start, end):
            self.disc(point, thickness / 2, colour)

    def polygon(self, corners: Iterable[Point], colour: Colour) -> None:
        self._draw.polygon([self._place(corner) for corner in corners], colour)

    def text(self, centre: Point, text: str, size: float, colour: Colour) -> None:
        """Pillow's own font is thin, so a stroke makes it bold."""
        height = self._length(size)
        stroke = round(height / 40)
        self._draw.text(self._place(centre), text, colour, anchor="mm", stroke_width=stroke, font_size=height)

    def _length(self, length: float) -> int:
        """A game's state may be huge, infinite or NaN, and is then drawn out of sight."""
        return round(max(-_FAR, min(_FAR, float(length) * self._scale)))

    def _place(self, point: Point) -> tuple[int, int]:
        return self._length(point[0] - self._left), self._length(self._top - point[1])

    def _bounds(self, centre: Point, size: Point) -> tuple[int, int, int, int]:
        """Pillow's bounds include their last row and column."""
        left, top = self._place((centre[0] - size[0] / 2, centre[1] + size[1] / 2))
        right, bottom = self._place((centre[0] + size[0] / 2, centre[1] - size[1] / 2))
        return left, top, max(left, right - 1), max(top, bottom - 1)
