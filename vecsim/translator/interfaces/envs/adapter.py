"""An Env as a Game. Its methods are translated with the Env's own, and also run as plain Python."""

import contextlib
import copy
import inspect
import io
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from vecsim import packing
from vecsim.game import Game
from vecsim.translator.values.heap import own_attributes
from vecsim.translator.values.kinds import Route, Unnamed

_IDLE = (wrappers.PassiveEnvChecker, wrappers.OrderEnforcing)


def observed(space: spaces.Space[Any], observation: Any) -> Any:
    """Copies it, in the space's own types. This and the next three have compiled meanings of their own."""
    parts = (
        None
        if packing.is_text(leaf)
        else np.array(packing.at(observation, path, "an observation"), leaf.dtype)[()]
        for path, leaf in packing.leaves(space)
    )
    return packing.nested(space, parts)


def texts_in(space: spaces.Space[Any], observation: Any) -> tuple[Any, ...]:
    """Gives the strings that `observed` leaves out."""
    return tuple(
        packing.at(observation, path, "an observation")
        for path, leaf in packing.leaves(space)
        if packing.is_text(leaf)
    )


def with_texts(space: spaces.Space[Any], observation: Any, texts: tuple[Any, ...]) -> Any:
    waiting = iter(texts)
    leaves = packing.leaves(space)
    return packing.nested(
        space,
        (
            next(waiting) if packing.is_text(leaf) else packing.at(observation, path, "")
            for path, leaf in leaves
        ),
    )


def note(info: Any, is_of_step: bool) -> None:
    """Compiled, this keeps the info's numbers."""


class Returned:
    """What the Env has last returned. The info's keys become attributes too."""

    def show(self, observation: Any) -> None:
        self.observation = observation


class Adapter(Game):
    """The engine asks for an observation at any time, so this keeps the latest that the Env has returned.

    Attributes:
        env: the innermost environment. Each wrapper is an attribute too, under its class's name.
        routes: the way to each parameter, by its name.
        own_values: the parameters that hold a first value for each game, which the rules may go on to change.
        typed: those that keep their type even if they are ints.
        withheld: strings that `__init__` draws, and that the rules must assign before they read them.
        examples: values that attributes of the state must be able to hold, beside those that the rules give.
        unseeded: the ways to generators that differ from one instance to the next.
        options: each form of options that `reset` has been given. Their numbers are parameters.
        action_types: the dtypes in which a Box's actions have come.
    """

    env: Any

    def __init__(
        self, top: gymnasium.Env[Any, Any], has_infos: bool = True, keep: tuple[str, ...] = ()
    ) -> None:
        layers = [*_layers(top)]
        vars(self)[Unnamed("env")] = layers[-1]  # Users know its attributes by their own names.
        counts: Counter[str] = Counter()
        self.names: list[str] = [Unnamed("env")]
        for layer in reversed(layers[:-1]):
            counts[name := type(layer).__name__] += 1
            self.names.insert(0, name := name + f"_{counts[name]}" * (counts[name] > 1))
            vars(self)[name] = layer
        for layer in (each for each in layers if type(each) in _IDLE):  # The engine sees to what they check.
            own_attributes(layer).update(
                {name: True for name in own_attributes(layer) if name.startswith(("checked_", "_has_reset"))}
            )
        self.whole, self.observation_space, self.action_space = top, top.observation_space, top.action_space
        while type(top) in _IDLE or (type(top) is wrappers.TimeLimit and self.max_turns is None):
            self.max_turns, top = own_attributes(top).get("_max_episode_steps", self.max_turns), top.env  # type: ignore[attr-defined]
        self.top, self.has_infos, self.keep, self.returned = top, has_infos, keep, Returned()
        self.has_texts = any(packing.is_text(leaf) for _, leaf in packing.leaves(self.observation_space))
        self.spoken = Returned()  # the observation's strings, which need no copy
        self.routes: dict[str, Route] = {}
        self.own_values: tuple[str, ...] = ()
        self.typed: tuple[str, ...] = ()
        self.withheld: tuple[Route, ...] = ()
        self.examples: tuple[tuple[Route, Any], ...] = ()
        self.unseeded: tuple[Route, ...] = ()
        self.options: tuple[Any, ...] = (None,)
        self.action_types: tuple[Any, ...] = (top.action_space.dtype,)
        self.action_type = 0
        self.fixed_measures: tuple[Any, ...] | None = None  # the keys, once a history has columns for them
        signature = inspect.signature(self.whole.reset).parameters
        self.has_defaults = any(
            signature[name].default is not None for name in signature.keys() & {"seed", "options"}
        )
        self.hidden = hidden if isinstance(hidden := getattr(type(self.env), "hidden", None), bool) else None
        _ = self.env.np_random  # gymnasium makes it when it is first asked for.

    @property
    def parameters(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.routes)

    @property
    def layers(self) -> list[Any]:
        """From the outermost."""
        return [vars(self)[name] for name in self.names]

    def but(self, **changes: Any) -> Self:
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def route_to(self, name: str) -> Route | None:
        """Finds an attribute in the layer in which gymnasium would."""
        owners = (own for own, layer in zip(self.names, self.layers, strict=True) if hasattr(layer, name))
        return next((((False, own), (False, name)) for own in owners), None)

    def with_parameters(self, routes: Mapping[str, Route], are_own: bool = False) -> Self:
        return self.but(
            routes={**self.routes, **routes}, own_values=(*self.own_values, *(routes if are_own else ()))
        )

    def without_parameter(self, route: Route) -> Self:
        routes = {name: each for name, each in self.routes.items() if each != route}
        return self.but(routes=routes, own_values=tuple(name for name in self.own_values if name in routes))

    def reset(self, random: Any, seed: int | None = None, form: int = 0, is_asked: bool = False) -> None:
        for place, options in enumerate(self.options):
            if form == place:
                if self.has_defaults and not is_asked:
                    result = self.top.reset()
                else:
                    result = self.top.reset(seed=seed, options=None if options is None else dict(options))
                observation, info = returned(result, "reset", ("observation", "info"))
                self._keep(observation, info, False)
                return
        raise RuntimeError("there are no such options")

    def step(self, action: Any, random: Any) -> Any:
        for place, dtype in enumerate(self.action_types[1:], 1):
            if self.action_type == place:
                return self._step(action.astype(dtype))
        return self._step(action.astype(self.action_types[0]) if self.action_types[1:] else action)

    def observe(self) -> Any:
        if self.has_texts:
            return with_texts(self.observation_space, self.returned.observation, self.spoken.observation)
        return self.returned.observation

    def render(self) -> Any:
        """Some environments print their picture."""
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            frame = self.whole.render()
        return printed.getvalue() if frame is None else frame

    def _step(self, action: Any) -> Any:
        names = ("observation", "reward", "terminated", "truncated", "info")
        observation, reward, terminated, truncated, info = returned(self.top.step(action), "step", names)
        self._keep(observation, info, True)
        return reward, terminated, truncated

    def _keep(self, observation: Any, info: Any, is_of_step: bool) -> None:
        self.returned.show(observed(self.observation_space, observation))
        if self.has_texts:
            self.spoken.show(texts_in(self.observation_space, observation))
        note(info, is_of_step)


def returned(result: Any, method: str, names: tuple[str, ...]) -> Any:
    """Compiled, this checks that the method has returned those values."""
    return result


def _layers(env: Any) -> Iterator[Any]:
    yield env
    while isinstance(env, gymnasium.Wrapper):
        yield (env := env.env)
