import copy
import pickle

import numpy as np
import pytest
from helpers import CATCH, LANDER, MARKET, assert_go_on_alike, assert_same, everything, host
from numpy.testing import assert_allclose, assert_array_equal

import vecsim
from vecsim import Policy, Simulator

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("general")]


@pytest.fixture(params=[None, "numpy", "torch"])
def array(request):
    if request.param == "torch":
        pytest.importorskip("torch")
    return request.param


def values(sim):
    return {name: host(value) for name, value in sim.parameters.items()}


def drift(sim):
    """The gravity and the wind that one step without the engine shows."""
    before = host(sim.boards)
    sim.step(np.zeros((sim.num_games, 2)))
    change = (host(sim.boards) - before) * 10
    return np.round([-change[:, 1], change[:, 2]], 3).astype(float).round(3).tolist()


def test_the_defaults_are_the_headers(device, array):
    sim = Simulator(MARKET, 3, device=device, array=array)
    assert {name: (value.dtype, value.tolist()) for name, value in values(sim).items()} == {
        "stalls": (np.uint8, 4),
        "doubled": (bool, False),
        "gains": (np.float32, [[0.5, 1, 4, 2], [0.25, 0, 3, 1]]),
    }
    assert {type(value) for value in sim.parameters.values()} == {type(sim.boards)}


def test_a_change_acts_on_the_next_step_and_compiles_nothing(device, array, monkeypatch):
    sim = Simulator(LANDER, 3, device=device, array=array, parameters={"heights": [50, 50]})
    monkeypatch.setattr(type(sim.backend), "program", lambda *_: pytest.fail("compiled"))
    assert drift(sim) == [[1.6] * 3, [0] * 3]
    gravity = sim.parameters["gravity"]
    gravity[...] = 3
    assert drift(sim) == [[3] * 3, [0.5] * 3]
    sim.parameters["gravity"] = 4
    assert (float(gravity), drift(sim)) == (4, [[4] * 3, [-0.5] * 3])
    sim.parameters.update({"gravity": [1, 2, 3], "winds": np.arange(1000)})
    assert drift(sim) == [[1, 2, 3], [3] * 3]
    sim.parameters["gravity"][1] = 7
    sim.parameters["winds"] = [[1, 2], [3, 4], [5, 6]]
    assert drift(sim) == [[1, 7, 3], [1, 3, 5]]
    sim.parameters["gravity"] *= 2
    assert drift(sim) == [[2, 14, 6], [2, 4, 6]]
    sim.parameters.update({"gravity": 5, "winds": [9]})
    assert drift(sim) == [[5] * 3, [9] * 3]
    assert sim.parameters["gravity"].shape == (3,)


def test_resets_restarts_and_run_read_each_games_row(device, array):
    sim = Simulator(LANDER, 70, device=device, array=array, max_turns=2)
    heights = np.arange(10.0, 80)
    sim.parameters["heights"] = np.column_stack([heights, heights])
    sim.reset()
    assert_array_equal(host(sim.boards)[:, 0], heights)
    sim.parameters["heights"][...] += 100
    sim.run(2)
    assert_array_equal(host(sim.boards)[:, 0], heights + 100)


def test_given_values_are_copied(device, xp):
    gravity = xp.ones(3, np.float32)
    sim = Simulator(LANDER, 3, device=device, parameters={"gravity": gravity})
    gravity[:] = 9
    assert drift(sim)[0] == [1] * 3


def test_a_table_that_shrinks_gives_its_nearest_row(device):
    sim = Simulator(MARKET, 2, device=device, parameters={"gains": np.arange(16).reshape(4, 4)})
    sim.run(2)
    sim.parameters.update({"gains": [[1, 2, 3, 4]], "doubled": [False, True]})
    sim.step([2, 2])
    assert host(sim.rewards).tolist() == [3, 6]
    assert host(sim.boards).tolist() == [[3, 1, 1]] * 2


def test_a_change_decides_what_is_legal_on_the_next_step(device):
    sim = Simulator(MARKET, 3, device=device)
    sim.parameters["stalls"] = [1, 2, 4]
    sim.step([1] * 3)
    assert (sim.history.totals.illegal, host(sim.rewards).tolist()) == (1, [-1, 1, 1])
    assert host(sim.legal).sum(axis=1).tolist() == [1, 2, 4]


def test_a_game_that_parameters_leave_no_action_is_safe_to_run(device):
    sim = Simulator(MARKET, 3, device=device, parameters={"stalls": 0})
    assert set(host(sim.random_actions())) <= set(range(4))
    sim.run(5)
    sim.run(5, Policy("mcts", options={"simulations": 200}))
    assert (sim.history.totals.count, sim.history.totals.illegal) == (30, 30)


@pytest.mark.parametrize("stalls", [2, 0])
def test_a_snapshot_opens_though_its_masks_are_older_than_its_parameters(stalls, device):
    sim = Simulator(MARKET, 40, device=device)
    sim.parameters["stalls"] = stalls
    assert_go_on_alike(sim, copy.deepcopy(sim))
    assert_go_on_alike(sim, copy.deepcopy(sim))


def test_they_travel_with_snapshots_and_pickles(device, array, tmp_path):
    rng = np.random.default_rng(0)
    for travel in ("file", "pickle"):
        sim = Simulator(LANDER, 40, device=device, array=array, parameters={"winds": rng.random((40, 5))})
        sim.run(10)
        sim.parameters["gravity"] = rng.uniform(1, 3, 40)
        sim.parameters["scale"][...] = 0.5
        if travel == "file":
            sim.save(tmp_path / "a.npz")
            other = vecsim.load(tmp_path / "a.npz", game=LANDER, device="cpu")
        else:
            other = pickle.loads(pickle.dumps(sim))
        assert values(other)["scale"] == 0.5
        assert_same(values(other), values(sim))
        assert_go_on_alike(sim, other)


def test_they_stay_with_their_rows_when_games_are_copied(device):
    sim = Simulator(LANDER, 3, device=device, parameters={"gravity": [1, 2, 3]})
    drift(sim)
    sim.copy_games(0)
    assert_allclose(host(sim.boards)[:, 1], -0.1)
    assert drift(sim)[0] == [1, 2, 3]


def test_a_replayed_graph_sees_every_change(cupy):
    eager, replayed = Simulator(LANDER, 1000, device="cuda"), Simulator(LANDER, 1000, device="cuda")
    changes = [{}, {"gravity": 3}, {"gravity": np.linspace(1, 4, 1000)}, {"winds": np.arange(77)}]
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        scale = replayed.parameters["scale"]
        with cupy.cuda.using_allocator(lambda size: pytest.fail("allocated")):
            stream.begin_capture()
            scale += 0.25
            replayed.step(replayed.random_actions())
            graph = stream.end_capture()
        for change in changes:
            eager.parameters.update(change)
            replayed.parameters.update(change)
            for _ in range(30):
                graph.launch()
                eager.parameters["scale"] += 0.25
                eager.run(1)
        assert_same(everything(replayed), everything(eager))


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        ({"stall": 1}, ValueError, "has no parameter 'stall'; its parameters: stalls, doubled, gains"),
        (
            {"stalls": [1, 2]},
            ValueError,
            r"'stalls' must have shape \(\), or \(3,\) with a row for each game",
        ),
        ({"stalls": 1.5}, TypeError, "'stalls' must be integers, not float64"),
        ({"stalls": 256}, ValueError, "'stalls' is uint8, so it must be from 0 to 255, not 256"),
        ({"stalls": [1, -1, 1]}, ValueError, "from 0 to 255, not -1"),
        ({"stalls": None}, TypeError, "'stalls'"),
        ({"stalls": "many"}, TypeError, "'stalls'"),
        ({"gains": [1, 2, 3, 4]}, ValueError, r"shape \(length, 4\), or \(3, length, 4\)"),
        ({"gains": np.zeros((0, 4))}, ValueError, "a table has from 1 to"),
        ({"gains": np.zeros((2, 5, 4))}, ValueError, r"not \(2, 5, 4\)"),
        ({"gains": np.zeros((2, 4), complex)}, TypeError, "must be numbers, not complex128"),
        ({"gains": [[1e39] * 4]}, ValueError, "'gains' is float32"),
        ({"gains": [[1, 2, 3, 4], [1]]}, (TypeError, ValueError), "'gains'"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(wrong, error, message, device):
    with pytest.raises(error, match=message):
        Simulator(MARKET, 3, device=device, parameters=wrong)
    sim = Simulator(MARKET, 3, device=device)
    before = values(sim)
    with pytest.raises(error, match=message):
        sim.parameters.update({"doubled": True} | wrong)
    assert_same(values(sim), before)


def test_wrong_names_and_containers():
    sim = Simulator(MARKET, 3, device="cpu")
    with pytest.raises(KeyError, match="has no parameter 'stall'"):
        sim.parameters["stall"]
    with pytest.raises(AttributeError):
        sim.parameters = {"stalls": 2}
    with pytest.raises(TypeError, match="parameters must be a dict"):
        Simulator(MARKET, 3, parameters=[2])
    with pytest.raises(ValueError, match="its parameters: none"):
        Simulator(CATCH, 3, parameters={"gravity": 2})
