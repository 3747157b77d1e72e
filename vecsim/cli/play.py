"""`vecsim run` and `vecsim train`."""

import argparse
import dataclasses

from vecsim.cli import common
from vecsim.engine import headers
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.training import loop

_RUN_STEPS = 10_000
_TRAIN_SECONDS = 30


def add_commands(commands: common.Commands) -> None:
    run = common.add_command(commands, "run", "play a policy and report the scores", _run)
    run.add_argument("--policy", default="random", help="a name or a header's path (default: random)")
    train = common.add_command(commands, "train", "learn to play, inside the kernel", _train)
    for parser, default in ((run, f"{_RUN_STEPS} steps"), (train, f"{_TRAIN_SECONDS} seconds")):
        limits = parser.add_argument_group(
            "when to stop", f"At the first limit; with none given, after {default}."
        )
        limits.add_argument("--steps", type=int, help="of each game")
        limits.add_argument("--seconds", type=float)


def _run(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.steps = _RUN_STEPS
    _play(chosen, chosen.policy)


def _train(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.seconds = _TRAIN_SECONDS
    if (game := headers.find_game(chosen.game).name) not in loop.LEARNERS:
        raise ValueError(f"there is no learner for {game}; there is for {', '.join(loop.LEARNERS)}")
    _play(chosen, loop.LEARNERS[game])


def _play(chosen: argparse.Namespace, policy: str) -> None:
    games = loop.suitable_num_games(chosen.device, policy) if chosen.games is None else chosen.games
    sim = Simulator(chosen.game, games, **common.simulator_keywords(chosen))
    common.announce(sim)
    live = loop.play(sim, Policy(policy), steps=chosen.steps, seconds=chosen.seconds, quiet=chosen.json)
    if not chosen.json:
        print(loop.summary(live))
        return
    common.print_json(
        {
            "game": chosen.game,
            "policy": policy,
            "device": sim.device,
            "num_games": games,
            "seed": chosen.seed,
            **dataclasses.asdict(live.totals),
            "mean": live.totals.mean,
            "ema": live.ema,
            "seconds": live.elapsed,
            "steps_per_second": live.steps_per_second,
            "interrupted": not live.done,
        }
    )
