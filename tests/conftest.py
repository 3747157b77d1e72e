import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from vecsim.backends import devices

os.environ.setdefault("VECSIM_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "kernels"))
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cupy():
    try:
        return devices.open_device("cuda").xp
    except RuntimeError as error:
        pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cupy")
    return request.param


@pytest.fixture(scope="session")
def xp(device):
    return devices.open_device(device).xp


def pytest_collection_modifyitems(items):
    """`-m gpu` selects every test that runs on a GPU."""
    for item in items:
        on_cuda = hasattr(item, "callspec") and item.callspec.params.get("device") == "cuda"
        if on_cuda or "cupy" in item.fixturenames:
            item.add_marker("gpu")
