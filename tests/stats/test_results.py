"""Each episode's figures, those of seats and measures, and starts from positions."""

import csv
import json
import math
import statistics
from fractions import Fraction

import numpy as np
import pebbles
import pytest
from helpers import CAREER, DUEL, host
from pebbles import Pebbles
from players import first_legal, perfect

from vecsim import Simulator, stats
from vecsim.cli import main
from vecsim.stats.intervals import Estimate, student_quantile

pytestmark = pytest.mark.unoptimised


def evaluated(*arguments, **keywords):
    return stats.evaluate(*arguments, quiet=True, **keywords)


def logged(episodes, games):
    """(scores, length, spilt) of each episode, from an ordinary simulator."""
    sim, logs = Simulator(Pebbles, games, device="cpu"), [[] for _ in range(games)]
    while min(map(len, logs)) * games < episodes:
        sim.step(sim.random_actions())
        for game in np.flatnonzero(sim.terminated):
            logs[game].append(
                (sim.final_scores[game].tolist(), sim.final_turns[game], sim.final_boards[game, 1])
            )
    return [logs[index % games][index // games] for index in range(episodes)]


def interval(values):
    values = list(map(float, values))
    reach = student_quantile(0.95, len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return pytest.approx((statistics.mean(values) - reach, statistics.mean(values) + reach))


def share(scores, seat):
    return Fraction(scores[seat] == max(scores), scores.count(max(scores)))


def test_self_play_has_figures_for_each_episode_measure_and_seat(device):
    result = evaluated(Pebbles, episodes=250, num_games=70, device=device)
    scores, lengths, spilt = zip(*logged(250, 70), strict=True)
    assert (result.scores.tolist(), result.lengths.tolist()) == (list(scores), list(lengths))
    assert result.episode_measures["spilt"].tolist() == list(spilt)
    assert result.episode_measures["length"].tolist() == [length % 3 / 2 for length in lengths]
    assert (result.length_interval, result.measure_intervals["spilt"]) == (interval(lengths), interval(spilt))
    assert any(row.count(max(row)) == 3 for row in scores)
    for seat, figures in result.seats.items():
        own, shares = [row[seat] for row in scores], [share(row, seat) for row in scores]
        assert figures[:3] == (250, pytest.approx(statistics.mean(own)), interval(own))
        assert figures.win_share == pytest.approx(float(statistics.mean(shares)))
        assert figures.win_interval == pytest.approx(interval(shares).expected, abs=0.005)
        assert f"seat {seat}: mean {figures.mean:.3f} ({figures.interval[0]:.3f} to " in str(result)
    assert result.measure_intervals["score_2"] == pytest.approx(result.seats[2].interval)
    assert (list(result.seats), result.win_share) == ([0, 1, 2], result.seats[0].win_share)
    assert result.episode_seats is result.episode_positions is None


def test_against_an_opponent_the_seats_are_the_policys(device):
    """Both take one pebble at a time, so a heap's size and the seat decide the score."""
    keywords = {"opponent": first_legal, "device": device, "first_game": 1}
    result = evaluated(Pebbles, first_legal, 50, 20, **keywords)
    heaps = [int(result.replay(index).boards[0, 0]) for index in range(0, 50, 7)]
    seats = [(1 + index % 20 + index // 20) % 3 for index in range(50)]
    assert result.episode_seats.tolist() == seats
    for index, heap in zip(range(0, 50, 7), heaps, strict=True):
        scores = [len(range(seat, heap, 3)) for seat in range(3)]
        assert result.scores[index] == result.lengths[index] == scores[seats[index]]
        assert result.to_dict()["win_share"][index] == pytest.approx(float(share(scores, seats[index])))
    for seat, figures in result.seats.items():
        own = [score for score, taken in zip(result.scores, seats, strict=True) if taken == seat]
        assert (figures.episodes, figures.interval) == (len(own), interval(own))
    assert list(evaluated(Pebbles, first_legal, 50, seat=2, **keywords).seats) == [2]
    assert "on all seats: mean " in str(result)


def test_the_command_shows_them_in_json_and_csv(capsys, tmp_path):
    main(["eval", pebbles.__file__, "--episodes", "40", "--json", "--csv", str(tmp_path / "a.csv")])
    shown, (scores, lengths, spilt) = json.loads(capsys.readouterr().out), zip(*logged(40, 40), strict=True)
    assert tuple(shown["measure_intervals"]["spilt"]) == interval(spilt)
    assert tuple(shown["seats"]["1"]["interval"]) == interval(row[1] for row in scores)
    assert sum(seat["win_share"] for seat in shown["seats"].values()) == pytest.approx(1)
    with (tmp_path / "a.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [*rows[0]] == [
        "episode",
        "score",
        "score_1",
        "score_2",
        "length",
        "win_share",
        "spilt",
        "measure_length",
    ]
    assert [(int(row["length"]), int(row["spilt"])) for row in rows] == list(zip(lengths, spilt, strict=True))


def test_a_zero_sum_game_has_both_seats_and_a_sweep_still_has_an_interval(device):
    with pytest.warns(RuntimeWarning, match="one game"):
        seats = evaluated(DUEL, perfect, 50, device=device).seats
    assert [(seat.mean, seat.win_share) for seat in seats.values()] == [(1, 1), (-1, 0)]
    assert seats[0].win_interval == pytest.approx((50 / (50 + 1.96**2), 1), abs=1e-4)


def test_the_interval_of_a_share_with_ties_covers_as_often_as_it_says():
    samples = np.random.default_rng(0).choice([0, 1 / 3, 1 / 2, 1], (2000, 100), p=[0.4, 0.3, 0.2, 0.1])
    intervals = [Estimate.of(shares).share_interval(0.9) for shares in samples]
    assert sum(low < 0.3 < high for low, high in intervals) == pytest.approx(1800, abs=45)


POSITIONS = {"heap": [1, 2, 20], "turn": np.array([2, 0, 1])}


def test_positions_take_turns_whatever_their_lengths_and_the_batch(device):
    result = evaluated(Pebbles, episodes=60, num_games=7, positions=POSITIONS, device=device)
    assert result.episode_positions.tolist() == [0, 1, 2] * 20
    assert (result.scores.sum(axis=1) + result.episode_measures["spilt"]).tolist() == [1, 2, 20] * 20
    assert result.scores[::3].tolist() == [[0, 0, 1]] * 20
    assert len({tuple(scores) for scores in result.scores[2::3]}) > 10
    assert result.mean_length == result.lengths.mean()
    whole = evaluated(Pebbles, episodes=60, positions=POSITIONS, device="cpu", threads=1)
    assert np.array_equal(result.scores, whole.scores)
    episode = result.replay(59)
    assert (episode.boards[0, 0], episode.players[0]) == (20, 1)
    assert episode.rewards.sum(axis=0).tolist() == result.scores[59].tolist()


@pytest.mark.parametrize("opponent", [first_legal, pytest.param("random", marks=pytest.mark.slow)])
def test_a_position_is_played_from_every_seat_and_nobody_moves_before_it_is_set(device, opponent):
    """The position leaves out whose turn it is, so player 0 takes the only pebble."""
    keywords = {"positions": {"heap": [1, 5]}, "opponent": opponent, "device": device}
    result = evaluated(Pebbles, first_legal, 18, 4, **keywords)
    assert result.episode_seats.tolist() == [0, 1, 2] * 6
    assert result.episode_positions.tolist() == [0, 0, 0, 1, 1, 1] * 3
    assert result.scores.reshape(3, 6)[:, :3].tolist() == [[1, 0, 0]] * 3
    assert [len(result.replay(index).actions) for index in (12, 13, 14)] == [1, 1, 1]
    assert result.replay(17).rewards[:, 2].sum() == result.scores[17]


@pytest.mark.slow
def test_what_a_simulator_gives_is_taken_and_nothing_persists(device):
    (sim := Simulator(CAREER, 5, device=device)).run(2)
    left = sim.positions()["left"].tolist()
    result = evaluated(CAREER, episodes=20, num_games=3, positions=sim.positions(), device=device)
    assert result.lengths.tolist() == left * 4 == host(sim.boards)[:, 3].tolist() * 4
    assert len(set(result.scores)) == 1


def test_unequal_shares_of_the_positions_cause_a_warning():
    with pytest.warns(RuntimeWarning, match="make episodes a multiple of 3"):
        evaluated(Pebbles, episodes=2, positions=POSITIONS, device="cpu")


@pytest.mark.parametrize(
    ("positions", "error", "message"),
    [
        ([{"heap": 1}], TypeError, "positions must be a dict"),
        ({}, ValueError, "at least one position"),
        ({"heap": 3}, ValueError, "a row for each position, not be 3"),
        ({"heap": [1, 2], "turn": [0]}, ValueError, "but have {'heap': 2, 'turn': 1}"),
        ({"pile": [1]}, ValueError, "no field 'pile'"),
        ({"heap": [1, 2, 3, 0]}, ValueError, "(?s)game 1 has no legal action.*from position 2"),
    ],
)
def test_bad_positions(positions, error, message):
    with pytest.raises(error, match=message):
        evaluated(Pebbles, num_games=2, positions=positions, device="cpu")
