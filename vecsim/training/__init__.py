"""Loops that play or train a policy under the live bar."""

from vecsim.training.loop import suitable_num_games, summary

__all__ = ["suitable_num_games", "summary"]
