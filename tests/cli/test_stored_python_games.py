"""Users' games in Python, as release d10838d saved them. The totals are those that it went on to."""

import re
import shutil

import pytest
from helpers import STORED, words_of

import vecsim
from vecsim import cli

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


@pytest.mark.filterwarnings("default::UserWarning")
@pytest.mark.parametrize(
    ("name", "policy", "count", "total"),
    [("lander", "random", 12, 62.225634932518005), ("courier", STORED / "eager.py", 73, 1055)],
)
def test_a_checkpoint_resumes_and_a_copy_is_kept(name, policy, count, total, command, capsys, tmp_path):
    shutil.copy(stored := STORED / f"checkpoint-2-{name}.py.npz", "c.npz")
    line = f"run {STORED / name}.py --policy {policy} --checkpoint c.npz --steps"
    cli.main(words_of(f"{line} 150 --device cpu"))
    assert re.search(
        "does not say if it ran the code of .* in Python; a copy is kept", capsys.readouterr().err
    )
    result = command(f"{line} 200")
    assert (result["num_games"], result["count"], result["sum"]) == (8, count, total)
    assert [copy.read_bytes() for copy in tmp_path.glob("c.*.npz")] == [stored.read_bytes()]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("self.is_loaded", "self.is_laden", "its state is fuel, is_loaded, .*, and not fuel, is_laden, "),
        ("visits = [0] * ", "visits = [0] + [0] * ", r"its visits has the shape \(8, 7\), and not \(8, 8\)"),
    ],
)
def test_a_checkpoint_of_another_state_is_left_alone(old, new, reason, refusal, tmp_path):
    shutil.copy(stored := STORED / "checkpoint-2-courier.py.npz", "c.npz")
    (tmp_path / "courier.py").write_text((STORED / "courier.py").read_text().replace(old, new))
    assert re.search(
        reason, refusal(f"run courier.py --policy {STORED}/eager.py --steps 200 --checkpoint c.npz")
    )
    assert [file.read_bytes() for file in tmp_path.glob("c*.npz")] == [stored.read_bytes()]
