"""Post-fork setup: attach the pipes, apply confinement, and only then run the job."""

import contextlib
import os
import resource
import traceback
from typing import NoReturn

from sandbox import limits
from sandbox.control_protocol import (
    SEED_BYTES,
    Configure,
    CopyPlan,
    Failed,
    Job,
    Spawned,
    encode_frame,
)
from sandbox.supervisor import python_seat, syscalls
from sandbox.supervisor.command_seat import exec_command
from sandbox.supervisor.confinement import Confinement
from sandbox.supervisor.working_directory import create_private_copy

_MAX_FD = (1 << 32) - 1
_MAX_BUILD_PROCESSES = 256
_HARD_STACK_LIMIT = resource.getrlimit(resource.RLIMIT_STACK)[1]


def compute_rlimits(
    config: Configure, job: Job, data_bytes: int, shared_task_count: int | None
) -> dict[int, int]:
    """Return the rlimits of `job`.

    `shared_task_count` is an upper bound on the existing tasks with the job's uid, or None if the
    job has a dedicated uid.
    """
    rlimits = {
        resource.RLIMIT_FSIZE: config.scratch_bytes,
        resource.RLIMIT_NOFILE: 1024 if job.build else limits.MAX_OPEN_FILES,
    }
    if data_bytes:
        rlimits[resource.RLIMIT_DATA] = data_bytes
    if job.build:
        rlimits[resource.RLIMIT_NPROC] = _MAX_BUILD_PROCESSES + (shared_task_count or 0)
    elif shared_task_count is None:  # otherwise the host counts the seat's threads
        rlimits[resource.RLIMIT_NPROC] = limits.MAX_THREADS
    return rlimits


def run_child_process(
    config: Configure,
    confinement: Confinement | None,
    rlimits: dict[int, int],
    control_fd: int,
    seat: int,
    job: Job,
    pipes: list[int],
    copy_plan: CopyPlan | None,
) -> NoReturn:
    exit_status, home = 1, f"{config.directory}/submission"
    try:
        # Generate the name after the fork, so that no other seat can `stat` the directory.
        scratch_directory = f"{config.directory}/scratch/{seat}-{os.urandom(8).hex()}"
        try:
            for target_fd, pipe in enumerate(pipes):
                os.dup2(pipe, target_fd)
            if not job.debug:
                os.setpgid(0, 0)
            if confinement:
                confinement.drop_privileges(seat)
            os.mkdir(scratch_directory, 0o700)
            if copy_plan:
                create_private_copy(copy_plan, home, f"{scratch_directory}/submission")
                home = f"{scratch_directory}/submission"
            os.chdir(f"{home}/{copy_plan.working_directory}" if copy_plan else home)
            if confinement:
                confinement.apply_to_process(scratch_directory, rlimits)
        except Exception as error:
            os.write(control_fd, encode_frame(Failed(f"cannot confine seat {seat}: {error}")))
            raise
        os.write(control_fd, encode_frame(Spawned(seat, os.getpid())))
        # In a Python built for an old libc, such as conda's, `closerange` makes one call per fd.
        if confinement:
            syscalls.call_libc("syscall", syscalls.CLOSE_RANGE, 3, _MAX_FD, 0)
        else:
            os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
        os.environ["TMPDIR"] = os.environ["HOME"] = scratch_directory
        if seed := os.read(0, SEED_BYTES):
            exit_status = _run_job(job, int.from_bytes(seed), home, scratch_directory)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(exit_status)


def _run_job(job: Job, seed: int, home: str, scratch_directory: str) -> int:
    if job.stack_bytes and job.argv[:1] != ("java",):  # the JVM allocates its own stack
        with contextlib.suppress(ValueError):  # the hard limit is lower
            resource.setrlimit(resource.RLIMIT_STACK, (job.stack_bytes, _HARD_STACK_LIMIT))
    if job.call:
        return python_seat.serve_requests(job, home, seed)
    if job.build:
        from sandbox.supervisor.build_job import run_build_job

        return run_build_job(job.build, scratch_directory)
    return exec_command(job, seed, scratch_directory)
