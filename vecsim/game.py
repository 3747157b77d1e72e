"""The base of a game that is written in Python. It adds no behaviour: docs/your-own-game.md has the rules."""

from collections.abc import Sequence
from typing import Any

from gymnasium import Space


class Game:
    """Define `reset(random)`, `step(action, random)` and `observe()`, and set the two spaces in `__init__`.

    `legal()`, `mover()`, `measures()` and `render()` are optional.
    """

    observation_space: Space[Any]  # of one player
    action_space: Space[Any]
    parameters: Sequence[str] = ()  # attributes that may change between steps, and differ between games
    players = 1
    simultaneous = False  # all players move at once
    hidden = False  # the state holds more than a player may know
    max_turns: int | None = None
    illegal_penalty: float = 1  # for whoever plays an illegal action, among several players
    symmetries: Sequence[Any] = ()  # of the board, as in docs/positions.md
    action_kind = "cells"  # or "columns" or "directions": what the symmetries take the actions for
    version = 1  # of the rules: a snapshot opens only with the version that saved it
