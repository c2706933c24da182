"""Classify the fault of a seat, with a message that a student can act on."""

import re
import signal

from msgspec import Struct

from sandbox.control_protocol import ExitReason
from sandbox.errors import HostOutOfMemoryError
from sandbox.limits import (
    DEFAULT_STACK_BYTES,
    MAX_LINE_BYTES,
    MAX_THREADS,
    MB,
    SCRATCH_BYTES,
    SCRATCH_FILES,
    Limits,
)
from sandbox.seat_status import SeatStatus
from sandbox.session.crash_hints import find_crash_hint
from sandbox.session.seat_connection import SeatConnection

# "MemoryError" also matches Java's OutOfMemoryError.
_OUT_OF_MEMORY_MARKERS = ("MemoryError", "std::bad_alloc", "heap out of memory")
_LOG_TAIL_LENGTH = 2000
_JAVA_STACK_OVERFLOW_PATTERN = re.compile(r"java\.lang\.StackOverflowError\n(?:\t.*\n)+\Z")


class Fault(Struct, frozen=True):
    status: SeatStatus
    message: str


LINE_LIMIT_FAULT = Fault(
    SeatStatus.OUTPUT,
    f"Output limit exceeded: a line on stdout is longer than {MAX_LINE_BYTES // MB} MiB. "
    "End each reply with a newline, and print long debugging output to stderr.",
)
THREAD_LIMIT_FAULT = Fault(
    SeatStatus.MEMORY, f"Thread limit exceeded: the player started more than {MAX_THREADS} threads."
)
_SCRATCH_QUOTA_FAULT = Fault(
    SeatStatus.MEMORY,
    "Disk quota exceeded: the working directory and TMPDIR hold more than "
    f"{SCRATCH_BYTES // MB} MB or {SCRATCH_FILES} files.",
)


def create_memory_fault(limits: Limits) -> Fault:
    return Fault(SeatStatus.MEMORY, f"Memory limit exceeded: memory_mb={limits.memory_mb}.")


def create_group_memory_fault(limits: Limits) -> Fault:
    return Fault(
        SeatStatus.MEMORY,
        f"Memory limit exceeded: group_memory_mb={limits.group_memory_mb}, for all seats of the "
        "group together. This seat used the most memory.",
    )


def create_timeout_fault(
    seat: SeatConnection,
    limit_name: str,
    limit_seconds: float,
    cpu_seconds: float,
    blocked_seconds: float,
    is_blocked: bool,
) -> Fault:
    message = (
        f"Time limit exceeded: {limit_name}={limit_seconds:g}, "
        f"used {cpu_seconds + blocked_seconds:.2f} s "
        f"({cpu_seconds:.2f} s CPU, {blocked_seconds:.2f} s blocked)."
    )
    if is_blocked and seat.job.argv:
        message += f" {_get_protocol_hint(seat)}"
    return Fault(SeatStatus.TIMEOUT, message)


def _get_protocol_hint(seat: SeatConnection) -> str:
    if not seat.has_read_request():
        return "The player had not read the whole request from stdin."
    if seat.has_partial_line:
        return "The last line on stdout is incomplete. Write a newline after each reply, and flush."
    return (
        "The player read the request and then blocked. Flush stdout after each reply, which is "
        'one line of JSON, with double quotes: it starts with {" or {}.'
    )


def classify_exit(seat: SeatConnection, limits: Limits, log: str) -> Fault:
    """Return the fault of a reaped seat that closed its stdout with a request pending.

    Raise `HostOutOfMemoryError` if the host, not the player, caused the exit.
    """
    assert seat.exit
    exit_code, reason = seat.exit.code, seat.exit.reason
    if reason is ExitReason.SCRATCH_QUOTA:
        return _SCRATCH_QUOTA_FAULT
    peak_bytes = seat.exit.peak_bytes - (seat.instance.imported_bytes if seat.job.call else 0)
    if limits.memory_mb and peak_bytes > limits.memory_mb * MB:
        return create_memory_fault(limits)
    if reason is ExitReason.HOST_OOM:
        raise HostOutOfMemoryError
    if reason is ExitReason.CONTAINER_OOM:
        return create_group_memory_fault(limits)
    if exit_code and any(marker in log[-_LOG_TAIL_LENGTH:] for marker in _OUT_OF_MEMORY_MARKERS):
        return create_memory_fault(limits)
    if exit_code >= 0:
        event = f"exited with status {exit_code}"
    elif exit_code == -signal.SIGKILL:
        event = "closed its stdout or was killed (signal 9)"
    else:
        event = f"was terminated by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    hint = _get_stack_hint(seat, exit_code, log) or find_crash_hint(log)
    message = f"The player process {event} before replying to the request. {hint}"
    return Fault(SeatStatus.CRASH, message.rstrip())


def _get_stack_hint(seat: SeatConnection, exit_code: int, log: str) -> str:
    limit = f"the main thread's stack limit is {seat.job.stack_bytes // MB} MB"
    if seat.job.stack_bytes > DEFAULT_STACK_BYTES:
        limit += ", which follows memory_mb"
    if _JAVA_STACK_OVERFLOW_PATTERN.search(log):
        return f"It threw java.lang.StackOverflowError: {limit}. Check for infinite recursion."
    if exit_code == -signal.SIGSEGV:
        return f"The cause is an invalid memory access or a stack overflow: {limit}."
    return ""
