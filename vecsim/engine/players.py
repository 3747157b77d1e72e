"""The policies that `run` has been given, each compiled once, and the loop that launches them."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.backends import devices
from vecsim.backends.base import Backend
from vecsim.compiler import headers
from vecsim.engine.alarm import POLICY, Alarm
from vecsim.engine.blueprint import Blueprint
from vecsim.engine.pacer import Pacer
from vecsim.engine.policy import Policy, as_policy
from vecsim.engine.policy_buffers import PolicyBuffers
from vecsim.kernels import abi
from vecsim.spec import Spec
from vecsim.storage.snapshot import PolicyMemory

_FIRST_STINT_MOVES = 2**20


class Runner:
    """One policy, compiled for one simulator."""

    def __init__(
        self,
        backend: Backend,
        blueprint: Blueprint,
        batch: abi.Batch,
        alarm: Alarm,
        header: headers.Header,
        launch_steps: int,
    ) -> None:
        self._backend, self._batch, self._launch_steps = backend, batch, launch_steps
        self._alarm, self._faults = alarm, header.faults
        self.player = {"policy": header.label, "options": header.options}
        program = backend.program(blueprint.unit("run", header))
        facts = program.facts()
        self._launch = program.bind("run", batch, batch.games)
        self.buffers = PolicyBuffers(backend, facts.policy, batch.games)
        # Whole launches only: short ones are less efficient.
        first = max(1, _FIRST_STINT_MOVES // (batch.games * facts.step_effort))
        self._pacer = Pacer(first, most=abi.MAX_TURNS, multiple=launch_steps)

    def run(self, steps: int) -> None:
        """Waits for the device between stints, so that Ctrl-C and progress bars respond."""
        self._alarm.expect(POLICY, self._faults)
        self._batch.policy, pacer = self.buffers.argument, self._pacer
        while steps > pacer.steps:
            steps -= pacer.steps
            pacer.start()
            self._queue(pacer.steps)
            self._backend.wait()
            pacer.stop()
        self._queue(steps)

    def _queue(self, steps: int) -> None:
        for left in range(steps, 0, -self._launch_steps):
            self._batch.steps = min(left, self._launch_steps)
            self._launch()
            self._alarm.check()


class Players:
    """`last` is the policy that made the latest move, if one did, or its Memory from a snapshot."""

    def __init__(
        self,
        backend: Backend,
        blueprint: Blueprint,
        spec: Spec,
        batch: abi.Batch,
        alarm: Alarm,
        launch_steps: int,
    ) -> None:
        self._spec, self._alarm = spec, alarm
        self._backend, self._blueprint, self._batch = backend, blueprint, batch
        self._launch_steps = launch_steps
        self._runners: dict[Hashable, Runner] = {}
        self._named: dict[Hashable, Policy] = {}
        self._restored: dict[str, NDArray[Any]] = {}
        self.last: tuple[Policy, Runner] | PolicyMemory | None = None

    def runner(self, policy: Policy) -> Runner:
        if (key := policy.build_key) not in self._runners:
            header = policy.header(self._blueprint.game, self._spec)
            self._runners[key] = Runner(
                self._backend, self._blueprint, self._batch, self._alarm, header, self._launch_steps
            )
        return self._runners[key]

    def hand_to(self, player: Policy | headers.Named) -> Runner:
        """Makes the policy ready to move. Its Memory is cleared, unless it made the latest move too."""
        policy = player if isinstance(player, Policy) else self._by_name(player)
        runner, last = self.runner(policy), self.last
        runner.buffers.use_parameters_of(policy)
        own = runner.buffers.memory
        if isinstance(last, PolicyMemory) and (last.player, last.memory.shape) == (runner.player, own.shape):
            self._backend.write(own, last.memory)
        elif isinstance(last, PolicyMemory) or last != (policy, runner):
            runner.buffers.forget()
        self.last = policy, runner
        return runner

    def read(self) -> tuple[dict[str, NDArray[Any]], PolicyMemory | None]:
        """The parameters of the policies that were given by name, and the last one's Memory."""
        learned = {
            name: devices.on_host(policy.parameters).copy()
            for name, policy in self._named.items()
            if policy.parameters is not None and isinstance(name, str)
        }
        if self.last is None or isinstance(self.last, PolicyMemory):
            return self._restored | learned, self.last
        runner = self.last[1]
        return self._restored | learned, PolicyMemory(
            runner.player, self._backend.to_host(runner.buffers.memory)
        )

    def write(self, learned: dict[str, NDArray[Any]], last: PolicyMemory | None) -> None:
        self._named, self._restored, self.last = {}, dict(learned), last

    def _by_name(self, source: headers.Named) -> Policy:
        """A header that was edited since its last use plays the new text, with any parameters that fit."""
        name: Any = source if isinstance(source, headers.Header) else str(source)
        known = self._named.get(name)
        if known and headers.python_path(source) and not Path(name).expanduser().is_file():
            return known
        fresh = as_policy(source)
        if known and (known.build_key == fresh.build_key or not Path(name).expanduser().is_file()):
            return known
        count = self.runner(fresh).buffers.facts.parameter_count
        earlier = known.parameters if known else self._restored.pop(name, None)
        if earlier is not None and np.shape(earlier)[-1] == count:
            fresh.parameters = earlier
        self._named[name] = fresh
        return fresh
