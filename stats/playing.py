"""Plays a quota of episodes to its end, with a bar."""

from collections.abc import Callable

from vecsim import bars
from vecsim.engine.pacer import Pacer
from vecsim.engine.players import host_players
from vecsim.engine.quota import Player, QuotaSimulator
from vecsim.history.rows import Rows, Totals

# A function plays at most so many steps between two looks at the history, each of which waits for the device.
_PYTHON_STEPS = 16


def episode_bar(episodes: int, title: str, quiet: bool) -> bars.Bar:
    return bars.bar(
        total=int(episodes), desc=title, unit=" episodes", unit_scale=True, miniters=0, quiet=quiet
    )


def play_on(sim: QuotaSimulator, policy: Player, episodes: int, bar: bars.Bar) -> Totals:
    is_on_host = bool(sim.batch.host) or host_players.is_on_host(policy)
    return play_quota(sim.history, lambda steps: sim.run(steps, policy), episodes, bar, is_on_host)


def play_quota(
    history: Rows, advance: Callable[[int], None], episodes: int, bar: bars.Bar, is_on_host: bool
) -> Totals:
    totals, pace = history.totals, Pacer(most=_PYTHON_STEPS if is_on_host else Pacer.MOST_STEPS)
    while (played := totals.count + totals.excluded) < episodes:
        advance(pace.next_steps())
        totals = history.totals
        if totals.excluded:
            bar.set_postfix_str(f"{bars.short(totals.excluded)} excluded", refresh=False)
        bar.update(totals.count + totals.excluded - played)
    return totals
