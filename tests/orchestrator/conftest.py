import tarfile
from pathlib import Path

import pytest

from orchestrator.model.schedule import Configuration, Entrant, GameSetup
from sandbox.limits import Limits


@pytest.fixture
def configure():
    """Return a factory of Skittles configurations with one line-up per group."""

    def create_configuration(groups=("a",), repeats=10, tournament="t", packet=10):
        params = {"players": 2, "packet": packet, "colors": 2, "taste_mean": 0.5}
        setup = GameSetup("skittles", 1, "rules", params, Limits(), "native", None, (), "python")
        entrants = {group: Entrant(group, f"code of {group}", ("friend",)) for group in groups}
        lineups = [(group,) for group in groups]
        name = f"packet={packet}"
        return Configuration(tournament, name, {}, setup, entrants, lineups, True, repeats)

    return create_configuration


@pytest.fixture
def released_course(tmp_path):
    """Extract the course that the first release ran. See storage/test_released_stores.py."""
    with tarfile.open(Path(__file__).with_name("stores") / "format-1-course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path
