"""Boards as RGB pictures, and episodes as GIFs."""

import functools
import importlib.util
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.rendering import shades, shapes
from vecsim.rendering.style import Look, Style
from vecsim.storage import atomic

_PIXELS = 384  # along a board's longer side, about
_LINE = (60, 45, 25)
_AXIS, _BELOW, _ABOVE, _NOT_FINITE = (244, 241, 234), (255, 146, 43), (77, 171, 247), (224, 49, 49)
_GAP = 8  # between the players' views
_LAST_FRAME_MS = 2000

_sprite = functools.lru_cache(maxsize=1024)(shapes.sprite)


class Painter:
    """All of a game's pictures have one size, with even sides, as video codecs need."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._cells = _CellPainter(style) if style.kind == "cells" else None

    def paint(self, board: NDArray[Any], player: int) -> NDArray[np.uint8]:
        style = self._style
        if style.has_views(board):
            return _in_a_grid([self.paint(view, viewer) for viewer, view in enumerate(board)])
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
    """A bar for each value, to the left or right of zero."""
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
        self._style = style
        rows, columns = style.shape
        self._size = size = 2 * int(np.clip(_PIXELS // max(rows, columns) // 2, 8, 48))
        # Around the picture lies a rim of one cell, for the sprites' overhang.
        self._margin = size + (size if style.layout == "rhombus" else size // 8)
        bottom, right = self._corner(rows - 1, columns - 1)
        height, width = (2 * math.ceil((far + size + self._margin) / 2) for far in (bottom, right))
        self._ground = np.full((height, width, 3), style.background, np.float32)
        self._draw_layout(rows, columns)

    def paint(self, board: NDArray[Any], player: int) -> NDArray[np.uint8]:
        canvas = self._ground.copy()
        for row, values in enumerate(self._style.cells(board, player)):
            for column, value in enumerate(values):
                self._stamp(canvas, self._style.look(value), row, column)
        return canvas[self._size : -self._size, self._size : -self._size].round().astype(np.uint8)

    def _corner(self, row: int, column: int) -> tuple[int, int]:
        shear, pitch = (0.5, 0.866) if self._style.layout == "rhombus" else (0, 1)
        return self._margin + round(row * pitch * self._size), self._margin + round(
            (column + row * shear) * self._size
        )

    def _stamp(self, canvas: NDArray[np.float32], look: Look, row: int, column: int) -> None:
        through, added = _sprite(look, self._size)
        top, left = (place - self._size // 2 for place in self._corner(row, column))
        patch = canvas[top : top + 2 * self._size, left : left + 2 * self._size]
        patch[...] = patch * through + added

    def _draw_layout(self, rows: int, columns: int) -> None:
        style, ground, half = self._style, self._ground, self._size // 2
        if style.layout == "squares":
            for row, column in itertools.product(range(rows), range(columns)):
                self._stamp(ground, Look("", "tile", style.look(0).colour), row, column)
        elif style.layout == "chequered":
            for row, column in itertools.product(range(rows), range(columns)):
                top, left = self._corner(row, column)
                ground[top : top + self._size, left : left + self._size] = style.ground(row, column)
        elif style.layout == "lines":
            top, left = (place + half for place in self._corner(0, 0))
            bottom, right = (place + half + 1 for place in self._corner(rows - 1, columns - 1))
            ground[top : bottom : self._size, left:right] = _LINE
            ground[top:bottom, left : right : self._size] = _LINE
        elif style.layout == "rhombus":  # the players' edges: a frame that the cells will partly cover
            y, x = np.indices(ground.shape[:2]) - self._margin - half
            row = y / (0.866 * self._size)
            column = x / self._size - row / 2
            past_rows, past_columns = (
                abs(at - (n - 1) / 2) - (n - 1) / 2 for at, n in ((row, rows), (column, columns))
            )
            past = np.maximum(past_rows, past_columns)
            ground[(past > 0.6) & (past < 0.95) & (past == past_rows)] = style.look(1).colour
            ground[(past > 0.6) & (past < 0.95) & (past > past_rows)] = style.look(-1).colour


def require_pillow() -> None:
    if not importlib.util.find_spec("PIL"):
        raise RuntimeError("a GIF needs Pillow: run `pip install pillow`, or use the extra `plot`")


def write_gif(
    paint: Callable[[int], NDArray[np.uint8]], turns: Sequence[int], path: atomic.File, fps: float
) -> None:
    """A frame for each of those turns. The last one stays a while."""
    from PIL import Image

    frames = (Image.fromarray(paint(turn)) for turn in bars.over(turns, "drawing"))
    durations = [1000 / fps] * (len(turns) - 1) + [max(1000 / fps, _LAST_FRAME_MS)]
    with atomic.replacing(path) as file:
        next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
