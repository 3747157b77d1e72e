"""Policies that play inside the kernel, and the loop that launches them."""

import time

import numpy as np

from vecsim.engine import abi, headers
from vecsim.engine.abi import Array
from vecsim.engine.backend import Backend, Program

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


class Runner:
    """One policy, compiled for one simulator."""

    def __init__(self, backend: Backend, program: Program, batch: abi.Batch) -> None:
        self._backend = backend
        self._facts = program.facts()
        self._batch = abi.Batch.from_buffer_copy(batch)
        self._launch = program.bind("run", self._batch, batch.games)
        self._stint = max(1, _FIRST_STINT_MOVES // batch.games)
        size = batch.games * self._facts.policy_memory_bytes
        backend.require(size, "the policy's notes on the games", "use fewer games")
        self._memory = backend.zeros(size)
        self._batch.policy_memory = backend.address(self._memory)

    def forget(self) -> None:
        """Clears the policy's memory of the games, which have moved on without it."""
        if self._memory.size:
            self._backend.clear(self._memory)

    def use_parameters_of(self, policy: Policy) -> None:
        backend, count, games = self._backend, self._facts.parameter_count, self._batch.games
        if policy.parameters is None and count == 0:
            return
        if policy.parameters is None:
            backend.require(4 * count, "the policy's parameters", "free some memory")
            policy.parameters = backend.zeros(4 * count).view(np.float32)
        given = backend.adopt("parameters", policy.parameters)
        if given.shape not in ((count,), (games, count)):
            raise ValueError(
                f"parameters must have shape ({count},) or ({games}, {count}), not {given.shape}"
            )
        if given.dtype.kind not in "fiu":
            raise TypeError(f"parameters must be numbers, not {given.dtype}")
        if isinstance(given, np.ndarray) and not given.flags.writeable:
            given = given.copy()
        policy.parameters = backend.send(given.astype(np.float32, order="C", copy=False))
        self._batch.parameters = backend.address(policy.parameters)
        self._batch.parameter_stride = count if given.ndim == 2 else 0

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
