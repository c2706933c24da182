from contextlib import nullcontext

import pytest

from orchestrator.services import tournament_run
from tests.harness.course_driver import CourseDriver


@pytest.fixture
def driver(tmp_path, capsys, monkeypatch):
    course_driver = CourseDriver(tmp_path, capsys)
    monkeypatch.setattr(tournament_run, "connect_cluster", lambda *_: nullcontext())
    monkeypatch.setattr(tournament_run, "play_games", course_driver.store_games)
    return course_driver


@pytest.fixture
def published_driver(driver):
    driver.run_course()
    assert "week1 is published and frozen" in driver.publish_results()
    return driver
