"""Made-up cgroup trees, on a made-up machine of 64 cores and 64 GiB."""

import pytest
from helpers import needs_posix

from vecsim import systems
from vecsim.backends import limits

GIB = 2**30
V2 = "30 24 0:26 / {0}/unified rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = """\
31 24 0:27 ROOT {0}/cpuset rw - cgroup cgroup rw,cpuset
32 24 0:28 ROOT {0}/cpu,cpuacct rw master:9 - cgroup cgroup rw,cpu,cpuacct
33 24 0:29 ROOT {0}/memory rw - cgroup cgroup rw,memory"""
CASES = {
    "no cgroups": ("", "22 1 8:1 / / rw - ext4 /dev/sda1 rw", {}, (64, 64)),
    "v2 with no limit": (
        "0::/",
        V2,
        {"unified/cpu.max": "max 100000", "unified/memory.max": "max"},
        (64, 64),
    ),
    "v2": ("0::/", V2, {"unified/cpu.max": "250000 100000", "unified/memory.max": 2 * GIB}, (3, 2)),
    "v2 with part of a core": ("0::/", V2, {"unified/cpu.max": "1000 100000"}, (1, 64)),
    "v2 above the machine": ("0::/", V2, {"unified/cpu.max": "99 1", "unified/memory.max": 2**50}, (64, 64)),
    "v2 nested": (
        "0::/pod/job:1/task",
        V2,
        {
            "unified/pod/cpu.max": "200000 50000",
            "unified/pod/memory.max": 9 * GIB,
            "unified/pod/job:1/cpu.max": "800000 100000",
            "unified/pod/job:1/task/cpu.max": "max 100000",
            "unified/pod/job:1/task/memory.max": 5 * GIB,
            "unified/pod/other/memory.max": GIB,
        },
        (4, 5),
    ),
    "v2 outside the mount": ("0::/../other", V2, {"unified/memory.max": GIB}, (64, 64)),
    "v1 in a container": (
        "5:memory:/docker/a\\x2db\n3:cpu,cpuacct:/docker/a\\x2db",
        V1.replace("ROOT", r"/docker/a\134x2db"),
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 200000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 3 * GIB,
        },
        (2, 3),
    ),
    "v1 nested, beside v2": (
        "5:memory:/a/b\n4:cpuset:/c\n3:cpu,cpuacct:/a/b\n0::/c",
        V1.replace("ROOT", "/") + "\n" + V2,
        {
            "cpu,cpuacct/a/cpu.cfs_quota_us": 600000,
            "cpu,cpuacct/a/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/a/b/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/a/b/cpu.cfs_period_us": 100000,
            "memory/a/memory.limit_in_bytes": 7 * GIB,
            "memory/a/b/memory.limit_in_bytes": 9223372036854771712,
            "memory/c/memory.limit_in_bytes": GIB,
        },
        (6, 7),
    ),
}


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "_PROCESS", tmp_path)
    monkeypatch.setattr(systems, "cores", lambda: 64)
    monkeypatch.setattr(systems, "memory_bytes", lambda: 64 * GIB)


@pytest.mark.parametrize(("groups", "mounts", "files", "expected"), CASES.values(), ids=CASES)
@needs_posix
def test_the_tightest_limit_holds(tmp_path, groups, mounts, files, expected):
    for name, text in {"cgroup": groups, "mountinfo": mounts.format(tmp_path), **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (limits.cores(), limits.memory_bytes() / GIB) == expected


def test_a_system_with_no_proc_has_the_whole_machine():
    assert (limits.cores(), limits.memory_bytes()) == (64, 64 * GIB)
