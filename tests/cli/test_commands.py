import json
import os
import signal
import subprocess
import sys

import pytest
from helpers import CATCH, DUEL, IS_WINDOWS, NO_COMPILER, ROOT, VECSIM, needs_posix, words_of

import vecsim
from vecsim import Simulator, cli, stats

DEMO = [sys.executable, str(ROOT / "train_demo.py")]


def heed_ctrl_c():
    """Background jobs inherit SIG_IGN."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_run_reports_what_the_library_computes(device, capsys):
    cli.main(words_of(f"run {CATCH} --steps 1500 --games 100 --seed 3 --device {device} --json"))
    printed = capsys.readouterr()
    result, sim = json.loads(printed.out), Simulator(CATCH, 100, seed=3, device="cpu")
    sim.run(1500)
    assert (result["steps"], result["count"], result["sum"]) == (
        1500,
        sim.history.count.sum(),
        sim.history.sum.sum(),
    )
    assert result["ema"] == pytest.approx(stats.ema(sim.history)[-1])
    assert not result["interrupted"]
    assert f"100 games on {device}" in printed.err


def test_json_has_null_until_a_game_ends(command):
    result = command(f"run {CATCH} --steps 1")
    assert result["ema"] is result["mean"] is result["max"] is None


@pytest.mark.parametrize("episodes", [1, 400])
def test_eval_prints_the_librarys_result(episodes, command):
    shown = command(f"eval {CATCH} --episodes {episodes} --seed 2")
    result = stats.evaluate(CATCH, episodes=episodes, seed=2, device="cpu")
    assert (shown["mean"], shown["quantiles"]["0.5"]) == (result.mean, result.quantiles[0.5])
    assert shown["interval"] == (list(result.interval) if episodes > 1 else [None, None])
    assert (shown["tiles"], shown["wrapped"]) == (None, 0)


@pytest.mark.unoptimised
def test_a_command_reports_what_an_overflow_left_and_then_fails(capsys, tmp_path):
    """Every move favours the first player."""
    reward = "state.mover ? 2'000'000'000 : -2'000'000'000"
    (tmp_path / "big.h").write_text(
        DUEL.read_text().replace("return {state.stones == 0,", f"return {{{reward},")
    )

    def output_of(line):
        with pytest.raises(SystemExit, match=r"a score reached 2\^31 in size .* scale the rewards down"):
            cli.main(words_of(f"{line} --device cpu"))
        return capsys.readouterr().out

    run, evaluate = "run big.h --opponent random --steps 9", "eval big.h --opponent random --episodes 8"
    for line in (f"{run} --checkpoint c.npz", evaluate):
        shown = json.loads(output_of(f"{line} --json"))
        assert (shown["mean"], shown["illegal"]) == (None, 0)
        assert shown["wrapped"] == shown["overflows"]["score"] > 0
    assert vecsim.load("c.npz", game="big.h", opponent="random").history.totals.steps == 9
    assert "EMA overflowed, mean overflowed, min overflowed" in output_of(run)
    assert "8 episodes of" in output_of(evaluate)
    assert not output_of("match big.h random random --episodes 8")


@pytest.mark.unoptimised
def test_every_command_counts_forfeits(command, printed, tmp_path):
    (tmp_path / "greedy.py").write_text("def choose(board, legal, weights, random):\n    return 2\n")
    for line in (
        f"run {DUEL} --opponent greedy.py --games 50 --steps 9",
        f"eval {DUEL} --opponent greedy.py --episodes 50",
        f"match {DUEL} random greedy.py --episodes 50",
    ):
        assert (forfeits := command(line)["forfeits"]) > 0
        assert f"the opponent forfeited {forfeits} episodes" in printed(f"{line} --device cpu")
    assert "greedy.py forfeited" in printed(f"match {DUEL} greedy.py random --episodes 50 --device cpu")


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--version"])
    assert capsys.readouterr().out == f"vecsim {vecsim.__version__}\n"


def test_the_demo_plays_exactly_the_steps_asked_and_writes_its_files(tmp_path):
    flags = "--policy random --steps 700 --games 64 --device cpu --csv a.csv --plot a.svg"
    result = subprocess.run([*DEMO, *flags.split()], capture_output=True, text=True, check=True)
    sim = Simulator("2048", 64, device="cpu")
    sim.run(700)
    assert "700 steps in" in result.stdout
    assert f"{sim.history.totals.count} games finished" in result.stdout
    assert "EMA" in result.stderr
    assert (tmp_path / "a.csv").read_text().count("\n") == 701
    assert "<svg" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    "command", [[*DEMO, "--policy", "random"], [*VECSIM, "run", CATCH]], ids=["demo", "run"]
)
@needs_posix
def test_ctrl_c_ends_with_the_summary(command):
    with subprocess.Popen(
        [*command, "--seconds", "600", "--device", "cpu"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=heed_ctrl_c,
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
    ("command", "is_quiet"),
    [
        (VECSIM, True),
        ([sys.executable, "bin/vecsim"], True),
        ([sys.executable, "bin/vecsim.exe"], True),
        ([sys.executable, "-c", "import vecsim"], False),
    ],
    ids=["module", "script", "launcher", "library"],
)
def test_ctrl_c_during_the_imports_ends_only_the_command_quietly(command, is_quiet, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("vecsim", "vecsim.exe"):
        (tmp_path / "bin" / name).write_text("from vecsim.cli import main\nmain()")
    (tmp_path / "gymnasium.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)")
    result = subprocess.run(
        [*command, "games"],
        env=os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"},
        capture_output=True,
        preexec_fn=None if IS_WINDOWS else heed_ctrl_c,
    )
    assert result.returncode in ((3, 0xC000013A) if IS_WINDOWS else (-signal.SIGINT,))
    assert result.stderr == b"" if is_quiet else b"KeyboardInterrupt" in result.stderr


@pytest.mark.parametrize("line", ["--help", "games", f"run {CATCH} --steps 5 --device cpu --csv a.csv"])
def test_a_reader_that_has_left_ends_the_command_quietly(line, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    result = subprocess.run(
        [*VECSIM, *words_of(line)], stdout=writing, stderr=subprocess.PIPE, env=environment
    )
    os.close(writing)
    assert result.returncode == 141  # as if by SIGPIPE
    assert b"pipe" not in result.stderr.lower()
    assert (tmp_path / "a.csv").exists() == ("--csv" in line)


def test_the_environment_can_turn_the_bar_off():
    command = [*VECSIM, "run", CATCH, "--steps", "5", "--device", "cpu"]
    result = subprocess.run(command, env=os.environ | {"TQDM_DISABLE": "1"}, capture_output=True, check=True)
    assert b"steps/s" in result.stdout
    assert b"steps/s" not in result.stderr


@pytest.mark.parametrize(
    ("command", "environment", "message"),
    [
        ([*VECSIM, "run", "2048", "--device", "cuda"], {"CUDA_VISIBLE_DEVICES": ""}, "no NVIDIA GPU"),
        ([*VECSIM, "run", "2048", "--device", "cpu"], {"CXX": NO_COMPILER}, "` failed (it is named by CXX"),
        ([*DEMO, "--policy", "best", "--device", "cpu"], {}, "unknown policy 'best'"),
    ],
)
def test_errors_print_no_traceback(command, environment, message):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_simulators_errors_become_messages(printed):
    with pytest.raises(SystemExit, match="vecsim: error: num_games must be from 1"):
        printed(f"run {CATCH} --games 99999999999")
