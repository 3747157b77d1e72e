"""All that a simulator needs to go on, in host memory, and the file that holds it."""

import dataclasses
import json
import zlib
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from vecsim import checks
from vecsim.arrays import Array
from vecsim.compiler import headers
from vecsim.engine.policy import Policy
from vecsim.history import ledger
from vecsim.history.rows import Excerpt
from vecsim.storage.archive import File, Format

FORMAT = Format("vecsim snapshot", 1, "a snapshot of vecsim")

Tree = dict[str, Any]  # of arrays, of what JSON can hold, and of further trees

_PLAIN_ARGUMENTS = (
    *("num_games", "options", "seat", "max_turns"),
    *("autoreset", "first_game", "history_rows", "keep_actions"),
)


@dataclasses.dataclass(frozen=True)
class Snapshot:
    arguments: dict[str, Any]  # of the Simulator: all but the seed, and where it runs
    rules: int  # the game's version
    arrays: dict[str, Array]
    history: Excerpt
    learned: dict[str, Array]  # the parameters of policies that `run` was given by name
    player: Tree | None  # names the policy whose Memory is `arrays["policy_memory"]`
    checkpoint: Tree | None = None  # what a command needs to resume


def write(path: File, snapshot: Snapshot) -> None:
    arguments, history = snapshot.arguments, snapshot.history
    tree = {
        "game": headers.label_of(arguments["game"]),
        "rules": snapshot.rules,
        **{name: arguments[name] for name in _PLAIN_ARGUMENTS},
        "opponent": (opponent := arguments["opponent"])
        and {
            "policy": headers.label_of(opponent.source),
            "options": opponent.options,
            "parameters": opponent.parameters,
        },
        "arrays": snapshot.arrays,
        "history": {**history.head._asdict(), "rows": history.fields},
        "learned": {
            str(number): {"policy": name, "parameters": parameters}
            for number, (name, parameters) in enumerate(snapshot.learned.items())
        },
        "player": snapshot.player,
        "checkpoint": snapshot.checkpoint,
    }
    arrays = dict(_arrays_in(tree))
    about = json.loads(json.dumps(tree, default=lambda _array: None))
    FORMAT.write(path, about | {"checksum": _checksum(about, arrays)}, arrays)


def read(path: File, game: headers.Source | None, opponent: headers.Source | None) -> Snapshot:
    """Only the caller can name a header: a file never does."""
    tree, arrays = FORMAT.read(path)
    with FORMAT.reporting_damage(path):
        if tree.pop("checksum") != _checksum(tree, arrays):
            raise ValueError("its checksum is wrong")
        for name, array in arrays.items():
            _insert(tree, name.split("/"), array)
        snapshot = _from_tree(tree)
    arguments = snapshot.arguments
    arguments["game"] = _source(path, "game", arguments["game"], game, headers.built_in(headers.GAMES))
    if (policy := arguments["opponent"]) is not None:
        policy.source = _source(path, "opponent", policy.source, opponent, headers.all_policies())
    elif opponent is not None:
        raise ValueError(f"{path} was saved with no opponent, and cannot be given one")
    return snapshot


def _from_tree(tree: Tree) -> Snapshot:
    arguments = {name: tree[name] for name in _PLAIN_ARGUMENTS}
    if opponent := tree["opponent"]:
        opponent = Policy(
            str(opponent["policy"]), parameters=opponent["parameters"], options=opponent["options"]
        )
    arrays = {name: np.asarray(array) for name, array in tree["arrays"].items()}
    if len(arrays["games"]) != arguments["num_games"]:  # before that many are allocated
        raise ValueError("its games are not as many as it says")
    head, rows = ledger.checked_head(tree["history"]), tree["history"]["rows"]
    checks.like("its history", rows, np.uint64, (min(head.steps, arguments["history_rows"]), ledger.FIELDS))
    return Snapshot(
        arguments | {"game": str(tree["game"]), "opponent": opponent or None},
        int(tree["rules"]),
        arrays,
        Excerpt(rows, head, arguments["num_games"], arguments["first_game"]),
        {str(named["policy"]): named["parameters"] for named in tree["learned"].values()},
        tree["player"],
        tree["checkpoint"],
    )


def _source(
    path: File, role: str, label: str, given: headers.Source | None, built_in: Collection[str]
) -> headers.Source:
    """A header of the user's may have been renamed since."""
    if given is None and label not in built_in:
        raise ValueError(f"{path} is for {label!r}, which is not built in; give that header as the {role}")
    if given is not None and given != label and (label in built_in or given in built_in):
        raise ValueError(f"{path} has the {role} {label}, not {given}")
    return label if given is None else given


def _arrays_in(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _arrays_in(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray):
            yield prefix + name, np.ascontiguousarray(value)


def _insert(tree: Tree, names: list[str], array: Array) -> None:
    for name in names[:-1]:
        tree = tree[name]
    tree[names[-1]] = array


def _checksum(about: Tree, arrays: dict[str, Array]) -> int:
    """The zip's own would not notice a file that some other program has changed and saved again."""
    checksum = zlib.crc32(json.dumps(about, sort_keys=True).encode())
    for _, array in sorted(arrays.items()):
        checksum = zlib.crc32(array, checksum)
    return checksum
