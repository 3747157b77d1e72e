"""What the tests of the functions and draws of floats share with those of doubles."""

import ctypes
import math
import os
import re

import numpy as np
import pytest
from helpers import HAS_GCC, slow

from vecsim import systems
from vecsim.backends.cpu_pool import Threads
from vecsim.compiler.host import HostCompiler

in_other_builds = pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        slow("", "-Xclang -O0"),
        ("", "-march=core2"),  # no fused multiply-add, and no instruction that rounds
        slow("g++", ""),
        slow("g++", "-O0"),
        slow("g++", "-march=core2"),
    ],
)


def built_without_a_library(unit, compiler, flags):
    """Gives a function that launches the kernel."""
    if (compiler and not HAS_GCC) or ("core2" in flags and systems.HERE.architecture != "x86_64"):
        pytest.skip("needs another compiler or processor")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", compiler)
        library = HostCompiler(flags.split()).build(unit)
    assert not re.findall(rb"\0(?:fma|sqrt|floor|ceil|trunc|rint|fabs)f?\0", library.read_bytes())
    kernel = ctypes.CDLL(str(library)).kernel
    return lambda call: kernel(ctypes.byref(call), ctypes.byref(Threads(1)))


def is_vectorised(unit):
    if os.environ.get("CXX"):
        pytest.skip("CXX names another compiler than the bundled one")
    compiler = HostCompiler()
    return "loop not vectorized" not in compiler.compile(compiler.assemble(unit).text).log


def assert_nvrtc_compiles(unit):
    nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the nvrtc dependency group")
    assert nvrtc.Nvrtc(90).build(unit).read_bytes().startswith(b"\x7fELF")


def canonical(values):
    """The bits, with one NaN for all."""
    return np.where(values != values, -1, values.view(f"i{values.itemsize}"))


def of_numpy(name):
    """A NaN counts as positive in our `copysign`."""
    if name == "copysign":
        return lambda x, y: np.copysign(x, np.where(y != y, 1, y))
    return getattr(np, re.sub("^a(?=sin|cos|tan)", "arc", name))


def normal_cdf(x):
    return (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def assert_uniform(values):
    """Kolmogorov and Smirnov's test, which a true sample fails once in 100,000 times."""
    assert abs(np.sort(values) - np.linspace(0, 1, len(values))).max() < 2.47 / math.sqrt(len(values))


def assert_chances(counts, chances):
    """Pearson's test, with the rare outcomes as one. The cube root of its statistic is nearly normal."""
    chances = np.asarray(chances)
    assert not counts[chances == 0].any()
    expected = chances / chances.sum() * counts.sum()
    groups = np.where(expected < 10, expected.argmax(), np.arange(len(counts)))
    counts, expected = (np.bincount(groups, each)[np.unique(groups)] for each in (counts, expected))
    freedom = len(counts) - 1
    statistic = ((counts - expected) ** 2 / expected).sum() / freedom
    assert statistic ** (1 / 3) < 1 + 4 * math.sqrt(2 / (9 * freedom))
