"""An Env's own interface: seeds, options, what lasts, and what `__init__` draws."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from little_envs import Drift, Parts, Walk
from synced import MODES, Pair, assert_same

import vecsim
from vecsim.backends.devices import on_host

pytestmark = pytest.mark.unoptimised


@pytest.mark.parametrize("mode", MODES)
def test_attributes_come_late_last_and_change_their_types(mode, device):
    pair = Pair(Walk, mode=mode, device=device).play(100, 3)
    assert pair.ours.simulator.history.totals.count == pair.episodes > 15
    pair.play(30, 3).play(30, None)  # The count of episodes outlasts even a seed.


def test_a_list_of_seeds_may_leave_some_out(device):
    Pair(Walk, device=device).play(5, [4, 2**63 + 5, 0]).play(20, [None, 9, None])


def test_without_a_seed_environments_differ():
    starts = [vecsim.make_vec(Drift, 3).reset()[0] for _ in range(2)]
    assert len(np.unique(starts)) == 12


def test_options_reach_the_rules_and_no_restart(device):
    pair = Pair(Walk, device=device).play(20)
    for start in (4, -2):
        assert pair.reset(options={"start": start})[0][:, 0].tolist() == [start] * 3
        pair.play(20, None, {"start": start})
    pair.reset(options={"start": 3, "reset_mask": np.array([False, True, False])})
    pair.step(np.array([1, 2, 0]))


def test_options_of_gymnasiums_own():
    pair = Pair("CartPole-v1").play(30, 1, {"low": -0.2, "high": -0.1})
    with pytest.raises(ValueError, match=r"(?i)lower bound"):
        pair.ours.reset(options={"low": 0.2, "high": 0.1})


def test_actions_keep_their_dtype(device):
    pair, random = Pair(Drift, device=device).play(3), np.random.default_rng(0)
    for dtype in (np.float32, np.float64, np.int64, np.float32):
        for _ in range(8):
            pair.step(random.uniform(-2, 2, (3, 2)).astype(dtype))


@pytest.mark.parametrize("mode", MODES[:2])
def test_every_kind_of_space(mode, device):
    assert Pair(Parts, mode=mode, device=device).play(60).episodes > 10


class Large(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 255, (256, 256, 4), np.uint8), spaces.Discrete(3, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row = self.np_random.integers(256)
        return self._picture(0), {}

    def step(self, action):
        self.row = (self.row + action) % 256
        return self._picture(action), 0, bool(self.row % 5 == 0), False, {}

    def _picture(self, shade):
        picture = np.zeros((256, 256, 4), np.uint8)
        picture[self.row, :, 1], picture[255, 255, 3] = 200, shade
        return picture


def test_the_largest_observation(device):
    Pair(Large, 2, MODES[1], device=device, verify=False).play(12)


def test_what_is_given_may_be_an_id_a_class_a_function_or_an_instance():
    gymnasium.register("LittleWalk-v0", Walk, kwargs={"size": 2})
    try:
        made = [vecsim.make_vec("LittleWalk-v0", 2), vecsim.make_vec(Walk, 2, size=2)]
    finally:
        del gymnasium.registry["LittleWalk-v0"]
    made += [vecsim.make_vec(lambda: Walk(2), 2), vecsim.make_vec(own := Walk(2), 2)]
    first, *others = ([envs.reset(seed=1), *(envs.step([2, 1]) for _ in range(9))] for envs in made)
    for other in others:
        assert_same(other, first)
    assert own.episodes == 0


@pytest.mark.parametrize("limit", [4, -1])
def test_a_limit_takes_the_place_of_the_registered_one(limit):
    envs = vecsim.make_vec("MountainCar-v0", 1, max_episode_steps=limit)
    envs.reset(seed=0)
    ends = [step for step in range(1, 204) if envs.step([1])[3][0]]
    assert ends == ([] if limit == -1 else [*range(4, 204, 5)])


class Bandit(gymnasium.Env):
    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)

    def __init__(self):
        self.means = np.random.default_rng().random(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.means[action], False, False, {}


def test_what_init_draws_is_drawn_for_each(device):
    envs = vecsim.make_vec(Bandit, 5, device=device)
    envs.reset()
    rewards = envs.step([1] * 5)[1].tolist()
    assert len(set(rewards)) == 5
    assert rewards == [means[1] for means in envs.get_attr("means")]


def test_the_first_instances_are_the_environments():
    sizes = iter([2, 3, 4])
    assert vecsim.make_vec(lambda: Walk(next(sizes)), 3).get_attr("size") == (2, 3, 4)


class Maps(gymnasium.Env):
    """Its floats are kept as bytes, its observation is built in place, and it keeps two logs."""

    observation_space, action_space = spaces.Box(-9, 9, (10, 10, 3)), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.walls, self.heat, self.moves = np.zeros((10, 10)), np.zeros((10, 10)), {}
        self.walls[1:4, ::2], self.count = -1, 0
        return self._seen(), {}

    def step(self, action):
        self.count, row = self.count + 1, self.np_random.integers(10)
        self.moves[self.count] = action
        self.note = f"took {action}"
        self.walls = np.roll(self.walls, 1, axis=1) if action else self.walls.T.copy()
        self.walls[row, action], self.heat[row] = action > 1, self.heat[row] / 2 + self.walls[row]
        return self._seen(), self.walls[row].sum(), self.count > 9, False, {}

    def _seen(self):
        seen = np.zeros((10, 10, 3), np.float32)
        seen[:, :, 0], seen[:, :, 2] = self.walls, self.heat
        return seen.copy()


@pytest.mark.parametrize("channels", [2, 4])
def test_a_picture_by_channels(channels, device):
    class Picture(Maps):
        observation_space = spaces.Box(-9, 9, (10, 10, channels), np.int8)

        def _seen(self):
            seen = np.full((10, 10, channels), -3, np.int8)
            seen[:, :, 1], seen[2, 3, 0] = self.walls, self.count
            return seen

    pair = Pair(Picture, device=device).play(15)
    assert f"set_channel<1, {channels}>" in pair.ours.simulator.header.translation.text


def test_whole_arrays(device):
    pair = Pair(Maps, mode=MODES[1], device=device).play(30)
    assert pair.ours.simulator.header.translation.layout.dtype["walls"].base == np.int8
    for walls in (np.eye(10), np.eye(10) / 4, -np.zeros((10, 10))):
        pair.ours.set_attr("walls", walls), pair.theirs.set_attr("walls", [walls.copy() for _ in range(3)])
        for _ in range(3):
            pair.step(np.array([0, 1, 3]))


def test_parameters_stay_settable(device):
    envs = vecsim.make_vec(Walk, 2, parameters={"wind": [0.0, 1.0]}, device=device)
    places = envs.reset(seed=0)[0][:, 0]
    assert (envs.step([1, 1])[0][:, 0] - places).tolist() == [0, 1]
    envs.simulator.parameters["wind"] = 1.0
    assert (envs.step([1, 1])[0][:, 0] - places).tolist() == [1, 2]


@pytest.mark.parametrize("mode", MODES)
def test_tensors_hold_the_same(mode, device):
    torch = pytest.importorskip("torch")
    plain, tensors = (
        vecsim.make_vec(Walk, 3, autoreset_mode=mode, device=device, array=each)
        for each in ("numpy", "torch")
    )
    assert_same(on_host(tensors.reset(seed=2)[0]), plain.reset(seed=2)[0])
    for _ in range(30):
        ours, theirs = tensors.step(torch.full((3,), 2, device=device)), plain.step([2] * 3)
        assert_same(tuple(map(on_host, ours[:4])), theirs[:4])
        assert_same(on_host(ours[4]["action_mask"]), theirs[4]["action_mask"])
        if mode is MODES[2]:
            tensors.reset(options={"reset_mask": ours[2] | ours[3]})
            plain.reset(options={"reset_mask": theirs[2] | theirs[3]})


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_goes_on_alike(clone):
    envs = vecsim.make_vec(Walk, 3)
    envs.reset(seed=1)
    envs.step([2, 2, 2])
    other = clone(envs)
    for _ in range(20):
        assert_same(other.step([2, 1, 2]), envs.step([2, 1, 2]))


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda: vecsim.make_vec(5), TypeError, "gymnasium.Env, its id"),
        (lambda: vecsim.make_vec(lambda: 5), TypeError, "must give a gymnasium.Env"),
        (lambda: vecsim.make_vec("CartPoll-v1"), gymnasium.error.NameNotFound, "CartPole"),
        (lambda: vecsim.make_vec(Walk, 0), ValueError, "num_envs"),
        (lambda: vecsim.make_vec(Walk(), size=3), ValueError, "has its options already"),
        (lambda: vecsim.make_vec(Walk, parameters={"wnd": 1}), ValueError, "'wnd'"),
        (lambda: vecsim.make_vec(Walk).step([0]), gymnasium.error.ResetNeeded, "call reset"),
        (lambda: vecsim.make_vec(Walk, 2).reset(seed=[1]), ValueError, "one for each"),
    ],
)
def test_a_mistake_is_named(use, error, message):
    with pytest.raises(error, match=message):
        use()


class Greeting(gymnasium.Env):
    observation_space = action_space = spaces.Discrete(6)

    def __init__(self, ways=2):
        self.word, self.ways = str(np.random.default_rng().choice(["a", "bb", "ccc"])), ways

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if (way := self.np_random.integers(self.ways)) == 0:
            self.word = "hello"
        elif way == 1:
            self.word = "hi"
        return len(self.word), {}

    def step(self, action):
        return len(self.word), 0, True, False, {}


def test_a_string_that_init_draws_matters_only_if_it_is_read():
    Pair(Greeting).play(10)
    with pytest.raises(RuntimeError, match=r"(?s)`word` that `__init__` has drawn.*len\(self.word\)"):
        vecsim.make_vec(Greeting, 64, ways=3).reset(seed=0)
