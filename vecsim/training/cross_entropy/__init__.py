"""Noisy cross-entropy, which tunes the feature controller for Tetris."""
