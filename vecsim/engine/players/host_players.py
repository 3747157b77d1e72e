"""Players that the host calls for a whole batch at a time: functions and searches."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeGuard, cast, runtime_checkable

from vecsim.arrays import Array, ArrayLike
from vecsim.compiler import headers
from vecsim.engine.memory.buffers import Shown
from vecsim.engine.players.policy import Policy, as_policy

CUES = ("players", "begun", "active")  # what a function may ask for, beside `boards` and `legal`


@runtime_checkable
class Searcher(Protocol):
    """What the engine needs of `vecsim.Search`."""

    @property
    def keywords(self) -> dict[str, Any]:
        """Of the simulator that it was made for."""

    def player_for(self, batch: Any) -> Callable[[], Array]:
        """A call that gives an action for whoever is to move in each of the batch's games."""


HostPlayer = Callable[..., ArrayLike] | Searcher
Player = Policy | headers.Named | HostPlayer


def is_on_host(player: object) -> TypeGuard[HostPlayer]:
    return callable(player) or isinstance(player, Searcher)


def as_player(player: Player) -> Policy | HostPlayer:
    """A mistake in a function's signature shows now, and not after the game is compiled."""
    if is_on_host(player):
        cues_of(player)
        return player
    return as_policy(cast(headers.Named, player))


def defaults_of(players: Iterable[object], given: Mapping[str, object]) -> dict[str, Any]:
    """The keywords of a simulator that suits the searches among the players, but for those that are given."""
    found: dict[str, Any] = {}
    for search in (player for player in players if isinstance(player, Searcher)):
        for name, value in search.keywords.items():
            if name not in given and repr(found.setdefault(name, value)) != repr(value):
                raise ValueError(f"the searches were made for different {name}: {found[name]!r}, {value!r}")
    return found


def cues_of(player: HostPlayer) -> tuple[str, ...]:
    """Those that a function's signature names."""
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
    """A call that gives the player's actions. A function gets those of the arrays that it asks for."""
    if isinstance(player, Searcher):
        return player.player_for(batch)
    cues, boards, legal = cues_of(player), arrays["boards"], arrays.get("legal", lambda: None)
    return lambda: player(boards(), legal(), **{name: arrays[name]() for name in cues})
