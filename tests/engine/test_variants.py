"""Every way to use a simulator, in every variant. On a GPU, each is compared with the CPU."""

import copy

import numpy as np
import pytest
from helpers import OUTPUTS, assert_go_on_alike, assert_same, everything, host, outputs
from numpy.testing import assert_array_equal
from variants import COSTLY_VARIANTS, VARIANTS

from vecsim import Simulator

every_variant = pytest.mark.parametrize("variant", VARIANTS)
with_further_builds = pytest.mark.parametrize("variant", COSTLY_VARIANTS)


def reports(sim):
    extras = {name: host(getattr(sim, name)) for name in ("ended", "final_players") if hasattr(sim, name)}
    if sim.batch.settings.keep_actions:
        extras["actions"] = host(sim.recent_actions())
    return everything(sim) | extras


@every_variant
def test_run_equals_steps_on_the_cpu(variant, device):
    for games in (1, 33, 1000):
        ran, stepped = (Simulator(**variant, num_games=games, device=where) for where in (device, "cpu"))
        for steps in (1, 2, 127, 128, 129):
            ran.run(steps)
            for _ in range(steps):
                stepped.step(stepped.random_actions())
            assert_same(reports(ran), reports(stepped))
            for sim in (ran, stepped):
                sim.reset(mask=np.arange(games) % 3 == 0)
        assert ran.history.totals.count >= games


@every_variant
def test_careless_steps_into_a_callers_arrays_equal_those_on_the_cpu(variant, device, xp):
    sim, plain = (Simulator(**variant, num_games=301, device=where) for where in (device, "cpu"))
    out, rng = {name: xp.asarray(own) for name, own in outputs(sim).items()}, np.random.default_rng(0)
    for actions in rng.integers(sim.num_actions, size=(40, 301)):
        sim.step(actions, out=out)
        plain.step(actions)
        assert_same(reports(sim) | {name: host(out[name]) for name in OUTPUTS}, reports(plain))
    assert plain.history.totals.illegal > 0


@with_further_builds
def test_a_snapshot_goes_on_alike(variant, device):
    sim = Simulator(**variant, num_games=100, device=device)
    for _ in range(2):  # amid the first episodes, and when many games wait
        sim.run(2)
        twin = copy.deepcopy(sim)
        assert_go_on_alike(sim, twin)
        assert_same(reports(twin), reports(sim))


def swapped(variant, device):
    sim, order = Simulator(**variant, num_games=100, device=device), np.random.default_rng(0).permutation(100)
    sim.run(9)
    before = outputs(sim)
    sim.copy_games(order)
    return sim, {name: array[order] for name, array in before.items()}


@with_further_builds
def test_games_swap_places_and_play_on(variant, device):
    sim, expected = swapped(variant, device)
    for name in ("boards", "legal", "players", "scores", "turns"):
        assert_array_equal(host(getattr(sim, name)), expected[name])
    sim.run(50)
    assert sim.history.totals.illegal == 0


@every_variant
def test_copies_play_on_alike_on_both_devices(variant, cupy):
    sims = [swapped(variant, device)[0] for device in ("cuda", "cpu")]
    for sim in sims:
        sim.run(50)
    assert_same(*map(reports, sims))
