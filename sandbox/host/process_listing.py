"""Scan the host's process table. The move path uses `process_stats` instead, which is faster.

psutil is imported on first use, because most commands never list processes.
"""

import contextlib
import os
from pathlib import Path

from msgspec import Struct


class ProcessUsage(Struct):
    pid: int
    cpu_seconds: float  # includes its reaped children
    resident_bytes: int


def list_process_group(group_id: int) -> list[ProcessUsage]:
    import psutil

    members = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):  # exited or inaccessible
            if os.getpgid(pid) == group_id:
                process = psutil.Process(pid)
                times = process.cpu_times()
                seconds = times.user + times.system + times.children_user + times.children_system
                members.append(ProcessUsage(pid, seconds, process.memory_info().rss))
    return members


def kill_writers(directory: Path, excluded_pid: int) -> None:
    """Kill every other process that has a file below `directory` open for writing."""
    import psutil

    for process in psutil.process_iter():
        # `open_files` raises KeyError for a file that any process opened with access mode 3.
        with contextlib.suppress(psutil.Error, OSError, KeyError):
            if process.pid != excluded_pid and any(
                # Only Linux reports the mode.
                getattr(file, "mode", "r") != "r" and directory in Path(file.path).parents
                for file in process.open_files()
            ):
                process.kill()
