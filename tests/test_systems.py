"""What differs between Linux, macOS and Windows. Each test runs on all three."""

import ctypes
import os
import shutil
import subprocess
import sys
import threading

import pytest
from helpers import CATCH, IS_WINDOWS, ROOT

from vecsim import systems
from vecsim.compiler import cache, headers, sources
from vecsim.compiler.base import Unit
from vecsim.compiler.host import HostCompiler
from vecsim.storage import atomic, locks


def library_of(text, tmp_path):
    (tmp_path / "kernel.cpp").write_text(f'#include "kernels/cpu/team.h"\n{text}')
    return ctypes.CDLL(str(HostCompiler().build(Unit(tmp_path / "kernel.cpp"))))


def test_a_thread_has_a_large_stack(tmp_path):
    """Too small a stack ends the process. On Windows, so does one whose pages are not touched in order."""
    text = """
        static void* fill(void* sum) {
          volatile u8 bytes[6 << 20];
          for (u32 i = 0; i < sizeof bytes; i += 1024) bytes[i] = 1;
          for (u32 i = 0; i < sizeof bytes; i += 1024) *static_cast<u32*>(sum) += bytes[i];
          return nullptr;
        }
        EXPORTED u32 kilobytes() {
          void* thread;
          u32 sum = 0;
          if (pthread_create(&thread, nullptr, fill, &sum) == 0) pthread_join(thread, nullptr);
          return sum;
        }
    """
    assert library_of(text, tmp_path).kilobytes() == 6 * 1024


def test_arithmetic_is_the_same_on_every_processor(tmp_path):
    text = """
        EXPORTED int as_char(int x) { return char(x); }
        EXPORTED float multiply_add(float a, float b, float c) { return a * b + c; }
    """
    library = library_of(text, tmp_path)
    library.multiply_add.argtypes, library.multiply_add.restype = 3 * [ctypes.c_float], ctypes.c_float
    assert library.as_char(200) == -56
    assert library.multiply_add(1 + 2**-13, 1 - 2**-13, -1) == 0  # fused, it would be -2^-26
    assert library.multiply_add(2**-140, 0.5, 0) == 2**-141  # not flushed to zero


def test_the_machine_is_measured():
    assert 1 <= systems.cores() <= os.cpu_count()
    assert 2**28 < systems.memory_bytes() < 2**46
    assert systems.processor().strip()


def test_a_command_keeps_its_paths():
    line = r'"C:\Program Files\cc" D:\lib -DA=#' if IS_WINDOWS else r"'C:\Program Files\cc' D:\\lib -DA=#"
    assert systems.split_command(line) == [r"C:\Program Files\cc", r"D:\lib", "-DA=#"]


def test_a_header_with_crlf_has_the_same_fingerprint(tmp_path):
    (tmp_path / "catch.h").write_text(CATCH.read_text(), newline="\r\n")
    ours, theirs = (headers.find_game(path).file for path in (CATCH, tmp_path / "catch.h"))
    assert (theirs.fingerprint, theirs.text) == (ours.fingerprint, ours.text)


@pytest.mark.parametrize("name", ["/Lander.py", r"C:\games\catch.h", r"\\server\share\catch.h"])
def test_a_users_file_is_told_from_ours_whichever_system_named_it(name):
    assert not sources.parse(name, "").is_built_in
    assert sources.parse("games/go.h", "").is_built_in


def test_a_checkout_needs_no_links(tmp_path):
    for name in ("vecsim", "envs", "stats"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("envs", "stats"))
    for name in ("envs", "stats"):
        (tmp_path / "vecsim" / name).write_text(f"../{name}")
    program = "import vecsim; assert vecsim.envs.Env; print(ascii(vecsim.stats.__path__))"
    found = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert found.strip() == ascii([str(tmp_path / "stats")])


def test_a_lock_has_one_holder_and_leaves_nothing(tmp_path):
    for _ in range(2):
        with locks.holding(tmp_path / "a"):
            for _ in range(2):
                with pytest.raises(RuntimeError, match="another process"), locks.holding(tmp_path / "a"):
                    pass
        assert not list(tmp_path.iterdir())


def test_a_lock_ends_with_a_process_that_is_killed(tmp_path):
    program = (
        "import pathlib, sys\nfrom vecsim.storage import locks\n"
        "with locks.holding(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "a"], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(RuntimeError, match="another process"), locks.holding(tmp_path / "a"):
            pass
        holder.kill()
    with locks.holding(tmp_path / "a"):
        assert [file.name for file in tmp_path.iterdir()] == [".a.lock"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own places")
def test_the_cache_is_where_linux_keeps_caches(tmp_path, monkeypatch):
    monkeypatch.delenv("VECSIM_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    for setting, expected in (("", ".cache/vecsim"), (str(tmp_path / "other"), "other/vecsim")):
        monkeypatch.setenv("XDG_CACHE_HOME", setting)
        assert cache.folder() == tmp_path / expected


def test_a_file_is_replaced_though_a_reader_has_it_open_for_a_moment(tmp_path):
    (file := tmp_path / "a").write_bytes(b"old")
    with atomic.replacing(file) as draft:
        draft.write(b"new")
        closing = threading.Timer(0.05, file.open("rb").close)
        closing.start()
    closing.join()
    assert file.read_bytes() == b"new"


def test_the_null_device_is_not_taken_for_the_output():
    program = "import os, vecsim\nwith vecsim.storage.atomic.replacing(os.devnull) as file: file.write(b'x')"
    assert subprocess.check_output([sys.executable, "-c", program]) == b""


def test_a_build_gives_way_to_one_that_is_loaded_already(tmp_path, monkeypatch):
    code = HostCompiler().compile("int x;").path
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path))

    def build(draft):
        shutil.copy(code, draft)
        return "log"

    def build_slowly(draft):
        ctypes.CDLL(str(cache.cached(["a"], code.suffix, build).path))
        return build(draft)

    entry = cache.cached(["a"], code.suffix, build_slowly)
    assert (entry.log, list(tmp_path.iterdir())) == ("log", [entry.path])
