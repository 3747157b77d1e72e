"""gymnasium environments. Importing vecsim registers `vecsim/2048-v0` and an id for each other game."""

import re

import gymnasium

from vecsim.compiler import headers
from vecsim.envs.single import Env
from vecsim.envs.vector import VectorEnv

__all__ = ["Env", "VectorEnv"]


def id_of(game: headers.Named) -> str:
    """From the game's text. Its versions count from 1, and gymnasium's from 0."""
    if path := headers.python_games().get(str(game)):
        text = path.read_text(encoding="utf-8")
        name, versions = re.findall(r"^class (\w+)", text, re.M)[-1], re.findall(r"\bversion = (\d+)", text)
        return f"vecsim/{name}-v{int(versions[-1]) - 1 if versions else 0}"
    header = headers.find_game(game)
    return f"vecsim/{header.name.title().replace('_', '')}-v{header.version - 1}"


for _game in headers.all_games():
    gymnasium.register(
        id_of(_game),
        entry_point="vecsim.envs:Env",
        vector_entry_point="vecsim.envs:VectorEnv",
        kwargs={"game": _game},
    )
