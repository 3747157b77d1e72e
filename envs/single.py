"""One game as a gymnasium Env."""

import inspect
from types import FrameType
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.arrays import ArrayLike
from vecsim.compiler import headers
from vecsim.envs import masks, settings
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info, LimitInSpec, check_seed, max_turns_for
from vecsim.envs.rendering import METADATA, Frame, Renderer

Board = Any  # an array, a number if the space is Discrete, or with `mask_in_observation` a dict
Action = int | np.integer[Any] | ArrayLike


class Env(LimitInSpec, gymnasium.Env[Board, Action]):
    """One game behind gymnasium's interface, with the legal actions in `info["action_mask"]`.

    With `first_game=i` it plays row i of a `VectorEnv` of the same seed, and has the same keys in `info`.
    The game's parameters are attributes, which a `SyncVectorEnv`'s `set_attr` and `get_attr` reach through
    any wrappers. Every array that it returns is NumPy's, and is yours: no later call overwrites it. A
    `Discrete` observation is an `np.int64`.

    Args:
        game: anything that `Simulator` takes. A simultaneous game needs an `opponent`.
        max_episode_steps: truncates an episode, in place of the game's own limit; -1 for no limit. The
            history records the episodes that it ends. After `gymnasium.make` or `make_vec`, the limit in
            force is `spec.max_episode_steps`, where wrappers such as `TimeAwareObservation` look for it. The
            registry's own `gymnasium.spec(id)` has None, since the limit depends on the keywords.
        mask_in_observation: if True, an observation is a dict, with the game's under "observation" and the
            int8 mask (actions,) under "action_mask". A pair, such as `("obs", "mask")`, gives other keys.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N" or "auto".
        **keywords: for the `Simulator`, such as `opponent`, `dtype` and `seed`. By default `history_rows`
            is 1,024.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    metadata = METADATA

    def __init__(
        self,
        game: headers.Source,
        *,
        max_episode_steps: int | None = None,
        mask_in_observation: masks.MaskOption = False,
        render_mode: str | None = None,
        device: str = "cpu",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        self.metadata = dict(METADATA)  # SyncVectorEnv writes its mode into it
        if (outer_limit := _limit_given_to_make(inspect.currentframe())) is not None:
            own_limit = keywords.get("max_turns") if max_episode_steps is None else max_episode_steps
            max_episode_steps = min(max_turns_for(n) for n in (outer_limit, own_limit) if n is not None)
        keywords.setdefault("history_rows", 1024)  # these are made by the hundred
        sim = EnvSimulator(
            game,
            1,
            device=device,
            array="numpy",
            autoreset="disabled",
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        if sim.spec.views:
            raise ValueError(
                f"the players of {sim.spec.name} move at once, so give an opponent, "
                "or use VectorEnv or vecsim.envs.pettingzoo.ParallelEnv"
            )
        self._keys = keys = masks.keys_for(sim, mask_in_observation)
        space = sim.spec.observation_space
        self.observation_space = keys.space(space, sim.num_actions) if keys else space
        self.action_space = sim.spec.action_space
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self._flags = (False, False)
        super().reset(seed=sim.first_seed)
        self.simulator = sim

    def __getattr__(self, name: str) -> Any:
        if self._is_parameter(name):
            return settings.read(self.simulator, name)[0]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_parameter(name):
            self.simulator.parameters[name] = value
        else:
            super().__setattr__(name, value)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Board, Info]:
        """Starts an episode. Each key of `options` sets that parameter.

        Returns:
            The observation, in the shape and type of its space, and an info with the int8 mask (actions,).
        """
        sim, seed = self.simulator, check_seed(seed)
        sim.parameters.update(settings.parameters_in(sim, options or {}))
        super().reset(seed=seed)
        sim.begin(seed, self)
        self._flags = (False, False)
        self._renderer.update()
        return self._observed(), self._info()

    def step(self, action: Action) -> tuple[Board, float, bool, bool, Info]:
        """Plays one action. After the episode's end, a step changes nothing and repeats the flags.

        Returns:
            The observation, the mover's reward, the flags `terminated` and `truncated`, and an info.
        """
        sim = self.simulator
        sim.require_begun()
        mover = sim.players[0]
        sim.step(sim.spec.action.batched(action))
        if sim.ended[0]:
            self._flags = bool(sim.terminated[0]), bool(sim.truncated[0])
        self._renderer.update()
        reward = sim.rewards[0, mover] if sim.spec.reward_shape else sim.rewards[0]
        return self._observed(), float(reward), *self._flags, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns the legal actions, bool (actions,), under the name that MaskablePPO asks for."""
        self.simulator.require_masks()
        return np.array(self.simulator.legal[0])

    def render(self) -> Frame | None:
        """Returns a string, or a uint8 picture (height, width, 3)."""
        return self._renderer.render_first()

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Serves the `set_attr` of gymnasium's own vector environments, and refuses what ours refuses."""
        if not self._is_parameter(name) and settings.is_for_games(self.simulator, self, name):
            settings.parameters_in(self.simulator, {name: value})  # which raises, with advice
        return super().set_wrapper_attr(name, value, force=force)

    def _observed(self) -> Board:
        sim = self.simulator
        board = sim.observation(packing.mapped(lambda part: part[0], sim.boards))
        return self._keys.join(board, sim.legal[0].astype(np.int8)) if self._keys else board

    def _info(self) -> Info:
        sim = self.simulator
        info: Info = {"action_mask": sim.legal[0].astype(np.int8)} if sim.num_actions else {}
        if sim.num_players > 1:
            info["player"] = sim.players[0]
        if sim.spec.reward_shape:
            info["rewards"] = sim.rewards[0].copy()
        if any(self._flags):
            info |= {name: values[0] for name, values in sim.measures_by_env().items()}
        return info

    def _is_parameter(self, name: str) -> bool:
        """Its own attributes go first. It has no simulator while it is being made or unpickled."""
        own = vars(self)
        is_named = "simulator" in own and name in own["simulator"].header.parameters
        return is_named and name not in own and not hasattr(type(self), name)


def _limit_given_to_make(constructor: FrameType | None) -> int | None:
    """Finds the `max_episode_steps` of `gymnasium.make`, if that called the constructor.

    `make` keeps it for a TimeLimit wrapper, and has no way to tell the environment. Yet the kernel must know
    it, to drop the game's own limit and to record the episodes that it cuts.
    """
    caller = constructor.f_back if constructor else None
    if caller is None or caller.f_code is not gymnasium.make.__code__:
        return None
    limit: int | None = caller.f_locals.get("max_episode_steps")
    return getattr(caller.f_locals.get("env_spec"), "max_episode_steps", None) if limit is None else limit
