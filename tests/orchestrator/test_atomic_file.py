import pytest

from orchestrator.atomic_file import replace_atomically


def test_replace_atomically_keeps_old_content_until_block_ends(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("old")
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_replace_atomically_discards_partial_content_on_error(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"), replace_atomically(path) as temporary_path:
        temporary_path.write_text("partial")
        raise OSError("disk full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
