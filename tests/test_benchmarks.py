import json
import re
import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.slow
@pytest.mark.unoptimised
def test_every_suite_runs_and_prints_its_table(device):
    def printed(*words):
        return subprocess.check_output([sys.executable, "-m", "benchmarks", *words], cwd=ROOT, text=True)

    suites = re.search(r"any of (.*?) \(", " ".join(printed("--help").split()))[1].split(", ")
    tables = printed("--quick", "--device", device).split("\n### ")[1:]
    assert [table.partition(",")[0] for table in tables] == suites
    for table in tables:
        rows = table.splitlines()[4:]
        assert rows
        assert all(row.count("|") == 5 for row in rows), table


@pytest.mark.slow
@pytest.mark.unoptimised
def test_alphazero_is_rated_on_solved_positions(device, tmp_path):
    """Even an untrained search sees a win in one. In the last position, the file calls that move bad."""
    pytest.importorskip("torch")
    solved = [
        {"moves": "0314", "outcomes": [None, None, 1, None, None, 0, -1, -1, -1]},
        {"moves": "03148", "outcomes": [None, None, 0, None, None, 1, -1, -1, None]},
        {"moves": "0132", "outcomes": [None, None, None, None, 0, 0, 1, 0, 0]},
        {"moves": "0314", "outcomes": [None, None, -1, None, None, 1, 1, 1, 1]},
    ]
    (file := tmp_path / "solved.json").write_text(json.dumps(solved))
    flags = f"tic_tac_toe --steps 1 --games 8 --width 8 --blocks 1 --episodes 20 --device {device}".split()
    command = [sys.executable, "-m", "benchmarks.alphazero", *flags, "--solved", file]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "with 256 simulations: 75.0% of 4" in printed
    assert re.search(r"against mcts: .*% won and .*% drawn of 20", printed)
