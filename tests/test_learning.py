import numpy as np
from helpers import host
from plain import game_2048 as plain

from vecsim import Policy, Simulator, stats

TUPLES = [[int(cell, 16) for cell in cells] for cells in ("012345", "456789", "012456", "45689a")]


def features(grid):
    views = [np.rot90(side, turns).ravel().tolist() for side in (grid, np.fliplr(grid)) for turns in range(4)]
    return [
        (table << 24) + sum(min(view[cell], 15) << 4 * place for place, cell in enumerate(cells))
        for view in views
        for table, cells in enumerate(TUPLES)
    ]


def test_each_update_is_td0_on_afterstates(device, xp):
    """One game, so that nothing races. Follows it to its end, with the weights read as it goes."""
    sim = Simulator("2048", 1, device=device, autoreset="disabled")
    policy = Policy("ntuple", parameters=np.random.default_rng(0).random(4 << 24, np.float32) * 50)
    sim.run(0, policy)

    def weights(indices):
        return host(policy.parameters[xp.asarray(indices)]).astype(float)

    previous = None
    while not host(sim.terminated)[0]:
        grid = host(sim.boards)[0].tolist()
        moves = [plain.slide(grid, direction) for direction in np.flatnonzero(plain.legal(grid))]
        worths = [points + weights(features(np.array(moved))).sum() for moved, points in moves]
        before = weights(previous) if previous else None
        sim.run(1, policy)
        reached = host(sim.boards)[0]
        # Mirror images tie, but for rounding.
        best = [
            np.array(moved)
            for (moved, _), worth in zip(moves, worths, strict=True)
            if worth > max(worths) - 0.01
        ]
        (afterstate, *_) = [moved for moved in best if moved[reached != moved].tolist() == [0]]
        if previous and not host(sim.terminated)[0]:
            assert np.allclose(weights(previous), before + 0.1 / 32 * (max(worths) - before.sum()), atol=1e-3)
        previous = features(afterstate)
    assert sim.history.totals.turns > 30


def test_the_last_afterstate_is_pulled_towards_zero(device, xp):
    sim = Simulator("2048", 1, device=device, autoreset="disabled")
    policy = Policy("ntuple", parameters=xp.full(4 << 24, 1e6, np.float32))
    while not sim.history.totals.count:
        assert float(policy.parameters.min()) > 0.99e6
        sim.run(50, policy)
    assert 0.89e6 < float(policy.parameters.min()) < 0.91e6


def test_it_learns_and_frozen_weights_keep_what_it_learnt(device):
    sim, learner = Simulator("2048", 128, device=device), Policy("ntuple")
    sim.run(6000, learner)
    assert stats.windowed(sim.history, episodes=200)[-1] > 5000
    learnt = host(learner.parameters)
    sim.reset(seed=1)
    sim.run(2000, Policy("ntuple", parameters=learner.parameters, options={"rate": 0}))
    assert sim.history.totals.mean > 5000
    assert np.array_equal(host(learner.parameters), learnt)
