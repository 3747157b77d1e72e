"""`vecsim play`, through a pipe. Simulators and python-chess say what it should show."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import FORAGE, HEADERS, LANDER, VECSIM, needs_posix, slow

import vecsim
from vecsim import Policy, Search, Simulator
from vecsim.envs import Env, VectorEnv

pytestmark = pytest.mark.unoptimised
chess_builds = pytest.mark.xdist_group("chess")

EASY = "play tic_tac_toe --opponent random --seed 4"
CHESS = "play chess --opponent random --seed 0"
SOURCE = f"import runpy\nclass Mine(runpy.run_path({__file__!r})['Secrets']):\n    "


class Secrets(vecsim.Game):
    """Three players each hold a number. `again` keeps the turn, and `quit` and `boom` are moves too."""

    players, hidden = 3, True
    action_names = ("stay", "again", "quit", "boom")

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 999, (1,), np.int32), Discrete(4)
        self.held, self.player, self.moves = np.array([111, 222, 333], np.int32), 0, 0

    def reset(self, random):
        self.moves = 0

    def mover(self):
        return self.player

    def legal(self):
        return True, True, self.player == 0, self.player == 0

    def step(self, action, random):
        if action == 3:
            raise KeyError("boom")
        self.moves += 1
        self.player = self.player if action == 1 else (self.player + 1) % 3
        return np.array([1, 2, 3]), self.moves == 8

    def observe(self, player):
        return (self.held[player],)

    def render(self, player):
        return f"player {player} holds {self.held[player]}"


@pytest.fixture
def played(capsys, monkeypatch):
    """What `vecsim.play` prints and returns."""

    def run(lines, *arguments, **keywords):
        rest = iter([*lines, "/quit"])
        monkeypatch.setattr("builtins.input", lambda _: next(rest))
        score = vecsim.play(*arguments, **keywords)
        return capsys.readouterr().out, score

    return run


def boards(shown):
    return re.findall(r"\n\n(.*?)(?:your move|you win|you lose|a draw)", shown, re.DOTALL)


def replies(shown):
    return re.findall(r"(?m)^(.*) plays (.*)$", shown)


def test_it_names_the_moves_that_a_compiled_opponent_would_make(printed):
    sim = Simulator("tic_tac_toe", 1, seed=4, device="cpu", opponent="random", seat=1, autoreset="disabled")
    typed, taken = [], [int(sim.boards[0].argmin())]
    while not sim.terminated[0]:
        typed += sim.to_text(action := sim.legal.argmax(axis=1))
        sim.step(action)
        taken += [cell for cell in np.flatnonzero(sim.boards[0] < 0) if cell not in taken]
    shown = printed(f"{EASY} --seat 1", "\n".join(typed))
    assert replies(shown) == [("X", f"{'abc'[cell % 3]}{cell // 3 + 1}") for cell in taken]
    assert shown.endswith(("a draw\n", "you win\n", "you lose\n")[sim.scores[0]])


def test_it_names_every_move_of_many_players_and_of_extra_turns(played):
    script = iter([1, 1, 0, 0, 0, 1])
    shown, score = played(["stay", "again", "stay"], Secrets, lambda boards, legal: [next(script)])
    expected = [(1, "again"), (1, "again"), (1, "stay"), (2, "stay"), (1, "stay")]
    assert replies(shown) == [(f"player {player}", text) for player, text in expected]
    assert shown.endswith("the players' scores 8; 16; 24\nscore 8\ngame over\n")
    assert score == 8


def test_a_list_seats_each_opponent_as_a_simulator_would(played, printed):
    asked = []

    def named(name):
        return lambda boards, legal, players: asked.append((name, players.item())) or [0]

    a, b = named("a"), named("b")
    for opponents, seat in (([a, b], 1), ([b, None, a], None), ([b, a, a], 1)):
        played(["stay"], Secrets, opponents, seat=seat)
        assert asked == [("b", 0), ("a", 2), ("b", 0)]
        asked.clear()
    with pytest.raises(ValueError, match="only your seat may be None"):
        played([], Secrets, [a, None, b], seat=0)
    with pytest.raises(SystemExit, match="needs 2 entries"):
        printed(f"{EASY} --opponent random --opponent random")


def test_a_function_is_told_whose_move_it_chooses(played):
    asked = []

    def opponent(boards, legal, players, begun):
        asked.append((boards.item(), players.item(), begun.item(), legal.sum()))
        return [0]

    assert played([], Secrets, opponent, seat=2)[1] is None
    assert asked == [(111, 0, True, 4), (222, 1, False, 2)]


def test_a_card_that_is_laid_face_down_is_not_named(played):
    class Sealed(vecsim.Game):
        """Player 0 lays a card face up and two face down, of which the last is forced."""

        players, hidden, action_names = 2, True, ("ace", "king", "queen")
        observation_space, action_space = Discrete(4), Discrete(3)

        def reset(self, random):
            self.hand, self.shown = np.ones(3, bool), 3

        def mover(self):
            return int(not self.hand.any())

        def legal(self):
            return self.hand | (not self.hand.any())

        def step(self, action, random):
            is_over, self.shown = not self.hand.any(), action if self.hand.all() else self.shown
            self.hand[action] = False
            return 0, is_over

        def observe(self, player):
            return self.shown

    shown, _ = played([], Sealed, lambda boards, legal: legal.argmax(axis=1), seat=1)
    assert re.findall("player 0 plays (.*)", shown) == ["ace", "in secret", "in secret"]


def test_it_names_the_moves_that_are_made_at_once(printed):
    shown = printed(f"play {FORAGE} --seat 1 --seed 1 --save a.json", "0\n")
    first, _, last = Simulator(FORAGE, 1, seed=1, device="cpu").random_actions()[0].tolist()
    assert replies(shown) == [("player 0", str(first)), ("player 2", str(last))]
    assert boards(printed(f"play {FORAGE} --from a.json")) == boards(shown)[1:]


@pytest.mark.parametrize(
    ("render", "seen"),
    [
        ("pass", "player 1 holds 222"),
        ("def render(self, who): return f'{who} has {self.held[who]}'", "1 has 222"),
        ("def render(self): return str(self.held)", "222"),
        ("def render(self, mode='all'): return str(self.held)", "222"),
        (
            "def __str__(self): return str(self.held)\n    render = lambda self: np.zeros((1, 1, 3), 'u1')",
            "222",
        ),
    ],
)
def test_a_hidden_game_shows_no_other_players_number_even_at_the_end(render, seen, printed):
    Path("mine.py").write_text(f"import numpy as np\n{SOURCE}{render}\n")
    Path("stay.py").write_text("def choose(board, legal, weights, random):\n    return 0\n")
    shown = printed("play mine.py --opponent stay.py --seat 1", "help\nhint\n" + "stay\n" * 3)
    assert shown.endswith("game over\n")
    assert shown.count(f"\n{seen}\n") == 4
    assert "111" not in shown
    assert "333" not in shown


@pytest.mark.slow
def test_random_players_stand_in_for_a_search_that_would_peek(played):
    class Unstated(Secrets):
        hidden = None

        def reset(self, random):
            self.held[2] = random.integers(2)

        def step(self, action, random):
            self.player = (self.player + 1) % 3
            return np.array([self.held[2] == action, 0, 0]), self.player == 0

    with pytest.warns(UserWarning, match="move at random, since mcts would peek"):
        shown, _ = played(["hint", "stay"], Unstated)
    assert "mcts would peek" in shown
    assert shown.endswith("game over\n")


def test_watch_and_the_environments_render_for_a_player(printed):
    Path("mine.py").write_text(f"{SOURCE}pass\n")
    Path("stay.py").write_text("def choose(board, legal, weights, random):\n    return 0\n")
    assert re.findall(r"holds (\d)", printed("watch mine.py --policy stay.py")) == list("123123123")
    env = Env(Secrets, opponent=lambda boards, legal: [0], seat=2, render_mode="ansi", device="cpu")
    env.reset()
    assert env.render() == "player 2 holds 333\n"


@pytest.mark.slow
def test_each_player_who_moves_at_once_gets_a_picture_of_their_own():
    class Bids(vecsim.Game):
        players, simultaneous = 2, True
        observation_space, action_space = Discrete(2), Discrete(2)

        def reset(self, random):
            pass

        def step(self, actions, random):
            return actions, True

        def observe(self, player):
            return player

        def render(self, player):
            return np.full((1, 1, 3), player, np.uint8)

    envs = VectorEnv(Bids, 2, render_mode="rgb_array", device="cpu")
    envs.reset()
    assert [frame[0, 0, 0] for frame in envs.render()] == [0, 1, 0, 1]


def test_undo_and_hint_leave_the_future_as_it_was(printed):
    plain = boards(printed(EASY, "b2\na1\n"))
    shown = printed(EASY, "undo\nhint\nc3\nUndo\nb2\nhint\nhelp\na1\nundo\nundo\nb2\na1\n")
    assert "no move to take back" in shown
    assert "c3 is taken back" in shown
    assert boards(shown)[2:] == [*plain, plain[1], *plain]


def test_a_hint_finds_the_win_and_a_finished_game_can_be_taken_back(printed):
    shown = printed(f"{EASY} --moves 'a1 a2 b1 b2'", "hint\nc3\nundo\nc1\nundo\nc1\nsave won.json\n")
    assert "try c1\n" in shown
    assert shown.count("you win") == 2
    assert json.loads(Path("won.json").read_text())["moves"] == ["a1", "a2", "b1", "b2", "c1"]


def test_an_opponent_keeps_its_memory_and_undo_takes_that_back_too(played):
    Path("count.h").write_text(
        '#include "games/kit/policy.h"\n'
        "struct Policy : PolicyDefaults {\n"
        "  struct Memory { u32 moves; };\n"
        "  static u32 choose(const Position&, Random&, float*, Memory& own) { return 8 - 2 * own.moves++; }\n"
        "};\n"
    )
    shown, _ = played(["a1", "b1", "undo", "a2", "b1"], "tic_tac_toe", "count.h")
    assert [text for _, text in replies(shown)] == ["c3", "a3", "a3", "b2"]


def test_a_search_is_an_opponent(played):
    lone = Simulator("tic_tac_toe", 1, device="cpu")
    search = Search(lone, lambda boards, legal: (np.zeros((1, 9)), np.zeros(1)), simulations=64, noise=0)
    shown, score = played(["c3"], "tic_tac_toe", search, moves="a2 a1 c2 b1")
    assert (replies(shown), score) == ([("O", "c1")], -1)


@pytest.mark.parametrize("action", [4, 99])
def test_an_opponents_illegal_move_loses(action, played):
    shown, score = played(["b2"], "tic_tac_toe", lambda boards, legal: [action], save="a.json")
    assert (replies(shown), score) == ([("O", f"the illegal action {action}")], 1)
    assert played([], "tic_tac_toe", "random", start="a.json")[1] == 1


def test_the_limit_counts_the_persons_turns_and_endless_replies_are_cut_off(played):
    shown, score = played(["stay"] * 3, Secrets, lambda boards, legal: [0], max_turns=2)
    assert (len(replies(shown)), score) == (4, 6)
    shown, _ = played(["0"], HEADERS / "extra_turns.h", lambda boards, legal: [1], options={"length": 2000})
    assert len(replies(shown)) == 1000


def test_nothing_that_is_typed_loses_the_game(printed):
    Path("notes.txt").write_text("mine")
    slips = [
        "",
        "hlep",
        "undo 2",
        "quit now",
        "b2",
        "z9",
        "99",
        "-1",
        "9" * 5000,
        "\x00",
        "\ud800",
        "/",
        "save",
    ]
    slips += [
        "save .",
        "save no/where.json",
        "save notes.txt",
        "save a.pgn",
        "save \x00",
        "save " + "x" * 999,
    ]
    shown = printed(EASY, "\n".join(["b2", *slips, "a1", ""]))
    assert boards(shown) == boards(printed(EASY, "b2\na1\n"))
    assert "notes.txt exists" in shown
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_an_error_in_the_rules_takes_the_move_back_and_a_move_goes_before_a_command(played):
    shown, score = played(["boom", "quit", "q", "s"], Secrets, lambda boards, legal: [0])
    assert "that move is taken back, because of an error\nKeyError: " in shown
    assert score == 8


@pytest.mark.parametrize("ending", [EOFError, KeyboardInterrupt])
def test_an_unfinished_game_is_kept(ending, printed, monkeypatch, capsys):
    whole = boards(printed(EASY, "b2\na1\n"))
    lines = ["b2"]

    def type_and_leave(_):
        if lines:
            return lines.pop()
        raise ending

    with monkeypatch.context() as patch:
        patch.setattr("builtins.input", type_and_leave)
        with pytest.raises(ending) if ending is KeyboardInterrupt else patch.context():
            vecsim.play("tic_tac_toe", "random", seed=4)
    kept = capsys.readouterr().err.partition("--from ")[2].strip()
    assert boards(printed(f"play tic_tac_toe --opponent random --from '{kept}'", "a1\n")) == whole[1:]


@pytest.mark.parametrize(
    ("game", "flags", "moves"),
    [
        ("tic_tac_toe --opponent random", "--seat 1", ["b2", "c3"]),
        ("connect_four --opponent random", "-o width=5 --max-turns 2", ["e", "a"]),
        (str(LANDER), "-p gravity=0.1", ["0.1 -0.3", "1 1"]),
        slow("backgammon --opponent random", "", ["24/18 18/15", "undo"]),
        slow("sokoban", "--max-turns 200", ["up\n" * 150 + "up", "down"]),
    ],
)
def test_a_saved_game_goes_on_as_if_it_had_not_stopped(game, flags, moves, printed):
    whole = printed(f"play {game} {flags} --seed 1", "\n".join(moves))
    printed(f"play {game} {flags} --seed 1", f"{moves[0]}\nsave 'my game'\n")
    resumed = printed(f"play {game} --from 'my game' --save 'my game'", moves[1])
    assert whole.endswith(resumed.partition("\n\n")[2])
    assert whole.endswith(printed(f"play {game} --from 'my game'").partition("\n\n")[2])


@pytest.mark.parametrize(
    "start",
    [
        "b2 a1, C1",
        "1. b2 a1 2.c1 *",
        "b2A1c1",
        "O.X/.X./...",
        "   a b c\r\n 1 o . x\r\n 2 . x .\r\n 3 . . .\r\n",
        '{"boards": [[1, 0, -1], [0, -1, 0], [0, 0, 0]]}',
        '{"boards": [[[1, 0, -1], [0, -1, 0], [0, 0, 0]]], "players": [1]}',
    ],
)
def test_it_starts_from_a_text_or_a_file(start, played):
    starts = [start]
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        Path(encoding).write_bytes(start.encode(encoding))
        starts.append(encoding)
    for each in starts:
        shown, _ = played([], "tic_tac_toe", "random", start=each)
        assert shown.startswith("You are O.")
        assert " 1 O . X\n 2 . X .\n 3 . . .\n" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("drawn", "seat", "side"),
    [("XX./O../...", None, "O"), ("X../OO./...", None, "X"), ("XX./O../...", 0, "X")],
)
def test_in_a_drawn_position_of_go_the_seat_or_else_the_stones_say_who_moves(drawn, seat, side, played):
    shown, _ = played([], "go", "random", start=drawn, seat=seat, options={"size": 3})
    assert shown.startswith(f"You are {side}.")
    assert f" 3 {' '.join(drawn[:3])}\n 2 {' '.join(drawn[4:7])}\n 1 . . .\n" in shown


@pytest.mark.slow
def test_sokoban_is_drawn_and_takes_first_letters(printed):
    Path("one.sok").write_text(level := "###\n#.#\n#$#\n#@#\n###\n")
    shown = printed("play sokoban -o levels=one.sok --save a.json", "U\n")
    assert level in shown
    assert shown.endswith("###\n#*#\n#@#\n# #\n###\nscore 10.900\ngame over\n")
    with pytest.raises(SystemExit, match=r"saved with the option levels=.*one\.sok"):
        printed("play sokoban --from a.json")


def test_it_starts_from_a_simulators_files(played):
    sim = Simulator("tic_tac_toe", 2, device="cpu")
    sim.step([5, 0])
    sim.save("sim.npz")
    np.savez("fields.npz", **sim.positions())
    for start in ("sim.npz", Path("fields.npz"), sim.positions()):
        assert " 1 . . .\n 2 . . X\n" in played([], "tic_tac_toe", "random", start=start)[0]


@pytest.mark.slow
def test_it_starts_from_a_snapshot_of_a_game_of_ones_own(played):
    sim = Simulator(Secrets, 1, device="cpu")
    sim.step([0])
    sim.save("sim.npz")
    assert played([], Secrets, start="sim.npz")[0].startswith("You are player 1.")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--moves 'b2 b2'", "move 2 of the list: 'b2' is not a legal move"),
        ("--moves 'a1 a2 b1 b2 c1 c2'", "over after 5 of the moves"),
        ("--from XXX/X../...", "impossible"),
        ("--from X../...", "3 rows of 3 cells"),
        ("--from '{\"boards\": 1,}'", "the JSON has a mistake"),
        ("--from missing.json", "No such file.*missing.json"),
        ("--from saved.json --seed 5", "saved with the seed 4"),
        ("--save saved.json", "saved.json exists"),
        ("--save new.pgn", "PGN is for chess"),
        ("--from newer.json", "format version 2"),
        ("--from older.json", "version 0 of the rules"),
        ("--from other.json", "one of go, not of tic_tac_toe"),
        ("--from damaged.json", "its 'moves' must be of the type list"),
        ("--seat 2", "seat must be"),
    ],
)
def test_a_wrong_start_is_named(flags, message, printed):
    printed(f"{EASY} --save saved.json", "b2\n")
    saved = json.loads(text := Path("saved.json").read_text())
    changes = {
        "newer": {"version": 2},
        "older": {"rules": 0},
        "other": {"game": "go"},
        "damaged": {"moves": 1},
    }
    for name, change in changes.items():
        Path(f"{name}.json").write_text(json.dumps(saved | change))
    with pytest.raises(SystemExit, match=message):
        printed(f"{EASY} {flags}")
    assert Path("saved.json").read_text() == text


@chess_builds
def test_chess_goes_to_pgn_and_back(printed):
    pgn = pytest.importorskip("chess.pgn")
    fen = "r3k3/8/8/8/8/8/1p6/4K2R b Kq - 3 20"
    shown = printed(f"{CHESS} --from '{fen}' --save a.pgn", "O-O-O\nb1\nb1=N\n")
    assert "'b1' could be several moves; choose from b2b1r b2b1b b2b1n b2b1q" in shown
    with Path("a.pgn").open() as file:
        game = pgn.read_game(file)
    first, second = (text for _, text in replies(shown))
    assert [move.uci() for move in game.mainline_moves()] == ["e8c8", first, "b2b1n", second]
    assert [game.headers[name] for name in ("FEN", "Black", "Result")] == [fen, "you", "*"]
    assert boards(printed(f"{CHESS} --from a.pgn", "save\n")) == boards(shown)[-1:]


@chess_builds
def test_anothers_pgn_is_read_but_never_replaced(printed):
    pytest.importorskip("chess")
    text = '\ufeff[White "Ada"]\n\n1. f3 {weak} e5 (1... d5) 2. g4 $4 *\n\n[White "Bob"]\n\n1. e4 *\n'
    Path("Games.PGN").write_text(text, encoding="utf-8", newline="\r\n")
    shown = printed(f"{CHESS} --from Games.PGN", "Qh4#\nsave Games.PGN\nsave won.pgn\n")
    assert "you win\nGames.PGN exists" in shown
    assert Path("won.pgn").read_text().endswith("1. f3 e5 2. g4 Qh4# 0-1\n\n")
    Path("bad.pgn").write_text("1. e4 e5 2. Ke3 *")
    with pytest.raises(SystemExit, match=r"the PGN has a mistake.*Ke3"):
        printed(f"{CHESS} --from bad.pgn")


def test_an_agent_with_weights_plays(played):
    opponent = Policy(HEADERS / "favourite.h", parameters=[8])
    assert replies(played(["a1"], "tic_tac_toe", opponent)[0]) == [("O", "c3")]


@needs_posix
@pytest.mark.slow
def test_in_a_terminal_a_slip_after_the_end_does_not_leave(tmp_path):
    ours, theirs = os.openpty()
    command = [*VECSIM, *EASY.split(), "--moves", "a1 a2 b1 b2"]
    os.write(ours, b"\xff\nc1\nsvae a.json\nsave a.json\n\n")
    subprocess.run(command, stdin=theirs, stdout=subprocess.DEVNULL, check=True, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert json.loads((tmp_path / "a.json").read_text())["moves"][-1] == "c1"
