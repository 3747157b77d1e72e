"""Against python-chess, and the published perft counts."""

import collections
import functools

import numpy as np
import pytest
from helpers import assert_uniform, host, slow
from numpy.testing import assert_array_equal

from vecsim import Simulator

chess = pytest.importorskip("chess")
pytestmark = pytest.mark.xdist_group("chess")

PERFT = {
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1": (20, 400, 8902, 197281, 4865609),
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1": (
        48,
        2039,
        97862,
        4085603,
        193690690,
    ),
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1": (14, 191, 2812, 43238, 674624),
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": (6, 264, 9467, 422333, 15833292),
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": (44, 1486, 62379, 2103487, 89941194),
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": (
        46,
        2079,
        89890,
        3894594,
        164075551,
    ),
}
MOST_MOVES = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
ENDGAMES = [
    "k7/8/8/p1p1p1p1/P1P1P1P1/8/8/K7 w - - 0 1",  # only the kings can move
    "k7/8/1K6/8/8/8/8/7R b - - 90 70",
    "7k/8/5K2/8/8/8/6Q1/8 w - - 0 1",
    "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1",
    "4k3/1p1p1p1p/8/P1P1P1P1/p1p1p1p1/8/1P1P1P1P/4K3 w - - 0 1",
    "8/8/3k4/2b5/3B4/2K1n3/8/8 w - - 0 1",
    "n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - - 0 1",
]
LEAPS = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2)]


@functools.cache
def number(start, end, promotion, is_white):
    """From Pgx's description of its actions."""
    (rank, file), (to_rank, to_file) = (
        divmod(square ^ (0 if is_white else 56), 8) for square in (start, end)
    )
    files, ranks = to_file - file, to_rank - rank
    if promotion not in (None, chess.QUEEN):
        plane = 3 * [chess.ROOK, chess.BISHOP, chess.KNIGHT].index(promotion) + [0, 1, -1].index(files)
    elif (files, ranks) in LEAPS:
        plane = 65 + LEAPS.index((files, ranks))
    else:
        line = [files == 0, ranks == 0, files == ranks, files == -ranks].index(True)
        plane = 9 + 14 * line + [*range(-7, 0), *range(1, 8)].index(files or ranks)
    return (8 * file + rank) * 73 + plane


def moves_of(board):
    return {number(m.from_square, m.to_square, m.promotion, board.turn): m for m in board.legal_moves}


def cells_of(board, is_white):
    cells = np.zeros(64, np.int8)
    for square, piece in board.piece_map().items():
        cells[square ^ (56 if is_white else 0)] = piece.piece_type * (1 if piece.color == is_white else -1)
    return cells.reshape(8, 8)


def planes_of(board, is_white):
    cells, passed = cells_of(board, is_white), np.zeros(64, bool)
    if board.has_legal_en_passant():
        passed[board.ep_square ^ (56 if is_white else 0)] = True
    rights = (board.has_kingside_castling_rights, board.has_queenside_castling_rights)
    planes = [cells == sign * piece for sign in (1, -1) for piece in range(1, 7)]
    planes += [has(side) for side in (is_white, not is_white) for has in rights]
    planes += [passed.reshape(8, 8), not is_white, board.is_repetition(2), board.is_repetition(3)]
    planes += [board.halfmove_clock >> digit & 1 for digit in range(7)]
    return np.array(np.broadcast_arrays(*planes))


def ending_of(board, moves):
    if not moves:
        return "mate" if board.is_check() else "stalemate"
    if board.is_insufficient_material():
        return "material"
    return "clock" if board.halfmove_clock >= 100 else "repetition" if board.is_repetition(3) else None


def simulator_of(fens, device="cpu", **keywords):
    sim = Simulator("chess", len(fens), device=device, array="numpy", **keywords)
    sim.set_positions({"fen": fens})
    return sim


def played(fen, moves):
    sim = simulator_of([fen])
    for move in moves.split():
        assert not sim.terminated[0]
        sim.step(sim.from_text([move]))
    return sim


@pytest.mark.parametrize(("steps", "seed"), [(400, 0), *(slow(4000, seed) for seed in range(1, 5))])
def test_random_games_are_python_chesss(steps, seed, device):
    """A game that ends begins again from its own position. Half the games like to take a move back."""
    fens = [*PERFT, MOST_MOVES, *ENDGAMES] * 4 + [chess.STARTING_FEN] * 8
    sim, boards = simulator_of(fens, device, seed=seed), [chess.Board(fen) for fen in fens]
    moves, random, seen = [*map(moves_of, boards)], np.random.default_rng(seed), collections.Counter()
    for step in range(steps):
        assert [np.flatnonzero(mask).tolist() for mask in sim.legal] == [sorted(own) for own in moves]
        assert sim.players.tolist() == [int(not board.turn) for board in boards]
        actions = sim.random_actions().copy()
        for game, board in enumerate(boards):
            if game // 14 % 2 and len(board.move_stack) > 1 and random.random() < 0.4:
                back = number(
                    board.move_stack[-2].to_square, board.move_stack[-2].from_square, None, board.turn
                )
                actions[game] = back if back in moves[game] else actions[game]
        chosen = [own[action] for own, action in zip(moves, actions, strict=True)]
        if step % 8 == 0:
            assert_array_equal(sim.boards, [cells_of(board, board.turn) for board in boards])
            assert sim.positions()["fen"].tolist() == [board.fen() for board in boards]
            assert sim.to_text(actions) == [move.uci() for move in chosen]
            assert_array_equal(sim.from_text([move.uci() for move in chosen]), actions)
        sim.step(actions)

        for board, move in zip(boards, chosen, strict=True):
            seen.update({"castling": board.is_castling(move), "en passant": board.is_en_passant(move)})
            seen[move.promotion] += 1
            board.push(move)
        moves = [*map(moves_of, boards)]
        endings = [*map(ending_of, boards, moves)]
        assert sim.terminated.tolist() == [ending is not None for ending in endings]
        assert sim.rewards.tolist() == [ending == "mate" for ending in endings]
        assert not sim.truncated.any()
        seen.update(endings)
        if ended := np.flatnonzero(sim.terminated).tolist():
            sim.set_positions({"fen": [fens[game] for game in ended]}, ended)
        for game in ended:
            boards[game] = chess.Board(fens[game])
            moves[game] = moves_of(boards[game])
    kinds = ("mate", "stalemate", "material", "clock", "repetition", "castling", "en passant", 2, 3, 4, 5)
    assert all(seen[kind] for kind in kinds), seen


def perft(sims, count, counts):
    """The first `count` games of the first simulator are one level of the tree."""
    parent, *deeper = sims
    xp = parent.backend.xp
    legal = parent.legal[:count] & ~parent.terminated[:count, None]
    counts[-len(sims)] += int(xp.count_nonzero(legal))
    if not deeper:
        return
    (rows, actions), child = legal.nonzero(), deeper[0]
    for start in range(0, len(rows), child.num_games):
        places = xp.minimum(start + xp.arange(child.num_games), len(rows) - 1)
        child.copy_games(rows[places], source=parent)
        child.step(actions[places])
        perft(deeper, min(child.num_games, len(rows) - start), counts)


def test_perft(device):
    sizes = [1, 64, 2400, 2**17, 2**18][: 3 if device == "cpu" else 5]
    sims = [Simulator("chess", size, device=device) for size in sizes]
    for fen, expected in PERFT.items():
        sims[0].set_positions({"fen": [fen]})
        perft(sims, 1, counts := [0] * len(sims))
        assert counts == list(expected[: len(sims)])


def test_the_actions_are_numbered_as_published():
    fens = [chess.STARTING_FEN] * 2 + [ENDGAMES[3]] * 2 + [list(PERFT)[4]] * 3
    moves = ["e2e4", "g1f3", "e1g1", "e1c1", "d7c8q", "d7c8n", "d7c8r"]
    assert simulator_of(fens).from_text(moves).tolist() == [2426, 3572, 2367, 2364, 2247, 2198, 2192]


def test_just_the_legal_actions_are_played(device):
    for fen in (list(PERFT)[1], ENDGAMES[-1], MOST_MOVES):
        sim = simulator_of([fen] * 4672, device)
        legal = sim.legal[0].copy()
        sim.step(np.arange(4672))
        assert_array_equal(sim.rewards >= 0, legal)
    assert legal.sum() == 218


def test_random_play_is_uniform(device):
    sim = simulator_of([ENDGAMES[-1]] * 3000, device)
    assert_uniform(np.bincount(sim.random_actions(), minlength=4672)[sim.legal[0]])


@pytest.mark.unoptimised
def test_the_planes_hold_what_the_rules_depend_on(device):
    fens = ENDGAMES * 3
    sim = simulator_of(fens, device, observation="planes")
    boards = [chess.Board(fen) for fen in fens]
    for _ in range(40):
        assert_array_equal(sim.boards, [planes_of(board, board.turn) for board in boards])
        assert_array_equal(host(sim.observe(1)), [planes_of(board, False) for board in boards])
        actions = sim.random_actions()
        for board, action in zip(boards, actions, strict=True):
            board.push(moves_of(board)[action])
        sim.step(actions)
        for game in np.flatnonzero(sim.terminated):
            assert_array_equal(sim.final_boards[game], planes_of(boards[game], boards[game].turn))
            boards[game] = chess.Board()


SHUFFLE, ROOKS = "g1f3 g8f6 f3g1 f6g8 ", "a1b1 a8b8 b1a1 b8a8 "


@pytest.mark.parametrize(
    ("fen", "moves", "reward"),
    [
        (chess.STARTING_FEN, SHUFFLE * 2, 0),
        (chess.STARTING_FEN, "e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2, 0),  # no pawn could take en passant
        ("4k1n1/8/8/8/3p4/8/4P3/4K1N1 w", "e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2 + "g8f6", 0),  # one could
        ("3k2n1/8/8/8/3p4/8/4P3/3RK1N1 w", "e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2, 0),  # but for a pin
        (ENDGAMES[3], ROOKS * 2 + "a1b1 a8b8", 0),  # the first position had more rights
        ("k7/8/1K6/8/8/8/8/7R w - - 99 70", "h1h8", 1),
        ("k7/8/1K6/8/8/8/8/7R w - - 99 70", "h1h7", 0),
    ],
)
def test_the_game_ends_on_just_that_move(fen, moves, reward):
    sim = played(fen, moves)
    assert (sim.terminated[0], sim.rewards[0]) == (True, reward)


AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        (AFTER_E4.replace("- 0 1", "-"), AFTER_E4),
        (AFTER_E4.replace("- 0 1", "e3 0 0"), AFTER_E4),
        (f"\ufeff  {AFTER_E4.replace(' ', '  ')}\t\r\n", AFTER_E4),
        (AFTER_E4.replace(" ", "\xa0").replace("KQkq", "kqKQ"), AFTER_E4),
        ("8/8/8/KPp4r/8/8/8/7k w - c6 0 2", "8/8/8/KPp4r/8/8/8/7k w - - 0 2"),
        ("8/8/8/KPp5/8/8/8/7k w - c6 0 2", "8/8/8/KPp5/8/8/8/7k w - c6 0 2"),
        ("k7/8/8/8/8/8/8/1R5K", "k7/8/8/8/8/8/8/1R5K w - - 0 1"),
        ("k7/8/8/8/8/8/8/1R5K b - - 99 999999999", "k7/8/8/8/8/8/8/1R5K b - - 99 999999999"),
    ],
)
def test_a_fen_is_taken_as_people_paste_it(pasted, meant):
    assert simulator_of([pasted]).positions()["fen"].tolist() == [meant]


def test_epd_is_read_as_python_chess_reads_it(device):
    start = AFTER_E4.removesuffix(" 0 1")
    lines = [
        f'{start} bm e5 c5; id "open.1";',
        f"{start} hmvc 7; fmvn 31;",
        rf'{start} c0 "a \"quoted; hmvc 9;\" text \\"; hmvc 3; hmvcx 5; c1 "{"é" * 150}"; noop;',
        f'{start} id "no last semicolon"; fmvn 12\r\n',
    ]
    wanted = [chess.Board.from_epd(line)[0].fen() for line in lines]
    assert simulator_of(lines, device).positions()["fen"].tolist() == wanted
    perft_suite = [f"{AFTER_E4} ;D1 20 ;D2 600", f"{AFTER_E4};D1 20", f"{start};"]
    assert simulator_of(perft_suite, device).positions()["fen"].tolist() == [AFTER_E4] * 3


@pytest.mark.parametrize(
    ("fen", "reason"),
    [
        (" ", "empty"),
        ("k7/8/8/8/8/8/1R5K w", "eight ranks"),
        ("k7/8/8/8/8/8/8/1R6K w", "eight ranks"),
        ("k8/8/8/8/8/8/8/1R5K w", "eight ranks"),
        ("k7/8/8/8/8/8/8/1X5K w", "eight ranks"),
        ("k7/8/8/8/8/8/8/1R5K white", "w or b"),
        ("k7/8/8/8/8/8/8/1R5K w A", "some of KQkq"),
        ("k7/8/8/8/8/8/8/1R5K w - e", "must be a square"),
        ("k7/8/8/8/8/8/8/1R5K w - - -1", "whole numbers"),
        ("k7/8/8/8/8/8/8/1R5K w - - 0 9999999999", "whole numbers"),
        ("k7/8/8/8/8/8/8/1R5K w - - 0 1 moves", "six fields"),
        ("k7/8/8/8/8/8/8/1R5K w - - bm Rb2", "ends with a semicolon"),
        ("k7/8/8/8/8/8/8/1R5K w - - hmvc x;", "whole numbers"),
        ("k7/8/8/8/8/8/8/1R5K w - - fmvn;", "whole numbers"),
        ('k7/8/8/8/8/8/8/1R5K w - - id "a;', "not closed"),
        ("k7/8/8/8/8/8/8/1R5K w - - hmvc 100;", "clock"),
        ("8/8/8/8/8/8/8/1R5K w", "one king"),
        ("k7/8/8/8/8/8/8/1R3K1K w", "one king"),
        ("k7/8/8/8/8/P7/PPPPPPPP/7K w", "eight pawns"),
        ("k7/8/8/8/8/8/PPPPPPPP/QQ5K w", "missing pawns"),
        ("k6P/8/8/8/8/8/8/7K w", "first or the last rank"),
        ("k7/8/8/8/8/8/8/p6K w", "first or the last rank"),
        ("k7/8/8/8/8/8/8/1R2K3 w Q", "right to castle"),
        ("3k3r/8/8/8/8/8/8/4K3 w k", "right to castle"),
        ("k7/8/8/8/8/8/8/R6K w", "not to move is in check"),
        ("kK6/8/8/8/8/8/8/7R w", "not to move is in check"),
        ("k7/2N5/1N6/8/8/8/8/7K b", "all those checks"),
        ("k7/8/8/3P4/8/8/8/7K w - e6", "just have passed"),
        (AFTER_E4.replace("b KQkq -", "w KQkq e3"), "just have passed"),
        ("k6R/8/1K6/8/8/8/8/8 b", "it is mate"),
        ("k7/2Q5/1K6/8/8/8/8/8 b", "stalemate"),
        ("k7/8/8/8/8/8/8/1N5K w", "material"),
        ("k7/8/8/8/8/8/8/1R5K w - - 65536 1", "clock"),
    ],
)
def test_an_impossible_fen_is_refused_with_the_reason(fen, reason):
    with pytest.raises(ValueError, match=f"for row 1 is impossible: .*{reason}"):
        simulator_of([chess.STARTING_FEN, fen])
