"""Replays one episode of a run from its record."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vecsim import checks
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.policy import Policy, as_policy, of_rows
from vecsim.engine.simulator import Simulator
from vecsim.history.rows import Record

_STINT = 2**16


class Episode(NamedTuple):
    boards: NDArray[np.int8]  # (turns + 1, ...), from the first to the final one
    actions: NDArray[np.int16]  # (turns,)
    rewards: NDArray[np.float32]  # (turns,)
    players: NDArray[np.int8]  # (turns + 1,): who sees each board


def replay(
    game: headers.Source,
    record: Record | tuple[int, int, int],
    seed: int = 0,
    policy: Policy | headers.Source = "random",
    **keywords: Any,
) -> Episode:
    """The episode that `history.best` or `history.worst` names, board by board.

    It plays that one game again from the start, so the run must have been unbroken: a frozen policy, and no
    `step` or `reset` in between. Give its seed, its policy, and its simulator's keywords that change play.
    """
    if record is None:
        raise ValueError("there is no record to replay: no game had ended")
    score, index, step = record
    checks.whole_number("the record's step", step, 1)
    row = index - keywords.pop("first_game", 0)
    policy = of_rows(as_policy(policy), row)
    if (opponent := keywords.get("opponent")) is not None:
        keywords["opponent"] = opponent = of_rows(as_policy(opponent), row)
    parameters = policy.parameters, opponent and opponent.parameters
    # One game is fastest on a CPU, but parameters on a GPU are best left there.
    keywords = {"device": devices.device_of(*parameters).name, **keywords}
    keywords |= {"seed": seed, "first_game": index}
    sim = lone_game(game, **{"autoreset": "same_step", **keywords})
    _skip(sim, step, policy)
    if not (sim.terminated[0] or sim.truncated[0]) or sim.final_scores[0] != score:
        raise ValueError(
            f"game {index} does not end on step {step} with score {score}: the seed, policy or keywords "
            "differ from the run's, or that run was learning, stepped or reset"
        )
    # Again, now with a step between episodes: only then does the simulator show who sees the last board.
    totals, turns = sim.history.totals, int(sim.final_turns[0])
    sim = lone_game(game, **keywords | {"autoreset": "next_step"})
    _skip(sim, totals.turns - turns + totals.count - 1, policy)
    return play_episode(sim, policy)


def lone_game(game: headers.Source, **keywords: Any) -> Simulator:
    """A simulator for `play_episode`."""
    needed = {"array": "numpy", "history_rows": 1, "keep_actions": 1}
    return Simulator(game, 1, **{"autoreset": "next_step", **keywords, **needed})


def play_episode(sim: Simulator, policy: Policy | headers.Source) -> Episode:
    """From where the game stands to the episode's end."""
    boards, players = [sim.boards[0].copy()], [sim.players[0]]
    actions: list[np.int16] = []
    rewards: list[np.float32] = []
    sim.run(0, policy)  # compiles, which is no part of the progress
    with tqdm(desc="playing", unit=" turns", delay=1, leave=False) as bar:
        while not actions or not (sim.terminated[0] or sim.truncated[0]):
            sim.run(1, policy)
            boards.append(sim.boards[0].copy())
            players.append(sim.players[0])
            actions.append(sim.recent_actions()[0, 0])
            rewards.append(sim.rewards[0])
            bar.update()
    return Episode(np.array(boards), np.array(actions), np.array(rewards), np.array(players))


def _skip(sim: Simulator, steps: int, policy: Policy | headers.Source) -> None:
    for done in tqdm(range(0, steps, _STINT), desc="replaying", delay=1, leave=False):
        sim.run(min(_STINT, steps - done), policy)
