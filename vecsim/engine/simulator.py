"""A batch of games on one device."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vecsim import checks, lineups
from vecsim.arrays import Array, ArrayLike
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.batch import Batch
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.lineup import Lineup
from vecsim.engine.build.observation import Observation
from vecsim.engine.datasets import Collector
from vecsim.engine.memory import arenas
from vecsim.engine.memory.parameters import Parameters, ParameterValues, check_names
from vecsim.engine.players import host_opponent
from vecsim.engine.players.host_players import Opponent, Player, any_on_host, as_player, is_on_host
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.positions import notation, states, symmetries
from vecsim.engine.settings import Seat, Settings, check_seed
from vecsim.engine.sinks import KeptActions, Sink, Statistics
from vecsim.game import Game
from vecsim.history import buffer as history_buffer
from vecsim.spec import OUTPUTS
from vecsim.storage import snapshot
from vecsim.storage.atomic import File
from vecsim.storage.snapshot import Snapshot


class Simulator:
    """A batch of N games that are stepped together. Game i is always row i of the arrays.

    The simulator owns its arrays. They are allocated once, and every call that moves a game overwrites
    them, so copy what you keep. They are only copies of the games' state, so writing to them harms no game.
    In a simultaneous game of P players, boards, masks and actions have P as their second dimension. So do
    scores and rewards in any game with a reward for each player. Against an opponent, no array has that
    dimension.

    Games in Python:
        - A file is run each time, and may import its neighbours. It must define one game, or several that
          extend each other, of which the last plays.
        - Rules without objects are translated every time if they refer to a module other than NumPy,
          gymnasium, vecsim or the standard library. So is any game that holds an object that another library
          has written in C.

    Opponents:
        - An opponent does not learn, but it sees what you write into its `parameters`.
        - A game's own `max_turns` still counts the moves of all players. After 1,000 replies in a row, the
          episode is truncated.
        - An episode that ends before the learner's first move is reported by that step, whatever its action.
        - A function gets its own arrays, in the simulator's array library and form of observation, and runs
          without torch's gradients. It returns an action for every game. An action outside the space counts
          as illegal, even in a host array. The results are those of a compiled opponent with the same moves.
        - In a simultaneous game, a step calls the function once for each other seat. `run` and `collect` call
          it as `step` does. The constructor, `reset`, `set_positions` and `copy_games` call it for the games
          in which it moves first.
        - If the function raises or returns a wrong shape, the turn is left half played, and the simulator
          refuses to go on until you `reset` all games.
        - A `Search` must be on the same device. Its network keeps the array library and the form of
          observation of the simulator that the search was made for.

    Forms of observation:
        - `observation` and `dtype` are compiled in, and a snapshot keeps them.
        - Default planes need an observation of at most 16,384 bytes, whose bounds span at most 64 values.
        - A cast to a float rounds to the nearest value, and a tie to the even one. Both devices give the bits
          of NumPy and torch, except that all NaNs get the same bits. Where an observation has no bound, a
          value beyond the range of float16 becomes infinite.
        - Above 16,384 bytes, a cast to a narrower type passes through each thread's own memory. A GPU sets
          that aside for every thread that it can run, which may take gigabytes.

    Args:
        game: a built-in game's name, a `Game`'s class or instance, the path of a `.py` file or a header, or
            a `gymnasium.Env` in any form that `make_vec` takes.
        num_games: how many games run side by side, from 1 to 2^31 - 1. A batch that is too large for the
            memory raises a `MemoryError` before anything is allocated.
        seed: from 0 to 2^64 - 1. With `first_game` + i, it decides all of game i's chance.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one. "auto" warns if a GPU goes
            unused because CuPy is missing or the card is too old, and "cuda" then raises.
        array: the library of the arrays: "numpy", "cupy" or "torch". By default it is NumPy on a CPU and
            CuPy on a GPU. With "numpy" on a GPU, every call waits until the arrays are on the host.
        options: values for the game's options. In Python these are its class's arguments, of any type.
        parameters: first values for the game's parameters, each for all games or with a row for each. They
            are copied, and `sim.parameters` changes them later.
        observation: what `boards` holds: the game's own "board", or "planes" of 0 and 1, channels first.
        dtype: the type in which the kernel writes the boards, such as "float32", or with torch "bfloat16".
        opponent: fills every seat but the learner's, within each step: a policy, a `Search`, or a function
            from `(boards, legal)` to actions. The arrays and the history are then the learner's alone.
            A list gives each seat its own, in any mix. With an entry for every player, entry p plays seat p
            unless the learner is there, and a None among them fixes the learner's seat. With one fewer, the
            entries sit in turn after the learner, and move round with it. An object or a name that is listed
            twice is one player. Beside a function or a `Search`, a slow policy's choice is one long launch.
        seat: the learner's seat against an opponent: a player's number, or "alternate" to move on by one
            with each episode. Game i of P players then starts on seat (`first_game` + i) % P.
        max_turns: truncates an episode at this length, in place of the game's own limit.
        autoreset: when a finished game restarts: on the "same_step", on the "next_step" (which ignores its
            action), or, if "disabled", only by `reset`.
        first_game: the index of game 0 within a larger batch, of which this is a shard.
        threads: the most CPU threads to use. By default there is one for each core, within a container's
            limit. Small jobs use fewer.
        history_rows: how many of the latest steps `history` keeps, by default 131,072. Each takes 72 bytes,
            24 more with float rewards, and 16 more for each measure.
        keep_actions: how many of the latest steps' actions `recent_actions` gives. Each takes 2 bytes a
            game, or 4 for each value of an action that is an array.
        heap_bytes: the room for objects that each game starts with. By default a trial decides.
        sinks: what each launch reports beside the outputs. This one is for vecsim's own modules.

    Attributes:
        boards: (N, ...), in the observation's shape and type. What the player to move sees. For a `Dict`
            or a `Tuple` it is a dict or a tuple of such arrays, and so are the actions of such a space.
        legal: bool (N, actions). True where an action is legal. It is None unless actions are `Discrete`.
            No row is all false, so a masked softmax is safe: a terminated game's row is all true. A truncated
            game keeps its real mask, for bootstrapping, and after a restart that mask is in `final_legal`.
        players: int8 (N,). Who moves next. With one player it is all zeros, and no step writes it.
        scores: int32 (N,), or float32 with float rewards. The score of the episode in progress.
        turns: int32 (N,). The length so far of the episode in progress.
        rewards: float32 (N,). The reward of the player who just moved.
        terminated: bool (N,). Whether the rules ended the episode on this step.
        truncated: bool (N,). Whether a limit ended it. The two flags are never both true.
        final_boards: like `boards`, for the episode that ended. Only rows where one did are written.
        final_legal: the same for `legal`. It starts all true, and a GPU leaves it alone until some game
            is truncated.
        final_scores: the same for `scores`.
        final_turns: the same for `turns`.
        history (History): the statistics of finished episodes, with a row for each step.
        spec (Spec): the frozen description of the game.
        device (str): where the games run: "cpu" or "cuda:N".
        num_games (int): N.
        num_players (int): the players of one game.
        num_actions (int): how many actions there are, or 0 unless they are `Discrete`.
        cell_values (range): the values that a board may hold. It is empty if they are floats.
    """

    boards: Array
    legal: Array
    players: Array
    scores: Array
    turns: Array
    rewards: Array
    terminated: Array
    truncated: Array
    final_boards: Array
    final_legal: Array
    final_scores: Array
    final_turns: Array

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        *,
        seed: int = 0,
        device: str = "auto",
        array: str | None = None,
        options: headers.Options | None = None,
        parameters: ParameterValues | None = None,
        observation: str = "board",
        dtype: Any = None,
        opponent: Opponent | None = None,
        seat: Seat = "alternate",
        max_turns: int | None = None,
        autoreset: str = "same_step",
        first_game: int = 0,
        threads: int | None = None,
        history_rows: int = history_buffer.DEFAULT_ROWS,
        keep_actions: int = 0,
        heap_bytes: int | None = None,
        sinks: Sequence[Sink] = (Statistics(),),
    ) -> None:
        header = headers.find_game(game, options)
        seat = _seat_among(opponent, seat) if lineups.is_list(opponent) else seat
        settings = Settings(num_games, seat, max_turns, autoreset, first_game, history_rows, keep_actions)
        seed = check_seed(seed)
        if heap_bytes is not None:
            heap_bytes = checks.whole_number("heap_bytes", heap_bytes, 1, arenas.MOST_BYTES)
        if isinstance(parameters := {} if parameters is None else parameters, Mapping):
            header, own = header.for_games(settings.num_games, parameters)
            parameters = {**own, **parameters}
        check_names(header.name, header.parameters, parameters)
        if opponent is None and seat != "alternate":
            raise ValueError("seat is the learner's side against an opponent, so give an opponent too")
        seated = lineups.mapped(opponent, as_player)
        players = lineups.by_role(seated).items()
        compiled = {role: player.header(header) for role, player in players if isinstance(player, Policy)}
        reports = (*sinks, KeptActions(settings.keep_actions)) if keep_actions else tuple(sinks)
        config = BuildConfig(
            header,
            compiled.get(lineups.ROLE),
            autoreset,
            reports,
            Observation.of(observation, dtype),
            has_host_opponent=any_on_host(seated),
            lineup=Lineup((*lineups.roles(seated),), compiled) if lineups.is_list(seated) else None,
        )

        if device == "auto" and array == "numpy" and self.prefers_cpu(config, settings.num_games):
            self.backend = devices.open_stand_in(threads)
        else:
            self.backend = devices.open_device(device, threads, array)
        self.batch = Batch(
            self.backend,
            config,
            settings,
            seated,
            parameters,
            as_numpy=array == "numpy",
            heap_bytes=heap_bytes,
        )
        self.device, self.num_games = self.backend.name, settings.num_games
        self.spec, self.history = self.batch.spec, self.batch.history
        self.num_actions, self.num_players = self.spec.actions, self.spec.players
        self.cell_values = self.spec.cell_values
        self._connect(as_numpy=array == "numpy")
        place = "auto" if device == "auto" else self.device
        self._unsaved: dict[str, Any] = {
            "device": place,
            "array": array,
            "threads": threads,
            "sinks": sinks,
            "heap_bytes": heap_bytes,
        }
        self._rebuilt = {*vars(self), "_rebuilt"}  # what a pickle leaves out
        self._start(seed)

    def _start(self, seed: int) -> None:
        self.reset(seed=seed)

    def _connect(self, as_numpy: bool) -> None:
        """Sets the outputs, and short ways to what every step needs."""
        batch = self.batch
        vars(self).update({output.name: None for output in OUTPUTS} | batch.buffers.in_parts())
        self._take_actions = batch.actions.take if self.spec.action.parts else batch.actions.take_flat
        self._input, self._refresh = batch.argument.input, batch.buffers.refresh
        self._collector = Collector(batch, as_numpy)
        self._chosen = batch.show_chosen
        if self.spec.action.parts:
            self._chosen = lambda: batch.buffers.as_actions(batch.show_chosen())

    @property
    def parameters(self) -> Parameters:
        """The game's parameters: a mapping from each name to an array that the next step reads.

        An array has the shape and type that the game declares, or N in front if each game has its own
        value. Write into it, assign to its name, or change several at once with `update`. A CUDA graph that
        was captured earlier sees the change, and writing in place on the device does not wait.

        An assignment copies your value into the present array if it fits there, and one value for all games
        fits an array with a row for each. Otherwise, as when a table changes its length, a new array takes
        the old one's place, and writes to the old one no longer count.

        A wrong name, shape or type raises, and so does a number in host memory that the type cannot hold.
        Nothing changes then, not even the other values of an `update`.
        """
        return self.batch.parameters

    def __repr__(self) -> str:
        games = f"{self.num_games:,} game{'s' * (self.num_games > 1)}"
        return f"{self.spec.name}: {games} on {self.backend.description}"

    def reset(self, *, seed: int | None = None, mask: ArrayLike | None = None) -> None:
        """Starts the next episode of every game, or of some. An episode that is cut off is not recorded.

        Args:
            seed: starts those games from their first episode of this seed. Without a mask the simulator
                is then as if new, history too.
            mask: bool (N,). True for the games to restart.
        """
        batch, backend = self.batch, self.backend
        batch.check_may_move()
        if seed is not None:
            seed = check_seed(seed)
        if mask is None:
            self._input.data = 0
        else:
            flags = backend.arrays.kernel_view("mask", mask)
            checks.one_per_game("mask", flags, self.num_games)
            if flags.dtype != np.bool_:
                raise TypeError(f"mask must be bool, not {flags.dtype}; compare it with 0 first")
            if isinstance(flags, np.ndarray):
                flags = backend.to_device(flags)
            self._input.point_at(flags, backend.address(flags))
        if seed is not None and mask is None:
            batch.clear()
        batch.argument.seed, batch.argument.reseed = seed or 0, seed is not None
        batch.players.last = None
        batch.reset()
        self._refresh()

    def step(self, actions: ArrayLike, *, out: Mapping[str, Array] | None = None) -> None:
        """Plays one action in each game, restarts finished games and records them, in one launch.

        The results are in the simulator's arrays. A call whose arguments are refused has changed nothing.

        Args:
            actions: (N, ...), in the action space's shape: a list, or an array of any integer type and
                stride, or for a `Box` of any float type. An array on the GPU is read in place with no
                wait, and an action outside the space counts as illegal. In host memory such an action
                raises, and nothing changes. A `Box`'s bounds are left to the rules, and NaN is illegal.
                A GPU array of another library than the simulator's is read after the work that is queued on
                it, which costs some tens of microseconds a step.
            out: arrays of yours to write in place of the simulator's own of those names, which may then be
                stale until the next step. Each must have the type, shape and device of the one that it
                replaces, and be contiguous, as a buffer's row is if time is the first dimension.
        """
        batch, _kept = self.batch, self._take_actions(actions)
        if out is None:
            batch.step()
            self._refresh()
        else:
            batch.buffers.launch_into(out, batch.step)
        batch.players.last = None

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game: the very ones that `run` would play next.

        A `Box` is drawn as in gymnasium: uniformly between two bounds, from an exponential distribution with
        one bound, and from a normal distribution with none.

        Returns:
            int32 (N, ...), or float32 for a `Box`. The next call overwrites it.
        """
        self.batch.choose()
        return self._chosen()

    def run(self, steps: int, policy: Policy | headers.Named = "random") -> None:
        """Plays `steps` steps with a policy inside the kernel: a name, a file's path or a `Policy`.

        The arrays and the history end up exactly as after that many calls of `step`.

        On a GPU it queues about 50 ms of work at a time, so Ctrl-C stops it promptly, and always between two
        whole steps. A search that takes seconds for one step is cut into slices.
        """
        steps = checks.whole_number("steps", steps, 0)
        self.batch.check_may_move()
        runner = self.batch.players.hand_to(policy)
        self.parameters.upload()
        try:
            runner.run(steps)
        finally:  # Ctrl-C falls between two launches, and the arrays must show where the games stand
            self._refresh()

    def choose(self, policy: Policy | headers.Named) -> Array:
        """The actions that `run(1, policy)` would play now. Nothing moves, and nothing is learned.

        After the first call with a policy it neither allocates nor waits for a GPU, so a CUDA graph can
        capture it. It does wait with `array="numpy"`, and on a change from one policy in Python to another.

        A header's `Memory` lasts only while that policy makes every move: straight after its `run`, `choose`
        sees a copy, and after a `step` zeros. No built-in agent needs its `Memory` to choose. A header also
        gets a copy of its parameters, unless all games share them and it declares `learns = false`.

        Returns:
            int32 (N, ...), or float32 for a `Box`. The next call of `choose` overwrites it.
        """
        return self._collector.choose(policy)

    def collect(
        self, steps: int, policy: Policy | headers.Named = "random", *, out: Mapping[str, Array] | None = None
    ) -> dict[str, Array]:
        """Does `run(steps, policy)`, and returns every step.

        Against a function or a `Search`, the steps are played and copied one by one, which is slower. Ctrl-C
        stops it between two steps, and nothing is returned.

        Returns:
            New arrays of shape (steps, N, ...), or those that `out` gives under the same names. `boards`,
                `legal` (if the game has masks) and `players` are as before each step, and `rewards`,
                `terminated` and `truncated` as after it, in the types of the simulator's arrays. `actions`
                is int32, or float32 for a `Box`.
        """
        self.batch.check_may_move()
        return self._collector.collect(steps, policy, {} if out is None else out)

    def observe(self, player: int) -> Array:
        """Gives what that player sees of each game now, whoever is to move.

        Returns:
            A new array (N, ...) with one board for each game, in the type of `boards`.
        """
        player = checks.whole_number("player", player, 0, self.num_players - 1)
        if not self.spec.has_views:
            raise ValueError(
                f"{self.spec.name} shows only what the player to move sees: declare `hand_over` or "
                "`observe(const State&, int player)` in its header, and any `planes` in the same way"
            )
        boards = self.batch.buffers.specs["boards"]._replace(shape=(self.num_games, *self.spec.shape))
        views = self.backend.zeros_like(boards)
        self.parameters.upload()
        self.batch.games.observe(player, views)
        return cast(Array, self.batch.buffers.as_boards(self.batch.buffers.new_output(views)))

    def recent_actions(self) -> Array:
        """Each game's latest `keep_actions` actions, oldest first. They run on across episodes.

        Returns:
            A new array (N, steps, ...): int16 for `Discrete` actions, int32 for `MultiDiscrete` and float32
                for a `Box`. -1, or NaN among floats, stands for a step without a move, or for an action
                outside the space. The parts of a `Dict` or a `Tuple` lie end to end.
        """
        if (ring := self.batch.buffers.on_device.get("kept_actions")) is None:
            raise ValueError("no actions are kept: make the simulator with keep_actions=100, say")
        steps = self.history.totals.steps
        with self.backend.current():
            actions = self.backend.xp.roll(ring[:steps], -(steps % len(ring)), axis=0).swapaxes(0, 1).copy()
        return self.batch.buffers.new_output(actions)

    def copy_games(
        self,
        from_rows: ArrayLike | int,
        to_rows: ArrayLike | int | None = None,
        *,
        source: "Simulator | None" = None,
    ) -> None:
        """Copies games, with their scores and turns, into other rows. Each copy draws its own future chance.

        Parameters stay with their rows. The copy of a finished game shows its flags and final arrays, as on
        the step that ended it, and then waits or restarts as this simulator's games do.

        In host memory, a row out of range or a target named twice raises, and nothing changes. Rows in
        device arrays are read in place with no wait. There a copy with a wrong row is left out, a target
        named twice gets one of its games, and the error is raised at the next wait or by a later call.

        After one call of the same size, a CUDA graph can capture a copy whose rows are device arrays or
        single numbers. A `source` on another device goes through the host, and waits. So does one on the same
        GPU if only one of the two uses torch, or if their states have been widened differently.

        Args:
            from_rows: the games to copy: one for each of `to_rows`, or one for them all.
            to_rows: where they go, by default every row. The episodes cut off there are not recorded.
            source: the simulator that has them, if it is not this one. It must have the same game, code and
                options, and the same `seat` if there is an opponent.
        """
        source = self if source is None else source
        if not isinstance(source, Simulator):
            raise TypeError(f"source must be a Simulator, not {type(source).__name__}")
        if source.batch.kind != self.batch.kind:
            raise ValueError(f"cannot copy games of {source.batch.kind} among games of {self.batch.kind}")
        self.parameters.upload()
        with self.batch.starting_games(source.batch):
            self.batch.copy_games(source.batch, from_rows, to_rows)
        self.batch.players.last = None
        self._refresh()

    def positions(self) -> dict[str, NDArray[Any]]:
        """Where the games stand, as new NumPy arrays of shape (N, ...).

        The fields are those that a header declares, such as `boards` and `players`, or the attributes that
        a Python game's rules change. Each has the type that the game gives it.
        """
        return states.read(self.batch)

    def set_positions(self, fields: Mapping[str, Any], rows: ArrayLike | int | None = None) -> None:
        """Starts a new episode from each position, with score and turns 0. If one is refused, none starts.

        Args:
            fields: as `positions` gives them, with a row for each of `rows`. They are copied. A header works
                out those that it lets you leave out, and in a Python game they keep their values.
            rows: where they go, by default every row. The episodes cut off there are not recorded.
        """
        with self.batch.starting_games():
            states.write(self.batch, fields, rows)
        self._refresh()

    def to_text(self, actions: ArrayLike) -> list[str]:
        """Writes a legal action for each game as people do. A finished game that waits gets "".

        Like `from_text`, it waits for the device, and raises on a move that is not legal in its game.
        """
        return notation.texts_of(self.batch, actions)

    def from_text(self, moves: Sequence[str]) -> NDArray[np.int32]:
        """Does the reverse of `to_text`, in a new int32 NumPy array (N,). Case and spaces do not matter.

        A finished game that waits for its restart gets the action 0.
        """
        return notation.actions_of(self.batch, moves)

    @property
    def symmetries(self) -> list[symmetries.Symmetry]:
        """The game's symmetries, with the identity first.

        Each has two permutations, as NumPy arrays of integers: `cells` (cells of a board,) and `actions`
        (actions,). Each access makes a new list.
        """
        has_planes = self.batch.config.observation.kind == "planes"
        return symmetries.of(self.header, self.spec.shape[has_planes:], self.num_actions)

    def save(self, path: File) -> None:
        """Writes games, randomness and history to a `.npz` file, which is replaced whole or not at all.

        `vecsim.load` goes on from it bit for bit, on any device.
        """
        snapshot.write(path, self.snapshot())

    def __getstate__(self) -> dict[str, Any]:
        others = {name: value for name, value in vars(self).items() if name not in self._rebuilt}
        return {"snapshot": self.snapshot(), "unsaved": self._unsaved, "others": others}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Simulator.__init__(self, **arguments_of(state["snapshot"]), **state["unsaved"])
        self.restore(state["snapshot"])
        vars(self).update(state["others"])

    # The methods below are for vecsim's own modules.

    @property
    def header(self) -> headers.Header:
        return self.batch.config.game

    def prefers_cpu(self, config: BuildConfig, num_games: int) -> bool:
        """Says whether "auto" with NumPy passes a GPU by. Only a subclass knows how it will be used."""
        return False

    def snapshot(self) -> Snapshot:
        return self.batch.snapshot()

    def restore(self, saved: Snapshot) -> None:
        """The simulator must have `arguments_of(saved)`. If this raises, it is unfit for use."""
        self.batch.restore(saved)

    def own_boards(self) -> NDArray[Any]:
        """Gives what `boards` would hold without `observation` and `dtype`, in a new NumPy array."""
        if (plain := self.spec.plain) is self.spec:
            return self.backend.to_host(self.batch.buffers.on_device["boards"])
        boards = self.backend.zeros_like(plain.outputs(self.num_games)["boards"])
        self.batch.games.write_own_boards(boards)
        return self.backend.to_host(boards)

    def instances(self, rows: Sequence[int]) -> list[Game]:
        """Gives instances of a Python game's class, each with the state and parameters of one row."""
        return states.instances(self.batch, rows)

    def learns(self, policy: Policy | headers.Named) -> bool | None:
        """Says whether the policy writes parameters that all games share, if its header says."""
        learns = self.batch.players.runner(as_policy(policy)).buffers.facts.learns
        return None if learns < 0 else bool(learns)

    def set_max_turns(self, max_turns: int | None) -> None:
        """It holds from the next step on, but not in a graph that was captured before."""
        self.batch.set_max_turns(max_turns)

    def limit_if_endless(self, max_turns: int) -> None:
        """Sets a limit if there is none, for callers that wait for an episode's end."""
        if self.batch.settings.max_turns is None and self.spec.max_turns is None:
            self.set_max_turns(max_turns)


def load(
    path: File,
    *,
    device: str = "auto",
    array: str | None = None,
    threads: int | None = None,
    game: headers.Source | None = None,
    opponent: Opponent | None = None,
    options: headers.Options | None = None,
) -> Simulator:
    """A simulator that goes on from where `Simulator.save` left one, on any device.

    A file never causes code to be run or a path to be read. So a `game` or `opponent` of your own must be
    given again, and so must those `options` of a game in Python that are not numbers.
    """
    saved = snapshot.read(path, game, lineups.mapped(opponent, _code_of), options)
    for role, each in lineups.by_role(saved.opponent).items():
        if each.source == snapshot.ON_HOST:
            if not is_on_host(each.player):
                raise ValueError(f"{path} was saved with {snapshot.ON_HOST} as the {role}; give it again")
            as_player(each.player)
    sim = Simulator(**arguments_of(saved), device=device, array=array, threads=threads)
    sim.restore(saved)
    return sim


def arguments_of(saved: Snapshot) -> dict[str, Any]:
    """Gives the arguments of a simulator that can go on from the snapshot."""
    return saved.arguments | {
        "parameters": saved.parameters,
        "opponent": lineups.mapped(saved.opponent, _seated),
    }


def _seated(saved: snapshot.SavedPolicy) -> Player:
    if saved.source == snapshot.ON_HOST:
        return host_opponent.Absent()  # until `restore`
    return Policy(saved.source, parameters=copy.copy(saved.parameters), options=saved.options)


def _code_of(player: Player) -> object:
    """A snapshot holds a policy's options and weights itself."""
    player = Policy(player) if isinstance(player, str | os.PathLike) else player
    return player.source if isinstance(player, Policy) else player


def _seat_among(entries: Sequence[object], seat: Seat) -> Seat:
    """A None among the opponents is the learner."""
    free = [place for place, entry in enumerate(entries) if entry is None]
    if len(free) == len(entries):
        raise ValueError("the list of opponents has none; for self-play, leave `opponent` out")
    if len(free) > 1 or (free and seat not in ("alternate", *free)):
        raise ValueError(
            f"among the opponents, only the learner's seat may be None, and not {free} with seat={seat!r}"
        )
    return free[0] if free else seat
