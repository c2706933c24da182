"""The backend protocol. A backend starts a supervisor and determines its runtime.

To add one, implement `Backend`, add a member to `names.BackendName`, and construct it in
`selection.select_backend`. `tourney doctor` probes the names that
`orchestrator.services.diagnostics.list_backend_names` returns.
"""

import socket
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from sandbox.backends.names import BackendName
from sandbox.control_protocol import IsolationMode
from sandbox.host.workspace import Workspace

SUPERVISOR_ARGUMENTS = ["-P", "-m", "sandbox.supervisor.fork_server"]
UNCONFINED_HINT = "To run trusted code without isolation, pass --sandbox none."
NO_NAMESPACES = (
    "Without namespaces, a player can learn its opponent's secrets through /proc. "
    "Install Docker Engine and pass --sandbox docker, or allow user namespaces (on Ubuntu: "
    "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0). "
    f"If you trust every submission, pass --sandbox {BackendName.NATIVE_INSECURE}."
)


class SupervisorHandle(Struct):
    """A running supervisor."""

    control: socket.socket
    isolation_mode: IsolationMode
    directory: str  # the instance's directory, as a path inside the sandbox
    readable_paths: list[str]
    wait: Callable[[], None]  # blocks until the supervisor exits; close `control` first
    read_stderr: Callable[[], str]


class Backend(Protocol):
    name: BackendName
    image: str | None
    identity: str  # of the runtime
    namespaces_optional: bool  # whether `disable_namespaces` has an effect

    def start_supervisor(
        self, workspace: Workspace, directory: Path, memory_bytes: int, scratch_bytes: int
    ) -> SupervisorHandle:
        """Start a supervisor for `directory`, with limits for all of its seats together.

        A `memory_bytes` of 0 means no limit.
        """
        ...

    def adopt_identity(self, stored_identities: Collection[str]) -> None:
        """Use one of `stored_identities` if it is release 0.1.0's name for the same runtime."""
        ...

    def disable_namespaces(self) -> bool:
        """Use `IsolationMode.LANDLOCK` for later instances. Return False if not permitted."""
        ...
