"""`vecsim match`."""

import argparse
import math
import statistics
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.cli import common, policies
from vecsim.engine.quota import QuotaSimulator
from vecsim.history.overflow import readable
from vecsim.stats import evaluation
from vecsim.stats.wording import format_measures, remarks

_CONFIDENCE = 0.95


def add_commands(commands: common.Commands) -> None:
    parser = common.add_game_command(commands, "match", "play two policies against each other", _match)
    parser.add_argument("policy", metavar="A", help=policies.HELP)
    parser.add_argument("opponent", metavar="B", help="likewise")
    parser.add_argument("--episodes", type=int, default=1000, help="half on each seat (default: 1000)")
    common.add_openings_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON, and draw no bar")
    common.add_play_arguments(parser, with_policy=False)
    parser.set_defaults(games=evaluation.DEFAULT_GAMES)


def _match(chosen: argparse.Namespace) -> None:
    episodes = checks.whole_number("--episodes", chosen.episodes, 2)
    games = min(checks.whole_number("--games", chosen.games, 1), episodes)
    openings = checks.whole_number("--openings", chosen.openings, 0)
    if episodes % 2:
        raise ValueError(f"--episodes must be even, so that both seats get as many, not {episodes}")
    setup = policies.setup_of(chosen)
    keywords = common.simulator_keywords(chosen, setup)
    sim = QuotaSimulator(setup.game, games, episodes, openings=openings, history_rows=1, **keywords)
    if sim.spec.has_reward_each:
        raise ValueError(
            f"a match needs a zero-sum game for two, but {sim.spec.name} has a reward for each of "
            f"{sim.spec.players} players; compare mean scores with `vecsim eval GAME --policy A --opponent B`"
        )
    result = evaluation.evaluate_on(sim, setup.policy, episodes, _CONFIDENCE, chosen.json)
    _report(chosen, result, episodes, games)
    common.fail_if_overflowed(result)


def _report(chosen: argparse.Namespace, result: evaluation.Evaluation, episodes: int, games: int) -> None:
    rounds, indices = np.divmod(np.arange(episodes), games)
    scores = np.where(result.is_usable, result.scores, np.nan)
    by_seat = [_tally(scores[(rounds + indices) % 2 == seat]) for seat in (0, 1)]
    if not len(signs := np.sign(result.usable_scores())):
        raise ValueError("no episode has a winner, as every score was NaN or infinite")
    score = float(signs.mean(dtype=float) + 1) / 2
    low, high = wilson_interval(score, result.samples if chosen.openings else len(signs))
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "opponent", "episodes", "seed")}
        figures = {"device": result.device, "score": score, "interval": (low, high), "by_seat": by_seat}
        further = common.figures_of(result, *evaluation.COUNTS) | {"measures": readable(result.measures)}
        common.print_json(asked | figures | _tally(scores) | further)
        return
    interval = f"{_CONFIDENCE:.0%} interval {low:.2%} to {high:.2%}"
    print(f"{chosen.policy} scores {score:.2%} against {chosen.opponent}; {interval}")
    for seat, tally in zip(("first", "second"), by_seat, strict=True):
        print(f"moving {seat}: " + ", ".join(f"{count:,} {name}" for name, count in tally.items()))
    if result.measures:
        print(f"means of measures: {format_measures(result.measures)}")
    if result.illegal:
        print(f"{chosen.policy} forfeited {result.illegal:,} episodes with an illegal action")
    for line in remarks(result):
        print(line)


def wilson_interval(score: float, episodes: int) -> tuple[float, float]:
    """It stays honest when one side wins every game. Draws only make it wider than it need be."""
    pull = statistics.NormalDist().inv_cdf((1 + _CONFIDENCE) / 2) ** 2 / episodes
    centre, reach = score + pull / 2, math.sqrt(pull * score * (1 - score) + pull**2 / 4)
    return max(0, (centre - reach) / (1 + pull)), min(1, (centre + reach) / (1 + pull))


def _tally(scores: NDArray[Any]) -> dict[str, int]:
    return {
        "wins": int((scores > 0).sum()),
        "draws": int((scores == 0).sum()),
        "losses": int((scores < 0).sum()),
    }
