import numpy as np
import pytest
from helpers import assert_same, assert_uniform, everything, host
from numpy.testing import assert_array_equal

from vecsim import Simulator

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
