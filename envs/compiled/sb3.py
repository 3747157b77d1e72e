"""Compiled environments as a Stable-Baselines3 VecEnv."""

import copy
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from vecsim.compiler import headers
from vecsim.envs import masks
from vecsim.envs.common import Info
from vecsim.envs.compiled.hosting import Host
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.envs.sb3 import VecEnv


class CompiledVecEnv(VecEnv):
    """What `VecEnv` makes for a `gymnasium.Env`."""

    simulator: CompiledSimulator

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        mask_in_observation: masks.MaskOption = False,
        render_mode: str | None = None,
        device: str = "cpu",
        **keywords: Any,
    ) -> None:
        options = dict(keywords.pop("options", None) or {}) | (
            {"render_mode": render_mode} if render_mode else {}
        )
        names = list(keywords.get("parameters") or ())
        header = headers.find_env(game, options, names, max_episode_steps=max_episode_steps)
        sim = CompiledSimulator(
            header, num_envs, device=device, array="numpy", autoreset="same_step", **keywords
        )
        self.simulator, self._keys = sim, masks.keys_for(sim, mask_in_observation)
        self._host = Host(sim)
        model, space = header.instance.whole, sim.spec.observation_space
        self.render_mode, self._started = model.render_mode, time.time()
        space = self._keys.space(space, sim.num_actions) if self._keys else space
        vec_env.VecEnv.__init__(self, sim.num_games, space, sim.spec.action_space)
        self.metadata = dict(model.metadata)
        if sim.first_seed is not None:
            self.seed(sim.first_seed)

    def reset(self) -> VecEnvObs:
        self._host.follow_shared()
        self.simulator.restart_each(self._seeds, [each or None for each in self._options])
        self.reset_infos = self.simulator.infos_of().each(np.arange(self.num_envs))
        self._reset_seeds()
        self._reset_options()
        return self._shown()

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        """The next `reset` passes them on."""
        options = copy.deepcopy(options or {})
        each = [options] * self.num_envs if isinstance(options, Mapping) else options
        if len(each) != self.num_envs:
            raise ValueError(f"options must be a dict, or a list of {self.num_envs}, not of {len(each)}")
        self._options = each

    def step_wait(self) -> VecEnvStepReturn:
        sim = self.simulator
        self._host.follow_shared()
        sim.step_envs(self._actions)
        infos, ended = sim.infos_of().each(np.arange(self.num_envs)), np.flatnonzero(sim.ended)
        for env, last in zip(ended.tolist(), sim.infos_of("final_").each(ended), strict=True):
            self.reset_infos[env], infos[env] = infos[env], last
        for info in infos:
            info["TimeLimit.truncated"] = False
        self._add_endings(infos, ended)
        return self._shown(), np.array(sim.rewards), np.array(sim.ended), infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        envs = list(self._get_indices(indices))
        if self._is_ours(method_name):
            return list(self.action_masks()[envs])
        return list(
            self._host.render(envs)
            if method_name == "render"
            else self._host.call(envs, method_name, *args, **kwargs)
        )

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        envs = list(self._get_indices(indices))
        if attr_name == "render_mode" or self._is_ours(attr_name):
            return [getattr(self, attr_name)] * len(envs)
        return list(self._host.get(envs, attr_name))

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        if envs := list(self._get_indices(indices)):
            self._host.set(envs, attr_name, [value] * len(envs))

    def close(self) -> None:
        self._host.close()

    def _is_ours(self, name: str) -> bool:
        """The masks come from the info, unless the environment has a method for them."""
        return name == "action_masks" and not self.simulator.game.instance.whole.has_wrapper_attr(name)

    def _shown(self) -> VecEnvObs:
        if self.render_mode == "human":
            self.env_method("render")
        return self._observed()
