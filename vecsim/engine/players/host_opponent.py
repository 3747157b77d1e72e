"""A function or a search as the opponent. kernels/turn/exchange.h plays the moves between its calls."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from vecsim.arrays import ArrayLike, DeviceArray
from vecsim.backends.base import Backend, Launch, Program
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.memory.actions import ActionInput
from vecsim.engine.players import host_players
from vecsim.engine.players.host_players import HostPlayer
from vecsim.engine.players.policy_buffers import PolicyBuffers
from vecsim.engine.sinks import Dataset
from vecsim.kernels import abi
from vecsim.spec import GAMES, ArraySpec, Declared, Spec
from vecsim.storage import snapshot
from vecsim.storage.snapshot import SavedPolicy

# A row that no game has written yet allows every action, so that a network's softmax over it is finite.
_QUESTION = (
    Declared("boards", "board"),
    Declared("legal", "mask", fill=True),
    Declared("players", "player"),
)
_OWN_CUES = ("begun", "active")  # Each role has a row of these.
_NEEDS_RESET = "the opponent was interrupted in the middle of a turn, so the simulator needs a `reset()`"


class Absent:
    """Holds a seat while a snapshot is loaded, since a call might change what the real player remembers."""

    def __call__(self, boards: object, legal: object) -> NoReturn:
        raise RuntimeError("the simulator's opponent is not there yet")


class HostOpponent:
    """`owner` is a Batch whose `step` is in that program. Once it is whole, `seat` gives the players."""

    def __init__(self, owner: Any, program: Program, choices: ArraySpec, roles: Sequence[str]) -> None:
        backend: Backend = owner.backend
        config: BuildConfig = owner.config
        spec: Spec = owner.spec
        batch: abi.Batch = owner.argument
        self._backend, self._batch, self._spec, self._owner = backend, batch, spec, owner
        self._alternates = "alternates" in config.game.hints
        self._has_openings = config.has_openings
        self.buffers = PolicyBuffers(backend, program.facts().opponent, batch.games)  # the held turns
        batch.opponent = self.buffers.argument

        cues = (Declared(name, "flag", (len(roles), GAMES)) for name in _OWN_CUES)
        specs = {**spec.arrays((*_QUESTION, *cues), batch.games), "choices": choices}
        backend.require(
            sum(each.nbytes for each in specs.values()), "the opponent's boards", "use fewer games"
        )
        arrays = {name: backend.zeros_like(each) for name, each in specs.items()}
        for declared in _QUESTION:
            if declared.name in arrays:
                backend.fill(arrays[declared.name], declared.fill)
        self._argument = abi.Exchange(
            batch=batch, **{name: backend.address(array) for name, array in arrays.items()}
        )
        self._choices = arrays.pop("choices")
        self._active, shown = arrays["active"], owner.buffers.shown
        shared = {name: shown(array) for name, array in arrays.items() if name not in _OWN_CUES}
        boards = shared["boards"]
        shared["boards"] = lambda: owner.buffers.as_boards(boards())
        self._questions = {
            role: shared | {name: shown(arrays[name][row]) for name in _OWN_CUES}
            for row, role in enumerate(roles)
        }
        self._anyone_asks, self._flag_address = backend.flag()

        self._replies = ActionInput(backend, spec, self._argument.batch, "the opponent's actions")
        self._replies.checks_range = False  # as with a compiled opponent, a wrong one loses
        self._own_actions = abi.Batch(games=batch.games)  # its input points at the learner's
        own = ActionInput(backend, spec, self._own_actions)
        own.checks_range = False
        own.take_flat(self._choices)
        self.bind(program, backend.program(config.unit("exchange")))
        self._is_in_turn = False
        self._players: dict[str, HostPlayer] = dict.fromkeys(roles, Absent())
        self._calls: list[Callable[[], ArrayLike]]

    def bind(self, program: Program, exchange: Program) -> None:
        batch = self._batch
        self._step, self._reset = (program.bind(kernel, batch, batch.games) for kernel in ("step", "reset"))
        self._exchange = self._bind(exchange)

    def seat(self, players: Mapping[str, HostPlayer]) -> None:
        questions = self._questions.items()
        self._calls = [host_players.call_for(players[role], self._owner, each) for role, each in questions]
        self._players = {role: players[role] for role in self._questions}

    def check(self) -> None:
        """Checks that the games stand between two steps."""
        if self._is_in_turn:
            raise RuntimeError(_NEEDS_RESET)

    def reset(self) -> None:
        if self._batch.input.data:  # a mask
            self.check()
        self._reset()
        self._is_in_turn = False
        self.open()

    def step(self) -> None:
        self._play_turn(self._exchange, self._batch, abi.Exchange.GIVEN_MOVE)

    def policy_step(self, program: Program, batch: abi.Batch) -> Launch:
        """A step in which the policy of that program, and of that argument, plays the learner's move."""
        exchange = self._bind(program)
        return lambda: self._play_turn(exchange, batch, abi.Exchange.POLICY_MOVE)

    def collect(self, steps: int, step: Launch, dataset: Mapping[str, DeviceArray]) -> None:
        """No launch plays a whole step, so a dataset's rows are copies of the outputs."""
        sources = self._owner.buffers.on_device | {"actions": self._choices}
        targets = {name.removeprefix(Dataset.prefix): array for name, array in dataset.items()}
        before = targets.keys() & {"boards", "legal", "players"}

        def copy(names: Iterable[str], row: int) -> None:
            with self._backend.current():
                for name in names:
                    targets[name][row] = sources[name]

        self.check()
        self._argument.batch, self._argument.phase = self._batch, abi.Exchange.SHOW
        self._exchange()  # the outputs may have gone to `out=`, or the caller may have written to them
        for row in range(steps):
            copy(before, row)
            step()
            copy(targets.keys() - before, row)

    def open(self) -> None:
        """Plays the opponent's first moves, in the games that have just started."""
        self.check()
        if not (self._spec.simultaneous or any(isinstance(each, Absent) for each in self._players.values())):
            with self._in_turn():
                self._play_replies(self._exchange, self._batch, abi.Exchange.OPENING)

    def read(self) -> dict[str, SavedPolicy]:
        self.check()
        return {role: SavedPolicy(snapshot.ON_HOST, {}, None, each) for role, each in self._players.items()}

    def _bind(self, program: Program) -> Launch:
        return program.bind("exchange", self._argument, self._batch.games)

    def _play_turn(self, exchange: Launch, batch: abi.Batch, phase: int) -> None:
        self.check()
        with self._in_turn():
            self._play_replies(exchange, batch, phase)
            self._batch.input, self._batch.layout = self._own_actions.input, self._own_actions.layout
            self._step()
        if not (self._alternates and self._batch.seat == 0 and not self._has_openings):
            self.open()

    def _play_replies(self, exchange: Launch, batch: abi.Batch, phase: int) -> None:
        """Launches that phase, and then the opponent's moves for as long as any game asks for one."""
        backend, argument = self._backend, self._argument
        argument.batch, argument.phase, argument.by_policy = batch, phase, phase == abi.Exchange.POLICY_MOVE
        is_captured = backend.is_capturing()
        argument.anyone_asks = 0 if is_captured else self._flag_address

        def launch() -> None:
            self._anyone_asks[0] = 0
            exchange()
            if not is_captured:
                backend.synchronize()

        launch()
        # A graph cannot ask the games, so it calls every player for each of the other seats.
        for member in [*range(len(self._calls))] * (self._spec.players - 1) if is_captured else self._asked():
            with backend.arrays.without_gradients():
                _kept = self._replies.take(self._calls[member]())
            argument.phase = abi.Exchange.SHOW + member if member else abi.Exchange.REPLY
            launch()

    def _asked(self) -> Iterator[int]:
        """Yields the players that games are waiting for, until none is."""
        while len(self._calls) == 1 and self._anyone_asks[0]:
            yield 0
        while len(self._calls) > 1:
            with self._backend.current():
                members = self._backend.to_host(self._active.max(axis=1)).nonzero()[0].tolist()
            if not members:
                return
            yield from members

    @contextlib.contextmanager
    def _in_turn(self) -> Iterator[None]:
        if self._backend.is_capturing() and not (self._spec.simultaneous or self._alternates):
            raise RuntimeError(
                f"a CUDA graph cannot hold a function or a search as the opponent in {self._spec.name}, "
                "where only the games can say how many replies a turn needs"
            )
        self._is_in_turn = True
        try:
            yield
        except BaseException as error:
            error.add_note(_NEEDS_RESET)
            raise
        self._is_in_turn = False
