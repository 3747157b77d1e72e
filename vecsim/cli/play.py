"""`vecsim play`."""

import argparse
import contextlib
import functools
import secrets
import string
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.cli import common, parameters, policies
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy
from vecsim.engine.positions import notation
from vecsim.engine.simulator import Simulator
from vecsim.rendering import scenes
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text, wants_colour
from vecsim.spec import Spec, Values
from vecsim.stats.wording import describe_scores


def add_commands(commands: common.Commands) -> None:
    parser = common.add_command(commands, "play", "play a game yourself, in the terminal", _play)
    common.add_game_arguments(parser)
    parser.add_argument(
        "--opponent", help=f"{policies.HELP} (default: a built-in search if one suits, or random)"
    )
    parser.add_argument("--seat", type=int, default=0, help="which player you are; 0 (default) moves first")
    common.add_play_arguments(parser, with_policy=False)
    parser.add_argument("--device", default="cpu", help="cpu (default), auto, cuda or cuda:N")
    parser.add_argument("--seed", type=int, default=secrets.randbits(63), help="(default: a new one)")


def _play(chosen: argparse.Namespace) -> None:
    game = policies.game_of(chosen)
    values = parameters.given(chosen, game)
    keywords = {name: getattr(chosen, name) for name in ("seed", "device", "threads", "max_turns")}
    start = functools.partial(
        Simulator, game, 1, array="numpy", parameters=values, autoreset="disabled", **keywords
    )
    if chosen.opponent:
        sim = start(opponent=policies.parse(chosen.opponent, game, chosen), seat=chosen.seat)
    elif (sim := start()).num_players > 1:
        sim = start(opponent=_default_opponent(game, sim.spec), seat=chosen.seat)
    view = _View(sim)
    print(view.introduction())
    while not (sim.terminated[0] or sim.truncated[0]):
        print(f"\n{view.board()}", end="")
        if (action := _ask(view.action_of)) is None:
            print("stopped")
            return
        sim.step(sim.spec.action.as_actions(action[None]))
    verdict = "game over"
    if _is_zero_sum(sim.spec) and not np.isnan(score := sim.scores[0]):
        verdict = ("a draw", "you win", "you lose")[int(np.sign(score))]
    print(f"\n{view.board()}{verdict}")


def _is_zero_sum(spec: Spec) -> bool:
    return spec.players == 2 and not spec.has_reward_each


def _default_opponent(game: headers.Header, spec: Spec) -> Policy:
    if not (_is_zero_sum(spec) and spec.actions) or spec.hidden_information:  # as a search needs
        return Policy("random")
    candidates = map(Policy, headers.built_in(headers.POLICIES))
    return next(policy for policy in candidates if "default_opponent" in policy.header(game).hints)


def _ask(action_of: Callable[[str], NDArray[Any]]) -> NDArray[Any] | None:
    """Returns None if the player quits."""
    while True:
        try:
            typed = input("your move: ")
        except EOFError:
            return None
        if notation.plain(typed) == "quit":
            return None
        try:
            return action_of(typed)
        except ValueError as error:
            print(f"{error}, or quit")


def _describe(action: Values) -> str:
    ranges = [f"{low:g} to {high:g}" for low, high in zip(action.low.flat, action.high.flat, strict=True)]
    kind = ("number" if action.is_box else "integer") + "s" * (len(ranges) > 1)
    return f"{len(ranges)} {kind}: {ranges[0] if len(set(ranges)) == 1 else ', '.join(ranges)}"


def _numbers_of(typed: str, action: Values) -> NDArray[Any]:
    with contextlib.suppress(ValueError, ArithmeticError), np.errstate(over="raise"):
        numbers = np.array(typed.replace(",", " ").split(), action.dtype).reshape(action.shape)
        if ((action.low <= numbers) & (numbers <= action.high)).all():
            return numbers
    raise ValueError(f"{typed.strip()!r} is not a legal move; type {_describe(action)}")


class _View:
    """Shows the board with its coordinates, and knows what to type for each action."""

    def __init__(self, sim: Simulator) -> None:
        self._sim, self._style = sim, Style(sim)
        (rows, columns), actions = self._style.shape, sim.num_actions
        self._columns = (
            list(string.ascii_lowercase[:columns])
            if columns <= 26
            else [str(column + 1) for column in range(columns)]
        )
        joint = "" if columns <= 26 else ","
        self.names = [str(name) for name in notation.fixed_names(sim.batch)]
        self._has_notation = sim.batch.config.game.has_notation
        self._rows = [row + 1 for row in range(rows)]
        self._has_columns = self._has_rows = False
        # `render` has the whole state, with what a player may not know.
        self._write = None if sim.spec.hidden_information else scenes.writer(sim)
        is_grid = rows > 1 and self._style.kind == "cells" and not self._write
        is_numbered = self.names == [str(action) for action in range(actions)] and not self._has_notation
        if is_grid and self._style.layout == "chequered":  # whose ranks count from the bottom
            self._rows.reverse()
            self._has_columns = self._has_rows = True
        elif is_grid and is_numbered and actions - rows * columns in (0, 1):
            cells = [f"{column}{joint}{row + 1}" for row in range(rows) for column in self._columns]
            self.names, self._has_columns, self._has_rows = [*cells, "pass"][:actions], True, True
        elif is_grid and is_numbered and actions == columns:
            self.names, self._has_columns = self._columns, True

    def action_of(self, typed: str) -> NDArray[Any]:
        sim = self._sim
        if not self.names:
            return _numbers_of(typed, sim.spec.action)
        return np.array(notation.find(typed, self._choices()))

    def _choices(self) -> dict[int, str]:
        if self._has_notation:
            return notation.choices(self._sim.batch)[0]
        first, legal = self._sim.spec.action.first, np.flatnonzero(self._sim.legal[0]).tolist()
        return {first + place: self.names[place] for place in legal}

    def introduction(self) -> str:
        sim, names = self._sim, self.names
        stone = self._style.look(-1 if sim.players[0] else 1).text
        side = f"You are {stone}. " if sim.spec.is_signed else ""
        if sim.spec.is_signed and len(sim.cell_values) > 3:
            looks = [
                self._style.look(-value if sim.players[0] else value)
                for value in sim.cell_values
                if value > 0
            ]
            side = f"You are {' '.join(look.text for look in looks)}. "
        if sim.spec.has_reward_each:
            side = f"You are player {sim.players[0]}. "
        moves = ", ".join(names) if len(names) <= 8 else f"{names[0]}, {names[1]} ... {names[-1]}"
        if self._has_notation:
            moves = f"such as {next(iter(self._choices().values()), '')}"
        return f"{side}Type a move ({moves or _describe(sim.spec.action)}), or quit."

    def board(self) -> str:
        sim, style = self._sim, self._style
        if self._write:
            lines = self._write(sim.instances([0])[0]).splitlines()
        else:
            lines = as_text(style, sim.own_boards()[0], sim.players[0], wants_colour()).splitlines()
        if self._has_rows:
            lines = [f"{row:2} {line}" for row, line in zip(self._rows, lines, strict=True)]
        if self._has_columns:
            width = style.text_width(sim.boards[0])
            heads = (column[-1].rjust(width) for column in self._columns)
            lines.insert(0, " " * 3 * self._has_rows + " ".join(heads))
        if not _is_zero_sum(sim.spec):
            lines.append(describe_scores(sim.scores[0]))
        return "\n".join(lines) + "\n"
