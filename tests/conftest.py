"""Shared fixtures: an isolated build cache, a Docker client and the CLI. In CI, a skip fails."""

import os
import shutil
import subprocess
import sys

import pytest

from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxUnavailableError

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `tourney` does


def pytest_itemcollected(item):
    if item.path.parent.name == "runs":
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    """Point XDG_CACHE_HOME at a temporary directory that all xdist workers share."""
    base_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base_directory = base_directory.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(base_directory / "cache"))
        yield


@pytest.fixture(scope="session")
def docker():
    """Return a Docker client, or skip if the daemon is unavailable."""
    try:
        select_backend("docker", None)
    except SandboxUnavailableError as error:
        pytest.skip(str(error))
    import docker

    return docker.from_env()


@pytest.fixture(scope="session")
def cli():
    """Return a function that runs `tourney`, and asserts its exit status and no traceback."""

    def run_cli(*arguments, status=0, **options):
        command = [sys.executable, "-P", "-m", "orchestrator.cli", *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, timeout=280, **options)
        assert process.returncode == status, process.stdout + process.stderr
        assert "orchestrator/cli" not in process.stderr
        return process

    return run_cli


@pytest.fixture(scope="module")
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (executable := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)
