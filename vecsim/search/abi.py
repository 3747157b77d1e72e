"""Mirrors of the structs in kernels/search/."""

from ctypes import Structure, c_float, c_int64, c_uint32, c_uint64

from vecsim.kernels.abi import Batch, Pointer

NODE_BYTES = EDGE_BYTES = 16
STEP_BYTES, PROGRESS_BYTES = 8, 4


class Floats(Structure):
    _fields_ = (
        ("data", Pointer),
        ("row_stride", c_int64),
        ("stride", c_int64),
        ("width", c_uint32),
        ("is_bfloat", c_uint32),
    )


class Found(Structure):
    _fields_ = tuple((name, Pointer) for name in ("actions", "values", "policy", "visits"))


class Search(Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("round", "simulations", "considered")),
        *((name, c_float) for name in ("noise", "discount", "exploration", "alpha")),
        ("seed", c_uint64),
        ("logits", Floats),
        ("values", Floats),
        *((name, Pointer) for name in ("schedule", "nodes", "paths", "ranks", "progress", "leaf_legal")),
        *((name, Pointer) for name in ("scratch", "boards", "legal")),
        ("found", Found),
        ("batch", Batch),
    )
