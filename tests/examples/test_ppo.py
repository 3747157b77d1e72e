import runpy
import sys

import pytest
from helpers import CATCH, ROOT

pytestmark = pytest.mark.unoptimised
torch = pytest.importorskip("torch")


def run(line, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["ppo.py", *line.split()])
    return runpy.run_path(str(ROOT / "examples" / "ppo.py"))


@pytest.mark.parametrize(
    ("game", "least"),
    [(CATCH, 0.7), pytest.param("tic_tac_toe", 0.6, marks=pytest.mark.slow)],
    ids=["one", "two"],
)
def test_it_learns_and_saves(device, game, least, monkeypatch, tmp_path):
    """Random play has means of -0.6 and 0."""
    example = run(f"{game} --steps 640 --device {device} --games 256 --save {tmp_path}/own.pt", monkeypatch)
    assert example["result"].mean > least
    assert example["sim"].history.totals.illegal == 0
    torch.testing.assert_close(torch.load(tmp_path / "own.pt"), example["network"].state_dict())


def test_it_says_what_it_cannot_take(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        run("pendulum --device cpu", monkeypatch)
    assert "`vecsim train` takes any game" in capsys.readouterr().err
