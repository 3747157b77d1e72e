"""`copy_games`."""

import numpy as np
import pytest
from helpers import assert_same, assert_uniform, everything, host
from numpy.testing import assert_array_equal

from vecsim import Simulator
from vecsim.engine.memory.games import Games

pytestmark = pytest.mark.unoptimised


def test_a_copy_has_gos_earlier_boards(device):
    """Go has no chance, so with the same moves a copy ends as the original does, by repetition too."""
    keywords = {"options": {"size": 3}, "autoreset": "disabled"}
    original = Simulator("go", 4000, device="cpu", **keywords)
    twin = Simulator("go", 4000, seed=1, device=device, **keywords)
    original.run(9)
    twin.copy_games(np.arange(4000), source=original)
    for _ in range(9):
        for sim in (twin, original):
            sim.step(original.random_actions())
        for name in ("boards", "legal", "players", "scores", "turns", "terminated", "rewards"):
            assert_array_equal(host(getattr(twin, name)), getattr(original, name))
    assert np.count_nonzero(original.scores == 0) > 10  # with a komi of 7.5, only a repetition draws


def test_only_the_chosen_rows_change(device):
    sim, untouched = (Simulator("2048", 100, device=device) for _ in range(2))
    sim.copy_games(5, [70, 1])
    sim.copy_games([], [])
    assert_array_equal(host(sim.boards)[[70, 1]], host(untouched.boards)[[5, 5]])
    for each in (sim, untouched):
        each.run(50)
    differs = (host(sim.boards) != host(untouched.boards)).any(axis=(1, 2))
    assert np.flatnonzero(differs).tolist() == [1, 70]


def test_copies_draw_their_own_chance_every_time(device):
    real, search = (Simulator("tetris", 7000, device=device) for _ in range(2))

    def next_pieces(sim):
        sim.step(np.zeros(7000, int))
        return host(sim.boards)[:, :2].max(axis=(1, 2)) - 2

    search.copy_games(0, source=real)
    assert_uniform(np.bincount(next_pieces(search)))
    drawn = []
    for _ in range(2):
        search.copy_games(np.arange(7000), source=real)
        drawn.append(next_pieces(search))
    for other in (drawn[1], next_pieces(real)):
        assert_uniform(np.bincount(7 * drawn[0] + other))


def test_a_finished_game_waits_or_restarts_as_its_new_simulator_would(device):
    ended = Simulator("tic_tac_toe", 10, device=device, autoreset="disabled")
    ended.run(9)
    waiting = Simulator("tic_tac_toe", 10, device=device, autoreset="next_step")
    restarting = Simulator("tic_tac_toe", 10, device=device)
    for sim in (waiting, restarting):
        sim.copy_games(np.arange(10), source=ended)
    assert_array_equal(host(waiting.boards), host(ended.boards))
    waiting.run(1)
    assert not np.any([host(waiting.boards), host(restarting.boards)])


def test_a_copy_keeps_its_seat_against_an_opponent(device):
    sim = Simulator("connect_four", 4, device=device, opponent="random")
    sim.copy_games([1, 1, 0, 0])
    sim.run(1)
    assert host(sim.players).tolist() == [1, 1, 0, 0]
    assert np.count_nonzero(host(sim.boards), axis=(1, 2)).tolist() == [3, 3, 2, 2]


def test_tensors_choose_the_rows(device):
    torch = pytest.importorskip("torch")
    sim, plain = Simulator("2048", 100, device=device, array="torch"), Simulator("2048", 9, device=device)
    sim.run(30)
    best = torch.topk(sim.scores, 9).indices
    plain.copy_games(best, source=sim)
    assert_array_equal(host(plain.boards), host(sim.boards[best]))
    sim.copy_games(best[0])
    assert (host(sim.boards) == host(plain.boards)[0]).all()


@pytest.mark.parametrize(
    ("from_rows", "to_rows", "keywords", "message"),
    [
        ([10], [0], None, "from_rows must be from 0 to 9, not 10"),
        ([0], [-1], None, "to_rows must be from 0 to 9, not -1"),
        ([0, 1], [2, 2], None, "names a row twice"),
        ([0, 1], None, None, "one row, or one for each of 10, not 2"),
        ([0.5], [1], None, "must be integers"),
        ([True] * 10, None, None, "of a mask, take `nonzero`"),
        ([[0]], [1], None, "not of shape"),
        (0, None, {"game": "hex"}, "cannot copy games of hex"),
        (0, None, {"game": "connect_four", "options": {"width": 5}}, "'width': 5"),
        (0, None, {"game": "connect_four", "opponent": "random"}, "against an opponent"),
    ],
)
def test_a_bad_request_changes_nothing(from_rows, to_rows, keywords, message, device):
    sim = Simulator("connect_four", 10, device=device)
    sim.run(5)
    before, source = everything(sim), keywords and Simulator(num_games=1, device="cpu", **keywords)
    with pytest.raises((TypeError, ValueError), match=message):
        sim.copy_games(from_rows, to_rows, source=source)
    assert_same(everything(sim), before)


@pytest.fixture
def unchecked(monkeypatch):
    """Rows in host memory then reach the kernel as those on a GPU do."""
    monkeypatch.setattr(Games, "checked", lambda self, name, rows, are_targets: rows.reshape(-1))


def go_twins(device):
    twins = [Simulator("go", 300, device=device, options={"size": 3}, autoreset="disabled") for _ in range(2)]
    for sim in twins:
        sim.run(7)
    return twins


def games_of(sim):
    """Every byte of each game but its key, which a copy draws anew."""
    fields = sim.batch.games.read()
    return np.hstack([*(fields[name] for name in fields if name != "key"), host(sim.batch.games.memory)])


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64])
def test_rows_are_read_in_place_whatever_their_type_and_stride(device, xp, dtype, unchecked):
    sim, _ = go_twins(device)
    wanted, rows = games_of(sim), np.random.default_rng(0).permutation(120).astype(dtype)
    sent = xp.asarray(rows)
    for sources, targets in [(slice(None, 9), slice(9, 18)), (slice(None, None, -2), slice(20, 80))]:
        sim.copy_games(sent[sources], sent[targets])  # the second outgrows the scratch store
        wanted[rows[targets]] = wanted[rows[sources]]
    sim.copy_games(sent[7], sent[:3])
    wanted[rows[:3]] = wanted[rows[7]]
    assert_array_equal(games_of(sim), wanted)


def test_the_rows_may_be_an_array_that_the_copy_overwrites(device, unchecked):
    sim = Simulator("2048", 1000, device=device)
    sim.run(30)
    wanted = host(sim.boards)[host(sim.scores)]
    sim.copy_games(sim.scores)
    assert_array_equal(host(sim.boards), wanted)


def copy_and_wait(sim, *rows):
    sim.copy_games(*rows)
    sim.backend.wait()


@pytest.mark.parametrize("wrong", [-1, 300, 2**31, 2**32 + 1, -(2**63)])
@pytest.mark.parametrize("name", ["from_rows", "to_rows"])
def test_a_wrong_row_on_the_device_is_left_out_and_reported_once(device, xp, name, wrong, unchecked):
    sim, _ = go_twins(device)
    wanted, rows = games_of(sim), {"from_rows": [5, 6], "to_rows": [7, 8]}
    rows[name][0] = wrong
    with pytest.raises(ValueError, match=f"{name} must be from 0 to 299"):
        copy_and_wait(sim, *map(xp.asarray, rows.values()))
    wanted[8] = wanted[6]
    assert_array_equal(games_of(sim), wanted)
    copy_and_wait(sim, xp.arange(2), xp.arange(2))


def test_a_target_that_is_named_twice_gets_one_whole_game(device, xp, unchecked):
    sim, _ = go_twins(device)
    before = games_of(sim)
    with pytest.raises(ValueError, match="names a row twice"):
        copy_and_wait(sim, xp.arange(300), xp.arange(300) % 3)
    after = games_of(sim)
    assert_array_equal(after[3:], before[3:])
    for row in range(3):
        assert (after[row] == before[row::3]).all(axis=1).any()
    with pytest.raises(ValueError, match="names a row twice"):
        sim.copy_games(0, xp.zeros(301, int))


def test_games_come_from_another_kind_of_device(monkeypatch):
    source, sim = go_twins("cpu")
    monkeypatch.setattr(source.backend, "name", "elsewhere")
    wanted, order = games_of(source), np.arange(300)[::-1]
    sim.copy_games(order, source=source)
    sim.copy_games(299, [3, 4], source=source)
    sim.copy_games([], [], source=source)
    assert_array_equal(games_of(sim), wanted[np.where(np.isin(np.arange(300), [3, 4]), 299, order)])


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_graph_replays_a_copy(cupy, library):
    """A capture would fail if the call waited."""
    arrays = pytest.importorskip(library)
    sim, twin = (Simulator("go", 300, device="cuda", options={"size": 3}, array=library) for _ in range(2))
    rows = arrays.arange(300, **{"device": "cuda"} if library == "torch" else {})
    for each in (sim, twin):
        each.run(7)
        each.copy_games(rows)
    cupy.cuda.Device().synchronize()
    if library == "torch":
        with arrays.cuda.graph(graph := arrays.cuda.CUDAGraph()):
            sim.copy_games(rows)
        replay = graph.replay
    else:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            sim.copy_games(rows)
            replay = stream.end_capture().launch
    for _ in range(2):
        rows[...] = (7 * rows + 1) % 300
        replay()
        twin.copy_games(host(rows))
        assert_same(everything(sim), everything(twin))
        assert_array_equal(games_of(sim), games_of(twin))
