"""torch, TorchRL and Stable-Baselines3 on top of the simulator."""

import functools
import importlib.util
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.timing import Row, captured, duration, medians, rate, seconds, sized, stopwatch, times
from vecsim.backends.base import Backend
from vecsim.envs import Env, VectorEnv

_SCRIPT_STEPS = 512


def measure(backend: Backend) -> Iterator[Row]:
    if backend.name == "cpu" and importlib.util.find_spec("stable_baselines3"):
        yield from _sb3(backend)
    elif backend.name != "cpu" and importlib.util.find_spec("torch"):
        yield from _env_step(backend)
    else:
        yield "trainers", "they need the extras `torch` and `sb3`", "", ""
    if importlib.util.find_spec("torchrl"):
        for game in sized(("2048", "connect_four", "snake"), ("2048",)):
            yield torchrl_rollouts(backend, game)


def torchrl_rollouts(backend: Backend, game: str) -> Row:
    """Times ours beside TorchRL's wrapper of the same games, with the same device, actions and masks."""
    from torchrl.envs import GymWrapper

    from vecsim.envs import torchrl

    games, steps = sized((1024 if backend.name == "cpu" else 4096, 256), (8, 2))
    ours = torchrl.Env(game, games, device=backend.name, seed=0)
    script = ours.rollout(steps, break_when_any_done=False)["action"].T.contiguous()
    # The wrapper's fastest form. It restarts games through NumPy, so its tensors must be on the host.
    envs = VectorEnv(game, games, device=backend.name, autoreset_mode="Disabled", mask_in_observation=True)
    wrapped = GymWrapper(envs, categorical_action_encoding=True)

    def roll_out(env: Any, actions: Any) -> None:
        start = env.reset(seed=0)
        env.rollout(steps, actions=actions, tensordict=start, auto_reset=False, break_when_any_done=False)

    fast, slow = seconds(
        backend, functools.partial(roll_out, ours, script), functools.partial(roll_out, wrapped, script.cpu())
    )
    assert ours.simulator.history.totals == envs.simulator.history.totals
    return (
        f"TorchRL's `rollout`, {game}, {games:,} games",
        rate(games * steps / fast),
        f"`GymWrapper` {rate(games * steps / slow)}",
        times(slow / fast),
    )


def _env_step(backend: Backend, game: str = "2048") -> Iterator[Row]:
    """It plays legal actions that a rehearsal of the same games wrote down."""
    import torch

    envs = VectorEnv(game, 4096, device=backend.name, array="torch", copy=False, autoreset_mode="SameStep")
    sim = envs.simulator

    def rewind() -> None:
        envs.reset(seed=0)
        sim.run(_SCRIPT_STEPS)

    rewind()
    script = []
    for _ in range(_SCRIPT_STEPS):
        script.append(torch.as_tensor(sim.random_actions()).long())
        envs.step(script[-1])

    def play() -> None:
        for actions in script:
            envs.step(actions)

    def add() -> None:
        for actions in script:
            actions.add_(0)

    def trial(work: Callable[[], object]) -> float:
        rewind()
        return stopwatch(backend, work) / _SCRIPT_STEPS

    eager, bare, replayed = medians(
        *(functools.partial(trial, work) for work in (play, add, captured(play))), rounds=15
    )
    yield (
        f"`VectorEnv.step`, {game}, 4,096 games, tensors, `copy=False`",
        duration(eager),
        f"torch's `add_` {duration(bare)}",
        times(eager / bare),
    )
    yield "the same, inside a graph", duration(replayed), "", ""


def _sb3(backend: Backend) -> Iterator[Row]:
    from stable_baselines3.common.vec_env import DummyVecEnv

    from vecsim.envs.sb3 import VecEnv

    games = sized(1024, 2)
    for game, opponent in (("2048", None), ("connect_four", "random")):
        keywords: dict[str, Any] = {"opponent": opponent, "seed": 0}
        ours = VecEnv(game, games, **keywords)
        dummy = DummyVecEnv([functools.partial(Env, game, first_game=i, **keywords) for i in range(games)])
        ours.reset()
        dummy.reset()
        script = []
        for _ in range(200):
            script.append(np.array(ours.simulator.random_actions(), np.int64))
            ours.step(script[-1])
        ours.seed(0)
        ours.reset()
        fast, slow = seconds(backend, *(_player(envs, script) for envs in (ours, dummy)), calls=25)
        yield (
            f"`VecEnv`, {game}, {games:,} games",
            rate(games / fast),
            f"`DummyVecEnv` {rate(games / slow)}",
            times(slow / fast),
        )


def _player(envs: Any, script: list[Any]) -> Callable[[], object]:
    actions = iter(script)
    return lambda: envs.step(next(actions))
