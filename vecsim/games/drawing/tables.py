"""A backgammon board, as a picture and as text.

`checkers[player, place]` counts those borne off, on the player's own points 1 to 24, and on the bar.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vecsim.games.drawing import canvas

_WOOD, _CLOTH = (120, 78, 48), (222, 200, 160)
_POINTS, _CHECKERS = ((176, 88, 64), (110, 132, 104)), ((27, 27, 31), (250, 250, 250))
_LETTERS = "XO"
_STACK = 5  # checkers, which fill a point
_PIPS = {1: [(0, 0)], 2: [(-1, -1), (1, 1)], 4: [(-1, 1), (1, -1)], 6: [(-1, 0), (1, 0)]}


def picture(checkers: NDArray[np.int8], mover: int, dice: Sequence[int]) -> canvas.Picture:
    """Player 0 is dark, and bears off at the bottom right."""
    view = canvas.Canvas(x=(-7, 8.5), y=(-6, 6), width=496, background=_WOOD)
    for x, width in ((-3.5, 6), (3.5, 6), (7.5, 1.1)):
        view.box((x, 0), (width, 11), _CLOTH)
    for point in range(1, 25):
        x, side = _spot(point)
        view.polygon([(x - 0.48, 5.5 * side), (x + 0.48, 5.5 * side), (x, 0.7 * side)], _POINTS[point % 2])
    for player, (off, *points, bar) in enumerate(checkers.tolist()):
        side = 1 if player else -1
        for point, count in enumerate(points, 1):
            x, row = _spot(25 - point if player else point)
            _draw_stack(view, x, 5 * row, -row, count, player)
        _draw_stack(view, 0, -side, -side, bar, player)
        for borne in range(off):
            view.box((7.5, side * (5.3 - 0.34 * borne)), (0.94, 0.28), _CHECKERS[player], 0.08)
    for x, die in zip((2.9, 4.1), dice, strict=True):
        view.box((x, 0), (0.9, 0.9), _CHECKERS[mover], 0.15)
        spots = [spot for least, some in _PIPS.items() if die >= least > 1 for spot in some]
        for across, up in spots + _PIPS[1] * (die % 2):
            view.disc((x + 0.24 * across, 0.24 * up), 0.08, _CHECKERS[1 - mover])
    return view.pixels


def text(checkers: NDArray[np.int8], mover: int, dice: Sequence[int]) -> str:
    """The points have the mover's numbers."""
    own, other = checkers[mover].tolist(), checkers[1 - mover].tolist()

    def shown(point: int) -> str:
        count, player = (own[point], mover) if own[point] else (other[25 - point], 1 - mover)
        return f"{count}{_LETTERS[player]}" if count else "."

    def line(cells: Sequence[object]) -> str:
        return " |".join("".join(f"{cell:>4}" for cell in half) for half in (cells[:6], cells[6:]))

    top, bottom = range(13, 25), range(12, 0, -1)
    lines = [line(top), line([*map(shown, top)]), "", line([*map(shown, bottom)]), line(bottom)]
    lines += [f"{_LETTERS[p]}: {row[25]} on the bar, {row[0]} off" for p, row in enumerate(checkers.tolist())]
    return "\n".join([*lines, f"{_LETTERS[mover]} to play {dice[0]} and {dice[1]}"])


def _spot(point: int) -> tuple[int, int]:
    """Returns the x of one of player 0's points, and 1 at the top or -1 at the bottom."""
    column = point - 13 if point > 12 else 12 - point
    return column - 6 + (column >= 6), 1 if point > 12 else -1


def _draw_stack(view: canvas.Canvas, x: float, y: float, direction: int, count: int, player: int) -> None:
    pitch = 0.94 * min(1, (_STACK - 1) / max(count - 1, 1))
    for place in range(count):
        centre = (x, y + direction * pitch * place)
        view.disc(centre, 0.47, canvas.SLATE)
        view.disc(centre, 0.42, _CHECKERS[player])
