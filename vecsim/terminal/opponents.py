"""Those who play the other seats, and the search that gives hints."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim import lineups, packing
from vecsim.backends import devices
from vecsim.engine.build.lineup import Lineup
from vecsim.engine.players import host_players, peeking
from vecsim.engine.players.host_players import HostPlayer
from vecsim.engine.players.policy import Policy
from vecsim.spec import Spec
from vecsim.storage.snapshot import PolicyMemory
from vecsim.terminal.moves import Action
from vecsim.terminal.table import Table

Opponent = Callable[[list[int]], dict[int, Action]]  # chooses for those movers, and moves none


def search_for(table: Table) -> Policy | None:
    if not table.sim.spec.suits_mcts:
        return None
    search = Policy(peeking.built_in_search())
    search.header(table.sim.header)  # which refuses a game that seems to keep a secret
    return search


def seated(table: Table, given: Any) -> Opponent:
    """Takes None, a player, or a list of them, which sit as they would in a simulator."""
    count, name = table.sim.num_players, table.sim.spec.name
    if count == 1:
        if given is not None:
            raise ValueError(f"{name} has one player, so it takes no opponent")
        return lambda _: {}
    entries = given if lineups.is_list(given) else [_default(table) if given is None else given] * count
    Lineup(roles := tuple(lineups.roles(entries)), {}).check(name, count)
    first = 0 if len(roles) == count else table.seat + 1
    seats = {(first + place) % count: role for place, role in enumerate(roles)}
    if any(role is None and seat != table.seat for seat, role in seats.items()):
        raise ValueError(f"among the opponents, only your seat may be None, and that is {table.seat}")
    players: dict[str, Opponent] = {
        role: Compiled(table, player) if isinstance(player, Policy) else _Hosted(table, player)
        for role, player in lineups.by_role(entries).items()
    }

    def choose(movers: list[int]) -> dict[int, Action]:
        actions: dict[int, Action] = {}
        for role, player in players.items():
            actions |= player(own) if (own := [seat for seat in movers if seats[seat] == role]) else {}
        return actions

    return choose


def _default(table: Table) -> Policy:
    """A game that seems to keep a secret is refused by the search, whose message says what to declare."""
    try:
        return search_for(table) or Policy("random")
    except ValueError as refusal:
        if table.is_zero_sum:  # where a weak opponent would be a surprise
            raise
        warnings.warn(f"the other players move at random, since {refusal}", stacklevel=1)
        return Policy("random")


class Compiled:
    """A policy draws from the episode's key and turn, so asking it changes nothing that is to come."""

    def __init__(self, table: Table, policy: Policy) -> None:
        self._table, self._policy = table, policy
        buffers = table.sim.batch.players.runner(policy, "choose").buffers
        self._remembers = bool(buffers.memory.size) and buffers.facts.learns <= 0
        self._memories: dict[int, PolicyMemory | None] = {}  # after its move in the step of that number

    def __call__(self, players: list[int]) -> dict[int, Action]:
        sim = self._table.sim
        actions = _flat(sim.spec, self._rehearse() if self._remembers else sim.choose(self._policy))
        return {player: actions[player if sim.spec.views else 0] for player in players}

    def _rehearse(self) -> Any:
        """A policy keeps its Memory only of moves that it makes, so it makes one that is then taken back."""
        sim, now = self._table.sim, len(self._table.steps)
        self._memories = {step: memory for step, memory in self._memories.items() if step < now}
        before, players = sim.snapshot(), sim.batch.players
        players.last = self._memories.get(max(self._memories, default=-1))
        actions = sim.collect(1, self._policy)["actions"]
        self._memories[now] = copy.deepcopy(players.read()[1])
        sim.restore(before)
        return actions


class _Hosted:
    """A search, or a function of a batch of one game."""

    def __init__(self, table: Table, player: HostPlayer) -> None:
        self._table, self._player, sim = table, 0, table.sim
        self._first_asked: tuple[int, int] | None = (
            None  # the step and the seat, which an undo may bring back
        )
        question: dict[str, Any] = {
            "boards": lambda: sim.observe(self._player) if sim.spec.views else sim.boards,
            "legal": lambda: sim.legal[:, self._player] if sim.spec.views and sim.num_actions else sim.legal,
            "players": lambda: np.array([self._player], np.int8),
            "begun": lambda: np.array([self._first_asked == (len(table.steps), self._player)]),
            "active": lambda: np.array([True]),
        }
        self._choose = host_players.call_for(player, sim.batch, question)

    def __call__(self, players: list[int]) -> dict[int, Action]:
        return {player: self._action_of(player) for player in players}

    def _action_of(self, player: int) -> Action:
        self._player, sim = player, self._table.sim
        self._first_asked = self._first_asked or (len(self._table.steps), player)
        with sim.backend.arrays.without_gradients():
            return np.asarray(_flat(sim.spec, self._choose())[0])


def _flat(spec: Spec, actions: Any) -> Action:
    """Gives a new array with a row for each action."""
    space = spec.action
    if not space.parts:
        return np.array(devices.on_host(actions)).reshape(-1, *space.shape)
    parts = (
        devices.on_host(packing.at(actions, part.path, "actions")).reshape(-1, part.size)
        for part in space.parts
    )
    return np.hstack(list(parts)).astype(space.dtype)
