"""`check_game` plays a game, and looks for promises that it breaks. `advice` says what makes one slow."""

from vecsim.checker.promises import check_game
from vecsim.checker.speed import advice

__all__ = ["advice", "check_game"]
