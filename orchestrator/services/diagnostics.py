"""Probe the host's sandbox backends, compilers and Python packages."""

import importlib.util
import os
import platform
import sys

from msgspec import Struct

from orchestrator.execution.ray_support import describe_missing_ray as describe_missing_ray
from orchestrator.submissions.host_check import PROBES, PYTHON_PROBE, Probe, check_probe
from sandbox.backends.base import NO_NAMESPACES
from sandbox.backends.names import BackendName
from sandbox.backends.selection import CONTAINER_VARIABLE, select_backend
from sandbox.errors import ContainerRequiredError, MissingToolError, SandboxError
from sandbox.host import runtime
from sandbox.host.package_permissions import check_package_permissions
from sandbox.host.toolchains import find_tools
from sandbox.instances.instance import SandboxInstance
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program

_ISOLATION_DESCRIPTIONS = {
    "container": "a container, with a root file system without /proc",
    "namespaces": "namespaces, with a root file system without /proc",
    "landlock": (
        "no namespaces, which this host forbids.\n`play`, `check` and `compare` work, but `run` "
        f"and `rerun` accept only the example submissions. {NO_NAMESPACES.removesuffix('.')}"
    ),
}
_CONTAINER_HINT = (
    "The daemon cannot share a Unix socket with this host, so `auto` does not select it. With "
    "--sandbox docker, a command runs in a container. To test that: tourney doctor --sandbox docker"
)
_COMMON_LANGUAGES = ["Java", "C", "C++"]  # reported if they are not installed
_PYTHON_PACKAGES = ["numpy", "scipy", "shapely"]


class BackendStatus(Struct, frozen=True):
    """Whether a seat can run in a backend."""

    name: BackendName
    is_available: bool
    details: str  # the isolation mechanisms if available, otherwise the error message
    working_languages: list[str] = []
    errors: list[str] = []  # one per installed language that fails

    @property
    def is_isolating(self) -> bool:
        """Whether the backend is available and isolates players, at least in local sessions."""
        return self.is_available and self.name != BackendName.NONE


def describe_host() -> str:
    """Return the runtime identity, operating system and kernel release."""
    return f"{runtime.get_runtime_identity()}, {platform.system()} {platform.release()}"


def list_backend_names(image: str | None) -> list[BackendName]:
    """List the backends that can run `image`, or all backends if it is None."""
    if image or os.environ.get(CONTAINER_VARIABLE):
        return [BackendName.DOCKER]
    return [BackendName.DOCKER, BackendName.NATIVE, BackendName.NONE]


def probe_backend(
    name: BackendName, image: str | None, is_requested: bool = False
) -> BackendStatus:
    """Play a known-good player of each installed language in the backend.

    Raise `ContainerRequiredError` if other commands would be repeated in a container: on Linux
    only if the backend `is_requested` by name.
    """
    # Allow the fallback, so that a host without namespaces is described rather than rejected.
    requested_name = BackendName.NATIVE_INSECURE if name == BackendName.NATIVE else name
    try:
        with InstancePool(select_backend(requested_name, image)[0]) as pool:
            instance = pool.acquire_instances({name: lambda: Program({})}, 0)[name]
            check_probe(pool, PYTHON_PROBE)
            status = BackendStatus(name, True, _describe_isolation(instance))
            if name != BackendName.NONE:
                _probe_languages(pool, status, instance.ready.has_seat_uids)
            return status
    except SandboxError as error:
        if not isinstance(error, ContainerRequiredError):
            return BackendStatus(name, False, str(error))
        if is_requested or sys.platform != "linux":
            raise
        return BackendStatus(name, False, _CONTAINER_HINT)


def _probe_languages(pool: InstancePool, status: BackendStatus, has_seat_uids: bool) -> None:
    """Add the outcome of each installed language to `status`."""
    for probe in PROBES:
        if not (pool.backend.image or all(tool in find_tools() for tool in probe.tools)):
            continue
        try:
            check_probe(pool, probe)
            if probe is PYTHON_PROBE and has_seat_uids and not pool.backend.image:
                check_package_permissions()
        except MissingToolError:  # an image need not have every language
            continue
        except SandboxError as error:
            status.errors.append(str(error))
        else:
            status.working_languages.append(probe.language)


def list_missing_toolchains() -> list[Probe]:
    """List the probes of the common languages that the host lacks."""
    return [
        probe
        for probe in PROBES
        if probe.language in _COMMON_LANGUAGES and not find_tools().keys() >= set(probe.tools)
    ]


def list_python_packages() -> list[str]:
    """List the installed packages among those that players commonly import."""
    return [name for name in _PYTHON_PACKAGES if importlib.util.find_spec(name)]


def _describe_isolation(instance: SandboxInstance) -> str:
    if instance.isolation_mode == "off":
        return "No isolation: for trusted code only."
    uid_description = "a uid per seat" if instance.ready.has_seat_uids else "the current user's uid"
    return (
        f"Landlock ABI {instance.ready.landlock_abi}, seccomp, {uid_description}, "
        f"{_ISOLATION_DESCRIPTIONS[instance.isolation_mode]}."
    )
