"""What a game in Python draws of itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.simulator import Simulator
from vecsim.game import Game


def renders(sim: Simulator, kind: type) -> bool:
    """Whether it draws that kind, `str` or `np.ndarray`. If not, the usual drawing is used."""
    game = sim.header.instance
    if kind is str and game and _has_str(game):
        return True
    return hasattr(game, "render") and isinstance(_frame(sim.instances([0])[0]), kind)


def text_of(game: Game) -> str:
    """`__str__` serves a game whose `render` gives no text."""
    text = _frame(game) if hasattr(game, "render") else None
    if not isinstance(text, str):
        if not _has_str(game):
            raise TypeError(f"{type(game).__name__}.render must always return a string, if it ever does")
        text = str(game)
    return text.removesuffix("\n") + "\n"


def picture_of(game: Game) -> NDArray[np.uint8]:
    if not isinstance(picture := _frame(game), np.ndarray):
        raise TypeError(f"{type(game).__name__}.render must always return a picture, if it ever does")
    return picture


def _has_str(game: Game) -> bool:
    return type(game).__str__ is not object.__str__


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
