"""What the environments share: a simulator that follows gymnasium's rules for limits and seeds."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar, Unpack, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from vecsim import checks, packing
from vecsim.arrays import Array, ArrayLike
from vecsim.backends import devices, foreign
from vecsim.compiler import headers
from vecsim.engine.keywords import PlayKeywords
from vecsim.engine.simulator import Simulator
from vecsim.engine.sinks import EpisodeFlags, Sink, Statistics
from vecsim.kernels import abi

Info = dict[str, Any]
_Observations = TypeVar("_Observations")
_Actions = TypeVar("_Actions")
GymnasiumEnv = gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]

_MODES = {spelling: mode for mode in AutoresetMode for spelling in (mode.value, mode.name.lower())}
_INFO_KEYS = {
    "action_mask",
    "player",
    "rewards",
    "episode",
    "final_obs",
    "final_info",
    "terminal_observation",
}


class EnvKeywords(PlayKeywords, total=False):
    seed: int | None  # for a first reset that is given none


class EnvSimulator(Simulator):
    """A simulator whose kernel also writes what gymnasium asks for, so that a step stays one launch.

    Like gymnasium's TimeLimit, it sets `truncated` at the limit even if the rules end the game there too.
    """

    sinks: ClassVar[tuple[Sink, ...]] = (Statistics(), EpisodeFlags())

    final_players: Array
    ended: Array  # terminated or truncated
    final_measures: Array  # float32 (N, ..., measures), if the game has any

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        *,
        device: str,
        array: str,
        autoreset: str,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        **keywords: Unpack[PlayKeywords],
    ) -> None:
        seed = check_seed(seed)
        if max_episode_steps is not None:
            keywords["max_turns"] = max_turns_for(max_episode_steps)
        super().__init__(
            game,
            num_games,
            device=device,
            array=array,
            autoreset=autoreset,
            seed=_in_64_bits(seed or 0),
            sinks=self.sinks,
            **keywords,
        )
        if taken := _INFO_KEYS.intersection(self.spec.own_measures):
            raise ValueError(
                f"info has a key {min(taken)!r} already, so rename that measure of {self.spec.name}"
            )
        self.first_seed = seed
        self.has_begun = False

    @property
    def envs_per_game(self) -> int:
        """Each player of a simultaneous game is an environment, unless an opponent plays the others."""
        return math.prod(self.spec.views)

    @property
    def num_envs(self) -> int:
        return self.num_games * self.envs_per_game

    def by_env(self, name: str) -> Array:
        """Views that output with a row for each environment. It must have one for each player's view."""
        if not self.spec.views:
            return cast(Array, getattr(self, name))
        arrays = getattr(self, f"view_{name}" if name in ("terminated", "truncated", "ended") else name)
        return cast(Array, packing.mapped(lambda array: array.reshape((-1, *array.shape[2:])), arrays))

    def by_game(self, name: str, given: Any, shape: tuple[int, ...] = ()) -> Any:
        """Regroups by game the caller's array, which has a row of that shape for each environment."""
        if not hasattr(given, "reshape"):
            given = self.backend.arrays.asarray(name, given)
        if (found := tuple(given.shape)) != (wanted := (self.num_envs, *shape)):
            each = "player of each game" if self.spec.views else "game"
            raise ValueError(f"{name} must have shape {wanted}, one per {each}, not {found}")
        return given.reshape((self.num_games, self.envs_per_game, *shape))

    def step_envs(self, actions: ArrayLike) -> None:
        """Takes an action for each environment."""
        self.require_begun()
        action = self.spec.action
        if self.spec.views and action.parts:
            parts = (
                self.by_game("actions", packing.at(actions, each.path, "actions"), each.shape)
                for each in action.parts
            )
            actions = packing.nested(action.space, parts)
        elif self.spec.views:
            actions = self.by_game("actions", actions, action.shape)
        self.step(actions)

    def measures_by_env(self) -> dict[str, Array]:
        """Returns views, which mean something only where an episode has ended."""
        return {name: self.by_env("final_measures")[:, i] for i, name in enumerate(self.spec.own_measures)}

    def observation(self, board: Any) -> Any:
        """Copies one player's board, in the type that gymnasium wants for its space."""
        return packing.mapped(lambda part: part.copy(), board) if self.spec.board.is_box else np.int64(board)

    def boards_of(self, envs: Any, name: str = "boards") -> Iterator[Any]:
        """Yields a copy of each of those environments' boards, as one environment would return it."""
        arrays, board = packing.row(self.by_env(name), envs), self.spec.board
        if not board.parts:
            return iter(cast(Iterator[Any], arrays))
        return (packing.row(arrays, place) for place in range(len(envs)))

    def own_mask(self, mask: Any) -> Array:
        """Checks and copies a `reset_mask`, which may be an output that the reset is about to overwrite."""
        if (dtype := self.backend.arrays.kernel_view("reset_mask", mask).dtype) != np.bool_:
            raise TypeError(f"reset_mask must be bool, not {dtype}; compare it with 0 first")
        return self.as_output(mask)

    def as_output(self, array: Array) -> Array:
        """Makes a copy of the same kind as the outputs."""
        backend, like = self.backend, self.rewards
        if isinstance(like, np.ndarray):
            return devices.on_host(array).copy()
        if all(map(foreign.is_tensor, (array, like))) and foreign.gpu_of(array) == foreign.gpu_of(like):
            # By torch's allocator, which a captured graph needs.
            return cast(Array, backend.arrays.clone(array))
        with backend.current():
            return backend.arrays.export(
                backend.to_device(backend.arrays.asarray("reset_mask", array).copy())
            )

    def require_restarted(self) -> None:
        """It is for NumPy arrays, with autoreset disabled."""
        if self.ended.any():
            raise gymnasium.error.ResetNeeded(
                "with autoreset disabled, restart finished games first: "
                "reset(options={'reset_mask': terminated | truncated})"
            )

    def require_masks(self) -> None:
        if not self.num_actions:
            raise TypeError(f"{self.spec.name} has no action masks, as its actions are not Discrete")

    def begin(self, seed: int | None, env: GymnasiumEnv | None = None, mask: ArrayLike | None = None) -> None:
        """Resets as gymnasium does: if nobody gave a seed, the first reset takes that of `env`."""
        if not self.has_begun:
            seed = self.first_seed if seed is None else seed
            seed = _seed_of(env) if seed is None else seed
        seed = check_seed(seed)
        self.reset(seed=None if seed is None else _in_64_bits(seed), mask=mask)
        self.has_begun = True

    def require_begun(self) -> None:
        if not self.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")


class Batched(gymnasium.vector.VectorEnv[_Observations, _Actions, Array]):
    """What the vector environments share."""

    _connected: ClassVar[tuple[str, ...]]  # the attributes that `_connect` sets

    def __getstate__(self) -> Info:
        return {name: value for name, value in vars(self).items() if name not in self._connected}

    def __setstate__(self, state: Info) -> None:
        vars(self).update(state)
        self._connect()

    def _connect(self) -> None:
        """Sets what leads into the simulator's memory, and so cannot be pickled."""
        raise NotImplementedError

    # Batched spaces take ten bytes for each value of every observation, so they are built on demand.
    @functools.cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @functools.cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)


class LimitInSpec:
    """Puts the simulator's limit into the `spec` that gymnasium gives an environment after making it.

    The limit cannot be registered with the id, since `make` would then add a TimeLimit that ignores keywords.
    """

    simulator: EnvSimulator
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        limit = self.simulator.batch.argument.max_turns
        self._spec = spec and dataclasses.replace(
            spec, max_episode_steps=limit if limit < abi.MAX_TURNS else None
        )


def mode_of(given: AutoresetMode | str) -> AutoresetMode:
    return (
        given if isinstance(given, AutoresetMode) else _MODES[checks.one_of("autoreset_mode", given, _MODES)]
    )


def check_seed(seed: int | None) -> int | None:
    return None if seed is None else checks.whole_number("seed", seed, 0)


def max_turns_for(max_episode_steps: int) -> int:
    """To gymnasium, -1 means no limit."""
    if max_episode_steps == -1:
        return abi.MAX_TURNS
    return min(checks.whole_number("max_episode_steps, unless -1,", max_episode_steps, 1), abi.MAX_TURNS)


def _in_64_bits(seed: int) -> int:
    """The seeds that gymnasium picks have 128 bits, so they are hashed."""
    return seed if seed < 2**64 else int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def _seed_of(env: GymnasiumEnv | None) -> int:
    """gymnasium picks a seed when first asked. It is -1 if the user has put in a generator instead."""
    if env is not None and (seed := env.np_random_seed) not in (None, -1):
        return seed
    return int((np.random.default_rng() if env is None else env.np_random).integers(2**63))
