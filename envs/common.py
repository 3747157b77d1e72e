"""What the environments share: a simulator that follows gymnasium's rules for limits and seeds."""

import dataclasses
import math
from typing import Any, ClassVar, Unpack, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from vecsim import checks
from vecsim.arrays import Array, ArrayLike
from vecsim.compiler import headers
from vecsim.engine.keywords import PlayKeywords
from vecsim.engine.simulator import Simulator
from vecsim.engine.sinks import EpisodeFlags, Sink, Statistics
from vecsim.kernels import abi

Info = dict[str, Any]
GymnasiumEnv = gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]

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
        array: Array = getattr(self, f"view_{name}" if name in ("terminated", "truncated", "ended") else name)
        return cast(Array, array.reshape((-1, *array.shape[2:])))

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
        self.step(self.by_game("actions", actions, self.spec.action.shape) if self.spec.views else actions)

    def measures_by_env(self) -> dict[str, Array]:
        """Returns views, which mean something only where an episode has ended."""
        return {name: self.by_env("final_measures")[:, i] for i, name in enumerate(self.spec.own_measures)}

    def observation(self, board: Any) -> Any:
        """Copies one player's board, in the type that gymnasium wants for its space."""
        return board.copy() if self.spec.board.is_box else np.int64(board)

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
