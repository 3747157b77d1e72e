"""The adapters on general games: each against the simulator, or against its library's own batch."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import HEADERS, ROOT, host, needs_gymnasium
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Simulator
from vecsim.envs import Env, VectorEnv

# The rest are the libraries' advice on the games' spaces.
pytestmark = [
    pytest.mark.unoptimised,
    pytest.mark.filterwarnings("ignore:.*(Box observation space m|symmetric and normalized)"),
]

CARTPOLE = ROOT / "examples" / "cartpole.h"
LANDER, FORAGE, KUHN, DIALS, TUG = (
    HEADERS / f"{name}.h" for name in ("lander", "forage", "kuhn_three", "dials", "tug")
)
SAME_STEP = {"autoreset_mode": "SameStep", "device": "cpu"}


@pytest.fixture
def sb3():
    pytest.importorskip("stable_baselines3")
    return pytest.importorskip("vecsim.envs.sb3")


@pytest.fixture
def zoo():
    return pytest.importorskip("vecsim.envs.pettingzoo")


def spec_of(game, **keywords):
    return EnvSpec(
        "Mine-v0",
        "vecsim.envs:Env",
        vector_entry_point="vecsim.envs:VectorEnv",
        kwargs={"game": game, **keywords},
    )


def assert_has(ours, theirs):
    """The rows that the `_key` partners call valid."""
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        assert_array_equal(ours[f"_{key}"], valid := theirs[f"_{key}"])
        if isinstance(theirs[key], dict):
            assert_has(ours[key], theirs[key])
        else:
            assert_array_equal(ours[key][valid], np.stack(theirs[key][valid]))


@pytest.mark.parametrize(
    ("game", "keywords", "mode"),
    [
        *((LANDER, {"max_episode_steps": 16}, mode) for mode in AutoresetMode),
        (DIALS, {}, AutoresetMode.SAME_STEP),
        (KUHN, {}, AutoresetMode.DISABLED),
        (FORAGE, {"opponent": "random"}, AutoresetMode.DISABLED),
    ],
)
def test_the_vector_env_matches_sync_vector_env(device, game, keywords, mode):
    ours = VectorEnv(game, 5, autoreset_mode=mode, device=device, **keywords)
    singles = [lambda i=i: Env(game, first_game=i, **keywords) for i in range(5)]
    theirs, episodes = SyncVectorEnv(singles, autoreset_mode=mode), 0
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    results = [(ours.reset(seed=7), theirs.reset(seed=[7] * 5))]
    ours.action_space.seed(0)
    for _ in range(60):
        actions = ours.action_space.sample()
        results.append((ours.step(actions), expected := theirs.step(actions)))
        episodes += (mask := expected[2] | expected[3]).sum()
        if mode is AutoresetMode.DISABLED and mask.any():
            results.append(tuple(envs.reset(options={"reset_mask": mask}) for envs in (ours, theirs)))
    for mine, other in results:  # only now, to show that they last
        for array, expected in zip(mine[:-1], other[:-1], strict=True):
            assert_array_equal(array, expected)
        assert mine[0] in ours.observation_space
        assert_has(mine[-1], other[-1])
    assert episodes > 10


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("array", ["numpy", "torch"])
def test_each_player_of_a_simultaneous_game_is_an_environment(device, array, mode):
    pytest.importorskip(array)
    keywords = {"parameters": {"meals": 2}, "device": device, "array": array, "max_episode_steps": 9}
    envs = VectorEnv(FORAGE, 4, autoreset_mode=mode, copy=False, **keywords)
    sim, same_step, eaten, flags = envs.simulator, mode is AutoresetMode.SAME_STEP, np.zeros(4), set()
    assert (envs.num_envs, envs.observation_space.shape, envs.action_space.shape) == (12, (12, 4), (12,))
    envs.reset(seed=1)
    for _ in range(50):
        actions = sim.random_actions().reshape(-1)
        boards, rewards, terminated, truncated, info = envs.step(actions)
        assert_array_equal(host(boards), host(sim.boards).reshape(12, 4))
        assert_array_equal(host(rewards), host(sim.rewards).ravel())
        assert_array_equal(host(info["action_mask"]), host(sim.legal).reshape(12, 3))
        assert_array_equal(host(terminated), host(sim.terminated).repeat(3))
        assert_array_equal(host(truncated), host(sim.truncated).repeat(3))
        assert host(info["player"]).tolist() == [0, 1, 2] * 4
        flags |= set(zip(terminated.tolist(), truncated.tolist(), strict=True))
        eaten += (host(sim.rewards) > 0).any(axis=1)
        if (ended := host(terminated | truncated)).any():
            last = info["final_info"] if same_step else info
            assert_array_equal(host(last["_eaten"]), ended)
            assert_array_equal(host(last["eaten"])[ended], eaten.repeat(3)[ended])
            eaten[ended[::3]] = 0
            if same_step:
                assert_array_equal(host(info["final_obs"]), host(sim.final_boards).reshape(12, 4))
            if mode is AutoresetMode.DISABLED:
                _, info = envs.reset(options={"reset_mask": terminated | truncated})
                assert_array_equal(host(info["_player"]), ended)
                assert_array_equal(host(sim.turns) == 0, ended[::3])
    assert {(True, False), (False, True)} <= flags
    assert sim.history.totals.illegal == 0
    sim.boards[...], sim.rewards[...] = 5, 6  # the results are views
    assert (host(boards) == 5).all()
    assert (host(rewards) == 6).all()


@pytest.mark.parametrize("array", ["numpy", "torch", "cupy"])
def test_in_turns_the_reward_is_the_movers_and_the_info_has_everyones(device, array):
    if array == "cupy" and device == "cpu":
        pytest.skip("CuPy needs a GPU")
    pytest.importorskip(array)
    envs = VectorEnv(KUHN, 6, autoreset_mode="Disabled", device=device, array=array)
    envs.reset(seed=0)
    for _ in range(3):  # all bet, so player 2 moves last
        _, rewards, terminated, _, info = envs.step([1] * 6)
    assert host(terminated).all()
    assert np.sort(host(info["rewards"])).tolist() == [[-2, -2, 4]] * 6
    assert_array_equal(host(rewards), host(info["rewards"])[:, 2])


@pytest.mark.parametrize(
    ("game", "keywords"),
    [(CARTPOLE, {}), (LANDER, {}), (DIALS, {}), (KUHN, {}), (FORAGE, {"opponent": "random"})],
)
def test_gymnasiums_checker(game, keywords):
    check_env(gymnasium.make(spec_of(game, **keywords)).unwrapped)


def test_wrappers_of_one_env():
    env = wrappers.RescaleAction(gymnasium.make(spec_of(LANDER)), np.float32(-2), np.float32(2))
    env = wrappers.RecordEpisodeStatistics(wrappers.ClipAction(env))
    env = wrappers.FrameStackObservation(wrappers.NormalizeReward(wrappers.NormalizeObservation(env)), 3)
    bare, info = Env(LANDER), {}
    env.reset(seed=0), bare.reset(seed=0)
    score = 0
    while "episode" not in info:
        frames, *_, info = env.step(np.float32([-9, 1]))
        _, reward, *_, expected = bare.step([0, 0.5])
        score += reward
    assert frames in env.observation_space
    assert (info["episode"]["r"], info["drift"]) == (score, expected["drift"])


@pytest.mark.parametrize("game", [LANDER, pytest.param(FORAGE, marks=needs_gymnasium("1.3"))])
def test_wrappers_of_a_vector_env(game):
    vector = wrappers.vector
    envs = gymnasium.make_vec(spec_of(game), 4, device="cpu")
    sim = envs.simulator
    if game == LANDER:
        envs = vector.ClipAction(vector.RescaleAction(envs, np.float32(-2), np.float32(2)))
    envs = vector.NormalizeReward(vector.NormalizeObservation(vector.RecordEpisodeStatistics(envs)))
    envs, returns = vector.DictInfoToList(envs), []
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(90):
        boards, *_, infos = envs.step(envs.action_space.sample())
        assert boards in envs.observation_space
        returns += [info["episode"]["r"] for info in infos[:: sim.num_players] if "episode" in info]
        assert all(("episode" in info) == (sim.spec.own_measures[0] in info) for info in infos)
    assert len(returns) == sim.history.totals.count > 4
    assert_allclose(sum(returns), sim.history.totals.sum, rtol=1e-5)


def fall_of(envs):
    """The gravity that each lander feels on its first step."""
    return (-10 * envs.step(np.zeros((envs.num_envs, 2)))[0][:, 1]).round(3).tolist()


def test_parameters_reach_a_vector_env(device):
    envs = VectorEnv(LANDER, 3, parameters={"gravity": 2}, autoreset_mode="SameStep", device=device)
    for options, expected in (
        ({}, [2, 2, 2]),
        ({"gravity": 3}, [3, 3, 3]),
        ({"gravity": [1, 2, 3]}, [1, 2, 3]),
        ({"gravity": 5, "reset_mask": np.array([True, False, True])}, [5, 2, 5]),
        ({"gravity": [6, 7, 8], "reset_mask": np.array([False, True, False])}, [5, 7, 5]),
        ({"gravity": 9, "reset_mask": np.zeros(3, bool)}, [5, 7, 5]),
    ):
        envs.reset(options=options)
        assert list(envs.get_attr("gravity")) == expected
        envs.reset()
        assert fall_of(envs) == expected
    envs.set_attr("heights", [4, 4])
    envs.set_attr("winds", [[1], [2], [3]])
    envs.set_attr("gravity", (1, 2, 4))
    envs = pickle.loads(pickle.dumps(envs))
    assert envs.reset()[0][:, 0].tolist() == [4, 4, 4]
    assert fall_of(envs) == [1, 2, 4]
    assert_allclose(envs.simulator.boards[:, 2], [0.1, 0.2, 0.3])


def test_parameters_reach_single_envs():
    envs = gymnasium.make_vec(spec_of(LANDER, parameters={"gravity": 2}), 2, vectorization_mode="sync")
    assert envs.get_attr("gravity") == (2, 2)
    envs.reset(options={"gravity": 3})
    assert fall_of(envs) == [3, 3]
    envs.set_attr("gravity", [4, 5])
    envs.envs[0].unwrapped.gravity += 2
    envs.reset()
    assert fall_of(envs) == [6, 5]
    assert pickle.loads(pickle.dumps(envs.envs[0].unwrapped)).gravity == 6
    with pytest.raises(ValueError, match=r"cannot set 'gravty'.*its parameters: gravity, heights"):
        envs.set_attr("gravty", 1)


def test_parameters_reach_a_vec_env(sb3):
    envs = sb3.VecEnv(LANDER, 3, parameters={"gravity": 2})
    for change, expected in (
        (lambda: None, [2, 2, 2]),
        (lambda: envs.set_options({"gravity": 3}), [3, 3, 3]),
        (lambda: envs.set_options([{"gravity": 1}, {"scale": 2}, {"gravity": 4}]), [1, 3, 4]),
        (lambda: envs.set_attr("gravity", 5, -1), [1, 3, 5]),
        (lambda: envs.set_attr("gravity", [6, 7], [1, 0]), [7, 6, 5]),
        (lambda: envs.set_attr("gravity", [1, 2, 3]), [1, 2, 3]),
    ):
        change()
        envs.reset()
        assert fall_of(envs) == envs.get_attr("gravity") == expected
    envs.set_options({"scale": 9})  # waits for a reset
    assert envs.get_attr("scale", [1, 2]) == [2, 1]
    with pytest.raises(ValueError, match="a list of 3, not of 2"):
        envs.set_options([{"scale": 1}] * 2)


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("gravty", 1, ValueError, "lander has no such parameter"),
        ("max_turns", 1, ValueError, "make the environment with max_turns=1"),
        ("gravity", [1, 2, 3, 4], ValueError, "parameter 'gravity'.*shape"),
        ("heights", 1, ValueError, "parameter 'heights'.*shape"),
        ("gravity", "high", TypeError, "must be numbers"),
    ],
)
def test_a_wrong_parameter_changes_nothing(sb3, name, value, error, message):
    one, many, vec = Env(LANDER), VectorEnv(LANDER, 3, **SAME_STEP), sb3.VecEnv(LANDER, 3)
    one.reset(seed=0), many.reset(seed=0), vec.reset()
    options = {"scale": 2, name: value}
    for env, call in (
        (one, lambda: one.reset(seed=1, options=options)),
        (one, lambda: one.set_wrapper_attr(name, value)),
        (many, lambda: many.reset(seed=1, options=options)),
        (many, lambda: many.reset(seed=1, options=options | {"reset_mask": np.array([True, True, False])})),
        (many, lambda: many.set_attr(name, value)),
        (vec, lambda: vec.set_options(options)),
        (vec, lambda: vec.set_options([{}, options, {}])),
        (vec, lambda: vec.set_attr(name, value)),
        (vec, lambda: vec.set_attr(name, value, [0, 2])),
    ):
        before = repr((env.simulator.parameters, env.simulator.boards))
        with pytest.raises(error, match=message):
            call()
        assert repr((env.simulator.parameters, env.simulator.boards)) == before
    vec.reset()
    assert (one.np_random_seed, many.np_random_seed, vec.get_attr("scale")) == (0, 0, [1] * 3)


def test_the_players_of_a_game_share_its_parameters_and_restarts():
    envs = VectorEnv(FORAGE, 2, **SAME_STEP)
    envs.reset(seed=0)
    for given, expected in (([1, 2], [1, 2]), ([4, 4, 4, 5, 5, 5], [4, 5])):
        envs.set_attr("meals", given)
        assert envs.simulator.parameters["meals"].tolist() == expected
    for error, message, call in (
        (ValueError, "the players of a game share", lambda: envs.set_attr("meals", [1, 1, 2, 2, 2, 2])),
        (ValueError, "each of 6 environments", lambda: envs.set_attr("meals", [1, 2, 3])),
        (TypeError, "must be integers", lambda: envs.set_attr("meals", [1.5] * 6)),
        (
            ValueError,
            "all the players",
            lambda: envs.reset(options={"meals": 1, "reset_mask": np.arange(6) < 2}),
        ),
        (TypeError, "must be bool", lambda: envs.reset(options={"meals": 1, "reset_mask": np.ones(6, int)})),
        (ValueError, r"shape \(6,\), one per player", lambda: envs.step(np.zeros((2, 3), int))),
    ):
        with pytest.raises(error, match=message):
            call()
    envs.reset(options={"meals": [6, 7], "reset_mask": np.arange(6) >= 3})
    assert envs.get_attr("meals") == (4, 4, 4, 7, 7, 7)


def test_a_tables_length_changes_for_all_games_at_once():
    envs = VectorEnv(LANDER, 2, **SAME_STEP)
    envs.reset()
    with pytest.raises(ValueError, match="change its length for all at once"):
        envs.reset(options={"winds": [1], "reset_mask": np.array([True, False])})


@pytest.mark.parametrize("game", [LANDER, FORAGE, DIALS])
def test_the_vec_env_matches_the_vector_env(sb3, game):
    ours, theirs = sb3.VecEnv(game, 4, seed=3), VectorEnv(game, 4, seed=3, **SAME_STEP)
    assert_array_equal(ours.reset(), theirs.reset()[0])
    scores, turns, episodes = np.zeros(ours.num_envs), np.zeros(ours.num_envs), 0
    for _ in range(60):
        actions = theirs.simulator.random_actions().reshape(theirs.action_space.shape)
        flat = actions.reshape(4, 4) - [-1, 0, 1, 2] if game == DIALS else actions
        assert all(action in ours.action_space for action in flat)
        boards, rewards, dones, infos = ours.step(flat)
        expected, expected_rewards, terminated, truncated, info = theirs.step(actions)
        assert_array_equal(boards, expected)
        assert_array_equal(rewards, expected_rewards)
        assert_array_equal(dones, terminated | truncated)
        scores, turns = scores + rewards, turns + 1
        for env in np.flatnonzero(dones):
            assert_array_equal(infos[env]["terminal_observation"], info["final_obs"][env])
            assert infos[env]["TimeLimit.truncated"] != terminated[env]
            assert_allclose(
                [infos[env]["episode"][key] for key in "rl"], [scores[env], turns[env]], atol=1e-5
            )
            for name in ours.simulator.spec.own_measures:
                assert infos[env][name] == info["final_info"][name][env]
        scores[dones], turns[dones], episodes = 0, 0, episodes + dones.sum()
    assert episodes > 4


@pytest.mark.parametrize(
    ("trainer", "game"), [("PPO", CARTPOLE), ("PPO", DIALS), ("PPO", TUG), ("SAC", LANDER)]
)
def test_stable_baselines3_trains(sb3, trainer, game):
    import stable_baselines3

    envs = sb3.VecEnv(game, 4, max_episode_steps=8)
    brief = {"n_steps": 16, "n_epochs": 1} if trainer == "PPO" else {"learning_starts": 48, "buffer_size": 99}
    model = getattr(stable_baselines3, trainer)("MlpPolicy", envs, seed=0, device="cpu", **brief).learn(64)
    totals, players = envs.simulator.history.totals, envs.simulator.num_players
    assert_allclose(
        sum(episode["r"] for episode in list(model.ep_info_buffer)[::players]), totals.sum, rtol=1e-5
    )
    assert (totals.count >= 8, totals.illegal) == (True, 0)


def test_maskable_ppo_shares_a_policy_among_simultaneous_players(sb3):
    maskable = pytest.importorskip("sb3_contrib").MaskablePPO
    envs = sb3.VecEnv(FORAGE, 4)
    maskable("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0, device="cpu").learn(384)
    assert envs.observation_space.dtype == np.float32
    assert (envs.simulator.history.totals.count >= 4, envs.simulator.history.totals.illegal) == (True, 0)


@pytest.mark.filterwarnings("ignore:The old environment creation API", "ignore:Observation")
def test_pettingzoos_own_checks(zoo):
    from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
    from pettingzoo.utils import parallel_to_aec

    for make in (lambda: zoo.AECEnv(KUHN), lambda: zoo.AECEnv(TUG, options={"at_once": 0})):
        api_test(make(), num_cycles=30)
        seed_test(make, num_cycles=30)
    for game in (FORAGE, TUG):
        parallel_api_test(zoo.ParallelEnv(game), num_cycles=30)
        parallel_seed_test(lambda game=game: zoo.ParallelEnv(game), num_cycles=30)
    api_test(parallel_to_aec(zoo.ParallelEnv(FORAGE)), num_cycles=30)


def test_three_agents_in_turns_see_their_own_cards_and_the_highest_wins(zoo):
    env = zoo.AECEnv(KUHN)
    for seed in range(5):
        env.reset(seed=seed)
        views = np.array([env.observe(agent)["observation"] for agent in env.agents])
        assert_array_equal(views[:, :3], np.eye(3))
        paid = {}
        for agent in env.agent_iter():
            _, paid[agent], terminated, *_ = env.last()
            env.step(None if terminated else 1)
        cards = views[:, 3:7].argmax(axis=1)
        assert [paid[agent] for agent in env.possible_agents] == np.where(cards == max(cards), 4, -2).tolist()


def test_the_parallel_env_plays_as_the_simulator_does(zoo):
    env = zoo.ParallelEnv(FORAGE)
    sim = Simulator(FORAGE, 1, seed=2, device="cpu", autoreset="disabled", parameters={"meals": 1})
    boards, infos = env.reset(seed=2, options={"meals": 1})
    with pytest.raises(ValueError, match="actions must have the keys"):
        env.step({"player_0": 0})
    while env.agents:
        assert_array_equal(list(boards.values()), sim.boards[0])
        assert_array_equal([info.pop("action_mask") for info in infos.values()], sim.legal[0])
        assert not any(infos.values())
        sim.step(actions := sim.random_actions())
        boards, rewards, terminated, _, infos = env.step({f"player_{p}": actions[0, p] for p in (2, 0, 1)})
        assert list(rewards.values()) == sim.rewards[0].tolist()
    assert list(terminated.values()) == [True] * 3
    assert [info["eaten"] for info in infos.values()] == [1] * 3
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})


def test_each_environment_is_drawn_with_its_own_view():
    envs = VectorEnv(FORAGE, 2, render_mode="ansi", **SAME_STEP)
    boards, _ = envs.reset(seed=0)
    assert [
        [int(cell) for cell in frame.replace(".", "0").split()] for frame in envs.render()
    ] == boards.tolist()


def test_a_parallel_env_is_drawn_with_every_view(zoo):
    env, envs = (
        zoo.ParallelEnv(FORAGE, render_mode="ansi"),
        VectorEnv(FORAGE, render_mode="ansi", **SAME_STEP),
    )
    env.reset(seed=0), envs.reset(seed=0)
    assert [frame.strip() in env.render() for frame in envs.render()] == [True] * 3


def test_the_wrong_adapter_names_the_right_one(sb3, zoo):
    for make, game, advice in (
        (Env, FORAGE, "give an opponent, or use VectorEnv"),
        (zoo.AECEnv, FORAGE, "use ParallelEnv"),
        (zoo.ParallelEnv, KUHN, "use AECEnv"),
        (zoo.ParallelEnv, LANDER, "one player"),
    ):
        with pytest.raises(ValueError, match=advice):
            make(game)
    for env in (Env(LANDER), sb3.VecEnv(LANDER)):
        with pytest.raises(TypeError, match="lander has no action masks"):
            env.action_masks()
