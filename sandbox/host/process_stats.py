"""Read the CPU time, memory usage and state of a process without its cooperation.

These functions run during moves, so they read /proc directly instead of through psutil.
"""

import os
import re
import sys
import time

from msgspec import Struct

_IS_LINUX = sys.platform == "linux"
if not _IS_LINUX:
    from sandbox.host import portable_stats  # psutil is slow to import

_READ_BYTES = 8192
_STATUS_PATTERN = re.compile(rb"\n(VmHWM|RssAnon|VmPTE|VmSwap|Threads):\s+(\d+)")


class MemoryUsage(Struct):
    peak_bytes: int = 0  # resident, including shared libraries
    private_bytes: int = 0  # not file-backed
    thread_count: int = 0


def _read_proc_file(path: str) -> bytes:
    """Return the content, or no bytes if the process has exited or there is no /proc."""
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            content = chunk = os.read(fd, _READ_BYTES)
            while len(chunk) == _READ_BYTES:  # `status` lists all groups before the memory fields
                content += (chunk := os.read(fd, _READ_BYTES))
            return content
        finally:
            os.close(fd)
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def read_cpu_seconds(pid: int) -> float:
    """Return the CPU time of all threads, using the clock id of `clock_getcpuclockid`."""
    if not _IS_LINUX:
        return portable_stats.read_cpu_seconds(pid)
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0.0


def read_memory_usage(pid: int) -> MemoryUsage:
    if pid and not _IS_LINUX:
        resident_bytes, thread_count = portable_stats.read_memory_usage(pid)
        return MemoryUsage(resident_bytes, resident_bytes, thread_count)
    fields = {
        name: int(value)
        for name, value in _STATUS_PATTERN.findall(_read_proc_file(f"/proc/{pid}/status"))
    }
    if fields and b"VmHWM" not in fields:  # the main thread exited; others may still run
        for thread_id in _list_threads(pid):
            status = _STATUS_PATTERN.findall(
                _read_proc_file(f"/proc/{pid}/task/{thread_id}/status")
            )
            fields |= {name: int(value) for name, value in status}
    overhead_kb = fields.get(b"VmPTE", 0) + fields.get(b"VmSwap", 0)
    peak_kb, private_kb = (
        fields.get(b"VmHWM", 0) + overhead_kb,
        fields.get(b"RssAnon", 0) + overhead_kb,
    )
    return MemoryUsage(peak_kb << 10, private_kb << 10, fields.get(b"Threads", 0))


def read_unshared_bytes(pid: int) -> int:
    """Return the private dirty memory, or 0 without ptrace access to `pid`."""
    match = re.search(rb"\nPrivate_Dirty:\s+(\d+)", _read_proc_file(f"/proc/{pid}/smaps_rollup"))
    return int(match[1]) << 10 if match else 0


def _list_threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def _read_stat_fields(path: str, max_splits: int = -1) -> list[bytes]:
    """Return the fields after the command name, which can contain any character."""
    return _read_proc_file(f"{path}/stat").rpartition(b")")[2].split(None, max_splits)


def is_sleeping(pid: int, active_states: bytes = b"RD") -> bool:
    """Return whether no thread is in `active_states` (R: runnable, D: uninterruptible wait)."""
    if not _IS_LINUX:
        return portable_stats.is_sleeping(pid)

    def is_active(thread_id: int | str) -> bool:
        stat = _read_stat_fields(f"/proc/{pid}/task/{thread_id}", 1)
        return bool(stat) and stat[0] in active_states

    # The main thread usually decides the result, at half the cost of listing all threads.
    return not (is_active(pid) or any(map(is_active, _list_threads(pid))))
