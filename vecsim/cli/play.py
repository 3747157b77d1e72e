"""`vecsim run` and `vecsim train`."""

import argparse
import dataclasses

from vecsim.cli import common, files
from vecsim.engine import headers
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.live import Live
from vecsim.training import loop

_TRAIN_SECONDS = 30


def add_commands(commands: common.Commands) -> None:
    run = common.add_game_command(commands, "run", "play a policy and report the scores", _run)
    common.add_play_arguments(run)
    train = common.add_game_command(commands, "train", "learn to play, inside the kernel", _train)
    common.add_play_arguments(train, with_policy=False)
    for parser, default in ((run, f"{loop.RUN_STEPS} steps"), (train, f"{_TRAIN_SECONDS} seconds")):
        common.add_result_arguments(parser)
        limits = parser.add_argument_group(
            "when to stop", f"At the first limit; with none given, after {default}."
        )
        limits.add_argument("--steps", type=int, help="of each game")
        limits.add_argument("--seconds", type=float)


def _run(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.steps = loop.RUN_STEPS
    _play(chosen, chosen.policy)


def _train(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.seconds = _TRAIN_SECONDS
    if (game := headers.find_game(chosen.game).name) not in loop.LEARNERS:
        raise ValueError(f"there is no learner for {game}; there is for {', '.join(loop.LEARNERS)}")
    _play(chosen, loop.LEARNERS[game])


def _play(chosen: argparse.Namespace, policy: str) -> None:
    sim = common.make_simulator(chosen, policy)
    keep_rows = bool(chosen.plot or chosen.csv)
    live = loop.play(
        sim,
        Policy(policy),
        steps=chosen.steps,
        seconds=chosen.seconds,
        quiet=chosen.json,
        keep_rows=keep_rows,
    )
    if chosen.json:
        asked = {
            "game": chosen.game,
            "policy": policy,
            "device": sim.device,
            "num_games": sim.num_games,
            "seed": chosen.seed,
        }
        common.print_json(asked | _figures(sim, live))
    else:
        print(loop.summary(live))
    if keep_rows:
        files.write_files(chosen, live.rows)


def _figures(sim: Simulator, live: Live) -> dict[str, object]:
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
