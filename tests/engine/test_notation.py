"""Actions as text. The games' own tests compare their notations with oracles."""

import numpy as np
import pytest
from helpers import DUEL, GAMES, PYTHON_GAMES
from numpy.testing import assert_array_equal

from vecsim import Simulator
from vecsim.engine.positions import coordinates

chess = pytest.mark.xdist_group("chess")


def test_a_game_with_no_notation_has_names_or_numbers(device):
    named, numbered = (Simulator(game, 2, device=device) for game in ("snake", DUEL))
    for sim, names in ((named, ["up", "right", "down", "left"]), (numbered, ["0", "1", "2"])):
        actions = sim.random_actions().tolist()
        assert sim.to_text(actions) == [names[action] for action in actions]
        assert sim.from_text([f" {names[action].upper()}\n" for action in actions]).tolist() == actions


def test_a_header_is_scanned_once_and_not_for_each_text(monkeypatch):
    sim = Simulator("snake", 1, device="cpu")
    assert sim.to_text([1]) == ["right"]
    monkeypatch.setitem(vars(sim.header), "code", None)
    assert sim.to_text([2]) == ["down"]


@chess
@pytest.mark.unoptimised
def test_a_finished_game_has_no_text(device):
    sim = Simulator("chess", 2, device=device, autoreset="disabled")
    sim.step([0, 2426])  # the first is illegal, and loses
    assert sim.from_text(["anything", "e7e5"]).tolist() == [0, 2426]
    assert sim.to_text([9999, 2426]) == ["", "e7e5"]


@chess
@pytest.mark.parametrize(
    ("call", "given", "kind", "message"),
    [
        ("to_text", [2426, 0], ValueError, "action 0 is not legal in game 1"),
        ("to_text", [2426 + 4672, 2426], ValueError, "not legal in game 0"),
        ("to_text", [2426 - 4672, 2426], ValueError, "not legal in game 0"),
        ("to_text", [2426], ValueError, "actions must have shape"),
        ("to_text", np.ones(2), TypeError, "must be integers"),
        (
            "from_text",
            ["e2e4", "e2e5"],
            ValueError,
            "'e2e5' is not a legal move in game 1; choose from a2a3 ",
        ),
        ("from_text", "e4", TypeError, "a str for each of the 2 games"),
        ("from_text", ["e2e4", 5], TypeError, "a str for each of the 2 games"),
    ],
)
def test_a_mistake_is_named(call, given, kind, message):
    with pytest.raises(kind, match=message):
        getattr(Simulator("chess", 2, device="cpu"), call)(given)


def test_only_a_discrete_action_has_a_text():
    with pytest.raises(ValueError, match="only a Discrete action"):
        Simulator("pendulum", 1, device="cpu").to_text([0])


@pytest.mark.parametrize(
    "game",
    [
        pytest.param(game, marks=[pytest.mark.xdist_group(game), pytest.mark.slow])
        for game in GAMES + PYTHON_GAMES
        if game not in ("pendulum", "mountain_car_continuous")
    ],
)
def test_every_built_in_game_has_a_notation_that_reads_back(game):
    sim, twin = (Simulator(game, 8, device="cpu") for _ in range(2))
    for _ in range(30):
        texts = sim.to_text(actions := sim.random_actions())
        assert not any(map(str.isdigit, texts))
        twin.step(twin.from_text([text.upper() for text in texts]))
        sim.step(actions)
        assert_array_equal(sim.boards, twin.boards)


@pytest.mark.parametrize(
    ("game", "texts"),
    [
        pytest.param(game, texts, marks=pytest.mark.xdist_group(game))
        for game, texts in {
            "go": {0: "a9", 8: "j9", 40: "e5", 79: "h1", 81: "pass"},
            "othello": {19: "d3", 37: "f5"},
            "connect_four": {0: "a", 6: "g"},
            "tetris": {2: "c0"},
            "sokoban": {0: "up", 1: "right", 2: "down", 3: "left"},
            "cartpole": {0: "left", 1: "right"},
            "kuhn_poker": {0: "check", 1: "bet"},
        }.items()
    ],
)
def test_moves_have_their_usual_names_and_numbers_still_read(game, texts):
    sim = Simulator(game, len(texts), device="cpu")
    assert sim.to_text([*texts]) == [*texts.values()]
    assert sim.from_text([*texts.values()]).tolist() == [*texts]
    assert sim.from_text([f" {action}" for action in texts]).tolist() == [*texts]
    with pytest.raises(ValueError, match="is not a legal move"):
        sim.from_text(["i5"] * len(texts))


def test_wide_boards_and_turned_pieces_have_names():
    assert coordinates.names("cells", (2, 28), 56)[25:29] == ["z1", "aa1", "ab1", "a2"]
    assert coordinates.names("points", (19, 19), 362)[18::342] == ["t19", "t1"]
    assert coordinates.names("columns", (9, 2), 4) == ["a0", "b0", "a1", "b1"]
    assert coordinates.names("cells", (3, 3), 5) == coordinates.names("cells", (3, 3), 11) == []


@pytest.mark.xdist_group("spread")
def test_players_who_move_at_once_share_a_text():
    sim = Simulator("spread", 2, device="cpu")
    actions = [[1, 2, 0], [4, 3, 3]]
    assert sim.to_text(actions) == ["left, right, rest", "up, down, down"]
    assert sim.from_text(["Left,right , rest", "up down 3"]).tolist() == actions
    with pytest.raises(ValueError, match="game 1 needs a move for each of 3 players"):
        sim.from_text(["up, up, up", "up, up"])
    with pytest.raises(ValueError, match="'wait' is not a legal move for player 2 in game 0"):
        sim.from_text(["up, up, wait", "up, up, up"])


CROWDED = [
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "r3k3/8/8/8/8/8/1p6/R3K3 b Qq - 0 1",
    "6k1/7p/8/4B3/8/8/8/1N2B1K1 w - - 0 1",
    "6k1/7p/8/2pP4/8/Q1Q5/8/Q5K1 w - c6 0 1",
]


@chess
def test_chess_reads_every_move_as_python_chess_writes_it():
    library, random = pytest.importorskip("chess"), np.random.default_rng(0)
    cases = []
    for board in map(library.Board, CROWDED):
        for _ in range(6):
            if not board.is_game_over():
                moves = list(board.legal_moves)
                cases += [(board.fen(), move.uci(), board.san(move), board.lan(move)) for move in moves]
                board.push(moves[random.integers(len(moves))])
    fens, ucis, *spellings = zip(*cases, strict=True)
    assert {"O-O", "O-O-O", "B1c3", "Qa3b2", "dxc6", "bxa1=N"} <= set(spellings[0])
    sim = Simulator("chess", len(fens), device="cpu")
    sim.set_positions({"fen": fens})
    for texts in spellings:
        assert sim.to_text(sim.from_text(texts)) == list(ucis)


@chess
def test_chess_reads_what_people_type():
    sim = Simulator("chess", 1, device="cpu")
    sim.set_positions({"fen": ["4k3/6P1/8/3pP3/2n5/1P1B4/8/RN2K1NR w KQ d6"]})
    typed = {"bxc4": "b3c4", "Bxc4": "d3c4", "be4": "d3e4", "nf3": "g1f3", "NF3!?": "g1f3", "g1-f3": "g1f3"}
    typed |= {"♘f3": "g1f3", "exd6 e.p.": "e5d6", "g8Q+": "g7g8q", "12. e6": "e5e6", "B1C3": "b1c3"}
    assert {text: sim.to_text(sim.from_text([text]))[0] for text in typed} == typed
    for text in ("d6", "c4", "0-0", "Nf4", "e6=Q", "2426", ""):
        with pytest.raises(ValueError, match="is not a legal move"):
            sim.from_text([text])
    with pytest.raises(ValueError, match="'g8' could be several moves in game 0; choose from g7g8r "):
        sim.from_text(["g8"])
