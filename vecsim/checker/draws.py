"""The engine's random streams, for rules that run as plain Python."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from vecsim.compiler import host
from vecsim.compiler.base import Unit
from vecsim.translator.library.prelude.random import Random

_HEADERS = ("games/kit/draws.h", "translator/cpp/runtime/draws.h")


def load_library() -> ctypes.CDLL:
    """It is the same for every game."""
    return ctypes.CDLL(str(host.HostCompiler().build(Unit("draws", kit=_HEADERS))))


class Draws(Random):
    """Draws what compiled rules draw. One object serves every turn, so the rules may keep it."""

    def __init__(self, library: ctypes.CDLL, is_single: bool) -> None:
        super().__init__()
        self.is_single, self._library, self._stream = is_single, library, ctypes.pointer(ctypes.c_uint64())
        self._suffix = "float32" if is_single else "float64"
        self._nudge: Callable[[float], Any] = float

    def start(self, key: Sequence[int], turn: int, nudge: Callable[[float], Any] = float) -> None:
        """Each float of that turn, in that key's episode, goes through `nudge`."""
        self._library.start(self._stream, *map(ctypes.c_uint32, (*key, turn)))
        self._nudge = nudge

    def draw_uniform(self) -> float:
        return self._real("uniform")

    def draw_normal(self) -> float:
        return self._real("normal")

    def draw_exponential(self) -> float:
        return self._real("exponential")

    def draw_integer(self, low: int, high: int) -> int:
        return int(self._draw("draw_integer", ctypes.c_int32, int(low), int(high)))

    def draw_below(self, count: int) -> int:
        return int(self._draw("draw_below", ctypes.c_uint64, ctypes.c_uint64(count)))

    def draw_poisson(self, mean: float) -> int:
        return int(self._draw(f"poisson_{self._suffix}", ctypes.c_int64, ctypes.c_double(self._nudge(mean))))

    def draw_binomial(self, n: int, p: float) -> int:
        chance = ctypes.c_double(self._nudge(p))
        return int(self._draw("draw_binomial", ctypes.c_int64, ctypes.c_int64(n), chance))

    def _real(self, name: str) -> float:
        drawn: float = self._nudge(self._draw(f"{name}_{self._suffix}", ctypes.c_double))
        return drawn

    def _draw(self, name: str, result: type, *arguments: object) -> Any:
        function = getattr(self._library, name)
        function.restype = result
        return function(self._stream, *arguments)
