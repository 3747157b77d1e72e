"""The base of a game that is written in Python. It adds no behaviour: docs/your-own-game.md has the rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

# A built-in game's `flaws` maps each reason for refusing a position to where it holds, with a row for each.
Flaws = dict[str, NDArray[np.bool_]]


class Game:
    """A game in Python extends this class. It adds no behaviour, so an instance also runs as plain Python.

    Define `reset(random)`, `step(action, random)` and `observe()`, and set the two spaces in `__init__`.
    `legal()`, `mover()`, `measures()`, `render()` and `action_text(action)` are optional. With hidden
    information, `resample(player, random)` redraws all that the player cannot know, and `render(player)`
    shows only what the player may see.

    Attributes:
        observation_space: what one player sees: a `Box`, `Discrete`, `MultiDiscrete` or `MultiBinary`, whose
            64-bit types are narrowed to 32 bits, or a `Dict` or a `Tuple` of those.
        action_space: what one player does: any such space.
        parameters: the names of the attributes that may change between steps, and differ between games.
        persistent: the names of the attributes that outlive an episode, until a seeded reset. Before each
            `reset`, the others go back to what `__init__` left. `()` says that none does.
        float_type: `np.float32` makes every float a float32, which is faster, above all on consumer cards.
            By default floats are doubles, as in Python.
        players: how many there are, from 1 (the default) to 64.
        simultaneous: True if all players move at once.
        hidden: True if the state holds more than a player may know. A search, which would peek, then
            refuses the game, unless it is `mcts` and the game has `resample`. False says that the state
            holds no more. By default it is unstated, and a search first tests the game for a secret.
        max_turns: the length at which an episode is truncated. By default there is no limit.
        illegal_penalty: what an illegal action costs its player, among several players. By default it is 1.
        action_names: a name for each `Discrete` action, for `to_text` and `vecsim play`. Where the names
            depend on the position, define `action_text` instead.
        symmetries: those of the board, as docs/positions.md describes them.
        action_kind: what the symmetries take the actions for: "cells", "columns" or "directions".
        version: raise it from 1 whenever a seeded run or the state would change. A snapshot opens only
            with the version that saved it.
    """

    observation_space: Space[Any]
    action_space: Space[Any]
    parameters: Sequence[str] = ()
    persistent: Sequence[str] | None = None
    float_type: type[np.float32] | None = None
    players = 1
    simultaneous = False
    hidden: bool | None = None
    max_turns: int | None = None
    illegal_penalty: float = 1
    symmetries: Sequence[Any] = ()
    action_kind = "cells"
    version = 1
