"""`stats.evaluate` on several workers."""

from collections.abc import Mapping
from typing import Any, Unpack

from vecsim.compiler import headers
from vecsim.distributed.cluster import Cluster
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.players.host_players import any_on_host, is_on_host
from vecsim.engine.quota import Player, Quota
from vecsim.engine.starts import Starts
from vecsim.stats import evaluation, playing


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
    positions: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    keep_boards: bool = False,
    replay_bytes: int | None = None,
    quiet: bool = False,
    **keywords: Unpack[DeviceKeywords],
) -> evaluation.Evaluation:
    """The result of `stats.evaluate`, from a `Cluster`, which takes the further keywords.

    A function as the policy sees one worker's games at a time, so it must choose from a game's own row alone.
    Only a game that is a header takes `positions`, since a worker has no Python of the game's.
    """
    quota = Quota(episodes, keep_boards, openings, None if positions is None else Starts.of(positions))
    request = evaluation.checked_request(
        game, policy, num_games, quota, seed, confidence, replay_bytes, keywords
    )
    game, policy, num_games, quota, *_ = request
    if quota.starts and isinstance(game, headers.PythonGame):
        raise ValueError(
            f"workers cannot set positions of {game.name}, as it is in Python; use `stats.evaluate`"
        )
    with Cluster(
        game, num_games, policy, workers=workers, ray_address=ray_address, quota=quota, seed=seed, **keywords
    ) as cluster:
        with playing.episode_bar(episodes, cluster.device, quiet) as bar:
            on_host = is_on_host(policy) or any_on_host(keywords.get("opponent"))
            totals = playing.play_quota(cluster.history, cluster.run, episodes, bar, on_host)
        request, parameters = request._replace(game=cluster.header), cluster.game_parameters()
        return evaluation.result_of(request, totals, cluster.results(), parameters, cluster.device)
