"""The limits of `--sandbox none` with the statistics that macOS uses."""

import os
import time

import pytest

from sandbox.host import portable_stats, process_stats
from tests.sandbox.harness import create_python_job


@pytest.fixture(autouse=True)
def use_portable_stats(monkeypatch):
    monkeypatch.setattr(process_stats, "_IS_LINUX", False)
    monkeypatch.setattr(process_stats, "portable_stats", portable_stats, raising=False)


@pytest.mark.parametrize(
    ("code", "limits", "status", "min_blocked_seconds"),
    [
        ("while True: pass", {"start_seconds": 0.2}, "timeout", 0),
        ("import time; time.sleep(60)", {"start_seconds": 0.5}, "timeout", 0.1),
        ("data = b'x' * (200 << 20)\nwhile True: pass", {"memory_mb": 100}, "memory", 0),
    ],
    ids=["cpu", "sleep", "memory"],
)
def test_portable_stats_enforce_limits(
    unconfined_harness, code, limits, status, min_blocked_seconds
):
    with unconfined_harness.open_session(job=create_python_job(code), **limits) as session:
        session.exchange_lines([0], [b"{}\n"])
        [seat] = session.seats
        assert session.monitor.get_blocked_seconds(seat) >= min_blocked_seconds
    assert seat.status == status


def test_portable_stats_report_busy_process_as_running():
    """The loop ends on CPU time, since a seat's share of a wall-clock limit depends on the load."""
    pid = os.getpid()
    process_stats.is_sleeping(pid)
    start_seconds, deadline = process_stats.read_cpu_seconds(pid), time.process_time() + 0.08
    while time.process_time() < deadline:
        pass
    assert not process_stats.is_sleeping(pid)
    assert process_stats.read_cpu_seconds(pid) - start_seconds > 0.04
