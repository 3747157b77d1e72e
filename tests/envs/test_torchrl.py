"""The TorchRL environment: against the simulator, and with TorchRL's checker, transforms and collector."""

import gc
import pickle
import runpy
import sys

import gymnasium
import numpy as np
import pytest
from helpers import CATCH, DIALS, DUEL, ECHO, FORAGE, HEADERS, KUHN_THREE, LANDER, ROOT, host
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Simulator

pytestmark = pytest.mark.unoptimised
torch = pytest.importorskip("torch")

FLAGS, NONSTOP = ("done", "terminated", "truncated"), {"break_when_any_done": False}
KINDS = {
    "zero-sum": (DUEL, {"max_turns": 5}),
    "opponent": (FORAGE, {"opponent": "random"}),
    "in-turns": (KUHN_THREE, {}),
    "simultaneous": (FORAGE, {}),
    "box": (LANDER, {"max_turns": 16}),
    "boxes-at-once": (HEADERS / "tug.h", {}),
    "unbounded": (ECHO, {}),
    "multi-discrete": (DIALS, {}),
}


@pytest.fixture
def make(rl):
    from vecsim.envs.torchrl import Env

    return Env


def assert_equal(ours, theirs):
    assert set(ours.keys(True, True)) == set(theirs.keys(True, True))
    for key, tensor in theirs.items(True, True):
        assert_array_equal(host(ours[key]), host(tensor), err_msg=str(key), strict=True)


@pytest.mark.parametrize(("game", "keywords"), KINDS.values(), ids=KINDS)
def test_a_rollout_keeps_to_its_specs_and_is_what_the_simulator_plays(rl, make, device, game, keywords):
    env, sim = make(game, 5, device=device, **keywords), Simulator(game, 5, seed=3, device="cpu", **keywords)
    env.set_seed(0)
    rl.check_env_specs(env, break_when_any_done="both")
    env.set_seed(3)
    rollout, spec, rows = env.rollout(40, **NONSTOP), sim.spec, np.arange(5)
    assert {tensor.device.type for tensor in rollout.values(True, True)} == {device}
    assert ("player" in env.observation_spec) == (game in (DUEL, KUHN_THREE))
    for now in rollout.cpu().unbind(1):
        after, movers = now["next"], sim.players.copy()
        mine, next_mine = (each["agents"] if spec.views else each for each in (now, after))
        assert mine.batch_size == next_mine.batch_size == (5, *spec.views)
        assert not any(now[flag].any() for flag in FLAGS)
        assert_array_equal(mine["observation"], sim.boards)
        assert_array_equal(mine.get("action_mask", None), sim.legal)
        assert_array_equal(now.get("player", movers), movers)
        assert_array_equal(mine["action"], sim.random_actions())
        sim.step(mine["action"])
        done = sim.terminated | sim.truncated
        assert_array_equal(after["done"][:, 0], done)
        assert_array_equal(after["terminated"][:, 0], sim.terminated)
        assert_array_equal((after["truncated"] & ~after["terminated"])[:, 0], sim.truncated)
        for key, name in {"observation": "boards", "action_mask": "legal"}.items():
            if (expected := getattr(sim, name)) is not None:
                assert_array_equal(host(next_mine[key])[~done], expected[~done])
                assert_array_equal(host(next_mine[key])[done], getattr(sim, f"final_{name}")[done])
        if spec.reward_shape:
            assert_array_equal(after["agents", "reward"][..., 0], sim.rewards)
        if not spec.views:
            expected = sim.rewards[rows, movers] if spec.reward_shape else sim.rewards
            assert_array_equal(after["reward"][:, 0], expected)
    assert sim.history.totals.count >= 5
    assert env.simulator.history.totals == sim.history.totals
    for name in spec.own_measures:
        assert not rollout["measures", name].any()
        total = rollout["next", "measures", name].double().sum().item()
        assert_allclose(total, sim.history.measures[name].sum(), atol=1e-3)


def test_the_specs_are_the_games_spaces(make):
    for game in (ECHO, DIALS):
        env = make(game, 2, device="cpu")
        action, spec = env.simulator.spec.action, env.action_spec
        assert_array_equal([spec.low[1], spec.high[1]], [action.low, action.high])
    assert env.observation_spec["observation"].n == env.simulator.spec.observation_space.n
    env = make(FORAGE, 2, device="cpu")
    assert (env.action_key, env.reward_key) == (("agents", "action"), ("agents", "reward"))
    assert env.rand_action()["agents"].batch_size == (2, 3)
    assert env.full_action_spec[env.action_key].n == 3


def test_planes_of_bfloat16(rl, make, device):
    env = make(CATCH, 3, device=torch.device(device), observation="planes", dtype=torch.bfloat16)
    rl.check_env_specs(env)
    assert env.reset()["observation"].dtype == torch.bfloat16


def test_a_partial_reset_restarts_only_the_games_that_it_names(make, device):
    env, sim = make(LANDER, 4, device=device), Simulator(LANDER, 4, device="cpu")
    now, mask = env.reset(seed=0), np.array([True, False, False, True])
    for seed in (None, 5):
        _, now = env.step_and_maybe_reset(env.rand_action(now))
        sim.step(sim.random_actions())
        now = env.reset(now.set("_reset", torch.tensor(mask[:, None], device=device)), seed=seed)
        sim.reset(seed=seed, mask=mask)
        assert_array_equal(host(now["observation"]), sim.boards)
        assert_array_equal(host(env.simulator.turns), sim.turns)


def test_transforms_see_the_same_games_through_torchrls_own_resets(rl, make, device):
    bare, inner = (make(DUEL, 6, device=device, seed=1) for _ in range(2))
    expected = bare.rollout(20, **NONSTOP)
    env = rl.TransformedEnv(inner, rl.Compose(rl.StepCounter(), rl.RewardSum(), rl.ActionMask()))
    rollout = env.rollout(20, actions=expected["action"].unbind(1), **NONSTOP)
    assert_equal(rollout.select(*expected.keys(True, True)), expected)
    ends = rollout["next", "done"]
    assert rollout["next", "step_count"][ends].sum() == inner.simulator.history.totals.turns > 0
    rl.check_env_specs(env)
    env.rollout(20, **NONSTOP)  # at random, within the transform's mask
    assert inner.simulator.history.totals.illegal == 0


def test_a_game_that_is_done_stands_still_and_stays_done(rl, make, device):
    env = make(DUEL, 8, device=device, seed=0)
    rollout = env.rollout(20, break_when_all_done=True)
    done, totals = host(rollout["next", "done"])[..., 0], env.simulator.history.totals
    assert (done[:, -1].all(), done[:, -2].all(), done[:, -2].any()) == (True, False, True)
    assert (totals.count, totals.turns) == (8, (~done).sum() + 8)
    last = rl.step_mdp(rollout[:, -1]).exclude("_step")
    after = env.step(env.rand_action(last))["next"]
    assert (after["terminated"].all(), after["reward"].any(), after["observation"].any()) == (1, 0, 0)
    resumed = env.rollout(1, tensordict=after.exclude("reward"), auto_reset=False)
    assert (resumed["observation"] == 10).all()


def test_results_are_the_callers_and_a_pickle_goes_on_alike(make, device):
    env = make(FORAGE, 4, device=device, max_episode_steps=2, seed=0)
    results = env.step_and_maybe_reset(env.rand_action(env.reset()))
    saved, twin = [each.clone() for each in results], pickle.loads(pickle.dumps(env))
    ours, theirs = (
        each.rollout(5, tensordict=saved[1].clone(), auto_reset=False, **NONSTOP) for each in (env, twin)
    )
    assert_equal(ours, theirs)
    assert ours["next", "truncated"].any()
    for result, earlier in zip(results, saved, strict=True):
        assert_equal(result, earlier)


def test_a_seed_serves_the_next_whole_reset_and_without_one_runs_differ(make):
    env, other = (make(LANDER, 4, device="cpu") for _ in range(2))
    assert (env.reset()["observation"] != other.reset()["observation"]).any()
    env.set_seed(7)
    first, second = env.reset(), env.reset()
    assert_equal(first, other.reset(seed=7))
    assert_equal(second, other.reset())
    assert (first["observation"] != second["observation"]).any()


def test_misuse_gets_a_clear_error(make, device):
    env = make(DUEL, 2, device=device)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.rand_step()
    now = env.rand_action(env.reset())
    for key, value, error, message in (
        ("action", [[0, 1, 0]] * 2, ValueError, r"actions must have shape \(2,\)"),
        ("action", [0.0, 1.0], TypeError, "actions must be integers"),
        ("_step", [True, False], ValueError, "may leave out only those that are done"),
        ("_reset", [[True, False]] * 2, ValueError, r"'_reset' must have shape \(2, 1\)"),
        ("_reset", [[1], [0]], TypeError, "must be bool"),
    ):
        with pytest.raises(error, match=message):
            (env.reset if key == "_reset" else env.step)(now.clone().set(key, torch.tensor(value).to(device)))
    with pytest.raises(KeyError, match="action"):
        env.step(now.exclude("action"))
    with pytest.raises(ValueError, match="seed must be at least 0"):
        env.set_seed(-1)
    with pytest.raises(ValueError, match="make the environment with device='meta'"):
        env.to("meta")
    assert env.to(device) is env
    assert env.simulator.history.totals.steps == 0
    assert env.step(now.select("action"))["next", "done"].tolist() == [[False]] * 2  # it needs no more


@pytest.mark.parametrize("kind", ["zero-sum", "in-turns", "simultaneous", "box"])
def test_steps_and_restarts_do_not_wait(make, cupy, kind):
    """They queue behind half a second of work on a side stream, and then play as the CPU does."""
    game, keywords = KINDS[kind]
    env, plain = (make(game, 50, device=device, **keywords) for device in ("cuda", "cpu"))

    def play(each, now):
        for _ in range(20):
            _, now = each.step_and_maybe_reset(each.rand_action(now))
        return each.step(each.rand_action(now))

    gc.collect()  # freeing another simulator might wait
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        play(env, env.reset())  # loading a kernel waits, and so may growing the stream's pool of memory
        start = env.reset(seed=0)
        torch.cuda._sleep(1_000_000_000)
        (slept := torch.cuda.Event()).record()
        result = play(env, start)
        assert not slept.query()
        assert_equal(result, play(plain, plain.reset(seed=0)))
        assert env.simulator.history.totals == plain.simulator.history.totals


@pytest.mark.filterwarnings("default")  # what TorchRL's trainer says of torch's version is not ours to mend
def test_the_example_learns(rl, device, monkeypatch):
    """Long enough for any seed: torch draws other numbers on a GPU, and may in its next release."""
    flags = f"--device {device} --games 128 --horizon 8 --iterations 40 --minibatches 4 --rate 0.01"
    monkeypatch.setattr(sys, "argv", ["torchrl_ppo.py", str(CATCH), *flags.split(), "--width", "64"])
    example = runpy.run_path(str(ROOT / "examples" / "torchrl_ppo.py"))
    assert example["result"].mean > 0.5  # random play has -0.6
    assert example["sim"].history.totals.illegal == 0
