"""Select a backend by name."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from sandbox.backends.base import UNCONFINED_HINT, Backend
from sandbox.backends.names import BackendName
from sandbox.backends.native import NativeBackend, UnconfinedBackend
from sandbox.errors import ContainerRequiredError, SandboxUnavailableError

CONTAINER_VARIABLE = "TOURNEY_IN_CONTAINER"  # set if all of tourney runs in a container


def _is_docker_running() -> bool:
    if not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "version"], capture_output=True).returncode == 0


def get_option_value(backend: Backend) -> BackendName:
    """Return the name for which `select_backend` returns an equivalent backend."""
    return BackendName.NATIVE_INSECURE if backend.namespaces_optional else backend.name


def select_backend(
    name: str, image: str | None, hidden_paths: Sequence[Path] = ()
) -> tuple[Backend, str | None]:
    """Return the backend called `name`, and the reason if `auto` fell back from Docker.

    No seat can read `hidden_paths`, even if they are inside the runtime.
    """
    is_native = name in (BackendName.NATIVE, BackendName.NATIVE_INSECURE)
    if image and (is_native or name == BackendName.NONE):
        raise SandboxUnavailableError(f"`image: {image}` needs the docker sandbox, not {name}.")
    if name == BackendName.NONE:
        return UnconfinedBackend(), None
    if sys.platform != "linux":
        if not is_native and _is_docker_running():
            raise ContainerRequiredError("This command needs a Linux machine or VM.")
        raise SandboxUnavailableError(
            "Without Linux, only the docker sandbox isolates players, and it needs a running "
            f"Docker, such as Docker Desktop. {UNCONFINED_HINT}"
        )
    if is_native:
        return NativeBackend(
            hidden_paths, namespaces_optional=name == BackendName.NATIVE_INSECURE
        ), None

    if os.environ.get(CONTAINER_VARIABLE):
        if image:
            raise SandboxUnavailableError(
                f"`image: {image}` needs Docker Engine on Linux. Remove that key, and set "
                "TOURNEY_BASE_IMAGE instead."
            )
        backend = NativeBackend(hidden_paths)
        backend.name = BackendName.DOCKER  # a store records it, so later runs use a container too
        return backend, None

    from sandbox.backends.docker import DockerBackend  # slow to import

    try:
        return DockerBackend(image, hidden_paths), None
    except SandboxUnavailableError as error:
        if name == BackendName.DOCKER or image:
            raise
        return NativeBackend(hidden_paths), str(error)
