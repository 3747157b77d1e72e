"""Users' games in Python, as vecsim saved them. The totals are those that it went on to.

The files of version 2 are from release d10838d, whose floats were float32.
"""

import dataclasses
import re
import shutil

import numpy as np
import pytest
from helpers import STORED, host, words_of

import vecsim
from vecsim import cli
from vecsim.storage import snapshot

pytestmark = pytest.mark.unoptimised


@pytest.fixture
def _in_float32(tmp_path):
    """Leaves the release's Python in the folder, with the one line that brings its numbers back."""
    for name in ("lander.py", "courier.py"):
        text = (STORED / name).read_text()
        (tmp_path / name).write_text(
            text.replace("    parameters =", "    float_type = np.float32\n    parameters =")
        )
    more = "\nimport numpy as np\nchoose.float_type = np.float32\n"
    (tmp_path / "eager.py").write_text((STORED / "eager.py").read_text() + more)


@pytest.mark.usefixtures("_in_float32")
@pytest.mark.parametrize(
    ("sample", "game", "count", "total", "turns"),
    [
        ("2-lander.py", "lander.py", 13, 71.28046369552612, 459),
        ("2-courier.py", "courier.py", 27, 295, 580),
        ("2-caravan.py", STORED / "caravan.py", 551, 110645, 4633),
        ("2-locks.py", STORED / "locks.py", 76, 2671733, 2446),
        ("4-miner.py", STORED / "miner.py", 171, 27970.47999858763, 1553),
    ],
)
def test_a_snapshot_goes_on(sample, game, count, total, turns, device):
    vecsim.load(STORED / f"snapshot-{sample}.npz", game=game, device=device).save("again.npz")
    sim = vecsim.load("again.npz", game=game, device=device)
    sim.run(200 - sim.history.totals.steps)
    totals = sim.history.totals
    assert (totals.count, totals.sum, totals.turns) == (count, total, turns)


def test_float32_goes_on_in_doubles(device):
    sim = vecsim.load(file := STORED / "snapshot-2-lander.py.npz", game=STORED / "lander.py", device=device)
    with np.load(file) as stored:
        heights, scores = stored["arrays/slot_state.height"], stored["arrays/scores"]
    games = sim.instances(range(sim.num_games))
    assert [game.height for game in games] == heights.tolist()
    sim.step(actions := np.full((sim.num_games, 1), 0.75, np.float32))
    rewards, ended = np.array(
        [game.step(action, None) for game, action in zip(games, actions, strict=True)]
    ).T
    playing = ended == 0
    assert playing.any()
    assert sim.positions()["height"].dtype == np.float64
    assert sim.positions()["height"][playing].tolist() == [game.height for game in np.array(games)[playing]]
    assert host(sim.scores)[playing].tolist() == (scores + rewards).astype(np.float32)[playing].tolist()


def test_a_file_holds_values_under_pythons_names():
    sim = vecsim.load(file := STORED / "snapshot-4-miner.py.npz", game=STORED / "miner.py", device="cpu")
    games, debt = sim.instances(range(8)), 1_000_000.0
    for _ in range(60):
        debt -= 0.01
    with np.load(file) as stored:
        assert stored["arrays/slot_state.debt"].tolist() == [game.debt for game in games] == [debt] * 8
        assert stored["arrays/slot_state.seam"].tolist() == [game.seam for game in games]
        assert stored["arrays/slot_state.offset"].tolist() == [str(game.offset) for game in games]
        assert stored["arrays/slot_state.tool"].tolist() == [repr(game.tool).encode() for game in games]
    assert {type(find) for game in games for find in game.finds} == {int, float}
    sim.step([1] * 8)
    assert sim.rewards.tolist() == [np.float32(game.step(1, np.random.default_rng())[0]) for game in games]


@pytest.mark.filterwarnings("ignore:the game's Python is not the text")
def test_constants_go_by_their_names(tmp_path):
    text, file = (STORED / "miner.py").read_text(), STORED / "snapshot-4-miner.py.npz"
    (tmp_path / "turned.py").write_text(text.replace('"pick", 0', '"drill", 0'))
    tools = (
        vecsim.load(file, game=game, device="cpu").positions()["tool"]
        for game in (STORED / "miner.py", "turned.py")
    )
    assert np.array_equal(*tools)
    (tmp_path / "renamed.py").write_text(text.replace("pick", "spade"))
    with pytest.raises(ValueError, match="its tool is 'pick', and not one of 'spade', 'drill'"):
        vecsim.load(file, game="renamed.py", device="cpu")


@pytest.mark.usefixtures("_in_float32")
@pytest.mark.filterwarnings("default::UserWarning")
@pytest.mark.parametrize(
    ("name", "policy", "count", "total"),
    [("lander", "random", 12, 62.225634932518005), ("courier", "eager.py", 73, 1055)],
)
def test_a_checkpoint_resumes_and_a_copy_is_kept(name, policy, count, total, command, capsys, tmp_path):
    shutil.copy(stored := STORED / f"checkpoint-2-{name}.py.npz", "c.npz")
    line = f"run {name}.py --policy {policy} --checkpoint c.npz --steps"
    cli.main(words_of(f"{line} 150 --device cpu"))
    warning = "does not say if it ran the code of .* in Python; a copy is kept"
    assert re.search(warning, capsys.readouterr().err)
    result = command(f"{line} 200")
    assert (result["num_games"], result["count"], result["sum"]) == (8, count, total)
    assert [copy.read_bytes() for copy in tmp_path.glob("c.*.npz")] == [stored.read_bytes()]


@pytest.mark.filterwarnings("default::UserWarning")
def test_a_checkpoint_resumes_in_doubles(command):
    shutil.copy(STORED / "checkpoint-2-lander.py.npz", "c.npz")
    sim = vecsim.load("c.npz", game=STORED / "lander.py", device="cpu")
    sim.run(200 - sim.history.totals.steps)
    assert command(f"run {STORED}/lander.py --checkpoint c.npz --steps 200")["sum"] == sim.history.totals.sum


def test_a_checkpoint_of_version_4_knows_its_python(command, refusal, tmp_path):
    shutil.copy(STORED / "checkpoint-4-miner.py.npz", "c.npz")
    text, line = (STORED / "miner.py").read_text(), "run moved.py --checkpoint c.npz --steps 200"
    (tmp_path / "moved.py").write_text(text.replace("0.01", "0.02"))
    assert "whose game had other code" in refusal(line)
    (tmp_path / "moved.py").write_text("# A comment.\n" + text.replace("Miner", "Digger"))
    assert (command(line)["sum"], list(tmp_path.glob("c.*.npz"))) == (27970.47999858763, [])


def test_a_checkpoint_is_widened_as_it_resumes(command):
    saved = snapshot.read(STORED / "checkpoint-4-miner.py.npz", STORED / "miner.py", None)
    arrays = saved.arrays | {"slot_state.depth": np.full(8, 10**12)}
    snapshot.write("c.npz", dataclasses.replace(saved, arrays=arrays))
    command(f"run {STORED}/miner.py --checkpoint c.npz --steps 61")
    assert set(snapshot.FORMAT.read("c.npz")["arrays"]["slot_state.depth"].tolist()) == {1, 2}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("self.is_loaded", "self.is_laden", "its state is fuel, is_loaded, .*, and not fuel, is_laden, "),
        ("visits = [0] * ", "visits = [0] + [0] * ", r"its visits has the shape \(8, 7\), and not \(8, 8\)"),
    ],
)
def test_a_checkpoint_of_another_state_is_left_alone(old, new, reason, refusal, tmp_path):
    shutil.copy(stored := STORED / "checkpoint-2-courier.py.npz", "c.npz")
    (tmp_path / "courier.py").write_text((STORED / "courier.py").read_text().replace(old, new))
    assert re.search(
        reason, refusal(f"run courier.py --policy {STORED}/eager.py --steps 200 --checkpoint c.npz")
    )
    assert [file.read_bytes() for file in tmp_path.glob("c*.npz")] == [stored.read_bytes()]
