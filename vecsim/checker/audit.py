"""Plays a header's rules with the compiler's checks on, in processes that a fault cannot take us down with.

Two builds start unset variables with different bytes. Whatever then differs has come from one.
"""

import contextlib
import pickle
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from vecsim import bars
from vecsim.compiler import host
from vecsim.compiler.headers import Header
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.memory.parameters import Parameters

_PROGRAM = """
import ctypes, pickle, sys
with open(sys.argv[2], "rb") as file:
    games, steps, seed, max_turns, parameters = pickle.load(file)
words = [word for data, *rest in parameters for word in (ctypes.cast(data, ctypes.c_void_p).value, *rest)]
places = (ctypes.c_uint64 * len(words))(*words)
ctypes.CDLL(sys.argv[1]).audit(games, steps, max_turns, ctypes.c_uint64(seed), places)
"""
_HASHED = ("the reward", "the episode's end", "the board", "the legal actions", "a measure", "the planes")

# By their names in kernels/cpu/audit.cpp and games/kit/cells.h.
_FAULTS = {
    "cell": "cell {} is outside the board",
    "index": "index {} is outside its array",
    "division": "an integer is divided by zero, or the lowest by -1",
    "return": "this function ends without returning a value",
    "mover": "mover gives {}, which is not a player's number",
    "set": "the ActionSet's any, count, nth, has and each do not agree on its members",
    "resample": "resample changes the mover, or the observation or the legal actions of player {}",
    "idle": "resample never changes the game, so a search would still peek",
    "measure": "the measure {} is NaN, infinite, or not within ±2^31",
}
_SLIPS = {
    "twice": "a cell is set to {} after another value, and the two are combined by bitwise or",
    "value": "a cell is set to {}, which is outside -128 to 127",
    "shift": "a shift by {} passes the width of its type, which gives different results on different devices",
    "cast": "a float that is NaN or too large becomes an integer, which differs from device to device",
}


def audit(
    game: Header, parameters: Parameters, games: int, steps: int, seed: int, max_turns: int | None
) -> list[str]:
    """Returns the faults that it finds. What may have been meant gets a warning."""
    with contextlib.ExitStack() as stack:
        libraries = [_build(game, filling) for filling in ("zero", "pattern")]
        request = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "request"
        request.write_bytes(pickle.dumps((games, steps, seed, max_turns or 0, [*_places(game, parameters)])))
        runs = [stack.enter_context(_lines(library, request)) for library in libraries]
        for step in bars.over(range(steps + 1), "auditing"):
            hashes = []
            for lines in runs:
                while (fields := next(lines))[0] == "fault":
                    fault, index, _, value, line, file = fields[1:]
                    if fault == "measure":
                        if lines is not runs[0]:  # the pattern is a NaN, and the hashes will name the cause
                            continue
                        value = repr(game.measures[int(value)])
                    place, when = f"{file}:{line}: " * bool(file), f"first in game {index} after {step} steps"
                    text = f"{place}{(_FAULTS | _SLIPS)[fault].format(value)}; {when}"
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


def _places(game: Header, parameters: Parameters) -> Iterator[tuple[bytes, int, int]]:
    """Yields each `Parameter` of kernels/abi/batch.h, with the data in place of its address."""
    for name, array in parameters.read().items():
        one_games = array[0] if parameters.is_per_game(name) else array
        stride = one_games.nbytes * parameters.is_per_game(name)
        yield array.tobytes(), stride, len(one_games) if one_games.ndim else 0
    yield from ((values.tobytes(), 0, len(values)) for values in game.constants.values())


def _build(game: Header, filling: str) -> Path:
    checks = "integer-divide-by-zero,return,shift-exponent,float-cast-overflow"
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
    return host.HostCompiler(flags).build(BuildConfig(game).unit("audit"))


@contextlib.contextmanager
def _lines(library: Path, request: Path) -> Iterator[Iterator[list[str]]]:
    """Gives the fields of each line that the audit writes, and then of one on why it stopped."""
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, str(library), str(request)]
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
