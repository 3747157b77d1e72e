"""Copies games between rows, with no wait. kernels/entries/copy.cpp is its peer."""

from ctypes import Structure, c_uint32
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import ArrayLike, DeviceArray
from vecsim.engine.memory.games import Games, Store, check_rows
from vecsim.kernels import abi

_GATHER, _PLACE = range(2)
_NO_SUCH_TARGET, _TARGET_TWICE = 2**31, 2**31 + 1  # a lower fault is the number of games that a source has


class _Rows(Structure):
    _fields_ = (("given", abi.Integers), ("first", c_uint32), ("step", c_uint32))


_ALL_ROWS = _Rows(step=1)


_Copying = abi.job(
    "task", "targets", "owners", "fault", from_rows=_Rows, to_rows=_Rows, source=Store, scratch=Store
)


class _Spacing(NamedTuple):
    strides: tuple[int]
    dtype: np.dtype[np.generic]


class Copier:
    """It takes no memory until it is used."""

    def __init__(self, games: Games) -> None:
        self._backend, self._games, self._job = games.backend, games, _Copying()
        self._kept: list[DeviceArray] = []  # also those that were outgrown: a graph may still use them
        self._fault: NDArray[np.uint32]

    def copy(
        self,
        source: Games,
        from_rows: ArrayLike | int,
        to_rows: ArrayLike | int | None,
        states: NDArray[np.uint32] | None = None,
    ) -> None:
        """Everything is read before anything is written, so games may swap places.

        `states` take the place of those of `from_rows`, if the source lays its own out differently.
        """
        backend, games, job = self._backend, self._games, self._job
        # The kernel reads the source's tiles as its own.
        if source.bytes_each - 4 * source.state_words != games.bytes_each - 4 * games.state_words:
            raise ValueError("cannot copy games between simulators that differ in their opponent or openings")
        if to_rows is None:
            job.to_rows, count = _ALL_ROWS, games.count
        else:
            job.to_rows, count, _targets = self._rows("to_rows", to_rows, games, are_targets=True)
        if states is None and (type(source.backend), source.backend.name) == (type(backend), backend.name):
            job.from_rows, given, _sources = self._rows("from_rows", from_rows, source)
            job.source = source.store
        else:
            rows = source.checked("from_rows", from_rows)
            states = source.states(rows) if states is None and games.arenas else states
            others: Any = () if states is None else games.split(states)
            _objects = states is not None and games.lend(states, others[1])
            tiles, memory = (self._upload(values) for values in source.packed(rows, *others))
            job.from_rows, given = _Rows(step=len(rows) > 1), len(rows)
            job.source = Store(backend.address(tiles), backend.address(memory), given)
        if given not in (1, count):
            raise ValueError(f"from_rows must hold one row, or one for each of {count:,}, not {given:,}")
        if count > games.count:
            raise ValueError(f"to_rows names a row twice, as it has {count:,} and there are {games.count:,}")
        if count == 0:
            return
        if count > job.scratch.games:
            self._make_room(min(max(count, 2 * job.scratch.games), games.count))
        job.count = count
        for task in (_GATHER, _PLACE):
            job.task = task
            games.launch("copy", job, shares_memory=True)
        games.errors.check()
        self.check()

    def check(self) -> None:
        """It does not wait, unless a kernel has met a wrong row."""
        if not self._fault[0]:
            return
        self._backend.synchronize()
        fault, self._fault[0] = int(self._fault[0]), 0
        if fault == _TARGET_TWICE:
            raise ValueError("in `copy_games`, to_rows names a row twice, so it got just one of its games")
        name, count = ("to_rows", self._games.count) if fault == _NO_SUCH_TARGET else ("from_rows", fault)
        raise ValueError(f"in `copy_games`, {name} must be from 0 to {count - 1:,}; other rows were left out")

    def _rows(
        self, name: str, numbers: ArrayLike | int, games: Games, are_targets: bool = False
    ) -> tuple[_Rows, int, object]:
        """Gives the rows as the kernel reads them, their number, and what must be kept until the launch."""
        backend, rows = self._backend, _Rows()
        view = backend.arrays.kernel_view(name, numbers)
        if isinstance(view, np.ndarray):
            checked = games.checked(name, view, are_targets)
            if len(checked) == 1:  # as a number it needs no transfer, which a graph could not capture
                return _Rows(first=int(checked[0])), 1, None
            view = backend.to_device(checked)
        check_rows(name, view)
        count = view.shape[0] if view.shape else 1
        if count:
            spacing = _Spacing((view.strides[0] if count > 1 else 0,), view.dtype)
            rows.given.point_at(spacing, backend.address(view))
        return rows, count, view

    def _make_room(self, count: int) -> None:
        backend, games, job = self._backend, self._games, self._job
        if not job.fault:
            job.owners = self._allocate(4 * games.count)
            self._fault, job.fault = backend.flag()
            backend.watch(self.check)
        if games.arenas:
            games.arenas.reserve(count)
        tiles = self._allocate(-(-count // abi.TILE_GAMES) * abi.TILE_GAMES * games.bytes_each)
        job.targets = self._allocate(4 * count)
        job.scratch = Store(tiles, self._allocate(count * games.memory.shape[1]), count)

    def _allocate(self, size: int) -> int:
        self._kept.append(self._backend.zeros(size))
        return self._backend.address(self._kept[-1])

    def _upload(self, values: NDArray[Any]) -> DeviceArray:
        array = self._backend.zeros_like(values)
        self._backend.write(array, values)
        return array
