"""Gives rules in plain Python the chance that compiled rules have where Python would ask the system."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding

from vecsim.translator.frontend.calling import registry
from vecsim.translator.library import proxies
from vecsim.translator.library.prelude.generators import shared
from vecsim.translator.source.copying import GENERATORS

Function = Callable[..., Any]

_STREAMS = {
    np.random.Generator: shared.SpaceStream,
    np.random.RandomState: shared.NumpyStream,
    random.Random: shared.PythonStream,
}
_EXACT = {
    *("random", "random_sample", "rand", "uniform", "integers", "randint", "randrange", "getrandbits"),
    *("choice", "choices", "sample", "shuffle", "permutation"),
}
_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Dict, spaces.Tuple)


class Chance:
    """With `is_total`, even a generator of the rules' own draws from the engine's `random`."""

    def __init__(self, is_total: bool = False) -> None:
        self.random: Any = None  # the engine's, as the rules were last given it
        self.is_total = is_total
        self.inexact: set[str] = (
            set()
        )  # the methods of generators that have used the library's `log` or `exp`
        self.forget()

    def forget(self) -> None:
        """Undoes any seeding of the global generators."""
        self.streams: dict[type, Any] = {kind: kind() for kind in _STREAMS.values()}

    def substitutes(self) -> dict[Function, Function]:
        own = [np.random.seed, *(getattr(kind, name) for kind in _SPACES for name in ("sample", "seed"))]
        found: dict[Function, Function] = {function: registry.FUNCTIONS[function] for function in own}
        found |= {
            maker: functools.partial(self._made, maker) for maker in (np.random.default_rng, *GENERATORS[1:])
        }
        return found | {seeding.np_random: self._with_seed, np.random.PCG64: self._bits}

    def method_for(self, callee: Any) -> Function | None:
        """Gives what takes the place of a generator's bound method, if anything."""
        if not isinstance(owner := getattr(callee, "__self__", None), GENERATORS):
            return None
        if kind := registry.STREAMS.get(id(owner)):
            return getattr(self.streams[kind], callee.__name__)  # type: ignore[no-any-return]
        if callee.__name__ == "seed":
            return functools.partial(self._seed, owner)
        self.inexact |= {callee.__name__} - _EXACT
        is_replaced = self.is_total and type(owner) in _STREAMS
        return getattr(_STREAMS[type(owner)](), callee.__name__) if is_replaced else None

    def _made(self, maker: Any, *given: Any, **named: Any) -> Any:
        is_seeded = any(each is not None for each in (*given, *named.values()))
        return maker(*given, **named) if is_seeded else proxies.real_of(registry.FUNCTIONS[maker]())

    def _bits(self, seed: Any = None) -> Any:
        return self._made(np.random.default_rng, seed).bit_generator

    def _with_seed(self, seed: Any = None) -> Any:
        return (self._made(np.random.default_rng), -1) if seed is None else seeding.np_random(seed)

    def _seed(self, generator: Any, *given: Any, **named: Any) -> None:
        proxies.real_of(proxies.model_of(self._made(type(generator), *given, **named)), generator)
