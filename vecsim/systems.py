"""All that differs between Linux, macOS and Windows. Its twin in C++ is kernels/cpu/system.h."""

import contextlib
import ctypes
import errno
import functools
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_IS_WINDOWS = sys.platform == "win32"
_CPU_INFO = Path("/proc/cpuinfo")
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)  # seconds

PROGRAM_SUFFIX = ".exe" if _IS_WINDOWS else ""
CUDA_DRIVER = "nvcuda.dll" if _IS_WINDOWS else "libcuda.so.1"
NVRTC_12 = "nvrtc64_120_0.dll" if _IS_WINDOWS else "libnvrtc.so.12"


class Target(NamedTuple):
    """A kernel for the CPU is built for one system and processor."""

    system: str  # as in `sys.platform`
    architecture: str  # as zig names it
    model: str = "native"

    @property
    def library_suffix(self) -> str:
        return {"win32": ".dll", "darwin": ".dylib"}.get(self.system, ".so")

    @property
    def flags(self) -> list[str]:
        """Every compiler takes these."""
        if self.architecture == "x86_64":
            return [f"-march={self.model}", "-mprefer-vector-width=512"]
        return [f"-mcpu={self.model}", "-fsigned-char"]  # as on x86; Linux on ARM would make it unsigned

    @property
    def zig_flags(self) -> list[str]:
        """Given a target, zig links against its own lists of the system's functions, and seeks no SDK."""
        if self.system == "win32":  # with no C run-time of its own, a DLL has nothing to start
            return [
                "-target",
                f"{self.architecture}-windows-gnu",
                "-lkernel32",
                "-lucrtbase",
                "-Wl,--no-entry",
            ]
        return ["-target", f"{self.architecture}-macos"] if self.system == "darwin" else []


def _architecture() -> str:
    """Names Python's own. On Windows, `platform` would name the hardware even if that emulates another."""
    name = sysconfig.get_platform().removeprefix("win-") if _IS_WINDOWS else platform.machine()
    return {"amd64": "x86_64", "arm64": "aarch64"}.get(name, name)


HERE = Target(sys.platform, _architecture())


def checkout_without_links() -> Path | None:
    """Returns the top folder of a checkout in which git wrote small files for links, as on Windows."""
    package = Path(__file__).parent
    return package.parent if (package / "envs").is_file() else None


@functools.cache
def processor() -> str:
    """Says what the model "native" stands for, since machines may share a cache."""
    if _IS_WINDOWS:
        return platform.processor()
    if HERE.system == "darwin":
        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    lines = _CPU_INFO.read_text("utf-8").partition("\n\n")[0].splitlines() if _CPU_INFO.exists() else []
    features = [line for line in lines if line.startswith(("model", "flags", "Features", "CPU part"))]
    return str(features or platform.node())


def cores() -> int:
    """Counts the cores that the process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def memory_bytes() -> int:
    if sys.platform == "win32":
        # MEMORYSTATUSEX begins with its own size, and its second word is the total.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def after_fork(call: Callable[[], object], *, before: Callable[[], object] = lambda: None) -> None:
    """Has each forked child make the call, and its parent the one `before`. Windows never forks."""
    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_child=call)


def split_command(line: str) -> list[str]:
    """Splits as a shell would, but on Windows a backslash is part of a path."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", "" if _IS_WINDOWS else "\\"
    return list(words)


def is_broken_pipe(error: Exception) -> bool:
    """Windows mostly calls a write to a pipe that has no reader an invalid argument."""
    if _IS_WINDOWS and isinstance(error, OSError) and (error.errno, error.filename) == (errno.EINVAL, None):
        return True
    return isinstance(error, BrokenPipeError)


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str = "tmp", suffix: str = "") -> Iterator[Path]:
    """Holds a file that will move to `parent`. On Windows, a folder from `tempfile` would pass its narrow
    rights on to that file, and where it may not write, `tempfile` tries other names without end."""
    folder = parent / f"{prefix}{os.urandom(6).hex()}{suffix}"
    folder.mkdir(0o777 if _IS_WINDOWS else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def replace(draft: Path, target: Path) -> None:
    """Windows refuses while either is open. A reader or a virus scanner is soon done, so this waits."""
    for pause in _PAUSES if _IS_WINDOWS else ():
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)
