"""The extras must leave a resolver no way to pair CuPy and torch for different CUDAs."""

import re
import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = {
    extra: {each.name: each for each in map(Requirement, lines)}
    for extra, lines in PROJECT["optional-dependencies"].items()
}
# From PyPI's metadata for Linux on x86-64: a torch, its CUDA, and a cuda-bindings that it asks for.
TORCHES = [
    ("2.8.0", 12, None),
    ("2.9.1", 12, None),
    ("2.10.0", 12, "12.9.4"),
    ("2.11.0", 13, "13.0.3"),
    ("2.14.1", 13, "13.0.3"),
]


@pytest.mark.parametrize("extra", ["torch", "sb3"])
@pytest.mark.parametrize("cuda", [12, 13])
def test_only_a_torch_for_the_same_cuda_fits(cuda, extra):
    needs = EXTRAS[f"cuda{cuda}"] | EXTRAS[extra]
    fitting = {
        its_cuda
        for torch, its_cuda, bindings in TORCHES
        if torch in needs["torch"].specifier
        and (not bindings or bindings in needs["cuda-bindings"].specifier)
    }
    assert fitting == {cuda}


@pytest.mark.parametrize("cuda", [12, 13])
def test_cupy_brings_its_own_toolkit_and_torch_chooses_the_release(cuda):
    needs = EXTRAS[f"cuda{cuda}"]
    assert needs[f"cupy-cuda{cuda}x"].extras == {"ctk"}
    assert not [name for name in needs if name == "cuda-toolkit" or name.startswith("nvidia")]


def test_ray_can_join_a_ray_address():
    assert "client" in EXTRAS["ray"]["ray"].extras


def test_documented_extras_exist():
    text = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    named = {extra for extras in re.findall(r"""['"]\.\[(.*?)\]""", text) for extra in extras.split(",")}
    assert {"cuda13", "torch"} <= named <= set(EXTRAS)
