"""`stats.evaluate` on several workers."""

from typing import Unpack

from vecsim import checks
from vecsim.compiler import headers
from vecsim.distributed.cluster import Cluster
from vecsim.distributed.recipe import Quota
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.players.host_players import is_on_host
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
    ray_address: str | None = None,
    openings: int = 0,
    confidence: float = 0.95,
    keep_boards: bool = False,
    quiet: bool = False,
    **keywords: Unpack[DeviceKeywords],
) -> evaluation.Evaluation:
    """The result of `stats.evaluate`, from a `Cluster`, which takes the further keywords.

    A function as the policy sees one worker's games at a time, so it must choose from a game's own row alone.
    """
    num_games = evaluation.check_request(episodes, num_games, confidence, dict(keywords))
    keywords.setdefault("history_rows", 1)
    quota = Quota(episodes, keep_boards, checks.whole_number("openings", openings, 0))
    with Cluster(
        game, num_games, policy, workers=workers, ray_address=ray_address, quota=quota, seed=seed, **keywords
    ) as cluster:
        device = cluster.device
        with evaluation.episode_bar(episodes, device, quiet) as bar:
            on_host = is_on_host(policy) or is_on_host(keywords.get("opponent"))
            totals = evaluation.play_quota(cluster.history, cluster.run, episodes, bar, on_host)
        pairing = evaluation.Pairing(num_games, keywords.get("first_game", 0), openings)
        return evaluation.result_of(totals, cluster.results(), pairing, confidence, device)
