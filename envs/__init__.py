"""gymnasium environments. Importing vecsim registers `vecsim/2048-v0` and an id for each other game."""

import gymnasium

from vecsim.compiler import headers
from vecsim.envs.single import Env
from vecsim.envs.vector import VectorEnv

__all__ = ["Env", "VectorEnv"]


def id_of(game: headers.Source) -> str:
    """A game's versions count from 1, and gymnasium's from 0."""
    header = headers.find_game(game)
    return f"vecsim/{header.name.title().replace('_', '')}-v{header.version - 1}"


for _game in headers.built_in(headers.GAMES):
    gymnasium.register(
        id_of(_game),
        entry_point="vecsim.envs:Env",
        vector_entry_point="vecsim.envs:VectorEnv",
        kwargs={"game": _game},
    )
