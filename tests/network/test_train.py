"""`vecsim.train` and `vecsim train`."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import VECSIM, needs_posix
from network_games import Cue
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, cli, stats


def trained(game, device, **keywords):
    return vecsim.train(game, device=device, quiet=True, **{"num_games": 256, "minibatches": 8, **keywords})


def command(line, capsys):
    cli.main(line.split())
    return capsys.readouterr().out


def test_it_learns_and_goes_on_from_a_copy(device):
    agent, live = trained("cartpole", device, steps=8000)
    assert (live.totals.steps, agent.options["width"]) == (8000, 64)
    assert stats.evaluate("cartpole", agent, 200, seed=1, device=device, quiet=True).mean > 400
    before = agent.parameters.copy()
    _, live = trained("cartpole", device, steps=600, policy=agent, rate=1e-5)
    assert live.totals.mean > 400
    assert (agent.parameters == before).all()
    with pytest.raises(ValueError, match="has width=64, which cannot change"):
        trained("cartpole", device, steps=1, policy=agent, width=128)


def test_one_seed_gives_the_same_weights_on_any_number_of_threads(device):
    first, second, other = (
        trained("cartpole", device, steps=200, seed=seed, threads=threads).policy.parameters
        for seed, threads in ((3, 1), (3, 2), (4, 1))
    )
    assert_array_equal(first, second)
    assert (first != other).any()


@pytest.mark.slow
def test_only_memory_learns_what_was_shown_earlier(device):
    means = [trained(Cue, device, steps=2000, memory=memory).live.ema for memory in (False, True)]
    assert means[0] < 0.4
    assert means[1] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("opponent", [None, "random"])
def test_it_learns_from_itself_or_an_opponent(opponent, device):
    agent, _ = trained("tic_tac_toe", device, steps=8000, opponent=opponent)
    assert stats.evaluate("tic_tac_toe", agent, opponent="random", device=device, quiet=True).mean > 0.75


@pytest.mark.slow
def test_it_learns_a_box(device):
    assert trained("pendulum", device, steps=30_000).live.ema > -250


@pytest.mark.slow
def test_it_learns_an_environment_as_it_is(device):
    lake = {"options": {"is_slippery": False}}
    agent, _ = trained("FrozenLake-v1", device, steps=2000, **lake)
    assert stats.evaluate("FrozenLake-v1", agent, 200, seed=1, device=device, quiet=True, **lake).mean > 0.95


@pytest.mark.slow
def test_values_do_not_run_away_if_every_episode_is_soon_truncated(device):
    """Random play has -26.5. With `gamma=0.997` the score falls below -60."""
    assert trained("spread", device, steps=16_000, minibatches=24).live.ema > -17


def test_a_loss_that_is_not_finite_stops_it_with_the_last_good_weights(device, tmp_path, capsys):
    with pytest.warns(RuntimeWarning, match="its loss was not finite"):
        agent, live = trained("cartpole", device, steps=10**6, rate=1e15)
    assert live.totals.steps < 1000
    assert np.abs(agent.parameters).max() < 1e3
    with pytest.raises(SystemExit):
        command(f"train cartpole --device {device} --games 256 --rate 1e15 --save {tmp_path}/a.npz", capsys)
    assert np.isfinite(Policy.load(tmp_path / "a.npz").parameters).all()


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"gamma": 2}, ValueError, "gamma must be from 0 to 1"),
        ({"horizon": 0}, ValueError, "horizon must be"),
        ({"width": 5000}, ValueError, "option 'width' of network"),
        ({"policy": "random"}, ValueError, "PPO trains the policy network, not random"),
        ({"rates": [0.1]}, ValueError, "rates is for 2048"),
        ({"learning_rate": 0.1}, TypeError, "learning_rate"),
    ],
)
def test_a_mistake_is_named(keywords, error, message):
    with pytest.raises(error, match=message):
        vecsim.train("cartpole", device="cpu", steps=1, **keywords)


@pytest.mark.slow
def test_a_game_with_a_learner_of_its_own_keeps_that(device):
    sources = [
        vecsim.train("2048", device=device, steps=32, num_games=64, quiet=True, **more).policy.source
        for more in ({}, {"width": 32})
    ]
    assert sources == ["ntuple", "network"]


@needs_posix
@pytest.mark.slow
def test_the_command_stops_saves_and_resumes_to_the_same_weights(device, tmp_path, capsys):
    line = f"train cartpole --device {device} --games 256 --minibatches 8 --steps 8000 --json"
    resuming = f"{line} --checkpoint {tmp_path}/run.npz --checkpoint-every 0 --save {tmp_path}/resumed.npz"
    with subprocess.Popen(
        [*VECSIM, *resuming.split()],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (tmp_path / "run.npz").exists():
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=120)[0])["interrupted"]
    assert Policy.load(tmp_path / "resumed.npz").options["depth"] == 2
    resumed, whole = (
        json.loads(command(each, capsys))
        for each in (resuming, f"{line} --save {tmp_path}/whole.npz --csv {tmp_path}/rows.csv")
    )
    assert (resumed["squares"], resumed["evaluation"]) == (whole["squares"], whole["evaluation"])
    assert_array_equal(*(Policy.load(tmp_path / f"{name}.npz").parameters for name in ("resumed", "whole")))
    assert whole["evaluation"]["trained"]["interval"][0] > 10 * whole["evaluation"]["random"]["interval"][1]
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1 + 8000
    loaded = command(f"eval cartpole --device {device} --policy {tmp_path}/whole.npz --json", capsys)
    assert json.loads(loaded)["mean"] == pytest.approx(whole["evaluation"]["trained"]["mean"], rel=0.1)


@pytest.mark.slow
def test_the_other_commands_take_an_agent(device, tmp_path, capsys, monkeypatch):
    agent, common = tmp_path / "agent.npz", f"tic_tac_toe --device {device}"
    assert "trained: mean" in command(
        f"train {common} --opponent random --games 256 --steps 3000 --minibatches 8 --save {agent}", capsys
    )
    assert json.loads(command(f"match {common} {agent}:greedy=1 random --json", capsys))["score"] > 0.85
    assert command(f"watch {common} --policy {agent} --fps 50", capsys)
    moves = iter(["b2", "quit"])
    monkeypatch.setattr("builtins.input", lambda *_: next(moves))
    assert "O" in command(f"play {common} --opponent {agent}", capsys)
    table = stats.tournament(
        "tic_tac_toe", {"agent": Policy.load(agent), "random": "random"}, device=device, quiet=True
    )
    assert str(table).index("agent") < str(table).index("random")
