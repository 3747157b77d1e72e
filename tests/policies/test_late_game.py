"""What the 2048 learner has for the late game: optimism, traces, stages, downgrading and restarts."""

import collections

import numpy as np
import pytest
from helpers import assert_same, everything, host
from plain import game_2048 as plain
from plain.ntuple import downgraded, features

from vecsim import Policy, Simulator, training

pytestmark = pytest.mark.unoptimised

STAGE = 4 << 24
OPTIONS = {"optimism": 500, "stages": 4, "stage_tile": 16, "downgrade": 64}


def stage_of(grid):
    return min(sum(2**tile for tile in np.ravel(grid).tolist() if tile >= 4) // 16, 3)


@pytest.mark.parametrize(("trace", "delay"), [(0, 1), (0.5, 4)])
def test_a_game_is_learned_as_plain_python_learns_it(device, xp, trace, delay):
    sim = Simulator("2048", 1, device=device, autoreset="disabled", keep_actions=1)
    policy = Policy("ntuple", options=OPTIONS | {"trace": trace})
    weights, seen = collections.defaultdict(float), set()

    def places(grid):
        grid = downgraded(np.array(grid), 64)
        return [stage_of(grid) * STAGE + place for place in features(grid)]

    def value(grid):
        return 500 + sum(weights[place] for place in places(grid))

    afterstates, values, worths = [], [], []  # of the moves played, as they were rated at the time

    def pull(turn):
        later = range(turn, min(turn + delay, len(values)))
        target = values[turn] + sum(trace ** (t - turn) * (worths[t + 1] - values[t]) for t in later)
        change = 0.1 / 32 * (target - value(afterstates[turn]))
        for place in set(places(afterstates[turn])):
            weights[place] += change

    while not host(sim.terminated)[0]:
        real = host(sim.boards)[0]
        grid = downgraded(real, 64)
        seen.add((stage_of(grid), int(real.max() - grid.max())))
        slides = {move: plain.slide(grid.tolist(), move) for move in np.flatnonzero(host(sim.legal)[0])}
        rated = {move: points + value(moved) for move, (moved, points) in slides.items()}
        sim.run(1, policy)
        move = host(sim.recent_actions())[0, 0]
        assert rated[move] == pytest.approx(max(rated.values()), abs=0.01)
        afterstates.append(slides[move][0]), values.append(value(slides[move][0])), worths.append(rated[move])
        if len(values) > delay:
            pull(len(values) - 1 - delay)
    worths.append(0)
    for age in range(delay):
        pull(len(values) - 1 - age)
    assert {(0, 0), (1, 0), (2, 0), (3, 0), (3, 1)} <= seen  # a stage, and how often tiles were halved
    learned = host(policy.parameters[xp.asarray(list(weights))])
    assert np.allclose(learned, list(weights.values()), atol=1e-3)
    assert int(xp.count_nonzero(policy.parameters)) == np.count_nonzero(learned)


@pytest.mark.parametrize("coherence", [0, 1])
def test_a_stage_takes_from_the_one_before_only_what_it_has_not_learned(device, xp, coherence):
    options = {"stages": 2, "stage_tile": 16, "coherence": coherence}
    sim, alone = Simulator("2048", 1, device=device), Policy("ntuple", options=options)
    sim.run(80, alone)
    first, second = alone.parameters.reshape(2, -1)[:, :STAGE]
    sim.reset(seed=0)
    agent, _ = training.train_2048(sim, Policy("ntuple", options=options), steps=80, quiet=True)
    promoted = agent.parameters.reshape(2, -1)[1]
    own, taken = xp.flatnonzero(second), xp.flatnonzero((first != 0) & (second == 0))
    assert len(taken) > 10
    assert (first[own] != 0).sum() > 10
    assert (promoted[own] == second[own]).all()
    assert (promoted[taken] == first[taken]).all()


def test_restarts_play_their_share_on_copies_of_one_stage_at_a_time(device, monkeypatch):
    sim, plain_sim = (Simulator("2048", 16, device=device) for _ in range(2))
    stints, run = [], Simulator.run

    def watched(self, steps, policy):
        if steps and self is not sim:
            stints.append((steps, {int((2 ** board.astype(int) // 64).sum()) for board in host(self.boards)}))
        run(self, steps, policy)

    frozen = Policy("ntuple", options={"stage_tile": 64, "rate": 0})
    plain_sim.run(1500, frozen)
    monkeypatch.setattr(Simulator, "run", watched)
    training.train_2048(sim, frozen, rates=[0], restarts=0.75, steps=1500, quiet=True)
    assert sum(steps for steps, _ in stints) == pytest.approx(4500, rel=0.1)
    assert {len(stages) for _, stages in stints} == {1}
    assert len(set.union(*(stages for _, stages in stints))) > 2
    assert_same(everything(sim), everything(plain_sim))


def test_restarts_learn_into_the_same_weights(device, xp):
    def weights_learned(restarts):
        sim = Simulator("2048", 8, device=device)
        agent, _ = training.train_2048(sim, restarts=restarts, steps=400, quiet=True)
        return int(xp.count_nonzero(agent.parameters))

    assert weights_learned(0.85) > 2 * weights_learned(0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"restarts": 1}, "restarts must be from 0 to 0.9"),
        ({"policy": Policy("ntuple", options={"stage_tile": 1000})}, "stage_tile must be a power of two"),
        ({"policy": Policy("ntuple", options={"downgrade": 15})}, "downgrade must be 0 or a power of two"),
    ],
)
def test_a_wrong_setting_is_named(keywords, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        training.train_2048(Simulator("2048", 1, device="cpu"), steps=1, **keywords)
