"""Figures and troubles, in the words that the bar and every report share."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike


class Troubled(Protocol):
    """A history's totals, or an evaluation."""

    @property
    def wrapped(self) -> int: ...
    @property
    def non_finite(self) -> int: ...
    @property
    def excluded(self) -> int: ...


def format_mean(mean: float, of_floats: bool = True) -> str:
    """Float rewards may have any scale, so a small mean of them keeps four significant digits."""
    if of_floats and 0 < abs(mean) < 1:
        return f"{mean:#.4g}"
    return f"{mean:,.1f}" if abs(mean) >= 100 else f"{mean:.3f}"


def format_score(score: float) -> str:
    """Of one episode: an int, unless the rewards are floats."""
    return f"{score:,}" if isinstance(score, int) else format_mean(score)


def describe_scores(scores: ArrayLike) -> str:
    """Of one game: its score, or each player's."""
    return f"score{'s' * np.ndim(scores)} " + "; ".join(map(format_score, np.ravel(scores).tolist()))


def format_measures(means: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {format_mean(mean)}" for name, mean in means.items())


def troubles(figures: Troubled) -> list[str]:
    """A line for each reason to doubt the figures."""
    lines = {
        "scores wrapped around the range of int32 {:,} times, so these figures are wrong: "
        "use smaller rewards": figures.wrapped,
        "{:,} moves had a NaN or infinite reward": figures.non_finite,
        "{:,} episodes are left out of these figures: "
        "a score or measure was NaN, infinite, or of size 2^31 or more": figures.excluded,
    }
    return [line.format(count) for line, count in lines.items() if count]
