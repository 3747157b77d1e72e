"""What outlives an episode, and the refusal of a game that seems to expect more than it states."""

import pytest

import vecsim
from vecsim.translator.interfaces.games import translate

pytestmark = pytest.mark.unoptimised

CURRICULUM = """
class Book:
    def __init__(self):
        self.best = None

class Game(Base):
    persistent = ("level", "visits", "book")

    def __init__(self):
        self.level, self.visits, self.book = 0, np.array([5, 0, 0]), Book()
        self.moves, self.marks = 10, np.zeros(3, np.int8)

    def reset(self, random):
        self.level += 1

    def step(self, action, random):
        self.visits[action % 3] += 1
        self.marks[action % 3] += 1
        self.moves += 1
        self.book.best = action if self.book.best is None else max(self.book.best, action)
        return self.level, self.moves == 12
"""


def test_persistent_attributes_last_until_a_seeded_reset(written, device, tmp_path):
    kind = written(CURRICULUM)
    sim = vecsim.Simulator(kind, 2, device=device, array="numpy")

    def seen(sim, row=0):
        game = sim.instances([row])[0]
        return game.level, game.visits.tolist(), game.book.best, game.moves, game.marks.tolist()

    paid = []
    for action in (7, 1, 2, 0, 0):
        sim.step([action, 0])
        paid.append(int(sim.rewards[0]))
    assert (paid, seen(sim)) == ([1, 1, 2, 2, 3], (3, [7, 2, 1], 7, 11, [1, 0, 0]))
    sim.save(tmp_path / "run.npz")
    assert seen(vecsim.load(tmp_path / "run.npz", game=kind, device=device)) == seen(sim)
    sim.copy_games([0], [1])
    sim.reset()
    assert seen(sim, 1) == (4, [7, 2, 1], 7, 10, [0, 0, 0])
    sim.reset(seed=0)
    assert seen(sim) == (1, [5, 0, 0], None, 10, [0, 0, 0])
    sim.run(20)
    assert seen(sim)[0] == 11


def game_with(reset, stated=""):
    return f"""
class Game(Base):
    {stated}

    def __init__(self):
        self.level, self.score, self.cells, self.stock = 0, 0.0, np.zeros(3), {{"wood": 0}}

    def harder(self):
        return self.level + 1

    def reset(self, random):
        {reset}

    def step(self, action, random):
        self.level, self.score = self.level + (0.5 if action else 1), self.score + 1
        self.cells[0] += 1
        self.stock["wood"] += 1
        return 0, True
"""


@pytest.mark.parametrize(
    ("reset", "name", "line"),
    [
        ("self.level += 1", "level", "self.level += 1"),
        ("self.level = self.harder()", "level", "self.level"),
        ("self.cells[1] = self.score; self.score = 0.0", "score", "self.cells"),
        ("self.score = self.level", "level", ""),
        ("self.stock['wood'] //= 2", "stock", "//= 2"),
        (
            "self.level = 0 if random.random() < 0.5 else self.level\n        self.cells[0] = self.level",
            "level",
            "self.cells",
        ),
    ],
)
def test_a_reset_that_reads_the_last_episodes_number_must_state_what_lasts(reset, name, line, written):
    with pytest.raises(vecsim.TranslationError, match=rf"persistent = \('{name}',\)") as caught:
        translate(written(game_with(reset))())
    assert line in str(caught.value).splitlines()[1]
    assert "def reset" not in str(caught.value)
    translate(written(game_with(reset, "persistent = ()"))())


@pytest.mark.parametrize(
    "reset",
    [
        "pass",
        "self.level = 0; self.level += 1",
        "self.cells += 1",
        "if random.random() < 0.5: self.level = 2",
    ],
)
def test_any_other_reset_needs_no_statement(reset, written):
    assert "void begin" not in translate(written(game_with(reset))()).text


@pytest.mark.parametrize(
    ("stated", "advice"),
    [
        ('persistent = "level"', "with the comma"),
        ('persistent = ("levle",)', "levle"),
        ("float_type = int", "np.float32"),
    ],
)
def test_a_wrong_statement_is_refused(stated, advice, written):
    with pytest.raises(vecsim.TranslationError, match=advice) as caught:
        translate(written(game_with("pass", stated))())
    assert stated in str(caught.value).splitlines()[1]


def test_what_was_assigned_before_an_exception_lasts_and_nothing_else_does(written):
    kind = written("""
        class Game(Base):
            persistent = ("steps", "large", "items", "after")

            def __init__(self):
                self.steps, self.large, self.items, self.after = 0, 2**40, [7, 2**40], 0

            def step(self, action, random):
                before, self.steps = self.steps, self.steps + 1
                assert action != 1
                self.large *= 2**30 if action == 2 else 1
                self.items[action % 2] *= 2**30 if action == 3 else 1
                self.after += before
                return 0, False
    """)
    sim = vecsim.Simulator(kind, 1, device="cpu")
    for action in (1, 2, 3):
        with pytest.raises((AssertionError, OverflowError)):
            sim.step([action])
        sim.reset()
    sim.step([0])
    assert vars(sim.instances([0])[0]) == {"steps": 4, "large": 2**40, "items": [7, 2**40], "after": 3}
