"""Unlike those of test_datasets.py, this kernel must be optimised."""

import pytest
from helpers import host
from numpy.testing import assert_array_equal

from vecsim import Simulator


@pytest.mark.slow
def test_rows_past_two_gibibytes(device):
    games, steps = 101_001, 128
    sim, twin = (Simulator("connect_four", games, device=device, dtype="float32") for _ in range(2))
    boards = sim.collect(steps)["boards"]
    assert boards[:-1].nbytes > 2**31
    twin.run(steps - 1)
    assert_array_equal(host(boards[-1]), host(twin.boards))
