import functools
import gc
import io
import runpy
import sys

import numpy as np
import pytest
from helpers import ROOT, host

from vecsim import Search, Simulator, stats

torch = pytest.importorskip("torch")
LINES = np.array([[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]])


@pytest.fixture
def alphazero(device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch, "compile", lambda network, **_: network)  # which takes half a minute

    def run(command):
        gc.collect()  # freeing an earlier run's graph during a capture would break that
        monkeypatch.setattr(sys, "argv", ["alphazero.py", *command.split(), "--device", device])
        return runpy.run_path(str(ROOT / "examples" / "alphazero.py"))

    return run


def lost_lines(example):
    """Of all the lines of tic-tac-toe that an opponent can choose, on either seat."""

    def after(board, cell):
        return tuple(-1 if place == cell else -mark for place, mark in enumerate(board))

    def is_lost(board):
        return (np.array(board)[LINES] == -1).all(1).any()

    @functools.cache
    def reachable(board):
        moves = [] if is_lost(board) else [cell for cell in range(9) if not board[cell]]
        return frozenset({board}.union(*(reachable(after(board, cell)) for cell in moves)) if moves else ())

    boards = sorted(reachable(empty := (0,) * 9))
    sim = Simulator("tic_tac_toe", len(boards), **example["setup"])
    sim.set_positions({"boards": np.reshape(boards, (-1, 3, 3))})
    actions = host(Search(sim, example["player"], simulations=32, noise=0).run().actions)
    choices = dict(zip(boards, actions, strict=True))

    def losses(board, is_ours):
        if board not in choices:
            return int(is_ours and is_lost(board))
        moves = [choices[board]] if is_ours else [cell for cell in range(9) if not board[cell]]
        return sum(losses(after(board, cell), not is_ours) for cell in moves)

    return losses(empty, True) + losses(empty, False)


@pytest.mark.slow
def test_it_learns_never_to_lose_at_tic_tac_toe(alphazero):
    assert lost_lines(alphazero("tic_tac_toe --steps 1 --episodes 0 --file other.pt")) > 0
    assert (
        lost_lines(alphazero("tic_tac_toe --steps 600 --games 256 --width 128 --blocks 2 --episodes 0")) == 0
    )


@pytest.mark.unoptimised
def test_it_learns_goes_on_rates_itself_and_plays(alphazero, monkeypatch, capsys):
    small = "tic_tac_toe --games 64 --width 32 --blocks 1 --simulations 9 --rate 0.01"
    first = alphazero(f"{small} --steps 100 --episodes 0")
    second = alphazero(f"{small} --steps 1 --episodes 200")
    assert all(map(torch.equal, second["earlier"].parameters(), first["player"].parameters()))
    assert second["standings"].score("search", "random") > 0.7
    alone = stats.evaluate("tic_tac_toe", second["likeliest"], 2000, opponent="random", **second["setup"])
    assert alone.mean > 0.45  # always the first free cell has 0.26

    monkeypatch.setattr(sys, "stdin", io.StringIO("no\n" + "".join(f"{cell}\n" for cell in range(9))))
    alphazero("tic_tac_toe --play")
    assert "you lose" in capsys.readouterr().out


@pytest.mark.unoptimised
@pytest.mark.parametrize("file", ["missing/a.pt", "."])
def test_it_refuses_before_training_a_file_that_it_cannot_save(alphazero, file, monkeypatch, capsys):
    monkeypatch.setattr(stats, "Live", lambda *_, **__: pytest.fail("it went on to train"))
    with pytest.raises(SystemExit):
        alphazero(f"tic_tac_toe --games 64 --width 32 --blocks 1 --simulations 9 --file {file}")
    assert "cannot save in" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.unoptimised
@pytest.mark.parametrize("game", ["go --network conv", str(ROOT / "examples" / "connect_four.py")])
def test_it_trains_on_other_kinds_of_game(alphazero, game):
    example = alphazero(f"{game} --games 8 --width 8 --blocks 1 --simulations 2 --steps 50 --episodes 0")
    assert all(weights.isfinite().all() for weights in example["player"].parameters())
    assert not any(map(torch.equal, example["earlier"].parameters(), example["player"].parameters()))


@pytest.mark.slow
@pytest.mark.unoptimised
def test_it_takes_a_games_options_and_parameters(alphazero):
    small = "--games 8 --width 8 --blocks 1 --simulations 2 --steps 5 --episodes 4"
    assert alphazero(f"hex -o size=3 {small}")["sim"].num_actions == 9
    with pytest.raises(SystemExit, match="has no parameter 'komi'"):
        alphazero(f"hex -o size=3 -p komi=1 {small}")
