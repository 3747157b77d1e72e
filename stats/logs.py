"""Unbiased samples from episode logs."""

from typing import Any

from vecsim import checks
from vecsim.arrays import Array, ArrayLike, DeviceArray
from vecsim.stats import arrays


def first_k(keys: ArrayLike, values: ArrayLike, k: int) -> tuple[Array, Array]:
    """Keeps the first k entries of each key that has at least k, in the log's order.

    Args:
        keys: shape (N,), such as the index of the game that each episode came from. They need not be sorted.
        values: shape (N, ...).
        k: at least 1. The cost does not depend on it.
    """
    backend, (keys, values) = arrays.gather(keys=keys, values=values)
    k = checks.whole_number("k", k, 1)
    if keys.ndim != 1 or values.shape[:1] != keys.shape:
        raise ValueError(
            f"keys must have shape (N,) and values (N, ...), not {keys.shape} and {values.shape}"
        )
    xp = backend.xp
    with backend.current():
        for name, array in (("keys", keys), ("values", values)):
            if array.dtype.kind in "fc" and xp.isnan(array).any():
                raise ValueError(f"{name} contains NaN")
        if k > len(keys):
            return backend.arrays.export(keys[:0].copy()), backend.arrays.export(values[:0].copy())
        if (keys[1:] < keys[:-1]).any():
            order = xp.argsort(keys, kind="stable")
            is_kept = xp.zeros(len(keys), bool)
            is_kept[order[_first_k_of_sorted(xp, keys[order], k)]] = True
            kept = xp.flatnonzero(is_kept)
        else:
            kept = _first_k_of_sorted(xp, keys, k)
        return backend.arrays.export(keys.take(kept)), backend.arrays.export(values.take(kept, axis=0))


def _first_k_of_sorted(xp: Any, keys: DeviceArray, k: int) -> Any:
    """A run is long enough if the key k - 1 places after its start is still the same."""
    candidates = len(keys) - k + 1
    starts_long_run = keys[:candidates] == keys[k - 1 :]
    starts_long_run[1:] &= keys[1:candidates] != keys[: candidates - 1]
    return (xp.flatnonzero(starts_long_run)[:, None] + xp.arange(k)).ravel()
