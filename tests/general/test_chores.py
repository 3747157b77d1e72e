"""What the engine does for every game holds for each kind of general game."""

import copy

import numpy as np
import pytest
from helpers import (
    ECHO,
    FORAGE,
    GENERAL_GAMES,
    KUHN_THREE,
    LANDER,
    STORED,
    assert_go_on_alike,
    assert_same,
    everything,
    host,
    outputs,
    slow_if,
)
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("general")]


def games(*quick):
    each = [pytest.param(game, id=game.stem, marks=slow_if(game not in quick)) for game in GENERAL_GAMES]
    return pytest.mark.parametrize("game", each)


def assert_run_equals_steps(game, device, **keywords):
    ran, stepped = (Simulator(game, 133, device=where, **keywords) for where in (device, "cpu"))
    ran.run(90)
    for _ in range(90):
        stepped.step(stepped.random_actions())
    assert_same(everything(ran), everything(stepped))
    assert (ran.history.totals.count >= 133, ran.history.totals.illegal) == (True, 0)


@games(*GENERAL_GAMES)
def test_run_equals_steps_on_the_cpu(game, device):
    assert_run_equals_steps(game, device)


@pytest.mark.parametrize("game", [FORAGE, pytest.param(KUHN_THREE, marks=pytest.mark.slow)], ids=str)
def test_run_equals_steps_against_an_opponent(game, device):
    assert_run_equals_steps(game, device, opponent="random", autoreset="next_step")


@games(*GENERAL_GAMES)
def test_outputs_go_to_the_callers_arrays(game, device, xp):
    sim, plain = Simulator(game, 70, device=device), Simulator(game, 70, device="cpu")
    out = {name: xp.array(getattr(sim, name)) for name in sim.spec.outputs(70)}
    for _ in range(45):
        sim.step(sim.random_actions(), out=out)
    plain.run(45)
    assert_same({name: host(out[name]) for name in out}, {name: getattr(plain, name) for name in out})


def test_out_refuses_what_the_game_lacks(device, xp):
    sim = Simulator(LANDER, 4, device=device)
    for out, message in (
        ({"legal": xp.zeros((4, 1), bool)}, "a name in out must be .*not 'legal'"),
        ({"scores": xp.zeros(4, np.int32)}, "float32"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            sim.step(sim.random_actions(), out=out)
    assert sim.history.totals.steps == 0


@games(*GENERAL_GAMES)
def test_torch_gets_the_same_arrays(game, device):
    torch = pytest.importorskip("torch")
    sim, plain = Simulator(game, 70, device=device, array="torch"), Simulator(game, 70, device="cpu")
    for _ in range(30):
        actions = sim.random_actions()
        sim.step(actions.double() if actions.is_floating_point() else actions.long())
    plain.run(30)
    assert isinstance(sim.boards, torch.Tensor)
    assert_same(everything(sim), everything(plain))


@games(FORAGE)
@pytest.mark.parametrize("mode", ["next_step", "disabled"])
def test_every_restart_mode_plays_the_same_episodes(game, mode, device):
    def episodes(autoreset):
        sim, found = Simulator(game, 40, device=device, array="numpy", autoreset=autoreset), []
        waiting = np.zeros(40, bool)
        for step in range(150):
            sim.step(sim.random_actions())
            ended = sim.terminated | sim.truncated
            assert not ended[waiting].any()
            assert not sim.rewards[waiting].any()
            for row in np.flatnonzero(ended):
                found.append((row, sim.final_boards[row].tolist(), sim.final_scores[row].tolist()))
            if autoreset != "same_step":
                waiting = ended | (waiting & (autoreset == "disabled"))
                assert_array_equal(sim.boards[waiting], sim.final_boards[waiting])
            if autoreset == "disabled" and step % 3 == 0:
                sim.reset(mask=waiting)
                waiting[:] = False
        return [[episode for episode in found if episode[0] == row][:2] for row in range(40)]

    assert episodes(mode) == episodes("same_step")


@games(FORAGE, LANDER)
def test_games_swap_places_and_play_on(game, device):
    sim, order = Simulator(game, 70, device=device), np.random.default_rng(0).permutation(70)
    sim.run(13)
    before = outputs(sim)
    sim.copy_games(order)
    for name in {"boards", "legal", "players", "scores", "turns"} & sim.spec.outputs(70).keys():
        assert_array_equal(host(getattr(sim, name)), before[name][order], name)
    assert not host(sim.rewards).any()
    sim.run(50)
    assert sim.history.totals.illegal == 0


@games(FORAGE, LANDER)
def test_a_copy_goes_on_alike(game, device):
    sim = Simulator(game, 70, device=device)
    sim.run(13)
    assert_go_on_alike(sim, copy.deepcopy(sim))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("lander", {"gravity": [1.5, 2.5, 3.5], "scale": 2, "winds": [0.25, -1, 0, 2]}),
        ("forage", {"meals": [1, 2, 3]}),
    ],
)
def test_stored_snapshots_open_and_go_on(name, parameters, device):
    """Each was saved after 60 steps of such a simulator. Beside it stands its header as it then was."""
    game = STORED / f"{name}.h"
    sim = Simulator(game, 3, seed=1, device=device, parameters=parameters, keep_actions=2)
    played = []
    for _ in range(60):
        played.append(host(sim.random_actions()))
        sim.step(played[-1])
    loaded = vecsim.load(STORED / f"snapshot-2-{name}.npz", game=game, device=device)
    assert_array_equal(host(loaded.recent_actions()), np.stack(played[-2:], axis=1))
    assert_go_on_alike(sim, loaded)


def test_a_snapshot_of_another_game_is_refused():
    with pytest.raises(ValueError, match="echo has no parameter"):
        vecsim.load(STORED / "snapshot-2-lander.npz", game=ECHO, device="cpu")
