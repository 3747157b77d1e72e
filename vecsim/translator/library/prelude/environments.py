"""What gymnasium does around an environment's own rules."""

import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.utils import seeding
from gymnasium.vector.utils import concatenate

from vecsim.translator.frontend.calling.registry import translated


@translated(seeding.np_random, folds=False)
def seeded(seed: Any = None) -> Any:
    """Without a seed, gymnasium gives the 128 bits that it chose. Its -1 says that they are unknown."""
    if seed is not None and not isinstance(seed, int):
        raise gymnasium.error.Error("the seed must be a Python int")
    return np.random.default_rng(seed), -1 if seed is None else seed


@translated(wrappers.PassiveEnvChecker.step, wrappers.OrderEnforcing.step, folds=False)
def _step_within(wrapper: Any, action: Any) -> Any:
    """These two wrappers only warn, and see to the order of calls, as the engine does."""
    return wrapper.env.step(action)


@translated(wrappers.PassiveEnvChecker.reset, wrappers.OrderEnforcing.reset, folds=False)
def _reset_within(wrapper: Any, *, seed: Any = None, options: Any = None) -> Any:
    return wrapper.env.reset(seed=seed, options=options)


@translated(concatenate.dispatch(spaces.Box), folds=False)
def _stacked(space: Any, items: Any, out: Any) -> Any:
    out[...] = np.stack([np.asarray(item) for item in items]) if space.shape else np.array(list(items))
    return out


@translated(spaces.flatten.dispatch(spaces.MultiDiscrete), folds=False)
def _one_hot(space: Any, values: Any) -> Any:
    """gymnasium's own finds the length in an array that it writes into, and so not as a constant."""
    counts = space.nvec.flatten()
    flat = np.zeros(int(counts.sum()), space.dtype)
    flat[np.cumsum(counts) - counts + (values - space.start).flatten()] = 1
    return flat


@translated(Mapping.items, folds=False)
def _items(mapping: Any) -> Any:
    """A Dict space inherits this."""
    return {key: mapping[key] for key in mapping}.items()


@translated(warnings.catch_warnings, folds=False)
def _unwarned() -> Any:
    """Compiled rules warn of nothing."""
    return np.errstate(all="ignore")


class Window:
    """Stands for a deque that is full from the start, and so keeps its length."""

    def __init__(self, items: Any) -> None:
        self.items = tuple(items)

    @property
    def maxlen(self) -> int:
        return len(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Any:
        return self.items

    def __getitem__(self, place: Any) -> Any:
        return self.items[place]

    def append(self, item: Any, /) -> None:
        self.items = (*self.items[1:], item)

    def appendleft(self, item: Any, /) -> None:
        self.items = (item, *self.items[:-1])

    def extend(self, items: Any, /) -> None:
        for item in items:
            self.append(item)
