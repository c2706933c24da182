"""Process statistics through psutil, for hosts without /proc. See `process_stats`."""

import psutil

_MAX_TRACKED_PROCESSES = 4096
_previous_cpu_seconds: dict[int, float] = {}


def read_cpu_seconds(pid: int) -> float:
    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.Error:
        return 0.0
    return times.user + times.system


def read_memory_usage(pid: int) -> tuple[int, int]:
    """Return the resident bytes and the thread count, or zeros if the process has exited."""
    try:
        process = psutil.Process(pid)
        return process.memory_info().rss, process.num_threads()
    except psutil.Error:
        return 0, 0


def is_sleeping(pid: int) -> bool:
    """Return whether the process has used no CPU time since the previous call.

    The process status is no substitute: macOS reports SRUN while all threads sleep.
    """
    previous_seconds = _previous_cpu_seconds.pop(pid, None)
    if len(_previous_cpu_seconds) >= _MAX_TRACKED_PROCESSES:
        _previous_cpu_seconds.clear()
    _previous_cpu_seconds[pid] = seconds = read_cpu_seconds(pid)
    return seconds == previous_seconds
