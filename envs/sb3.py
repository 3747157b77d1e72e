"""A batch of games as a Stable-Baselines3 VecEnv. It needs the extra `sb3`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from vecsim.arrays import Array
from vecsim.compiler import headers
from vecsim.envs.common import METADATA, EnvSimulator, renderer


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
        **keywords: Any,
    ) -> None:
        if max_episode_steps is not None:
            keywords["max_turns"] = max_episode_steps
        sim = EnvSimulator(game, num_envs, device=device, array="numpy", autoreset="same_step", **keywords)
        if sim.num_players == 2 and keywords.get("opponent") is None:
            raise ValueError(
                "Stable-Baselines3 trains one player, so give an opponent, as in opponent='random'"
            )
        self.simulator = sim
        self.render_mode, self._draw = render_mode, renderer(sim, render_mode)
        super().__init__(sim.num_games, sim.observation_space(), gymnasium.spaces.Discrete(sim.num_actions))
        self.metadata["render_fps"] = METADATA["render_fps"]
        self._started = time.time()

    def reset(self) -> Array:
        self.simulator.begin(self._seeds[0], np.random.default_rng())  # one seed serves all games
        self._reset_seeds()
        self._reset_options()
        return self.simulator.boards.copy()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Returns copies: PPO keeps them beyond the next step, and writes into the rewards."""
        sim = self.simulator
        if not sim.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")
        sim.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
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
        return sim.boards.copy(), sim.rewards.copy(), sim.ended.copy(), infos

    def action_masks(self) -> Array:
        """Bool (N, actions), for the boards last returned."""
        return self.simulator.legal.copy()

    def get_images(self) -> Sequence[Any]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def env_method(self, method_name: str, *_: Any, indices: VecEnvIndices = None, **__: Any) -> list[Any]:
        sim, games = self.simulator, list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(sim.legal[games])
        if method_name == "render":
            return [self._draw and self._draw(sim.boards[game], sim.players[game]) for game in games]
        raise AttributeError(f"the games have the methods 'action_masks' and 'render', not {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """There is no object per game, so all share this one's attributes."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"the games share their attributes, so {attr_name!r} can only be set for all")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The kernel does a Monitor's work, and `evaluate_policy` asks for one before it trusts that."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release but memory."""
