"""Plays a header's rules with the compiler's checks on, in processes that a fault cannot take us down with.

Two builds start unset variables with different bytes. Whatever then differs has come from one.
"""

import contextlib
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from vecsim import bars
from vecsim.compiler import host
from vecsim.compiler.headers import Header
from vecsim.engine.blueprint import Blueprint

_PROGRAM = """
import ctypes, sys
games, steps, seed = map(int, sys.argv[2:])
ctypes.CDLL(sys.argv[1]).audit(games, steps, ctypes.c_uint64(seed), None)
"""
_HASHED = ("the reward", "the episode's end", "the board", "the legal actions", "a measure")

# By their names in kernels/cpu/audit.cpp and games/kit/cells.h.
_FAULTS = {
    "cell": "cell {} is outside the board",
    "index": "index {} is outside its array",
    "division": "an integer is divided by zero, or the lowest by -1",
    "return": "this function ends without returning a value",
}
_SLIPS = {
    "twice": "a cell is set to {} after another value, and the two are combined by bitwise or",
    "value": "a cell is set to {}, which is outside -128 to 127",
    "shift": "a shift by {} passes the width of its type, which gives different results on different devices",
}


def audit(game: Header, games: int, steps: int, seed: int) -> list[str]:
    """The faults that it finds. What may have been meant gets a warning."""
    with contextlib.ExitStack() as stack:
        libraries = [_build(game, filling) for filling in ("zero", "pattern")]
        runs = [stack.enter_context(_lines(library, games, steps, seed)) for library in libraries]
        for step in bars.over(range(steps + 1), "auditing"):
            hashes = []
            for lines in runs:
                while (fields := next(lines))[0] == "fault":
                    fault, index, _, value, line, file = fields[1:]
                    where = f"; first in game {index} after {step} steps"
                    text = f"{file}:{line}: {(_FAULTS | _SLIPS)[fault].format(value)}{where}"
                    if fault in _FAULTS:
                        return [text]
                    if lines is runs[0]:
                        warnings.warn(text, stacklevel=3)
                if fields[0] == "crash":
                    return [f"the rules crash after {step} steps ({fields[1]})"]
                hashes.append(fields[1:])
            if differing := [what for what, one, other in zip(_HASHED, *hashes, strict=True) if one != other]:
                return [
                    f"an unset variable or field reaches {' and '.join(differing)} after {step} steps; "
                    "give each a first value, as `State state{};` does"
                ]
    return []


def _build(game: Header, filling: str) -> Path:
    checks = "integer-divide-by-zero,return,shift-exponent"
    if host.toolchain().is_clang:  # asking its driver would link a run-time library
        checks += ",array-bounds"
        sanitizer = [
            "-Xclang",
            f"-fsanitize={checks}",
            "-Xclang",
            f"-fsanitize-recover={checks.replace('return,', '')}",
        ]
        sanitizer.append("-fstrict-flex-arrays=3")
    else:
        sanitizer = [f"-fsanitize={checks},bounds-strict", "-nodefaultlibs"]
    flags = ["-O1", "-DVECSIM_AUDIT", f"-ftrivial-auto-var-init={filling}", *sanitizer]
    return host.HostCompiler(flags).build(Blueprint(game).unit("audit"))


@contextlib.contextmanager
def _lines(library: Path, *arguments: int) -> Iterator[Iterator[list[str]]]:
    """The fields of each line that the audit writes, and then of one on why it stopped."""
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, str(library), *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:

        def read() -> Iterator[list[str]]:
            other = ""
            for line in process.stderr or ():
                if line.startswith(("step\t", "fault\t")):
                    yield line.rstrip("\n").split("\t", 6)
                else:
                    other = line.strip()
            yield ["crash", str(signal.strsignal(-status)) if (status := process.wait()) < 0 else other]

        try:
            yield read()
        finally:
            process.kill()
