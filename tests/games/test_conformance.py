"""What every built-in game must do. A new game is found by its file, and these tests share its few builds."""

import hashlib
import os

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import (
    GAMES,
    PYTHON_GAMES,
    STORED,
    assert_go_on_alike,
    assert_same,
    columns,
    everything,
    host,
    outputs,
)
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator, systems
from vecsim.compiler import headers
from vecsim.compiler.host import HostCompiler
from vecsim.envs import id_of

HASHES = {
    "2048": "3b498b0541ca3a29",
    "chess": "45a045359a30427c",
    "connect_four": "443b7fe0f3016ab5",
    "go": "509ab9896ac1cb13",
    "hex": "716173089f756644",
    "minesweeper": "8a47e197f39e0974",
    "othello": "0cd0e552aee88ae0",
    "snake": "368eb946aba06473",
    "tetris": "66a228b83556ea15",
    "tic_tac_toe": "740c03f07baded7f",
    "acrobot": "4cf365a51e9e5ce1",
    "backgammon": "63d4f93c1ce9f6f4",
    "cartpole": "8643d0daddb6ae3b",
    "hearts": "143e40216f2e9ad0",
    "kuhn_poker": "12af7bb12aee8954",
    "leduc_poker": "f0764e931bb3d599",
    "mountain_car": "d6a1a0a89b426e60",
    "mountain_car_continuous": "abd69c4477eeda5f",
    "pendulum": "49c905d78f437121",
    "sokoban": "1202d34a071c72cf",
    "spread": "1dd042650d7974fd",
}
HASHED = (
    *("boards", "legal", "players", "scores", "turns", "rewards", "terminated", "truncated"),
    *("final_boards", "final_scores", "final_turns"),
)
NEVER_VECTORISED = {"go"}  # a move floods several areas, in loops of unknown length

needs_the_bundled_compiler = pytest.mark.skipif(bool(os.environ.get("CXX")), reason="CXX names another")


def each(games, *marks):
    return [pytest.param(game, marks=[pytest.mark.xdist_group(game), *marks]) for game in games]


@pytest.fixture(params=each(GAMES))
def game(request):
    return request.param


def only_quick(quick, games):
    """For a test of the engine more than of the game, which needs a further build."""
    rest = [game for game in games if game not in quick]
    return pytest.mark.parametrize("game", each(quick) + each(rest, pytest.mark.slow))


every_game = pytest.mark.parametrize("game", each(GAMES + PYTHON_GAMES))
# For tests that need further builds.
python_games_are_slow = pytest.mark.parametrize("game", each(GAMES) + each(PYTHON_GAMES, pytest.mark.slow))


def scalar_kernels(game):
    """Clang warns if it cannot vectorise the loop that lanes.h asks it to, and the cache keeps the log."""
    config, compiler = Simulator(game, 1, device="cpu").batch.config, HostCompiler()
    return [
        kernel
        for kernel in ("step", "run")
        if "loop not vectorized" in compiler.compile(compiler.assemble(config.unit(kernel)).text).log
    ]


@every_game
def test_a_seeded_run_has_the_recorded_hash(game, device):
    """A speed-up must keep these. A change of rules or randomness breaks users' seeds."""
    sim = Simulator(game, 1000, seed=2048, device=device)
    sim.run(500)
    arrays = (array for name in HASHED if (array := getattr(sim, name)) is not None)
    digest = hashlib.sha256(b"".join(host(array).tobytes() for array in arrays))
    digest.update(repr([column.tolist() for column in columns(sim.history).values()]).encode())
    assert digest.hexdigest()[:16] == HASHES[game]


@needs_the_bundled_compiler
def test_the_compiler_vectorises_it(game):
    assert not scalar_kernels(game) or game in NEVER_VECTORISED


@needs_the_bundled_compiler
@pytest.mark.xdist_group("2048")
def test_one_line_can_stop_the_vectorising_and_is_noticed(tmp_path):
    text, slide = (headers.GAMES / "2048.h").read_text(), "Random& random) {\n"
    start = text.index(slide, text.index(" step(")) + len(slide)
    (tmp_path / "slow.h").write_text(f"{text[:start]}while (random.below(2)) {{}}\n{text[start:]}")
    assert scalar_kernels(tmp_path / "slow.h") == ["step", "run"]


@needs_the_bundled_compiler
@pytest.mark.skipif(systems.HERE.architecture != "x86_64", reason="is about AVX-512")
@pytest.mark.xdist_group("2048")
def test_an_output_that_is_left_out_makes_no_masked_store():
    """At a null address, each takes so long that `step` runs at half its speed."""
    unit = Simulator("2048", 1, device="cpu").batch.config.unit("step")
    compiler = HostCompiler(["-march=x86_64_v4", "-S", "-emit-llvm"])
    code = compiler.compile(compiler.assemble(unit).text).path.read_bytes()
    assert b"store <16 x i8>" in code
    assert b"llvm.masked.store" not in code


@every_game
def test_run_equals_steps_on_the_cpu(game, device):
    ran, stepped = (Simulator(game, 133, device=where) for where in (device, "cpu"))
    ran.run(300)
    for _ in range(300):
        stepped.step(stepped.random_actions())
    assert_same(everything(ran), everything(stepped))


def test_illegal_actions_and_copies_agree_on_both_back_ends(game, cupy):
    sims = [Simulator(game, 3003, device=device, array="numpy") for device in ("cpu", "cuda")]
    for sim in sims:
        rng = np.random.default_rng(0)
        for _ in range(200):
            anything = rng.integers(sim.num_actions, size=3003)
            sim.step(np.where(rng.random(3003) < 0.01, anything, sim.random_actions()))
        sim.copy_games(rng.permutation(3003))
        sim.run(200)
    assert_same(*map(everything, sims))


@python_games_are_slow
def test_a_saved_run_goes_on_bit_for_bit_from_the_cpu_and_back(game, device, tmp_path):
    sim = Simulator(game, 333, seed=5, first_game=7, device="cpu")
    sim.run(77)
    sim.save(tmp_path / "a.npz")
    loaded = vecsim.load(tmp_path / "a.npz", device=device)
    assert_go_on_alike(sim, loaded)
    loaded.save(tmp_path / "a.npz")
    assert_go_on_alike(loaded, vecsim.load(tmp_path / "a.npz", device="cpu"))


@pytest.mark.parametrize("game", each([*GAMES, "backgammon", "cartpole", "sokoban"]))
def test_its_stored_snapshots_open(game, device):
    """Each was saved after 30 steps of such a simulator. They hold the game's State to its layout."""
    samples = sorted(STORED.glob(f"snapshot-*-{game}.npz"))
    assert samples
    for sample in samples:
        sim = Simulator(game, 3, seed=1, device=device)
        sim.run(30)
        assert_go_on_alike(sim, vecsim.load(sample, device=device))


@only_quick(["2048", "connect_four", "go"], GAMES)
def test_games_swap_places_and_play_on(game, device, xp):
    sim, order = Simulator(game, 200, device=device), np.random.default_rng(0).permutation(200)
    sim.run(40)
    before, totals = outputs(sim), sim.history.totals
    sim.copy_games(xp.asarray(order))
    for name in ("boards", "legal", "players", "scores", "turns"):
        assert_array_equal(host(getattr(sim, name)), before[name][order])
    assert not np.any([host(sim.rewards), host(sim.terminated)])
    assert sim.history.totals == totals
    sim.run(100)
    assert sim.history.totals.illegal == 0


@only_quick([game for game in GAMES if game != "chess"], GAMES + PYTHON_GAMES)
def test_it_keeps_its_promises(game, device):
    report = vecsim.check_game(game, device=device, num_games=40, steps=200)
    assert ("not compared" in report) == (device == "cpu")


@only_quick(["2048", "connect_four", "cartpole", "leduc_poker", "pendulum", "spread"], GAMES + PYTHON_GAMES)
@pytest.mark.unoptimised
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")  # as gymnasium's own spaces do
def test_it_passes_gymnasiums_checker(game):
    keywords = {"opponent": "random"} if game == "spread" else {}  # whose players move at once
    check_env(gymnasium.make(id_of(game), **keywords).unwrapped)


@pytest.mark.parametrize("game", each(PYTHON_GAMES))
def test_a_python_games_id_has_its_class_and_version(game):
    spec = Simulator(game, 1, device="cpu").spec
    assert id_of(game) == f"vecsim/{headers.class_of(game).__name__}-v{spec.version - 1}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("snake", {"width": 24, "height": 24}),
        ("tetris", {"width": 16, "height": 28}),
        ("minesweeper", {"width": 30, "height": 2, "mines": 59}),
        ("hex", {"size": 2}),
        ("go", {"size": 2}),
        ("go", {"width": 19, "height": 2}),
        ("go", {"size": 19}),
    ],
    ids=lambda value: str(value).replace(" ", ""),
)
def test_extreme_sizes_keep_their_promises(device, name, options):
    assert "kept" in vecsim.check_game(name, options=options, device=device, num_games=40, steps=750)
