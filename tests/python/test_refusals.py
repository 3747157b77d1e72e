"""What cannot be translated is refused with its file, line and caret, and with what to write instead."""

import runpy
import textwrap

import pytest

from vecsim.translator.errors import TranslationError
from vecsim.translator.interfaces.games import translate

GAME = """
import copy, math, time
import random as dice
import numpy as np
from gymnasium.spaces import Box, Discrete
import vecsim

LOG, TABLE = [], np.arange(4)

class Pile(list):
    pass

def leaves(count):
    if count:
        yield from leaves(count - 1)
    yield 1

class Wrong(vecsim.Game):
    def __init__(self):
        self.action_space, self.observation_space = Discrete(4), Box(0, 9, (1,))
        self.grid, self.hand, self.count = np.zeros((3, 4), int), [1, 2], 0
        self.rng = np.random.default_rng()

    def reset(self, random):
        self.grid[0, 0] = self.count = 1

    def observe(self):
        return [self.count]

    def step(self, action, random):
        grid, row, half = self.grid, self.grid[0], action / 2
BODY
        return 0, False
"""

# The caret must stand under what is between « and ».
MISTAKES = {
    "«np.random.zipf(3)»": "methods of RandomState are: binomial",
    "«random.randint»(0, 3)": "Generator are: binomial, choice",
    "«random.shuffle((1, 2))»": "make it a list or an array",
    "«time.time()»": "count the steps",
    "«LOG.append(action)»": "length is fixed",
    "«TABLE[action] = 1»": "take a .copy()",
    "global LOG\n«LOG = 1»": "make it an attribute",
    "«Pile()»": "extends list",
    "«copy.deepcopy(self)»": "copy the attributes",
    "«self.gird»[0]": "did you mean `grid`?",
    "«self.velocity» + 1": "set it in `__init__`",
    "«actoin» + 1": "did you mean `action`?",
    "«grid.summ»()": "did you mean `sum`?",
    "«grid.view»(np.uint8)": "python-reference.md",
    "«grid[half]»": "use // or int()",
    "«grid[0, 0, 0]»": "shape (3, 4)",
    "«self.hand[action, 0]»": "write [i][j]",
    "«row[::action]»": "step must be a constant",
    "«grid.T.flat»[0] = 1": "use .flatten()",
    "if «row == 1»: pass": "use .any() or .all()",
    "«for cell in action: pass»": "use range()",
    "for cell in «range(half)»: pass": "use // or int()",
    "«first, second = row»": "wrong number of values",
    "«grid + np.ones(5)»": "(3, 4) and (5,) cannot be broadcast",
    "«self.grid += 0.5»": "give it that dtype",
    "«[1, 2] + action»": "make one an np.array",
    "list(«zip(row, (setattr(self, 'count', n) for n in range(9)))»)": "make a list of it",
    "«self.max_turns = 3»": "end the episode from `step`",
    "«action is half»": "use ==",
    "«np.arange(0, half, 0.1)»": "np.linspace",
    "«np.add(row, 1, out=row)»": "assign the result",
    "«row.clip(0, 1, out=row)»": "assign the result",
    "«np.linalg.inv(grid)»": "`np.linalg.inv` is compiled only for constants",
    "«np.linalg.norm(grid, 2)»": "give an `axis`",
    "«np.bincount(row)»": "`minlength`",
    "«np.unique(row, return_counts=True)»": "return_counts",
    "«np.roll(grid, (1, 2, 3), (0, 1))»": "np.roll takes a shift for each axis",
    "«grid.reshape(action, -1)»": "must be constants",
    "«np.save('table', TABLE)»": "call it in `__init__` or `render`",
    "«math.sqrt(row)»": "a number is needed",
    "«self.observe(1)»": "wrong arguments for `observe`",
    "«with self.rng: pass»": "call its body directly",
    "«del grid[0]»": "cannot be deleted",
    "«class Local: pass»": "outside the rules",
    "«import no_such_module»": "no_such_module",
    "«return row, 0, False, False, {}»": "the observation comes from `observe`",
}


def refusal_of(source, path):
    path.write_text(source)
    with pytest.raises(TranslationError) as caught:
        translate(runpy.run_path(str(path))["Wrong"]())
    return str(caught.value).splitlines()


def game_with(body):
    return GAME.replace("BODY", textwrap.indent(body, " " * 8))


@pytest.mark.parametrize(("body", "advice"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_is_shown_with_advice(body, advice, tmp_path):
    marked, path = game_with(body), tmp_path / "wrong.py"
    source = marked.replace("«", "").replace("»", "")
    number = marked[: marked.index("«")].count("\n")
    line = marked.splitlines()[number].strip()
    start, stop = line.index("«"), line.index("»") - 1

    message, quoted, caret = refusal_of(source, path)
    assert message.startswith(f"{path}:{number + 1}: ")
    assert advice in message
    assert quoted == "    " + source.splitlines()[number].strip()
    assert caret == "    " + " " * start + "^" * (stop - start)


@pytest.mark.parametrize(
    ("body", "advice", "shown"),
    [
        ("yield action", "must `return`", "def step"),
        ("sum(leaves(action))", "calls itself", "leaves(count - 1)"),
    ],
)
def test_a_mistake_may_show_on_another_line(body, advice, shown, tmp_path):
    message, quoted, *_ = refusal_of(game_with(body), tmp_path / "wrong.py")
    assert advice in message
    assert shown in quoted
