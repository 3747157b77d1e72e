import os
import subprocess

import pytest
from helpers import CATCH, VECSIM, needs_posix
from PIL import Image

from vecsim import Simulator, cli, stats

pytestmark = pytest.mark.unoptimised


def test_watch_shows_game_0s_first_episode(printed):
    *frames, rest = printed("watch tic_tac_toe --seed 3").split("\n\n")
    sim = Simulator("tic_tac_toe", 1, seed=3, device="cpu")
    while not sim.terminated[0]:
        sim.run(1)
    turns = sim.final_turns[0]
    assert (len(frames), rest) == (turns + 1, "")
    assert frames[-1].endswith(f"turn {turns}, score {sim.final_scores[0]}")
    assert frames[-1].count("X") == (turns + 1) // 2


@needs_posix
def test_watch_redraws_in_a_terminal():
    ours, theirs = os.openpty()
    command = [*VECSIM, "watch", "tic_tac_toe", "--fps", "50", "--max-turns", "2"]
    subprocess.run(command, stdout=theirs, check=True, env=os.environ | {"NO_COLOR": ""})
    shown = b""
    while b"turn 2" not in shown:
        shown += os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert shown.count(b"\x1b[H") == 3
    assert b"38;2;217;72;15" in shown  # the colour of X


def test_watch_saves_a_runs_best_game(device, capsys):
    cli.main(f"watch tic_tac_toe --best --games 50 --steps 90 --seed 2 --device {device} --gif a.gif".split())
    sim = Simulator("tic_tac_toe", 50, seed=2, device="cpu")
    sim.run(90)
    best = sim.history.best
    assert f"number {best.game}: score {best.score} on step {best.step}" in capsys.readouterr().err
    with Image.open("a.gif") as gif:
        assert gif.n_frames == len(stats.replay("tic_tac_toe", best, seed=2).boards)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--fps 0", "--fps must be"), ("--steps 5", "for --best"), ("--best --steps 2", "no game ended")],
)
def test_watch_refuses(flags, message, printed):
    with pytest.raises(SystemExit, match=message):
        printed(f"watch {CATCH} --device cpu {flags}")
