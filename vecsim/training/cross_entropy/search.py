"""Training Tetris's feature controller by noisy cross-entropy.

The games never stop: each candidate takes over some of them for a fixed number of steps, so long and short
episodes cost alike and nothing idles. Episode lengths are close to exponential, and then so is the time since
a game's last restart. That gives each candidate's mean length from `sim.turns` alone.
"""

from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.progress import Progress
from vecsim.storage.snapshot import Tree
from vecsim.training import loop
from vecsim.training.trainer import Flag, Trained, Trainer

_POPULATION = 128
_FIRST_DEVIATION = 10
_ELITE_SHARE = 0.1
_LOSSES = 32  # that a generation should show of a good candidate
_FEWEST_STEPS = 64


def train_tetris(
    sim: Simulator,
    policy: Policy | headers.Named = "features",
    *,
    population: int = _POPULATION,
    noise: float = 4,
    seed: int = 0,
    steps: int | None = None,
    seconds: float | None = None,
    **keywords: Unpack[loop.LoopKeywords],
) -> Trained:
    """Searches for the parameters that survive longest, and returns a policy with the last mean of them.

    Each generation draws candidates from a Gaussian, at first of mean 0 and variance 100, and refits that to
    the best. No game idles: a candidate takes over some games for a fixed number of steps, and is rated by
    the steps that it survived per loss. Generations lengthen as the candidates improve. With `steps` alone,
    the result is the same on every device.

    Args:
        sim: a simulator of Tetris that restarts its games, with at least one per candidate.
        policy: "features" to start from zeros, or a `Policy` with parameters to go on from.
        population: candidates in a generation, by default 128, of which the best tenth shape the next.
        noise: added to each variance at the start. It falls to zero over the steps or seconds.
        seed: decides which candidates are drawn.
        steps: how many steps each game plays.
        seconds: training stops at the first of the two limits, or on Ctrl-C.
        **keywords: for the `stats.Live`.
    """
    population = checks.whole_number("population (at most the number of games)", population, 2, sim.num_games)
    noise = checks.real_number("noise", noise, 0, 1e12)
    policy = as_policy(policy)
    sim.run(0, policy)  # compiles it, and gives it zeros if it has no parameters
    if np.ndim(policy.parameters) != 1:
        raise ValueError(f"{policy.source} needs one row of parameters to be trained, as 'features' has")
    search = _Search(sim, policy, population, noise, np.random.default_rng(seed))
    if (checkpoint := keywords.get("checkpoint")) and checkpoint.learned:
        search.resume(checkpoint.learned)
    live = loop.follow(sim, search.advance, steps=steps, seconds=seconds, learned=search.state, **keywords)
    return Trained(policy.replace(parameters=search.mean.astype(np.float32)), live)


class _Search:
    def __init__(
        self, sim: Simulator, policy: Policy, population: int, noise: float, rng: np.random.Generator
    ) -> None:
        self._sim, self._noise, self._rng, self._population = sim, noise, rng, population
        self._players = policy.replace()
        self._owners = np.arange(sim.num_games) * population // sim.num_games
        self.mean: NDArray[np.float64] = devices.on_host(policy.parameters).astype(float)
        # Only the weights' direction matters, so a search that goes on takes its scale from theirs.
        deviation = float(np.linalg.norm(self.mean)) / 10 or _FIRST_DEVIATION
        self._start_generation(np.full(len(self.mean), deviation**2), _FEWEST_STEPS)

    def advance(self, run: Progress, most_steps: int) -> None:
        if self._steps_left == 0:
            lengths = self._mean_lengths()
            elite = np.argsort(-lengths, kind="stable")[: max(1, round(_ELITE_SHARE * self._population))]
            self.mean = self._candidates[elite].mean(axis=0)
            variance = self._candidates[elite].var(axis=0) + self._noise * (1 - run.progress)
            share = min(1, _LOSSES * self._population / self._sim.num_games)
            self._start_generation(variance, max(_FEWEST_STEPS, int(share * np.median(lengths[elite]))))
        steps = min(most_steps, self._steps_left)
        self._sim.run(steps, self._players)
        self._steps_left -= steps

    def state(self) -> Tree:
        return {
            "mean": self.mean,
            "parameters": self.mean.astype(np.float32),  # the result so far
            "candidates": self._candidates,
            "steps": [self._steps, self._steps_left],
            "rng": self._rng.bit_generator.state,
        }

    def resume(self, state: Tree) -> None:
        self.mean, self._rng.bit_generator.state = state["mean"], state["rng"]
        self._steps, self._steps_left = state["steps"]
        self._field(state["candidates"])

    def _start_generation(self, variance: NDArray[np.float64], steps: int) -> None:
        self._field(self._rng.normal(self.mean, np.sqrt(variance), (self._population, len(self.mean))))
        self._steps = self._steps_left = steps

    def _field(self, candidates: NDArray[np.float64]) -> None:
        self._candidates = candidates
        self._players.parameters = candidates.astype(np.float32)[self._owners]

    def _mean_lengths(self) -> NDArray[np.float64]:
        """Returns the steps survived per loss, looking back from now to the generation's start."""
        survived = np.minimum(devices.on_host(self._sim.turns), self._steps)
        losses = np.bincount(self._owners, survived < self._steps)
        return np.asarray(np.bincount(self._owners, survived) / (losses + 0.5))


def _describe(policy: Policy) -> str:
    return "weights: " + ", ".join(f"{weight:.2f}" for weight in devices.on_host(policy.parameters))


TRAINER = Trainer(
    "tetris",
    "features",
    train_tetris,
    {"population": Flag(int, f"candidates in a generation (default: {_POPULATION})")},
    takes_seed=True,
    describe=_describe,
)
