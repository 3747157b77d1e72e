"""The arguments and records of PPO's kernels, as kernels/ppo/training.h has them."""

from ctypes import Structure, c_float, c_uint32, c_uint64
from typing import Any

import numpy as np

from vecsim.kernels import abi

WATCHED_ROWS = 256
INPUTS_A_PART = 4
ROLLING_THREADS = 128

IS_CHOICE, BEGINS, TERMINATES, IS_CUT, ENDS_EPISODE = (1 << bit for bit in range(5))

_AVERAGES = ("advantage_mean", "advantage_factor", "advantage_variance", "squared_return", "truncation_rate")
STATUS = np.dtype(
    [
        *((name, "u4") for name in ("iterations", "has_failed")),
        *((name, "f4") for name in ("rate", "entropy", *_AVERAGES)),
        ("scalings", "u4"),
    ]
)

ARRAYS = (
    *("status", "parameters", "last_good", "gradient", "moments", "input_moments", "packed", "transposed"),
    *("sums_of_gradients", "squared_norms", "samples", "inputs", "sums", "returns", "raw_inputs"),
    *("first_memories", "carried", "scratch"),
)


def sample_type(seats: int, values: int, masked_actions: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("flags", "u2"),
            *((name, "u1") for name in ("seat", "last_seat")),
            *((name, "f4") for name in ("log_odds", "value", "advantage", "last_value")),
            ("rewards", "f4", (seats,)),
            ("draws", "f4", (values,)),
            ("mask", "u4", (max(1, -(-masked_actions // 32)),)),
        ]
    )


class Training(Structure):
    _fields_ = (
        *(
            (name, c_uint32)
            for name in (
                "parts",
                "update",
                "rows",
                "groups",
                "horizon",
                "minibatches",
                "updates",
                "seed",
                "copies",
            )
        ),
        *(
            (name, c_float)
            for name in (
                "least_gamma",
                "most_gamma",
                "gae_lambda",
                "clip",
                "rate",
                "entropy",
                "value_weight",
                "max_norm",
            )
        ),
        *((name, c_uint64) for name in ("schedule", *ARRAYS)),
    )


class Rollout(Structure):
    _fields_ = (("job", Training), ("batch", abi.Batch))
