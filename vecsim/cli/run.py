"""`vecsim run` and `vecsim train`."""

import argparse
import dataclasses
from typing import Any

from vecsim import training
from vecsim.cli import common, files, policies
from vecsim.engine import headers
from vecsim.engine.simulator import Simulator
from vecsim.stats.live import Live
from vecsim.training import loop

_TRAIN_SECONDS = 30
_LEARNERS = {"2048": "ntuple", "tetris": "features"}


def add_commands(commands: common.Commands) -> None:
    run = common.add_game_command(commands, "run", "play a policy and report the scores", _run)
    common.add_play_arguments(run)
    train = common.add_game_command(commands, "train", "learn to play 2048 or tetris", _train)
    train.add_argument("--policy", help="to give it options, or saved weights to go on from")
    train.add_argument("--save", metavar="FILE", type=policies.weights_file, help="save the weights (.npz)")
    train.add_argument("--rates", type=_numbers, help="2048: a schedule in equal shares, as in 0.1,0.1,0.01")
    train.add_argument("--population", type=int, help="tetris: candidates in a generation (default: 128)")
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
    policy = policies.parse(chosen.policy)
    sim = common.make_simulator(chosen, policy)
    _report(chosen, sim, loop.play(sim, policy, **_loop_keywords(chosen)))


def _train(chosen: argparse.Namespace) -> None:
    if chosen.steps is None and chosen.seconds is None:
        chosen.seconds = _TRAIN_SECONDS
    if (game := headers.find_game(chosen.game).name) not in _LEARNERS:
        raise ValueError(f"there is no learner for {game}; there is for {', '.join(_LEARNERS)}")
    if (chosen.population if game == "2048" else chosen.rates) is not None:
        raise ValueError("--rates is for 2048, and --population for tetris")
    chosen.policy = chosen.policy or _LEARNERS[game]
    policy, keywords = policies.parse(chosen.policy), _loop_keywords(chosen)
    sim = common.make_simulator(chosen, policy)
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


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between, not {text!r}") from None


def _loop_keywords(chosen: argparse.Namespace) -> dict[str, Any]:
    keep_rows = bool(chosen.plot or chosen.csv)
    return {"steps": chosen.steps, "seconds": chosen.seconds, "quiet": chosen.json, "keep_rows": keep_rows}


def _report(chosen: argparse.Namespace, sim: Simulator, live: Live) -> None:
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "seed")}
        common.print_json(asked | {"device": sim.device, "num_games": sim.num_games} | _figures(sim, live))
    else:
        print(loop.summary(live))
    if chosen.plot or chosen.csv:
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
