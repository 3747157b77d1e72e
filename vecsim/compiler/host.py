"""Compiles a source text into a shared library for this very processor."""

import functools
import importlib.metadata
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vecsim import systems
from vecsim.building import BuildError
from vecsim.compiler import cache
from vecsim.compiler.base import KERNELS, Compiler

_FLAGS = (
    "-std=c++17",
    "-O3",
    "-g0",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-exceptions",
    "-fno-rtti",
    "-ffp-contract=off",  # no fused multiply-add: floats must match the GPU's
    "-fno-math-errno",  # a square root is then one instruction
    "-fno-trapping-math",  # or GCC will not vectorise a choice between floats
    "-fwrapv",  # as on the GPU
    "-Wuninitialized",
    "-Wframe-larger-than=1024",  # for `frames_of`
)
# These would warn of code that is right.
_CLANG_FLAGS = ("-Wno-unused-const-variable", "-Wno-unused-function")
_GCC_FLAGS = ("-Wno-maybe-uninitialized",)
_FRAME = re.compile(r"frame size (?:of |\()(\d+)")


class Toolchain(NamedTuple):
    command: list[str]
    identity: str  # changes when the compiler does
    is_clang: bool


class HostCompiler(Compiler):
    """`flags` come after the usual ones."""

    kernel_pattern = "cpu/{}.cpp"
    prologue = (KERNELS / "cpu" / "system.h",)
    epilogue = "END_OF_UNIT"

    def __init__(self, flags: Sequence[str] = (), target: systems.Target = systems.HERE) -> None:
        self._flags, self._target = flags, target

    def compile(self, source: str) -> cache.Entry:
        command, identity, is_clang = toolchain(self._target)
        flags = [*_FLAGS, *self._target.flags, *(_CLANG_FLAGS if is_clang else _GCC_FLAGS), *self._flags]

        def build(library: Path) -> str:
            source_file = library.with_suffix(".cpp")
            source_file.write_bytes(source.encode())
            # Zig would keep a second copy of everything under the home folder.
            scratch = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(library.parent))
            result = _run([*command, *flags, str(source_file), "-o", str(library)], scratch)
            if result.returncode or not library.exists():
                is_named = bool(os.environ.get("CXX"))
                remedy = " (it is named by CXX; unset that to use the bundled one)" * is_named
                raise BuildError(
                    f"the C++ compiler `{shlex.join(command)}` failed{remedy}\n{result.stderr}".strip()
                )
            return result.stderr

        ingredients = [source, identity, *flags, *self._target, systems.processor()]
        return cache.cached(ingredients, self._target.library_suffix, build)


def frames_of(library: Path) -> list[int]:
    """The bytes of stack that each of its larger functions takes."""
    return [int(size) for size in _FRAME.findall(cache.log_of(library))]


def toolchain(target: systems.Target = systems.HERE) -> Toolchain:
    if command := systems.split_command(os.environ.get("CXX", "")):
        if not shutil.which(command[0]):
            raise BuildError(
                f"CXX names {command[0]!r}, which is not a program; unset it to use the bundled compiler"
            )
        # The first word may be a wrapper, such as ccache, so the compiler is also asked who it is.
        changed = [Path(program).stat().st_mtime_ns for program in map(shutil.which, command) if program]
        version = _run([*command, "--version"], {}).stdout
        return Toolchain(command, f"{command} {changed} {version}", "clang" in version)
    if not ((package := importlib.util.find_spec("ziglang")) and package.origin):
        raise BuildError("no C++ compiler: run `pip install ziglang`, or name one in CXX")
    # Not through `python -m`, which would import from the working folder. Without -nostdlib, zig first
    # spends a minute building its C++ library.
    zig = Path(package.origin).with_name(f"zig{systems.PROGRAM_SUFFIX}")
    return Toolchain([str(zig), "c++", "-nostdlib", *target.zig_flags], f"zig {_zig_version()}", True)


@functools.cache
def _zig_version() -> str:
    return importlib.metadata.version("ziglang")


def _run(command: list[str], variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
    # diagnostics.py reads the messages, so they must be in English.
    environment = os.environ | variables | {"LC_ALL": "C"}
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
