import functools

import pytest
import stepping


@pytest.fixture(params=["plain", pytest.param("compiled", marks=pytest.mark.unoptimised)])
def step(request, device):
    """A game in Python meets its oracle both ways."""
    if request.param == "compiled":
        return functools.partial(stepping.compiled, device=device)
    if device != "cpu":
        pytest.skip("plain Python has no device")
    return stepping.plain
