"""System calls that Python does not wrap. These numbers are equal on all architectures."""

import contextlib
import ctypes
import os
from collections.abc import Sequence

CLOSE_RANGE, MOUNT_SETATTR = 436, 442
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446

_SCHED_BATCH = 3
_libc = ctypes.CDLL(None, use_errno=True)


def call_libc(name: str, *arguments: int | bytes | None) -> int:
    """Call a libc function. Integers are passed as longs, as its variadic functions require."""
    result: int = getattr(_libc, name)(
        *[ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    )
    if result < 0:
        error_number = ctypes.get_errno()
        raise OSError(error_number, f"{name}({arguments[0]!r}): {os.strerror(error_number)}")
    return result


def set_cpu_affinity(cpus: Sequence[int], policy: int = _SCHED_BATCH) -> None:
    """Pin this thread to `cpus` and set its scheduling `policy`.

    Under SCHED_BATCH a wake-up does not preempt, so a referee sends all requests of a step before
    the first seat runs.
    """
    with contextlib.suppress(OSError):  # a container's cpuset may exclude `cpus`
        os.sched_setaffinity(0, cpus)
        os.sched_setscheduler(0, policy, os.sched_param(0))
