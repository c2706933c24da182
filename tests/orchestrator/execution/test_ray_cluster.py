"""`connect_cluster` against a stand-in for Ray."""

import os
import signal
import sys
from pathlib import Path
from unittest.mock import Mock, call

import pytest

from orchestrator.errors import RunError
from orchestrator.execution import ray_cluster

STARTUP_ERROR = Exception("The current node timed out during startup.")


@pytest.fixture
def ray(monkeypatch):
    module = Mock(__spec__=Mock())
    monkeypatch.setitem(sys.modules, "ray", module)
    monkeypatch.setitem(sys.modules, "ray.autoscaler.sdk", module.sdk)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(signal, "signal", Mock())
    return module


def test_connect_cluster_retries_start_with_the_resources_of_the_job(ray, monkeypatch):
    monkeypatch.setattr(ray_cluster, "count_cores", lambda: 7)
    monkeypatch.setattr(ray_cluster, "read_memory_limit", lambda: 8 << 30)
    ray.init.side_effect = [STARTUP_ERROR, None]
    with ray_cluster.connect_cluster(None, None):
        first, second = (each.kwargs for each in ray.init.call_args_list)
        assert not Path(first["_temp_dir"]).parent.exists()
        assert (second["num_cpus"], second["_memory"]) == (7, 7 << 30)
    assert ray.shutdown.call_count == 2


def test_connect_cluster_reports_last_start_failure(ray):
    ray.init.side_effect = STARTUP_ERROR
    with pytest.raises(RunError, match="timed out"), ray_cluster.connect_cluster(None, 1):
        pass


def test_request_cores_is_withdrawn_on_disconnect(ray):
    with ray_cluster.connect_cluster("auto", None) as cluster:
        cluster.request_cores(40)
    assert ray.sdk.request_resources.call_args_list == [call(num_cpus=40), call(num_cpus=0)]
