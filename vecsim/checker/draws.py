"""The engine's random streams, for rules that run as plain Python."""

import ctypes
from collections.abc import Callable, Sequence

from vecsim.compiler import host
from vecsim.compiler.base import Unit
from vecsim.compiler.headers import Header
from vecsim.translator.library.prelude.random import Random


def library_for(game: Header) -> ctypes.CDLL:
    library = ctypes.CDLL(str(host.HostCompiler().build(Unit("draws", game=game))))
    for draw in (library.draw_uniform, library.draw_normal, library.draw_exponential):
        draw.restype = ctypes.c_float
    return library


class Draws(Random):
    """Draws what compiled rules draw in that turn of that key's episode. Each float goes through `nudge`."""

    def __init__(
        self, library: ctypes.CDLL, key: Sequence[int], turn: int, nudge: Callable[[float], float]
    ) -> None:
        self._library, self._nudge, self._stream = library, nudge, ctypes.pointer(ctypes.c_uint64())
        library.start(self._stream, *map(ctypes.c_uint32, (*key, turn)))

    def draw_uniform(self) -> float:
        return self._nudge(self._library.draw_uniform(self._stream))

    def draw_normal(self) -> float:
        return self._nudge(self._library.draw_normal(self._stream))

    def draw_exponential(self) -> float:
        return self._nudge(self._library.draw_exponential(self._stream))

    def draw_integer(self, low: int, high: int) -> int:
        return int(self._library.draw_integer(self._stream, int(low), int(high)))

    def draw_poisson(self, mean: float) -> int:
        return int(self._library.draw_poisson(self._stream, ctypes.c_float(self._nudge(float(mean)))))
