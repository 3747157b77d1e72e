"""Against OpenSpiel, move by move, and `resample` against a count of all deals."""

import collections
import copy
import itertools

import numpy as np
import pytest
from helpers import host, slow
from numpy.testing import assert_array_equal

from vecsim import Policy, Simulator, stats
from vecsim.games.hearts import Hearts, suit

pytestmark = pytest.mark.xdist_group("hearts")


def sorted_deals(random, count):
    """Nearly sorted decks give what chance seldom does: voids in the first trick, and hands of all points."""
    for _ in range(count):
        deck = sorted(range(52), key=lambda card: (card != 43, (suit(card) + 2) % 4))
        for one, other in random.integers(52, size=(random.integers(8), 2)):
            deck[one], deck[other] = deck[other], deck[one]
        yield [deck[13 * seat : 13 * seat + 13] for seat in random.permutation(4)]


@pytest.mark.parametrize("count", [50, slow(200)])
def test_every_move_is_open_spiels(count, device):
    oracle = pytest.importorskip("pyspiel").load_game("hearts(pass_cards=false)")
    sim = Simulator("hearts", 2 * count, device=device, array="numpy", autoreset="disabled")
    deals = [*sim.positions()["hands"][:count], *sorted_deals(np.random.default_rng(0), count)]
    leaders = [next(seat for seat in range(4) if 0 in hands[seat]) for hands in deals]
    sim.set_positions({"hands": deals, "leader": leaders})
    states = [oracle.new_initial_state() for _ in deals]
    for state, hands in zip(states, deals, strict=True):
        for action in (0, *np.transpose(hands).ravel()):
            state.apply_action(action)
    for _ in range(52):
        assert not sim.terminated.any()
        assert not sim.rewards.any()
        assert sim.players.tolist() == [state.current_player() for state in states]
        assert_array_equal(sim.legal, [state.legal_actions_mask() for state in states])
        actions = sim.random_actions().tolist()
        assert sim.to_text(actions) == [
            state.action_to_string(action) for state, action in zip(states, actions, strict=True)
        ]
        sim.step(actions)
        for state, action in zip(states, actions, strict=True):
            state.apply_action(action)
    assert sim.terminated.all()
    assert_array_equal(sim.rewards + 26, [state.returns() for state in states])
    assert set(sim.rewards.sum(axis=1).tolist()) == {-26, -78}  # Some have shot the moon.


def played(random, turns, deal=None):
    game = Hearts()
    game.reset(random)
    if deal:
        game.hands, game.leader = deal, next(seat for seat in range(4) if 0 in deal[seat])
    for _ in range(turns):
        game.step(int(random.choice(np.flatnonzero(game.legal()))), random)
    return game


def test_an_observation_counts_the_seats_from_the_viewer():
    game = played(np.random.default_rng(0), 0)
    game.hands, game.trick, game.leader = [[5], [6], [], []], [43, 0], 2
    game.is_gone[7] = game.lacks[3, 3] = True
    game.taken[2] = 9
    seen = game.observe(1)
    assert {card: code for card, code in enumerate(seen[:52].tolist()) if code} == {6: 1, 7: 2, 43: 4, 0: 5}
    assert np.argwhere(seen[52:68].reshape(4, 4)).tolist() == [[2, 3]]
    assert seen[68:].tolist() == [0, 9, 0, 0]


def test_resample_gives_a_possible_deal_that_follows_from_the_view_and_the_draws_alone():
    random = np.random.default_rng(0)
    for deal in [None] * 60 + [*sorted_deals(random, 60)]:
        game = played(random, random.integers(52), deal)
        player, other = game.mover(), copy.deepcopy(game)
        other.resample(player, random)
        flaws = Hearts.flaws(**{name: [value] for name, value in vars(other).items() if "space" not in name})
        assert not any(flaws.values())
        assert_array_equal(other.observe(player), game.observe(player))
        assert other.render(player) == game.render(player)
        assert_array_equal(other.render(), game.render())
        for each in (game, other):
            each.resample(player, np.random.default_rng(1))
        assert game.hands == other.hands


@pytest.mark.parametrize(
    ("voids", "is_even"), [((), True), ([(1, 0)], True), ([(1, 0), (2, 1), (3, 2)], False)]
)
def test_resample_reaches_every_deal_that_fits(voids, is_even):
    game, unseen = played(random := np.random.default_rng(0), 0), [4, 8, 5, 9, 6, 7]
    game.hands, game.is_gone[:] = [[50, 51], [5, 9], [6, 7], [4, 8]], True
    game.is_gone[[*unseen, 50, 51]] = False
    for void in voids:
        game.lacks[void] = True
    deals = {
        tuple(frozenset(order[start : start + 2]) for start in (0, 2, 4))
        for order in itertools.permutations(unseen)
        if not any(game.lacks[1 + place // 2, suit(card)] for place, card in enumerate(order))
    }
    counts = collections.Counter()
    for _ in range(40 * len(deals)):
        game.resample(0, random)
        counts[tuple(map(frozenset, game.hands[1:]))] += 1
    assert set(counts) == deals
    assert not is_even or all(abs(count - 40) < 4 * 40**0.5 for count in counts.values())


def test_the_search_chooses_alike_whatever_the_others_hold(device):
    sims = [Simulator("hearts", 64, device=device, array="numpy") for _ in range(2)]
    sims[0].run(21)
    fields, games = sims[0].positions(), sims[0].instances(range(64))
    for game in games:
        game.resample(game.mover(), np.random.default_rng(0))
    sims[1].run(21)
    sims[0].set_positions(fields)
    sims[1].set_positions(fields | {"hands": [game.hands for game in games]})
    assert [game.hands for game in games] != [[*hands] for hands in fields["hands"]]
    choices = [sim.choose(Policy("mcts", options={"simulations": 50})) for sim in sims]
    assert_array_equal(*choices)
    assert (choices[0] != sims[0].legal.argmax(axis=1)).any()


def test_the_search_gives_the_same_bits_on_both_devices(cupy):
    sims = [Simulator("hearts", 100, device=device) for device in ("cpu", "cuda")]
    for sim in sims:
        sim.run(60, Policy("mcts", options={"simulations": 50}))
    assert_array_equal(*(host(sim.boards) for sim in sims))


@pytest.mark.slow
def test_the_search_takes_under_three_points_from_random_players(device):
    result = stats.evaluate("hearts", "mcts", 600, opponent="random", device=device, quiet=True)
    assert result.interval[0] > -3
