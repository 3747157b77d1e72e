"""The file that a policy is saved in: a `.npz` of `about` (JSON) and `parameters` (float32)."""

import contextlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from tqdm import tqdm

from vecsim.engine import devices, headers
from vecsim.engine.abi import Array

File = str | os.PathLike[str]

FORMAT, VERSION = "vecsim weights", 1


def write(path: File, source: headers.Source, options: headers.Options, parameters: Array) -> None:
    if parameters is None:
        raise ValueError("the policy has no parameters to save; it gets them when it first plays")
    values = devices.on_host(parameters).astype(np.float32, order="C", copy=False)
    about = {
        "format": FORMAT,
        "version": VERSION,
        "policy": Path(source).name,
        "options": {name: np.asarray(value).item() for name, value in options.items()},
    }
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {target.parent}")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        with draft.open("wb") as file:
            # Tables are mostly zeros, which the fastest compression removes.
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, array in (("about", np.array(json.dumps(about))), ("parameters", values)):
                    with (
                        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
                        _with_bar(member, "write", array.nbytes, "saving") as watched,
                    ):
                        npy.write_array(watched, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def read(path: File, source: headers.Source | None) -> tuple[headers.Source, headers.Options, Array]:
    """The policy's source, options and parameters. Only the caller can name a header: a file never does."""
    with Path(path).expanduser().open("rb") as file:
        with _reporting_damage(path):
            archive = zipfile.ZipFile(file)
            about = json.loads(_read_array(archive, "about").item())
            if about["format"] != FORMAT:
                raise ValueError(f"its format is {about['format']!r}")
            version = int(about["version"])
        if version > VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this vecsim reads up to {VERSION}: upgrade it"
            )
        with _reporting_damage(path):
            name, options = str(about["policy"]), dict(about["options"])
            parameters = _read_array(archive, "parameters")
    if source is None and name not in headers.built_in(headers.POLICIES, *headers.POLICIES.glob("*/")):
        raise ValueError(f"{path} is for {name!r}, which is not built in; give that header as the source")
    return name if source is None else source, options, parameters


@contextlib.contextmanager
def _reporting_damage(path: File) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # zip, zlib, NumPy and JSON each have errors of their own
        raise ValueError(f"{path} is damaged, or is not a file of vecsim's weights ({error})") from None


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member, _with_bar(member, "read", entry.file_size, "loading") as watched:
        array = npy.read_array(watched, allow_pickle=False)
        if member.read(1):  # the checksum is only compared at the end
            raise ValueError(f"{name} is longer than it says")
        return array


def _with_bar(stream: Any, method: Any, size: int, title: str) -> Any:
    return tqdm.wrapattr(stream, method, total=size, desc=title, delay=1, leave=False)
