"""Time and memory accounting."""

import contextlib
import os
import subprocess
import time

import pytest

from sandbox.control_protocol import Job
from sandbox.host.process_stats import is_sleeping
from sandbox.limits import Limits
from tests.sandbox.harness import create_python_job


def test_limit_monitor_applies_start_seconds_to_first_exchange(harness):
    code = "import time; time.sleep(.3); print('{}', flush=True); time.sleep(9)"
    for start_seconds, status in (5, "ok"), (0.2, "timeout"):
        with harness.open_session(
            job=create_python_job(code), move_seconds=0.05, start_seconds=start_seconds
        ) as session:
            session.exchange_lines([0], [b"{}\n"])
            assert session.seats[0].status == status
    assert "start_seconds" in session.seats[0].message


@pytest.mark.parametrize("function_name", ["burn_cpu", "sleep_for"])
def test_limit_monitor_sums_short_moves_against_game_seconds(harness, function_name):
    with harness.open_session(game_seconds=0.2) as session:
        move_count = sum(
            bool(harness.call_function(session, 0, f"faulty_players.{function_name}", 0.005))
            for _ in range(2000)
        )
    assert "game_seconds" in session.seats[0].message
    assert move_count >= 10


@contextlib.contextmanager
def open_session_with_sleeping_seats(harness, sleep_seconds, **limit_values):
    """Start 90 seats. Nine, one per round-robin position, sleep before reading a request."""
    with harness.open_session(
        "a" * 90, job=Job(call=("rpc_player:open_sleeping_seat",)), **limit_values
    ) as session:
        session.exchange_lines(range(90), [b"%f\n" % sleep_seconds] * 9 + [b"0\n"] * 81)
        yield session, session.seats[:9]


def test_limit_monitor_attributes_unsampled_blocked_time(harness):
    with open_session_with_sleeping_seats(harness, 60, move_seconds=0.4) as (
        session,
        sleeping_seats,
    ):
        for seat in sleeping_seats:
            while not is_sleeping(seat.pid):
                time.sleep(0.01)
            seat.send_input(b"{}\n")
        while not (
            faulted_seats := [seat for seat, _ in session.monitor.check_limits(2, sleeping_seats)]
        ):
            time.sleep(0.02)
    assert faulted_seats == sleeping_seats


def test_limit_monitor_sums_sleep_before_read_with_many_seats(harness):
    with open_session_with_sleeping_seats(harness, 0.05, game_seconds=0.3) as (
        session,
        sleeping_seats,
    ):
        for _ in range(200):
            session.exchange_lines(range(90), [b"{}\n"] * 90)
    assert [seat for seat in session.seats if seat.status != "ok"] == sleeping_seats
    assert all("game_seconds" in seat.message for seat in sleeping_seats)


def test_limit_monitor_counts_background_thread(harness):
    with harness.open_session("ab", game_seconds=0.2) as session:
        harness.call_function(session, 0, "faulty_players.start_spinning_thread")
        while session.seats[0].status == "ok":
            assert harness.call_function(session, 1, "faulty_players.do_nothing"), session.seats[
                1
            ].message
            time.sleep(0.01)  # otherwise seat 1 exceeds game_seconds by replying
    assert "game_seconds" in session.seats[0].message


def test_limit_monitor_excludes_wait_for_other_seat(harness):
    with harness.open_session("ab", game_seconds=0.1, move_seconds=0.1) as session:
        slow, fast = b'["faulty_players.sleep_for", 9]\n', b'["faulty_players.do_nothing"]\n'
        assert session.exchange_lines([0, 1], [slow, fast]) == [None, b'{"result": true}\n']
        assert harness.call_function(session, 1, "faulty_players.do_nothing")


def test_limit_monitor_treats_zero_as_unlimited(harness):
    with harness.open_session(**dict.fromkeys(Limits.__struct_fields__, 0)) as session:
        assert harness.call_function(session, 0, "faulty_players.allocate_memory", 20)


def test_limit_monitor_excludes_wait_for_cpu(harness):
    """The seat shares its core with eight busy processes, and uses half its limit."""
    core = {min(os.sched_getaffinity(0))}
    busy_processes = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(8)]
    try:
        with harness.open_session(move_seconds=0.1) as session:
            for process in busy_processes:
                os.sched_setaffinity(process.pid, core)
            if os.geteuid() == 0 or not harness.acquire_instance("a").ready.has_seat_uids:
                os.sched_setaffinity(session.seats[0].pid, core)
            assert all(
                harness.call_function(session, 0, "faulty_players.burn_cpu", 0.05) for _ in range(2)
            )
    finally:
        for process in busy_processes:
            process.kill()
            process.wait()


def test_limit_monitor_allows_ninety_simultaneous_starts(harness):
    job = Job(("sh", "-c", "i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; echo {}"))
    with harness.open_session("a" * 90, job=job, start_seconds=0.15) as session:
        assert session.exchange_lines(range(90), [b"{}\n"] * 90) == [b"{}\n"] * 90


def test_limit_monitor_faults_largest_seat_over_group_memory(harness):
    with harness.open_session("aab", group_memory_mb=100, move_seconds=20) as session:
        assert harness.call_function(
            session, 0, "faulty_players.allocate_memory", 80
        ) and harness.call_function(session, 2, "faulty_players.allocate_memory", 80)
        assert harness.call_function(session, 1, "faulty_players.allocate_memory", 40)
        assert [seat.status for seat in session.seats] == ["memory", "ok", "ok"]
    assert "group_memory_mb" in session.seats[0].message


def test_seat_cannot_enter_unmetered_disk_sleep(harness):
    with harness.open_session() as session:
        assert harness.call_function(session, 0, "faulty_players.wait_in_disk_sleep_state") == -1


def test_limit_monitor_attributes_parse_time_of_long_replies(harness):
    with harness.open_session(game_seconds=0.5) as session:
        replies = [
            harness.call_function(session, 0, "faulty_players.create_long_reply", 4_000_000)
            is not None
            for _ in range(12)
        ]
    assert replies[0] and "game_seconds" in session.seats[0].message
