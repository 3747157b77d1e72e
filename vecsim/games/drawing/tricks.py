"""A game of tricks for four, as one player sees it. A card is its name, such as "QS"."""

from collections.abc import Mapping, Sequence

from vecsim.games.drawing import canvas

_FELT = (46, 112, 84)
_SEATS = ((0, -1), (-1, 0), (0, 1), (1, 0))  # from the viewer, clockwise


def text(viewer: int, hand: Sequence[str], trick: Mapping[int, str], points: Sequence[int]) -> str:
    """`trick` has each seat's card, in the order of play."""

    def who(seat: int) -> str:
        return "you" if seat == viewer else f"player {seat}"

    return "\n".join(
        [
            "points: " + ", ".join(f"{who(seat)} {taken}" for seat, taken in enumerate(points)),
            "trick:  " + (", ".join(f"{card} from {who(seat)}" for seat, card in trick.items()) or "none"),
            "hand:   " + (" ".join(hand) or "none"),
        ]
    )


def picture(
    viewer: int, hand: Sequence[str], trick: Mapping[int, str], points: Sequence[int]
) -> canvas.Picture:
    view = canvas.Canvas(x=(-5, 5), y=(-4.6, 3.2), width=480, background=_FELT)
    for seat, taken in enumerate(points):
        x, y = _SEATS[(seat - viewer) % 4]
        view.disc((2.8 * x, 2.2 * y + 0.3), 0.4, canvas.INK)
        view.text((2.8 * x, 2.2 * y + 0.3), str(taken), 0.45, canvas.PAPER)
        if seat in trick:
            _draw_card(view, 1.2 * x, 0.85 * y + 0.3, trick[seat])
    for place, card in enumerate(hand):
        _draw_card(view, 0.74 * (place - (len(hand) - 1) / 2), -3.5, card)
    return view.pixels


def _draw_card(view: canvas.Canvas, x: float, y: float, card: str) -> None:
    rank, suit = card[0], card[1]
    colour = canvas.RED if suit in "DH" else canvas.INK
    view.box((x, y), (0.68, 1.3), canvas.PAPER, rounding=0.08)
    view.text((x, y + 0.3), rank.replace("T", "10"), 0.46, colour)
    y -= 0.3
    if suit == "D":
        view.polygon([(x - 0.17, y), (x, y + 0.24), (x + 0.17, y), (x, y - 0.24)], colour)
        return
    up = -1 if suit == "H" else 1  # A spade is a heart upside down, with a stem.
    for side in (-1, 1):
        view.disc((x + 0.105 * side, y - 0.05 * up), 0.105, colour)
    if suit == "C":
        view.disc((x, y + 0.11), 0.105, colour)
    else:
        view.polygon([(x - 0.2, y), (x, y + 0.25 * up), (x + 0.2, y), (x, y - 0.08 * up)], colour)
    if suit != "H":
        view.polygon([(x, y + 0.05), (x + 0.07, y - 0.26), (x - 0.07, y - 0.26)], colour)
