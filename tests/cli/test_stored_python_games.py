"""Users' games in Python, as release d10838d saved them. The totals are those that it went on to."""

import shutil

import pytest
from helpers import STORED

import vecsim

pytestmark = pytest.mark.unoptimised


@pytest.mark.parametrize(
    ("name", "count", "total", "turns"), [("lander", 13, 71.28046369552612, 459), ("courier", 27, 295, 580)]
)
def test_a_snapshot_goes_on(name, count, total, turns, device):
    sim = vecsim.load(STORED / f"snapshot-2-{name}.py.npz", game=STORED / f"{name}.py", device=device)
    assert sim.history.totals.steps == 60
    sim.run(140)
    totals = sim.history.totals
    assert (totals.count, totals.sum, totals.turns) == (count, total, turns)


@pytest.mark.parametrize(
    ("name", "policy", "count", "total"),
    [("lander", "random", 12, 62.225634932518005), ("courier", STORED / "eager.py", 73, 1055)],
)
def test_a_checkpoint_resumes(name, policy, count, total, command):
    shutil.copy(STORED / f"checkpoint-2-{name}.py.npz", "c.npz")
    result = command(f"run {STORED / name}.py --policy {policy} --steps 200 --checkpoint c.npz")
    assert (result["num_games"], result["count"], result["sum"]) == (8, count, total)
