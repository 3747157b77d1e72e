"""How translating and compiling grow with the rules: ten times the size should take at most 12 times as long.

Run it as `python -m benchmarks.translation`, with any words from the names of the cases that you want.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.long_rules import CASES
from benchmarks.timing import from_cold

_TIMED = """
import sys, time, vecsim
from vecsim.compiler import headers
vecsim.Simulator("cartpole", 64, device=sys.argv[2])
instance = headers.class_of(sys.argv[1])()
started = time.perf_counter()
game = headers.find_game(instance)
translated = time.perf_counter()
sim = vecsim.Simulator(game, 64, device=sys.argv[2])
sim.step(sim.random_actions())
sim.backend.wait()
print(translated - started, time.perf_counter() - started)
"""

# The keys, in terms of `i`, and one that depends on the game.


def seconds(source: str, device: str) -> list[float]:
    """Those of translating, and those up to the first step."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "large.py")).write_text(source)
        return from_cold(_TIMED, str(path), device)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.translation", description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--device", default="cpu")
    chosen = parser.parse_args()
    print("| Rules | Sizes | Translating, s | With compiling, s | Ratio |\n|---|---|---|---|---|")
    for name, (sizes, source) in CASES.items():
        if not chosen.words or any(word in name for word in chosen.words):
            small, large = (seconds(source(size), chosen.device) for size in sizes)
            times = (f"{one:.2f} and {other:.2f}" for one, other in zip(small, large, strict=True))
            row = name, f"{sizes[0]:,} and {sizes[1]:,}", *times, f"{large[1] / small[1]:.1f}"
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
