"""Reopening a tournament loses nothing that was published."""

import pytest

from orchestrator.services import publication_archive
from orchestrator.storage.store import Store
from tests.harness import course
from tests.harness.course_driver import WEEK


def read_archived_tables(directory):
    return course.read_csv_rows(directory), course.read_csv_rows(directory, "standings.csv")


def test_reopen_tournament_archives_each_publication(driver, monkeypatch):
    driver.tournaments["week2"] = WEEK
    driver.run_course()
    expected_tables, expected_publications = {}, []
    for number, option in enumerate(["keep_deals", "new_seed"], 1):
        driver.publish_results()
        directory = driver.results_directory / f"archive/week1-{number}"
        expected_tables[directory] = driver.read_tables("week1")
        with Store.open_for_reading(driver.results_directory) as store:
            expected_publications.append(store.read_publications()["week1"])
        # The archive depends on neither the exported files nor the current ranking method.
        (driver.results_directory / "standings.csv").unlink()
        monkeypatch.setattr("orchestrator.ranking.statistics.MIN_DEALS", 100)
        driver.update_submission("a")
        output = driver.run_course(only=["week1"], **{option: True})
        assert str(directory / "standings.csv") in output
        assert str(directory / "games.csv") in output
        assert driver.read_tables("week1") != expected_tables[directory]

    assert {path: read_archived_tables(path) for path in expected_tables} == expected_tables
    with Store.open_for_reading(driver.results_directory) as store:
        archive = store.read_archived_publications()
        assert [archived.publication for archived in archive] == expected_publications
        assert list(store.read_publications()) == ["week2"]


def test_reopen_tournament_stays_frozen_when_export_fails(published_driver, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    expected_files = published_driver.read_output_files()
    monkeypatch.setattr(publication_archive, "write_csv_files", raise_disk_full)
    with pytest.raises(OSError, match="No space left"):
        published_driver.run_course(new_seed=True)
    assert "week1 is published and frozen" in published_driver.run_course()
    assert published_driver.read_output_files() == expected_files


def test_reopen_tournament_sanitizes_directory_name(driver):
    driver.tournaments["../week 2"] = driver.tournaments.pop("week1")
    driver.run_course()
    driver.publish_results()
    driver.run_course(keep_deals=True)
    assert [path.name for path in driver.results_directory.glob("archive/*")] == ["___week_2-1"]
