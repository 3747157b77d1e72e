"""A batch of games as a Stable-Baselines3 VecEnv. It needs the extra `sb3`."""

import time
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from vecsim.compiler import headers
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info
from vecsim.envs.rendering import METADATA, Renderer


class FloatBox(spaces.Box):
    """A game's observation space as float32. Saved models name this class, so it must stay here.

    Stable-Baselines3 stores observations in their space's type, even once VecNormalize has made fractions of
    them. It also refuses a model whose space is not the environment's, so this equals the int8 one too.
    """

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, spaces.Box)
            and np.can_cast(other.dtype, self.dtype)
            and np.array_equal(self.low, other.low)
            and np.array_equal(self.high, other.high)
        )


class VecEnv(vec_env.VecEnv):
    """For PPO, MaskablePPO and `evaluate_policy`, with episode logging built in.

    It runs on the CPU unless given a `device`, since Stable-Baselines3 takes NumPy arrays. Further keywords
    go to the `Simulator`, which is `self.simulator`. A game for two needs an `opponent`.
    """

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        device: str = "cpu",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        sim = EnvSimulator(
            game,
            num_envs,
            device=device,
            array="numpy",
            autoreset="same_step",
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        if sim.num_players == 2 and keywords.get("opponent") is None:
            raise ValueError(
                "Stable-Baselines3 trains one player, so give an opponent, as in opponent='random'"
            )
        self.simulator, self.render_mode = sim, render_mode
        cells = sim.spec.cell_values
        super().__init__(sim.num_games, FloatBox(cells[0], cells[-1], sim.spec.shape), sim.spec.action_space)
        self.metadata["render_fps"] = METADATA["render_fps"]
        self._renderer = Renderer(sim, render_mode, self.metadata)
        self._started = time.time()

    def reset(self) -> NDArray[np.int8]:
        self.simulator.begin(self._seeds[0])  # one seed serves all games
        self._reset_seeds()
        self._renderer.update()
        return np.array(self.simulator.boards)

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        each = [options] if isinstance(options, dict) else options or []
        self.simulator.configure({name: value for settings in each for name, value in settings.items()})

    def step_async(self, actions: NDArray[np.integer[Any]]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Returns copies: PPO keeps them beyond the next step, and writes into the rewards."""
        sim = self.simulator
        sim.require_begun()
        sim.step(self._actions)
        self._renderer.update()
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        ended, seconds = np.flatnonzero(sim.ended), round(time.time() - self._started, 6)
        for game, board, by_rules, score, turns in zip(
            ended.tolist(),
            sim.final_boards[ended],
            sim.terminated[ended].tolist(),
            sim.final_scores[ended].astype(float).tolist(),
            sim.final_turns[ended].tolist(),
            strict=True,
        ):
            infos[game] = {
                "terminal_observation": board,
                "TimeLimit.truncated": not by_rules,
                "episode": {"r": score, "l": turns, "t": seconds},
            }
        return np.array(sim.boards), np.array(sim.rewards), np.array(sim.ended), infos

    def action_masks(self) -> NDArray[np.bool_]:
        """Bool (N, actions), for the boards last returned."""
        return np.array(self.simulator.legal)

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def env_method(
        self, method_name: str, *_: object, indices: VecEnvIndices = None, **__: object
    ) -> list[Any]:
        sim, games = self.simulator, list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(sim.legal[games])
        if method_name == "render":
            return list(self._renderer.render(games) or [None] * len(games))
        raise AttributeError(f"the games have the methods 'action_masks' and 'render', not {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """There is no object per game, so all share this one's attributes."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"the games share their attributes, so {attr_name!r} can only be set for all")
        if self.simulator.is_setting(attr_name):
            self.simulator.configure({attr_name: value})
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The kernel does a Monitor's work, and `evaluate_policy` asks for one before it trusts that."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release but memory."""
