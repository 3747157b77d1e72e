"""Compiles a source text into a shared library for this very processor."""

import functools
import importlib.metadata
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from vecsim.compiler import cache
from vecsim.compiler.headers import BuildError

_CPU_INFO = Path("/proc/cpuinfo")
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
    "-fwrapv",  # as on the GPU
    "-w",
    *(
        ("-march=native", "-mprefer-vector-width=512")
        if platform.machine() == "x86_64"
        else ("-mcpu=native",)
    ),
)


def compile_library(source: str) -> Path:
    compiler, version = _compiler()

    def build(library: Path) -> None:
        source_file = library.with_suffix(".cpp")
        source_file.write_text(source, encoding="utf-8")
        # Zig would keep a second copy of everything under the home folder.
        scratch = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(library.parent))
        result = subprocess.run(
            [*compiler, *_FLAGS, source_file, "-o", library],
            env=os.environ | scratch,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if result.returncode or not library.exists():
            remedy = (
                " (it is named by CXX; unset that to use the bundled one)" if os.environ.get("CXX") else ""
            )
            raise BuildError(
                f"the C++ compiler `{shlex.join(compiler)}` failed{remedy}\n{result.stderr}".strip()
            )

    return cache.cached([source, version, *_FLAGS, _processor()], ".so", build)


def _compiler() -> tuple[list[str], str]:
    """The command, and a text that changes when the compiler does."""
    if named := shlex.split(os.environ.get("CXX", "")):
        if not (program := shutil.which(named[0])):
            raise BuildError(
                f"CXX names {named[0]!r}, which is not a program; unset it to use the bundled compiler"
            )
        return named, f"{named} {Path(program).stat().st_mtime_ns}"
    try:
        version = importlib.metadata.version("ziglang")
    except importlib.metadata.PackageNotFoundError:
        raise BuildError("no C++ compiler: run `pip install ziglang`, or name one in CXX") from None
    # Without -nostdlib, zig first spends a minute building its C++ library.
    return [sys.executable, "-m", "ziglang", "c++", "-nostdlib"], f"zig {version}"


@functools.cache
def _processor() -> str:
    """What -march=native depends on, since machines may share a cache."""
    lines = _CPU_INFO.read_text().partition("\n\n")[0].splitlines() if _CPU_INFO.exists() else []
    features = [line for line in lines if line.startswith(("model", "flags", "Features", "CPU part"))]
    return str([platform.system(), platform.machine(), features or platform.node()])
