"""Makes instances of an Env, and finds what their `__init__` has drawn."""

import contextlib
import copy
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from vecsim.translator.interfaces.envs.adapter import Adapter
from vecsim.translator.library import proxies
from vecsim.translator.source import copying, fingerprints, identity
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.source.copying import GENERATORS
from vecsim.translator.values.heap import Heap, found
from vecsim.translator.values.kinds import Route

_MOST_SAMPLES = 64
# For instances beyond the second: while nothing suggests that they may differ, and once something does.
_SECONDS = 0.03, 0.5
_MOST_WATCHED = 256  # values of one array or list


@dataclass(frozen=True)
class Maker:
    """Makes an Env as gymnasium's `make_vec` would, from an id, a class, a function or an instance."""

    source: Any
    keywords: Mapping[str, Any]
    wrappers: Sequence[Callable[[Any], Any]] = ()
    max_episode_steps: int | None = None
    has_infos: bool = True
    keep: tuple[str, ...] = ()

    @property
    def is_of_instance(self) -> bool:
        return isinstance(self.source, gymnasium.Env)

    def adapter(self) -> Adapter:
        env = self._bare()
        for wrapper in self.wrappers:
            env = _checked(wrapper(env), wrapper)
        return Adapter(env, self.has_infos, self.keep)

    def _bare(self) -> Any:
        source, limit = self.source, self.max_episode_steps
        if isinstance(source, str | gymnasium.envs.registration.EnvSpec):
            return _checked(gymnasium.make(source, max_episode_steps=limit, **self.keywords), source)
        if self.is_of_instance and self.keywords:
            raise ValueError(
                f"an instance has its options already; give its id or class with {', '.join(self.keywords)}"
            )
        env = _checked(own_copy(source) if self.is_of_instance else source(**self.keywords), source)
        if limit is None:
            return env
        env = _without_limit(env)
        return env if limit == -1 else gymnasium.wrappers.TimeLimit(env, limit)


def own_copy(env: Any) -> Any:
    """The caller may play on with the original. A global object stays itself, as the rules may ask `is`."""
    inner = env.env if isinstance(env, Adapter) else env.unwrapped
    shared = {id(each): each for each in fingerprints.constants_of(type(inner)) if each is not inner}
    return copying.true_copy(env, shared)


def _without_limit(env: Any) -> Any:
    """A new limit takes the place of the old one, as with an id."""
    if type(env) is gymnasium.wrappers.TimeLimit:
        return env.env
    if isinstance(env, gymnasium.Wrapper):
        env.env = _without_limit(env.env)
    return env


def _checked(env: object, source: object) -> Any:
    if not isinstance(env, gymnasium.Env):
        name = getattr(source, "__name__", source)
        raise TypeError(f"{name} must give a gymnasium.Env, not {type(env).__name__}")
    if type(env.unwrapped).__module__.startswith("vecsim."):
        raise TypeError(
            "that is one of vecsim's own games, which is compiled already; use vecsim.envs.VectorEnv"
        )
    return env


class Differences:
    """Gathers the attributes in which other instances differ from a model."""

    def __init__(self, model: Adapter) -> None:
        self._heap = heap = Heap(model)
        own = (place for place in heap.places() if len(place.route) > 1 and place.route[0][1] in model.names)
        self._places = [
            place for place in own if place.route[-1][1] != "_np_random_seed"
        ]  # which always differs
        self.values: dict[Route, None] = {}
        self.generators: dict[Route, None] = {}

    def among(self, other: Adapter) -> Iterator[Route]:
        for place in self._places:
            try:
                is_same = self._are_alike(place.initial, found(other, place.route))
            except (LookupError, TypeError):  # What leads there differs already.
                continue
            if not is_same:
                yield place.route

    def add(self, model: Adapter, other: Adapter) -> None:
        for route in self.among(other):
            (self.generators if isinstance(found(model, route), GENERATORS) else self.values)[route] = None

    def shared(self, model: Adapter, other: Adapter) -> Iterator[Route]:
        """Yields the small values that whoever made both instances can still reach, and change in both."""
        for place in self._places:
            way, value = place.route[:-1], place.initial
            is_array = isinstance(value, np.ndarray | list)
            is_small = isinstance(value, int | float | str | np.generic | None) or (
                is_array
                and (isinstance(value, np.ndarray) or len(value) <= _MOST_WATCHED)
                and is_numeric(value)
                and np.size(value) <= _MOST_WATCHED
            )
            with contextlib.suppress(LookupError, TypeError):
                holder = place.route if is_array else way
                if is_small and (
                    found(model, way) is found(other, way) or found(model, holder) is found(other, holder)
                ):
                    yield place.route

    def _are_alike(self, one: Any, other: Any) -> bool:
        if one is other:
            return True
        if type(one) is not type(other):
            return False
        if isinstance(one, dict):
            return [*one] == [*other]  # Its entries are places of their own.
        if isinstance(one, list | tuple):
            return len(one) == len(other) and all(map(self._are_alike, one, other))
        if isinstance(one, np.ndarray | np.generic | float):
            one, other = np.asarray(one), np.asarray(other)
            if (one.dtype, one.shape) != (other.dtype, other.shape) or one.dtype == object:
                return bool((one.dtype, one.shape) == (other.dtype, other.shape))
            return bool((one == other).all()) or one.tobytes() == other.tobytes()  # They may hold NaN.
        if isinstance(one, GENERATORS):
            models = [proxies.model_of(each) for each in (one, other)]
            return models[0] is None or self._are_alike(*(each.state for each in models))
        if callable(one) and (cells := getattr(one, "__closure__", None)):
            pairs = zip(cells, other.__closure__, strict=False)
            return all(self._are_alike(*(each.cell_contents for each in pair)) for pair in pairs)
        is_data = isinstance(one, int | str | bytes | set | frozenset | range | gymnasium.Space) or hasattr(
            one, "_value_"
        )
        return bool(one == other) if is_data and (is_foreign(type(one)) or not self._heap.owns(one)) else True


class Sample(NamedTuple):
    """Some instances, in the order in which they were made, and what they show."""

    instances: tuple[Adapter, ...] = ()
    drawn: tuple[Route, ...] = ()  # the attributes in which they differ, whether or not that matters
    shared: tuple[Route, ...] = ()  # the attributes and entries of objects that they all hold


def sampled(maker: Maker) -> tuple[Adapter, Sample]:
    before, started = _global_states(), time.perf_counter()
    instances = [model := maker.adapter()]
    if maker.is_of_instance:  # Python's generators do not tell whether they were seeded.
        unseeded = (each.route for each in Heap(model).places() if type(each.initial) is random.Random)
        return model.but(unseeded=tuple(unseeded)), Sample()
    differences, has_drawn = Differences(model), _global_states() != before
    with contextlib.suppress(StopIteration):  # The function may have values for only so many.
        while len(instances) <= _MOST_SAMPLES:
            instances.append(other := maker.adapter())
            differences.add(model, other)
            other.whole.close()
            if time.perf_counter() - started > _SECONDS[has_drawn or bool(differences.values)]:
                break
    shared = tuple(differences.shared(model, instances[1])) if instances[1:] else ()
    sample = Sample(tuple(instances), tuple(differences.values), shared)
    # The caller may go on to change what is shared, but the model must stay as it was translated.
    return (own_copy(model) if shared else model).but(unseeded=tuple(differences.generators)), sample


def _global_states() -> object:
    _, words, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(words).tobytes(), rest


def with_options(adapter: Adapter, options: Mapping[Any, Any], as_parameters: bool) -> Adapter:
    """Gives an adapter that also takes options of this form."""
    form, own = len(adapter.options), copy.deepcopy(dict(options))
    way = ((False, "options"), (True, form))
    routes = {
        f"options[{form}][{key!r}]": (*way, (True, key))
        for key in own
        if as_parameters and is_numeric(own[key])
    }
    return adapter.but(options=(*adapter.options, own)).with_parameters(routes)


def as_parameters(adapter: Adapter, form: int, options: Mapping[Any, Any]) -> dict[str, Any] | None:
    """Gives the values of the parameters with which that form is these options, if it can be."""
    known, names = adapter.options[form], {route: name for name, route in adapter.routes.items()}
    if known is None or [*known] != [*options]:
        return None
    values = {}
    for key, value in options.items():
        if name := names.get(((False, "options"), (True, form), (True, key))):
            values[name], fits = value, is_numeric(value) and form_of(value) == form_of(known[key])
        else:
            fits = (own := identity.digest_of(value)) is not None and own == identity.digest_of(known[key])
        if not fits:
            return None
    return values


def is_numeric(value: Any) -> bool:
    """Says whether it could be a parameter, and come back from one as it is."""
    if type(value) in (list, tuple):
        forms = {form_of(item) for item in value}
        return len(forms) == 1 and is_numeric(value[0])
    if isinstance(value, np.ndarray | np.generic):
        return (
            value.dtype.kind in "biuf"
            and value.dtype.itemsize in (1, 4, 8)
            and value.size > 0
            and (value.ndim > 0 or np.isscalar(value))
        )
    return type(value) in (bool, float) or (type(value) is int and abs(value) < 2**63)


def form_of(value: Any) -> Any:
    """This is equal for two values that differ only in their numbers."""
    if type(value) in (list, tuple):
        return type(value), *map(form_of, value)
    return type(value), getattr(value, "dtype", None), getattr(value, "shape", None)
