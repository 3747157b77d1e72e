"""`vecsim run` and `vecsim train`."""

import argparse
import dataclasses
import signal
import sys
from typing import Any

from vecsim import training
from vecsim.cli import checkpoints, common, files, policies
from vecsim.compiler import headers
from vecsim.distributed import Cluster
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator, arguments_of
from vecsim.stats.live import Live
from vecsim.storage.snapshot import Snapshot
from vecsim.training import loop
from vecsim.training.checkpoints import Checkpoint, Playing

_TRAIN_SECONDS = 30
_LEARNERS = {"2048": "ntuple", "tetris": "features"}


def add_commands(commands: common.Commands) -> None:
    run = common.add_game_command(commands, "run", "play a policy and report the scores", _run)
    common.add_play_arguments(run)
    common.add_cluster_arguments(run)
    train = common.add_game_command(commands, "train", "learn to play 2048 or tetris", _train)
    train.add_argument("--policy", help="to give it options, or saved weights to go on from")
    train.add_argument("--save", metavar="FILE", type=policies.weights_file, help="save the weights (.npz)")
    train.add_argument("--rates", type=_numbers, help="2048: a schedule in equal shares, as in 0.1,0.1,0.01")
    train.add_argument("--population", type=int, help="tetris: candidates in a generation (default: 128)")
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
    if chosen.steps is None and chosen.seconds is None:
        chosen.steps = loop.RUN_STEPS
    policy = policies.parse(chosen.policy)
    on_ray = common.cluster_keywords(chosen)
    keywords, checkpoint, saved = _prepare(chosen, policy)
    if on_ray:
        with Cluster(policy=policy, resume_from=saved, **keywords, **on_ray) as cluster:
            common.announce(cluster)
            live = loop.follow(
                cluster,
                lambda _, steps: cluster.run(steps),
                learned=lambda: loop.parameters_of(policy),
                **_loop_keywords(chosen, checkpoint),
            )
        _report(chosen, cluster, live)
    else:
        sim = _start_simulator(keywords, saved)
        _report(chosen, sim, loop.play(sim, policy, **_loop_keywords(chosen, checkpoint)))
    _exit_if_terminated(checkpoint)


def _train(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.seconds = _TRAIN_SECONDS
    if (game := headers.find_game(chosen.game).name) not in _LEARNERS:
        raise ValueError(f"there is no learner for {game}; there is for {', '.join(_LEARNERS)}")
    if (chosen.population if game == "2048" else chosen.rates) is not None:
        raise ValueError("--rates is for 2048, and --population for tetris")
    chosen.policy = chosen.policy or _LEARNERS[game]
    policy = policies.parse(chosen.policy)
    keywords, checkpoint, saved = _prepare(chosen, policy)
    sim = _start_simulator(keywords, saved)
    keywords = _loop_keywords(chosen, checkpoint)
    if game == "2048":
        trained = training.train_2048(sim, policy, rates=chosen.rates, **keywords)
    else:
        keywords |= {} if chosen.population is None else {"population": chosen.population}
        trained = training.train_tetris(sim, policy, seed=chosen.seed, **keywords)
    if chosen.save:
        trained.policy.save(chosen.save)
    _report(chosen, sim, trained.live)
    if game == "tetris" and not chosen.json:
        print("weights:", ", ".join(f"{weight:.2f}" for weight in trained.policy.parameters))
    _exit_if_terminated(checkpoint)


def _prepare(
    chosen: argparse.Namespace, policy: Policy
) -> tuple[dict[str, Any], Checkpoint | None, Snapshot | None]:
    """A simulator's arguments, any checkpoint, and the snapshot if the run resumes."""
    keywords = common.batch_keywords(chosen, policy)
    checkpoint, saved = checkpoints.open_checkpoint(chosen, policy, keywords.get("opponent"))
    return keywords | (arguments_of(saved) if saved else {}), checkpoint, saved


def _start_simulator(keywords: dict[str, Any], saved: Snapshot | None) -> Simulator:
    sim = Simulator(**keywords)
    if saved:
        sim.restore(saved)
    common.announce(sim)
    return sim


def _exit_if_terminated(checkpoint: Checkpoint | None) -> None:
    """So that a scheduler does not take the run for finished."""
    if checkpoint and checkpoint.signal == signal.SIGTERM:
        sys.exit(128 + signal.SIGTERM)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between, not {text!r}") from None


def _loop_keywords(chosen: argparse.Namespace, checkpoint: Checkpoint | None) -> dict[str, Any]:
    limits = {"steps": chosen.steps, "seconds": chosen.seconds}
    return limits | {
        "quiet": chosen.json,
        "keep_rows": bool(chosen.plot or chosen.csv),
        "checkpoint": checkpoint,
    }


def _report(chosen: argparse.Namespace, sim: Playing, live: Live) -> None:
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "seed")}
        common.print_json(asked | {"device": sim.device, "num_games": sim.num_games} | _figures(sim, live))
    else:
        print(loop.summary(live))
    if chosen.plot or chosen.csv:
        files.write_files(chosen, live.rows)


def _figures(sim: Playing, live: Live) -> dict[str, object]:
    records = {"best": sim.history.best, "worst": sim.history.worst}
    return {
        **dataclasses.asdict(live.totals),
        **{name: record._asdict() if record else None for name, record in records.items()},
        "mean": live.totals.mean,
        "ema": live.ema,
        "seconds": live.elapsed,
        "steps_per_second": live.steps_per_second,
        "interrupted": not live.done,
    }
