"""The builtins, `math` and NumPy, as intrinsics. Importing this registers them."""

from vecsim.translator.library import (
    arena,
    builtins,
    containers,
    copying,
    creation,
    draws,
    layout,
    mathematics,
    proxies,
    reductions,
    ufuncs,
)

__all__ = [
    "arena",
    "builtins",
    "containers",
    "copying",
    "creation",
    "draws",
    "layout",
    "mathematics",
    "proxies",
    "reductions",
    "ufuncs",
]
