"""NumPy's functions on lists that have grown, where those cannot be seen as one array."""

from typing import Any

import numpy as np

from vecsim.translator.values.species import MODELS


def end_to_end(parts: Any) -> Any:
    """Does as `np.concatenate`. Joining none of each part's rows tells the dtype, and checks the shapes."""
    if not len(parts):
        raise ValueError("need at least one array to concatenate")
    row, count = np.zeros((1, *np.shape(parts[0])[1:]), bool), 0
    for part in parts:
        row, count = np.concatenate((row, np.asarray(part)[:0])), count + len(part)
    made, count = row[np.zeros(count, np.int8)], 0
    for part in parts:
        made[count : count + len(part)] = part
        count += len(part)
    return made


MODELS["end to end"] = end_to_end
