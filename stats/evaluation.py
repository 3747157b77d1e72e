"""Unbiased evaluation of a policy."""

import functools
import math
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import bars, checks
from vecsim.compiler import headers
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.pacer import Pacer
from vecsim.engine.players import host_players
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import Player, QuotaSimulator, Results
from vecsim.game import Game
from vecsim.history import overflow
from vecsim.history.overflow import Guarded
from vecsim.history.rows import Rows, Totals
from vecsim.kernels import abi
from vecsim.stats.wording import SPOILT, format_mean, format_measures, remarks, troubles

DEFAULT_GAMES = 65_536  # the same on every device, since it decides which episodes are played
# A history's totals and an evaluation both have these, and so does every command's JSON.
COUNTS = ("truncated", "illegal", "forfeits", "wrapped", "non_finite", "excluded", "overflows")
QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)

# A function plays at most so many steps between two looks at the history, each of which waits for the device.
_PYTHON_STEPS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Guarded):
    """The result of `evaluate`. Its figures are player 0's, or, against an opponent, the policy's.

    Its arrays are NumPy's, and yours to keep. Reading a figure that a score or measure of 2^31 or more in
    size has spoilt raises an `OverflowError`.

    Attributes:
        scores: int32 or float32, (episodes,), or with a reward for each player (episodes, players).
        mean: of the scores.
        stderr: the standard error of that mean; NaN for one episode.
        mean_length: of an episode, in turns.
        truncated: how many episodes a limit ended.
        illegal: how many actions were illegal. Against an opponent, these are the policy's.
        forfeits: how many episodes the opponent ended with an illegal action.
        final_boards: with `keep_boards`, each episode's last board, (episodes, ...) in the order of `scores`.
        wrapped: how often a score left the range of int32.
        non_finite: how many rewards were NaN or infinite.
        excluded: how many episodes the figures leave out, for a score or a measure that is not finite.
        overflows: as in a history's totals.
        measures: the mean of each measure, by name.
    """

    scores: NDArray[Any] = field(repr=False)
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
    has_reward_each: bool = field(repr=False)
    table: NDArray[Any] = field(repr=False)  # the scores as they were kept, with a column for each player
    samples: int = field(repr=False)  # independent ones: episodes, or groups of them

    @property
    def has_floats(self) -> bool:
        return self.table.dtype.kind == "f"

    @property
    def is_usable(self) -> NDArray[np.bool_]:
        """It says for each episode whether its scores are finite."""
        return np.asarray(np.isfinite(self.table).all(axis=1))

    @property
    def columns(self) -> Mapping[str, NDArray[Any]]:
        return overflow.guarded(score_columns(self.table, self.overflows))

    @property
    def interval(self) -> tuple[float, float]:
        """The interval for the mean, at the level `confidence`, by Student's t."""
        reach = self.stderr * student_quantile(self.confidence, max(self.samples - 1, 1))
        return self.mean - reach, self.mean + reach

    @functools.cached_property
    def quantiles(self) -> dict[float, float]:
        scores = self.usable_scores().astype(float)
        levels = np.quantile(scores, QUANTILES).tolist() if len(scores) else [math.nan] * len(QUANTILES)
        return dict(zip(QUANTILES, levels, strict=True))

    @property
    def win_rate(self) -> float | None:
        return self._rate(np.greater)

    @property
    def draw_rate(self) -> float | None:
        return self._rate(np.equal)

    @property
    def loss_rate(self) -> float | None:
        return self._rate(np.less)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        return {"episode": np.arange(len(self.table)), **self.columns}

    def usable_scores(self, column: str = overflow.SCORE) -> NDArray[Any]:
        return np.asarray(self.columns[column][self.is_usable])

    def __str__(self) -> str:
        lines = [
            f"{len(self.table):,} episodes of {self.mean_length:,.1f} turns on average; "
            f"{self.truncated:,} truncated, {self.illegal:,} illegal moves",
            overflow.or_none(self._describe_mean) or f"mean {SPOILT}",
            *filter(None, [overflow.or_none(self._describe_scores)]),
        ]
        if self.measures:
            lines.append(f"means of measures: {format_measures(self.measures)}")
        return "\n".join([*lines, *remarks(self)])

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

    def _rate(self, compare: np.ufunc) -> float | None:
        """Only in a zero-sum game does a score's sign say who won."""
        if self.players != 2 or self.has_reward_each:
            return None
        scores = self.usable_scores()
        return float(compare(scores, 0).mean()) if len(scores) else math.nan


class Pairing(NamedTuple):
    """These decide which episodes depend on each other."""

    games: int
    first_game: int
    openings: int

    def groups(self, kept: Results) -> NDArray[np.int64] | None:
        """Gives one number to episodes that share an opening, or a game that persists, if any do."""
        seats = kept.seats if self.openings else 1
        if seats == 1 and not kept.persists:
            return None
        rounds, rows = np.divmod(np.arange(len(kept.scores)), self.games)
        sharers = (self.first_game % seats + rows) // seats
        return np.asarray(sharers if kept.persists else rounds * self.games + sharers)


def evaluate(
    game: headers.Source,
    policy: Player = "random",
    episodes: int = 10_000,
    num_games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    openings: int = 0,
    confidence: float = 0.95,
    keep_boards: bool = False,
    quiet: bool = False,
    **keywords: Unpack[DeviceKeywords],
) -> Evaluation:
    """Plays exactly `episodes` episodes: the first few of each game, so that short ones are not over-counted.

    Args:
        game: anything that `Simulator` takes.
        policy: anything that `Simulator.run` takes, a `Search`, or a function from `(boards, legal)` to
            actions. `legal` is None unless an action is one number. A function that names `players`, `begun`
            or `active` gets those too.
        episodes: how many in all.
        num_games: how many play side by side, if there are that many episodes.
        seed: with the other arguments, it gives the same result on every device.
        openings: how many moves at the start of each episode are random. Against an opponent, each opening
            is played from every seat.
        confidence: the level of the result's `interval`.
        keep_boards: keeps each episode's final board.
        quiet: draws no progress bar.
        **keywords: for the `Simulator`, such as `parameters`. Unless they or the game set a limit, episodes
            are truncated after a million turns.
    """
    num_games = check_request(episodes, num_games, confidence, keywords)
    game = game_for(game, (policy, keywords.get("opponent")), num_games, keywords)
    policy = checked_player(policy, game)
    keywords.setdefault("history_rows", 1)
    sim = QuotaSimulator(game, num_games, episodes, keep_boards, openings, seed=seed, **keywords)
    return evaluate_on(sim, policy, episodes, confidence, quiet)


def game_for(
    game: headers.Source, players: Collection[object], num_games: int, keywords: DeviceKeywords
) -> headers.Header:
    """Also completes the keywords with those of any searches, and moves the options into the game."""
    defaults = host_players.defaults_of(players, keywords)
    if isinstance(game, Game | gymnasium.Env | headers.Header):  # it has its options
        defaults.pop("options", None)
    keywords.update(cast(DeviceKeywords, defaults))
    if parameters := host_players.parameters_of(players, keywords.get("parameters") or {}, num_games):
        keywords["parameters"] = parameters
    return headers.find_game(game, keywords.pop("options", None))


def checked_player(player: Player, game: headers.Header) -> Policy | host_players.HostPlayer:
    """A mistake shows now, and not after the game is compiled."""
    if isinstance(checked := host_players.as_player(player), Policy):
        checked.header(game)
    return checked


def evaluate_on(
    sim: QuotaSimulator, policy: Player, episodes: int, confidence: float, quiet: bool
) -> Evaluation:
    with episode_bar(episodes, sim.device, quiet) as bar:
        totals = play_on(sim, policy, episodes, bar)
    pairing = Pairing(sim.num_games, sim.batch.settings.first_game, sim.openings)
    return result_of(totals, sim.results(), pairing, confidence, sim.device, stacklevel=4)


def check_request(episodes: int, num_games: int, confidence: float, keywords: Mapping[str, object]) -> int:
    """Returns how many games will play."""
    episodes = checks.whole_number("episodes", episodes, 1, abi.MAX_GAMES)
    if not 0 < checks.real_number("confidence", confidence, 0, 1) < 1:
        raise ValueError(f"confidence must lie between 0 and 1, as 0.95 does, not be {confidence}")
    if "autoreset" in keywords:
        raise TypeError("evaluate takes no autoreset: it restarts each game until its share is played")
    return min(checks.whole_number("num_games", num_games, 1), episodes)


def episode_bar(episodes: int, title: str, quiet: bool) -> bars.Bar:
    return bars.bar(
        total=int(episodes), desc=title, unit=" episodes", unit_scale=True, miniters=0, quiet=quiet
    )


def play_on(sim: QuotaSimulator, policy: Player, episodes: int, bar: bars.Bar) -> Totals:
    is_on_host = bool(sim.batch.host) or host_players.is_on_host(policy)
    return play_quota(sim.history, lambda steps: sim.run(steps, policy), episodes, bar, is_on_host)


def play_quota(
    history: Rows, advance: Callable[[int], None], episodes: int, bar: bars.Bar, is_on_host: bool
) -> Totals:
    totals, pace = history.totals, Pacer(most=_PYTHON_STEPS if is_on_host else Pacer.MOST_STEPS)
    while (played := totals.count + totals.excluded) < episodes:
        advance(pace.next_steps())
        totals = history.totals
        if totals.excluded:
            bar.set_postfix_str(f"{bars.short(totals.excluded)} excluded", refresh=False)
        bar.update(totals.count + totals.excluded - played)
    return totals


def mean_measures(totals: Totals) -> Mapping[str, float]:
    return overflow.derived(totals.measures, lambda name: totals.measures[name] / (totals.count or math.nan))


def result_of(
    totals: Totals, kept: Results, pairing: Pairing, confidence: float, device: str, stacklevel: int = 3
) -> Evaluation:
    if lines := doubts(totals, kept, pairing.openings):
        warnings.warn("; ".join(lines), RuntimeWarning, stacklevel=stacklevel)
    table = kept.scores.reshape(len(kept.scores), -1)
    is_usable, columns = np.isfinite(table).all(axis=1), score_columns(table, totals.overflows)
    spoilt = [each for each in columns.values() if isinstance(each, overflow.Overflow)]
    figures: dict[str, Any] = {"scores": spoilt[0] if spoilt else _as_shown(kept.scores)}
    scores, samples = table[is_usable, 0], totals.count
    if (groups := pairing.groups(kept)) is not None:
        groups = groups[is_usable]
        samples = int(np.count_nonzero(np.bincount(groups)))
    if times := totals.overflows.get(overflow.SCORE):
        figures |= dict.fromkeys(("mean", "stderr"), overflow.Overflow(overflow.SCORE, times))
    else:
        stderr = _error(totals, scores) if groups is None else _error_by_group(scores, groups, samples)
        figures |= {"mean": totals.mean, "stderr": stderr}
    return Evaluation(
        final_boards=None if kept.final_boards is None else kept.board.as_boards(kept.final_boards),
        players=kept.players,
        has_opponent=kept.has_opponent,
        has_reward_each=kept.has_reward_each,
        table=table,
        samples=samples,
        confidence=confidence,
        mean_length=totals.turns / (totals.count or math.nan),
        device=device,
        measures=mean_measures(totals),
        **{name: getattr(totals, name) for name in COUNTS},
        **figures,
    )


def score_columns(scores: NDArray[Any], overflows: Mapping[str, int]) -> dict[str, Any]:
    """Gives each player's scores. A large float is kept as it is, but an integer that wrapped is spoilt."""
    columns = {}
    for player, own in enumerate(scores.reshape(len(scores), -1).T):
        name = f"score_{player}" if player else overflow.SCORE
        times = overflows.get(column := overflow.MEASURE * bool(player) + name)
        columns[name] = overflow.Overflow(column, times) if times and own.dtype.kind != "f" else own
    return columns


def doubts(totals: Totals, kept: Results, openings: int) -> list[str]:
    """Gives a line for each reason to warn."""
    lines, episodes = troubles(totals), len(kept.scores)
    if 2 * kept.unplayed > episodes:
        lines.append(
            f"{kept.unplayed:,} of the {episodes:,} episodes ended within their random moves, before any "
            f"player had a choice; make openings less than {openings}"
        )
    elif len(kept.digests) <= kept.seats < episodes:
        lines.append(
            f"the {episodes:,} episodes were one game{' on each seat' * (kept.seats > 1)}, repeated, so the "
            f"interval means nothing; begin each with random moves, as with openings={openings + 4}"
        )
    return lines


def _as_shown(scores: NDArray[Any]) -> NDArray[Any]:
    """Rounds doubles, as a simulator's arrays do."""
    with np.errstate(over="ignore"):
        return scores.astype(np.float32) if scores.dtype == np.float64 else scores


def _error(totals: Totals, scores: NDArray[Any]) -> float:
    if (episodes := totals.count) < 2:
        return math.nan
    # The totals' rounded sums cancel if large scores differ little. The scores themselves do not.
    if scores.dtype.kind == "f" and len(scores) == episodes:
        return math.sqrt(scores.var(dtype=float, ddof=1) / episodes)
    return math.sqrt(totals.variance / (episodes - 1))


def _error_by_group(scores: NDArray[Any], groups: NDArray[np.int64], samples: int) -> float:
    """The episodes of one group are not independent, so each group is one sample."""
    if samples < 2:
        return math.nan
    scores = scores.astype(float)
    deviations = np.bincount(groups, scores - scores.mean())
    return math.sqrt(deviations @ deviations * samples / (samples - 1)) / len(scores)


def student_quantile(confidence: float, freedom: int) -> float:
    """The t that |T| stays below with that probability. In angle = atan(t / sqrt(freedom)), the density is
    a power of the cosine, which is easy to integrate."""
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 20_001)
    density = np.cos(angles) ** (freedom - 1)
    area = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return math.sqrt(freedom) * math.tan(np.interp(confidence * area[-1], area, angles))
