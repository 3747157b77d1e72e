"""The builtins, `math` and NumPy, as intrinsics. Importing this registers them."""

from vecsim.translator.library import (
    builtins,
    containers,
    creation,
    draws,
    layout,
    mathematics,
    proxies,
    reductions,
    ufuncs,
)

__all__ = [
    "builtins",
    "containers",
    "creation",
    "draws",
    "layout",
    "mathematics",
    "proxies",
    "reductions",
    "ufuncs",
]
