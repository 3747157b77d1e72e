"""An Env goes wherever a game does."""

import json

import numpy as np
import pytest
from helpers import ROOT
from little_envs import Drift, Lamps, Parts, Walk
from synced import assert_same

import vecsim
from vecsim import cli, packing
from vecsim.backends.devices import on_host

pytestmark = pytest.mark.unoptimised


def outputs(sim):
    return packing.mapped(on_host, (sim.boards, sim.scores, sim.turns, sim.rewards))


def rightwards(board, legal, weights, random):
    return 2


@pytest.mark.parametrize("env", [Walk, Parts, Lamps])
def test_run_step_shards_and_snapshots_agree(env, device, tmp_path):
    whole, stepped = (vecsim.Simulator(env(), 40, seed=3, device=each) for each in (device, "cpu"))
    shard = vecsim.Simulator(env, 8, seed=3, first_game=32, device=device)
    whole.run(15)
    whole.save(tmp_path / "saved.npz")
    loaded = vecsim.load(tmp_path / "saved.npz", game=env, device=device)
    loaded.run(15), shard.run(30)
    for _ in range(30):
        stepped.step(stepped.random_actions())
    assert_same(outputs(loaded), outputs(stepped))
    assert_same(outputs(shard), packing.mapped(lambda each: each[32:], outputs(stepped)))
    assert_same(*(packing.mapped(on_host, each.final_boards) for each in (loaded, stepped)))
    assert loaded.history.totals == stepped.history.totals


def test_a_stored_env_goes_on(device):
    game = ROOT / "tests" / "stored" / "tank.py"
    loaded = vecsim.load(game.with_name("snapshot-4-tank.py.npz"), game=game, device=device)
    fresh = vecsim.Simulator(game, 3, seed=5, device=device)
    loaded.run(40), fresh.run(60)
    assert_same(outputs(loaded), outputs(fresh))
    assert loaded.history.totals == fresh.history.totals


def test_evaluate_agrees_with_plain_python(device):
    env, wins = Walk(), []
    for seed in range(2000):
        env.reset(seed=seed)
        while not any((result := env.step(2))[2:4]):
            pass
        wins.append(env.steps)
    result = vecsim.stats.evaluate(Walk, vecsim.Policy(rightwards), episodes=4000, device=device, quiet=True)
    assert result.measures["is_success"] == 1
    assert result.mean_length == pytest.approx(np.mean(wins), abs=0.1)


def test_search_finds_the_way(device):
    sim = vecsim.Simulator(Walk(2), 32, device=device, array="numpy", autoreset="disabled")

    def network(boards, legal):
        return np.zeros(legal.shape, np.float32), np.zeros(len(legal), np.float32)

    found = vecsim.Search(sim, network, simulations=64, discount=0.7).run()
    assert (found.actions == 2).mean() > 0.7


class Far(Walk):
    """Its state lies in the game's Memory, which a search must leave as it is."""

    hidden = False

    def reset(self, **keywords):
        self.visits, self.old = np.zeros(400, np.int32), np.random.RandomState(1)
        return super().reset(**keywords)

    def step(self, action):
        self.visits[action] += 1 + self.old.randint(2)
        seen, _, *others = super().step(action)
        return seen, float(self.visits[1] > 0), *others


def test_search_leaves_large_arrays_alone(device):
    sim = vecsim.Simulator(Far, 32, device=device, array="numpy")
    before = sim.positions()
    search = vecsim.Search(
        sim, lambda _, legal: (legal * np.float32(0), np.zeros(32, "f")), simulations=32, discount=0.5
    )
    assert (search.run().actions == 1).mean() > 0.9
    assert_same(sim.positions(), before)


def test_a_graph_replays_steps(cupy):
    torch = pytest.importorskip("torch")
    envs, eager = (vecsim.make_vec(Walk, 100, array="torch", device="cuda", copy=False) for _ in range(2))
    actions, graph = torch.full((100,), 2, device="cuda"), torch.cuda.CUDAGraph()
    for each in (envs, eager):
        each.reset(seed=0), each.step(actions)
    with torch.cuda.graph(graph):
        replayed = envs.step(actions)
    for _ in range(20):
        graph.replay()
        assert_same(*(packing.mapped(on_host, each) for each in (replayed, eager.step(actions))))


@pytest.mark.slow
def test_the_commands_take_an_id_or_a_file(tmp_path, capsys):
    file = tmp_path / "mine.py"
    file.write_text("from little_envs import Walk\n\n\nclass Mine(Walk):\n    pass\n")
    (parts := tmp_path / "parts.py").write_text(file.read_text().replace("Walk", "Parts"))
    few = ["--games", "4", "--device", "cpu"]
    cli.main(["eval", str(file), "-o", "size=2", "-p", "wind=1.0", "--episodes", "50", "--json", *few])
    assert json.loads(capsys.readouterr().out)["measures"]["is_success"] == 1
    cli.main(
        ["run", "FrozenLake-v1", "--steps", "99", "--json", "--checkpoint", str(tmp_path / "run.npz"), *few]
    )
    capsys.readouterr()
    for command, expected in (
        (["run", "FrozenLake-v1", "--steps", "150", "--checkpoint", str(tmp_path / "run.npz"), *few], "prob"),
        (["check", "FrozenLake-v1", "--steps", "60", *few], "Plain Python agreed"),
        (["watch", str(parts)], "inner.1: [0. 0.]"),
        (["watch", str(parts), "--gif", str(tmp_path / "b.gif")], "b.gif"),
        (["games", "FrozenLake-v1"], "Discrete(16)"),
        (["watch", str(file), "-o", "render_mode=ansi"], "at "),
        (["watch", str(file), "-o", "render_mode=rgb_array", "--gif", str(tmp_path / "a.gif")], "a.gif"),
    ):
        assert not cli.main(command)
        assert expected in capsys.readouterr().out
    with pytest.raises(SystemExit, match="`Nope` doesn't exist"):
        cli.main(["eval", "Nope-v0"])


def test_a_replay_has_the_parts():
    sim = vecsim.Simulator(Parts, 8, device="cpu")
    sim.run(30)
    episode = vecsim.stats.replay(Parts, sim.history.best)
    assert episode.boards["dice"][-1, 0] == 6
    assert (
        episode.actions["pair"][0].tolist()
        == episode.rewards.tolist()
        == episode.boards["inner"][0][1:].tolist()
    )


@pytest.mark.parametrize("env", [Walk, Drift])
def test_sb3_gets_what_its_own_vec_env_would(env, device):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from stable_baselines3.common.monitor import Monitor

    from vecsim.envs.sb3 import VecEnv

    ours, theirs = VecEnv(env, 3, device=device), vec_env.DummyVecEnv([lambda: Monitor(env())] * 3)
    for each in (ours, theirs):
        each.seed(5), each.set_options([{"start": 1}, {}, {"start": 3}])
    assert_same(ours.reset(), theirs.reset())
    for _ in range(40):
        actions = np.array([theirs.action_space.sample() for _ in range(3)])
        (*mine, infos), (*own, expected) = ours.step(actions), theirs.step(actions)
        assert_same(mine, own)
        for info, other in zip(infos, expected, strict=True):
            for key in other.keys() - {"episode"}:
                np.testing.assert_array_equal(info[key], other[key])
            if "episode" in other:
                assert info["episode"] | {"t": 0} == pytest.approx(other["episode"] | {"t": 0}, abs=1e-5)
    assert_same(ours.get_attr("place", [2, 0]), theirs.get_attr("place", [2, 0]))


@pytest.mark.parametrize("env", [Parts, "CartPole-v1"])
def test_torchrl_takes_every_kind_of_space(env, device):
    utils = pytest.importorskip("torchrl.envs.utils")
    from vecsim.envs.torchrl import Env

    made = Env(env, 4, device=device)
    utils.check_env_specs(made)
    made.set_seed(0)
    played = made.rollout(60, break_when_any_done=False)
    assert played["next", "done"].sum() == made.simulator.history.totals.count > 3
    if env is Parts:
        assert (played["next", "observation", "inner", "0"] == played["action", "pair", "0"]).all()
