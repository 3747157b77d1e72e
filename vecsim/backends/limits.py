"""How much of the machine this process may use: in a container, less than the machine has."""

import contextlib
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from vecsim import systems

_PROCESS = Path("/proc/self")


def cores() -> int:
    """The cores that the process may run on, or its quota of CPU time, rounded up, if that is less."""
    counts = [systems.cores()]
    for group in _groups("cpu"):
        match _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def memory_bytes() -> int:
    """The most memory that the process could have, whatever is in use now."""
    sizes = [systems.memory_bytes()]
    for group in _groups("memory"):
        sizes += _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes")
    return min(sizes)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's cgroups, v1 and v2, and of those above them, whose limits hold too."""
    memberships = re.findall(r"^\d+:([^:]*):(.*)$", _text(_PROCESS / "cgroup"), re.MULTILINE)
    mounts = re.findall(
        r"^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) \S* (\S+)$", _text(_PROCESS / "mountinfo"), re.MULTILINE
    )
    for controllers, path in memberships:
        for root, folder, kind, options in mounts:
            if kind == "cgroup2":
                is_its_mount = not controllers
            else:
                is_its_mount = controller in controllers.split(",") and controller in options.split(",")
            if not is_its_mount:
                continue
            # A container is often shown only its own part of the tree, from `root` down.
            with contextlib.suppress(ValueError):
                group = PurePosixPath(path).relative_to(_unescaped(root))
                if ".." not in group.parts:
                    yield from (Path(_unescaped(folder), each) for each in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those files, but for "max" and -1, which mean no limit."""
    words = " ".join(_text(group / name) for name in names).split()
    return [int(word) for word in words if word.isdecimal()]


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


def _unescaped(path: str) -> str:
    """mountinfo writes spaces and backslashes in octal."""
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)
