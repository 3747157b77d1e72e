"""A history for someone else's simulator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from vecsim import checks
from vecsim.arrays import ArrayLike
from vecsim.backends import devices, foreign
from vecsim.backends.base import Backend
from vecsim.backends.interop import KernelView
from vecsim.compiler.base import Unit
from vecsim.history import buffer
from vecsim.history.layout import Layout
from vecsim.history.rows import EMPTY, History
from vecsim.kernels import abi
from vecsim.storage import histories
from vecsim.storage.atomic import File
from vecsim.storage.histories import Recorded


class Recorder:
    """Builds a history, with the engine's own reduction, from arrays of scores and flags.

    The first call of `record` decides the device, whether the scores are floats, whether there are lengths,
    and the names of the measures. An unpickled recorder goes on as a loaded one does.

    Args:
        history_rows: how many of the latest rows `history` keeps.

    Attributes:
        history (History): it works wherever a simulator's does.
    """

    def __init__(self, *, history_rows: int = buffer.DEFAULT_ROWS) -> None:
        self.__setstate__(Recorded(EMPTY, buffer.check_rows(history_rows), has_turns=False))

    def record(
        self,
        scores: ArrayLike,
        flags: ArrayLike,
        *,
        reset: bool,
        turns: ArrayLike | None = None,
        measures: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Appends one row, for the games whose flag is not zero, in one launch and with no wait.

        Each array has shape (N,) and any type of bool, integer or float, and is read in place. They may be
        NumPy's, CuPy's or torch's, and must be on one device. Floats may have 16, 32 or 64 bits, and are
        summed from all their digits. Only `min` and `max` are rounded to float32.

        Args:
            scores: the score of each game's episode.
            flags: not zero where that episode has ended.
            reset: whether to set the finished games' `scores` and `turns` to zero, in your arrays.
            turns: the length of each game's episode, below 2^31. Without it, `history.turns` is zero.
            measures: up to 16 further numbers about each game's episode, by name. They are never reset.
        """
        measures, recording = {} if measures is None else measures, self._recording
        if not isinstance(measures, Mapping):
            raise TypeError(f"measures must be a dict from names to arrays, not {type(measures).__name__}")
        backend = self._backend or devices.device_of(scores, for_launches=True)
        views = [_point(recording.scores, backend, "scores", scores, reset)]
        games, has_floats = views[0].shape[0], recording.scores.kind >= abi.NUMBER_KINDS["f"]
        views.append(_point(recording.flags, backend, "flags", flags, games=games))
        layout = self._layout or Layout(has_floats, _names_of(measures))
        if self._layout:
            self._check_like_first(layout, has_floats, turns is not None, measures)
        if turns is None:
            recording.turns.data = 0
        else:
            views.append(_point(recording.turns, backend, "turns", turns, reset, games))
        for index, name in enumerate(layout.measures):
            label = f"the measure {name!r}"
            views.append(_point(recording.measures[index], backend, label, measures[name], games=games))

        if is_first := self._backend is None:
            self._start(backend, layout, turns is not None)
        if is_first or recording.games != games:
            recording.games = self.history.num_games = games
            self._launch = self._program.bind("record", recording, games)
        recording.reset = bool(reset)
        self._launch()
        if reset:
            backend.arrays.write_notifier([scores, turns])()

    def save(self, path: File) -> None:
        """Writes the history to a `.npz` file, which is replaced whole or not at all.

        The format is "vecsim recorder", version 1, and every later release will open it.
        """
        histories.write(path, self.__getstate__())

    @classmethod
    def load(cls, path: File) -> Self:
        """Makes a recorder that goes on from where `save` left one, on the device of its next scores."""
        recorder = cls()
        recorder.__setstate__(histories.read(path))
        return recorder

    def __getstate__(self) -> Recorded:
        return Recorded(self.history.since(0), self._rows, self._has_turns)

    def __setstate__(self, saved: Recorded) -> None:
        self.history = History.of_recorder(saved.history)
        self._rows, self._has_turns = saved.history_rows, saved.has_turns
        self._layout = saved.history.head.layout if saved.history.head.steps else None
        self._recording = abi.Recording()
        self._backend: Backend | None = None

    def _check_like_first(
        self, first: Layout, has_floats: bool, has_turns: bool, measures: Mapping[str, Any]
    ) -> None:
        if has_floats and not first.has_floats:
            raise TypeError("scores must be integers, as this recorder's first were, and not floats")
        if has_turns != self._has_turns:
            raise ValueError("give turns in every call or in none, or the mean length would be wrong")
        if (measures or first.measures) and measures.keys() != set(first.measures):
            raise ValueError(
                f"the measures must be those of this recorder's first call, {list(first.measures)}, "
                f"not {list(measures)}"
            )

    def _start(self, backend: Backend, layout: Layout, has_turns: bool) -> None:
        self._program = backend.program(unit_of(layout))
        backend.require(buffer.size_of(self._rows, layout), f"{self._rows:,} history rows", "use fewer")
        self.history.start(ring := buffer.HistoryBuffer(backend, self._rows, abi.MAX_RECORD_BLOCKS, layout))
        self._recording.history = ring.argument
        self._backend, self._layout, self._has_turns = backend, layout, has_turns


def unit_of(layout: Layout) -> Unit:
    return Unit(
        "record", {"SCORE": "double" if layout.has_floats else "i32", "MEASURE_COUNT": len(layout.measures)}
    )


def _names_of(measures: Mapping[str, object]) -> tuple[str, ...]:
    if len(measures) > abi.MAX_MEASURES:
        raise ValueError(f"a history has at most {abi.MAX_MEASURES} measures, not {len(measures)}")
    if wrong := [name for name in measures if not isinstance(name, str)]:
        raise TypeError(f"a measure's name must be a str, not {wrong[0]!r}")
    return tuple(measures)


def _point(
    place: abi.Numbers,
    backend: Backend,
    name: str,
    array: Any,
    to_write: bool = False,
    games: int | None = None,
) -> KernelView:
    """Checks the array, and tells the kernel where it is. The result must be kept until the launch."""
    if (foreign.gpu_of(array) is None) != (backend.xp is np):
        raise TypeError(f"{name} must be on {backend.name}, where this recorder's first scores were")
    is_bfloat16 = type(array) is not np.ndarray and foreign.is_bfloat16(array)
    try:
        view = backend.arrays.kernel_view(
            name, foreign.as_int16(array) if is_bfloat16 else array, bool(to_write)
        )
    except foreign.ReadOnlyError:
        raise ValueError(f"{name} cannot be zeroed in place: pass a writable array, or reset=False") from None
    dtype, shape = view.dtype, view.shape
    kind = abi.NUMBER_KINDS.get("bfloat16" if is_bfloat16 else foreign.kind_of(dtype))
    if kind is None or dtype.itemsize > 8:
        raise TypeError(f"{name} must be bools, integers, or floats of 16, 32 or 64 bits, not {dtype}")
    if games is not None:
        checks.one_per_game(name, view, games)
    elif len(shape) != 1 or shape[0] > abi.MAX_GAMES:
        raise ValueError(f"{name} must have one dimension, shorter than 2^31, not shape {shape}")
    place.data, place.stride, place.width, place.kind = (
        backend.address(view),
        view.strides[0],
        dtype.itemsize,
        kind,
    )
    if to_write and place.stride == 0 and shape[0] > 1:
        raise ValueError(f"{name} cannot be zeroed in place, as they all share one element: copy them")
    return view
