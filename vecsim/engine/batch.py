"""All that a simulator holds on its device, and the one argument through which its kernels find it."""

import contextlib
import dataclasses
import functools
import warnings
import weakref
from collections.abc import Iterator
from typing import cast

import numpy as np

from vecsim import checks
from vecsim.arrays import ArrayLike, DeviceArray
from vecsim.backends import devices
from vecsim.backends.base import Backend, Launch, Program
from vecsim.compiler.headers import Header, PythonEnv, PythonGame
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.description import describe
from vecsim.engine.memory import arenas, buffers, errors, games
from vecsim.engine.memory.actions import ActionInput
from vecsim.engine.memory.context import Context
from vecsim.engine.memory.copies import Copier
from vecsim.engine.memory.parameters import Parameters, ParameterValues
from vecsim.engine.players.host_players import HostPlayer
from vecsim.engine.players.opponents import Opponents
from vecsim.engine.players.policy import Policy
from vecsim.engine.players.runners import Players
from vecsim.engine.players.thinker import Task, Thinker
from vecsim.engine.settings import Settings
from vecsim.history import buffer as history_buffer
from vecsim.history.layout import Layout
from vecsim.history.rows import History
from vecsim.kernels import abi
from vecsim.spec import ArraySpec
from vecsim.storage import snapshot
from vecsim.storage.snapshot import Snapshot

_TRIAL_GAMES, _TRIAL_STEPS = 128, 100
_STILL_GROWING = 1.25  # times, in a trial's second half
_UNTRIED_HEAP_BYTES = 2**14
_MOST_TO_COPY = (
    2**13
)  # bytes that an arena gets on top, as it collects faster with room for a copy of its objects

Seated = Policy | HostPlayer | list[Policy | HostPlayer | None] | None


def _timed(argument: abi.Batch, launch: Launch) -> Launch:
    def set_clocks_and_launch() -> None:
        argument.clocks[:] = [clock() for clock in abi.CLOCKS]
        launch()

    return set_clocks_and_launch


class Batch:
    def __init__(
        self,
        backend: Backend,
        config: BuildConfig,
        settings: Settings,
        opponent: Seated,
        parameters: ParameterValues,
        as_numpy: bool,
        heap_bytes: int | None = None,
    ) -> None:
        self.backend, self.config, self.settings = backend, config, settings
        self._is_searched = False
        program = backend.program(config.unit("step"))
        facts, count = program.facts(), settings.num_games
        self.spec, self.default_parameters = describe(backend, program, config)
        if config.has_opponent and facts.players == 1:
            raise ValueError(f"{self.spec.name} has one player, so it takes no opponent")
        if config.lineup:
            config.lineup.check(self.spec.name, facts.players)
        if settings.seat not in (*range(facts.players), "alternate"):
            raise ValueError(
                f"seat must be from 0 to {facts.players - 1}, or 'alternate', not {settings.seat}"
            )
        layout = Layout(self.spec.has_float_rewards, self.spec.measures, isinstance(config.game, PythonEnv))
        choices = ArraySpec(
            "choices", (count, *self.spec.views, *self.spec.action.shape), self.spec.action.dtype, 0
        )
        self.heap_bytes, is_growing = heap_bytes and arenas.rounded(heap_bytes), False
        if config.game.has_arena and not heap_bytes:
            self.heap_bytes, is_growing = self._try_arenas(opponent, parameters)
        self._require_memory(facts, choices, layout)

        self.history_buffer = history_buffer.HistoryBuffer(
            backend, settings.history_rows, abi.most_blocks(count), layout, count
        )
        self.history = History(self.history_buffer, count, settings.first_game)
        self.argument = argument = abi.Batch(
            games=count,
            history=self.history_buffer.argument,
            first_game=settings.first_game,
            seat=abi.ALTERNATE if settings.seat == "alternate" else settings.seat,
        )
        self.set_max_turns(settings.max_turns)
        self.errors = errors.DeviceErrors(backend, argument)
        context = Context(backend, config, self.spec, argument, self.errors)
        self.buffers = buffers.Buffers(context, as_numpy)
        self.chosen, self.show_chosen = self.buffers.new_shown(choices)
        argument.random_actions = backend.address(self.chosen)
        argument.policy.memory = argument.random_actions  # random play has none, but C++ wants an address
        self.errors.expect(errors.GAME, config.game.faults)
        self.games = games.Games(context, facts, self.heap_bytes or 0)
        if is_growing and self.games.arenas:
            self.games.arenas.expect_growth()
        self.actions = ActionInput(backend, self.spec, argument, waits=as_numpy)
        self.parameters = Parameters(backend, self.spec, argument, as_numpy, config.game.constants.values())
        self.parameters.update({**self.default_parameters, **parameters})
        self.opponents = Opponents(weakref.proxy(self), opponent, program, choices)
        self.host = self.opponents.host  # any that are functions or searches
        self.players = Players(context, self.host, self.parameters)
        self._bind(context, program, facts)
        backend.notes_capture = isinstance(config.game, PythonGame)
        self.opponents.seat(opponent)

    def _try_arenas(self, opponent: Seated, parameters: ParameterValues) -> tuple[int, bool]:
        """Gives the bytes that a few games came to need, and says whether they were still growing.

        Those few can grow into the pool all at once, so they need no trial themselves.
        """
        count = self.settings.num_games
        if count <= _TRIAL_GAMES or self.backend.is_capturing():
            return arenas.LEAST_BYTES, False
        if self.config.has_host_opponent:
            return _UNTRIED_HEAP_BYTES, False
        ranks = {each.name: each.rank for each in self.spec.parameters}
        given = {name: devices.on_host(each) for name, each in parameters.items()}
        given = {
            name: each[:_TRIAL_GAMES] if each.ndim > ranks[name] and len(each) == count else each
            for name, each in given.items()
        }
        settings = dataclasses.replace(self.settings, num_games=_TRIAL_GAMES, history_rows=1)
        trial = Batch(self.backend, self.config, settings, opponent, given, False)
        held, means = trial.games.arenas, [1.0, 1.0]  # half-way through the latest round, and at its end
        assert held
        with contextlib.suppress(*(fault.kind for fault in self.config.game.faults)):
            for trial.argument.reseed in (True, False, False):
                trial.argument.input.data = 0
                trial.buffers.clear()  # A sink that counts episodes has room for only one round's.
                trial.reset()
                for half in range(2):
                    for _ in range(_TRIAL_STEPS // 2):
                        trial.choose()
                        trial.actions.take_flat(trial.chosen)
                        trial.step()
                    means[half] = float(held.tops().mean())
            self.backend.synchronize()
            trial.errors.check()
        trial.errors.forget()
        size = int(held.sizes().max()) + min(int(held.tops().max()), _MOST_TO_COPY)
        return arenas.rounded(min(size, arenas.MOST_BYTES)), means[1] > _STILL_GROWING * means[0]

    def _bind(self, context: Context, program: Program, facts: abi.Facts) -> None:
        """Makes the launches, and what else depends on the State and keeps nothing of the games."""
        argument = self.argument
        self.program, self.copier = program, Copier(self.games)
        self.actions.check_with(program.range_check(argument))
        launches = {
            name: program.bind(name, argument, argument.games) for name in ("reset", "step", "random_actions")
        }
        self.thinker = Thinker.if_needed(context, None, facts, argument)  # for an opponent
        if self.thinker:
            for name, task in (("reset", Task.RESET), ("step", Task.GIVEN_TURN)):
                launches[name] = self.thinker.before(task, launches[name])
        if self.host:
            launches |= {"reset": self.host.reset, "step": self.host.step}
        if isinstance(game := self.config.game, PythonEnv) and game.facts.clocks:
            launches = {name: _timed(argument, launch) for name, launch in launches.items()}
        self.reset, self.step, self.choose = (
            self.errors.after(self.parameters.before(launch)) for launch in launches.values()
        )

    def widen(self, game: Header) -> None:
        """Goes on with another translation of its game. Nothing changes until that has been compiled."""
        backend, count = self.backend, self.games.count
        if game is self.config.game:
            return
        self.check_may_move()
        if backend.was_captured or backend.is_capturing():
            raise RuntimeError(
                f"{game.name} must be compiled again to hold these values, which its rules never reach by "
                "themselves, but a CUDA graph holds its kernels; set such values once before you capture one"
            )
        backend.wait()  # errors are numbered by the translation that raised them
        fields, states = self.games.read(), self.games.stored()
        config = dataclasses.replace(self.config, game=game.holding(states, count))
        fields["state"] = config.game.state_words(states, count)
        program = backend.program(config.unit("step"))
        exchange = backend.program(config.unit("exchange")) if self.host else None
        facts, context = program.facts(), Context(backend, config, self.spec, self.argument, self.errors)
        backend.require(games.size_of(facts, count), f"{count:,} games with a wider state", "use fewer")

        self.config, self.games = config, games.Games(context, facts, self.heap_bytes or 0)
        self.games.write(fields, is_trusted=True)
        self.errors.expect(errors.GAME, config.game.faults)
        self.parameters.load_constants(config.game.constants.values())
        self.players.compile_for(context)
        if self.host and exchange:
            self.host.bind(program, exchange)
        self.opponents.make_room(program)
        self._bind(context, program, facts)

    def take_history_of(self, other: "Batch") -> None:
        self.history_buffer, self.history = other.history_buffer, other.history
        self.argument.history = other.argument.history

    def go_on_from(self, other: "Batch", keeps_states: bool) -> None:
        """Takes over the games of another translation of its Env. New members start as at first.

        Without `keeps_states` they are about to be reset, so only what outlasts that must fit.
        """
        self.argument.reseed = True
        with contextlib.suppress(*(fault.kind for fault in self.config.game.faults)):
            self.reset()
            self.backend.wait()
        fields, (game, old) = (
            other.games.read(),
            (cast(PythonEnv, each.config.game) for each in (self, other)),
        )
        stored = game.carried(self.games.read()["state"], old, fields["state"], keeps_states)
        self.widen(self.config.game.holding(stored, self.games.count))
        fields["state"] = self.config.game.state_words(stored, self.games.count)
        if self.games.legal_bits != other.games.legal_bits:  # One of them works its masks out each time.
            masks = self.backend.to_host(other.buffers.on_device["legal"])
            masks = (
                np.pad(masks, ((0, 0), (0, -masks.shape[1] % 32)))
                if self.games.legal_bits > 1
                else np.zeros((len(masks), 32), bool)
            )
            fields["legal"] = np.packbits(masks, axis=1, bitorder="little").view(np.uint32)
        self.games.write(fields, is_trusted=True)
        for name, array in self.buffers.on_device.items():
            if (shown := other.buffers.on_device[name]).shape == array.shape:
                self.backend.write(array, shown)
        self.buffers.refresh()

    def copy_games(
        self, source: "Batch", from_rows: ArrayLike | int, to_rows: ArrayLike | int | None
    ) -> None:
        """If the two have been widened differently, the states go by their values, through the host."""
        theirs, words = source.config.game, None
        if source is not self and self.backend.notes_capture and self.backend.is_capturing():
            source.backend.was_captured = True
        if isinstance(theirs, PythonGame) and not theirs.has_layout_of(self.config.game):
            from_rows = source.games.checked("from_rows", from_rows)
            if count := len(from_rows):
                states = theirs.stored_state(source.games.states(from_rows))
                self.widen(self.config.game.holding(states, count))
                words = self.config.game.state_words(states, count)
        self.copier.copy(source.games, from_rows, to_rows, words)

    @functools.cached_property
    def kind(self) -> str:
        """Games can be copied between two batches of one kind."""
        against = f" against an opponent, on seat {self.settings.seat}" * self.config.has_opponent
        return self.config.game.identity + against

    def set_max_turns(self, max_turns: int | None) -> None:
        self.settings = dataclasses.replace(self.settings, max_turns=max_turns)
        self.argument.max_turns = self.settings.max_turns or self.spec.max_turns or abi.MAX_TURNS

    def clear(self) -> None:
        """Forgets all but the games, which the next reset replaces."""
        self.errors.forget()
        self.history_buffer.restart()
        self.buffers.clear()
        self.players.write({}, None)
        self.opponents.forget()

    def check_may_move(self) -> None:
        if self._is_searched:
            raise RuntimeError(
                "a search's network must not move the games that are being searched; "
                "give it a simulator of its own"
            )

    @contextlib.contextmanager
    def searched(self) -> Iterator[None]:
        """A tree replays its moves from the root. From another position they might be illegal."""
        if self.games.arenas:
            self.games.arenas.reserve_spares()
        before = self._is_searched, self.step
        self._is_searched, self.step = True, self.check_may_move  # so that other steps pay for no check
        try:
            yield
        finally:
            self._is_searched, self.step = before

    @contextlib.contextmanager
    def starting_games(self, *sources: "Batch") -> Iterator[None]:
        """Surrounds a change that may start episodes, in which an opponent on the host must then open."""
        self.check_may_move()
        for batch in (self, *sources):
            if batch.host:
                batch.host.check()
        try:
            yield
        finally:
            if self.host:
                self.host.open()

    def rows_written(self) -> list[tuple[DeviceArray, int]]:
        """The arrays that a start changes beside the games themselves, each with its games' axis."""
        axes = {name: array.game_axis for name, array in self.buffers.specs.items()}
        written = [(self.buffers.on_device[name], axis) for name, axis in axes.items() if axis is not None]
        return written + [(memory, 0) for memory in self._memories().values()]

    def snapshot(self) -> Snapshot:
        game, to_host = self.config.game, self.backend.to_host
        by_game, others = self.buffers.read()
        by_game |= {snapshot.SLOT + name: words for name, words in self.games.stored().items()}
        by_game |= {name: to_host(memory) for name, memory in self._memories().items()}
        for name, values in self.parameters.read().items():
            (by_game if self.parameters.is_per_game(name) else others)[snapshot.PARAMETER + name] = values
        learned, last = self.players.read()
        return Snapshot(
            arguments={
                "game": game,
                "options": game.macros,
                **dataclasses.asdict(self.settings),
                **self.config.observation.arguments,
            },
            opponent=self.opponents.read(),
            rules=self.spec.version,
            fingerprints={role: header.fingerprint for role, header in self._code().items()},
            arrays=by_game | ({"policy_memory": last.memory} if last else {}),
            whole_arrays=others,
            history=self.history.since(0),
            learned=learned,
            player=last.player if last else None,
        )

    def restore(self, saved: Snapshot) -> None:
        name, arrays = self.spec.name, saved.arrays
        if saved.rules != self.spec.version:
            raise ValueError(
                f"the snapshot is of version {saved.rules} of {name}'s rules, and these are version "
                f"{self.spec.version}: load it with the vecsim or the header that saved it"
            )
        self.widen(saved.fitting(self.config.game))
        with snapshot.reporting_mismatch(self.config.game):
            if (layout := saved.history.head.layout).words != self.history_buffer.layout.words:
                raise ValueError(f"its history has the {layout}")
            self.parameters.update(saved.parameters)
            self.games.restore(saved.slots)
            self.buffers.write(arrays | saved.whole_arrays)
            for part, memory in self._memories().items():
                checks.like(part, arrays[part], memory.dtype, memory.shape)
                self.backend.write(memory, arrays[part])
            self.players.write(saved.learned, saved.policy_memory)
            self.opponents.write(saved.opponent)
        self.history_buffer.restore(saved.history.head, saved.history.fields)
        for role, header in self._code().items():
            if saved.fingerprints.get(role, header.fingerprint) != header.fingerprint:
                code = header.language
                warnings.warn(f"the {role}'s {code} is not the text that saved this snapshot", stacklevel=4)

    def _code(self) -> dict[str, Header]:
        return {"game": self.config.game, **self.config.opponents}

    def _memories(self) -> dict[str, DeviceArray]:
        memories = {"game_memory": self.games.own_memory, **self.opponents.memories()}
        return {name: memory for name, memory in memories.items() if memory.size}

    def _require_memory(self, facts: abi.Facts, choices: ArraySpec, layout: Layout) -> None:
        count, rows = self.settings.num_games, self.settings.history_rows
        arrays = [*self.config.array_specs(self.spec, count).values(), choices]
        size = games.size_of(facts, count) + buffers.size_of(arrays) + history_buffer.size_of(rows, layout)
        sizes = "".join(f", {name} {number:,}" for name, number in self.config.numbers.items())
        if self.config.game.has_arena and self.heap_bytes:
            size += arenas.size_of(count, self.heap_bytes)
            sizes += f" with {self.heap_bytes:,} bytes of objects each"
        self.backend.require(
            size, f"{count:,} games{sizes.replace('_', ' ')} and {rows:,} history rows", "use fewer"
        )
