import multiprocessing

import pytest


@pytest.fixture(scope="module")
def rl():
    """Gives TorchRL's `envs`. Its import warns of its own deprecations, and sets how every process starts."""
    method = multiprocessing.get_start_method(allow_none=True)
    pytest.importorskip("torchrl.collectors")
    yield pytest.importorskip("torchrl.envs")
    multiprocessing.set_start_method(method, force=True)
