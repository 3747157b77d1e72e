"""The picture of one cell. A shape is a signed distance, negative inside, which gives smooth edges for free.

NumPy alone draws it, so that `rgb_array` works in a plain install.
"""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from vecsim.rendering.style import ARROWS, Colour, Look

Field = NDArray[np.float64]

# One stroke each, through points xy of a grid 4 wide and 8 high.
_STROKES = {
    "0": "10 30 41 47 38 18 07 01 10",
    "1": "11 20 28 18 38",
    "2": "01 10 30 41 43 07 08 48",
    "3": "01 10 30 41 43 34 24 34 45 47 38 18 07",
    "4": "38 30 05 06 46",
    "5": "40 00 04 34 45 47 38 18 07",
    "6": "30 10 01 07 18 38 47 45 34 04",
    "7": "00 40 41 18",
    "8": "14 03 01 10 30 41 43 34 14 05 07 18 38 47 45 34",
    "9": "18 38 47 41 30 10 01 03 14 44",
    "-": "14 34",
}
_EDGE = (27, 27, 31)  # around an outline
_ADVANCE = 6.4  # from one digit to the next, on that grid


def sprite(look: Look, size: int) -> tuple[Field, Field]:
    """In a square two cells wide, around the cell: how much of the ground shows, and the colour added."""
    y, x = (np.mgrid[-size:size, -size:size] + 0.5) * 2 / size  # the cell is -1 to 1
    through, added = np.ones((*x.shape, 1)), np.zeros((*x.shape, 3))
    for distance, colour in _layers(look, x, y):
        cover = np.clip(0.5 - distance * size / 2, 0, 1)[..., None]
        through, added = through * (1 - cover), added * (1 - cover) + cover * colour
    return through, added


def _layers(look: Look, x: Field, y: Field) -> list[tuple[Field, Colour]]:
    if look.shape == "blank":
        return []
    if look.outline:
        distance = _from_polygon(x, y, look.outline)
        return [(distance - 0.05, _EDGE), (distance, look.colour)]
    radius, across, down = np.hypot(x, y), abs(x), abs(y)
    outlines = {
        "disc": radius - 0.86,
        "ring": abs(radius - 0.52) - 0.11,
        "cross": _from_segment(across, down, (0, 0), (0.48, 0.48)) - 0.11,
        "hexagon": np.maximum(across, 0.5 * across + 0.866 * down) - 0.94,
    }
    tile = np.hypot(np.maximum(across - 0.78, 0), np.maximum(down - 0.78, 0)) - 0.15
    layers = [(outlines.get(look.shape, tile), look.colour)]
    if look.shape in ARROWS:
        ahead, aside = ((-y, across), (x, down), (y, across), (-x, down))[ARROWS.index(look.shape)]
        layers.append((_from_segment(ahead, aside, (0.2, 0), (-0.2, 0.35)) - 0.09, look.ink))
    elif re.fullmatch("-?[0-9]+", look.text):
        layers.append((_from_digits(look.text, x, y), look.ink))
    return layers


def _from_polygon(x: Field, y: Field, corners: tuple[tuple[float, float], ...]) -> Field:
    """A point is inside if an odd number of the edges pass to its right."""
    edges = [(start, end) for start, end in itertools.pairwise((*corners, corners[0])) if start != end]
    is_inside = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in edges:
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    distance = np.min([_from_segment(x, y, *edge) for edge in edges], axis=0)
    return np.asarray(np.where(is_inside, -distance, distance))


def _from_digits(text: str, x: Field, y: Field) -> Field:
    width = _ADVANCE * (len(text) - 1) + 4
    unit = min(0.1, 1.36 / width)
    distances = [
        _from_segment(x / unit + width / 2 - _ADVANCE * place, y / unit + 4, start, end)
        for place, digit in enumerate(text)
        for start, end in itertools.pairwise(divmod(int(xy), 10) for xy in _STROKES[digit].split())
    ]
    return np.asarray((np.min(distances, axis=0) - 0.7) * unit)


def _from_segment(x: Field, y: Field, start: tuple[float, float], end: tuple[float, float]) -> Field:
    x, y, dx, dy = x - start[0], y - start[1], end[0] - start[0], end[1] - start[1]
    along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
    return np.asarray(np.hypot(x - along * dx, y - along * dy))
