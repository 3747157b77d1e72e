import gc
import runpy
import sys

import pytest
from helpers import HEADERS, ROOT

pytestmark = pytest.mark.unoptimised
torch = pytest.importorskip("torch")


def trained(game, steps, device, monkeypatch):
    gc.collect()  # freeing an earlier run's graph during a capture would break that
    flags = f"--steps {steps} --device {device} --games 128 --width 32 --minibatches 8 --rate 0.005"
    monkeypatch.setattr(sys, "argv", ["ppo.py", str(game), *flags.split(), "--episodes", "500"])
    return runpy.run_path(str(ROOT / "examples" / "ppo.py"))


@pytest.mark.parametrize(
    ("game", "steps", "least"),
    [
        pytest.param(ROOT / "examples" / "cartpole.h", 512, 60, id="floats", marks=pytest.mark.slow),
        pytest.param(HEADERS / "lander.h", 256, -0.6, id="box"),
        pytest.param(HEADERS / "dials.h", 256, 10, id="multi-discrete"),
        pytest.param(HEADERS / "forage.h", 320, 0.3, id="simultaneous"),
        pytest.param(HEADERS / "kuhn_three.h", 512, 0.2, id="in-turns"),
    ],
)
def test_it_learns_every_kind_of_game(device, game, steps, least, monkeypatch):
    """Random play has means of 23, -1.6, 4, -0.5 and 0."""
    example = trained(game, steps, device, monkeypatch)
    result = example["result"]
    assert result.mean > least
    assert result.illegal == example["sim"].history.totals.illegal == 0
