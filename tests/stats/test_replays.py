"""Any evaluated episode comes back move by move."""

import pickle

import numpy as np
import pytest
from helpers import CAREER, DUEL, ECHO, FORAGE, HEADERS, host, slow
from pebbles import Pebbles
from players import CHECKSUM, checksum, first_legal

import vecsim
from vecsim import Policy, Simulator, stats

pytestmark = pytest.mark.unoptimised


def evaluated(*arguments, **keywords):
    return stats.evaluate(*arguments, quiet=True, **keywords)


class Whimsical:
    """It never plays the same again, and notes what it saw and played in each game."""

    def __init__(self, games):
        self.random, self.notes = np.random.default_rng(0), [[] for _ in range(games)]

    def __call__(self, boards, legal, active):
        actions = (host(legal) * self.random.random(legal.shape)).argmax(axis=1)
        for game in np.flatnonzero(host(active)):
            self.notes[game].append((host(boards)[game].tolist(), actions[game]))
        return actions


def test_the_moves_of_players_who_cannot_be_asked_again_are_logged(device):
    player = Whimsical(4)
    result = evaluated(Pebbles, player, 11, 4, opponent=player, device=device)
    result = pickle.loads(pickle.dumps(result))
    for game, notes in enumerate(player.notes):
        episodes = [result.replay(index) for index in range(game, 11, 4)]
        assert notes == [
            pair for each in episodes for pair in zip(each.boards.tolist(), each.actions, strict=False)
        ]
    last = result.replay(-1)
    assert (last.boards[-1, 0], last.boards[-1, 1]) == (0, result.episode_measures["spilt"][10])
    assert last.players.tolist() == [turn % 3 for turn in range(len(last.boards))]


def test_a_log_is_bounded_and_says_what_it_lacks(device):
    result = evaluated(Pebbles, Whimsical(2), 40, 2, opponent=Whimsical(2), replay_bytes=64, device=device)
    assert result.replay(1).rewards[:, 1].sum() == result.scores[1]
    with pytest.raises(ValueError, match=r"not in the log.*larger `replay_bytes`"):
        result.replay(38)
    with pytest.raises(ValueError, match="episode must be from -40 to 39"):
        result.replay(40)


def test_a_function_plays_its_whole_batch_again_where_the_log_is_short(device):
    def by_row(boards, legal):
        return np.minimum(np.arange(len(boards)) % 3, host(legal).sum(axis=1) - 1)

    whole, short = (
        evaluated(Pebbles, by_row, 30, 5, opponent=by_row, replay_bytes=size, device=device)
        for size in (None, 40)
    )
    for index in (22, 29):
        assert short.replay(index).boards.tolist() == whole.replay(index).boards.tolist()
    with pytest.raises(ValueError, match="players were not pickled"):
        pickle.loads(pickle.dumps(short)).replay(29)


@pytest.mark.parametrize(
    ("game", "policy", "keywords"),
    [
        (Pebbles, "random", {"first_game": 5}),
        slow(Pebbles, "random", {"opponent": "random", "openings": 3, "first_game": 4}),
        slow(Pebbles, first_legal, {"opponent": first_legal, "openings": 3}),
        slow(DUEL, "mcts:simulations=20", {"opponent": CHECKSUM, "max_turns": 2}),
        slow(DUEL, checksum, {"opponent": "mcts:simulations=20", "openings": 1}),
        slow(FORAGE, "random", {"parameters": {"meals": 1 + np.arange(7) % 3}}),
        slow(FORAGE, checksum, {"opponent": checksum}),
        slow(CAREER, "random", {"max_turns": 4}),
        slow(ECHO, "random", {}),
        slow(
            "2048", Policy(HEADERS / "favourite.h", parameters=np.arange(7)[:, None] % 4), {"replay_bytes": 8}
        ),
        slow("hex", "random", {"replay_bytes": 10**5}),
        slow("FrozenLake-v1", "random", {}),
    ],
)
def test_a_replay_ends_as_the_episode_did(device, game, policy, keywords):
    result = evaluated(game, policy, 19, 7, 3, keep_boards=True, device=device, **keywords)
    for index in (0, 8, 9, 18):
        episode, seat = result.replay(index), result.episode_seats[index] if result.has_opponent else ...
        rewards = episode.rewards
        if result.win_rate is not None:
            rewards = rewards * np.where(episode.players[:-1] == (0 if seat is ... else seat), 1, -1)
        assert rewards.sum(axis=0)[seat if rewards.ndim > 1 else ...] == pytest.approx(result.scores[index])
        if not result.has_opponent:
            assert len(episode.actions) == result.lengths[index]
            assert np.array_equal(episode.boards[-1], result.final_boards[index])


@pytest.mark.slow
def test_a_network_and_a_search_are_replayed_after_their_weights_have_changed(device):
    agent, _ = vecsim.train("tic_tac_toe", steps=0, num_games=32, device=device, quiet=True)
    search = vecsim.Search(Simulator("tic_tac_toe", 1, device=device), agent, simulations=4)
    result = evaluated("tic_tac_toe", agent, 20, 8, opponent=search, keep_boards=True)
    agent.parameters[:] = 0
    for index in range(20):
        assert np.array_equal(abs(result.replay(index).boards[-1]), abs(result.final_boards[index]))


@pytest.mark.slow
def test_a_learner_is_logged_and_playing_again_leaves_its_weights(device):
    learner = Policy("ntuple")
    whole, short = (evaluated("2048", learner, 4, 2, replay_bytes=size, device=device) for size in (None, 0))
    assert whole.replay(3).rewards.sum() == whole.scores[3]
    weights = host(learner.parameters)
    with pytest.raises(ValueError, match="a player learns"):
        short.replay(3)
    assert np.array_equal(host(learner.parameters), weights)
