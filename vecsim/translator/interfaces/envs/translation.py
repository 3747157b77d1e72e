"""Translates an Adapter. It differs from a Game in what lasts, in how it is reset, and in its info."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim import packing
from vecsim.translator import ir
from vecsim.translator.analysis import uses
from vecsim.translator.cpp import printer
from vecsim.translator.cpp.names import OWN_MEMORY
from vecsim.translator.errors import Refusal, Site
from vecsim.translator.frontend import comparing, logs, recovery
from vecsim.translator.frontend.calling.registry import intrinsic
from vecsim.translator.interfaces import delivery, games, rounds, state
from vecsim.translator.interfaces.arena import pinned
from vecsim.translator.interfaces.declarations import Declarations
from vecsim.translator.interfaces.envs import adapter, infos
from vecsim.translator.interfaces.envs.adapter import Adapter
from vecsim.translator.interfaces.layout import Layout
from vecsim.translator.interfaces.signatures import Signature, Signatures, finish_with
from vecsim.translator.ir import Home, Variable
from vecsim.translator.library import proxies
from vecsim.translator.library.prelude.generators import streams
from vecsim.translator.source.copying import GENERATORS, is_unseeded
from vecsim.translator.types import numbers
from vecsim.translator.values import constants, merging
from vecsim.translator.values.facts import IS_ENV
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import found
from vecsim.translator.values.kinds import Apart, Maybe, Place, Route, Text, called, is_sequence
from vecsim.translator.values.numeric import arrays, scalars


class _Declarations(Declarations):
    is_env = True

    def route_to(self, name: str) -> Route:
        return self.game.routes[name]  # type: ignore[no-any-return]

    def is_constant(self, name: str) -> bool:
        return name not in self.game.own_values

    def has_doubles(self) -> bool:
        return len(self.game.action_types) > 1

    def lasts(self, place: Place) -> bool:
        return ("outlasts", place) in self.facts


class _Signatures(Signatures):
    measure_type = ir.FLOAT64

    def of(self, method: str) -> Signature:
        usual, cpp, reads = super().of, printer.Signature, {"state": "const State&"}
        if method == "reset":
            parameters = {**usual(method).cpp.parameters, "request": "py::Request"}
            return usual(method)._replace(cpp=cpp("reset", parameters), arguments=self._request)
        if method == "step":
            returning: dict[str, Any] = {
                "result": "py::Transition",
                "returned": "{{{}, {}, {}}}",
                "failure": "py::Transition{0, true}",
            }
            return usual(method)._replace(cpp=usual(method).cpp._replace(**returning))
        if method == "inform":
            return Signature(cpp("inform", reads | {"row": "i8*"}), lambda _: (), lambda *_: None)
        return usual(method)

    def _request(self, flow: Flow) -> tuple[Any, ...]:
        def given(name: str, kind: ir.Type, ends: Any = None) -> Variable:
            return Variable(kind, f"request.{name}", ends, Home.ARGUMENT)

        forms, seed = len(self._declared.game.options), given("seed", ir.INT, ir.UINT64.range)
        form = given("form", ir.INT, (0, forms - 1)) if forms > 1 else 0
        return self._random, Maybe(given("is_seeded", ir.BOOL), seed, None), form, given("is_given", ir.BOOL)

    def _action_type(self, dtype: np.dtype[Any]) -> ir.Type:
        declared = self._declared
        return numbers.type_for(
            dtype if declared.action.parts or declared.has_doubles() else declared.game.action_space.dtype
        )

    def _finish_step(self, flow: Flow, value: Any) -> None:
        reward, _ = delivery.returned(flow, value[0], "the reward")
        if is_sequence(reward):
            raise Refusal(
                f"the reward must be one number, as in gymnasium's vector environments, not {called(reward)}"
            )
        results = [scalars.held(flow, scalars.cast(reward, ir.FLOAT), "reward")]
        results += [scalars.held(flow, comparing.truth(flow, flag)) for flag in value[1:]]
        state.leave(flow)
        finish_with(flow, *zip(results, (ir.FLOAT64, ir.BOOL, ir.BOOL), strict=True))


class _Translator(games.Translator):
    def _prepare(self, game: Any, as_floats: frozenset[str]) -> None:
        self._unseeded = {id(found(game, route)) for route in game.unseeded}
        self._rounds = own = self._rounds_for(game, self._model_of)
        own.facts.add(IS_ENV)
        own.facts.add(("log", own.heap.place(game.env, "_np_random_seed")))  # The host knows the seeds.
        own.facts.add(("output", id(game.returned)))
        if game.whole.render_mode:
            own.facts.add(logs.KEEPS_ALL)
        for route in game.withheld:
            own.facts.add((recovery.WITHHELD, route))
        for name in game.keep:
            own.facts.add(("keep", name))
        for layer in game.layers if game.whole.render_mode == "human" else ():
            own.facts.add(("skipped", type(layer).render))  # The host draws after each step instead.
        self._infos = own.heap.remembered(infos.Infos, lambda: infos.Infos(game.returned))
        self.declared = _Declarations(game, own, as_floats)
        self._signatures = _Signatures(self.declared)

    def _model_of(self, real: Any) -> Any:
        model = (
            proxies.model_of(real) if self.way is games.Way.PLAIN or isinstance(real, GENERATORS) else None
        )
        return proxies.blank_of(type(model)) if model is not None and self._is_unseeded(real) else model

    def _is_unseeded(self, real: Any) -> bool:
        return real is None or id(real) in self._unseeded or is_unseeded(real)

    def _names(self) -> list[str]:
        return ["reset", "step", "begin", "rekey", "observe", "legal", "measures", "inform"]

    def _is_needed(self, name: str) -> bool:
        is_needed = {
            "legal": self._has_mask(),
            "measures": self._signatures.measures,
            "inform": self._infos.keys,
        }
        return bool(is_needed[name]) if name in is_needed else super()._is_needed(name)

    def would_gain_by_arena(self, made: games.Translation) -> bool:
        return super().would_gain_by_arena(made) or Text.reason in self._infos.left_out.values()

    def _entry(self, name: str) -> ir.Function:
        self._infos.forget(name)
        return super()._entry(name)

    def _has_mask(self) -> bool:
        key = self._infos.keys.get(infos.MASK)
        return bool(key and key.shape == (self.declared.actions,) and not key.is_text)

    def _site(self, name: str) -> Site:
        env = self.declared.game.env
        return rounds.site_of(type(env).reset if name in ("reset", "begin") else type(env).step)

    def _enter_reset(self, flow: Flow) -> None:
        for route, value in self.declared.game.examples:
            pinned.make_room(flow, route, value)
            for place in [each for each in flow.facts.state if each.route == route]:
                state.make_room(flow, place, value)
        state.enter_env_reset(flow, self.declared.lasts)

    def _body_of(self, name: str) -> Callable[[Flow], object] | None:
        own = {"legal": self._legal, "measures": self._measures, "inform": self._inform}
        return own.get(name) or super()._body_of(name)

    def _legal(self, flow: Flow) -> None:
        """A mask that is missing or empty allows all."""
        state.enter(flow)
        if not self._has_mask():
            return finish_with(flow)
        mask = arrays.view(flow, self._infos.read(flow, infos.MASK))
        allows_all = flow.keep(scalars.negation(flow.call(np.any, mask)))
        self._signatures.of("legal").finish(flow, flow.call(np.logical_or, mask, allows_all))

    def _measures(self, flow: Flow) -> None:
        state.enter(flow)
        keys = self._measured()
        self._signatures.measures = tuple(map(infos.name_of, keys))
        finish_with(flow, *((self._infos.measure(flow, key), ir.FLOAT64) for key in keys))

    def _measured(self) -> tuple[Any, ...]:
        fixed = self.declared.game.fixed_measures
        return tuple(self._infos.measured if fixed is None else fixed)

    def _inform(self, flow: Flow) -> None:
        state.enter(flow)
        self._infos.write(flow)
        finish_with(flow)

    def loose_parameters(self) -> list[str]:
        return [
            name
            for name in super().loose_parameters()
            if self.declared.is_constant(name)
            and name.isidentifier()
            and name not in self.declared.game.typed
        ]

    def _constants(self, layout: Layout) -> dict[str, object]:
        return super()._constants(layout) | {
            "bool is_env": True,
            "int info_bytes": packing.row_bytes(self._infos.parts),
            "int twister_at": self._twister_at(layout),
        }

    def _twister_at(self, layout: Layout) -> str | None:
        stores = (each.target for each in ir.everything([self.entries["step"]]) if isinstance(each, ir.Store))
        for array in stores:
            room, _, name = array.name.partition(".")
            if (
                room == OWN_MEMORY
                and (array.size, array.type.bits) == (streams.TWISTER_WORDS, 32)
                and name in layout.fields
            ):
                return str(layout.dtype.fields[name][1] - layout.state.size)  # type: ignore[index]
        return None

    def translation(self) -> games.Translation:
        facts, heap, own = self._rounds.facts, self._rounds.heap, self._infos
        self._refuse_rules_by_the_clock()
        dropped = [place for place in heap.places() if logs.is_dropped(facts, place)]
        assigned = [*facts.state, *(facts.arena.pinned if facts.arena else ())]
        lasting = [place for place in assigned if self.declared.lasts(place)]
        return dataclasses.replace(
            super().translation(),
            persists=any(not isinstance(place.route[0][1], Apart) for place in lasting),
            infos=own.parts,
            env=games.EnvFacts(
                texts=frozenset(path for path, key in own.keys.items() if key.is_text),
                left_out=dict(own.left_out),
                measured=self._measured(),
                clocks=tuple(facts.clocks),
                dropped=tuple(place.route for place in dropped),
                needed=tuple(place.route for place in (*lasting, *(heap.read - {*assigned}))),
            ),
        )

    def _outputs(self) -> set[ir.Leaf]:
        place = self._rounds.heap.place(self.declared.game.returned, "observation")
        return {*merging.leaves(self._rounds.facts.state[place])}  # type: ignore[index]

    def _refuse_rules_by_the_clock(self) -> None:
        facts = self._rounds.facts
        entries = [self.entries["reset"], self.entries["step"]]
        if site := uses.first_effect(entries, {*facts.clocks.values()}, self._outputs()):
            raise Refusal(
                "this depends on the time, which may only go into `info`, so that a seed decides all else; "
                "count the steps in an attribute",
                site=site,
            )


games.translator_for.register(Adapter, _Translator)
games.written_by_user.register(Adapter, lambda game: game.env)


@intrinsic(adapter.returned, folds=False)
def _returned(flow: Flow, result: Any, method: str, names: tuple[str, ...]) -> Any:
    held = arrays.contents(flow, result)
    if not isinstance(held, tuple) or len(held) != len(names):
        raise Refusal(f"`{method}` must return `({', '.join(names)})`, not {called(held)}")
    return tuple(held)


@intrinsic(adapter.observed, folds=False)
def _observed(flow: Flow, space: Any, observation: Any) -> Any:
    def fitted(path: packing.Path, leaf: Any) -> Any:
        if packing.is_text(leaf):
            return None
        array = arrays.allocate(flow, numbers.type_for(leaf.dtype), leaf.shape)
        part = delivery.part_at(flow, observation, path, "the observation")
        delivery.deliver(flow, part, array, packing.spelled("the observation", path))
        return array if leaf.shape else arrays.load(flow, array, ())

    parts = (fitted(*each) for each in packing.leaves(space))
    return packing.nested(space, parts, functools.partial(constants.new_dict, flow))


@intrinsic(adapter.texts_in, folds=False)
def _texts_in(flow: Flow, space: Any, observation: Any) -> Any:
    paths = (path for path, leaf in packing.leaves(space) if packing.is_text(leaf))
    return tuple(delivery.part_at(flow, observation, path, "the observation") for path in paths)


@intrinsic(adapter.with_texts, folds=False)
def _with_texts(flow: Flow, space: Any, observation: Any, texts: tuple[Any, ...]) -> Any:
    waiting, leaves = iter(texts), packing.leaves(space)
    parts = (
        next(waiting) if packing.is_text(leaf) else delivery.part_at(flow, observation, path, "")
        for path, leaf in leaves
    )
    return packing.nested(space, parts, functools.partial(constants.new_dict, flow))


@intrinsic(adapter.note, folds=False)
def _note(flow: Flow, info: Any, is_of_step: bool) -> None:
    flow.require_caller()  # as this teaches the rounds
    if flow.heap.game.has_infos:  # type: ignore[attr-defined]
        flow.heap.remembered(infos.Infos, list).note(flow, info, is_of_step)
