"""A game for several players as a PettingZoo environment. It needs the extra `pettingzoo`."""

import warnings
from collections.abc import Mapping
from typing import Any, Unpack

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces

from vecsim import packing
from vecsim.compiler import headers
from vecsim.envs import cuts, masks, settings
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info, check_seed
from vecsim.envs.rendering import METADATA, Frame, Renderer
from vecsim.envs.single import Action

Observation = Any
ByAgent = dict[str, Any]


class _Table:
    """Both interfaces play one game, with an agent in every seat."""

    is_simultaneous: bool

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
            raise ValueError("all players are agents here; for one against an opponent, use vecsim.envs.Env")
        keywords.setdefault("history_rows", 1024)
        sim = EnvSimulator(game, 1, device=device, array="numpy", autoreset="disabled", **keywords)
        if sim.num_players == 1:
            raise ValueError(f"{sim.spec.name} has one player, so use vecsim.envs.Env")
        if sim.spec.simultaneous != self.is_simultaneous:
            how = "move at once, so use ParallelEnv" if sim.spec.simultaneous else "take turns, so use AECEnv"
            raise ValueError(f"the players of {sim.spec.name} {how}")
        self.simulator = sim
        name = f"vecsim_{sim.spec.name}_v{sim.spec.version - 1}"
        self.metadata = METADATA | {"name": name, "is_parallelizable": self.is_simultaneous}
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self.possible_agents = [f"player_{player}" for player in range(sim.num_players)]
        # Each agent has spaces of its own, as they hold its sampler's seed.
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: sim.spec.action_space for agent in self.possible_agents}  # noqa: C420

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def render(self) -> Frame | None:
        return self._renderer.render_first()

    def close(self) -> None:
        """There is nothing to release but memory."""

    def _new_observation_space(self) -> spaces.Space[Any]:
        return self.simulator.spec.observation_space

    def _parameters_in(self, options: Info | None) -> Info:
        """PettingZoo expects a game that takes no options to ignore them, so such a game only warns."""
        try:
            return settings.parameters_in(self.simulator, _without_probe(options))
        except ValueError as error:
            if self.simulator.header.parameters:
                raise
            warnings.warn(str(error), stacklevel=3)
            return {}

    def _begin(self, seed: int | None, parameters: Info) -> None:
        seed = check_seed(seed)
        self.simulator.parameters.update(parameters)
        self.simulator.begin(seed)
        self.agents = list(self.possible_agents)

    def _require_agents(self) -> None:
        if not self.simulator.has_begun or not self.agents:
            raise gymnasium.error.ResetNeeded("call reset before step")

    def _by_agent(self, values: Any) -> ByAgent:
        return dict(zip(self.possible_agents, values, strict=True))

    def _flags(self) -> tuple[ByAgent, ByAgent]:
        sim, agents = self.simulator, self.possible_agents
        return dict.fromkeys(agents, bool(sim.terminated[0])), dict.fromkeys(agents, bool(sim.truncated[0]))

    def _measures(self) -> Info:
        sim = self.simulator
        return {name: float(values[0]) for name, values in sim.measures_by_env().items() if sim.ended[0]}


class AECEnv(_Table, pettingzoo.AECEnv[str, Observation, Action | None]):  # type: ignore[misc]
    """One game in turns between "player_0", "player_1" and so on, observed as PettingZoo's board games are.

    An illegal move gives -1, and in a zero-sum game the other agent +1. At an episode's end, each agent's
    info has the game's measures.

    Every array that it returns is NumPy's, and is yours: no later call overwrites it.

    Args:
        game: anything that `Simulator` takes, if it has several players who take turns.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N" or "auto".
        **keywords: for the `Simulator`, such as `options` and `max_turns`, but not `opponent`.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    is_simultaneous = False

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        """Starts an episode. Each key of `options` sets that parameter.

        An unknown key raises if the game has parameters. Otherwise it only warns, as PettingZoo expects.
        """
        sim, parameters = self.simulator, self._parameters_in(options)
        self._cut_if_flagged()
        self._begin(seed, parameters)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        first, space = packing.row(sim.boards, 0), sim.spec.observation_space
        parts = ((packing.at(first, path, "boards"), leaf) for path, leaf in packing.leaves(space))
        blanks = (
            np.clip(np.zeros(own.shape), *packing.bounds_of(leaf)).astype(own.dtype) for own, leaf in parts
        )
        blank = packing.nested(space, blanks)
        self._boards = dict.fromkeys(self.agents, blank)
        self._pass_turn()

    def step(self, action: Action | None) -> None:
        """Plays the selected agent's action. Once the episode is over, each agent steps once with None."""
        sim = self.simulator
        self._require_agents()
        self._cut_if_flagged()
        if sim.ended[0]:
            self._was_dead_step(action)
            return
        mover = self.agent_selection
        sim.step(sim.spec.action.batched(action))
        reward = sim.rewards[0].tolist()
        if sim.spec.has_reward_each:
            self.rewards = self._by_agent(reward)
        else:
            self.rewards = {agent: reward if agent == mover else 0 - reward for agent in self.agents}
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        self._pass_turn()

    def observe(self, agent: str) -> Observation:
        """Returns what that agent sees, which off turn is never the mover's observation.

        An agent that waits gets `sim.observe(player)`. If the game gives no such view, the agent gets its own
        last observation, which is blank before its first turn.

        Returns:
            If actions are `Discrete`, a dict of the board as "observation" and an int8 "action_mask"
            (actions,), which is zero off turn; otherwise the board alone. A board of stones, with cells
            from -1 to 1, is (rows, columns, 2) with the agent's own first, unless planes were asked for.
        """
        sim, player = self.simulator, self.possible_agents.index(agent)
        is_waiting = player != sim.players[0]
        # The mover's board may hold secrets.
        board = (
            packing.row(sim.observe(player), 0) if is_waiting and sim.spec.has_views else self._boards[agent]
        )
        if self._has_stones:
            board = np.stack([board > 0, board < 0], axis=-1).astype(board.dtype)
        observation = packing.mapped(np.asarray, sim.observation(board))
        if not sim.num_actions:
            return observation
        may_move = agent == self.agent_selection and not sim.ended[0]
        return masks.Keys().join(observation, (sim.legal[0] & may_move).astype(np.int8))

    @property
    def _has_stones(self) -> bool:
        """Says whether the arrays show stones of -1 and 1, in whichever dtype. Planes have no -1."""
        spec = self.simulator.spec
        own = spec.plain
        are_stones = own.is_signed and own.board.dtype == np.int8 and own.cell_values == range(-1, 2)
        return are_stones and min(spec.board.lows) < 0

    def _deads_step_first(self) -> str:
        """A wrapper that ends the episode, such as TerminateIllegalWrapper, sets the flags and calls this."""
        self._cut_if_flagged()
        return str(super()._deads_step_first())

    def _cut_if_flagged(self) -> None:
        """Records an episode that a wrapper has ended for every agent."""
        sim = self.simulator
        if not sim.has_begun or sim.ended[0]:
            return
        if all(self.terminations[agent] or self.truncations[agent] for agent in self.agents):
            cuts.cut(sim, [True], [any(self.terminations.values())])
            for info in self.infos.values():
                info.update(self._measures())

    def _pass_turn(self) -> None:
        sim = self.simulator
        self.terminations, self.truncations = self._flags()
        self.infos = {agent: self._measures() for agent in self.agents}
        self.agent_selection = self.possible_agents[sim.players[0]]
        self._boards[self.agent_selection] = packing.mapped(np.copy, packing.row(sim.boards, 0))
        self._renderer.update()

    def _new_observation_space(self) -> spaces.Space[Any]:
        sim = self.simulator
        board = (
            spaces.Box(0, 1, (*sim.spec.shape, 2), sim.spec.board.dtype.type)
            if self._has_stones
            else sim.spec.observation_space
        )
        return masks.Keys().space(board, sim.num_actions) if sim.num_actions else board


class ParallelEnv(_Table, pettingzoo.ParallelEnv[str, Observation, Action]):  # type: ignore[misc]
    """One game in which "player_0", "player_1" and so on move at once.

    Each agent observes its own board, in the shape and type of its space. If actions are `Discrete`, its
    info has an int8 "action_mask" (actions,). Every array is NumPy's, and is yours: no later call
    overwrites it.

    `step` needs an action from every agent, and all agents finish together. Options and measures are as in
    `AECEnv`. PettingZoo's `parallel_to_aec` gives the same game an AEC interface.

    Args:
        game: anything that `Simulator` takes, if it is simultaneous.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N" or "auto".
        **keywords: for the `Simulator`, such as `options` and `max_turns`, but not `opponent`.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    is_simultaneous = True

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[ByAgent, ByAgent]:
        """Starts an episode, and returns observations and infos by agent. `options` sets parameters."""
        self._begin(seed, self._parameters_in(options))
        self._renderer.update()
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Action]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Plays every agent's action, and returns observations, rewards, both flags and infos by agent."""
        sim = self.simulator
        self._require_agents()
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict by agent, not {type(actions).__name__}")
        if set(actions) != set(self.agents):
            raise ValueError(f"actions must have the keys {self.agents}, not {list(actions)}")
        space, given = self.action_spaces[self.agents[0]], [actions[agent] for agent in self.possible_agents]
        parts = (
            [[packing.at(each, path, "an action") for each in given]] for path, _ in packing.leaves(space)
        )
        sim.step(packing.nested(space, parts))
        if sim.ended[0]:
            self.agents = []
        self._renderer.update()
        return self._observations(), self._by_agent(sim.rewards[0].tolist()), *self._flags(), self._infos()

    def _observations(self) -> ByAgent:
        sim = self.simulator
        boards = (packing.row(sim.boards, (0, player)) for player in range(sim.num_players))
        return self._by_agent(packing.mapped(np.asarray, sim.observation(board)) for board in boards)

    def _infos(self) -> ByAgent:
        sim, measures = self.simulator, self._measures()
        if not sim.num_actions:
            return {agent: dict(measures) for agent in self.possible_agents}
        return self._by_agent({"action_mask": mask.astype(np.int8), **measures} for mask in sim.legal[0])


def _without_probe(options: Info | None) -> Info:
    """PettingZoo's own tests pass {"options": 1}, only to see that the argument exists."""
    return {name: value for name, value in (options or {}).items() if name != "options"}
