"""PPO's settings, and the one set of defaults, which follow from a game's spaces and the device."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, Self

from vecsim import checks
from vecsim.backends import limits
from vecsim.kernels import abi
from vecsim.network.shape import Shape
from vecsim.network.spaces import Spaces
from vecsim.spec import Spec

_FEW_INPUTS = 64
_MOST_INPUT_BYTES = 2**31  # of a rollout, unless the caller chooses its size
_USUAL_HORIZON = 32


def _setting(description: str, low: float, high: float) -> Any:
    return field(metadata={"help": description, "ends": (low, high)})


@dataclass(frozen=True)
class Settings:
    horizon: int = _setting("the steps of each game in a rollout", 1, abi.MAX_HORIZON)
    minibatches: int = _setting("into which a rollout is split", 1, 4096)
    epochs: int = _setting("the passes over a rollout", 1, 64)
    rate: float = _setting("Adam's first rate of learning, which falls to 0", 0, 1e30)
    gamma: float = _setting("the discount for each of a player's choices", 0, 1)
    gae_lambda: float = _setting("the decay of the advantage's estimate", 0, 1)
    clip: float = _setting("by how much an action's odds may change", 0, 1e30)
    entropy: float = _setting("the first weight of its bonus, which falls to 0", 0, 1e30)
    value_weight: float = _setting("the weight of the value's loss", 0, 1e30)
    max_grad_norm: float = _setting("the limit on a gradient's norm", 0, 1e30)

    @classmethod
    def check(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Leaves out those that are None."""
        return {
            each.name: (checks.whole_number if each.type is int else checks.real_number)(
                each.name, value, *each.metadata["ends"]
            )
            for each in dataclasses.fields(cls)
            if (value := given.get(each.name)) is not None
        }

    @classmethod
    def of(cls, given: dict[str, Any], shape: Shape, spec: Spec, games: int, on_gpu: bool) -> Self:
        given, rows = cls.check(given), games * math.prod(spec.views)
        in_turns = spec.players > 1 and not (spec.simultaneous or spec.has_opponent)
        horizon = given.get("horizon", _USUAL_HORIZON)
        minibatch = (32_768 if on_gpu else 1024) * (4 if shape.has_memory and on_gpu else 1)
        has_choices = all(run.choices for run in shape.spaces.runs)
        usual = {
            "horizon": horizon,
            "minibatches": min(max(round(rows * horizon / minibatch), 1), 4096),
            "epochs": 1,
            "rate": 0.032 / math.sqrt(shape.width),
            "gamma": 0.9 if in_turns else 0.997 if has_choices else 0.99,
            "gae_lambda": 0.9,
            "clip": 0.2,
            # Against itself it would soon play only a few lines, and know nothing of the others.
            "entropy": 0.0 if not has_choices else 0.4 if in_turns else 0.02,
            "value_weight": 0.5,
            "max_grad_norm": 0.5,
        }
        return cls(**(usual | given))


NAMES = tuple(each.name for each in dataclasses.fields(Settings))


def usual_options(spaces: Spaces) -> dict[str, int]:
    return {"width": 64, "depth": 2} if spaces.input_count <= _FEW_INPUTS else {"width": 128, "depth": 3}


def usual_games(spaces: Spaces, on_gpu: bool) -> int:
    """More games would fill a GPU better, but in a short run each would see too little of a long episode."""
    games = 16_384 if on_gpu else max(256, abi.CREW_ROWS * limits.cores())
    while games > abi.CREW_ROWS and 2 * games * _USUAL_HORIZON * spaces.input_count > _MOST_INPUT_BYTES * (
        1 + 3 * on_gpu
    ):
        games //= 2
    return games
