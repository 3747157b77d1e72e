"""The built-in games' positions, planes and symmetries. They share their builds."""

import functools
import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import CATCH, HEADERS, ROOT, assert_go_on_alike, assert_same, drawn, everything, slow
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator
from vecsim.compiler import headers
from vecsim.engine.positions import symmetries

pytestmark = pytest.mark.unoptimised

OPTIONS = {
    "tic_tac_toe": {},
    "connect_four": {"width": 5, "height": 4},
    "othello": {},
    "hex": {"width": 7, "height": 5},
    "go": {"size": 3, "komi": 0.5},
    "2048": {},
    "snake": {"width": 4, "height": 3},
    "tetris": {"width": 4, "height": 8},
}
FOR_TWO = list(OPTIONS)[:5]
SYMBOLS = {".": 0, "X": 1, "O": -1} | {str(digit): digit for digit in range(10)}
KO = ". O X / O X . / . . ."  # O may just have taken a stone in the corner


def simulator(game, count, device, **keywords):
    keywords = {"options": OPTIONS[game], "observation": "planes", "autoreset": "disabled"} | keywords
    return Simulator(game, count, device=device, array="numpy", **keywords)


def board(rows):
    return drawn(rows.replace(" / ", "\n"), SYMBOLS)


def going_on(game, device):
    """Games of all lengths."""
    sim, rng = simulator(game, 400, device), np.random.default_rng(0)
    for _ in range(70):
        sim.run(1)
        sim.reset(mask=sim.terminated | (rng.random(400) < 0.01))
    return sim


only_to_read = functools.cache(going_on)


def shown(sim):
    return {name: getattr(sim, name) for name in ("boards", "legal", "players")}


@pytest.mark.parametrize("game", [*list(OPTIONS)[::2], *map(slow, list(OPTIONS)[1::2])])
def test_a_position_is_all_that_the_rules_need(game, device):
    sim, other = going_on(game, device), going_on(game, device)
    other.run(5)
    other.set_positions(fields := sim.positions())
    assert_same(other.positions() | {"shown": other.boards}, fields | {"shown": sim.boards})
    assert not np.any([other.scores, other.turns, other.terminated])
    alike = np.ones(400, bool)
    for _ in range(70 if game in FOR_TWO else 1):
        for name, values in shown(sim).items():
            assert_array_equal(shown(other)[name][alike], values[alike], name)
        for each in (other, sim):
            each.step(sim.random_actions())
        if game == "go":  # only the original knows the boards before the position
            alike &= ~sim.terminated | (sim.scores != 0)
        assert_array_equal(other.rewards[alike], sim.rewards[alike])
    if game == "snake":  # a tail is not marked, and has to be found
        assert_array_equal(other.boards[sim.rewards == 0], sim.boards[sim.rewards == 0])


@pytest.mark.parametrize("game", FOR_TWO)
def test_the_board_alone_will_do(game, device, xp):
    sim, other = only_to_read(game, device), simulator(game, 400, device)
    boards = sim.positions()["boards"]
    other.set_positions({"boards": xp.asarray(boards)})
    assert_array_equal(other.positions()["boards"], boards)
    guessed = {"othello": np.count_nonzero(boards, axis=(1, 2)) % 2, "go": boards.sum(axis=(1, 2)) < 0}
    assert_array_equal(other.players, guessed.get(game, sim.players))


def test_fields_are_the_games_own_board_in_any_form_of_observation(device):
    plain = Simulator("2048", 9, device=device, array="numpy")
    sim = simulator("2048", 9, device)
    assert_same(sim.positions(), {"boards": plain.boards, "players": plain.players})
    sim.positions()["boards"][...] = 0
    assert sim.positions()["boards"].any()


def test_tic_tac_toe_takes_exactly_the_positions_of_real_games(device):
    """There are 5,478, of which 958 are over. A sample of the other boards is refused one by one."""
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    found, latest = set(), {(0,) * 9}
    while latest:
        found |= latest
        after = {
            tuple(-1 if cell == move else -cells[cell] for cell in range(9))
            for cells in latest
            for move in range(9)
            if not cells[move]
        }
        latest = {b for b in after if 0 in b and all(sum(b[cell] for cell in line) != -3 for line in lines)}
    assert len(found) == 5478 - 958
    sim = simulator("tic_tac_toe", len(found), device)
    sim.set_positions({"boards": np.reshape(list(found), (-1, 3, 3))})
    for cells in sorted(set(itertools.product((-1, 0, 1), repeat=9)) - found)[::53]:
        with pytest.raises(ValueError, match="impossible"):
            sim.set_positions({"boards": np.reshape(cells, (1, 3, 3))}, 0)


def on_othello(rows):
    return np.pad(board(rows), ((3, 3), (3, 1)))


def in_tetris(top, floor):
    return np.vstack([board(top), np.zeros((6, 4), int), board(floor)])


EMPTY, SQUARE = ". . . . / . . . .", "2 2 . . / 2 2 . ."
IMPOSSIBLE = {
    "tic_tac_toe": [
        (board("2 . . / . . . / . . ."), {}, "from -1 to 1, not 2"),
        (board("X . . / . . . / . . ."), {}, "as many as the other"),
        (board("O . . / . . . / . . ."), {"players": 0}, "player 1 is to move"),
        (board("O . . / . . . / . . ."), {"players": 2}, "from 0 to 1, not 2"),
        (board("O O O / X X . / . . ."), {}, "already won"),
        (board("O X O / O X X / X O O"), {}, "full"),
    ],
    "connect_four": [
        (np.pad(board("O / ."), ((2, 0), (0, 4))), {}, "floats"),
        (np.pad(board("O O"), ((3, 0), (0, 3))), {}, "as many as the other"),
        (np.pad(board("X X X . / O O O O"), ((2, 0), (0, 1))), {}, "already won"),
        (np.full((4, 5), 256), {}, "not 256"),
    ],
    "othello": [
        (on_othello("X O . . / O . . ."), {}, "centre is empty"),
        (on_othello("X O . X / O X . ."), {}, "not joined"),
        (on_othello("X X . . / X X . ."), {}, "over"),
    ],
    "hex": [
        (np.pad(board("O . / O X / O X / O X / O X"), ((0, 0), (0, 5))), {}, "already won"),
        (np.pad(board("X X X X X X X / O O O O O O O")[::-1], ((0, 3), (0, 0))), {}, "already won"),
    ],
    "go": [
        (board("X O . / O . . / . . ."), {}, "no liberty"),
        (board("O O X / X X . / . . ."), {}, "no liberty"),
        (board(KO), {"ko": 6}, "`ko` must be a point where"),
        (board(KO), {"ko": 1}, "`ko` must be a point where"),
        (board(KO), {"ko": 0, "passes": 1}, "`ko` must be a point where"),
        (board(". O . / O . . / . . ."), {"ko": 0}, "`ko` must be a point where"),
        (board(". O O / O X X / . . ."), {"ko": 0}, "`ko` must be a point where"),
        (board(KO), {"ko": 9}, "or -1"),
        (board(KO), {"passes": 2}, "0 or 1"),
        (board(KO), {"moves": 2}, "too low"),
        (board(KO), {"moves": 18}, "over"),
        (board(KO), {"moves": 8, "players": 1}, "even"),
    ],
    "2048": [
        (np.full((4, 4), 18), {}, "from 0 to 17"),
        (np.pad([[17, 17]], ((0, 3), (0, 2))), {}, "add up"),
        (np.arange(1, 17).reshape(4, 4), {}, "over"),
        (np.eye(4, dtype=int), {"players": 1}, "from 0 to 0"),
    ],
    "snake": [
        (board("2 . . . / . . . . / . . . ."), {}, "one fruit"),
        (board("2 3 . . / . . . . / . . . 1"), {}, "no cell is 3"),
        (board("2 7 . . / 4 . . . / . . . 1"), {}, "one chain"),
        (board(". . . 5 / 2 . . . / . . . 1"), {}, "one chain"),
        (board("2 . 5 6 / . . 4 7 / . . . 1"), {}, "one chain"),
    ],
    "tetris": [
        (in_tetris(EMPTY, EMPTY), {}, "one piece"),
        (in_tetris("3 3 . . / 3 3 . .", EMPTY), {}, "one piece"),
        (in_tetris(SQUARE, SQUARE), {}, "0 or 1"),
        (in_tetris(SQUARE, ". . . . / 1 1 1 1"), {}, "full"),
        (in_tetris(SQUARE, "1 . . . / . . . ."), {}, "floats"),
    ],
}


@pytest.mark.parametrize("game", IMPOSSIBLE)
def test_an_impossible_position_is_refused_with_its_row_and_changes_nothing(game, device):
    sim, twin = simulator(game, 70, device), simulator(game, 70, device)
    for each in (sim, twin):
        each.run(3)
    sound = simulator(game, 1, device).positions()
    for cells, others, reason in IMPOSSIBLE[game]:
        fields = {name: [sound[name][0], value] for name, value in ({"boards": cells} | others).items()}
        with pytest.raises(ValueError, match=reason) as refusal:
            sim.set_positions(fields, [3, 66])
        assert "for row 66 (row 1 of the fields)" in str(refusal.value)
    assert_same(sim.snapshot().arrays, twin.snapshot().arrays)
    assert_go_on_alike(sim, twin)


def test_mistakes_in_the_fields(device):
    sim, empty = simulator("tic_tac_toe", 2, device), np.zeros((2, 3, 3), int)
    for fields, error, message in [
        ({"players": [0, 0]}, ValueError, "needs the field 'boards'"),
        ({"boards": empty, "ko": [0, 0]}, ValueError, "no field 'ko'.*boards, players"),
        ({"boards": empty[0]}, ValueError, r"shape \(2, 3, 3\)"),
        ({"boards": empty + 0.5}, TypeError, "integers"),
        (empty, TypeError, "dict"),
    ]:
        with pytest.raises(error, match=message):
            sim.set_positions(fields)
    sim.set_positions({"boards": []}, [])


@pytest.mark.parametrize(("game", "reason"), [("minesweeper", "more than a player"), (CATCH, "declares no")])
def test_games_without_positions_say_why(game, reason):
    sim = Simulator(game, 1, device="cpu")
    for use in (sim.positions, lambda: sim.set_positions({})):
        with pytest.raises(ValueError, match=f"has no positions.*{reason}"):
            use()


def test_a_header_of_ones_own_with_a_text(device):
    sim = Simulator(HEADERS / "heaps.h", 3, device=device, array="numpy", opponent="random", seat=0)
    sim.set_positions({"heaps": ["1 0 1", "9 8 7"], "is_second": [True, False]}, [2, 0])
    sim.set_positions({"heaps": np.array(["0 4 0"])}, 1)
    assert sim.boards[:2].tolist() == [[9, 8, 7], [0, 4, 0]]
    assert sim.positions()["heaps"].tolist() in (["9 8 7", "0 4 0", last] for last in ("1 0 0", "0 0 1"))
    before = everything(sim)
    for heaps, error, message in [
        ("1 2", ValueError, "row 1 is impossible: a heap is one digit"),
        ("1 2 é", ValueError, "at most 5 bytes.*row 1"),
        ("0 0 0", ValueError, "game 1 has no legal action"),
        (123, TypeError, "a str for each game"),
    ]:
        with pytest.raises(error, match=message):
            sim.set_positions({"heaps": ["1 1 1", heaps, "1 1 1"]})
    assert_same(everything(sim), before)


def test_the_manuals_example_in_a_header(device, tmp_path):
    declared = (ROOT / "docs" / "cpp-positions.md").read_text().split("```cpp")[1].split("```")[0]
    (header := tmp_path / "catch.h").write_text(CATCH.read_text().replace("\n};\n", declared + "};\n"))
    sim = Simulator(header, 2, device=device, array="numpy")
    sim.set_positions({"ball_row": [8, 8], "ball_column": [2, 4]})
    assert sim.positions()["paddle"].tolist() == [2, 2]
    sim.step([1, 1])
    assert sim.rewards.tolist() == [1, -1]


def test_in_go_the_boards_since_a_position_count_and_none_before(device):
    """Plain Python keeps the boards. The twin is not set, so it still knows those before."""
    sim, twin = (simulator("go", 5000, device) for _ in range(2))
    for each in (sim, twin) * 9:
        each.run(1)
        each.reset(mask=each.terminated.copy())
    sim.set_positions(sim.positions())

    def stones():
        return [each.tobytes() for each in sim.positions()["boards"] * (1 - 2 * sim.players[:, None, None])]

    seen, is_over, repeated, forgotten = [[each] for each in stones()], np.zeros(5000, bool), set(), 0
    for _ in range(9):
        actions = sim.random_actions().copy()
        for each in (sim, twin):
            each.step(actions)
        for row, now in enumerate(stones()):
            if not is_over[row]:
                repeats = actions[row] != 9 and now in seen[row]
                assert (sim.terminated[row] and sim.rewards[row] == 0) == repeats
                repeated |= {seen[row].index(now)} if repeats else set()
                seen[row].append(now)
        is_over |= sim.terminated
        forgotten += np.count_nonzero(twin.terminated & ~is_over)
    assert repeated > {0}
    assert forgotten > 0


def neighbours(point, size=3):
    row, column = point
    near = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    return {each for each in near if min(each) >= 0 and max(each) < size}


def liberties(cells, point):
    group = {point}
    while (
        more := {near for each in group for near in neighbours(each) if cells[near] == cells[point]} - group
    ):
        group |= more
    return len({near for each in group for near in neighbours(each) if not cells[near]})


def test_gos_planes(device):
    sim, kos = simulator("go", 100, device, autoreset="same_step"), 0
    for _ in range(25):
        before, actions = sim.positions()["boards"], sim.random_actions().copy()
        sim.step(actions)
        for row, cells in enumerate(sim.positions()["boards"]):
            turns, action = sim.turns[row], actions[row]
            atari = np.reshape([cells[p] != 0 and liberties(cells, p) == 1 for p in np.ndindex(3, 3)], (3, 3))
            ko = (before[row] == -1) & (cells == 0) & (turns > 0)
            if ko.any():
                stone = divmod(action, 3)
                ko &= ko.sum() == 1 and all(before[row][near] == -1 for near in neighbours(stone))
            flags = [turns % 2, turns > 0 and action == 9, *(turns // 2 >> digit & 1 for digit in range(4))]
            wanted = [cells == 1, cells == -1, atari, ko, *(np.full((3, 3), flag) for flag in flags)]
            assert_array_equal(sim.boards[row], wanted)
            kos += ko.any()
    assert kos > 5


def test_gos_planes_tell_apart_what_its_board_does_not(device):
    """After a pass, to pass again wins for White, by the komi, and so loses for Black."""
    sim = simulator("go", 3, device)
    sim.set_positions(
        {"boards": [board("X . O / X . O / X . O")] * 3, "players": [0, 1, 1], "passes": [1, 1, 0]}
    )
    assert len({planes.tobytes() for planes in sim.boards}) == 3
    sim.step([9] * 3)
    assert sim.rewards.tolist() == [-1, 1, 0]


@pytest.mark.parametrize("game", [game for game in OPTIONS if game != "go"])
def test_the_other_games_planes(game, device):
    sim = only_to_read(game, device)
    cells = sim.positions()["boards"]
    values = (1, -1) if game in FOR_TWO else range(1, {"2048": 18, "snake": 8, "tetris": 9}[game])
    colour = [np.broadcast_to(sim.players[:, None, None], cells.shape)] * (game == "hex")
    assert_array_equal(sim.boards, np.stack([*(cells == value for value in values), *colour], axis=1))


def turned(arrays, cells):
    return arrays.reshape(*arrays.shape[:-2], -1)[..., cells].reshape(arrays.shape)


@pytest.mark.parametrize("game", [*FOR_TWO, "2048"])
def test_symmetries_commute_with_play(game, device):
    fields = only_to_read(game, device).positions()
    sim, other = simulator(game, 400, device), simulator(game, 400, device)
    for cells, actions in sim.symmetries[1:]:
        moved = fields | {"boards": turned(fields["boards"], cells)}
        if "ko" in fields:
            moved["ko"] = np.where(fields["ko"] < 0, -1, np.argsort(cells)[fields["ko"]])
        sim.set_positions(fields)
        other.set_positions(moved)
        for _ in range(12 if game in FOR_TWO else 1):
            assert_array_equal(other.boards, turned(sim.boards, cells))
            assert_array_equal(other.legal, sim.legal[:, actions])
            other.step(np.argsort(actions)[sim.random_actions()])
            sim.step(sim.random_actions())
            assert_array_equal([other.rewards, other.scores], [sim.rewards, sim.scores])
        differences = other.positions()["boards"] != turned(sim.positions()["boards"], cells)
        assert differences.sum(axis=(1, 2)).max() <= (0 if game in FOR_TWO else 2)  # the two new tiles


def test_sokobans_symmetries_commute_with_play(device):
    sim, other = (Simulator("sokoban", 50, device=device, array="numpy") for _ in range(2))
    assert len(sim.symmetries) == 8
    for cells, actions in sim.symmetries:
        sim.reset(seed=0)
        grid = turned(sim.boards, cells)
        _, row, column = np.nonzero(grid & 4)
        other.set_positions(sim.positions() | {"grid": grid, "row": row, "column": column})
        going = np.ones(50, bool)
        for _ in range(10):
            other.step(np.argsort(actions)[sim.random_actions()])
            sim.step(sim.random_actions())
            going &= ~sim.terminated
            assert_array_equal(other.boards[going], turned(sim.boards, cells)[going])


@pytest.mark.parametrize(
    ("game", "shape", "actions", "count"),
    [
        ("go", (19, 19), 362, 8),
        ("go", (2, 5), 11, 4),
        ("hex", (11, 11), 121, 2),
        ("connect_four", (4, 4), 4, 2),
        ("othello", (8, 8), 65, 8),
        ("minesweeper", (9, 9), 81, 8),
        ("minesweeper", (16, 30), 480, 4),
        ("snake", (12, 12), 4, 1),
        (CATCH, (10, 5), 3, 1),
    ],
)
def test_how_many_symmetries_there_are(game, shape, actions, count):
    found = symmetries.of(headers.find_game(game), shape, actions)
    assert len({each.cells.tobytes() for each in found}) == len(found) == count
    assert_array_equal(found[0].cells, np.arange(np.prod(shape)))
    assert_array_equal(found[0].actions, np.arange(actions))
    assert all(sorted(each.actions) == list(range(actions)) for each in found)


class Ring(vecsim.Game):
    def __init__(self, symmetries=(), action_kind="cells"):
        self.observation_space, self.action_space = Box(0, 1, (3,)), Discrete(2)
        self.symmetries, self.action_kind = symmetries, action_kind

    def reset(self, random):
        pass

    def step(self, action, random):
        return 0, False

    def observe(self):
        return 0, 0, 0


def test_a_game_in_python_may_give_permutations():
    found = Simulator(Ring([([1, 2, 0], [0, 1])]), 1, device="cpu").symmetries
    assert [each.cells.tolist() for each in found] == [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
    for arguments, message in [
        (["mirror"], "with the comma"),
        ([["rotate"]], "half_turn"),
        ([["mirror"]], "each of 3 cells"),
        ([["mirror"], "rows"], "directions"),
        ([[([0, 0, 1], [0, 1])]], "permutations"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            _ = Simulator(Ring(*arguments), 1, device="cpu").symmetries


def test_the_spare_bits_of_gos_state_are_zeros(device):
    """Or two snapshots of one run would differ. On 3x3 they follow the counters, in words 4 and 5."""
    sim = simulator("go", 70, device)
    sim.set_positions({name: field[:9] for name, field in sim.positions().items()}, range(9))
    for steps in (0, 30):
        sim.run(steps)
        words = sim.snapshot().arrays["slot_state"]
        assert not (words[:, 4] >> 22 | words[:, 5]).any()
