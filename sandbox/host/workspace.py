"""A private temporary directory that is removed when its process exits, even after SIGKILL."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from sandbox.errors import SandboxUnavailableError
from sandbox.host.process_listing import kill_writers
from sandbox.supervisor.scratch_directory import empty_directory

WORKSPACE_LABEL = "tourney.workspace"  # the Docker label whose value is the workspace path
SOCKET_NAME = "socket"  # exists in an instance's directory while its container is starting
LOG_DIRECTORY_NAME = (
    "ray"  # processes that write below this subdirectory are killed with the workspace
)
DOCKER_MARKER_NAME = "used-docker"
# Run the arguments if stdin closes before a line arrives. The background subshell uses no CPU, and
# is reparented out of this process tree, which Ray kills together with a worker.
_RUN_ON_EOF_SCRIPT = 'exec 3<&0; (read -r _ <&3 || exec "$@") &'


def _select_parent_directory() -> str:
    """Return a directory for temporary files in which programs can be executed."""
    cache_directory = platformdirs.user_cache_dir("tourney")
    candidates = [tempfile.gettempdir(), "/var/tmp", cache_directory]
    for directory in candidates:
        with contextlib.suppress(OSError):
            if directory == cache_directory:
                Path(directory).mkdir(0o700, parents=True, exist_ok=True)
            is_noexec = os.statvfs(directory).f_flag & getattr(os, "ST_NOEXEC", 0)
            if os.access(directory, os.W_OK) and not is_noexec:
                return directory
    raise SandboxUnavailableError(
        f"Each of {', '.join(candidates)} is read-only or mounted noexec. "
        "Set TMPDIR to a directory in which programs can be executed."
    )


class Workspace:
    def __init__(self, parent: str | None = None) -> None:
        parent = parent or _select_parent_directory()
        self.path = Path(tempfile.mkdtemp(prefix="tourney-", dir=parent)).resolve()
        argv = [sys.executable, "-P", "-m", "sandbox.cleanup", str(self.path), str(os.getpid())]
        read_fd, self._cleanup_fd = os.pipe()
        subprocess.run(
            ["/bin/sh", "-c", _RUN_ON_EOF_SCRIPT, "tourney-cleanup", *argv],
            stdin=read_fd,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
        )
        os.close(read_fd)

    def mark_docker_used(self) -> None:
        (self.path / DOCKER_MARKER_NAME).touch()

    def close(self) -> None:
        """Remove the workspace. If that fails, the cleanup process retries."""
        with contextlib.suppress(OSError):
            kill_log_writers(self.path, os.getpid())
            if not is_container_starting(self.path):
                remove_directory(self.path)
                os.write(self._cleanup_fd, b"done\n")
        os.close(self._cleanup_fd)


def remove_directory(directory: Path) -> None:
    if directory.exists():
        empty_directory(str(directory))
        directory.rmdir()


def is_container_starting(workspace_directory: Path) -> bool:
    return any(workspace_directory.glob(f"*/{SOCKET_NAME}"))


def kill_log_writers(workspace_directory: Path, owner_pid: int) -> None:
    """Kill Ray's agents, which would otherwise outlive their node by a minute."""
    if (log_directory := workspace_directory / LOG_DIRECTORY_NAME).exists():
        kill_writers(log_directory, excluded_pid=owner_pid)
