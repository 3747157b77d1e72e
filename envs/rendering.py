"""Draws the games in gymnasium's render modes."""

import functools
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.backends import devices
from vecsim.envs.common import EnvSimulator
from vecsim.game import Game
from vecsim.rendering import scenes
from vecsim.rendering.pictures import Painter
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text, wants_colour

Frame = str | NDArray[np.uint8]

METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 8}


class Renderer:
    """Draws a simulator's games in one mode. It reads `metadata` at each frame, as users change the rate."""

    def __init__(self, sim: EnvSimulator, mode: str | None, metadata: Mapping[str, Any]) -> None:
        self._sim, self._mode, self._metadata = sim, mode, metadata
        if mode is not None:
            checks.one_of("render_mode", mode, METADATA["render_modes"])
            style = Style(sim)
            self._draw: Callable[..., Frame] = (
                Painter(style).paint if mode == "rgb_array" else functools.partial(as_text, style)
            )

    def render(self, envs: Iterable[int]) -> tuple[Frame, ...] | None:
        """Returns a frame for each of those environments. The mode "human" prints them instead."""
        sim = self._sim
        if sim.spec.views:
            return self._frames(envs, by_env=True)
        return self._frames(env // sim.envs_per_game for env in envs)

    def render_first(self) -> Frame | None:
        """Draws the first game, with all its views."""
        frames = self._frames([0])
        return frames[0] if frames else None

    def update(self) -> None:
        """Each reset and step calls this, since in the mode "human" they render by themselves."""
        if self._mode == "human":
            self._frames(range(self._sim.num_games))

    @functools.cached_property
    def _own_drawing(self) -> Callable[[Game, int], Frame] | None:
        if self._mode == "rgb_array":
            return scenes.artist(self._sim)
        return scenes.writer(self._sim) if self._mode else None

    def _frames(self, rows: Iterable[int], by_env: bool = False) -> tuple[Frame, ...] | None:
        """Draws those games, or with `by_env`, those players' views."""
        if self._mode is None:
            return None
        sim = self._sim
        frames: list[Frame]
        viewers = np.arange(sim.num_envs) % sim.num_players if by_env else devices.on_host(sim.players)
        if draw := self._own_drawing:
            rows = [row % len(viewers) for row in rows]
            games = sim.instances([row // sim.envs_per_game if by_env else row for row in rows])
            frames = list(map(draw, games, viewers[rows]))
        else:
            boards = np.concatenate(sim.own_boards()) if by_env else sim.own_boards()
            colours = {"coloured": wants_colour()} if self._mode == "human" else {}
            frames = [self._draw(boards[row], viewers[row], **colours) for row in rows]
        if self._mode != "human":
            return tuple(frames)
        print(*frames, sep="\n", flush=True)
        if sys.stdout.isatty():
            time.sleep(1 / self._metadata["render_fps"])
        return None
