"""One game as a gymnasium Env."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim.compiler import headers
from vecsim.envs.common import METADATA, EnvSimulator, renderer

Board = NDArray[np.int8]


class Env(gymnasium.Env[Board, Any]):
    """One game, by default on the CPU. With `first_game=i` it plays row i of a `VectorEnv` of the same seed.

    Further keywords go to the `Simulator`, which is `self.simulator`.
    """

    metadata = METADATA

    def __init__(
        self,
        game: headers.Source,
        *,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        device: str = "cpu",
        **keywords: Any,
    ) -> None:
        self.metadata = dict(METADATA)  # SyncVectorEnv writes its mode into it
        if max_episode_steps is not None:
            keywords["max_turns"] = max_episode_steps
        keywords.setdefault("history_rows", 1024)  # these are made by the hundred
        self.simulator = EnvSimulator(game, 1, device=device, array="numpy", autoreset="disabled", **keywords)
        self.observation_space = self.simulator.observation_space()
        self.action_space = gymnasium.spaces.Discrete(self.simulator.num_actions)
        self._flags = (False, False)
        self.render_mode, self._draw = render_mode, renderer(self.simulator, render_mode)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Board, dict[str, Any]]:
        super().reset(seed=seed)
        self.simulator.begin(seed, self.np_random)
        self._flags = (False, False)
        return self.simulator.boards[0].copy(), self._info()

    def step(self, action: Any) -> tuple[Board, float, bool, bool, dict[str, Any]]:
        """After the episode's end, a step changes nothing and repeats the flags."""
        sim = self.simulator
        if not sim.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")
        sim.step([action])
        if sim.ended[0]:
            self._flags = bool(sim.terminated[0]), bool(sim.truncated[0])
        return sim.boards[0].copy(), float(sim.rewards[0]), *self._flags, self._info()

    def render(self) -> Any:
        return self._draw(self.simulator.boards[0], self.simulator.players[0]) if self._draw else None

    def _info(self) -> dict[str, Any]:
        sim = self.simulator
        info = {"action_mask": sim.legal[0].astype(np.int8)}
        return info | {"player": sim.players[0]} if sim.num_players == 2 else info
