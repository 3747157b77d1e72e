"""`check_game`: plays a game, and looks for promises that its header breaks."""

from vecsim.checker.promises import check_game

__all__ = ["check_game"]
