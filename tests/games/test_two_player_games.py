"""The board games, against OpenSpiel and known counts."""

import numpy as np
import pytest
from helpers import drawn, slow

from vecsim import Simulator

STONES = {".": 0, "X": 1, "O": -1}


def simulator(game, games, device, **keywords):
    return Simulator(game, games, device=device, array="numpy", **keywords)


def played(game, actions, device, **options):
    sim = simulator(game, 1, device, options=options, autoreset="disabled")
    for action in actions:
        assert not sim.terminated[0]
        assert sim.legal[0, action]
        sim.step([action])
    return sim


def assert_board(sim, picture):
    assert (sim.boards[0] * (-1 if sim.players[0] else 1)).tolist() == drawn(picture, STONES).tolist()


@pytest.mark.parametrize(
    ("game", "counts"),
    [
        ("tic_tac_toe", [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872]),
        ("connect_four", [7, 49, 343, 2401, 16807, 117649, 823536, 5673234]),
        ("othello", [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]),
        ("go", [82, 6643, 531522]),
    ],
)
def test_perft(device, game, counts):
    sequences = np.zeros((1, 0), np.int8)
    for count in counts:
        sim = simulator(game, len(sequences), device, history_rows=1)
        for actions in sequences.T:
            sim.step(actions)
        rows, actions = np.nonzero(sim.legal & ~sim.terminated[:, None])
        assert len(rows) == count
        sequences = np.column_stack([sequences[rows], actions.astype(np.int8)])


@pytest.mark.parametrize(
    ("game", "rates", "reference_games", "length", "spread"),
    [
        ("tic_tac_toe", (737 / 1260, 8 / 63, 121 / 420), np.inf, 3203 / 420, 1.3),
        ("connect_four", (0.5575, 0.0025, 0.4399), 200_000, 21.336, 7.37),
        ("othello", (0.4559, 0.0424, 0.5017), 40_000, 60.407, 1.34),
        ("hex", (0.5223, 0, 0.4777), 40_000, 107.44, 10.7),
        ("go", (0.3704, 0.0019, 0.6277), 50_000, 118.61, 31.8),
    ],
)
def test_random_play_has_the_reference_figures(device, game, rates, reference_games, length, spread):
    """Few games play many episodes each, since those that the end cuts off are long ones."""
    sim = Simulator(game, 128, device=device)
    sim.run(int(400 * length))
    totals = sim.history.totals
    reach = 4 * np.sqrt(1 / totals.count + 1 / reference_games)
    wins, losses = (totals.squares + totals.sum) // 2, (totals.squares - totals.sum) // 2
    for count, expected in zip((wins, totals.count - wins - losses, losses), rates, strict=True):
        assert count / totals.count == pytest.approx(expected, abs=reach * np.sqrt(expected * (1 - expected)))
    assert totals.turns / totals.count == pytest.approx(length, abs=reach * spread)
    assert totals.truncated == totals.illegal == 0


def stones_of(game, state, shape):
    """OpenSpiel's board, with +1 for player 0."""
    if game == "hex":
        signs = {"x": 1, "y": 1, "z": 1, "X": 1, "o": -1, "p": -1, "q": -1, "O": -1, ".": 0}
        return np.reshape([signs[cell] for cell in str(state).split()], shape)
    planes = np.reshape(state.observation_tensor(0), (-1, *shape))
    first, second = {"tic_tac_toe": (2, 1), "othello": (1, 2)}.get(game, (0, 1))
    return (planes[first] - planes[second])[:: -1 if game == "connect_four" else 1]


@pytest.mark.parametrize(
    ("game", "options", "theirs", "steps"),
    [
        ("tic_tac_toe", {}, {}, 100),
        ("connect_four", {}, {}, 200),
        ("connect_four", {"width": 4, "height": 5}, {"columns": 4, "rows": 5}, 100),
        ("connect_four", {"width": 16, "height": 16}, {"columns": 16, "rows": 16}, 150),
        ("othello", {}, {}, 300),
        ("hex", {}, {}, 300),
        slow("hex", {"size": 19}, {"board_size": 19}, 400),
        ("hex", {"width": 3, "height": 6}, {"num_cols": 3, "num_rows": 6}, 100),
        ("go", {}, {"board_size": 9, "komi": 7.5}, 1000),
        ("go", {"size": 3, "komi": 0}, {"board_size": 3, "komi": 0.0}, 500),
        slow("go", {"width": 5, "height": 5, "komi": -2}, {"board_size": 5, "komi": -2.0}, 500),
        ("go", {"size": 19, "komi": 6.5}, {"board_size": 19, "komi": 6.5}, 750),
    ],
    ids=lambda value: str(value).replace(" ", ""),
)
@pytest.mark.unoptimised
def test_whole_games_agree_with_openspiel(device, game, options, theirs, steps):
    rules = pytest.importorskip("pyspiel").load_game(game, theirs)
    games = 24 if rules.num_distinct_actions() < 200 else 8
    sim = simulator(game, games, device, options=options)
    states = [rules.new_initial_state() for _ in range(games)]
    assert sim.num_actions == rules.num_distinct_actions()
    for _ in range(steps):
        assert sim.legal.tolist() == [state.legal_actions_mask() for state in states]
        movers, actions = sim.players.tolist(), sim.random_actions().tolist()
        assert movers == [state.current_player() for state in states]
        assert np.array_equal(
            sim.boards[0] * (1 - 2 * movers[0]), stones_of(game, states[0], sim.boards.shape[1:])
        )
        sim.step(actions)
        for i, state in enumerate(states):
            state.apply_action(actions[i])
            assert (sim.terminated[i], sim.rewards[i]) == (state.is_terminal(), state.returns()[movers[i]])
            if state.is_terminal():
                assert sim.final_scores[i] == state.returns()[0]
                states[i] = rules.new_initial_state()
    assert sim.history.totals.count >= games


def go_position(picture, device):
    """Black to move. Each side puts down its stones, and passes if it has fewer."""
    board = drawn(picture, STONES)
    black, white = (np.flatnonzero(board == stone).tolist() for stone in (1, -1))
    padded = [[*stones, *[board.size] * (len(black + white) - 2 * len(stones))] for stones in (black, white)]
    moves = [move for pair in zip(*padded, strict=True) for move in pair]
    sim = played("go", moves, device, height=len(board), width=len(board[0]))
    assert_board(sim, picture)
    return sim


KO = """. X O . .
        X O . O .
        . X O . .
        X . . . ."""


@pytest.mark.unoptimised
def test_a_ko_is_banned_for_one_move(device):
    sim = go_position(KO, device)
    sim.step([7])
    assert_board(
        sim,
        """. X O . .
           X . X O .
           . X O . .
           X . . . .""",
    )
    assert not sim.legal[0, 6]
    sim.step([19])
    sim.step([17])
    assert sim.legal[0, 6]


@pytest.mark.unoptimised
def test_a_snapback_is_no_ko(device):
    sim = go_position(
        """O . X O .
           X X X O .
           O O O O .
           X . X . X""",
        device,
    )
    sim.step([1])
    assert sim.legal[0, 0]
    sim.step([0])
    assert_board(
        sim,
        """O . . O .
           . . . O .
           O O O O .
           X . X . X""",
    )


@pytest.mark.unoptimised
def test_suicide_is_illegal_unless_it_captures(device):
    sim = go_position(
        """. O . X O
           O O O O O
           X X X X X
           X X . . .""",
        device,
    )
    assert sim.legal[0, [0, 2]].tolist() == [False, False]  # alone, and with a friend
    sim = go_position(
        """. O O O O
           O O O O O
           X X X X X
           X X X X .""",
        device,
    )
    sim.step([0])
    assert sim.boards[0].tolist() == [[-1, 0, 0, 0, 0], [0] * 5, [-1] * 5, [-1] * 4 + [0]]


@pytest.mark.unoptimised
def test_sending_two_and_returning_one_repeats_the_board_and_draws(device):
    position = """. X . X .
                  O O X . .
                  . . . . .
                  . . . . O"""
    sim = go_position(position, device)
    for point in (0, 2):
        sim.step([point])
        assert not sim.terminated[0]
    assert sim.legal[0, 1]
    sim.step([1])
    assert_board(sim, position)
    assert (sim.terminated[0], sim.rewards[0]) == (True, 0)


@pytest.mark.parametrize(
    ("height", "width"),
    [(9, 9), *(pytest.param(*size, marks=pytest.mark.unoptimised) for size in [(2, 2), (2, 3), (3, 4)])],
)
def test_go_draws_exactly_when_a_stone_repeats_a_board(device, height, width):
    """Passes are rare here, which makes for long cycles. With a komi of 7.5, only they draw."""
    games, rng = 300 if height == 9 else 64, np.random.default_rng(0)
    sim = simulator("go", games, device, options={"height": height, "width": width})
    seen, draws = [set() for _ in range(games)], 0
    for _ in range(500):
        weights = rng.random(sim.legal.shape) * sim.legal
        weights[:, -1] *= 0.2
        actions, signs = weights.argmax(axis=1), 2 * sim.players - 1
        sim.step(actions)
        boards = np.where(sim.terminated[:, None, None], sim.final_boards, sim.boards) * signs[:, None, None]
        for game, board in enumerate(map(bytes, boards)):
            repeats = actions[game] < height * width and board in seen[game]
            assert repeats == (sim.terminated[game] and sim.rewards[game] == 0)
            seen[game].add(board)
            if sim.terminated[game]:
                seen[game], draws = set(), draws + repeats
    assert draws > 0


def dropping_order(board, last):
    """Columns that build the board with the players taking turns, and that end in `last`."""
    dead_ends = set()

    def search(heights):
        turn = sum(heights)
        if turn == board.size:
            return []
        for column, height in enumerate(heights):
            after = (*heights[:column], height + 1, *heights[column + 1 :])
            is_early = column == last and height == len(board) - 1 and turn < board.size - 1
            if height < len(board) and board[-1 - height, column] == 1 - 2 * (turn % 2) and not is_early:
                if after not in dead_ends and (rest := search(after)) is not None:
                    return [column, *rest]
                dead_ends.add(after)
        return None

    return search((0,) * board.shape[1])


@pytest.mark.parametrize(
    ("picture", "last", "reward"),
    [
        (
            """O X O O X O X
               X O X X X O O
               O X O O O X X
               X O O X X X O
               O X X X O O O
               O X O O X X X""",
            3,
            0,
        ),
        (
            """X X O X X O X
               O X O X O X O
               O O X O O O X
               X O O O X O O
               X X O X O X O
               X X O X X O X""",
            5,
            1,
        ),
    ],
    ids=["draw", "win"],
)
@pytest.mark.unoptimised
def test_connect_four_on_move_42(device, picture, last, reward):
    sim = played("connect_four", dropping_order(drawn(picture, STONES), last), device)
    assert_board(sim, picture)
    assert (sim.terminated[0], sim.turns[0], sim.rewards[0], sim.scores[0]) == (True, 42, reward, -reward)


@pytest.mark.unoptimised
def test_an_othello_wipe_out_ends_at_once(device):
    squares = ["d3", "c3", "b3", "d2", "e1", "d6", "d7", "e3", "f4"]
    sim = played("othello", [8 * (int(row) - 1) + "abcdefgh".index(file) for file, row in squares], device)
    assert_board(
        sim,
        """. . . . X . . .
           . . . X . . . .
           . X X X X . . .
           . . . X X X . .
           . . . X X . . .
           . . . X . . . .
           . . . X . . . .
           . . . . . . . .""",
    )
    assert (sim.terminated[0], sim.scores[0]) == (True, 1)
