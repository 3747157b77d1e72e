"""Actions that are arrays: how they are read, drawn and refused."""

import math

import numpy as np
import pytest
from helpers import DIALS, ECHO, FORAGE, assert_same, assert_uniform, everything, host
from numpy.testing import assert_array_equal

from vecsim import Simulator

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("general")]


def received(sim):
    """The actions of the last step, as echo.h's rules got them."""
    return np.where(host(sim.terminated)[:, None, None], host(sim.final_boards), host(sim.boards))


def every_pattern():
    """Of 16 bits, in the shape of echo.h's actions."""
    return np.resize(np.arange(2**16, dtype=np.uint16), (2**16 // 6 + 1, 2, 3))


def assert_received(sim, expected):
    """NaN is illegal, and all else arrives bit for bit."""
    has_nan = np.isnan(expected).any(axis=(1, 2))
    assert_array_equal(received(sim)[~has_nan].view(np.uint32), expected[~has_nan].view(np.uint32))
    assert host(sim.terminated)[has_nan].all()
    assert not received(sim)[has_nan].any()
    assert not host(sim.rewards)[has_nan].any()
    assert sim.history.totals.illegal == has_nan.sum()


def test_every_float16_arrives(device, xp):
    actions = every_pattern().view(np.float16)
    sim = Simulator(ECHO, len(actions), device=device)
    sim.step(xp.asarray(actions))
    assert_received(sim, actions.astype(np.float32))


@pytest.mark.parametrize("array", [None, "torch"])
def test_every_bfloat16_arrives(array, device):
    torch = pytest.importorskip("torch")
    actions = torch.from_numpy(every_pattern().view(np.int16)).view(torch.bfloat16)
    sim = Simulator(ECHO, len(actions), device=device, array=array)
    sim.step(actions.to(device))
    assert_received(sim, actions.float().numpy())


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint16, np.int64])
def test_a_box_is_read_in_place_from_any_type_and_strides(dtype, device, xp):
    values = (
        np.random.default_rng(0).uniform(0 if dtype == np.uint16 else -100, 100, (6, 2, 140)).astype(dtype)
    )
    if values.dtype.kind == "f":
        values[2, 1, 5], values[0, 0, 7] = np.nan, -np.inf
    sim = Simulator(ECHO, 70, device=device)
    sim.step(xp.asarray(values).T[::-2, ::-1, ::2])
    assert_received(sim, values.T[::-2, ::-1, ::2].astype(np.float32, order="C"))


def test_a_box_takes_lists_broadcasts_and_the_other_byte_order(device):
    action = [[0.5, -1, 2], [3, 4, 1e-3]]
    for actions in ([action] * 5, np.broadcast_to(action, (5, 2, 3)), np.array([action] * 5, ">f4")):
        sim = Simulator(ECHO, 5, device=device)
        sim.step(actions)
        assert_received(sim, np.float32([action] * 5))


@pytest.mark.parametrize("game", [DIALS, FORAGE], ids=lambda game: game.stem)
def test_integers_are_read_from_any_type_and_strides(game, device, xp):
    sim, plain = Simulator(game, 70, device=device), Simulator(game, 70, device="cpu")
    for dtype in (np.int8, np.int16, np.int32, np.int64) * 3:
        actions = plain.random_actions()
        sim.step(xp.asarray(actions[::-1].T.astype(dtype, order="C")).T[::-1])
        plain.step(actions)
    assert_same(everything(sim), everything(plain))
    assert sim.history.totals.illegal == 0


def test_on_a_gpu_an_integer_outside_the_space_is_illegal(cupy):
    actions = np.tile([[0, 0], [1, 2]], (4, 1, 1))
    actions[1, 0, 0], actions[2, 1, 1], actions[3, 0, 1] = -2, 8, 2**32
    sim = Simulator(DIALS, 4, device="cuda")
    sim.step(cupy.asarray(actions))
    assert host(sim.terminated).tolist() == [False, True, True, True]
    assert sim.history.totals.illegal == 3


def test_random_boxes_are_distributed_as_gymnasiums(device):
    sim = Simulator(ECHO, 20_000, device=device)
    actions = host(sim.random_actions())
    assert actions.dtype == np.float32
    assert all(map(sim.spec.action_space.contains, actions[:200]))
    bounded, wide, free, above, below, fixed = actions.reshape(-1, 6).T.astype(float)
    normal = np.array([math.erfc(value / math.sqrt(2)) / 2 for value in free])
    shares = [(bounded + 2) / 8, wide / 6e38 + 0.5, normal, np.exp(1 - above), np.exp(below - 5)]
    for one, other in zip(shares, np.roll(shares, 1, axis=0), strict=True):
        counts = np.histogram2d(one, other, 10, [[0, 1], [0, 1]])[0]
        assert counts.sum() == 20_000
        assert_uniform(counts)
    assert (fixed == 7).all()


def test_random_multi_discrete_actions_are_uniform(device):
    actions = host(Simulator(DIALS, 20_000, device=device).random_actions()).reshape(-1, 4)
    places = np.ravel_multi_index((actions - [-1, 0, 1, 2]).T, (3, 4, 5, 6))
    assert_uniform(np.bincount(places, minlength=360))


def test_players_who_move_at_once_draw_apart(device):
    actions = host(Simulator(FORAGE, 5000, device=device).random_actions())
    assert_uniform(np.bincount(np.ravel_multi_index(actions.T, (3, 3, 3)), minlength=27))


@pytest.mark.parametrize(
    ("game", "actions", "error", "message"),
    [
        (ECHO, np.zeros((4, 6)), ValueError, r"shape \(4, 2, 3\), one per game, not \(4, 6\)"),
        (ECHO, np.zeros((4, 2, 3), complex), TypeError, "floats of 16, 32 or 64 bits, not complex128"),
        (ECHO, np.zeros((4, 2, 3), np.longdouble), TypeError, "floats of 16, 32 or 64 bits, not float128"),
        (ECHO, np.zeros((4, 2, 3), bool), TypeError, "not bool"),
        (ECHO, np.full((4, 2, 3), "a"), TypeError, "actions must be"),
        (ECHO, [[[0] * 3] * 2] * 3 + [[0]], (TypeError, ValueError), "actions"),
        (DIALS, np.ones((4, 2, 2)), TypeError, "must be integers, not float64"),
        (
            DIALS,
            np.ones((4, 2, 2), int),
            ValueError,
            r"value \[1, 1\] .* from 2 to 7, but game 0 was given 1$",
        ),
        (FORAGE, [0] * 4, ValueError, r"shape \(4, 3\), one per player of each game"),
        (FORAGE, [[0] * 3] * 3 + [[0, 3, 0]], ValueError, "from 0 to 2, but player 1 of game 3 was given 3"),
    ],
)
def test_wrong_actions_are_refused_and_change_nothing(game, actions, error, message, device):
    sim, untouched = (Simulator(game, 4, device=device) for _ in range(2))
    with pytest.raises(error, match=message):
        sim.step(actions)
    for each in (sim, untouched):
        each.step(each.random_actions())
    assert_same(everything(sim), everything(untouched))
