"""`mcts` for one player, for many, and with hidden information; and what `check` says of `resample`."""

import numpy as np
import pytest
from editing import edited
from gymnasium.spaces import Box, Discrete
from helpers import HEADERS, host, slow
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator

pytestmark = pytest.mark.unoptimised


class Branches(vecsim.Game):
    """Players pick one of three branches in turn, and the leaf has a reward for each."""

    hidden, parameters = False, ("leaves",)

    def __init__(self, players: int = 3):
        self.players, self.leaves = players, np.zeros((27, players))
        self.observation_space, self.action_space = Box(0, 27, (2,), np.int8), Discrete(3)

    def reset(self, random):
        self.depth = self.node = 0

    def mover(self):
        return self.depth % self.players

    def step(self, action, random):
        self.depth, self.node = self.depth + 1, 3 * self.node + action
        rewards = self.leaves[self.node] * (self.depth == 3)
        return rewards if self.players > 1 else rewards[0], self.depth == 3

    def observe(self, player=0):
        return [self.depth, self.node]


def backward_induction(leaves, depth=0):
    if len(leaves) == 1:
        return leaves[0]
    children = [backward_induction(part, depth + 1) for part in np.split(leaves, 3)]
    return max(children, key=lambda rewards: rewards[depth % len(rewards)])


@pytest.mark.parametrize("players", [1, slow(2), 3])
def test_each_player_seeks_their_own_reward_in_any_unit(players, device):
    random = np.random.default_rng(0)
    leaves = random.permuted(np.tile(np.arange(27.0)[:, None], (60, 1, players)), axis=1)
    leaves = leaves * 10.0 ** random.integers(-3, 4, (60, 1, players)) - 5
    sim = Simulator(Branches(players), 60, device=device, parameters={"leaves": leaves})
    sim.run(3, Policy("mcts", options={"simulations": 3000}))
    best = np.float32([backward_induction(each) for each in leaves])
    assert (host(sim.rewards).reshape(60, -1) == best).all(axis=1).mean() > 0.8  # by chance, 1 in 27


def test_rewards_that_are_not_finite_leave_its_moves_legal(device):
    leaves = np.random.default_rng(0).choice([np.nan, np.inf, -np.inf, 1], (60, 27, 3))
    sim = Simulator(Branches(3), 60, device=device, parameters={"leaves": leaves})
    assert set(host(sim.choose(Policy("mcts", options={"simulations": 3000}))).tolist()) == {0, 1, 2}


class Hoarder(Branches):
    """It finds its place in a list, which a simulation grows to many times the size of the real game's."""

    def reset(self, random):
        self.depth, self.node, self.hoard = 0, 0, []

    def step(self, action, random):
        self.hoard.extend([action * 2**40 + place] for place in range(100))
        self.node = sum(3 ** (self.depth - 1 - k) * (self.hoard[100 * k][0] >> 40) for k in range(self.depth))
        return super().step(self.hoard[-1][0] >> 40, random)


@pytest.mark.slow
def test_objects_that_grow_in_a_simulation_change_no_choice(device):
    given = {"leaves": np.random.default_rng(0).random((40, 27, 3))}
    sims = [Simulator(game(3), 40, device=device, parameters=given) for game in (Hoarder, Branches)]
    search = Policy("mcts", options={"simulations": 50})
    for _ in range(3):
        for sim in sims:
            sim.run(1, search)
        assert_array_equal(*(host(sim.rewards) for sim in sims))
        assert_array_equal(*(host(sim.boards) for sim in sims))


def test_it_keeps_a_pole_up(device):
    sim = Simulator("cartpole", 8, device=device)
    sim.run(100, Policy("mcts", options={"simulations": 50}))
    assert host(sim.turns).tolist() == [100] * 8  # Random play lasts for 22.


class Shells(vecsim.Game):
    """A pea is under one of three shells. Looking under the first costs 1, and a right guess earns 9."""

    hidden = True

    def __init__(self):
        self.observation_space, self.action_space = Discrete(3), Discrete(4)

    def reset(self, random):
        self.pea, self.prize, self.hint = int(random.integers(3)), 9, 0

    def step(self, action, random):
        if action == 3:
            self.hint = 1 + (self.pea == 0)
            return -1, False
        return self.prize * (action == self.pea), True

    def observe(self):
        return self.hint

    def resample(self, player, random):
        self.pea = 0 if self.hint == 2 else int(random.integers(self.hint, 3))


def test_it_uses_what_its_player_knows_and_no_more(device):
    sim = Simulator(Shells, 600, device=device, array="numpy", autoreset="disabled")
    peas, search = np.arange(600) % 3, Policy("mcts", options={"simulations": 200})
    sim.set_positions({"pea": peas, "hint": 1 + (peas == 0)})
    guesses = sim.choose(search)
    assert_array_equal(guesses == 0, peas == 0)
    assert 0.4 < np.mean((guesses == peas)[peas > 0]) < 0.6


def test_in_poker_it_plays_for_chips_and_not_only_to_win(device):
    """Against a bet, the jack loses either way, but folding loses less."""
    sim = Simulator("kuhn_poker", 40, device=device, array="numpy")
    cards = np.arange(40) % 2 * 2
    sim.set_positions({"card_0": [1] * 40, "card_1": cards, "betting": [0b10] * 40})
    assert_array_equal(sim.choose("mcts"), cards // 2)


class Idle(Shells):
    def resample(self, player, random):
        pass


class Forgetful(Shells):
    def resample(self, player, random):
        self.pea, self.hint = int(random.integers(3)), 0


class Partial(Shells):
    def reset(self, random):
        super().reset(random)
        self.prize = int(random.integers(9))


class Raising(Shells):
    def resample(self, player, random):
        self.pea = [1, 2][int(random.integers(3))]


class Impossible(Shells):
    def step(self, action, random):
        assert self.pea < 3
        return super().step(action, random)

    def resample(self, player, random):
        self.pea = 3


@pytest.mark.parametrize(
    ("game", "problem"),
    [
        (Idle, "`resample` never changes the game"),
        slow(Forgetful, r"what the player knows: on turn \d+, for player 0, the observation\[0\] goes"),
        (Partial, "never changes `self.prize`, which can change"),
        slow(Raising, r"IndexError: .*test_any_game.py:\d+\n +self.pea = \[1, 2\]"),
        slow(Impossible, "in a search, .* raise AssertionError"),
    ],
)
def test_check_finds_a_faulty_resample(game, problem):
    with pytest.raises(ValueError, match=problem):
        vecsim.check_game(game, num_games=2, steps=5, device="cpu")


class Fleeting(Shells):
    """The prize is shown on the first turn alone, and a player may remember it."""

    def __init__(self):
        self.observation_space, self.action_space = Discrete(12), Discrete(4)

    def reset(self, random):
        super().reset(random)
        self.prize = int(random.integers(9))

    def observe(self):
        return self.hint or 3 + self.prize


def test_check_lets_resample_keep_what_was_shown_earlier():
    assert "`resample` redrew `self.pea`," in vecsim.check_game(Fleeting, num_games=2, steps=5, device="cpu")


def test_a_helper_of_that_name_stays_a_helper():
    class Helped(Shells):
        def reset(self, random):
            self.pea, self.prize, self.hint = self.resample(random), 9, 0

        def resample(self, random):
            return int(random.integers(3))

    assert not Simulator(Helped, 1, device="cpu").spec.suits_mcts
    assert "No search will call `resample`" in vecsim.check_game(Helped, num_games=1, steps=1, device="cpu")


def test_a_resample_that_returns_a_copy_is_refused():
    class Copying(Shells):
        def resample(self, player, random):
            return int(random.integers(3))

    with pytest.raises(vecsim.TranslationError, match="must change the game itself"):
        Simulator(Copying, 1, device="cpu")


def kuhn_with(folder, body):
    declared = f"""static constexpr bool hidden_information = true;
    static void resample(State& state, int player, Random& random) {{ {body} }}
    static int mover("""
    return edited(folder, "static int mover(", declared, original=HEADERS / "kuhn.h")


@pytest.mark.slow
def test_a_header_may_resample_too(tmp_path, device):
    game = kuhn_with(tmp_path, "state.cards[1 - player] = 1 + (state.cards[player] + random.below(2)) % 3;")
    assert "kept" in vecsim.check_game(game, num_games=8, steps=20, device=device)
    sim = Simulator(game, 60, device=device, array="numpy")
    sim.step([1] * 60)
    cards = sim.boards[:, 0]
    assert_array_equal(sim.choose("mcts")[cards != 2], cards[cards != 2] == 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("", "never changes the game"),
        ("state.cards[player] = 1 + random.below(3);", "the observation or the"),
    ],
)
def test_check_finds_a_headers_faulty_resample(body, problem, tmp_path):
    with pytest.raises(ValueError, match=problem):
        vecsim.check_game(kuhn_with(tmp_path, body), num_games=8, steps=20, device="cpu")
