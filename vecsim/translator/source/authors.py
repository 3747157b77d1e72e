"""Tells the user's code from a library's."""

import sys
from typing import Any

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "gymnasium"} - {"__main__", "test"}


def is_foreign(definition: Any) -> bool:
    """Whether a class or function is a library's, and so not for us to translate."""
    name = getattr(definition, "__module__", None) or "builtins"
    is_rules = name.startswith("gymnasium.envs.")
    return name.partition(".")[0] in _LIBRARIES and name in sys.modules and not is_rules
