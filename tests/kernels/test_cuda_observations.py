"""Each way in which a GPU writes planes or a cast compiles. This needs NVRTC, but no GPU."""

import re

import pytest
from helpers import HEADERS, slow_if

from vecsim.compiler import headers
from vecsim.compiler.base import ENTRIES
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.observation import Observation
from vecsim.engine.sinks import Statistics

nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the nvrtc dependency group")

NOISE = HEADERS / "noise.h"
FORMS = [
    ("connect_four", {}, "planes", "bfloat16"),
    (NOISE, {"height": 5, "width": 7, "bytes": 4}, "board", "float16"),
    ("go", {}, "planes", "bfloat16"),
    (NOISE, {"low": -1, "seats": 3, "at_once": 1, "bytes": 2}, "planes", "float32"),
    (NOISE, {"height": 8, "width": 33, "high": 31}, "planes", None),  # the most that the stage takes
    (NOISE, {"height": 19, "width": 19, "high": 63}, "planes", "bool"),
    (NOISE, {}, "board", "bfloat16"),
    (NOISE, {"height": 41, "width": 41, "bytes": 4}, "board", "bfloat16"),
    (NOISE, {"height": 91, "width": 91, "bytes": 2}, "board", "float32"),
]


@pytest.mark.parametrize(
    ("game", "options", "kind", "dtype"),
    [pytest.param(*form, marks=slow_if(place > 1)) for place, form in enumerate(FORMS)],
    ids=lambda value: getattr(value, "stem", str(value)),
)
@pytest.mark.parametrize(
    "kernel",
    [
        pytest.param(kernel, marks=slow_if(kernel != "step"), id=getattr(kernel, "stem", kernel))
        for kernel in ("step", "run", ENTRIES / "observe.cpp", ENTRIES / "own_boards.cpp")
    ],
)
def test_a_form_compiles_for_the_oldest_gpus(game, options, kind, dtype, kernel):
    header, compiler = headers.find_game(game, options), nvrtc.Nvrtc(75)
    unit = BuildConfig(header, sinks=(Statistics(),), observation=Observation(kind, dtype)).unit(kernel)
    log = compiler.compile(compiler.assemble(unit).text).log
    spills = set(re.findall(r"(\d+) bytes spill", log))
    assert spills == {"0"} or (spills and game == NOISE), log  # whose own `draw` takes all the registers
