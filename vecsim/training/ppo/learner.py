"""PPO's arrays on a device, and the launches of one iteration."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.backends.base import Launch, Program
from vecsim.backends.cpu import CpuBackend
from vecsim.compiler.base import KERNELS, Unit
from vecsim.engine.batch import Batch
from vecsim.engine.build.config import BuildConfig
from vecsim.kernels.abi import CREW_ROWS, MAX_LAUNCH_STEPS
from vecsim.network.header import Fitted
from vecsim.network.shape import Shape, round_up
from vecsim.spec import ArraySpec, Spec
from vecsim.storage.snapshot import Tree
from vecsim.training.ppo import abi
from vecsim.training.ppo.settings import Settings

_LASTING = ("status", "parameters", "moments", "input_moments", "returns", "memories")
_EARLIER_ROLLOUTS = 100  # that the scaling of a trained network counts for
_OPTIMISING_THREADS = 256


@dataclasses.dataclass(frozen=True)
class Plan:
    """All that is compiled into the kernels."""

    shape: Shape
    seats: int  # that take turns in one row
    masked_actions: int
    on_gpu: bool
    most_shared_bytes: int = 0

    @classmethod
    def of(cls, shape: Shape, spec: Spec, on_gpu: bool, most_shared_bytes: int = 0) -> "Plan":
        in_turns = not (spec.simultaneous or spec.has_opponent)
        return cls(shape, spec.players if in_turns else 1, spec.actions, on_gpu, most_shared_bytes)

    @property
    def crews(self) -> int:
        """So many sum their gradients together. With memory each has far more rows."""
        return (4 if self.on_gpu else 1) if self.shape.has_memory else 8 if self.on_gpu else 4

    @property
    def trace_numbers(self) -> int:
        """It is enough for those of one part's crews and one step."""
        return self.crews * CREW_ROWS * (2 * self.shape.hidden + round_up(self.shape.outputs, 32))

    @property
    def shared_bytes(self) -> int:
        size = 2 * self.trace_numbers
        return size if size + 1024 <= self.most_shared_bytes and not self.shape.has_memory else 0

    @property
    def weights_a_part(self) -> int:
        return _OPTIMISING_THREADS * (1 + self.shape.weight_count // 2**17) if self.on_gpu else 8192

    @property
    def defines(self) -> dict[str, object]:
        return {
            "NETWORK": self.shape.cpp,
            "SEATS": self.seats,
            "MASKED_ACTIONS": self.masked_actions,
            "WATCHED_ROWS": abi.WATCHED_ROWS,
        }

    def rollout_unit(self, config: BuildConfig, policy: Fitted) -> Unit:
        unit = config.unit(KERNELS / "ppo" / "rollout.cpp", policy)
        return dataclasses.replace(
            unit, defines={**unit.defines, **self.defines, "ROLLING_THREADS": abi.ROLLING_THREADS}
        )

    def learner_unit(self) -> Unit:
        own = {
            "LEARNING_CREWS": self.crews,
            "SHARES_SCRATCH": int(self.shared_bytes > 0),
            "WEIGHTS_A_PART": self.weights_a_part,
            "INPUTS_A_PART": abi.INPUTS_A_PART,
        }
        return Unit(
            KERNELS / "ppo" / "learner.cpp", self.defines | own, kit=("kernels/network/distributions.h",)
        )


class Learner:
    """It plays the batch's games, but leaves their outputs as they are.

    Attributes:
        schedule: on the host, as in kernels/ppo/training.h. Change it only while the device is idle.
    """

    def __init__(
        self, batch: Batch, policy: Fitted, settings: Settings, seed: int, may_lower_gamma: bool = False
    ) -> None:
        backend, spec, games = batch.backend, batch.spec, batch.settings.num_games
        self._batch, self._backend, self.settings, self.shape = batch, backend, settings, policy.shape
        self.plan = plan = Plan.of(
            self.shape, spec, not isinstance(backend, CpuBackend), backend.most_shared_bytes
        )
        if settings.horizon > (most := batch.history_buffer.layout.launch_steps(MAX_LAUNCH_STEPS)):
            raise ValueError(f"{spec.name} has so many measures that the horizon may be at most {most}")
        views = math.prod(spec.views)
        groups = -(-games // CREW_ROWS) * views
        units = groups * (1 if self.shape.has_memory else settings.horizon)
        minibatches = min(settings.minibatches, units)
        parts = -(-units // (minibatches * plan.crews))
        self._job = job = abi.Training(
            parts=parts,
            rows=games * views,
            groups=groups,
            minibatches=minibatches,
            updates=minibatches * settings.epochs,
            seed=seed % 2**32,
            copies=min(backend.threads, parts) if isinstance(backend, CpuBackend) else 1,
            least_gamma=0 if may_lower_gamma else settings.gamma,
            most_gamma=settings.gamma,
            max_norm=settings.max_grad_norm or math.inf,
            **{
                name: getattr(settings, name)
                for name in ("horizon", "gae_lambda", "clip", "rate", "entropy", "value_weight")
            },
        )
        specs = self._array_specs(games, spec.players)
        backend.require(
            sum(each.nbytes for each in specs),
            f"rollouts of {games:,} games",
            "use fewer games, or a shorter horizon",
        )
        self.arrays: dict[str, Any] = {each.name: backend.zeros(max(each.nbytes, 16)) for each in specs}
        self._specs = {each.name: each for each in specs}
        for name in abi.ARRAYS:
            setattr(job, name, backend.address(self.arrays[name]))
        schedule, job.schedule = backend.host_zeros(3 * 8)
        self.schedule = schedule.view(np.float64)

        self._rollout = abi.Rollout(job, batch.argument)
        self._rollout.batch.policy.parameters = job.parameters
        self._rollout.batch.policy.memory = backend.address(self.arrays["memories"])
        blocks = 1 + -(-games // abi.ROLLING_THREADS)  # The first keeps the history's head.
        rolling, learning = backend.programs(plan.rollout_unit(batch.config, policy), plan.learner_unit())
        self.roll_out = rolling.bind_parts(
            "roll_out", self._rollout, blocks, abi.ROLLING_THREADS, steps=settings.horizon
        )
        self._bind(learning)

    def _array_specs(self, games: int, players: int) -> list[ArraySpec]:
        job, plan, shape = self._job, self.plan, self.shape
        number, rows = np.float16 if plan.on_gpu else np.float32, job.groups * CREW_ROWS
        rooms = job.parts if plan.on_gpu else job.copies
        steps, memory = (job.horizon, shape.width) if shape.has_memory else (1, 0)
        values = sum(run.length for run in shape.spaces.runs)
        arrays: dict[str, tuple[Any, ...]] = {
            "status": (abi.STATUS, 1),
            "parameters": (np.float32, shape.parameter_count),
            **dict.fromkeys(("last_good", "gradient"), (np.float32, shape.weight_count)),
            "moments": (np.float32, 2, shape.weight_count),
            "input_moments": (np.float32, shape.spaces.normalised, 2),
            **dict.fromkeys(("packed", "transposed"), (number, shape.packed_count)),
            "sums_of_gradients": (np.int32, job.copies, shape.packed_count),
            "squared_norms": (np.uint64, job.updates),
            "samples": (abi.sample_type(plan.seats, values, plan.masked_actions), job.horizon, rows),
            "inputs": (number, job.horizon + 1, rows, round_up(shape.spaces.input_count, 32)),
            "sums": (np.float32, job.groups, 5),
            "returns": (np.float32, rows),
            "raw_inputs": (np.float32, abi.WATCHED_ROWS, shape.spaces.normalised),
            "memories": (np.float32, games, players, memory and memory + 4),  # Each has its episode's key.
            "first_memories": (np.float32, rows, plan.seats, memory),
            "carried": (np.float32, rooms * plan.crews * CREW_ROWS, plan.seats, memory),
            "scratch": (number, rooms * (not plan.shared_bytes), steps, plan.trace_numbers),
        }
        return [
            ArraySpec(name, tuple(extents), np.dtype(dtype), None)
            for name, (dtype, *extents) in arrays.items()
        ]

    def _bind(self, program: Program) -> None:
        def bound(kernel: str, parts: int, threads: int, shared_bytes: int = 0) -> Any:
            (job := abi.Training.from_buffer_copy(self._job)).parts = parts
            launch = program.bind_parts(kernel, job, parts, threads, shared_bytes)

            def launch_for(update: int) -> None:
                job.update = update
                launch()

            return launch_for

        plan, stretches = self.plan, -(-self.shape.weight_count // self.plan.weights_a_part)
        self.scale = bound("scale", 1 + -(-self.shape.spaces.normalised // abi.INPUTS_A_PART), CREW_ROWS)
        self.differentiate = bound(
            "differentiate_minibatch", self._job.parts, CREW_ROWS * plan.crews, plan.shared_bytes
        )
        self.gather, self.optimise, self._pack = (
            bound(kernel, stretches, _OPTIMISING_THREADS) for kernel in ("gather", "optimise", "pack")
        )

    def read(self, name: str) -> NDArray[Any]:
        spec = self._specs[name]
        return self._backend.to_host(self.arrays[name])[: spec.nbytes].view(spec.dtype).reshape(spec.shape)

    def write(self, **arrays: NDArray[Any]) -> None:
        for name, values in arrays.items():
            spec = self._specs[name]
            if values.nbytes != spec.nbytes:
                raise ValueError(
                    f"the learner's {name} must have {spec.nbytes:,} bytes, not {values.nbytes:,}"
                )
            self._backend.write(self.arrays[name][: spec.nbytes], np.frombuffer(values.tobytes(), np.uint8))
        if "parameters" in arrays:
            self.write(last_good=self.read("parameters")[: self.shape.weight_count])
            self._pack(0)

    def begin_afresh(self, parameters: NDArray[np.float32]) -> None:
        """Scales the inputs and rewards by a rollout. The caller must then start the games anew."""
        self.write(parameters=parameters)
        self.roll_out()
        self.scale(0)
        self._backend.wait()
        self._batch.errors.check()
        for name in ("returns", "memories"):
            self._backend.fill(self.arrays[name])

    def go_on_from(self, parameters: NDArray[np.float32]) -> None:
        status, factors = np.zeros(1, abi.STATUS), self.shape.scaling_in(parameters)[:, 1]
        status["scalings"], status["squared_return"] = (
            _EARLIER_ROLLOUTS,
            _variance_for(parameters[self.shape.weight_count]),
        )
        moments = np.stack([_variance_for(factors), np.full_like(factors, _EARLIER_ROLLOUTS)], axis=1)
        self.write(parameters=parameters, status=status, input_moments=moments)

    def iteration(self) -> Launch:
        """Gives a call that plays one rollout, and learns from it."""

        def iterate() -> None:
            self.roll_out()
            self.scale(1)
            for update in range(self._job.updates):
                self.differentiate(update)
                self.gather(update)
                self.optimise(update)

        self._batch.parameters.upload()
        return self._batch.errors.after(self._backend.recorded(iterate))

    def state(self) -> Tree:
        """Gives what a checkpoint keeps, which `write` takes."""
        return {
            name: self.read(name).view(np.uint32) if name == "status" else self.read(name)
            for name in _LASTING
        }

    def good_parameters(self) -> NDArray[np.float32]:
        parameters = self.read("parameters")
        if self.read("status")["has_failed"]:
            parameters[: self.shape.weight_count] = self.read("last_good")
        return parameters


def _variance_for(factors: Any) -> Any:
    return (1 / np.clip(factors, 1e-18, 1e18)) ** 2
