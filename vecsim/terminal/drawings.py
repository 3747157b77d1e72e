"""Reads a board that is drawn in the game's looks, as `play` shows it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.positions import coordinates
from vecsim.terminal.table import Table


def read(table: Table, text: str) -> NDArray[Any] | None:
    """Gives the cells as player 0 sees them, or None if the text is no drawing. `/` may end a row."""
    style, values = table.style, table.sim.cell_values
    if style.kind != "cells" or len(values) > 256:
        return None
    looks = {style.look(value).text: value for value in values}
    looks = {look.swapcase(): value for look, value in looks.items()} | looks
    columns, labels = coordinates.axes(table.coordinates or "columns", style.shape)
    lines = [words for line in re.split(r"[/\n]", text) if (words := line.split()) and words != columns]
    if [words[0] for words in lines] == labels and all(len(words) > 1 for words in lines):
        lines = [words[1:] for words in lines]
    rows = [list(words[0]) if len(words) == 1 else words for words in lines if words[0] != "score"]
    cells = [cell for row in rows for cell in row]
    if len(rows) < 2 or 2 * sum(cell in looks for cell in cells) <= len(cells):
        return None
    if [len(row) for row in rows] != [style.shape[1]] * style.shape[0] or not looks.keys() >= set(cells):
        height, width = style.shape
        usual = " ".join(dict.fromkeys(style.look(value).text for value in values))
        raise ValueError(f"a drawn board needs {height} rows of {width} cells, each one of: {usual}")
    return np.reshape([looks[cell] for cell in cells], table.sim.spec.shape)


def begin_at(table: Table, board: NDArray[Any], seat: int | None) -> None:
    """The person is to move if the game allows that. Otherwise the game works out who is, from the stones."""
    if not table.sim.spec.is_signed:
        return table.begin_at({"boards": board})
    views = (board, -board)  # A position is seen from the mover's side.
    stated: list[tuple[int, dict[str, Any]]] = [
        (player, {"boards": views[player], "players": player}) for player in (0, 1)
    ]
    implied: list[tuple[int, dict[str, Any]]] = [(player, {"boards": views[player]}) for player in (1, 0)]
    refusals = []
    for player, fields in (*(each for each in stated if each[0] == seat), *implied, *stated):
        try:
            table.begin_at(fields)
        except ValueError as error:
            refusals.append(error)
        else:
            if table.mover == player:
                return None
    raise refusals[0]
