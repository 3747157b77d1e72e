"""Float scores and measures against exact sums. In echo.h the test chooses every reward."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import ECHO, LANDER, assert_same, host, outputs, whole
from numpy.testing import assert_array_equal

from vecsim import Simulator, stats

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("general")]


def pay(sim, rewards, ends=True, measures=0):
    actions = np.zeros((sim.num_games, 2, 3), np.float32)
    actions[:, 0, 0], actions[:, 0, 1], actions[:, 0, 2] = rewards, ends, measures
    sim.step(actions)


def exact(values, power=1):
    return float(sum(Fraction(value) ** power for value in np.ravel(values).tolist()))


@pytest.mark.parametrize("size", [0.001, -0.001, 1, 1_000_000, -1e9])
def test_small_and_large_returns_average_well(size, device):
    sim = Simulator(ECHO, 333, device=device)
    scores, measures = (size * np.random.default_rng(0).uniform(0.5, 1.5, (2, 5, 333))).astype(np.float32)
    for row, measured in zip(scores, measures, strict=True):
        pay(sim, row, measures=measured)
    history, totals = sim.history, sim.history.totals
    error = 2**-32 / abs(size) if abs(size) < 2**-9 else 0  # from there up, every float32 is kept whole

    def near(expected, times=1):
        return pytest.approx(expected, rel=times * error, abs=0)

    assert history.sum.tolist() == near([exact(row) for row in scores])
    assert history.squares.tolist() == near([exact(row, 2) for row in scores], 2)
    assert history.measures["third"].tolist() == near([exact(row) for row in measures])
    assert (totals.sum, totals.measures["third"]) == near((exact(scores), exact(measures)))
    assert totals.variance == pytest.approx(scores.var(dtype=float), rel=1e-6)
    assert_array_equal([history.min, history.max], [scores.min(axis=1), scores.max(axis=1)])
    for record, place in ((history.best, scores.argmax()), (history.worst, scores.argmin())):
        assert record == (scores.flat[place], place % 333, place // 333 + 1)


def test_large_returns_that_cancel_leave_the_small_ones(device):
    sim = Simulator(ECHO, 3, device=device)
    pay(sim, [2e9, 2**-20, -2e9])
    assert sim.history.totals.sum == 2**-20


def test_a_step_on_which_no_game_ends(device):
    sim = Simulator(ECHO, 3, device=device)
    pay(sim, 1.5, ends=False, measures=4)
    pay(sim, [1, 2, 3], ends=[True, False, True], measures=[0.25, 9, 0.5])
    table = sim.history.to_dict()
    assert_array_equal([table["mean"], table["mean_third"]], [[np.nan, 3.5], [np.nan, 0.375]])
    assert_array_equal([sim.history.min, sim.history.max], [[np.inf, 2.5], [-np.inf, 4.5]])


def test_scores_and_measures_that_cannot_be_summed_poison_nothing(device):
    sim = Simulator(ECHO, 7, device=device)
    pay(sim, [1, np.inf, np.inf, -np.inf, -np.inf, 1, 1], ends=False)
    assert (sim.history.totals.non_finite, sim.history.totals.excluded) == (4, 0)
    pay(sim, [1, 1, -np.inf, 1, 1, 1, 2], measures=[1, 1, 1, 1, 1, np.inf, 2])
    assert_array_equal(host(sim.final_scores), [2, np.inf, np.nan, -np.inf, -np.inf, 2, 3])
    pay(sim, 0.5)
    totals = sim.history.totals
    assert (totals.non_finite, totals.excluded, totals.count, totals.turns) == (5, 5, 9, 11)
    assert (totals.sum, totals.min, totals.max, totals.measures) == (8.5, 0.5, 3, {"third": 3})


def test_nan_rewards_in_a_run_are_counted_and_leave_the_other_games_alone(device):
    scale = np.where(np.arange(100) < 70, 1, np.nan)
    sim, sound = (Simulator(LANDER, n, device=device, parameters={"scale": scale[:n]}) for n in (100, 70))
    sim.run(200)
    sound.run(200)
    totals, rest = sim.history.totals, {"totals": None}
    assert (totals.non_finite, totals.mean) == (30 * 200, sound.history.totals.mean)
    assert totals.excluded >= 30 * 200 // 40
    assert_same(whole(sim.history) | rest, whole(sound.history) | rest)


def test_the_same_bits_on_any_device_thread_count_and_split(device):
    games = 5000
    scale = 10 ** np.random.default_rng(0).uniform(-4, 6, games)

    def played(start, stop, **keywords):
        sim = Simulator(
            LANDER, stop - start, first_game=start, parameters={"scale": scale[start:stop]}, **keywords
        )
        sim.run(70)
        return sim

    one = played(0, games, device="cpu", threads=1)
    many = played(0, games, device=device, threads=5)
    assert_same(outputs(many) | whole(many.history), outputs(one) | whole(one.history))
    shards = [played(*ends, device=device) for ends in ((0, 33), (33, 3001), (3001, games))]
    assert_same(whole(stats.merge([shard.history for shard in shards])), whole(one.history))


@pytest.mark.unoptimised
def test_an_opponents_opening_counts_too(device, tmp_path):
    (tmp_path / "opening.h").write_text("""#include "games/kit/general.h"
using namespace vecsim;
struct Game : GeneralGame {
  static constexpr int players = 2, actions = 1;
  struct State { i32 moves; };
  using Board = Discrete<1>;
  static int mover(const State& state) { return state.moves % 2; }
  static void reset(State&, Random&) {}
  static Result<float> step(State& state, u32, Random&) {
    return {state.moves++ ? 1 : math::nan, state.moves == 4};
  }
  static Board observe(const State&, int) { return {}; }
};""")
    sim = Simulator(tmp_path / "opening.h", 5, device=device, opponent="random", seat=1)
    for _ in range(2):
        sim.step([0] * 5)
    assert (sim.history.totals.non_finite, sim.history.totals.excluded) == (5, 5)
