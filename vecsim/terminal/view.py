"""The game as the person at the table may see it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.positions import coordinates
from vecsim.rendering import scenes
from vecsim.rendering.text import as_text, wants_colour
from vecsim.stats.wording import describe_scores
from vecsim.terminal.table import Table


class View:
    def __init__(self, table: Table) -> None:
        self._table, self._sim, self._style = table, table.sim, table.style
        self._write = scenes.writer(table.sim, is_private=table.sim.spec.hidden_information)

    def name(self, player: int) -> str:
        """A player with one kind of stone is called by that."""
        pieces = self._pieces(player)
        return pieces[0] if len(pieces) == 1 and not pieces[0][-1:].isdigit() else f"player {player}"

    def introduction(self) -> str:
        seat = self._table.seat
        if self._sim.num_players == 1:
            return ""
        if not (pieces := self._pieces(seat)):
            return f"You are player {seat}. "
        if any(piece[-1:].isdigit() for piece in pieces):
            return f"You are player {seat}, with the {('positive', 'negative')[seat]} numbers. "
        return f"You are {' '.join(pieces)}. "

    def board(self) -> str:
        table = self._table
        lines = (
            self._write(self._sim.instances([0])[0], table.seat).splitlines()
            if self._write
            else self._drawn()
        )
        if not table.is_zero_sum:
            if table.is_over and self._sim.num_players > 1:
                lines.append(f"the players' {describe_scores(self._sim.scores[0])}")
            lines.append(describe_scores(table.score_of(table.seat)))
        return "".join(f"{line}\n" for line in lines)

    def glimpse(self) -> Hashable:
        """Gives all that the person can tell of the game as it stands."""
        seen = self._observation()
        return self.board(), seen and seen[0].tobytes(), self._table.mover

    def verdict(self) -> str:
        score = self._table.score_of(self._table.seat)
        if not self._table.is_zero_sum or np.isnan(score):
            return "game over"
        margin = f"{describe_scores(score)}\n" * (abs(score) not in (0, 1))
        return margin + ("a draw", "you win", "you lose")[int(np.sign(score))]

    def _pieces(self, player: int) -> list[str]:
        """Gives their looks, if the two players' pieces are drawn by their signs."""
        if self._write or self._sim.spec.simultaneous or not self._sim.spec.is_signed:
            return []
        values = range(1, min(self._sim.cell_values[-1], 127) + 1)
        return [self._style.look(-value if player else value).text for value in values]

    def _drawn(self) -> list[str]:
        if (seen := self._observation()) is None:
            return []
        lines = as_text(self._style, *seen, wants_colour()).splitlines()
        kind = self._table.coordinates or ("squares" if self._style.layout == "chequered" else None)
        if not kind or self._style.kind != "cells":
            return lines
        columns, rows = coordinates.axes(kind, self._style.shape)
        if rows:
            lines = [f"{row:>2} {line}" for row, line in zip(rows, lines, strict=True)]
        width, height = self._style.text_width(seen[0]), len(columns[-1])
        letters = zip(*(column.rjust(height) for column in columns), strict=True)  # A long name reads down.
        return [
            *("   " * bool(rows) + " ".join(each.rjust(width) for each in line) for line in letters),
            *lines,
        ]

    def _observation(self) -> tuple[NDArray[Any], int] | None:
        """Gives an observation and whose it is. At the end, the arrays may hold another player's."""
        sim, spec, seat, mover = self._sim, self._sim.spec, self._table.seat, self._table.mover
        if spec.views:
            return sim.own_boards()[0, seat], seat
        if mover == seat or (not spec.hidden_information and (spec.is_signed or not spec.has_views)):
            return sim.own_boards()[0], mover
        if not spec.has_views:
            return None
        views = sim.backend.zeros_like(spec.outputs(1)["boards"])
        sim.batch.games.observe(seat, views)
        return sim.backend.to_host(views)[0], seat
