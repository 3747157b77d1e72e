"""What a person types for an action, and reads of one."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.positions import coordinates
from vecsim.engine.positions.notation import Choices, Notation, plain
from vecsim.engine.simulator import Simulator
from vecsim.rendering import scenes
from vecsim.rendering.style import Style

Action = NDArray[Any]  # one player's, with the parts of a Dict or a Tuple end to end

_MOST_NAMED = 8


def guessed_coordinates(sim: Simulator, style: Style) -> str | None:
    """A game that declares none gets them if it is drawn as a grid, and its bare numbers fit that."""
    if declared := coordinates.kind_of(sim.header):
        return declared
    rows, columns = style.shape
    is_named = sim.header.has_notation or len(sim.header.hints.get("action_names", ())) == sim.num_actions
    if rows == 1 or style.kind != "cells" or is_named or _writes_itself(sim):
        return None
    if sim.num_actions - rows * columns in (0, 1):
        return "cells"
    return "columns" if sim.num_actions == columns else None


def _writes_itself(sim: Simulator) -> bool:
    return scenes.writer(sim, is_private=sim.spec.hidden_information) is not None


class Moves:
    """It serves one position. `Discrete` actions are in the game's notation, and the others are numbers."""

    def __init__(self, sim: Simulator, kind: str | None) -> None:
        self._space, self._is_shared = sim.spec.action, not sim.spec.views
        self._notation = Notation(sim.batch, kind) if sim.num_actions else None
        self._is_fixed = not sim.header.has_notation

    def choices(self, player: int) -> Choices:
        return self._notation.choices[self._place(player)] if self._notation else {}

    def read(self, typed: str, player: int) -> Action:
        if not self._notation:
            return self._numbers(typed)
        return np.array(self._notation.find(typed, self._place(player)))

    def expanded(self, typed: str, player: int) -> str:
        """Where all the legal moves are words, a first letter that only one has stands for that word."""
        texts = set(self.choices(player).values())
        begun = [text for text in texts if text[:1].lower() == plain(typed)]
        are_words = all(text.isalpha() for text in texts) and any(len(text) > 2 for text in texts)
        return begun[0] if are_words and len(begun) == 1 else typed

    def written(self, action: Action, player: int) -> tuple[str, bool]:
        """Gives the text, and whether that reads back as the same action."""
        if not self._notation:
            return " ".join(map(str, np.ravel(action).astype(self._space.dtype))), self._is_within(action)
        if (text := self.choices(player).get(int(action))) is None:
            return f"the illegal action {int(action)}", False
        return text, self._notation.readings(text, self._place(player)) == [action]

    def description(self, player: int) -> str:
        """Says briefly what to type."""
        if not self._notation:
            space = self._space
            ranges = [
                f"{low:g} to {high:g}" for low, high in zip(space.low.flat, space.high.flat, strict=True)
            ]
            kind = ("number" if space.is_box else "integer") + "s" * (len(ranges) > 1)
            return f"{len(ranges)} {kind}: {ranges[0] if len(set(ranges)) == 1 else ', '.join(ranges)}"
        if not self._is_fixed:
            return f"such as {next(iter(self.choices(player).values()), 'those that help lists')}"
        names = self._notation.names
        if len(names) > _MOST_NAMED:
            return f"{names[0]}, {names[1]} ... {names[-1]}"
        return ", ".join(map(str, names))

    def offer(self, player: int) -> str:
        """Lists the legal moves, if they are few and their names change with the position."""
        texts = dict.fromkeys(self.choices(player).values())
        return "" if self._is_fixed or len(texts) > _MOST_NAMED else ", ".join(texts)

    def _place(self, player: int) -> int:
        return 0 if self._is_shared else player

    def _is_within(self, numbers: Action) -> bool:
        return bool(((self._space.low <= numbers) & (numbers <= self._space.high)).all())

    def _numbers(self, typed: str) -> Action:
        with contextlib.suppress(ValueError, ArithmeticError), np.errstate(over="raise"):
            words = typed.replace(",", " ").strip().strip("[]()").split()
            if self._is_within(numbers := np.array(words, self._space.dtype).reshape(self._space.shape)):
                return numbers
        raise ValueError(f"{typed.strip()!r} is not a legal move; type {self.description(0)}")
