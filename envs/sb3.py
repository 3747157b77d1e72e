"""A batch of games as a Stable-Baselines3 VecEnv. It needs the extra `sb3`."""

import copy
import time
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from vecsim import packing
from vecsim.compiler import headers
from vecsim.envs import masks, settings
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info, check_seed
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.envs.rendering import METADATA, Renderer
from vecsim.spec import Values


class FloatBox(spaces.Box):
    """A game's observation space as float32. Saved models name this class, so it must stay here.

    Stable-Baselines3 stores observations in their space's type, even once VecNormalize has made fractions of
    them. It also refuses a model whose space is not the environment's, so this equals the game's own too.
    """

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, spaces.Box)
            and other.dtype != np.float64
            and np.array_equal(self.low, other.low.astype(np.float32))
            and np.array_equal(self.high, other.high.astype(np.float32))
        )


class VecEnv(vec_env.VecEnv):
    """Many games for PPO, SAC, MaskablePPO and `evaluate_policy`, with episode logging built in.

    A game in turns needs an `opponent`. In a simultaneous game without one, player p of game g is
    environment g * players + p, with its own return in the log. A finished game restarts on the same step.

    A `gymnasium.Env` gets the seeds and options, and gives the infos and attributes, that it would in a
    `DummyVecEnv` with a `Monitor`.

    Stable-Baselines3 takes a `MultiDiscrete` only if it is flat and starts at 0. So the action space is shown
    that way, and each action is turned back into the game's.

    A `Box` of integers or bools keeps its type in the arrays, but the observation space says float32, or else
    `VecNormalize` would train on fractions cut to whole numbers. Pictures (three dimensions of uint8 from 0
    to 255) keep their space, for `CnnPolicy`. The float32 space equals the game's own, so a model saved with
    either loads against either. Loading imports vecsim. Under `VecNormalize`, three cases need a step more:

    | Case | Do this |
    |---|---|
    | `mask_in_observation` | give `VecNormalize` `norm_obs_keys=["observation"]`, to leave the mask alone |
    | single environments, as from `make_vec_env` | wrap each in `DtypeObservation(env, np.float32)` |
    | a model saved with an int8 space | load it with `custom_objects={"observation_space": space}` |

    Here `space` is `envs.unwrapped.observation_space`. To train a new model under a `VecNormalize` that was
    saved with an int8 space, assign `space` to that wrapper's `observation_space`.

    Every array that it returns is NumPy's, and is yours: no later call overwrites it. Below, N is the number
    of environments and A the number of actions.

    Args:
        game: anything that `Simulator` takes.
        num_envs: how many games.
        max_episode_steps: truncates an episode, in place of the game's own limit; -1 for no limit.
        mask_in_observation: if True, an observation is a dict, with the boards under "observation" and the
            int8 masks (N, A) under "action_mask". A pair, such as `("obs", "mask")`, gives other keys. Such
            a dict needs "MultiInputPolicy". `MaskablePPO` finds the masks without it.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N" or "auto".
        **keywords: for the `Simulator`, such as `opponent`, `dtype` and `seed`.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    def __new__(cls, game: headers.Source | None = None, *_: Any, **__: Any) -> "VecEnv":
        is_env = cls is VecEnv and game is not None and headers.is_env(game)
        return super().__new__(_CompiledVecEnv if is_env else cls)

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        mask_in_observation: masks.MaskOption = False,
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
        if sim.num_players > 1 and not (sim.spec.has_opponent or sim.spec.simultaneous):
            raise ValueError(
                "Stable-Baselines3 trains one player, so give an opponent, as in opponent='random'"
            )
        self.simulator, self.render_mode = sim, render_mode
        self._keys = keys = masks.keys_for(sim, mask_in_observation)
        space = _observation_space(sim.spec.board)
        super().__init__(
            sim.num_envs,
            keys.space(space, sim.num_actions) if keys else space,
            _action_space(sim.spec.action),
        )
        self.metadata["render_fps"] = METADATA["render_fps"]
        self._renderer = Renderer(sim, render_mode, self.metadata)
        self._started = time.time()

    def reset(self) -> VecEnvObs:
        """Restarts every game, and returns the observations (N, ...) in the game's own type."""
        sim = self.simulator
        seed = check_seed(self._seeds[0])  # one seed serves all games
        sim.parameters.update(self._parameters_of(self._options))
        sim.begin(seed)
        self._reset_seeds()
        self._reset_options()
        self._renderer.update()
        return self._observed()

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        """Sets parameters at the next `reset`, from a dict for all environments or a list of one each.

        Neither this nor `set_attr` can change a game's options.
        """
        if isinstance(options, Mapping):
            each = [copy.deepcopy(settings.parameters_in(self.simulator, options))] * self.num_envs
        else:
            each = []
            for given in options or [{}] * self.num_envs:
                each.append(copy.deepcopy(settings.parameters_in(self.simulator, given)))
        if any(each) and len(each) != self.num_envs:
            raise ValueError(f"options must be a dict, or a list of {self.num_envs}, not of {len(each)}")
        self._parameters_of(each)  # a mistake is better reported now
        self._options = each

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Plays the actions (N, ...) that `step` or `step_async` was given.

        Returns:
            The observations (N, ...), the float32 rewards (N,), the bool dones (N,), and a list of N infos.
            That of a finished episode has "terminal_observation", "TimeLimit.truncated", "episode" and the
            game's measures. A measure called `is_success` is logged as the success rate.
        """
        sim, actions, action = self.simulator, self._actions, self.simulator.spec.action
        if isinstance(self.action_space, spaces.MultiDiscrete):
            flat = sim.by_game("actions", actions, self.action_space.shape)
            actions = flat.reshape(-1, *action.shape) + action.low
        sim.step_envs(actions)
        self._renderer.update()
        dones = np.array(sim.by_env("ended"))
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        self._add_endings(infos, ended := np.flatnonzero(dones))
        for name, values in sim.measures_by_env().items():
            for env, value in zip(ended.tolist(), values[ended].tolist(), strict=True):
                infos[env][name] = value
        return self._observed(), np.array(sim.by_env("rewards")), dones, infos

    def _add_endings(self, infos: list[Info], ended: NDArray[np.intp]) -> None:
        sim, seconds = self.simulator, round(time.time() - self._started, 6)
        finals = sim.boards_of(ended, "final_boards")
        if self._keys:
            finals = map(self._keys.join, finals, sim.by_env("final_legal")[ended].astype(np.int8))
        for env, board, by_rules, score, turns in zip(
            ended.tolist(),
            finals,
            sim.by_env("terminated")[ended].tolist(),
            sim.by_env("final_scores")[ended].astype(float).tolist(),
            sim.final_turns[ended // sim.envs_per_game].tolist(),
            strict=True,
        ):
            infos[env] |= {
                "terminal_observation": board,
                "TimeLimit.truncated": not by_rules,
                "episode": {"r": score, "l": turns, "t": seconds},
            }

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns the legal actions, bool (N, A), for the boards last returned."""
        self.simulator.require_masks()
        return np.array(self.simulator.by_env("legal"))

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def env_method(
        self, method_name: str, *_: object, indices: VecEnvIndices = None, **__: object
    ) -> list[Any]:
        envs = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[envs])
        if method_name == "render":
            return list(self._renderer.render(envs) or [None] * len(envs))
        raise AttributeError(f"the games have the methods 'action_masks' and 'render', not {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """There is no object per game, so all share this one's attributes, but for the game's parameters."""
        envs = list(self._get_indices(indices))
        if attr_name in self.simulator.header.parameters:
            values = settings.read(self.simulator, attr_name)
            return [values[env] for env in envs]
        return [getattr(self, attr_name)] * len(envs)

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """A parameter takes one value for all those environments, or one for each."""
        sim, envs = self.simulator, list(self._get_indices(indices))
        if attr_name in sim.header.parameters:
            if indices is None:
                sim.parameters.update(settings.of_games(sim, {attr_name: value}))
            elif envs:
                sim.parameters[attr_name] = settings.of_some(sim, attr_name, value, envs)
            return
        if settings.is_for_games(sim, self, attr_name):
            settings.parameters_in(sim, {attr_name: value})  # which raises, with advice
        if set(envs) != set(range(self.num_envs)):
            raise ValueError(f"the games share their attributes, so {attr_name!r} can only be set for all")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The kernel does a Monitor's work, and `evaluate_policy` asks for one before it trusts that."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release but memory."""

    def _observed(self) -> VecEnvObs:
        boards = packing.mapped(np.array, self.simulator.by_env("boards"))
        return self._keys.join(boards, self.action_masks().view(np.int8)) if self._keys else boards

    def _parameters_of(self, options: list[Info]) -> Info:
        sim = self.simulator
        if all(given is options[0] for given in options):
            return settings.of_games(sim, options[0])
        parameters = {}
        for name in {name for given in options for name in given}:
            envs = [env for env, given in enumerate(options) if name in given]
            parameters[name] = settings.of_rows(sim, name, [options[env][name] for env in envs], envs)
        return parameters


class _CompiledVecEnv(VecEnv):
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
        from vecsim.envs.compiled.hosting import Host  # which imports the translator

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


def _observation_space(board: Values) -> spaces.Space[Any]:
    """Pictures stay bytes, by which Stable-Baselines3 knows them."""
    if (
        not isinstance(board.space, spaces.Box)
        or board.dtype in (np.float32, np.float64)
        or is_image_space(board.space)
    ):
        return board.space
    return FloatBox(board.low.astype(np.float32), board.high.astype(np.float32), board.shape)


def _action_space(action: Values) -> spaces.Space[Any]:
    """Stable-Baselines3 takes a MultiDiscrete only if it is flat and starts at 0."""
    space = action.space
    return spaces.MultiDiscrete(space.nvec.ravel()) if isinstance(space, spaces.MultiDiscrete) else space
