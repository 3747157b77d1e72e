"""What a game in Python draws of itself."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.simulator import Simulator
from vecsim.game import Game

# Each takes a game and the player who looks.
Writer = Callable[[Game, int], str]
Artist = Callable[[Game, int], NDArray[np.uint8]]


def writer(sim: Simulator, *, is_private: bool = False) -> Writer | None:
    """Returns what writes a game's own text, if it has any. `__str__` serves where `render` gives none.

    With `is_private` only `render(player)` will do, as the others may show the whole state.
    """
    if render := _renderer(sim, str, is_private):
        return lambda game, player: _as_lines(render(game, player))
    return (lambda game, _: _as_lines(game)) if sim.header.has_method("__str__") and not is_private else None


def artist(sim: Simulator) -> Artist | None:
    """Returns what draws a game's own picture, if it has any."""
    return _renderer(sim, np.ndarray)


def _renderer(sim: Simulator, kind: type, is_private: bool = False) -> Callable[[Game, int], Any] | None:
    """Where the player is optional, `render` may give one kind with a player and the other without."""
    if not sim.header.has_method("render"):
        return None
    (sample,) = sim.instances([0])
    for call in _calls(sample, is_private):
        if isinstance(_checked(sample, call(sample, 0)), kind):
            break
    else:
        return None

    def render(game: Game, player: int) -> Any:
        if not isinstance(frame := _checked(game, call(game, int(player))), kind):
            wanted = "string" if kind is str else "picture"
            raise TypeError(f"{type(game).__name__}.render must always return a {wanted}, if it ever does")
        return frame

    return render


def _calls(sample: Any, is_private: bool) -> list[Callable[[Any, int], object]]:
    """An optional parameter with another name than `player`, such as `mode`, keeps its default."""
    parameters = inspect.signature(sample.render).parameters
    named = [each for each in parameters.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    needs_player = any(each.default is each.empty for each in named)
    calls: list[Callable[[Any, int], object]] = []
    if "player" in parameters and parameters["player"].kind != inspect.Parameter.POSITIONAL_ONLY:
        calls.append(lambda game, player: game.render(player=player))
    elif needs_player:
        calls.append(lambda game, player: game.render(player))
    return calls if needs_player or is_private else [*calls, lambda game, _: game.render()]


def _as_lines(shown: object) -> str:
    return str(shown).removesuffix("\n") + "\n"


def _checked(game: Game, frame: object) -> object:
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
