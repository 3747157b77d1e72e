"""`check_game` plays a game, and looks for promises that it breaks. `advice` says what makes one slow."""

from vecsim.checker.promises import check_game
from vecsim.compiler.headers import PythonGame

__all__ = ["advice", "check_game"]


def advice(game: PythonGame) -> list[str]:
    from vecsim.checker import speed  # which imports the translator

    return speed.advice(game)
