"""Seeded random programs give the same results, state and exceptions as plain Python and compiled."""

import shutil

import pytest
from python import both_ways, programs

from vecsim.translator.analysis import sweeps
from vecsim.translator.interfaces import games

pytestmark = pytest.mark.unoptimised


def check(seeds, folder, device, in_reset):
    report = both_ways.compare([programs.program(seed) for seed in seeds], folder, device, in_reset=in_reset)
    assert not report.wrong, str(report)
    assert len(report.refused) <= len(seeds) // 3, report.refused
    assert report.steps - report.exceptions > 10 * len(seeds)


def test_a_sample(device, tmp_path):
    check(range(4), tmp_path, device, in_reset=False)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(1000, 1400, 10))
def test_a_longer_sample(first, device, tmp_path):
    """Twenty programs in one kernel would take NVRTC several minutes."""
    check(range(first, first + 10), tmp_path, device, in_reset=first % 20 == 0)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(20, 45, 5))
def test_the_passes_for_an_envs_arrays(first, device, tmp_path, monkeypatch):
    monkeypatch.setattr(games.Translator, "_outputs", lambda _: ())
    monkeypatch.setattr(sweeps, "FEW", 2)
    check(range(first, first + 5), tmp_path, device, in_reset=first % 10 == 0)


_FALLING = """\
self.row = np.ones(4, np.int64)
---
m = np.arange(12).reshape(3, 4) * b
for _ in range(3):
    m[...] = {}
    m[0] = self.row * c
note(m)
"""


def test_an_index_that_falls_reads_what_was_stored_before_it(device, tmp_path):
    """`py::at`, in the run time's python.h, says what NVRTC would otherwise do."""
    reads = ["m[::-1][[c % 3 - 3, a % 3, 1]]", "m[::-1][a & 1].copy()", "m.ravel()[8 - 3 * (a & 1)] + m"]
    report = both_ways.compare([_FALLING.format(read) for read in reads], tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused
    assert report.steps == 3 * 36


@pytest.mark.skipif(not shutil.which("g++"), reason="needs GCC")
def test_zero_less_zero_has_no_sign_under_gcc(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    program = "self.n = 0\n---\nnote(0.0 - a)\nnote(0.0 - abs(b / 2))\nnote(-float(c) + 0.0)\n"
    report = both_ways.compare([program], tmp_path)
    assert not report.wrong, str(report)
    assert report.steps == 36
