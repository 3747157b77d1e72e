import math
import statistics

import numpy as np
import pytest
from helpers import DICE, DUEL, HEADERS, host
from numpy.testing import assert_array_equal

from vecsim import Policy, Simulator, stats
from vecsim.stats.intervals import student_quantile


def first_episodes(games, each, **keywords):
    """Scores and lengths, logged from an ordinary simulator: [episode, game]."""
    sim, logs = Simulator("2048", games, device="cpu", **keywords), [[] for _ in range(games)]
    while min(map(len, logs)) < each:
        sim.step(sim.random_actions())
        for game in np.flatnonzero(sim.terminated | sim.truncated):
            logs[game].append((sim.final_scores[game], sim.final_turns[game], sim.truncated[game]))
    return np.array([log[:each] for log in logs]).transpose(2, 1, 0)


@pytest.mark.parametrize(("episodes", "games"), [(1, 5), (70, 70), (280, 70), (250, 70), (6, 1)])
def test_takes_exactly_the_first_episodes_of_each_game(device, episodes, games):
    result = stats.evaluate(
        "2048", episodes=episodes, num_games=games, seed=4, device=device, max_turns=130, quiet=True
    )
    logged = first_episodes(games, -(-episodes // games), seed=4, max_turns=130)
    scores, lengths, truncated = (column.ravel()[:episodes].tolist() for column in logged)
    assert result.scores.tolist() == scores
    assert (result.mean, result.mean_length) == (statistics.mean(scores), statistics.mean(lengths))
    assert result.truncated == sum(truncated)
    assert (result.quantiles[0], result.quantiles[0.5]) == (min(scores), statistics.median(scores))
    assert result.win_rate is None
    stderr = statistics.stdev(scores) / episodes**0.5 if episodes > 1 else math.nan
    assert result.stderr == pytest.approx(stderr, nan_ok=True)


def test_defaults_give_the_reference_mean_and_the_same_result_as_one_thread(device, capsys):
    result = stats.evaluate("2048", episodes=100_000, device=device)
    assert result.mean == pytest.approx(1095.6, abs=4 * math.hypot(0.8, result.stderr))
    assert "100k/100k" in capsys.readouterr().err
    assert np.array_equal(
        result.scores, stats.evaluate("2048", episodes=100_000, device="cpu", threads=1).scores
    )


@pytest.mark.unoptimised
def test_a_python_policy_matches_the_same_one_in_the_kernel_and_a_stuck_one_ends(device, xp):
    keywords = {"episodes": 90, "num_games": 40, "device": device, "quiet": True}
    in_python = stats.evaluate("2048", lambda boards, legal: xp.ones(len(boards), int), **keywords)
    in_kernel = stats.evaluate("2048", Policy(HEADERS / "favourite.h", parameters=[1]), **keywords)
    assert np.array_equal(in_python.scores, in_kernel.scores)
    assert in_python.truncated == in_kernel.truncated == 90
    assert in_python.illegal >= 90 * 100
    assert "90 truncated" in str(in_python)


def test_an_endless_game_is_truncated(tmp_path):
    endless = tmp_path / "endless.h"
    endless.write_text(DICE.read_text().replace("++state.turn == length", "false"))
    result = stats.evaluate(endless, episodes=2, options={"shift": 8}, device="cpu", quiet=True)
    assert (result.truncated, result.mean_length) == (2, 1_000_000)


@pytest.mark.unoptimised
def test_two_players_get_rates(device):
    def perfect(boards, legal):
        return (boards[:, 0].astype(int) % 4 - 1).clip(0)

    with pytest.warns(RuntimeWarning, match="one game, repeated"):
        result = stats.evaluate(DUEL, perfect, 50, device=device, quiet=True)
    assert (result.win_rate, result.draw_rate, result.loss_rate) == (1, 0, 0)

    wins = [0]  # the mover's chance under random play, by stones left
    for stones in range(1, 11):
        wins.append(statistics.mean(1 - wins[stones - taken] for taken in range(1, min(stones, 3) + 1)))
    result = stats.evaluate(DUEL, episodes=100_000, device=device, quiet=True)
    assert result.win_rate == pytest.approx(wins[10], abs=0.0064)
    assert result.win_rate + result.loss_rate == pytest.approx(1)


@pytest.mark.parametrize(
    ("confidence", "freedom", "tabled"),
    [(0.95, 1, 12.706), (0.95, 4, 2.776), (0.99, 9, 3.250), (0.9, 30, 1.697), (0.95, 10**8, 1.960)],
)
def test_the_interval_uses_the_tabled_t(confidence, freedom, tabled):
    assert student_quantile(confidence, freedom) == pytest.approx(tabled, abs=6e-4)


@pytest.mark.slow
def test_the_interval_covers_the_true_mean_as_often_as_it_says():
    intervals = [
        stats.evaluate(DICE, episodes=20, seed=seed, confidence=0.8, device="cpu", quiet=True).interval
        for seed in range(300)
    ]
    assert sum(low < 0 < high for low, high in intervals) == pytest.approx(240, abs=25)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"episodes": 0}, ValueError, "episodes must be from 1"),
        ({"num_games": 0}, ValueError, "num_games must be at least 1"),
        ({"confidence": 95}, ValueError, "confidence must be from 0 to 1"),
        ({"confidence": 1}, ValueError, "confidence must lie between"),
        ({"autoreset": "disabled"}, TypeError, "takes no autoreset"),
        ({"policy": lambda boards, legal: legal}, ValueError, "actions must have shape"),
    ],
)
def test_bad_arguments(keywords, error, message):
    with pytest.raises(error, match=message):
        stats.evaluate("2048", device="cpu", quiet=True, **keywords)


@pytest.mark.parametrize("games", [1, 33, 5000])
@pytest.mark.parametrize("shift", [0, 29])
@pytest.mark.unoptimised
def test_best_and_worst_go_to_the_earliest_step_then_the_lowest_game(device, games, shift):
    """With a shift of 29 there are eight scores, so ties abound."""
    keywords = {"device": device, "options": {"shift": shift}, "first_game": 7, "history_rows": 3}
    stepped, ran, ended = Simulator(DICE, games, **keywords), Simulator(DICE, games, **keywords), []
    assert stepped.history.best is stepped.history.worst is None
    for step in range(1, 41):
        stepped.step(stepped.random_actions())
        ended += [(score, 7 + game, step) for game, score in enumerate(host(stepped.final_scores).tolist())]
        if step in (1, 2, 20, 40):
            ran.run(step - ran.history.totals.steps)
            for history in (stepped.history, ran.history):
                assert history.best == max(ended, key=lambda record: record[0])
                assert history.worst == min(ended, key=lambda record: record[0])


@pytest.mark.parametrize("mode", ["same_step", "next_step"])
@pytest.mark.unoptimised
def test_the_best_and_worst_games_replay_board_by_board(device, mode):
    keywords = {"seed": 5, "autoreset": mode, "first_game": 100}
    sim, stepped = (
        Simulator("2048", 60, device=device, **keywords),
        Simulator("2048", 60, device="cpu", **keywords),
    )
    sim.run(700)
    seen = []
    for _ in range(700):
        boards, actions = stepped.boards.copy(), stepped.random_actions().copy()
        stepped.step(actions)
        seen.append((boards, actions, stepped.final_boards.copy()))
    for record in (sim.history.best, sim.history.worst):
        episode = stats.replay("2048", record, **keywords)
        moves = seen[record.step - len(episode.actions) : record.step]
        boards, actions, finals = (
            np.array(column)[:, record.game - 100] for column in zip(*moves, strict=True)
        )
        assert np.array_equal(episode.boards, [*boards, finals[-1]])
        assert np.array_equal(episode.actions, actions)
        assert np.count_nonzero(episode.boards[0]) == 2
        assert episode.rewards.sum() == record.score
    with pytest.raises(ValueError, match="the seed, policy or keywords differ"):
        stats.replay("2048", sim.history.best, seed=6)


@pytest.mark.unoptimised
def test_a_replay_takes_its_own_row_of_parameters(device):
    policy = Policy(HEADERS / "favourite.h", parameters=np.arange(40)[:, None] % 4)
    sim = Simulator("2048", 40, device=device)
    sim.run(400, policy)
    best = sim.history.best
    assert set(stats.replay("2048", best, policy=policy).actions.tolist()) == {best.game % 4}


@pytest.mark.unoptimised
def test_final_boards_are_kept_in_the_order_of_the_scores(device):
    keywords = {"options": {"cells": 6, "length": 3, "shift": 8}, "device": device, "quiet": True}
    result = stats.evaluate(DICE, "random", 100, 33, keep_boards=True, **keywords)
    assert_array_equal(result.final_boards, (result.scores[:, None] + np.arange(6)).astype(np.int8))
    assert len(set(result.scores)) > 1
    assert stats.evaluate(DICE, "random", 100, 33, **keywords).final_boards is None
