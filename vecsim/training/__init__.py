"""Loops that play or train a policy under the live bar."""

from vecsim.training.any_game import TRAINERS as TRAINERS
from vecsim.training.any_game import train
from vecsim.training.cross_entropy.search import train_tetris
from vecsim.training.loop import suitable_num_games, summary
from vecsim.training.ntuple.learning import tile_rates, train_2048

__all__ = ["suitable_num_games", "summary", "tile_rates", "train", "train_2048", "train_tetris"]
