"""Snake, Tetris and Minesweeper, against plain versions."""

import numpy as np
import pytest
from helpers import HEADERS, assert_uniform, drawn, slow
from plain import minesweeper, snake, tetris

from vecsim import Simulator


def simulator(game, games, device, **keywords):
    return Simulator(game, games, device=device, array="numpy", **keywords)


def reached(sim, game):
    return (sim.final_boards if sim.terminated[game] else sim.boards)[game]


def cell_of(board, value):
    return next((tuple(cell) for cell in np.argwhere(board == value).tolist()), None)


@pytest.mark.parametrize("shape", [(12, 12), (2, 2), (3, 5), slow((24, 23))], ids=str)
@pytest.mark.unoptimised
def test_snake_agrees_with_plain_rules(device, shape):
    sim = simulator("snake", 6, device, options={"height": shape[0], "width": shape[1]})
    bodies, rng, longest = [None] * 6, np.random.default_rng(0), 0
    for _ in range(500):
        fruits, actions = [cell_of(board, 1) for board in sim.boards], []
        for game, fruit in enumerate(fruits):
            body = bodies[game] = bodies[game] or [cell_of(sim.boards[game], 2)]
            safe = snake.safe(body, shape)
            assert sim.boards[game].tolist() == snake.board(body, fruit, shape)
            assert sim.legal[game].tolist() == (safe if any(safe) else [True] * 4)
            distances = [np.abs(np.subtract(snake.target(body, a), fruit)).sum() for a in range(4)]
            actions.append(
                np.argmin(distances + rng.random(4) * 3 - np.multiply(safe, 99 * (rng.random() > 0.01)))
            )
        sim.step(actions)
        for game, (body, fruit, action) in enumerate(zip(bodies, fruits, actions, strict=True)):
            lives = snake.safe(body, shape)[action]
            grown = snake.move(body, fruit, action) if lives else body
            assert sim.rewards[game] == len(grown) - len(body)
            assert sim.terminated[game] == (not lives or len(grown) == shape[0] * shape[1])
            fruit = cell_of(reached(sim, game), 1) if sim.rewards[game] else fruit
            assert reached(sim, game).tolist() == snake.board(grown, fruit, shape)
            bodies[game], longest = None if sim.terminated[game] else grown, max(longest, len(grown))
    assert longest >= min(10, shape[0] * shape[1])
    assert sim.history.totals.count > 0


@pytest.mark.slow
def test_random_snake_has_the_reference_figures(device):
    """Few games play many episodes each, since those that the end cuts off are long ones."""
    sim = Simulator("snake", 64, device=device)
    sim.run(500_000)
    result = sim.history.totals
    assert result.count > 20_000
    assert result.mean == pytest.approx(
        6.173, abs=4 * np.hypot(0.008, (result.variance / result.count) ** 0.5)
    )
    assert result.turns / result.count == pytest.approx(1541, abs=4 * np.hypot(3, 3 * 2.5**0.5))
    assert result.illegal == 0 < result.truncated


@pytest.mark.unoptimised
def test_a_snake_fills_the_board(device):
    tour = drawn("> > > v\n^ v < <\n^ > > v\n^ < < <", {"^": 0, ">": 1, "v": 2, "<": 3})
    sim = simulator("snake", 1, device, options={"width": 4, "height": 4})
    while not sim.terminated[0]:
        sim.step([tour[cell_of(sim.boards[0], 2)]])
    full = 4 + tour
    full[cell_of(sim.final_boards[0], 2)] = 2
    assert sim.final_boards[0].tolist() == full.tolist()
    assert (sim.final_scores[0], sim.rewards[0], sim.history.totals.illegal) == (15, 1, 0)


@pytest.mark.unoptimised
def test_heads_and_fruit_are_uniform(device):
    sim = simulator("snake", 40_000, device, options={"height": 3, "width": 5})
    heads, fruits = ((sim.boards == value).reshape(-1, 15).argmax(axis=1) for value in (2, 1))
    assert_uniform(np.bincount(15 * heads + fruits, minlength=225).reshape(15, 15)[~np.eye(15, dtype=bool)])
    sim.step(sim.random_actions())
    fed = sim.boards[sim.rewards == 1].reshape(-1, 15)
    assert_uniform(np.bincount((fed[fed <= 1].reshape(-1, 13)).argmax(axis=1)))


@pytest.mark.parametrize(("height", "width"), [(20, 10), slow(10, 10), (4, 4), (28, 16), slow(9, 5)])
@pytest.mark.unoptimised
def test_tetris_agrees_with_plain_rules(device, height, width):
    sim = simulator("tetris", 4, device, options={"height": height, "width": width})
    stacks, rng, lines = [[] for _ in range(4)], np.random.default_rng(0), 0

    def worth(rows, piece, action):
        after = np.array(tetris.drop(rows, piece, action, width)[0]).reshape(-1, width)
        holes = (np.maximum.accumulate(after[::-1]) - after[::-1]).sum()
        return rng.random() - 3 * holes - len(after)

    for _ in range(150):
        pieces, actions = sim.boards[:, :2].max(axis=(1, 2)) - 2, sim.random_actions().tolist()
        for game, (rows, piece) in enumerate(zip(stacks, pieces, strict=True)):
            assert sim.boards[game].tolist() == tetris.board(rows, piece, height, width)
            assert sim.legal[game].tolist() == tetris.legal(piece, width)
        # One game plays well enough to clear lines.
        actions[0] = max(np.flatnonzero(sim.legal[0]), key=lambda a: worth(stacks[0], pieces[0], a))
        sim.step(actions)
        for game in range(4):
            rows, cleared = tetris.drop(stacks[game], pieces[game], actions[game], width)
            assert (sim.rewards[game], sim.terminated[game]) == (cleared, len(rows) > height)
            assert reached(sim, game)[2:].tolist() == tetris.board(rows, 0, height, width)[2:]
            stacks[game], lines = [] if sim.terminated[game] else rows, lines + cleared
    assert lines > 10
    assert sim.history.totals.count > 3


@pytest.mark.parametrize(
    ("before", "lines", "after"),
    [
        (
            """. # # . .
               # # # # .
               # # # # .
               # # # # .
               # # # # .""",
            4,
            ". # # . .",
        ),
        (
            """# # # # .
               # . # # .
               # # # # .
               . # # # .""",
            2,
            """# . # # #
               . # # # #""",
        ),
        (
            """# # # # .
               # # # # .
               # # . # #
               # . # # #
               . # # # #""",
            2,  # the piece sticks out by two, but the stack fits after clearing
            """. . . . #
               . . . . #
               # # . # #
               # . # # #
               . # # # #""",
        ),
    ],
    ids=["four", "apart", "saved"],
)
@pytest.mark.unoptimised
def test_an_upright_i_clears_lines(device, tmp_path, before, lines, after):
    before, after = (drawn(picture, {".": 0, "#": 1}) for picture in (before, after))
    columns = ", ".join(str(int("".join(map(str, column)), 2)) for column in before.T)
    (tmp_path / "set_up.h").write_text(
        '#define Game Tetris\n#include "games/tetris.h"\n#undef Game\n'
        "struct Game : Tetris { static State reset(Random&) { return {{"
        + columns
        + "}, Tetrominoes::I}; } };"
    )
    sim = simulator(tmp_path / "set_up.h", 1, device, options={"width": 5, "height": 5})
    sim.step([5 + 4])
    assert (sim.rewards[0], sim.terminated[0]) == (lines, False)
    assert sim.boards[0, 2:].tolist() == [[0] * 5] * (5 - len(after)) + after.tolist()


def test_pieces_are_uniform_and_independent(device):
    sim = simulator("tetris", 20_000, device)
    first = sim.boards[:, :2].max(axis=(1, 2)) - 2
    sim.step(sim.random_actions())
    second = sim.boards[:, :2].max(axis=(1, 2)) - 2
    sim.reset()
    next_episode = sim.boards[:, :2].max(axis=(1, 2)) - 2
    for other in (second, next_episode, np.roll(first, 1)):
        assert_uniform(np.bincount(7 * first + other, minlength=49))


@pytest.mark.parametrize(
    ("height", "width", "count"), [(9, 9, 10), slow(16, 16, 40), (16, 30, 99), (2, 3, 5)]
)
@pytest.mark.unoptimised
def test_minesweeper_agrees_with_plain_rules(device, height, width, count):
    options, shape = {"height": height, "width": width, "mines": count}, (height, width)
    sim, bare = (
        simulator(game, 3, device, options=options) for game in ("minesweeper", HEADERS / "bare_mines.h")
    )
    opened, rng, wins = [set(), set(), set()], np.random.default_rng(0), 0
    for _ in range(250):
        actions = sim.random_actions().tolist()
        actions[0] = rng.choice(np.flatnonzero(sim.legal[0] & (bare.boards[0].ravel() == 0)))  # it cheats
        actions[1] = rng.integers(height * width)  # and this one ignores the mask
        sim.step(actions)
        bare.step(actions)
        for game, action in enumerate(actions):
            mines, cell = set(map(tuple, np.argwhere(reached(bare, game)).tolist())), divmod(action, width)
            now = (
                opened[game] if cell in opened[game] else minesweeper.click(opened[game], mines, cell, shape)
            )
            won = len(now - mines) == height * width - count
            assert len(mines) == count
            assert opened[game] or cell not in mines
            assert reached(sim, game).tolist() == minesweeper.board(now, mines, shape)
            assert (sim.rewards[game], sim.terminated[game]) == (
                len(now - opened[game] - mines),
                won or cell in mines,
            )
            assert sim.legal[game].tolist() == (sim.boards[game].ravel() == -1).tolist()
            opened[game], wins = set() if sim.terminated[game] else now, wins + won
    assert wins > 0


@pytest.mark.parametrize("click", [0, 4, 8])
@pytest.mark.unoptimised
def test_every_set_of_mines_is_equally_likely(device, click):
    sim = simulator(
        HEADERS / "bare_mines.h",
        10_000,
        device,
        options={"height": 3, "width": 3, "mines": 3},
        autoreset="disabled",
    )
    sim.step([click] * 10_000)
    assert not sim.boards.reshape(-1, 9)[:, click].any()
    counts = np.unique(sim.boards, axis=0, return_counts=True)[1]
    assert len(counts) == 56  # 3 of 8
    assert_uniform(counts)


@pytest.mark.parametrize("game", [HEADERS / "bare_mines.h", "snake"], ids=["mines", "fruit"])
@pytest.mark.unoptimised
def test_chance_differs_between_games_and_episodes(device, game):
    sim, seen = simulator(game, 30, device, autoreset="disabled"), []
    for _ in range(3):
        sim.step([1] * 30)
        seen.append(sim.boards.copy())
        sim.reset()
    assert len(np.unique(np.concatenate(seen), axis=0)) >= 88
