"""Statistics of finished games."""

from vecsim.stats.averages import ema, running_mean, windowed
from vecsim.stats.live import Live
from vecsim.stats.recorder import Recorder

__all__ = ["Live", "Recorder", "ema", "running_mean", "windowed"]
