"""A policy as a source of data: the actions that it would play, and all the steps that it plays."""

import functools
from collections.abc import Callable

from vecsim import checks
from vecsim.arrays import Array, DeviceArray
from vecsim.backends import limits
from vecsim.compiler import headers
from vecsim.engine.batch import Batch
from vecsim.engine.policy import Policy
from vecsim.engine.sinks import Dataset
from vecsim.spec import ArraySpec


class Collector:
    """It takes no memory until it is used."""

    def __init__(self, batch: Batch, as_numpy: bool) -> None:
        self._batch, self._backend = batch, batch.backend
        self._is_mirrored = as_numpy and batch.backend.name != "cpu"

    def choose(self, policy: Policy | headers.Named) -> Array:
        on_device, seen, refresh = self._choices
        self._batch.parameters.upload()
        self._batch.players.ask(policy, on_device)
        refresh()
        return seen

    def collect(self, steps: int, policy: Policy | headers.Named) -> dict[str, Array]:
        batch, steps = self._batch, checks.whole_number("steps", steps, 0)
        arrays = {name: self._empty(array) for name, array in self._layout(steps).items()}
        runner = batch.players.hand_to(policy, "run" if batch.host else "collect")
        batch.parameters.upload()
        try:
            if batch.host:
                batch.host.collect(steps, lambda: runner.run(1), arrays)
            else:
                runner.collect(steps, {name: self._backend.address(array) for name, array in arrays.items()})
        finally:
            batch.buffers.refresh()
        return {name.removeprefix(Dataset.prefix): batch.buffers.new_output(arrays[name]) for name in arrays}

    @functools.cached_property
    def _choices(self) -> tuple[DeviceArray, Array, Callable[[], object]]:
        """Not the array of `random_actions`, which a loop may well call while it holds an expert's."""
        backend = self._backend
        with backend.current():
            array = backend.xp.empty_like(self._batch.chosen)
        if self._is_mirrored:
            return array, *backend.mirror(array)
        exported = backend.arrays.export(array)
        return array, exported, backend.arrays.write_notifier([exported])

    def _layout(self, steps: int) -> dict[str, ArraySpec]:
        """Raises if there is no room for it."""
        games, remedy = self._batch.settings.num_games, "collect fewer steps at a time"
        arrays = self._batch.spec.arrays(Dataset(steps).arrays, games)
        size, purpose = sum(array.nbytes for array in arrays.values()), f"{steps:,} steps of {games:,} games"
        self._backend.require(size, purpose, remedy)
        if self._is_mirrored and size > limits.memory_bytes():
            raise MemoryError(f"{purpose} do not fit the host's memory as NumPy arrays; {remedy}")
        return arrays

    def _empty(self, array: ArraySpec) -> DeviceArray:
        with self._backend.current():
            memory: DeviceArray = self._backend.xp.empty(array.shape, array.dtype)
        return memory
