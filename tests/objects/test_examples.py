"""The examples with objects, and gymnasium's own wrapper with a deque, give SyncVectorEnv's episodes."""

import functools
import runpy

import gymnasium
import pytest
from helpers import ROOT
from synced import MODES, Pair

pytestmark = pytest.mark.unoptimised


@pytest.mark.parametrize(("name", "mode"), [*zip(("Shooter", "Queueing", "Trading"), MODES, strict=True)])
def test_an_example(name, mode, device):
    if name == "Trading":
        pytest.importorskip("pandas")
    kind = runpy.run_path(str(ROOT / "examples" / f"{name.lower()}.py"))[name]
    assert Pair(kind, mode=mode, device=device).play(300).episodes >= 6


@pytest.mark.parametrize("padding", ["reset", pytest.param("zero", marks=pytest.mark.slow)])
def test_stacked_frames(padding, device):
    stacked = functools.partial(gymnasium.wrappers.FrameStackObservation, stack_size=4, padding_type=padding)
    pair = Pair("CartPole-v1", wrappers=[stacked], device=device)
    pair.tolerance = 1e-6
    assert pair.play(100).episodes > 6
