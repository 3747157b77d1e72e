"""`vecsim.train`, which finds a learner for any game."""

import copy
import warnings
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from vecsim import checks
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.stats.logger import Log
from vecsim.training import loop
from vecsim.training.cross_entropy import search
from vecsim.training.ntuple import learning
from vecsim.training.ppo import settings
from vecsim.training.ppo import training as ppo
from vecsim.training.trainer import Diverged, Trained, Trainer
from vecsim.training.verdict import Verdict

SECONDS = 30  # unless told
TRAINERS = {trainer.game: trainer for trainer in (learning.TRAINER, search.TRAINER)}
ALL_TRAINERS = (*TRAINERS.values(), ppo.TRAINER)
_SHAPE = ("width", "depth", "memory")
SETTINGS = (*_SHAPE, *(name for trainer in ALL_TRAINERS for name in trainer.flags))


class Lesson(NamedTuple):
    trainer: Trainer
    policy: Policy  # a copy of the one to go on from, or a new one
    keywords: dict[str, Any]  # the trainer's own
    num_games: int  # that suit it


def lesson_for(
    game: headers.Header,
    policy: Policy | None,
    given: dict[str, Any],
    seed: int,
    device: str,
    spelled: Callable[[str], str] = str,
) -> Lesson:
    """Checks what is `given` of the `SETTINGS`, where None stands for the default."""
    own = {name: value for name, value in given.items() if value is not None}
    settings.Settings.check(own)
    trainer = _trainer_for(game, policy, own, spelled)
    policy = policy or Policy(trainer.policy)
    if trainer is ppo.TRAINER:
        policy, games = ppo.prepared(policy, game, device, **{name: own.pop(name, None) for name in _SHAPE})
    else:
        policy = policy.replace(parameters=copy.deepcopy(policy.parameters))
        games = loop.suitable_num_games(device, policy.header(game))
    return Lesson(trainer, policy, own | ({"seed": seed} if trainer.takes_seed else {}), games)


def _trainer_for(
    game: headers.Header, policy: Policy | None, given: Collection[str], spelled: Callable[[str], str]
) -> Trainer:
    """A game's own learner is the default, unless the policy or a setting that is given is a network's."""
    own = TRAINERS.get(game.name)
    is_network = policy.is_network if policy else not {*_SHAPE, *settings.NAMES}.isdisjoint(given)
    trainer = own if own and not is_network else ppo.TRAINER
    for other in ALL_TRAINERS:
        flags = {*other.flags, *_SHAPE * (other is ppo.TRAINER)}
        if other is not trainer and (wrong := flags.intersection(given)):
            raise ValueError(
                f"{spelled(min(wrong))} is for {other.game} with the policy {other.policy}, "
                f"not {game.name} with {trainer.policy}"
            )
    return trainer


def train(
    game: headers.Source,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    policy: Policy | headers.Named | None = None,
    width: int | None = None,
    depth: int | None = None,
    memory: bool = False,
    seed: int = 0,
    device: str = "auto",
    quiet: bool = False,
    log: Log | None = None,
    num_games: int | None = None,
    keep_rows: bool = False,
    **keywords: Any,
) -> Trained:
    """Trains a network on any game with PPO, and returns the pair `(agent, live)`.

    With several players it plays itself on every seat, unless it is given an `opponent`. A game that has a
    learner of its own gets that, unless the policy or a setting is a network's.

    Rewards are divided by the running size of the discounted return, and limited to 10. A truncated episode
    is valued by its real last observation. If episodes are truncated every n choices, the default `gamma` is
    lowered to 1 - 1/n: to 0.96 for a limit of 25. Otherwise most of a value would be a guess about what
    follows the limit, and could grow without end.

    Args:
        game: anything that `Simulator` takes.
        seconds: of training, without compiling. With no limit given, it is 30. Ctrl-C ends it early.
        steps: how many each game plays, rounded up to whole rollouts. With these alone, a seed gives the same
            weights on one device.
        policy: an agent to go on from, which stays as it is, or the name of the policy to train.
        width: the units of a layer, rounded up to a multiple of 32.
        depth: how many hidden layers there are.
        memory: adds a recurrent layer, which starts each episode blank.
        seed: of the games and the first weights.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
        quiet: draws no bar, and leaves out the evaluation that is otherwise printed at the end.
        log: as for `stats.Live`.
        num_games: how many play side by side.
        keep_rows: as for `stats.Live`.
        **keywords: PPO's settings: `horizon`, `minibatches`, `epochs`, `rate`, `gamma`, `gae_lambda`, `clip`,
            `entropy`, `value_weight` and `max_grad_norm`. Any others, such as `options` and `parameters`, go
            to the `Simulator`. An `opponent` must be a policy, and not a function or a `Search`. On a GPU, a
            network as the opponent does not use the tensor cores, since games reply at different times.
    """
    limits = {
        "steps": None if steps is None else checks.whole_number("steps", steps, 0),
        "seconds": SECONDS
        if seconds is None and steps is None
        else seconds and checks.real_number("seconds", seconds, 0, 1e18),
    }
    given = {name: keywords.pop(name, None) for name in SETTINGS}
    given |= {"width": width, "depth": depth, "memory": memory or None}
    header = headers.find_game(game, keywords.pop("options", None))
    trainer, start, own, games = lesson_for(
        header, None if policy is None else as_policy(policy), given, seed, device
    )
    sim = Simulator(header, games if num_games is None else num_games, seed=seed, device=device, **keywords)
    try:
        trained = trainer.train(sim, start, **own, **limits, quiet=quiet, log=log, keep_rows=keep_rows)
    except Diverged as failure:
        warnings.warn(str(failure), RuntimeWarning, stacklevel=2)
        return failure.trained
    if trainer is ppo.TRAINER and not quiet:
        print(Verdict.of(sim, trained.policy, seed, quiet, keywords.get("opponent"), keywords.get("threads")))
    return trained
