"""Compares other people's environments with SyncVectorEnv, times them, and writes docs/packages.md's tables.

A package that is not installed keeps its table.
"""

import argparse
import contextlib
import importlib
import importlib.metadata
import importlib.util
import io
import logging
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import vecsim
from benchmarks.environments import PLAIN_GAMES, speeds
from benchmarks.timing import rate, times
from vecsim import bars, packing
from vecsim.backends import devices

_PAGE = Path(__file__).parents[1] / "docs" / "packages.md"
_STEPS, _GAMES = 500, 3
_LAST_BITS = 1e-5


class Package(NamedTuple):
    registration: str  # a module, or a function in one
    ids: str  # a pattern
    games: tuple[int, int] = 1024, PLAIN_GAMES  # that are timed, compiled and plain
    wrappers: tuple[Any, ...] = ()  # without which SyncVectorEnv cannot run it

    def plain(self, name: str, games: int) -> Any:
        return gymnasium.make_vec(name, games, vectorization_mode="sync", wrappers=self.wrappers)


class WithoutInfos(gymnasium.Wrapper[Any, Any, Any, Any]):
    """SyncVectorEnv fails on an info whose shape varies."""

    def reset(self, **keywords: Any) -> Any:
        return self.env.reset(**keywords)[0], {}

    def step(self, action: Any) -> Any:
        return *self.env.step(action)[:4], {}


PACKAGES = {
    "gymnasium": Package(
        "gymnasium",
        r"(CartPole|Pendulum|Acrobot)-v1|MountainCar\w*-v0|(Frozen|CliffWalking|Taxi|Blackjack)\w*-v\d",
    ),
    "popgym": Package("popgym", r"popgym-(?!Labyrinth)\w+Easy-v0"),
    "MinAtar": Package("minatar.gym:register_envs", r"MinAtar/\w+-v1"),
    "minigrid": Package("minigrid", r"(MiniGrid|BabyAI)-(?!WFC).*", (256, 4)),
    "seals": Package("seals", r"seals/(?!Ant|Half|Hop|Hum|Swim|Walk)\w+-v0"),
    "gym-classics2": Package(
        "gym_classics2:register",
        r"(\d+Walk|ClassicGridworld|LMaze|CliffWalk|DynaMaze|FourRooms|\w+Gridworld)-v\d",
    ),
    "gym-simplegrid": Package("gym_simplegrid", r"SimpleGrid-\dx\d-v0"),
    "gymnasium-2048": Package("gymnasium_2048", r"gymnasium_2048/.*"),
    "gymnasium-cartpole-swingup": Package("gymnasium_cartpole_swingup", r"CartPoleSwingUp-v0"),
    "or-gymnasium": Package(
        "or_gymnasium",
        r"(Knapsack|BinPacking|Newsvendor|TSP|PortfolioOpt|InvManagement|VehicleRouting)-v[01]|VMPacking-v0",
    ),
    "gym-anytrading": Package("gym_anytrading", r"stocks-v0"),
    "gymnasium-search-race": Package(
        "gymnasium_search_race", r"gymnasium_search_race/SearchRace-v\d", wrappers=(WithoutInfos,)
    ),
}


def outputs_of(envs: Any, actions: list[Any]) -> list[Any]:
    """Gives every array of a seeded run, in order, for the first few environments."""
    arrays: list[Any] = []

    def keep(value: Any) -> None:
        is_text = isinstance(value, tuple) and isinstance(value[0], str)
        if isinstance(value, dict | tuple) and not is_text:
            for part in value.values() if isinstance(value, dict) else value:
                keep(part)
        else:
            arrays.append(np.array(value[:_GAMES]))

    keep(envs.reset(seed=0)[0])
    for each in actions:
        keep(envs.step(packing.mapped(lambda own: own[: envs.num_envs], each))[:4])
    return arrays


def verdict_on(name: str, package: Package, envs: Any) -> str:
    def plain() -> list[Any]:
        return outputs_of(package.plain(name, _GAMES), actions)

    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(_STEPS)]
    ours, theirs = outputs_of(envs, actions), plain()
    if all(map(np.array_equal, ours, theirs)):
        return "equal"
    if not all(map(np.array_equal, theirs, plain())):
        return "verified; it does not follow its seed"
    are_close = [np.allclose(*pair, _LAST_BITS, _LAST_BITS) for pair in zip(ours, theirs, strict=True)]
    if all(are_close):
        return "equal but for last bits"
    return f"verified; it parts after about {are_close.index(False) * _STEPS // len(ours)} steps"


def row_for(name: str, package: Package) -> str:
    try:
        envs = vecsim.make_vec(name, package.games[0], device="cpu", threads=1)
        verdict = verdict_on(name, package, envs)
    except vecsim.TranslationError as error:
        found = re.findall(r"([\w.]+\.py:\d+): ([^;\n]*)", str(error).partition("\n\n")[0])
        place, reason = found[-1] if found else ("__init__", str(error).partition(";")[0])
        return f"| `{name}` | refused at `{place}`: {reason.replace('|', '&#124;')} | | |"
    ours, theirs = speeds(devices.open_device("cpu"), envs, package.plain(name, package.games[1]))
    return f"| `{name}` | {verdict} | {rate(ours, '').strip()} | {times(ours / theirs)} |"


def section_for(name: str, package: Package) -> str:
    module, _, function = package.registration.partition(":")
    registered = importlib.import_module(module)
    if function:
        getattr(registered, function)()
    ids = [each for each in gymnasium.registry if re.fullmatch(package.ids, each)]
    head = [f"## {name}", "", f"Version {importlib.metadata.version(name)}.", ""]
    head += ["| Id | Result | Steps/s | Times `SyncVectorEnv` |", "|---|---|---|---|"]
    with contextlib.redirect_stdout(io.StringIO()):  # Some environments print as they play.
        return "\n".join([*head, *(row_for(each, package) for each in bars.over(ids, name))]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.packages", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(PACKAGES)} (default: all)")
    names = parser.parse_args().names or [*PACKAGES]
    if unknown := set(names) - set(PACKAGES):
        parser.error(f"there is no package {unknown.pop()!r}")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for name in names:
        if importlib.util.find_spec(re.split("[.:]", PACKAGES[name].registration)[0]):
            section = section_for(name, PACKAGES[name])
            start, *others = re.split("\n(?=## )", _PAGE.read_text(encoding="utf-8"))
            sections = {each.partition("\n")[0].removeprefix("## "): each for each in [*others, section]}
            text = "\n".join([start, *(sections[each] for each in PACKAGES if each in sections)])
            _PAGE.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
