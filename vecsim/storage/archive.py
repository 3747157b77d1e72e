"""The files that vecsim stores: a compressed `.npz` of `about` (JSON) and arrays, with no pickle."""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from vecsim import bars
from vecsim.arrays import Array
from vecsim.storage import atomic

File = atomic.File


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    title: str  # of such a file, in messages

    def write(self, path: File, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Replaces the file whole or not at all."""
        text = json.dumps({"format": self.name, "version": self.version, **about})
        with (
            atomic.replacing(path) as file,
            # Tables and boards are mostly zeros, which the fastest compression removes.
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, array in {"about": np.array(text), **arrays}.items():
                _write_array(archive, name, array)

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


def _write_array(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    with (
        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
        bars.counting(member, "write", array.nbytes, "saving") as watched,
    ):
        npy.write_array(watched, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member, bars.counting(member, "read", entry.file_size, "loading") as watched:
        array = npy.read_array(watched, allow_pickle=False)
        if member.read(1):  # the checksum is only compared at the end
            raise ValueError(f"{name} is longer than it says")
        return array
