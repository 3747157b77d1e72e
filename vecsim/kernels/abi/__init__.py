"""The constants that the kernels are built with, and mirrors of the structs in the headers here."""

import struct
import time
from ctypes import Structure, c_double, c_int32, c_int64, c_uint32, c_uint64
from typing import Any

import numpy as np

MAX_GAMES = 2**31 - 1  # an index shares a word with a score, and no row's sum may pass 2^63
MAX_TURNS = 2**31 - 1
TILE_GAMES = 64
MAX_LAUNCH_STEPS = 1024
GPU_LAUNCH_STEPS = 128  # a GPU block holds one history row per step in shared memory
MAX_HORIZON = 512  # the steps of a rollout, which is one launch
CREW_ROWS = 32  # that go through a network together
MAX_BLOCKS = 65536
MAX_RECORD_BLOCKS = 2048
MAX_THREADS = 1024
POOL_BYTES = 256 * (MAX_THREADS + 1)
STACK_BYTES = 8 << 20  # of a CPU thread that a kernel starts, as is usual on Linux
MAX_ARRAYS = 64
MAX_RANK = 4
MAX_MEASURES = 16
MAX_PLAYERS = 64
ALTERNATE = MAX_PLAYERS  # as a seat

DEFINES: dict[str, object] = {
    "TILE_GAMES": TILE_GAMES,
    "MAX_LAUNCH_STEPS": MAX_LAUNCH_STEPS,
    "GPU_LAUNCH_STEPS": GPU_LAUNCH_STEPS,
    "MAX_BLOCKS": MAX_BLOCKS,
    "MAX_THREADS": MAX_THREADS,
    "POOL_BYTES": POOL_BYTES,
    "STACK_BYTES": STACK_BYTES,
    "MAX_MEASURES": MAX_MEASURES,
    "ALTERNATE": ALTERNATE,
    "DRY_RUN": 0,
    "CONSTANT_COUNT": 0,
}

CLOCKS = (time.time, time.perf_counter, time.monotonic)  # that an Env may read

Pointer = c_uint64

NUMBER_KINDS = {"b": 0, "u": 0, "i": 1, "f": 2, "bfloat16": 3}

_WIDTH_AND_LARGEST = {np.dtype(np.bool_): (1, 1)} | {
    np.dtype(code): (np.dtype(code).itemsize, min(np.iinfo(code).max, 2**31 - 1)) for code in "bBhHiIqQ"
}


class HistoryArgument(Structure):
    _fields_ = (
        ("head", Pointer),
        ("ring", Pointer),
        ("capacity", c_uint64),
        ("clocks", c_uint64),
        ("tributaries", Pointer),
        ("tributary_count", c_uint64),
    )


def most_blocks(games: int) -> int:
    """A GPU's block has 32 games or more, but as few as one if a policy has teams."""
    return min(max(-(-games // 32), min(games, 1024)), MAX_BLOCKS)


_INTEGERS = struct.Struct("=QqII")  # It sets the fields in half the time.


class Integers(Structure):
    _fields_ = (("data", Pointer), ("stride", c_int64), ("width", c_uint32), ("largest", c_uint32))

    def point_at(self, array: Any, address: int) -> None:
        _INTEGERS.pack_into(self, 0, address, array.strides[0], *_WIDTH_AND_LARGEST[array.dtype])


class Numbers(Structure):
    _fields_ = (*Integers._fields_, ("kind", c_uint64))


class PolicyBuffers(Structure):
    _fields_ = (("parameters", Pointer), ("parameter_stride", c_uint64), ("memory", Pointer))


class ActionLayout(Structure):
    _fields_ = (("kind", c_uint64), ("player_stride", c_int64), ("strides", c_int64 * MAX_RANK))


class Requests(Structure):
    _fields_ = (
        ("are_given", c_uint32),
        ("form", c_uint32),
        ("is_seeded", c_uint64),
        ("first_seed", c_uint64),
        ("listed", Pointer),
    )


class Batch(Structure):
    _fields_ = (
        ("games", c_uint32),
        ("steps", c_uint32),
        ("history", HistoryArgument),
        ("tiles", Pointer),
        ("game_memory", Pointer),
        ("parameters", Pointer),  # to three words for each: its address, its stride and its length
        ("errors", Pointer),
        ("decisions", Pointer),
        ("input", Integers),
        ("layout", ActionLayout),
        ("random_actions", Pointer),
        ("final_masks_vary", Pointer),
        ("policy", PolicyBuffers),
        ("opponent", PolicyBuffers),
        ("seed", c_uint64),
        ("first_game", c_uint64),
        ("reseed", c_int32),
        ("max_turns", c_int32),
        ("seat", c_uint32),
        ("backwards", c_uint32),
        ("requests", Requests),
        ("clocks", c_double * len(CLOCKS)),
        ("arrays", c_uint64 * MAX_ARRAYS),  # a kernel takes as many as its generated `Arrays` has
    )


def job(*words: str, **others: Any) -> Any:
    """Mirrors the argument of a kernel in entries/: its share of the work, these members, and the batch."""
    fields = (*((name, c_uint64) for name in ("parts", "count", *words)), *others.items(), ("batch", Batch))
    return type("Job", (Structure,), {"_fields_": fields})


Visit = job("words", "rows", "is_sound", "views", "player")


class Exchange(Structure):
    _fields_ = (
        ("phase", c_uint32),
        ("by_policy", c_uint32),
        *(
            (name, Pointer)
            for name in ("anyone_asks", "choices", "boards", "legal", "players", "begun", "active")
        ),
        ("batch", Batch),
    )

    GIVEN_MOVE, POLICY_MOVE, REPLY, OPENING, SHOW = range(5)


class Recording(Structure):
    _fields_ = (
        ("games", c_uint32),
        ("reset", c_uint32),
        ("history", HistoryArgument),
        *((name, Numbers) for name in ("scores", "flags", "turns")),
        ("measures", Numbers * MAX_MEASURES),
    )


class PolicyFacts(Structure):
    _fields_ = (
        ("parameter_count", c_uint64),
        ("memory_bytes", c_uint64),
        ("effort", c_uint64),
        ("remembers", c_uint64),
        ("team_size", c_uint64),
        ("learns", c_int64),
        ("is_slow", c_uint64),
    )


class ShapeFacts(Structure):
    _fields_ = (("kind", c_int32), ("width", c_int32), ("extents", c_int32 * MAX_RANK))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{chr(self.kind)}{self.width}")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(extent for extent in self.extents if extent)


class ParameterFacts(Structure):
    _fields_ = (("row", ShapeFacts), ("length", c_int32))


class Description(Structure):
    _fields_ = (("bounds", Pointer), ("parameters", Pointer), ("defaults", Pointer))


class Facts(Structure):
    _fields_ = (
        ("version", c_int32),
        ("players", c_int32),
        ("max_turns", c_int32),
        ("has_views", c_int32),
        ("has_discrete_board", c_int32),
        ("simultaneous", c_int32),
        ("hidden_information", c_int32),
        ("has_resample", c_int32),
        ("persists", c_int32),
        ("board", ShapeFacts),
        ("action", ShapeFacts),
        ("reward", ShapeFacts),
        ("planes", ShapeFacts),
        ("state_words", c_int32),
        ("legal_bits", c_int32),
        ("tile_bytes", c_int32),
        ("game_memory_bytes", c_int32),
        ("decision_bytes", c_int32),
        ("policy", PolicyFacts),
        ("opponent", PolicyFacts),
    )

    @property
    def step_effort(self) -> int:
        """The work of one game's step, roughly, in moves."""
        return max(1, int(self.policy.effort), int(self.opponent.effort))
