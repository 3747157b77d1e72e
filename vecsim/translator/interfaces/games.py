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
from vecsim.translator.analysis import uses
from vecsim.translator.cpp import names, printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Fault, InternalError, Refusal, TranslationError
from vecsim.translator.interfaces import declarations, rounds, spaces, state
from vecsim.translator.interfaces.layout import Layout, Ranges
from vecsim.translator.interfaces.signatures import Signatures
from vecsim.translator.interfaces.state_struct import Struct
from vecsim.translator.passes import loops, pipeline
from vecsim.translator.types.numbers import type_for

_MOST_STATE_BYTES = 65536
_WRITERS = ("reset", "step", "begin")  # the entries that may change the state, which come first
# No episode has more moves than the first, and no game is played for more than the second.
_MOVES_OF_AN_EPISODE, _MOVES_OF_A_GAME = 2**36, 2**56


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


def translate(game: Game, ranges: Ranges | None = None) -> Translation:
    return translate_to_ir(game, ranges)[0]


def translate_to_ir(game: Game, ranges: Ranges | None = None) -> tuple[Translation, list[ir.Function]]:
    """Also gives the entries, as they were printed."""
    try:
        with rounds.own_faults_reported():
            translator = _with_floats_for_parameters(_Translator(game, frozenset()))
            return translator.translation(ranges or {}), list(translator.entries.values())
    except Refusal as refusal:
        refusal.site = refusal.site or declarations.site_for(game, refusal.message)
        raise refusal.error() from None


def _with_floats_for_parameters(translator: "_Translator") -> "_Translator":
    """A parameter whose default happens to be whole is a float, unless the rules need an int."""
    game, loose = translator.declared.game, translator.loose_parameters()
    tries = [loose, *([name] for name in loose if len(loose) > 1)] if loose else []
    for more in tries:
        if not (floats := translator.declared.as_floats).issuperset(more):
            try:
                translator = _Translator(game, floats.union(more))
            except InternalError:
                raise
            except TranslationError:
                continue
    return translator


class _Translator:
    def __init__(self, game: Game, as_floats: frozenset[str]) -> None:
        self._rounds = rounds.Rounds(game)
        self.declared = declared = declarations.Declarations(game, self._rounds, as_floats)
        self._signatures = Signatures(declared, self._rounds.facts)
        self._parameters: dict[ir.Leaf, str] = {}
        self._restored: dict[Any, ir.Variable] = {}
        own = sorted(
            [*declared.methods, *["begin"] * bool(declared.persistent)], key=lambda name: name not in _WRITERS
        )
        writers = sum(name in _WRITERS for name in own)
        entries = self._rounds.settle([functools.partial(self._entry, name) for name in own], writers)
        self.entries = dict(zip(own, entries, strict=True))
        state.refuse_lost_values(self._rounds.facts, self.entries["reset"], self._restored)

    def loose_parameters(self) -> list[str]:
        whole = {name for name, each in self.declared.parameters.items() if each.is_whole_by_chance}
        needed = uses.needed_whole(list(self.entries.values())) if whole else set()
        return sorted(whole - {self._parameters[leaf] for leaf in needed & self._parameters.keys()})

    def translation(self, ranges: Ranges) -> Translation:
        declared, entries = self.declared, list(self.entries.values())
        struct = Struct(self._rounds.facts, declared.is_single)
        lifetime = _MOVES_OF_A_GAME if declared.persistent else _MOVES_OF_AN_EPISODE
        accepted = pipeline.run(
            entries, pipeline.Settings(declared.is_single, struct.asked(ranges), lifetime)
        )
        layout = struct.layout(accepted, uses.leaves_in(entries), ranges)
        _check_size(layout.dtype)
        taken = [*names.MEMBERS, *(parameter.member for parameter in declared.parameters.values())]
        output = printer.Printer(taken, declared.is_single, has_data=True)
        text = "\n".join(self._header(output, layout))
        specs, defaults = [], {}
        for name, each in declared.parameters.items():
            is_table = self._is_table(name)
            specs.append(ParameterSpec(name, each.dtype, each.shape[is_table:], is_table))
            defaults[name] = np.asarray(each.place.initial, each.dtype)
        return Translation(
            text=text,
            faults=tuple(output.faults),
            board=declared.board,
            action=declared.action,
            layout=layout,
            parameters=tuple(specs),
            defaults=defaults,
            measures=self._signatures.measures,
            constants=output.data,
            ranges=ranges,
        )

    def _is_table(self, name: str) -> bool:
        """An array's length is compiled in only if the rules have needed it."""
        return bool(self.declared.parameters[name].shape) and ("fixed", name) not in self._rounds.facts

    def _entry(self, name: str) -> ir.Function:
        declared, signature = self.declared, self._signatures.of(name)
        method = getattr(declared.game, "reset" if name == "begin" else name)
        flow = self._rounds.flow(method, may_change_state=name in _WRITERS)
        for parameter, each in declared.parameters.items():
            flow.environment[each.place] = value = each.value(
                parameter if self._is_table(parameter) else None
            )
            self._parameters[getattr(value, "storage", value)] = parameter
        if name == "begin":
            self._rounds.run(flow, lambda: state.begin(flow, declared.persistent))
        else:
            if name == "reset":
                self._restored = state.enter_reset(
                    flow, declared.persistent, declared.game.persistent is None
                )
            else:
                state.enter(flow)
            state.write_through(flow, declared.persistent if name in _WRITERS else ())
            self._rounds.translate(flow, method, signature.arguments, signature.finish)
        return ir.Function(name, flow.body, flow.site)

    def _header(self, output: printer.Printer, layout: Layout) -> Iterator[str]:
        functions = [
            text
            for name, entry in self.entries.items()
            for text in output.entry(entry, self._signatures.of(name).cpp)
        ]
        output.expressions.needs.update(["wide.h"] * any("py::Long" in member for member in layout.members))
        yield from (
            f"// {_summary(type(self.declared.game))}",
            "//",
            "// Translated from Python.",
            "#pragma once",
        )
        yield from ('#include "games/kit/general.h"', *output.includes, "using namespace vecsim;", "")
        yield f"struct Game : GeneralGame{', Fallible' * bool(output.faults)} {{"
        yield from self._constants()
        yield from printer.members(output.data)
        yield from ("", "  struct State {", *(f"    {member}" for member in layout.members), "  };", "")
        yield from self._types()
        if layout.conditions:
            yield from ("", "  static bool is_sound(const State& state, bool) {")
            yield from (f"    return {' && '.join(layout.conditions)};", "  }")
        yield from (f"\n{function}" for function in functions)
        yield "};\n"

    def _constants(self) -> Iterator[str]:
        declared, free = self.declared, names.Names()
        for parameter in declared.parameters.values():  # Their values and shapes come from the instance.
            macro = "TABLE" if parameter.shape else "PARAMETER"
            yield f"  {macro}({type_name(type_for(parameter.dtype))}, {parameter.member}, {{}});"
        if measures := self._signatures.measures:
            yield f"  MEASURES({', '.join(map(free.take, measures))});"
        moves = [entry for name, entry in self.entries.items() if name in ("step", "legal", "mover")]
        constants = {
            "int version": declared.version,
            "int players": declared.players,
            "int actions": declared.actions,
            "int max_turns": declared.max_turns,
            "bool simultaneous": declared.simultaneous,
            "bool hidden_information": bool(declared.game.hidden),
            "double illegal_penalty": declared.players > 1 and str(declared.illegal_penalty),
            "bool plays_alone": not loops.is_straight(moves),
        }
        yield from (
            f"  static constexpr {name} = {str(value).lower()};" for name, value in constants.items() if value
        )

    def _types(self) -> Iterator[str]:
        board, action = self.declared.board, self.declared.action
        tensor = spaces.tensor(type_for(board.dtype), board.shape)
        yield f"  using Board = {tensor if board.shape else f'Discrete<{board.highs[0] + 1}>'};"
        if action.shape:
            yield from (f"  using Action = {spaces.tensor(type_for(action.dtype), action.shape)};", "")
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
