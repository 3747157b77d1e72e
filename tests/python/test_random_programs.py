"""Seeded random programs give the same results, state and exceptions as plain Python and compiled."""

import pytest
from python import both_ways, programs

pytestmark = pytest.mark.unoptimised


def check(seeds, folder, device, in_reset):
    report = both_ways.compare([programs.program(seed) for seed in seeds], folder, device, in_reset=in_reset)
    assert not report.wrong, str(report)
    assert len(report.refused) <= len(seeds) // 4, report.refused
    assert report.steps - report.exceptions > 10 * len(seeds)


def test_a_sample(device, tmp_path):
    check(range(4), tmp_path, device, in_reset=False)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(1000, 1400, 20))
def test_a_longer_sample(first, device, tmp_path):
    check(range(first, first + 20), tmp_path, device, in_reset=first % 40 == 0)
