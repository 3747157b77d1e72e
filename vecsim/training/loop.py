"""Playing a policy for a while, and saying how it went."""

import contextlib
import math
from typing import Any

from vecsim.engine import devices
from vecsim.engine.cpu import CpuBackend
from vecsim.engine.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.live import Live, format_score

LEARNERS = {"2048": "ntuple"}  # the policy that `vecsim train` uses for each game
RUN_STEPS = 10_000  # of `vecsim run`, unless told

_STEPS_PER_UPDATE = 1024  # far fewer than the ring holds, and far more work than an update


def suitable_num_games(device: str = "auto", policy: str = "random") -> int:
    """A batch that keeps the device busy. A learner gets a smaller one: it learns from finished games."""
    backend, learns = devices.open_device(device), policy in LEARNERS.values()
    if isinstance(backend, CpuBackend):
        return 128 * backend.threads if learns else 4096
    return 8192 if learns else 2**20


def play(
    sim: Simulator, policy: Policy, *, steps: int | None, seconds: float | None, **for_live: Any
) -> Live:
    """Runs until the steps or the seconds are up, or Ctrl-C. Returns the bar, which has the figures."""
    sim.run(0, policy)  # compiles, which is no part of the speed
    last_step = math.inf if steps is None else sim.history.totals.steps + steps
    with (
        Live(sim.history, steps=steps, seconds=seconds, **for_live) as live,
        contextlib.suppress(KeyboardInterrupt),
    ):
        stint = 1
        while not live.done:
            before = live.elapsed
            sim.run(int(min(stint, last_step - live.totals.steps)), policy)
            live.update()
            if live.elapsed - before < 0.05:
                stint = min(2 * stint, _STEPS_PER_UPDATE)
    return live


def summary(live: Live) -> str:
    """A few lines on the run that the bar followed."""
    totals = live.totals
    lines = [
        f"{totals.steps:,} steps in {live.elapsed:.1f} s: {live.steps_per_second:,.0f} steps/s in all",
        f"{totals.count:,} games finished",
    ]
    if totals.count:
        lines[-1] += f", after {totals.turns / totals.count:,.1f} turns on average"
        lines.append(
            f"score: EMA {format_score(live.ema)}, mean {format_score(totals.mean)}, "
            f"min {totals.min:,}, max {totals.max:,}"
        )
    if totals.truncated or totals.illegal:
        lines.append(f"{totals.truncated:,} games truncated, {totals.illegal:,} illegal moves")
    return "\n".join(lines)
