"""Run the build command of a submission in a dedicated sandbox instance."""

import contextlib
import os
import select
import time

from sandbox.control_protocol import SEED_BYTES, ExitReason, Job
from sandbox.errors import BuildError, HostOutOfMemoryError
from sandbox.host.process_listing import list_process_group
from sandbox.host.process_stats import is_sleeping
from sandbox.instances.instance import SandboxInstance, SeatProcess
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.limits import MB
from sandbox.session.log_buffer import LogBuffer

BUILD_TIMEOUT_SECONDS = 120  # CPU time plus blocked time
BUILD_MEMORY_MB = 2048
BUILD_OUTPUT_MB = 512
_POLL_SECONDS = 0.1


def run_build(pool: InstancePool, program: Program, command: str) -> bytes:
    """Run `command`, and return its working directory as an untrusted tar archive."""
    instance = SandboxInstance(
        pool.backend, pool.workspace, program, BUILD_MEMORY_MB, for_build=True
    )
    with contextlib.closing(instance), contextlib.ExitStack() as stack:
        process = instance.spawn_processes([(0, Job(build=command))], 2 * BUILD_MEMORY_MB * MB)[0]
        for fd in process.stdin, process.stdout, process.stderr:
            stack.callback(os.close, fd)
        os.write(process.stdin, bytes(SEED_BYTES))
        log = LogBuffer()
        try:
            archive = _read_archive(process, log)
        finally:
            process_exit = instance.reap_processes([0])[0]
    if process_exit.reason is ExitReason.HOST_OOM:
        raise HostOutOfMemoryError
    if process_exit.reason is ExitReason.SCRATCH_QUOTA:
        raise _create_error("exceeded its disk quota", log)
    if process_exit.reason is ExitReason.CONTAINER_OOM:
        raise _create_error(f"exceeded the memory limit of {BUILD_MEMORY_MB} MB", log)
    if process_exit.code:
        raise _create_error(f"failed with exit status {process_exit.code}", log)
    return archive


def _create_error(reason: str, log: LogBuffer) -> BuildError:
    return BuildError(f"The build {reason}.\n{log.get_text()}".strip())


def _read_archive(process: SeatProcess, log: LogBuffer) -> bytes:
    """Read stdout to its end, and stderr into `log`. Raise `BuildError` at a limit."""
    poller = select.poll()
    for fd in process.stdout, process.stderr:
        poller.register(fd, select.POLLIN)
    archive = bytearray()
    blocked_seconds, next_poll_time, is_building = 0.0, time.monotonic() + _POLL_SECONDS, True
    while (events := poller.poll(_POLL_SECONDS * 1000 * is_building)) or is_building:
        for fd, _ in events:
            if data := os.read(fd, 1 << 20):
                (archive.extend if fd == process.stdout else log.append)(data)
            else:
                poller.unregister(fd)
                is_building &= fd != process.stdout
        if len(archive) > BUILD_OUTPUT_MB * MB:
            raise _create_error(f"exceeded the output limit of {BUILD_OUTPUT_MB} MB", log)
        if time.monotonic() >= next_poll_time:
            if not is_building:  # a background process is still writing to stderr
                break
            members = list_process_group(process.pid)
            if all(is_sleeping(member.pid, b"R") for member in members):
                blocked_seconds += _POLL_SECONDS
            cpu_seconds = sum(member.cpu_seconds for member in members)
            if cpu_seconds + blocked_seconds > BUILD_TIMEOUT_SECONDS:
                raise _create_error(f"exceeded the time limit of {BUILD_TIMEOUT_SECONDS} s", log)
            if sum(member.resident_bytes for member in members) > BUILD_MEMORY_MB * MB:
                raise _create_error(f"exceeded the memory limit of {BUILD_MEMORY_MB} MB", log)
            next_poll_time = time.monotonic() + _POLL_SECONDS
    return bytes(archive)
