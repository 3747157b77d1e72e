"""NumPy's own generators, draw for draw. The rules make them, as with `np.random.default_rng(level)`."""

import numpy as np

from vecsim.translator.library.prelude.generators import legacy, modern

STANDS_FOR: dict[type, type] = {
    modern.Generator: np.random.Generator,
    legacy.RandomState: np.random.RandomState,
}
