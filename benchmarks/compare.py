"""Times this checkout in turns with another: `python -m benchmarks.compare OTHER --device cuda`.

Each has a process of its own, which runs this file and uses only what the first release offered.
"""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Trial = Callable[[], float]  # gives the seconds of one step

_SMALL = 4096
_MIXING_STEPS = 512  # after these, games end at a steady rate


def _trials(game: str, device: str) -> dict[str, Trial]:
    import vecsim

    def timed(sim: Any, work: Callable[[], object], steps: int) -> Trial:
        def trial() -> float:
            sim.reset(seed=0)
            sim.run(_MIXING_STEPS)
            sim.history.totals  # noqa: B018 (it waits for the device)
            started = time.perf_counter()
            work()
            sim.boards[0].tolist()
            return (time.perf_counter() - started) / steps

        return trial

    def stepping(sim: Any, step: Callable[[Any], object], steps: int, as_graph: bool = False) -> Trial:
        """On legal actions that a rehearsal of the same games wrote down."""
        script: list[Any] = []

        def rehearse() -> None:
            for _ in range(steps):
                script.append(sim.random_actions() + 0)
                step(script[-1])

        def play() -> None:
            for actions in script:
                step(actions)

        timed(sim, rehearse, steps)()
        if not as_graph:
            return timed(sim, play, steps)
        import torch

        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            play()
        return timed(sim, graph.replay, steps)

    if game != "small":
        sim = vecsim.Simulator(game, _SMALL if device == "cpu" else 2**20, device=device)
        return {"run": timed(sim, lambda: sim.run(512), 512), "step": stepping(sim, sim.step, 128)}
    sim = vecsim.Simulator("2048", 64 if device == "cpu" else _SMALL, device=device)
    trials = {"step": stepping(sim, sim.step, 2000)}
    for array in ("numpy", "torch") if importlib.util.find_spec("torch") else ("numpy",):
        envs = vecsim.envs.VectorEnv(
            "2048", _SMALL, device=device, array=array, copy=array == "numpy", autoreset_mode="SameStep"
        )
        envs.reset(seed=0)
        trials[f"VectorEnv, {array}"] = stepping(envs.simulator, envs.step, 500)
        if array == "torch" and device != "cpu":
            trials["VectorEnv, in a graph"] = stepping(envs.simulator, envs.step, 500, as_graph=True)
    return trials


def _serve(device: str, games: list[str]) -> None:
    """Names its trials, and then runs each whose name it is sent."""
    large = [game for game in games if game != "small"]
    with ThreadPoolExecutor() as pool:  # compiling takes longer than all the rest
        by_game = dict(zip(large, pool.map(_trials, large, [device] * len(large)), strict=True))
    by_game |= {game: _trials(game, device) for game in games if game == "small"}
    trials = {f"{game}: {work}": trial for game in games for work, trial in by_game[game].items()}
    if sys.platform == "linux" and device != "cpu":  # cores differ by more than the checkouts do
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print("\t".join(trials), flush=True)
    for name in sys.stdin:
        print(trials[name.strip()](), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of another checkout")
    parser.add_argument(
        "--games", nargs="+", help="by default all of the other's, and `small` for small steps"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    chosen = parser.parse_args()
    games = chosen.games or [*sorted(path.stem for path in chosen.other.glob("vecsim/games/*.h")), "small"]
    if chosen.serve:
        _serve(chosen.device, games)
        return

    def start(root: Path) -> Any:
        environment = os.environ | {
            "PYTHONPATH": f"{root.resolve()}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
        }
        command = [sys.executable, "-P", __file__, *sys.argv[1:], "--serve"]
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def seconds(server: Any, name: str) -> float:
        print(name, file=server.stdin, flush=True)
        return float(server.stdout.readline())

    with start(Path(__file__).parents[1]) as ours, start(chosen.other) as theirs:
        names, _ = (server.stdout.readline().strip().split("\t") for server in (ours, theirs))
        print("| Work | Here | There | Change in time |\n|---|---|---|---|")
        for name in names:
            rounds = [[seconds(server, name) for server in (ours, theirs)] for _ in range(chosen.rounds + 1)]
            here, there = (statistics.median(column) for column in zip(*rounds[1:], strict=True))
            print(
                f"| {name} | {1e6 * here:.2f} µs | {1e6 * there:.2f} µs | {here / there - 1:+.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
