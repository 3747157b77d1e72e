import math
import subprocess
import sys

import numpy as np
import pytest

from vecsim.games.drawing.canvas import Canvas
from vecsim.rendering import shapes
from vecsim.rendering.style import ARROWS, Look

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def area_and_centre(cover):
    rows, columns = np.indices(cover.shape) + 0.5
    return cover.sum(), np.average(columns, weights=cover), np.average(rows, weights=cover)


@pytest.mark.parametrize(
    ("shape", "arguments", "keywords", "area"),
    [
        ("disc", [(1, 0.5), 0.8], {}, math.pi * 0.8**2),
        ("disc", [(1, 0.5), 0.8], {"thickness": 0.3}, math.pi * (0.8**2 - 0.5**2)),
        ("box", [(1, 0.5), (1.5, 1)], {"rounding": 0.25}, 1.5 - (4 - math.pi) * 0.25**2),
        ("line", [(0.4, -0.3), (1.6, 1.3), 0.4], {}, 2 * 0.4 + math.pi * 0.2**2),
        ("polygon", [[(0, 0), (2, 0), (1, 1.5)]], {}, 1.5),
    ],
)
def test_a_shape_has_its_area_and_place_and_smooth_edges(shape, arguments, keywords, area):
    view = Canvas(x=(-3, 3), y=(-2, 2), width=300, background=BLACK)
    getattr(view, shape)(*arguments, WHITE, **keywords)
    assert (view.pixels.shape, view.pixels.dtype) == ((200, 300, 3), np.uint8)
    covered, *centre = area_and_centre(view.pixels[..., 0] / 255)
    assert covered == pytest.approx(area * 50**2, rel=0.02)
    assert centre == pytest.approx([200, 75], abs=0.25)
    assert len(np.unique(view.pixels)) > 4


@pytest.mark.parametrize("far", [1e9, -1e30, np.float32(3e38), math.inf, math.nan])
def test_a_state_that_has_run_away_is_drawn_out_of_sight(far):
    view = Canvas(x=(-1, 1), y=(-1, 1), width=20, background=BLACK)
    view.disc((far, 0), 0.5, WHITE)
    view.box((0, far), (1, 1), WHITE, rounding=0.1)
    view.line((far, 0), (far, far), 0.1, WHITE)
    assert not view.pixels.any()


@pytest.mark.parametrize("size", [16, 96])
def test_numbers_differ_and_stay_on_their_tiles(size):
    texts = ["", *"0123456789", "-1", "11", "2048", "131072", "-2147483648"]
    plain, *numbered = (np.array(shapes.sprite(Look(text, "tile", WHITE), size)) for text in texts)
    assert len({sprite.tobytes() for sprite in (plain, *numbered)}) == len(texts)
    assert all((sprite[..., 3] == plain[..., 3]).all() for sprite in numbered)


def test_arrows_point_their_way():
    for arrow, (x, y) in zip(ARROWS, [(0, -1), (1, 0), (0, 1), (-1, 0)], strict=True):
        sprite = shapes.sprite(Look("", arrow, BLACK), 100)
        tip, tail = (sprite.getpixel((100 + ahead * x, 100 + ahead * y))[:3] for ahead in (10, -10))
        assert (tip, tail) == (WHITE, BLACK)


def test_libraries_for_plumbing_are_imported_only_when_used():
    program = "import sys, vecsim.cli, vecsim.games.cartpole; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"PIL", "filelock", "platformdirs"} & {*imported}
