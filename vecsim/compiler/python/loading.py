"""From what a user names as a game, a class, an instance or a file, to an instance."""

import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vecsim.compiler.sources import PACKAGE
from vecsim.game import Game


def class_in(path: Path) -> type[Game]:
    """The file's one game, or of several that extend each other, the last."""
    module = _module_at(path.resolve())
    own = [each for each in vars(module).values() if _is_game(each) and each.__module__ == module.__name__]
    final = list(dict.fromkeys(each for each in own if not any(each in other.__mro__[1:] for other in own)))
    if len(final) != 1:
        found = (
            f"several: {', '.join(each.__name__ for each in final)}; import the one that you mean"
            if final
            else "none"
        )
        raise ValueError(f"{path} must define one class that extends vecsim.Game, and has {found}")
    return final[0]


def _is_game(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Game)


def _module_at(path: Path) -> types.ModuleType:
    """A user's file is run anew each time, so that edits count. It may import its neighbours."""
    if path.is_relative_to(PACKAGE):
        return importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    module = types.ModuleType(f"vecsim_game_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    return module


def instance_of(kind: type[Game], options: Mapping[str, Any]) -> Game:
    signature = inspect.signature(kind)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise ValueError(f"wrong options for {kind.__name__}: {error}; its options: {known}") from None
    return kind(**options)
