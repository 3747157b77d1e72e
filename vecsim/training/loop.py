"""Playing a policy for a while, and saying how it went."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from vecsim.backends import devices
from vecsim.backends.cpu import CpuBackend
from vecsim.compiler import headers
from vecsim.engine.pacer import Pacer
from vecsim.engine.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.live import Live, format_score
from vecsim.storage.snapshot import Tree
from vecsim.training.checkpoints import Checkpoint, Playing

RUN_STEPS = 10_000  # of `vecsim run`, unless told


class Trained(NamedTuple):
    policy: Policy  # frozen, ready to evaluate or save
    live: Live  # the run's figures


def suitable_num_games(device: str = "auto", policy: Policy | headers.Source = "random") -> int:
    """A batch that keeps the device busy. A learner gets a smaller one: it learns from finished games."""
    source = as_policy(policy).source
    # A GPU that is asked for by name may be another machine's.
    if not str(device).startswith("cuda") and isinstance(backend := devices.open_device(device), CpuBackend):
        return 4096 if source == "random" else 128 * backend.threads
    return {"random": 2**20, "ntuple": 8192}.get(str(source), 65_536)


def play(sim: Simulator, policy: Policy, **limits_and_more: Any) -> Live:
    sim.run(0, policy)  # compiles, which is no part of the speed
    return follow(
        sim, lambda _, steps: sim.run(steps, policy), learned=lambda: parameters_of(policy), **limits_and_more
    )


def parameters_of(policy: Policy) -> Tree:
    return {} if policy.parameters is None else {"parameters": devices.on_host(policy.parameters)}


def follow(
    sim: Playing,
    advance: Callable[[Live, int], None],
    *,
    steps: int | None,
    seconds: float | None,
    checkpoint: Checkpoint | None = None,
    learned: Callable[[], Tree] = dict,
    **for_live: Any,
) -> Live:
    """Calls `advance(live, most_steps)` until the steps or the seconds are up, or Ctrl-C. Returns the bar.

    A checkpoint keeps the games, the bar's figures, and what `learned()` gives.
    """
    pace = Pacer()

    def go_on() -> None:
        advance(live, int(min(pace.next_steps(), live.steps_left)))
        live.update()

    with (
        Live(sim.history, steps=steps, seconds=seconds, **for_live) as live,
        contextlib.suppress(KeyboardInterrupt),
    ):
        if checkpoint:
            checkpoint.follow(sim, live, go_on, learned)
        else:
            while not live.done:
                go_on()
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
