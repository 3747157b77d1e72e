"""The tables of NumPy's ziggurats. Working them out would not give their last bits, so NumPy is asked."""

import bisect
import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.frontend.calling.registry import intrinsic

NORMAL_TAIL, EXPONENTIAL_TAIL = 3.6541528853610088, 7.69711747013105  # where each begins
_LAYERS = 256
_DOUBT = 2**12  # of a threshold that is worked out from the widths


class Ziggurat(NamedTuple):
    """A draw has a layer in 8 bits from `layer_at`, and a size in all its bits from `size_at`."""

    layer_at: int
    size_at: int
    size_bits: int
    widths: NDArray[Any]  # of one unit of size
    thresholds: NDArray[Any]  # A smaller size is accepted at once.
    heights: NDArray[Any]  # of the density, at each layer's edge


@functools.cache
def ziggurat(is_normal: bool, kind: Any) -> Ziggurat:
    is_double = kind is np.float64
    layer_at = 0 if is_normal else 3 if is_double else 1
    size_at, size_bits = layer_at + 8 + is_normal, 52 + (not is_normal) if is_double else 23
    generator = np.random.Generator(bits := np.random.PCG64(0))
    method: Any = generator.standard_normal if is_normal else generator.standard_exponential
    model = bits.state

    def draw(layer: int, size: int) -> tuple[Any, bool]:
        """Gives the value, and whether it took more bits. A state below 2^64 gives itself as its draw."""
        word = layer << layer_at | size << size_at
        own: Any = {"state": word, "inc": 1}
        bits.state = {**model, "state": own, "has_uint32": int(not is_double), "uinteger": word % 2**32}
        if is_double:
            bits.advance(2**128 - 1)
        return method(dtype=kind), bits.state["state"] != own

    def threshold(layer: int, estimate: float) -> int:
        sizes = range(max(0, int(estimate) - _DOUBT), min(int(estimate) + _DOUBT, 2**size_bits))
        return sizes.start + bisect.bisect(sizes, False, key=lambda size: draw(layer, size)[1])

    widths = np.array([draw(layer, 1)[0] for layer in range(_LAYERS)], kind)
    edges = widths.astype(float) * 2.0**size_bits
    inner = np.array([NORMAL_TAIL if is_normal else EXPONENTIAL_TAIL, 0, *edges[1:-1]])
    thresholds = np.array([*map(threshold, range(_LAYERS), inner / widths)])
    heights = np.exp(-(edges**2) / 2 if is_normal else -edges).astype(kind)
    heights[0] = 1
    return Ziggurat(layer_at, size_at, size_bits, widths, thresholds, heights)


intrinsic(ziggurat, folds=False)(lambda flow, is_normal, kind: ziggurat(is_normal, kind))
