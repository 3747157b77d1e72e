"""The spec, the outputs that derive from it, and what sinks add."""

import dataclasses

import numpy as np
import pytest
from gymnasium import spaces
from helpers import CATCH, DUEL, HEADERS, assert_same, everything, host
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator
from vecsim.engine.sinks import Sink, Statistics
from vecsim.spec import Declared

pytestmark = pytest.mark.unoptimised

SECRETS = HEADERS / "secrets.h"


def test_the_spec_is_frozen_and_describes_the_arrays():
    sim = Simulator(CATCH, 3, device="cpu", max_turns=4)
    spec = sim.spec
    assert (spec.observation_space, spec.action_space) == (
        spaces.Box(0, 2, (10, 5), np.int8),
        spaces.Discrete(3),
    )
    assert (spec.players, spec.simultaneous, spec.max_turns, spec.version) == (1, False, None, 1)
    for name, array in spec.outputs(3).items():
        assert (getattr(sim, name).shape, getattr(sim, name).dtype) == (array.shape, array.dtype)
    with pytest.raises(dataclasses.FrozenInstanceError):
        spec.players = 2


def test_a_new_kind_of_report_is_one_new_piece(device, tmp_path):
    (tmp_path / "wins.h").write_text("""
        struct Wins : Sink {
          static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
            batch.arrays.wins[game] += slot.score >= i32(batch.arrays.enough);
            return true;
          }
        };""")

    class Wins(Sink):
        header, arrays, numbers = str(tmp_path / "wins.h"), (Declared("wins", "count"),), {"enough": 1}

    sim, twin = (Simulator(CATCH, 99, device=device, sinks=(Statistics(), Wins())) for _ in range(2))
    sim.run(90)
    twin.restore(sim.snapshot())
    assert 2 * host(twin.wins).sum() - 990 == sim.history.totals.sum > -990
    sim.reset(seed=0)
    assert not host(sim.wins).any()


def test_each_player_sees_their_own_card(device):
    sim = Simulator(SECRETS, 70, device=device)
    for mover in (0, 1):
        views = [host(sim.observe(player)) for player in (0, 1)]
        assert_array_equal(views[mover], host(sim.boards))
        assert views[0][:, 0].max() < 10 <= views[1][:, 0].min()
        sim.run(1)
    with pytest.raises(ValueError, match="player must be from 0 to 1"):
        sim.observe(2)


def test_stones_change_sign_for_the_waiting_player_and_a_game_with_no_views_says_so(device):
    sim = Simulator("tic_tac_toe", 70, device=device, array="numpy")
    sim.run(8)
    assert_array_equal(sim.observe(0), np.where(sim.players[:, None, None], -sim.boards, sim.boards))
    with pytest.raises(ValueError, match="declare `hand_over` or"):
        Simulator(DUEL, 1, device=device).observe(1)


@pytest.mark.parametrize("through_run", [False, True])
def test_final_legal_is_a_truncated_games_mask_and_all_true_for_a_terminated_one(device, xp, through_run):
    sim, row = Simulator(SECRETS, 70, device=device, max_turns=2), xp.zeros((70, 2), bool)

    def play(steps):
        for _ in range(steps):
            sim.run(1) if through_run else sim.step(sim.random_actions())

    play(2)
    assert (host(sim.truncated).all(), host(sim.legal).all()) == (True, True)
    assert host(sim.final_legal).tolist() == [[True, False]] * 70
    sim.set_max_turns(None)
    play(4)
    assert (host(sim.terminated).all(), host(sim.final_legal).all()) == (True, True)
    sim.reset(seed=0)
    play(3)
    sim.step(sim.random_actions(), out={"final_legal": row})
    assert host(row).all()


@pytest.mark.parametrize("max_turns", [2, None])
def test_a_copy_of_a_finished_game_looks_finished(device, max_turns, tmp_path):
    ended = Simulator(SECRETS, 9, device=device, autoreset="disabled", max_turns=max_turns)
    ended.run(max_turns or 4)
    expected = {name: host(getattr(ended, name)) for name in ended.spec.outputs(9)} | {"rewards": 0}
    ended.run(1)  # which clears the flags
    ended.save(tmp_path / "a.npz")
    loaded = vecsim.load(tmp_path / "a.npz", game=SECRETS, device=device)
    twin = Simulator(SECRETS, 9, device=device, autoreset="disabled")
    twin.copy_games(np.arange(9), source=loaded)
    for name in twin.spec.outputs(9):
        assert_array_equal(host(getattr(twin, name)), expected[name], err_msg=name)


def test_a_seeded_reset_clears_a_games_memory(device):
    used, new = (Simulator(SECRETS, 70, device=device) for _ in range(2))
    used.run(9)
    used.reset(seed=0)
    for sim in (used, new):
        sim.run(1)
    assert_same(everything(used), everything(new))
    used.reset(seed=0, mask=np.arange(70) < 2)
    used.run(1)
    assert host(used.boards)[:3, 1].tolist() == [1, 1, 2]
