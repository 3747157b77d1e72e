"""`stats.evaluate` on several workers."""

from typing import Any

import numpy as np

from vecsim.arrays import Array
from vecsim.compiler import headers
from vecsim.distributed.cluster import Cluster
from vecsim.engine.quota import Player
from vecsim.stats import evaluation


def evaluate(
    game: headers.Source,
    policy: Player = "random",
    episodes: int = 10_000,
    num_games: int = evaluation.DEFAULT_GAMES,
    seed: int = 0,
    *,
    workers: int,
    confidence: float = 0.95,
    keep_boards: bool = False,
    quiet: bool = False,
    **keywords: Any,
) -> evaluation.Evaluation:
    """The result of `stats.evaluate`, from a `Cluster`, which takes `workers` and any further keywords.

    A function as the policy sees one worker's games at a time, so it must choose from a game's own row alone.
    """
    num_games = evaluation.check_request(episodes, num_games, confidence, keywords)
    keywords = {"history_rows": 1, "episodes": episodes, "keep_boards": keep_boards, "seed": seed, **keywords}
    with Cluster(game, num_games, policy, workers=workers, **keywords) as cluster:
        title = cluster.device
        totals = evaluation.play_quota(cluster.history, cluster.run, episodes, title, quiet, callable(policy))
        parts = cluster._ask("results")

    def in_order(pieces: list[Array]) -> Array:
        whole = np.empty((episodes, *pieces[0].shape[1:]), pieces[0].dtype)
        for piece, rows in zip(pieces, cluster._shares, strict=True):
            rounds, games = np.divmod(np.arange(len(piece)), rows.stop - rows.start)
            whole[rounds * num_games + rows.start + games] = piece
        return whole

    kept = parts[0]._replace(
        scores=in_order([part.scores for part in parts]),
        final_boards=in_order([part.final_boards for part in parts]) if keep_boards else None,
    )
    return evaluation.result_of(totals, kept, confidence, cluster.device)
