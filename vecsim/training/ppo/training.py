"""Training the policy `network` under the live bar."""

import dataclasses
import math
import time
from typing import Any, cast

import numpy as np

from vecsim import network
from vecsim.backends import devices
from vecsim.backends.cpu import CpuBackend
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.network.header import Fitted
from vecsim.stats.progress import Progress
from vecsim.training import loop
from vecsim.training.ppo import settings
from vecsim.training.ppo.learner import Learner
from vecsim.training.ppo.settings import Settings
from vecsim.training.trainer import Diverged, Flag, Trained, Trainer

_FIRST_TENSOR_CORES = 75


class _Stop(KeyboardInterrupt):
    """It ends the loop as Ctrl-C does, and before a checkpoint could replace the last good one."""


def prepared(policy: Policy, game: headers.Header, device: str, **shape: Any) -> tuple[Policy, int]:
    """Gives a network with those options, else its own or the usual ones, and the usual number of games."""
    given = {name: value for name, value in shape.items() if value is not None}
    if not policy.is_network:
        raise ValueError(f"PPO trains the policy {network.NAME}, not {headers.label_of(policy.source)}")
    policy = policy.replace()
    header, on_gpu = _header_of(policy, game), not isinstance(devices.open_device(device), CpuBackend)
    options = {**settings.usual_options(header.spaces), **policy.options}
    if policy.parameters is not None:
        options = dict(header.options)
        if other := [name for name, value in given.items() if value != options[name]]:
            raise ValueError(
                f"the network to go on from has {other[0]}={options[other[0]]}, which cannot change"
            )
    policy.options = dict(_header_of(policy.replace(options=options | given), game).options)
    return policy, settings.usual_games(header.spaces, on_gpu)


def train_network(
    sim: Simulator, policy: Policy, *, seed: int, steps: int | None, seconds: float | None, **keywords: Any
) -> Trained:
    """Trains a copy of the network. The keywords are PPO's settings, and those of `loop.follow`."""
    _check(sim)
    header, backend = _header_of(policy, sim.header), sim.backend
    given = {name: keywords.pop(name, None) for name in settings.NAMES}
    chosen = Settings.of(given, header.shape, sim.spec, sim.num_games, not isinstance(backend, CpuBackend))
    learner = Learner(sim.batch, header, chosen, seed, may_lower_gamma=given["gamma"] is None)
    if (checkpoint := keywords.get("checkpoint")) and checkpoint.learned:
        learner.write(**checkpoint.learned)
    elif policy.parameters is not None:
        learner.go_on_from(_checked(policy, header))
    else:
        learner.begin_afresh(header.shape.first_parameters(seed))
        sim.reset(seed=seed)
    advance = _Advancer(sim, learner, steps, seconds)
    live = loop.follow(sim, advance, steps=steps, seconds=seconds, learned=learner.state, **keywords)
    trained = Trained(policy.replace(parameters=learner.good_parameters(), options=header.options), live)
    trained.policy.spaces = header.spaces
    if learner.read("status")["has_failed"]:
        totals = live.totals
        cause = (
            f"{sim.spec.name} has given a reward that is NaN or infinite"
            if totals.non_finite
            else "lower the rate, and check that no observation is NaN"
        )
        raise Diverged(
            f"training has stopped after step {totals.steps:,}, as its loss was not finite; the last good "
            f"weights are kept; {cause}",
            trained,
        )
    return trained


class _Advancer:
    """Makes some iterations at a time, and tells the device how far the run will have come at each."""

    def __init__(self, sim: Simulator, learner: Learner, steps: int | None, seconds: float | None) -> None:
        self._backend, self._learner, self._iterate = sim.backend, learner, learner.iteration()
        self._horizon, self._seconds = learner.settings.horizon, seconds
        self._made, self._time = int(learner.read("status")["iterations"][0]), 0.0  # of an iteration
        # By steps alone, the schedule must not depend on how the iterations fall into calls.
        self._step_speed = self._horizon / steps if steps else 0.0
        learner.schedule[:] = 0, self._step_speed, 0

    def __call__(self, run: Progress, most_steps: int) -> None:
        count = max(most_steps // self._horizon, 1)
        if self._seconds:
            speed = max(self._time / self._seconds, self._step_speed)
            count = min(count, math.ceil((1 - run.progress) / speed)) if self._time else 1
            self._learner.schedule[:] = run.progress, speed, self._made
        started = time.perf_counter()
        for _ in range(count):
            self._iterate()
        self._backend.wait()
        self._made, self._time = self._made + count, (time.perf_counter() - started) / count
        if self._learner.read("status")["has_failed"]:
            raise _Stop


def _header_of(policy: Policy, game: headers.Header) -> Fitted:
    return cast(Fitted, policy.header(game))


def _check(sim: Simulator) -> None:
    if sim.batch.host:
        raise TypeError(
            "training runs inside the kernel, so its opponent must be a policy, not a function or a search"
        )
    if sim.batch.settings.autoreset != "same_step":
        raise ValueError("training restarts each game at once, so it takes no `autoreset`")
    if sim.spec.plain is not sim.spec:
        raise ValueError("a network sees the game's own board, so training takes no `observation` or `dtype`")
    if getattr(sim.backend, "capability", _FIRST_TENSOR_CORES) < _FIRST_TENSOR_CORES:
        raise RuntimeError(
            f"training on a GPU needs tensor cores, which {sim.backend.description} lacks; use device 'cpu'"
        )


def _checked(policy: Policy, header: Fitted) -> Any:
    parameters, count = np.array(devices.on_host(policy.parameters), np.float32), header.shape.parameter_count
    if parameters.shape != (count,):
        raise ValueError(f"parameters must have shape ({count},), not {parameters.shape}")
    return parameters


def _flag_of(setting: dataclasses.Field[Any]) -> Flag:
    return Flag(int if setting.type is int else float, setting.metadata["help"])


TRAINER = Trainer(
    "any game",
    network.NAME,
    train_network,
    {each.name: _flag_of(each) for each in dataclasses.fields(Settings)},
    takes_seed=True,
)
