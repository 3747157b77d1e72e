"""`vecsim eval`."""

import argparse
import functools

from vecsim import checks, distributed, training
from vecsim.cli import common, files, policies
from vecsim.history.overflow import or_none, readable
from vecsim.stats import evaluation
from vecsim.training.trainer import Rates

_FIGURES = (
    *("device", "mean", "stderr", "confidence", "interval", "quantiles"),
    *("mean_length", "length_interval", "win_rate", "draw_rate", "loss_rate", "win_share", "win_interval"),
    *evaluation.COUNTS,
)


def add_commands(commands: common.Commands) -> None:
    parser = common.add_game_command(
        commands, "eval", "measure a policy's mean score, without bias", _evaluate
    )
    common.add_play_arguments(parser)
    parser.add_argument("--episodes", type=int, default=10_000, help="in all (default: 10000)")
    common.add_openings_argument(parser)
    parser.set_defaults(games=evaluation.DEFAULT_GAMES)
    common.add_cluster_arguments(parser)
    common.add_result_arguments(parser)


def _evaluate(chosen: argparse.Namespace) -> None:
    setup, on_ray = policies.setup_of(chosen), common.cluster_keywords(chosen)
    trainer = training.TRAINERS.get(setup.game.label)
    rates = trainer.rates if trainer else None
    evaluate = functools.partial(distributed.evaluate, **on_ray) if on_ray else evaluation.evaluate
    result = evaluate(
        setup.game,
        setup.policy,
        chosen.episodes,
        chosen.games,
        openings=checks.whole_number("--openings", chosen.openings or 0, 0),
        keep_boards=rates is not None,
        replay_bytes=0,
        quiet=chosen.json,
        **common.simulator_keywords(chosen, setup),
    )
    files.deliver(lambda: _report(chosen, result, rates), *files.exports(chosen, result))
    common.fail_if_overflowed(result)


def _report(chosen: argparse.Namespace, result: evaluation.Evaluation, rates: Rates | None) -> None:
    if not chosen.json:
        print(f"{result}\n{rates.describe(rates.measure(result))}" if rates else result, flush=True)
        return
    asked = {name: getattr(chosen, name) for name in ("game", "policy", "episodes", "seed")}
    known = [trainer.rates for trainer in training.TRAINERS.values() if trainer.rates]
    further = {each.name: each.measure(result) if each == rates else None for each in known}
    figures = common.figures_of(result, *_FIGURES) | measures_of(result)
    for name in ("seats", "opponents"):
        rows = or_none(getattr, result, name)
        figures[name] = rows and {number: row._asdict() for number, row in rows.items()}
    common.print_json(asked | figures | further)


def measures_of(result: evaluation.Evaluation) -> dict[str, object]:
    return {name: readable(getattr(result, name)) for name in ("measures", "measure_intervals")}
