"""A game at each of the engine's limits plays as plain Python says, and one past each is refused."""

import copy

import numpy as np
import pytest
from editing import edited
from helpers import CARTPOLE, DIALS, ECHO, LIMITS, assert_same, everything
from numpy.testing import assert_array_equal

from vecsim import Simulator

pytestmark = pytest.mark.unoptimised

MOST = {"seats": 64, "values": 262_144, "choices": 16_384, "words": 16_384}
USUAL = {"seats": 2, "values": 5, "choices": 5, "words": 2, "at_once": 0}


class Plain:
    """One episode of limits.h."""

    def __init__(self, mark, seats, values, choices, words, at_once):
        self.seats, self.values, self.choices, self.at_once = seats, values, choices, at_once
        self.marks, self.moves = [mark] + [0] * (words - 2), 0

    @property
    def mark(self):
        return self.marks[self.moves % len(self.marks)]

    def arrays(self):
        players = range(self.seats) if self.at_once else [self.moves % self.seats]
        boards = np.zeros((len(players), self.values), np.float32)
        legal = np.zeros((len(players), self.choices), bool)
        for view, player in enumerate(players):
            boards[view, self.mark % self.values] += 0.5
            boards[view, -1] += player + 1
            legal[view, [-1, (self.mark + 31 * view) % self.choices]] = True
        return (boards, legal) if self.at_once else (boards[0], legal[0])

    def step(self, action):
        action = int(action[0] + 2 * action[-1] if self.at_once else action)
        mark = self.mark + action
        self.moves += 1
        self.marks[self.moves % len(self.marks)] += mark
        return np.arange(self.seats) - action, mark % 7 == 0


def fitted(options, device):
    """With large masks too, the largest State would make a GPU set aside most of its memory."""
    return (
        options | {"words": 4096}
        if device == "cuda" and options["choices"] > 1024 < options["words"]
        else options
    )


def cases():
    yield pytest.param(MOST, id="all")
    yield pytest.param(MOST | {"at_once": 1}, id="all-at_once", marks=pytest.mark.slow)
    odd = {"seats": 3, "values": 1031, "choices": 4673, "words": 259}
    for name in MOST:
        for options in ({name: MOST[name]}, {name: odd[name], "at_once": 1}):
            label = "-".join(map(str, (name, *options.values())))
            yield pytest.param(options, id=label, marks=pytest.mark.slow)


@pytest.mark.parametrize("options", list(cases()))
def test_a_game_at_the_limit_plays_as_plain_python_does(options, device):
    options = fitted(USUAL | options, device)
    games = 3 if options["seats"] * options["values"] * options["at_once"] > 2**20 else 35
    sim = Simulator(LIMITS, games, device=device, array="numpy", options=options, history_rows=20)
    # The first marks are below 100, so a small game with a board that wide shows them.
    marks = Simulator(LIMITS, games, device="cpu", options={"values": 101})
    twins, measures = [None] * games, []
    for _ in range(12):
        for game in np.flatnonzero(sim.turns == 0):
            twins[game] = Plain(int(marks.boards[game].tolist().index(0.5)), **options)
        marks.reset(mask=sim.turns == 0)
        for name, expected in zip(
            ("boards", "legal"), zip(*map(Plain.arrays, twins), strict=True), strict=True
        ):
            assert np.array_equal(getattr(sim, name), expected), name
        actions = sim.random_actions().copy()
        sim.step(actions)
        for game, twin in enumerate(twins):
            rewards, over = twin.step(actions[game])
            assert_array_equal(sim.rewards[game], rewards)
            assert (sim.terminated[game], sim.truncated[game]) == (over, twin.moves == 5 and not over)
            if over or twin.moves == 5:
                assert np.array_equal(sim.final_boards[game], twin.arrays()[0])
                assert np.array_equal(sim.final_legal[game], twin.arrays()[1] | over)
                measures.append([*(np.arange(16) - twin.moves / 4), *sim.final_scores[game, 1:]])
    assert list(sim.history.totals.measures.values()) == np.sum(measures, axis=0).tolist()

    ran = Simulator(LIMITS, games, device=device, options=options, history_rows=20)
    ran.run(12)
    assert_same(everything(ran), everything(sim))


@pytest.mark.slow
def test_a_game_at_every_limit_is_saved_and_copied(device):
    sim = Simulator(LIMITS, 35, device=device, array="numpy", options=fitted(MOST, device), history_rows=20)
    sim.run(3)
    other = copy.deepcopy(sim)
    for each in (sim, other):
        boards = each.boards.copy()
        each.copy_games(np.arange(35)[::-1])
        assert_array_equal(each.boards, boards[::-1])
        assert_array_equal(each.observe(63)[:, -1] // 1, 64)
        each.run(9)
    assert_same(everything(other), everything(sim))


@pytest.mark.slow
def test_an_action_at_the_limit_arrives_whole(device, tmp_path):
    changes = ("Tensor<float, 2, 3>", "Tensor<float, 4, 8, 16, 32>", "each[value]", "each[value % 6]")
    changes += (
        "Board observe(const State& state) { return state; }",
        "void draw(const State& state, Board& board) { for (int i = 0; i < 4096; ++i) board[i] = state[i]; }",
        "State = Action",
        "State = Tensor<float, 4096>",
        "state = action;",
        "for (int i = 0; i < 4096; ++i) state[i] = action[4 * i + 3];",
    )
    sim = Simulator(edited(tmp_path, *changes, original=ECHO), 35, device=device, array="numpy")
    actions = -np.random.default_rng(0).random((32, 16, 8, 4, 35), np.float32).T
    sim.step(actions)
    assert_array_equal(sim.boards.reshape(35, -1)[:, :4096], actions.reshape(35, -1)[:, 3::4])
    assert all(map(sim.spec.action_space.contains, sim.random_actions()))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("seats", "a game has 1 to 64 players"),
        ("values", "a Board has 1 to 262,144 values"),
        ("choices", "a game has 1 to 16,384 actions"),
        ("words", "a State has at most 65,536 bytes"),
    ],
)
def test_one_past_a_limit_is_named_in_one_line(name, message, device):
    with pytest.raises(RuntimeError, match=rf"^limits\.h: {message}.*$"):
        Simulator(LIMITS, 1, device=device, options={name: MOST[name] + 1})


@pytest.mark.parametrize(
    ("original", "changes", "message"),
    [
        (LIMITS, ("o, p);", "o, p, q);"), "at most 16 measures"),
        (LIMITS, ("o, p);", "o, o);"), "'o'"),
        (LIMITS, ("o, p);", "o, score_1);"), "score_1"),
        (
            ECHO,
            ("Board = Action", "Board = Tensor<long double, 2>", "return state;", "return {};"),
            "a Tensor of bool",
        ),
        (ECHO, ("Tensor<float, 2, 3>", "Tensor<float, 1, 1, 1, 2, 3>"), "at most four dimensions"),
        (DIALS, ("Tensor<i32, 2, 2>", "Tensor<i32, 5, 3277>"), "at most 16,384 values"),
        (DIALS, ("2 * dial + 1}", "math::infinity}"), "`action_bounds` must be finite"),
        (CARTPOLE, ("Tensor<float, 4>", "Tensor<float, 4097>"), "needs `draw`"),
        (ECHO, ("{7, 7}", "{7, 6}"), "leave value 5 no room"),
    ],
    ids=["measures", "twice", "taken", "double", "rank", "action", "endless", "draw", "bounds"],
)
def test_a_wrong_declaration_is_named(original, changes, message, tmp_path):
    with pytest.raises((RuntimeError, ValueError), match=message):
        Simulator(edited(tmp_path, *changes, original=original), 1, device="cpu")
