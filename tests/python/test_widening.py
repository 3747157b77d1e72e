"""Values that the rules never reach by themselves widen the state, and the user notices nothing.

Each game is compared with one that was wide from its start, or with plain Python.
"""

import copy

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import assert_same, everything, host, slow

import vecsim
from vecsim import Policy, Simulator

pytestmark = pytest.mark.unoptimised

LARGE, LARGEST, LEAST = 10**12, 2**64 - 1, -(2**63)
GAMES, PRIZE, TOP_GEAR = 40, 1, type("Gear", (), {})()


class Dial(vecsim.Game):
    """Left to itself, `x` stays from 0 to 9."""

    parameters = ("pace",)

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,), np.int32), Discrete(3)
        self.max_turns, self.pace, self.x = 12, np.int32(1), 0

    def reset(self, random):
        self.x = int(random.integers(10))

    def step(self, action, random):
        if self.x == 77:
            raise LookupError("stuck")
        if action == 2:
            self.x = (self.x % 7 + int(random.integers(3))) % 10
        return self.x % 11 * self.pace * PRIZE, False

    def observe(self):
        return [self.x % 10]


class Duel(Dial):
    players, hidden = 2, False

    def __init__(self):
        super().__init__()
        self.turn = 0

    def reset(self, random):
        self.x, self.turn = int(random.integers(10)), 0

    def mover(self):
        return self.turn

    def step(self, action, random):
        self.turn = 1 - self.turn
        return super().step(action, random)

    def observe(self, player):
        return [self.x % 10]


def wide(game):
    sim = Simulator(game, 1, device="cpu")
    sim.set_positions({"x": [LARGE]})
    return sim.header


def xs(sim):
    return sim.positions()["x"].tolist()


def assert_alike(one, other):
    assert xs(one) == xs(other)
    assert_same(everything(one), everything(other))


def by_weights(board, legal, weights, random):
    return int(weights[0]) if board[0] < 5 else random.integers(3)


def test_a_position_may_be_any_stored_int(device, tmp_path):
    sim = Simulator(Dial, 3, device=device)
    rewards, pace, sizes = sim.rewards, sim.parameters["pace"], [sim.batch.games.state_words]
    for values in ([LARGE, 3, 10], [LARGEST, 0, 2**63], [LEAST, LARGEST, -1]):
        sim.set_positions({"x": values})
        pace[...] = 2
        sim.step([0, 1, 0])
        assert xs(sim) == [game.x for game in sim.instances(range(3))] == values
        assert host(rewards).tolist() == [value % 11 * 2 for value in values]
        sim.save(tmp_path / "a.npz")
        assert_alike(vecsim.load(tmp_path / "a.npz", game=Dial, device=device), sim)
        sizes.append(sim.batch.games.state_words)
    assert sizes[0] < sizes[1]
    for value in (LARGEST + 1, LEAST - 1):
        with pytest.raises(ValueError, match="'x' must be from"):
            sim.set_positions({"x": [value]}, rows=0)
    assert_alike(copy.deepcopy(sim), sim)
    sim.set_positions({"x": [77]}, rows=1)
    with pytest.raises(LookupError, match="stuck, in game 1"):
        sim.step([0, 0, 0]) or sim.positions()  # a GPU raises at the next wait


def test_all_else_goes_on(device):
    one, other = (
        Simulator(game, GAMES, device=device, keep_actions=5, parameters={"pace": np.arange(GAMES)})
        for game in (Dial, wide(Dial))
    )
    for sim in (one, other):
        policy = Policy(by_weights, parameters=[1.0])
        sim.run(17, policy)
        sim.copy_games([0], [1])
        sim.set_positions({"x": [LARGE]}, rows=3)
        sim.copy_games([3], [4])
        sim.run(3, policy)
        sim.step(sim.random_actions())
        sim.reset(mask=np.arange(GAMES) == 9)
    assert_alike(one, other)
    assert np.array_equal(host(one.recent_actions()), host(other.recent_actions()))


@pytest.mark.parametrize("kind", ["policy", slow("function"), "search"])
def test_opponents_and_searches_go_on(kind, device):
    def network(boards, legal):
        return legal * np.float32(0), boards[:, 0].astype(np.float32)

    found = []
    for game in (Duel, wide(Duel)):
        model = Simulator(game, GAMES, device=device)
        search = vecsim.Search(model, network, simulations=4)
        opponents = {
            "policy": Policy(by_weights, parameters=[1.0]),
            "function": lambda boards, _: boards[:, 0] % 3,
        }
        sim = Simulator(game, GAMES, device=device, opponent=opponents.get(kind, search))
        for _ in range(2):
            for _ in range(3):
                sim.step(sim.random_actions())
            sim.set_positions({"x": LARGE - np.arange(9)}, rows=np.arange(9))
        found.append(sim)
    assert_alike(*found)


def test_a_search_follows_its_simulator(device):
    values = []
    for game in (Duel, wide(Duel)):
        sim = Simulator(game, GAMES, device=device)
        search = vecsim.Search(sim, lambda boards, legal: (legal * 0.0, boards[:, 0] * 0.0), simulations=4)
        held = search.run().values
        sim.set_positions({"x": LARGE - np.arange(GAMES)})
        search.run()
        values.append(host(held).tolist())
    assert values[0] == values[1]


def test_games_are_copied_between_any_widths(device):
    found = []
    for games in ((Dial, wide(Dial)), (wide(Dial),) * 2):
        narrow, broad = (Simulator(game, GAMES, device=device, seed=seed) for seed, game in enumerate(games))
        broad.set_positions({"x": [LARGE - 5]}, rows=2)
        narrow.step([1] * GAMES)
        broad.copy_games([7, 8], [0, 1], source=narrow)
        narrow.copy_games(5, [3, 4], source=broad)
        assert narrow.batch.games.state_words < broad.batch.games.state_words or games[0] is not Dial
        narrow.copy_games([2, 0], [10, 11], source=broad)
        for sim in (narrow, broad):
            sim.step([1] * GAMES)
            found.append(sim)
    assert xs(found[0])[10] == LARGE - 5
    assert_alike(found[0], found[2])
    assert_alike(found[1], found[3])


def test_an_environment_goes_on(device):
    envs = vecsim.envs.VectorEnv(Dial, 2, device=device, array="numpy")
    envs.reset(seed=0)
    envs.simulator.set_positions({"x": [LARGE + 4, 3]})
    boards, rewards, *_ = envs.step(np.zeros(2, int))
    assert (boards.tolist(), rewards.tolist()) == ([[4], [3]], [(LARGE + 4) % 11, 3])


def test_the_callers_objects_are_left_to_the_caller():
    """The game is translated again from a copy, in which a global object is still that object."""

    class Geared(Dial):
        def __init__(self, prizes):
            super().__init__()
            self.prizes, self.gear = prizes, TOP_GEAR

        def step(self, action, random):
            return self.prizes[action] * (1 + (self.gear is TOP_GEAR)) + self.x % 7, False

    for make in (
        lambda given: {"game": Geared(given)},
        lambda given: {"game": Geared, "options": {"prizes": given}},
    ):
        sim = Simulator(**make(prizes := [10, 20, 30]), num_games=1, device="cpu")
        prizes.reverse()
        sim.set_positions({"x": [LARGE]})
        sim.step([0])
        assert sim.rewards[0] == 20 + LARGE % 7


def test_a_game_is_not_changed_on_the_way(monkeypatch):
    class Own(Dial):
        pass

    sim = Simulator(Own, 2, device="cpu")
    before = xs(sim)
    monkeypatch.setitem(globals(), "PRIZE", 5)
    with pytest.raises(RuntimeError, match=r"a global .* has changed"):
        sim.set_positions({"x": [LARGE, 0]})
    sim.step([0, 0])
    assert sim.rewards.tolist() == xs(sim) == before


def test_it_is_refused_once_a_graph_holds_the_kernels(cupy):
    sim, source = (Simulator(Dial, GAMES, device="cuda") for _ in range(2))
    actions = cupy.zeros(GAMES, np.int32)
    sim.copy_games(0, 0, source=source)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        sim.copy_games(0, 0, source=source)
        sim.step(actions)
        graph = stream.end_capture()
        for each in (sim, source):
            with pytest.raises(RuntimeError, match="a CUDA graph holds its kernels"):
                each.set_positions({"x": [LARGE]}, rows=0)
        sim.set_positions({"x": [4]}, rows=1)
        graph.launch(stream)
        assert host(sim.rewards)[1] == 4
