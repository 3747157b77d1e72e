"""The search's CUDA kernel compiles. This needs NVRTC, but no GPU."""

import pytest
from helpers import HEADERS

from vecsim.compiler import headers
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.observation import Observation
from vecsim.search.trees import unit_of

nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the nvrtc dependency group")


@pytest.mark.parametrize(
    ("game", "options", "observation", "method", "edges", "capability"),
    [
        ("connect_four", {}, "planes", "gumbel", 7, 90),
        pytest.param("go", {"size": 19}, "planes", "puct", 362, 75, marks=pytest.mark.slow),
        pytest.param("cartpole", {}, "board", "puct", 2, 90, marks=pytest.mark.slow),
        pytest.param(HEADERS / "market.h", {}, "board", "gumbel", 3, 90, marks=pytest.mark.slow),
    ],
)
def test_it_compiles(game, options, observation, method, edges, capability):
    config = BuildConfig(headers.find_game(game, options), observation=Observation.of(observation, "float32"))
    assert (
        nvrtc.Nvrtc(capability)
        .build(unit_of(config, method, edges, decisive=method == "puct"))
        .read_bytes()
        .startswith(b"\x7fELF")
    )
