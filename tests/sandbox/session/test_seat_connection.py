"""Line framing, buffering and logging."""

import json
import tracemalloc

import pytest

from sandbox import limits
from sandbox.limits import MB
from tests.sandbox.harness import SHORT_TIMEOUT, create_python_job


def test_seat_connection_truncates_large_stderr(harness):
    with harness.open_session() as session:
        assert harness.call_function(session, 0, "faulty_players.write_stderr", MB)
        session.finish_game([b"[]\n"])
    log = session.get_seat_log(session.seats[0])
    assert log.startswith("first\n") and log.endswith("\nlast\n") and "bytes omitted" in log
    assert len(log) < 2 * limits.LOG_END_BYTES + 100


def test_seat_connection_logs_non_reply_output(harness):
    with harness.open_session() as session:
        assert all(
            harness.call_function(session, 0, "faulty_players.print_debug_lines") for _ in range(3)
        )
        session.finish_game([b"[]\n"])
    log = session.get_seat_log(session.seats[0])
    assert (log.count("hi\n"), log.count("{not a reply}\n")) == (6, 3)


def test_seat_connection_accepts_padded_split_and_early_replies(harness):
    code = r"""
import os, time
os.write(1, b'  { "a": 1 } \r\n{"b"'); time.sleep(.01); os.write(1, b':2}\nnoise\n{\t}\n{"last":4}')
"""
    with harness.open_session(job=create_python_job(code)) as session:
        replies = [session.exchange_lines([0], [b"{}\n"])[0] for _ in range(5)]
    assert list(map(json.loads, replies[:4])) == [{"a": 1}, {"b": 2}, {}, {"last": 4}]
    assert (replies[4], session.seats[0].status) == (None, "crash")


def test_seat_connection_enforces_exact_line_limit(harness):
    size = limits.MAX_LINE_BYTES - len('{"result": ""}')
    with harness.open_session() as session:
        assert (
            len(harness.call_function(session, 0, "faulty_players.create_long_reply", size)) == size
        )
        assert (
            harness.call_function(session, 0, "faulty_players.create_long_reply", size + 1) is None
        )
    assert session.seats[0].status == "output"


@pytest.mark.parametrize("function_name", ["write_endless_line", "flood_stdout", "flood_stderr"])
def test_seat_connection_bounds_host_memory(harness, function_name):
    with harness.open_session(**SHORT_TIMEOUT) as session:
        tracemalloc.start()
        harness.call_function(session, 0, f"faulty_players.{function_name}")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 16 * MB


def test_seat_connection_sends_large_request_until_timeout(harness):
    slow = "import os, time\nwhile os.read(0, 9000)[-1] != 10: time.sleep(.002)\nprint('{}')"
    non_reader = "import time; print('{}', flush=True); time.sleep(9)"
    for code, reply in (slow, b"{}\n"), (non_reader, None):
        with harness.open_session(job=create_python_job(code), start_seconds=0.5) as session:
            assert session.exchange_lines([0], [b"x" * 100_000 + b"\n"]) == [reply]
    assert "had not read the whole request" in session.seats[0].message


def test_seat_connection_isolates_closed_pipes(harness):
    with harness.open_session("aaa", **SHORT_TIMEOUT) as session:
        assert harness.call_function(session, 0, "faulty_players.write_to_every_descriptor")
        assert harness.call_function(session, 1, "faulty_players.close_stderr")
        assert harness.call_function(session, 2, "faulty_players.close_stdin") == {}
        assert [
            harness.call_function(session, seat, "faulty_players.do_nothing") for seat in range(3)
        ] == [True, True, None]
