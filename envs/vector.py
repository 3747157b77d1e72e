"""A batch of games as a gymnasium VectorEnv."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Unpack, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from vecsim import checks
from vecsim.arrays import Array, ArrayLike
from vecsim.backends import devices, foreign
from vecsim.compiler import headers
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info, check_seed
from vecsim.envs.rendering import METADATA, Frame, Renderer

_MODES = {spelling: mode for mode in AutoresetMode for spelling in (mode.value, mode.name.lower())}
_CONNECTED = ("_own", "_step_info", "_final_info", "_finals", "_everyone")


class VectorEnv(gymnasium.vector.VectorEnv[Array, ArrayLike, Array]):
    """Many games behind gymnasium's vector interface, with the legal actions in `info["action_mask"]`.

    A game for two is self-play unless it has an `opponent`, and `info["player"]` says who moves next.

    Args:
        game: a built-in game's name, or a header's path.
        num_envs: how many games.
        autoreset_mode: one of gymnasium's three.
        max_episode_steps: truncates an episode, in place of the game's own limit; -1 for no limit.
        array: "numpy", "cupy" or "torch", the kind of every array returned.
        copy: if False, the simulator's own arrays are returned, and the next step overwrites them.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
        **keywords: for the `Simulator`, which is `self.simulator`.
    """

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        array: str = "numpy",
        copy: bool = True,
        render_mode: str | None = None,
        device: str = "auto",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = _MODES[checks.one_of("autoreset_mode", autoreset_mode, _MODES)]
        self.simulator = sim = EnvSimulator(
            game,
            num_envs,
            device=device,
            array=array,
            autoreset=autoreset_mode.name.lower(),
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        self.num_envs = sim.num_games
        self.autoreset_mode = autoreset_mode
        self.metadata = METADATA | {"autoreset_mode": autoreset_mode}
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self.single_observation_space = sim.spec.observation_space
        self.single_action_space = sim.spec.action_space
        super().reset(seed=sim.first_seed)

        self._is_numpy, self._copies = array == "numpy", copy
        self._connect()

    def __getstate__(self) -> Info:
        return {name: value for name, value in vars(self).items() if name not in _CONNECTED}

    def __setstate__(self, state: Info) -> None:
        vars(self).update(state)
        self._connect()

    def _connect(self) -> None:
        """Sets what leads into the simulator's memory, and so cannot be pickled."""
        sim, backend = self.simulator, self.simulator.backend
        self._own: Callable[[Array], Array] = backend.arrays.clone if self._copies else lambda shared: shared
        self._everyone = self._as_output(np.ones(self.num_envs, np.bool_))
        self._step_info = self._info(sim.legal, sim.players, self._everyone)
        self._final_info = self._info(sim.final_legal, sim.final_players, sim.ended)
        self._finals: Info = {
            "final_obs": sim.final_boards,
            "_final_obs": sim.ended,
            "_final_info": sim.ended,
        }

    # Batched spaces take ten bytes per cell of every board, so they are built only when asked for.
    @functools.cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @functools.cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """Restarts every game, or those in `options["reset_mask"]`. One seed serves them all."""
        sim, own = self.simulator, self._own
        if isinstance(seed, Sequence):
            if len(seed) != self.num_envs or len(set(seed)) > 1:
                raise ValueError("give one seed for all: each game draws from it and its own index")
            seed = seed[0]
        super().reset(seed=check_seed(seed))
        settings = dict(options or {})  # wrappers read the caller's dict after this
        mask = settings.pop("reset_mask", None)
        sim.configure(settings)
        # The mask may be an output array, which the reset is about to overwrite.
        restarted = self._everyone if mask is None else self._as_output(mask)
        sim.begin(seed, self, mask)
        self._renderer.update()
        return own(sim.boards), self._own_all(self._info(sim.legal, sim.players, restarted))

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, Info]:
        sim, own, mode = self.simulator, self._own, self.autoreset_mode
        sim.require_begun()
        # On a GPU, looking at the flags would mean waiting for it. Tensors behave alike on every device.
        if mode is AutoresetMode.DISABLED and self._is_numpy and sim.ended.any():
            raise gymnasium.error.ResetNeeded(
                "with autoreset disabled, restart finished games first: "
                "reset(options={'reset_mask': terminated | truncated})"
            )
        sim.step(actions)
        self._renderer.update()
        info = self._own_all(self._step_info)
        if mode is AutoresetMode.SAME_STEP and (not self._is_numpy or sim.ended.any()):
            info |= self._own_all(self._finals)
            info["final_info"] = self._own_all(self._final_info)
        return own(sim.boards), own(sim.rewards), own(sim.terminated), own(sim.truncated), info

    def render(self) -> tuple[Frame, ...] | None:
        """A frame for each game."""
        return self._renderer.render(range(self.num_envs))

    def _info(self, legal: Array, players: Array, valid_rows: Array) -> Info:
        # Masks are int8, which is what `Discrete.sample` takes.
        info = {"action_mask": self.simulator.backend.arrays.as_int8(legal), "_action_mask": valid_rows}
        return info | {"player": players, "_player": valid_rows} if self.simulator.num_players == 2 else info

    def _own_all(self, info: Info) -> Info:
        return {key: self._own(array) for key, array in info.items()} if self._copies else info.copy()

    def _as_output(self, array: Array) -> Array:
        """A copy of the kind that this environment returns."""
        backend, like = self.simulator.backend, self.simulator.boards
        if self._is_numpy:
            return devices.on_host(array).copy()
        if all(map(foreign.is_tensor, (array, like))) and foreign.gpu_of(array) == foreign.gpu_of(like):
            # By torch's allocator, which a captured graph needs.
            return cast(Array, backend.arrays.clone(array))
        with backend.current():
            return backend.arrays.export(
                backend.to_device(backend.arrays.asarray("reset_mask", array).copy())
            )
