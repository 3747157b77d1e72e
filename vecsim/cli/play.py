"""`vecsim play`."""

import argparse
import functools
import secrets
import string

import numpy as np

from vecsim.cli import common, policies
from vecsim.compiler import headers
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text, wants_colour


def add_commands(commands: common.Commands) -> None:
    parser = common.add_command(commands, "play", "play a game yourself, in the terminal", _play)
    common.add_game_arguments(parser)
    parser.add_argument("--opponent", help=f"{policies.HELP} (default: a built-in search)")
    parser.add_argument("--seat", type=int, choices=(0, 1), default=0, help="0 (default) moves first")
    parser.add_argument("--seed", type=int, default=secrets.randbits(63), help="(default: a new one)")


def _play(chosen: argparse.Namespace) -> None:
    game = headers.find_game(chosen.game, dict(chosen.options))
    start = functools.partial(Simulator, game, 1, device="cpu", seed=chosen.seed, autoreset="disabled")
    if chosen.opponent:
        sim = start(opponent=policies.parse(chosen.opponent, game, chosen), seat=chosen.seat)
    elif (sim := start()).num_players == 2:
        sim = start(opponent=_default_opponent(game), seat=chosen.seat)
    view = _View(sim)
    print(view.introduction())
    while not (sim.terminated[0] or sim.truncated[0]):
        print(f"\n{view.board()}", end="")
        if (action := _ask(view.names, sim.legal[0].tolist())) is None:
            print("stopped")
            return
        sim.step([action])
    verdict = (
        ("a draw", "you win", "you lose")[np.sign(sim.scores[0])] if sim.num_players == 2 else "game over"
    )
    print(f"\n{view.board()}{verdict}")


def _default_opponent(game: headers.Header) -> Policy:
    candidates = map(Policy, headers.built_in(headers.POLICIES))
    return next(policy for policy in candidates if "default_opponent" in policy.header(game).hints)


def _ask(names: list[str], legal: list[bool]) -> int | None:
    """None if the player quits."""
    choices = {_plain(name): action for action, name in enumerate(names) if legal[action]}
    while True:
        try:
            typed = _plain(input("your move: "))
        except EOFError:
            return None
        if typed == "quit":
            return None
        if typed in choices:
            return choices[typed]
        print(f"{typed!r} is not a legal move; choose from {' '.join(choices)}, or quit")


def _plain(move: str) -> str:
    return "".join(move.lower().split())


class _View:
    """The board with its coordinates, and what to type for each action."""

    def __init__(self, sim: Simulator) -> None:
        self._sim, self._style = sim, Style(sim)
        (rows, columns), actions = self._style.shape, sim.num_actions
        self._columns = (
            list(string.ascii_lowercase[:columns])
            if columns <= 26
            else [str(column + 1) for column in range(columns)]
        )
        joint = "" if columns <= 26 else ","
        self.names = [str(action) for action in range(actions)]
        self._has_columns = self._has_rows = False
        if len(names := sim.header.hints.get("action_names", [])) == actions:
            self.names = [str(name) for name in names]
        elif rows > 1 and actions - rows * columns in (0, 1):
            cells = [f"{column}{joint}{row + 1}" for row in range(rows) for column in self._columns]
            self.names, self._has_columns, self._has_rows = [*cells, "pass"][:actions], True, True
        elif rows > 1 and actions == columns:
            self.names, self._has_columns = self._columns, True

    def introduction(self) -> str:
        sim, names = self._sim, self.names
        stone = self._style.look(-1 if sim.players[0] else 1).text
        side = f"You are {stone}. " if sim.spec.is_signed else ""
        moves = ", ".join(names) if len(names) <= 8 else f"{names[0]}, {names[1]} ... {names[-1]}"
        return f"{side}Type a move ({moves}), or quit."

    def board(self) -> str:
        sim, style = self._sim, self._style
        lines = as_text(style, sim.boards[0], sim.players[0], wants_colour()).splitlines()
        if self._has_rows:
            lines = [f"{row + 1:2} {line}" for row, line in enumerate(lines)]
        if self._has_columns:
            heads = (column[-1].rjust(style.text_width) for column in self._columns)
            lines.insert(0, " " * 3 * self._has_rows + " ".join(heads))
        if sim.num_players == 1:
            lines.append(f"score {sim.scores[0]:,}")
        return "\n".join(lines) + "\n"
