"""Constants that reach the rules as data. Only a translation has them, so a fixture gives a header some."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from editing import edited
from helpers import HEADERS, assert_go_on_alike, host
from numpy.testing import assert_array_equal

from vecsim import Search, Simulator, check_game
from vecsim.compiler import headers

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("constants")]

ALMANAC = HEADERS / "almanac.h"
WORTHS, STRIDES = np.random.default_rng(0).random(2_500_000), np.array([7, 0, 2], np.uint8)


@pytest.fixture
def constants(monkeypatch):
    monkeypatch.setattr(headers.Header, "constants", arrays := {"worths": WORTHS, "strides": STRIDES})
    return arrays


@pytest.mark.parametrize("scale", [None, np.linspace(1, 2, 70)], ids=["alone", "after a parameter"])
def test_the_rules_read_them_and_users_do_not_see_them(scale, constants, device, tmp_path):
    parameters = {} if scale is None else {"scale": scale}
    changes = ("static constexpr double scale = 1", "PARAMETER(double, scale, 1)") * len(parameters)
    sim = Simulator(edited(tmp_path, *changes, original=ALMANAC), 70, device=device, parameters=parameters)
    pages, lengths = host(sim.boards).T
    sim.step(np.zeros(70, int))
    assert_array_equal(lengths, len(WORTHS))
    assert_array_equal(host(sim.rewards), np.float32(parameters.get("scale", 1) * WORTHS[pages + 7]))
    assert [*sim.parameters] == [*sim.snapshot().parameters] == [each.name for each in sim.spec.parameters]
    assert [*sim.parameters] == [*parameters]


def test_a_mask_is_stored_as_if_they_were_in_the_text(constants, device):
    """Otherwise a snapshot would stop fitting when a game's constants moved out of it."""
    sim = Simulator(ALMANAC, 2, device=device)
    assert_array_equal(sim.snapshot().arrays["slot_legal"], 0b101)
    assert_go_on_alike(sim, copy.deepcopy(sim))


def test_the_notation_the_search_an_opponent_and_the_audit_have_them(constants, device, xp):
    constants["worths"] = np.array([0, 0, 1, 0.0] * 4)
    sim = Simulator(ALMANAC, 40, device=device, max_turns=1)
    assert sim.to_text([0, 2] * 20) == ["7", "2"] * 20

    def network(boards, legal):
        return xp.zeros(legal.shape, np.float32), xp.zeros(len(legal), np.float32)

    chosen, places = host(Search(sim, network, simulations=8).run().actions), host(sim.boards)[:, 0] % 4
    assert (set(chosen[places == 3]), set(chosen[places == 0])) == ({0}, {2})

    sim = Simulator(ALMANAC, 40, device=device, opponent="random", seat=0)
    pages = host(sim.boards)[:, 0]
    sim.step([2] * 40)
    assert set((host(sim.boards)[:, 0] - pages - 2) % 16) == {7, 2}
    check_game(ALMANAC, num_games=4, steps=10, device=device)


def test_translations_that_differ_only_in_them_are_two_games():
    game = headers.find_game("kuhn_poker")
    one, other, same = (
        dataclasses.replace(
            game, translation=dataclasses.replace(game.translation, constants={"table": values})
        )
        for values in (np.arange(5), np.arange(5)[::-1], np.arange(5))
    )
    assert same.identity == one.identity != other.identity
    assert_array_equal(pickle.loads(pickle.dumps(other.for_workers())).constants["table"], [4, 3, 2, 1, 0])
