"""A batch of games as a gymnasium VectorEnv."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode

from vecsim import packing
from vecsim.arrays import Array, ArrayLike
from vecsim.compiler import headers
from vecsim.envs import masks, settings
from vecsim.envs.common import Batched, EnvKeywords, Info, LimitInSpec, check_seed, mode_of
from vecsim.envs.placement import VectorSimulator
from vecsim.envs.rendering import METADATA, Frame, Renderer

Observations = Any  # an array, or with `mask_in_observation` a dict of two


class VectorEnv(LimitInSpec, Batched[Observations, ArrayLike]):
    """Many games behind gymnasium's vector interface, with the legal actions in `info["action_mask"]`.

    A game for several is self-play unless it has an `opponent`, and `info["player"]` says who moves next.
    If the players move at once, each is an environment: player p of game g is row g * players + p. If they
    take turns and have a reward each, `info["rewards"]` is float32 (N, players), and picking the mover's
    reward from it costs two array operations and an allocation. A game is refused if a measure has the name
    of another key of `info`, such as `player` or `episode`.

    The results are those of gymnasium's `SyncVectorEnv` over `Env`s with `first_game=i` and one seed for
    all, with these exceptions:

    - Rewards and measures are float32, and `Discrete` observations are int32.
    - Under `SAME_STEP`, `info["rewards"]` also has this step's rewards for a game that has just restarted.
    - `final_obs` is a dense array. There and in `final_info`, only rows that `_final_obs` marks are valid.
    - With "cupy" or "torch", looking at the flags would wait for the GPU. So the measures and the `final_`
      keys are there on every step, and under `DISABLED` a finished game idles. With NumPy, `step` raises.

    As with gymnasium's `TimeLimit`, a game that the rules end exactly at the limit has both flags set. The
    history counts that episode as not truncated.

    Every array that `reset` and `step` return is yours, unless `copy` is False. Below, N is the number of
    environments and A the number of actions.

    Args:
        game: anything that `Simulator` takes.
        num_envs: how many games.
        autoreset_mode: one of gymnasium's three, as the enum or its value.
        max_episode_steps: truncates an episode, in place of the game's own limit; -1 for no limit.
        mask_in_observation: if True, an observation is a dict, with the game's under "observation" and the
            int8 masks (N, A) under "action_mask". A pair, such as `("obs", "mask")`, gives other keys. The
            actions must be `Discrete`, and `info` keeps the masks too. `info["final_obs"]` has the same two
            keys. Its mask is the last position's if a limit ended the episode, and otherwise all ones.
        array: "numpy", "cupy" or "torch", the kind of every array returned.
        copy: if False, the simulator's own arrays are returned, and the next step or reset overwrites them.
        render_mode: "human", "ansi" or "rgb_array".
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one. With NumPy arrays, "auto"
            leaves a small batch to the CPU, which is faster: up to 64 games of any kind, or up to 1,024 whose
            observations and masks fit in 32 KiB, such as 668 of Connect Four or 126 of Tetris. An opponent's
            `effort` multiplies those bytes. The GPU is kept for an opponent that has weights or is a function
            or a `Search`, and for a header that compiles only there. Either way, actions may be on the GPU.
        **keywords: for the `Simulator`, such as `opponent` and `dtype`. `seed` is for a first `reset` that
            has none.

    Attributes:
        simulator: the `Simulator`, with its history and parameters. Its `device` says where the games run.
    """

    _connected = (
        "_own",
        "_same_info",
        "_everyone",
        "_results",
        "_ended",
        "_now",
        "_last",
        "_measures",
        "_final_obs",
        "_movers",
    )

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        mask_in_observation: masks.MaskOption = False,
        array: str = "numpy",
        copy: bool = True,
        render_mode: str | None = None,
        device: str = "auto",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        autoreset_mode = mode_of(autoreset_mode)
        self.simulator = sim = VectorSimulator(
            game,
            num_envs,
            device=device,
            array=array,
            autoreset=autoreset_mode.name.lower(),
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        self.num_envs = sim.num_envs
        self.autoreset_mode = autoreset_mode
        self.metadata = METADATA | {"autoreset_mode": autoreset_mode}
        self.render_mode, self._renderer = render_mode, Renderer(sim, render_mode, self.metadata)
        self._keys = keys = masks.keys_for(sim, mask_in_observation)
        space = sim.spec.observation_space
        self.single_observation_space = keys.space(space, sim.num_actions) if keys else space
        self.single_action_space = sim.spec.action_space
        super().reset(seed=sim.first_seed)

        self._is_numpy, self._copies, self._has_parts = array == "numpy", copy, bool(sim.spec.board.parts)
        self._connect()

    def _connect(self) -> None:
        sim, backend = self.simulator, self.simulator.backend
        clone: Callable[[Any], Any] = np.ndarray.copy if self._is_numpy else backend.arrays.clone
        self._own: Callable[[Array], Array] = clone if self._copies else lambda shared: shared
        self._everyone = sim.as_output(np.ones(self.num_envs, np.bool_))
        self._results = [sim.by_env(name) for name in ("boards", "rewards", "terminated", "truncated")]
        self._ended, self._final_obs = sim.by_env("ended"), sim.by_env("final_boards")
        self._now, self._last, self._measures = self._shown(""), self._shown("final_"), sim.measures_by_env()
        self._movers: tuple[Array, Array] | None = None  # an index that picks the movers' rewards
        if "rewards" in self._now:
            self._movers = (
                sim.as_output(np.arange(self.num_envs)),
                sim.as_output(np.zeros(self.num_envs, int)),
            )
        # Without copies, or a look at the flags, every step's info holds the same arrays.
        self._same_info = None if self._copies or self._is_numpy else self._step_info()

    def _shown(self, prefix: str) -> dict[str, Array]:
        """Returns what an info says of a position."""
        sim, shown = self.simulator, {}
        if sim.num_actions:  # masks are int8, which is what `Discrete.sample` takes
            shown["action_mask"] = sim.backend.arrays.view(sim.by_env(f"{prefix}legal"), np.int8)
        if sim.spec.views:
            shown["player"] = sim.as_output(np.tile(np.arange(sim.num_players, dtype=np.int8), sim.num_games))
        elif sim.num_players > 1:
            shown["player"] = getattr(sim, f"{prefix}players")
            if sim.spec.reward_shape:
                shown["rewards"] = sim.rewards
        return shown

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Restarts every game, or some of them.

        Args:
            seed: one for all games, each of which draws from it and its own index. A list of different seeds
                is refused. A seed below 2^64 is the simulator's own, and a larger one is hashed to 64 bits.
            options: "reset_mask", bool (N,), names the environments to restart. It must name all the players
                of a simultaneous game or none; with "cupy" or "torch" that is not checked, and naming one
                restarts the game. Any other key sets that parameter in the games that restart, though with a
                mask a table cannot change its length. An unknown key raises a `ValueError`, and changes
                nothing.

        Returns:
            The observations (N, ...) of all environments, in the observation space's type, and an info.
        """
        sim = self.simulator
        if isinstance(seed, Sequence):
            if len(seed) != self.num_envs or len(set(seed)) > 1:
                raise ValueError("give one seed for all: each game draws from it and its own index")
            seed = seed[0]
        seed = check_seed(seed)
        given = dict(options or {})  # wrappers read the caller's dict after this
        mask = given.pop("reset_mask", None)
        games, restarted = (None, self._everyone) if mask is None else self._restarted(mask)
        given = settings.parameters_in(sim, given)
        sim.parameters.update(
            settings.of_games(sim, given) if mask is None else settings.of_restarted(sim, given, restarted)
        )
        super().reset(seed=seed)
        sim.begin(seed, self, games)
        self._renderer.update()
        return self._observed(self._results[0], self._now), self._info(self._now, restarted)

    def step(self, actions: ArrayLike) -> tuple[Observations, Array, Array, Array, Info]:
        """Plays one action in each environment.

        Args:
            actions: (N, ...), of any integer type, or for a `Box` of any float type too.

        Returns:
            The observations (N, ...), the float32 rewards (N,), the bool flags `terminated` and `truncated`
            (N,), and an info: a dict of arrays with a row per environment, such as the int8 masks (N, A).
        """
        sim, own = self.simulator, self._own
        # On a GPU, looking at the flags would mean waiting for it. Tensors behave alike on every device.
        if self._is_numpy and self.autoreset_mode is AutoresetMode.DISABLED:
            sim.require_restarted()
        boards, rewards, terminated, truncated = self._results
        if self._movers is None:
            sim.step_envs(actions)
            rewards = own(rewards)
        else:
            with sim.backend.current():
                self._movers[1][...] = sim.players
            sim.step_envs(actions)
            with sim.backend.current():
                rewards = rewards[self._movers]
        self._renderer.update()
        if self._same_info is None:
            info = self._step_info()
        elif "final_info" in (info := self._same_info.copy()):  # wrappers add to the dicts
            info["final_info"] = info["final_info"].copy()
            if self._keys:
                info["final_obs"] = info["final_obs"].copy()
        return self._observed(boards, self._now), rewards, own(terminated), own(truncated), info

    def _observed(self, boards: Array, shown: dict[str, Array]) -> Observations:
        own = self._own
        boards = packing.mapped(own, boards) if self._has_parts else own(boards)
        return self._keys.join(boards, own(shown["action_mask"])) if self._keys else boards

    def _step_info(self) -> Info:
        info, ended = self._info(self._now, self._everyone), self._ended
        has_finals = self.autoreset_mode is AutoresetMode.SAME_STEP
        # On a small batch, counting is faster than `any`.
        if not (has_finals or self._measures) or (self._is_numpy and not np.count_nonzero(ended)):
            return info
        if not has_finals:
            return info | self._info(self._measures, ended)
        own = self._own
        info["final_obs"], info["_final_obs"] = self._observed(self._final_obs, self._last), own(ended)
        info["final_info"], info["_final_info"] = self._info(self._last | self._measures, ended), own(ended)
        return info

    def render(self) -> tuple[Frame, ...] | None:
        """Returns a new frame for each environment: a string, or a uint8 picture (height, width, 3).

        A Python game's own `render` runs as plain Python, on an instance with one game's state and
        parameters. The players of a simultaneous game then all get that one frame.
        """
        return self._renderer.render(range(self.num_envs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Returns a read-only NumPy copy of a parameter for each environment. Other attributes are shared.

        On a GPU this waits, as does changing a parameter in only some environments. Writing into
        `simulator.parameters[name]` with "cupy" or "torch" does not wait.
        """
        if name in self.simulator.header.parameters:
            return tuple(settings.read(self.simulator, name))
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """Sets a parameter for the next step: to one value for all, or to one for each environment.

        The players of a simultaneous game share its parameters, so give a row for each game, or equal rows
        for a game's players. A wrong shape or type raises, and changes nothing. So does an option's name, and
        in a game with parameters any new name, which is taken for a misspelling.
        """
        sim = self.simulator
        if settings.is_for_games(sim, self, name):
            sim.parameters.update(settings.of_games(sim, settings.parameters_in(sim, {name: values})))
        else:
            setattr(self, name, values)

    def _info(self, arrays: dict[str, Array], valid_rows: Array) -> Info:
        info, own = {}, self._own
        for key, array in arrays.items():
            info[key], info["_" + key] = own(array), own(valid_rows)
        return info

    def _restarted(self, mask: Any) -> tuple[Array, Array]:
        """Returns the games and the environments that a `reset_mask` names."""
        sim = self.simulator
        if not sim.has_begun:
            raise ValueError("the first reset must start every game, so it cannot have a reset_mask")
        envs = sim.own_mask(mask)
        players = sim.by_game("reset_mask", envs)
        if not sim.spec.views:
            return envs, envs
        with sim.backend.current():
            games = players.any(1)
            if self._is_numpy and (players != games[:, None]).any():
                raise ValueError("reset_mask must name all the players of a game, or none of them")
            players[...] = games[:, None]
        return games, envs
