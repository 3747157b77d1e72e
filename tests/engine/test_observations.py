"""Planes and casts, against what NumPy and torch make of the plain boards."""

import pickle

import numpy as np
import pytest
from editing import edited
from gymnasium.spaces import Box, Discrete
from helpers import CARTPOLE, CATCH, DUEL, HEADERS, host, slow
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator, stats

pytestmark = pytest.mark.unoptimised

NOISE = HEADERS / "noise.h"
GAMES = 70  # two warps, and some of a third


def stones(boards):
    return np.stack([boards == 1, boards == -1], axis=-3)


def default_planes(spec, boards, viewers):
    cells = spec.cell_values
    values = [*range(1, cells.stop), *range(-1, -cells.stop, -1)] if spec.is_signed else filter(None, cells)
    planes = [boards == value for value in values]
    for digit in range((spec.players - 1).bit_length()):
        planes.append(np.broadcast_to(viewers[..., None, None] >> digit & 1, boards.shape))
    return np.stack(planes, axis=-3)


def numbers(array):
    return host(array.float() if "bfloat16" in str(array.dtype) else array)


def cast(boards, dtype):
    if dtype == "bfloat16":
        return pytest.importorskip("torch").from_numpy(boards).bfloat16().float().numpy()
    with np.errstate(over="ignore", invalid="ignore"):
        return boards.astype(dtype)


def assert_equal(actual, expected):
    """With the sign of a zero, but not that of a NaN."""
    actual = numbers(actual)
    assert_array_equal(actual, expected, strict=True)
    assert_array_equal(*(np.signbit(each[~np.isnan(each)]) for each in (actual, expected)))


def pair(game, device, observation="planes", dtype=None, **keywords):
    """A simulator of the plain boards, and one that shows them in that form."""
    array = pytest.importorskip("torch").__name__ if dtype == "bfloat16" else None
    return Simulator(game, GAMES, device=device, **keywords), Simulator(
        game, GAMES, device=device, array=array, observation=observation, dtype=dtype, **keywords
    )


def assert_shows(plain, shown, form):
    """After a reset and each step. `form` takes plain boards and their viewers."""
    spec, last_viewers = plain.spec, np.zeros(GAMES, int)
    for _ in range(12):
        viewers = np.arange(spec.players)[None] if spec.views else host(plain.players)
        assert_equal(shown.boards, form(host(plain.boards), viewers))
        ended, written = (host(flags).astype(bool) for flags in (plain.terminated, plain.final_turns))
        if not spec.views:
            last_viewers[ended] = host(plain.final_turns)[ended] % spec.players
        expected = form(host(plain.final_boards), viewers if spec.views else last_viewers)
        expected[~written] = 0
        assert_equal(shown.final_boards, expected)
        for sim in (plain, shown):
            sim.step(sim.random_actions())
    assert written.any()


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ({"height": 1, "width": 3, "high": 1}, None),  # many rows share a word of bits
        ({"low": -2, "seats": 2}, "float16"),
        ({"low": -1, "seats": 3, "at_once": 1, "bytes": 2}, "float32"),
        slow({"height": 9, "width": 9, "low": 3, "high": 15}, "int16"),
        slow({"height": 19, "width": 19, "high": 63}, "bool"),  # too many for a GPU's shared memory
    ],
    ids=str,
)
def test_default_planes(device, options, dtype):
    plain, shown = pair(NOISE, device, dtype=dtype, options=options)
    assert_shows(plain, shown, lambda *seen: cast(default_planes(plain.spec, *seen), dtype or "int8"))
    assert shown.spec.observation_space == Box(0, 1, shown.boards.shape[-3:], np.dtype(dtype or "int8"))


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ({"low": -128, "high": 127}, "bfloat16"),  # a row that a GPU thread packs
        ({"height": 9, "width": 9, "bytes": 4}, "float16"),  # one that is cast from the stage
        slow({"height": 41, "width": 41, "bytes": 4}, "bfloat16"),  # one that is drawn there
        ({"width": 25, "bytes": 3, "high": 255, "seats": 2, "at_once": 1}, "uint8"),
        ({"height": 91, "width": 91, "bytes": 2, "low": -30_000, "high": 30_000}, "float32"),  # in its row
    ],
    ids=str,
)
def test_a_cast(device, options, dtype):
    plain, shown = pair(NOISE, device, "board", dtype, options=options)
    assert_shows(plain, shown, lambda boards, _: cast(boards, dtype))


@pytest.fixture
def four(device):
    return pair("connect_four", device, dtype="bfloat16")


def test_declared_planes_are_in_every_array(four):
    plain, shown = four
    for sim in four:
        sim.run(30)
        sim.copy_games(np.arange(10), np.arange(20, 30))
        sim.step(sim.random_actions())
    assert (str(shown.boards.dtype), shown.spec.shape) == ("torch.bfloat16", (2, 6, 7))
    assert shown.spec.observation_space == Box(0, 1, (2, 6, 7), np.float32)
    for seen in (lambda sim: sim.boards, lambda sim: sim.final_boards, lambda sim: sim.observe(1)):
        assert_equal(seen(shown), cast(stones(host(seen(plain))), "float32"))
    assert_array_equal(shown.own_boards(), host(plain.boards), strict=True)


def test_out_takes_rows_of_a_buffer(four):
    import torch

    plain, shown = four
    memory = shown.boards.new_full((2 * shown.boards.numel() + 4,), 7)
    buffer = memory[4:].view(2, *shown.boards.shape)  # off a 16-byte boundary
    for sim, out in ((plain, None), (shown, {"boards": buffer[0]})):
        sim.step(sim.random_actions(), out=out)
    assert_equal(buffer[0], cast(stones(host(plain.boards)), "float32"))
    assert (memory[:4] == 7).all()
    assert (buffer[1] == 7).all()
    for wrong in (torch.float16, torch.int16):
        with pytest.raises(TypeError, match=f"must be torch.bfloat16, not {wrong}"):
            shown.step(shown.random_actions(), out={"boards": buffer[1].to(wrong)})
    with pytest.raises(TypeError, match=r"must be int8, not torch.bfloat16"):
        plain.step(plain.random_actions(), out={"boards": buffer[1, :, 0]})


def test_a_snapshot_and_a_pickle_keep_the_form(four, device, tmp_path):
    sim = four[1]
    sim.run(30)
    sim.save(path := tmp_path / "planes.npz")
    copies = vecsim.load(path, device=device, array="torch"), pickle.loads(pickle.dumps(sim))
    for each in (sim, *copies):
        each.run(3)
    for copy in copies:
        assert copy.spec == sim.spec
        assert_equal(copy.boards, numbers(sim.boards))
        assert_equal(copy.final_boards, numbers(sim.final_boards))
    with pytest.raises(ValueError, match="needs array='torch'"):
        vecsim.load(path, device=device)


def test_evaluate_shows_a_function_planes_and_keeps_them(device):
    torch = pytest.importorskip("torch")

    def emptiest(boards, legal):
        return ((boards != 0).reshape(len(boards), -1, 7).sum(1) + 9 * ~legal).argmin(1)

    setup = {"episodes": 50, "num_games": 20, "device": device, "array": "torch", "keep_boards": True}
    setup["opponent"] = "random"
    plain = stats.evaluate("connect_four", emptiest, **setup)
    shown = stats.evaluate("connect_four", emptiest, observation="planes", dtype=torch.bfloat16, **setup)
    assert_equal(shown.final_boards, cast(stones(plain.final_boards), "float32"))


def test_a_policy_in_the_kernel_sees_the_games_own_board(device):
    def choose(board, legal, weights, random):
        return 1 + int(np.sign(board[:-1].sum(axis=0).argmax() - board[-1].argmax()))

    sim = Simulator(CATCH, GAMES, device=device, observation="planes", dtype=np.float32)
    sim.run(50, Policy(choose))
    assert sim.history.totals.mean == 1


def test_default_planes_of_a_game_in_python(device):
    class Lamps(vecsim.Game):
        def __init__(self):
            self.observation_space = Box(0, 1, (2, 3), bool)
            self.action_space = Discrete(3)
            self.lamps = np.zeros((2, 3), bool)

        def reset(self, random):
            self.lamps[1, random.integers(3)] = True

        def step(self, action, random):
            self.lamps[0, action] = True
            return 0, self.lamps[0].all()

        def observe(self):
            return self.lamps

    sim = Simulator(Lamps, GAMES, device=device, observation="planes")
    sim.step(sim.random_actions())
    assert_equal(sim.boards, sim.positions()["lamps"][:, None].astype(np.int8))


def test_a_waiting_players_default_planes(device, tmp_path):
    changes = "Cells<2>", "Cells<1, 2>", "-127, highest_cell = 127", "0, highest_cell = 18"
    plain, shown = pair(edited(tmp_path, *changes, original=HEADERS / "secrets.h"), device)
    expected = default_planes(plain.spec, host(plain.observe(1)), np.ones(GAMES, int))
    assert_equal(shown.observe(1), expected.astype(np.int8))


OF_A_PLAYER = """
  static Planes<2, 1, 3> planes(const State& state, int player) {
    return {{{1u << player | 8}, {state.moves % 4}}};
  }
  static int mover("""


def test_a_general_game_declares_each_players_planes(device, tmp_path):
    game = edited(tmp_path, "  static int mover(", OF_A_PLAYER, original=NOISE)
    sim = Simulator(game, GAMES, device=device, options={"seats": 3}, observation="planes")
    sim.step(sim.random_actions())
    turns = host(sim.turns)[:, None]
    for planes, viewer in ((sim.boards, turns), (sim.observe(2), 2 + 0 * turns)):
        # The stray bit of the first plane must not show in the second.
        assert_array_equal(host(planes)[:, :, 0], np.stack([viewer == [0, 1, 2], turns == [1, 2, 4]], axis=1))


def test_check_game_looks_at_the_planes(tmp_path):
    unset = "static vecsim::Planes<1, 1, 1> planes(const State&) { vecsim::Planes<1, 1, 1> all; return all; }"
    game = edited(tmp_path, "static int mover(", f"{unset} static int mover(", original=DUEL)
    with pytest.raises(ValueError, match="an unset variable or field reaches the planes"):
        vecsim.check_game(game, num_games=2, steps=2, device="cpu")


@pytest.mark.parametrize(
    ("game", "keywords", "message"),
    [
        (CATCH, {"observation": "pixels"}, "observation must be one of 'board', 'planes'"),
        (CATCH, {"dtype": float}, "dtype must be one of 'bool', .*, not 'float64'"),
        (CATCH, {"dtype": "halve"}, "dtype must be one of .*, not 'halve'"),
        (CATCH, {"dtype": ">f4"}, "dtype must be one of .*, not '>f4'"),
        (CARTPOLE, {"observation": "planes"}, r"has no planes: .* but float32 of shape \(4,\)"),
        (CARTPOLE, {"dtype": "int32"}, "observes floats, so dtype must be a type of float"),
        (NOISE, {"observation": "planes", "options": {"high": 64}}, "from 0 to 64, which is more than 64"),
        (NOISE, {"dtype": "uint8", "options": {"low": -1}}, "from -1 to 2, and dtype uint8 holds only 0 to"),
        (NOISE, {"dtype": "float16", "options": {"bytes": 3, "high": 70_000}}, "holds only -65,504 to"),
    ],
)
def test_what_cannot_be_shown_is_refused(game, keywords, message):
    with pytest.raises(ValueError, match=message):
        Simulator(game, 1, device="cpu", **keywords)
