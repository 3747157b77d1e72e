import dataclasses
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    CATCH,
    DUEL,
    HEADERS,
    STORED,
    VECSIM,
    assert_same,
    everything,
    needs_posix,
    whole,
    words_of,
)
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator, cli
from vecsim.storage import snapshot

COUNTER = HEADERS / "counter.h"
FAVOURITE = HEADERS / "favourite.h"
SHOWS_WARNINGS = pytest.mark.filterwarnings("default::UserWarning")


def lasting(result):
    return {
        name: value
        for name, value in result.items()
        if "second" not in name and name not in ("ema", "device")
    }


def started(line, file):
    """A process that has saved its checkpoint anew."""
    before = file.stat().st_mtime_ns if file.exists() else None
    process = subprocess.Popen(
        [*VECSIM, *words_of(line), "--device", "cpu", "--json"], stdout=subprocess.PIPE
    )
    while not file.exists() or file.stat().st_mtime_ns == before:
        assert process.poll() is None
        time.sleep(0.005)
    return process


@pytest.mark.slow
def test_a_run_killed_again_and_again_ends_as_one_never_stopped(command, tmp_path):
    run = f"run {CATCH} --games 300 --seed 4 --policy {COUNTER}"
    for delay in (0, 0.013, 0.1):  # it spends most of its time saving, so most kills fall in a save
        line = f"{run} --steps 9999999999 --checkpoint c.npz --checkpoint-every 0 --csv a.csv"
        with started(line, tmp_path / "c.npz") as process:
            time.sleep(delay)
            process.kill()
    steps = vecsim.load("c.npz", game=CATCH, device="cpu").history.totals.steps + 100
    resumed = command(f"{run} --steps {steps} --checkpoint c.npz")
    unbroken = command(f"{run} --steps {steps} --checkpoint d.npz")
    assert lasting(resumed) == lasting(unbroken)
    assert resumed["ema"] == pytest.approx(unbroken["ema"])
    assert_same(*(everything(vecsim.load(file, game=CATCH, device="cpu")) for file in ("c.npz", "d.npz")))
    assert {file.name for file in tmp_path.iterdir()} == {"c.npz", "d.npz"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
@needs_posix
def test_a_signal_saves_all_that_was_played_and_a_second_process_does_no_harm(
    number, status, refusal, tmp_path
):
    line = f"run {CATCH} --games 64 --seconds 600 --checkpoint c.npz --checkpoint-every 1"
    with started(line, tmp_path / "c.npz") as process:
        time.sleep(0.1)
        assert "another process is using c.npz" in refusal(line)
        process.send_signal(number)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["interrupted"]) == (status, True)
    sim = Simulator(CATCH, 64, device="cpu")
    sim.run(result["steps"])
    assert_same(everything(vecsim.load("c.npz", game=CATCH, device="cpu")), everything(sim))


def test_a_run_resumes_on_another_device_with_its_own_header_and_batch(command, device):
    command(f"run {CATCH} --games 77 --steps 100 --checkpoint c.npz", device)
    resumed = command(f"run {CATCH} --steps 250 --checkpoint c.npz")
    assert lasting(resumed) == lasting(command(f"run {CATCH} --games 77 --steps 250"))
    assert lasting(command(f"run {CATCH} --steps 250 --checkpoint c.npz", device)) == lasting(resumed)


def test_a_table_covers_the_whole_run_even_if_a_part_asked_for_none(command, tmp_path):
    run = f"run {CATCH} --games 1"
    for rest in ("135000 --csv a.csv", "135005", "135010 --csv a.csv"):  # more than the ring holds
        command(f"{run} --checkpoint c.npz --steps {rest}")
    command(f"{run} --steps 135010 --csv b.csv")
    table = (tmp_path / "a.csv").read_text()
    assert table.count("\n") == 1 + 135_010
    assert table == (tmp_path / "b.csv").read_text()


@SHOWS_WARNINGS
def test_a_table_that_cannot_cover_the_run_says_so(command, capsys):
    run = f"run {CATCH} --games 1 --checkpoint c.npz --steps {2**17 + 5}"
    command(run)
    cli.main(words_of(f"{run} --csv {os.devnull} --device cpu"))
    assert "c.npz has no rows before step 6" in capsys.readouterr().err


def test_seconds_that_are_used_up_are_given_anew(command):
    first, second = (command(f"run {CATCH} --games 64 --seconds 0.05 --checkpoint c.npz") for _ in range(2))
    assert second["steps"] > first["steps"]
    assert second["seconds"] >= 0.1


def test_2048_training_goes_on_from_its_weights(command):
    """On one thread, learning has no race."""
    train = "train 2048 --games 16 --threads 1"
    command(f"{train} --steps 400 --checkpoint c.npz")
    resumed = command(f"{train} --steps 900 --checkpoint c.npz")
    assert lasting(resumed) == lasting(command(f"{train} --steps 900"))
    assert resumed["count"] > 16


def test_tetris_training_ends_as_one_never_stopped(command, device, tmp_path):
    train = "train tetris -o height=6 --games 64 --population 16 --steps 1500"
    with started(f"{train} --checkpoint c.npz --checkpoint-every 0", tmp_path / "c.npz") as process:
        process.kill()
    assert vecsim.load("c.npz", device="cpu").history.totals.steps < 1500
    resumed = command(f"{train} --checkpoint c.npz --save resumed.npz", device)
    assert lasting(resumed) == lasting(command(f"{train} --save unbroken.npz"))
    assert_array_equal(*(Policy.load(file).parameters for file in ("resumed.npz", "unbroken.npz")))


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_each_format_version_resumes(version, command, tmp_path):
    """It was saved part of the way through these steps."""
    train = "train tetris -o height=6 --games 8 --population 4 --steps 200"
    (tmp_path / "c.npz").write_bytes((STORED / f"checkpoint-{version}.npz").read_bytes())
    assert lasting(command(f"{train} --checkpoint c.npz")) == lasting(command(train))


def as_the_first_release_wrote_it(game, opponent=None):
    saved = snapshot.read("c.npz", game, opponent)
    run = {name: saved.checkpoint[name] for name in ("settings", "live", "learned")}
    snapshot.write("c.npz", dataclasses.replace(saved, checkpoint=run, fingerprints={}))


@pytest.mark.parametrize("edited", ["game", "policy"])
def test_a_header_is_still_checked_in_version_3(edited, command, refusal, tmp_path):
    files = {"game": tmp_path / "catch.h", "policy": tmp_path / "counter.h"}
    for file, original in zip(files.values(), (CATCH, COUNTER), strict=True):
        file.write_text(original.read_text())
    line = "run catch.h --policy counter.h --games 8 --checkpoint c.npz --steps"
    command(f"{line} 10")
    earlier = dataclasses.replace(snapshot.FORMAT, migrations=snapshot.FORMAT.migrations[:2])
    earlier.write("c.npz", snapshot.FORMAT.read("c.npz"))
    files[edited].write_text(files[edited].read_text() + "\nstruct More {};\n")
    assert f"whose {edited} had other code" in refusal(f"{line} 20")


@SHOWS_WARNINGS
def test_a_checkpoint_that_cannot_vouch_for_a_header_is_copied(command, refusal, capsys, tmp_path):
    command(f"run {CATCH} --games 8 --steps 10 --checkpoint c.npz")
    as_the_first_release_wrote_it(CATCH)
    content = (tmp_path / "c.npz").read_bytes()
    cli.main(words_of(f"run {CATCH} --steps 20 --checkpoint c.npz --device cpu"))
    (copy,) = tmp_path.glob("c.*.npz")
    assert copy.read_bytes() == content
    assert f"a copy is kept as {copy.name}" in capsys.readouterr().err
    assert "other code" in refusal(f"run {edited(CATCH, '1 : -1', '2 : -1')} --checkpoint c.npz")


@SHOWS_WARNINGS
@pytest.mark.unoptimised
def test_a_checkpoint_that_cannot_vouch_for_weights_plays_its_own(command, capsys):
    run = f"run {CATCH} --games 8 --policy {FAVOURITE}:weights={{}}"
    command(f"{run.format(weights(1))} --steps 10 --checkpoint c.npz")
    as_the_first_release_wrote_it(CATCH)
    for steps in (20, 30):
        cli.main(words_of(f"{run.format(weights(7))} --steps {steps} --checkpoint c.npz --device cpu"))
        assert "its own play on, not those given" in capsys.readouterr().err
    assert vecsim.load("c.npz", game=CATCH, device="cpu").history.totals.illegal == 0


def edited(header, old, new):
    """A copy of the same name, in the working folder."""
    assert old in header.read_text()
    Path(header.name).write_text(header.read_text().replace(old, new))
    return header.name


def weights(action):
    Policy(FAVOURITE, parameters=[action]).save(f"{action}.npz")
    return f"{action}.npz"


@pytest.fixture
def refused(refusal, tmp_path):
    """The message of a command that must leave the checkpoint alone."""

    def run(line):
        content = (tmp_path / "c.npz").read_bytes()
        message = refusal(f"{line} --checkpoint c.npz")
        assert (tmp_path / "c.npz").read_bytes() == content
        return message

    return run


def test_another_run_is_refused(command, refused):
    command("run 2048 --games 8 --steps 10 --checkpoint c.npz")
    for line, message in [
        ("run snake", "has the game 2048, not snake"),
        ("run 2048 --seed 1", "with --seed 0, not 1"),
        ("run 2048 --games 9", "with --games 8, not 9"),
        ("run 2048 --max-turns 5", "with --max-turns None, not 5"),
        ("run 2048 --policy ntuple", "with --policy"),
        ("train 2048", "with the command run, not train"),
    ]:
        assert message in refused(line)


@pytest.mark.unoptimised
def test_other_code_or_weights_are_refused(command, refused):
    def line(game=DUEL, policy=FAVOURITE, opponent=FAVOURITE, ours=0, theirs=0):
        players = f"--policy {policy}:weights={weights(ours)} --opponent {opponent}:weights={weights(theirs)}"
        return f"run {game} {players} --games 8 --steps 10"

    command(f"{line()} --checkpoint c.npz")
    assert "game had other code" in refused(line(game=edited(DUEL, "{10, 0}", "{9, 0}")))
    other = edited(FAVOURITE, "parameters[0]", "parameters[0] + 1")
    assert "policy had other code" in refused(line(policy=other))
    assert "opponent had other code" in refused(line(opponent=other))
    assert "policy began with other weights" in refused(line(ours=1))
    assert "opponent began with other weights" in refused(line(theirs=1))
    resumed = command(f"{line()} --steps 20 --checkpoint c.npz")
    assert lasting(resumed) == lasting(command(f"{line()} --steps 20"))


@pytest.mark.unoptimised
def test_a_header_may_be_moved_and_its_comments_changed(command):
    command(f"run {CATCH} --games 8 --steps 10 --checkpoint c.npz")
    shutil.move(edited(CATCH, "a falling ball", "a ball"), "renamed.h")
    assert command("run renamed.h --steps 20 --checkpoint c.npz")["steps"] == 20


def test_training_resumes_from_the_weights_that_it_saved_in_place(command, refused):
    train = "train tetris -o height=6 --games 8 --population 4"
    command(f"{train} --steps 100 --save a.npz")
    for steps in ("100 --save a.npz", "200", "300 --save a.npz", "400"):
        command(f"{train} --policy a.npz --checkpoint c.npz --steps {steps}")
    Policy("features", parameters=np.ones_like(Policy.load("a.npz").parameters)).save("a.npz")
    assert "other weights" in refused(f"{train} --policy a.npz")


def test_other_files_are_not_overwritten(refusal, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not a snapshot" in refusal(f"run {CATCH} --checkpoint notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (sim := Simulator(CATCH, 1, device="cpu")).save("s.npz")
    assert "not the checkpoint of a command" in refusal(f"run {CATCH} --checkpoint s.npz")
    assert_same(whole(vecsim.load("s.npz", game=CATCH, device="cpu").history), whole(sim.history))


@pytest.mark.unoptimised
def test_a_run_resumes_after_its_policy_has_gained_options(command, refused):
    """The file is as the first release wrote it, which knew four options."""
    run = "run 2048 --policy ntuple --games 1 --steps"
    command(f"{run} 50 --checkpoint c.npz")
    saved = snapshot.read("c.npz", None, None)
    options = {"tuples": 4, "coherence": 0, "rate": 0.1, "depth": 1}
    saved.checkpoint["settings"]["--policy"][1] = saved.player["options"] = options
    del saved.checkpoint["settings"]["--restarts"]
    snapshot.write("c.npz", saved)
    assert "with --policy" in refused("run 2048 --policy ntuple:optimism=1")
    command(f"{run} 60 --checkpoint c.npz")
    command(f"{run} 60 --checkpoint d.npz")
    learned = (snapshot.read(file, None, None).checkpoint["learned"] for file in ("c.npz", "d.npz"))
    assert_same(*learned)
