"""Attribute an OOM kill to the container's memory limit or to the host."""

import os
import re

from sandbox.control_protocol import ExitReason

_CGROUP_V2, _CGROUP_V1 = "/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory"
# Each counter source is a file path and the prefix of the value in that file.
_HOST_KILLS = [("/proc/vmstat", b"oom_kill ")]
_CONTAINER_KILLS = [(_CGROUP_V2, b"oom_kill "), (f"{_CGROUP_V1}.oom_control", b"oom_kill ")]
_CONTAINER_LIMIT_HITS = [
    (_CGROUP_V2, b"oom "),
    (f"{_CGROUP_V1}.failcnt", b""),
    (f"{_CGROUP_V1}.memsw.failcnt", b""),
]


class _Counter:
    def __init__(self, sources: list[tuple[str, bytes]]) -> None:
        self._files = [
            (os.open(path, os.O_RDONLY), re.compile(rb"^%s(\d+)" % prefix, re.MULTILINE))
            for path, prefix in sources
            if os.path.exists(path)
        ]

    def read_total(self) -> int:
        matches = (pattern.search(os.pread(fd, 1 << 14, 0)) for fd, pattern in self._files)
        return sum(int(match[1]) for match in matches if match)


class OomMonitor:
    """Must be created before chroot hides /proc and /sys."""

    def __init__(self, in_container: bool) -> None:
        self._score_fd = os.open("/proc/self/oom_score_adj", os.O_RDWR)
        self._initial_score = os.pread(self._score_fd, 16, 0)  # may be the kernel's lower bound
        self._kills = _Counter(_CONTAINER_KILLS if in_container else _HOST_KILLS)
        self._limit_hits = _Counter(_CONTAINER_LIMIT_HITS if in_container else [])
        self._initial_counts = 0, 0

    def begin_forking(self) -> None:
        """Set the maximum oom_score_adj for seats to inherit, so the kernel kills them first."""
        self._initial_counts = self._kills.read_total(), self._limit_hits.read_total()
        os.write(self._score_fd, b"1000")

    def end_forking(self) -> None:
        os.write(self._score_fd, self._initial_score)

    def get_kill_reason(self) -> ExitReason | None:
        """Return the reason for a SIGKILL, or None if there was no OOM kill since the fork."""
        if self._kills.read_total() == self._initial_counts[0]:
            return None
        return (
            ExitReason.CONTAINER_OOM
            if self._limit_hits.read_total() > self._initial_counts[1]
            else ExitReason.HOST_OOM
        )
