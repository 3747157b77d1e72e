"""Compiles a source text into GPU machine code. This needs NVRTC, but no GPU or driver.

CuPy's own compiler would force denormal floats to zero, which the CPU does not, and needs CUDA's headers.
"""

import contextlib
import ctypes
import enum
import functools
import importlib.metadata
import pickle
import subprocess
import sys
from pathlib import Path

from cupy.cuda import driver, nvrtc

from vecsim import systems
from vecsim.building import BuildError
from vecsim.compiler import cache, nvrtc_call
from vecsim.compiler.base import Compiler, OldGpuError, Unit

_FLAGS = (
    "--std=c++17",
    "--device-as-default-execution-space",  # so that rules are plain C++
    "--fmad=false",  # floats must match the CPU's
    "--ptxas-options=-v",  # the log then lists registers and spills
    "--diag-suppress=68,177,186,550,830",  # about signs, unused names and `new`, which no host compiler minds
)
_LONG_RULES = 125_000  # characters of C++
_PATIENCE = 40.0  # seconds
_LESS_EFFORT = "--Ofast-compile=min"
# ptxas then works on two kernels at once, and makes the same code. NVRTC's own `--split-compile` does not.
_TWO_AT_ONCE = "--ptxas-options=--split-compile=2"
_CHILD = """
import ctypes, pickle, runpy, sys
sys.path[:], libraries, version, file, *job = pickle.load(sys.stdin.buffer)
for library in libraries:
    ctypes.CDLL(library)
call = runpy.run_path(file)
if call["nvrtc"].getVersion() != version:
    sys.exit(1)
pickle.dump(call["attempt"](*job), sys.stdout.buffer)
"""


class Effort(enum.Enum):
    FULL = enum.auto()
    FULL_IN_TIME = enum.auto()
    LESS = enum.auto()


class Nvrtc(Compiler):
    """`capability` is the card's, such as 90. One that NVRTC does not know yet gets PTX for the driver."""

    kernel_pattern = "cuda/{}.cu"

    def __init__(self, capability: int, effort: Effort = Effort.FULL) -> None:
        known = architectures()
        if capability < min(known):
            remedy = "; the extra `cuda12` reaches further back" * (version()[0] > 12)
            raise OldGpuError(
                f"this GPU has compute capability {capability / 10}, "
                f"and NVRTC {version()[0]} needs {min(known) / 10} or more{remedy}"
            )
        self._capability, self._effort = capability, effort
        nearest = max(architecture for architecture in known if architecture <= capability)
        target = f"-arch={'sm' if capability in known else 'compute'}_{nearest}"
        self._flags = (*[_LESS_EFFORT] * (effort is Effort.LESS), *_FLAGS, target)

    def build(self, unit: Unit) -> Path:
        """NVRTC's time grows much faster than rules with objects do, so long ones get less of its effort."""
        if not (unit.game and unit.game.has_arena) or version() < (12, 9):
            return super().build(unit)
        effort = Effort.LESS if len(unit.game.code) > _LONG_RULES else Effort.FULL_IN_TIME
        return Compiler.build(Nvrtc(self._capability, effort), unit)

    def compile(self, source: str) -> cache.Entry:
        def build(path: Path) -> str:
            code, log = (_compiled_in_time if self._effort is Effort.FULL_IN_TIME else compiled)(
                source, self._flags
            )
            path.write_bytes(code)
            return log

        suffix = ".ptx" if nvrtc_call.makes_ptx(self._flags) else ".cubin"
        return cache.cached([source, str(version()), *self._flags], suffix, build)


def compiled(source: str, flags: tuple[str, ...]) -> tuple[bytes, str]:
    """Gives the code and the log."""
    version()
    return _unless_failed(*nvrtc_call.attempt(source, flags), flags)


def _unless_failed(code: bytes | None, log: str, flags: tuple[str, ...]) -> tuple[bytes, str]:
    if code is None:
        raise BuildError(f"NVRTC failed with {flags[-1]}\n{log}".strip())
    return code, log


def _compiled_in_time(source: str, flags: tuple[str, ...]) -> tuple[bytes, str]:
    """Some short rules take NVRTC many minutes too, and nothing in them tells which. It cannot be
    interrupted, so it tries in a process of its own. If that breaks down, a try here says why."""
    job = nvrtc_call.__file__, source, (_TWO_AT_ONCE, *flags)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD],
            input=pickle.dumps((sys.path, _own_libraries(), version(), *job)),
            capture_output=True,
            timeout=_PATIENCE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return compiled(source, (_LESS_EFFORT, *flags))
    if child.returncode:
        return compiled(source, flags)
    code, log = pickle.loads(child.stdout)
    return _unless_failed(code, log, flags)


def architectures() -> tuple[int, ...]:
    version()
    return tuple(nvrtc.getSupportedArchs())


@functools.cache
def version() -> tuple[int, int]:
    """Loads NVRTC."""
    for library in _own_libraries():
        ctypes.CDLL(library)
    major, minor = nvrtc.getVersion()
    return major, minor


def _own_libraries() -> list[str]:
    """CuPy takes an NVRTC that is loaded already, or else the newest that is installed. So beside a torch for
    CUDA 13, a CuPy for CUDA 12 would make code that its driver may be too old for."""
    if driver.get_build_version() // 1000 == 12:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            files = importlib.metadata.files("nvidia-cuda-nvrtc-cu12") or ()
            return [str(file.locate()) for file in files if file.name == systems.NVRTC_12]
    return []
