"""A value that is too large spoils the figures on it, which then raise, and no others."""

import pickle

import numpy as np
import pytest
from helpers import ECHO, HEADERS, STORED

import vecsim
from vecsim import Simulator, stats
from vecsim.engine.quota import Quota, QuotaSimulator
from vecsim.storage import migrations

pytestmark = pytest.mark.unoptimised

SECRETS = HEADERS / "secrets.h"
# Each of three players in turn gains what `gains` gives that player. An episode is two rounds.
THREE = """#include "games/kit/general.h"
using namespace vecsim;
struct Game : GeneralGame {
  using Gains = Tensor<i32, 3>;
  PARAMETER(Gains, gains, {1, 1, 1});
  static constexpr int players = 3, actions = 1;
  struct State { i32 moves; };
  using Board = Discrete<1>;
  static int mover(const State& state) { return state.moves % 3; }
  static void reset(State&, Random&) {}
  Result<Gains> step(State& state, u32, Random&) const { return {gains, ++state.moves == 6}; }
  static Board observe(const State&, int) { return {}; }
};"""


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    (path := tmp_path_factory.mktemp("overflow") / "three.h").write_text(THREE)
    return path


def assert_spoilt(owner, *names, match=r"a score reached 2\^31 in size .* scale the rewards down"):
    for name in names:
        with pytest.raises(OverflowError, match=match):
            getattr(owner, name)


def end_with(sim, scores, measures):
    actions = np.zeros((sim.num_games, 2, 3), np.float32)
    actions[:, 0, 0], actions[:, 0, 1], actions[:, 0, 2] = scores, 1, measures
    sim.step(actions)


def test_a_wrapped_score_spoils_every_figure_on_scores(device, tmp_path):
    keywords = {"device": device, "options": {"stake": 10**9}}
    sim, other = (Simulator(SECRETS, 70, first_game=first, **keywords) for first in (0, 70))
    sound = Simulator(SECRETS, 70, device=device)
    live, counts = stats.Live(sim.history, quiet=True), []
    for _ in range(4):
        sim.step(sim.random_actions())
        counts.append(sim.history.totals.wrapped)
    assert counts == [0, 0, 70, 70]  # -3 billion is the first that does not fit
    sim.run(16), other.run(20), sound.run(20), live.update()
    sim.save(tmp_path / "a.npz")
    loaded = vecsim.load(tmp_path / "a.npz", game=SECRETS, device=device)

    for history in (sim.history, loaded.history, pickle.loads(pickle.dumps(sim.history))):
        assert_spoilt(history, "sum", "squares", "min", "max", "best", "worst")
        assert_spoilt(history.totals, "sum", "squares", "min", "max", "mean", "variance")
        for average in (stats.ema, stats.windowed, stats.running_mean):
            with pytest.raises(OverflowError):
                average(history)
        assert history.count.tolist() == sound.history.count.tolist()
        assert history.totals.turns == sound.history.totals.turns > 0
    assert loaded.history.totals == sim.history.totals
    assert "sum=overflowed" in repr(sim.history.totals)
    merged = stats.merge([loaded.history, other.history]).totals
    assert merged.overflows == {"score": 2 * sim.history.totals.wrapped}
    assert_spoilt(live, "ema")
    assert "ema" not in live.figures
    assert live.figures["overflows"] == sim.history.totals.wrapped

    sim.reset(seed=0)
    assert sim.history.totals.sum == 0


def test_an_evaluation_of_wrapped_scores_keeps_its_other_figures(device):
    result = stats.evaluate(SECRETS, episodes=10, quiet=True, device=device, options={"stake": 10**9})
    assert_spoilt(result, "mean", "stderr", "interval", "quantiles", "scores")
    assert result.mean_length == stats.evaluate(SECRETS, episodes=10, quiet=True, device=device).mean_length
    assert "mean overflowed" in str(result)
    assert "mean=overflowed" in repr(result)


def test_a_large_float_is_counted_and_spoils_only_the_sums_that_hold_it(device):
    sim = Simulator(ECHO, 3, device=device)
    end_with(sim, [1, 3e9, -(2**31)], [1, 2, 3])
    end_with(sim, [4, 5, 6], 1)
    history, totals = sim.history, sim.history.totals
    assert_spoilt(history, "sum", "squares")
    assert_spoilt(totals, "sum", "mean", "variance")
    assert (totals.count, totals.excluded, totals.min, totals.max) == (6, 0, -(2**31), 3e9)
    assert (totals.measures, history.best, history.since(1).sum.tolist()) == ({"third": 9}, (3e9, 1, 1), [15])
    assert stats.running_mean(history, measure="third").tolist() == [2, 1.5]


def test_a_large_measure_spoils_only_itself(device, capsys):
    sim = Simulator(ECHO, 3, device=device)
    with stats.Live(sim.history) as live:
        end_with(sim, [1, 2, 6], [1, 3e9, 3])
    assert live.ema == pytest.approx(sim.history.totals.mean) == 3
    for figures in (sim.history.measures, sim.history.totals.measures, live.measures):
        assert list(figures) == ["third"]
        with pytest.raises(OverflowError, match=r"the measure 'third' reached 2\^31 .* scale it down"):
            figures["third"]
    assert "1 overflows, third overflowed" in capsys.readouterr().err


def test_one_players_score_does_not_spoil_anothers(device, three):
    keywords = {"device": device, "quiet": True, "parameters": {"gains": [1, 10**9, 2]}}
    result = stats.evaluate(three, episodes=1, **keywords)
    assert (result.mean, result.quantiles[1]) == (6, 6)
    assert_spoilt(result, "scores", match="the measure 'score_1'")
    with pytest.warns(RuntimeWarning, match="one game"):
        assert stats.evaluate(three, episodes=2, opponent="random", seat=2, **keywords).mean == 12


@pytest.mark.parametrize("keywords", [{"opponent": "random", "seat": 2}, {"openings": 2}])
def test_a_score_that_wraps_before_the_learners_first_move_is_noticed(device, three, keywords):
    keywords = {**keywords, "device": device, "parameters": {"gains": [2 * 10**9] * 3}}
    sim = QuotaSimulator(three, 1, Quota(1, openings=keywords.pop("openings", 0)), **keywords)
    assert sim.history.totals.wrapped == 1
    assert_spoilt(sim.history.totals, "sum")


def test_an_older_file_with_wrapped_scores_is_spoilt_too():
    tree = migrations.snapshot_2_to_3({"history": {"wrapped": 4, "layout": [False, ["ties", "score_1"]]}})
    assert tree["history"]["overflows"] == [4, 0, 0, 4]
    assert vecsim.load(STORED / "snapshot-2-chess.npz", device="cpu").history.totals.overflows == {}
