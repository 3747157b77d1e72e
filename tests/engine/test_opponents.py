import numpy as np
import pytest
from helpers import DUEL, HEADERS, assert_mean, host, outputs, slow
from numpy.testing import assert_array_equal

from vecsim import Policy, Simulator, stats
from vecsim.envs import VectorEnv

pytestmark = pytest.mark.unoptimised

FAVOURITE, EXTRA_TURNS = HEADERS / "favourite.h", HEADERS / "extra_turns.h"


def episodes_of_self_play(game, games, steps, **keywords):
    """For each game, its episodes: the boards, masks and movers along the way, and how it ended."""
    sim = Simulator(game, games, device="cpu", autoreset="next_step", **keywords)
    done, current = [[] for _ in range(games)], [[] for _ in range(games)]
    for _ in range(steps):
        now = outputs(sim)
        for i in range(games):
            current[i].append((now["boards"][i], now["legal"][i], now["players"][i]))
            if now["terminated"][i]:
                done[i].append((current[i], now["scores"][i]))
                current[i] = []
        sim.run(1)
    return done


@pytest.mark.parametrize(
    ("game", "seat", "options"),
    [
        ("tic_tac_toe", 0, {}),
        ("tic_tac_toe", 1, {}),
        slow("connect_four", "alternate", {}),
        ("go", "alternate", {"size": 4}),
        (EXTRA_TURNS, "alternate", {}),
    ],
)
def test_the_learner_sees_its_half_of_the_same_games_as_in_self_play(device, game, seat, options):
    games, keywords = 37, {"options": options, "first_game": 5, "seed": 3}
    expected = episodes_of_self_play(game, games, 300, **keywords)
    sim = Simulator(game, games, device=device, opponent="random", seat=seat, **keywords)
    episode, turn, gained, scores = np.zeros(games, int), np.zeros(games, int), np.zeros(games), []
    for _ in range(60):
        before = outputs(sim)
        sim.step(sim.random_actions())
        after = outputs(sim)
        gained += after["rewards"]
        for i in range(games):
            positions, score = expected[i][episode[i]]
            side = (5 + i + episode[i]) % 2 if seat == "alternate" else seat
            own = [position for position in positions[:-1] if position[2] == side]
            if own:
                assert_array_equal(before["boards"][i], own[turn[i]][0])
                assert_array_equal(before["legal"][i], own[turn[i]][1])
                assert (before["players"][i], before["turns"][i]) == (side, turn[i])
            turn[i] += 1
            assert after["terminated"][i] == (turn[i] >= len(own))
            if after["terminated"][i]:
                scores.append(-score if side else score)
                assert after["final_scores"][i] == gained[i] == scores[-1]
                assert after["final_turns"][i] == turn[i]
                if game != EXTRA_TURNS:
                    last_board, _, viewer = positions[-1]
                    assert_array_equal(
                        after["final_boards"][i], last_board if viewer == side else -last_board
                    )
                episode[i], turn[i], gained[i] = episode[i] + 1, 0, 0
    assert episode.min() >= 2
    assert (sim.history.totals.count, sim.history.totals.sum) == (len(scores), sum(scores))


def test_a_reset_takes_the_next_seat_and_a_seed_the_first(device):
    sim = Simulator("connect_four", 4, device=device, opponent="random")
    sim.reset(mask=np.array([True, True, False, False]))
    assert host(sim.players).tolist() == [1, 0, 0, 1]
    assert host(sim.boards).sum(axis=(1, 2)).tolist() == [-1, 0, 0, -1]
    sim.reset(seed=1)
    assert host(sim.players).tolist() == [0, 1, 0, 1]


def test_evaluation_is_from_the_learners_seat(device):
    """In random Tic-tac-toe, player 0 wins 737 games in 1,260 and loses 363."""
    for seat, mean in ((0, 374 / 1260), (1, -374 / 1260), ("alternate", 0)):
        result = stats.evaluate("tic_tac_toe", opponent="random", seat=seat, device=device, quiet=True)
        assert_mean(result, mean, 0)
    assert "the policy wins" in str(result)


def test_an_opponent_has_parameters_and_loses_by_an_illegal_move(device, xp):
    """Of ten stones, the learner takes three at a time; the opponent one, two, three, or what it cannot."""
    opponent = Policy(FAVOURITE, parameters=[[0], [1], [2], [7]])
    sim = Simulator(DUEL, 4, device=device, opponent=opponent, seat=0, autoreset="disabled")
    sim.run(1, Policy(FAVOURITE, parameters=[2]))
    assert host(sim.boards)[:, 0].tolist() == [6, 5, 4, 7]
    assert host(sim.rewards).tolist() == [0, 0, 0, 1]
    opponent.parameters[0] = xp.asarray([1.0])
    sim.step([2] * 4)
    assert host(sim.boards)[:, 0].tolist() == [1, 0, 1, 7]
    assert host(sim.rewards).tolist() == [0, -1, 1, 0]
    assert sim.history.totals.illegal == 0
    sim.step([2] * 4)
    assert host(sim.final_scores).tolist() == [-1, -1, 1, 1]
    assert sim.history.totals.illegal == 1


def test_the_limit_counts_the_learners_turns_and_leaves_it_a_board_to_bootstrap_from(device):
    envs = VectorEnv(
        "connect_four", 6, device=device, opponent="random", max_episode_steps=2, autoreset_mode="SameStep"
    )
    envs.reset(seed=0)
    assert not envs.step([0] * 6)[3].any()
    *_, truncated, info = envs.step([0] * 6)
    assert truncated.all()
    assert np.abs(info["final_obs"]).sum(axis=(1, 2)).tolist() == [4, 5] * 3
    assert info["final_info"]["player"].tolist() == [0, 1] * 3
    assert info["player"].tolist() == [1, 0] * 3


@pytest.mark.parametrize(("limit", "replies"), [(5000, 1000), (20, 20)])
def test_an_opponent_that_keeps_the_move_is_cut_off(device, limit, replies):
    sim = Simulator(
        EXTRA_TURNS,
        2,
        device=device,
        options={"length": 9000, "limit": limit},
        opponent=Policy(FAVOURITE, parameters=[1]),
        seat=1,
    )
    sim.step([0, 0])
    assert host(sim.truncated).all()
    assert host(sim.rewards).tolist() == [-replies] * 2


def test_the_best_game_against_an_opponent_replays():
    keywords = {"opponent": Policy(FAVOURITE, parameters=np.arange(50)[:, None] % 2), "seed": 2}
    sim = Simulator(EXTRA_TURNS, 50, device="cpu", **keywords)
    sim.run(40)
    episode = stats.replay(EXTRA_TURNS, sim.history.best, **keywords)
    assert episode.rewards.sum() == sim.history.best.score > 0


@pytest.mark.parametrize(
    ("game", "keywords", "message"),
    [
        ("2048", {"opponent": "random"}, "one player, so it takes no opponent"),
        ("go", {"opponent": "nobody"}, "unknown policy 'nobody'"),
        ("go", {"opponent": "random", "seat": 2}, "seat must be from 0 to 1, or 'alternate'"),
        ("go", {"seat": 0}, "give an opponent"),
    ],
)
def test_misuse_gets_a_clear_error(game, keywords, message):
    with pytest.raises(ValueError, match=message):
        Simulator(game, 1, device="cpu", **keywords)
