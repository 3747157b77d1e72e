"""`vecsim run` and `vecsim train`."""

import argparse
import functools
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vecsim import checks
from vecsim.cli import checkpoints, common, files, policies
from vecsim.cli.policies import Setup
from vecsim.distributed import Cluster
from vecsim.engine import simulator
from vecsim.engine.simulator import Simulator
from vecsim.history.overflow import or_none, readable
from vecsim.stats.evaluation import COUNTS, mean_measures
from vecsim.stats.live import Live
from vecsim.storage.snapshot import Snapshot
from vecsim.training import any_game, loop
from vecsim.training.checkpoints import Checkpoint, Playing
from vecsim.training.ppo import training as ppo
from vecsim.training.trainer import Diverged
from vecsim.training.verdict import Verdict


def add_commands(commands: common.Commands) -> None:
    run = common.add_game_command(commands, "run", "play a policy and report the scores", _run)
    common.add_play_arguments(run)
    common.add_cluster_arguments(run)
    train = common.add_game_command(commands, "train", "learn to play any game", _train)
    train.add_argument(
        "--policy", help="network, or a game's own learner, with any options; or saved weights to go on from"
    )
    files.add_output(train, "--save", "save the weights (.npz)", _require_npz)
    common.add_play_arguments(train, with_policy=False)
    common.add_opponent_arguments(train)
    for trainer in any_game.ALL_TRAINERS:
        group = train.add_argument_group(f"for the policy {trainer.policy}, in {trainer.game}")
        if trainer is ppo.TRAINER:
            group.add_argument("--width", type=int, help="the units of a layer")
            group.add_argument("--depth", type=int, help="how many hidden layers there are")
            group.add_argument("--memory", action="store_const", const=True, help="add a recurrent layer")
        for name, flag in trainer.flags.items():
            group.add_argument(f"--{name.replace('_', '-')}", type=flag.parse, help=flag.help)
    for parser, default in ((run, f"{loop.RUN_STEPS} steps"), (train, f"{any_game.SECONDS} seconds")):
        checkpoints.add_arguments(parser)
        common.add_result_arguments(parser)
        limits = parser.add_argument_group(
            "when to stop", f"At the first limit; with none given, after {default}."
        )
        limits.add_argument("--steps", type=int, help="of each game")
        limits.add_argument("--seconds", type=float)


def _run(chosen: argparse.Namespace) -> None:
    limits = _limits(chosen) or loop.Limits(steps=loop.RUN_STEPS, seconds=None)
    setup, on_ray = policies.setup_of(chosen), common.cluster_keywords(chosen)
    sim: Playing
    with checkpoints.opened(chosen, setup) as (checkpoint, saved):
        keywords = _loop_keywords(chosen, checkpoint)
        if on_ray:
            arguments = _arguments(chosen, setup, saved)
            with Cluster(policy=setup.policy, resume_from=saved, **arguments, **on_ray) as cluster:
                common.announce(sim := cluster)
                live = loop.follow(
                    cluster,
                    lambda _, steps: cluster.run(steps),
                    learned=lambda: loop.parameters_of(
                        setup.policy.replace(parameters=cluster.policy_parameters())
                    ),
                    **limits,
                    **keywords,
                )
        else:
            sim = _start_simulator(chosen, setup, saved)
            live = loop.play(sim, setup.policy, **limits, **keywords)
        _finish(chosen, sim, live, checkpoint)


def _train(chosen: argparse.Namespace) -> None:
    limits = _limits(chosen) or loop.Limits(steps=None, seconds=any_game.SECONDS)
    (trainer, _, own, games), setup = _lesson(chosen)
    with checkpoints.opened(chosen, setup) as (checkpoint, saved):
        sim = _start_simulator(chosen, setup, saved, games)
        results: list[files.Delivery] = []
        failure = None
        try:
            policy, live = trainer.train(
                sim, setup.policy, **own, **limits, **_loop_keywords(chosen, checkpoint)
            )
        except Diverged as error:
            failure, (policy, live) = error, error.trained
        if trainer.describe and not chosen.json:
            results.append(functools.partial(print, trainer.describe(policy), flush=True))
        if chosen.save:
            results.append(functools.partial(policy.save, chosen.save))
        judge = functools.partial(
            Verdict.of, sim, policy, chosen.seed, chosen.json, setup.opponent, chosen.threads
        )
        is_judged = (
            trainer is ppo.TRAINER
            and not failure
            and not (checkpoint and checkpoint.signal == signal.SIGTERM)
        )
        _finish(chosen, sim, live, checkpoint, *results, judge=judge if is_judged else None)
        if failure:
            raise ValueError(failure)


def _lesson(chosen: argparse.Namespace) -> tuple[any_game.Lesson, Setup]:
    game = policies.game_of(chosen)
    lesson = any_game.lesson_for(
        game,
        policies.parse(chosen.policy, game, chosen) if chosen.policy else None,
        {name: getattr(chosen, name) for name in any_game.SETTINGS},
        chosen.seed,
        chosen.device,
        lambda name: f"--{name.replace('_', '-')}",
    )
    chosen.policy = chosen.policy or lesson.trainer.policy
    return lesson, policies.setup_of(chosen, game)._replace(policy=lesson.policy)


def _limits(chosen: argparse.Namespace) -> loop.Limits | None:
    """They are checked here too, since the loop starts only after the compiler."""
    if chosen.steps is None and chosen.seconds is None:
        return None
    checks.whole_number("--steps", chosen.steps or 0, 0)
    checks.real_number("--seconds", chosen.seconds or 0, 0, 1e18)
    return {"steps": chosen.steps, "seconds": chosen.seconds}


def _loop_keywords(chosen: argparse.Namespace, checkpoint: Checkpoint | None) -> loop.LoopKeywords:
    return {"quiet": chosen.json, "keep_rows": bool(chosen.plot or chosen.csv), "checkpoint": checkpoint}


def _arguments(
    chosen: argparse.Namespace, setup: Setup, saved: Snapshot | None, games: int | None = None
) -> dict[str, Any]:
    """Gives the arguments of a simulator or a cluster."""
    count = games if games and chosen.games is None else common.num_games(chosen, setup)
    asked = {"num_games": count, **common.simulator_keywords(chosen, setup)}
    stored = simulator.arguments_of(saved) if saved else {}
    return asked | stored | {"game": setup.game, "opponent": setup.opponent}


def _start_simulator(
    chosen: argparse.Namespace, setup: Setup, saved: Snapshot | None, games: int | None = None
) -> Simulator:
    sim = Simulator(**_arguments(chosen, setup, saved, games))
    if saved:
        sim.restore(saved)
    common.announce(sim)
    return sim


def _finish(
    chosen: argparse.Namespace,
    sim: Playing,
    live: Live,
    checkpoint: Checkpoint | None,
    *more: files.Delivery,
    judge: Callable[[], Verdict] | None = None,
) -> None:
    """An evaluation comes last, so that stopping it loses nothing."""
    report = [lambda: _report(chosen, sim, live, judge and judge())]
    files.deliver(
        *([] if judge else report),
        *more,
        *(files.exports(chosen, live.rows) if chosen.plot or chosen.csv else []),
        *(report if judge else []),
        *([checkpoint.raise_if_failed] if checkpoint else []),
    )
    if checkpoint and checkpoint.signal == signal.SIGTERM:  # or a scheduler takes the run for finished
        sys.exit(128 + signal.SIGTERM)
    common.fail_if_overflowed(live.totals)


def _report(chosen: argparse.Namespace, sim: Playing, live: Live, verdict: Verdict | None) -> None:
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "seed")}
        figures = _figures(sim, live) | ({"evaluation": _figures_of(verdict)} if verdict else {})
        common.print_json(asked | {"device": sim.device, "num_games": sim.num_games} | figures)
    else:
        print(loop.summary(live), *[verdict] * bool(verdict), sep="\n", flush=True)


def _figures_of(verdict: Verdict) -> dict[str, object]:
    names = ("mean", "stderr", "interval", "mean_length", "win_rate", "truncated")
    return {player: common.figures_of(result, *names) for player, result in verdict._asdict().items()}


def _figures(sim: Playing, live: Live) -> dict[str, object]:
    totals = live.totals
    records = {name: or_none(getattr, sim.history, name) for name in ("best", "worst")}
    return {
        **common.figures_of(
            totals, "steps", "count", "sum", "squares", "turns", "min", "max", "mean", *COUNTS
        ),
        **{name: record._asdict() if record else None for name, record in records.items()},
        **common.figures_of(live, "ema", "steps_per_second"),
        "measures": readable(mean_measures(totals)),
        "measure_emas": readable(live.measures),
        "seconds": live.elapsed,
        "interrupted": not live.done,
    }


def _require_npz(path: Path) -> None:
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path} must end in .npz")
