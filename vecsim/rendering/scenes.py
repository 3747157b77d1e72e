"""What a game in Python draws of itself."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.simulator import Simulator
from vecsim.game import Game

Writer = Callable[[Game], str]


def renders(sim: Simulator, kind: type) -> bool:
    """Says whether its `render` gives that kind, `str` or `np.ndarray`."""
    return sim.header.has_method("render") and isinstance(_frame(sim.instances([0])[0]), kind)


def writer(sim: Simulator) -> Writer | None:
    """Returns what writes a game's own text, if it has any. `__str__` serves where `render` gives none."""
    if renders(sim, str):
        return _rendered_text
    return _as_lines if sim.header.has_method("__str__") else None


def picture_of(game: Game) -> NDArray[np.uint8]:
    if not isinstance(picture := _frame(game), np.ndarray):
        raise TypeError(f"{type(game).__name__}.render must always return a picture, if it ever does")
    return picture


def _rendered_text(game: Game) -> str:
    if not isinstance(text := _frame(game), str):
        raise TypeError(f"{type(game).__name__}.render must always return a string, if it ever does")
    return _as_lines(text)


def _as_lines(shown: object) -> str:
    return str(shown).removesuffix("\n") + "\n"


def _frame(game: Any) -> object:
    frame = game.render()
    if isinstance(frame, np.ndarray):
        if frame.dtype == np.uint8 and frame.ndim == 3 and frame.shape[2] == 3:
            return frame
        found = f"{frame.dtype} of shape {frame.shape}"
    elif isinstance(frame, str):
        return frame
    else:
        found = type(frame).__name__
    raise TypeError(
        f"{type(game).__name__}.render must return a string, or a uint8 array of shape "
        f"(height, width, 3), not {found}"
    )
