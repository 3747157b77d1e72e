"""A history in a file: as a part of a snapshot, or in a recorder's own."""

from typing import NamedTuple

import numpy as np

from vecsim import checks
from vecsim.history import buffer
from vecsim.history.rows import Excerpt
from vecsim.kernels import abi
from vecsim.storage import migrations
from vecsim.storage.archive import File, Format
from vecsim.storage.migrations import Tree

FORMAT = Format("vecsim recorder", "a file of vecsim's Recorder", migrations.RECORDER, has_checksum=True)


class Recorded(NamedTuple):
    """All that a recorder needs to go on."""

    history: Excerpt
    history_rows: int
    has_turns: bool


def as_tree(history: Excerpt) -> Tree:
    return {**history.head._asdict(), "layout": history.head.layout.words, "rows": history.fields}


def from_tree(tree: Tree, history_rows: int, num_games: int, first_game: int = 0) -> Excerpt:
    head, rows = buffer.checked_head(tree), tree["rows"]
    checks.like("its history", rows, np.uint64, (min(head.steps, history_rows), head.layout.fields))
    return Excerpt(rows, head, num_games, first_game)


def write(path: File, recorded: Recorded) -> None:
    history = recorded.history
    FORMAT.write(path, recorded._asdict() | {"history": as_tree(history), "num_games": history.num_games})


def read(path: File) -> Recorded:
    tree = FORMAT.read(path)
    with FORMAT.reporting_damage(path):
        rows = buffer.check_rows(tree["history_rows"])
        games = checks.whole_number("num_games", tree["num_games"], 0, abi.MAX_GAMES)
        return Recorded(from_tree(tree["history"], rows, games), rows, bool(tree["has_turns"]))
