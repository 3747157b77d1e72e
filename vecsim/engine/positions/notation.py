"""Actions as text, which may depend on the position. kernels/entries/notation.cpp asks a header for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.engine.batch import Batch
from vecsim.engine.positions import states
from vecsim.kernels import abi

_TEXT_BYTES = 32
_MOST_LISTED = 400  # choices, in a message


_Naming = abi.job("rows", "actions", "texts")


def fixed_names(batch: Batch) -> Sequence[object]:
    """A game with no `action_text` names its actions by its hint, or else by their numbers."""
    names, actions = batch.config.game.hints.get("action_names", []), batch.spec.actions
    first = batch.spec.action.first
    return names if len(names) == actions else range(first, first + actions)


def texts_of(batch: Batch, given: ArrayLike) -> list[str]:
    legal, rows = _masks(batch)
    checks.one_per_game("actions", actions := devices.on_host(given), len(legal))
    if actions.dtype.kind not in "iu":
        raise TypeError(f"actions must be integers, not {actions.dtype}")
    own = actions[rows].astype(np.int64) - batch.spec.action.first
    if len(wrong := rows[(own < 0) | (own >= legal.shape[1]) | ~legal[rows, own % legal.shape[1]]]):
        raise ValueError(f"action {actions[wrong[0]]} is not legal in game {wrong[0]}, so it has no text")
    texts = dict(zip(rows.tolist(), _texts(batch, rows, own), strict=True))
    return [texts.get(row, "") for row in range(len(legal))]


def actions_of(batch: Batch, moves: Sequence[str]) -> NDArray[np.int32]:
    count, typed = batch.games.count, np.array(moves, object)
    if typed.shape != (count,) or not all(isinstance(move, str) for move in typed):
        raise TypeError(f"moves must be a list with a str for each of the {count:,} games")
    actions = np.zeros(count, np.int32)
    for row, own in enumerate(choices(batch)):
        if own:
            actions[row] = find(typed[row], own, f" in game {row}")
    return actions


def choices(batch: Batch) -> list[dict[int, str]]:
    """Returns the text of each game's legal actions. A finished game has none."""
    legal, playing = _masks(batch)
    places, actions = legal[playing].nonzero()
    found: list[dict[int, str]] = [{} for _ in legal]
    rows = playing[places]
    for row, action, text in zip(rows.tolist(), actions.tolist(), _texts(batch, rows, actions), strict=True):
        found[row][action + batch.spec.action.first] = text
    return found


def find(typed: str, among: dict[int, str], where: str = "") -> int:
    move = plain(typed)
    if (action := next((action for action, text in among.items() if plain(text) == move), None)) is None:
        texts = list(dict.fromkeys(among.values()))
        listed = (", " if any(" " in text for text in texts) else " ").join(texts[:_MOST_LISTED])
        more = " ..." * (len(texts) > _MOST_LISTED)
        raise ValueError(f"{typed.strip()!r} is not a legal move{where}; choose from {listed}{more}")
    return action


def plain(move: str) -> str:
    return "".join(move.lower().split())


def _masks(batch: Batch) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Returns the masks, and the rows of the games that go on."""
    if not batch.spec.actions or batch.spec.views:
        raise ValueError(f"only a Discrete action of one player has a text, and {batch.spec.name} has none")
    fields = batch.games.read()
    is_over = fields["ending"] | fields.get("early_end", 0)
    return batch.backend.to_host(batch.buffers.on_device["legal"]), np.flatnonzero(is_over == 0)


def _texts(batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> list[str]:
    pairs = list(zip(rows.tolist(), actions.tolist(), strict=True))
    texts = [""] * len(pairs)
    if batch.config.game.has_method("action_text"):
        each = np.unique(rows).tolist()
        games: dict[int, Any] = dict(zip(each, states.instances(batch, each), strict=True))
        texts = [str(games[row].action_text(action + batch.spec.action.first)) for row, action in pairs]
    elif batch.config.game.has_notation:
        backend = batch.backend
        written = backend.zeros(_TEXT_BYTES * len(pairs))
        both = backend.to_device(np.stack([rows, actions]))
        arrays = {"rows": both[0], "actions": both[1], "texts": written}
        batch.parameters.upload()
        job = _Naming(count=len(pairs), **{name: backend.address(array) for name, array in arrays.items()})
        batch.games.launch("notation", job)
        texts = [text.decode(errors="replace") for text in backend.to_host(written).view(f"S{_TEXT_BYTES}")]
    names = fixed_names(batch)
    return [text or str(names[action]) for text, (_, action) in zip(texts, pairs, strict=True)]
