"""A batch of games on one device."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from vecsim import checks
from vecsim.arrays import Array
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine import saving
from vecsim.engine.games import Games, size_of
from vecsim.engine.opponent import Opponent, Seat
from vecsim.engine.outputs import Layout, Outputs
from vecsim.engine.policy import Notes, Policy, Runner
from vecsim.history import ledger
from vecsim.history.rows import History
from vecsim.kernels import abi
from vecsim.spec import Spec
from vecsim.storage import snapshot
from vecsim.storage.archive import File
from vecsim.storage.snapshot import Snapshot

AUTORESET_MODES = ("same_step", "next_step", "disabled")


class Simulator:
    """Many games, stepped together. Game i is always row i of the arrays, which each step overwrites.

    Args:
        game: a built-in game's name, or a header's path.
        num_games: how many games run side by side.
        seed: with `first_game` + i, it decides all of game i's chance.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
        array: "numpy", "cupy" or "torch", the kind of the arrays; by default the device's own.
            With "numpy" on a GPU, every call waits and copies them to the host.
        options: values for the options that the game declares.
        opponent: in a game for two, a policy that replies within each step. Rewards, scores, turns and the
            history are then the learner's.
        seat: the learner's, against an opponent: 0, 1, or "alternate" from episode to episode.
        max_turns: truncates an episode at this length, in place of the game's own limit.
        autoreset: when a finished game restarts: on the "same_step", on the "next_step" (which ignores its
            action), or, if "disabled", only by `reset`.
        first_game: the index of game 0 within a larger batch, of which this is a shard.
        threads: the most CPU threads to use; by default one per core.
        history_rows: how many of the latest steps `history` keeps.
        keep_actions: how many of the latest steps' actions `recent_actions` gives.
    """

    boards: Array  # int8 (N, ...): what the player to move sees
    legal: Array  # bool (N, actions)
    players: Array  # int8 (N,): who moves next
    scores: Array  # int32 (N,): of the episode in progress
    turns: Array
    rewards: Array  # float32 (N,): for the player who just moved
    terminated: Array  # bool (N,): the rules ended the episode on this step
    truncated: Array  # bool (N,): a limit did
    final_boards: Array  # these three: of the episode that ended, written only where one did
    final_scores: Array
    final_turns: Array

    _variant: Mapping[str, object] = {}  # subclasses' changes to abi.DEFINES

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        *,
        seed: int = 0,
        device: str = "auto",
        array: str | None = None,
        options: headers.Options | None = None,
        opponent: Policy | headers.Source | None = None,
        seat: Seat = "alternate",
        max_turns: int | None = None,
        autoreset: str = "same_step",
        first_game: int = 0,
        threads: int | None = None,
        history_rows: int = ledger.DEFAULT_ROWS,
        keep_actions: int = 0,
    ) -> None:
        self._game = headers.find_game(game, options)
        self.num_games = games = checks.whole_number("num_games", num_games, 1, abi.MAX_GAMES)
        seed = _check_seed(seed)
        first_game = checks.whole_number("first_game", first_game, 0, 2**64 - games)
        history_rows = ledger.check_rows(history_rows)
        if max_turns is not None:
            max_turns = checks.whole_number("max_turns", max_turns, 1, abi.MAX_TURNS)
        keep_actions = checks.whole_number("keep_actions", keep_actions, 0)
        if opponent is None and seat != "alternate":
            raise ValueError("seat is the learner's side against an opponent, so give an opponent too")
        self._opponent = None if opponent is None else Opponent(opponent, seat, self._game)
        self._headers = [self._game, self._opponent.header] if self._opponent else [self._game]
        self._defines = {
            "OPPONENT": int(opponent is not None),
            "AUTORESET": checks.one_of("autoreset", autoreset, AUTORESET_MODES),
            "KEEPS_ACTIONS": int(keep_actions > 0),
            **self._variant,
        }

        self._backend = backend = devices.open_device(device, threads, array)
        self.device = backend.name
        parts = [*self._headers, headers.find_policy("random", self._game)]
        program = backend.build("step", self._defines, parts)
        self._facts = facts = program.facts()
        self.header, self.backend = self._game, backend
        self.spec = Spec(
            self._game.name,
            facts.version,
            facts.players,
            None if facts.max_turns == abi.MAX_TURNS else facts.max_turns,
            facts.actions,
            facts.shape,
            range(facts.lowest_cell, facts.highest_cell + 1),
        )
        self.num_actions: int = facts.actions
        self.num_players: int = facts.players
        self.cell_values = range(facts.lowest_cell, facts.highest_cell + 1)

        layout = Layout(facts, games, for_gymnasium=bool(self._variant.get("GYMNASIUM")))
        backend.require(
            size_of(facts, games)
            + layout.size
            + (4 + 2 * keep_actions) * games
            + ledger.size_of(history_rows),
            f"{games:,} games{f' with {keep_actions:,} kept actions' * (keep_actions > 0)} "
            f"and {history_rows:,} history rows",
            "use fewer",
        )
        self._outputs = Outputs(backend, layout, on_host=array == "numpy")
        self._actions = backend.zeros(4 * games).view(np.int32)
        self._kept = backend.zeros(2 * keep_actions * games).view(np.int16).reshape(keep_actions, games)
        self._ledger = ledger.Ledger(backend, history_rows, games)
        self.history = History(self._ledger, games, first_game)

        vars(self).update(self._outputs.arrays)
        self._show_outputs = self._outputs.refresh
        if array == "numpy":
            self._shown_actions, self._show_actions = backend.mirror(self._actions)
        else:
            self._shown_actions = backend.show(self._actions)
            self._show_actions = backend.write_notice([self._shown_actions])

        self._batch = abi.Batch(
            games=games,
            history=self._ledger.argument,
            out=self._outputs.pointers,
            random_actions=backend.address(self._actions),
            kept=abi.KeptActions(backend.address(self._kept), keep_actions),
            first_game=first_game,
            max_turns=max_turns or facts.max_turns,
        )
        build = functools.partial(backend.build, defines=self._defines, parts=parts)
        self._games = Games(backend, facts, self._batch, build)
        if self._opponent:
            self._opponent.join(backend, facts, self._batch)
        self._input = self._batch.input
        self._reset, self._step, self._choose = (
            program.bind(kernel, self._batch, games) for kernel in ("reset", "step", "random_actions")
        )
        self._named_policies: dict[str, Policy] = {}
        self._runners: dict[object, Runner] = {}
        self._last_player: Policy | Notes | None = None  # the policy that made the latest move, if one did
        self._place = {
            "device": "auto" if device == "auto" else self.device,
            "array": array,
            "threads": threads,
        }
        self._arguments = {
            "game": self._game.source,
            "num_games": games,
            "options": self._game.options,
            "seat": seat if seat == "alternate" else int(seat),
            "max_turns": max_turns,
            "autoreset": autoreset,
            "first_game": first_game,
            "history_rows": history_rows,
            "keep_actions": keep_actions,
        }
        self._rebuilt = {*vars(self), "_rebuilt"}  # what a pickle leaves out
        self.reset(seed=seed)

    def __repr__(self) -> str:
        return f"{self._game.name}: {self.num_games:,} games on {self._backend.description}"

    def reset(self, *, seed: int | None = None, mask: Array = None) -> None:
        """Starts the next episode of every game, or of those where `mask` is true.

        With a seed, those games start from their first episode of that seed. With a seed and no mask the
        simulator is as if new, history too. An episode that is cut off here is not recorded.
        """
        if seed is not None:
            seed = _check_seed(seed)
        if mask is None:
            self._input.data = 0
        else:
            mask = self._backend.borrow("mask", mask)
            checks.one_per_game("mask", mask, self.num_games)
            if mask.dtype != np.bool_:
                raise TypeError(f"mask must be bool, not {mask.dtype}; compare it with 0 first")
            mask = self._backend.send(mask)
            self._input.point_at(mask, self._backend.address(mask))
        if seed is not None and mask is None:
            self._ledger.restart()
            self._backend.clear(self._outputs.memory)
            self._named_policies.clear()
            if self._opponent:
                self._opponent.equipment.forget()
        self._batch.seed, self._batch.reseed = seed or 0, seed is not None
        self._last_player = None
        self._reset()
        self._show_outputs()

    def step(self, actions: Array, *, out: Mapping[str, Array] | None = None) -> None:
        """Plays one action in each game, restarts finished games and records them, in one launch.

        Actions in a device array, of any integer type or stride, are read in place with no wait, and one
        outside the action space counts as illegal. In a host array or list it raises, and nothing changes.

        `out` names outputs that go to the caller's arrays, such as rows of a buffer, instead of to ours.
        """
        backend = self._backend
        actions = backend.borrow("actions", actions)
        checks.one_per_game("actions", actions, self.num_games)
        if actions.dtype.kind not in "iu":
            raise TypeError(
                f"actions must be integers, not {actions.dtype}; convert them with .astype(int) or .long()"
            )
        if isinstance(actions, np.ndarray):
            self._check_range(actions)
            actions = backend.send(actions)
        self._input.point_at(actions, backend.address(actions))
        self._last_player = None
        if out is None:
            self._step()
            self._show_outputs()
        else:
            self._outputs.launch_into(out, self._batch, self._step)

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game: the very ones that `run` would play next.

        The result is int32 (N,), and the next call overwrites it.
        """
        self._choose()
        self._show_actions()
        return self._shown_actions

    def run(self, steps: int, policy: Policy | headers.Source = "random") -> None:
        """Plays `steps` steps with a policy inside the kernel: a name, a header's path or a `Policy`.

        The arrays and the history end up exactly as after that many calls of `step`.
        """
        steps = checks.whole_number("steps", steps, 0)
        if not isinstance(policy, Policy):
            policy = self._named_policies.setdefault(str(policy), Policy(policy))
        runner = self._runner(policy)
        runner.equipment.use_parameters_of(policy)
        if policy is not self._last_player:
            runner.take_over(self._last_player)
        self._last_player = policy
        try:
            runner.run(steps)
        finally:  # Ctrl-C falls between two launches, and the arrays must show where the games stand
            self._show_outputs()

    def recent_actions(self) -> Array:
        """Each game's latest `keep_actions` actions, oldest first, in a new int16 array (N, steps).

        They run on across episodes. -1 stands for a step without a move, or an action outside the space.
        """
        backend, ring = self._backend, self._kept
        if len(ring) == 0:
            raise ValueError("no actions are kept: make the simulator with keep_actions=100, say")
        steps = self.history.totals.steps
        with backend.current():
            actions = backend.xp.roll(ring[:steps], -(steps % len(ring)), axis=0).T.copy()
        return backend.fetch(actions) if isinstance(self.boards, np.ndarray) else backend.show(actions)

    def copy_games(
        self, from_rows: Array, to_rows: Array = None, *, source: "Simulator | None" = None
    ) -> None:
        """Copies games, with their scores and turns, into other rows. Each copy draws its own future chance.

        Args:
            from_rows: the games to copy: one for each of `to_rows`, or one for them all.
            to_rows: where they go, by default every row. The episodes cut off there are not recorded.
            source: the simulator that has them, if it is not this one.
        """
        source = self if source is None else source
        if not isinstance(source, Simulator):
            raise TypeError(f"source must be a Simulator, not {type(source).__name__}")
        if (theirs := source._kind_of_games()) != (ours := self._kind_of_games()):
            raise ValueError(f"cannot copy games of {theirs} among games of {ours}")
        self._games.copy(source._games, from_rows, to_rows)
        self._last_player = None
        self._show_outputs()

    def save(self, path: File) -> None:
        """Writes games, randomness and history to a `.npz` file, which is replaced whole or not at all.

        `vecsim.load` goes on from it bit for bit, on any device.
        """
        snapshot.write(path, self.snapshot())

    def __getstate__(self) -> dict[str, Any]:
        others = {name: value for name, value in vars(self).items() if name not in self._rebuilt}
        return {"snapshot": self.snapshot(), "place": self._place, "others": others}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Simulator.__init__(self, **state["snapshot"].arguments, **state["place"])
        saving.restore(self, state["snapshot"])
        vars(self).update(state["others"])

    def restore(self, saved: Snapshot) -> None:
        saving.restore(self, saved)

    def snapshot(self) -> Snapshot:
        return saving.take(self)

    def _device_arrays(self) -> dict[str, Array]:
        """What a snapshot keeps as it is."""
        arrays = {"game_memory": self._games.memory, "kept_actions": self._kept.T}
        if self._opponent:
            arrays["opponent_memory"] = self._opponent.equipment.notes
        return self._outputs.views_of(self._outputs.memory) | arrays

    def _kind_of_games(self) -> str:
        against = f" against an opponent, on seat {self._arguments['seat']}" * bool(self._opponent)
        return f"{self._game.source} with the options {self._game.options}{against}"

    def limit_if_endless(self, max_turns: int) -> None:
        """For callers that wait for an episode's end. It must come before the first `run`."""
        if self._arguments["max_turns"] is None and self._facts.max_turns == abi.MAX_TURNS:
            self._batch.max_turns = max_turns

    def _runner(self, policy: Policy) -> Runner:
        key = (str(policy.source), repr(policy.options))
        if key not in self._runners:
            header = headers.find_policy(policy.source, self._game, policy.options)
            program = self._backend.build("run", self._defines, [*self._headers, header])
            self._runners[key] = Runner(self._backend, header, program, self._batch)
        return self._runners[key]

    def _check_range(self, actions: Array) -> None:
        if actions.min() < 0 or actions.max() >= self.num_actions:
            game = np.flatnonzero((actions < 0) | (actions >= self.num_actions))[0]
            raise ValueError(
                f"actions must be from 0 to {self.num_actions - 1}, but game {game} was given {actions[game]}"
            )


def load(
    path: File,
    *,
    device: str = "auto",
    array: str | None = None,
    threads: int | None = None,
    game: headers.Source | None = None,
    opponent: headers.Source | None = None,
) -> Simulator:
    """A simulator that goes on from where `Simulator.save` left one, on any device.

    A file never causes a header to be compiled, so a `game` or `opponent` of your own must be given again.
    """
    saved = snapshot.read(path, game, opponent)
    sim = Simulator(**saved.arguments, device=device, array=array, threads=threads)
    saving.restore(sim, saved)
    return sim


def _check_seed(seed: int) -> int:
    return checks.whole_number("seed", seed, 0, 2**64 - 1)
