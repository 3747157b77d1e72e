"""A search refuses a game in Python that has a secret and does not state `hidden`."""

import dataclasses
import enum
import inspect
import logging
import math
import warnings
from random import Random

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import ROOT
from mazes import Bets, Maze

import vecsim
from vecsim import Policy, Search, Simulator, stats
from vecsim.cli import main
from vecsim.compiler import headers
from vecsim.engine.plain import secrets, table
from vecsim.engine.players import peeking

pytestmark = pytest.mark.unoptimised

SECRETIVE, HONEST, LOG = {}, [], logging.getLogger(__name__)


def hides(*names):
    return lambda kind: SECRETIVE.setdefault(kind, names) and kind


def honest(kind):
    HONEST.append(kind)
    return kind


class Base(vecsim.Game):
    action_space = Discrete(4)

    def __init__(self):
        self.turn = self.place = self.secret = self.total = 0
        self.prepare()
        self.observation_space = Box(-np.inf, np.inf, np.shape(self.observe(*[0] * (self.players > 1))))

    def prepare(self):
        pass

    def reset(self, random):
        pass

    def mover(self):
        return self.turn % 2

    def observe(self, player=0):
        return (self.place,)


@hides("secret")
class Guess(Base):
    def reset(self, random):
        self.secret = random.integers(self.action_space.n)

    def step(self, action, random):
        return int(action == self.secret), True


@hides("ship")
class SetOfCells(Base):
    def reset(self, random):
        self.ship = {(int(random.integers(2)), int(random.integers(2)))}

    def step(self, action, random):
        return int(divmod(action, 2) in self.ship), True


class Mine:
    def __init__(self, place):
        self.place = place


@hides("mines")
class SetOfObjects(Base):
    def reset(self, random):
        self.mines = {Mine(int(random.integers(4)))}

    def step(self, action, random):
        return int(any(mine.place == action for mine in self.mines)), True


@hides("secret")
class GuessAmongThousands(Guess):
    action_space = Discrete(16000)


@hides("secret")
class RareTrap(Base):
    def reset(self, random):
        self.secret = int(random.random() < 1e-5)

    def step(self, action, random):
        return -self.secret * action, True


@hides("code")
class Safe(Base):
    """Nothing shows until all six digits are right."""

    action_space = Discrete(10)

    def prepare(self):
        self.code, self.typed = np.zeros(6, int), np.zeros(6, int)

    def reset(self, random):
        self.code = random.integers(10, size=6)

    def step(self, action, random):
        self.typed[self.turn] = action
        self.turn += 1
        return int(self.turn == 6 and np.array_equal(self.code, self.typed)), self.turn == 6

    def observe(self):
        return self.typed


@hides("deck")
class Blackjack(Base):
    action_space = Discrete(2)

    def prepare(self):
        self.deck = np.arange(52)

    def reset(self, random):
        random.shuffle(self.deck)

    def step(self, action, random):
        self.turn += action
        total = np.sum(self.deck[: self.turn + 4] % 13)
        return (0 if action or total > 40 else total), action == 0 or total > 40 or self.turn > 8

    def observe(self):
        return np.where(np.arange(14) < self.turn + 4, self.deck[:14], -1)


@hides("secret")
class Pennies(Base):
    """The second player does not see the first one's move."""

    players, action_space = 2, Discrete(2)
    parameters = ("is_shown",)

    def prepare(self):
        self.is_shown = False

    def step(self, action, random):
        self.turn += 1
        if self.turn == 1:
            self.secret = action
            return 0, False
        return (1 if action == self.secret else -1), True

    def observe(self, player):
        return (self.secret if self.is_shown or player == 0 else 0,)


@hides("secret")
class PaysAtTheEnd(Base):
    def reset(self, random):
        self.secret = random.integers(4)

    def step(self, action, random):
        self.place, self.turn = random.integers(10**6), self.turn + 1
        self.total += action
        return int(self.turn == 400 and action == self.secret), self.turn == 400

    def measures(self):
        return {"total": self.total}


@hides("secret")
class DrawnLate(Base):
    def step(self, action, random):
        self.turn += 1
        self.place = (self.place * 5 + action) % 1_000_003
        if self.turn == 300:
            self.secret = random.integers(4)
        return int(self.turn == 310 and action == self.secret), self.turn == 310


@hides("secret")
class Corridor(Base):
    """A cue shows at the start, and says which way to turn at the far end."""

    max_turns = 40

    def reset(self, random):
        self.secret = random.integers(2)

    def step(self, action, random):
        self.turn += 1
        if self.place == 25 and action < 2:
            return int(action == self.secret), True
        self.place = min(max(self.place + (action == 2) - (action == 3), 0), 25)
        return 0, False

    def observe(self):
        return self.place, self.secret if self.turn < 5 else -1


@hides("secret")
class Winding(Base):
    """One of two doors pays, at the end of a way of 31 steps that random play would hardly finish."""

    max_turns = 80

    def prepare(self):
        self.is_wall = np.pad(np.zeros((5, 10), bool), 1, constant_values=True)
        self.is_wall[2, :10] = self.is_wall[4, 2:] = True
        self.row = self.column = 1

    def reset(self, random):
        self.secret = random.integers(2)

    def step(self, action, random):
        if (self.row, self.column) == (5, 10):
            return int(action == self.secret), True
        row, column = self.row + (1, -1, 0, 0)[action], self.column + (0, 0, 1, -1)[action]
        if not self.is_wall[row, column]:
            self.row, self.column = row, column
        return 0, False

    def observe(self):
        return self.row, self.column


@hides("mines")
class Mines(Base):
    action_space = Discrete(64)

    def prepare(self):
        self.mines, self.is_open = np.zeros(64, bool), np.zeros(64, bool)

    def reset(self, random):
        self.mines = random.random(64) < 0.15
        self.is_open = (random.random(64) < 0.5) & ~self.mines

    def legal(self):
        return ~self.is_open

    def step(self, action, random):
        self.is_open[action] = True
        return 1, self.mines[action]

    def observe(self):
        return np.where(self.is_open, np.roll(self.mines, 1).astype(int) + np.roll(self.mines, -1), -1)


@hides("goal")
class Treasure(Base):
    max_turns = 20

    def prepare(self):
        self.agent, self.goal = np.zeros(2, int), np.zeros(2, int)

    def reset(self, random):
        self.agent, self.goal = random.integers(30, size=2), random.integers(30, size=2)

    def step(self, action, random):
        self.agent[action // 2] += action % 2 * 2 - 1
        return 0, np.array_equal(self.agent, self.goal)

    def observe(self):
        return self.agent


@hides("secret")
class NoisySensor(Base):
    def reset(self, random):
        self.secret = random.uniform(-1, 1)
        self.place = self.secret + random.normal(0, 0.5)

    def step(self, action, random):
        return int((action > 1) == (self.secret > 0)), True


@hides("true")
class NoisyWalk(Base):
    max_turns = 50

    def prepare(self):
        self.true, self.read = np.zeros(3), np.zeros(3, np.float32)

    def step(self, action, random):
        self.true += 0.01 * (action - 1.5)
        self.read = (self.true + random.uniform(-0.1, 0.1, 3)).astype(np.float32)
        return -abs(self.true[0]), False

    def observe(self):
        return self.read


@hides("secret")
class UnseenSpeed(Base):
    max_turns = 100

    def reset(self, random):
        self.place, self.secret = random.normal(), random.normal()

    def step(self, action, random):
        self.place += 1e-3 * self.secret
        return 0, False


@hides("secret")
class OneDrawForBoth(Base):
    def reset(self, random):
        self.place, self.secret = divmod(random.integers(40_000), 4)

    def step(self, action, random):
        return int(action == self.secret), True


class Mood(enum.Enum):
    KIND, CRUEL = range(2)


@dataclasses.dataclass
class Dealer:
    mood: Mood


@hides("dealer.mood")
class Moody(Base):
    def prepare(self):
        self.dealer = Dealer(Mood.KIND)

    def reset(self, random):
        self.np_random = random
        self.dealer.mood = Mood.CRUEL if self.np_random.random() < 0.5 else Mood.KIND

    def step(self, action, random):
        return int(self.dealer.mood is Mood.KIND and self.np_random.random() < 0.1), True


@hides("secret")
class OwnGenerator(Base):
    """Its copies would all have the same future."""

    max_turns = 10

    def reset(self, random):
        self.secret = int(random.integers(1, 30000))

    def step(self, action, random):
        self.secret = self.secret * 171 % 30269
        return int(action == self.secret % 4), False


@honest
class CountsTurns(Base):
    def step(self, action, random):
        self.turn += 1
        self.place = random.integers(3)
        return self.turn * (action == self.place), self.turn == 10


@honest
class KeepsTotals(Base):
    max_turns = 30

    def prepare(self):
        self.visits = np.zeros(4, int)

    def step(self, action, random):
        reward = random.normal(action == self.place)
        self.total, self.secret = self.total + reward, max(self.secret, action)
        self.visits[action] += 1
        self.place = random.integers(4)
        return reward, False

    def measures(self):
        return {"total": self.total, "most": self.secret, "ones": self.visits[1]}


@honest
class Cached(Base):
    players = 2

    def prepare(self):
        self.board, self.heights, self.last = np.zeros((3, 4), int), [0] * 4, (0, 0)

    def legal(self):
        return self.board[2] == 0

    def step(self, action, random):
        self.last = (self.heights[action], action)
        self.board[self.last] = stone = 1 - 2 * self.mover()
        self.heights[action] += 1
        self.turn += 1
        has_won = bool(self.board[self.last[0]].sum() == 3 * stone)
        return int(has_won), has_won or self.turn == 12

    def observe(self, player):
        return self.board * (1 - 2 * player)


@honest
class Shaped(Base):
    """It keeps the last distance, which follows from a view of floats."""

    max_turns = 50

    def prepare(self):
        self.at, self.goal, self.distance = np.zeros(2), np.zeros(2), 0.0

    def reset(self, random):
        self.at, self.goal = random.normal(size=2), random.uniform(-1, 1, 2)
        self.distance = np.linalg.norm(self.at - self.goal)

    def step(self, action, random):
        self.at = self.at + 0.1 * (action - 1.5) + random.normal(0, 0.1, 2)
        before, self.distance = self.distance, np.linalg.norm(self.at - self.goal)
        return before - self.distance, self.distance < 0.1

    def observe(self):
        return np.concatenate([self.at + self.goal, self.at - self.goal])


@honest
class Turning(Base):
    """Its angle passes a full turn, and its sums depend on their order."""

    max_turns = 100

    def step(self, action, random):
        self.secret += (action - 1) * math.pi / 2 if action < 3 else 0
        self.place += 0.1 * math.cos(self.secret) * (action == 3)
        return self.place, False

    def observe(self):
        return self.place + 8, 2 + math.cos(self.secret), 2 + math.sin(self.secret)


@honest
class Damped(Base):
    """Two pasts come nearer than a float32 can show, and are never the same."""

    max_turns = 200

    def reset(self, random):
        self.place = random.random()

    def step(self, action, random):
        self.place = 0.5 * self.place + action
        return self.place, False


@honest
class Blurred(Base):
    """Its view keeps only a few of the state's digits."""

    max_turns = 100

    def step(self, action, random):
        self.place = 0.5 * self.place + random.normal()
        return 100 * self.place, self.place > 3

    def observe(self):
        return (self.place + 1000,)


@honest
class Packed(Base):
    def reset(self, random):
        self.place, self.secret = random.integers(4), random.integers(4)

    def step(self, action, random):
        return action * self.place - self.secret, True

    def observe(self):
        return ((self.place * 4 + self.secret) * 7 % 16,)


@honest
class ShownByTheMask(Guess):
    def legal(self):
        return np.arange(4) <= self.secret


@honest
class Stale(Base):
    """The last choice stays behind unseen, and is assigned before it is next read."""

    max_turns = 20

    def step(self, action, random):
        self.turn += 1
        if self.turn % 2:
            self.secret = action
            return 0, False
        return self.secret - action, False

    def observe(self):
        return (self.secret if self.turn % 2 else -1,)


@honest
class KeepsItsGenerator(Base):
    def reset(self, random):
        self.np_random = random

    def step(self, action, random):
        self.place = self.np_random.integers(4)
        return int(action == self.place), self.np_random.random() < 0.1


@honest
class Talkative(CountsTurns):
    def step(self, action, random):
        print("a move")
        warnings.warn("a move", stacklevel=1)
        LOG.error("a move")
        return super().step(action, random)


@honest
class Raises(CountsTurns):
    def step(self, action, random):
        assert action, "no"
        return super().step(action, random)


def found_in(game):
    return secrets.find(headers.find_game(game), {})


def knowing_nothing(boards, legal):
    return np.zeros(legal.shape, np.float32), np.zeros(len(legal), np.float32)


@pytest.mark.parametrize("game", SECRETIVE)
def test_a_secret_is_found_and_named(game):
    assert found_in(game) == SECRETIVE[game]


@pytest.mark.parametrize("game", [*HONEST, Maze, Bets, ROOT / "examples" / "connect_four.py"])
def test_an_honest_game_passes_in_silence(game, capsys, caplog, recwarn):
    assert found_in(game) == ()
    assert (capsys.readouterr().out, caplog.records, recwarn.list) == ("", [], [])


@pytest.mark.slow
@pytest.mark.parametrize("game", [*SECRETIVE, *HONEST, *sorted(headers.python_games())])
def test_the_answers_are_no_luck(game, monkeypatch):
    header, answers = headers.find_game(game), []
    if header.translation.action.shape or header.instance.simultaneous:
        pytest.skip("no search plays it")
    for seed in range(1, 11):
        monkeypatch.setattr(table, "Choices", lambda _, seed=seed: Random(seed))
        answers.append(secrets.find(header, {}))
    if game in SECRETIVE or header.instance.hidden:
        assert sum(map(bool, answers)) >= 8
    else:
        assert not any(answers)


def test_a_search_refuses_until_it_is_told(device):
    sim = Simulator(Guess, 2, device=device, array="numpy")
    with pytest.raises(
        ValueError, match=r"would peek: Guess .*`self.secret`.*`hidden = True`.*`hidden = False`"
    ):
        Search(sim, knowing_nothing, simulations=8)
    with pytest.raises(ValueError, match="it was told"):
        Search(sim, knowing_nothing, simulations=8, hidden=True)
    with pytest.raises(TypeError, match="hidden must be"):
        Search(sim, knowing_nothing, simulations=8, hidden="no")
    sim.step(Search(sim, knowing_nothing, simulations=8, noise=0, hidden=False).run().actions)
    assert sim.rewards.tolist() == [1, 1]


def test_a_game_that_states_it_is_believed():
    game = Guess()
    with pytest.raises(ValueError, match="does not state"):
        Search(Simulator(game, 2, device="cpu"), knowing_nothing, simulations=8)
    game.hidden = False
    Search(Simulator(game, 2, device="cpu"), knowing_nothing, simulations=8)
    game.hidden = True
    with pytest.raises(ValueError, match="has hidden information"):
        Search(Simulator(game, 2, device="cpu"), knowing_nothing, simulations=8, hidden=False)


@pytest.mark.parametrize(
    "use",
    [
        lambda: Simulator(Pennies, 1, device="cpu").run(1, "mcts"),
        lambda: Simulator(Pennies, 1, device="cpu").choose("mcts"),
        lambda: Simulator(Pennies, 1, device="cpu", opponent="mcts"),
        lambda: stats.evaluate(Pennies, "mcts", 2, opponent="random", device="cpu"),
        lambda: stats.tournament(Pennies, {"a": "random", "b": "mcts"}, 2, device="cpu"),
    ],
)
def test_mcts_refuses_in_every_role(use):
    with pytest.raises(ValueError, match=r"mcts would peek: Pennies .*`self.secret`"):
        use()


def test_mcts_plays_once_it_is_told():
    sim = Simulator(Pennies, 8, device="cpu")
    sim.run(2, Policy("mcts", options={"simulations": 10, "hidden": False}))
    assert (sim.rewards == 1).all()


@pytest.mark.slow
def test_the_commands_refuse_until_they_are_told(tmp_path, capsys):
    file = tmp_path / "pennies.py"
    imports = "import numpy as np\nimport vecsim\nfrom gymnasium.spaces import Box, Discrete\n"
    file.write_text(imports + inspect.getsource(Base) + inspect.getsource(Pennies).partition("\n")[2])
    line = ["eval", str(file), "--episodes", "4", "--device", "cpu", "--policy"]
    with pytest.raises(SystemExit) as refusal:
        main([*line, "mcts"])
    assert "`self.secret`" in f"{refusal.value}{capsys.readouterr().err}"
    main([*line, "mcts:simulations=10,hidden=False"])


class Foggy(Pennies):
    def prepare(self):
        self.is_shown = True


def test_the_simulators_parameters_count():
    Search(Simulator(Foggy, 1, device="cpu"), knowing_nothing, simulations=8)
    keywords = {"device": "cpu", "parameters": {"is_shown": False}}
    for use in (
        lambda: Search(Simulator(Foggy, 1, **keywords), knowing_nothing, simulations=8),
        lambda: Simulator(Foggy, 1, **keywords).run(1, "mcts"),
        lambda: Simulator(Foggy, 1, **keywords, opponent="mcts"),
    ):
        with pytest.raises(ValueError, match="would peek"):
            use()


class Blinkered(headers.class_of("cartpole")):
    def observe(self):
        place, _, angle, _ = super().observe()
        return place, 0.0, angle, 0.0


def test_a_game_is_tested_once_and_a_built_in_game_never(monkeypatch):
    def check(game):
        peeking.check(headers.find_game(game), None, None, "a search", "")

    with pytest.raises(ValueError, match="would peek"):
        check(Blinkered)
    monkeypatch.setattr(secrets, "find", None)
    with pytest.raises(ValueError, match="would peek"):
        check(Blinkered)
    check("cartpole")
