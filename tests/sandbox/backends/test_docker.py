"""The Docker backend, with the default runtime and with custom images."""

import io
import json
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import msgspec
import pytest

from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxUnavailableError
from sandbox.host.workspace import WORKSPACE_LABEL
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from tests.sandbox.harness import SandboxHarness

EXCLUDED_PATH_PATTERN = re.compile(
    r"/(site-packages|test|__pycache__|config-[^/]*|idlelib|ensurepip|tkinter)(/|$)"
)


def test_docker_backend_restricts_container_and_removes_it_on_close(docker):
    with InstancePool(select_backend("docker", None)[0]) as pool:
        pool.acquire_instances({"a": lambda: Program({})}, 100)
        filters = {"label": f"{WORKSPACE_LABEL}={pool.workspace.path}"}
        [container] = docker.containers.list(filters=filters)
        host_config = container.attrs["HostConfig"]
        assert (
            host_config["NetworkMode"],
            host_config["ReadonlyRootfs"],
            host_config["CapDrop"],
        ) == (
            "none",
            True,
            ["ALL"],
        )
        assert (host_config["SecurityOpt"], host_config["LogConfig"]["Type"]) == (
            ["no-new-privileges", "label=disable"],
            "none",
        )
        assert (
            host_config["Memory"] == host_config["MemorySwap"] > 100 << 20
            and host_config["PidsLimit"]
        )
        assert not any(mount["RW"] for mount in container.attrs["Mounts"])
    assert (
        not docker.containers.list(all=True, filters=filters) and not pool.workspace.path.exists()
    )


def test_docker_backend_attributes_container_oom_to_seat(docker, monkeypatch):
    """With memory polling disabled, the container's OOM killer enforces the limit."""
    monkeypatch.setattr("sandbox.session.limit_monitor._MEMORY_POLL_SECONDS", float("inf"))
    with InstancePool(select_backend("docker", None)[0]) as pool:
        harness = SandboxHarness(pool)
        with harness.open_session(
            "aab", memory_mb=0, group_memory_mb=1, move_seconds=30
        ) as session:
            results = [harness.call_function(session, 0, "faulty_players.allocate_memory", 900)]
            results += [
                harness.call_function(session, seat, "faulty_players.do_nothing") for seat in (1, 2)
            ]
    assert (results, session.seats[0].status) == ([None, True, True], "memory")


def test_limit_monitor_enforces_group_memory_without_container_limit(docker, monkeypatch):
    monkeypatch.setattr("sandbox.backends.docker._SUPERVISOR_BYTES", 1 << 40)
    with InstancePool(select_backend("docker", None)[0]) as pool:
        with SandboxHarness(pool).open_session(
            memory_mb=0, group_memory_mb=50, move_seconds=30
        ) as session:
            SandboxHarness.call_function(session, 0, "faulty_players.allocate_memory", 200)
        assert session.seats[0].status == "memory"


def test_instance_pool_evicts_least_recently_used_container(docker, monkeypatch):
    monkeypatch.setattr("sandbox.instances.pool.MAX_INSTANCES", 2)
    with InstancePool(select_backend("docker", None)[0]) as pool:
        instances = [pool.acquire_instances({key: lambda: Program({})}, 0)[key] for key in "abac"]
        assert instances[0] is instances[2] is pool.acquire_instances({"a": None}, 0)["a"]
        assert (
            len(
                docker.containers.list(
                    filters={"label": f"{WORKSPACE_LABEL}={pool.workspace.path}"}
                )
            )
            == 2
        )


@pytest.fixture
def import_image(docker):
    """Yield a function that imports an image from host files, plus one marker file."""
    tags = []

    def create_image(files):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            for target, source in files.items():
                tar.add(
                    source,
                    target,
                    filter=lambda member: (
                        None if EXCLUDED_PATH_PATTERN.search(member.name) else member
                    ),
                )
            tar.add(__file__, "opt/course/only-here")
        name, tag = "tourney-test", f"{os.getpid()}-{len(tags)}"
        changes = ["ENV PATH=/python/bin:/bin", "USER 1234", "ENV LD_LIBRARY_PATH=/python/lib"]
        docker.api.import_image_from_data(archive.getvalue(), name, tag, changes)
        tags.append(f"{name}:{tag}")
        return tags[-1]

    yield create_image
    for tag in tags:
        chroot_tag = f"tourney-jail:{docker.images.get(tag).id[7:23]}"
        subprocess.run(["docker", "rmi", "--force", chroot_tag, tag], capture_output=True)


def list_python_files():
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    package = Path(msgspec.__file__).parent
    programs = [python, "/bin/sh", *library.glob("lib-dynload/*.so"), *package.glob("*.so")]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    loader = re.search(r"^\s*/(\S+) \(0x", linked, re.MULTILINE)[1]
    files = {f"python/lib/{Path(path).name}": path for path in re.findall(r"=> (/\S+)", linked)}
    library_target = f"python/lib/{library.name}"
    return files | {
        "python/bin/python3": python,
        loader: f"/{loader}",
        "bin/sh": "/bin/sh",
        library_target: library,
        f"{library_target}/msgspec": package,
    }


@pytest.mark.slow
def test_docker_backend_runs_players_in_custom_image(cli, import_image, tmp_path):
    (tmp_path / "tournaments.yaml").write_text(
        f"image: {import_image(list_python_files())}\ntournaments: {{t: {{game: skittles}}}}"
    )
    (tmp_path / "me.py").write_text(
        "import os\nfrom engines.skittles.player import *\nclass Me(Friend):\n"
        "    def eat(self, request):\n"
        "        print(len(open('/opt/course/only-here').read()) > 0, os.path.exists('/proc/1'))\n"
        "        return Mouthful(0, self.hand[0])\n"
    )
    options = "--from", tmp_path / "tournaments.yaml", "-p", "colors=1"
    seats = json.loads(cli("play", "skittles", tmp_path / "me.py", *options, "--json").stdout)[
        "seats"
    ]
    assert {(seat["status"], seat["log"]) for seat in seats} == {("ok", "True False\n")}

    (tmp_path / "main.c").write_text("int main(void) {}")
    assert (
        "missing required tools: gcc"
        in cli("play", "skittles", tmp_path / "main.c", *options, status=1).stderr
    )


def test_docker_backend_reports_image_requirements(cli, import_image):
    report = cli("doctor", "--image", import_image({}), status=1).stdout
    assert "needs `python3` 3.11 or later" in report and "not found" in report


def test_docker_backend_reports_failed_pull(docker, monkeypatch):
    from docker import APIClient
    from docker.errors import NotFound

    def fail_pull(api, name, **options):
        raise NotFound("pull", explanation=f"no registry has {name}")

    monkeypatch.setattr(APIClient, "pull", fail_pull)
    with pytest.raises(SandboxUnavailableError, match="no registry has course/absent"):
        select_backend("auto", "course/absent")
