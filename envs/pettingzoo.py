"""A game for two as a PettingZoo AEC environment. It needs the extra `pettingzoo`."""

from typing import Any, Unpack

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from vecsim.compiler import headers
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info
from vecsim.envs.rendering import METADATA, Frame, Renderer
from vecsim.envs.single import Action

Observation = dict[str, NDArray[np.int8]]


class AECEnv(pettingzoo.AECEnv[str, Observation, Action | None]):  # type: ignore[misc]
    """One game between "player_0" and "player_1", observed as in PettingZoo's own board games.

    Further keywords go to the `Simulator`, which is `self.simulator`.
    """

    def __init__(
        self,
        game: headers.Source,
        *,
        render_mode: str | None = None,
        device: str = "cpu",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        super().__init__()
        if keywords.get("opponent") is not None:
            raise ValueError("both players are agents here; for one against an opponent, use vecsim.envs.Env")
        keywords.setdefault("history_rows", 1024)
        sim = EnvSimulator(game, 1, device=device, array="numpy", autoreset="disabled", **keywords)
        if sim.num_players != 2:
            raise ValueError(f"{sim.spec.name} has one player, so use vecsim.envs.Env")
        self.simulator = sim
        name = f"vecsim_{sim.spec.name}_v{sim.spec.version - 1}"
        self.metadata = METADATA | {"name": name, "is_parallelizable": False}
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self.possible_agents = ["player_0", "player_1"]
        self._has_stones = sim.cell_values == range(-1, 2)
        # Each agent has spaces of its own, as they hold its sampler's seed.
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: sim.spec.action_space for agent in self.possible_agents}  # noqa: C420

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        sim = self.simulator
        # PettingZoo's api_test passes {"options": 1}, only to see that the argument exists.
        sim.configure({name: value for name, value in (options or {}).items() if name != "options"})
        sim.begin(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Info] = {agent: {} for agent in self.agents}
        blank = np.zeros_like(sim.boards[0]).clip(sim.cell_values[0], sim.cell_values[-1])
        self._boards = dict.fromkeys(self.agents, blank)
        self._pass_turn()

    def step(self, action: Action | None) -> None:
        sim = self.simulator
        if not sim.has_begun or not self.agents:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if sim.ended[0]:
            self._was_dead_step(action)
            return
        mover = self.agent_selection
        sim.step([action])
        reward = float(sim.rewards[0])
        self.rewards = {agent: reward if agent == mover else 0 - reward for agent in self.agents}
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, bool(sim.terminated[0]))
        self.truncations = dict.fromkeys(self.agents, bool(sim.truncated[0]))
        self._pass_turn()

    def observe(self, agent: str) -> Observation:
        """The mover's board may hold secrets, so the other gets its own view, or else its own last board."""
        sim, player = self.simulator, self.possible_agents.index(agent)
        is_waiting = player != sim.players[0]
        board = sim.observe(player)[0] if is_waiting and sim.spec.has_views else self._boards[agent]
        may_move = agent == self.agent_selection and not sim.ended[0]
        return {
            "observation": (np.stack([board > 0, board < 0], axis=-1) if self._has_stones else board).astype(
                np.int8
            ),
            "action_mask": (sim.legal[0] & may_move).astype(np.int8),
        }

    def render(self) -> Frame | None:
        return self._renderer.render_first()

    def close(self) -> None:
        """There is nothing to release but memory."""

    def _pass_turn(self) -> None:
        sim = self.simulator
        self.agent_selection = self.possible_agents[sim.players[0]]
        self._boards[self.agent_selection] = sim.boards[0].copy()
        self._renderer.update()

    def _new_observation_space(self) -> spaces.Dict:
        sim = self.simulator
        planes = spaces.Box(0, 1, (*sim.spec.shape, 2), np.int8)
        return spaces.Dict(
            observation=planes if self._has_stones else sim.spec.observation_space,
            action_mask=spaces.Box(0, 1, (sim.num_actions,), np.int8),
        )
