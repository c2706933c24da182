from datetime import UTC, datetime

import pytest

from orchestrator.errors import RunError
from orchestrator.services import pending_uploads
from orchestrator.services.run_scope import RunOptions, resolve_run_scope
from orchestrator.storage.server.state import ServerState
from tests.harness.tournaments import parse_course

COURSE = "timezone: UTC\ndeadline: 2020-03-01 12:00\ntournaments: {t: {game: skittles}}"
DEADLINE = datetime(2020, 3, 1, 12, tzinfo=UTC).timestamp()


def test_wait_for_pending_uploads_waits_only_for_on_time_uploads_of_played_games(
    tmp_path, monkeypatch
):
    course = parse_course(tmp_path, COURSE)
    scope = resolve_run_scope(course, RunOptions(), None)
    course.server_directory.mkdir()
    state = ServerState(course.server_directory)
    for game, group, offset in ("skittles", "a", -5), ("skittles", "b", 600), ("mapset", "c", -5):
        columns = {"filename": "p.py", "directory_name": group, "byte_count": 1}
        state.add_upload(game=game, group=group, began_at=DEADLINE + offset, **columns)

    with monkeypatch.context() as patch, pytest.raises(RunError, match=r"of skittles/a\. Let"):
        patch.setattr(pending_uploads, "WAIT_SECONDS", 0)
        pending_uploads.wait_for_pending_uploads(scope)

    statement = """UPDATE uploads SET status = 'passed' WHERE "group" = 'a'"""
    monkeypatch.setattr(pending_uploads.time, "sleep", lambda _: state.execute(statement))
    pending_uploads.wait_for_pending_uploads(scope)
    assert [upload.group for upload in state.list_pending_uploads()] == ["b", "c"]
