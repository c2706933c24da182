"""Tests the capacity of `InstancePool`, with stand-ins for the instances."""

import os
from unittest import mock

import pytest

from sandbox.host.process_stats import MemoryUsage
from sandbox.instances import pool as pool_module
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.limits import MB


@pytest.mark.parametrize(
    ("core_count", "mb_per_core", "supervisor_mb", "expected_count"),
    [(2, 16_000, 8, 150), (2, 4000, 8, 95), (2, 8000, 200, 48), (32, 16_000, 8, 64)],
)
def test_instance_pool_keeps_the_instances_that_fit_its_memory_share(
    monkeypatch, core_count, mb_per_core, supervisor_mb, expected_count
):
    create_instance, usage = mock.Mock(), MemoryUsage(private_bytes=supervisor_mb * MB)
    monkeypatch.setattr(os, "cpu_count", lambda: core_count)
    monkeypatch.setattr(pool_module, "SandboxInstance", create_instance)
    monkeypatch.setattr(pool_module, "read_memory_usage", lambda pid: usage)
    monkeypatch.setattr(pool_module, "read_memory_limit", lambda: core_count * mb_per_core * MB)
    with InstancePool(None) as pool:
        for group in range(150):
            pool.acquire_instances({group: lambda: Program({})}, 0)
        assert create_instance.call_count - create_instance.close.call_count == expected_count
