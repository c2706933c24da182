"""Starting, seeding and stopping seats."""

import os
import shutil
import signal
import sys

import pytest

from sandbox.control_protocol import Job
from sandbox.errors import SandboxError
from tests.sandbox.harness import create_python_job


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_game_session_runs_node_player(harness):
    job = Job(("node", "-e", "process.stdin.once('data', () => console.log('{}'))"))
    with harness.open_session(job=job) as session:
        assert session.exchange_lines([0], [b"{}\n"]) == [b"{}\n"], session.get_seat_log(
            session.seats[0]
        )


def test_finish_game_kills_running_seat_without_fault(harness):
    with harness.open_session() as session:
        session.finish_game([b'["faulty_players.ignore_signals"]\n'])
    assert session.seats[0].status == "ok"
    assert not os.path.exists(f"/proc/{session.seats[0].pid}")


def test_game_session_seeds_sdk_and_command_seats_equally(harness):
    command = create_python_job(
        "import faulty_players, json\n"
        "print(json.dumps({'result': faulty_players.sample_random_values()}))"
    )
    with harness.open_session("aa", move_seconds=20) as session:
        first, second = (
            harness.call_function(session, seat, "faulty_players.sample_random_values")
            for seat in (0, 1)
        )
    with harness.open_session(job=command) as session:
        assert harness.call_function(session, 0, "") == first
    assert all(a != b for a, b in zip(first[:3], second[:3], strict=True))
    assert first[3:] == second[3:]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_game_session_raises_for_killed_supervisor(harness):
    instance = harness.acquire_instance("k")
    if os.geteuid() and harness.pool.backend.name == "docker":
        pytest.skip("needs root")
    with pytest.raises(SandboxError), harness.open_session("k") as session:
        os.kill(instance.supervisor_pid, signal.SIGKILL)
        harness.call_function(session, 0, "faulty_players.spin_forever")
    assert session.seats[0].status == "ok"
    harness.pool.discard_instances()
