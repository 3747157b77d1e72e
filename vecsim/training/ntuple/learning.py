"""Training the n-tuple network for 2048."""

import argparse
import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from vecsim import checks
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.evaluation import Evaluation
from vecsim.stats.progress import Progress
from vecsim.training import loop
from vecsim.training.ntuple import late_game
from vecsim.training.trainer import Flag, Rates, Trained, Trainer

_MOST_RESTARTS = 0.9


def train_2048(
    sim: Simulator,
    policy: Policy | headers.Named = "ntuple",
    *,
    rates: Sequence[float] | None = None,
    restarts: float = 0,
    steps: int | None = None,
    seconds: float | None = None,
    **keywords: Unpack[loop.LoopKeywords],
) -> Trained:
    """Lets the policy learn in place, from the weights that it has, and returns it frozen.

    Until a stage has learned a weight for itself, it keeps getting that of the stage before.

    Args:
        sim: a simulator of 2048.
        policy: "ntuple", or a `Policy` of it with options or weights.
        rates: a schedule: each rate gets an equal share of the steps or seconds. By default the policy's own
            rate, or for a frozen one the usual rate.
        restarts: the share of all moves that are played in copies of the games, the more in a stage the
            more large tiles it has. The bar and `steps` leave those out.
        steps: how many steps each game plays.
        seconds: training stops at the first of the two limits, or on Ctrl-C.
        **keywords: for the `stats.Live`.
    """
    policy, restarts = as_policy(policy), checks.real_number("restarts", restarts, 0, _MOST_RESTARTS)
    options = {name: value for name, value in policy.options.items() if (name, value) != ("rate", 0)}
    options = dict(policy.replace(options=options).header(sim.header).options)
    if "rate" not in options:
        raise ValueError(f"{policy.source} has no option 'rate', so it cannot be trained; ntuple can")
    rates = (
        [options["rate"]] if rates is None else [checks.real_number("a rate", rate, 0, 1) for rate in rates]
    )
    if not rates:
        raise ValueError("rates must hold at least one rate")

    def at_rate(rate: float) -> Policy:
        """Compiles a learner before the clock starts. All share one array of weights."""
        learner = policy.replace(options=options | {"rate": rate})
        sim.run(0, learner)
        policy.parameters = learner.parameters
        return learner

    learners = {rate: at_rate(rate) for rate in rates}
    promotion = late_game.Promotion(sim, learners[rates[0]])
    copies = late_game.Restarts(sim, learners.values(), restarts) if restarts else None

    def advance(run: Progress, most_steps: int) -> None:
        turn = int(run.progress * len(rates))
        if steps is not None:
            left = math.ceil(steps * ((turn + 1) / len(rates) - run.progress) - 1e-6)
            most_steps = min(most_steps, max(left, 1))
        sim.run(most_steps, learners[rates[turn]])
        if copies:
            copies.play_beside(most_steps, learners[rates[turn]])
        promotion.make_if_due(most_steps * sim.num_games / (1 - restarts))

    live = loop.follow(
        sim, advance, steps=steps, seconds=seconds, learned=lambda: loop.parameters_of(policy), **keywords
    )
    promotion.make()
    return Trained(policy.replace(options=options | {"rate": 0}), live)


def tile_rates(result: Evaluation) -> dict[int, float]:
    """Returns the share of episodes that reached each tile, from the lowest that was an episode's largest."""
    if result.final_boards is None:
        raise ValueError("tile rates need the final boards: evaluate with keep_boards=True")
    largest = result.final_boards.max(axis=(1, 2))
    return {2**power: float(np.mean(largest >= power)) for power in range(largest.min(), largest.max() + 1)}


def _describe_tiles(rates: dict[int, float]) -> str:
    return "tiles reached: " + "; ".join(f"{tile} in {rate:.2%}" for tile, rate in list(rates.items())[-5:])


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between, not {text!r}") from None


TRAINER = Trainer(
    "2048",
    "ntuple",
    train_2048,
    {
        "rates": Flag(_numbers, "a schedule in equal shares, as in 0.1,0.1,0.01"),
        "restarts": Flag(float, "the share of moves that are played from late positions"),
    },
    rates=Rates("tiles", tile_rates, _describe_tiles),
)
