"""Actions as text, which may depend on the position.

A text comes from the game's `action_text`, or else its `action_names`, its coordinates, or the action's
number. Where players move at once, a game's text has all their moves, as in `left, right, rest`.

Reading ignores case and spaces. An action's number is read too, unless a legal move's text has digits that
are no coordinates. Of two actions with the same text, the first is meant.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.engine.batch import Batch
from vecsim.engine.positions import algebraic, coordinates, states
from vecsim.kernels import abi

_TEXT_BYTES = 32
_MOST_LISTED = 400  # choices, in a message
_BETWEEN_PLAYERS = ", "

_Naming = abi.job("rows", "actions", "texts")  # of kernels/entries/notation.cpp

Choices = dict[int, str]  # the text of each legal action


def texts_of(batch: Batch, given: ArrayLike) -> list[str]:
    return Notation(batch).texts_of(given)


def actions_of(batch: Batch, moves: Sequence[str]) -> NDArray[np.int32]:
    return Notation(batch).actions_of(moves)


def plain(move: str) -> str:
    """Text from a web page or a file may have wide letters, or marks that do not show."""
    usual = move if move.isascii() else unicodedata.normalize("NFKC", move)
    return "".join(filter(str.isprintable, "".join(usual.lower().split())))


class Notation:
    """It serves only until the games move. `kind` gives coordinates to a game that declares none.

    A place is one game, or where players move at once, one player of a game.
    """

    def __init__(self, batch: Batch, kind: str | None = None) -> None:
        if not batch.spec.actions:
            raise ValueError(f"only a Discrete action has a text, and {batch.spec.name} has none")
        self._batch, self._spec, self._game = batch, batch.spec, batch.config.game
        self._kind = coordinates.kind_of(self._game) or kind
        self._views, self._first = math.prod(self._spec.views), self._spec.action.first

    @functools.cached_property
    def names(self) -> Sequence[object]:
        """Without `action_text`, a game has its `action_names`, or coordinates, or else numbers."""
        if len(names := self._game.hints.get("action_names", ())) == self._spec.actions:
            return names
        return self._on_board or range(self._first, self._first + self._spec.actions)

    def texts_of(self, given: ArrayLike) -> list[str]:
        legal, places = self._masks
        actions, shape = devices.on_host(given), (self._batch.games.count, *self._spec.views)
        if not self._spec.views:
            checks.one_per_game("actions", actions, len(legal))
        elif actions.shape != shape:
            raise ValueError(f"actions must have shape {shape}, one for each player, not {actions.shape}")
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {actions.dtype}")
        own = actions.ravel()[places].astype(np.int64) - self._first
        if len(wrong := places[(own < 0) | (own >= legal.shape[1]) | ~legal[places, own % legal.shape[1]]]):
            action = actions.flat[wrong[0]]
            raise ValueError(f"action {action} is not legal{self._where(wrong[0])}, so it has no text")
        texts: list[list[str]] = [[] for _ in range(shape[0])]
        for place, text in zip(places.tolist(), self._texts(places, own), strict=True):
            texts[place // self._views].append(text)
        return list(map(_BETWEEN_PLAYERS.join, texts))

    def actions_of(self, moves: Sequence[str]) -> NDArray[np.int32]:
        count, typed = self._batch.games.count, np.array(moves, object)
        if typed.shape != (count,) or not all(isinstance(move, str) for move in typed):
            raise TypeError(f"moves must be a list with a str for each of the {count:,} games")
        actions = np.zeros((count, *self._spec.views), np.int32)
        for place in (place for place, own in enumerate(self.choices) if own):
            row, view = divmod(place, self._views)
            move = self._parts(typed[row], row)[view] if self._spec.views else typed[row]
            actions.flat[place] = self.find(move, place, self._where(place))
        return actions

    @functools.cached_property
    def choices(self) -> list[Choices]:
        """Has them for each place. A finished game has none."""
        legal, playing = self._masks
        indices, actions = legal[playing].nonzero()
        found: list[Choices] = [{} for _ in legal]
        places = playing[indices]
        texts = self._texts(places, actions)
        for place, action, text in zip(places.tolist(), actions.tolist(), texts, strict=True):
            found[place][action + self._first] = text
        return found

    def find(self, typed: str, place: int, where: str = "") -> int:
        if len(found := self.readings(typed, place)) == 1:
            return found[0]
        among = self.choices[place]
        texts = list(dict.fromkeys(among[action] for action in found or among))
        listed = (", " if any(" " in text for text in texts) else " ").join(texts[:_MOST_LISTED])
        more = " ..." * (len(texts) > _MOST_LISTED)
        fault = "could be several moves" if found else "is not a legal move"
        raise ValueError(f"{typed.strip()!r} {fault}{where}; choose from {listed}{more}")

    def readings(self, typed: str, place: int) -> list[int]:
        """Gives the legal actions that the text could mean."""
        among, move = self.choices[place], plain(typed)
        found = [action for action, text in among.items() if plain(text) == move][:1]
        if self._kind == "squares" and (not found or algebraic.is_mistakable(typed)):
            return algebraic.readings(typed, among, self._fens[place // self._views]) or found
        if found or not re.fullmatch(r"-?[0-9]{1,10}", typed.strip()):
            return found
        # Beside texts such as `raise 10`, a number is more likely a slip than an action's number.
        is_clear = not any(map(str.isdigit, "".join(among.values())))
        is_clear |= self.names is self._on_board and not self._game.has_notation
        return [int(typed)] if is_clear and int(typed) in among else []

    @functools.cached_property
    def _on_board(self) -> list[str]:
        return coordinates.names(self._kind, self._spec.plain.shape, self._spec.actions) if self._kind else []

    @functools.cached_property
    def _fens(self) -> NDArray[Any]:
        return states.read(self._batch)["fen"]

    @functools.cached_property
    def _masks(self) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Has a mask for each place, and the places of the games that go on."""
        batch, fields = self._batch, self._batch.games.read()
        is_over = np.repeat(fields["ending"] | fields.get("early_end", 0), self._views)
        legal = batch.backend.to_host(batch.buffers.on_device["legal"])
        return legal.reshape(len(is_over), -1), np.flatnonzero(is_over == 0)

    def _where(self, place: int) -> str:
        row, view = divmod(place, self._views)
        return f" for player {view}" * bool(self._spec.views) + f" in game {row}"

    def _parts(self, move: str, row: int) -> list[str]:
        for parts in (move.split(_BETWEEN_PLAYERS), move.split(","), move.split()):
            if len(parts) == self._views:
                return parts
        raise ValueError(
            f"game {row} needs a move for each of {self._views} players, with commas between, not {move!r}"
        )

    def _texts(self, places: NDArray[np.int64], actions: NDArray[np.int64]) -> list[str]:
        batch, rows = self._batch, places // self._views
        pairs = list(zip(rows.tolist(), actions.tolist(), strict=True))
        texts = [""] * len(pairs)
        if self._game.has_method("action_text"):
            each = np.unique(rows).tolist()
            games: dict[int, Any] = dict(zip(each, states.instances(batch, each), strict=True))
            texts = [str(games[row].action_text(action + self._first)) for row, action in pairs]
        elif self._game.has_notation:
            backend = batch.backend
            written = backend.zeros(_TEXT_BYTES * len(pairs))
            both = backend.to_device(np.stack([rows, actions]))
            arrays = {"rows": both[0], "actions": both[1], "texts": written}
            batch.parameters.upload()
            addresses = {name: backend.address(array) for name, array in arrays.items()}
            batch.games.launch("notation", _Naming(count=len(pairs), **addresses))
            found = backend.to_host(written).view(f"S{_TEXT_BYTES}")
            texts = [text.decode(errors="replace") for text in found]
        return [text or str(self.names[action]) for text, (_, action) in zip(texts, pairs, strict=True)]
