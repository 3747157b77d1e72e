"""Playing a policy for a while, and saying how it went."""

import contextlib
from collections.abc import Callable
from typing import TypedDict, Unpack

from vecsim.backends import devices
from vecsim.backends.cpu import CpuBackend
from vecsim.compiler import headers
from vecsim.engine.pacer import Pacer
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.history.overflow import or_none, readable
from vecsim.stats.evaluation import mean_measures
from vecsim.stats.live import Live, LiveKeywords
from vecsim.stats.progress import Progress
from vecsim.stats.wording import format_mean, format_score, remarks
from vecsim.storage.snapshot import Tree
from vecsim.training.checkpoints import Checkpoint, Playing

RUN_STEPS = 10_000  # of `vecsim run`, unless told
_USUAL_BATCH = (65_536, 0, 128)  # for a policy with no hint `batch`


class Limits(TypedDict):
    """A loop stops at the first limit that it reaches."""

    steps: int | None
    seconds: float | None


class LoopKeywords(LiveKeywords, total=False):
    checkpoint: Checkpoint | None


def suitable_num_games(device: str = "auto", policy: Policy | headers.Named = "random") -> int:
    """Returns a batch size that keeps the device busy.

    It is smaller for a policy that learns, since such a policy learns from finished games.
    """
    on_gpu, on_cpu, per_thread = map(int, _batch_hint(as_policy(policy)) or _USUAL_BATCH)
    # A GPU that is asked for by name may be another machine's.
    if not str(device).startswith("cuda") and isinstance(backend := devices.open_device(device), CpuBackend):
        return on_cpu + per_thread * backend.threads
    return on_gpu


def _batch_hint(policy: Policy) -> list[float] | None:
    source = policy.source
    is_known = (
        isinstance(source, headers.Header) or headers.is_path(source) or source in headers.all_policies()
    )
    return policy.header(None).hints.get("batch") if is_known else None  # `run` will name the mistake


def play(
    sim: Simulator,
    policy: Policy,
    *,
    steps: int | None,
    seconds: float | None,
    **keywords: Unpack[LoopKeywords],
) -> Live:
    sim.run(0, policy)  # compiles, which is no part of the speed
    return follow(
        sim,
        lambda _, most_steps: sim.run(most_steps, policy),
        steps=steps,
        seconds=seconds,
        learned=lambda: parameters_of(policy),
        **keywords,
    )


def parameters_of(policy: Policy) -> Tree:
    return {} if policy.parameters is None else {"parameters": devices.on_host(policy.parameters)}


def follow(
    sim: Playing,
    advance: Callable[[Progress, int], None],
    *,
    steps: int | None,
    seconds: float | None,
    checkpoint: Checkpoint | None = None,
    learned: Callable[[], Tree] = dict,
    **keywords: Unpack[LiveKeywords],
) -> Live:
    """Calls `advance(progress, most_steps)` until the steps or the seconds are up, or Ctrl-C.

    A checkpoint keeps the games, the bar's figures, and what `learned()` gives.
    """
    pace = Pacer()

    def go_on() -> None:
        advance(live, int(min(pace.next_steps(), live.steps_left)))
        live.update()
        live.catch_up()  # The pacer times the device, so this must wait for it.

    with (
        Live(sim.history, steps=steps, seconds=seconds, **keywords) as live,
        contextlib.suppress(KeyboardInterrupt),
    ):
        if checkpoint:
            checkpoint.follow(sim, live, go_on, learned)
        else:
            while not live.done:
                go_on()
    return live


def summary(live: Live) -> str:
    """Returns a few lines on the run that the bar followed."""
    totals = live.totals
    lines = [
        f"{totals.steps:,} steps in {live.elapsed:.1f} s: {live.steps_per_second:,.0f} steps/s in all",
        f"{totals.count:,} games finished",
    ]
    if totals.count:
        if (turns := or_none(getattr, totals, "turns")) is not None:
            lines[-1] += f", after {turns / totals.count:,.1f} turns on average"
        ema = or_none(getattr, live, "ema")
        mean, low, high = (or_none(getattr, totals, name) for name in ("mean", "min", "max"))
        lines.append(
            f"score: EMA {format_mean(ema, live.has_floats)}, mean {format_mean(mean, live.has_floats)}, "
            f"min {format_score(low)}, max {format_score(high)}"
        )
        emas = readable(live.measures)
        lines += [
            f"{name}: EMA {format_mean(emas[name])}, mean {format_mean(average)}"
            for name, average in readable(mean_measures(totals)).items()
        ]
    if totals.truncated or totals.illegal:
        lines.append(f"{totals.truncated:,} games truncated, {totals.illegal:,} illegal moves")
    return "\n".join([*lines, *remarks(totals)])
