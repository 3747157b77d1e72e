"""The files that vecsim stores: a compressed `.npz` of `about` (JSON) and arrays, with no pickle."""

import contextlib
import glob
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from tqdm import tqdm

from vecsim.arrays import Array

File = str | os.PathLike[str]

_DRAFT = ".draft"


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    title: str  # of such a file, in messages

    def write(self, path: File, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Replaces the file whole or not at all."""
        text = json.dumps({"format": self.name, "version": self.version, **about})
        target = Path(path).expanduser().resolve()
        if not target.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {target.parent}")
        with tempfile.TemporaryDirectory(_DRAFT, _draft_prefix(target), target.parent) as scratch:
            draft = Path(scratch) / target.name
            with draft.open("wb") as file:
                # Tables and boards are mostly zeros, which the fastest compression removes.
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    for name, array in {"about": np.array(text), **arrays}.items():
                        _write_array(archive, name, array)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)

    def read(self, path: File) -> tuple[dict[str, Any], dict[str, Array]]:
        with Path(path).expanduser().open("rb") as file:
            with self.reporting_damage(path):
                archive = zipfile.ZipFile(file)
                about = json.loads(_read_array(archive, "about").item())
                if (name := about.pop("format")) != self.name:
                    raise ValueError(f"its format is {name!r}")
                version = int(about.pop("version"))
            if version > self.version:
                raise ValueError(
                    f"{path} has format version {version}, and this vecsim reads up to {self.version}: "
                    "upgrade it"
                )
            with self.reporting_damage(path):
                names = (name.removesuffix(".npy") for name in archive.namelist())
                return about, {name: _read_array(archive, name) for name in names if name != "about"}

    @contextlib.contextmanager
    def reporting_damage(self, path: File) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # zip, zlib, NumPy and JSON each have errors of their own
            raise ValueError(f"{path} is damaged, or is not {self.title} ({error})") from None


def remove_drafts(path: Path) -> None:
    """Those that a process left when it was killed while writing this file."""
    target = path.resolve()
    for draft in target.parent.glob(f"{glob.escape(_draft_prefix(target))}*{_DRAFT}"):
        shutil.rmtree(draft, ignore_errors=True)


def _draft_prefix(target: Path) -> str:
    return f".{target.name}."


def _write_array(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    with (
        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
        _with_bar(member, "write", array.nbytes, "saving") as watched,
    ):
        npy.write_array(watched, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member, _with_bar(member, "read", entry.file_size, "loading") as watched:
        array = npy.read_array(watched, allow_pickle=False)
        if member.read(1):  # the checksum is only compared at the end
            raise ValueError(f"{name} is longer than it says")
        return array


def _with_bar(stream: Any, method: Any, size: int, title: str) -> Any:
    return tqdm.wrapattr(stream, method, total=size, desc=title, delay=1, leave=False)
