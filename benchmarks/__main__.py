"""Prints the tables of docs/performance.md, measured on this machine in one run."""

import argparse

from benchmarks import (
    agents,
    datasets,
    engine,
    environments,
    games,
    general,
    large_games,
    networks,
    python,
    statistics,
    threads,
    timing,
    trainers,
    training,
)
from vecsim.backends import devices

SUITES = {
    "engine": engine.measure,
    "threads": threads.measure,
    "learning": engine.measure_learning,
    "statistics": statistics.measure,
    "games": games.measure,
    "general": general.measure,
    "python": python.measure,
    "environments": environments.measure,
    "large": large_games.measure,
    "datasets": datasets.measure,
    "training": training.measure,
    "trainers": trainers.measure,
    "2048": agents.measure_2048,
    "record": agents.measure_record,
    "tetris": agents.measure_tetris,
    "search": agents.measure_search,
    "networks": networks.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--quick", action="store_true", help="only try the code: the figures mean nothing")
    chosen = parser.parse_args()
    timing.Mode.is_quick = chosen.quick
    if unknown := set(chosen.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()!r}")
    backend = devices.open_device(chosen.device)
    for name in chosen.suites or SUITES:
        print(
            f"\n### {name}, on {backend.description}\n\n| Work | vecsim | Beside | Ratio |\n|---|---|---|---|"
        )
        for row in SUITES[name](backend):
            print("|", " | ".join(row), "|", flush=True)


main()
