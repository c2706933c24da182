"""Loads the example submissions into the test process."""

import runpy
import sys
from pathlib import Path

import pytest

SUBMISSIONS_DIRECTORY = Path(__file__).parents[2] / "submissions"


def run_player_module(game_name, group):
    """Run the `player.py` of `group`, and return its globals."""
    directory = SUBMISSIONS_DIRECTORY / game_name / group
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(directory)
        patch.setattr(sys, "dont_write_bytecode", True)
        namespace = runpy.run_path(str(directory / "player.py"))
    for path in directory.glob("*.py"):  # other submissions may use the same module names
        sys.modules.pop(path.stem, None)
    return namespace
