import pytest

from orchestrator.scaffolding.new_game import write_game


@pytest.fixture
def create_game(tmp_path):
    """Return a function that scaffolds a game and applies (file, old text, new text) edits."""

    def write_edited_game(*edits):
        directory = write_game("bids", tmp_path)
        for name, old_text, new_text in edits:
            text = (directory / name).read_text("utf-8")
            assert old_text in text
            (directory / name).write_text(text.replace(old_text, new_text, 1), "utf-8")
        return directory

    return write_edited_game
