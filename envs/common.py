"""What the environments share: a simulator that follows gymnasium's rules for limits, seeds and options."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any, Unpack

import gymnasium
import numpy as np

from vecsim import checks
from vecsim.arrays import Array, ArrayLike
from vecsim.compiler import headers
from vecsim.engine.keywords import PlayKeywords
from vecsim.engine.simulator import Simulator
from vecsim.engine.sinks import EpisodeFlags, Statistics
from vecsim.kernels import abi

Info = dict[str, Any]
GymnasiumEnv = gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]

_KEYWORDS = {*inspect.signature(Simulator).parameters, "max_episode_steps", "render_mode"}


class EnvKeywords(PlayKeywords, total=False):
    seed: int | None  # for a first reset that is given none


class EnvSimulator(Simulator):
    """A simulator whose kernel also writes what gymnasium asks for, so that a step stays one launch.

    Like gymnasium's TimeLimit, it sets `truncated` at the limit even if the rules end the game there too.
    """

    final_players: Array
    ended: Array  # terminated or truncated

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
            sinks=(Statistics(), EpisodeFlags()),
            **keywords,
        )
        self.first_seed = seed
        self.has_begun = False

    def begin(self, seed: int | None, env: GymnasiumEnv | None = None, mask: ArrayLike | None = None) -> None:
        """Resets as gymnasium does: if nobody gave a seed, the first reset takes that of `env`."""
        if not self.has_begun:
            if mask is not None:
                raise ValueError("the first reset must start every game, so it cannot have a reset_mask")
            seed = self.first_seed if seed is None else seed
            seed = _seed_of(env) if seed is None else seed
        seed = check_seed(seed)
        self.reset(seed=None if seed is None else _in_64_bits(seed), mask=mask)
        self.has_begun = True

    def require_begun(self) -> None:
        if not self.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")

    def is_setting(self, name: str) -> bool:
        """Whether an attribute of this name can only be meant to change the games."""
        return name in self.header.options or name in _KEYWORDS

    def configure(self, settings: Mapping[str, object]) -> None:
        """Takes what an environment is given after it was made, as options of a reset or as attributes."""
        for name, value in settings.items():
            if name in self.header.options:
                advice = f"options are compiled in, so make the environment with options={ {name: value} }"
            elif name in _KEYWORDS:
                advice = f"make the environment with {name}={value!r}"
            else:
                known = ", ".join(self.header.options) or "none"
                advice = (
                    f"{self.spec.name} has no such option (it has {known}, set by options= when it is made)"
                )
            warnings.warn(f"setting {name!r} has no effect: {advice}", stacklevel=3)


def check_seed(seed: int | None) -> int | None:
    return None if seed is None else checks.whole_number("seed", seed, 0)


def max_turns_for(max_episode_steps: int) -> int:
    """To gymnasium, -1 means no limit."""
    if max_episode_steps == -1:
        return abi.MAX_TURNS
    return min(checks.whole_number("max_episode_steps, unless -1,", max_episode_steps, 1), abi.MAX_TURNS)


def _in_64_bits(seed: int) -> int:
    """The seeds that gymnasium picks have 128."""
    return seed if seed < 2**64 else int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def _seed_of(env: GymnasiumEnv | None) -> int:
    """gymnasium picks a seed when first asked. It is -1 if the user has put in a generator instead."""
    if env is not None and (seed := env.np_random_seed) not in (None, -1):
        return seed
    return int((np.random.default_rng() if env is None else env.np_random).integers(2**63))
