"""The result of an evaluation."""

import functools
import math
from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.engine.quota import Results
from vecsim.history import overflow
from vecsim.history.overflow import Guarded
from vecsim.stats.intervals import Estimate, Interval
from vecsim.stats.replays import Episode
from vecsim.stats.reruns import Rerun
from vecsim.stats.seats import Figures, scores_by_seat, shares_of_wins
from vecsim.stats.wording import SPOILT, format_estimate, format_mean, remarks

QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Guarded):
    """The result of `evaluate`. Its figures are player 0's, or, against an opponent, the policy's.

    Its arrays are NumPy's, and yours to keep. Each has a row for each episode: episode e of game i is at
    `e * num_games + i`. Reading a figure that a score or measure of 2^31 or more in size has spoilt raises an
    `OverflowError`.

    An episode with a score or a measure that is not finite is excluded. It counts towards `episodes` and
    stays in the arrays, but is in no mean or interval. The quantiles, the rates and the histogram of scores
    leave it out too, unless only one of the game's own measures was at fault.

    Attributes:
        scores: int32 or float32, (episodes,), or with a reward for each player and no opponent (episodes,
            players).
        lengths: int32, (episodes,), in turns. Against an opponent, these are the policy's turns.
        final_boards: with `keep_boards`, each episode's last board, (episodes, ...). Otherwise it is None.
        mean: of the scores.
        stderr: the standard error of that mean; NaN for one episode.
        confidence: the level of every interval.
        mean_length: of an episode, in turns.
        measures: the mean of each measure, by name. In self-play with a reward each, the other players'
            scores are among them, as `score_1` and so on.
        truncated: how many episodes a limit ended. They count with the scores that they had.
        illegal: how many actions were illegal. Against an opponent, these are the policy's.
        forfeits: how many episodes an opponent ended with an illegal action. They count as they ended, so a
            network that ignores its mask loses them.
        non_finite: how many moves had a NaN or infinite reward. These cause a warning.
        excluded: how many episodes the figures leave out. These cause a warning too.
        wrapped: how often a score left the range of int32.
        overflows: as in a history's totals.
        players: how many play one game.
        has_opponent: whether there was an opponent.
        device: where the games ran.
    """

    scores: NDArray[Any] = field(repr=False)
    lengths: NDArray[np.int32] = field(repr=False)
    mean: float
    stderr: float
    confidence: float
    mean_length: float
    truncated: int
    illegal: int
    players: int
    device: str
    has_opponent: bool
    forfeits: int
    wrapped: int
    non_finite: int = field(repr=False)
    excluded: int = field(repr=False)
    overflows: dict[str, int] = field(repr=False)
    measures: Mapping[str, float] = field(repr=False)
    final_boards: NDArray[Any] | None = field(repr=False)
    # The fields below are for vecsim's own modules.
    table: NDArray[Any] = field(repr=False)  # `scores` as they were kept, with a column for each player
    samples: int = field(repr=False)  # independent ones: episodes, or groups of them
    kept: InitVar[Results]
    rerun: InitVar[Rerun]

    def __post_init__(self, kept: Results, rerun: Rerun) -> None:
        """These two are no figures, so `dataclasses.asdict` must not see them."""
        self._kept: Results
        self._rerun: Rerun
        vars(self).update(_kept=kept, _rerun=rerun)

    @property
    def interval(self) -> Interval:
        """The interval for the mean, at the level `confidence`, by Student's t."""
        return Estimate(self.mean, self.stderr, self.samples).interval(self.confidence)

    @functools.cached_property
    def quantiles(self) -> dict[float, float]:
        """The score's quantiles at 0, 0.05, 0.25, 0.5, 0.75, 0.95 and 1."""
        scores = self.usable_scores().astype(float)
        levels = np.quantile(scores, QUANTILES).tolist() if len(scores) else [math.nan] * len(QUANTILES)
        return dict(zip(QUANTILES, levels, strict=True))

    @property
    def win_rate(self) -> float | None:
        """The share of episodes won, in a zero-sum game for two. In other games it is None."""
        return self._rate(np.greater)

    @property
    def draw_rate(self) -> float | None:
        """Likewise, the share of episodes drawn."""
        return self._rate(np.equal)

    @property
    def loss_rate(self) -> float | None:
        """Likewise, the share of episodes lost."""
        return self._rate(np.less)

    @property
    def win_share(self) -> float | None:
        """The share of episodes with the highest score, where ties are shared. For one player it is None."""
        return None if self.players == 1 else self._own.win_share

    @property
    def win_interval(self) -> Interval | None:
        """The interval for `win_share`, by Wilson's method."""
        return None if self.players == 1 else self._own.win_interval

    @functools.cached_property
    def seats(self) -> dict[int, Figures]:
        """How each seat fared, by its number. A game for one player has none.

        Against an opponent, these are the policy's figures on each seat that it took.
        """
        if self.players == 1:
            return {}
        if not self.has_opponent:
            return {seat: self._figures(np.full(len(self.table), seat)) for seat in range(self.players)}
        own = self._seats
        return {seat: self._figures(own, own == seat) for seat in np.unique(own).tolist()}

    @functools.cached_property
    def opponents(self) -> dict[int, Figures]:
        """How each entry of a list of opponents fared, by its index, if it played at all."""
        schedule, own = self._kept.schedule, self._seats
        taken = {place: schedule.opponents_seats(place, own) for place in range(schedule.listed)}
        return {
            place: self._figures(seats, seats != own)
            for place, seats in taken.items()
            if (seats != own).any()
        }

    @property
    def length_interval(self) -> Interval:
        """The interval for `mean_length`."""
        return self._estimate(self.lengths).interval(self.confidence)

    @functools.cached_property
    def measure_intervals(self) -> Mapping[str, Interval]:
        """The interval for each mean in `measures`."""

        def interval(name: str) -> Interval:
            estimate = self._estimate(self.episode_measures[name])
            return estimate._replace(mean=self.measures[name]).interval(self.confidence)

        return overflow.derived(self.measures, interval)

    @functools.cached_property
    def episode_measures(self) -> Mapping[str, NDArray[Any]]:
        """Each episode's value of each of `measures`, by name: (episodes,), of float64 for the game's own."""
        own, scores = self._kept.episodes.measures, score_columns(self.table, self.overflows)
        del scores[overflow.SCORE]
        columns = {} if own is None else dict(zip(self._kept.spec.own_measures, own.T, strict=True))
        return overflow.guarded(columns | scores)

    @property
    def episode_seats(self) -> NDArray[np.int64] | None:
        """The policy's seat in each episode. Without an opponent it is None."""
        return self._seats if self.has_opponent else None

    @property
    def episode_positions(self) -> NDArray[np.int64] | None:
        """Which of the `positions` each episode started from. Without positions it is None."""
        schedule = self._kept.schedule
        return schedule.positions_of(np.arange(schedule.episodes)) if schedule.positions else None

    def replay(self, episode: int) -> Episode:
        """Gives the episode at that index of `scores`, with every player's moves and any random opening.

        The episode is shown as in self-play: each board as the player to move sees it, and in a zero-sum game
        each reward as the mover's. It is replayed on the CPU. A `Discrete` action outside the space shows as
        the number below the space.

        If its moves are not in the log that `replay_bytes` bounds, the players play again: compiled policies
        that one game, and networks, functions and searches the whole evaluation. If the episode then goes
        otherwise, you get an error.
        """
        count = len(self.table)
        return self._rerun.episode(
            self._kept, checks.whole_number("episode", episode, -count, count - 1) % count
        )

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """A column for each thing that is known of every episode, for pandas.

        They are `episode`, `score`, any `score_1` and so on, and `length`; where they apply, `seat`,
        `position` and `win_share`; and the game's measures. A measure with one of those names gets `measure_`
        in front.
        """
        scores = overflow.guarded(score_columns(self.table, self.overflows))
        further = {
            "length": self.lengths,
            "seat": self.episode_seats,
            "position": self.episode_positions,
            "win_share": None if self.players == 1 else _of_seats(self._wins, self._seats),
        }
        table = {"episode": np.arange(len(self.table)), **scores}
        table |= {name: column for name, column in further.items() if column is not None}
        for name in self._kept.spec.own_measures:
            table["measure_" * (name in ("episode", *further)) + name] = self.episode_measures[name]
        return table

    def __str__(self) -> str:
        lines = [
            f"{len(self.table):,} episodes of {self.mean_length:,.1f} turns on average; "
            f"{self.truncated:,} truncated, {self.illegal:,} illegal moves",
            overflow.or_none(self._describe_mean) or f"mean {SPOILT}",
            *filter(None, [overflow.or_none(self._describe_scores)]),
            *(overflow.or_none(self._describe_seats) or []),
        ]
        return "\n".join([*lines, *self.describe_measures(), *remarks(self)])

    # The members below are for vecsim's own modules.

    @property
    def has_floats(self) -> bool:
        return self.table.dtype.kind == "f"

    @property
    def is_usable(self) -> NDArray[np.bool_]:
        """It says for each episode whether its scores are finite."""
        return np.asarray(np.isfinite(self.table).all(axis=1))

    def usable_scores(self, measure: str | None = None) -> NDArray[Any]:
        if measure is not None:
            return np.asarray(self.episode_measures[measure][self._is_counted])
        scores = overflow.checked(score_columns(self.table, self.overflows)[overflow.SCORE])
        return np.asarray(scores[self.is_usable])

    def describe_measures(self) -> list[str]:
        """Gives a line, if the game has measures of its own. The players' scores are shown by seat."""
        means, intervals = overflow.readable(self.measures), overflow.readable(self.measure_intervals)
        parts = [
            f"{name} {format_estimate(means[name], intervals[name])}" for name in self._kept.spec.own_measures
        ]
        return [f"means of measures: {', '.join(parts)}"] if parts else []

    def _describe_mean(self) -> str:
        figures = (self.mean, *self.interval, self.stderr)
        mean, low, high, stderr = (format_mean(figure, self.has_floats) for figure in figures)
        return f"mean {mean}, standard error {stderr}, {100 * self.confidence:g}% interval {low} to {high}"

    def _describe_scores(self) -> str:
        if self.win_rate is not None:
            return (
                f"{'the policy' if self.has_opponent else 'player 0'} "
                f"wins {self.win_rate:.2%}, draws {self.draw_rate:.2%}, loses {self.loss_rate:.2%}"
            )
        written = format_mean if self.has_floats else "{:,.0f}".format
        return "quantiles: " + "; ".join(f"{at:.0%} {written(score)}" for at, score in self.quantiles.items())

    def _describe_seats(self) -> list[str]:
        rows = {f"{'on ' * self.has_opponent}seat {seat}": figures for seat, figures in self.seats.items()}
        if self.has_opponent and len(rows) > 1 and self.win_rate is None:
            rows["on all seats"] = self._own
        rows |= {f"opponent {place}": figures for place, figures in self.opponents.items()}
        return [f"{name}: {figures.describe(self.has_floats)}" for name, figures in rows.items()]

    def _rate(self, compare: np.ufunc) -> float | None:
        """Only in a zero-sum game does a score's sign say who won."""
        if self.players != 2 or self._kept.spec.has_reward_each:
            return None
        scores = self.usable_scores()
        return float(compare(scores, 0).mean()) if len(scores) else math.nan

    @functools.cached_property
    def _seats(self) -> NDArray[np.int64]:
        return self._kept.schedule.seats_of(np.arange(len(self.table)))

    @functools.cached_property
    def _by_seat(self) -> NDArray[Any]:
        overflow.checked(vars(self)["scores"])
        return scores_by_seat(self._kept.episodes.scores, self._seats)

    @functools.cached_property
    def _wins(self) -> NDArray[np.float64]:
        return shares_of_wins(self._by_seat)

    @functools.cached_property
    def _own(self) -> Figures:
        return self._figures(self._seats)

    @functools.cached_property
    def _is_counted(self) -> NDArray[np.bool_]:
        measures = self._kept.episodes.measures
        return self.is_usable & (measures is None or np.isfinite(measures).all(axis=1))

    @functools.cached_property
    def _groups(self) -> NDArray[np.int64] | None:
        return self._kept.schedule.groups()

    def _estimate(self, values: NDArray[Any], among: NDArray[np.bool_] | bool = True) -> Estimate:
        """Against an opponent, a win is unknown if only another player's score is not finite."""
        counted, groups = self._is_counted & among & np.isfinite(values), self._groups
        return Estimate.of(values[counted], None if groups is None else groups[counted])

    def _figures(self, seats: NDArray[np.int64], among: NDArray[np.bool_] | bool = True) -> Figures:
        """Of whoever had those seats, in those episodes."""
        score, wins = (
            self._estimate(_of_seats(table, seats), among) for table in (self._by_seat, self._wins)
        )
        count, level = int((self._is_counted & among).sum()), self.confidence
        return Figures(count, score.mean, score.interval(level), wins.mean, wins.share_interval(level))


def _of_seats(table: NDArray[Any], seats: NDArray[np.int64]) -> NDArray[Any]:
    return np.asarray(table[np.arange(len(table)), seats])


def shown_scores(kept: Results) -> NDArray[Any]:
    """Gives a column for each player, or against an opponent one, the policy's."""
    scores = kept.episodes.scores
    if kept.spec.has_opponent and kept.spec.has_reward_each:
        return _of_seats(scores, kept.schedule.seats_of(np.arange(len(scores))))[:, None]
    return scores


def score_columns(scores: NDArray[Any], overflows: Mapping[str, int]) -> dict[str, Any]:
    """Gives each player's scores. A large float is kept as it is, but an integer that wrapped is spoilt."""
    columns = {}
    for player, own in enumerate(scores.T):
        name = f"score_{player}" if player else overflow.SCORE
        times = overflows.get(column := overflow.MEASURE * bool(player) + name)
        columns[name] = overflow.Overflow(column, times) if times and own.dtype.kind != "f" else own
    return columns
