"""The supervisor: the first process of a sandbox. It forks and reaps seats.

Its only argument is the control socket, as a descriptor or a path. When the socket closes, it kills
all seats and exits. It never loads a submission's code. A seat can read anything that this process
has held in memory, so the host sends it no secrets.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
from typing import TYPE_CHECKING

from sandbox.control_protocol import (
    CHROOT_DIRECTORY,
    Configure,
    Exit,
    ExitReason,
    Failed,
    Import,
    IsolationMode,
    Ready,
    Reap,
    Reaped,
    Spawn,
    receive_message,
    send_message,
)
from sandbox.supervisor import namespaces, python_seat, seeding, single_process, syscalls
from sandbox.supervisor.child_process import compute_rlimits, run_child_process
from sandbox.supervisor.confinement import DEVICES, Confinement, choose_first_uid, get_landlock_abi
from sandbox.supervisor.oom_monitor import OomMonitor
from sandbox.supervisor.scratch_directory import (
    count_unlinked_bytes,
    empty_directory,
    exceeds_quota,
    format_tmpfs_options,
)

if TYPE_CHECKING:
    from sandbox.supervisor.importer import Importer

_QUOTA_POLL_SECONDS = 0.1
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class IsolationError(Exception):
    """Isolation cannot be applied. The arguments are the fields of `Failed`."""


class Supervisor:
    def __init__(self, control: socket.socket, config: Configure) -> None:
        self.control, self.config = control, config
        self.scratch_root = f"{config.directory}/scratch"
        self.seats: dict[int, int] = {}  # seat number to pid; valid until reaped
        self.seats_over_quota: set[int] = set()
        self.confinement: Confinement | None = None
        self.loadavg_fd = -1  # opened before chroot hides /proc
        self.oom_monitor: OomMonitor | None = None
        self.importer: Importer | None = None
        if config.cpus:
            syscalls.set_cpu_affinity(config.cpus)
        if config.isolation_mode is not IsolationMode.OFF:
            self._apply_isolation()
        else:
            self._create_importer()
        self._preload_modules()

    def _create_importer(self) -> None:
        if self.config.import_limits:
            from sandbox.supervisor.importer import Importer  # it would enlarge every other fork

            self.importer = Importer(self.config.import_limits)

    def _apply_isolation(self) -> None:
        config = self.config
        if not get_landlock_abi():
            raise IsolationError(
                "Landlock is not available. It needs Linux 5.13 or later with `landlock` in the "
                "boot option lsm=, and in a container Docker 20.10.17 or later"
            )
        first_uid = choose_first_uid()
        submission, support = f"{config.directory}/submission", f"{config.directory}/support"
        readable_paths = config.readable_paths
        if config.isolation_mode is IsolationMode.NAMESPACES:
            try:
                namespaces.enter_namespaces(as_root=first_uid is not None)
            except OSError as error:
                raise IsolationError(str(error), True) from None
            namespaces.become_init()
        self.oom_monitor = OomMonitor(in_container=config.isolation_mode is IsolationMode.CONTAINER)
        self._create_importer()
        self.loadavg_fd = os.open("/proc/loadavg", os.O_RDONLY)
        if config.isolation_mode is IsolationMode.NAMESPACES:
            root, options = (
                f"{config.directory}/jail",
                format_tmpfs_options(config.total_scratch_bytes),
            )
            visible_paths = [*readable_paths, submission, support, *DEVICES]
            try:
                namespaces.build_root_filesystem(root, visible_paths, self.scratch_root, options)
                os.chroot(root)
            except PermissionError as error:  # a host may allow `unshare` but no use of it
                raise IsolationError(f"cannot change the root directory: {error}", True) from None
        elif config.isolation_mode is IsolationMode.CONTAINER:
            os.chroot(CHROOT_DIRECTORY)
            excluded = {"dev", "proc", "sys", "tmp", config.directory.strip("/")}
            readable_paths = readable_paths or [
                f"/{name}" for name in os.listdir("/") if name not in excluded
            ]
        elif first_uid is not None:  # seats need search permission on these directories
            for directory in config.directory, os.path.dirname(config.directory):
                os.chmod(directory, 0o711)
        os.chdir("/")
        if first_uid is None and os.geteuid() == 0:
            raise IsolationError("seats would run as root, since no other uid is available")
        self.confinement = Confinement(
            [*readable_paths, support], submission, config.seccomp, first_uid
        )
        if first_uid is not None:
            os.setresuid(first_uid, 0, 0)  # `access` checks the real uid
            is_readable = os.access(os.__file__, os.R_OK) and os.access(socket.__file__, os.R_OK)
            os.setresuid(0, 0, 0)
            if not is_readable:
                raise IsolationError(
                    f"the seats' uids cannot read {os.__file__}. Use a Python "
                    "that is world-readable, such as the system's"
                )

    def _preload_modules(self) -> None:
        if java := _find_executable(
            "java"
        ):  # without /proc, its launcher cannot find its libraries
            libraries = os.path.normpath(f"{os.path.realpath(java)}/../../lib")
            paths = [os.environ.get("LD_LIBRARY_PATH"), libraries]
            os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        seeding.patch_default_seed()
        single_process.install_patches()
        for name in self.config.preload:
            with contextlib.suppress(ModuleNotFoundError):  # reported by the seat that needs it
                importlib.import_module(name)
        if "numpy" in sys.modules:
            importlib.import_module("numpy.random")
        if self.config.prepare:
            python_seat.import_object(self.config.prepare[0])(*self.config.prepare[1:])
        gc.collect()
        gc.set_threshold(20_000)  # collections are expensive with cold CPU caches
        gc.freeze()  # otherwise a collection in a seat would copy all inherited pages

    def serve_requests(self) -> None:
        confinement = self.confinement
        missing_tools = [tool for tool in self.config.tools if not _find_executable(tool)]
        send_message(
            self.control,
            Ready(
                confinement.abi if confinement else 0,
                bool(confinement and confinement.first_uid),
                missing_tools,
            ),
        )
        while True:
            timeout = _QUOTA_POLL_SECONDS if self.seats else None
            if not select.select([self.control], [], [], timeout)[0]:
                self._enforce_scratch_quota()
                continue
            message, pipes, _ = receive_message(self.control)
            if isinstance(message, Spawn):
                self._spawn_seats(message, pipes)
            elif isinstance(message, Import):
                assert self.importer
                send_message(
                    self.control, imported := self.importer.import_name(message.name, confinement)
                )
                if imported.error:
                    return
            elif isinstance(message, Reap):
                send_message(self.control, Reaped(self.reap_seats(message.seats)))

    def _spawn_seats(self, spawn: Spawn, pipes: list[int]) -> None:
        shared_task_count = None
        if self.confinement and self.confinement.first_uid is None:
            shared_task_count = int(os.pread(self.loadavg_fd, 128, 0).split()[3].split(b"/")[1])
        rlimits = compute_rlimits(
            self.config, spawn.jobs[0][1], spawn.data_bytes, shared_task_count
        )
        home = f"{self.config.directory}/submission"
        for job in {job for _, job in spawn.jobs if job.call}:
            if self.importer:
                self.importer.unload_shadowed_modules([f"{home}/{job.path}", home])
            python_seat.resolve_entry_point(job, home)
        if self.oom_monitor:
            self.oom_monitor.begin_forking()
        for index, (seat, job) in enumerate(spawn.jobs):
            if pid := os.fork():
                self.seats[seat] = pid
            else:
                seat_pipes = pipes[3 * index : 3 * index + 3]
                run_child_process(
                    self.config,
                    self.confinement,
                    rlimits,
                    self.control.fileno(),
                    seat,
                    job,
                    seat_pipes,
                    spawn.copy_plan,
                )
        if self.oom_monitor:
            self.oom_monitor.end_forking()
        for pipe in pipes:
            os.close(pipe)

    def reap_seats(self, seats: list[int] | None) -> dict[int, Exit]:
        seat_numbers = list(self.seats) if seats is None else seats
        for seat in seat_numbers:
            self._kill_seat(seat)
        exits = {}
        for seat in seat_numbers:
            _, status, usage = os.wait4(self.seats.pop(seat), 0)
            code = os.waitstatus_to_exitcode(status)
            exits[seat] = Exit(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT)
            if seat in self.seats_over_quota:
                exits[seat].reason = ExitReason.SCRATCH_QUOTA
            elif code == -signal.SIGKILL and self.oom_monitor:
                exits[seat].reason = self.oom_monitor.get_kill_reason()
        if seats is None:
            self.seats_over_quota.clear()
            empty_directory(self.scratch_root)
        return exits

    def _kill_seat(self, seat: int) -> None:
        for kill in os.killpg, os.kill:  # a build's processes cannot leave its group
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(self.seats[seat], signal.SIGKILL)

    def _enforce_scratch_quota(self) -> None:
        """Kill the seats that exceed the quota of their scratch directories."""
        max_bytes, max_files = self.config.scratch_bytes, self.config.scratch_files
        if self.config.isolation_mode is IsolationMode.OFF:
            return
        if self.config.isolation_mode is not IsolationMode.LANDLOCK:
            # The tmpfs is private, so totals within the quota rule out a violation by any seat.
            usage = os.statvfs(self.scratch_root)
            used_bytes = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
            file_count = usage.f_files - usage.f_ffree
            if used_bytes <= max_bytes and file_count <= max_files:
                return
        for name in os.listdir(self.scratch_root):
            seat = int(name.partition("-")[0])
            if seat not in self.seats:
                continue
            remaining_bytes = max_bytes - count_unlinked_bytes(self.seats[seat])
            if remaining_bytes < 0 or exceeds_quota(
                f"{self.scratch_root}/{name}", remaining_bytes, max_files
            ):
                self.seats_over_quota.add(seat)
                self._kill_seat(seat)


def _find_executable(program: str) -> str | None:
    """Search PATH. Importing `shutil` would add three compression libraries to every fork."""
    paths = (f"{directory}/{program}" for directory in os.get_exec_path())
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def main(address: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the host handles Ctrl-C
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # Ray workers block some signals
    os.umask(0o022)
    if address.isdigit():
        control = socket.socket(fileno=os.dup(int(address)))  # `select` needs a low number
        os.close(int(address))
    else:
        control = socket.socket(socket.AF_UNIX)
        control.connect(address)
    supervisor = None
    try:
        config = receive_message(control)[0]
        assert isinstance(config, Configure)
        supervisor = Supervisor(control, config)
        supervisor.serve_requests()
    except (EOFError, ConnectionError):
        pass
    except IsolationError as error:
        send_message(control, Failed(*error.args))
    except Exception as error:
        send_message(control, Failed(f"{type(error).__name__}: {error}"))
    finally:
        if supervisor:
            supervisor.reap_seats(None)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
