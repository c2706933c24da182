"""Pin a referee and its seats to one core, which avoids cross-CPU wake-ups."""

import contextlib
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from sandbox.supervisor.syscalls import set_cpu_affinity


@contextlib.contextmanager
def reserve_cpu_core() -> Iterator[list[int]]:
    """Pin this thread to a core that no other tourney process has reserved, if there is one.

    The reservation is an abstract socket name, so the kernel releases it when the process exits.
    """
    if sys.platform != "linux":
        yield []
        return
    allowed_cores, policy = os.sched_getaffinity(0), os.sched_getscheduler(0)
    current_core = int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[36])
    with socket.socket(socket.AF_UNIX) as lock_socket:
        candidates = sorted(allowed_cores, key=lambda core: core != current_core)
        core = next((core for core in candidates if _try_reserve_core(lock_socket, core)), None)
        if core is None:
            yield []
            return
        set_cpu_affinity([core])
        try:
            yield [core]
        finally:
            set_cpu_affinity(list(allowed_cores), policy)


def _try_reserve_core(lock_socket: socket.socket, core: int) -> bool:
    try:
        lock_socket.bind(f"\0tourney core {core}")
    except OSError:
        return False
    return True
