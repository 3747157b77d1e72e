"""The policy `network`, wherever a policy goes."""

import pickle

import gymnasium
import numpy as np
import pytest
from helpers import STORED, host
from network_games import Medley
from numpy.testing import assert_allclose, assert_array_equal

import vecsim
from vecsim import Policy, Search, Simulator, stats
from vecsim.compiler import headers

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.unoptimised

NEAR = 0.02  # A GPU computes in float16.


def network_for(game, **options):
    policy, random = Policy("network", options={"width": 32, **options}), np.random.default_rng(0)
    header = policy.header(headers.find_game(game))
    policy.parameters, policy.spaces = header.shape.first_parameters(0), header.spaces
    head = header.shape.layers[-1].within(policy.parameters)
    head += random.normal(0, 1 / len(head) ** 0.5, head.shape)
    return policy


def assert_likeliest(actions, logits):
    logits = logits.detach().numpy()
    assert (np.take_along_axis(logits, actions[..., None], -1)[..., 0] >= logits.max(-1) - NEAR).all()


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("tic_tac_toe", {"memory": 1}),
        pytest.param("spread", {"memory": 1, "depth": 1}, marks=pytest.mark.slow),
        pytest.param("backgammon", {"width": 160}, marks=pytest.mark.slow),
    ],
)
def test_it_plays_what_its_module_finds_likeliest_and_forgets_with_each_episode(game, options, device):
    agent, sim = (
        network_for(game, greedy=1, **options),
        Simulator(game, 70, device=device, array="numpy", max_turns=7),
    )
    sim.step(sim.random_actions())
    module, rows = agent.to_torch(), np.arange(70)
    halves = [sim.collect(steps, agent) for steps in (3, 12)]
    memory = torch.zeros(70, sim.num_players, module.width)
    for half, t in [(each, t) for each in halves for t in range(len(each["boards"]))]:
        own = np.s_[:, :] if sim.spec.views else (rows, half["players"][t].astype(int))
        logits, _, *left = module(half["boards"][t], half["legal"][t], *[memory[own]] * ("memory" in options))
        assert_likeliest(half["actions"][t], logits)
        memory[own] = left[0].detach() if left else 0
        memory[half["terminated"][t] | half["truncated"][t]] = 0


def test_it_draws_by_its_odds(device):
    agent, sim = network_for("tic_tac_toe"), Simulator("tic_tac_toe", 20_000, device=device, array="numpy")
    sim.step(np.full(20_000, 4))
    odds = agent.to_torch()(sim.boards[0], sim.legal[0])[0].softmax(0).detach().numpy()
    assert odds[4] == 0
    assert odds.max() > 0.16
    assert_allclose(np.bincount(sim.choose(agent), minlength=9) / 20_000, odds, atol=0.012)


def test_every_kind_of_observation_and_action(device):
    agent, sim = network_for(Medley, greedy=1), Simulator(Medley, 40, device=device, array="numpy")
    assert agent.spaces.input_count == 6 * 5 + 2 + 39 + 3 + 3
    actions, (outputs, _) = sim.choose(agent), agent.to_torch()(sim.boards)
    assert_allclose(actions["dial"], outputs[:, :2].detach(), atol=2 * NEAR)
    for chosen, logits in zip(
        (actions["kind"] + 1, *actions["keys"].T), outputs[:, 2:].split([3, 2, 5], 1), strict=True
    ):
        assert_likeliest(chosen, logits)


def test_as_an_opponent_it_replies_as_it_would_play_and_a_snapshot_keeps_its_memory(device, tmp_path):
    agent = network_for("tic_tac_toe", greedy=1, memory=1)
    sim = Simulator("tic_tac_toe", 70, device=device, array="numpy", opponent=agent, seat=0)
    module, memory = agent.to_torch(), None
    for _ in range(2):
        sim.save(tmp_path / "sim.npz")
        sim = vecsim.load(tmp_path / "sim.npz", device=device, array="numpy")
        asked, actions = -sim.boards.reshape(70, 9), sim.random_actions()
        asked[np.arange(70), actions] = -1
        logits, _, memory = module(asked.reshape(70, 3, 3), asked == 0, memory)
        sim.step(actions)
        assert_likeliest((sim.boards.reshape(70, 9) + asked).argmin(1), logits)


def test_a_search_finds_what_it_would_with_the_module(device):
    agent, sim = network_for("tic_tac_toe"), Simulator("tic_tac_toe", 70, device=device, array="numpy")
    sim.run(3)
    module = agent.to_torch()
    ours = pickle.loads(pickle.dumps(Search(sim, agent, simulations=1, noise=0))).run()
    theirs = Search(
        sim, lambda *seen: [each.detach().numpy() for each in module(*seen)], simulations=1, noise=0
    ).run()
    agree = host(ours.visits).argmax(1) == theirs.visits.argmax(1)
    assert agree.mean() > 0.9
    assert_allclose(host(ours.values)[agree], theirs.values[agree], atol=NEAR)
    with pytest.raises(ValueError, match="cannot take a network with memory"):
        Search(sim, network_for("tic_tac_toe", memory=1), simulations=1)
    with pytest.raises(TypeError, match="not the policy random"):
        Search(sim, Policy("random"), simulations=1)


def test_weights_that_are_nan_still_play_legal_moves(device):
    agent, sim = network_for("tic_tac_toe"), Simulator("tic_tac_toe", 70, device=device, array="numpy")
    agent.parameters[:] = np.nan
    assert sim.legal[np.arange(70), sim.choose(agent)].all()


def test_saved_weights_know_their_spaces(tmp_path):
    (agent := network_for(Medley)).save(tmp_path / "agent.npz")
    loaded = Policy.load(tmp_path / "agent.npz")
    boards = gymnasium.vector.utils.batch_space(Medley.observation_space, 5).sample()
    assert_array_equal(loaded.to_torch()(boards)[0].detach(), agent.to_torch()(boards)[0].detach())
    with pytest.raises(
        ValueError, match=r"trained for .*\['cells'\] \(2, 3\) from -2 to 3.* but cartpole has"
    ):
        stats.evaluate("cartpole", loaded, device="cpu")
    with pytest.raises(ValueError, match="this network has"):
        Simulator(Medley, 1, device="cpu").choose(loaded.replace(options={"width": 64}))


def test_a_stored_network_still_balances():
    """It was trained on the built-in game, whose spaces gymnasium's has too."""
    agent = Policy.load(STORED / "weights-2.npz")
    assert stats.evaluate("CartPole-v1", agent, 20, device="cpu", quiet=True).mean > 450
