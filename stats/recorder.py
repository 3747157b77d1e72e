"""A history for someone else's simulator."""

from typing import Any, NoReturn

import numpy as np

from vecsim import checks
from vecsim.arrays import ArrayLike
from vecsim.backends import devices, foreign
from vecsim.backends.base import Backend
from vecsim.backends.interop import KernelView
from vecsim.compiler.base import Unit
from vecsim.history import buffer as history_buffer
from vecsim.history.layout import Layout
from vecsim.history.rows import History
from vecsim.kernels import abi


class Recorder:
    """Builds a history, with the engine's own reduction, from arrays of scores and flags.

    The first call of `record` decides the device and the scores' type. Episode lengths are unknown, so
    `history.turns` is zero.
    """

    def __init__(self, *, history_rows: int = history_buffer.DEFAULT_ROWS) -> None:
        self.history = History()
        self._rows = history_buffer.check_rows(history_rows)
        self._recording = abi.Recording()
        self._backend: Backend | None = None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Recorder cannot be pickled or copied, but its history can")

    def record(self, scores: ArrayLike, flags: ArrayLike, reset: bool = True) -> None:
        """Appends one row, for the games whose flag is not zero, in one launch and with no wait.

        Args:
            scores: int32 or float32 (N,), of NumPy, CuPy or torch.
            flags: int8, uint8 or bool (N,), on the same device.
            reset: whether to set the finished games' scores to zero, in place.
        """
        backend = self._backend or devices.device_of(scores, for_launches=True)
        try:
            values = _on_device(backend, "scores", scores, to_write=bool(reset))
        except foreign.ReadOnlyError:
            _check(_on_device(backend, "scores", scores), _on_device(backend, "flags", flags))
            raise ValueError(
                "scores cannot be zeroed in place: pass a writable array, or reset=False"
            ) from None
        marks = _on_device(backend, "flags", flags)
        games = _check(values, marks)
        if reset and games > 1 and values.strides[0] == 0:
            raise ValueError("scores cannot be zeroed in place, as they all share one element: copy them")

        recording = self._recording
        is_first = self._backend is None
        if is_first:
            self._start(backend, values.dtype)
        elif values.dtype != self._dtype:
            raise TypeError(
                f"scores must be {self._dtype}, as this recorder's first were, not {values.dtype}"
            )
        if is_first or recording.games != games:
            recording.games = self.history.num_games = games
            self._launch = self._program.bind("record", recording, games)
        recording.reset = bool(reset)
        recording.scores.data, recording.scores.stride = backend.address(values), values.strides[0]
        recording.flags.point_at(marks, backend.address(marks))
        self._launch()
        if reset:
            backend.arrays.write_notifier([scores])()

    def _start(self, backend: Backend, dtype: np.dtype[Any]) -> None:
        self._dtype, layout = dtype, Layout(has_floats=dtype.kind == "f")
        self._program = backend.program(Unit("record", {"SCORE": "float"} if layout.has_floats else {}))
        backend.require(
            history_buffer.size_of(self._rows, layout), f"{self._rows:,} history rows", "use fewer"
        )
        self.history.start(
            buffer := history_buffer.HistoryBuffer(backend, self._rows, abi.MAX_RECORD_BLOCKS, layout)
        )
        self._recording.history = buffer.argument
        self._backend = backend


def _check(scores: KernelView, flags: KernelView) -> int:
    """Returns how many games there are."""
    if scores.dtype not in (np.int32, np.float32):
        raise TypeError(f"scores must be int32 or float32, not {scores.dtype}")
    if flags.dtype.kind not in "biu" or flags.dtype.itemsize != 1:
        raise TypeError(f"flags must be int8, uint8 or bool, not {flags.dtype}; compare them with 0 first")
    if len(scores.shape) != 1 or scores.shape[0] > abi.MAX_GAMES:
        raise ValueError(f"scores must have one dimension, shorter than 2^31, not shape {scores.shape}")
    checks.one_per_game("flags", flags, scores.shape[0])
    return scores.shape[0]


def _on_device(backend: Backend, name: str, array: ArrayLike, to_write: bool = False) -> KernelView:
    if (foreign.gpu_of(array) is None) != (backend.xp is np):
        raise TypeError(f"{name} must be on {backend.name}, where this recorder's first scores were")
    return backend.arrays.kernel_view(name, array, to_write)
