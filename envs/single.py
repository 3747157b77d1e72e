"""One game as a gymnasium Env."""

import inspect
from types import FrameType
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim.compiler import headers
from vecsim.envs.common import EnvKeywords, EnvSimulator, Info, check_seed, max_turns_for
from vecsim.envs.rendering import METADATA, Frame, Renderer

Board = NDArray[np.int8]
Action = int | np.integer[Any]


class Env(gymnasium.Env[Board, Action]):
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
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        self.metadata = dict(METADATA)  # SyncVectorEnv writes its mode into it
        if (outer_limit := _limit_given_to_make(inspect.currentframe())) is not None:
            own_limit = keywords.get("max_turns") if max_episode_steps is None else max_episode_steps
            max_episode_steps = min(max_turns_for(n) for n in (outer_limit, own_limit) if n is not None)
        keywords.setdefault("history_rows", 1024)  # these are made by the hundred
        self.simulator = sim = EnvSimulator(
            game,
            1,
            device=device,
            array="numpy",
            autoreset="disabled",
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        self.observation_space, self.action_space = sim.spec.observation_space, sim.spec.action_space
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self._flags = (False, False)
        super().reset(seed=sim.first_seed)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Board, Info]:
        super().reset(seed=check_seed(seed))
        self.simulator.configure(options or {})
        self.simulator.begin(seed, self)
        self._flags = (False, False)
        self._renderer.update()
        return self.simulator.boards[0].copy(), self._info()

    def step(self, action: Action) -> tuple[Board, float, bool, bool, Info]:
        """After the episode's end, a step changes nothing and repeats the flags."""
        sim = self.simulator
        sim.require_begun()
        sim.step([action])
        if sim.ended[0]:
            self._flags = bool(sim.terminated[0]), bool(sim.truncated[0])
        self._renderer.update()
        return sim.boards[0].copy(), float(sim.rewards[0]), *self._flags, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that MaskablePPO asks for."""
        return np.array(self.simulator.legal[0])

    def render(self) -> Frame | None:
        return self._renderer.render_first()

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Where the `set_attr` of gymnasium's own vector environments arrives."""
        if self.simulator.is_setting(name):
            self.simulator.configure({name: value})
        return super().set_wrapper_attr(name, value, force=force)

    def _info(self) -> Info:
        sim = self.simulator
        info = {"action_mask": sim.legal[0].astype(np.int8)}
        return info | {"player": sim.players[0]} if sim.num_players == 2 else info


def _limit_given_to_make(constructor: FrameType | None) -> int | None:
    """The `max_episode_steps` of `gymnasium.make`, if that called the constructor.

    `make` keeps it for a TimeLimit wrapper, and has no way to tell the environment. Yet the kernel must know
    it, to drop the game's own limit and to record the episodes that it cuts.
    """
    caller = constructor.f_back if constructor else None
    if caller is None or caller.f_code is not gymnasium.make.__code__:
        return None
    limit: int | None = caller.f_locals.get("max_episode_steps")
    return getattr(caller.f_locals.get("env_spec"), "max_episode_steps", None) if limit is None else limit
