"""Trains examples/alphazero.py from nothing and rates it: `python -m benchmarks.alphazero go --seconds 240`.

Other flags go to the example.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import examples
from vecsim import Search, Simulator, stats
from vecsim.backends import devices

_OPENINGS = 4
_DEEP = 256  # simulations, in a solved position


def against_mcts(example: dict[str, Any], episodes: int) -> str:
    game, search = example["args"].game, example["searching"](example["player"])
    result = stats.evaluate(game, search, episodes, opponent="mcts", openings=_OPENINGS, seed=1)
    return f"against mcts: {result.win_rate:.1%} won and {result.draw_rate:.1%} drawn of {episodes:,}"


def best_moves(example: dict[str, Any], solved: list[dict[str, Any]]) -> Iterator[str]:
    sim: Any = Simulator(example["args"].game, len(solved), **example["setup"])
    sim.set_positions(positions_after(example["args"].game, [row["moves"] for row in solved]))
    outcomes = np.array([row["outcomes"] for row in solved], float)  # NaN for an illegal move
    search: Any = Search(
        sim, example["player"], simulations=_DEEP, noise=0, decisive=example["args"].decisive
    )
    choices = {
        "by the network alone": example["likeliest"](sim.boards, sim.legal),
        f"with {_DEEP} simulations": search.run().actions,
    }
    for way, actions in choices.items():
        is_best = outcomes[np.arange(len(solved)), devices.on_host(actions)] == np.nanmax(outcomes, 1)
        yield f"best moves {way}: {is_best.mean():.1%} of {len(solved):,}"


def positions_after(game: str, lines: list[str]) -> dict[str, Any]:
    """Each line is a game's moves from the start, with a digit for each."""
    sim = Simulator(game, 1, device="cpu")
    found = []
    for line in lines:
        sim.reset()
        for move in line:
            sim.step([int(move)])
        found.append(sim.positions())
    return {name: np.concatenate([position[name] for position in found]) for name in found[0]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.alphazero", description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000, help="against mcts; 0 for none")
    parser.add_argument(
        "--solved",
        type=Path,
        help='a JSON list of positions such as {"moves": "332", "outcomes": [-1, 0, null, 1, ...]}, '
        "with each action's value under best play",
    )
    chosen, flags = parser.parse_known_args()
    solved = json.loads(chosen.solved.read_bytes()) if chosen.solved else None
    with tempfile.TemporaryDirectory() as folder:
        example = examples.run("alphazero.py", "--file", f"{folder}/network.pt", *flags, "--episodes", "0")
    if solved:
        print(*best_moves(example, solved), sep="\n", flush=True)
    if chosen.episodes:
        print(against_mcts(example, chosen.episodes))


if __name__ == "__main__":
    main()
