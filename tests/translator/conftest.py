import importlib.util
import sys
import textwrap

import pytest

_START = """
import math
import numpy as np
import vecsim
from gymnasium.spaces import Box, Discrete

class Base(vecsim.Game):
    observation_space, action_space = Discrete(1), Discrete(8)

    def reset(self, random):
        pass

    def observe(self):
        return 0
"""


@pytest.fixture
def stepping(written):
    """Gives a game whose `step` has these lines, after any other source."""

    def load(*lines, before=""):
        body = textwrap.indent("\n".join(lines), " " * 8)
        return written(
            f"{before}class Game(Base):\n    x = 0\n\n    def step(self, action, random):\n{body}\n"
        )

    return load


@pytest.fixture
def written(tmp_path):
    """Gives the class `Game` that some source defines, which may extend `Base`."""

    def load(source):
        path = tmp_path / f"rules_{len(list(tmp_path.iterdir()))}.py"
        path.write_text(_START + textwrap.dedent(source))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.Game

    return load
