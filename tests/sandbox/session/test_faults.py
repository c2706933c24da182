"""Each fault gets the correct status and message, and affects no other seat."""

import shutil

import pytest

from orchestrator.submissions.loader import unpack_tar
from sandbox import limits
from sandbox.control_protocol import Exit, ExitReason, Job
from sandbox.errors import SandboxError
from sandbox.instances.program import Program
from sandbox.limits import Limits
from sandbox.session.build_session import run_build
from sandbox.session.game_session import GameSession
from tests.sandbox.harness import PLAYER_FILES, SHORT_TIMEOUT, create_python_job

LOW_MEMORY = {"memory_mb": 100, "move_seconds": 20}
FAULTS = [
    ("spin_forever", SHORT_TIMEOUT, "timeout", "move_seconds=0.08"),
    ("block_forever", SHORT_TIMEOUT, "timeout", "s blocked"),
    ("stop_itself", SHORT_TIMEOUT, "timeout", "s blocked"),
    ("cause_deadlock", SHORT_TIMEOUT, "timeout", "s blocked"),
    ("spin_in_thread", SHORT_TIMEOUT, "timeout", "s CPU"),
    ("yield_forever", SHORT_TIMEOUT, "timeout", "move_seconds"),
    ("ignore_signals", SHORT_TIMEOUT, "timeout", "move_seconds"),
    ("print_and_sleep", SHORT_TIMEOUT, "timeout", "move_seconds"),
    ("flood_stderr", SHORT_TIMEOUT, "timeout", "move_seconds"),
    ("flood_stdout", SHORT_TIMEOUT, "timeout", "move_seconds"),
    ("write_endless_line", {}, "output", "4 MiB"),
    ("raise_an_error", {}, "crash", "exited with status 1"),
    ("recurse_forever", {}, "crash", "exited with status 1"),
    ("exit_cleanly", {}, "crash", "exited with status 0"),
    ("cause_segfault", {}, "crash", "Segmentation fault"),
    ("abort_process", {}, "crash", "Abort"),
    ("kill_itself", {}, "crash", "signal 9"),
    ("close_stdout", {}, "crash", "closed its stdout"),
    ("allocate_forever", LOW_MEMORY, "memory", "memory_mb=100"),
    ("allocate_terabyte", LOW_MEMORY, "memory", "memory_mb=100"),
    ("allocate_temporarily", LOW_MEMORY, "memory", "memory_mb=100"),
    ("allocate_read_only_pages", LOW_MEMORY, "memory", "memory_mb=100"),
    ("allocate_after_main_thread_exits", LOW_MEMORY, "memory", "memory_mb=100"),
    ("fill_the_disk", LOW_MEMORY, "memory", "TMPDIR"),
    ("make_many_files", LOW_MEMORY, "memory", "TMPDIR"),
]


@pytest.mark.parametrize(
    ("function_name", "limit_values", "status", "expected_text"),
    FAULTS,
    ids=[fault[0] for fault in FAULTS],
)
def test_game_session_classifies_fault_and_other_seats_continue(
    harness, function_name, limit_values, status, expected_text
):
    with harness.open_session("aab", **limit_values) as session:
        assert harness.call_function(session, 0, f"faulty_players.{function_name}") is None
        assert (session.seats[0].status, expected_text in session.seats[0].message) == (
            status,
            True,
        )
        assert [
            harness.call_function(session, seat, "faulty_players.do_nothing") for seat in range(3)
        ] == [None, True, True]
        assert len(session.get_seat_log(session.seats[0])) < 70_000


def test_game_session_logs_player_traceback(harness):
    with harness.open_session(job=create_python_job("raise KeyError('player bug')")) as session:
        assert session.exchange_lines([0], [b"{}\n"]) == [None]
        assert session.get_seat_log(session.seats[0]).endswith("KeyError: 'player bug'\n")


def test_game_session_reports_missing_program_as_crash(harness):
    with harness.open_session(job=Job(("./absent",))) as session:
        session.exchange_lines([0], [b"{}\n"])
        assert session.seats[0].status == "crash"
        assert "Cannot run ./absent" in session.get_seat_log(session.seats[0])


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_timeout_fault_includes_flush_hint(harness):
    files = unpack_tar(run_build(harness.pool, Program(PLAYER_FILES), "gcc -o player unflushed.c"))
    instance = harness.pool.acquire_instances({"c": lambda: Program(files)}, 0)["c"]
    with GameSession([(instance, Job(("./player",)))], [0], Limits(start_seconds=0.1)) as session:
        session.exchange_lines([0], [b"{}\n"])
        session.stop_seats()
    assert (session.seats[0].status, "Flush stdout" in session.seats[0].message) == (
        "timeout",
        True,
    )


def test_game_session_limits_threads_and_files(harness):
    with harness.open_session("aa", move_seconds=20) as session:
        thread_count = harness.call_function(session, 0, "faulty_players.start_threads")
        assert session.seats[0].status == "memory" or 100 < thread_count < limits.MAX_THREADS
        assert not harness.call_function(session, 1, "faulty_players.write_a_huge_file")


def test_game_session_limits_deleted_files(harness):
    with harness.open_session(move_seconds=5) as session:
        assert not harness.call_function(session, 0, "faulty_players.retain_deleted_files")
    assert session.seats[0].status in ("memory", "ok")  # it was killed, or its write failed


def test_classify_exit_does_not_attribute_host_oom_to_seat(harness, monkeypatch):
    with harness.open_session() as session:
        monkeypatch.setattr(
            session.seats[0].instance,
            "reap_processes",
            lambda _: {0: Exit(-9, 0, 0, ExitReason.HOST_OOM)},
        )
        with pytest.raises(SandboxError, match="host ran out of memory"):
            harness.call_function(session, 0, "faulty_players.kill_itself")
        monkeypatch.undo()
    assert session.seats[0].status == "ok"
