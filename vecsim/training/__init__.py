"""Loops that play or train a policy under the live bar."""

from vecsim.training.cross_entropy import search
from vecsim.training.cross_entropy.search import train_tetris
from vecsim.training.loop import suitable_num_games, summary
from vecsim.training.ntuple import learning
from vecsim.training.ntuple.learning import tile_rates, train_2048

__all__ = ["suitable_num_games", "summary", "tile_rates", "train_2048", "train_tetris"]

TRAINERS = {trainer.game: trainer for trainer in (learning.TRAINER, search.TRAINER)}
