"""The picture of one cell."""

import functools
import itertools
import math
import re
from typing import TYPE_CHECKING

from vecsim.games.drawing import canvas
from vecsim.rendering.style import ARROWS, Look

if TYPE_CHECKING:
    from PIL import Image

_EDGE = (27, 27, 31)  # around an outline
_CENTRE = (0, 0)


@functools.lru_cache(maxsize=1024)
def sprite(look: Look, size: int) -> "Image.Image":
    """Returns an RGBA image two cells wide, since a shape may overhang its cell, which spans -1 to 1."""
    view = canvas.Canvas(x=(-2, 2), y=(-2, 2), width=2 * size, background=None)
    if look.outline:
        corners = [(x, -y) for x, y in look.outline]
        for start, end in itertools.pairwise([*corners, corners[0]]):
            view.line(start, end, 0.1, _EDGE)
        view.polygon(corners, look.colour)
    elif look.shape != "blank":
        _draw_shape(view, look)
        _draw_mark(view, look)
    return view.image()


def _draw_shape(view: canvas.Canvas, look: Look) -> None:
    match look.shape:
        case "disc":
            view.disc(_CENTRE, 0.86, look.colour)
        case "ring":
            view.disc(_CENTRE, 0.63, look.colour, thickness=0.22)
        case "cross":
            for y in (-0.48, 0.48):
                view.line((-0.48, y), (0.48, -y), 0.22, look.colour)
        case "hexagon":
            view.polygon([canvas.towards(_CENTRE, k * math.pi / 3, 1.075) for k in range(6)], look.colour)
        case _:
            view.box(_CENTRE, (1.86, 1.86), look.colour, rounding=0.15)


def _draw_mark(view: canvas.Canvas, look: Look) -> None:
    if look.shape in ARROWS:
        angle = ARROWS.index(look.shape) * math.pi / 2
        tip = canvas.towards(_CENTRE, angle, 0.2)
        for turn in (-2.42, 2.42):
            view.line(tip, canvas.towards(tip, angle + turn, 0.53), 0.18, look.ink)
    elif re.fullmatch("-?[0-9]+", look.text):
        view.text(_CENTRE, look.text, min(1.2, 2.6 / len(look.text)), look.ink)
