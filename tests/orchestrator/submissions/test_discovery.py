from pathlib import Path

import pytest

from orchestrator.errors import UserError
from orchestrator.submissions.discovery import (
    find_submissions,
    get_group_name,
    list_ignored_entries,
)


def create_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def test_find_submissions_lists_groups_without_ignored_files(tmp_path):
    names = [
        "b.tar.gz",
        "a.v2/player.py",
        "c d.py",
        "e.rar",
        "README.md",
        ".DS_Store",
        "._player.py",
    ]
    create_files(tmp_path, [*names, "__MACOSX/x"])
    assert list(find_submissions(tmp_path)) == ["a.v2", "b", "c d", "e"]


def test_find_submissions_rejects_duplicate_group_name(tmp_path):
    create_files(tmp_path, ["g1.zip", "g1/player.py"])
    with pytest.raises(UserError, match=r"'g1' and 'g1\.zip'"):
        find_submissions(tmp_path)


def test_get_group_name_resolves_current_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert get_group_name(Path()) == tmp_path.name


def test_list_ignored_entries_omits_metadata_files(tmp_path):
    expected = ["g8.py", "g9", "gossip/.g6", "gossip/g7~"]
    playing = ["gossip/g1.py", "skittles/g2.py"]
    metadata = [".DS_Store", "README.md", "gossip/.DS_Store", "gossip/._g1.py", "gossip/.gitkeep"]
    create_files(
        tmp_path, ["g8.py", "g9/a.py", "gossip/.g6/a.py", "gossip/g7~/a.py", *playing, *metadata]
    )
    assert list(list_ignored_entries(tmp_path, ["gossip"])) == expected
