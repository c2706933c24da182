"""The Docker backend against stand-ins for daemons that differ from the installed one."""

from unittest.mock import Mock

import pytest
from docker.errors import ImageNotFound

from sandbox.backends import docker
from sandbox.errors import SandboxUnavailableError


@pytest.fixture
def api(monkeypatch):
    client = Mock(**{"version.return_value": {"Components": [{"Name": "Engine"}]}})
    monkeypatch.setattr(docker, "_connect_to_daemon", lambda: client)
    return client


def create_backend(api, image_id, layers):
    api.inspect_image.return_value = {"Id": image_id, "RootFS": {"Layers": layers}, "Config": {}}
    return docker.DockerBackend("course/players", [])


def test_docker_backend_identifies_image_by_layers(api):
    images = [("sha256:config", ["a"]), ("sha256:manifest", ["a"]), ("sha256:other", ["a", "b"])]
    classic, containerd, rebuilt = (create_backend(api, *image).identity for image in images)
    assert classic == containerd != rebuilt


def test_adopt_identity_keeps_the_stored_id_of_the_same_image(api):
    backend = create_backend(api, "sha256:config", ["a"])
    backend.adopt_identity(["sha256:other"])
    assert backend.identity.startswith("layers ")
    backend.adopt_identity(["sha256:config"])
    assert backend.identity == "sha256:config"


def test_docker_backend_reports_error_in_pull_response(api):
    api.inspect_image.side_effect = ImageNotFound("No such image")
    api.pull.return_value = [{"status": "Downloading"}, {"errorDetail": {"message": "disk full"}}]
    with pytest.raises(SandboxUnavailableError, match="course/players: disk full"):
        docker.DockerBackend("course/players", [])


@pytest.mark.parametrize(("engine", "has_option"), [("Engine", True), ("Podman Engine", False)])
def test_docker_backend_omits_inode_limit_for_podman(api, tmp_path, engine, has_option):
    api.version.return_value = {"Components": [{"Name": engine}]}
    api.create_container.return_value = {"Id": "container"}
    docker.DockerBackend(None, [])._create_container(Mock(), tmp_path, 0, 1 << 20)
    [options] = api.create_host_config.call_args.kwargs["tmpfs"].values()
    assert "size=1048576" in options and ("nr_inodes" in options) == has_option
