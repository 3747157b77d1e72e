"""Against rules and a solver written on sets of cells, and the reader against files as people save them."""

import collections
import hashlib
import heapq
import itertools
import re

import numpy as np
import pytest
from helpers import needs_posix
from stepping import rows

from vecsim import Simulator
from vecsim.games.sokoban import Sokoban

CODES = {" ": 0, ".": 1, "$": 2, "*": 3, "@": 4, "+": 5, "#": 8}
WIDTH = 10
STEPS = (-WIDTH, 1, WIDTH, -1)


def sets_of(level):
    floor, goals, boxes = (
        frozenset(np.flatnonzero(cells).tolist()) for cells in (level != 8, level & 1, level & 2)
    )
    return floor, goals, boxes, int(np.flatnonzero(level & 4)[0])


def position(floor, goals, boxes, player):
    cells = [(c in goals) + 2 * (c in boxes) + 4 * (c == player) if c in floor else 8 for c in range(100)]
    row, column = divmod(player, WIDTH)
    grid = np.uint8(cells).reshape(-1, WIDTH)
    return {"grid": grid, "row": row, "column": column, "misplaced": len(boxes - goals)}


def moved(floor, boxes, player, action):
    ahead, beyond = player + STEPS[action], player + 2 * STEPS[action]
    if ahead in boxes:
        return (
            (boxes - {ahead} | {beyond}, ahead)
            if beyond in floor and beyond not in boxes
            else (boxes, player)
        )
    return boxes, (ahead if ahead in floor else player)


def solve(floor, goals, boxes, player):
    """A best-first search over pushes, which shuns the cells from which no box can reach a goal."""
    pushes, queue = dict.fromkeys(goals, 0), list(goals)
    for cell in queue:
        for step in STEPS:
            if cell + step not in pushes and {cell + step, cell + 2 * step} <= floor:
                pushes[cell + step] = pushes[cell] + 1
                queue.append(cell + step)
    heap, seen = [(0, (), player, boxes)], set()
    while heap:
        _, actions, player, boxes = heapq.heappop(heap)
        if boxes == goals:
            return actions
        paths, queue = {player: actions}, [player]
        for cell in queue:
            for action, step in enumerate(STEPS):
                if (to := cell + step) in floor and to not in boxes and to not in paths:
                    paths[to] = (*paths[cell], action)
                    queue.append(to)
        if (key := (boxes, min(paths))) in seen:
            continue
        seen.add(key)
        for box in boxes:
            for action, step in enumerate(STEPS):
                if box - step in paths and box + step in pushes and box + step not in boxes:
                    after, path = boxes - {box} | {box + step}, (*paths[box - step], action)
                    guess = sum(pushes[cell] for cell in after) + 3 * len(after - goals)
                    heapq.heappush(heap, (len(path) + 6 * guess, path, box, after))
    return None


def test_every_default_level_is_solved_in_time():
    random = np.random.default_rng(0)
    for level in Sokoban().levels:
        game, actions = Sokoban(level[None]), solve(*sets_of(level))
        game.reset(random)
        assert game.measures() == {"solved": 0}
        rewards, ends = zip(*(game.step(action, random) for action in actions), strict=True)
        assert ends.index(True) + 1 == len(actions) <= game.max_turns
        assert sum(rewards) == pytest.approx(10 + np.sum(level == 2) - 0.1 * len(actions))
        assert game.measures() == {"solved": 1}


def test_the_default_levels_differ_and_never_change():
    """Seeded results depend on them."""
    Sokoban().levels[:] = 0
    levels = Sokoban().levels
    assert len(np.unique(levels, axis=0)) == 512
    assert collections.Counter(np.sum(levels == 2, axis=(1, 2))) == dict.fromkeys((1, 2, 3, 4), 128)
    assert hashlib.sha256(levels).hexdigest()[:16] == "3df0fb64e5132b3d"


def test_every_action_along_some_solutions(step):
    game, cases = Sokoban(), []
    for level in game.levels[:32]:
        floor, goals, boxes, player = sets_of(level)
        for played in solve(floor, goals, boxes, player):
            for action in range(4):
                after, to = moved(floor, boxes, player, action)
                reward = -0.1 + len(after & goals) - len(boxes & goals) + 10 * (after == goals)
                board = position(floor, goals, after, to)["grid"]
                cases.append((position(floor, goals, boxes, player), action, board, reward, after == goals))
            boxes, player = moved(floor, boxes, player, played)
    positions, actions, boards, rewards, solved = zip(*cases, strict=True)
    assert set(np.round(rewards, 1)) == {-1.1, -0.1, 0.9, 10.9}

    found = step(game, rows(positions), np.array(actions))
    np.testing.assert_array_equal(found.after.boards, boards)
    np.testing.assert_allclose(found.rewards, rewards, rtol=1e-6)
    np.testing.assert_array_equal(found.terminated, solved)
    np.testing.assert_array_equal(found.solved, solved)


def test_levels_are_drawn_uniformly():
    game, random, counts = Sokoban(Sokoban().levels[:5]), np.random.default_rng(0), collections.Counter()
    for _ in range(1000):
        game.reset(random)
        counts[game.observe().tobytes()] += 1
    assert all(150 < counts[level.tobytes()] < 250 for level in game.levels)


RAGGED = "  ####\n###  #\n#+$ *#\n#  ###\n####\n"
SMALL = "#####\n#@$.#\n#####\n"
TEXT = f"{RAGGED}\n{SMALL}"
PADDED = ["######", "###  #", "#+$ *#", "#  ###", "######"], ["######", "#@$.##", *["######"] * 3]
TABLE = np.uint8([[[CODES[symbol] for symbol in row] for row in level] for level in PADDED])
SAVED = {
    "plain": TEXT.encode(),
    "no last newline": TEXT.rstrip().encode(),
    "boxoban": f"; 0\n{RAGGED}\n; 1\n{SMALL}\n".encode(),
    "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "dashes": TEXT.replace(" ", "-").encode(),
    "underscores": TEXT.replace(" ", "_").encode(),
    "trailing space": TEXT.replace("\n", " \t\n").encode(),
    "indented": re.sub("(?m)^", "    ", TEXT).encode(),
    "titles": f"My set\n------\nLevel #1\n{RAGGED}Title: Café\nAuthor: a@b.c\n#2\n{SMALL}'$5'\n".encode(
        "cp1252"
    ),
    "comments": f"#######\n# Set #\n#######\n\n### 1 ###\n{RAGGED}# next\n{SMALL[:-1]} ; easy\n".encode(),
    "run lengths": b"2-4#|3#2-#|#+$-*#|#2-3#|4#\n\n5#|#@$.#|\n5#\n",
    "runs of spaces": b"2 4#\n3#2 #\n#+$ *#\n#2 3#\n4#2 \n\n5#|#@$.#|5#\n",
    "one to a line": b"|2 4#|3#2 #|#+$-*#|#2 3#|4#\n5#|#@$.#|5#|\n",
    "letters": TEXT.translate(str.maketrans("@+$*", "pPbB")).encode(),
    "groups": b"2(-)2(2(#))|3#2(_)#|#Pb-B#|#2-3#|2(##)\n\n(5#|#)pb.#|5#\n",
    "rules": f"-----\n{RAGGED}- - -\n{SMALL}*****\n".encode(),
    "numbers": f"1. #1\n{RAGGED}#2b \n{SMALL}(#3)\n2020-01-01\n".encode(),
    "sok": (
        f"::::::::\n:: Wall: # @ # ::\n:: #?#\nCollection: #1 + #2\n\nFirst\n\n{RAGGED}\nAuthor: P. B.\n"
        f"Comment:\nIt began as\n{SMALL}#?#\nComment-End:\n\nSolution\n2(3(dr)R)*\n[]U[rr]d\n*\n"
        f"Comment:\nAvoid #@$# here\n\n{SMALL}Comment: easy\nComment-End:\nR\n"
    ).encode(),
    "banner": f"#########\n# by me@host.org #\n# Bob #\n#########\n\n{TEXT}".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_is_read_as_people_save_it(tmp_path, form):
    (file := tmp_path / "set.xsb").write_bytes(SAVED[form])
    game = Sokoban(str(file))
    np.testing.assert_array_equal(game.levels, TABLE, strict=True)
    assert game.observation_space.shape == (5, 6)


def test_a_folder_is_read_in_the_order_of_names(tmp_path):
    (tmp_path / "more").mkdir()
    others = {"README.txt": "Two levels.", "notes.md": SMALL, "._a.txt": "#?#"}
    for name, text in ({"more/b.XSB": SMALL, "a.txt": RAGGED} | others).items():
        (tmp_path / name).write_text(text)
    np.testing.assert_array_equal(Sokoban(tmp_path).levels, TABLE)


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ("#####\n# $.#\n#####", "line 6: the level has 0 players"),
        ("######\n#@$.@#\n######", "line 6: the level has 2 players"),
        ("######\n#@$$.#\n######", "line 6: the level needs as many boxes as goals, and has 2 and 1"),
        ("#####\n#@$.\n#####", "line 6: the level is not walled in"),
        ("#####\n#@$.#\n\n#####", "line 6: the level is not walled in"),
        ("#####\n#@$.#$.\n#####", "line 6: the level has a box or a goal outside its walls"),
        ("####\n#@*#\n####", "line 6: the level has no box to push"),
        ("#####\n#@X.#\n#####", "line 7: a row has 'X'"),
        ("\t#####\n\t#@$.#\n\t#####", "line 6: a row has '\\t'"),
        ("#####\n#@box.#\n#####", "line 7: a row has 'o'"),
        ("#########\n#pbbbx..#\n#########", "line 7: a row has 'x'"),
        ("XXXXX\nX@*.X\nXXXXX", "line 7: a row has 'X'"),
        ("WWWWW\nWpb.W\nWWWWW", "line 7: a row has 'W'"),
        ("*****\n*@$.*\n*****", "line 7: a row has no wall"),
        ("<L>#####</L>\n<L>#@$.#</L>\n<L>#####</L>", "line 7: a row has '<'"),
        ("Level two: 5#|#@$.#|5#", "line 6: a row has 'L'"),
        ("5#|#@$.#|2(#", "line 6: a '(' has no ')'"),
        ("5#|#@$.#|5#)", "line 6: a ')' has no '('"),
        ("5#|#@$.#|(5#2)", "line 6: the count 2 repeats nothing"),
        ("5#|#@$0-.#|5#", "line 6: the count 0 repeats nothing"),
        ("5#|#@$.#|5#\n5#|#-$.#|5#\n5#|#@$.#|5#", "line 7: the level has 0 players"),
        ("5#|#@$.#|5#\n---\n5#|#-$.#|5#", "line 8: the level has 0 players"),
        ("99(99(99(99(99(99#)))))", "line 6: the level is too large"),
        ("5#|#@$.#|5#|999999999999(#|)", "line 6: the level is too large"),
        pytest.param("9" * 5000 + "#", "line 6: the level is too large", id="5000 digits"),
        pytest.param("200#\n" * 200, "line 6: the level is too large", id="200 by 200"),
        ("5000#|#@$.#|5#", "line 8: the level is too large"),  # once the next is padded to its width
        pytest.param("9999#@\n" * 10**4, "line 12: the level is too large", id="100 MB"),
    ],
)
def test_a_bad_level_is_named_by_file_and_line(tmp_path, level, message):
    (file := tmp_path / "set.txt").write_text(f"{SMALL}\n; 1\n{level}\n\n{RAGGED}")
    with pytest.raises(ValueError, match=re.escape(f"{file}, {message}")):
        Sokoban(tmp_path)


def test_an_empty_row_inside_a_level_belongs_to_it(tmp_path):
    (file := tmp_path / "steam.sok").write_text(f" # #\n-\n * *\n{SMALL}")
    expected = np.full((1, 6, 5), 8)
    expected[0, 4, 1:4] = 4, 2, 1
    np.testing.assert_array_equal(Sokoban(file).levels, expected)


def encoded(level, random):
    """Writes a level in a random mix of all that the format allows."""
    spellings = {0: " -_", 1: ".", 2: "$b", 3: "*B", 4: "@p", 5: "+P", 8: "#"}
    text = ""
    for row in level:
        for cell, run in itertools.groupby(row.tolist()):
            count, symbol = len(list(run)), random.choice(list(spellings[cell]))
            forms = [symbol * count, f"{count}{symbol}", f"{count // 2}(2({symbol})){symbol * (count % 2)}"]
            text += forms[random.integers(1 + 2 * (count > 1))]
        text += random.choice(["|", "\n", "|\n"])
    return text


def test_any_encoding_gives_the_same_levels(tmp_path):
    levels, random = Sokoban().levels, np.random.default_rng(0)
    (file := tmp_path / "all.sok").write_text("\n\n".join(encoded(level, random) for level in levels))
    np.testing.assert_array_equal(Sokoban(file).levels, levels)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.txt", SMALL.encode("utf-16"), "b.txt is not UTF-8 text"),
        ("b.sok", b"Title: nothing", "b.sok holds no levels"),
    ],
)
def test_a_folder_passes_over_no_file_of_levels(tmp_path, name, content, message):
    (tmp_path / "a.txt").write_text(SMALL)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        Sokoban(tmp_path)


@needs_posix
def test_a_linked_folder_is_read_once(tmp_path):
    for name, text in (("top/b/a.txt", RAGGED), ("other/a.txt", SMALL)):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    for link, target in (("top/a", "top/b"), ("top/c", "other"), ("other/round", ".")):
        (tmp_path / link).symlink_to(tmp_path / target)
    np.testing.assert_array_equal(Sokoban(tmp_path / "top").levels, TABLE)
    (tmp_path / "top" / "gone.sok").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match=r"gone\.sok"):
        Sokoban(tmp_path / "top")


@pytest.mark.unoptimised
def test_a_long_level_can_be_solved_once_the_limit_is_raised(tmp_path):
    (file := tmp_path / "mine.sok").write_text("135#|#@-$129-.#|135#")
    sim = Simulator("sokoban", 1, device="cpu", options={"levels": file}, max_turns=2000)
    for _ in range(131):
        sim.step([1])
    assert (sim.terminated[0], sim.final_turns[0]) == (True, 131)


def test_a_path_without_levels_is_named(tmp_path):
    (file := tmp_path / "empty.txt").touch()
    for path in (file, tmp_path):
        with pytest.raises(ValueError, match=re.escape(f"{path} holds no levels")):
            Sokoban(path)
    with pytest.raises(FileNotFoundError, match="missing"):
        Sokoban(tmp_path / "missing")


def test_an_array_is_the_table():
    np.testing.assert_array_equal(Sokoban(TABLE.tolist()).levels, TABLE, strict=True)
    assert not np.shares_memory(Sokoban(TABLE).levels, TABLE)


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (TABLE[0], "must have shape (count, height, width)"),
        (TABLE[:0], "must have shape (count, height, width)"),
        (TABLE / 1, "an array of integers, not of float64"),
        (TABLE + np.int32(256), "levels[0, 0, 0] must be one of [0, 1, 2, 3, 4, 5, 8], not 264"),
        (np.where(TABLE == 4, 0, TABLE), "levels[1]: the level has 0 players"),
        (TABLE[:, :, 1:], "levels[0]: the level is not walled in"),
    ],
)
def test_a_bad_array_is_refused(levels, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        Sokoban(levels)
