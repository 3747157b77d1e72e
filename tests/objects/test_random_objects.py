"""Random programs with objects hold what plain Python does, and do no harm under the sanitizers."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from objects import generating, lockstep

pytestmark = pytest.mark.unoptimised


def check(first, count, folder, device="cpu"):
    programs = [generating.program(seed) for seed in range(first, first + count)]
    report = lockstep.compare(programs, folder, device, games=2, steps=16, tries_each=False)
    assert not report.wrong, str(report)
    assert report.steps == 2 * 16 * count


def test_a_sample(device, tmp_path):
    check(0, 4, tmp_path, device)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 3000, 10))
def test_a_campaign(first, tmp_path):
    check(first, 10, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("window", [0, 256])
def test_under_the_sanitizers(window, sanitizing):
    """A small window tries on a CPU what only a GPU otherwise does."""
    compiler = sanitizing["CXX"].replace("-O0", f"-O0 -DVECSIM_WINDOW_BYTES={window}")
    environment = sanitizing | {"CXX": compiler, "PYTHONPATH": ":".join(sys.path)}
    result = subprocess.run(
        [sys.executable, __file__, str(window)], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check(int(sys.argv[1]), 10, Path(name))
