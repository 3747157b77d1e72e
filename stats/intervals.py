"""Confidence intervals for means and for shares."""

import functools
import math
import statistics
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]

_ROUNDING = 1e-12  # A share's standard error is larger, unless all samples are equal.


class Estimate(NamedTuple):
    mean: float
    stderr: float
    samples: int  # independent ones

    @classmethod
    def of(cls, values: NDArray[Any], groups: NDArray[np.int64] | None = None) -> Self:
        """The values of one group are not independent, so each group is one sample."""
        if not len(values):
            return cls(math.nan, math.nan, 0)
        samples = len(values) if groups is None else int(np.count_nonzero(np.bincount(groups)))
        mean = float(values.mean(dtype=float))
        if samples < 2:
            return cls(mean, math.nan, samples)
        deviations = values.astype(float) - mean
        deviations = deviations if groups is None else np.bincount(groups, deviations)
        return cls(
            mean, math.sqrt(np.square(deviations).sum() * samples / (samples - 1)) / len(values), samples
        )

    def interval(self, confidence: float) -> Interval:
        reach = self.stderr * student_quantile(confidence, max(self.samples - 1, 1))
        return self.mean - reach, self.mean + reach

    def share_interval(self, confidence: float) -> Interval:
        """For values from 0 to 1: Wilson's, of as many wins and losses as give this standard error."""
        if not self.samples:
            return math.nan, math.nan
        varies = self.stderr > _ROUNDING
        trials = self.mean * (1 - self.mean) / self.stderr**2 if varies else self.samples
        return wilson_interval(self.mean, trials, confidence)


def wilson_interval(share: float, trials: float, confidence: float = 0.95) -> Interval:
    """It stays honest when one side wins every game. Draws only make it wider than it need be."""
    pull = statistics.NormalDist().inv_cdf((1 + confidence) / 2) ** 2 / trials
    centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0, (centre - reach) / (1 + pull)), min(1, (centre + reach) / (1 + pull))


@functools.lru_cache
def student_quantile(confidence: float, freedom: int) -> float:
    """The t that |T| stays below with that probability. In angle = atan(t / sqrt(freedom)), the density is
    a power of the cosine, which is easy to integrate."""
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 20_001)
    density = np.cos(angles) ** (freedom - 1)
    area = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return math.sqrt(freedom) * math.tan(np.interp(confidence * area[-1], area, angles))
