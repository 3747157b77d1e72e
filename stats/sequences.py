"""How much sequences repeat themselves."""

import math
from ctypes import Structure
from typing import NamedTuple

import numpy as np

from vecsim import checks
from vecsim.arrays import Array, ArrayLike
from vecsim.stats import arrays

_FAST_WORDS = 6144  # of a GPU block's shared memory: enough for 1,024 windows
_LONGEST = 2**31 - 1


class _Count(Structure):
    _fields_ = arrays.words("parts sequences worth sums scratch batch length window table_bits")


class Repetition(NamedTuple):
    """New arrays of floats, of the same kind as the sequences.

    Attributes:
        by_length: (batch, window): the sum of count * log10(count) over the windows' distinct prefixes of
            length 1, 2, ... For `[1, 2, 3, 5, 1, 2, 5]` and a window of 3, it is 0.602, 0.602 and 0.
        minimum: (batch,): the least of those.
        entropy: (batch,): in bits, of a window's last symbol given the ones before.
    """

    by_length: Array
    minimum: Array
    entropy: Array


def repetition(sequences: ArrayLike, window: int) -> Repetition:
    """Counts equal prefixes among each sequence's sliding windows. A loop has a high minimum and no entropy.

    Args:
        sequences: integers of shape (batch, length), such as `sim.recent_actions()`. One sequence by itself
            counts as a batch of one.
        window: from 1 to the length. The counts are exact for any window and alphabet.
    """
    backend, (sequences,) = arrays.gather(sequences=sequences)
    if sequences.ndim not in (1, 2) or sequences.shape[-1] > _LONGEST:
        raise ValueError(
            f"sequences must have shape (batch, length), with a length below 2^31, not {sequences.shape}"
        )
    window = checks.whole_number("window", window, 1)
    batch, length = (1, *sequences.shape)[-2:]
    if batch == 0:
        shapes = (0, window), (0,), (0,)
        return Repetition(
            *(backend.arrays.export(arrays.empty(backend, shape, np.float64)) for shape in shapes)
        )
    if window > length:
        raise ValueError(f"window must be at most the sequences' length, {length}, not {window}")
    if sequences.dtype.kind not in "biu":
        raise TypeError(f"sequences must be integers, not {sequences.dtype}")
    sequences = arrays.for_kernel(backend, "sequences", sequences)

    windows = length - window + 1
    counts = np.arange(windows + 1.0)
    exact_worth = counts * np.log10(np.maximum(counts, 1))
    unit = 2.0 ** (math.frexp(exact_worth[-1])[1] - 62)  # no sum is above the last worth
    worth = backend.to_device(np.rint(exact_worth / unit).astype(np.int64))
    table_bits = (2 * windows - 1).bit_length()
    parts, words = min(batch, backend.enough_parts), 2**table_bits + 3 * windows
    scratch = arrays.empty(backend, (parts, words), np.uint32) if words > _FAST_WORDS else None
    sums = backend.zeros(8 * batch * window).view(np.int64).reshape(batch, window)
    addresses = (
        0 if array is None else backend.address(array) for array in (sequences, worth, sums, scratch)
    )
    program = arrays.kernel(backend, "repetition", SYMBOL=sequences.dtype, FAST_WORDS=_FAST_WORDS)
    # A probe of the table costs about as much as scanning 32 elements.
    program.run_parts(
        _Count(parts, *addresses, batch, length, window, table_bits), 32 * batch * windows * window
    )

    with backend.current():
        by_length = sums * unit
        shorter = sums[:, -2] if window > 1 else worth[-1]  # every window has the same empty prefix
        entropy = (shorter - sums[:, -1]) * (unit * math.log2(10) / windows)
        return Repetition(*map(backend.arrays.export, (by_length, by_length[:, -1].copy(), entropy)))
