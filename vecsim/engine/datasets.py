"""A policy as a source of data: the actions that it would play, and all the steps that it plays."""

import functools
from collections.abc import Mapping
from typing import cast

from vecsim import checks
from vecsim.arrays import Array, DeviceArray
from vecsim.backends import foreign, limits
from vecsim.compiler import headers
from vecsim.engine.batch import Batch
from vecsim.engine.memory.buffers import Shown
from vecsim.engine.players.policy import Policy
from vecsim.engine.sinks import Dataset
from vecsim.spec import ArraySpec


class Collector:
    """It takes no memory until it is used."""

    def __init__(self, batch: Batch, as_numpy: bool) -> None:
        self._batch, self._backend = batch, batch.backend
        self._is_mirrored = as_numpy and batch.backend.name != "cpu"

    def choose(self, policy: Policy | headers.Named) -> Array:
        on_device, shown = self._choices
        self._batch.parameters.upload()
        self._batch.players.ask(policy, on_device)
        return cast(Array, self._batch.buffers.as_actions(shown()))

    def collect(
        self, steps: int, policy: Policy | headers.Named, out: Mapping[str, Array]
    ) -> dict[str, Array]:
        batch, buffers, steps = self._batch, self._batch.buffers, checks.whole_number("steps", steps, 0)
        declared = batch.spec.arrays(Dataset(steps).arrays, batch.settings.num_games)
        wanted = {name.removeprefix(Dataset.prefix): array for name, array in declared.items()}
        given = {name: self._shared(out[name], wanted[name]) for name in buffers.checked(out, wanted)}
        in_place = {} if self._is_mirrored else given
        own = self._allocate({name: array for name, array in wanted.items() if name not in in_place})
        arrays = {wanted[name].name: array for name, array in (own | in_place).items()}
        runner = batch.players.hand_to(policy, "run" if batch.host else "collect")
        batch.parameters.upload()
        try:
            if batch.host:
                batch.host.collect(steps, lambda: runner.run(1), arrays)
            else:
                runner.collect(steps, arrays)
        finally:  # as in `run`
            buffers.refresh()
            self._backend.arrays.write_notifier(out.values())()
        for name in given.keys() - in_place.keys():
            given[name][...] = buffers.new_output(own[name])
        data = {name: out[name] if name in out else buffers.new_output(own[name]) for name in wanted}
        return data | {
            "boards": buffers.as_boards(data["boards"]),
            "actions": buffers.as_actions(data["actions"]),
        }

    @functools.cached_property
    def _choices(self) -> tuple[DeviceArray, Shown]:
        """This is not the array of `random_actions`, which a loop may call while it holds an expert's."""
        backend = self._backend
        with backend.current():
            array = backend.xp.empty_like(self._batch.chosen)
        return array, self._batch.buffers.shown(array)

    def _shared(self, array: Array, wanted: ArraySpec) -> DeviceArray:
        """A caller's array, which has been checked, as one of the back end's own library."""
        bits = foreign.as_int16(array) if foreign.is_bfloat16(array) else array
        with self._backend.current():
            return self._backend.arrays.asarray("out", bits, to_write=True).view(wanted.dtype)

    def _allocate(self, arrays: Mapping[str, ArraySpec]) -> dict[str, DeviceArray]:
        """Allocates all or none. They are not cleared, since every byte will be written."""
        backend, size = self._backend, sum(array.nbytes for array in arrays.values())
        if not arrays:
            return {}
        steps, games, *_ = next(iter(arrays.values())).shape
        purpose, remedy = f"{steps:,} steps of {games:,} games", "collect fewer steps at a time"
        backend.require(size, purpose, remedy)
        if self._is_mirrored and size > limits.memory_bytes():
            raise MemoryError(f"{purpose} do not fit the host's memory as NumPy arrays; {remedy}")
        with backend.current():
            return {name: backend.xp.empty(array.shape, array.dtype) for name, array in arrays.items()}
