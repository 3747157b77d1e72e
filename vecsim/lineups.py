"""What `opponent=` holds: nothing, one player, or a list of them. Each distinct player has a role."""

import os
import types
from collections.abc import Callable, Sequence
from typing import Any, TypeGuard

ROLE = "opponent"


def is_list(opponent: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(opponent, list) or type(opponent) is tuple


def roles(entries: Sequence[object]) -> list[str | None]:
    """A player that is listed more than once is one player, and is named after its first place."""
    firsts = (next(place for place, other in enumerate(entries) if _is_same(other, each)) for each in entries)
    return [None if entries[first] is None else f"{ROLE} {first}" for first in firsts]


def by_role(opponent: Any) -> dict[str, Any]:
    if not is_list(opponent):
        return {} if opponent is None else {ROLE: opponent}
    return {role: entry for role, entry in zip(roles(opponent), opponent, strict=True) if role}


def with_players(opponent: Any, players: dict[str, Any]) -> Any:
    """Gives the same form, with these players in the roles that they name."""
    players = by_role(opponent) | players
    return [role and players[role] for role in roles(opponent)] if is_list(opponent) else players.get(ROLE)


def mapped(opponent: Any, change: Callable[[Any], Any]) -> Any:
    return with_players(opponent, {role: change(player) for role, player in by_role(opponent).items()})


def _is_same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, str | os.PathLike | types.MethodType) and one == other)
