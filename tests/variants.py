"""What can be compiled into a simulator, on three small games. The real ones would take far longer."""

import itertools

import pytest
from helpers import CATCH, HEADERS, slow_if

from vecsim.engine.settings import AUTORESET_MODES
from vecsim.engine.sinks import EpisodeFlags, Statistics

_GAMES = {
    "catch": {"game": CATCH},
    "recall": {"game": HEADERS / "recall.h"},
    "coins": {"game": HEADERS / "coins.h", "opponent": "random"},
}
_REPORTS = {
    "usual": {},
    "flags": {"sinks": (Statistics(), EpisodeFlags())},
    "actions": {"keep_actions": 5},
}


def _variants(is_quick):
    for (i, game), (j, mode), (k, reports) in itertools.product(
        *map(enumerate, (_GAMES, AUTORESET_MODES, _REPORTS))
    ):
        arguments = _GAMES[game] | {"autoreset": mode} | _REPORTS[reports]
        yield pytest.param(arguments, id=f"{game}-{mode}-{reports}", marks=slow_if(not is_quick(i, j, k)))


# Each is a simulator's arguments. The quick ones form a Latin square: every two choices meet in one of them.
VARIANTS = list(_variants(lambda i, j, k: (i + j) % 3 == k))
# For tests that need further builds. Only the square's diagonal is quick, which has each choice once.
COSTLY_VARIANTS = list(_variants(lambda i, j, k: i == j and (i + j) % 3 == k))
