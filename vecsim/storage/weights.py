"""A policy's file is a compressed `.npz` without pickle, which every later vecsim will open.

`parameters` is float32. `about` is JSON with `format` (`"vecsim weights"`), `version` (2), `policy`,
`options`, and a network's `spaces`. A damaged, foreign or newer file raises a `ValueError`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler import headers
from vecsim.network.spaces import Spaces
from vecsim.storage import migrations
from vecsim.storage.archive import File, Format

FORMAT = Format("vecsim weights", "a file of vecsim's weights", migrations.WEIGHTS)


def write(
    path: File, label: str, options: headers.Options, parameters: NDArray[Any], spaces: Spaces | None
) -> None:
    numbers = {name: np.asarray(value).item() for name, value in options.items()}
    FORMAT.write(
        path,
        {
            "policy": label,
            "options": numbers,
            "parameters": parameters.astype(np.float32, copy=False),
            "spaces": spaces and spaces.as_tree(),
        },
    )


def read(
    path: File, source: headers.PolicySource | None
) -> tuple[headers.PolicySource, headers.Options, NDArray[Any], Spaces | None]:
    """Gives the source, options, parameters and spaces. Only the caller can name code: a file never does."""
    tree = FORMAT.read(path)
    with FORMAT.reporting_damage(path):
        name, options, parameters = str(tree["policy"]), dict(tree["options"]), tree["parameters"]
        spaces = tree["spaces"] and Spaces.from_tree(tree["spaces"])
    if source is None and name not in headers.all_policies():
        raise ValueError(
            f"{path} is for {name!r}, which is not built in; give that {headers.code_for(name)} as the source"
        )
    return name if source is None else source, options, parameters, spaces
