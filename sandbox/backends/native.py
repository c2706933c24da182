"""The backends that need no daemon: `native` and `none`."""

import socket
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from sandbox.backends.base import SUPERVISOR_ARGUMENTS, SupervisorHandle
from sandbox.backends.names import BackendName
from sandbox.control_protocol import IsolationMode
from sandbox.host import runtime
from sandbox.host.workspace import Workspace


class UnconfinedBackend:
    name = BackendName.NONE
    image: str | None = None
    identity = runtime.get_runtime_identity()
    namespaces_optional = False

    def __init__(self) -> None:
        self.isolation_mode = IsolationMode.OFF
        self.readable_paths: list[str] = []

    def start_supervisor(
        self, workspace: Workspace, directory: Path, memory_bytes: int, scratch_bytes: int
    ) -> SupervisorHandle:
        host_socket, supervisor_socket = socket.socketpair()
        stderr_path = directory / "stderr"
        with supervisor_socket, stderr_path.open("wb") as stderr:
            process = subprocess.Popen(
                [sys.executable, *SUPERVISOR_ARGUMENTS, str(supervisor_socket.fileno())],
                pass_fds=[supervisor_socket.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd="/",
                env=runtime.build_environment(str(directory / "support")),
                # A debugger needs the controlling terminal.
                start_new_session=self.isolation_mode is not IsolationMode.OFF,
            )

        def wait_for_exit() -> None:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

        def read_stderr() -> str:
            return stderr_path.read_text(errors="replace")

        return SupervisorHandle(
            host_socket,
            self.isolation_mode,
            str(directory),
            self.readable_paths,
            wait_for_exit,
            read_stderr,
        )

    def adopt_identity(self, stored_identities: Collection[str]) -> None:
        pass

    def disable_namespaces(self) -> bool:
        return False


class NativeBackend(UnconfinedBackend):
    name = BackendName.NATIVE

    def __init__(self, hidden_paths: Sequence[Path], namespaces_optional: bool = False) -> None:
        self.namespaces_optional = namespaces_optional
        self.isolation_mode = IsolationMode.NAMESPACES
        self.readable_paths = runtime.list_runtime_paths(hidden_paths)

    def disable_namespaces(self) -> bool:
        if self.namespaces_optional:
            self.isolation_mode = IsolationMode.LANDLOCK
        return self.namespaces_optional
