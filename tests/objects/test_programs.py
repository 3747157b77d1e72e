"""Containers, objects, recursion, exceptions and strings mean what they do in Python."""

import re
from pathlib import Path

import pytest
from objects import lockstep

pytestmark = pytest.mark.unoptimised
PARTS = 10


def programs_in(name):
    return re.split(r"\n\n(?=# )", Path(__file__).with_name(name).read_text().strip() + "\n")


@pytest.mark.parametrize(
    "part", [0, *(pytest.param(part, marks=pytest.mark.slow) for part in range(1, PARTS))]
)
@pytest.mark.parametrize("name", ["containers.txt", "classes.txt"])
def test_they_hold_what_plain_python_does(name, part, device, tmp_path):
    programs = [each + "\n" for each in programs_in(name)[part::PARTS]]
    report = lockstep.compare(programs, tmp_path, device, tries_each=False)
    assert not report.wrong, str(report)
    assert report.steps == 3 * 24 * len(programs)


@pytest.mark.slow
@pytest.mark.parametrize("twins", ["[self.row, self.row[:]]", "[ORIGIN, ORIGIN]"])
def test_deep_copies_that_may_be_one_array_can_be_read_but_not_written(twins, tmp_path):
    start = "ORIGIN = np.zeros(2)\n===\nself.row, self.held = np.ones(2), []\n---\n"
    copying = f"self.row += a\nself.held += {twins}\nmade = copy.deepcopy(self.held)\n"
    programs = [start + copying + end for end in ("note(made)\n", "made[0] += 1\n")]
    report = lockstep.compare(programs, tmp_path)
    assert [*report.wrong] == programs[1:]
    assert "Python may have made one array" in report.wrong[programs[1]]
    assert report.steps == 3 * 24
