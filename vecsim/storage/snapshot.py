"""A snapshot is all that a simulator needs to go on.

Beside the games, it holds the `Memory` of the policy that played last, and the weights of any policy that
`run` was given by name. Of the options of a game in Python it holds numbers and `None`, also within lists,
tuples and arrays, and `load` hands those to the class. An instance brings its own options, so none are saved
for it. Sokoban's `levels` need not be given again, since the table is a parameter.

A file that is cut off, altered, not a snapshot, from a newer vecsim, or from another `version` of the rules
raises a `ValueError` that says so.

The file is a compressed `.npz` without pickle, with arrays such as `arrays/boards` and `history/rows`.
`arrays/slot_state` holds each game's `State`, as words. A game in Python has an array of values for each
attribute instead, whatever width the compiled game keeps it in:

| The attribute | Its arrays, after `arrays/slot_state.` |
|---|---|
| a number or an array | `angle` or `bag.coins`, in the value's own type |
| a Python int | the same, as int64, or uint64 if a value needs that, or else as decimal strings |
| a tuple of different things | `move[0]`, `move[1]` and so on |
| one of some constants | `phase`, with names such as `b"Phase.NIGHT"` |
| sometimes `None`, or sometimes not set | also `last is not None`, or `last is set` |
| a number whose type changes in play | also `type of cash` |

Values are converted as they are loaded, so a file with float32 goes on in doubles unless the game sets
`float_type`.

The entry `about` is JSON. It holds the history's totals, a fingerprint of each game or policy of your own, a
CRC-32 of everything, and these keys:

| Key | Value |
|---|---|
| `format` | `"vecsim snapshot"` |
| `version` | 4. Files of versions 1 to 3 open too, and every later release will open all four |
| `arguments` | the game, its options, and the simulator's other arguments |
| `rules` | the game's `version` |
"""

import contextlib
import dataclasses
import os
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import lineups
from vecsim.compiler import headers
from vecsim.game import Game
from vecsim.history.rows import Excerpt
from vecsim.storage import histories, migrations
from vecsim.storage import options as stored_options
from vecsim.storage.archive import File, Format
from vecsim.storage.migrations import Tree as Tree

FORMAT = Format("vecsim snapshot", "a snapshot of vecsim", migrations.SNAPSHOT, has_checksum=True)

# The Simulator's arguments that a file may give. One that it lacks takes its default.
_ARGUMENTS = (
    *("game", "num_games", "options", "seat", "max_turns"),
    *("autoreset", "first_game", "history_rows", "keep_actions", "observation", "dtype"),
)

PARAMETER, SLOT = "parameter_", "slot_"  # before their names, among the arrays
ON_HOST = "a function or a search"  # the label of such an opponent


class SavedPolicy(NamedTuple):
    source: headers.PolicySource
    options: headers.Options
    parameters: NDArray[Any] | None
    player: Any = None  # if the source is ON_HOST; no file holds it


class PolicyMemory(NamedTuple):
    """A policy's Memory of each game, until that policy plays on."""

    player: Tree  # its label and options
    memory: NDArray[Any]


@dataclasses.dataclass(frozen=True)
class Snapshot:
    arguments: dict[str, Any]  # of the Simulator: all but the opponent, the seed, and where it runs
    opponent: SavedPolicy | list[SavedPolicy | None] | None
    rules: int  # the game's version
    fingerprints: dict[str, str | None]  # of the game and any opponent; an older file may lack them
    arrays: dict[str, NDArray[Any]]  # each has a row per game
    whole_arrays: dict[str, NDArray[Any]]  # of the batch as a whole
    history: Excerpt
    learned: dict[str, NDArray[Any]]  # the parameters of policies that `run` was given by name
    player: Tree | None  # names the policy whose Memory is `arrays["policy_memory"]`
    checkpoint: Tree | None = None  # what a command needs to resume

    @property
    def parameters(self) -> dict[str, NDArray[Any]]:
        """The game's."""
        arrays = self.arrays | self.whole_arrays
        return {name.removeprefix(PARAMETER): arrays[name] for name in arrays if name.startswith(PARAMETER)}

    @property
    def slots(self) -> dict[str, NDArray[Any]]:
        """The games' own words, and their states."""
        return {name.removeprefix(SLOT): self.arrays[name] for name in self.arrays if name.startswith(SLOT)}

    def fitting(self, game: headers.Header) -> headers.Header:
        """Gives the game, translated again if these states lie outside its ranges."""
        with reporting_mismatch(game):
            return game.holding(self.slots, len(self.slots["turns"]))

    @property
    def policy_memory(self) -> PolicyMemory | None:
        return PolicyMemory(self.player, self.arrays["policy_memory"]) if self.player else None


@contextlib.contextmanager
def reporting_mismatch(game: headers.Header) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the snapshot is damaged, or is not of this {game.name} ({error})") from None


def write(path: File, snapshot: Snapshot) -> None:
    game, history = snapshot.arguments["game"], snapshot.history
    tree = vars(snapshot) | {
        "arguments": snapshot.arguments | {"game": game.label, "options": stored_options.stored(game)},
        "opponent": snapshot.opponent and _opponent_tree(snapshot.opponent),
        "arrays": {name: _without_objects(array) for name, array in snapshot.arrays.items()},
        "history": histories.as_tree(history),
        "learned": {
            str(number): {"policy": name, "parameters": parameters}
            for number, (name, parameters) in enumerate(snapshot.learned.items())
        },
    }
    FORMAT.write(path, tree)


def read(
    path: File,
    game: headers.Source | None,
    opponent: Any,
    options: headers.Options | None = None,
) -> Snapshot:
    """Only the caller can name code or a path: a file never does."""
    tree = FORMAT.read(path)
    with FORMAT.reporting_damage(path):
        snapshot = _from_tree(tree)
    arguments, saved = snapshot.arguments, snapshot.opponent
    arguments["game"] = _source(path, "game", arguments["game"], game, headers.all_games())
    if headers.is_python_game(arguments["game"]):
        arguments |= {"game": _python_game(path, snapshot, options or {}), "options": {}}
    elif options:
        raise ValueError(f"{path} holds all the options of a header, and cannot be given others")
    else:
        header = headers.find_game(arguments["game"])
        arguments["options"] = _compiled_in(header, arguments["options"])
        arguments["game"] = headers.find_game(header, arguments["options"])
    if saved is None and opponent is not None:
        raise ValueError(f"{path} was saved with no opponent, and cannot be given one")
    given, roles = {lineups.ROLE: opponent}, lineups.roles(saved) if isinstance(saved, list) else []
    if opponent is not None and len(roles) != (len(opponent) if lineups.is_list(opponent) else 0):
        form = f"a list of {len(roles)} opponents" if roles else "one opponent, not a list"
        raise ValueError(f"{path} was saved with {form}; give the same form again")
    if roles and opponent is not None:
        given = {role: opponent[roles.index(role)] for role in roles if role}
    found = {
        role: _found(path, role, policy, given.get(role), arguments["game"])
        for role, policy in lineups.by_role(saved).items()
    }
    return dataclasses.replace(snapshot, opponent=lineups.with_players(saved, found))


def _found(path: File, role: str, policy: SavedPolicy, given: Any, game: headers.Header) -> SavedPolicy:
    """Gives an opponent its code again."""
    if policy.source == ON_HOST:
        return policy._replace(player=given)
    source = _source(path, role, str(policy.source), given, headers.all_policies())
    if headers.is_path(source):
        policy = policy._replace(options=_compiled_in(headers.find_policy(source, game), policy.options))
    return policy._replace(source=source)


def _opponent_tree(opponent: SavedPolicy | list[SavedPolicy | None]) -> Tree:
    if isinstance(opponent, list):
        players = {role: _opponent_tree(each) for role, each in lineups.by_role(opponent).items()}
        return {"roles": lineups.roles(opponent), "players": players}
    label = headers.label_of(opponent.source)
    return {"policy": label, "options": opponent.options, "parameters": opponent.parameters}


def _opponent_of(tree: Tree) -> Any:
    if "roles" in tree:
        players = {role: _opponent_of(each) for role, each in tree["players"].items()}
        return [role and players[role] for role in tree["roles"]]
    return SavedPolicy(tree["policy"], dict(tree["options"]), tree["parameters"])


def _without_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Python's ints may pass int64. If some are negative too, they are stored as their decimal digits."""
    return array.astype(str if array.min() < 0 else np.uint64) if array.dtype == object else array


def _with_objects(array: NDArray[Any]) -> NDArray[Any]:
    return np.vectorize(int, [object])(array) if array.dtype.kind == "U" else array


def _compiled_in(header: headers.Header, stored: headers.Options) -> headers.Options:
    """A file of version 1 also lists the options that an #if leaves out."""
    return {name: value for name, value in stored.items() if name not in header.left_out}


def _from_tree(tree: Tree) -> Snapshot:
    arguments = {name: value for name, value in tree["arguments"].items() if name in _ARGUMENTS}
    arguments["game"] = str(arguments["game"])
    arrays = {name: _with_objects(np.asarray(array)) for name, array in tree["arrays"].items()}
    if {len(array) for array in arrays.values()} != {
        arguments["num_games"]
    }:  # before that many are allocated
        raise ValueError("its games are not as many as it says")
    history = histories.from_tree(
        tree["history"], arguments["history_rows"], arguments["num_games"], arguments["first_game"]
    )
    return Snapshot(
        arguments=arguments,
        opponent=tree["opponent"] and _opponent_of(tree["opponent"]),
        rules=int(tree["rules"]),
        fingerprints=dict(tree["fingerprints"]),
        arrays=arrays,
        whole_arrays=dict(tree["whole_arrays"]),
        history=history,
        learned={str(named["policy"]): named["parameters"] for named in tree["learned"].values()},
        player=tree["player"],
        checkpoint=tree["checkpoint"],
    )


def _python_game(path: File, saved: Snapshot, given: headers.Options) -> headers.Header:
    source = saved.arguments["game"]
    if isinstance(source, Game | gymnasium.Env | headers.Header):  # it has its options
        return headers.find_game(source, given)
    with FORMAT.reporting_damage(path):
        options = stored_options.restored(saved.arguments["options"]) | dict(given)
    for name, value in options.items():
        if not isinstance(value, stored_options.Missing):
            continue
        # A built-in game's option that names a file is also the parameter that holds what was read.
        if headers.label_of(source) not in headers.python_games() or name not in saved.parameters:
            raise ValueError(
                f"{path} was saved with the option {name}={value.description}, and a file holds only "
                f"numbers; give it again, as in options={{{name!r}: ...}}"
            )
        options[name] = saved.parameters[name][0 if PARAMETER + name in saved.arrays else ...]
    return headers.find_game(source, options)


def _source(path: File, role: str, label: str, given: Any, built_in: Collection[str]) -> Any:
    """The user's own may have been renamed since."""
    if given is None and label not in built_in:
        raise ValueError(
            f"{path} is for {label!r}, which is not built in; "
            f"give that {headers.code_for(label)} as the {role}"
        )
    if given is None:
        return label
    name = given if isinstance(given, str | os.PathLike) else headers.label_of(given)
    if isinstance(given, Game) and headers.label_of(type(given)) == label:
        return given
    if name != label and (label in built_in or name in built_in):
        raise ValueError(f"{path} has the {role} {label}, not {name}")
    return given
