"""Statistics of finished games, and of the arrays that users bring."""

from vecsim.stats.averages import ema, running_mean, windowed
from vecsim.stats.evaluation import evaluate
from vecsim.stats.export import plot, write_csv
from vecsim.stats.extremes import minmax, nearest
from vecsim.stats.live import Live
from vecsim.stats.logs import first_k
from vecsim.stats.merging import merge
from vecsim.stats.pgn import write_pgn
from vecsim.stats.recorder import Recorder
from vecsim.stats.replays import replay
from vecsim.stats.sequences import repetition
from vecsim.stats.tournaments import tournament

__all__ = [
    "Live",
    "Recorder",
    "ema",
    "evaluate",
    "first_k",
    "merge",
    "minmax",
    "nearest",
    "plot",
    "repetition",
    "replay",
    "running_mean",
    "tournament",
    "windowed",
    "write_csv",
    "write_pgn",
]
