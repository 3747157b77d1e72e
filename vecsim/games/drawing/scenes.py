"""Pictures that several games share."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from vecsim.games.drawing import canvas

Card = tuple[int, int]  # the rank, of jack, queen and king, and the suit, black or red

_FELT, _RAIL = (46, 112, 84), (34, 84, 64)
_HOOK = [canvas.towards((0, -0.45), angle, 0.55) for angle in np.linspace(0.5 * math.pi, 1.5 * math.pi, 9)]
_OVAL = [(0.7 * math.sin(angle), math.cos(angle)) for angle in np.linspace(0, math.tau, 25)]
# The strokes of J, Q and K.
_LETTERS: list[list[Sequence[canvas.Point]]] = [
    [[(0.55, 1), *_HOOK]],
    [_OVAL, [(0.15, -0.45), (0.8, -1.1)]],
    [[(-0.55, 1), (-0.55, -1)], [(0.6, 1), (-0.55, -0.25)], [(-0.15, 0.15), (0.65, -1)]],
]


def valley(car: float, goal: float, colour: canvas.Colour) -> canvas.Picture:
    """A car and a flag, on ground whose slope goes with cos(3x)."""
    view = canvas.Canvas(x=(-1.32, 0.72), y=(-0.48, 0.54), width=480)
    foot = 0.3 * math.sin(3 * goal)
    view.box((goal + 0.05, foot + 0.15), (0.1, 0.06), canvas.RED)
    view.line((goal, foot), (goal, foot + 0.18), 0.012, canvas.INK)
    view.fill(lambda x, y: (y - 0.3 * np.sin(3 * x)) / np.hypot(1, 0.9 * np.cos(3 * x)), canvas.GREEN)
    tilt = -math.atan(0.9 * math.cos(3 * car))

    def on_car(forwards: float, up: float) -> canvas.Point:
        return canvas.towards(
            canvas.towards((car, 0.3 * math.sin(3 * car)), tilt, up), tilt + math.pi / 2, forwards
        )

    view.line(on_car(-0.06, 0.055), on_car(0.06, 0.055), 0.055, colour)
    view.line(on_car(-0.03, 0.085), on_car(0.01, 0.085), 0.065, colour)
    for wheel in (-0.048, 0.048):
        view.disc(on_car(wheel, 0.024), 0.024, canvas.INK)
    return view.pixels


def card_table(
    viewer: int, own: Card, stakes: Sequence[int], public: Sequence[Card | None] = ()
) -> canvas.Picture:
    """Player 0 sits on the left and player 1 on the right, above their chips. A card of None is face down."""
    view = canvas.Canvas(x=(-3, 3), y=(-2, 2), width=420)
    view.box((0, 0), (5.8, 3.8), _RAIL, rounding=0.8)
    view.box((0, 0), (5.5, 3.5), _FELT, rounding=0.65)
    for player, x in enumerate((-1.6, 1.6)):
        _draw_card(view, x, own if player == viewer else None)
        for chip in range(stakes[player]):
            row, column = divmod(chip, 5)
            place = (x + 0.32 * (column - (min(stakes[player] - 5 * row, 5) - 1) / 2), -0.7 - 0.32 * row)
            view.disc(place, 0.14, canvas.PAPER)
            view.disc(place, 0.11, canvas.ORANGE)
    for i, card in enumerate(public):
        _draw_card(view, 1.2 * (i - (len(public) - 1) / 2), card)
    return view.pixels


def _draw_card(view: canvas.Canvas, x: float, card: Card | None) -> None:
    view.box((x, 0.5), (1.1, 1.55), canvas.PAPER, rounding=0.12)
    if card is None:
        view.box((x, 0.5), (0.94, 1.39), canvas.BLUE, rounding=0.06)
        view.fill(lambda x, y: 0.8 * np.abs(x) + 0.6 * np.abs(y) - 0.2, canvas.SKY, (x, 0.5), 0.4)
        return
    rank, suit = card
    for stroke in _LETTERS[rank]:
        points = 0.36 * np.array(stroke) + (x, 0.5)
        for start, end in itertools.pairwise(points):
            view.line(start, end, 0.1, canvas.RED if suit else canvas.INK)
