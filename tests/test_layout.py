import re

from helpers import ROOT

FLOORS = {
    **dict.fromkeys(["arrays", "checks", "spec", "kernels", "compiler", "backends", "history", "storage"], 0),
    "engine": 1,
    "stats": 2,
    "rendering": 2,
    "checker": 3,
    "envs": 3,
    "training": 3,
    "distributed": 3,
    "cli": 4,
}


def test_each_floor_imports_only_from_those_below():
    for package, floor in FLOORS.items():
        if floor == 0:
            continue
        files = [*(ROOT / "vecsim").glob(f"{package}/*.py"), *(ROOT / "vecsim").glob(f"{package}.py")]
        assert files
        for file in files:
            for imported in re.findall(r"(?:from|import) vecsim(?:\.| import )(\w+)", file.read_text()):
                assert imported == package or FLOORS[imported] < floor, f"{file} imports {imported}"
