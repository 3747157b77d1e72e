"""Translates games and policies from Python into headers. docs/translator.md is the map."""
