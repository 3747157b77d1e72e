import json
import os
import signal
import subprocess
import sys

import pytest
from helpers import ROOT, VECSIM

from vecsim import Simulator, cli, stats

DEMO = [sys.executable, str(ROOT / "train_demo.py")]


def test_run_reports_what_the_library_computes(device, capsys):
    cli.main(f"run 2048 --steps 1500 --games 100 --seed 3 --device {device} --json".split())
    printed = capsys.readouterr()
    result, sim = json.loads(printed.out), Simulator("2048", 100, seed=3, device="cpu")
    sim.run(1500)
    assert (result["steps"], result["count"], result["sum"]) == (
        1500,
        sim.history.count.sum(),
        sim.history.sum.sum(),
    )
    assert result["ema"] == pytest.approx(stats.ema(sim.history)[-1])
    assert not result["interrupted"]
    assert f"100 games on {device}" in printed.err


def test_json_has_null_until_a_game_ends(capsys):
    cli.main(["run", "2048", "--steps", "1", "--device", "cpu", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["ema"] is result["mean"] is result["max"] is None


def test_train_beats_random_play(capsys):
    cli.main(["train", "2048", "--steps", "2000", "--games", "128", "--device", "cpu", "--json"])
    assert json.loads(capsys.readouterr().out)["mean"] > 2500


def test_the_demo_plays_exactly_the_steps_asked():
    result = subprocess.run(
        [*DEMO, "--policy", "random", "--steps", "700", "--games", "64", "--device", "cpu"],
        capture_output=True,
        text=True,
        check=True,
    )
    sim = Simulator("2048", 64, device="cpu")
    sim.run(700)
    assert "700 steps in" in result.stdout
    assert f"{sim.history.totals.count} games finished" in result.stdout
    assert "EMA" in result.stderr


@pytest.mark.parametrize("command", [DEMO, [*VECSIM, "train", "2048"]], ids=["demo", "train"])
def test_ctrl_c_ends_with_the_summary(command):
    with subprocess.Popen(
        [*command, "--seconds", "600", "--device", "cpu"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit SIG_IGN
    ) as process:
        shown = b""
        while shown.count(b"steps/s") < 2:
            shown += (more := process.stderr.read1())
            assert more, shown
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert process.returncode == 0
    assert b"games finished" in out
    assert b"Traceback" not in err


@pytest.mark.parametrize(
    ("command", "environment", "message"),
    [
        ([*VECSIM, "run", "chess"], {}, "unknown game 'chess'"),
        ([*VECSIM, "run", "2048", "--device", "cuda"], {"CUDA_VISIBLE_DEVICES": ""}, "no NVIDIA GPU"),
        ([*VECSIM, "run", "2048", "--device", "cpu"], {"CXX": "false"}, "compiler `false` failed"),
        ([*VECSIM, "run", "2048", "--games", "99999999999"], {}, "num_games must be from 1"),
        ([*VECSIM, "train", "2048", "--seconds", "-1", "--device", "cpu"], {}, "seconds must be from 0"),
        ([*DEMO, "--policy", "best", "--device", "cpu"], {}, "unknown policy 'best'"),
    ],
)
def test_errors_print_no_traceback(command, environment, message):
    result = subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
