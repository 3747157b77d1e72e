"""`vecsim eval`."""

import argparse

from vecsim import distributed, training
from vecsim.cli import common, files, policies
from vecsim.compiler import headers
from vecsim.stats import evaluation

_FIGURES = (
    *("device", "mean", "stderr", "confidence", "interval", "quantiles"),
    *("mean_length", "truncated", "illegal", "win_rate", "draw_rate", "loss_rate"),
)


def add_commands(commands: common.Commands) -> None:
    parser = common.add_game_command(
        commands, "eval", "measure a policy's mean score, without bias", _evaluate
    )
    common.add_play_arguments(parser)
    parser.add_argument("--episodes", type=int, default=10_000, help="in all (default: 10000)")
    parser.set_defaults(games=evaluation.DEFAULT_GAMES)
    common.add_cluster_arguments(parser)
    common.add_result_arguments(parser)


def _evaluate(chosen: argparse.Namespace) -> None:
    has_tiles = headers.find_game(chosen.game).label == "2048"
    cluster = common.cluster_keywords(chosen)
    result = (distributed.evaluate if cluster else evaluation.evaluate)(
        chosen.game,
        policies.parse(chosen.policy),
        chosen.episodes,
        chosen.games,
        keep_boards=has_tiles,
        quiet=chosen.json,
        **common.simulator_keywords(chosen),
        **cluster,
    )
    tiles = training.tile_rates(result) if has_tiles else None
    if chosen.json:
        asked = {name: getattr(chosen, name) for name in ("game", "policy", "episodes", "seed")}
        common.print_json(asked | {name: getattr(result, name) for name in _FIGURES} | {"tiles": tiles})
    else:
        print(result)
        if tiles:
            print(
                "tiles reached: "
                + "; ".join(f"{tile} in {rate:.2%}" for tile, rate in list(tiles.items())[-5:])
            )
    files.write_files(chosen, result)
