"""The file that a policy is saved in: its name and options, and `parameters` (float32)."""

import numpy as np

from vecsim.arrays import Array
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.storage.archive import File, Format

FORMAT = Format("vecsim weights", 1, "a file of vecsim's weights")


def write(path: File, source: headers.Source, options: headers.Options, parameters: Array) -> None:
    if parameters is None:
        raise ValueError("the policy has no parameters to save; it gets them when it first plays")
    about = {
        "policy": headers.label_of(source),
        "options": {name: np.asarray(value).item() for name, value in options.items()},
    }
    values = devices.on_host(parameters).astype(np.float32, order="C", copy=False)
    FORMAT.write(path, about, {"parameters": values})


def read(path: File, source: headers.Source | None) -> tuple[headers.Source, headers.Options, Array]:
    """The policy's source, options and parameters. Only the caller can name a header: a file never does."""
    about, arrays = FORMAT.read(path)
    with FORMAT.reporting_damage(path):
        name, options, parameters = str(about["policy"]), dict(about["options"]), arrays["parameters"]
    if source is None and name not in headers.all_policies():
        raise ValueError(f"{path} is for {name!r}, which is not built in; give that header as the source")
    return name if source is None else source, options, parameters
