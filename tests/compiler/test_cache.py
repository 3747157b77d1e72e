import os
import shutil

import pytest
from helpers import DUEL, IS_WINDOWS, assert_same, everything, host, needs_gcc

from vecsim import Simulator
from vecsim.compiler import base
from vecsim.compiler.host import HostCompiler


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.unoptimised
def test_a_build_is_cached_and_an_edit_is_noticed(device, cache, tmp_path):
    header = tmp_path / ("my 'odd' gäme.h" if IS_WINDOWS else 'my "odd" gäme.h')
    header.write_text(DUEL.read_text())
    Simulator(header, 1, device=device)
    (built,) = cache.iterdir()
    made = built.stat().st_mtime_ns
    Simulator(header, 1, device=device)
    assert [file.stat().st_mtime_ns for file in cache.iterdir()] == [made]
    header.write_text(DUEL.read_text().replace("{10, 0}", "{7, 0}"))
    assert host(Simulator(header, 1, device=device).boards).tolist() == [[7]]


@needs_gcc
def test_the_key_covers_the_compiler_behind_a_wrapper(tmp_path, monkeypatch):
    real = shutil.which("g++")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CXX", """sh -c 'exec g++ "$@"' wrapper""")
    builds = []
    for version in (12, 12, 13):
        (tmp_path / "g++").write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || exec {real} "$@"'
        )
        (tmp_path / "g++").chmod(0o755)
        builds.append(HostCompiler().compile("int x;").path)
    assert builds[0] == builds[1] != builds[2]


def test_modules_in_the_working_folder_do_not_disturb_a_build(tmp_path, monkeypatch):
    for name in ("types", "os", "ziglang"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('mine')")
    monkeypatch.chdir(tmp_path)
    assert HostCompiler().compile("int x;").path.exists()


def test_a_card_newer_than_nvrtc_gets_ptx_and_an_older_one_a_reason():
    nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the group nvrtc")
    code = nvrtc.Nvrtc(990).compile('extern "C" __global__ void f() {}').path.read_bytes()
    assert f".target sm_{max(nvrtc.architectures())}".encode() in code
    with pytest.raises(base.OldGpuError, match=r"compute capability 3\.5, and NVRTC"):
        nvrtc.Nvrtc(35)


def test_auto_copes_with_a_card_that_nvrtc_does_not_know(cupy, monkeypatch):
    from vecsim.compiler import nvrtc

    def played(device):
        sim = Simulator(DUEL, 100, device=device)
        sim.run(30)
        return sim.device[:4], sim.history.totals

    _, expected = played("cpu")
    monkeypatch.setattr(nvrtc, "architectures", lambda: (75,))
    assert played("auto") == ("cuda", expected)
    monkeypatch.setattr(nvrtc, "architectures", lambda: (990,))
    with pytest.warns(RuntimeWarning, match="running on the CPU: this GPU has compute capability"):
        assert played("auto") == ("cpu", expected)


@needs_gcc
def test_another_compiler_gives_the_same_bits(monkeypatch):
    def result():
        sim = Simulator(DUEL, 1000, device="cpu")
        sim.run(300)
        sim.step([1] * 1000)
        return everything(sim)

    usual = result()
    monkeypatch.setenv("CXX", "g++")
    assert_same(result(), usual)


def test_rules_that_nvrtc_takes_too_long_over_get_less_of_its_effort(monkeypatch):
    nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the group nvrtc")
    if nvrtc.version() < (12, 9):
        pytest.skip("this NVRTC has one level of effort")
    source = 'extern "C" __global__ void f(int* x) { for (int i = 0; i < x[0]; ++i) x[i + 1] += i; }'
    flags = ("-arch=sm_90",)
    full, less = (nvrtc.compiled(source, (own, *flags)) for own in (nvrtc._TWO_AT_ONCE, nvrtc._LESS_EFFORT))
    assert full != less
    with pytest.raises(nvrtc.BuildError, match="nothing"):
        nvrtc._compiled_in_time("int x = nothing;", flags)
    with monkeypatch.context() as patch:
        patch.setattr(nvrtc, "compiled", None)
        assert nvrtc._compiled_in_time(source, flags) == full
    monkeypatch.setattr(nvrtc, "_PATIENCE", 0.001)
    assert nvrtc._compiled_in_time(source, flags) == less
