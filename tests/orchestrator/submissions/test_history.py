import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.errors import UserError
from orchestrator.submissions.discovery import find_submissions, list_ignored_entries
from orchestrator.submissions.history import SubmissionHistory


@pytest.fixture
def history(tmp_path):
    (tmp_path / "game").mkdir()
    return SubmissionHistory(tmp_path, "game", "g1")


def submit_source(history, source):
    return history.activate_version(history.add_version({"a.py": source}, "upload").number)


def test_activate_version_keeps_entries_placed_or_edited_by_hand(history, tmp_path):
    (tmp_path / "game/g1.py").write_bytes(b"placed")
    submit_source(history, b"first")
    (tmp_path / "game/g1/a.py").write_bytes(b"edited")
    assert history.find_active_version() is None
    latest = submit_source(history, b"second")

    versions = history.list_versions()
    assert [each.source for each in versions] == ["staff", "upload", "staff", "upload"]
    assert (history.get_version_path(versions[2]) / "a.py").read_bytes() == b"edited"
    assert history.find_active_version() == latest
    assert find_submissions(tmp_path / "game") == {"g1": tmp_path / "game/g1"}
    assert list_ignored_entries(tmp_path, ["game"]) == {}

    history.activate_version(1)
    assert find_submissions(tmp_path / "game")["g1"].read_bytes() == b"placed"
    assert history.list_versions() == versions


def test_add_version_numbers_concurrent_versions_uniquely(history):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: submit_source(history, b"%d" % index), range(8)))
    assert [each.number for each in history.list_versions()] == list(range(1, 9))
    assert history.find_active_version() is not None


@pytest.mark.parametrize("sync_count", range(11))
def test_activate_version_leaves_a_whole_version_after_a_crash(history, tmp_path, sync_count):
    submit_source(history, b"old")
    if (process_id := os.fork()) == 0:
        countdown = iter(range(sync_count, -1, -1))
        os.fsync = lambda _: next(countdown) or os._exit(0)
        submit_source(history, b"new")
        os._exit(0)
    os.waitpid(process_id, 0)
    assert (tmp_path / "game/g1/a.py").read_bytes() in (b"old", b"new")
    assert history.find_active_version() is not None
    assert submit_source(history, b"next") == history.find_active_version()


@pytest.mark.parametrize("group", ["", "..", "a/b", ".hidden", "backup~", "a\nb"])
def test_submission_history_rejects_unsafe_group_name(tmp_path, group):
    with pytest.raises(UserError, match="not a valid directory name"):
        SubmissionHistory(tmp_path, "game", group)
