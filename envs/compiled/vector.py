"""Compiled environments as a gymnasium VectorEnv."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from vecsim import packing
from vecsim.arrays import Array
from vecsim.engine.requests import Seeds
from vecsim.envs.common import Batched, Info
from vecsim.envs.compiled.hosting import Host
from vecsim.envs.compiled.observing import Observer
from vecsim.envs.compiled.simulator import CompiledSimulator


class CompiledVectorEnv(Batched[Any, Any]):
    """What `make_vec` returns. It has the members of gymnasium's `SyncVectorEnv`, but for `envs`.

    No value in `info` stops an environment from compiling:

    - An enum becomes its value. `None` and other objects are left out.
    - A value that cannot be compiled, or whose shape or length varies, is left out with a warning.
    - A string, here or in an observation, stays a string with NumPy arrays. With tensors it is UTF-8,
      padded with zeros.
    - An `action_mask` with a value for each `Discrete` action is also the mask of legal actions.
    - The first 16 numbers that `step` reports are also measures. A name that vecsim uses, such as `score`,
      gets the prefix `info_`. A measure that is NaN, or 2^31 or more in size, is left out of the totals
      and the progress bar.
    - With NumPy arrays a key is present only if some environment has it. With tensors every key is always
      present, and `final_obs` is an array, since looking at the flags would wait for the GPU.

    Three results differ from those of `SyncVectorEnv`:

    - The dtype of an info's key is wide enough for all its values. `SyncVectorEnv` takes the first value's
      dtype, and so turns FrozenLake's `prob` into 0.
    - A list of numbers in an info becomes an array, where `SyncVectorEnv` has an array of lists.
    - `final_obs` is the last observation even if `reset` reuses that array, which in `SyncVectorEnv`
      overwrites it.

    The environment is compiled again, and its episodes go on, when it first meets a `set_attr` of a constant,
    a value of another type, new keys in `options`, or a new dtype of actions. Later values cost nothing. Do
    each of these once before you capture a CUDA graph.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    _connected = ("_batch", "_own", "_own_boards", "_observed", "_infos", "_final_infos")

    def __init__(self, sim: CompiledSimulator, mode: AutoresetMode, copies: bool) -> None:
        model = sim.game.instance.whole
        self.simulator, self.num_envs, self.autoreset_mode, self.copy = sim, sim.num_games, mode, copies
        self.metadata, self.render_mode = {**model.metadata, "autoreset_mode": mode}, model.render_mode
        self.spec = model.spec
        self.single_observation_space, self.single_action_space = (
            sim.spec.observation_space,
            sim.spec.action_space,
        )
        self._is_numpy, self._host = isinstance(sim.rewards, np.ndarray), Host(sim)
        self._connect()

    def _connect(self) -> None:
        """It is called again whenever the simulator has been compiled again."""
        sim = self.simulator
        clone: Callable[[Any], Any] = np.ndarray.copy if self._is_numpy else sim.backend.arrays.clone
        self._batch, self._own = sim.batch, clone if self.copy else lambda shared: shared
        self._own_boards = functools.partial(packing.mapped, self._own) if sim.spec.board.parts else self._own
        self._observed: Callable[[], Any] = functools.partial(self._own_boards, sim.boards)
        if self._is_numpy:
            observer = Observer(sim.batch.program, self.single_observation_space, sim.boards, self.copy)
            self._observed = self._observed if observer.is_plain else observer
        self._infos, self._final_infos = (
            infos.present if self._is_numpy else infos.whole for infos in map(sim.infos_of, ("", "final_"))
        )

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Any, Info]:
        """Resets every environment, or those that `options["reset_mask"]` names.

        The rules get the other options. Environment i gets `seed + i`, or `seed[i]` of a list.
        """
        sim, mask = self.simulator, None
        if not isinstance(options, Mapping | None):
            raise TypeError(f"options must be a dict, not {type(options).__name__}")
        if options is not None and "reset_mask" in options:
            options = dict(options)  # Wrappers read the caller's dict after this.
            mask = sim.own_mask(options.pop("reset_mask"))
        self._host.follow_shared()
        sim.restart(seed, options, mask)
        self._moved()
        return self._observed(), self._infos(self._own, mask)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        """Plays one action in each environment, in one launch. The rewards are float64."""
        sim, mode = self.simulator, self.autoreset_mode
        # On a GPU, looking at the flags would mean waiting for it. Tensors behave alike on every device.
        if mode is AutoresetMode.DISABLED and self._is_numpy:
            sim.require_restarted()
        self._host.follow_shared()
        sim.step_envs(actions)
        self._moved()
        own = self._own
        info = self._infos(own)
        if mode is AutoresetMode.SAME_STEP and (not self._is_numpy or np.count_nonzero(sim.ended)):
            info["final_obs"] = self._final_observations()
            info["_final_obs"], info["final_info"], info["_final_info"] = (
                own(sim.ended),
                self._final_infos(own),
                own(sim.ended),
            )
        return (
            self._observed(),
            own(sim.exact_rewards),
            own(sim.terminated),
            own(sim.truncated),
            info,
        )

    def render(self) -> tuple[Any, ...]:
        """Gives what each environment's own `render` does."""
        return self._host.render(range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each environment, in plain Python. What that changes is kept."""
        return self._host.call(range(self.num_envs), name, *args, **kwargs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Gives a copy of an attribute of each environment, as `AsyncVectorEnv` does.

        To change the attribute, use `set_attr` or `call`.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute to one value for all, or from a list or a tuple with one for each environment."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(
                f"values must be one for all, or a list of {self.num_envs:,}, not of {len(values):,}"
            )
        self._host.set(range(self.num_envs), name, values)

    def close_extras(self, **kwargs: Any) -> None:
        self._host.close()

    def _moved(self) -> None:
        if self._batch is not self.simulator.batch:
            self._connect()
        if self.render_mode == "human":
            self.render()

    def _final_observations(self) -> Any:
        """With NumPy they are objects, and None where no episode has ended, as gymnasium has them."""
        sim = self.simulator
        if not self._is_numpy:
            return self._own_boards(sim.final_boards)
        rows, finals = np.flatnonzero(sim.ended), np.empty(self.num_envs, object)
        boards = sim.boards_of(rows, "final_boards")
        if any(part.is_text for part in sim.spec.board.parts):
            boards = (packing.with_strings(self.single_observation_space, each) for each in boards)
        finals[rows] = np.fromiter(boards, object, len(rows))
        return finals
