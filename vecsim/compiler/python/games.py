"""Translates an instance of `vecsim.Game` into a header."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.compiler.python import (
    arrays,
    comparing,
    constants,
    indexing,
    ir,
    iteration,
    merging,
    printing,
    scalars,
    spaces,
    state,
)
from vecsim.compiler.python.errors import Fault, Refusal, Site
from vecsim.compiler.python.flow import Flow, literal
from vecsim.compiler.python.ir import Scalar, Variable
from vecsim.compiler.python.prelude.random import Random
from vecsim.compiler.python.rounds import Rounds, site_of
from vecsim.compiler.python.values import Dict, Origin, called, is_number, is_sequence
from vecsim.game import Game
from vecsim.spec import ParameterSpec, Values

_MEMBERS = (
    *("actions", "players", "simultaneous", "hidden_information", "max_turns", "version", "illegal_penalty"),
    *(
        "illegal_action",
        "plays_alone",
        "reset",
        "step",
        "draw",
        "observe",
        "legal",
        "mover",
        "measure",
        "sample",
    ),
    *("is_sound", "hand_over", "board_bounds", "action_bounds", "action", "board", "player", "result"),
)
_MOST_STATE_BYTES, _MOST_MEASURES = 16384, 16
_RANDOM = Random()


@dataclass(frozen=True, eq=False)
class Translation:
    text: str
    faults: tuple[Fault, ...]  # by the number that the compiled rules report
    board: Values
    action: Values
    layout: state.Layout
    parameters: tuple[ParameterSpec, ...]
    defaults: dict[str, NDArray[Any]]  # of the parameters
    measures: tuple[str, ...]


def translate(game: Game) -> Translation:
    try:
        return Translator(game).translation()
    except Refusal as refusal:
        refusal.site = refusal.site or _declaration(game, refusal.message)
        raise refusal.error() from None


def _declaration(game: Game, message: str) -> Site | None:
    """The line of the class that sets what the message names, or else the line of `__init__`."""
    try:
        lines, start = inspect.getsourcelines(game.__init__)  # type: ignore[misc]
        site = site_of(game.__init__)  # type: ignore[misc]
    except (OSError, TypeError, Refusal):
        return None
    for name in re.findall(r"`(\w+)`", message)[:1]:
        for number, text in enumerate(lines, start):
            if found := re.search(rf"\bself\.{name}\b", text):
                return Site(site.file, number, text.rstrip(), *found.span())
    return site


class Translator:
    """`printer.bodies` has each function's statements, once `translation` has been called."""

    def __init__(self, game: Game) -> None:
        self.printer = printing.Printer()
        self._game, self._name, self._rounds = game, type(game).__name__, Rounds(game)
        for name in ("observation_space", "action_space", "reset", "step", "observe"):
            if not hasattr(game, name):
                raise Refusal(f"{self._name} must {'set' if name.endswith('space') else 'define'} `{name}`")
        self._board, self._action = (
            spaces.of_observations(game.observation_space),
            spaces.of_actions(game.action_space),
        )
        self._check_declarations()
        self._count = 0 if self._action.shape else int(self._action.highs[0]) + 1
        self._movers = (game.players,) * bool(game.simultaneous)
        self._names = printing.Names(_MEMBERS)
        self._parameters = {name: self._parameter(name) for name in game.parameters}
        self._measures: tuple[str, ...] | None = None

    def _check_declarations(self) -> None:
        game = self._game
        try:
            checks.whole_number("`players`", game.players, 1 + bool(game.simultaneous), 64)
            checks.whole_number("`version`", game.version, 1, 2**31 - 1)
            checks.whole_number("`max_turns`", 1 if game.max_turns is None else game.max_turns, 1, 2**31 - 1)
            checks.real_number("`illegal_penalty`", game.illegal_penalty, 0, 2**24)
            checks.whole_number("the size of `observation_space`", math.prod(self._board.shape), 1, 32768)
            size = math.prod(self._action.shape) * (game.players if game.simultaneous else 1)
            checks.whole_number(
                "the size of `action_space`",
                size if self._action.shape else self._action.highs[0] + 1,
                1,
                16384,
            )
            for name, values in (("observation_space", self._board), ("action_space", self._action)):
                checks.whole_number(f"the number of dimensions of `{name}`", len(values.shape), 0, 4)
        except (TypeError, ValueError) as error:
            raise Refusal(str(error)) from None
        if isinstance(game.parameters, str) or not all(isinstance(name, str) for name in game.parameters):
            raise Refusal('`parameters` must be a tuple of names, such as ("gravity",), with the comma')
        if game.players > 1 and not game.simultaneous and not hasattr(game, "mover"):
            raise Refusal(
                "with several `players`, define `mover()` to say whose turn it is, or set `simultaneous`"
            )
        if hasattr(game, "legal") and self._action.shape:
            raise Refusal("`legal` is for a Discrete `action_space` alone", site=site_of(game.legal))

    def _parameter(self, name: str) -> tuple[str, Any]:
        """Its member's name, and its form."""
        place = self._rounds.heap.place(self._game, name)
        assert place
        form = arrays.form_of(self._rounds.flow(self._game.step, False), place.initial)  # type: ignore[attr-defined]
        if not (form and form.type and all(form.shape)):
            found = (
                f"it is {called(place.initial)}"
                if hasattr(self._game, name)
                else "`__init__` does not set it"
            )
            raise Refusal(
                f"the parameter `{name}` must be a number, or an array with at least one value, but {found}"
            )
        self._rounds.facts.add(("parameter", place))
        return self._names.take(name), form

    def _is_table(self, name: str) -> bool:
        return bool(self._parameters[name][1].shape) and ("fixed", name) not in self._rounds.facts

    def _function(
        self, name: str, arguments: Callable[[Flow], tuple[Any, ...]], finish: Callable[[Flow, Any], object]
    ) -> ir.Body:
        method = getattr(self._game, name)
        if not inspect.isfunction(getattr(method, "__func__", method)):
            raise Refusal(f"`{name}` must be a method, not {called(method)}")
        flow = self._rounds.flow(method, name in ("reset", "step"))
        for parameter, (member, form) in self._parameters.items():
            place, shape = flow.heap.place(self._game, parameter), form.shape
            if self._is_table(parameter):
                shape = (
                    Variable(
                        ir.INT, f"{member}.length", (), 1, 2**31 - 1, True, usual=shape[0], table=parameter
                    ),
                    *shape[1:],
                )
            flow.environment[place] = (
                spaces.external(f"{member}.rows", form.type, shape, form.kinds, Origin(place))
                if shape
                else Variable(form.type, member, is_external=True)
            )
        state.enter(flow, name == "reset")
        self._rounds.translate(flow, method, lambda: arguments(flow), lambda value: finish(flow, value))
        return flow.body

    def _once(self) -> dict[str, ir.Body]:
        game, several = self._game, self._game.players > 1
        player = (Variable(ir.INT, "player", (), 0, game.players - 1, True),)
        functions: dict[str, tuple[Any, Any]] = {
            "reset": (lambda flow: (_RANDOM,), self._finish_reset),
            "step": (lambda flow: (self._actions(flow), _RANDOM), self._finish_step),
            "observe": (lambda flow: player * several, self._finish_observe),
            "legal": (lambda flow: player * bool(game.simultaneous), self._finish_legal),
            "mover": (lambda flow: (), self._finish_mover),
            "measures": (lambda flow: (), self._finish_measures),
        }
        if game.simultaneous or not several:
            del functions["mover"]
        return {name: self._function(name, *ends) for name, ends in functions.items() if hasattr(game, name)}

    def _actions(self, flow: Flow) -> Any:
        action = self._action
        kind = scalars.type_for(action.dtype)
        bounds = () if action.is_box else (min(action.lows), max(action.highs))

        def value(index: arrays.Index) -> Scalar:
            flat = arrays.address(flow, spaces.external("", kind, action.shape), index[len(self._movers) :])
            places = (*index[: len(self._movers)], *[flat] * bool(action.shape))
            form = "action" + ".values[{}]" * len(places)
            return Scalar(
                kind,
                form if action.shape else f"i32({form})",
                tuple(literal(place, ir.INT) for place in places),
                *bounds,
            )

        if not (shape := self._movers + action.shape):
            return Variable(ir.INT, "action", (), *bounds, is_external=True)
        return arrays.tabulate(flow, shape, value)

    def _finish_reset(self, flow: Flow, value: Any) -> None:
        state.leave(flow)
        _return(flow, "return")

    def _reward(self) -> tuple[ir.Type, tuple[int, ...]]:
        facts, game = self._rounds.facts, self._game
        is_each = "a reward each" in facts or game.simultaneous or game.players > 2
        return ir.FLOAT32 if "float rewards" in facts else ir.INT32, (game.players,) * bool(is_each)

    def _finish_step(self, flow: Flow, value: Any) -> None:
        if not isinstance(held := arrays.contents(flow, value), tuple) or len(held) != 2:
            raise Refusal(
                f"`step` must return a reward and whether the episode is over, not {called(held)}; "
                "the observation comes from `observe`, and `max_turns` truncates"
            )
        reward, is_over = (
            merging.as_number(flow, arrays.present(flow, held[0])),
            flow.keep(comparing.truth(flow, held[1])),
        )
        if isinstance(given := arrays.contents(flow, reward), tuple):
            reward = tuple(arrays.present(flow, each) for each in given)
        if (form := arrays.form_of(flow, reward)) and form.type and form.type.kind == "f":
            flow.facts.add("float rewards")
        if is_sequence(reward) and self._game.players > 1:
            flow.facts.add("a reward each")
        kind, shape = self._reward()
        what = "the rewards, one for each player," if shape else "the reward"
        spaces.deliver(
            flow,
            reward,
            rewards := arrays.allocate(flow, kind, shape or (1,)).but(shape=shape, strides=(1,) * len(shape)),
            what,
        )
        each = (
            [flow.keep(arrays.load_at(flow, rewards, place)) for place in range(math.prod(shape))]
            if shape
            else [flow.keep(scalars.cast(reward, kind), "reward")]
        )
        is_over = (
            flow.keep(Scalar(ir.BOOL, "{}", (literal(is_over, ir.BOOL),)), "is_over")
            if isinstance(is_over, Scalar)
            else is_over
        )
        each = [
            flow.keep(Scalar(kind, "{}", (value,)), "reward")
            if isinstance(value, Variable) and value.is_external
            else value
            for value in each
        ]
        state.leave(flow)
        slots = ", ".join("{}" for _ in each)
        _return(
            flow,
            f"return {{{{{f'{{{{{slots}}}}}' if shape else slots}, {{}}}}}}",
            *(literal(value, kind) for value in each),
            literal(is_over, ir.BOOL),
        )

    def _finish_observe(self, flow: Flow, value: Any) -> None:
        board = self._board
        target = spaces.external(
            "board.values" if board.shape else "(&board.value)", scalars.type_for(board.dtype), board.shape
        )
        spaces.deliver(flow, value, target, "an observation")
        _return(flow, "return")

    def _finish_legal(self, flow: Flow, value: Any) -> None:
        form = arrays.form_of(flow, held := arrays.contents(flow, value))
        is_list_of_actions = isinstance(held, tuple) and any(
            is_number(each) and not isinstance(each, Scalar) and each > 1 for each in held
        )
        if not form or form.shape != (self._count,) or is_list_of_actions:
            raise Refusal(
                f"`legal` must return a mask, with a bool for each of the {self._count} actions, not {called(held)}"
                + " that lists actions" * is_list_of_actions
            )
        items = iteration.indexed(flow, held)

        def add(action: Any) -> None:
            is_legal = literal(comparing.truth(flow, items.item(action)), ir.BOOL)
            flow.emit(
                ir.Effect(Scalar(ir.BOOL, "py::add_if(legal, {}, {})", (literal(action, ir.INT), is_legal)))
            )

        if items.unrolls:
            for action in range(self._count):
                add(action)
        else:
            with flow.repeat((self._count,)) as (index,):
                add(index)
        _return(flow, "return")

    def _finish_mover(self, flow: Flow, value: Any) -> None:
        player, last = (
            flow.keep(indexing.integer(flow, merging.as_number(flow, value), "what `mover` returns")),
            self._game.players - 1,
        )
        is_outside = scalars.either(scalars.compare("<", player, 0), scalars.compare(">", player, last))
        flow.check(is_outside, ValueError, f"`mover` must return a player from 0 to {last}, not {{}}", player)
        _return(flow, "return {}", scalars.operand(player, ir.INT))

    def _finish_measures(self, flow: Flow, value: Any) -> None:
        entries = constants.entries(flow, value) if isinstance(value, Dict | dict) else None
        if (
            not entries
            or len(entries) > _MOST_MEASURES
            or not all(isinstance(name, str) and name.isidentifier() for name in entries)
        ):
            raise Refusal(
                f'`measures` must return a dict of 1 to {_MOST_MEASURES} numbers with plain names, such as {{"solved": 1}}'
            )
        self._measures = self._measures or tuple(entries)
        if set(entries) != set(self._measures):
            raise Refusal(f"`measures` must return the same names on every path: {', '.join(self._measures)}")
        if taken := [name for name in entries if re.fullmatch(r"score(_\d+)?", name)]:
            raise Refusal(f"a measure cannot be called {taken[0]!r}, which is kept for the players' scores")
        numbers = [
            scalars.operand(scalars.cast(flow.call(float, entries[name]), ir.FLOAT), ir.FLOAT)
            for name in self._measures
        ]
        _return(flow, f"return {{{{{', '.join('{}' for _ in numbers)}}}}}", *numbers)

    def translation(self) -> Translation:
        bodies = self._rounds.settle(self._once)
        layout = state.lay_out(self._rounds.facts)
        if layout.dtype.itemsize > _MOST_STATE_BYTES:
            largest = max(layout.dtype.names or (), key=lambda name: layout.dtype[name].itemsize)
            raise Refusal(
                f"`{largest}` takes {layout.dtype[largest].itemsize:,} of the state's {layout.dtype.itemsize:,} bytes, and a game "
                f"may have {_MOST_STATE_BYTES:,}; use a narrower dtype, such as np.int8"
            )
        specs, defaults = [], {}
        for name, (_, form) in self._parameters.items():
            specs.append(
                ParameterSpec(name, form.type.dtype, form.shape[self._is_table(name) :], self._is_table(name))
            )
            defaults[name] = np.asarray(getattr(self._game, name), form.type.dtype)
        text = self._header(bodies, layout)
        return Translation(
            text,
            tuple(self.printer.faults),
            self._board,
            self._action,
            layout,
            tuple(specs),
            defaults,
            self._measures or (),
        )

    def _header(self, bodies: dict[str, ir.Body], layout: state.Layout) -> str:
        game, board, action, measures = self._game, self._board, self._action, self._measures or ()
        kind, shape = self._reward()
        played = "const Action& action" if action.shape else "i32 action"
        played = "const Tensor<Action, players>& action" if game.simultaneous else played
        signatures = {
            "reset": ("void reset(State& state, Random& random)", ""),
            "step": (
                f"Result<{spaces.tensor(kind, shape) if shape else kind.cpp}> step(State& state, {played}, Random& random)",
                "Result{}",
            ),
            "observe": (
                f"void draw(const State& state, {'int player, ' * (game.players > 1)}Board& board)",
                "",
            ),
            "legal": (
                f"void legal(const State& state, {'int player, ' * bool(game.simultaneous)}Bits<actions>& legal)",
                "",
            ),
            "mover": ("int mover(const State& state)", "0"),
            "measures": (f"Tensor<float, {len(measures)}> measure(const State& state)", "py::Failed{}"),
        }
        members = [member for member, _ in self._parameters.values()]
        functions = [
            self.printer.function(
                f"{signatures[name][0]} const",
                body,
                signatures[name][1].replace("Result{}", "py::Failed{}"),
                [*_MEMBERS, *members],
            )
            for name, body in bodies.items()
        ]
        declared = {
            "int version": game.version,
            "int players": game.players,
            "int actions": self._count,
            "int max_turns": game.max_turns,
            "bool simultaneous": bool(game.simultaneous),
            "bool hidden_information": bool(game.hidden),
            "float illegal_penalty": game.players > 1 and float(game.illegal_penalty),
            "bool plays_alone": _is_scalar(dict(zip(bodies, self.printer.bodies, strict=True))),
        }
        if game.illegal_penalty == 0:
            declared["float illegal_penalty"] = "0"
        summary = (
            (type(game).__doc__ or vars(inspect.getmodule(type(game)) or object).get("__doc__") or "")
            .strip()
            .partition("\n")[0]
        )
        lines = [
            f"// {''.join(letter for letter in summary or self._name if letter.isprintable()).rstrip(chr(92) + ' ')}",
            "//",
            "// Translated from Python.",
            "#pragma once",
            '#include "games/kit/general.h"',
            '#include "games/kit/python.h"',
            "using namespace vecsim;",
            "",
            f"struct Game : GeneralGame{', Fallible' * bool(self.printer.faults)} {{",
            *(self._declared_parameter(name) for name in self._parameters),
            *[
                f"  MEASURES({', '.join(f'measure_{place}' if not name.isascii() else name for place, name in enumerate(measures))});"
            ]
            * bool(measures),
            *(
                f"  static constexpr {name} = {str(value).lower()};"
                for name, value in declared.items()
                if value
            ),
            "",
            "  struct State {",
            *(f"    {member}" for member in layout.members),
            "  };",
            "",
            f"  using Board = {spaces.tensor(scalars.type_for(board.dtype), board.shape) if board.shape else f'Discrete<{board.highs[0] + 1}>'};",
        ]
        if action.shape:
            lines += [
                f"  using Action = {spaces.tensor(scalars.type_for(action.dtype), action.shape)};",
                "",
                *spaces.bounds("action_bounds", action),
            ]
        if layout.conditions:
            lines += [
                "",
                "  static bool is_sound(const State& state, bool) {",
                f"    return {' && '.join(layout.conditions)};",
                "  }",
            ]
        return "\n".join([*lines, *(f"\n{function}" for function in functions), "};", ""])

    def _declared_parameter(self, name: str) -> str:
        """The engine takes its values, and its shape, from the instance."""
        member, form = self._parameters[name]
        return f"  {'TABLE' if form.shape else 'PARAMETER'}({form.type.cpp}, {member}, {{}});"


def _return(flow: Flow, form: str, *operands: Scalar) -> None:
    flow.emit(ir.Effect(Scalar(ir.BOOL, form, operands), is_jump=True))


def _is_scalar(bodies: dict[str, ir.Body]) -> bool:
    """Whether a CPU cannot play such games abreast: a move has a loop, or picks a place in an array of its own."""
    moves = [each for name in ("step", "legal", "mover") for each in ir.statements(bodies.get(name, []))]
    counters = {each.target for each in moves if isinstance(each, ir.Loop)}
    return any(
        (isinstance(each, ir.Loop) and not each.is_unrolled)
        or any(set(ir.leaves([index])) - counters for index in _indices(each))
        for each in moves
    )


def _indices(statement: ir.Statement) -> list[Scalar]:
    found = [statement.index] if isinstance(statement, ir.Store) else []
    waiting: list[Any] = statement.reads
    while waiting:
        if isinstance(part := waiting.pop(), Scalar):
            waiting += part.operands
            if (
                part.form == "{}[{}]"
                and (array := part.operands[0]).values is None
                and not array.name.endswith(".rows")
            ):  # type: ignore[union-attr]
                found.append(part.operands[1])  # type: ignore[arg-type]
    return found
