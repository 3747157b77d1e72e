"""Translates an instance of `vecsim.Game` into a header."""

import dataclasses
import enum
import functools
import inspect
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.game import Game
from vecsim.spec import ParameterSpec, Values
from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.cpp import names, printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.cpp.names import OWN_MEMORY
from vecsim.translator.errors import (
    LIMITS_WITHOUT_ARENA,
    Fault,
    InternalError,
    Refusal,
    Site,
    TranslationError,
)
from vecsim.translator.interfaces import declarations, rounds, spaces, state
from vecsim.translator.interfaces.arena import objects, pinned
from vecsim.translator.interfaces.layout import Layout, Ranges
from vecsim.translator.interfaces.signatures import Signatures, finish_with
from vecsim.translator.interfaces.state_struct import Struct
from vecsim.translator.passes import loops, pipeline
from vecsim.translator.types.numbers import type_for
from vecsim.translator.values import control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import Proxy
from vecsim.translator.values.kinds import Earlier, Place, Route
from vecsim.translator.values.species import Arena

_MOST_STATE_BYTES = 65536
_EXTRAS = (
    "i32 first_action",
    "u32 chance_bytes",
    "u32 chance_memory_bytes",
    "u32 kept_memory_bytes",
    "bool moves_use_memory",
    "bool has_arena",
)
_WRITERS = ("reset", "step", "begin", "rekey", "resample")  # These may change the state, and come first.
# No episode has more moves than the first, and no game is played for more than the second.
_MOVES_OF_AN_EPISODE, _MOVES_OF_A_GAME = 2**36, 2**56


class Way(enum.Enum):
    """All but the first have an arena. The last two say all that is refused, if that is anything."""

    PLAIN = enum.auto()
    WITH_ROUTINES = enum.auto()
    IN_PLACE = enum.auto()  # Only recursive functions are routines, so no argument loses what is known of it.
    TO_TELL = enum.auto()


class TooLarge(Refusal):
    """The state is, without an arena."""


class EnvFacts(NamedTuple):
    texts: frozenset[packing.Path]  # of the info, which are padded bytes
    left_out: dict[packing.Path, str]  # of the info, with the reasons
    measured: tuple[Hashable, ...]  # the info's keys, in the order of the measures
    clocks: tuple[int, ...]  # that the rules read, by their places in `abi.CLOCKS`
    dropped: tuple[Route, ...]  # the logs
    needed: tuple[Route, ...]  # the attributes in which it matters what `__init__` left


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
    routes: dict[str, Route]  # to the parameters
    persists: bool  # one episode may depend on another
    unseeded: tuple[str, ...]  # the names of the proxies that a first reset keys
    module_reads: tuple[tuple[str, str], ...]  # the module's name and the attribute's
    infos: tuple[packing.Part, ...] = ()
    env: EnvFacts | None = None
    plain: Layout | None = None  # that it would have without an arena, and so had in earlier files


def translate(game: Game, ranges: Ranges | None = None) -> Translation:
    return translate_to_ir(game, ranges)[0]


def translate_to_ir(game: Game, ranges: Ranges | None = None) -> tuple[Translation, list[ir.Function]]:
    """Also gives the entries, as they were printed. It takes the first way that serves the rules."""
    found, way = None, Way.PLAIN
    while True:
        try:
            with rounds.own_faults_reported():
                translator = _with_floats_for_parameters(translator_for(game, frozenset(), way, ranges or {}))
                made = translator.translation(), list(translator.entries.values())
        except rounds.Refused as refused:
            needs_constant = any(each.needs_constant for each in refused.refusals)
            if way is Way.WITH_ROUTINES and found and not needs_constant:
                return found
            way = Way.WITH_ROUTINES if way is Way.PLAIN else Way.IN_PLACE if needs_constant else Way.TO_TELL
        except Refusal as refusal:
            refusal.site = refusal.site or declarations.site_for(written_by_user(game), refusal.message)
            if found:
                return found
            if way is not Way.PLAIN or not isinstance(refusal, TooLarge):
                raise refusal.error() from None
            way = Way.WITH_ROUTINES
        except TranslationError:
            if found:
                return found
            raise
        else:
            if way is not Way.PLAIN or not translator.would_gain_by_arena(made[0]):
                return (dataclasses.replace(made[0], plain=found[0].layout), made[1]) if found else made
            found, way = made, Way.WITH_ROUTINES


def _with_floats_for_parameters(translator: "Translator") -> "Translator":
    """A parameter whose default happens to be whole is a float, unless the rules need an int."""
    game, loose = translator.declared.game, translator.loose_parameters()
    tries = [loose, *([name] for name in loose if len(loose) > 1)] if loose else []
    for more in tries:
        if not (floats := translator.declared.as_floats).issuperset(more):
            try:
                translator = translator_for(game, floats.union(more), translator.way, translator.ranges)
            except InternalError:
                raise
            except (TranslationError, rounds.Refused):
                continue
    return translator


class Translator:
    def __init__(self, game: Game, as_floats: frozenset[str], way: Way, ranges: Ranges) -> None:
        self.way, self.ranges = way, ranges
        self._prepare(game, as_floats)
        self._given: dict[str, dict[Hashable, Any]] = {}  # by entry
        self._values: dict[tuple[str, bool], Any] = {}  # of the parameters
        facts, declared = self._rounds.facts, self.declared
        for fact, holds in (
            ("no functions", way is Way.IN_PLACE),
            (pinned.PERSISTS, facts.arena and "begin" in self._names()),
            (pinned.UNSTATED, facts.arena and not declared.is_env and game.persistent is None),
        ):
            facts.add(fact) if holds else None
        self._parameters: dict[ir.Leaf, str] = {}
        self._restored: dict[Any, ir.Variable] = {}
        own = sorted(self._names(), key=lambda name: name not in _WRITERS)
        writers = sum(name in _WRITERS for name in own)
        entries = self._rounds.settle([functools.partial(self._entry, name) for name in own], writers)
        self.entries = {
            name: entry for name, entry in zip(own, entries, strict=True) if self._is_needed(name)
        }
        state.refuse_lost_values(self._rounds.facts, self.entries["reset"], self._restored)

    def _prepare(self, game: Any, as_floats: frozenset[str]) -> None:
        self._rounds = self._rounds_for(game)
        self.declared = declarations.Declarations(game, self._rounds, as_floats)
        self._signatures = Signatures(self.declared)

    def _rounds_for(self, game: Any, *model_of: Callable[[Any], Any]) -> rounds.Rounds:
        arena = None if self.way is Way.PLAIN else Arena(self.ranges)
        return rounds.Rounds(game, *model_of, arena=arena, is_last=self.way in (Way.IN_PLACE, Way.TO_TELL))

    def would_gain_by_arena(self, made: Translation) -> bool:
        return any(fault.message in LIMITS_WITHOUT_ARENA for fault in made.faults)

    def _names(self) -> list[str]:
        """Gives those of the entries that it may have."""
        return [*self.declared.methods, *["begin"] * bool(self.declared.persistent), "rekey"]

    def _is_needed(self, name: str) -> bool:
        return name != "rekey" or bool(self._generators())

    def loose_parameters(self) -> list[str]:
        whole = {name for name, each in self.declared.parameters.items() if each.is_whole_by_chance}
        needed = uses.needed_whole(list(self.entries.values())) if whole else set()
        return sorted(whole - {self._parameters[leaf] for leaf in needed & self._parameters.keys()})

    def translation(self) -> Translation:
        declared, entries, ranges = self.declared, list(self.entries.values()), self.ranges
        held = objects.Objects(self._rounds.facts, self._rounds.heap) if self._rounds.facts.arena else None
        heap, is_env, scratch = self._rounds.heap, declared.is_env, dict[str, list[ir.Storage]]()
        chance = {proxy.name for proxy in self._generators()}
        struct = Struct(self._rounds.facts, declared.is_single, tuple(heap.proxies.values()), chance)
        lifetime = _MOVES_OF_A_GAME if "begin" in self.entries else _MOVES_OF_AN_EPISODE
        settings = pipeline.Settings(
            declared.is_single,
            struct.asked(ranges) | (held.asked(ranges) if held else {}),
            lifetime,
            scratch if is_env else None,
            self._outputs(),
            held.for_passes() if held else None,
        )
        accepted = pipeline.run(entries, settings)
        moving = uses.leaves_in([self.entries["step"]]) if is_env else None
        layout = struct.layout(accepted, uses.leaves_in(entries), ranges, declared.lasts, moving)
        laid_out = held.lay_out(entries) if held else None
        layout = held.described(layout, struct.fields, accepted, declared.lasts) if held else layout
        self._memory = [
            *(held.table() if held else ()),
            *_memory(layout, scratch, bool(held)),
            *(held.fingerprint() if held else ()),
        ]
        _check_size(layout)
        taken = [*names.MEMBERS, *(parameter.member for parameter in declared.parameters.values())]
        output = printer.Printer(
            taken, declared.is_single, has_data=True, in_bulk=settings.outputs is not None, objects=laid_out
        )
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
            routes={name: declared.route_to(name) for name in declared.parameters},
            persists=bool(declared.persistent),
            unseeded=tuple(each.name for each in self._generators() if self._is_unseeded(each.real)),
            module_reads=tuple(sorted(heap.module_reads)),
        )

    def _outputs(self) -> Collection[ir.Leaf] | None:
        """Gives the members in which an Env keeps its observation."""
        return None

    def _is_table(self, name: str) -> bool:
        """An array's length is compiled in only if the rules have needed it."""
        return bool(self.declared.parameters[name].shape) and ("fixed", name) not in self._rounds.facts

    def _entry(self, name: str) -> ir.Function:
        declared, signature = self.declared, self._signatures.of(name)
        flow = self._rounds.flow(self._site(name), may_change_state=name in _WRITERS)
        flow.entry = name
        for parameter, each in declared.parameters.items():
            key = parameter, self._is_table(parameter)
            if not flow.has_arena or key not in self._values:  # A routine outlasts the entry's attempts.
                self._values[key] = each.value(parameter if key[1] else None)
            flow.environment[each.place] = value = self._values[key]
            self._parameters[getattr(value, "storage", value)] = parameter
        if body := self._body_of(name):
            self._rounds.run(flow, lambda: body(flow))
        else:
            self._enter_reset(flow) if name == "reset" else state.enter(flow)
            state.write_through(flow, lambda place: name in _WRITERS and declared.lasts(place))
            is_open = not flow.has_arena or self._rounds.run(flow, lambda: self._open(flow))
            if is_open:
                self._rounds.translate(
                    flow, getattr(declared.game, name), signature.arguments, signature.finish
                )
            if name == "reset":
                pinned.note_first_reads(flow)
        return ir.Function(name, flow.body, flow.site)

    def _open(self, flow: Flow) -> None:
        flow.given = {key: value for key, value in flow.environment.items() if isinstance(key, Place)}
        before, self._given[flow.entry] = self._given.get(flow.entry, {}), flow.given
        for place, value in flow.given.items():
            if not (value is before.get(place) or {type(value), type(before.get(place))} == {Earlier}):
                flow.facts.revise(place)
        if flow.entry == "reset":
            pinned.enter_reset(flow, self.declared.lasts)
        elif flow.may_change_state or not self.declared.is_env:
            pinned.enter(flow)

    def _site(self, name: str) -> Site:
        return rounds.site_of(getattr(self.declared.game, "reset" if name in ("begin", "rekey") else name))

    def _body_of(self, name: str) -> Callable[[Flow], object] | None:
        """Gives what emits an entry that is no method of the game's."""
        return {"begin": self._begin, "rekey": self._rekey}.get(name)

    def _enter_reset(self, flow: Flow) -> None:
        declared = self.declared
        self._restored = state.enter_reset(
            flow, declared.lasts, bool(declared.persistent), declared.game.persistent is None
        )

    def _begin(self, flow: Flow) -> None:
        places = (each.place for each in self.declared.parameters.values())
        state.begin(flow, self.declared.lasts, {place: flow.environment[place] for place in places})

    def _generators(self) -> list[Proxy]:
        kept = {place.route[0][1] for place in self._rounds.facts.state}
        return [
            each
            for each in self._rounds.heap.proxies.values()
            if each.name in kept and hasattr(each.model, "rekey")
        ]

    def _is_unseeded(self, real: Any) -> bool:
        return True

    def _rekey(self, flow: Flow) -> None:
        if generators := self._generators():
            state.enter(flow)
            for proxy in generators:
                is_due = self._is_unseeded(proxy.real) or ir.Variable(ir.BOOL, "all", None, ir.Home.ARGUMENT)
                control.branch(flow, is_due, functools.partial(flow.call, proxy.model.rekey), lambda: None)
            state.leave(flow)
        finish_with(flow)

    def _header(self, output: printer.Printer, layout: Layout) -> Iterator[str]:
        functions = [
            text
            for name, entry in self.entries.items()
            for text in output.entry(entry, self._signatures.of(name).cpp)
        ]
        output.expressions.needs.update(
            ["wide.h"] * any("py::Long" in member for member in (*layout.state.members, *self._memory))
        )
        yield from (
            f"// {_summary(type(written_by_user(self.declared.game)))}",
            "//",
            "// Translated from Python.",
            "#pragma once",
        )
        yield from ('#include "games/kit/general.h"', *output.includes, "using namespace vecsim;", "")
        constants = self._constants(layout)
        bases = {
            "GeneralGame": True,
            "py::Extras": self.declared.is_env
            or any(constants[name] for name in _EXTRAS)
            or bool(self.declared.board.parts),
            "Fallible": bool(output.faults),
            "py::Spacious": bool(self._memory),
            "py::Timed": bool(self._rounds.facts.clocks),
        }
        yield f"struct Game : {', '.join(name for name, has in bases.items() if has)} {{"
        yield from self._members()
        yield from (
            f"  static constexpr {name} = {str(value).lower()};" for name, value in constants.items() if value
        )
        yield from printer.members(output.data)
        yield from ("", "  struct State {", *(f"    {member}" for member in layout.state.members), "  };", "")
        yield from self._memory
        yield from self._types()
        if layout.conditions:
            yield from ("", "  static bool is_sound(const State& state, bool) {")
            yield from (f"    return {' && '.join(layout.conditions)};", "  }")
        yield from (f"\n{function}" for function in functions)
        yield "};\n"

    def _members(self) -> Iterator[str]:
        declared, free = self.declared, names.Names()
        for parameter in declared.parameters.values():  # Their values and shapes come from the instance.
            macro = "TABLE" if parameter.shape else "PARAMETER"
            yield f"  {macro}({type_name(type_for(parameter.dtype))}, {parameter.member}, {{}});"
        if measures := self._signatures.measures:
            yield f"  MEASURES({', '.join(map(free.take, measures))});"

    def _constants(self, layout: Layout) -> dict[str, object]:
        """Gives each by its type and name. One that is false or 0 is left to its default."""
        declared = self.declared
        moves = [entry for name, entry in self.entries.items() if name in ("step", "legal", "mover")]
        others = [entry for name, entry in self.entries.items() if name == "step" or name not in _WRITERS]
        in_memory = (leaf.name.startswith(f"{OWN_MEMORY}.") for leaf in uses.leaves_in(others))
        has_arena = bool(self._rounds.facts.arena)
        extras = (
            declared.action.first,
            layout.state.chance,
            layout.memory.chance,
            layout.memory.size,
            has_arena or any(in_memory),
            has_arena,
        )
        return {
            "int version": declared.version,
            "int players": declared.players,
            "int actions": declared.actions,
            "int max_turns": declared.max_turns,
            "bool simultaneous": declared.simultaneous,
            "bool hidden_information": bool(declared.game.hidden),
            "double illegal_penalty": declared.players > 1 and str(declared.illegal_penalty),
            "bool plays_alone": has_arena or not loops.is_straight(moves),
            **dict(zip(_EXTRAS, extras, strict=True)),
        }

    def _types(self) -> Iterator[str]:
        yield spaces.board_type(self.declared.board)
        yield from spaces.action_type(self.declared.action) if self.declared.action.shape else ()


@functools.singledispatch
def translator_for(game: Game, as_floats: frozenset[str], way: Way, ranges: Ranges) -> Translator:
    return Translator(game, as_floats, way, ranges)


@functools.singledispatch
def written_by_user(game: Game) -> object:
    return game


def _memory(layout: Layout, scratch: dict[str, list[ir.Storage]], has_arena: bool) -> list[str]:
    """Declares the game's Memory, if it needs one. No two entries run at once, so they share scratch."""
    lines = []
    for entry, own in scratch.items():
        for place, array in enumerate(own):
            array.name, array.alignment = f"{OWN_MEMORY}.of_{entry}.array_{place}", 16
        declared = (
            f"{type_name(array.type)} array_{place}[{array.size}] ALIGNED;" for place, array in enumerate(own)
        )
        lines += [f"  struct {{ {' '.join(declared)} }} of_{entry};"] * bool(own)
    members = [
        *layout.memory.members,
        *["py::Home arena;"] * has_arena,
        *(["union {", *lines, "};"] if lines else []),
    ]
    return ["  struct alignas(16) Memory {", *(f"    {each}" for each in members), "  };", ""] * bool(members)


def _check_size(layout: Layout) -> None:
    if (whole := layout.state.size) > _MOST_STATE_BYTES:
        fields: Any = layout.dtype.fields
        size, name = max((dtype.itemsize, name) for name, (dtype, start) in fields.items() if start < whole)
        raise TooLarge(
            f"`{name}` takes {size:,} of the state's {whole:,} bytes, and a game may have "
            f"{_MOST_STATE_BYTES:,}; use a narrower dtype, such as np.int8"
        )


def _summary(kind: type) -> str:
    """The first line of its docstring or its module's, with nothing that could end or extend a comment."""
    text = kind.__doc__ or getattr(inspect.getmodule(kind), "__doc__", None) or kind.__name__
    return "".join(filter(str.isprintable, text.strip().partition("\n")[0])).rstrip("\\ ").replace("??/", "?")
