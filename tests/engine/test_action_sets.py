"""A game's own set of legal actions gives just what the same actions do as Bits."""

import numpy as np
import pytest
from helpers import HEADERS, assert_go_on_alike, assert_same, everything, host, slow

import vecsim
from vecsim import Policy, Search, Simulator
from vecsim.building import BuildError

STRIDE = HEADERS / "stride.h"
pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("stride")]


def twins(device, cells=1100, **keywords):
    return [
        Simulator(STRIDE, 71, device=where, options={"listed": listed, "cells": cells}, **keywords)
        for where, listed in ((device, 1), ("cpu", 0))
    ]


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        slow({"autoreset": "next_step", "cells": 1101}),
        slow({"autoreset": "disabled", "cells": 16384}),
        slow({"opponent": "random", "cells": 4672}),
    ],
    ids=str,
)
def test_it_plays_alike(device, keywords):
    sims, random = twins(device, **keywords), np.random.default_rng(0)
    for _ in range(30):
        actions = np.where(random.random(71) < 0.05, random.integers(1100, size=71), sims[1].random_actions())
        for sim in sims:
            sim.step(actions)
        assert_same(*map(everything, sims))
    assert_go_on_alike(*sims)
    totals = sims[0].history.totals
    assert 0 < totals.illegal < totals.count > totals.truncated > 0


@pytest.mark.slow
def test_it_is_saved_collected_and_searched_alike(device, tmp_path):
    def last_legal(board, legal, weights, random):
        return len(legal) - 1 - np.argmax(legal[::-1])

    results, logits = [], np.random.default_rng(0).normal(size=(71, 1100))
    for sim in twins(device, array="numpy"):
        sim.run(3, Policy("mcts", options={"simulations": 30}))
        sim.run(2, Policy(last_legal))
        sim.save(tmp_path / "a.npz")
        sim = vecsim.load(tmp_path / "a.npz", game=STRIDE, device=sim.device, array="numpy")
        found = Search(sim, lambda boards, _: (logits, boards[:, 0] / 128), simulations=12).run()
        results.append({name: host(array) for name, array in (found._asdict() | sim.collect(9)).items()})
    assert_same(*results)


def test_members_that_disagree_are_reported(tmp_path):
    (file := tmp_path / "careless.h").write_text(STRIDE.read_text().replace("gap < length", "gap <= length"))
    with pytest.raises(ValueError, match="do not agree on its members"):
        vecsim.check_game(file, device="cpu", num_games=4, steps=4)


def test_a_small_game_cannot_have_one(tmp_path):
    (file := tmp_path / "small.h").write_text(STRIDE.read_text().replace("actions = cells", "actions = 99"))
    with pytest.raises(BuildError, match="more than 1,024 actions"):
        Simulator(file, 1, device="cpu")
