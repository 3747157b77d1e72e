"""From each released version of a stored file to the next.

A migration describes files that users hold, so it is frozen: it imports nothing of vecsim, and never changes.
A new version appends one function to its chain, and a sample to tests/stored/.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]  # of arrays, of what JSON can hold, and of further trees
Migration = Callable[[Tree], Tree]


def snapshot_1_to_2(tree: Tree) -> Tree:
    """Names the words of a game, gathers the arguments, and adds `final_legal`, fingerprints and counters."""
    names = ("game", "num_games", "options", "seat", "max_turns")
    arguments = {
        name: tree.pop(name) for name in (*names, "autoreset", "first_game", "history_rows", "keep_actions")
    }
    arrays = tree["arrays"]
    actions = arrays["legal"].shape[1]
    slots = _split_version_1_words(arrays.pop("games"), actions, bool(tree["opponent"]))

    # Version 1 kept only that a game waits. Its flags, its mask and the limits tell why.
    terminated, truncated, waiting = 1, 2, slots.pop("waiting")[:, 0] == 1
    was_cut = arrays["truncated"] | ~arrays["legal"].all(axis=1) | (slots["stalls"][:, 0] >= 100)
    was_cut |= slots["turns"][:, 0] >= (arguments["max_turns"] or 2**31)
    ending = np.where(was_cut & ~arrays["terminated"], truncated, terminated) * waiting
    slots["ending"] = ending.astype(np.uint32)[:, None]
    slots["stalls"][waiting] = 0

    arrays |= {f"slot_{name}": words for name, words in slots.items()}
    arrays.setdefault("final_legal", arrays["legal"] | ~waiting[:, None])
    tree["history"] |= {"wrapped": 0, "non_finite": 0, "excluded": 0, "layout": [False, []]}
    return tree | {"arguments": arguments, "fingerprints": {}, "whole_arrays": {}}


def _split_version_1_words(games: Any, actions: int, has_opponent: bool) -> Tree:
    """| state ... | legal ... | score | turns | key, key | with an opponent: seat + 2 * early end | replies |

    The last word of `legal` is | 31 stalls 25 | 24 waiting | 23 actions 0 |.
    """
    if games.dtype != np.int32:
        raise ValueError(f"its games are {games.dtype}")
    widths = [(actions + 8 + 31) // 32, 1, 1, 2, int(has_opponent), int(has_opponent)]
    starts = games.shape[1] - np.cumsum(widths[::-1])[::-1]
    state, legal, score, turns, key, seat, replies = np.split(games.view(np.uint32).copy(), starts, axis=1)
    status = legal[:, -1:] >> 24
    legal[:, -1] &= 0xFFFFFF
    slots = {
        "state": state,
        "legal": legal[:, : (actions + 31) // 32],
        "score": score,
        "turns": turns,
        "key": key,
    }
    slots |= {"stalls": status >> 1, "waiting": status & 1}
    return slots | ({"seat": seat & 1, "early_end": seat >> 1, "replies": replies} if has_opponent else {})


def snapshot_2_to_3(tree: Tree) -> Tree:
    """Adds the history's counts of forfeits and overflows. Version 2 did not say whose score had wrapped."""
    history = tree["history"]
    wrapped, (_, measures) = history["wrapped"], history["layout"]
    of_measures = [wrapped if re.fullmatch(r"score_\d+", name) else 0 for name in measures]
    history |= {"forfeits": 0, "overflows": [wrapped, 0, *of_measures]}
    return tree


def snapshot_3_to_4(tree: Tree) -> Tree:
    """Version 3 knew Python by its translation, both in fingerprints and in the names of a state's members.

    Those fingerprints are dropped. The members are set apart, as only the game can tell their new names.
    """
    arrays, checkpoint = tree["arrays"], tree["checkpoint"]
    tree["arrays"] = {re.sub(r"^slot_state\.", "slot_member.", name): arrays[name] for name in arrays}
    labels = {"game": tree["arguments"]["game"], "opponent": tree["opponent"] and tree["opponent"]["policy"]}
    for role, label in labels.items():
        if label and label.endswith(" in Python"):
            tree["fingerprints"].pop(role, None)
    if checkpoint and checkpoint["settings"]["--policy"][0].endswith(" in Python"):
        checkpoint.pop("fingerprint", None)
    return tree


def weights_1_to_2(tree: Tree) -> Tree:
    """Adds the spaces that a network was trained for."""
    return tree | {"spaces": None}


SNAPSHOT: tuple[Migration, ...] = (snapshot_1_to_2, snapshot_2_to_3, snapshot_3_to_4)
RECORDER: tuple[Migration, ...] = ()
WEIGHTS: tuple[Migration, ...] = (weights_1_to_2,)
