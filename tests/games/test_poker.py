"""Against OpenSpiel, over the whole game tree."""

import collections
import itertools

import numpy as np
import pytest
from stepping import rows

from vecsim.games.kuhn_poker import KuhnPoker
from vecsim.games.leduc_poker import LeducPoker

# OpenSpiel's name, the deck, the cards in the order of dealing, and the number of information states.
GAMES = {
    KuhnPoker: ("kuhn_poker", 3, ("card_0", "card_1"), 12),
    LeducPoker: ("leduc_poker", 6, ("card_0", "card_1", "public_card"), 936),
}


def dealt(state, cards):
    while state.is_chance_node():
        state.apply_action(cards[sum(move.player < 0 for move in state.full_history())])
    return state


def moves(state, cards):
    for action in state.legal_actions():
        child = dealt(state.child(action), cards)
        yield state, action, child
        yield from moves(child, cards)


def position(rules, state, cards):
    tensor = state.information_state_tensor(0)
    fields = dict(zip(GAMES[rules][2], cards, strict=True))
    betting = tensor[5:] if rules is KuhnPoker else tensor[14:]
    fields["betting"] = sum(int(bit) << i for i, bit in enumerate(betting))
    return fields if rules is KuhnPoker else fields | {"round": int(any(tensor[8:14]))}


def assert_shows(found, states, where=slice(None)):
    views = [[state.information_state_tensor(player) for player in (0, 1)] for state in states]
    np.testing.assert_array_equal(found.views[where], views)
    np.testing.assert_array_equal(found.players[where], [state.current_player() for state in states])
    masks = np.array([state.legal_actions_mask() for state in states])
    np.testing.assert_array_equal(found.legal[where] if hasattr(found, "legal") else 1, masks)


@pytest.mark.parametrize("rules", GAMES)
def test_every_move_is_open_spiels(rules, step):
    name, deck, names, information_states = GAMES[rules]
    oracle, game = pytest.importorskip("pyspiel").load_game(name), rules()
    assert game.observation_space.shape == tuple(oracle.information_state_tensor_shape())
    assert game.action_space.n == oracle.num_distinct_actions()
    assert game.illegal_penalty == oracle.max_utility()
    cases = [
        (position(rules, state, cards), state, action, child)
        for cards in itertools.permutations(range(deck), len(names))
        for state, action, child in moves(dealt(oracle.new_initial_state(), cards), cards)
    ]
    positions, states, actions, children = zip(*cases, strict=True)

    found = step(game, rows(positions), np.array(actions))
    assert_shows(found.before, states)
    assert len(np.unique(found.before.boards, axis=0)) == information_states
    assert found.terminated.tolist() == [child.is_terminal() for child in children]
    assert found.rewards.tolist() == [child.returns()[state.current_player()] for _, state, _, child in cases]
    assert_shows(found.after, [child for child in children if not child.is_terminal()], ~found.terminated)


@pytest.mark.parametrize("rules", GAMES)
def test_every_deal_is_as_likely(rules):
    _, deck, names, _ = GAMES[rules]
    deals = set(itertools.permutations(range(deck), len(names)))
    game, random, counts = rules(), np.random.default_rng(0), collections.Counter()
    for _ in range(200 * len(deals)):
        game.reset(random)
        counts[tuple(getattr(game, name) for name in names)] += 1
    assert set(counts) == deals
    assert all(abs(count - 200) < 4 * 200**0.5 for count in counts.values())


@pytest.mark.parametrize("rules", GAMES)
def test_the_picture_shows_only_what_the_mover_knows(rules):
    game = rules()
    picture = game.render()
    game.card_1, game.public_card = 2, 4
    assert np.array_equal(game.render(), picture)
    game.card_0 = 1
    assert not np.array_equal(game.render(), picture)


@pytest.mark.parametrize(("rules", "in_round"), [(KuhnPoker, 0), (LeducPoker, 0), (LeducPoker, 1)])
@pytest.mark.parametrize("player", [0, 1])
def test_resample_draws_evenly_from_the_deals_that_look_the_same(rules, in_round, player):
    _, deck, names, _ = GAMES[rules]
    game, random, deals = rules(), np.random.default_rng(0), collections.defaultdict(set)
    game.round = in_round
    for deal in itertools.permutations(range(deck), len(names)):
        vars(game).update(zip(names, deal, strict=True))
        deals[game.observe(player).tobytes()].add(deal)
    for alike in deals.values():
        counts = collections.Counter()
        for _ in range(100 * len(alike)):
            vars(game).update(zip(names, min(alike), strict=True))
            game.resample(player, random)
            counts[tuple(getattr(game, name) for name in names)] += 1
        assert set(counts) == alike
        assert all(abs(count - 100) < 45 for count in counts.values())


@pytest.mark.parametrize(("rules", "ending"), [*zip(GAMES, [["bet", "call"], ["check"] * 4], strict=True)])
def test_the_text_shows_the_other_card_only_at_the_showdown(rules, ending):
    game = rules()
    for text in ending:
        assert [game.render(player).splitlines()[1 - player].count("[?]") for player in (0, 1)] == [1, 1]
        game.step(next(action for action in range(3) if game.action_text(action) == text), None)
    assert "?" not in game.render(0)
