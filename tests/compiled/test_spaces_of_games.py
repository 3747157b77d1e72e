"""A Game may have the spaces that an Env may."""

import io

import numpy as np
import pytest
from gymnasium import spaces

import vecsim
from vecsim import cli
from vecsim.backends.devices import on_host

pytestmark = pytest.mark.unoptimised


class Taking(vecsim.Game):
    """Whoever takes the last of nine wins."""

    players, hidden = 2, False
    observation_space = spaces.Dict(left=spaces.Discrete(13, start=-3), seat=spaces.MultiBinary(2))
    action_space = spaces.Discrete(3, start=1)

    def reset(self, random):
        self.left, self.seat = 9, 0

    def step(self, action, random):
        self.left, self.seat = self.left - action, 1 - self.seat
        return int(self.left == 0), self.left == 0

    def legal(self):
        return np.arange(1, 4) <= self.left

    def mover(self):
        return self.seat

    def observe(self, player):
        return {"left": self.left, "seat": (player == 0, player == 1)}


class Bidding(vecsim.Game):
    players, simultaneous, max_turns = 2, True, 4
    observation_space = spaces.Tuple((spaces.Discrete(4), spaces.Box(0, 1, (1,))))
    action_space = spaces.Dict(coins=spaces.Box(0, 3, (1,), np.int32), share=spaces.Box(0, 1, (1,)))

    def reset(self, random):
        self.coins, self.shares = np.zeros(2, int), np.zeros((2, 1), np.float32)

    def step(self, actions, random):
        for player in range(2):
            self.coins[player], self.shares[player] = actions[player]["coins"][0], actions[player]["share"]
        return (self.coins[0], self.coins[1]), False

    def observe(self, player):
        return self.coins[1 - player], self.shares[1 - player]


def perfect(board, legal, weights, random):
    return max(1, board["left"] % 4)


def test_players_of_every_kind_count_from_the_start(device):
    sim = vecsim.Simulator(Taking, 4, device=device, array="numpy")
    assert sim.choose(vecsim.Policy(perfect)).tolist() == sim.choose("mcts").tolist() == [1] * 4
    assert {*sim.collect(9)["actions"].flat} == {1, 2, 3}
    result = vecsim.stats.evaluate(
        Taking,
        lambda boards, legal: np.maximum(1, on_host(boards["left"]) % 4),
        opponent="random",
        seat=0,
        episodes=20,
        device=device,
        quiet=True,
    )
    assert (result.mean, result.illegal) == (1, 0)


def test_it_is_played_in_the_terminal(tmp_path, monkeypatch, capsys):
    (file := tmp_path / "mine.py").write_text(
        f"import runpy\nclass Mine(runpy.run_path({__file__!r})['Taking']): pass\n"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("0\n3\nquit\n"))
    cli.main(["play", str(file), "--opponent", "mcts"])
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("(1, 2, 3)", "left: 9\nseat: [1 0]", "'0' is not", "left: 4"))


@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's advice on spaces
def test_pettingzoo_takes_them():
    checks = pytest.importorskip("pettingzoo.test")
    from vecsim.envs.pettingzoo import AECEnv, ParallelEnv

    checks.parallel_api_test(env := ParallelEnv(Bidding), 20)
    env.reset()
    seen = env.step({f"player_{each}": {"coins": [each + 2], "share": [each / 2]} for each in range(2)})[0]
    assert [(coins, *share) for coins, share in seen.values()] == [(3, 0.5), (2, 0)]
    (env := AECEnv(Taking)).reset()
    env.step(3)
    assert env.observe("player_1") in env.observation_space("player_1")
    assert env.observe("player_1")["observation"]["left"] == 6
