"""Replays one episode of a run from its record."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from vecsim import bars, checks, lineups
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.keywords import DeviceKeywords, SimulatorKeywords
from vecsim.engine.memory.parameters import ParameterValues, check_names
from vecsim.engine.players.host_players import as_player
from vecsim.engine.players.policy import Policy, as_policy
from vecsim.engine.simulator import Simulator
from vecsim.history.rows import Record
from vecsim.spec import Spec

_STINT = 2**16


class _RunKeywords(DeviceKeywords, total=False):
    autoreset: str


class Episode(NamedTuple):
    """One episode, in NumPy arrays that are yours to keep.

    Attributes:
        boards: (turns + 1, ...), in the game's own type, from the first board to the final one.
        actions: int32 or float32, (turns, ...).
        rewards: float32, (turns,), or with a reward for each player (turns, players).
        players: int8, (turns + 1,): who sees each board.

    Each entry has the shape of one game's row in the simulator. For a `Dict` or a `Tuple`, the boards or the
    actions are a dict or a tuple of such arrays.
    """

    boards: NDArray[Any]
    actions: NDArray[Any]
    rewards: NDArray[np.float32]
    players: NDArray[np.int8]


class StartedEpisode(Episode):
    """One that did not start from a reset."""

    position: dict[str, Any]  # as `set_positions` takes it


def replay(
    game: headers.Source,
    record: Record | tuple[float, int, int],
    seed: int = 0,
    policy: Policy | headers.Named = "random",
    **keywords: Unpack[_RunKeywords],
) -> Episode:
    """The episode that `history.best` or `history.worst` names, board by board.

    It plays that one game again from the start, so the run must have been unbroken: a frozen policy, and no
    change of parameters, `step` or `reset` in between. Give its seed, its policy, and its simulator's
    keywords that change play, with any `parameters` as the run had them, with the rows of all games. If the
    game does not end as recorded, you get an error. Against an opponent, the episode has the learner's turns
    alone.
    """
    sim, policy = rewound(game, record, seed, policy, **keywords)
    boards, actions, rewards, players = play_episode(sim, policy)
    return Episode(sim.spec.board.as_boards(boards), sim.spec.action.as_actions(actions), rewards, players)


def rewound(
    game: headers.Source,
    record: Record | tuple[float, int, int],
    seed: int = 0,
    policy: Policy | headers.Named = "random",
    **keywords: Unpack[_RunKeywords],
) -> tuple[Simulator, Policy]:
    """A lone game at the start of the episode that `replay` gives, and its policy."""
    if record is None:
        raise ValueError("there is no record to replay: no game had ended")
    score, index, step = record
    checks.whole_number("the record's step", step, 1)
    row = index - keywords.get("first_game", 0)
    game, policy = headers.find_game(game, keywords.pop("options", None)), as_policy(policy).of_rows(row)
    policy.header(game)  # a mistake shows now, and not after the game is compiled
    rivals = lineups.mapped(keywords.get("opponent"), as_player)
    keywords["opponent"] = lineups.mapped(
        rivals, lambda each: each.of_rows(row) if isinstance(each, Policy) else each
    )
    players = (policy, *lineups.by_role(keywords["opponent"]).values())
    weights = [player.parameters for player in players if isinstance(player, Policy)]
    # One game is fastest on a CPU, but parameters on a GPU are best left there.
    keywords.setdefault("device", devices.device_of(*weights).name)
    keywords["first_game"] = index
    keywords.setdefault("autoreset", "same_step")
    if parameters := keywords.get("parameters"):
        del keywords["parameters"]  # which of them have rows, only the compiled game can say
        keywords["parameters"] = _of_row(parameters, row, lone_game(game, **keywords).spec)
    sim = lone_game(game, seed=seed, **keywords)
    _skip(sim, step, policy)
    if not (sim.terminated[0] or sim.truncated[0]) or np.ravel(sim.final_scores)[0] != score:
        raise ValueError(
            f"game {index} does not end on step {step} with score {score}: the seed, policy or keywords "
            "differ from the run's, or that run was learning, stepped or reset"
        )
    # Again, now with a step between episodes: only then does the simulator show who sees the last board.
    totals, turns = sim.history.totals, int(sim.final_turns[0])
    pauses = totals.count + totals.excluded - 1 if keywords["autoreset"] == "same_step" else 0
    keywords["autoreset"] = "next_step"
    sim = lone_game(game, seed=seed, **keywords)
    _skip(sim, step - turns + pauses, policy)
    return sim, policy


def lone_game(game: headers.Source, **keywords: Unpack[SimulatorKeywords]) -> Simulator:
    """A simulator for `play_episode`."""
    keywords.setdefault("autoreset", "next_step")
    if not any(
        map(callable, lineups.by_role(keywords.get("opponent")).values())
    ):  # nobody else looks at the arrays
        keywords.update({"observation": "board", "dtype": None})
    keywords.update({"array": "numpy", "history_rows": 1, "keep_actions": 1})
    return Simulator(game, 1, **keywords)


def play_episode(
    sim: Simulator, policy: Policy | headers.Named, look: Callable[[], object] = tuple
) -> Episode:
    """Plays from where the game stands to the episode's end, and calls `look` at each board.

    The parts of a Dict or a Tuple stay packed.
    """
    look()
    boards, players = [sim.own_boards()[0]], [sim.players[0]]
    actions: list[NDArray[Any]] = []
    rewards: list[NDArray[np.float32]] = []
    policy = as_policy(policy)
    sim.run(0, policy)  # compiles, which is no part of the progress
    with bars.passing("playing", unit=" turns") as bar:
        while not actions or not (sim.terminated[0] or sim.truncated[0]):
            sim.run(1, policy)
            look()
            boards.append(sim.own_boards()[0])
            players.append(sim.players[0])
            actions.append(sim.recent_actions()[0, 0])
            rewards.append(sim.rewards[0].copy())
            bar.update()
    return Episode(np.array(boards), np.array(actions), np.array(rewards), np.array(players))


def _of_row(parameters: ParameterValues, row: int, spec: Spec) -> ParameterValues:
    """Keeps only that row of the parameters that have one for each game."""
    check_names(spec.name, tuple(ranks := {each.name: each.rank for each in spec.parameters}), parameters)
    own = {name: devices.on_host(values) for name, values in parameters.items()}
    for name, values in own.items():
        if values.ndim == ranks[name] + 1:
            if not 0 <= row < len(values):
                raise ValueError(f"parameter {name!r} has rows for {len(values):,} games, but no row {row:,}")
            own[name] = values[row]
    return own


def _skip(sim: Simulator, steps: int, policy: Policy | headers.Named) -> None:
    for done in bars.over(range(0, steps, _STINT), "replaying"):
        sim.run(min(_STINT, steps - done), policy)
