"""The order of an array's axes in memory, which decides how NumPy rounds a sum, and what `ravel` does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.translator.values.kinds import (
    ARRAY,
    Array,
    Extent,
    Spacing,
    is_ndarray,
    strides_for,
)


class Unsure(list[int]):
    """An order of axes in memory that may not be Python's."""


def strides_in(order: Sequence[int], shape: tuple[Extent, ...]) -> tuple[int, ...]:
    by_axis = dict(zip(order, strides_for(tuple(shape[axis] for axis in order)), strict=True))
    return tuple(by_axis[axis] for axis in range(len(shape)))


def order_of(*models: Array | NDArray[Any]) -> list[int]:
    """Gives the order in which NumPy lays out what it makes of these arrays, as `allocate` takes it.

    That decides how a sum of the result is rounded, and whether `ravel` copies it.
    """
    rank = max((len(model.shape) for model in models), default=0)
    steps = [
        [0] * (rank - len(model.shape))
        + [abs(stride) * (extent != 1) for extent, stride in zip(model.shape, model.strides, strict=True)]
        for model in models
    ]
    order: list[int] = []
    for axis in reversed(range(rank)):  # Each moves inwards as far as the arrays that tell agree.
        place = 0
        for later, other in enumerate(order, 1):
            votes = [each[axis] < each[other] for each in steps if each[axis] and each[other]]
            if not all(votes):
                break
            place = later if votes else place
        order.insert(place, axis)
    return Unsure(order) if any(map(is_turned, models)) else order


def order_for(model: NDArray[Any], *sources: Any) -> list[int]:
    """Gives the order of a result that NumPy has made of models of the sources."""
    return Unsure(order_of(model)) if any(map(is_turned, sources)) else order_of(model)


def is_turned(value: Any) -> bool:
    """Says whether Python's array may have its axes in another order than ours."""
    is_unsure = isinstance(value, Array) and value.spacing is Spacing.TURNED
    return is_unsure and sum(extent != 1 for extent in value.shape) > 1 and is_ndarray(value)


def spacing_of(array: Array | NDArray[Any]) -> Spacing:
    if isinstance(array, np.ndarray):
        if array.flags.c_contiguous:
            return Spacing.DENSE
    elif array.strides == strides_for(array.shape) or ARRAY not in array.kinds:
        return array.spacing
    axes = [axis for axis in order_of(array) if array.shape[axis] != 1]
    own = Spacing.SPACED if axes == sorted(axes) else Spacing.TURNED
    return max(own, array.spacing) if isinstance(array, Array) else own
