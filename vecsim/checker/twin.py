"""Runs a game in Python both ways, as it is written and compiled, step by step on the same draws."""

import contextlib
import copy
import ctypes
import functools
import io
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vecsim import bars
from vecsim.building import PACKAGE
from vecsim.checker import draws, likeness
from vecsim.checker.likeness import Difference, plain
from vecsim.compiler.headers import PythonGame
from vecsim.engine.memory.parameters import Parameters
from vecsim.engine.simulator import Simulator
from vecsim.history import overflow
from vecsim.translator.values.kinds import Route

MOST_GAMES = 4  # plain Python is slow
_TRIALS = 48  # of a step that differs, each from floats that are off by a few roundings
_UNSET, _RAISED = "<not set>", "the exception"

Outcome = dict[str, Any]  # plain values, by what a message calls them
Nudge = Callable[[Any], Any]


def compare(
    game: PythonGame, parameters: Parameters, games: int, steps: int, seed: int, max_turns: int | None
) -> list[str]:
    """Returns the first difference or exception, if there is one."""
    library, values = draws.library_for(game), parameters.read()
    twins = [
        _Twin(
            game,
            library,
            index,
            seed,
            max_turns,
            {name: each[index] if parameters.is_per_game(name) else each for name, each in values.items()},
        )
        for index in range(min(games, MOST_GAMES))
    ]
    for step in bars.over(range(steps + 1), "comparing"):
        for index, twin in enumerate(twins):
            with np.errstate(all="ignore"), contextlib.redirect_stdout(io.StringIO()):
                problem = twin.advance()
            if problem:
                return [f"{problem}\nThat is in game {index} after {step} steps, {twin.moment}."]
    return []


class _Twin:
    """Holds one game twice, in a simulator of its own and in an instance."""

    def __init__(
        self,
        game: PythonGame,
        library: ctypes.CDLL,
        index: int,
        seed: int,
        max_turns: int | None,
        parameters: dict[str, Any],
    ) -> None:
        self._game, self._library = game, library
        self._setup: dict[str, Any] = {"seed": seed, "first_game": index, "parameters": parameters}
        self._setup["max_turns"] = max_turns
        self._routes = {path: each.route for path, each in game.translation.layout.attributes.items()}
        self._turn, self._is_started = 0, False
        self._sim: Simulator  # made by the first reset, which may raise
        self._action: Any = None
        self._compiled: Any = None  # an instance that holds the compiled state

    @property
    def moment(self) -> str:
        return f"on turn {self._turn} with the action {plain(self._action)}" if self._turn else "in `reset`"

    def advance(self) -> str | None:
        """Starts the first episode, or plays a move and restarts if that ends one."""
        if self._is_started:
            self._turn, self._action = self._turn + 1, plain(self._sim.random_actions()[0])
            if (problem := self._both(lambda: self._sim.step([self._action]))) or not self._has_ended():
                return problem
        self._turn = 0
        return self._both(self._reset)

    def _reset(self) -> None:
        if self._is_started:
            self._sim.reset()
        else:
            self._sim = Simulator(
                self._game, 1, device="cpu", autoreset="disabled", history_rows=1, **self._setup
            )
        self._key, self._is_started = self._sim.batch.games.read()["key"][0].tolist(), True

    def _has_ended(self) -> bool:
        return bool(self._turn and (self._sim.terminated[0] or self._sim.truncated[0]))

    def _both(self, play_compiled: Callable[[], object]) -> str | None:
        before = self._compiled
        totals = self._sim.history.totals if self._turn and self._game.measures else None
        try:
            play_compiled()
            self._compiled = self._sim.instances([0])[0]
            compiled = self._attributes(self._compiled) | dict(self._compiled_outputs(totals))
        except tuple(fault.kind for fault in self._game.faults) as error:
            return f"the compiled rules raise {type(error).__name__}: {error}{self._as_python(error)}"
        if totals and self._has_spoilt_a_measure(totals):
            return "a measure is NaN, infinite, or not within ±2^31"
        if not self._turn:
            before, self._python = self._new(), self._new()
        if found := _differences(self._play(self._python, float), compiled):
            if first := self._beyond_rounding(found, before, compiled):
                is_raised = first.name == _RAISED
                return f"only plain Python raises {first.python}" if is_raised else f"{first}."
            self._python = copy.deepcopy(self._compiled)
        for path, route in self._routes.items():  # or the roundings would add up
            if likeness.has_floats(compiled[f"self.{path}"]):
                _put(self._python, route, copy.deepcopy(_get(self._compiled, route)))
        return None

    def _beyond_rounding(self, found: list[Difference], before: Any, compiled: Outcome) -> Difference | None:
        """Returns the first that stays when the move is played again from floats that are slightly off."""
        replayed = {each[:2] for each in _differences(self._play(copy.deepcopy(before), float), compiled)}
        if typed := [each for each in found if each[:2] not in replayed]:
            return typed[0]  # the instance had equal values in other types, or an alias
        trials: list[Outcome] = []
        for nudge in _nudges():
            trials.append(self._play(self._nudged(before, nudge), nudge))
            found = [each for each in found if not likeness.is_within(each, trials)]
            if not found:
                return None
        return found[0]

    def _as_python(self, error: BaseException) -> str:
        """Says what plain Python does where compiled rules raise. A RuntimeError may be an endless loop."""
        if isinstance(error, RuntimeError) or not self._turn:
            return ""
        outcome = self._play(self._python, float)
        return f"\nPlain Python raises {outcome[_RAISED] or 'nothing there'}"

    def _new(self) -> Any:
        """Returns an instance as `__init__` left it, with this game's parameters."""
        model = self._game.instance
        kept = {id(getattr(model, name)): getattr(self._compiled, name) for name in model.parameters}
        shared = {id(each): each for each in (model.observation_space, model.action_space)}
        instance = copy.deepcopy(model, shared | {key: each for key, each in kept.items() if np.ndim(each)})
        for name in model.parameters:
            setattr(instance, name, getattr(self._compiled, name))
        return instance

    def _nudged(self, model: Any, nudge: Nudge) -> Any:
        instance = copy.deepcopy(model)
        parameters = (((False, name),) for name in model.parameters if np.size(getattr(model, name)) <= 4096)
        for route in (*self._routes.values(), *parameters):
            if (value := _get(instance, route)) is not _UNSET:
                _put(instance, route, likeness.with_floats(value, nudge))
        return instance

    def _attributes(self, instance: Any) -> Outcome:
        return {f"self.{path}": plain(_get(instance, route)) for path, route in self._routes.items()}

    def _has_spoilt_a_measure(self, before: Any) -> bool:
        now = self._sim.history.totals
        is_excluded = now.excluded > before.excluded and bool(np.isfinite(self._sim.final_scores).all())
        return is_excluded or any(
            overflow.or_none(now.measures.get, name) is None for name in self._game.measures
        )

    def _compiled_outputs(self, totals: Any) -> Iterator[tuple[str, Any]]:
        sim, game, has_ended = self._sim, self._compiled, self._has_ended()
        if self._turn:
            yield "the reward", plain(sim.rewards[0])
            yield "whether the episode is over", bool(sim.terminated[0])
        if game.players == 1:
            yield "observe()", plain((sim.final_boards if has_ended else sim.boards)[0])
        else:
            for player in range(game.players):
                yield f"observe({player})", plain(sim.observe(player)[0])
        if not has_ended:
            yield "mover()", int(sim.players[0])
            yield "legal()", None if sim.legal is None else plain(sim.legal[0])
        elif totals and (now := sim.history.totals).count > totals.count:
            for name in self._game.measures * (not self._has_spoilt_a_measure(totals)):
                yield f"measures()[{name!r}]", now.measures[name] - totals.measures[name]

    def _play(self, game: Any, nudge: Nudge) -> Outcome:
        has_ended = self._has_ended()
        random, outputs = draws.Draws(self._library, self._key, self._turn, nudge), {}
        try:
            if self._turn:
                action = self._action
                if isinstance(action, list):
                    action = likeness.with_floats(np.array(action, self._sim.spec.action.dtype), nudge)
                reward, is_over = game.step(action, random)
                outputs = {
                    "the reward": plain(np.array(reward, float)),
                    "whether the episode is over": bool(is_over),
                }
                has_ended |= bool(is_over)
            else:
                game.reset(random)
            return {_RAISED: None} | self._attributes(game) | outputs | dict(_views(game, has_ended))
        except Exception as error:
            return {_RAISED: _described(error)}


def _views(game: Any, has_ended: bool) -> Iterator[tuple[str, Any]]:
    players = range(game.players)
    if game.players == 1:
        yield "observe()", plain(game.observe())
    else:
        yield from ((f"observe({player})", plain(game.observe(player))) for player in players)
    if has_ended:
        for name, value in game.measures().items() if hasattr(game, "measures") else ():
            yield f"measures()[{name!r}]", float(value)
        return
    if game.players > 1 and not game.simultaneous:
        yield "mover()", int(game.mover())
    if hasattr(game, "legal"):
        masks = [game.legal(player) for player in players] if game.simultaneous else game.legal()
        yield "legal()", plain(np.array(masks, bool))


def _differences(python: Outcome, compiled: Outcome) -> list[Difference]:
    compiled = {_RAISED: None} | compiled
    shared = (name for name in python if name in compiled)
    return [each for name in shared for each in likeness.differences(name, python[name], compiled[name])]


def _nudges() -> Iterator[Nudge]:
    """Yields float32 itself, then the decimal that was rounded to it, such as 0.1, and then noise."""
    yield np.float32
    yield lambda number: float(str(np.float32(number)))
    noise = np.random.default_rng(0)
    for trial in range(_TRIALS):
        yield functools.partial(_shaken, noise, 2.0 ** (trial % 4 - 22))


def _shaken(noise: np.random.Generator, size: float, number: float) -> float:
    return number * (1 + noise.uniform(-size, size))


def _described(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = tuple(str(PACKAGE / room) for room in ("checker", "translator"))
    own = [
        each for each in frames if not each.filename.startswith(ours) and "site-packages" not in each.filename
    ]
    last = (own or frames)[-1]
    return f"{type(error).__name__}: {error}, at {last.filename}:{last.lineno}\n    {last.line}"


def _get(owner: Any, route: Route) -> Any:
    for is_item, key in route:
        try:
            owner = owner[key] if is_item else getattr(owner, str(key))
        except (AttributeError, LookupError):
            return _UNSET
    return owner


def _put(game: Any, route: Route, value: Any) -> None:
    owner, (is_item, key) = _get(game, route[:-1]), route[-1]
    if is_item:
        owner[key] = value
    else:
        setattr(owner, str(key), value)
