"""Pictures and texts that several games share."""

import math
from collections.abc import Sequence

import numpy as np

from vecsim.games.drawing import canvas

Card = tuple[int, int]  # the rank, of jack, queen and king, and the suit, black or red

_RANKS = "JQK"
_FELT, _RAIL = (46, 112, 84), (34, 84, 64)


def valley(car: float, goal: float, colour: canvas.Colour) -> canvas.Picture:
    """Draws a car and a flag, on ground whose slope goes with cos(3x)."""
    view = canvas.Canvas(x=(-1.32, 0.72), y=(-0.48, 0.54), width=480)
    foot = 0.3 * math.sin(3 * goal)
    view.box((goal + 0.05, foot + 0.15), (0.1, 0.06), canvas.RED)
    view.line((goal, foot), (goal, foot + 0.18), 0.012, canvas.INK)
    ground = [(x, 0.3 * math.sin(3 * x)) for x in np.linspace(-1.32, 0.72, 120)]
    view.polygon([*ground, (0.72, -0.48), (-1.32, -0.48)], canvas.GREEN)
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


def card_lines(
    viewer: int, ranks: Sequence[int | None], stakes: Sequence[int], public: Sequence[int | None] = ()
) -> str:
    """Writes each player's card and chips. A rank of None is face down."""

    def card(rank: int | None) -> str:
        return f"[{'?' if rank is None else _RANKS[rank]}]"

    lines = [
        f"{'you' if player == viewer else f'player {player}':9}{card(rank)}  {stake} in the pot"
        for player, (rank, stake) in enumerate(zip(ranks, stakes, strict=True))
    ]
    return "\n".join([*lines, *(f"{'public':9}{card(rank)}" for rank in public)])


def _draw_card(view: canvas.Canvas, x: float, card: Card | None) -> None:
    view.box((x, 0.5), (1.1, 1.55), canvas.PAPER, rounding=0.12)
    if card is None:
        view.box((x, 0.5), (0.94, 1.39), canvas.BLUE, rounding=0.06)
        view.polygon([(x - 0.25, 0.5), (x, 0.83), (x + 0.25, 0.5), (x, 0.17)], canvas.SKY)
    else:
        rank, suit = card
        view.text((x, 0.5), _RANKS[rank], 1.05, canvas.RED if suit else canvas.INK)
