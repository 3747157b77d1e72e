import json
import signal
import subprocess
import time

import pytest
from helpers import CATCH, HEADERS, STORED, VECSIM, assert_same, everything, whole
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator, cli

COUNTER = HEADERS / "counter.h"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    def result(line, device="cpu"):
        cli.main([*line.split(), "--device", device, "--json"])
        return json.loads(capsys.readouterr().out)

    return result


def lasting(result):
    return {
        name: value
        for name, value in result.items()
        if "second" not in name and name not in ("ema", "device")
    }


def started(line, file):
    """A process that has saved its checkpoint anew."""
    before = file.stat().st_mtime_ns if file.exists() else None
    process = subprocess.Popen([*VECSIM, *line.split(), "--device", "cpu", "--json"], stdout=subprocess.PIPE)
    while not file.exists() or file.stat().st_mtime_ns == before:
        assert process.poll() is None
        time.sleep(0.005)
    return process


def test_a_run_killed_again_and_again_ends_as_one_never_stopped(command, tmp_path):
    run = f"run 2048 --games 300 --seed 4 --policy {COUNTER}"
    for delay in (0, 0.013, 0.1, 0.31):  # it spends most of its time saving, so most kills fall in a save
        line = f"{run} --steps 9999999999 --checkpoint c.npz --checkpoint-every 0 --csv a.csv"
        with started(line, tmp_path / "c.npz") as process:
            time.sleep(delay)
            process.kill()
    steps = vecsim.load("c.npz", device="cpu").history.totals.steps + 100
    resumed = command(f"{run} --steps {steps} --checkpoint c.npz")
    unbroken = command(f"{run} --steps {steps} --checkpoint d.npz")
    assert lasting(resumed) == lasting(unbroken)
    assert resumed["ema"] == pytest.approx(unbroken["ema"])
    assert_same(*(everything(vecsim.load(file, device="cpu")) for file in ("c.npz", "d.npz")))
    assert {file.name for file in tmp_path.iterdir()} == {"c.npz", "d.npz"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_a_signal_saves_all_that_was_played(number, status, tmp_path):
    line = "run snake --games 64 --seconds 600 --checkpoint c.npz --checkpoint-every 1"
    with started(line, tmp_path / "c.npz") as process:
        time.sleep(0.1)
        process.send_signal(number)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["interrupted"]) == (status, True)
    sim = Simulator("snake", 64, device="cpu")
    sim.run(result["steps"])
    assert_same(everything(vecsim.load("c.npz", device="cpu")), everything(sim))


def test_a_run_resumes_on_another_device_with_its_own_header_and_batch(command, device):
    command(f"run {CATCH} --games 77 --steps 100 --checkpoint c.npz", device)
    resumed = command(f"run {CATCH} --steps 250 --checkpoint c.npz")
    assert lasting(resumed) == lasting(command(f"run {CATCH} --games 77 --steps 250"))
    assert lasting(command(f"run {CATCH} --steps 250 --checkpoint c.npz", device)) == lasting(resumed)


def test_a_table_covers_the_whole_run_beyond_the_ring(command, tmp_path):
    for steps in (135_000, 135_010):
        command(f"run tic_tac_toe --games 1 --steps {steps} --checkpoint c.npz --csv a.csv")
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 135_010


def test_seconds_that_are_used_up_are_given_anew(command):
    first, second = (command("run 2048 --games 64 --seconds 0.2 --checkpoint c.npz") for _ in range(2))
    assert second["steps"] > first["steps"]
    assert second["seconds"] >= 0.4


def test_2048_training_goes_on_from_its_weights(command):
    """On one thread, learning has no race."""
    train = "train 2048 --games 16 --threads 1"
    command(f"{train} --steps 400 --checkpoint c.npz")
    resumed = command(f"{train} --steps 900 --checkpoint c.npz")
    assert lasting(resumed) == lasting(command(f"{train} --steps 900"))
    assert resumed["count"] > 16


def test_tetris_training_ends_as_one_never_stopped(command, device, tmp_path):
    train = "train tetris -o height=8 --games 64 --population 16 --steps 1500"
    with started(f"{train} --checkpoint c.npz --checkpoint-every 0", tmp_path / "c.npz") as process:
        time.sleep(0.1)
        process.kill()
    assert vecsim.load("c.npz", device="cpu").history.totals.steps < 1500
    resumed = command(f"{train} --checkpoint c.npz --save resumed.npz", device)
    assert lasting(resumed) == lasting(command(f"{train} --save unbroken.npz"))
    assert_array_equal(*(Policy.load(file).parameters for file in ("resumed.npz", "unbroken.npz")))


def test_format_version_1_resumes(command, tmp_path):
    """It was saved after 100 of these steps."""
    train = "train tetris -o height=6 --games 8 --population 4 --steps 200"
    (tmp_path / "c.npz").write_bytes((STORED / "checkpoint-1.npz").read_bytes())
    assert lasting(command(f"{train} --checkpoint c.npz")) == lasting(command(train))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run snake", "has the game 2048, not snake"),
        ("run 2048 --seed 1", "with --seed 0, not 1"),
        ("run 2048 --games 9", "with --games 8, not 9"),
        ("run 2048 --max-turns 5", "with --max-turns None, not 5"),
        ("run 2048 --policy ntuple", "with --policy"),
        ("train 2048", "with the command run, not train"),
        ("run 2048 --csv c.npz", "would overwrite the checkpoint"),
    ],
)
def test_another_run_leaves_the_checkpoint_alone(line, message, command, tmp_path):
    command("run 2048 --games 8 --steps 10 --checkpoint c.npz")
    content = (tmp_path / "c.npz").read_bytes()
    with pytest.raises(SystemExit, match=message):
        command(f"{line} --checkpoint c.npz")
    assert (tmp_path / "c.npz").read_bytes() == content


def test_other_files_are_not_overwritten(command, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match="is not a snapshot"):
        command("run 2048 --checkpoint notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (sim := Simulator("2048", 1, device="cpu")).save("s.npz")
    with pytest.raises(SystemExit, match="not the checkpoint of a command"):
        command("run 2048 --checkpoint s.npz")
    assert_same(whole(vecsim.load("s.npz", device="cpu").history), whole(sim.history))
