import copy
import sys
import time

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from helpers import CATCH, DUEL, GAMES, host, needs_gymnasium
from numpy.testing import assert_array_equal

from vecsim.envs import Env, VectorEnv, id_of
from vecsim.games.cartpole import CartPole

pytestmark = pytest.mark.unoptimised


def spec_of(game, **keywords):
    """What `gymnasium.register` would hold for a game of one's own."""
    return EnvSpec(
        "Mine-v0",
        "vecsim.envs:Env",
        vector_entry_point="vecsim.envs:VectorEnv",
        kwargs={"game": game},
        **keywords,
    )


ID, SNAKE = spec_of(CATCH), "vecsim:vecsim/Snake-v0"
BOTH = pytest.mark.parametrize(
    "make", [Env, lambda game, **more: VectorEnv(game, 3, device="cpu", **more)], ids=["single", "vector"]
)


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


def boards_of(env, **keywords):
    """The first boards of some episodes."""
    return np.array([env.reset(**keywords)[0], *(env.reset()[0] for _ in range(20))])


@pytest.mark.parametrize(
    ("game", "limit"), [(CATCH, None), (CATCH, 5), (DUEL, 5)], ids=["free", "cut", "two"]
)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_matches_sync_vector_env(device, mode, game, limit):
    name, games, rng = spec_of(game), 6, np.random.default_rng(0)
    ours = gymnasium.make_vec(name, games, autoreset_mode=mode, max_episode_steps=limit, device=device)
    theirs = SyncVectorEnv(
        [lambda i=i: gymnasium.make(name, first_game=i, max_episode_steps=limit) for i in range(games)],
        autoreset_mode=mode,
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert ours.metadata["autoreset_mode"] is mode
    assert_same_result(ours.reset(seed=7), theirs.reset(seed=[7] * games))
    seen = set()
    for step in range(200):
        actions = rng.integers(3, size=games)
        expected = theirs.step(actions)
        assert_same_result(ours.step(actions), expected)
        seen |= set(zip(expected[2].tolist(), expected[3].tolist(), strict=True))
        mask = (expected[2] | expected[3]) if mode is AutoresetMode.DISABLED else np.zeros(games, bool)
        if step % 50 == 49:
            mask |= rng.random(games) < 0.5
        if mask.any():
            seed = 9 if step == 99 else None
            assert_same_result(
                ours.reset(seed=seed, options={"reset_mask": mask}),
                theirs.reset(seed=[seed] * games, options={"reset_mask": mask}),
            )
    assert len(seen) == (4 if limit else 2)
    assert_same_result(ours.reset(), theirs.reset())


def test_self_play_reports_who_moves():
    envs = VectorEnv(DUEL, 2, device="cpu")
    infos = [envs.reset(seed=0)[-1], envs.step([0, 1])[-1], envs.step([2, 1])[-1]]
    assert [info["player"].tolist() for info in infos] == [[0, 0], [1, 1], [0, 0]]


def test_final_info_has_a_truncated_games_own_mask(device):
    """Of 10 stones, 3 + 3 + 3 leave one to take, and 3 + 3 + 2 leave two."""
    envs = VectorEnv(DUEL, 2, device=device, autoreset_mode="SameStep", max_episode_steps=3)
    envs.reset(seed=0)
    *_, truncated, info = [envs.step(actions) for actions in ([2, 2], [2, 2], [2, 1])][-1]
    assert truncated.all()
    assert info["final_info"]["action_mask"].tolist() == [[1, 0, 0], [1, 1, 0]]
    assert info["action_mask"].all()


def test_the_released_ids_are_registered():
    names = ("2048", "ConnectFour", "Go", "Hex", "Minesweeper", "Othello", "Snake", "Tetris", "TicTacToe")
    assert (
        {f"vecsim/{name}-v0" for name in names} <= {id_of(game) for game in GAMES} <= set(gymnasium.registry)
    )


def test_an_id_takes_its_number_from_the_games_version(tmp_path):
    (game := tmp_path / "catch.h").write_text(
        CATCH.read_text().replace("actions = 3;", "actions = 3, version = 4;")
    )
    assert id_of(game) == "vecsim/Catch-v3"


def circle(step, most):
    """How many steps a snake that runs in a small square lasts, if at most `most`."""
    for turn in range(most):
        _, _, terminated, truncated, _ = step((1 + turn) % 4)
        assert not terminated
        if truncated:
            return turn + 1
    return None


@pytest.mark.parametrize(
    ("limit", "length"), [(None, 4000), (30, 30), (4100, 4100), (-1, None), (10**12, None)]
)
def test_max_episode_steps_replaces_the_games_limit_and_the_history_has_what_it_cuts(limit, length):
    env = gymnasium.make(SNAKE, max_episode_steps=limit)
    envs = gymnasium.make_vec(SNAKE, max_episode_steps=limit, device="cpu", autoreset_mode="Disabled")
    for each, step in ((env, env.step), (envs, lambda action: envs.step([action]))):
        each.reset(seed=0)
        assert circle(step, 4200) == length
        totals = each.unwrapped.simulator.history.totals
        assert (totals.count, totals.truncated, totals.turns) == ((1, 1, length) if length else (0, 0, 0))


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make(spec_of(CATCH, max_episode_steps=3)),
        lambda: gymnasium.make(gymnasium.make(ID, max_episode_steps=3).spec),
        lambda: gymnasium.make(ID, max_episode_steps=3, max_turns=6),
        lambda: gymnasium.make(ID, max_episode_steps=6, max_turns=3),
        lambda: Env(CATCH, max_episode_steps=3),
    ],
    ids=["registered", "remade", "below max_turns", "above max_turns", "direct"],
)
def test_a_limit_reaches_the_history_however_it_is_given(make):
    env = make()
    env.reset(seed=0)
    assert [env.step(1)[3] for _ in range(3)] == [False, False, True]
    assert env.unwrapped.simulator.history.totals.truncated == 1


@pytest.mark.parametrize(
    ("keywords", "limit"),
    [
        ({}, 4000),
        ({"max_turns": 4100}, 4100),
        ({"max_episode_steps": 30}, 30),
        ({"max_episode_steps": -1}, None),
    ],
)
def test_the_spec_gives_the_limit_in_force(keywords, limit):
    env, envs = gymnasium.make(SNAKE, **keywords), gymnasium.make_vec(SNAKE, 2, device="cpu", **keywords)
    for each in (env, env.unwrapped, envs, gymnasium.make_vec(envs.spec), copy.deepcopy(env)):
        assert each.spec.max_episode_steps == limit
    if limit:
        timed = gymnasium.wrappers.TimeAwareObservation(env, flatten=False)
        assert timed.observation_space["time"].high == limit
        for each in (timed, gymnasium.make(env.spec)):
            each.reset(seed=0)
            assert circle(each.step, 4200) == limit


def test_the_spec_gives_a_limit_that_an_option_sets():
    class Short(CartPole):
        def __init__(self, steps=9):
            super().__init__()
            self.max_turns = steps

    assert gymnasium.make(spec_of(Short), options={"steps": 7}).spec.max_episode_steps == 7
    assert gymnasium.make(ID).spec.max_episode_steps is None


@BOTH
def test_np_random_seed_replays_an_unseeded_run(make):
    first, other = make(CATCH), make(CATCH)
    boards = boards_of(first)
    assert (boards_of(other) != boards).any()
    for env in (first, other):
        assert_array_equal(boards_of(env, seed=first.np_random_seed), boards)
    assert_array_equal(boards_of(make(CATCH, seed=first.np_random_seed)), boards)
    assert (boards_of(first, seed=2**64) != boards_of(first, seed=0)).any()


@BOTH
@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_a_seed_of_64_bits_is_the_simulators(make, seed):
    env = make(CATCH, seed=seed)
    before_reset = env.simulator.boards.copy()
    boards = boards_of(env)
    assert env.np_random_seed == seed
    assert_array_equal(boards_of(env, seed=seed), boards)
    sim = env.simulator
    sim.reset(seed=seed)
    assert_array_equal(sim.boards, before_reset)
    for expected in boards:
        assert_array_equal(sim.boards.reshape(expected.shape), expected)
        sim.reset()


@BOTH
def test_a_generator_of_the_users_own_seeds_the_first_reset(make):
    env = make(CATCH)
    env.np_random = np.random.default_rng(5)
    assert_array_equal(boards_of(env), boards_of(env, seed=int(np.random.default_rng(5).integers(2**63))))


@BOTH
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"width": 7}, r"make the environment with options=\{'width': 7\}"),
        ({"max_turns": 2}, "make the environment with max_turns=2"),
        ({"rest_mask": [True] * 3}, "cannot set 'rest_mask'"),
        ({"widht": 7}, r"catch has no such option \(it has width, height"),
    ],
)
def test_an_unknown_option_of_a_reset_raises_and_changes_nothing(make, options, advice):
    env, untouched = make(CATCH), make(CATCH)
    for each in (env, untouched):
        each.reset(seed=0)
    with pytest.raises(ValueError, match=advice):
        env.reset(seed=1, options=options)
    assert env.np_random_seed == 0
    assert_array_equal(boards_of(env), boards_of(untouched))


def test_set_attr_of_an_option_raises():
    envs = gymnasium.make_vec(ID, 1, vectorization_mode="sync")
    envs.set_attr("note", 5)
    assert envs.get_attr("note") == (5,)
    with pytest.raises(ValueError, match="cannot set 'width'"):
        envs.set_attr("width", 7)


@BOTH
def test_the_human_mode_prints_each_frame_by_itself(make, capsys):
    shown, text = make(CATCH, render_mode="human"), make(CATCH, render_mode="ansi")
    stay = 1 if make is Env else [1] * 3
    for call in (lambda env: env.reset(seed=0), lambda env: env.step(stay), lambda env: env.render()):
        call(shown)
        call(text)
        frames = [text.render()] if make is Env else text.render()
        assert capsys.readouterr().out == "".join(f"{frame}\n" for frame in frames)
    assert shown.render() is None


def test_in_a_terminal_the_human_mode_has_colour_and_keeps_the_frame_rate(capsys, monkeypatch):
    env, pauses = gymnasium.make(ID, render_mode="human"), []
    env.metadata["render_fps"] = 4
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(time, "sleep", pauses.append)
    env.reset(seed=0)
    assert pauses == [0.25]
    assert "\x1b[" in capsys.readouterr().out


def test_the_single_env_passes_gymnasiums_checker():
    check_env(gymnasium.make(ID).unwrapped)


def test_the_mask_suits_discrete_sample_and_a_finished_env_stays_finished():
    env = gymnasium.make(ID)
    env.action_space.seed(0)
    (board, info), terminated = env.reset(seed=0), False
    while not terminated:
        assert_array_equal(env.unwrapped.action_masks(), info["action_mask"] == 1, strict=True)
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
        while not reference.simulator.terminated.any():
            graph.launch()
            expected = reference.step(reference.simulator.random_actions())
        assert boards is envs.simulator.boards
        assert_array_equal(host(boards), expected[0])
        assert_array_equal(host(rewards), expected[1])
        for key in ("action_mask", "final_obs", "_final_obs"):
            assert_array_equal(host(info[key]), expected[-1][key])
        _, info = envs.reset(options={"reset_mask": envs.simulator.terminated})
        assert_array_equal(host(info["_action_mask"]), expected[2])


@pytest.mark.parametrize(
    "mode", [AutoresetMode.NEXT_STEP, pytest.param(AutoresetMode.SAME_STEP, marks=needs_gymnasium("1.4"))]
)
def test_gymnasiums_episode_statistics_agree_with_the_history(mode):
    envs = wrappers.RecordEpisodeStatistics(gymnasium.make_vec(ID, 30, device="cpu", autoreset_mode=mode))
    envs.reset(seed=0)
    sim, returns, lengths = envs.unwrapped.simulator, 0, 0
    for _ in range(60):
        *_, info = envs.step(sim.random_actions())
        if "episode" in info:
            returns += info["episode"]["r"].sum()
            lengths += info["episode"]["l"].sum()
    assert (returns, lengths) == (sim.history.totals.sum, sim.history.totals.turns)
    assert returns < 0


@pytest.mark.parametrize(
    "wrapper",
    [
        pytest.param(wrappers.NormalizeObservation, marks=needs_gymnasium("1.3")),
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
    for _ in range(30):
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
    with pytest.raises(ValueError, match="max_episode_steps, unless -1, must be at least 1"):
        gymnasium.make_vec(ID, 2, max_episode_steps=0)
    with pytest.raises(ValueError, match="seed must be at least 0"):
        envs.reset(seed=-1)
