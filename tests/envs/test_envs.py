import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from helpers import host
from numpy.testing import assert_array_equal

ID = "vecsim:vecsim/2048-v0"


def assert_same_info(ours, theirs):
    """Compares the rows that the `_key` partners call valid."""
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        valid = theirs[f"_{key}"]
        assert_array_equal(ours[f"_{key}"], valid, strict=True)
        if isinstance(theirs[key], dict):
            assert_same_info(ours[key], theirs[key])
        else:
            assert_array_equal(ours[key][valid], np.stack(theirs[key][valid]), strict=True)


def assert_same_result(ours, theirs):
    for mine, other in zip(ours[:-1], theirs[:-1], strict=True):
        assert_array_equal(mine, other.astype(np.float32) if other.dtype == float else other, strict=True)
    assert_same_info(ours[-1], theirs[-1])


@pytest.mark.parametrize(
    ("name", "limit", "games"), [(ID, None, 6), (ID, 110, 24), ("vecsim/ConnectFour-v0", 12, 6)]
)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_matches_sync_vector_env(device, mode, name, limit, games):
    rng = np.random.default_rng(0)
    ours = gymnasium.make_vec(name, games, autoreset_mode=mode, max_episode_steps=limit, device=device)
    theirs = SyncVectorEnv(
        [lambda i=i: gymnasium.make(name, first_game=i, max_episode_steps=limit) for i in range(games)],
        autoreset_mode=mode,
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert ours.metadata["autoreset_mode"] is mode
    assert_same_result(ours.reset(seed=7), theirs.reset(seed=[7] * games))
    seen = set()
    for step in range(1200):
        actions = rng.integers(4, size=games)
        expected = theirs.step(actions)
        assert_same_result(ours.step(actions), expected)
        seen |= set(zip(expected[2].tolist(), expected[3].tolist(), strict=True))
        mask = (expected[2] | expected[3]) if mode is AutoresetMode.DISABLED else np.zeros(games, bool)
        if step % 300 == 299:
            mask |= rng.random(games) < 0.5
        if mask.any():
            seed = 9 if step == 599 else None
            assert_same_result(
                ours.reset(seed=seed, options={"reset_mask": mask}),
                theirs.reset(seed=[seed] * games, options={"reset_mask": mask}),
            )
    assert len(seen) == (4 if limit else 2)
    assert_same_result(ours.reset(), theirs.reset())


def test_self_play_reports_who_moves():
    envs = gymnasium.make_vec("vecsim/Go-v0", 2, device="cpu")
    infos = [envs.reset(seed=0)[-1], envs.step([0, 1])[-1], envs.step([2, 3])[-1]]
    assert [info["player"].tolist() for info in infos] == [[0, 0], [1, 1], [0, 0]]


def test_the_single_env_passes_gymnasiums_checker():
    check_env(gymnasium.make(ID).unwrapped)


def test_the_mask_suits_discrete_sample_and_a_finished_env_stays_finished():
    env = gymnasium.make(ID)
    env.action_space.seed(0)
    (board, info), terminated = env.reset(seed=0), False
    while not terminated:
        board, _, terminated, _, info = env.step(env.action_space.sample(info["action_mask"]))
    again, *rest, _ = env.step(0)
    assert_array_equal(again, board)
    assert rest == [0, True, False]
    assert env.unwrapped.simulator.history.totals.illegal == 0


def test_by_default_results_are_numpy_and_last(device):
    envs = gymnasium.make_vec(ID, 50, device=device)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    results = [envs.reset(seed=0), envs.step([0] * 50)]
    saved = copy.deepcopy(results)
    envs.step([1] * 50)
    envs.reset()
    for result, earlier in zip(results, saved, strict=True):
        assert_same_result(result, earlier)


def test_the_zero_copy_path_is_the_simulators_memory_and_never_waits(cupy):
    envs = gymnasium.make_vec(ID, 500, array="cupy", copy=False, autoreset_mode="SameStep")
    reference = gymnasium.make_vec(ID, 500, device="cpu", autoreset_mode="SameStep")
    envs.reset(seed=3)
    reference.reset(seed=3)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        boards, rewards, _, _, info = envs.step(envs.simulator.random_actions())
        graph = stream.end_capture()
        for _ in range(120):
            graph.launch()
            expected = reference.step(reference.simulator.random_actions())
        assert boards is envs.simulator.boards
        assert_array_equal(host(boards), expected[0])
        assert_array_equal(host(rewards), expected[1])
        for key in ("action_mask", "final_obs", "_final_obs"):
            assert_array_equal(host(info[key]), expected[-1][key])
        _, info = envs.reset(options={"reset_mask": envs.simulator.terminated})
        assert_array_equal(host(info["_action_mask"]), expected[2])


def test_unseeded_envs_differ():
    first, second = (gymnasium.make_vec(ID, 50, device="cpu").reset()[0] for _ in range(2))
    assert (first != second).any()


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_gymnasiums_episode_statistics_agree_with_the_history(mode):
    envs = wrappers.RecordEpisodeStatistics(gymnasium.make_vec(ID, 30, device="cpu", autoreset_mode=mode))
    envs.reset(seed=0)
    sim, returns, lengths = envs.unwrapped.simulator, 0, 0
    for _ in range(400):
        *_, info = envs.step(sim.random_actions())
        if "episode" in info:
            returns += info["episode"]["r"].sum()
            lengths += info["episode"]["l"].sum()
    assert (returns, lengths) == (sim.history.totals.sum, sim.history.totals.turns)
    assert returns > 0


@pytest.mark.parametrize(
    "wrapper",
    [
        wrappers.NormalizeObservation,
        wrappers.FlattenObservation,
        wrappers.NormalizeReward,
        wrappers.DictInfoToList,
        lambda envs: wrappers.DtypeObservation(envs, np.float32),
        lambda envs: wrappers.ClipReward(envs, 0, 1),
    ],
)
def test_vector_wrappers(wrapper):
    envs = wrapper(gymnasium.make_vec(ID, 8, device="cpu"))
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(200):
        observations, rewards, *_ = envs.step(envs.action_space.sample())
        assert observations in envs.observation_space
        assert np.isfinite(rewards).all()
    assert envs.unwrapped.simulator.history.totals.count > 0
    envs.close()


def test_misuse_gets_a_clear_error():
    envs = gymnasium.make_vec(ID, 2, device="cpu", autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(gymnasium.error.ResetNeeded, match="call reset before step"):
        envs.step([0, 0])
    with pytest.raises(ValueError, match="one seed for all"):
        envs.reset(seed=[1, 2])
    envs.reset(seed=[1, 1])
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(gymnasium.error.ResetNeeded, match="restart finished games first"):
        envs.step([0, 0])
    with pytest.raises(ValueError, match="autoreset_mode must be one of"):
        gymnasium.make_vec(ID, 2, autoreset_mode="sometimes")
