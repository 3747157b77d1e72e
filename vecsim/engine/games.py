"""The games' own state on a device, of which the output arrays are copies. kernels/tile.h has its layout."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from vecsim.arrays import Array
from vecsim.backends.base import Backend, Program
from vecsim.compiler import headers
from vecsim.kernels import abi

_GAMES_PER_PART = 256
_ELEMENTS_PER_GAME = 128  # as `run_parts` counts work


def size_of(facts: abi.Facts, count: int) -> int:
    return int(-(-count // abi.TILE_GAMES) * facts.tile_bytes + count * facts.game_memory_bytes)


class Games:
    """Outside, a game is a row of int32 words and a row of bytes, its Memory, whatever the tiles' size."""

    def __init__(
        self, backend: Backend, facts: abi.Facts, batch: abi.Batch, build: Callable[[Path], Program]
    ) -> None:
        self._backend, self._batch, self._build = backend, batch, functools.cache(build)
        count = batch.games
        tiles = backend.zeros(-(-count // abi.TILE_GAMES) * facts.tile_bytes).view(np.int32)
        self._tiles = tiles.reshape(-1, facts.tile_bytes // (4 * abi.TILE_GAMES), abi.TILE_GAMES)
        self.memory = backend.zeros(count * facts.game_memory_bytes).reshape(count, facts.game_memory_bytes)
        self.shape = (count, self._tiles.shape[1])  # of all games' words
        batch.tiles, batch.game_memory = backend.address(self._tiles), backend.address(self.memory)

    def read(self) -> Array:
        """All games' words, on the host."""
        games = self._backend.fetch(self._tiles).swapaxes(1, 2).reshape(-1, self.shape[1])
        return games[: self._batch.games]

    def write(self, words: Array) -> None:
        """The reverse of `read`. It trusts no words: some would lead the rules outside their memory."""
        backend, count = self._backend, self._batch.games
        padded = np.pad(words, ((0, -count % abi.TILE_GAMES), (0, 0)))
        backend.write(self._tiles, padded.reshape(-1, abi.TILE_GAMES, self.shape[1]).swapaxes(1, 2))
        is_sound = backend.zeros(count)
        self._launch("inspect", count, is_sound=is_sound)
        if not (found := backend.fetch(is_sound)).all():
            raise ValueError(f"game {found.argmin()} is in a state that its rules cannot go on from")

    def copy(self, source: "Games", from_rows: Array, to_rows: Array | None) -> None:
        """Everything is read before anything is written, so games may swap places."""
        backend, xp = self._backend, self._backend.xp
        with backend.current():
            if to_rows is None:
                to_rows = xp.arange(self._batch.games)
            elif len(xp.unique(to_rows := self._checked("to_rows", to_rows))) < len(to_rows):
                raise ValueError("to_rows names a row twice, and a row holds one game")
        words, memory = source._gather(source._checked("from_rows", from_rows), len(to_rows))
        if (type(source._backend), source._backend.name) != (type(backend), backend.name):
            words, memory = (backend.send(source._backend.fetch(array)) for array in (words, memory))
        with backend.current():
            self.memory[to_rows] = memory
        self._launch("place", len(to_rows), words=words, rows=to_rows)

    def _gather(self, rows: Array, count: int) -> tuple[Array, Array]:
        if len(rows) not in (1, count):
            raise ValueError(f"from_rows must hold one row, or one for each of {count:,}, not {len(rows):,}")
        xp = self._backend.xp
        with self._backend.current():
            rows = xp.broadcast_to(rows, (count,))
            words = self._tiles[rows // abi.TILE_GAMES, :, rows % abi.TILE_GAMES]
            return xp.ascontiguousarray(words), self.memory[rows]

    def _checked(self, name: str, given: Array) -> Array:
        backend, count = self._backend, self._batch.games
        given = backend.adopt(name, given)
        if given.size and given.dtype.kind not in "iu":
            raise TypeError(f"{name} must be integers, not {given.dtype}; of a mask, take `nonzero` first")
        if given.ndim > 1:
            raise ValueError(f"{name} must be one row's number or a list of them, not of shape {given.shape}")
        with backend.current():
            rows = backend.send(given.reshape(-1).astype(np.int64))
            if (outside := (rows < 0) | (rows >= count)).any():
                raise ValueError(f"{name} must be from 0 to {count - 1:,}, not {int(rows[outside][0]):,}")
        return rows

    def _launch(self, kernel: str, count: int, **arrays: Array) -> None:
        backend = self._backend
        if count:
            parts = min(-(-count // _GAMES_PER_PART), backend.enough_parts)
            addresses = {name: backend.address(array) for name, array in arrays.items()}
            argument = abi.Visit(parts, count, batch=self._batch, **addresses)
            self._build(headers.KERNELS / f"{kernel}.cpp").run_parts(argument, _ELEMENTS_PER_GAME * count)
