"""How each seat, and each opponent, fared in an evaluation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.stats.intervals import Interval
from vecsim.stats.wording import format_estimate


class Figures(NamedTuple):
    """How one seat or one player fared.

    Attributes:
        episodes: how many episodes these figures are of.
        mean: the mean score.
        interval: Student's confidence interval for that mean.
        win_share: the share of the episodes won. The highest score wins, and k players who tie for it each
            get 1 / k of the win.
        win_interval: Wilson's confidence interval for that share.
    """

    episodes: int
    mean: float
    interval: Interval
    win_share: float
    win_interval: Interval

    def describe(self, has_floats: bool) -> str:
        mean, (low, high) = format_estimate(self.mean, self.interval, has_floats), self.win_interval
        return f"mean {mean}, win share {self.win_share:.1%} ({low:.1%} to {high:.1%})"


def scores_by_seat(scores: NDArray[Any], seats: NDArray[np.int64]) -> NDArray[Any]:
    """Gives a column to each player. A zero-sum game has kept only the score of those seats."""
    if scores.shape[1] > 1:
        return scores
    first = np.where(seats, -scores[:, 0], scores[:, 0])
    return np.stack([first, -first], axis=1)


def shares_of_wins(scores: NDArray[Any]) -> NDArray[np.float64]:
    """An episode with a score that is not finite has no winner, and gets NaN."""
    is_best = scores == scores.max(axis=1, keepdims=True)
    winners = np.where(np.isfinite(scores).all(axis=1), is_best.sum(axis=1), np.nan)
    return np.asarray(is_best / winners[:, None])
