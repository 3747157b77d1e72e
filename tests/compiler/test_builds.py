import shutil

import pytest
from helpers import DUEL, assert_same, everything, host

from vecsim import Simulator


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
