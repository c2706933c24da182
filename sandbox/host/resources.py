"""The cores and memory that this process may use, under taskset, Slurm or a container."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP_FILE = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def count_cores() -> int:
    """Return the size of the CPU affinity mask, or the cgroup's CPU quota if that is lower."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    quotas = [
        *_iter_limits("", "cpu.max"),
        *_iter_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    core_counts = [math.ceil(quota / period) for quota, period in quotas]
    return min([len(os.sched_getaffinity(0)), *core_counts])


def read_memory_limit() -> int | None:
    """Return the lowest cgroup memory limit in bytes, or None if none is below the machine's."""
    limits = [*_iter_limits("", "memory.max"), *_iter_limits("memory", "memory.limit_in_bytes")]
    machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min((limit for [limit] in limits if limit < machine_bytes), default=None)


def _iter_limits(controller: str, *file_names: str) -> Iterator[list[int]]:
    """Yield the numbers in `file_names` for this process's cgroup and each limited ancestor.

    `controller` is empty for cgroup v2.
    """
    lines = _MEMBERSHIP_FILE.read_text().splitlines() if _MEMBERSHIP_FILE.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if controller not in controllers.split(","):
            continue
        path = Path(name.lstrip("/"))
        for cgroup in path, *path.parents:
            directory = _CGROUP_ROOT / controller / cgroup
            with contextlib.suppress(OSError):  # the controller is not enabled at this level
                values = " ".join((directory / file).read_text() for file in file_names).split()
                if all(map(str.isdecimal, values)):  # no limit is "max" or -1
                    yield list(map(int, values))
