"""The games' own state on a device, of which the output arrays are copies.

kernels/turn/tile.h has its layout.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from ctypes import Structure, c_uint64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import ArrayLike, DeviceArray
from vecsim.backends.base import Program
from vecsim.backends.interop import KernelView
from vecsim.compiler.base import ENTRIES
from vecsim.engine.memory.arenas import Arenas
from vecsim.engine.memory.context import Context
from vecsim.kernels import abi

_GAMES_PER_PART = 256
_MEMORIES_PER_PART = 32  # where all its workers share them
_ELEMENTS_PER_GAME = 128  # as `run_parts` counts work
_WAITING, _STALLS = 24, 25  # their lowest bits in the last word of `legal`
_SEATS = 256  # a seat shares its word with the early end

Fields = dict[str, NDArray[np.uint32]]  # words of each game, by a name that does not depend on the layout


class Store(Structure):
    """Where some games are, for kernels/entries/copy.cpp."""

    _fields_ = (("tiles", abi.Pointer), ("memory", abi.Pointer), ("games", c_uint64))


def size_of(facts: abi.Facts, count: int) -> int:
    return int(-(-count // abi.TILE_GAMES) * facts.tile_bytes + count * facts.game_memory_bytes)


def check_rows(name: str, given: KernelView) -> None:
    """Checks all but their values."""
    if 0 not in given.shape and given.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {given.dtype}; of a mask, take `nonzero` first")
    if len(given.shape) > 1:
        raise ValueError(f"{name} must be one row's number or a list of them, not of shape {given.shape}")


class Games:
    """A game is its words in a tile, and a row of bytes, its Memory."""

    def __init__(self, context: Context, facts: abi.Facts, heap_bytes: int) -> None:
        backend, config, _, batch, self.errors = context
        self.backend, self._config, self._batch = backend, config, batch
        self._programs: dict[str, Program] = {}
        self.count = count = int(batch.games)
        tiles = backend.zeros(-(-count // abi.TILE_GAMES) * facts.tile_bytes).view(np.uint32)
        self._tiles = tiles.reshape(-1, facts.tile_bytes // (4 * abi.TILE_GAMES), abi.TILE_GAMES)
        self.memory = backend.zeros(count * facts.game_memory_bytes).reshape(count, facts.game_memory_bytes)
        batch.tiles, batch.game_memory = backend.address(self._tiles), backend.address(self.memory)
        self.store = Store(batch.tiles, batch.game_memory, count)
        self.state_words: int = facts.state_words
        # A game in Python may keep some of its state at the start of its Memory. The rest is scratch.
        self._further = self.memory[:, : config.game.further_state_bytes]
        self.arenas = (
            Arenas(backend, self.memory, self._further.shape[1], heap_bytes)
            if config.game.has_arena
            else None
        )
        self.errors.arenas = self.arenas
        self.own_memory = self.memory[:, :0] if config.game.description else self.memory
        self.bytes_each: int = facts.tile_bytes // abi.TILE_GAMES
        self.legal_bits: int = facts.legal_bits
        self._legal_words = -(-facts.legal_bits // 32)
        self._score_type = facts.reward.dtype
        self._widths = {
            "state": facts.state_words,
            "legal": -(-(facts.legal_bits + 8) // 32),
            "score": math.prod(facts.reward.shape) * facts.reward.width // 4,
            "turns": 1,
            "key": 2,
            **({"seat": 1, "replies": 1} if config.has_opponent or config.has_openings else {}),
            **({"trace": 1} if config.has_trace else {}),
        }

    def read(self) -> Fields:
        words = self.backend.to_host(self._tiles).swapaxes(1, 2).reshape(-1, self._tiles.shape[1])
        stops = np.cumsum(list(self._widths.values()))
        fields = dict(
            zip(self._widths, np.split(words[: self._batch.games], stops[:-1], axis=1), strict=True)
        )
        status = fields["legal"][:, -1:].copy()
        fields["legal"][:, -1] &= (1 << _WAITING) - 1
        fields["legal"] = fields["legal"][:, : self._legal_words]
        waiting = status >> _WAITING & 1
        fields |= {"stalls": (status >> _STALLS) * (1 - waiting), "ending": (status >> _STALLS) * waiting}
        fields["state"] = self._with_further(fields["state"], slice(None))
        if "seat" in fields:
            fields["early_end"], fields["seat"] = np.divmod(fields["seat"], _SEATS)
        return fields

    def write(self, saved: Mapping[str, NDArray[Any]], is_trusted: bool = False) -> None:
        """Does the reverse of `read`. Words from outside could lead the rules outside their memory."""
        backend, count = self.backend, self._batch.games
        widths = self._widths | {"legal": self._legal_words, "stalls": 1, "ending": 1}
        widths["state"] += self._further.shape[1] // 4 + self._images(saved["state"]).shape[1]
        for name, width in (widths | ({"early_end": 1} if "seat" in widths else {})).items():
            checks.like(name, saved[name], np.uint32, (count, width))
        legal = np.pad(saved["legal"], ((0, 0), (0, self._widths["legal"] - self._legal_words)))
        legal[:, -1:] |= (saved["stalls"] | saved["ending"]) << _STALLS | np.sign(saved["ending"]) << _WAITING
        state, further = self.split(saved["state"])
        fields = {**saved, "legal": legal, "state": state}
        if further is not None:
            backend.write(self._further, further[:, : self._further.shape[1]])
        if self.arenas:
            self.arenas.write(slice(None), self._images(saved["state"]))
        if "seat" in widths:
            fields["seat"] = saved["seat"] + _SEATS * saved["early_end"]
        words = np.pad(
            np.hstack([fields[name] for name in self._widths]), ((0, -count % abi.TILE_GAMES), (0, 0))
        )
        backend.write(self._tiles, words.reshape(-1, abi.TILE_GAMES, words.shape[1]).swapaxes(1, 2))
        if is_trusted:
            return
        is_sound = backend.zeros(count)
        self._launch("inspect", count, is_sound=backend.address(is_sound))
        if not (found := backend.to_host(is_sound)).all():
            raise ValueError(f"game {found.argmin()} is in a state that its rules cannot go on from")

    def stored(self) -> dict[str, NDArray[Any]]:
        """Gives what `read` does, with the state as a snapshot holds it."""
        fields: dict[str, NDArray[Any]] = self.read()
        state = fields.pop("state")
        return {**self._config.game.stored_state(state), **fields}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        state = self._config.game.state_words(saved, self.count)
        self.write({**saved, "state": state, "score": self._in_own_precision(saved["score"])})

    def observe(self, player: int, views: DeviceArray) -> None:
        self._launch("observe", self._batch.games, player=player, views=self.backend.address(views))

    def write_own_boards(self, boards: DeviceArray) -> None:
        self._launch("own_boards", self._batch.games, views=self.backend.address(boards))

    def packed(
        self,
        rows: NDArray[np.int64],
        states: NDArray[np.uint32] | None = None,
        memory: NDArray[np.uint8] | None = None,
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """The tiles and the memory of a batch of just those games, on the host, or with these states."""
        words = self._words(rows)
        if memory is None:
            with self.backend.current():
                memory = self.backend.to_host(self.memory[self.backend.to_device(rows)])
        if states is not None:
            words = np.hstack([states, words[:, self.state_words :]])
        words = np.pad(words, ((0, -len(rows) % abi.TILE_GAMES), (0, 0)))
        return words.reshape(-1, abi.TILE_GAMES, words.shape[1]).swapaxes(1, 2).copy(), memory

    def states(self, rows: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Gives the words of those games' states."""
        return self._with_further(self._words(rows)[:, : self.state_words].copy(), rows)

    def split(self, states: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.uint8] | None]:
        """Gives the words of each State, and each Memory if the states reach into that."""
        if not (self._further.shape[1] or self.arenas):
            return states, None
        further = np.ascontiguousarray(states[:, self.state_words :][:, : self._further.shape[1] // 4]).view(
            np.uint8
        )
        scratch = self.memory.shape[1] - further.shape[1]
        return states[:, : self.state_words].copy(), np.pad(further, ((0, 0), (0, scratch)))

    def _images(self, states: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return states[:, self.state_words + self._further.shape[1] // 4 if self.arenas else states.shape[1] :]

    def lend(self, states: NDArray[np.uint32], memory: NDArray[np.uint8]) -> object:
        """Makes rows of Memory from `split` fit for the device, for as long as the result is kept."""
        return self.arenas and self.arenas.lend(memory, self._images(states))

    @contextlib.contextmanager
    def given_objects(self, rows: NDArray[np.int64], states: Any) -> Iterator[None]:
        """Surrounds a start from those states. If that fails, the games get their own objects back."""
        before = self.arenas and self.arenas.images(rows)
        try:
            if self.arenas:
                self.arenas.write(rows, self._images(states))
            yield
        except BaseException:
            if self.arenas:
                self.arenas.write(rows, before)  # type: ignore[arg-type]
            raise

    def start(
        self,
        targets: NDArray[np.int64],
        words: DeviceArray,
        memory: DeviceArray | None,
        written: Iterable[tuple[DeviceArray, int]],
        around_launch: AbstractContextManager[object],
    ) -> None:
        """Starts an episode from each State's words, or if the rules cannot go on from one, from none.

        `written` are the other arrays that a start may change, each with its games' axis.
        """
        backend, count = self.backend, len(targets)
        rows, is_sound = backend.to_device(targets), backend.zeros(count)
        with backend.current():
            places: list[tuple[DeviceArray, Any]] = [
                (self._tiles, (rows // abi.TILE_GAMES, slice(None), rows % abi.TILE_GAMES))
            ]
            places += [
                (array, (*[slice(None)] * axis, rows)) for array, axis in (*written, (self._further, 0))
            ]
            before = [array[index] for array, index in places]
        arrays = {"words": words, "rows": rows, "is_sound": is_sound}
        try:
            if memory is not None and memory.size:
                with backend.current():
                    kept = self._further if self.arenas else self.memory
                    kept[rows] = memory[:, : kept.shape[1]]
            with around_launch:
                self._launch("start", count, **{name: backend.address(each) for name, each in arrays.items()})
            found = backend.to_host(is_sound)
            if not found.all():
                raise ValueError(f"in that position, game {targets[found.argmin()]} has no legal action")
        except BaseException:
            with backend.current():
                for (array, index), values in zip(places, before, strict=True):
                    array[index] = values
            raise

    def checked(self, name: str, numbers: ArrayLike | int, are_targets: bool = False) -> NDArray[np.int64]:
        """Gives the rows on the host."""
        given = self.backend.arrays.asarray(name, numbers)
        check_rows(name, given)
        rows = (given if isinstance(given, np.ndarray) else self.backend.to_host(given)).reshape(-1)
        if (outside := (rows < 0) | (rows >= self.count)).any():
            raise ValueError(f"{name} must be from 0 to {self.count - 1:,}, not {int(rows[outside][0]):,}")
        if are_targets and not np.diff(np.sort(rows)).all():
            raise ValueError(f"{name} names a row twice, and a row holds one game")
        return rows.astype(np.int64)

    def launch(self, kernel: str, job: Structure, shares_memory: bool = False) -> None:
        """A kernel of parts, on `job.count` games. This sets the job's `parts` and `batch`."""
        if (count := job.count) == 0:
            return
        if kernel not in self._programs:
            self._programs[kernel] = self.backend.program(self._config.unit(ENTRIES / f"{kernel}.cpp"))
        each = _MEMORIES_PER_PART if shares_memory and self.memory.size else _GAMES_PER_PART
        job.parts, job.batch = min(-(-count // each), self.backend.enough_parts), self._batch
        self._programs[kernel].run_parts(job, _ELEMENTS_PER_GAME * count)

    def _in_own_precision(self, scores: NDArray[Any]) -> NDArray[Any]:
        """The rules may have changed between floats and doubles since these words were saved."""
        own = self._score_type
        other = np.dtype(np.float32 if own == np.float64 else np.float64)
        shape = self.count, self._widths["score"] * other.itemsize // own.itemsize
        if own.kind != "f" or scores.dtype != np.uint32 or scores.shape != shape:
            return scores
        with np.errstate(over="ignore", invalid="ignore"):
            return np.ascontiguousarray(scores).view(other).astype(own).view(np.uint32)

    def _with_further(
        self, states: NDArray[np.uint32], rows: NDArray[np.int64] | slice
    ) -> NDArray[np.uint32]:
        backend, parts = self.backend, [states]
        if self._further.shape[1]:
            with backend.current():
                further = self._further[rows if isinstance(rows, slice) else backend.to_device(rows)]
                parts.append(backend.to_host(backend.xp.ascontiguousarray(further)).view(np.uint32))
        parts += [self.arenas.images(rows)] if self.arenas else []
        return np.hstack(parts) if parts[1:] else states

    def _launch(self, kernel: str, count: int, **arguments: int) -> None:
        self.launch(kernel, abi.Visit(count=count, **arguments))
        self.errors.check()

    def _words(self, rows: NDArray[np.int64]) -> NDArray[np.uint32]:
        with self.backend.current():
            sent = self.backend.to_device(rows)
            return self.backend.to_host(self._tiles[sent // abi.TILE_GAMES, :, sent % abi.TILE_GAMES])
