"""Smooth shapes for a game's `render`, drawn with NumPy in the game's own units, with y upwards."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]  # (height, width, 3)
Colour = tuple[int, int, int]
Point = Sequence[float] | NDArray[Any]
Field = NDArray[np.floating[Any]]

PAPER, SAND, SLATE, INK = (244, 241, 234), (226, 219, 203), (86, 98, 115), (52, 48, 44)
BLUE, SKY, GREEN = (58, 118, 196), (184, 208, 234), (72, 156, 104)
ORANGE, RED = (232, 146, 58), (204, 72, 62)


def towards(start: Point, angle: float, length: float) -> Point:
    """The angle is clockwise from straight up."""
    return start[0] + length * math.sin(angle), start[1] + length * math.cos(angle)


class Canvas:
    def __init__(self, x: Point, y: Point, width: int, background: Colour = PAPER) -> None:
        """Shows the ranges `x` and `y`, on `width` square pixels across."""
        self._pixel = (x[1] - x[0]) / width
        height = round((y[1] - y[0]) / self._pixel)
        self._x = x[0] + self._pixel * (np.arange(width) + 0.5)
        self._y = y[1] - self._pixel * (np.arange(height) + 0.5)
        self.pixels: Picture = np.full((height, width, 3), background, np.uint8)

    def fill(
        self,
        outside: Callable[[Field, Field], Field],
        colour: Colour,
        at: Point = (0, 0),
        reach: float = np.inf,
    ) -> None:
        """`outside(x, y)` is the signed distance to a shape's edge, for offsets from `at` within `reach`."""
        x, y = self._x - at[0], self._y - at[1]
        rows, columns = (np.flatnonzero(np.abs(offsets) < reach + self._pixel) for offsets in (y, x))
        cover = np.clip(0.5 - outside(x[columns], y[rows, None]) / self._pixel, 0, 1)[..., None]
        patch = np.ix_(rows, columns)
        self.pixels[patch] = np.rint((1 - cover) * self.pixels[patch] + cover * colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self.fill(lambda x, y: np.hypot(x, y) - radius, colour, centre, radius)

    def box(self, centre: Point, size: Point, colour: Colour, rounding: float = 0) -> None:
        def outside(x: Field, y: Field) -> Field:
            x, y = np.abs(x) - size[0] / 2 + rounding, np.abs(y) - size[1] / 2 + rounding
            distance: Field = np.hypot(x.clip(0), y.clip(0)) + np.maximum(x, y).clip(max=0)
            return distance - rounding

        self.fill(outside, colour, centre, max(size) / 2)

    def line(self, start: Point, end: Point, thickness: float, colour: Colour) -> None:
        """With round ends."""
        across, up = float(end[0] - start[0]), float(end[1] - start[1])
        length = math.hypot(across, up)

        def outside(x: Field, y: Field) -> Field:
            along = np.clip((x * across + y * up) / (length * length or 1), -0.5, 0.5)
            distance: Field = np.hypot(x - along * across, y - along * up)
            return distance - thickness / 2

        self.fill(outside, colour, (start[0] + across / 2, start[1] + up / 2), (length + thickness) / 2)
