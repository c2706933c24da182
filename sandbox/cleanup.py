"""The cleanup process: `python -m sandbox.cleanup WORKSPACE_DIRECTORY OWNER_PID`.

`Workspace` arranges for it to run if the owner exits without having removed the workspace.
"""

import contextlib
import sys
import time
from pathlib import Path

from sandbox.errors import SandboxError
from sandbox.host.workspace import (
    DOCKER_MARKER_NAME,
    is_container_starting,
    kill_log_writers,
    remove_directory,
)

_MAX_ATTEMPTS = 60
_RETRY_SECONDS = 0.25
# A pending `create` request may still produce a container after the owner has exited.
_ATTEMPTS_WHILE_STARTING = 8


def remove_stale_resources(directory: Path, owner_pid: int) -> None:
    """Remove the workspace `directory`, its labeled containers and its log writers."""
    min_attempts = _ATTEMPTS_WHILE_STARTING if is_container_starting(directory) else 0
    for attempt in range(_MAX_ATTEMPTS):
        time.sleep(_RETRY_SECONDS)  # supervisors exit when their control sockets close
        with contextlib.suppress(OSError, SandboxError):
            kill_log_writers(directory, owner_pid)
            # The last attempt removes the directory even if Docker is unreachable.
            if (directory / DOCKER_MARKER_NAME).exists() and attempt < _MAX_ATTEMPTS - 1:
                from sandbox.backends.docker import remove_labeled_containers  # slow to import

                remove_labeled_containers(directory)
            if attempt >= min_attempts:
                remove_directory(directory)
                return


if __name__ == "__main__":
    remove_stale_resources(Path(sys.argv[1]), int(sys.argv[2]))
