import shlex
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from packaging.version import Version

from vecsim import spec, stats, systems
from vecsim.compiler import headers

ROOT = Path(__file__).parents[1]
HEADERS = Path(__file__).parent / "headers"
CATCH = ROOT / "examples" / "catch.h"
GAMES = list(headers.built_in(headers.GAMES))
PYTHON_GAMES = list(headers.python_games())
STORED = Path(__file__).parent / "stored"
DICE, DUEL = HEADERS / "dice.h", HEADERS / "duel.h"
CARTPOLE = ROOT / "examples" / "cartpole.h"
DIALS, ECHO, FORAGE, KUHN_THREE, LANDER, LIMITS, MARKET = (
    HEADERS / f"{name}.h" for name in ("dials", "echo", "forage", "kuhn_three", "lander", "limits", "market")
)
CAREER, LEDGER = HEADERS / "career.h", HEADERS / "ledger.h"
GENERAL_GAMES = [CAREER, CARTPOLE, DIALS, ECHO, FORAGE, KUHN_THREE, LANDER, LEDGER, LIMITS, MARKET]
VECSIM = [sys.executable, "-m", "vecsim"]

IS_WINDOWS = sys.platform == "win32"
HOME = "USERPROFILE" if IS_WINDOWS else "HOME"  # the variable behind `~`
HAS_GCC = sys.platform == "linux" and bool(shutil.which("g++"))  # on a Mac, that name is Clang's
NO_COMPILER = shlex.join([sys.executable, "-c", "raise SystemExit(1)"])  # a value for CXX that always fails
needs_gcc = pytest.mark.skipif(not HAS_GCC, reason="needs g++ on Linux")
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="needs signals, links, modes or the like, as in POSIX")

OUTPUTS = tuple(output.name for output in spec.OUTPUTS)
COLUMNS = ("step", "count", "sum", "min", "max", "squares", "turns", "truncated", "illegal")


def needs_gymnasium(release):
    """Skips a test of a wrapper that was wrong, on gymnasium's own environments too, until that release."""
    is_older = Version(gymnasium.__version__) < Version(release)
    return pytest.mark.skipif(is_older, reason=f"needs gymnasium {release}")


def slow(*arguments):
    """A case from the rest of a sweep."""
    return pytest.param(*arguments, marks=pytest.mark.slow)


def slow_if(condition):
    return pytest.mark.slow if condition else ()


def words_of(line):
    """As a shell would split it, though the checkout's folder may have a space in its name."""
    return [word.replace("\0", str(ROOT)) for word in systems.split_command(line.replace(str(ROOT), "\0"))]


def host(array):
    if hasattr(array, "cpu"):
        return array.cpu().numpy().copy()
    return array.get() if hasattr(array, "get") else np.array(array)


def outputs(sim):
    return {name: host(getattr(sim, name)) for name in OUTPUTS}


def columns(history):
    return {name: getattr(history, name) for name in COLUMNS} | history.measures


def everything(sim):
    rows = {f"history.{name}": column for name, column in columns(sim.history).items()}
    return outputs(sim) | rows | {"totals": sim.history.totals}


def whole(history):
    return columns(history) | {name: getattr(history, name) for name in ("totals", "best", "worst")}


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        if not np.array_equal(actual[name], expected[name]):  # on large tables, this is many times faster
            assert_array_equal(actual[name], expected[name], err_msg=name)


def assert_go_on_alike(one, other, policy="random"):
    assert_same(everything(other), everything(one))
    for sim in (one, other):
        sim.run(150, policy)
        sim.step(sim.random_actions())
        sim.reset(mask=np.arange(sim.num_games) % 3 == 0)
        sim.run(20)
    assert_same(everything(other) | whole(other.history), everything(one) | whole(one.history))


def drawn(picture, symbols):
    """A board from rows of symbols. `symbols` maps each to its value."""
    return np.array([[symbols[symbol] for symbol in row.split()] for row in picture.strip().splitlines()])


def assert_mean(result, mean, error):
    """Within four combined standard errors."""
    assert abs(result.mean - mean) < 4 * np.hypot(result.stderr, error)


def assert_uniform(counts):
    """Pearson's statistic, within four standard deviations of its mean."""
    counts, freedom = np.ravel(counts), np.size(counts) - 1
    statistic = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    assert counts.mean() > 20
    assert statistic < freedom + 4 * np.sqrt(2 * freedom)


def history_of(steps, **keywords):
    """A history from lists of the scores that ended on each step."""
    recorder = stats.Recorder(**keywords)
    for scores in steps:
        recorder.record(np.array(scores, np.int32), np.ones(len(scores), bool), reset=False)
    return recorder.history
