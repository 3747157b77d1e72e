import csv
import math
import statistics

import numpy as np
import pytest
from helpers import DIALS, ECHO, FORAGE, LANDER, MARKET, assert_same, columns, host, whole
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Simulator, stats

pytestmark = pytest.mark.unoptimised


def echoed(scores, measures, ends, device="cpu", **keywords):
    """A history in which game i ends on step t, with those values, where ends[t, i]."""
    sim = Simulator(ECHO, scores.shape[1], device=device, **keywords)
    for score, measure, end in zip(scores, measures, ends, strict=True):
        actions = np.zeros((len(end), 6), np.float32)
        actions[:, 0], actions[:, 1], actions[:, 2] = np.where(end, score, 0), end, measure
        sim.step(actions.reshape(-1, 2, 3))
    return sim.history


def sample(scale, steps=30, games=7):
    rng = np.random.default_rng(0)
    scores, measures = (scale * rng.normal(1, 1, (2, steps, games))).astype(np.float32)
    ends = rng.random((steps, games)) < 0.3
    ends[0] = True
    return scores, measures, ends


def plain_means(values, ends, window):
    rows = [row[end].tolist() for row, end in zip(values, ends, strict=True)]
    windows = (
        [value for row in rows[max(t + 1 - window, 0) : t + 1] for value in row] for t in range(len(rows))
    )
    return [statistics.fmean(inside) if inside else math.nan for inside in windows]


def plain_ema(values, ends, span):
    level = weight = 0
    for row, end in zip(values, ends, strict=True):
        for _ in range(end.sum()):
            level += 2 / (span + 1) * (statistics.fmean(row[end].tolist()) - level)
            weight += 2 / (span + 1) * (1 - weight)
        yield level / weight


def evaluated(game, *arguments, **keywords):
    return stats.evaluate(game, *arguments, quiet=True, **{"device": "cpu"} | keywords)


@pytest.mark.parametrize("scale", [0.001, -1, 1e6])
@pytest.mark.parametrize("measure", [None, "third"])
def test_averages_equal_plain_sums(device, scale, measure):
    scores, measures, ends = sample(scale)
    history, values = echoed(scores, measures, ends, device), measures if measure else scores
    close = {"rtol": 1e-12, "atol": 2**-32}
    assert_allclose(stats.windowed(history, 3, measure=measure), plain_means(values, ends, 3), **close)
    everything = plain_means(values, ends, len(ends))
    assert_allclose(stats.windowed(history, episodes=999, measure=measure), everything, **close)
    assert_allclose(stats.running_mean(history.since(20), measure=measure), everything[20:], **close)
    assert_allclose(stats.ema(history, 9, measure=measure), list(plain_ema(values, ends, 9)), **close)


def test_small_scores_survive_beside_huge_ones():
    scores = np.repeat(np.float32([2**-10, 2**-10, 2e9, 2e9, 2**-10, 2**-10]), 500).reshape(6, 500)
    scores[:, 0] += 2**-30
    history, small = echoed(scores, scores, np.ones(scores.shape, bool)), statistics.fmean(scores[0].tolist())
    assert stats.windowed(history, 2)[-1] == stats.running_mean(history.since(1))[0] == small


def test_shards_with_infinities_merge_into_the_whole(device):
    scores, measures, ends = sample(0.001, games=70)
    scores[0, 3], scores[0, 50], measures[0, 60] = np.inf, -np.inf, np.inf
    shards = [
        echoed(scores[:, rows], measures[:, rows], ends[:, rows], device, first_game=rows.start)
        for rows in (slice(33, 70), slice(0, 33))
    ]
    merged = stats.merge(shards)
    assert_same(whole(merged), whole(echoed(scores, measures, ends)))
    assert (merged.totals.non_finite, merged.totals.excluded) == (2, 3)
    ends[0, [3, 50, 60]] = False
    assert_array_equal(stats.ema(merged), stats.ema(echoed(scores, measures, ends)))


@pytest.mark.parametrize("function", [stats.ema, stats.windowed, stats.running_mean, stats.plot])
def test_a_wrong_measure_lists_the_right_ones(function):
    with pytest.raises(ValueError, match="no measure 'Third'; the measures: third"):
        function(echoed(*sample(1)), measure="Third")
    with pytest.raises(ValueError, match="the measures: none"):
        function(stats.Recorder().history, measure="third")


@pytest.mark.parametrize(("score", "shown"), [(0.001, "0.001000"), (-2.5, "-2.500"), (1e6, "1,000,000.0")])
def test_the_bar_shows_any_scale_with_measures_and_nans(score, shown, capsys):
    sim = Simulator(ECHO, 3, device="cpu")
    actions = np.zeros((3, 2, 3))
    actions[:, 0] = [score, 1, 0.25], [score, 1, 0.75], [np.inf, 1, 9]
    with stats.Live(sim.history) as live:
        for _ in range(2):
            sim.step(actions)
            live.update()
    bar = capsys.readouterr().err.split("\r")[-1]
    assert f"EMA {shown}, 4 games, " in bar
    assert "2 rewards not finite, 2 games excluded, third 0.5000 [" in bar
    assert live.measures == {"third": pytest.approx(0.5)}


def test_the_bars_emas_do_not_depend_on_when_it_updates(device):
    sim = Simulator(LANDER, 50, device=device)
    often, once = (stats.Live(sim.history, quiet=True) for _ in range(2))
    for steps in range(25):
        sim.run(steps)
        often.update()
    once.update()
    assert (often.ema, often.measures) == (once.ema, once.measures)
    assert once.ema == pytest.approx(stats.ema(sim.history)[-1], rel=1e-12)


def test_csv_and_plots_have_the_measures(tmp_path):
    scores, measures, ends = sample(0.001)
    history = echoed(scores, measures, ends)
    stats.write_csv(history, tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    means, emas = np.array(plain_means(measures, ends, 1)), list(plain_ema(measures, ends, 3999))
    for name, expected in {
        "mean": plain_means(scores, ends, 1),
        "mean_third": means,
        "ema_third": emas,
    }.items():
        assert_allclose([float(row[name] or "nan") for row in rows], expected, atol=2**-32)
    stats.plot(history, ax=(ax := Figure().subplots()), measure="third")
    assert ax.get_ylabel() == "third of finished games"
    assert_allclose(ax.lines[0].get_ydata(), means[ends.any(axis=1)], atol=2**-32)
    assert_allclose(ax.lines[1].get_ydata(), np.array(emas)[ends.any(axis=1)], atol=2**-32)


def test_the_recorder_takes_floats(xp, device):
    scores, measures, ends = sample(1000, games=700)
    scores[0, :3] = np.nan, np.inf, -np.inf
    recorder = stats.Recorder()
    for row, end in zip(scores, ends, strict=True):
        recorder.record(on_device := xp.asarray(row.copy()), xp.asarray(end), reset=True)
        assert_array_equal(host(on_device), np.where(end, 0, row))
    scores[0, 0] = np.inf  # as an action, NaN would be illegal
    expected = columns(echoed(scores, measures, ends, device)) | {"turns": 0}
    del expected["third"]
    assert_same(columns(recorder.history), expected)
    assert recorder.history.totals.excluded == 3
    assert recorder.history.totals.sum == pytest.approx(math.fsum(scores[ends][3:].tolist()), rel=1e-15)
    (integers := stats.Recorder()).record(xp.ones(2, int), xp.ones(2), reset=True)
    with pytest.raises(TypeError, match="must be integers, as this recorder's first were"):
        integers.record(xp.ones(2), xp.ones(2), reset=True)


@pytest.mark.parametrize(
    ("base", "spacing", "shown"), [(0.001, 1e-7, "0.001000"), (1e6, 1 / 16, "1,000,000.1")]
)
def test_evaluate_a_function_with_box_actions(device, base, spacing, shown):
    scores = (base + spacing * np.arange(5)).astype(np.float32)
    actions = np.ones((5, 2, 3))
    actions[:, 0, 0], actions[:, 0, 2] = scores, range(5)

    def policy(boards, legal):
        assert (boards.shape, legal) == ((5, 2, 3), None)
        return actions

    result, expected = evaluated(ECHO, policy, 13, 5, device=device), (scores.tolist() * 3)[:13]
    assert result.scores.tolist() == expected
    assert result.mean == pytest.approx(statistics.fmean(expected), rel=1e-15, abs=2**-32)
    assert result.stderr == pytest.approx(statistics.stdev(expected) / math.sqrt(13), rel=1e-9, abs=0)
    assert result.measures == {"third": 23 / 13}
    assert f"mean {shown}, " in str(result)
    assert str(result).endswith("means of measures: third 1.769 (0.9092 to 2.629)")
    stats.plot(result, ax=(ax := Figure().subplots()))
    assert sorted(filter(None, ax.patches[0].get_data().values)) == [2, 2, 3, 3, 3]


def test_evaluate_ends_and_reports_despite_nans(device):
    healthy = evaluated(LANDER, episodes=8, num_games=4, parameters={"scale": 2})
    with pytest.warns(RuntimeWarning, match="NaN or infinite reward; 4 episodes are left out"):
        result = evaluated(
            LANDER, "random", 8, 4, parameters={"scale": [2, np.nan, 2, np.inf]}, device=device
        )
    kept = healthy.scores[::2].tolist()
    assert result.scores[::2].tolist() == kept
    assert (result.mean, result.quantiles[1]) == (statistics.fmean(kept), max(kept))
    assert result.non_finite == round(8 * healthy.mean_length - 4 * result.mean_length)
    assert "4 episodes are left out" in str(result)
    with pytest.warns(RuntimeWarning, match="3 episodes are left out"):
        nothing = evaluated(LANDER, episodes=3, parameters={"scale": np.nan}, device=device)
    assert np.isnan([nothing.mean, nothing.quantiles[0.5], nothing.measures["soft"], *nothing.interval]).all()
    stats.plot(nothing, ax=(ax := Figure().subplots()))
    assert not ax.patches[0].get_data().values.any()


def test_evaluate_a_simultaneous_game(device):
    def right(boards, legal):
        return np.full(legal.shape[:2], 2)

    result = evaluated(FORAGE, right, 20, 20, device=device, keep_boards=True)
    sim = Simulator(FORAGE, 20, device="cpu")
    first = {}
    while len(first) < 20:
        sim.step(right(sim.boards, sim.legal))
        for game in np.flatnonzero(sim.terminated | sim.truncated):
            first.setdefault(game, (sim.final_scores[game].tolist(), sim.final_boards[game].tolist()))
    scores, boards = zip(*(first[game] for game in range(20)), strict=True)
    assert (result.scores.tolist(), result.final_boards.tolist()) == (list(scores), list(boards))
    means = [statistics.fmean(column) for column in zip(*scores, strict=True)]
    assert [result.mean, result.measures["score_1"], result.measures["score_2"]] == pytest.approx(means)
    assert result.to_dict()["score_2"].tolist() == [row[2] for row in scores]
    assert result.win_rate is None
    stats.plot(result, ax=(ax := Figure().subplots()), measure="score_2")
    assert ax.lines[0].get_xdata()[0] == pytest.approx(means[2])
    stats.plot(result, ax=(ax := Figure().subplots()), measure="eaten")
    assert ax.lines[0].get_xdata()[0] == result.measures["eaten"]


@pytest.mark.filterwarnings("ignore:.* one game, repeated")
def test_evaluate_multi_discrete_actions_and_a_zero_sum_game_of_floats():
    never = evaluated(DIALS, lambda boards, _: np.tile([[1, 3], [5, 7]], (len(boards), 1, 1)), 5)
    assert (never.scores.tolist(), never.truncated) == ([12 * (3 - 1)] * 5, 5)
    duel = evaluated(
        MARKET,
        lambda boards, _: np.zeros(len(boards), int),
        5,
        parameters={"gains": [[0.5] * 4, [0.25] * 4] * 2},
    )
    assert (duel.mean, duel.win_rate) == (2 * (0.5 - 0.25), 1)


@pytest.mark.parametrize("autoreset", ["same_step", "next_step"])
def test_replay_with_a_row_of_parameters_and_excluded_episodes(autoreset):
    """At this scale only the softer landings have a finite score."""
    parameters = {"scale": 2.38e38, "gravity": np.linspace(1.5, 1.7, 6), "winds": np.arange(12).reshape(6, 2)}
    keywords = {"seed": 4, "first_game": 10, "parameters": parameters, "autoreset": autoreset}
    sim = Simulator(LANDER, 6, device="cpu", **keywords)
    sim.run(600)
    best = sim.history.best
    sim.reset(seed=4)
    sim.run(best.step)
    assert sim.history.totals.excluded > 20
    episode = stats.replay(LANDER, best, **keywords)
    assert sum(episode.rewards) == best.score
    assert episode.actions.shape == (sim.final_turns[best.game - 10], 2)
    assert_array_equal(episode.boards[-1], sim.final_boards[best.game - 10])


def test_replay_a_simultaneous_game():
    sim = Simulator(FORAGE, 9, device="cpu")
    sim.run(60)
    episode = stats.replay(FORAGE, worst := sim.history.worst)
    assert sum(episode.rewards)[0] == worst.score
    places = episode.boards[:, :, -1]
    assert_array_equal(places[1:], (places[:-1] + np.array([0, -1, 1])[episode.actions]) % 7)
    assert_array_equal(episode.rewards > 0, (places[1:] - places[:-1] - episode.boards[:-1, :, 0]) % 7 == 0)
