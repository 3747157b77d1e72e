"""Finds the others' moves that the person may not know, such as a card that is laid face down."""

import contextlib
from collections.abc import Hashable, Mapping

import numpy as np

from vecsim.terminal.moves import Action
from vecsim.terminal.table import Table
from vecsim.terminal.view import View

_MOST_TRIALS = 32  # of other actions, the nearest in number first


def concealed(table: Table, view: View, actions: Mapping[int, Action], earlier: set[int]) -> set[int]:
    """Gives the movers whose action leaves the person seeing the same as another would. It plays no move.

    A forced move cannot be compared, so it is as secret as its player's last, which `earlier` tells.
    """
    others = [player for player in actions if player != table.seat]
    if not (table.sim.spec.hidden_information and others):
        return set()

    def outcome(changed: Mapping[int, Action]) -> Hashable:
        with contextlib.suppress(Exception), table.trying({**actions, **changed}):
            if not table.is_over:
                return view.glimpse()
        return object()  # No secret outlasts the game. If the real move raises, playing it will say so.

    def is_secret(player: int) -> bool:
        if not (alternatives := _alternatives(table, player, actions[player])):
            return player in earlier
        return any(outcome({player: other}) == real for other in alternatives)

    real = outcome({})
    return set(filter(is_secret, others))


def _alternatives(table: Table, player: int, action: Action) -> list[Action]:
    spec = table.sim.spec
    if spec.actions:
        numbers = sorted(table.moves.choices(player), key=lambda number: abs(number - int(action)))
        found = [np.array(number) for number in numbers]
    else:  # One value at a time goes to either end of its range.
        ends = np.nan_to_num([spec.action.low, spec.action.high], posinf=1, neginf=-1).astype(action.dtype)
        places = np.arange(action.size).reshape(action.shape)
        found = [
            np.where(places == place, end, action) for place in places.flat[:_MOST_TRIALS] for end in ends
        ]
    return [other for other in found if not np.array_equal(other, action)][:_MOST_TRIALS]
