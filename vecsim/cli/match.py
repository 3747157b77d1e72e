"""`vecsim match`."""

import argparse
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.cli import common, evaluate, parameters, policies
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.quota import Quota
from vecsim.stats import evaluation, tournaments
from vecsim.stats.intervals import wilson_interval
from vecsim.stats.wording import remarks

_CONFIDENCE = 0.95


def add_commands(commands: common.Commands) -> None:
    description = "play two policies against each other, or rate more in a tournament"
    parser = common.add_game_command(commands, "match", description, _match)
    parser.add_argument("policy", metavar="A", help=policies.HELP)
    parser.add_argument("opponent", metavar="B", help="likewise")
    parser.add_argument(
        "others",
        metavar="C",
        nargs="*",
        default=[],
        help="further ones; every pair then plays, and A is rated 0",
    )
    parser.add_argument(
        "--episodes", type=int, default=1000, help="for each pair, half on each seat (default: 1000)"
    )
    common.add_openings_argument(parser, f"0, or in a tournament {tournaments.OPENINGS}")
    parser.add_argument("--json", action="store_true", help="print the result as JSON, and draw no bar")
    common.add_play_arguments(parser, with_policy=False)
    parser.set_defaults(games=evaluation.DEFAULT_GAMES)


def _match(chosen: argparse.Namespace) -> None:
    checks.whole_number("--games", chosen.games, 2 if chosen.others else 1)
    if chosen.openings is None:
        chosen.openings = tournaments.OPENINGS if chosen.others else 0
    checks.whole_number("--openings", chosen.openings, 0)
    if checks.whole_number("--episodes", chosen.episodes, 2) % 2:
        raise ValueError(f"--episodes must be even, so that both seats get as many, not {chosen.episodes}")
    _play_tournament(chosen) if chosen.others else _play_pair(chosen)


def _play_tournament(chosen: argparse.Namespace) -> None:
    names, game = [chosen.policy, chosen.opponent, *chosen.others], policies.game_of(chosen)
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"a tournament rates each policy once, but {twice[0]} is named twice")
    standings = tournaments.tournament(
        game,
        {name: policies.parse(name, game, chosen) for name in names},
        chosen.episodes,
        chosen.games,
        chosen.seed,
        openings=chosen.openings,
        quiet=chosen.json,
        device=chosen.device,
        threads=chosen.threads,
        max_turns=chosen.max_turns,
        parameters=parameters.given(chosen, game) or None,
    )
    if not chosen.json:
        return print(standings)
    asked = {"game": chosen.game, "policies": names, "seed": chosen.seed}
    figures = (
        "episodes",
        "openings",
        "anchor",
        "confidence",
        "elo",
        "intervals",
        "wins",
        "draws",
        "forfeits",
    )
    common.print_json(asked | common.figures_of(standings, *figures))


def _play_pair(chosen: argparse.Namespace) -> None:
    setup, quota = policies.setup_of(chosen), Quota(chosen.episodes, openings=chosen.openings)
    flags: dict[str, Any] = {**common.simulator_keywords(chosen, setup)}
    seed, keywords = flags.pop("seed"), cast(DeviceKeywords, flags)
    request = evaluation.checked_request(
        setup.game, setup.policy, chosen.games, quota, seed, _CONFIDENCE, 0, keywords
    )
    sim = evaluation.simulator_for(request)
    if sim.spec.has_reward_each:
        raise ValueError(
            f"a match needs a zero-sum game for two, but {sim.spec.name} has a reward for each of "
            f"{sim.spec.players} players; compare mean scores with `vecsim eval GAME --policy A --opponent B`"
        )
    result = evaluation.evaluate_on(sim, request, chosen.json)
    _report(chosen, result)
    common.fail_if_overflowed(result)


def _report(chosen: argparse.Namespace, result: evaluation.Evaluation) -> None:
    scores = np.where(result.is_usable, result.scores, np.nan)
    by_seat = [_tally(scores[result.episode_seats == seat]) for seat in (0, 1)]
    if not len(signs := np.sign(result.usable_scores())):
        raise ValueError("no episode has a winner, as every score was NaN or infinite")
    score = float(signs.mean(dtype=float) + 1) / 2
    low, high = wilson_interval(score, result.samples if chosen.openings else len(signs), _CONFIDENCE)
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "opponent", "episodes", "seed")}
        figures = {"device": result.device, "score": score, "interval": (low, high), "by_seat": by_seat}
        further = common.figures_of(result, *evaluation.COUNTS) | evaluate.measures_of(result)
        common.print_json(asked | figures | _tally(scores) | further)
        return
    interval = f"{_CONFIDENCE:.0%} interval {low:.2%} to {high:.2%}"
    print(f"{chosen.policy} scores {score:.2%} against {chosen.opponent}; {interval}")
    for seat, tally in zip(("first", "second"), by_seat, strict=True):
        print(f"moving {seat}: " + ", ".join(f"{count:,} {name}" for name, count in tally.items()))
    for line in result.describe_measures():
        print(line)
    if result.illegal:
        print(f"{chosen.policy} forfeited {result.illegal:,} episodes with an illegal action")
    for line in remarks(result):
        print(line)


def _tally(scores: NDArray[Any]) -> dict[str, int]:
    return {
        "wins": int((scores > 0).sum()),
        "draws": int((scores == 0).sum()),
        "losses": int((scores < 0).sum()),
    }
