import dataclasses
import types

import numpy as np
import pytest
from helpers import FORAGE
from numpy.testing import assert_array_equal

from vecsim import Simulator
from vecsim.rendering.pictures import Painter
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text
from vecsim.spec import Values

pytestmark = pytest.mark.unoptimised


def style_of(dtype, shape, low, high):
    """A style reads only the header and the spec, so one build serves every kind of board."""
    sim = Simulator(FORAGE, 1, device="cpu", history_rows=1)
    spec = dataclasses.replace(sim.spec, board=Values(np.dtype(dtype), shape, bool(shape), (low,), (high,)))
    return Style(types.SimpleNamespace(header=sim.header, spec=spec, cell_values=spec.cell_values))


@pytest.mark.parametrize(
    ("dtype", "shape", "low", "high"),
    [
        (np.int32, (), 0, 9999),
        (np.int32, (3,), -(2**31), 2**31 - 1),
        (np.bool_, (5, 9, 11), 0, 1),
        (np.int16, (21, 21, 4), -(2**15), 2**15 - 1),
        (np.uint8, (5, 7, 3), 0, 255),
        (np.float32, (2, 3), -np.inf, np.inf),
        (np.float32, (32767,), -np.inf, np.inf),
    ],
)
def test_any_board_shows_a_change_in_frames_of_one_size(dtype, shape, low, high):
    style, empty = style_of(dtype, shape, low, high), np.zeros(shape, dtype)
    changed = empty.copy()
    changed.flat[-1] = 1 if dtype == np.bool_ else 200
    one, other = (Painter(style).paint(board, 0) for board in (empty, changed))
    assert one.shape == other.shape
    assert (one.dtype, one.shape[0] % 2, one.shape[1] % 2, one.shape[2]) == (np.uint8, 0, 0, 3)
    assert (one != other).any()
    assert as_text(style, empty, 0) != as_text(style, changed, 0)
    assert len(as_text(style, changed, 0)) < 6000


def test_floats_are_numbers_and_bars():
    style, board = style_of(np.float32, (4,), -2, 4), np.float32([1, -2, 0.001, np.nan])
    assert as_text(style, board, 0).split() == ["1", "-2", "0.001", "nan"]
    picture = Painter(style).paint(board, 0)
    bars = (picture[24::48] != style.background).any(axis=2)
    assert [np.flatnonzero(bar)[[0, -1]].tolist() for bar in bars] == [
        [192, 239],
        [96, 192],
        [192, 192],
        [0, 383],
    ]


def test_pixels_are_enlarged_as_they_are():
    colours = np.random.default_rng(0).integers(256, size=(84, 60, 3), dtype=np.uint8)
    for board in (colours, colours[..., 0]):
        picture = Painter(style_of(np.uint8, board.shape, 0, 255)).paint(board, 0)
        assert_array_equal(picture[::4, ::4], np.broadcast_to(board.reshape(84, 60, -1), colours.shape))
    dot = np.zeros((84, 60), np.uint8)
    dot[11, 7] = 255
    lines = as_text(style_of(np.uint8, dot.shape, 0, 255), dot, 0).splitlines()
    assert lines == ["." * 60] * 5 + ["." * 7 + "@" + "." * 52] + ["." * 60] * 36


def test_a_discrete_observation_is_its_number_and_each_player_has_a_view():
    style = style_of(np.int32, (), 0, 9999)
    assert as_text(style, np.int32(0), 0) == "0\n"
    assert as_text(style, np.int32([7, 1234]), 0) == "player 0\n7\nplayer 1\n1234\n"
    alone, both = (Painter(style).paint(np.int32(board), 0) for board in (1234, [7, 1234]))
    assert_array_equal(both[-alone.shape[0] :, -alone.shape[1] :], alone)
