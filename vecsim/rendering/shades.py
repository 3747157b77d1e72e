"""Values that are no cells of a board game, as pixels or as bars."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.spec import Values

Floats = NDArray[np.float64]

_MOST_CHANNELS = 4
_WIDEST_RANGE = 255  # of integers; wider bounds are mostly just those of the type


def is_rgb(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[-1] == 3


def pixels(values: Values, board: NDArray[Any]) -> Floats:
    """Returns (rows, columns, 1 or 3) shades of 0 to 1. Without useful bounds, they span the values."""
    numbers, low, high = board.astype(float), min(values.lows), max(values.highs)
    if not high - low <= (np.finfo(np.float32).max if values.dtype.kind == "f" else _WIDEST_RANGE):
        finite = numbers[np.isfinite(numbers)]
        low, high = finite.min(initial=0), finite.max(initial=0)
    shades: Floats = np.nan_to_num((numbers - low) / (high - low or 1)).clip(0, 1)
    if is_rgb(shades.shape):
        return shades
    if shades.ndim == 1:  # folded into a square
        side = math.ceil(math.sqrt(len(shades)))
        return np.pad(shades, (0, -len(shades) % side)).reshape(-1, side, 1)
    if shades.ndim == 3 and shades.shape[-1] <= _MOST_CHANNELS:
        shades = np.moveaxis(shades, -1, 0)
    return shades.reshape(-1, shades.shape[-1], 1)


def bar_lengths(values: Values, board: NDArray[Any]) -> Floats:
    """A length is the share of the farther bound, from -1 to 1, or without a bound x / (1 + |x|)."""
    numbers = np.nan_to_num(board.astype(float).ravel())
    reach = np.maximum(abs(values.low), abs(values.high)).ravel()
    is_bounded = (reach > 0) & (reach < np.finfo(np.float32).max)
    scales = np.where(is_bounded, reach, 1 + abs(numbers))
    return np.asarray(numbers.clip(-scales, scales) / scales)
