"""A policy's parameters and its Memory of each game, on a device."""

import numpy as np

from vecsim.arrays import DeviceArray
from vecsim.backends import foreign
from vecsim.backends.base import Backend
from vecsim.engine.players.policy import Policy
from vecsim.kernels import abi


class PolicyBuffers:
    """`argument` is what a kernel takes, and `memory` the part of the Memory that a snapshot keeps."""

    def __init__(self, backend: Backend, facts: abi.PolicyFacts, games: int) -> None:
        self._backend, self._games, self.facts = backend, games, facts
        backend.require(games * facts.memory_bytes, "the policy's Memory of the games", "use fewer games")
        self._whole = backend.zeros(games * facts.memory_bytes)
        self.argument = abi.PolicyBuffers(memory=backend.address(self._whole))
        self.memory = self._whole.reshape(games, facts.memory_bytes)[:, : None if facts.remembers else 0]
        self.parameters: DeviceArray | None = None
        self._spares: dict[str, DeviceArray] = {}

    def forget(self) -> None:
        """Clears the policy's Memory of the games, which have moved on without it."""
        if self._whole.size:
            self._backend.fill(self._whole)

    def for_trial(self, memory: DeviceArray | None, may_write_parameters: bool) -> abi.PolicyBuffers:
        """An argument with copies of all that a choice could change for good. No `memory` is a blank one."""
        backend, argument = self._backend, abi.PolicyBuffers.from_buffer_copy(self.argument)
        if self.memory.size:
            spare = self._spare("Memory", self.memory)
            backend.fill(spare) if memory is None else backend.write(spare, memory)
            argument.memory = backend.address(spare)
        if self.parameters is not None and may_write_parameters:
            backend.write(spare := self._spare("parameters", self.parameters), self.parameters)
            argument.parameters = backend.address(spare)
        return argument

    def _spare(self, name: str, like: DeviceArray) -> DeviceArray:
        if name not in self._spares or self._spares[name].shape != like.shape:
            self._backend.require(like.nbytes, f"copies of the policy's {name}", "free some memory")
            self._spares[name] = self._backend.zeros_like(like)
        return self._spares[name]

    def use_parameters_of(self, policy: Policy) -> None:
        backend, count, games = self._backend, self.facts.parameter_count, self._games
        if policy.parameters is None and count == 0:
            return
        if policy.parameters is None:
            backend.require(4 * count, "the policy's parameters", "free some memory")
            policy.parameters = backend.arrays.export(backend.zeros(4 * count).view(np.float32))
        given = backend.arrays.asarray("parameters", policy.parameters)
        if policy.is_network and given.shape != (count,):
            raise ValueError(
                f"this network has {count:,} parameters, which all games share, not {given.shape}"
            )
        if given.shape not in ((count,), (games, count)):
            raise ValueError(
                f"parameters must have shape ({count},) or ({games}, {count}), not {given.shape}"
            )
        if given.dtype.kind not in "fiu":
            raise TypeError(f"parameters must be numbers, not {given.dtype}")
        is_on_host = isinstance(given, np.ndarray)
        is_read_only = not given.flags.writeable if is_on_host else foreign.is_read_only(policy.parameters)
        with backend.current():
            parameters = backend.to_device(given.astype(np.float32, order="C", copy=is_read_only))
            if backend.address(parameters) % (16 if policy.is_network else 8):  # They are read in vectors.
                parameters = parameters.copy()
        self.parameters, self.argument.parameters = parameters, backend.address(parameters)
        self.argument.parameter_stride = count if given.ndim == 2 else 0
        # A tensor that is used in place stays the same object, which an optimiser may know it by.
        if not (
            foreign.is_tensor(policy.parameters) and policy.parameters.data_ptr() == self.argument.parameters
        ):
            policy.parameters = backend.arrays.export(parameters)
