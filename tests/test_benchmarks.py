import re
import subprocess
import sys

import pytest
from helpers import ROOT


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
