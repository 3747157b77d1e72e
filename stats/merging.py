"""One history from those of a batch's shards."""

import itertools
from collections.abc import Iterable

import numpy as np

from vecsim.history import buffer as history_buffer
from vecsim.history.layout import EXTREMES
from vecsim.history.rows import Excerpt, Rows
from vecsim.kernels import abi
from vecsim.stats.averages import excerpt_of


def merge(histories: Iterable[Rows]) -> Excerpt:
    """The history that one simulator of all those games would have, bit for bit.

    They must be at the same step, and tell their games apart by `first_game`. The result has the rows that
    all still keep.
    """
    shards = sorted(map(excerpt_of, histories), key=lambda shard: shard.first_game)
    _check(shards)
    first_game, rows = shards[0].first_game, min(map(len, shards))
    layout = shards[0].head.layout
    fields = np.zeros((rows, layout.fields), np.uint64)
    records = []
    for shard in shards:
        # An extreme's word ends in its game's inverted index, so a later game is a subtraction.
        offset, own = shard.first_game - first_game, shard.fields[len(shard) - rows :]
        words = own[:, EXTREMES]
        fields[:, layout.sums] += own[:, layout.sums]
        fields[:, EXTREMES] = np.maximum(fields[:, EXTREMES], np.where(words, words - np.uint64(offset), 0))
        records.append([(word and word - offset, step) for word, step in shard.head.extremes])
    head = history_buffer.Head(
        shards[0].head.steps,
        [sum(totals) for totals in zip(*(shard.head.sums for shard in shards), strict=True)],
        [max(candidates, key=_rank) for candidates in zip(*records, strict=True)],
        overflows=tuple(map(sum, zip(*(shard.head.overflows for shard in shards), strict=True))),
        layout=layout,
        **{name: sum(getattr(shard.head, name) for shard in shards) for name in history_buffer.COUNTERS},
    )
    return Excerpt(fields, head, sum(shard.num_games for shard in shards), first_game)


def _rank(extreme: tuple[int, int]) -> tuple[int, ...]:
    """Ranks by score, then by the earliest step, and then by the lowest game."""
    word, step = extreme
    return word != 0, word >> 32, -step, word


def _check(shards: list[Excerpt]) -> None:
    if not shards:
        raise ValueError("there are no histories to merge")
    if len(steps := {shard.head.steps for shard in shards}) > 1:
        raise ValueError(f"the histories must be at one step, not at {min(steps):,} and {max(steps):,}")
    if len({shard.head.layout for shard in shards}) > 1:
        raise ValueError(
            "the histories must be of one game, but their kinds of score or their measures differ"
        )
    games = sum(shard.num_games for shard in shards)
    reach = max(shard.first_game + shard.num_games for shard in shards) - shards[0].first_game
    if max(games, reach) > abi.MAX_GAMES:
        raise ValueError(f"a history spans at most {abi.MAX_GAMES:,} games, not {max(games, reach):,}")
    for one, other in itertools.pairwise(shards):
        if (one.first_game, one.head) == (other.first_game, other.head) and one.totals.turns:
            raise ValueError("two histories are of the very same games: give each shard its own first_game")
