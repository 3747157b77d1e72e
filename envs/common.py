"""What the environments share."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim import checks
from vecsim.arrays import Array
from vecsim.engine.simulator import Simulator
from vecsim.engine.sinks import EpisodeFlags, Statistics
from vecsim.rendering.pictures import Painter
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}


class EnvSimulator(Simulator):
    """A simulator whose kernel also writes what gymnasium asks for, so that a step stays one launch.

    Like gymnasium's TimeLimit, it sets `truncated` at the limit even if the rules end the game there too.
    """

    final_players: Array
    ended: Array  # terminated or truncated

    def __init__(self, *arguments: Any, seed: int | None = None, **keywords: Any) -> None:
        super().__init__(
            *arguments, seed=0 if seed is None else seed, sinks=(Statistics(), EpisodeFlags()), **keywords
        )
        self._first_seed = seed
        self.has_begun = False

    def observation_space(self) -> spaces.Space[Any]:
        return self.spec.observation_space

    def begin(self, seed: int | None, entropy: np.random.Generator, mask: Array = None) -> None:
        """Resets as gymnasium does: if nobody gave a seed, the first reset picks one at random."""
        if not self.has_begun:
            if mask is not None:
                raise ValueError("the first reset must start every game, so it cannot have a reset_mask")
            seed = self._first_seed if seed is None else seed
            seed = int(entropy.integers(2**63)) if seed is None else seed
        self.reset(seed=seed, mask=mask)
        self.has_begun = True


def renderer(sim: Simulator, render_mode: str | None) -> Callable[[Array, int], Any] | None:
    """A function from a board and its player to a frame."""
    if render_mode is None:
        return None
    if checks.one_of("render_mode", render_mode, METADATA["render_modes"]) == "ansi":
        return functools.partial(as_text, Style(sim))
    return Painter(Style(sim)).paint
