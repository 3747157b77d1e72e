"""Compares other people's environments with SyncVectorEnv, times them, and writes docs/packages.md's tables.

A package that is not installed keeps its table.
"""

import argparse
import importlib
import importlib.metadata
import importlib.util
import logging
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import vecsim
from benchmarks.environments import speeds
from benchmarks.timing import rate, times
from vecsim import bars, packing
from vecsim.backends import devices

_PAGE = Path(__file__).parents[1] / "docs" / "packages.md"
_STEPS, _GAMES, _TIMED_GAMES = 500, 3, 1024
_LAST_BITS = 1e-5


class Package(NamedTuple):
    registration: str  # a module, or a function in one
    ids: str  # a pattern


PACKAGES = {
    "gymnasium": Package(
        "gymnasium", r"(CartPole|Pendulum|Acrobot)-v1|MountainCar\w*-v0|(Frozen|Cliff|Taxi|Blackjack)\w*-v\d"
    ),
    "popgym": Package("popgym", r"popgym-(?!Labyrinth)\w+Easy-v0"),
    "MinAtar": Package("minatar.gym:register_envs", r"MinAtar/\w+-v1"),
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
    "gymnasium-search-race": Package("gymnasium_search_race", r"gymnasium_search_race/SearchRace-v\d"),
}


def outputs_of(envs: Any) -> list[Any]:
    """Gives every array of a seeded run, in order."""
    arrays: list[Any] = []
    envs.action_space.seed(0)
    packing.mapped(arrays.append, envs.reset(seed=0)[0])
    for _ in range(_STEPS):
        packing.mapped(arrays.append, envs.step(envs.action_space.sample())[:4])
    return arrays


def verdict_on(name: str) -> str:
    ours = outputs_of(vecsim.make_vec(name, _GAMES, device="cpu"))
    theirs, again = (
        outputs_of(gymnasium.make_vec(name, _GAMES, vectorization_mode="sync")) for _ in range(2)
    )
    if all(map(np.array_equal, ours, theirs)):
        return "equal"
    if not all(map(np.array_equal, theirs, again)):
        return "verified; it does not follow its seed"
    are_close = [np.allclose(*pair, _LAST_BITS, _LAST_BITS) for pair in zip(ours, theirs, strict=True)]
    if all(are_close):
        return "equal but for last bits"
    return f"verified; it parts after about {are_close.index(False) * _STEPS // len(ours)} steps"


def row_for(name: str) -> str:
    try:
        verdict = verdict_on(name)
    except vecsim.TranslationError as error:
        *_, (place, reason) = re.findall(r"([\w.]+\.py:\d+): ([^;\n]*)", str(error).partition("\n\n")[0])
        return f"| `{name}` | refused at `{place}`: {reason.replace('|', '&#124;')} | | |"
    ours, theirs = speeds(devices.open_device("cpu"), name, _TIMED_GAMES)
    return f"| `{name}` | {verdict} | {rate(ours, '').strip()} | {times(ours / theirs)} |"


def section_for(name: str, package: Package) -> str:
    module, _, function = package.registration.partition(":")
    registered = importlib.import_module(module)
    if function:
        getattr(registered, function)()
    ids = [each for each in gymnasium.registry if re.fullmatch(package.ids, each)]
    head = [f"## {name}", "", f"Version {importlib.metadata.version(name)}.", ""]
    head += ["| Id | Result | Steps/s | Times `SyncVectorEnv` |", "|---|---|---|---|"]
    return "\n".join([*head, *map(row_for, bars.over(ids, name))]) + "\n"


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
