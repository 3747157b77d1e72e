"""Plays the moves of all the players from a list, as people write one or as a saved game holds it."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from vecsim.terminal.moves import Action
from vecsim.terminal.table import Table

# Moves' numbers, comments and results, as in the records of board games.
_REMARKS = re.compile(r"\{[^}]*\}|(?<!\S)(?:\d+\.+(?!\d(?!-0))|(?:1-0|0-1|1/2-1/2|\*)\s*$)")
_MOST_WORDS = 8  # of a Discrete action's text


def replay(table: Table, moves: Iterable[Any]) -> None:
    """Each is a text or an action."""
    rest, space = list(moves)[::-1], table.sim.spec.action

    def take(player: int) -> Action:
        if isinstance(move := rest.pop(), str):
            return table.moves.read(move, player)
        return np.array(move, space.dtype).reshape(space.shape)

    _play_all(table, rest, take)


def play(table: Table, text: str) -> None:
    """A move may have several words. Where that leaves a doubt, a comma or a new line settles it."""
    phrases = _phrases(table, text)

    def take(player: int) -> Action:
        action, count = _first_move(table, phrases[-1], player)
        phrases[-1:] = [phrases[-1][count:]] if phrases[-1][count:] else []
        return action

    _play_all(table, phrases, take)


def begins(table: Table, text: str) -> bool:
    """Says whether the text begins with a legal move."""
    with contextlib.suppress(ValueError, IndexError):
        return bool(_first_move(table, _phrases(table, text)[-1], table.movers[0]))
    return False


def _phrases(table: Table, text: str) -> list[list[str]]:
    """Gives the words of each, with the first phrase last."""
    if not table.sim.num_actions:
        return [words] if (words := re.sub("[,;]", " ", text).split()) else []
    text = _REMARKS.sub(" ", text)
    if table.coordinates in ("cells", "points"):  # Transcripts run them together, as in f5d6c3.
        text = re.sub(r"(?<=\d)(?=[A-Za-z])", " ", text)
    parts = re.split(r"[,;\n]", text)
    return [words for part in reversed(parts) if (words := part.split())]


def _first_move(table: Table, words: list[str], player: int) -> tuple[Action, int]:
    """Also gives how many words it has."""
    moves = table.moves
    if not table.sim.num_actions:
        count = int(np.prod(table.sim.spec.action.shape))
        return moves.read(" ".join(words[:count]), player), count
    is_whole = " ".join(words).lower() in map(str.lower, moves.choices(player).values())
    for count in [len(words)] if is_whole else range(1, min(len(words), _MOST_WORDS) + 1):
        with contextlib.suppress(ValueError):
            return moves.read(" ".join(words[:count]), player), count
    return moves.read(words[0], player), 1  # which raises


def _play_all(table: Table, rest: list[Any], take: Callable[[int], Action]) -> None:
    """`take` uses up some of `rest`."""
    number = 0
    while rest:
        if table.sim.terminated[0] or table.sim.truncated[0]:
            raise ValueError(f"the game is over after {number:,} of the moves, but more follow")
        actions = {}
        for player in table.movers:
            number += 1
            if not rest:
                raise ValueError(f"all players move at once, so the moves lack one for player {player}")
            try:
                actions[player] = take(player)
            except (ValueError, TypeError, OverflowError) as error:
                raise ValueError(f"move {number:,} of the list: {error}") from None
        table.play(actions)
