"""The blocks in which the games of a batch keep their objects, and the pool that those grow into.

kernels/rules/pool.h has the structs. An *image* is an arena's head and bytes, as a row of words on the host.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends.base import Backend

LEAST_BYTES, MOST_BYTES = 1024, 2**22  # of one block
_HEAD = [(name, "u4") for name in ("top", "due", "serial", "status")]
_HOME = np.dtype([("bytes", "u8"), ("size", "u8"), ("head", _HEAD), ("pool", "u8"), ("others", "u8", 9)])
_POOL = np.dtype([("next", "u8"), ("end", "u8"), ("least", "u4"), ("most", "u4"), ("is_used", "u8")])
_HEAD_WORDS, _ALIGNMENT = len(_HEAD), 128
_SLACK = 2**16  # after a chunk, as the rules may load a field that an object turns out not to have
_SPARES = 3  # as in kernels/rules/pool.h
_LEAST_SPARE = 2**25  # bytes, which let a few games grow to the limit between two waits
_GROWTH = 4  # times their bytes, which blocks may take in one step, as several lists outgrow their room


def rounded(size: int) -> int:
    return size + -size % _ALIGNMENT


def size_of(count: int, block_bytes: int) -> int:
    return count * block_bytes + _spare_for(count * block_bytes)


def _spare_for(size: int) -> int:
    return max(_LEAST_SPARE, size // 8)


class Arenas:
    """`memory` has a row for each game, whose Home starts at `start`."""

    def __init__(self, backend: Backend, memory: DeviceArray, start: int, block_bytes: int) -> None:
        self._backend, self._start, self.block_bytes = backend, start, block_bytes
        self._homes = memory[:, start : start + _HOME.itemsize]
        self._chunks: list[DeviceArray] = []
        self._pool, (self._is_used, flag) = backend.zeros(_POOL.itemsize), backend.flag()
        self._state = np.array([(0, 0, LEAST_BYTES, MOST_BYTES, flag)], _POOL)
        homes = np.zeros(len(memory), _HOME)
        homes["pool"] = backend.address(self._pool)
        self._give_blocks(homes, np.full(len(homes), block_bytes))
        backend.write(self._homes, _as_rows(homes))
        self._has_spares, self._spare = False, _spare_for(len(homes) * block_bytes)
        self._offered = 0  # bytes, but for those that were left in a chunk when the next came
        self._renew(self._spare, 0)
        backend.watch(self.top_up)

    @property
    def nbytes(self) -> int:
        return sum(each.size for each in self._chunks)

    def top_up(self) -> None:
        """It does not wait, unless a game has taken from the pool.

        Once many have, it keeps enough for all to grow at once. A block grows by a quarter or more, so those
        in use have the first ones' bytes and about a fifth of all that has been taken since.
        """
        if self._is_used[0] and not self._backend.is_capturing():
            self._is_used[0] = 0
            left, first = self._left(), len(self._homes) * self.block_bytes
            taken = self._offered - left
            used = first + taken // 5
            self._keep(max(self._spare // 2, _GROWTH * used if taken > first // 16 else 0), left)

    def expect_growth(self) -> None:
        """Lets all games grow at once from the start."""
        self._keep(_GROWTH * len(self._homes) * self.block_bytes, self._left())

    def _keep(self, wanted: int, left: int) -> None:
        if left < wanted and (size := min(2 * wanted, self._backend.free_bytes() // 2)) > left:
            self._renew(size, left)

    def reserve(self, blocks: int) -> None:
        """Makes sure of that many more, for copies of games."""
        if not self._backend.is_capturing():
            size = blocks * int(self.sizes().mean() * 1.25) + self._spare
            self._backend.require(size, f"copies of {blocks:,} games' objects", "use fewer games")
            if (left := self._left()) < size:
                self._renew(size, left)

    def reserve_spares(self) -> None:
        """Call it before anything looks ahead, which takes a few more blocks for each game."""
        if not self._has_spares and not self._backend.is_capturing():
            self.reserve(_SPARES * len(self._homes))
            self._has_spares = True

    def sizes(self) -> NDArray[np.int64]:
        """Gives the bytes of each game's block."""
        return self._read(slice(None))["size"].astype(np.uint32).astype(np.int64)

    def tops(self) -> NDArray[np.uint32]:
        """Gives the bytes that each game's objects take, with any garbage among them."""
        return self._read(slice(None))["head"]["top"]

    def images(self, rows: NDArray[np.int64] | slice) -> NDArray[np.uint32]:
        homes = self._read(rows)
        tops = np.minimum(homes["head"]["top"], homes["size"].astype(np.uint32)) // 4
        images = np.zeros((len(homes), _HEAD_WORDS + int(tops.max(initial=0))), np.uint32)
        images[:, :_HEAD_WORDS] = (
            np.ascontiguousarray(homes["head"]).view(np.uint32).reshape(len(homes), _HEAD_WORDS)
        )
        for chunk, inside, places in self._places(homes, tops):
            with self._backend.current():
                images[:, _HEAD_WORDS:][inside] = self._backend.to_host(
                    chunk[self._backend.to_device(places)]
                )
        return images

    def write(self, rows: NDArray[np.int64] | slice, images: NDArray[np.uint32]) -> None:
        homes, backend = self._read(rows), self._backend
        homes["head"] = np.ascontiguousarray(images[:, :_HEAD_WORDS]).view(_HEAD)[:, 0]
        tops = homes["head"]["top"].astype(np.int64)
        if (are_small := tops > homes["size"].astype(np.uint32)).any():
            moved = homes[are_small]
            self._give_blocks(moved, np.minimum(2 * tops[are_small], MOST_BYTES))
            homes[are_small] = moved
        with backend.current():
            for chunk, inside, places in self._places(homes, tops // 4):
                chunk[backend.to_device(places)] = backend.to_device(
                    images[:, _HEAD_WORDS : _HEAD_WORDS + inside.shape[1]][inside]
                )
            self._homes[rows if isinstance(rows, slice) else backend.to_device(rows)] = backend.to_device(
                _as_rows(homes)
            )

    def lend(self, memory: NDArray[np.uint8], images: NDArray[np.uint32]) -> DeviceArray:
        """Makes these rows of Memory, on the host, lead to the images, for as long as the result is kept."""
        bodies, homes = np.pad(images[:, _HEAD_WORDS:], ((0, 0), (0, 2))), np.zeros(len(images), _HOME)
        self._backend.write(held := self._backend.zeros_like(bodies), bodies)
        homes["head"] = np.ascontiguousarray(images[:, :_HEAD_WORDS]).view(_HEAD)[:, 0]
        homes["bytes"] = self._backend.address(held) + np.arange(len(homes)) * bodies.strides[0]
        homes["size"] = homes["head"]["top"]
        memory[:, self._start : self._start + _HOME.itemsize] = _as_rows(homes)
        return held

    def _read(self, rows: NDArray[np.int64] | slice) -> NDArray[np.void]:
        backend = self._backend
        with backend.current():
            own = backend.xp.ascontiguousarray(
                self._homes[rows if isinstance(rows, slice) else backend.to_device(rows)]
            )
            return np.array(backend.to_host(own)).view(_HOME)[:, 0]

    def _places(
        self, homes: NDArray[np.void], words: NDArray[np.int64]
    ) -> Iterator[tuple[DeviceArray, NDArray[np.bool_], NDArray[np.int64]]]:
        """Yields each chunk that holds some, a mask of the images' words that lie there, and where."""
        columns = np.arange(words.max(initial=0))
        for chunk in self._chunks:
            first = (homes["bytes"].astype(np.int64) - self._backend.address(chunk)) // 4
            if (is_here := (first >= 0) & (first < chunk.size // 4)).any():
                inside = is_here[:, None] & (columns < words[:, None])
                yield chunk.view(np.uint32), inside, (first[:, None] + columns)[inside]

    def _give_blocks(self, homes: NDArray[np.void], sizes: NDArray[np.int64]) -> None:
        sizes = sizes + -sizes % _ALIGNMENT
        homes["bytes"], homes["size"] = self._chunk(int(sizes.sum())) + np.cumsum(sizes) - sizes, sizes

    def _chunk(self, size: int) -> int:
        self._chunks.append(self._backend.zeros(size + _SLACK))
        return self._backend.address(self._chunks[-1])

    def _left(self) -> int:
        self._backend.synchronize()
        (state,) = np.array(self._backend.to_host(self._pool)).view(_POOL)
        return max(0, int(state["end"]) - int(state["next"]))

    def _renew(self, size: int, left: int) -> None:
        self._state["next"] = first = self._chunk(size := rounded(size))
        self._offered += size - left
        self._state["end"] = first + size
        self._backend.write(self._pool, self._state.view(np.uint8))


def _as_rows(homes: NDArray[np.void]) -> NDArray[np.uint8]:
    return homes.view(np.uint8).reshape(len(homes), _HOME.itemsize)
