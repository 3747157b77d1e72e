import pickle

import numpy as np
import pytest
from helpers import CARTPOLE, FORAGE, LANDER, assert_same, everything, host
from mazes import Maze, tables
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Search, Simulator, stats

pytestmark = pytest.mark.unoptimised
METHODS = ["gumbel", "puct"]
DOORS, SIMULATIONS = 40, 24


def maze(games, **keywords):
    return Simulator(Maze(DOORS), games, parameters=tables(DOORS, 2, False), **keywords)


def on_the_host(boards, legal):
    """Its numbers are exact in every float type."""
    rooms = host(boards)
    return (rooms * np.arange(DOORS) % 16 / 4).astype(np.float32), (rooms[:, 0] % 9 / 8 - 0.5).astype(
        np.float32
    )


def searched(sim, network=on_the_host, **keywords):
    found = Search(sim, network, simulations=SIMULATIONS, **keywords).run()
    return {name: host(array) for name, array in found._asdict().items()}


@pytest.mark.parametrize("method", METHODS)
def test_the_bits_are_the_same_on_any_device_and_in_any_batch(device, method):
    whole = searched(maze(300, device="cpu", threads=1), method=method)
    assert_same(searched(maze(300, device=device, array="numpy"), method=method), whole)
    part = searched(maze(77, device=device, first_game=100), method=method)
    assert_same(part, {name: array[100:177] for name, array in whole.items()})
    assert (searched(maze(300, device=device), method=method, seed=1)["visits"] != whole["visits"]).any()


def test_answers_are_read_in_any_float_type_and_layout(device):
    torch = pytest.importorskip("torch")
    expected, sim = searched(maze(50, device="cpu")), maze(50, device=device, array="torch")
    weight = torch.ones((), device=device, requires_grad=True)
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):

        def network(boards, legal, dtype=dtype):
            joined = torch.tensor(np.column_stack(on_the_host(boards, legal)), device=device)
            joined = (joined * weight).to(dtype).T.contiguous().T
            assert not joined.requires_grad
            return joined[:, :-1], joined[:, -1:]

        assert_same(searched(sim, network), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3e38])
def test_no_answer_leads_to_an_illegal_move(device, method, bad):
    sim, rng = maze(400, device=device), np.random.default_rng(0)
    share = np.linspace(0, 1.2, 400).round(1)

    def network(boards, legal):
        logits, values = on_the_host(boards, legal)
        logits[~host(legal)] = np.nan  # these never matter
        logits[rng.random(logits.shape) < share[:, None]], values[rng.random(400) < share] = bad, bad
        return logits, values

    found, legal = searched(sim, network, method=method), host(sim.legal)
    assert legal[np.arange(400), found["actions"]].all()
    assert not found["policy"][~legal].any()
    assert_allclose(found["policy"].sum(1), 1, atol=1e-5)
    assert (found["visits"] * legal).sum(1).tolist() == [SIMULATIONS] * 400
    assert np.isfinite(found["values"][share == 0]).all()
    assert (np.isnan(found["values"][share >= 1]) == np.isnan(bad)).all()


def in_one_room(games, device):
    sim = maze(games, device=device)
    is_open = host(sim.parameters["is_open"])
    sim.parameters["pays"] = np.zeros(is_open.shape)
    sim.set_positions({"room": np.full(games, room := (is_open.sum(1) == 4).argmax())})
    return sim, is_open[room]


def test_gumbel_noise_draws_legal_moves_from_the_prior(device):
    sim, is_open = in_one_room(4000, device)
    logits = np.tile(np.arange(DOORS) / 16, (4000, 1))
    actions = searched(sim, lambda *_: (logits, np.zeros(4000)))["actions"]
    prior = np.exp(logits[0]) * is_open
    assert_allclose(np.bincount(actions, minlength=DOORS) / 4000, prior / prior.sum(), atol=0.03)


def test_dirichlet_noise_falls_on_legal_moves_only(device):
    """With nothing but noise to go by, visits follow it."""
    sim, is_open = in_one_room(4000, device)
    found = searched(sim, lambda *_: (np.zeros((4000, DOORS)), np.zeros(4000)), method="puct", noise=4)
    shares, expected = found["policy"][:, is_open], np.random.default_rng(0).dirichlet([0.3] * 4, 4000)
    assert_allclose(np.sort(shares).mean(0), np.sort(expected).mean(0), atol=0.05)
    assert_allclose(shares.mean(0), 0.25, atol=0.02)


def test_a_graph_replays_a_search_and_a_step(cupy):
    torch = pytest.importorskip("torch")
    rooms = np.arange(256)[:, None]
    logits, values = (torch.tensor(table, device="cuda") for table in on_the_host(rooms, None))
    sim, twin = maze(500, device="cuda", array="torch"), maze(500, device="cpu")
    search = Search(
        sim, lambda boards, _: (logits[boards[:, 0]], values[boards[:, 0]]), simulations=SIMULATIONS
    )
    search.run()
    used = cupy.get_default_memory_pool().used_bytes()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        sim.step(search.run().actions)
    assert cupy.get_default_memory_pool().used_bytes() <= used
    for _ in range(5):
        graph.replay()
        twin.step(searched(twin)["actions"])
    assert_array_equal(host(sim.boards), twin.boards)


def test_a_pickle_searches_alike(device):
    search = Search(maze(20, device=device), on_the_host, simulations=SIMULATIONS)
    assert_array_equal(host(pickle.loads(pickle.dumps(search)).run().policy), host(search.run().policy))


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (np.zeros((8, DOORS)), TypeError, r"a pair, \(logits, values\)"),
        ((np.zeros((8, 3)), np.zeros(8)), ValueError, r"logits must have shape \(8, 40\), not \(8, 3\)"),
        ((np.zeros((8, DOORS)), np.zeros(7)), ValueError, r"values must have shape \(8,\), not \(7,\)"),
        ((np.zeros((8, DOORS)), np.zeros(8, int)), TypeError, "values must be floats"),
    ],
)
def test_a_wrong_answer_raises_and_harms_no_later_search(device, answer, error, message):
    sim, answers = maze(8, device=device), [answer, None, None]
    search = Search(
        sim,
        lambda *asked: on_the_host(*asked) if not answers or answers.pop() is None else answer,
        simulations=SIMULATIONS,
    )
    with pytest.raises(error, match=message):
        search.run()
    assert_array_equal(host(search.run().visits), searched(sim)["visits"])


@pytest.mark.parametrize(
    ("game", "message"),
    [("kuhn_poker", "hidden information"), (LANDER, "Discrete actions"), (FORAGE, "who move at once")],
)
def test_other_kinds_of_game_are_refused(game, message):
    with pytest.raises(ValueError, match=message):
        Search(Simulator(game, 1, device="cpu"), on_the_host, simulations=1)


@pytest.mark.parametrize(
    "keywords", [{"simulations": 0}, {"method": "uct"}, {"noise": -1}, {"discount": 2}, {"considered": 0}]
)
def test_wrong_settings_are_named(keywords):
    with pytest.raises(ValueError, match=f"{min(keywords)} must"):
        Search(maze(1, device="cpu"), on_the_host, **{"simulations": 1} | keywords)


def test_a_search_is_no_kernel_policy():
    sim = maze(1, device="cpu")
    with pytest.raises(TypeError, match=r"call `sim.step\(search.run"):
        sim.run(1, Search(sim, on_the_host, simulations=SIMULATIONS))


def test_trees_that_cannot_fit_are_refused_before_anything_is_allocated(device, monkeypatch):
    sim = maze(100_000, device=device)
    monkeypatch.setattr(sim.backend, "zeros", None)
    with pytest.raises(MemoryError, match="the trees of 100,000 games with 65,000 simulations"):
        Search(sim, on_the_host, simulations=65_000)


def test_as_an_opponent_it_keeps_its_own_library_and_form(device):
    torch = pytest.importorskip("torch")
    seen = set()

    def network(boards, legal):
        seen.add((boards.dtype, boards.shape))
        return legal.float(), boards.flatten(1).sum(1) / 9

    model = Simulator("tic_tac_toe", 1, device=device, array="torch", observation="planes", dtype="float32")
    search = Search(model, network, simulations=9)
    sim = Simulator("tic_tac_toe", 300, device=device, array="numpy", opponent=search)
    sim.run(10)
    assert seen == {(torch.float32, (300, 2, 3, 3))}
    assert sim.history.totals.mean < -0.3
    with pytest.raises(ValueError, match=r"made for tic_tac_toe .* cannot play connect_four"):
        Simulator("connect_four", 1, device=device, opponent=search)


@pytest.mark.parametrize(
    "move",
    [
        lambda sim: sim.step(sim.random_actions()),
        lambda sim: sim.run(1),
        lambda sim: sim.collect(1),
        lambda sim: sim.reset(seed=1),
        lambda sim: sim.copy_games(0),
        lambda sim: sim.set_positions(sim.positions()),
    ],
    ids=["step", "run", "collect", "reset", "copy_games", "set_positions"],
)
def test_the_network_cannot_move_the_games(device, move):
    sim, twin = maze(8, device=device), maze(8, device=device)
    for each in (sim, twin):
        each.step(each.random_actions())

    def network(boards, legal):
        move(sim)
        return on_the_host(boards, legal)

    with pytest.raises(RuntimeError, match="must not move the games"):
        searched(sim, network)
    for each in (sim, twin):
        each.step(each.random_actions())
    assert_same(everything(sim), everything(twin))


@pytest.mark.unoptimised
def test_an_evaluation_takes_the_parameters_of_a_searchs_simulator():
    def search_with(parameters):
        sim = Simulator(CARTPOLE, 4, device="cpu", parameters=parameters)
        return Search(sim, lambda boards, legal: (np.zeros(legal.shape), np.zeros(len(legal))), simulations=2)

    def scores(search, episodes=4, **keywords):
        return stats.evaluate(CARTPOLE, search, episodes, quiet=True, **keywords).scores.tolist()

    plain, heavy = search_with({}), {"gravity": 500, "length": [0.5, 1, 2, 3]}
    assert scores(search_with(heavy)) == scores(plain, parameters=heavy) != scores(plain)
    assert scores(search_with(heavy), parameters={"gravity": 1}) == scores(
        plain, parameters=heavy | {"gravity": 1}
    )
    with pytest.raises(ValueError, match="a value of 'length' for each of 4 games, and 5 will play"):
        scores(search_with(heavy), 5)
