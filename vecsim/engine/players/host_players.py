"""Players that the host calls for a whole batch at a time: functions and searches."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeGuard, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from vecsim import lineups
from vecsim.arrays import Array, ArrayLike
from vecsim.compiler import headers
from vecsim.engine.memory.buffers import Shown
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.players.policy import Policy, as_policy

CUES = ("players", "begun", "active")  # what a function may ask for, beside `boards` and `legal`


@runtime_checkable
class Searcher(Protocol):
    """What the engine needs of `vecsim.Search`."""

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords of the simulator that it was made for."""

    def changed_parameters(self) -> dict[str, tuple[NDArray[Any], bool]]:
        """Gives its parameters that differ from the defaults, and whether each has a row per game."""

    def player_for(self, batch: Any) -> Callable[[], Array]:
        """Returns a call that gives an action for whoever is to move in each of the batch's games."""


HostPlayer = Callable[..., ArrayLike] | Searcher
Player = Policy | headers.Named | HostPlayer
Opponent = Player | Sequence[Player | None]


def is_on_host(player: object) -> TypeGuard[HostPlayer]:
    return callable(player) or isinstance(player, Searcher)


def any_on_host(opponent: object) -> bool:
    return any(map(is_on_host, lineups.by_role(opponent).values()))


def as_player(player: Player) -> Policy | HostPlayer:
    """A mistake in a function's signature shows now, and not after the game is compiled."""
    if is_on_host(player):
        cues_of(player)
        return player
    return as_policy(cast(headers.Named, player))


def defaults_of(players: Iterable[object], given: Mapping[str, object]) -> dict[str, Any]:
    """Gives the keywords of a simulator that suits the searches among the players, unless given."""
    found: dict[str, Any] = {}
    for search in (player for player in players if isinstance(player, Searcher)):
        for name, value in search.keywords.items():
            if name not in given and repr(found.setdefault(name, value)) != repr(value):
                raise ValueError(f"the searches were made for different {name}: {found[name]!r}, {value!r}")
    return found


def parameters_of(players: Iterable[object], given: ParameterValues, num_games: int) -> ParameterValues:
    """Completes the parameters with those that the searches among the players were made for."""
    found: dict[str, NDArray[Any]] = {}
    for search in (player for player in players if isinstance(player, Searcher)):
        for name, (values, is_per_game) in search.changed_parameters().items():
            if name in given:
                continue
            if is_per_game and len(values) != num_games:
                raise ValueError(
                    f"the search's simulator has a value of {name!r} for each of {len(values):,} games, and "
                    f"{num_games:,} will play; play that many, or give parameters={{{name!r}: ...}}"
                )
            if not np.array_equal(found.setdefault(name, values), values, equal_nan=True):
                raise ValueError(f"the searches were made for different values of the parameter {name!r}")
    return {**found, **given} if found else given


def cues_of(player: HostPlayer) -> tuple[str, ...]:
    """Gives the cues that a function's signature names."""
    if isinstance(player, Searcher):
        return ()
    try:
        signature = inspect.signature(_plain(player))
    except (TypeError, ValueError):  # compiled code may have none
        return ()
    try:
        taken = {*signature.bind_partial(None, None).arguments}
        taken |= player.keywords.keys() if isinstance(player, functools.partial) else set()
        cues = tuple(name for name in CUES if name in signature.parameters and name not in taken)
        signature.bind(None, None, **dict.fromkeys(cues))
    except TypeError as error:
        raise TypeError(
            f"a function of the batch takes `(boards, legal)`, and may name {', '.join(CUES)}, but "
            f"{getattr(player, '__name__', type(player).__name__)} cannot be called so ({error}); "
            "to compile a function `choose(board, legal, weights, random)`, give `vecsim.Policy(choose)`"
        ) from None
    return cues


def _plain(function: Any) -> Any:
    """A torch module takes any arguments, and hands them to `forward`; a compiled one to the original's."""
    if isinstance(function, functools.partial):
        return functools.partial(_plain(function.func), *function.args, **function.keywords)
    return getattr(getattr(function, "_orig_mod", function), "forward", function)


def call_for(player: HostPlayer, batch: object, arrays: Mapping[str, Shown]) -> Callable[[], ArrayLike]:
    """Returns a call that gives the player's actions. A function gets the arrays that it asks for."""
    if isinstance(player, Searcher):
        return player.player_for(batch)
    cues, boards, legal = cues_of(player), arrays["boards"], arrays.get("legal", lambda: None)
    return lambda: player(boards(), legal(), **{name: arrays[name]() for name in cues})
