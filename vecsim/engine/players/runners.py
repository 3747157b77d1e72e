"""The policies that a simulator has been given, each compiled once, and the loop that launches them."""

import contextlib
import ctypes
import dataclasses
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends import devices
from vecsim.backends.base import Launch
from vecsim.compiler import headers
from vecsim.engine.memory.context import Context
from vecsim.engine.memory.errors import POLICY
from vecsim.engine.memory.parameters import Parameters
from vecsim.engine.pacer import Pacer
from vecsim.engine.players import naming, peeking
from vecsim.engine.players.host_opponent import HostOpponent
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.players.policy_buffers import PolicyBuffers
from vecsim.engine.players.thinker import Task, Thinker
from vecsim.engine.sinks import Dataset
from vecsim.history.layout import Layout
from vecsim.kernels import abi
from vecsim.storage.snapshot import PolicyMemory

_FIRST_STINT_MOVES = 2**20


Use = Literal["run", "collect", "choose"]
_Place = tuple[int, int, int]  # a dataset's array: its slot in the argument, its address, and a step's bytes


class _Build(NamedTuple):
    facts: abi.Facts
    argument: abi.Batch  # its own, since a dataset's arrays come among the others
    launch: Launch
    pacer: Pacer
    thinker: Thinker | None


class Runner:
    """One policy, compiled for one simulator: for its first use now, and for the others when they come."""

    def __init__(self, context: Context, header: headers.Header, use: Use, host: HostOpponent | None) -> None:
        self._backend, self._config, spec, self._batch, self._errors = self._context = context
        self._header, self._host = header, host
        layout = Layout(spec.has_float_rewards, spec.measures)
        self._launch_steps = 1 if host else layout.launch_steps(self._backend.launch_steps)
        self._builds: dict[Use, _Build] = {}
        self.player = {"policy": header.label, "options": header.options}
        self.buffers = PolicyBuffers(self._backend, self._build(use).facts.policy, self._batch.games)

    def is_player(self, stored: Mapping[str, Any]) -> bool:
        options = self._header.with_new_options(stored["options"])
        return {**stored, "options": options} == self.player

    def run(self, steps: int) -> None:
        self._play(self._ready("run"), steps)

    def collect(self, steps: int, arrays: Mapping[str, DeviceArray]) -> None:
        """Writes into the arrays that `Dataset` declares, as far as the game has them."""
        build, config, declared = self._ready("collect"), self._config, Dataset().arrays
        words, first, numbers = build.argument.arrays, len(config.arrays), len(config.numbers)
        words[first + len(declared) : first + len(declared) + numbers] = words[first : first + numbers]
        places = [
            (slot, self._backend.address(array), array.strides[0])
            for slot, each in enumerate(declared, first)
            if (array := arrays.get(each.name)) is not None
        ]
        self._play(build, steps, places)

    def choose(self, actions: DeviceArray, memory: DeviceArray | None) -> None:
        build, buffers = self._ready("choose"), self.buffers
        is_shared = buffers.argument.parameter_stride == 0  # `learns` speaks only of such parameters
        only_reads = not self._header.may_write_parameters or (is_shared and not buffers.facts.learns)
        build.argument.policy = buffers.for_trial(memory, may_write_parameters=not only_reads)
        build.argument.random_actions = self._backend.address(actions)
        with self._thinking(build, Task.CHOICE, 1):
            build.launch()
        self._errors.check()

    def _build(self, use: Use) -> _Build:
        if use not in self._builds:
            config, kernel, games = self._config, use.replace("collect", "run"), self._batch.games
            host = self._host if kernel == "run" else None
            if use == "collect":
                config = dataclasses.replace(config, sinks=(*config.sinks, Dataset()))
            program = self._backend.program(config.unit("exchange" if host else kernel, self._header))
            argument = abi.Batch()
            launch = host.policy_step(program, argument) if host else program.bind(kernel, argument, games)
            facts = program.facts()
            # Whole launches only: short ones are less efficient.
            first = max(1, _FIRST_STINT_MOVES // (games * facts.step_effort))
            pacer = Pacer(first, most=abi.MAX_TURNS, multiple=self._launch_steps)
            thinker = None
            if use != "choose" or facts.policy.is_slow:
                thinker = Thinker.if_needed(self._context, self._header, facts, argument)
            self._builds[use] = _Build(facts, argument, launch, pacer, thinker)
        return self._builds[use]

    def _ready(self, use: Use) -> _Build:
        build = self._build(use)
        if self._errors.arenas and self._header.hints.get("searches"):
            self._errors.arenas.reserve_spares()
        self._errors.expect(POLICY, self._header.faults)
        ctypes.memmove(ctypes.byref(build.argument), ctypes.byref(self._batch), ctypes.sizeof(abi.Batch))
        build.argument.policy = self.buffers.argument
        build.argument.clocks[:] = [clock() for clock in abi.CLOCKS]
        return build

    def _play(self, build: _Build, steps: int, places: Sequence[_Place] = ()) -> None:
        """Waits for the device between stints, so that Ctrl-C and progress bars respond."""
        pacer, played = build.pacer, 0
        while (stop := played + pacer.steps) < steps:
            pacer.start()
            self._queue(build, played, stop, places)
            self._backend.wait()
            pacer.stop()
            played = stop
        self._queue(build, played, steps, places)

    def _queue(self, build: _Build, start: int, stop: int, places: Sequence[_Place]) -> None:
        while start < stop:
            for slot, address, step_bytes in places:
                build.argument.arrays[slot] = address + start * step_bytes
            with self._thinking(build, Task.POLICY_TURN, min(stop - start, self._launch_steps)) as steps:
                build.argument.steps = steps
                build.launch()
            self._errors.check()
            start += steps

    def _thinking(self, build: _Build, task: Task, steps: int) -> contextlib.AbstractContextManager[int]:
        if not build.thinker:
            return contextlib.nullcontext(steps)
        return build.thinker.ahead_of(task, steps, self.buffers.memory if task == Task.POLICY_TURN else None)


class Players:
    """`last` is the policy that made the latest move, if one did, or its Memory from a snapshot."""

    def __init__(self, context: Context, host: HostOpponent | None, parameters: Parameters) -> None:
        self._context, self._host, self._parameters = context, host, parameters
        self._runners: dict[Hashable, Runner] = {}
        self._named: dict[Hashable, Policy] = {}
        self._stamps: dict[Hashable, object] = {}  # of the files of weights among those names
        self._restored: dict[str, NDArray[Any]] = {}
        self.last: tuple[Policy, Runner] | PolicyMemory | None = None

    def runner(self, policy: Policy, use: Use = "run") -> Runner:
        if (key := policy.build_key) not in self._runners:
            header = policy.header(self._context.config.game, self._context.spec)
            peeking.check_policy(header, self._context.config.game, self._parameters)
            self._runners[key] = Runner(self._context, header, use, self._host)
        return self._runners[key]

    def compile_for(self, context: Context) -> None:
        """From now on the policies play another translation of the game."""
        self._context, self._runners, self.last = context, {}, self.read()[1]

    def hand_to(self, player: Policy | headers.Named, use: Use = "run") -> Runner:
        """Makes the policy ready to move. Its Memory is cleared, unless it made the latest move too."""
        policy, runner, memory = self._find(player, use)
        if memory is None:
            runner.buffers.forget()
        elif memory is not runner.buffers.memory:
            self._context.backend.write(runner.buffers.memory, memory)
        self.last = policy, runner
        return runner

    def ask(self, player: Policy | headers.Named, actions: DeviceArray) -> None:
        """Writes what the policy would play if it were handed the games now."""
        _, runner, memory = self._find(player, "choose")
        runner.choose(actions, memory)

    def read(self) -> tuple[dict[str, NDArray[Any]], PolicyMemory | None]:
        """The parameters of the policies that were given by name, and the last one's Memory."""
        learned = {
            name: devices.on_host(policy.parameters).copy()
            for name, policy in self._named.items()
            if policy.parameters is not None and isinstance(name, str)
        }
        if self.last is None or isinstance(self.last, PolicyMemory):
            return self._restored | learned, self.last
        runner, to_host = self.last[1], self._context.backend.to_host
        return self._restored | learned, PolicyMemory(runner.player, to_host(runner.buffers.memory))

    def write(self, learned: dict[str, NDArray[Any]], last: PolicyMemory | None) -> None:
        self._named, self._stamps, self._restored, self.last = {}, {}, dict(learned), last

    def _find(self, player: Policy | headers.Named, use: Use) -> tuple[Policy, Runner, DeviceArray | None]:
        """Also gives the Memory that it goes on from, if any."""
        policy = player if isinstance(player, Policy) else self._by_name(player, use)
        runner, last = self.runner(policy, use), self.last
        runner.buffers.use_parameters_of(policy)
        own = runner.buffers.memory
        if isinstance(last, PolicyMemory):
            is_its_own = runner.is_player(last.player) and last.memory.shape == own.shape
            return policy, runner, last.memory if is_its_own else None
        return policy, runner, own if last == (policy, runner) else None

    def _by_name(self, source: headers.Named, use: Use) -> Policy:
        """A header that was edited since its last use plays the new text, with any parameters that fit.

        A file of weights that was saved since plays the new weights.
        """
        name: Any = source if isinstance(source, headers.Header) else str(source)
        known = self._named.get(name)
        if known and not (isinstance(name, str) and "." in name):  # Every `run` asks, and this names no file.
            return known
        code, _, weights = naming.parse(source)
        stamp = _stamp(weights)
        has_new_weights = stamp is not None and self._stamps.get(name, stamp) != stamp
        if known and not (has_new_weights or _stamp(code)):  # only a file that is still there was edited
            return known
        fresh = as_policy(source)
        if known and not has_new_weights and known.build_key == fresh.build_key:
            return known
        count = self.runner(fresh, use).buffers.facts.parameter_count
        earlier = known.parameters if known else self._restored.pop(name, None)
        if earlier is not None and not has_new_weights and np.shape(earlier)[-1] == count:
            fresh.parameters = earlier
        self._named[name], self._stamps[name] = fresh, stamp
        return fresh


def _stamp(source: object) -> tuple[int, int] | None:
    """Changes when the file is replaced. It is None for anything but a file."""
    if not isinstance(source, str | os.PathLike) or not (path := Path(source).expanduser()).is_file():
        return None
    return (status := path.stat()).st_ino, status.st_mtime_ns
