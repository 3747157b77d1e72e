"""Holds the gymnasium environments, and registers `vecsim/2048-v0` and an id for each other game."""

import ast
from pathlib import Path

import gymnasium

from vecsim.compiler import headers
from vecsim.envs.single import Env
from vecsim.envs.vector import VectorEnv
from vecsim.game import Game

__all__ = ["Env", "VectorEnv"]

_PYTHON_GAMES = headers.python_games()


def id_of(game: headers.Named) -> str:
    """Returns the id of a built-in game or a header. Their versions count from 1, and gymnasium's from 0."""
    if path := _PYTHON_GAMES.get(str(game)):
        name, version = _class_and_version(path)
    else:
        header = headers.find_game(game)
        name, version = header.name.title().replace("_", ""), header.version
    return f"vecsim/{name}-v{version - 1}"


def _class_and_version(path: Path) -> tuple[str, int]:
    """Parses the file, since importing every game would slow `import vecsim` down."""
    *_, kind = (node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ClassDef))
    values = {ast.unparse(node.targets[0]): node.value for node in kind.body if isinstance(node, ast.Assign)}
    return kind.name, ast.literal_eval(values["version"]) if "version" in values else Game.version


for _game in headers.all_games():
    gymnasium.register(
        id_of(_game),
        entry_point="vecsim.envs:Env",
        vector_entry_point="vecsim.envs:VectorEnv",
        kwargs={"game": _game},
    )
