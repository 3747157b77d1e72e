"""How a trainer describes itself, so that the commands need not know any."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from vecsim.engine.players.policy import Policy
from vecsim.stats.evaluation import Evaluation
from vecsim.stats.live import Live


class Trained(NamedTuple):
    """Training returns this pair.

    Attributes:
        policy: the trained policy, frozen and ready to evaluate or save.
        live: the bar that followed the run, with its figures.
    """

    policy: Policy
    live: Live


class Diverged(FloatingPointError):
    """Training has stopped on a loss that was not finite."""

    def __init__(self, message: str, trained: Trained) -> None:
        super().__init__(message)
        self.trained = trained  # with the last good weights


class Flag(NamedTuple):
    """Makes a keyword of the training function a flag of `vecsim train`."""

    parse: Callable[[str], object]
    help: str


class Rates(NamedTuple):
    """`vecsim eval` adds these shares of episodes for the trainer's game, from their final boards."""

    name: str  # in the JSON
    measure: Callable[[Evaluation], dict[int, float]]
    describe: Callable[[dict[int, float]], str]


@dataclass(frozen=True)
class Trainer:
    game: str
    policy: str  # that it trains unless told
    train: Callable[..., Trained]  # takes a simulator, a policy, its flags and `loop.LoopKeywords`
    flags: Mapping[str, Flag]
    takes_seed: bool = False
    describe: Callable[[Policy], str] | None = None  # the result, in a line after the summary
    rates: Rates | None = None
