"""Puts the mask inside a Dict observation, where it passes through wrappers and into replay buffers."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from vecsim.envs.common import EnvSimulator

MaskOption = bool | tuple[str, str]


class Keys(NamedTuple):
    """Names the Dict's two entries, by default as PettingZoo does."""

    board: str = "observation"
    mask: str = "action_mask"

    def space(self, board: spaces.Space[Any], actions: int) -> spaces.Dict:
        return spaces.Dict([(self.board, board), (self.mask, spaces.Box(0, 1, (actions,), np.int8))])

    def join(self, board: Any, mask: Any) -> dict[str, Any]:
        return {self.board: board, self.mask: mask}


def keys_for(sim: EnvSimulator, option: MaskOption) -> Keys | None:
    """Checks an environment's `mask_in_observation`."""
    if option is False:
        return None
    is_pair = isinstance(option, tuple | list) and [isinstance(key, str) for key in option] == [True, True]
    if not (option is True or is_pair):
        raise TypeError(
            "mask_in_observation must be True, False, or the keys of the board and of the mask, "
            f"such as ('obs', 'mask'), not {option!r}"
        )
    keys = Keys() if option is True else Keys(*option)
    if keys.board == keys.mask:
        raise ValueError(f"mask_in_observation needs two different keys, not {option!r}")
    sim.require_masks()
    return keys
