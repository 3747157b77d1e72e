"""A list of opponents, as it is compiled in. kernels/turn/lineup.h is its peer."""

from collections.abc import Mapping
from dataclasses import dataclass

from vecsim.compiler.headers import Header


@dataclass(frozen=True)
class Lineup:
    roles: tuple[str | None, ...]  # of each place in the list; None is the learner's
    compiled: Mapping[str, Header]  # by role. The host calls the others.

    def check(self, game: str, players: int) -> None:
        if len(self.roles) == players or (len(self.roles) == players - 1 and None not in self.roles):
            return
        raise ValueError(
            f"{game} has {players} players, so a list of opponents needs {players} entries, one for each "
            f"seat, or {players - 1} without None, for the seats after the learner's; "
            f"it has {len(self.roles)}"
        )

    @property
    def text(self) -> str:
        members = [*dict.fromkeys([*self.compiled, *filter(None, self.roles)])]
        policies = ", ".join(f"::opponent_{number}::Policy" for number in range(len(self.compiled)))
        cases = (
            f"place == {place} ? {members.index(role)} : " for place, role in enumerate(self.roles) if role
        )
        return (
            f"using Compiled = Lineup<{policies}>;\n"
            f"constexpr u32 listed = {len(self.roles)}, host_members = {len(members) - len(self.compiled)};\n"
            f"inline u32 member_at(u32 place) {{ return {''.join(cases)}0; }}"
        )
