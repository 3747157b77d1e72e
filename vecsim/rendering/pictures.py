"""Boards as RGB pictures, and episodes as GIFs."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.rendering import shades, shapes
from vecsim.rendering.style import Look, Style
from vecsim.storage import atomic

if TYPE_CHECKING:
    from PIL import Image

_PIXELS = 384  # along a board's longer side, about
_LINE = (60, 45, 25)
_AXIS, _BELOW, _ABOVE, _NOT_FINITE = (244, 241, 234), (255, 146, 43), (77, 171, 247), (224, 49, 49)
_GAP = 8  # between the players' views
_LAST_FRAME_MS = 2000


class Painter:
    """All of a game's pictures have one size, with even sides, as video codecs need."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._cells = _CellPainter(style) if style.kind == "cells" else None

    def paint(self, board: NDArray[Any], player: int) -> NDArray[np.uint8]:
        style = self._style
        if style.has_views(board):
            return _in_a_grid([self.paint(view, viewer) for viewer, view in enumerate(board)])
        if style.parts:
            board = np.concatenate([part.in_bytes(board) for part in style.parts], axis=None, dtype=float)
        if self._cells:
            return self._cells.paint(board, player)
        return _paint_pixels(style, board) if style.kind == "pixels" else _paint_bars(style, board)


def _in_a_grid(pictures: list[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """They follow each other along their shorter side, in lines that make about a square."""
    height, width = (side + _GAP for side in pictures[0].shape[:2])
    columns = int(np.clip(round(math.sqrt(len(pictures) * height / width)), 1, len(pictures)))
    canvas = np.full((-(-len(pictures) // columns) * height, columns * width, 3), _AXIS, np.uint8)
    for place, picture in enumerate(pictures):
        top, left = place // columns * height, place % columns * width
        canvas[top : top + height - _GAP, left : left + width - _GAP] = picture
    return canvas[:-_GAP, :-_GAP]


def _paint_pixels(style: Style, board: NDArray[Any]) -> NDArray[np.uint8]:
    pixels = (255 * shades.pixels(style.values, board)).round().astype(np.uint8)
    zoom = max(_PIXELS // max(pixels.shape) // 2 * 2, 2)
    return pixels.repeat(zoom, axis=0).repeat(zoom, axis=1).repeat(3 // pixels.shape[2], axis=2)


def _paint_bars(style: Style, board: NDArray[Any]) -> NDArray[np.uint8]:
    """Each value gets a bar, to the left or right of zero."""
    lengths, middle = shades.bar_lengths(style.values, board), _PIXELS // 2
    pitch = 2 * int(np.clip(middle // len(lengths), 1, 24))
    canvas = np.full((pitch * len(lengths), _PIXELS, 3), style.background, np.uint8)
    for place, (length, is_finite) in enumerate(zip(lengths, np.isfinite(board).ravel(), strict=True)):
        band = canvas[place * pitch + pitch // 8 : (place + 1) * pitch - pitch // 8]
        if is_finite:
            left, right = sorted((middle, middle + round(length * middle)))
            band[:, left:right] = _BELOW if length < 0 else _ABOVE
        else:
            band[...] = _NOT_FINITE
    canvas[:, middle] = _AXIS
    return canvas


class _CellPainter:
    def __init__(self, style: Style) -> None:
        from PIL import Image

        self._style = style
        rows, columns = style.shape
        self._size = size = 2 * int(np.clip(_PIXELS // max(rows, columns) // 2, 8, 48))
        self._margin = size if style.layout == "rhombus" else size // 8
        last = self._corner(rows - 1, columns - 1)
        width, height = (2 * math.ceil((far + size + self._margin) / 2) for far in last)
        self._ground = Image.new("RGB", (width, height), style.background)
        self._draw_layout(rows, columns)

    def paint(self, board: NDArray[Any], player: int) -> NDArray[np.uint8]:
        image = self._ground.copy()
        for row, values in enumerate(self._style.cells(board, player)):
            for column, value in enumerate(values):
                self._stamp(image, self._style.look(value), row, column)
        return np.array(image)

    def _corner(self, row: float, column: float) -> tuple[int, int]:
        """Returns x and y of a cell's top left corner."""
        shear, pitch = (0.5, 0.866) if self._style.layout == "rhombus" else (0, 1)
        x, y = column + row * shear, row * pitch
        return self._margin + round(x * self._size), self._margin + round(y * self._size)

    def _centre(self, row: float, column: float) -> tuple[int, int]:
        x, y = self._corner(row, column)
        return x + self._size // 2, y + self._size // 2

    def _stamp(self, image: "Image.Image", look: Look, row: int, column: int) -> None:
        sprite, (x, y) = shapes.sprite(look, self._size), self._centre(row, column)
        image.paste(sprite, (x - self._size, y - self._size), sprite)

    def _draw_layout(self, rows: int, columns: int) -> None:
        from PIL import ImageDraw

        style, draw = self._style, ImageDraw.Draw(self._ground)
        for row, column in itertools.product(range(rows), range(columns)):
            if style.layout == "squares":
                self._stamp(self._ground, Look("", "tile", style.look(0).colour), row, column)
            elif style.layout == "chequered":
                x, y = self._corner(row, column)
                draw.rectangle((x, y, x + self._size - 1, y + self._size - 1), style.ground(row, column))
        if style.layout == "lines":
            for row in range(rows):
                draw.line([self._centre(row, 0), self._centre(row, columns - 1)], _LINE)
            for column in range(columns):
                draw.line([self._centre(0, column), self._centre(rows - 1, column)], _LINE)
        elif style.layout == "rhombus":  # the players' edges make a frame, which the cells will partly cover
            inner, outer = (
                [self._centre(y, x) for y in (-past, rows - 1 + past) for x in (-past, columns - 1 + past)]
                for past in (0.6, 0.95)
            )
            for a, b, value in ((0, 1, 1), (2, 3, 1), (0, 2, -1), (1, 3, -1)):
                draw.polygon([inner[a], inner[b], outer[b], outer[a]], style.look(value).colour)


def write_gif(
    paint: Callable[[int], NDArray[np.uint8]], turns: Sequence[int], path: atomic.File, fps: float
) -> None:
    """Each of those turns is a frame. The last one stays a while."""
    from PIL import Image

    frames = (Image.fromarray(paint(turn)) for turn in bars.over(turns, "drawing"))
    durations = [1000 / fps] * (len(turns) - 1) + [max(1000 / fps, _LAST_FRAME_MS)]
    with atomic.replacing(path) as file:
        next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
