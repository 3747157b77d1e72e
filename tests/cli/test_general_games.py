import json
from pathlib import Path

import numpy as np
import pytest
from helpers import DIALS, FORAGE, LANDER, MARKET
from PIL import Image

from vecsim import Simulator, stats

pytestmark = pytest.mark.unoptimised

RUN = f"run {LANDER} --games 4"


def test_run_takes_parameters_in_every_form(command, device):
    np.save("winds.npy", winds := np.linspace(-1, 1, 20))
    flags = "-p scale=1e-3 -p gravity=2,3,4,5.5 --parameter heights=[1,1.5] -p winds=winds.npy"
    shown = command(f"{RUN} --steps 99 {flags}", device)
    parameters = {"scale": 0.001, "gravity": [2, 3, 4, 5.5], "heights": [1, 1.5], "winds": winds}
    sim = Simulator(LANDER, 4, device="cpu", parameters=parameters)
    sim.run(99)
    totals = sim.history.totals
    assert (shown["sum"], shown["best"]["score"], shown["excluded"]) == (totals.sum, totals.max, 0)
    assert shown["measures"]["drift"] == totals.measures["drift"] / totals.count
    assert shown["measure_emas"]["drift"] == pytest.approx(stats.ema(sim.history, measure="drift")[-1])


def test_the_json_has_the_same_keys_for_every_game(command):
    for line in ("run {} --games 4 --steps 20", "eval {} --episodes 4"):
        assert command(line.format(DIALS)).keys() == command(line.format(LANDER)).keys()


@pytest.mark.filterwarnings("ignore:.*episodes are left out")
def test_every_report_counts_nans(command, printed):
    run, evaluate = f"{RUN} --steps 50", f"eval {LANDER} --episodes 4"
    assert command(f"{run} -p scale=1,nan,inf,1")["non_finite"] == 2 * 50
    assert command(f"{evaluate} -p scale=1,nan,inf,1")["excluded"] == 2
    assert "100 moves had a NaN or infinite reward" in printed(f"{run} --device cpu -p scale=1,nan,inf,1")
    assert "2 episodes are left out" in printed(f"{evaluate} --device cpu -p scale=1,nan,inf,1")
    np.save("gains.npy", np.float32([[[gain] * 4] + [[0] * 4] * 3 for gain in (1, 1, 1, np.inf)]))
    match = command(f"match {MARKET} random random --episodes 4 -p gains=gains.npy -p doubled=true")
    assert (match["wins"], match["losses"], match["excluded"], match["score"]) == (2, 1, 1, 2 / 3)


@pytest.mark.parametrize(("scale", "shown"), [(0.1, "-0.001000"), (1e8, "-1,000,000.0")])
def test_the_summary_prints_any_scale(printed, scale, shown):
    summary = printed(f"{RUN} --device cpu --steps 3 --max-turns 1 -p scale={scale}")
    assert (
        f"score: EMA {shown}, mean {shown}, min {shown}, max {shown}\nsoft: EMA 0.000, mean 0.000\n"
        in summary
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-p mass=1", "no parameter 'mass'; its parameters: gravity, heights"),
        ("-p gravity", "--parameter gravity needs a number"),
        ("-p heights=[1,[2]]", "--parameter heights needs a number"),
        ("-p heights=[1,null]", "--parameter heights needs a number"),
        ("-p winds=missing.npy", "missing.npy"),
        ("-p winds=text.npy", "not an array as numpy.save writes it"),
        ("-p winds=text.npy --csv text.npy", "--csv would overwrite the parameter file"),
    ],
)
def test_a_bad_parameter_is_refused_at_once(refusal, flags, message):
    Path("text.npy").write_text("1 2 3")
    assert message in refusal(f"{RUN} {flags}")


def test_a_checkpoint_keeps_and_guards_parameters(command, refusal):
    np.save("winds.npy", np.arange(20.0))
    run = f"{RUN} -p winds=winds.npy -p gravity=2,3,4,5"
    command(f"{run} --steps 60 --checkpoint a.npz")
    saved, resume = Path("a.npz").read_bytes(), "--steps 120 --checkpoint a.npz"
    assert "gravity [2.0, 3.0, 4.0, 5.0], not 2.0" in refusal(f"{run} {resume} -p gravity=2")
    assert "--parameter scale at its default, not 2.0" in refusal(f"{run} {resume} -p scale=2")
    assert "not at its default" in refusal(f"{RUN} {resume}")
    np.save("winds.npy", np.arange(20.0)[::-1])
    assert "--parameter winds of shape (20,) and checksum" in refusal(f"{run} {resume}")
    assert Path("a.npz").read_bytes() == saved

    np.save("winds.npy", np.arange(20))
    resumed, unbroken = command(f"{run} {resume}"), command(f"{run} --steps 120")
    assert (resumed["sum"], resumed["measures"]) == (unbroken["sum"], unbroken["measures"])
    assert resumed["measure_emas"] == unbroken["measure_emas"]


def test_check_takes_parameters(printed):
    with pytest.raises(SystemExit, match="NaN"):
        printed(f"check {LANDER} --device cpu --steps 5 -p scale=nan")


def test_match_refuses_a_reward_each(printed):
    with pytest.raises(SystemExit, match="forage has a reward for each of 3 players; compare mean scores"):
        printed(f"match {FORAGE} random random --device cpu")


def test_watch_shows_every_players_view_and_score(printed):
    *_, last, _ = printed(f"watch {FORAGE} --seed 5").split("\n\n")
    sim = Simulator(FORAGE, 1, seed=5, device="cpu")
    while not (sim.terminated[0] or sim.truncated[0]):
        sim.run(1)
    *boards, figures = last.splitlines()
    assert [list(map(int, line.split())) for line in boards[1::2]] == sim.final_boards[0].tolist()
    scores = [float(score) for score in figures.partition("scores ")[2].split("; ")]
    assert scores == pytest.approx(sim.final_scores[0].tolist(), abs=1e-3)


def test_watch_replays_the_best_with_its_own_parameters(printed):
    printed(f"watch {LANDER} --best --device cpu --games 3 --steps 30 -p gravity=9,3,20 --gif a.gif")
    sim = Simulator(LANDER, 3, device="cpu", parameters={"gravity": [9, 3, 20]})
    sim.run(30)
    best = sim.history.best
    with Image.open("a.gif") as gif:
        assert gif.n_frames == len(stats.replay(LANDER, best, parameters={"gravity": 3}).boards)


def test_play_takes_numbers_for_other_actions(printed):
    shown = printed(f"play {LANDER} -p heights=0,0 -p gravity=3", "0\nnan 0\n1e99 0\n2 0\n0.5, -1\n")
    assert shown.count("is not a legal move; type 2 numbers: 0 to 1, -1 to 1") == 4
    assert shown.split()[-7:] == ["-0.02", "-0.2", "-0.1", "score", "-0.2000", "game", "over"]
    shown = printed(f"play {DIALS}", "1 3 5 6.5\n1 3 5 7\n")
    assert shown.count("is not a legal move; type 4 integers") == 1
    assert "\n2\nscore 2\n" in shown


def test_play_among_three(printed):
    shown = printed(f"play {FORAGE} --seat 2 --seed 1", "0\n" * 25)
    sim = Simulator(FORAGE, 1, seed=1, device="cpu", opponent="random", seat=2, autoreset="disabled")
    for _ in range(25):
        sim.step([0])
    assert shown.startswith("You are player 2.")
    assert shown.endswith("game over\n")
    assert float(shown.split()[-3]) == pytest.approx(sim.scores[0], abs=1e-3)


def test_games_describes_a_header(printed):
    facts = json.loads(printed(f"games {LANDER} --json"))
    assert (facts["parameters"]["winds"], facts["measures"]) == ([0, 0.5, -0.5], ["soft", "drift"])
    assert "gravity = 1.6\n" in printed(f"games {LANDER}")
