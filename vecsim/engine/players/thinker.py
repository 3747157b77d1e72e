"""Keeps launches short when a policy is slow. kernels/turn/think.h is its peer.

A card that drives a display ends a kernel after two seconds, and Ctrl-C cannot stop one either.
"""

import contextlib
import enum
import functools
import math
import time
from collections.abc import Iterator
from ctypes import Structure, c_uint64
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends.base import Launch
from vecsim.backends.cpu import CpuBackend
from vecsim.compiler.headers import Header
from vecsim.engine.memory.context import Context
from vecsim.kernels import abi

_SLICE_SECONDS = 0.1
_QUICK_SECONDS = 0.05  # Steps that take less than this need no slices.
_FIRST_TIMED_STEPS = 8  # The first few may all be forced moves, which are quick.
_LAUNCHES_PER_TIMING = 8
_LEAST_CPU_MOVES = 2**20  # A thread that has fewer to make is done before another kernel would be compiled.


class Task(enum.IntEnum):
    """The launch that follows makes a policy's choice, plays a turn, or starts episodes."""

    CHOICE, GIVEN_TURN, POLICY_TURN, RESET, START = range(5)


class _Thinking(Structure):
    _fields_ = (
        ("task", c_uint64),
        ("duration", c_uint64),
        *((name, abi.Pointer) for name in ("began", "is_unfinished", "game_memory", "words", "places")),
        ("batch", abi.Batch),
    )


class Thinker:
    """Makes the choices for the launches that take `batch`, ahead of them and in slices of time.

    It times those steps. If they are quick, it lets most of the following ones choose for themselves.
    """

    def __init__(self, context: Context, policy: Header | None, facts: abi.Facts, batch: abi.Batch) -> None:
        self._backend = backend = context.backend
        self._batch, self._games, self._unit = (
            batch,
            context.argument.games,
            context.config.unit("think", policy),
        )
        sizes = self._games * facts.decision_bytes, self._games * facts.game_memory_bytes
        backend.require(sum(sizes), "the policy's choices", "use fewer games")
        self._decisions, self._scratch = map(backend.zeros, sizes)
        self._began = backend.zeros(8)
        self._is_unfinished, address = backend.flag()
        self._job = _Thinking(began=backend.address(self._began), is_unfinished=address)
        self._slowest = 0.0  # in seconds
        self._steps = self._untimed_steps = 0  # played so far, and left until the next is timed

    @classmethod
    def if_needed(
        cls, context: Context, policy: Header | None, facts: abi.Facts, batch: abi.Batch
    ) -> Self | None:
        threads = context.backend.threads if isinstance(context.backend, CpuBackend) else 0
        is_much = not threads or facts.step_effort * -(-context.argument.games // threads) >= _LEAST_CPU_MOVES
        is_needed = is_much and (facts.policy.is_slow or facts.opponent.is_slow)
        return cls(context, policy, facts, batch) if is_needed else None

    def before(self, task: Task, launch: Launch) -> Launch:
        def think_and_launch() -> None:
            with self.ahead_of(task):
                launch()

        return think_and_launch

    @contextlib.contextmanager
    def ahead_of(self, task: Task, steps: int = 1, memory: DeviceArray | None = None) -> Iterator[int]:
        """The launch goes inside, and may play as many of the steps as this gives.

        `memory` is a policy's, which gets back what it had if Ctrl-C falls between its choice and the launch.
        """
        is_step, is_captured = task < Task.RESET, self._backend.is_capturing()
        if self._untimed_steps or (is_captured and self._slowest < _QUICK_SECONDS):
            steps = min(steps, self._untimed_steps, self._quick_steps) if self._untimed_steps else steps
            self._untimed_steps -= min(steps * is_step, self._untimed_steps)
            self._steps += steps * is_step
            yield steps
            return
        with self._restoring(None if is_captured else memory):
            seconds = self._think(task, is_captured)
        self._slowest, self._steps = max(self._slowest, seconds), self._steps + is_step
        if self._steps >= _FIRST_TIMED_STEPS:
            self._untimed_steps = min(self._steps, _LAUNCHES_PER_TIMING * self._quick_steps)
        self._batch.decisions = self._backend.address(self._decisions)
        try:
            yield 1
        finally:
            self._batch.decisions = 0

    @contextlib.contextmanager
    def ahead_of_start(self, targets: NDArray[np.int64], words: DeviceArray) -> Iterator[None]:
        places = np.full(self._games, -1, np.int64)
        places[targets] = np.arange(len(targets))
        sent = self._backend.to_device(places)
        self._job.words, self._job.places = self._backend.address(words), self._backend.address(sent)
        with self.ahead_of(Task.START):
            yield

    @property
    def _quick_steps(self) -> int:
        return int(_QUICK_SECONDS / max(self._slowest, 1e-6))

    @functools.cached_property
    def _launch(self) -> Launch:
        return self._backend.program(self._unit).bind("think", self._job, self._games)

    def _think(self, task: Task, is_captured: bool) -> float:
        """Returns the seconds that it took. A graph cannot ask whether the games are done, so it gets twice
        the slices that the slowest step has needed, and the step makes any choices that are left."""
        backend, job, launch = self._backend, self._job, self._launch
        job.task, job.duration, job.batch = task, int(_SLICE_SECONDS * 1e9), self._batch
        job.game_memory, job.batch.game_memory = self._batch.game_memory, backend.address(self._scratch)
        job.batch.decisions = backend.address(self._decisions)
        backend.fill(self._decisions)
        if is_captured:
            for _ in range(2 * math.ceil(self._slowest / _SLICE_SECONDS)):
                backend.fill(self._began)
                launch()
            return 0
        backend.synchronize()
        started, self._is_unfinished[0] = time.perf_counter(), 1
        while self._is_unfinished[0]:
            self._is_unfinished[0] = 0
            backend.fill(self._began)
            launch()
            backend.synchronize()
        return time.perf_counter() - started

    @contextlib.contextmanager
    def _restoring(self, memory: DeviceArray | None) -> Iterator[None]:
        with self._backend.current():
            before = memory.copy() if memory is not None and memory.size else None
        try:
            yield
        except KeyboardInterrupt:
            if memory is not None and before is not None:
                self._backend.write(memory, before)
            raise
