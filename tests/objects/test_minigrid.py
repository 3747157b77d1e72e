"""MiniGrid and BabyAI give SyncVectorEnv's episodes, at random and when they are solved."""

import collections
import contextlib
import copy
import io

import gymnasium
import numpy as np
import pytest
from synced import MODES, Pair

minigrid = pytest.importorskip("minigrid")
bots = pytest.importorskip("minigrid.utils.baby_ai_bot")
pytestmark = [pytest.mark.filterwarnings("ignore:.*WARN"), pytest.mark.unoptimised]

# The six that are left out need pictures that their package lacks.
IDS = [name for name in gymnasium.registry if name.startswith(("MiniGrid-", "BabyAI-")) and "WFC" not in name]
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE = range(6)


def towards_something(env, choices):
    """Plans the way to a door, a goal or an object, and what to do there. Each may be the one that counts."""
    start = (*map(int, env.agent_pos), env.agent_dir)
    ways, waiting, plans = {start: []}, collections.deque([start]), {}
    while waiting:
        x, y, facing = here = waiting.popleft()
        ahead = x + (1, 0, -1, 0)[facing], y + (0, 1, 0, -1)[facing]
        cell, moves = env.grid.get(*ahead), {LEFT: (x, y, (facing - 1) % 4), RIGHT: (x, y, (facing + 1) % 4)}
        if cell is None or (cell.type == "door" and cell.is_open):
            moves[FORWARD] = (*ahead, facing)
        elif cell.type not in ("wall", "lava"):
            last = {"goal": [FORWARD], "door": [TOGGLE]}.get(
                cell.type, [TOGGLE] * (choices.random() < 0.3) + [PICKUP]
            )
            plans.setdefault(ahead, ways[here] + last)
        for action, there in moves.items():
            if there not in ways:
                ways[there] = [*ways[here], action]
                waiting.append(there)
    if not plans or choices.random() < 0.2:
        return choices.integers(7, size=3).tolist()
    return [*plans.values()][choices.integers(len(plans))]


class Player:
    """BabyAI's own bot plays for as long as it can, and the planner otherwise."""

    def __init__(self, env, choices):
        self.env, self.choices, self.plan, self.bot = env.unwrapped, choices, [], None

    def action(self):
        if self.env.step_count == 0:
            self.plan, self.bot = [], hasattr(self.env, "instrs") and bots.BabyAIBot(self.env)
        if self.bot:
            state = copy.deepcopy(self.env.np_random.bit_generator.state)
            with contextlib.suppress(AssertionError, bots.DisappearedBoxError):
                action = self.bot.replan()
                assert self.env.np_random.bit_generator.state == state
                return action
            self.bot = None
        self.plan = self.plan or towards_something(self.env, self.choices)
        return self.plan.pop(0)


def solved(pair, steps):
    """Gives the number of episodes that ended with a reward."""
    pair.reset(seed=1)
    players, count = [Player(env, np.random.default_rng(0)) for env in pair.theirs.envs], 0
    ended = [False] * len(players)
    for step in range(steps):
        actions = [LEFT if is_over else each.action() for each, is_over in zip(players, ended, strict=True)]
        _, rewards, terminated, truncated, _ = pair.step(
            np.array(actions) % pair.ours.single_action_space.n, f"step {step}"
        )
        count, ended = count + (rewards > 0).sum(), (terminated | truncated) & (pair.mode is MODES[0])
    return int(count)


@pytest.mark.parametrize(
    "name", ["MiniGrid-DoorKey-8x8-v0", pytest.param("BabyAI-BossLevel-v0", marks=pytest.mark.slow)]
)
def test_episodes_that_are_solved(name, device):
    assert solved(Pair(name, mode=MODES[1], device=device), 400) >= 6


@pytest.mark.slow
@pytest.mark.parametrize("name", IDS)
def test_every_id(name, device, record_property):
    """BabyAI prints each level that it rejects. Its bot never returns on some that it cannot solve."""
    with contextlib.redirect_stdout(io.StringIO()):
        pair = Pair(name, device=device, verify=False)
        for seed in range(3):
            pair.play(100, 10 * seed)
        if not any(each in name for each in ("Carrying", "KeyInBox")):
            record_property("solved", solved(pair, 400))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MiniGrid-DoorKey-5x5-v0", "BabyAI-GoToObj-v0"])
@pytest.mark.parametrize("wrapper", ["ImgObsWrapper", "FullyObsWrapper", "OneHotPartialObsWrapper"])
def test_its_wrappers(name, wrapper, device):
    pair = Pair(name, mode=MODES[1], wrappers=[getattr(minigrid.wrappers, wrapper)], device=device)
    assert solved(pair, 200) > 3


@pytest.mark.slow
def test_it_is_drawn_on_the_host():
    pair = Pair("MiniGrid-DoorKey-5x5-v0", kwargs={"render_mode": "rgb_array"}).play(20)
    np.testing.assert_array_equal(pair.ours.render(), pair.theirs.render())
