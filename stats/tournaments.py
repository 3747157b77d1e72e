"""A round robin, and its table of ratings."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.compiler import headers
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.players import host_players
from vecsim.engine.quota import Player, Quota, QuotaSimulator
from vecsim.history import overflow
from vecsim.stats import evaluation, playing
from vecsim.stats.ratings import Ratings
from vecsim.stats.results import score_columns

_NOT_TAKEN = ("opponent", "seat", "first_game", "autoreset")
OPENINGS = 4


class Standings:
    """The result of `tournament`. Printing it shows a table of ratings, intervals and shares of the points.

    The ratings maximise the likelihood of the Bradley-Terry model, in which a draw is half a win. An interval
    follows the profile likelihood, scaled by the variance between openings, so it allows for draws and for
    games that share an opening. If some players take every point from all the others, no finite gap between
    the two groups is the likeliest. The gap is then rated as if one further game between them had been drawn,
    and its interval is open on that side.

    Attributes:
        elo: each player's rating, best first. The anchor's is 0.
        intervals: for each rating. One end is infinite where the games set no limit to it.
        wins: `wins[a][b]` is how many episodes a won against b.
        draws: likewise.
        forfeits: `forfeits[a][b]` is how many of its episodes against b that a ended with an illegal action.
    """

    def __init__(
        self, names: list[str], outcomes: NDArray[np.int8], openings: int, anchor: str, confidence: float
    ) -> None:
        """`outcomes` has a row for each pair: the sign of its first player's score in each episode."""
        self.anchor, self.confidence = anchor, confidence
        self.episodes, self.openings = int(outcomes.shape[1]), openings
        self._names = names
        self._ratings = Ratings(len(names), 1 + outcomes.reshape(len(outcomes), -1, 2).mean(axis=2))
        rated = {name: self.difference(name, anchor) for name in names}
        ranking = sorted(names, key=lambda name: -rated[name][0])
        self.elo = {name: rated[name][0] for name in ranking}
        self.intervals = {name: rated[name][1] for name in ranking}
        self.wins: dict[str, dict[str, int]] = {name: {} for name in ranking}
        self.draws: dict[str, dict[str, int]] = {name: {} for name in ranking}
        self.forfeits = {name: {other: 0 for other in ranking if other != name} for name in ranking}
        for (one, other), signs in zip(itertools.combinations(names, 2), outcomes, strict=True):
            self.wins[one][other], self.wins[other][one] = int((signs > 0).sum()), int((signs < 0).sum())
            self.draws[one][other] = self.draws[other][one] = int((signs == 0).sum())

    def score(self, player: str, other: str) -> float:
        """The player's share of the points between the two."""
        checks.one_of("other", other, self.wins[checks.one_of("player", player, self._names)])
        return (self.wins[player][other] + self.draws[player][other] / 2) / self.episodes

    def difference(self, player: str, other: str) -> tuple[float, tuple[float, float]]:
        """The player's lead in Elo and its interval, which the two players' own intervals do not give."""
        pair = [self._names.index(checks.one_of("a player", name, self._names)) for name in (player, other)]
        return self._ratings.difference(*pair), self._ratings.interval(pair[0], pair[1], self.confidence)

    def __repr__(self) -> str:
        table = [["", "Elo", f"{100 * self.confidence:g}% interval", *map(str, self.elo)]]
        for name, elo in self.elo.items():
            interval = (
                "anchor" if name == self.anchor else "{:+z,.0f} to {:+z,.0f}".format(*self.intervals[name])
            )
            scores = ("" if other == name else f"{self.score(name, other):.1%}" for other in self.elo)
            table.append([str(name), f"{elo:+z,.0f}", interval, *scores])
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in table
        ]
        lines.append(
            f"{self.episodes:,} episodes for each pair, from openings of {self.openings} random "
            f"move{'s' * (self.openings != 1)}; a share of the points is the row's"
        )
        lines += [
            f"{name} forfeited {count:,} of {self.episodes:,} episodes against {other} with an illegal action"
            for name in self.elo
            for other, count in self.forfeits[name].items()
            if count
        ]
        if not np.isfinite(list(self.intervals.values())).all():
            lines.append(
                "where an interval is open, one side took every point, and the gap may be any larger"
            )
        return "\n".join(lines)


def tournament(
    game: headers.Source,
    players: Mapping[str, Player],
    episodes: int = 1000,
    num_games: int = evaluation.DEFAULT_GAMES,
    seed: int = 0,
    *,
    openings: int = OPENINGS,
    anchor: str | None = None,
    confidence: float = 0.95,
    quiet: bool = False,
    **keywords: Unpack[DeviceKeywords],
) -> Standings:
    """Plays every pair on both seats from the same random openings, and rates the players.

    A truncated episode goes by its score so far.

    Args:
        game: a zero-sum game for two.
        players: by name, anything that `evaluate` takes as a policy.
        episodes: for each pair, half on each seat.
        num_games: how many play side by side, if there are that many episodes: by default 65,536.
        seed: with the other arguments, it gives the same result on every device, unless a policy learns or a
            network computes differently there.
        openings: how many moves at the start of each episode are random, by default 4.
        anchor: the name of the player who is rated 0, by default the first.
        confidence: the level of the intervals.
        quiet: draws no progress bar.
        **keywords: for the `Simulator`, such as `options`.
    """
    if not isinstance(players, Mapping):
        raise TypeError(f"players must be a dict from names to players, not {type(players).__name__}")
    if len(players) < 2:
        raise ValueError(f"a tournament needs at least two players, not {len(players)}")
    if refused := [name for name in _NOT_TAKEN if name in keywords]:
        raise TypeError(f"tournament takes no {refused[0]}: it seats the players and starts the games itself")
    num_games = evaluation.check_sizes(
        episodes, checks.whole_number("num_games", num_games, 2), confidence, {}
    )
    if episodes % 2:
        raise ValueError(f"episodes must be even, so that both seats get as many, not {episodes}")
    anchor = next(iter(players)) if anchor is None else checks.one_of("anchor", anchor, players)
    num_games -= num_games % 2
    game = evaluation.game_for(game, players.values(), num_games, keywords)
    field = {name: evaluation.checked_player(player, game) for name, player in players.items()}
    # Each player is the opponent of those after it. A compiled one replies with no call from the host.
    names = sorted(field, key=lambda name: host_players.is_on_host(field[name]))
    keywords.setdefault("history_rows", 1)

    outcomes, doubts = [], []
    forfeits: dict[tuple[str, str], int] = {}
    pairs = len(names) * (len(names) - 1) // 2
    with playing.episode_bar(pairs * episodes, "tournament", quiet) as bar:
        for place, opponent in enumerate(names[:-1]):
            keywords["opponent"] = field[opponent]
            sim = QuotaSimulator(game, num_games, Quota(episodes, openings=openings), seed=seed, **keywords)
            if sim.spec.has_reward_each:
                raise ValueError(
                    f"a tournament needs a zero-sum game for two, but {sim.spec.name} has a reward for "
                    f"each of {sim.spec.players} players; compare mean scores with `evaluate(opponent=)`"
                )
            for challenger in names[place + 1 :]:
                bar.set_description(pair := f"{challenger} against {opponent}")
                sim.reset(seed=seed)
                totals = playing.play_on(sim, field[challenger], episodes, bar)
                kept = sim.results()
                doubts += [f"{pair}: {line}" for line in evaluation.doubts(totals, kept)]
                scores = overflow.checked(
                    score_columns(kept.episodes.scores, totals.overflows)[overflow.SCORE]
                )
                outcomes.append((scores < 0).astype(np.int8) - (scores > 0))
                forfeits |= {(challenger, opponent): totals.illegal, (opponent, challenger): totals.forfeits}
            del sim  # before the next takes as much memory
    if doubts:
        warnings.warn("\n".join(doubts), RuntimeWarning, stacklevel=2)
    standings = Standings(names, np.array(outcomes), openings, anchor, confidence)
    for (name, other), count in forfeits.items():
        standings.forfeits[name][other] = count
    return standings
