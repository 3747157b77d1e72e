import ast

import numpy as np
import pytest
from helpers import CATCH, ROOT, STORED, assert_same, everything, host

import vecsim
from vecsim import Simulator
from vecsim.storage import snapshot, weights
from vecsim.storage.archive import Format

pytestmark = pytest.mark.unoptimised


def test_each_version_of_each_format_has_a_sample():
    for name, kind in (
        ("snapshot", snapshot.FORMAT),
        ("checkpoint", snapshot.FORMAT),
        ("weights", weights.FORMAT),
    ):
        for version in range(1, kind.version + 1):
            assert list(STORED.glob(f"{name}-{version}*.npz")), (name, version)


@pytest.mark.parametrize("path", sorted(STORED.glob("[sc]*.npz")), ids=lambda path: path.stem)
def test_a_later_version_only_appends(path):
    later = Format(
        snapshot.FORMAT.name, "", (*snapshot.FORMAT.migrations, lambda tree: tree | {"new": 1}), True
    )
    np.testing.assert_equal(later.read(path), snapshot.FORMAT.read(path) | {"new": 1})


def test_migrations_depend_on_nothing_that_may_change():
    tree = ast.parse((ROOT / "vecsim" / "storage" / "migrations.py").read_text())
    assert not [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom) and "vecsim" in ast.unparse(node)
    ]


def test_version_1_games_that_wait_know_how_they_ended(device):
    """The first release saved this after 12 steps. Catch ends after 9, or at once on an illegal action."""
    sim = Simulator(CATCH, 6, device=device, autoreset="disabled", max_turns=5, keep_actions=3)
    for _ in range(12):
        sim.step([0, 1, 2, 1, 0, 1])
    loaded = vecsim.load(STORED / "snapshot-1-waiting.npz", game=CATCH, device=device)
    assert_same(everything(loaded), everything(sim))
    loaded.copy_games(np.arange(6))
    assert host(loaded.truncated).tolist() == [False, True] * 3
    assert host(loaded.terminated).tolist() == [True, False] * 3
