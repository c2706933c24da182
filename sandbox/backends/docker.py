"""The `docker` backend: one container per supervisor."""

import contextlib
import hashlib
import io
import json
import os
import select
import socket
import sys
import tarfile
import threading
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig, Mount
from docker.utils.socket import frames_iter

from sandbox.backends.base import SUPERVISOR_ARGUMENTS, UNCONFINED_HINT, SupervisorHandle
from sandbox.backends.names import BackendName
from sandbox.control_protocol import CHROOT_DIRECTORY, IsolationMode
from sandbox.errors import ContainerRequiredError, SandboxError, SandboxUnavailableError
from sandbox.host import runtime
from sandbox.host.workspace import SOCKET_NAME, WORKSPACE_LABEL, Workspace
from sandbox.limits import MB
from sandbox.supervisor.confinement import DEVICES
from sandbox.supervisor.scratch_directory import format_tmpfs_options

EMPTY_IMAGE = "tourney-empty:1"
_IMAGE_REQUIREMENTS = (
    "An image needs `python3` 3.11 or later on its PATH, the package msgspec, and `sh`."
)
_INSTANCE_DIRECTORY = "/tourney"
# Needed to chroot, set the seats' uids, kill the seats and delete their files.
_CAPABILITIES = ["SYS_CHROOT", "SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "FOWNER"]
_SUPERVISOR_BYTES = 256 * MB
_MAX_TASKS = 16_384
_API_TIMEOUT_SECONDS = 120


@contextlib.contextmanager
def _translate_docker_errors(
    action: str, error_type: type[SandboxError] = SandboxError
) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        raise error_type(
            f"Docker failed to {action}: {getattr(error, 'explanation', error)}"
        ) from None


def _connect_to_daemon() -> Any:
    try:
        api = docker.from_env(timeout=_API_TIMEOUT_SECONDS, max_pool_size=32).api
        version = api.version()
    except (DockerException, OSError) as error:
        if "Permission denied" in str(error):
            raise SandboxUnavailableError(
                "Permission denied on the Docker socket. Join the group `docker` and log in again, "
                "or use --sandbox native."
            ) from None
        raise SandboxUnavailableError(
            "Cannot connect to the Docker daemon. Start it, or use --sandbox native."
        ) from None
    is_desktop = "Docker Desktop" in version.get("Platform", {}).get("Name", "")
    if is_desktop or api.base_url != "http+docker://localhost":
        raise ContainerRequiredError(
            "Docker Desktop and remote daemons cannot share a Unix socket with a container. "
            f"Use Docker Engine on this machine, or --sandbox native. {UNCONFINED_HINT}"
        )
    return api


class DockerBackend:
    name = BackendName.DOCKER
    namespaces_optional = False

    def __init__(self, image: str | None, hidden_paths: Sequence[Path]) -> None:
        self.image = image
        self._api = _connect_to_daemon()
        components = self._api.version().get("Components") or []
        self._is_podman = any("Podman" in component["Name"] for component in components)
        self._image_id: str | None = None
        self._import_lock = threading.Lock()
        self._readable_paths = [] if image else runtime.list_runtime_paths(hidden_paths)
        self.identity, self._image = runtime.get_runtime_identity(), EMPTY_IMAGE
        if image:
            with _translate_docker_errors(f"get the image {image}", SandboxUnavailableError):
                self.identity, self._image = self._prepare_chroot_image(image)

    def disable_namespaces(self) -> bool:
        return False

    def adopt_identity(self, stored_identities: Collection[str]) -> None:
        if self._image_id and self._image_id in stored_identities:
            self.identity = self._image_id

    def _pull_image(self, image: str) -> None:
        # A failure after the first byte of the response arrives in its body, with status 200.
        for event in self._api.pull(image, stream=True, decode=True):
            if message := event.get("errorDetail", {}).get("message") or event.get("error"):
                raise DockerException(message)

    def _prepare_chroot_image(self, image: str) -> tuple[str, str]:
        """Return the identity of `image`, and the tag of a derived image to chroot in."""
        if not self._has_image(image):
            self._pull_image(image)
        details = self._api.inspect_image(image)
        self._image_id = image_id = details["Id"]
        tag = f"tourney-jail:{image_id.partition(':')[2][:16]}"
        if not self._has_image(tag):
            dockerfile = (
                f"FROM {image_id} AS given\nFROM given\nCOPY --from=given / {CHROOT_DIRECTORY}\n"
            )
            steps = self._api.build(
                fileobj=io.BytesIO(dockerfile.encode()), tag=tag, forcerm=True, rm=True, decode=True
            )
            if errors := [step["error"] for step in steps if "error" in step]:
                raise SandboxUnavailableError(f"Cannot prepare image {image}: {errors[0]}")
        return _compute_image_identity(details), tag

    def _has_image(self, image: str) -> bool:
        try:
            return bool(self._api.inspect_image(image))
        except ImageNotFound:
            return False

    def _import_empty_image(self) -> None:
        with self._import_lock:
            if not self._has_image(EMPTY_IMAGE):
                archive = io.BytesIO()
                tarfile.open(fileobj=archive, mode="w").close()
                self._api.import_image_from_data(archive.getvalue(), *EMPTY_IMAGE.split(":"))

    def _create_container(
        self, workspace: Workspace, directory: Path, memory_bytes: int, scratch_bytes: int
    ) -> str:
        # The supervisor needs these paths both before and after it calls chroot.
        common_mounts = {path: path for path in self._readable_paths}
        common_mounts[f"{_INSTANCE_DIRECTORY}/support"] = str(directory / "support")
        mounts = common_mounts | {
            CHROOT_DIRECTORY + target: source for target, source in common_mounts.items()
        }
        mounts |= {CHROOT_DIRECTORY + device: device for device in DEVICES}
        mounts[f"{CHROOT_DIRECTORY}{_INSTANCE_DIRECTORY}/submission"] = str(
            directory / "submission"
        )
        mounts[f"{_INSTANCE_DIRECTORY}/socket"] = str(directory / SOCKET_NAME)
        scratch_root = f"{CHROOT_DIRECTORY}{_INSTANCE_DIRECTORY}/scratch"
        tmpfs_options = format_tmpfs_options(scratch_bytes).split(",")
        if self._is_podman:  # it rejects this option; the supervisor's quota still counts files
            tmpfs_options = [each for each in tmpfs_options if not each.startswith("nr_inodes=")]
        memory_limit = memory_bytes and memory_bytes + scratch_bytes + _SUPERVISOR_BYTES
        support_directory = f"{_INSTANCE_DIRECTORY}/support"
        environment = (
            runtime.ENVIRONMENT | {"PYTHONPATH": support_directory}
            if self.image
            else runtime.build_environment(support_directory)
        )
        response = self._api.create_container(
            self._image,
            entrypoint=["python3" if self.image else sys.executable],
            command=[*SUPERVISOR_ARGUMENTS, f"{_INSTANCE_DIRECTORY}/socket"],
            environment=environment,
            user="0:0",
            hostname="tourney",
            working_dir="/",
            labels={"tourney": "", WORKSPACE_LABEL: str(workspace.path)},
            healthcheck={"test": ["NONE"]},
            network_disabled=True,
            use_config_proxy=False,
            host_config=self._api.create_host_config(
                mounts=[
                    Mount(target, source, "bind", read_only=True)
                    for target, source in mounts.items()
                ],
                tmpfs={scratch_root: ",".join(["exec", *tmpfs_options])},
                network_mode="none",
                ipc_mode="none",
                userns_mode="host",
                read_only=True,
                cap_drop=["ALL"],
                cap_add=_CAPABILITIES,
                # SELinux denies a labeled container the host's files and the control socket.
                security_opt=["no-new-privileges", "label=disable"],
                mem_limit=memory_limit,
                memswap_limit=memory_limit,
                pids_limit=_MAX_TASKS,
                log_config=LogConfig(type="none"),
                auto_remove=True,
            ),
        )
        return str(response["Id"])

    def start_supervisor(
        self, workspace: Workspace, directory: Path, memory_bytes: int, scratch_bytes: int
    ) -> SupervisorHandle:
        workspace.mark_docker_used()
        with (
            _translate_docker_errors("start a container"),
            socket.socket(socket.AF_UNIX) as listener,
        ):
            _bind_listener(listener, directory / SOCKET_NAME)
            try:
                container_id = self._create_container(
                    workspace, directory, memory_bytes, scratch_bytes
                )
            except ImageNotFound:
                self._import_empty_image()
                container_id = self._create_container(
                    workspace, directory, memory_bytes, scratch_bytes
                )
            try:
                control = self._start_container(container_id, listener)
            except BaseException:
                _remove_container(self._api, container_id)
                raise
            (directory / SOCKET_NAME).unlink()
        return SupervisorHandle(
            control,
            IsolationMode.CONTAINER,
            _INSTANCE_DIRECTORY,
            self._readable_paths,
            lambda: _remove_container(self._api, container_id),
            lambda: "",  # stderr is not captured after startup
        )

    def _start_container(self, container_id: str, listener: socket.socket) -> socket.socket:
        """Start the container and accept the connection from its supervisor."""
        streams = {"stdout": 1, "stderr": 1, "stream": 1}
        with contextlib.closing(self._api.attach_socket(container_id, streams)) as output:
            try:
                self._api.start(container_id)
                poller = select.poll()
                for stream in listener, output:
                    poller.register(stream, select.POLLIN)
                while events := dict(poller.poll(_API_TIMEOUT_SECONDS * 1000)):
                    if listener.fileno() in events:
                        return listener.accept()[0]
                    # The output may be only a warning, so wait briefly for the connection.
                    poller.unregister(output)
                    if not poller.poll(2000):
                        break
                _remove_container(self._api, container_id)
                frames = frames_iter(output, False)  # type: ignore[no-untyped-call]
                error_output = b"".join(data for _, data in frames).decode(errors="replace")
            except DockerException as error:
                error_output = str(getattr(error, "explanation", error))
            finally:
                output._response.close()
        if self.image:
            raise SandboxUnavailableError(
                f"Image {self.image} failed to start. {_IMAGE_REQUIREMENTS}\n{error_output}"
            )
        raise SandboxError(f"The container failed to start. {error_output}")


def _compute_image_identity(details: dict[str, Any]) -> str:
    """Hash an image's layers and environment. Its `Id` depends on the daemon's image store."""
    content = [details["RootFS"].get("Layers") or [], details["Config"].get("Env") or []]
    return f"layers {hashlib.sha256(json.dumps(content).encode()).hexdigest()}"


def _remove_container(api: Any, container_id: str) -> None:
    with contextlib.suppress(DockerException, OSError):  # auto-removal is in progress or complete
        api.remove_container(container_id, v=True, force=True)
    with contextlib.suppress(DockerException, OSError):
        api.wait(container_id, timeout=30, condition="removed")


def _bind_listener(listener: socket.socket, path: Path) -> None:
    """Listen on `path`, which may exceed the AF_UNIX length limit. Its directory is private."""
    directory_fd = os.open(path.parent, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{directory_fd}/{path.name}")
    finally:
        os.close(directory_fd)
    path.chmod(0o666)
    listener.listen()


def remove_labeled_containers(workspace: Path) -> None:
    api = _connect_to_daemon()
    with _translate_docker_errors("list containers"):
        containers = api.containers(all=True, filters={"label": f"{WORKSPACE_LABEL}={workspace}"})
    for container in containers:
        _remove_container(api, container["Id"])
