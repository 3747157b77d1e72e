"""General games against versions that share no code with them, and the arrays of several players."""

import re

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from helpers import CARTPOLE, DIALS, FORAGE, HEADERS, KUHN_THREE, MARKET, ROOT, assert_uniform, host
from numpy.testing import assert_allclose, assert_array_equal
from plain import forage

from vecsim import Policy, Simulator

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("general")]

FAVOURITE = HEADERS / "favourite.h"


def last_boards(sim):
    """Where the step led, before any restart."""
    ended = (sim.terminated | sim.truncated).reshape(-1, *[1] * (sim.boards.ndim - 1))
    return np.where(ended, sim.final_boards, sim.boards)


@pytest.mark.parametrize(
    "changes", [{}, {"gravity": 3.7, "length": 0.25, "force": 4.0}], ids=["usual", "mars"]
)
def test_cartpole_is_gymnasiums(changes, device):
    sim = Simulator(CARTPOLE, 37, device=device, array="numpy", parameters=changes)
    peer = gymnasium.make("CartPole-v1").unwrapped
    if changes:
        peer.gravity, peer.length, peer.force_mag = changes.values()
        peer.polemass_length = peer.masspole * peer.length
    assert (sim.spec.observation_space, sim.spec.action_space) == (peer.observation_space, peer.action_space)
    assert sim.spec.max_turns == gymnasium.spec("CartPole-v1").max_episode_steps
    for _ in range(80):
        assert (abs(sim.boards[sim.turns == 0]) <= 0.05).all()
        before, actions = sim.boards.copy(), sim.random_actions().copy()
        sim.step(actions)
        for game, board in enumerate(last_boards(sim)):
            peer.state, peer.steps_beyond_terminated = before[game].astype(float), None
            expected, reward, terminated, *_ = peer.step(actions[game])
            assert_allclose(board, expected, rtol=1e-6, atol=1e-6)
            assert (sim.rewards[game], sim.terminated[game]) == (reward, terminated)
    assert sim.history.totals.count > 37


def test_the_manual_shows_the_example_and_games_that_work(device, tmp_path):
    example, game, levels = re.findall(
        r"```cpp\n(//.*?)```", (ROOT / "docs" / "general-games.md").read_text(), re.DOTALL
    )
    assert example == CARTPOLE.read_text()
    (tmp_path / "lowest.h").write_text(game)
    sim = Simulator(tmp_path / "lowest.h", 3, device=device)
    for _ in range(5):
        sim.step([[0, 3, 0], [2, 2, 2], [3, 2, 1]])
    assert host(sim.final_scores).tolist() == [[0, 20, 0], [0, 0, 0], [0, 0, 7.5]]
    assert sim.history.totals.measures == {"ties": 5, "score_1": 20, "score_2": 7.5}
    (tmp_path / "levels.h").write_text(levels)
    sim = Simulator(tmp_path / "levels.h", 1, device=device)
    assert [sim.step([0]) or host(sim.boards)[0] for _ in range(3)] == [3, 4, 5]


def test_a_world_for_three_at_once_is_its_plain_twin(device):
    games, rng = 45, np.random.default_rng(0)
    meals = rng.integers(1, 9, games)
    sim = Simulator(FORAGE, games, device=device, array="numpy", parameters={"meals": meals})
    assert (sim.spec.players, sim.spec.simultaneous) == (3, True)

    def food_on(board):
        return (board[0, 0] + board[0, -1]) % forage.CELLS

    def new_twin(game):
        return forage.Forage(sim.boards[game, :, -1], food_on(sim.boards[game]), meals[game])

    twins, scores, finished = list(map(new_twin, range(games))), np.zeros((games, 3), np.float32), []
    for _ in range(120):
        assert sim.boards.tolist() == [twin.views() for twin in twins]
        assert sim.legal.tolist() == [twin.legal() for twin in twins]
        assert_array_equal(sim.scores, scores)
        actions = np.where(rng.random((games, 3)) < 0.03, forage.LEFT, sim.random_actions())
        sim.step(actions)
        for game, (twin, board) in enumerate(zip(twins, last_boards(sim), strict=True)):
            rewards, over = twin.step(actions[game], food_on(board))
            scores[game] += np.float32(rewards)
            cut = twin.turns == forage.MAX_TURNS and not over
            assert_array_equal(sim.rewards[game], np.float32(rewards))
            assert (sim.terminated[game], sim.truncated[game]) == (over, cut)
            if over or cut:
                assert board.tolist() == twin.views()
                assert sim.final_legal[game].tolist() == (twin.legal() if cut else [[True] * 3] * 3)
                assert (*sim.final_scores[game], sim.final_turns[game]) == (*scores[game], twin.turns)
                finished.append([twin.eaten, *scores[game].tolist()])
                twins[game], scores[game] = new_twin(game), 0
    totals, (eaten, first, second, third) = sim.history.totals, np.sum(finished, axis=0)
    assert (totals.count, totals.sum) == (len(finished), first)
    assert totals.measures == {"eaten": eaten, "score_1": second, "score_2": third}
    assert min(totals.truncated, totals.illegal) > 10


def test_kuhn_poker_for_three_is_open_spiels(device):
    peer = pytest.importorskip("pyspiel").load_game("kuhn_poker", {"players": 3})
    games = 100
    sim = Simulator(KUHN_THREE, games, device=device, array="numpy")
    states, deals = [None] * games, {}
    for _ in range(40):
        views = np.stack([sim.observe(player) for player in range(3)], axis=1)
        for game in np.flatnonzero(sim.turns == 0):
            states[game], cards = peer.new_initial_state(), tuple(views[game, :, 3:7].argmax(axis=1))
            deals[cards] = deals.get(cards, 0) + 1
            for card in cards:
                states[game].apply_action(card)
        assert sim.players.tolist() == [state.current_player() for state in states]
        assert_array_equal(views, [[state.information_state_tensor(p) for p in range(3)] for state in states])
        assert_array_equal(sim.boards, views[np.arange(games), sim.players])
        actions = sim.random_actions().copy()
        sim.step(actions)
        for state, action in zip(states, actions, strict=True):
            state.apply_action(action)
        assert sim.rewards.tolist() == [state.returns() for state in states]
        assert sim.terminated.tolist() == [state.is_terminal() for state in states]
    assert len(deals) == 24
    assert_uniform(list(deals.values()))


def test_a_multi_discrete_action_and_a_discrete_board(device):
    sim = Simulator(DIALS, 200, device=device, array="numpy")
    assert sim.spec.observation_space == spaces.Discrete(3)
    assert sim.spec.action_space == spaces.MultiDiscrete([[3, 4], [5, 6]], start=[[-1, 0], [1, 2]])
    assert (sim.legal, sim.final_legal, sim.boards.shape) == (None, None, (200,))
    seen = []
    for last in range(2, 8):  # the sum goes from 6 to 11, as the secret does
        sim.reset(seed=0)
        sim.step(np.tile([[-1, 2], [3, last]], (200, 1, 1)))
        assert_array_equal(sim.rewards, np.where(sim.terminated, 2, 1))
        assert_array_equal(last_boards(sim) == 1, sim.terminated)
        seen.append(last_boards(sim))
    secrets = np.argmax(np.equal(seen, 1), axis=0)
    assert_array_equal(seen, 1 + np.sign(np.arange(6)[:, None] - secrets))
    assert_uniform(np.bincount(secrets, minlength=6))


def test_float_rewards_of_two_players_are_zero_sum(device):
    sim = Simulator(MARKET, 3, device=device, array="numpy")
    rewards = []
    for stall in (2, 3, 0, 2):
        sim.step([stall] * 3)
        rewards.append(sim.rewards[0])
    assert rewards == [4, 1, 0.25, 3]
    assert sim.final_scores.tolist() == [4 - 1 + 0.25 - 3] * 3
    assert (sim.history.totals.mean, sim.history.measures) == (0.25, {})


def test_each_players_view_of_a_simultaneous_game_is_its_board(device):
    sim = Simulator(FORAGE, 70, device=device)
    sim.run(9)
    for player in range(3):
        assert_array_equal(host(sim.observe(player)), host(sim.boards)[:, player])
    with pytest.raises(ValueError, match=r"player must be from 0 to 2"):
        sim.observe(3)


@pytest.mark.parametrize("seat", [0, 2, "alternate"])
def test_an_opponent_moves_at_once_for_every_other_seat(seat, device):
    games, opponent = 40, Policy(FAVOURITE, parameters=[forage.RIGHT])
    sim = Simulator(FORAGE, games, device=device, array="numpy", opponent=opponent, seat=seat)
    whole = Simulator(FORAGE, games, device=device, array="numpy")
    rows = np.arange(games)
    seats, total = rows % 3 if seat == "alternate" else np.full(games, seat), 0.0
    for _ in range(60):
        assert_array_equal(sim.players, seats)
        for name in ("boards", "legal", "scores"):
            assert_array_equal(getattr(sim, name), getattr(whole, name)[rows, seats], name)
        actions = np.full((games, 3), forage.RIGHT)
        actions[rows, seats] = sim.random_actions()
        sim.step(actions[rows, seats])
        whole.step(actions)
        assert_array_equal(sim.rewards, whole.rewards[rows, seats])
        assert_array_equal(last_boards(sim), last_boards(whole)[rows, seats])
        ended = whole.terminated | whole.truncated
        total += whole.final_scores[rows, seats][ended].sum(dtype=float)
        seats = (seats + ended * (seat == "alternate")) % 3
    assert sim.history.totals.sum == total
    assert sim.history.totals.measures == {"eaten": whole.history.totals.measures["eaten"]}


@pytest.mark.parametrize("seat", range(3))
def test_an_opponent_takes_every_other_turn(seat, device):
    """The others always bet, so the learner either calls or loses its ante."""
    opponent, calls = Policy(FAVOURITE, parameters=[1]), np.arange(60) % 2
    sim = Simulator(KUHN_THREE, 60, device=device, array="numpy", opponent=opponent, seat=seat)
    assert sim.boards[:, seat].all()
    assert sim.boards[:, 7:].sum(axis=1).tolist() == [seat] * 60
    cards = np.stack([sim.observe(player)[:, 3:7].argmax(axis=1) for player in range(3)])
    sim.step(calls)
    if seat == 0:  # who passed first is asked again
        assert_array_equal(sim.terminated, calls)
        first = sim.final_scores.copy()
        sim.step(calls)
        sim.final_scores[calls == 1] = first[calls == 1]
    assert_array_equal(sim.final_scores, np.where(calls, np.where(cards.argmax(axis=0) == seat, 4, -2), -1))
    assert sim.final_boards[:, seat].all()


def test_a_last_reward_is_for_the_seat_that_played(device):
    sim = Simulator(KUHN_THREE, 60, device=device, array="numpy", opponent=Policy(FAVOURITE, parameters=[1]))
    for _ in range(4):
        sim.step([1] * 60)
        assert_array_equal(sim.rewards, sim.final_scores)
    assert set(sim.rewards) == {-2, 4}


def test_a_seat_must_be_one_of_the_games(device):
    with pytest.raises(ValueError, match="seat must be from 0 to 2, or 'alternate', not 3"):
        Simulator(KUHN_THREE, 1, device=device, opponent=FAVOURITE, seat=3)


def test_the_search_reads_each_games_parameters(device):
    """One stall in each game gives the first player a gain that nothing later makes up for."""
    gains = np.zeros((4, 2, 4))
    gains[range(4), 0, range(4)] = 3
    sim = Simulator(MARKET, 4, device=device, parameters={"gains": gains})
    sim.run(1, Policy("mcts", options={"simulations": 200}))
    assert host(sim.rewards).tolist() == [3] * 4


@pytest.mark.parametrize("game", [KUHN_THREE, "minesweeper"], ids=["kuhn_three", "minesweeper"])
def test_the_search_refuses_to_peek(game):
    sim = Simulator(game, 1, device="cpu")
    with pytest.raises(RuntimeError, match="mcts would peek: this game has hidden information"):
        sim.run(1, "mcts")
    assert sim.history.totals.steps == 0
