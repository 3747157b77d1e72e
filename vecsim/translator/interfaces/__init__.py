"""Joins a game or a policy to the engine."""
