"""Runs the isolation suite inside the container that a command gets on Docker Desktop.

`python -m tests.harness.container_suite` does so in the real image, on any host with Docker.
"""

import importlib.util
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from orchestrator.services.container.docker_cli import call_docker
from orchestrator.services.container.image import prepare_image
from orchestrator.services.container.launcher import CONTAINER_OPTIONS
from orchestrator.services.container.transfer import upload_paths

_CHECKOUT = Path(__file__).resolve().parents[2]
_PYTEST_MODULES = ["_pytest", "iniconfig", "packaging", "pluggy", "py", "pygments", "pytest"]
# Docker's default seccomp profile denies these probes' system calls, io_uring's from Docker 25 on.
_PROFILE_DENIED_PROBES = "add_keyring_key or set_up_io_uring"


def _run_pytest(image: str, docker_options: Sequence[str], test_expression: str) -> int:
    """Run tests/sandbox, except the tests that start a backend other than the container's."""
    specs = [importlib.util.find_spec(name) for name in _PYTEST_MODULES]
    modules = [
        Path(s.origin).parent if s.submodule_search_locations else Path(s.origin) for s in specs
    ]
    search_path = ":".join(["/opt/tourney/source", *{str(path.parent) for path in modules}])
    container = call_docker(
        *("create", *CONTAINER_OPTIONS, *docker_options, f"--workdir={_CHECKOUT}"),
        *("--env=CI=true", "--env=TOURNEY_TEST_SANDBOXES=docker"),
        *(f"--env=PYTHONPATH={search_path}", "--env=PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"),
        *("--entrypoint=python3", image, "-P", "-m", "pytest", "-q", "-k", test_expression),
        *("--ignore=tests/sandbox/backends", "tests/sandbox"),
    )
    try:
        names = "pyproject.toml", "tests/conftest.py", "tests/sandbox"
        upload_paths(container, [*modules, *(_CHECKOUT / name for name in names)], [], None)
        return subprocess.run(["docker", "start", "--attach", container]).returncode
    finally:
        call_docker("rm", "--force", container)


def run_isolation_suite(image: str, docker_options: Sequence[str] = ()) -> bool:
    """Return whether every test passed. A skipped test counts as a failure.

    A control cannot succeed if Docker denies its system call. Those controls and their probes run
    again without Docker's profile, which shows that the seat's own filter denies the call.
    """
    exit_statuses = [
        _run_pytest(image, docker_options, f"not (unconfined and ({_PROFILE_DENIED_PROBES}))"),
        _run_pytest(
            image, [*docker_options, "--security-opt=seccomp=unconfined"], _PROFILE_DENIED_PROBES
        ),
    ]
    return not any(exit_statuses)


if __name__ == "__main__":
    sys.exit(not run_isolation_suite(prepare_image()))
