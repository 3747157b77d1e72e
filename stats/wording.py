"""Figures and troubles, in the words that the bar and every report share."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from vecsim.history.overflow import Overflow, readable

SPOILT = "overflowed"  # A figure that is given as None reads so.


class Troubled(Protocol):
    """A history's totals, or an evaluation."""

    @property
    def forfeits(self) -> int: ...
    @property
    def overflows(self) -> Mapping[str, int]: ...
    @property
    def non_finite(self) -> int: ...
    @property
    def excluded(self) -> int: ...


def format_mean(mean: float | None, of_floats: bool = True) -> str:
    """Float rewards may have any scale, so a small mean of them keeps four significant digits."""
    if mean is None:
        return SPOILT
    if of_floats and 0 < abs(mean) < 1:
        return f"{mean:#.4g}"
    return f"{mean:,.1f}" if abs(mean) >= 100 else f"{mean:.3f}"


def format_estimate(mean: float | None, interval: tuple[float, float] | None, of_floats: bool = True) -> str:
    ends = " to ".join(format_mean(end, of_floats) for end in interval or ())
    return format_mean(mean, of_floats) + f" ({ends})" * bool(interval)


def format_score(score: float | None) -> str:
    """An episode's score is an int, unless the rewards are floats."""
    return f"{score:,}" if isinstance(score, int) else format_mean(score)


def describe_scores(scores: ArrayLike) -> str:
    """Words one game's score, or each player's."""
    return f"score{'s' * np.ndim(scores)} " + "; ".join(map(format_score, np.ravel(scores).tolist()))


def format_measures(means: Mapping[str, float], most: int | None = None) -> str:
    return ", ".join(f"{name} {format_mean(mean)}" for name, mean in [*readable(means).items()][:most])


def troubles(figures: Troubled) -> list[str]:
    """Gives a line for each reason to doubt the figures."""
    lines = {
        "{:,} moves had a NaN or infinite reward": figures.non_finite,
        "{:,} episodes are left out of these figures: a score or measure was not finite": figures.excluded,
    }
    return [line.format(count) for line, count in lines.items() if count]


def remarks(figures: Troubled) -> list[str]:
    """Gives the closing lines of a summary: the troubles, and what else its reader must know."""
    forfeits = f"the opponent forfeited {figures.forfeits:,} episodes with an illegal action"
    return [*[forfeits] * bool(figures.forfeits), *troubles(figures), *overflows(figures)]


def overflows(figures: Troubled) -> list[str]:
    return [Overflow(*each).message for each in figures.overflows.items()]
