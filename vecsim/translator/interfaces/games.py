"""Translates an instance of `vecsim.Game` into a header."""

import functools
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.game import Game
from vecsim.spec import ParameterSpec, Values
from vecsim.translator import ir
from vecsim.translator.cpp import names, printing
from vecsim.translator.errors import Fault, Refusal
from vecsim.translator.interfaces import declarations, spaces, state
from vecsim.translator.interfaces.layout import Layout, Ranges
from vecsim.translator.interfaces.rounds import Rounds, fewer_collections
from vecsim.translator.interfaces.signatures import Signatures
from vecsim.translator.ir import Variable
from vecsim.translator.passes import loops
from vecsim.translator.values import scalars
from vecsim.translator.values.kinds import Origin

_MOST_STATE_BYTES = 16384
_WRITERS = ("reset", "step")  # the methods that may change the state, which come first


@dataclass(frozen=True, eq=False)
class Translation:
    text: str
    faults: tuple[Fault, ...]  # by the number that the compiled rules report
    board: Values
    action: Values
    layout: Layout
    parameters: tuple[ParameterSpec, ...]
    defaults: dict[str, NDArray[Any]]  # of the parameters
    measures: tuple[str, ...]
    constants: dict[str, NDArray[Any]]  # by member: flat tables that come as data, after the parameters
    ranges: Ranges  # that it was asked to hold, beside what the rules can reach


@fewer_collections()
def translate(game: Game, ranges: Ranges | None = None) -> Translation:
    try:
        return Translator(game, ranges).translation()
    except Refusal as refusal:
        refusal.site = refusal.site or declarations.site_for(game, refusal.message)
        raise refusal.error() from None


class Translator:
    """`printer.bodies` has each function's statements, once `translation` has been called."""

    def __init__(self, game: Game, ranges: Ranges | None = None) -> None:
        self._ranges = ranges or {}
        self.printer, self._rounds = printing.Printer(), Rounds(game)
        self._declared = declarations.Declarations(game, self._rounds)
        self._signatures = Signatures(self._declared, self._rounds.facts)

    def translation(self) -> Translation:
        declared = self._declared
        methods = [functools.partial(self._method, name) for name in declared.methods]
        bodies = dict(zip(declared.methods, self._rounds.settle(methods, len(_WRITERS)), strict=True))
        layout = state.lay_out(self._rounds.facts)
        _check_size(layout.dtype)
        text = "\n".join(self._header(bodies, layout))
        specs, defaults = [], {}
        for name, (place, _, kind, shape, _) in declared.parameters.items():
            is_table = self._is_table(name)
            specs.append(ParameterSpec(name, kind.dtype, shape[is_table:], is_table))
            defaults[name] = np.asarray(place.initial, kind.dtype)
        faults, measures = tuple(self.printer.faults), self._signatures.measures
        return Translation(
            text,
            faults,
            declared.board,
            declared.action,
            layout,
            tuple(specs),
            defaults,
            measures,
            {},
            self._ranges,
        )

    def _is_table(self, name: str) -> bool:
        """An array's length is compiled in only if the rules have needed it."""
        return bool(self._declared.parameters[name].shape) and ("fixed", name) not in self._rounds.facts

    def _method(self, name: str) -> ir.Body:
        method, signature = getattr(self._declared.game, name), self._signatures.of(name)
        flow = self._rounds.flow(method, may_change_state=name in _WRITERS)
        for parameter, (place, member, kind, shape, kinds) in self._declared.parameters.items():
            if self._is_table(parameter):
                length = Variable(ir.INT, f"{member}.length", (), 1, 2**31 - 1, is_external=True)
                length.usual, length.table, shape = shape[0], parameter, (length, *shape[1:])
            array = spaces.external(f"{member}.rows", kind, shape, kinds, Origin(place))
            flow.environment[place] = array if shape else Variable(kind, member, is_external=True)
        state.enter(flow, is_reset=name == "reset")
        self._rounds.translate(flow, method, signature.arguments, signature.finish)
        return flow.body

    def _header(self, bodies: dict[str, ir.Body], layout: Layout) -> Iterator[str]:
        declared, functions = self._declared, []
        taken = [*names.MEMBERS, *(parameter.member for parameter in declared.parameters.values())]
        for name, body in bodies.items():
            signature = self._signatures.of(name)
            functions.append(self.printer.function(f"{signature.cpp} const", body, signature.failure, taken))
        yield from (f"// {_summary(type(declared.game))}", "//", "// Translated from Python.", "#pragma once")
        yield from (
            '#include "games/kit/general.h"',
            '#include "translator/cpp/runtime/python.h"',
            "using namespace vecsim;",
            "",
        )
        yield f"struct Game : GeneralGame{', Fallible' * bool(self.printer.faults)} {{"
        yield from self._constants(dict(zip(bodies, self.printer.bodies, strict=True)))
        yield from ("", "  struct State {", *(f"    {member}" for member in layout.members), "  };", "")
        yield from self._types()
        if layout.conditions:
            yield from ("", "  static bool is_sound(const State& state, bool) {")
            yield from (f"    return {' && '.join(layout.conditions)};", "  }")
        yield from (f"\n{function}" for function in functions)
        yield "};\n"

    def _constants(self, bodies: dict[str, ir.Body]) -> Iterator[str]:
        declared, free = self._declared, names.Names()
        for parameter in declared.parameters.values():  # their values and shapes come from the instance
            macro = "TABLE" if parameter.shape else "PARAMETER"
            yield f"  {macro}({parameter.type.cpp}, {parameter.member}, {{}});"
        if measures := self._signatures.measures:
            yield f"  MEASURES({', '.join(map(free.take, measures))});"
        moves = [statement for name in ("step", "legal", "mover") for statement in bodies.get(name, ())]
        constants = {
            "int version": declared.version,
            "int players": declared.players,
            "int actions": declared.actions,
            "int max_turns": declared.max_turns,
            "bool simultaneous": declared.simultaneous,
            "bool hidden_information": bool(declared.game.hidden),
            "float illegal_penalty": declared.players > 1 and str(declared.illegal_penalty),
            "bool plays_alone": not loops.is_straight(moves),
        }
        yield from (
            f"  static constexpr {name} = {str(value).lower()};" for name, value in constants.items() if value
        )

    def _types(self) -> Iterator[str]:
        board, action = self._declared.board, self._declared.action
        tensor = spaces.tensor(scalars.type_for(board.dtype), board.shape)
        yield f"  using Board = {tensor if board.shape else f'Discrete<{board.highs[0] + 1}>'};"
        if action.shape:
            yield from (
                f"  using Action = {spaces.tensor(scalars.type_for(action.dtype), action.shape)};",
                "",
            )
            yield from spaces.bounds("action_bounds", action)


def _check_size(dtype: np.dtype[Any]) -> None:
    if dtype.itemsize > _MOST_STATE_BYTES:
        size, name = max((dtype[name].itemsize, name) for name in dtype.names or ())
        raise Refusal(
            f"`{name}` takes {size:,} of the state's {dtype.itemsize:,} bytes, and a game may have "
            f"{_MOST_STATE_BYTES:,}; use a narrower dtype, such as np.int8"
        )


def _summary(kind: type) -> str:
    """The first line of its docstring or its module's, with nothing that could end or extend a comment."""
    text = kind.__doc__ or getattr(inspect.getmodule(kind), "__doc__", None) or kind.__name__
    return "".join(filter(str.isprintable, text.strip().partition("\n")[0])).rstrip("\\ ").replace("??/", "?")
