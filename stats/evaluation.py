"""Unbiased evaluation of a policy."""

import math
import warnings
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Unpack, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import checks, lineups
from vecsim.compiler import headers
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.memory.host_parameters import GameParameters
from vecsim.engine.players import host_players
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import Player, Quota, QuotaSimulator, Results
from vecsim.engine.starts import Starts
from vecsim.game import Game
from vecsim.history import overflow
from vecsim.history.rows import Totals
from vecsim.kernels import abi
from vecsim.stats import playing, reruns
from vecsim.stats.intervals import Estimate
from vecsim.stats.reruns import Rerun
from vecsim.stats.results import Evaluation as Evaluation
from vecsim.stats.results import score_columns, shown_scores
from vecsim.stats.wording import troubles

DEFAULT_GAMES = 65_536  # the same on every device, since it decides which episodes are played
# A history's totals and an evaluation both have these, and so does every command's JSON.
COUNTS = ("truncated", "illegal", "forfeits", "wrapped", "non_finite", "excluded", "overflows")

_FEW_PASSES = 10  # over the positions; after more, one that is unfinished hardly changes their weights


class Request(NamedTuple):
    """The arguments of an evaluation, once they are checked."""

    game: headers.Header
    policy: reruns.Checked
    num_games: int
    quota: Quota
    seed: int
    confidence: float
    keywords: DeviceKeywords


def evaluate(
    game: headers.Source,
    policy: Player = "random",
    episodes: int = 10_000,
    num_games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    openings: int = 0,
    positions: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    keep_boards: bool = False,
    replay_bytes: int | None = None,
    quiet: bool = False,
    **keywords: Unpack[DeviceKeywords],
) -> Evaluation:
    """Plays exactly `episodes` episodes: the first few of each game, so that short ones are not over-counted.

    It always ends. A stuck policy is truncated, and so is an episode of a million turns, unless the game or
    `max_turns` sets another limit.

    If the policy or an opponent is a `Search`, then `device`, `array`, `observation`, `dtype` and `options`
    default to those of the search's simulator. So does each parameter that was changed there. If that has a
    row for each game, play as many games.

    Args:
        game: anything that `Simulator` takes.
        policy: anything that `Simulator.run` takes, a `Search`, or a function from `(boards, legal)` to what
            `step` takes. A function gets the simulator's own arrays, so `legal` is None unless actions are
            `Discrete`, and in self-play of a simultaneous game it chooses for every player at once. It also
            sees games that have played their share, and its actions for those are ignored. Like an opponent,
            it may name `players`, `begun` and `active`. If it names `active`, an action outside the space
            raises no error, and counts as illegal where it is played.
        episodes: how many in all.
        num_games: how many play side by side, if there are that many episodes: by default 65,536. A
            parameter with a row for each game needs `min(num_games, episodes)` rows.
        seed: with the other arguments, it gives the same result on every device and with any number of
            threads, unless a policy learns or a network computes differently there.
        openings: how many moves at the start of each episode are uniformly random, before any player sees the
            game. Their rewards count, but against an opponent they are not among the policy's turns. An
            episode that ends within them counts as it ended, and you are warned if most do. With alternating
            seats, each run of as many games as players shares its openings and its chance, and the intervals
            take each opening as one sample. Games beyond the last whole run have no partner.
        positions: where the episodes start: fields as `set_positions` takes them, with a row for each
            position. The positions take turns, and with alternating seats each is played from every seat
            before the next. You are warned if `episodes` gives them noticeably unequal shares. Every episode
            is the first of a new game, so a field that is left out is as after a reset, and nothing persists.
            Any openings follow the position. The intervals are for the mean over these very positions.
        confidence: the level of the result's intervals.
        keep_boards: keeps each episode's final board.
        replay_bytes: the most memory for the log of moves from which the result's `replay` works, shared
            evenly among the games. A `Discrete` move takes 2 bytes. By default it is up to 64 MiB, but there
            is no log if the players are only `random` and compiled policies of your own without weights.
        quiet: draws no progress bar.
        **keywords: for the `Simulator`, such as `opponent` and `parameters`, but not `autoreset`.
    """
    quota = Quota(episodes, keep_boards, openings, None if positions is None else Starts.of(positions))
    request = checked_request(game, policy, num_games, quota, seed, confidence, replay_bytes, keywords)
    return evaluate_on(simulator_for(request), request, quiet)


def checked_request(
    game: headers.Source,
    policy: Player,
    num_games: int,
    quota: Quota,
    seed: int,
    confidence: float,
    replay_bytes: int | None,
    keywords: DeviceKeywords,
) -> Request:
    """A mistake shows now, and not after the game is compiled."""
    num_games = check_sizes(quota.episodes, num_games, confidence, keywords)
    checks.whole_number("openings", quota.openings, 0, abi.MAX_TURNS)
    replay_bytes = None if replay_bytes is None else checks.whole_number("replay_bytes", replay_bytes, 0)
    opponent = keywords.get("opponent")
    game = header = game_for(game, (policy, *lineups.by_role(opponent).values()), num_games, keywords)
    policy = checked_player(policy, game)
    keywords["opponent"] = lineups.mapped(opponent, lambda player: checked_player(player, header))
    players = [policy, *lineups.by_role(keywords["opponent"]).values()]
    keywords.setdefault("history_rows", 1)
    quota = quota._replace(log_bytes=reruns.log_bytes_each(replay_bytes, players, quota.episodes, num_games))
    return Request(game, policy, num_games, quota, seed, confidence, keywords)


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
    if isinstance(checked := host_players.as_player(player), Policy):
        checked.header(game)
    return checked


def simulator_for(request: Request) -> QuotaSimulator:
    return QuotaSimulator(
        request.game, request.num_games, request.quota, seed=request.seed, **request.keywords
    )


def evaluate_on(sim: QuotaSimulator, request: Request, quiet: bool) -> Evaluation:
    with playing.episode_bar(episodes := request.quota.episodes, sim.device, quiet) as bar:
        totals = playing.play_on(sim, request.policy, episodes, bar)
    request = request._replace(game=sim.header)
    return result_of(
        request, totals, sim.results(), GameParameters.of(sim.parameters), sim.device, stacklevel=4
    )


def check_sizes(episodes: int, num_games: int, confidence: float, keywords: Mapping[str, object]) -> int:
    """Returns how many games will play."""
    episodes = checks.whole_number("episodes", episodes, 1, abi.MAX_GAMES)
    if not 0 < checks.real_number("confidence", confidence, 0, 1) < 1:
        raise ValueError(f"confidence must lie between 0 and 1, as 0.95 does, not be {confidence}")
    if "autoreset" in keywords:
        raise TypeError("evaluate takes no autoreset: it restarts each game until its share is played")
    return min(checks.whole_number("num_games", num_games, 1), episodes)


def mean_measures(totals: Totals) -> Mapping[str, float]:
    return overflow.derived(totals.measures, lambda name: totals.measures[name] / (totals.count or math.nan))


def result_of(
    request: Request,
    totals: Totals,
    kept: Results,
    parameters: GameParameters,
    device: str,
    stacklevel: int = 3,
) -> Evaluation:
    if lines := doubts(totals, kept):
        warnings.warn("; ".join(lines), RuntimeWarning, stacklevel=stacklevel)
    spec, boards, table = kept.spec, kept.episodes.final_boards, shown_scores(kept)
    is_usable, columns = np.isfinite(table).all(axis=1), score_columns(table, totals.overflows)
    spoilt = [each for each in columns.values() if isinstance(each, overflow.Overflow)]
    figures: dict[str, Any] = {
        "scores": spoilt[0] if spoilt else _as_shown(table.reshape(-1, *spec.reward_shape))
    }
    scores, groups = table[:, 0] if is_usable.all() else table[is_usable, 0], kept.schedule.groups()
    by_group = None if groups is None else Estimate.of(scores, groups[is_usable])
    if times := totals.overflows.get(overflow.SCORE):
        figures |= dict.fromkeys(("mean", "stderr"), overflow.Overflow(overflow.SCORE, times))
    else:
        figures |= {"mean": totals.mean, "stderr": by_group.stderr if by_group else _error(totals, scores)}
    keywords = {**request.keywords, "policy": request.policy, "parameters": None}
    return Evaluation(
        lengths=kept.episodes.lengths,
        final_boards=None if boards is None else spec.board.as_boards(boards),
        players=spec.players,
        has_opponent=spec.has_opponent,
        table=table,
        samples=by_group.samples if by_group else totals.count,
        confidence=request.confidence,
        mean_length=totals.turns / (totals.count or math.nan),
        device=device,
        measures=mean_measures(totals),
        kept=kept,
        rerun=Rerun(request.game, request.seed, parameters, request.quota.starts, keywords).beside(kept),
        **{name: getattr(totals, name) for name in COUNTS},
        **figures,
    )


def doubts(totals: Totals, kept: Results) -> list[str]:
    """Gives a line for each reason to warn."""
    lines, schedule = troubles(totals), kept.schedule
    episodes, openings, seats = schedule.episodes, schedule.openings, schedule.seats
    if 2 * kept.unplayed > episodes:
        lines.append(
            f"{kept.unplayed:,} of the {episodes:,} episodes ended within their random moves, before any "
            f"player had a choice; make openings less than {openings}"
        )
    elif len(kept.digests) <= seats < episodes and schedule.positions < 2:
        lines.append(
            f"the {episodes:,} episodes were one game{' on each seat' * (seats > 1)}, repeated, so the "
            f"interval means nothing; begin each with random moves, as with openings={openings + 4}"
        )
    if (
        schedule.positions > 1
        and episodes % (each := schedule.positions * seats)
        and episodes < _FEW_PASSES * each
    ):
        lines.append(
            f"{episodes:,} episodes play some of the {schedule.positions:,} positions more often than "
            f"others; make episodes a multiple of {each:,}"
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
