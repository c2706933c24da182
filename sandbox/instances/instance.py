"""A running sandbox for one submission: its staged files and the client of its supervisor."""

import contextlib
import os
import re
import socket
import sys
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sandbox import limits
from sandbox.backends.base import NO_NAMESPACES, UNCONFINED_HINT, Backend
from sandbox.backends.names import BackendName
from sandbox.control_protocol import (
    MAX_JOBS_PER_MESSAGE,
    Configure,
    CopyPlan,
    Exit,
    Failed,
    Import,
    Imported,
    ImportLimits,
    IsolationMode,
    Job,
    Message,
    Ready,
    Reap,
    Reaped,
    Spawn,
    Spawned,
    receive_message,
    send_message,
)
from sandbox.errors import MissingToolError, SandboxError, SandboxUnavailableError
from sandbox.host.package_permissions import check_package_permissions
from sandbox.host.process_stats import read_memory_usage
from sandbox.host.runtime import WRAPPER_DIRECTORY
from sandbox.host.toolchains import create_wrapper_scripts
from sandbox.host.workspace import Workspace, remove_directory
from sandbox.instances.copy_plan import create_copy_plan
from sandbox.instances.program import Program, add_bytecode, read_support_files, write_files
from sandbox.instances.seccomp_filter import compile_filter
from sandbox.instances.stack_size import compute_stack_bytes, list_resizable_programs

_REPLY_TIMEOUT_SECONDS = 120
_SEAT_SCRATCH_QUOTA = (limits.SCRATCH_BYTES, limits.SCRATCH_FILES, limits.GROUP_SCRATCH_BYTES)
_BUILD_SCRATCH_QUOTA = (1024 * limits.MB, 50_000, 1024 * limits.MB)
_MAX_REJECTED_IMPORTS = 5  # each costs a supervisor restart
# The outcome for each list of imports, so that a later instance does not repeat rejected ones.
_accepted_imports: dict[Hashable, Sequence[str]] = {}

M = TypeVar("M", bound=Message)


class SeatProcess(Struct):
    """A confined process that waits for its seed. The host's pipe ends are non-blocking."""

    pid: int
    stdin: int
    stdout: int
    stderr: int


class _NamespacesDeniedError(SandboxUnavailableError):
    """The host denies `unshare`."""


def _create_import_limits(backend: Backend, group_memory_mb: int) -> ImportLimits:
    seccomp_filter = (
        b"" if backend.name is BackendName.NONE else compile_filter(False, for_import=True)
    )
    memory_bytes = min(limits.IMPORT_BYTES, group_memory_mb * limits.MB // 2 or limits.IMPORT_BYTES)
    return ImportLimits(seccomp_filter, limits.IMPORT_SECONDS, memory_bytes)


class SandboxInstance:
    def __init__(
        self,
        backend: Backend,
        workspace: Workspace,
        program: Program,
        memory_mb: int,
        cpus: Sequence[int] = (),
        for_build: bool = False,
    ) -> None:
        self.imported_bytes = 0  # memory that `program.imports` added, shared by all seats
        self.rejected_imports: dict[str, str] = {}  # name to reason
        self._working_directory = program.working_directory
        self._file_sizes = {path: len(content) for path, content in program.files.items()}
        self._copy_plans: dict[int, CopyPlan | None] = {}  # by seat count
        self._resizable_programs = list_resizable_programs(program.files)
        cache_key = backend.name, backend.identity, tuple(program.imports), memory_mb
        names = _accepted_imports.get(cache_key, program.imports if sys.platform == "linux" else ())
        while True:
            import_limits = _create_import_limits(backend, memory_mb) if names else None
            self._start_supervisor(
                backend, workspace, program, memory_mb, cpus, for_build, import_limits
            )
            try:
                retry_names = self._import_names(names)
            except BaseException:
                self.close()
                raise
            if retry_names is None:
                break
            self.close()
            names = retry_names
        _accepted_imports[cache_key] = names

    def _import_names(self, names: Sequence[str]) -> Sequence[str] | None:
        """Return None on success, or the names to import in a replacement supervisor."""
        self.imported_bytes = 0
        for index, name in enumerate(names):
            try:
                with self._translate_errors():
                    send_message(self._control, Import(name))
                    result = self._receive_reply(Imported)[0]
            except SandboxError as error:
                result = Imported(error=str(error))
            if result.error:
                self.rejected_imports[name] = result.error
                if result.is_limit_exceeded or len(self.rejected_imports) >= _MAX_REJECTED_IMPORTS:
                    return names[:index]
                prefixes = f"{name}.", f"{name}:"
                return [other for other in names if not f"{other}.".startswith(prefixes)]
            self.imported_bytes = result.total_bytes
        return None

    def _start_supervisor(
        self,
        backend: Backend,
        workspace: Workspace,
        program: Program,
        memory_mb: int,
        cpus: Sequence[int],
        for_build: bool,
        import_limits: ImportLimits | None,
    ) -> None:
        self._directory = Path(tempfile.mkdtemp(dir=workspace.path))
        with self._translate_errors():
            write_files(self._directory / "submission", program.files)
            write_files(
                self._directory / "support",
                add_bytecode({**program.support, **read_support_files()}),
            )
            write_files(self._directory / "support" / WRAPPER_DIRECTORY, create_wrapper_scripts())
            (self._directory / "scratch").mkdir()
            (self._directory / "scratch").chmod(0o733)
        scratch_quota = _BUILD_SCRATCH_QUOTA if for_build else _SEAT_SCRATCH_QUOTA
        while True:
            self._supervisor = supervisor = backend.start_supervisor(
                workspace, self._directory, memory_mb * limits.MB, scratch_quota[2]
            )
            self._control = supervisor.control
            self._control.settimeout(_REPLY_TIMEOUT_SECONDS)
            if hasattr(socket, "SO_PASSCRED"):  # reports pids in the host's pid namespace
                self._control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            # Landlock does not govern chmod, so only read-only mounts protect the host from it.
            may_chmod = for_build and supervisor.isolation_mode is not IsolationMode.LANDLOCK
            is_confined = backend.name is not BackendName.NONE
            seccomp_filter = compile_filter(for_build, may_chmod=may_chmod) if is_confined else b""
            config = Configure(
                supervisor.isolation_mode,
                supervisor.directory,
                supervisor.readable_paths,
                seccomp_filter,
                *scratch_quota,
                cpus,
                program.tools,
                program.preload,
                program.prepare,
                import_limits,
            )
            try:
                with self._translate_errors():
                    send_message(self._control, config)
                    self.ready, self.supervisor_pid = self._receive_reply(Ready)
                break
            except BaseException as error:
                self.close_control_socket()
                supervisor.wait()
                if not (isinstance(error, _NamespacesDeniedError) and backend.disable_namespaces()):
                    raise
        self.isolation_mode = supervisor.isolation_mode
        self.home = f"{supervisor.directory}/submission"
        try:
            self._check_host(backend, program, for_build)
        except SandboxUnavailableError:
            self.close()
            raise

    def _check_host(self, backend: Backend, program: Program, for_build: bool) -> None:
        if self.supervisor_pid and not read_memory_usage(self.supervisor_pid).thread_count:
            raise SandboxUnavailableError(
                "/proc hides the sandbox's processes (hidepid), so limits cannot be enforced. "
                "Run tourney as root or in /proc's gid= group, or use --sandbox native."
            )
        if self.ready.missing_tools:
            runtime_name = f"Image {backend.image}" if backend.image else "This host"
            raise MissingToolError(
                f"{runtime_name} is missing required tools: {', '.join(self.ready.missing_tools)}."
            )
        has_host_packages = not (backend.image or for_build)
        if self.ready.has_seat_uids and has_host_packages and program.may_import_packages:
            check_package_permissions()

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            stderr = self._supervisor.read_stderr()
            raise SandboxError(
                f"The supervisor process exited unexpectedly. {stderr}".strip()
            ) from None
        except OSError as error:
            raise SandboxError(f"The sandbox failed: {error}") from None

    def _receive_reply(self, reply_type: type[M]) -> tuple[M, int | None]:
        message, _, pid = receive_message(self._control)
        if isinstance(message, Failed):
            if reply_type is not Ready:
                raise SandboxError(f"The sandbox failed: {message.error}")
            if message.is_unshare_denied:
                raise _NamespacesDeniedError(
                    f"Cannot create namespaces: {message.error}. {NO_NAMESPACES}"
                )
            raise SandboxUnavailableError(
                f"The sandbox is unavailable on this host: {message.error}. {UNCONFINED_HINT}"
            )
        assert isinstance(message, reply_type)
        if pid == 0 and reply_type is Spawned:
            raise SandboxUnavailableError(
                "Docker's containers are outside this process's pid namespace, so CPU clocks "
                "cannot be read. Run tourney on the daemon's host, or use --sandbox native."
            )
        return message, pid

    def add_stack_limit(self, job: Job, memory_mb: int) -> Job:
        stack_bytes = compute_stack_bytes(job.argv, memory_mb, self._resizable_programs)
        return replace(job, stack_bytes=stack_bytes)

    def remove_path_prefixes(self, log: str) -> str:
        """Make the paths of the submission and of its private copies relative."""
        prefix = re.escape(self.home.removesuffix("submission"))
        return log and re.sub(rf"{prefix}(?:scratch/\d+-[0-9a-f]+/)?submission/", "", log)

    def spawn_processes(
        self, jobs: Sequence[tuple[int, Job]], data_bytes: int
    ) -> dict[int, SeatProcess]:
        """Start a confined process for each (seat number, job) pair."""
        processes: dict[int, SeatProcess] = {}
        data_bytes = data_bytes and data_bytes + self.imported_bytes
        if self._working_directory and len(jobs) not in self._copy_plans:
            self._copy_plans[len(jobs)] = create_copy_plan(
                self._file_sizes, self._working_directory, len(jobs)
            )
        copy_plan = self._copy_plans.get(len(jobs))
        try:
            with self._translate_errors():
                for start_index in range(0, len(jobs), MAX_JOBS_PER_MESSAGE):
                    batch = list(jobs[start_index : start_index + MAX_JOBS_PER_MESSAGE])
                    self._send_spawn_request(Spawn(batch, data_bytes, copy_plan), processes)
                for _ in jobs:
                    spawned, pid = self._receive_reply(Spawned)
                    processes[spawned.seat].pid = pid or spawned.pid
        except BaseException:
            for process in processes.values():
                for fd in process.stdin, process.stdout, process.stderr:
                    os.close(fd)
            raise
        return processes

    def _send_spawn_request(self, spawn: Spawn, processes: dict[int, SeatProcess]) -> None:
        child_fds: list[int] = []
        try:
            for number, _ in spawn.jobs:
                stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
                child_fds += stdin[0], stdout[1], stderr[1]
                host_fds = stdin[1], stdout[0], stderr[0]
                processes[number] = SeatProcess(0, *host_fds)
                for fd in host_fds:
                    os.set_blocking(fd, False)
            send_message(self._control, spawn, child_fds)
        finally:
            for fd in child_fds:
                os.close(fd)

    def reap_processes(self, seats: list[int] | None = None) -> dict[int, Exit]:
        """Kill and reap `seats`; if None, reap all and delete their scratch files.

        Raise `SandboxError` if the supervisor has failed.
        """
        with self._translate_errors():
            send_message(self._control, Reap(seats))
            return self._receive_reply(Reaped)[0].exits

    def close_control_socket(self) -> None:
        """Make the supervisor exit, without waiting for it."""
        self._control.close()

    def close(self) -> None:
        self.close_control_socket()
        self._supervisor.wait()
        remove_directory(self._directory)
