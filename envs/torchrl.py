"""A batch of games as a TorchRL environment. It needs the extra `torchrl`."""

from dataclasses import dataclass
from typing import Any, Unpack

import torch
from gymnasium import spaces
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Binary, Bounded, Categorical, Composite, TensorSpec, Unbounded
from torchrl.envs import EnvBase

from vecsim import packing
from vecsim.compiler import headers
from vecsim.engine.sinks import LastingFlags
from vecsim.envs import cuts
from vecsim.envs.common import EnvKeywords, EnvSimulator, check_seed

Key = str | tuple[str, ...]
Entries = dict[Key, torch.Tensor]

_GROUP = "agents"  # TorchRL's usual name for the entries that have a dimension for the players
_COUNTED = (spaces.Discrete, spaces.MultiDiscrete)
_FLAGS = ("done", "terminated", "truncated")


class _Simulator(EnvSimulator):
    """Its flags last, since a transform that repeats a step keeps only those of the last repeat."""

    sinks = (*EnvSimulator.sinks, LastingFlags())


@dataclass
class _Step:
    """Remembers the latest step, in which a transform may yet flag more episodes as done."""

    result: TensorDictBase | None = None
    is_settled: bool = True  # whether the history has every episode that `result` flags
    following: TensorDictBase | None = None  # what `step_and_maybe_reset` hands to `maybe_reset`

    def begin(self, result: TensorDictBase | None) -> None:
        """Changes this in place, as assigning to an attribute of a torch module takes microseconds."""
        self.result, self.is_settled, self.following = result, result is None, None

    def __reduce__(self) -> tuple[type["_Step"], tuple[()]]:
        """A copy is empty, since the caller may have added entries that cannot be copied."""
        return _Step, ()


class Env(EnvBase):  # type: ignore[misc]
    """Many games as one TorchRL environment, with `batch_size` (N,) and every tensor on the games' device.

    Every tensor that it returns is yours: no later call overwrites it. For N games of P players and A
    actions, the entries are:

    | Key | Shape | Type | Holds |
    |---|---|---|---|
    | `"observation"` | (N, ...) | the game's, or `dtype`; int64 if `Discrete` | what the mover sees |
    | `"action_mask"` | (N, A) | bool | the legal actions, if actions are `Discrete` |
    | `"action"` | (N, ...) | int64; float32 for a `Box` | what you give to `step` |
    | `"reward"` | (N, 1) | float32 | the reward of the player who moved |
    | `"done"`, `"terminated"`, `"truncated"` | (N, 1) | bool | they stay set until the game is reset |
    | `("measures", name)` | (N, 1) | float32 | a measure of the episode that is done, and otherwise 0 |
    | `"player"` | (N,) | int64 | who moves next, in self-play in turns |
    | `("agents", "reward")` | (N, P, 1) | float32 | all rewards, in self-play with a reward for each |

    If the players move at once, the first four are under `"agents"` instead, with shapes (N, P, ...).
    The parts of a `Dict` or a `Tuple` are nested, as in `("observation", "goal")` and `("action", "0")`.
    A `Discrete` action's spec is `Categorical`, so an action is a number and not a one-hot row. That of a
    `Box` or a `MultiDiscrete` is `Bounded`. With an opponent, the entries are the learner's alone. In
    self-play in turns the next observation may be a rival's, which TorchRL's value estimators do not allow
    for, so give an opponent unless your loss does.

    **Resets.** After an episode's last step, `"next"` holds its last observation, and the game stands still
    until it is reset. Collectors and `step_and_maybe_reset` do that for you. To restart some games yourself,
    put a bool `"_reset"` (N, 1) into the current tensordict, and give that to `reset`. To have the history
    record those episodes too, set their `"done"` instead, and call `maybe_reset` or `reset`.

    **Seeds.** `set_seed` takes effect at the next reset of the whole batch. A collector resets its
    environment as soon as it is made, so seed the environment first.

    **Transforms.** An episode that a transform flags as done is recorded with its measures, and its game
    stands still until it is reset. Put such a transform before any that copies the tensordict, as
    `SelectTransform` and `ExcludeTransform` do. Otherwise only `step_and_maybe_reset` sees the cut, and a
    plain `step`, such as a rollout's last, misses it. Under `FrameSkipTransform`, a game that ends within the
    skipped frames waits for the rest of them.

    **Waiting for a GPU.** `step` and `step_and_maybe_reset` do not wait, unless the opponent is a function or
    a `Search`. TorchRL itself waits at every step in a `TransformedEnv`, and in a `Collector` unless that has
    `track_traj_ids=False`. The history has each episode's return and length without any transform.

    Args:
        game: anything that `Simulator` takes.
        num_envs: how many games.
        max_episode_steps: truncates an episode, in place of the game's own limit; -1 for no limit.
        device: "cpu", "cuda", "cuda:N", a `torch.device`, or "auto" for a GPU if there is one.
        **keywords: for the `Simulator`, such as `opponent`, `dtype` and `seed`.

    Attributes:
        simulator: the `Simulator`, with its history and parameters.
    """

    def __init__(
        self,
        game: headers.Source,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        device: str | torch.device = "auto",
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        sim: Any = _Simulator(
            game,
            num_envs,
            device=str(device),
            array="torch",
            autoreset="disabled",
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        super().__init__(device=sim.rewards.device, batch_size=(sim.num_games,))
        self.simulator, spec = sim, sim.spec
        self._is_in_turns = spec.players > 1 and not (spec.simultaneous or spec.has_opponent)
        self._next_seed: int | None = None
        self._latest = _Step()
        self._spaces = {"observation": spec.observation_space, "action": spec.action_space}
        self._declare_specs()
        paths = {self._of_mover("action", path): path for path, _ in packing.leaves(spec.action_space)}
        # On the instance, since a TransformedEnv refuses to change the actions of a class that overrides it.
        self.rand_action = _RandomPlayer(sim, self.full_action_spec, paths)

    def maybe_reset(self, tensordict: TensorDictBase) -> TensorDictBase:
        """Restarts the games that are done, and updates `tensordict`, without asking a GPU whether any is."""
        done = tensordict.get("done", None)
        if done is None or (done.is_cpu and not done.any()):
            return tensordict
        self.simulator.require_begun()
        if tensordict is not self._latest.following:
            self._cut(tensordict)
        self.simulator.reset(mask=self._by_game("done", done))
        return tensordict.update(self._fresh())

    @EnvBase.run_type_checks.getter  # type: ignore[untyped-decorator]
    def run_type_checks(self) -> bool:
        """A `TransformedEnv` reads this after its transforms have run.

        Its `step` makes no other call to its base by then, so only here can a cut be seen before it returns.
        """
        if not (latest := self._latest).is_settled:
            self._cut(latest.result, fill_in=True)
            latest.is_settled = True
        return bool(self._run_type_checks)

    def to(self, device: str | torch.device) -> "Env":
        """Raises unless the games are on that device already, as they cannot move."""
        if torch.empty(0, device=device).device != self.device:
            raise ValueError(
                f"the games are on {self.device}, so make the environment with device='{device}'"
            )
        return self

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = check_seed(seed)

    def _reset(self, tensordict: TensorDictBase | None = None, seed: int | None = None) -> TensorDictBase:
        sim, mask = self.simulator, None if tensordict is None else tensordict.get("_reset", None)
        if not self._latest.is_settled:  # a SerialEnv steps the transforms without their `step`
            self._cut(self._latest.result)
        self._cut(tensordict)
        if mask is not None and sim.has_begun:
            sim.begin(seed, mask=self._by_game("_reset", mask))
        else:
            sim.begin(self._next_seed if seed is None else seed)
            self._next_seed = None
        return self._packed(self._fresh())

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        sim = self.simulator
        sim.require_begun()
        self._check_skipped(tensordict)
        movers = sim.players.long().unsqueeze(1) if self._is_in_turns and sim.spec.reward_shape else None
        sim.step(self._actions_in(tensordict))
        entries: Entries = {}
        for flag in _FLAGS:
            now, before = getattr(sim, f"lasting_{flag}").unsqueeze(1), tensordict.get(flag, None)
            entries[flag] = now.clone() if before is None else now | before.view_as(now)
        entries[(_GROUP, "reward") if sim.spec.reward_shape else "reward"] = sim.rewards.unsqueeze(-1).clone()
        if movers is not None:
            entries["reward"] = sim.rewards.gather(1, movers)
        result = self._packed(self._with_position(entries, sim.lasting_done))
        self._latest.begin(result)
        return result

    def _step_proc_data(self, result: TensorDictBase) -> TensorDictBase:
        """TorchRL would reshape the rewards and complete the flags, which are as the specs say already."""
        self._latest.is_settled = True  # it calls this only if there are no transforms
        return result

    def _post_step_mdp_hooks(
        self, step: TensorDictBase, following: TensorDictBase
    ) -> tuple[TensorDictBase, TensorDictBase]:
        """Rollouts and collectors call this with the flags, even if a transform has copied the result."""
        latest, result = self._latest, step.get("next")
        if result is not latest.result or not latest.is_settled:
            self._cut(result, fill_in=True)
        latest.following = following
        return step, following

    def _cut(self, flagged: TensorDictBase | None, fill_in: bool = False) -> None:
        """Records the episodes that are done there but not in the simulator.

        With `fill_in` it writes their measures there too, so the caller must not have that tensordict yet.
        """
        sim = self.simulator
        if flagged is None or (done := flagged.get("done", None)) is None:
            return
        if done.numel() != sim.num_games:  # a transform has regrouped the games
            return
        is_cut = done.to(self.device, torch.bool).flatten() > sim.lasting_done
        if is_cut.is_cpu and not is_cut.any():
            return
        terminated = flagged.get("terminated", sim.lasting_terminated)
        cuts.cut(sim, is_cut, terminated.to(self.device, torch.bool).flatten())
        if fill_in:
            for key, column in self._measures(is_cut).items():
                if (entry := flagged.get(key, None)) is not None:
                    entry += column.to(entry).view_as(entry)

    def _measures(self, done: torch.Tensor) -> Entries:
        """Gives a copy of each measure of the episodes that are done, with 0 for the others."""
        sim = self.simulator
        if not (names := sim.spec.own_measures):
            return {}
        measures = sim.final_measures[:, 0] if sim.spec.views else sim.final_measures
        columns = measures.where(done.view(-1, 1), 0).split(1, dim=1)
        return {("measures", name): column for name, column in zip(names, columns, strict=True)}

    def _fresh(self) -> Entries:
        """Gives the entries after a reset, when the flags of the step before no longer count."""
        self._latest.begin(None)
        flags = torch.zeros(len(_FLAGS), *self.batch_size, 1, dtype=torch.bool, device=self.device).unbind()
        return self._with_position(dict(zip(_FLAGS, flags, strict=True)), flags[0])

    def _with_position(self, entries: Entries, done: torch.Tensor) -> Entries:
        """Adds copies of all that the observation spec names."""
        sim = self.simulator
        for path, space in packing.leaves(self._spaces["observation"]):
            board = packing.at(sim.boards, path, "boards")
            entries[self._of_mover("observation", path)] = (
                board.to(torch.int64, copy=True) if isinstance(space, _COUNTED) else board.clone()
            )
        if sim.num_actions:
            entries[self._of_mover("action_mask")] = sim.legal.clone()
        if self._is_in_turns:
            entries["player"] = sim.players.long()
        return entries | self._measures(done)

    def _packed(self, entries: Entries) -> TensorDictBase:
        result = TensorDict(entries, self.batch_size, self.device)
        if self.simulator.spec.views:
            result[_GROUP].batch_size = (*self.batch_size, *self.simulator.spec.views)
        return result

    def _of_mover(self, name: str, path: packing.Path = ()) -> Key:
        """A part of a Dict or a Tuple lies under its key or its index, as text."""
        key = (*[_GROUP] * len(self.simulator.spec.views), name, *map(str, path))
        return key if key[1:] else name

    def _actions_in(self, tensordict: TensorDictBase) -> Any:
        space = self._spaces["action"]
        parts = (tensordict[self._of_mover("action", path)] for path, _ in packing.leaves(space))
        return packing.nested(space, parts)

    def _by_game(self, name: str, flags: torch.Tensor) -> torch.Tensor:
        if flags.shape[1:] not in ((), (1,)):
            raise ValueError(f"{name!r} must have shape {(*self.batch_size, 1)}, not {tuple(flags.shape)}")
        return flags.flatten()

    def _check_skipped(self, tensordict: TensorDictBase) -> None:
        """`rollout(break_when_all_done=True)` skips the games that are done, which stand still anyway."""
        if (moving := tensordict.get("_step", None)) is not None:
            done = tensordict.get("done", torch.zeros_like(moving))
            if not (self._by_game("_step", moving) | self._by_game("done", done)).all():
                raise ValueError("all games move together, so '_step' may leave out only those that are done")

    def _declare_specs(self) -> None:
        sim, spec, games, device = self.simulator, self.simulator.spec, self.batch_size, self.device
        rows, number = (*games, *spec.views), Unbounded((*games, 1), device, torch.float32)
        observations, actions, rewards = (Composite(shape=games, device=device) for _ in range(3))
        if spec.views:
            for specs in (observations, actions, rewards):
                specs[_GROUP] = Composite(shape=rows, device=device)
        for path, space in packing.leaves(self._spaces["observation"]):
            dtype = packing.at(sim.boards, path, "boards").dtype
            observations[self._of_mover("observation", path)] = _spec_of(space, rows, dtype, device)
        for path, space in packing.leaves(self._spaces["action"]):
            dtype = getattr(torch, space.dtype.name)
            actions[self._of_mover("action", path)] = _spec_of(space, rows, dtype, device)
        if sim.num_actions:
            observations[self._of_mover("action_mask")] = Binary(None, sim.legal.shape, device, torch.bool)
        if self._is_in_turns:
            observations["player"] = Categorical(spec.players, games, device)
        for name in spec.own_measures:
            observations["measures", name] = number.clone()
        if not spec.views:
            rewards["reward"] = number
        if spec.reward_shape:
            rewards[_GROUP, "reward"] = Unbounded((*sim.rewards.shape, 1), device, torch.float32)
        self.full_observation_spec, self.full_action_spec = observations, actions
        self.full_reward_spec = rewards
        flags = {flag: Categorical(2, (*games, 1), device, torch.bool) for flag in _FLAGS}
        self.full_done_spec = Composite(flags, shape=games, device=device)


def _spec_of(space: Any, rows: tuple[int, ...], box_type: torch.dtype, device: torch.device) -> TensorSpec:
    """A MultiDiscrete is Bounded: a MultiCategorical must start at 0, and has a Python object per value."""
    shape, dtype = (*rows, *space.shape), torch.int64 if isinstance(space, _COUNTED) else box_type
    if isinstance(space, spaces.Discrete) and not space.start:
        return Categorical(int(space.n), rows, device)
    if isinstance(space, spaces.MultiBinary):
        return Binary(None, shape, device, dtype)
    low, high = (torch.tensor(ends).to(device, dtype).expand(shape) for ends in packing.bounds_of(space))
    return Bounded(low, high, shape, device, dtype)


class _RandomPlayer:
    """Replaces sampling the action spec, which knows no mask, and draws NaN where a bound is infinite."""

    def __init__(self, sim: Any, specs: Composite, paths: dict[Key, packing.Path]) -> None:
        self._sim, self._specs, self._paths = sim, specs, paths

    def __call__(self, tensordict: TensorDictBase | None = None) -> TensorDictBase:
        tensordict = self._specs.zero() if tensordict is None else tensordict
        chosen = self._sim.random_actions()
        for key, path in self._paths.items():
            actions = packing.at(chosen, path, "actions").to((spec := self._specs[key]).dtype, copy=True)
            # A game that is done gets zeros, which may be outside the bounds.
            tensordict.set(key, actions.clamp_(spec.low, spec.high) if isinstance(spec, Bounded) else actions)
        return tensordict
