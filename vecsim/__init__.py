"""Millions of games at once, on the GPU or the CPU, with exact statistics."""

from vecsim import envs, stats
from vecsim.checker import check_game
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator, load

__all__ = ["Policy", "Simulator", "check_game", "envs", "load", "stats"]
