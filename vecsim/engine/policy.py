"""Policies that play inside the kernel, and the loop that launches them."""

import time
from typing import Any, NamedTuple, Self

import numpy as np

from vecsim.arrays import Array
from vecsim.backends import foreign
from vecsim.backends.base import Backend, Program
from vecsim.compiler import headers
from vecsim.kernels import abi
from vecsim.storage import weights
from vecsim.storage.archive import File

# Work is queued in stints of about this long, so that Ctrl-C and progress bars respond.
_STINT_SECONDS = 0.05
_FIRST_STINT_MOVES = 2**20


class Policy:
    """A policy header, with its parameters and compiled-in options.

    Args:
        source: a built-in policy's name, or a header's path.
        parameters: floats of shape (count,), shared by all games, or (num_games, count). Zeros by default.
            On first use they become a float32 array on the simulator's device, copied only if they are
            not one already. `policy.parameters` is that array, which a learner writes in place.
        options: values for the options that the header declares.
    """

    def __init__(
        self, source: headers.Source, *, parameters: Array = None, options: headers.Options | None = None
    ) -> None:
        self.source = source
        self.parameters = parameters
        self.options = dict(options or {})

    def save(self, path: File) -> None:
        """Writes the parameters and options to a `.npz` file, which is replaced whole or not at all."""
        weights.write(path, self.source, self.options, self.parameters)

    @classmethod
    def load(
        cls,
        path: File,
        *,
        source: headers.Source | None = None,
        options: headers.Options | None = None,
    ) -> Self:
        """A saved policy, with `options` over the saved ones. One of your own needs its header: `source`."""
        source, saved_options, parameters = weights.read(path, source)
        return cls(source, parameters=parameters, options={**saved_options, **(options or {})})


def as_policy(policy: Policy | headers.Source) -> Policy:
    return policy if isinstance(policy, Policy) else Policy(policy)


def of_rows(policy: Policy, rows: int | slice) -> Policy:
    """The policy for some of the games: it differs if each game has parameters of its own."""
    if np.ndim(policy.parameters) < 2:
        return policy
    return Policy(policy.source, parameters=policy.parameters[rows], options=policy.options)


class Notes(NamedTuple):
    """A policy's Memory of each game, from a snapshot, until that policy plays on."""

    player: dict[str, Any] | None
    memory: Array


class Equipment:
    """A policy's parameters and per-game memory on a device, entered into a kernel's argument."""

    def __init__(self, backend: Backend, needs: abi.Needs, games: int, argument: abi.Equipment) -> None:
        self._backend, self._argument = backend, argument
        self._count, self._games = needs.parameter_count, games
        backend.require(games * needs.memory_bytes, "the policy's notes on the games", "use fewer games")
        self._memory = backend.zeros(games * needs.memory_bytes)
        argument.memory = backend.address(self._memory)
        self.notes = self._memory.reshape(games, needs.memory_bytes)[:, : None if needs.remembers else 0]
        self.parameters: Array = None

    def forget(self) -> None:
        """Clears the policy's memory of the games, which have moved on without it."""
        if self._memory.size:
            self._backend.clear(self._memory)

    def use_parameters_of(self, policy: Policy) -> None:
        backend, count, games = self._backend, self._count, self._games
        if policy.parameters is None and count == 0:
            return
        if policy.parameters is None:
            backend.require(4 * count, "the policy's parameters", "free some memory")
            policy.parameters = backend.show(backend.zeros(4 * count).view(np.float32))
        given = backend.adopt("parameters", policy.parameters)
        if given.shape not in ((count,), (games, count)):
            raise ValueError(
                f"parameters must have shape ({count},) or ({games}, {count}), not {given.shape}"
            )
        if given.dtype.kind not in "fiu":
            raise TypeError(f"parameters must be numbers, not {given.dtype}")
        if isinstance(given, np.ndarray) and not given.flags.writeable:
            given = given.copy()
        with backend.current():
            self.parameters = backend.send(given.astype(np.float32, order="C", copy=False))
            if backend.address(self.parameters) % 8:  # policies may read them in pairs
                self.parameters = self.parameters.copy()
        self._argument.parameters = address = backend.address(self.parameters)
        # A tensor that is used in place stays the same object, which an optimiser may know it by.
        if not (foreign.is_tensor(policy.parameters) and policy.parameters.data_ptr() == address):
            policy.parameters = backend.show(self.parameters)
        self._argument.parameter_stride = count if given.ndim == 2 else 0


class Runner:
    """One policy, compiled for one simulator."""

    def __init__(self, backend: Backend, header: headers.Header, program: Program, batch: abi.Batch) -> None:
        self._backend = backend
        self.player = {"policy": headers.label_of(header.source), "options": header.options}
        self._batch = abi.Batch.from_buffer_copy(batch)
        self._launch = program.bind("run", self._batch, batch.games)
        facts = program.facts()
        self._stint = max(1, _FIRST_STINT_MOVES // (batch.games * facts.step_effort))
        self.equipment = Equipment(backend, facts.policy, batch.games, self._batch.policy)

    def take_over(self, last: Policy | Notes | None) -> None:
        """The games have moved on without this policy, unless it is the one that a snapshot interrupted."""
        own = self.equipment.notes
        if isinstance(last, Notes) and (last.player, last.memory.shape) == (self.player, own.shape):
            self._backend.write(own, last.memory)
        else:
            self.equipment.forget()

    def run(self, steps: int) -> None:
        while steps > self._stint:
            started = time.perf_counter()
            self._queue(self._stint)
            self._backend.wait()
            steps -= self._stint
            speedup = min(8.0, _STINT_SECONDS / (time.perf_counter() - started))
            self._stint = max(1, int(self._stint * speedup))
            if self._stint > self._backend.launch_steps:  # whole launches only: short ones are less efficient
                self._stint -= self._stint % self._backend.launch_steps
        self._queue(steps)

    def _queue(self, steps: int) -> None:
        for left in range(steps, 0, -self._backend.launch_steps):
            self._batch.steps = min(left, self._backend.launch_steps)
            self._launch()
