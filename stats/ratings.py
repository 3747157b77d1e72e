"""Elo ratings from a round robin, by maximum likelihood, with intervals."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from vecsim.stats.intervals import student_quantile

_ELO = 400 / math.log(10)  # in a unit of log odds
_MOST_ROUNDS, _TOLERANCE = 500, 1e-9  # of Newton's method

Floats = NDArray[np.float64]


class Ratings:
    """The Bradley-Terry model, in which a draw is half a win.

    Args:
        players: how many there are.
        points: (pairs, openings), with the pairs in the order of `itertools.combinations`: what the first of
            the pair took of the opening's two games, from 0 to 2.
    """

    def __init__(self, players: int, points: Floats) -> None:
        self._points, openings = points, points.shape[1]
        self._first, self._second = np.array(list(itertools.combinations(range(players), 2))).T
        won = np.zeros((players, players))
        won[self._first, self._second] = points.sum(axis=1)
        won[self._second, self._first] = 2 * openings - points.sum(axis=1)

        # If some players took every point from all the others, no finite gap is the likeliest. Each such
        # tier then shares one draw with the next: the closest result that has a finite answer.
        self._tiers = _tiers(won > 0)
        sizes = np.bincount(self._tiers)[self._tiers]
        self._won = won + (abs(self._tiers[:, None] - self._tiers) == 1) / (2 * np.outer(sizes, sizes))
        self._strengths = self._likeliest(np.zeros(players), fixed=[0])

    def difference(self, player: int, other: int) -> float:
        return float(self._strengths[player] - self._strengths[other]) * _ELO

    def interval(self, player: int, other: int, confidence: float) -> tuple[float, float]:
        """For the difference: where the likelihood, with all other ratings refitted, is not too far down."""
        if player == other:
            return 0.0, 0.0
        variance, dispersion = self._spread(player, other)
        reach = student_quantile(confidence, max(self._points.shape[1] - 1, 1)) * math.sqrt(dispersion)
        lead = np.sign(self._tiers[player] - self._tiers[other])
        low, high = (
            side * math.inf if side == lead else self._bound(player, other, side * reach, variance)
            for side in (-1, 1)
        )
        return low, high

    def _spread(self, player: int, other: int) -> tuple[float, float]:
        """The difference's variance if all games were independent, and by what factor the real one differs.

        Draws make it smaller, and so do openings that decide both games. The factor is a sandwich estimate
        with each opening as one sample, since all pairs play it, and from both seats.
        """
        strengths, free = self._strengths, np.arange(len(self._strengths)) != other
        effect = np.zeros(len(strengths))  # on the difference, of a further point for each player
        unit = np.eye(len(strengths))[player]
        effect[free] = np.linalg.solve(self._slopes(strengths)[1][np.ix_(free, free)], unit[free])
        variance = float(effect[player])
        by_opening = (effect[self._first] - effect[self._second]) @ self._points
        found = len(by_opening) * by_opening.var(ddof=len(by_opening) > 1) / variance
        # Few games, or few that the weaker side won, prove nothing. Then assume that both games go alike.
        return variance, float(found + 2 * variance) / (1 + variance)

    def _bound(self, player: int, other: int, reach: float, variance: float) -> float:
        """Where the log likelihood has fallen by half the square of `reach`, on the side of its sign."""
        strengths, level = self._strengths.copy(), self._log_likelihood(self._strengths) - reach**2 / 2
        step = reach * math.sqrt(variance)
        for _ in range(_MOST_ROUNDS):
            strengths[player] += np.clip(step, -2, 2)
            strengths = self._likeliest(strengths, fixed=[player, other])
            step = (level - self._log_likelihood(strengths)) / self._slopes(strengths)[0][player]
            if abs(step) < 1000 * _TOLERANCE:
                break
        return float(strengths[player] - strengths[other]) * _ELO

    def _likeliest(self, start: Floats, fixed: list[int]) -> Floats:
        strengths, free = start.copy(), np.setdiff1d(np.arange(len(start)), fixed)
        for _ in range(_MOST_ROUNDS):
            slope, curvature = self._slopes(strengths)
            step = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
            strengths[free] += step / max(1, size := abs(step).max(initial=0))  # a long one may overshoot
            if size < _TOLERANCE:
                break
        return strengths

    def _log_likelihood(self, strengths: Floats) -> float:
        return float((self._won * _log_chances(strengths)).sum())

    def _slopes(self, strengths: Floats) -> tuple[Floats, Floats]:
        """The log likelihood's gradient, and its Hessian negated."""
        chances = np.exp(_log_chances(strengths))
        weights = (self._won + self._won.T) * chances * chances.T
        surprises = self._won * chances.T - self._won.T * chances
        return surprises.sum(axis=1), np.diag(weights.sum(axis=1)) - weights


def _log_chances(strengths: Floats) -> Floats:
    """Gives the log of the chance that the row's player beats the column's."""
    return np.asarray(-np.logaddexp(0, strengths - strengths[:, None]))


def _tiers(has_scored: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A number for each player, from 0. Nobody took a point from a player with a higher one."""
    reaches = has_scored | np.eye(len(has_scored), dtype=bool)
    for between in range(len(reaches)):
        reaches |= np.outer(reaches[:, between], reaches[between])
    return np.unique(reaches.sum(axis=1), return_inverse=True)[1]
