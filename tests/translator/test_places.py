"""Lambdas that share a line are told apart, whatever positions Python keeps for them."""

import ast
from pathlib import Path

import pytest

from vecsim.translator.source import parsing, places

x = 7
# fmt: off
LINES = [
    [lambda: None, lambda: 1, lambda: 1.0, lambda: True, lambda: -1, lambda: (1, 2), lambda: x],
    [lambda a: 0, lambda b: 0, lambda *a: 0, lambda **a: 0, lambda *, a: 0, lambda a, /: 0],
    [lambda: 0 or x, lambda: 1 if False else x, lambda: f"{x}", lambda: 2 * 3 * x, lambda: (x)],
    [lambda: lambda: 1, lambda: 2, lambda: lambda: x, lambda a=lambda: x: a],
]
# fmt: on


def written(line):
    statements = ast.parse(Path(__file__).read_text()).body
    (lines,) = (each.value for each in statements if isinstance(getattr(each, "value", 0), ast.List))
    return lines.elts[line].elts


@pytest.mark.parametrize("line", range(len(LINES)))
def test_each_is_found_where_it_is_written(line):
    for function, node in zip(LINES[line], written(line), strict=True):
        found, _ = parsing.parse(function)
        assert found.col_offset == node.col_offset
        assert [each for each in LINES[line] if places.definition_of(found).holds(each.__code__)] == [
            function
        ]


def test_a_lambda_is_not_taken_for_the_one_around_it():
    for outer, body in ((LINES[3][0], "return 1"), (LINES[3][2], "return x")):
        assert ast.unparse(parsing.parse(outer())[0].body[0]) == body
