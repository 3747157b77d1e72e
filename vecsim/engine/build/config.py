"""What is compiled into all of a simulator's kernels."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from vecsim import lineups
from vecsim.compiler import headers
from vecsim.compiler.base import Unit
from vecsim.compiler.headers import Header
from vecsim.engine.build.lineup import Lineup
from vecsim.engine.build.observation import Observation
from vecsim.engine.sinks import ALL_SCORES, Sink
from vecsim.spec import OUTPUTS, ArraySpec, Declared, Spec


@dataclass(frozen=True)
class BuildConfig:
    game: Header
    opponent: Header | None = None
    autoreset: str = "same_step"
    sinks: tuple[Sink, ...] = ()
    observation: Observation = field(default_factory=Observation)
    has_host_opponent: bool = False  # a function or a search, in place of `opponent` or in the lineup
    lineup: Lineup | None = None  # in place of `opponent`

    @property
    def has_opponent(self) -> bool:
        return bool(self.opponent or self.lineup or self.has_host_opponent)

    @property
    def opponents(self) -> Mapping[str, Header]:
        """The compiled ones, by role."""
        return self.lineup.compiled if self.lineup else lineups.by_role(self.opponent)

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return (*OUTPUTS, *(array for sink in self.sinks for array in sink.arrays))

    def array_specs(self, spec: Spec, num_games: int) -> dict[str, ArraySpec]:
        """Gives those of the arrays that this game has."""
        items = spec.players if spec.has_reward_each and spec.has_opponent else 1
        declared = (
            array._replace(extents=tuple(items if each == ALL_SCORES else each for each in array.extents))
            for array in self.arrays
        )
        return spec.arrays(declared, num_games)

    @property
    def numbers(self) -> dict[str, int]:
        return {name: number for sink in self.sinks for name, number in sink.numbers.items()}

    @property
    def has_openings(self) -> bool:
        return "openings" in self.numbers

    @property
    def has_trace(self) -> bool:
        """Whether each game keeps a hash of its episode's actions."""
        return "quota" in self.numbers

    def unit(self, kernel: str | Path, policy: Header | None = None) -> Unit:
        """Unless another is given, the policy is that of `random_actions`."""
        defines = {
            "OPPONENT": int(self.has_opponent),
            "HOST_OPPONENT": int(self.has_host_opponent),
            "LINEUP": int(bool(self.lineup)),
            "OPENINGS": int(self.has_openings),
            "TRACE": int(self.has_trace),
            "DRY_RUN": int(kernel == "think"),
            "AUTORESET": self.autoreset,
            "CONSTANT_COUNT": len(self.game.constants),
            **self.game.defines,
            **self.observation.defines,
        }
        unit = Unit(kernel, defines, self.game, self.opponent, policy or self._random, self._generated())
        return dataclasses.replace(unit, lineup=(*self.opponents.values(),)) if self.lineup else unit

    @functools.cached_property
    def _random(self) -> Header:
        return headers.find_policy(headers.POLICIES / "random.h", self.game)

    def _generated(self) -> dict[str, str]:
        fields = [f"item::{array.item}* {array.name};" for array in self.arrays]
        fields += [f"u64 {name};" for name in self.numbers]
        includes = "".join(f"#include {json.dumps(sink.header)}\n" for sink in self.sinks)
        names = ", ".join(type(sink).__name__ for sink in self.sinks)
        members = self.game.parameter_members
        visitors = (
            _visitor("each_parameter", members, 0),
            _visitor("each_constant", self.game.constants, len(members)),
        )
        return {
            "generated/parameters.h": "\n".join(visitors),
            "generated/arrays.h": f"struct Arrays {{ {' '.join(fields)} }};",
            "generated/sinks.h": f"{includes}using Sinks = SinkList<{names}>;",
            "generated/lineup.h": self.lineup.text if self.lineup else "",
        }


def _visitor(name: str, members: Iterable[str], first: int) -> str:
    visits = " ".join(f"visit({index}, rules.{member});" for index, member in enumerate(members, first))
    return f"template <class Visit> void {name}(Game& rules, Visit visit) {{ {visits} }}"
