"""A game in Python goes wherever a name does."""

import copy
import json
import linecache
import pickle
import subprocess
import sys

import cloudpickle
import gymnasium
import numpy as np
import pytest
from helpers import assert_go_on_alike, assert_same, everything, words_of
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator, cli, stats
from vecsim.compiler import headers
from vecsim.games.cartpole import CartPole
from vecsim.games.spread import Spread
from vecsim.storage import snapshot
from vecsim.translator.interfaces import games

pytestmark = pytest.mark.unoptimised

WALK = '''\
"""A walk to a goal."""
import numpy as np
from gymnasium.spaces import Box, Discrete
from walk_helpers import Lost, Side

import vecsim

PRIZE = 1


class Walk(vecsim.Game):
    parameters = ("pace",)

    def __init__(self, goal=4, mark="o", tint=None, shown=str):
        self.observation_space, self.action_space = Box(-99, 99, (1,), np.int32), Discrete(2)
        self.goal, self.mark, self.tint, self.shown, self.max_turns = goal, mark, tint, shown, 9
        self.pace, self.place, self.side = 1, 0, Side.LEFT

    def reset(self, random):
        self.place = 0

    def step(self, action, random):
        if self.pace < 0:
            raise Lost("backwards")
        self.place += action * self.pace
        self.side = Side.RIGHT if action else Side.LEFT
        return PRIZE * action, self.place >= self.goal

    def observe(self):
        return [self.place]

    def render(self):
        if self.tint is not None:
            return np.full((2, 4, 3), self.tint + self.place, np.uint8)
        return self.shown("." * self.place + self.mark + ">" * self.pace * (self.side is Side.RIGHT))
'''
HELPERS = """\
import enum

class Side(enum.Enum):
    LEFT, RIGHT = "left", "right"

class Lost(LookupError):
    pass
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    (folder / "walk_helpers.py").write_text(HELPERS)
    (folder / "walk.py").write_text(WALK)
    return folder / "walk.py"


@pytest.fixture
def walk(path):
    return headers.class_of(path)


@pytest.fixture
def translations(monkeypatch):
    made, translate = [], games.translate
    monkeypatch.setattr(games, "translate", lambda game: made.append(game) or translate(game))
    return made


@pytest.fixture
def printed(capsys, monkeypatch, tmp_path):
    def run(line):
        cli.main(words_of(line))
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def played(game, device="cpu", **keywords):
    sim = Simulator(game, 70, device=device, **keywords)
    sim.run(30)
    return sim


def in_another_process(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_a_class_an_instance_and_a_path_play_alike(walk, path, device):
    first, instance = played(walk, device, options={"goal": 4}), walk()
    for source in (instance, path, str(path)):
        assert_same(everything(played(source, device)), everything(first))
    assert first.history.totals.count > 70
    later = played(instance, device)
    instance.pace = instance.mark = 5
    assert (later.instances([0])[0].mark, int(later.parameters["pace"])) == ("o", 1)


def test_wrong_games_are_named(walk, tmp_path):
    (tmp_path / "none.py").write_text("")
    (tmp_path / "two.py").write_text("from vecsim import Game\nclass A(Game): ...\nclass B(Game): ...")
    for source, options, error, message in [
        (walk, {"gaol": 1}, ValueError, "no option 'gaol'; its options: goal, mark"),
        (walk(), {"goal": 1}, ValueError, "has its options already"),
        (dict, None, TypeError, "must extend vecsim.Game"),
        (tmp_path / "none.py", None, ValueError, "has none"),
        (tmp_path / "two.py", None, ValueError, "several: A, B"),
        (tmp_path / "gone.py", None, FileNotFoundError, "no game at"),
        ("cart_pole", None, ValueError, "choose from .*tetris.*cartpole"),
    ]:
        with pytest.raises(error, match=message):
            headers.find_game(source, options)


def test_a_game_is_translated_once_until_anything_in_it_changes(walk, path, translations):
    headers.find_game(path, {"goal": 3})
    for _ in range(2):
        headers.find_game(path, {"goal": 3})
        stats.evaluate(walk, episodes=9, device="cpu", quiet=True)
        vecsim.envs.Env(walk())
    assert len(translations) == 2
    walk.step.__globals__["PRIZE"] = 7
    assert "7" in headers.find_game(walk).code.replace("// ", "")
    walk.illegal_penalty = 3
    headers.find_game(walk)
    headers.find_game(walk, {"goal": 5})
    assert len(translations) == 5


def test_what_cannot_be_translated_raises_the_public_error():
    with pytest.raises(vecsim.TranslationError, match="must set `observation_space`"):
        Simulator(vecsim.Game, 1, device="cpu")


def test_importing_vecsim_leaves_the_translator_and_the_games_alone():
    modules = in_another_process("import sys, vecsim; print(*sys.modules)").split()
    assert not {"vecsim.translator.ir", "vecsim.games.cartpole"} & {*modules}


def test_a_record_is_replayed(walk):
    best = played(walk).history.best
    episode = stats.replay(walk, best)
    assert episode.boards.ravel().tolist() == [0, *np.cumsum(episode.actions)]
    assert episode.rewards.sum() == best.score


def test_it_is_registered_with_options_of_any_type_and_renders_itself(walk, monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Walk-v0", None)
    del gymnasium.registry["Walk-v0"]
    options = {"mark": "@", "shown": lambda text: f"[{text}]"}
    gymnasium.register(
        "Walk-v0", "vecsim.envs:Env", vector_entry_point="vecsim.envs:VectorEnv", kwargs={"game": walk}
    )
    env = gymnasium.make("Walk-v0", options=options, render_mode="ansi")
    env.reset()
    env.step(1)
    assert env.render() == "[.@>]\n"
    envs = gymnasium.make_vec("Walk-v0", 2, options=options, render_mode="ansi", parameters={"pace": [1, 2]})
    envs.reset()
    envs.step([0, 1])
    assert envs.render() == copy.deepcopy(envs).render() == ("[@]\n", "[..@>>]\n")


def test_the_usual_drawing_serves_the_other_modes(walk):
    def frame(mode, **options):
        env = vecsim.envs.Env(walk, options=options, render_mode=mode)
        env.reset()
        env.step(1)
        return env.render()

    assert_array_equal(frame("rgb_array", tint=9), np.full((2, 4, 3), 10))
    assert frame("ansi", tint=9).strip() == "1"
    assert frame("rgb_array").shape[0] > 2
    with pytest.raises(TypeError, match=r"Walk\.render must return a string, or a uint8 array.*not int"):
        frame("ansi", shown=len)
    frames = iter(["first", np.zeros((1, 1, 3), np.uint8)])
    with pytest.raises(TypeError, match="must always return a string"):
        frame("ansi", shown=lambda _: next(frames))


def test_a_game_with_its_own_text_and_pictures_draws_no_picture_for_a_text(monkeypatch):
    env = vecsim.envs.Env("backgammon", render_mode="ansi")
    env.reset(seed=0)
    (game,) = env.simulator.instances([0])
    first = env.render()
    monkeypatch.delattr("vecsim.games.drawing.tables.picture")
    assert env.render() == first == f"{game}\n"


def test_every_player_of_a_simultaneous_game_gets_its_picture():
    envs = vecsim.envs.VectorEnv("spread", 2, render_mode="rgb_array", device="cpu")
    envs.reset(seed=0)
    plain = Spread()
    plain.radius = float(np.float32(plain.radius))
    vars(plain).update({name: values[1] for name, values in envs.simulator.positions().items()})
    assert [np.array_equal(frame, plain.render()) for frame in envs.render()] == [False] * 3 + [True] * 3


def test_a_snapshot_holds_numbers_and_asks_for_the_rest(walk, path, device, tmp_path):
    options = {"goal": 4, "tint": (np.uint8(1), [2.5, None]), "mark": "x"}
    sim = played(walk, device, options=options, parameters={"pace": np.arange(70) % 3})
    sim.save(file := tmp_path / "a.npz")
    with pytest.raises(ValueError, match="'Walk in Python', which is not built in"):
        vecsim.load(file)
    with pytest.raises(ValueError, match=r"mark='x'.*give it again"):
        vecsim.load(file, game=walk)
    with pytest.raises(ValueError, match="has the game Walk in Python, not cartpole"):
        vecsim.load(file, game=CartPole)
    loaded = vecsim.load(file, device=device, game=path, options={"mark": "y"})
    assert repr(loaded.header.options["tint"]) == repr(options["tint"])
    assert_same(everything(vecsim.load(file, device=device, game=walk())), everything(sim))
    assert_go_on_alike(sim, loaded)
    with pytest.warns(UserWarning, match="game's Python is not the text"):
        vecsim.load(file, device=device, game=walk(goal=3))


def test_levels_come_from_the_snapshot_and_never_from_a_path_in_it(tmp_path):
    (levels := tmp_path / "levels.xsb").write_text("######\n#@$ .#\n######\n\n######\n#. $@#\n######\n")
    sim = played("sokoban", options={"levels": levels})
    sim.save(file := tmp_path / "a.npz")
    tree = snapshot.FORMAT.read(file)
    tree["arguments"]["options"] = {"levels": str(levels)}
    snapshot.FORMAT.write(tmp_path / "b.npz", tree)
    with pytest.raises(ValueError, match="is damaged"):
        vecsim.load(tmp_path / "b.npz")
    levels.unlink()
    vecsim.load(file, device="cpu").save(file)
    assert_go_on_alike(sim, vecsim.load(file, device="cpu"))


def test_a_pickle_carries_the_game_to_another_process(path, tmp_path):
    for name in ("walk.py", "walk_helpers.py"):
        (tmp_path / name).write_text(path.with_name(name).read_text())
    sim = played(tmp_path / "walk.py", options={"shown": lambda text: text.upper()})
    (tmp_path / "sim.pickle").write_bytes(data := pickle.dumps(sim))
    for name in ("walk.py", "walk_helpers.py"):
        (tmp_path / name).unlink()
    program = (
        "import pickle, sys; sim = pickle.load(open(sys.argv[1], 'rb')); sim.step([1] * 70); "
        "print([game.render() for game in sim.instances(range(70))])"
    )
    assert_go_on_alike(copy.deepcopy(sim), pickle.loads(data))
    sim.step([1] * 70)
    wanted = [game.render() for game in sim.instances(range(70))]
    assert in_another_process(program, tmp_path / "sim.pickle") == f"{wanted}\n"
    assert ".O>" in wanted


def test_a_scripts_class_and_a_files_policy_are_translated_in_another_process(path, tmp_path):
    """As when Stable-Baselines3 or gymnasium send an environment's maker to a subprocess."""
    (tmp_path / "on.py").write_text("def choose(board, legal, weights, random):\n    return 1\n")
    data = cloudpickle.dumps((headers.class_of(path), vecsim.Policy(tmp_path / "on.py")))
    (tmp_path / "both.pickle").write_bytes(data)
    program = (
        "import pickle, sys, vecsim; game, policy = pickle.load(open(sys.argv[1], 'rb')); "
        "print(vecsim.stats.evaluate(game, policy, 9, device='cpu', quiet=True).mean_length)"
    )
    assert in_another_process(program, tmp_path / "both.pickle") == "4.0\n"


def test_a_notebooks_cell_defines_a_game(path, monkeypatch):
    """A notebook has no file, and leaves each cell's text with `linecache`."""
    cell, name = "class Hop(Walk):\n    def observe(self):\n        return [-self.place]\n", "<cell-2>"
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    exec(compile(cell, name, "exec"), names := {"__name__": "__main__", "Walk": headers.class_of(path)})
    sim = Simulator(names["Hop"], 1, device="cpu")
    sim.step([1])
    assert sim.boards.tolist() == [[-1]]


def test_the_commands_take_a_game_and_a_policy_in_files(path, printed, tmp_path, monkeypatch):
    (tmp_path / "on.py").write_text("def choose(board, legal, weights, random):\n    return 1\n")
    found = json.loads(printed(f"eval {path} --policy on.py --episodes 1 --device cpu --json"))
    assert (found["mean"], found["mean_length"]) == (4, 4)
    described = json.loads(printed(f"games {path} -o mark=a/b.txt -o tint=1.0 --json"))
    assert described["summary"] == "A walk to a goal."
    assert repr(described["options"]) == repr({"goal": 4, "mark": "a/b.txt", "tint": 1.0, "shown": str(str)})
    assert "...@>\nturn 3" in printed(f"watch {path} --policy on.py -o mark=@")
    assert "....o>\nturn" in printed(f"watch {path} --best --games 9 --steps 30 --device cpu")
    assert "5 of the episode's 5" in printed(f"watch {path} --policy on.py -o tint=9 --gif a.gif")
    monkeypatch.setattr("builtins.input", lambda _: "1")
    assert "..o>\n" in printed(f"play {path}")
    with pytest.raises(SystemExit, match=r"Lost: backwards, in game 0, at .*walk\.py:\d+"):
        printed(f"run {path} -p pace=-1 --games 9 --device cpu")
    with pytest.raises(SystemExit):
        printed(f"run {path} --csv on.py")


def test_a_checkpoint_resumes_with_the_same_options_only(path, printed):
    def run(steps, more):
        line = f"run {path} --games 9 --steps {steps} --device cpu --json {more}"
        return {name: json.loads(printed(line))[name] for name in ("sum", "count", "turns")}

    run(20, "-o mark=x --checkpoint c.npz")
    assert run(50, "-o mark=x --checkpoint c.npz") == run(50, "")
    with pytest.raises(SystemExit, match="is of a run with the options"):
        run(60, "-o mark=y --checkpoint c.npz")
