"""What the single and the vector environment share."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from vecsim.engine.abi import Array
from vecsim.engine.simulator import Simulator


class EnvSimulator(Simulator):
    """A simulator whose kernel also writes what gymnasium asks for, so that a step stays one launch.

    Like gymnasium's TimeLimit, it sets `truncated` at the limit even if the rules end the game there too.
    """

    _variant: ClassVar[Mapping[str, object]] = {"GYMNASIUM": 1}
    final_legal: Array
    ended: Array  # terminated or truncated

    def __init__(self, *arguments: Any, seed: int | None = None, **keywords: Any) -> None:
        super().__init__(*arguments, seed=0 if seed is None else seed, **keywords)
        self._first_seed = seed
        self.has_begun = False

    def observation_space(self) -> spaces.Space[Any]:
        facts = self._facts
        return spaces.Box(facts.lowest_cell, facts.highest_cell, facts.shape, np.int8)

    def begin(self, seed: int | None, entropy: np.random.Generator, mask: Array = None) -> None:
        """Resets as gymnasium does: if nobody gave a seed, the first reset picks one at random."""
        if not self.has_begun:
            if mask is not None:
                raise ValueError("the first reset must start every game, so it cannot have a reset_mask")
            seed = self._first_seed if seed is None else seed
            seed = int(entropy.integers(2**63)) if seed is None else seed
        self.reset(seed=seed, mask=mask)
        self.has_begun = True


def check_render_mode(render_mode: str | None) -> None:
    if render_mode is not None:
        raise ValueError(f"render_mode must be None, not {render_mode!r}: these environments do not render")
