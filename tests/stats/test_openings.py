"""Random openings in `evaluate`, the players that it calls, and its warning of a repeated game."""

import json

import numpy as np
import pytest
from helpers import DICE, DUEL, ECHO, FORAGE, assert_mean, assert_uniform, host
from numpy.testing import assert_array_equal
from players import CHECKSUM, checksum, first_legal, perfect

import vecsim
from vecsim import cli, stats

pytestmark = pytest.mark.unoptimised

GAME = "tic_tac_toe"


def evaluate(*arguments, device="cpu", **keywords):
    return stats.evaluate(*arguments, device=device, quiet=True, **keywords)


def test_openings_are_uniform_and_a_function_first_sees_what_they_leave(device):
    seen = []

    def note(boards, legal, begun, players):
        seen.append(host(boards)[host(begun)].reshape(-1, 9))
        assert not host(players)[host(begun)].any()
        return first_legal(boards, legal)

    evaluate(GAME, note, 7200, 1800, openings=2, device=device)
    boards = np.concatenate(seen)
    assert_array_equal(np.sort(boards), [[-1, *[0] * 7, 1]] * 7200)
    counts = np.unique(boards, axis=0, return_counts=True)[1]
    assert len(counts) == 9 * 8
    assert_uniform(counts)


@pytest.mark.parametrize("openings", [3, 6])
def test_random_play_from_random_openings_is_random_play(device, openings):
    """Player 0 wins 737 games in 1,260 and loses 363, and some end within six moves."""
    result = evaluate(GAME, episodes=20_000, num_games=5000, openings=openings, device=device)
    assert_mean(result, 374 / 1260, 0)
    assert result.mean_length == pytest.approx(7.626, abs=0.04)
    assert_array_equal(result.scores, evaluate(GAME, "random", 20_000, 5000, openings=openings).scores)


@pytest.mark.parametrize("openings", [1, 6])
def test_each_opening_is_played_from_both_seats(device, openings):
    result = evaluate(
        GAME, first_legal, 600, 200, opponent=first_legal, openings=openings, keep_boards=True, device=device
    )
    assert_array_equal(result.final_boards[::2], -result.final_boards[1::2])
    assert (result.mean, result.stderr) == (0, 0)
    assert len(np.unique(result.final_boards, axis=0)) >= 9


@pytest.mark.parametrize(("game", "openings"), [(GAME, 6), pytest.param(FORAGE, 2, marks=pytest.mark.slow)])
def test_a_function_gives_the_same_result_as_a_compiled_opponent(device, game, openings):
    ours, theirs = (
        evaluate(game, "random", 500, 99, opponent=each, openings=openings, keep_boards=True, device=device)
        for each in (checksum, CHECKSUM)
    )
    assert_array_equal(ours.final_boards, theirs.final_boards)
    assert str(ours) == str(theirs)


def test_an_opening_may_be_of_any_kind_of_action(device):
    result = evaluate(
        ECHO, lambda boards, legal: boards * 0 + 1, 4000, openings=1, device=device, array="numpy"
    )
    assert_mean(result, 2 + 0.5, 0)  # a reward from -2 to 6, and in half the episodes one more


def test_the_standard_error_takes_each_opening_as_one_sample():
    result = evaluate(GAME, "random", 600, 200, opponent=CHECKSUM, openings=4)
    assert result.stderr == pytest.approx(result.scores.reshape(-1, 2).mean(axis=1).std(ddof=1) / 300**0.5)
    assert result.interval[1] - result.mean == pytest.approx(1.96793 * result.stderr, rel=1e-4)


def test_recurrent_players_are_told_of_just_their_own_moves(device):
    def player():
        empty = np.zeros(100, int)

        def choose(boards, legal, begun, active):
            begun, active, now = host(begun), host(active), host(legal).sum(axis=1)
            assert np.isin(now[begun], (3, 4)).all()
            assert_array_equal(now[active & ~begun], empty[active & ~begun] - 2)
            empty[active] = now[active]
            return np.where(active, host(legal).argmax(1), -1)

        return choose

    assert evaluate(GAME, player(), 350, 100, opponent=player(), openings=5, device=device).illegal == 0


@pytest.mark.parametrize(
    ("keywords", "games"),
    [
        ({}, "one game,"),
        ({"opponent": CHECKSUM}, "one game on each seat"),
        ({"opponent": perfect, "seat": 1}, "one game,"),
    ],
)
def test_a_repeated_game_gets_a_warning(device, keywords, games):
    with pytest.warns(RuntimeWarning, match=f"2,000 episodes were {games}.*openings=4") as caught:
        evaluate(DUEL, perfect, 2000, device=device, **keywords)
    assert caught[0].filename == __file__


def test_varied_games_get_none_even_if_they_end_alike(device):
    result = evaluate(DUEL, perfect, 100, opponent="random", seat=0, keep_boards=True, device=device)
    assert (result.win_rate, result.mean_length, result.final_boards.any()) == (1, 3, False)
    evaluate(DICE, lambda boards, legal: legal.argmax(1), 100, device=device)


def test_one_game_that_differs_is_found_among_many():
    def almost_perfect(boards, legal):
        return np.where(np.arange(2000) == 1999, 0, perfect(boards, legal))

    evaluate(DUEL, almost_perfect, 2000)


def test_openings_that_leave_no_choice_get_a_warning():
    with pytest.warns(RuntimeWarning, match="100 of the 100 episodes ended within .* less than 9"):
        evaluate(GAME, episodes=100, openings=9)
    with pytest.raises(ValueError, match="openings must be"):
        evaluate(GAME, openings=-1)


def test_a_search_brings_its_simulators_keywords(device):
    def network(boards, legal):
        assert (boards.shape, boards.dtype) == ((100, 2, 3, 3), np.float32)
        return boards[:, 0].reshape(-1, 9), np.zeros(100, np.float32)

    sim = vecsim.Simulator(GAME, 1, device=device, array="numpy", observation="planes", dtype="float32")
    search = vecsim.Search(sim, network, simulations=32)
    result = stats.evaluate(GAME, search, 100, opponent="random", openings=1, quiet=True)
    assert result.device == sim.device
    assert result.mean > 0.5


def test_the_commands_take_openings(capsys):
    expected = evaluate(GAME, "random", 200, opponent=CHECKSUM, openings=4)
    flags = ["--episodes", "200", "--openings", "4", "--device", "cpu", "--json"]
    cli.main(["eval", GAME, "--opponent", str(CHECKSUM), *flags])
    assert json.loads(capsys.readouterr().out)["interval"] == list(expected.interval)
    cli.main(["match", GAME, "random", str(CHECKSUM), *flags])
    assert json.loads(capsys.readouterr().out)["score"] == pytest.approx((expected.mean + 1) / 2)
