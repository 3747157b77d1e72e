"""Headers that come from a `gymnasium.Env`. The translator is imported only when it is needed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.compiler import translated
from vecsim.compiler.header import Arrays
from vecsim.compiler.translated import PythonGame
from vecsim.translator.errors import TranslationError

if TYPE_CHECKING:
    from vecsim.translator.interfaces.envs.adapter import Adapter
    from vecsim.translator.interfaces.envs.making import Maker, Sample
    from vecsim.translator.interfaces.games import EnvFacts
    from vecsim.translator.values.kinds import Route

_MOST_DRAWN = 64  # attributes in which instances differ


@dataclass(frozen=True, eq=False, kw_only=True)
class PythonEnv(PythonGame):
    instance: "Adapter" = field(repr=False)
    maker: "Maker | None" = field(repr=False)
    sample: "Sample | None" = field(default=None, repr=False)

    @property
    def facts(self) -> "EnvFacts":
        assert self.translation.env
        return self.translation.env

    def has_method(self, name: str) -> bool:
        return name == "render" and self.instance.whole.render_mode not in (None, "human")

    def has_layout_of(self, other: object) -> bool:
        return (
            isinstance(other, PythonEnv)
            and other.translation.layout.dtype == self.translation.layout.dtype
            and (not self.has_arena or other.translation.text == self.translation.text)
        )

    def varied(self, adapter: "Adapter") -> Self:
        """Translates another adapter of the same instance."""
        from vecsim.translator.interfaces import games

        made = translated.fields_of(self.file.name, games.translate(adapter, self.translation.ranges))
        return replace(self, **made, instance=adapter, first_checksum=None)

    def carried(
        self, words: NDArray[Any], other: "PythonEnv", theirs: NDArray[Any], is_whole: bool
    ) -> Arrays:
        """Gives its own states as stored, with what another translation's states say in their place."""
        layout = other.translation.layout
        lasting = [path for path, each in layout.attributes.items() if is_whole or each.lasts]
        return self.state.carried(self.stored_state(words), other.state, layout.values(theirs), lasting)

    def with_parameters(self, names: Sequence[str]) -> Self:
        """Makes those attributes parameters."""
        adapter = self.instance
        routes = {name: adapter.route_to(name) for name in names if name not in adapter.routes}
        if missing := [name for name, route in routes.items() if route is None]:
            raise ValueError(f"{self.name} has no attribute {missing[0]!r} that could be a parameter")
        return self.varied(adapter.with_parameters(routes)) if routes else self  # type: ignore[arg-type]

    def for_games(self, count: int, given: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        from vecsim.translator.interfaces.envs import making
        from vecsim.translator.values.heap import found
        from vecsim.translator.values.kinds import path_of

        if self.maker is None or self.sample is None:
            return self, {}
        game = self.with_parameters([name for name in given if name.isidentifier()])
        made = self.sample.instances  # which are the first games, as the function has been called for them
        game = replace(game, sample=self.sample._replace(instances=made[:1]))
        game = game._without_strings([route for route in self.sample.drawn if game.matters(route)])
        own = {path_of(route): route for route in self.sample.drawn if game.matters(route)}
        if own.keys() <= given.keys():
            return game._with_own(own), {}
        differences, instances = making.Differences(self.instance), []
        for row in bars.over(range(count), "making environments"):
            differences.add(self.instance, other := made[row] if row < len(made) else self.maker.adapter())
            own |= {path_of(route): route for route in differences.values if game.matters(route)}
            game._require_numbers(own)
            instances.append({name: found(other, route) for name, route in own.items()})
            if row >= len(made):
                other.whole.close()
        values = {}
        for name in own.keys() - given.keys():
            column = [each.get(name, first := found(self.instance, own[name])) for each in instances]
            if {making.form_of(each) for each in column} != {making.form_of(first)}:
                raise game._unlike(name, "has another type or shape in each")
            values[name] = np.array(column)
        return game._with_own(own), values

    def for_workers(self) -> Self:
        return replace(super().for_workers(), maker=None, sample=None)

    def matters(self, route: "Route") -> bool:
        """Says whether the rules can tell what `__init__` has left there."""
        while route[-1][0] and route not in self.facts.needed:
            route = route[:-1]
        return route in self.facts.needed and route not in self.instance.withheld

    def _without_strings(self, drawn: "list[Route]") -> Self:
        """A `reset` may always assign one, although that cannot be proved, as after a chain of `elif`."""
        from vecsim.translator.interfaces.envs import making
        from vecsim.translator.values.heap import found, own_attributes

        routes = tuple(
            each for each in drawn if isinstance(found(self.instance, each), str) and not each[-1][0]
        )
        if not routes:
            return self
        adapter = making.own_copy(self.instance).but(withheld=routes)
        for route in routes:
            own_attributes(found(adapter, route[:-1])).pop(str(route[-1][1]), None)
        return self.varied(adapter)

    def _with_own(self, routes: "dict[str, Route]") -> Self:
        routes = {name: route for name, route in routes.items() if route not in self.instance.routes.values()}
        return self.varied(self.instance.with_parameters(routes, are_own=True)) if routes else self

    def _require_numbers(self, routes: "dict[str, Route]") -> None:
        from vecsim.translator.interfaces.envs import making
        from vecsim.translator.values.heap import found

        for name, route in routes.items():
            if len(routes) > _MOST_DRAWN or not making.is_numeric(found(self.instance, route)):
                raise self._unlike(name, "is not one of a few numbers or arrays")

    def _unlike(self, name: str, problem: str) -> TranslationError:
        return TranslationError(
            f"`__init__` of {self.name} draws `{name}`, which {problem}, so compiled games cannot each have "
            "their own; draw it in `reset`, or give one instance, whose draw all games then share"
        )


def is_env(source: object) -> bool:
    """Says whether it is an Env, its class or its id, or a function, which can only be meant to make one."""
    if isinstance(source, str):
        if ".py:" in source:
            raise ValueError(
                f"a game's file is given by its path alone, and defines one class, so not as {source!r}"
            )
        names = (spec.id.rpartition("-v")[0] for spec in gymnasium.registry.values())
        return bool(re.fullmatch(r"([\w.]+:)?[\w/.-]+-v\d+|[\w.]{2,}:[\w/-]+", source)) or source in names
    if isinstance(source, type):
        return issubclass(source, gymnasium.Env)
    return callable(source) or isinstance(source, gymnasium.Env | gymnasium.envs.registration.EnvSpec)


def find(source: Any, options: Mapping[str, Any], parameters: Sequence[str] = (), **making: Any) -> PythonEnv:
    """`making` has any further fields of its `Maker`."""
    from vecsim.translator.interfaces.envs.making import Maker

    return made_by(Maker(source, options, **making), parameters)


def made_by(maker: "Maker", parameters: Sequence[str] = (), options: tuple[Any, ...] = (None,)) -> PythonEnv:
    from vecsim.compiler import kept_translations
    from vecsim.translator.interfaces import games
    from vecsim.translator.interfaces.envs import making, translation  # noqa: F401 (it registers itself)
    from vecsim.translator.source import fingerprints

    adapter, sample = making.sampled(maker)
    routes = {name: route for name in parameters if (route := adapter.route_to(name))}
    adapter = adapter.but(options=options).with_parameters(routes)
    spec = adapter.env.spec
    name = re.sub(r"[^\w-]", "_", spec.id if spec else type(adapter.env).__name__)

    def translate() -> PythonEnv:
        # An instance that has drawn something may never come again.
        made = translated.fields_of(
            f"/{name}.py", (games if sample.drawn else kept_translations).translate(adapter)
        )
        ignored = {*parameters, "_np_random_seed", *(str(route[-1][1]) for route in sample.drawn)}
        return PythonEnv(
            **made,
            options={},
            python_fingerprint=fingerprints.of_env(adapter.top, ignored),
            instance=adapter,
            maker=None,
        )

    found = translated.remembered(adapter, (name, id(type(adapter.env))), translate)
    return replace(found, options=dict(maker.keywords), maker=maker, sample=sample)
