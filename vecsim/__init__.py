"""Millions of games at once, on the GPU or the CPU, with exact statistics."""

from vecsim import startup, systems  # noqa: F401 (startup must come first)

if _top := systems.checkout_without_links():  # which is where `envs` and `stats` are
    __path__.append(str(_top))

from vecsim import envs, stats
from vecsim.checker import check_game
from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator, load
from vecsim.envs.compiled import make_vec
from vecsim.game import Game
from vecsim.search import Search
from vecsim.terminal import play
from vecsim.training import train
from vecsim.translator.errors import TranslationError
from vecsim.version import __version__ as __version__

__all__ = [
    "Game",
    "Policy",
    "Search",
    "Simulator",
    "TranslationError",
    "check_game",
    "envs",
    "load",
    "make_vec",
    "play",
    "stats",
    "train",
]
