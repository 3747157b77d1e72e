"""`choose` and `collect`, beside a twin that is stepped one move at a time."""

import numpy as np
import pytest
from helpers import (
    DIALS,
    DUEL,
    FORAGE,
    HEADERS,
    LANDER,
    LIMITS,
    MARKET,
    ROOT,
    assert_same,
    everything,
    host,
)
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator
from vecsim.backends.cpu import CpuBackend
from vecsim.engine.players import runners

pytestmark = pytest.mark.unoptimised

HABIT = ROOT / "tests" / "distributed" / "habit.h"
BEFORE, AFTER = ("boards", "legal", "players"), ("rewards", "terminated", "truncated")
GAMES = 71  # odd, so that a step's rows start anywhere; two full warps and a part of one

CASES = {
    "in turns": {"game": "connect_four", "max_turns": 20},
    "next step": {"game": DUEL, "autoreset": "next_step", "keep_actions": 3},
    "disabled": {"game": DUEL, "autoreset": "disabled"},
    "opponent": {"game": MARKET, "opponent": "random"},
    "simultaneous": {"game": FORAGE},
    "floats": {"game": LANDER, "autoreset": "next_step"},
    "several integers": {"game": DIALS},
    "planes": {"game": "tic_tac_toe", "observation": "planes", "dtype": "float16"},
    "large rows": {"game": LIMITS, "options": {"values": 1101, "choices": 1101}},
}


def twins(device, game=DUEL, games=GAMES, **keywords):
    return [Simulator(game, games, device=device, seed=5, **keywords) for _ in range(2)]


def on_host(data):
    return {name: host(array) for name, array in data.items()}


def stepped(sim, steps, choose):
    rows = []
    for _ in range(steps):
        row = {name: host(getattr(sim, name)) for name in BEFORE if getattr(sim, name) is not None}
        row["actions"] = host(choose())
        sim.step(row["actions"])
        rows.append(row | {name: host(getattr(sim, name)) for name in AFTER})
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def assert_same_data(data, expected):
    data = on_host(data)
    assert_same(data, expected)
    assert all(data[name].dtype == array.dtype for name, array in expected.items())


def habit(games=GAMES):
    """It writes its parameters as it chooses, and its Memory as it learns."""
    return Policy(HABIT, parameters=np.arange(games, dtype=np.float32)[:, None])


def lean(board, legal, weights, random):
    return int(board @ weights > random.normal())


@pytest.mark.parametrize("case", CASES)
def test_a_dataset_holds_what_a_twin_shows_step_by_step(case, device):
    sim, twin = twins(device, **CASES[case])
    for steps in (41, 3):
        data = sim.collect(steps)
        assert_same_data(data, stepped(twin, steps, twin.random_actions))
        assert_same(everything(sim), everything(twin))
    assert sim.history.totals.count >= GAMES
    if "keep_actions" in CASES[case]:
        assert_array_equal(host(sim.recent_actions()), host(twin.recent_actions()))


@pytest.fixture
def short_stints(monkeypatch):
    monkeypatch.setattr(runners, "_FIRST_STINT_MOVES", 7 * GAMES)
    monkeypatch.setattr(CpuBackend, "launch_steps", 16)


def test_a_dataset_goes_on_across_launches_and_stints(device, short_stints):
    sim, twin = twins(device)
    assert_same_data(sim.collect(400), stepped(twin, 400, twin.random_actions))
    assert_same(everything(sim), everything(twin))


def test_a_policy_in_python_plays_a_game_in_python(device):
    sim, twin = twins(device, "cartpole")
    policy = Policy(lean, parameters=[0.0, 1, 9, 3])
    assert_same_data(sim.collect(60, policy), stepped(twin, 60, lambda: twin.choose(policy)))
    assert_same(everything(sim), everything(twin))


def test_collecting_learns_and_remembers_as_running_does(device):
    (sim, twin), own, other = twins(device), habit(), habit()
    sim.run(7, own), sim.collect(20, own), sim.run(7, own)
    twin.run(34, other)
    assert_same(everything(sim), everything(twin))
    assert_array_equal(host(own.parameters), host(other.parameters))


@pytest.mark.parametrize("array", ["numpy", "torch"])
def test_the_arrays_are_of_the_simulators_library(array, device):
    pytest.importorskip(array)
    sim, twin = twins(device, array=array)
    assert type(sim.choose("random")) is type(sim.boards)
    assert_array_equal(host(sim.choose("random")), host(twin.random_actions()))
    data, _later = sim.collect(9), sim.collect(9)
    assert {type(each) for each in data.values()} == {type(sim.boards)}
    assert_same_data(data, stepped(twin, 9, twin.random_actions))
    assert tuple(sim.collect(0)["legal"].shape) == (0, GAMES, 3)


@pytest.mark.parametrize("array", [None, "numpy", "torch"])
def test_it_fills_the_callers_buffers(array, device, xp):
    library = pytest.importorskip(array) if array else xp
    sim, twin = twins(device, array=array)
    place = {"device": device} if array == "torch" else {}
    legal = library.zeros((20, GAMES, 3), dtype=sim.legal.dtype, **place)
    rewards = library.full((20, GAMES), 7, dtype=library.float32, **place)
    out = {"legal": legal[3:12], "rewards": rewards[3:12]}
    data = sim.collect(9, out=out)
    assert all(data[name] is out[name] for name in out)
    assert_same_data(data, stepped(twin, 9, twin.random_actions))
    assert_array_equal(np.delete(host(rewards), range(3, 12), axis=0), 7)
    assert not np.delete(host(legal), range(3, 12), axis=0).any()
    assert_same_data(sim.collect(9, out=data), stepped(twin, 9, twin.random_actions))

    for wrong, error, message in [
        ({"rewards": rewards}, ValueError, "must have shape"),
        ({"rewards": rewards[:18:2]}, ValueError, "contiguous"),
        ({"actions": rewards[:9]}, TypeError, "int32"),
        ({"scores": rewards[:9]}, ValueError, "a name in out"),
        (rewards, TypeError, "a dict"),
    ]:
        with pytest.raises(error, match=message):
            sim.collect(9, out=wrong)
    assert_same(everything(sim), everything(twin))


def test_a_function_as_the_opponent_fills_the_callers_buffers_too(device):
    sim, twin = twins(device, opponent=lambda boards, legal: boards[:, 0] * 0)
    data = {}
    for _ in range(2):
        data = sim.collect(9, out=data)
        assert_same_data(data, stepped(twin, 9, twin.random_actions))


def test_boards_in_bfloat16(device):
    torch = pytest.importorskip("torch")
    sim = Simulator(DUEL, GAMES, seed=5, device=device, array="torch", dtype="bfloat16")
    plain = twins(device)[0]
    data = {}
    for _ in range(2):
        data = sim.collect(9, out=data)
        assert data["boards"].dtype == torch.bfloat16
        assert_array_equal(host(data["boards"].float()), host(plain.collect(9)["boards"]))


def test_ctrl_c_leaves_the_games_between_two_steps(device, monkeypatch, short_stints):
    def interrupt():
        raise KeyboardInterrupt

    sim, twin = twins(device)
    with monkeypatch.context() as patch:
        patch.setattr(sim.backend, "wait", interrupt)
        with pytest.raises(KeyboardInterrupt):
            sim.collect(40)
    assert 0 < sim.history.totals.steps < 40
    twin.run(sim.history.totals.steps)
    assert_same(everything(sim), everything(twin))


@pytest.mark.parametrize(
    ("steps", "policy", "error", "message"),
    [
        (2**40, HABIT, MemoryError, "steps of 71 games need .* fewer steps"),
        (-1, "random", ValueError, "steps"),
        (2.5, "random", TypeError, "steps"),
        (1, lean, TypeError, "vecsim.Policy"),
    ],
)
def test_a_refusal_changes_nothing(steps, policy, error, message, device):
    (sim, twin), own, other = twins(device), habit(), habit()
    sim.run(8, own)
    with pytest.raises(error, match=message):
        sim.collect(steps, policy)
    sim.run(8, own), twin.run(16, other)
    assert_same(everything(sim), everything(twin))


def test_a_choice_is_what_the_policy_plays_next_and_changes_nothing(device):
    (sim, twin), own, other = twins(device), habit(), habit()
    for turn in range(30):
        before, weights = everything(sim), host(own.parameters)
        sim.choose(habit()), sim.choose("random")  # one of the same build, and another
        chosen = host(sim.choose(own))
        assert_same(everything(sim), before)
        assert_array_equal(host(own.parameters), weights)
        assert_array_equal(chosen, host(twin.collect(1, other)["actions"][0]))
        sim.run(1, own)
        if turn == 17:  # the policy then starts from a blank Memory
            sim.step(sim.random_actions()), twin.step(twin.random_actions())
    assert_same(everything(sim), everything(twin))


def test_a_choice_leaves_no_trace_in_the_memory(device):
    sim, twin = twins(device)
    for _ in range(9):
        sim.choose(HEADERS / "counter.h")
        sim.run(1, HEADERS / "counter.h")
    twin.run(9, HEADERS / "counter.h")
    assert_same(everything(sim), everything(twin))


def test_a_choice_goes_on_from_a_snapshots_memory(device, tmp_path):
    (sim, _), own = twins(device), habit()
    sim.run(7, own)
    sim.save(tmp_path / "saved.npz")
    loaded = vecsim.load(tmp_path / "saved.npz", game=DUEL, device=device)
    other = own.replace(parameters=host(own.parameters))
    assert_array_equal(host(loaded.choose(other)), host(sim.choose(own)))
    assert_same_data(loaded.collect(9, other), on_host(sim.collect(9, own)))


def test_an_expert_labels_the_positions_that_a_student_reaches(device):
    sim, expert = Simulator(DUEL, GAMES, device=device), Policy("mcts", options={"simulations": 2000})
    for _ in range(6):
        stones, labels = host(sim.boards)[:, 0], sim.choose(expert)
        sim.step(sim.random_actions())
        can_win = stones % 4 > 0  # by leaving a multiple of four
        assert_array_equal(host(labels)[can_win] + 1, stones[can_win] % 4)


def test_a_graph_captures_a_choice_and_a_step(cupy):
    sim, twin = twins("cuda")
    policy, stream = habit(), cupy.cuda.Stream()
    sim.choose(policy)
    sim.backend.wait()
    with stream:
        stream.begin_capture()
        sim.step(sim.choose(policy))
        graph = stream.end_capture()
        for _ in range(9):
            graph.launch(stream)
    stream.synchronize()
    stepped(twin, 9, lambda: twin.choose(policy))
    assert_same(everything(sim), everything(twin))


def test_a_fault_in_a_choice_is_raised_and_harms_no_game(device):
    def wild(board, legal, weights, random):
        return int(board[0])

    sim, twin = twins(device, array="numpy")
    with pytest.raises(ValueError, match="in game 0"):
        sim.choose(Policy(wild))
    assert_same_data(sim.collect(5), stepped(twin, 5, twin.random_actions))
