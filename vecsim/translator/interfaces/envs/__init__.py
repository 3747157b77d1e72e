"""Joins a `gymnasium.Env`, with its wrappers, to the engine."""
