"""What the caller of an Env's `reset` asks, in gymnasium's terms. kernels/turn/turn.h passes it on."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from vecsim import checks
from vecsim.engine.batch import Batch
from vecsim.kernels import abi

Seeds = int | Sequence[int | None] | None


def checked(seeds: Seeds, count: int) -> int | list[int | None] | None:
    if seeds is None:
        return None
    if not isinstance(seeds, Sequence | np.ndarray):
        return checks.whole_number("seed", seeds, 0, 2**64 - count)
    if len(seeds) != count:
        raise ValueError(
            f"a list of seeds must have one for each of the {count:,} environments, not {len(seeds):,}"
        )
    return [None if seed is None else checks.whole_number("each seed", seed, 0, 2**64 - 1) for seed in seeds]


@contextlib.contextmanager
def asking(batch: Batch, seeds: Seeds, form: int = 0) -> Iterator[None]:
    """Resets within it give game i the seed `seeds + i` or `seeds[i]`, and the options of that form."""
    asked = abi.Requests(are_given=True, form=form)
    if isinstance(seeds, int):
        asked.is_seeded, asked.first_seed = True, seeds
    elif seeds is not None:
        listed = batch.backend.to_device(
            np.array([(seed is not None, seed or 0) for seed in seeds], np.uint64)
        )
        asked.listed = batch.backend.address(listed)
    batch.argument.requests = asked
    try:
        yield
    finally:
        batch.argument.requests = abi.Requests()
