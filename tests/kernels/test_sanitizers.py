import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import GAMES, GENERAL_GAMES, HEADERS, LANDER, slow_if

RECALL = HEADERS / "recall.h"
HOSTILE = [sys.executable, str(Path(__file__).with_name("hostile.py"))]
PARTS = pytest.mark.parametrize(
    "part",
    [
        pytest.param(part, marks=slow_if(part not in (RECALL, LANDER)), id=Path(part).stem)
        for part in (
            *GAMES,
            *GENERAL_GAMES,
            RECALL,
            "largest",
            "opponent",
            "opponents",
            "network",
            "statistics",
        )
    ],
)


def run(command, environment=None):
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@PARTS
def test_the_cpu_kernels_under_the_address_and_undefined_behaviour_sanitizers(part, sanitizing):
    result = run([*HOSTILE, "cpu", part], sanitizing)
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stdout


def test_those_sanitizers_do_notice_a_fault(sanitizing, tmp_path):
    header = tmp_path / "careless.h"
    header.write_text(RECALL.read_text().replace("is_sound", "is_never_asked"))
    result = run([*HOSTILE, "cpu", header], sanitizing)
    assert result.returncode != 0
    assert "careless.h" in result.stdout.partition("runtime error")[0]


@PARTS
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_gpu_kernels_under_compute_sanitizer(part, tool, cupy):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer, from the CUDA toolkit")
    result = run(["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *HOSTILE, "cuda", part])
    assert (result.returncode, "survived" in result.stdout) == (0, True), result.stdout
