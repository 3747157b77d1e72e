"""A policy's name means in Python what it means in a command."""

import json

import numpy as np
import pytest
from helpers import DUEL, HEADERS, host

import vecsim
from vecsim import Policy, Simulator, stats
from vecsim.cli import main

pytestmark = pytest.mark.unoptimised

FAVOURITE = HEADERS / "favourite.h"


@pytest.mark.parametrize(
    "text", ["mcts:simulations=10,exploration=0.5", "mcts: simulations = 1e1 ,exploration=.5,"]
)
def test_a_name_carries_options(text):
    policy = Policy(text)
    assert (policy.source, policy.options) == ("mcts", {"simulations": 10, "exploration": 0.5})
    assert Policy(text, options={"simulations": 3}).options == {"simulations": 3, "exploration": 0.5}


def test_python_and_the_command_play_alike(device, capsys):
    name, keywords = "mcts:simulations=2", {"episodes": 200, "device": device, "quiet": True}
    result = stats.evaluate(DUEL, name, opponent=name, **keywords)
    policy = Policy("mcts", options={"simulations": 2})
    assert np.array_equal(result.scores, stats.evaluate(DUEL, policy, opponent=policy, **keywords).scores)
    main(["eval", str(DUEL), "--policy", name, "--opponent", name, "--episodes", "200", "--json"])
    assert json.loads(capsys.readouterr().out)["mean_length"] == result.mean_length


def test_weights_play_by_name_and_as_they_were_last_saved(device, tmp_path):
    sim, path = Simulator("2048", 3, device=device), tmp_path / "mine.npz"
    for action in (1, 2):
        Policy(FAVOURITE, parameters=[action]).save(path)
        for _ in range(2):
            assert host(sim.choose(f"{FAVOURITE}:weights={path}")).tolist() == [action] * 3


def test_a_file_of_weights_names_its_policy(tmp_path):
    Policy("network", parameters=[1, 2], options={"width": 32}).save(path := tmp_path / "Agent.NPZ")
    for name, options in ((path, {}), (str(path), {}), (f"{path}:greedy=true", {"greedy": 1})):
        policy = Policy(name)
        assert (policy.source, policy.options) == ("network", {"width": 32} | options)
        assert policy.parameters.tolist() == [1, 2]


def test_a_snapshot_takes_the_same_name_again(tmp_path):
    Simulator(DUEL, 2, opponent="random:", device="cpu").save(tmp_path / "a.npz")
    assert vecsim.load(tmp_path / "a.npz", game=DUEL, opponent="random:", device="cpu").spec.has_opponent


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("mcts:10", ValueError, "in the policy 'mcts:10': expected a name and a number"),
        ("mcts:simulations=many", ValueError, "not 'simulations=many'"),
        ("mcts:depth=3", ValueError, "no option 'depth'"),
        ("absent.npz", FileNotFoundError, "absent.npz"),
    ],
)
def test_a_mistake_is_named(text, error, message):
    with pytest.raises(error, match=message):
        stats.evaluate(DUEL, text)
