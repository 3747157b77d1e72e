import re
import shutil

import pytest
from helpers import DICE, DUEL, assert_same, everything, host, slow_if

from vecsim import Simulator
from vecsim.compiler import headers
from vecsim.engine.opponent import Opponent
from vecsim.engine.simulator import AUTORESET_MODES
from vecsim.stats import arrays


def test_a_build_is_cached_and_an_edit_is_noticed(device, tmp_path, monkeypatch):
    cache, header = tmp_path / "cache", tmp_path / 'my "odd" gäme.h'
    monkeypatch.setenv("VECSIM_CACHE", str(cache))
    header.write_text(DUEL.read_text())
    Simulator(header, 1, device=device)
    (built,) = cache.iterdir()
    made = built.stat().st_mtime_ns
    Simulator(header, 1, device=device)
    assert [file.stat().st_mtime_ns for file in cache.iterdir()] == [made]
    header.write_text(DUEL.read_text().replace("{10, 0}", "{7, 0}"))
    assert host(Simulator(header, 1, device=device).boards).tolist() == [[7]]


def test_a_compile_error_names_the_file_and_line(device, tmp_path):
    header = tmp_path / "broken.h"
    header.write_text('#include "games/kit/game.h"\n\nint x = nonsense;\n')
    with pytest.raises(RuntimeError, match=r"broken\.h[:(]3"):
        Simulator(header, 1, device=device)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_another_compiler_gives_the_same_bits(monkeypatch):
    def result():
        sim = Simulator("2048", 1000, device="cpu")
        sim.run(300)
        sim.step([1] * 1000)
        return everything(sim)

    usual = result()
    monkeypatch.setenv("CXX", "g++")
    assert_same(result(), usual)


def cuda_builds():
    yield pytest.param("record", {}, [], id="record")
    types = {"VECTOR": "float", "QUERY": "i8", "VALUE": "float", "SYMBOL": "i64"}
    for file in sorted(arrays.KERNELS.glob("*.cpp")):
        yield pytest.param(file, types | {"DIMENSIONS": 644, "FAST_WORDS": 6144}, [], id=file.stem)
    for name in headers.built_in(headers.GAMES):
        game = headers.find_game(name)
        random = headers.find_policy("random", game)
        for mode in AUTORESET_MODES:
            defines = {"AUTORESET": mode, "GYMNASIUM": 1}
            marks = slow_if(name != "2048" and mode != "next_step")
            yield pytest.param("step", defines, [game, random], id=f"{name}-gymnasium-{mode}", marks=marks)
        for kernels in ("step", "run"):
            defines = {"AUTORESET": "quota", "KEEPS_ACTIONS": 1}
            yield pytest.param(
                kernels,
                defines,
                [game, random],
                id=f"{name}-{kernels}-quota",
                marks=slow_if(name != "2048" and kernels == "step"),
            )
        for kernels in ("step", headers.KERNELS / "place.cpp", headers.KERNELS / "inspect.cpp"):
            label = f"{name}-{getattr(kernels, 'stem', kernels)}"
            yield pytest.param(kernels, {"AUTORESET": "same_step"}, [game, random], id=label)
        if "StoneGame" in game.text:
            parts = [game, Opponent("random", 0, game).header, random]
            defines = {"AUTORESET": "same_step", "OPPONENT": 1, "GYMNASIUM": 1}
            for kernels in ("step", "run"):
                yield pytest.param(
                    kernels,
                    defines,
                    parts,
                    id=f"{name}-{kernels}-opponent",
                    marks=slow_if(name in ("go", "hex")),
                )
        for policy in headers.built_in(headers.POLICIES, headers.POLICIES / name):
            if policy == "mcts" and "StoneGame" not in game.text:
                continue
            parts = [game, headers.find_policy(policy, game)]
            yield pytest.param(
                "run",
                {"AUTORESET": "same_step"},
                parts,
                id=f"{name}-run-{policy}",
                marks=slow_if((name, policy) == ("go", "mcts")),
            )


def compile_for(architecture, kernels, defines, parts):
    nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the nvrtc dependency group")
    file = headers.KERNELS / "cuda" / f"{kernels}.cu" if isinstance(kernels, str) else kernels
    source = headers.assemble(defines, parts, file)
    return nvrtc.compile_with_log(source, architecture)


@pytest.mark.parametrize(("kernels", "defines", "parts"), list(cuda_builds()))
def test_cuda_kernels_compile_without_spills(kernels, defines, parts):
    _, log = compile_for("90", kernels, defines, parts)
    assert set(re.findall(r"(\d+) bytes spill", log)) == {"0"}, log


@pytest.mark.parametrize("options", [{"tuples": 8, "coherence": 1}, {"tuples": 8, "rate": 0, "depth": 3}])
def test_the_large_network_compiles_for_a_gpu(options):
    game = headers.find_game("2048")
    defines = {"AUTORESET": "quota", "KEEPS_BOARDS": 1}
    cubin, _ = compile_for("90", "run", defines, [game, headers.find_policy("ntuple", game, options)])
    assert cubin.startswith(b"\x7fELF")


@pytest.mark.parametrize("cells", [136, 288, 600, 1024])
def test_cuda_kernels_fit_the_oldest_gpus_at_each_block_size(cells):
    game = headers.find_game(DICE, {"cells": cells})
    cubin, _ = compile_for(
        "75", "run", {"AUTORESET": "next_step"}, [game, headers.find_policy("random", game)]
    )
    assert cubin.startswith(b"\x7fELF")
