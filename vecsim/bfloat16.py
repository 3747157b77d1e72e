"""NumPy and CuPy have no bfloat16, so our arrays hold its bits as uint16, a type that no other output has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BITS = np.uint16


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """An output with any bfloat16 as float32."""
    return (array.astype(np.uint32) << 16).view(np.float32) if array.dtype == BITS else array


def rounded(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rounds to the nearest bfloat16, as in kernels/outputs/casts.h. They must not be NaN."""
    bits = values.view(np.uint32)
    return widened(((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(BITS))
