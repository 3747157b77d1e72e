"""Translates games and policies from Python into headers. docs/translator.md describes the passes."""
