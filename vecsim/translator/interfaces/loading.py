"""From a file to its game or policy, and from a class to its instance."""

import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium

from vecsim.building import PACKAGE
from vecsim.game import Game


def class_in(path: Path) -> type[Any]:
    """The file's one game, or else its one Env, or of several that extend each other, the last."""
    module = _module_at(path, "game")
    classes = [
        each
        for each in vars(module).values()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]
    own: list[Any] = [each for each in classes if issubclass(each, Game)]
    own = own or [
        each
        for each in classes
        if issubclass(each, gymnasium.Env) and not issubclass(each, gymnasium.Wrapper)
    ]
    final: list[type[Any]] = list(
        dict.fromkeys(each for each in own if not any(each in other.__mro__[1:] for other in own))
    )
    if len(final) != 1:
        names = ", ".join(each.__name__ for each in final)
        found = f"several: {names}; import the one that you mean" if final else "none"
        raise ValueError(
            f"{path} must define one class that extends vecsim.Game or gymnasium.Env, and has {found}"
        )
    return final[0]


def policy_in(path: Path) -> Callable[..., Any]:
    if not inspect.isfunction(choose := getattr(_module_at(path, "policy"), "choose", None)):
        raise ValueError(f"{path} must define a function `choose(board, legal, weights, random)`")
    return choose


def defaults_of(kind: type[Game]) -> dict[str, Any]:
    """Of those options that have one."""
    arguments = inspect.signature(kind).parameters
    return {name: each.default for name, each in arguments.items() if each.default is not each.empty}


def instance_of(kind: type[Game], options: Mapping[str, Any]) -> Game:
    signature = inspect.signature(kind)
    known = f"its options: {', '.join(signature.parameters) or 'none'}"
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    if not takes_any and (unknown := [name for name in options if name not in signature.parameters]):
        raise ValueError(f"{kind.__name__} has no option {unknown[0]!r}; {known}")
    try:
        signature.bind(**options)
    except TypeError as error:
        raise ValueError(f"wrong options for {kind.__name__}: {error}; {known}") from None
    return kind(**options)


def _module_at(path: Path, kind: str) -> types.ModuleType:
    """A user's file is run anew each time, so that edits count. So are the neighbours that it imports."""
    if not (path := path.expanduser().resolve()).is_file():
        raise FileNotFoundError(f"there is no {kind} at {path}")
    if path.is_relative_to(PACKAGE):
        return importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    module = types.ModuleType(f"vecsim_file_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    cloudpickle.register_pickle_by_value(module)  # no other process can import it
    known, is_on_path = set(sys.modules), path.parent in {Path(each).resolve() for each in sys.path}
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(path.parent))
        if not is_on_path:  # or else the program may import them too, and must get the same
            _forget_neighbours(set(sys.modules) - known, path.parent)
    return module


def _forget_neighbours(names: set[str], folder: Path) -> None:
    """Another folder may have others of their names. Pickles then hold their code."""
    homes = {name: getattr(sys.modules[name], "__file__", None) or "" for name in names}
    own = {
        name
        for name, home in homes.items()
        if Path(home) in (folder / f"{name}.py", folder / name / "__init__.py")
    }
    for name in names:
        if name.partition(".")[0] in own:
            del sys.modules[name]
