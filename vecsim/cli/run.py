"""`vecsim run` and `vecsim train`."""

import argparse
import functools
import signal
import sys
from pathlib import Path
from typing import Any

from vecsim import checks, training
from vecsim.cli import checkpoints, common, files, policies
from vecsim.cli.policies import Setup
from vecsim.distributed import Cluster
from vecsim.engine import simulator
from vecsim.engine.simulator import Simulator
from vecsim.history.overflow import or_none, readable
from vecsim.stats.evaluation import COUNTS, mean_measures
from vecsim.stats.live import Live
from vecsim.storage.snapshot import Snapshot
from vecsim.training import loop
from vecsim.training.checkpoints import Checkpoint, Playing
from vecsim.training.trainer import Trainer

_TRAIN_SECONDS = 30


def add_commands(commands: common.Commands) -> None:
    run = common.add_game_command(commands, "run", "play a policy and report the scores", _run)
    common.add_play_arguments(run)
    common.add_cluster_arguments(run)
    train = common.add_game_command(
        commands, "train", f"learn to play {' or '.join(training.TRAINERS)}", _train
    )
    train.add_argument("--policy", help="to give it options, or saved weights to go on from")
    files.add_output(train, "--save", "save the weights (.npz)", _require_npz)
    for trainer in training.TRAINERS.values():
        for name, flag in trainer.flags.items():
            train.add_argument(f"--{name}", type=flag.parse, help=f"{trainer.game}: {flag.help}")
    common.add_play_arguments(train, with_policy=False)
    for parser, default in ((run, f"{loop.RUN_STEPS} steps"), (train, f"{_TRAIN_SECONDS} seconds")):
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
    limits = _limits(chosen) or loop.Limits(steps=None, seconds=_TRAIN_SECONDS)
    trainer = _trainer_of(chosen)
    own = {name: value for name in trainer.flags if (value := getattr(chosen, name)) is not None}
    own |= {"seed": chosen.seed} if trainer.takes_seed else {}
    chosen.policy = chosen.policy or trainer.policy
    setup = policies.setup_of(chosen)
    with checkpoints.opened(chosen, setup) as (checkpoint, saved):
        sim = _start_simulator(chosen, setup, saved)
        policy, live = trainer.train(sim, setup.policy, **own, **limits, **_loop_keywords(chosen, checkpoint))
        results: list[files.Delivery] = []
        if trainer.describe and not chosen.json:
            results.append(functools.partial(print, trainer.describe(policy), flush=True))
        if chosen.save:
            results.append(functools.partial(policy.save, chosen.save))
        _finish(chosen, sim, live, checkpoint, *results)


def _trainer_of(chosen: argparse.Namespace) -> Trainer:
    if (game := policies.game_of(chosen).name) not in training.TRAINERS:
        raise ValueError(f"there is no learner for {game}; there is for {', '.join(training.TRAINERS)}")
    trainer = training.TRAINERS[game]
    for other in training.TRAINERS.values():
        for name in other.flags.keys() - trainer.flags.keys():
            if getattr(chosen, name) is not None:
                raise ValueError(f"--{name} is for {other.game}, not {game}")
    return trainer


def _limits(chosen: argparse.Namespace) -> loop.Limits | None:
    """They are checked here too, since the loop starts only after the compiler."""
    if chosen.steps is None and chosen.seconds is None:
        return None
    checks.whole_number("--steps", chosen.steps or 0, 0)
    checks.real_number("--seconds", chosen.seconds or 0, 0, 1e18)
    return {"steps": chosen.steps, "seconds": chosen.seconds}


def _loop_keywords(chosen: argparse.Namespace, checkpoint: Checkpoint | None) -> loop.LoopKeywords:
    return {"quiet": chosen.json, "keep_rows": bool(chosen.plot or chosen.csv), "checkpoint": checkpoint}


def _arguments(chosen: argparse.Namespace, setup: Setup, saved: Snapshot | None) -> dict[str, Any]:
    """Gives the arguments of a simulator or a cluster."""
    asked = {"num_games": common.num_games(chosen, setup), **common.simulator_keywords(chosen, setup)}
    stored = simulator.arguments_of(saved) if saved else {}
    return asked | stored | {"game": setup.game, "opponent": setup.opponent}


def _start_simulator(chosen: argparse.Namespace, setup: Setup, saved: Snapshot | None) -> Simulator:
    sim = Simulator(**_arguments(chosen, setup, saved))
    if saved:
        sim.restore(saved)
    common.announce(sim)
    return sim


def _finish(
    chosen: argparse.Namespace, sim: Playing, live: Live, checkpoint: Checkpoint | None, *more: files.Delivery
) -> None:
    files.deliver(
        lambda: _report(chosen, sim, live),
        *more,
        *(files.exports(chosen, live.rows) if chosen.plot or chosen.csv else []),
        *([checkpoint.raise_if_failed] if checkpoint else []),
    )
    if checkpoint and checkpoint.signal == signal.SIGTERM:  # or a scheduler takes the run for finished
        sys.exit(128 + signal.SIGTERM)
    common.fail_if_overflowed(live.totals)


def _report(chosen: argparse.Namespace, sim: Playing, live: Live) -> None:
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "seed")}
        common.print_json(asked | {"device": sim.device, "num_games": sim.num_games} | _figures(sim, live))
    else:
        print(loop.summary(live), flush=True)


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
