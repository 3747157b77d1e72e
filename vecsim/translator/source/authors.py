"""Tells the user's code from a library's."""

import sys
import types
from typing import Any

from vecsim.translator.errors import Site, package_of

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "gymnasium"} - {"__main__", "test"}
_RULES = ("gymnasium.core", "gymnasium.envs.", "gymnasium.wrappers.")
# A space is a constant, but its methods are translated.
_HELPERS = ("gymnasium.spaces.", "gymnasium.vector.utils.")


def is_foreign(definition: Any) -> bool:
    """Whether a class or function is a library's, and so not for us to translate."""
    name = getattr(definition, "__module__", None) or "builtins"
    is_rules = name.startswith(_RULES) or (
        isinstance(definition, types.FunctionType) and name.startswith(_HELPERS)
    )
    # These are the comparisons that `total_ordering` adds, which only call the user's own.
    is_rules |= name == "functools" and "_from_" in getattr(definition, "__qualname__", "")
    return name.partition(".")[0] in _LIBRARIES and name in sys.modules and not is_rules


def is_installed(file: str, user: Site) -> bool:
    """Whether the file is of an installed package, other than that of the user's own line."""
    return package_of(file) not in (None, package_of(user.file))


def is_generated(function: Any) -> bool:
    """Whether `dataclass` or `namedtuple` wrote it, so that it has no source."""
    if not isinstance(function := getattr(function, "__wrapped__", function), types.FunctionType):
        return False
    is_of_dataclass = function.__code__.co_qualname.startswith("__create_fn__")
    return is_of_dataclass or function.__globals__.get("__name__", "").startswith("namedtuple_")
