"""A seat's private copy of the submission is writable, and reaches no other seat or game."""

import pytest

from sandbox.errors import BuildError
from sandbox.instances.program import Program
from sandbox.session.build_session import run_build


def call_probe(harness, session, seat, name, *arguments):
    return harness.call_function(session, seat, f"file_probes.{name}", *arguments)


@pytest.mark.parametrize(("name", "original"), [("data.txt", "data"), ("new.txt", False)])
def test_private_copy_is_hidden_from_other_seats_and_later_games(harness, name, original):
    with harness.open_session("wwa") as session:
        path = call_probe(harness, session, 0, "write_file", name, "secret")
        assert call_probe(harness, session, 0, "read_file", name) == "secret"
        for seat in 1, 2:
            assert call_probe(harness, session, seat, "read_file", name) == original
            assert call_probe(harness, session, seat, "read_file", path) is False
    with harness.open_session("w") as session:
        assert call_probe(harness, session, 0, "read_file", name) == original
        assert call_probe(harness, session, 0, "read_file", path) is False


def test_private_copy_is_readable_by_other_seats_when_unconfined(unconfined_harness):
    with unconfined_harness.open_session("ww") as session:
        path = call_probe(unconfined_harness, session, 0, "write_file", "data.txt", "secret")
        assert call_probe(unconfined_harness, session, 1, "read_file", path) == "secret"
        assert call_probe(unconfined_harness, session, 0, "write_through_link", True) is True


def test_private_copy_links_are_read_only(harness):
    with harness.open_session("w") as session:
        assert call_probe(harness, session, 0, "write_through_link", False) == "denied"
        assert call_probe(harness, session, 0, "write_through_link", True) == "denied"
        assert call_probe(harness, session, 0, "create_link") is False


def test_private_copy_counts_as_scratch(harness):
    with harness.open_session("w", move_seconds=20) as session:
        assert call_probe(harness, session, 0, "fill_working_directory", 33) is None
        assert session.seats[0].message.startswith("Disk quota exceeded")


def test_multiprocessing_lock_is_private_to_its_seat(harness):
    with harness.open_session("aa", move_seconds=20) as session:
        for seat in 0, 1:
            assert call_probe(harness, session, seat, "acquire_lock") == [True, False]


def test_run_build_cannot_change_modes_outside_its_copy(harness):
    command = 'chmod 777 "$PYTHONPATH"; stat -c "mode %a" "$PYTHONPATH"; false'
    with pytest.raises(BuildError, match="mode 755"):
        run_build(harness.pool, Program({}), command)
