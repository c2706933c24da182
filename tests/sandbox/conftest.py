"""Run one suite against every backend. `landlock` is `native` on a host that denies namespaces."""

import os

import pytest

from sandbox.backends.selection import CONTAINER_VARIABLE, select_backend
from sandbox.instances.pool import InstancePool
from tests.sandbox.harness import SandboxHarness

SANDBOXES = os.environ.get("TOURNEY_TEST_SANDBOXES", "docker native").split()


def open_harness(name):
    backend = select_backend("native-insecure" if name == "landlock" else name, None)[0]
    if name == "landlock":
        backend.disable_namespaces()
    with InstancePool(backend) as pool:
        yield SandboxHarness(pool)


@pytest.fixture(scope="session", params=SANDBOXES)
def harness(request):
    if request.param == "docker" and not os.environ.get(CONTAINER_VARIABLE):
        request.getfixturevalue("docker")
    yield from open_harness(request.param)


@pytest.fixture(scope="session")
def unconfined_harness():
    yield from open_harness("none")
