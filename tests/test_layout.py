"""The architecture that docs/architecture.md describes."""

import ast
import graphlib
import re
import tomllib

import pytest
from helpers import GAMES, ROOT

from vecsim.compiler import headers

FLOORS = [
    ["bfloat16", "lineups", "packing", "systems"],
    ["arrays", "bars", "building", "checks", "game", "spec", "startup", "version"],
    ["games", "kernels"],
    ["translator"],
    ["compiler"],
    ["backends"],
    ["history", "network"],
    ["storage"],
    ["engine"],
    ["search", "stats", "rendering"],
    ["checker", "terminal"],
    ["envs", "training", "distributed"],
    ["cli"],
    ["__main__", ""],
]
FLOOR_OF = {room: floor for floor, rooms in enumerate(FLOORS) for room in rooms}
TRANSLATOR_FLOORS = [
    ["", "errors", "stack"],
    ["source", "types"],
    ["ir"],
    ["analysis"],
    ["cpp", "passes", "values"],
    ["frontend"],
    ["library"],
    ["interfaces"],
]
# What other libraries offer under such names.
FOREIGN = {
    "_asdict",
    "_replace",
    "_fields",
    "_fields_",
    "_C",
    "_cuda_getCurrentRawStream",
    "_exit",
    "_getframe",
    "_addmm_activation",
}


def modules():
    files = {file: file.relative_to(ROOT) for file in ROOT.glob("vecsim/**/*.py")}
    for room in ("envs", "stats"):
        files |= {file: "vecsim" / file.relative_to(ROOT) for file in ROOT.glob(f"{room}/**/*.py")}
    return {
        ".".join(path.with_suffix("").parts).removesuffix(".__init__"): ast.parse(file.read_text())
        for file, path in files.items()
    }


MODULES = modules()


def imports(tree):
    """Also those inside functions, and those for types alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield name if (name := f"{node.module}.{alias.name}") in MODULES else node.module


def foreign_private_names(tree):
    """Those that it uses but does not define. A class may use those of its bases."""
    nodes = list(ast.walk(tree))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    of_others = set()
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("self", "super()"):
            own |= {node.attr} if isinstance(node.ctx, ast.Store) else set()
        elif isinstance(node, ast.Attribute):
            of_others.add(node.attr)
        elif isinstance(node, ast.keyword) and node.arg:
            of_others.add(node.arg)
    imported = {alias.name for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names}
    return {name for name in (of_others - own) | imported if re.match("_[^_]", name)} - FOREIGN


def room_of(module):
    return [*module.split("."), ""][1]


def test_each_room_imports_only_from_the_floors_below():
    for module, tree in MODULES.items():
        for imported in set(imports(tree)) & MODULES.keys():
            ours, theirs = room_of(module), room_of(imported)
            assert ours == theirs or FLOOR_OF[theirs] < FLOOR_OF[ours], f"{module} imports {imported}"


def test_so_does_each_room_of_the_translator():
    floor_of = {room: floor for floor, rooms in enumerate(TRANSLATOR_FLOORS) for room in rooms}
    own = {module: room_of(module.partition(".")[2]) for module in MODULES if room_of(module) == "translator"}
    for module, ours in own.items():
        for imported in set(imports(MODULES[module])) & own.keys():
            theirs = own[imported]
            assert ours == theirs or floor_of[theirs] < floor_of[ours], f"{module} imports {imported}"


def test_the_wheel_holds_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent.relative_to(ROOT) for file in ROOT.glob("vecsim/**/*.py")}
    assert {".".join(folder.parts) for folder in folders} <= set(listed)


def test_there_is_no_import_circle():
    graphlib.TopologicalSorter({module: set(imports(tree)) for module, tree in MODULES.items()}).prepare()


def test_no_module_uses_anothers_private_names():
    scripts = {
        file.name: ast.parse(file.read_text())
        for file in (*ROOT.glob("benchmarks/*.py"), *ROOT.glob("examples/*.py"))
    }
    found = {module: foreign_private_names(tree) for module, tree in (MODULES | scripts).items()}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize("use", ["sim._batch", "from a import _b", "f(_saved=1)", "self.sim._x = 1"])
def test_such_a_use_is_noticed(use):
    assert foreign_private_names(ast.parse(use))


def test_the_product_uses_no_mocks():
    assert not [
        module for module, tree in MODULES.items() if any("unittest" in name for name in imports(tree))
    ]


def test_generic_code_names_no_game_or_policy():
    """`random` is every call's default, and the two trainers and the writer of PGN are each for one game."""
    names = {*GAMES, *headers.all_policies()} - {"random"}
    for module, tree in MODULES.items():
        texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
        particular = (
            "vecsim.training.ntuple.",
            "vecsim.training.cross_entropy.",
            "vecsim.stats.pgn",
            "vecsim.network",
            "vecsim.search.own_network",
        )
        assert module.startswith(particular) or not texts & names, module
