"""Plays an Env both ways, as it is written and compiled, through gymnasium's own interface.

The twin is one plain instance for each game. It runs a private copy of the rules, in which the functions with
an inexact last bit and the global generators are ours, so the two are compared exactly.
"""

import contextlib
import ctypes
import enum
import functools
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import bars, packing
from vecsim.checker import draws, mathematics, outcomes
from vecsim.checker.likeness import Difference, Outcome, Tolerance, differences, plain
from vecsim.checker.verdict import Verdict, listed
from vecsim.compiler import cache
from vecsim.compiler.headers import PythonEnv
from vecsim.engine import requests, sinks
from vecsim.engine.infos import Info, Infos
from vecsim.engine.memory.errors import is_fault
from vecsim.engine.plain import graphs
from vecsim.engine.plain.private import PrivateRules
from vecsim.engine.positions.instances import Instance
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi
from vecsim.translator.errors import TranslationError
from vecsim.translator.library import proxies
from vecsim.translator.values.heap import found

_SINKS = (
    sinks.Statistics(),
    sinks.EpisodeFlags(),
    sinks.Infos(),
)  # as `make_vec` has, so that one build serves
_GENERATORS = tuple(proxies.GENERATORS.values())
_MOST_TWINS = 4
_OF_REKEYING = 2**32 - 1  # as a turn
_LAST_BITS = Tolerance(1e-12, 1e-12), Tolerance(1e-5, 1e-6)  # of doubles, and of float32s


class Mismatch(TranslationError):
    """The compiled environment has not done what the plain one did."""


class Trial(NamedTuple):
    games: int = 2
    steps: int = 150
    seed: int = 1
    device: str = "cpu"
    autoreset: str = "next_step"
    form: int = 0  # of the options of the resets that the trial asks for
    action_type: int = 0


@dataclass
class Report:
    substituted: set[str] = field(default_factory=set)  # the functions whose last bit was ours in the twin
    forgiven: str = ""  # the first difference in a last bit that the twin could not make ours
    inexact: set[str] = field(default_factory=set)  # the functions that may have caused such differences


@contextlib.contextmanager
def preparing(game: PythonEnv) -> Iterator[None]:
    """Compiles what the twin will need meanwhile. If that fails, it does so again when the twin asks."""
    with ThreadPoolExecutor(1) as thread:
        if game.translation.unseeded:
            thread.submit(draws.load_library)
        yield


def verify(game: PythonEnv, parameters: Mapping[str, NDArray[Any]], trial: Trial) -> None:
    """It is done once for each environment, and kind of device."""

    def build(marker: Path) -> str:
        marker.touch()
        return repr(compare(game, parameters, trial))

    cache.cached(map(repr, (game.identity, game.fingerprint, trial, np.__version__)), ".verified", build)


def at_length(
    game: PythonEnv, parameters: Mapping[str, NDArray[Any]], games: int, steps: int, seed: int
) -> Verdict:
    """Compares a few of the games, which share the steps among the ways to restart."""
    verdict, seed = Verdict(min(games, _MOST_TWINS)), seed % 2**63
    for mode in (modes := ("next_step", "same_step", "disabled")):
        report = compare(
            game, parameters, Trial(verdict.games, -(-steps // len(modes)), seed, autoreset=mode)
        )
        verdict.substituted |= report.substituted
        if report.forgiven and not verdict.excuse:
            verdict.excuse = f"The last bit of {listed(report.inexact)} is not always Python's."
            verdict.first = report.forgiven
    return verdict


def compare(game: PythonEnv, parameters: Mapping[str, NDArray[Any]], trial: Trial) -> Report:
    """Raises a Mismatch. A parameter with a row for each game must have at least the trial's."""
    with np.errstate(all="ignore"):
        return _Pairs(game, parameters, trial).play()


class _Unstarted(Simulator):
    def _start(self, seed: int) -> None:
        pass


class _Pairs:
    def __init__(self, game: PythonEnv, parameters: Mapping[str, NDArray[Any]], trial: Trial) -> None:
        ranks, count = {each.name: each.rank for each in game.translation.parameters}, trial.games
        given = {name: each[:count] if each.ndim > ranks[name] else each for name, each in parameters.items()}
        given |= {"action_type": np.array(trial.action_type)} if "action_type" in ranks else {}
        setup: dict[str, Any] = {"device": trial.device, "autoreset": trial.autoreset, "sinks": _SINKS}
        self._sim = sim = _Unstarted(game, count, array="numpy", parameters=given, history_rows=1, **setup)
        self._game, self._trial, self._outputs = game, trial, sim.batch.buffers.outputs
        view, self._space = sim.backend.arrays.view, sim.spec.observation_space
        self._infos = {
            prefix: Infos(game, self._outputs[f"{prefix}infos"], view) for prefix in ("", "final_")
        }
        library, values = _Library(), sim.parameters.read()
        own = (
            {name: each[row, ...] if each.ndim > ranks[name] else each for name, each in values.items()}
            for row in range(count)
        )
        self._report = Report()
        self._twins = [_Twin(game, each, library, sim.batch.argument, self._report) for each in own]
        self._keys, self._steps = np.zeros((count, 2), np.uint32), 0

    def play(self) -> Report:
        """An error that both raise ends the trial. The caller will meet it in their own games, if at all."""
        trial = self._trial
        with contextlib.suppress(_BothRaise):
            self._reset(trial.seed, np.ones(trial.games, bool))
            for self._steps in bars.over(range(1, trial.steps + 1), "comparing"):
                self._step()
                is_due = self._outputs["ended"] & (trial.autoreset == "disabled")
                is_due[0] |= self._steps == trial.steps // 2  # so that even long episodes show a second reset
                if is_due.any():
                    self._reset(None, is_due)
        return self._report

    def _reset(self, seed: int | None, rows: NDArray[np.bool_]) -> None:
        def compiled() -> None:
            with requests.asking(self._sim.batch, seed, self._trial.form):
                self._sim.reset(seed=seed, mask=None if seed is not None else rows)

        def python(row: int, twin: _Twin) -> Outcome:
            if seed is not None:
                twin.begin(self._keys[row])
            return twin.reset(self._keys[row], None if seed is None else seed + row, self._trial.form)

        self._both("in `reset`", compiled, python, np.flatnonzero(rows).tolist())

    def _step(self) -> None:
        sim, trial, keys = self._sim, self._trial, self._keys
        waits, turns = self._outputs["ended"] & (trial.autoreset == "next_step"), np.array(sim.turns)
        actions = packing.mapped(np.array, sim.random_actions())
        if not sim.spec.action.parts:
            actions = actions.astype(self._game.instance.action_types[trial.action_type])

        def python(row: int, twin: _Twin) -> Outcome:
            if waits[row]:
                return twin.reset(self._keys[row])
            outcome = twin.step(
                keys[row], turns[row] + 1, packing.mapped(lambda each: each[row].copy(), actions)
            )
            has_ended = outcome["terminated"] or outcome["truncated"]
            if has_ended and trial.autoreset == "same_step":
                last = {
                    "the last " + name.removeprefix("the "): outcome[name]
                    for name in outcome
                    if name.startswith(("the obs", "info"))
                }
                return (
                    {name: outcome[name] for name in ("the reward", "terminated", "truncated")}
                    | last
                    | twin.reset(self._keys[row])
                )
            return outcome

        self._both("in `step`", lambda: sim.step(actions), python, range(trial.games))

    def _both(
        self, where: str, compiled: Callable[[], object], python: Callable[[int, "_Twin"], Outcome], rows: Any
    ) -> None:
        fault = None
        try:
            compiled()
        except Exception as error:
            if not is_fault(fault := error):
                raise
        fields = self._sim.batch.games.read()
        self._keys, members = fields["key"], self._game.translation.layout.values(fields["state"])
        for row in rows:
            twin, state = self._twins[row], {name: each[row] for name, each in members.items()}
            place = f"That is {where}, in environment {row} after {self._steps} steps."
            try:
                outcome = twin.watched(functools.partial(python, row, twin))
            except Exception as error:
                if fault is not None:
                    raise _BothRaise from None
                raise self._mismatch(
                    f"only plain Python raises {outcomes.described(error)}", place
                ) from error
            if fault is None and (found := twin.differences(outcome, self._shown(row), state)):
                raise self._mismatch(f"{found[0]}.", place)
        if fault is not None:
            raise Mismatch(
                f"{self._game.name} meets a limit of compiled rules {where}, after {self._steps} steps, "
                f"where plain Python goes on: {type(fault).__name__}: {fault}"
            )

    def _shown(self, row: int) -> Outcome:
        sim, outputs = self._sim, self._outputs
        shown = {name: bool(outputs[name][row]) for name in ("terminated", "truncated")} | {
            "the reward": float(outputs["exact_rewards"][row])
        }
        for prefix, label in (("", ""), ("final_", "the last ")):
            boards = packing.row(getattr(sim, f"{prefix}boards"), row)
            shown[f"{label or 'the '}observation"] = plain(packing.with_strings(self._space, boards))
            shown |= _of_info(self._game, self._infos[prefix].each(np.array([row]))[0], f"{label}info")
        return shown

    def _mismatch(self, problem: str, place: str) -> Mismatch:
        return Mismatch(
            f"{self._game.name} differs when it is compiled: {problem}\n{place} If the rules read something "
            "that changes outside them, such as a global or a file, make it an attribute or a parameter. "
            "Otherwise this is a fault of vecsim's, so please report it."
        )


class _BothRaise(Exception):
    pass


class _Library:
    """It is compiled only if the rules draw from the engine, or call an inexact function."""

    @functools.cached_property
    def _loaded(self) -> ctypes.CDLL:
        return draws.load_library()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loaded, name)


class _Twin:
    def __init__(
        self,
        game: PythonEnv,
        parameters: Mapping[str, NDArray[Any]],
        library: Any,
        argument: abi.Batch,
        report: Report,
    ) -> None:
        self._game, self._own, self._mirror = game, Instance(game, parameters), Instance(game, parameters)
        self._maths, self._draws, self._adapter = (
            mathematics.Mathematics(library),
            _LazyDraws(library),
            self._own.game,
        )
        clocks = {
            clock: functools.partial(argument.clocks.__getitem__, place)
            for place, clock in enumerate(abi.CLOCKS)
        }
        drawing = self._adapter.layers if self._adapter.whole.render_mode == "human" else ()
        self._rules = PrivateRules(
            self._maths.substitutes() | clocks | {type(each).render: lambda _: None for each in drawing}
        )
        self._inexact: set[str] = set()  # the functions that the latest move may have had from a library
        self._report, self._maths.changed = report, report.substituted

    def begin(self, key: Any) -> None:
        """Keys the generators that the system had seeded, as the engine has."""
        self._draws.start(key.tolist(), _OF_REKEYING)
        for name in (each for each in self._game.translation.unseeded if each in self._own.reals):
            self._rules.run(lambda _, model=self._own.models[name]: model.rekey(), self._draws)
            proxies.real_of(self._own.models[name], self._own.reals[name])

    def reset(self, key: Any, seed: int | None = None, form: int | None = None) -> Outcome:
        self._draws.start(key.tolist(), 0)
        options = self._adapter.options[form or 0]
        asked = {} if form is None else {"seed": seed, "options": None if options is None else dict(options)}
        return self._seen(*self._call("reset", **asked))

    def step(self, key: Any, turn: int, action: Any) -> Outcome:
        self._draws.start(key.tolist(), int(turn))
        observation, reward, terminated, truncated, info = self._call("step", action)
        flags = {"terminated": bool(terminated), "truncated": bool(truncated)}
        return {"the reward": float(reward)} | flags | self._seen(observation, info)

    def watched(self, play: Callable[[], Outcome]) -> Outcome:
        results: list[Outcome] = []
        self._maths.doubtful = {}
        self._inexact = mathematics.named_in(lambda: results.append(play()), only_unseen=True)
        self._inexact |= {name for name, _ in self._maths.doubtful} | self._rules.chance.inexact
        self._rules.chance.inexact.clear()
        return results[0]

    def differences(self, outcome: Outcome, shown: Outcome, state: Mapping[str, Any]) -> list[Difference]:
        """A last bit that the private rules could not make ours is forgiven, and then taken over."""
        self._mirror.load(state)
        found = differences(
            dict(self._attributes(self._own)) | outcome, dict(self._attributes(self._mirror)) | shown
        )
        if not (found and self._inexact):
            return found
        has_singles = self._maths.has_singles or any(_is_single(each.compiled) for each in found)
        if not (wide := [each for each in found if not each.is_within(_LAST_BITS[has_singles])]):
            self._report.forgiven = self._report.forgiven or f"that {found[0]}"
            self._report.inexact |= self._inexact
            self._own.load(state)
        return wide

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        method = self._rules.function_for(getattr(self._adapter.whole, name))
        return self._rules.run(lambda _: method(*arguments, **keywords), self._draws)

    def _seen(self, observation: Any, info: Any) -> Outcome:
        shown = outcomes.as_shown(self._game.translation.board, observation)
        return {"the observation": plain(shown)} | _of_info(self._game, info, "info")

    def _attributes(self, instance: Instance) -> Iterator[tuple[str, Any]]:
        layout = self._game.translation.layout
        for path, each in layout.attributes.items():
            if not each.is_apart and each.route[0][1] in self._adapter.names:
                value = found(instance.game, each.route)
                yield f"`{path}`", graphs.copied(value, _comparable) if layout.schema else _comparable(value)
        for real, _, name, route in layout.proxies:
            if real is not None and route not in self._game.facts.dropped:
                yield f"`{name}`", _comparable(found(instance.game, route))


class _LazyDraws(draws.Draws):
    """It starts a stream only if something draws from it."""

    def __init__(self, library: Any) -> None:
        super().__init__(library, is_single=False)
        self._due: Any = None

    def start(self, *arguments: Any) -> None:
        self._due = arguments

    def _draw(self, *arguments: Any) -> Any:
        if self._due:
            super().start(*self._due)
            self._due = None
        return super()._draw(*arguments)


def _is_single(number: Any) -> bool:
    return isinstance(number, float) and float(np.float32(number)) == number


def _comparable(value: Any) -> Any:
    """A generator is known by its next draws."""
    if not isinstance(value, _GENERATORS):
        return plain(value)
    return f"a generator that goes on with {_next_draw(value)}"


def _next_draw(generator: Any) -> float:
    if isinstance(generator, np.random.RandomState):
        read, write = generator.get_state, generator.set_state
    elif isinstance(generator, np.random.Generator):
        bits = generator.bit_generator
        read, write = functools.partial(getattr, bits, "state"), functools.partial(setattr, bits, "state")
    else:
        read, write = generator.getstate, generator.setstate
    state, drawn = read(), generator.random()
    write(state)
    return float(drawn)


def _of_info(game: PythonEnv, info: Info, label: str) -> Outcome:
    """Gives each key that is an output, with None where it is missing."""
    outcome = {}
    for part in (each for each in game.translation.infos if each.path not in game.facts.left_out):
        value: Any = info
        for key in part.path:
            value = value.get(key) if isinstance(value, dict) else None
        value = value.value if isinstance(value, enum.Enum) else value
        if isinstance(value, int) and not -(2**63) <= value < 2**63 and part.dtype != np.uint64:
            value = None
        is_numeric = not isinstance(value, str | None)
        outcome[packing.spelled(label, part.path)] = (
            plain(np.array(value).astype(part.dtype)) if is_numeric else value
        )
    return outcome
