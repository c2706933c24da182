"""Published tournaments through `run` and `publish`. A stub replaces Ray and the games."""

import shutil

import pytest
from msgspec.structs import replace

from engines import catalog
from orchestrator.errors import UserError
from orchestrator.storage.store import Store
from tests.harness.course_driver import GAMES_PER_WEEK, INVALID_MANIFEST, VALID_MANIFEST, WEEK


def remove_listed_group(driver):
    driver.tournaments["week1"]["groups"] = ["a", "b"]
    shutil.rmtree(driver.directory / "submissions/skittles/b")


def create_override_change(**override):
    return lambda driver: driver.settings.update(overrides={"a": override})


CHANGES = {
    "b no longer plays (Invalid submission)": lambda driver: driver.add_submission(
        "b", INVALID_MANIFEST
    ),
    "b resubmitted": lambda driver: driver.update_submission("b"),
    "a resubmitted or has new overrides": create_override_change(
        run=VALID_MANIFEST.removeprefix("run: ") + " x"
    ),
    "d is a new group": lambda driver: driver.add_submission("d"),
    "the limits changed": lambda driver: driver.settings.update(limits={"move_seconds": 9}),
    "the seed changed": lambda driver: driver.settings.update(seed="another"),
    "repeats went from 6 to 2": lambda driver: driver.tournaments["week1"].update(repeats=2),
    "a no longer plays (Excluded by staff)": create_override_change(excluded="a private reason"),
    "a is no longer ranked": create_override_change(ranked=False),
    "it can no longer be scheduled": remove_listed_group,
}


@pytest.mark.parametrize("expected_change", CHANGES)
def test_run_reports_change_and_keeps_frozen_output_files(published_driver, expected_change):
    expected_files = published_driver.read_output_files()
    CHANGES[expected_change](published_driver)
    assert f"Changed since: {expected_change}" in published_driver.run_course()
    assert published_driver.read_output_files() == expected_files
    published_driver.publish_results()
    assert published_driver.read_output_files() == expected_files


def test_run_reports_changed_package_version(published_driver, monkeypatch):
    expected_files = published_driver.read_output_files()
    assert "Changed since" not in published_driver.run_course()
    monkeypatch.setattr(
        "orchestrator.services.submission_validation.get_dependency_versions", lambda *_: "numpy 99"
    )
    assert "the compiler or packages of a changed" in published_driver.run_course()
    assert published_driver.read_output_files() == expected_files


def test_run_keeps_frozen_results_and_absences_through_a_term(published_driver):
    expected_tables = published_driver.read_tables("week1")
    assert "`run` is empty" in next(r["note"] for r in expected_tables[1] if r["group"] == "d")
    published_driver.add_submission("a", "no_such_key: 1")
    published_driver.add_submission("d")
    published_driver.tournaments["week2"] = WEEK
    assert f"{GAMES_PER_WEEK} games to play" in published_driver.run_course()
    published_driver.publish_results()
    assert {row["group"] for row in published_driver.read_rows("week2")} == set("bcd")
    assert published_driver.read_tables("week1") == expected_tables
    assert (
        "`run` is empty" in (published_driver.results_directory / "groups/d/index.html").read_text()
    )

    del published_driver.tournaments["week1"]
    assert "no longer in the file" in published_driver.run_course(new_seed=True)
    assert published_driver.read_tables("week1") == expected_tables


def test_run_keeps_frozen_standings_when_ranking_method_changes(published_driver, monkeypatch):
    expected_tables = published_driver.read_tables("week1")
    monkeypatch.setattr("orchestrator.ranking.statistics.MIN_DEALS", 100)
    published_driver.run_course()
    assert published_driver.read_tables("week1") == expected_tables
    published_driver.run_course(keep_deals=True)
    assert published_driver.read_tables("week1") != expected_tables


def test_run_keeps_frozen_metric_that_game_removes(published_driver, monkeypatch):
    expected_files = published_driver.read_output_files()
    monkeypatch.setattr(
        Store, "load_game", lambda *_: replace(catalog.load("skittles"), metrics=[])
    )
    published_driver.run_course()
    assert published_driver.read_output_files() == expected_files


def test_new_seed_with_only_reopens_one_tournament_and_persists(driver):
    driver.tournaments["week2"] = WEEK
    driver.run_course()
    driver.publish_results()
    expected_tables, revealed_ids = driver.read_tables("week1"), driver.read_game_ids("week2")
    output = driver.run_course(new_seed=True, only=["week2"])
    assert f"week2: {GAMES_PER_WEEK} stored games are superseded: the seed changed" in output
    assert len(driver.read_game_ids("week2") - revealed_ids) == GAMES_PER_WEEK
    assert f"0 games to play, {GAMES_PER_WEEK} kept" in driver.run_course()
    driver.update_submission("a")
    assert "24 games to play" in driver.run_course()
    assert driver.read_tables("week1") == expected_tables


def test_keep_deals_keeps_published_seed_and_allows_one_change(driver):
    driver.settings["seed"] = "first"
    driver.run_course()
    driver.publish_results()
    driver.settings["seed"] = "second"
    driver.update_submission("a")
    assert "24 games to play, 12 kept" in driver.run_course(keep_deals=True, only=["week1"])
    assert f"0 games to play, {GAMES_PER_WEEK} kept" in driver.run_course()
    driver.update_submission("b")
    with pytest.raises(UserError, match=r"revealed the deals: skittles/b\."):
        driver.run_course()


def test_new_seed_requires_changed_value_when_file_sets_seed(driver):
    driver.settings["seed"] = "first"
    driver.run_course()
    driver.publish_results()
    with pytest.raises(UserError, match="sets `seed:`"):
        driver.run_course(new_seed=True)
    driver.settings["seed"] = "second"
    assert f"{GAMES_PER_WEEK} games to play, 0 kept" in driver.run_course(new_seed=True)


def test_dry_run_reopens_nothing(published_driver):
    published_driver.update_submission("a")
    assert "would be reopened" in published_driver.run_course(dry_run=True, keep_deals=True)
    assert "Changed since: a resubmitted" in published_driver.run_course(dry_run=True)
    assert not (published_driver.results_directory / "archive").exists()


def test_publish_freezes_incomplete_tournament_as_provisional(driver):
    driver.max_deal_count = 2
    driver.run_course()
    assert "provisional standings: 2 of 6 deals" in driver.publish_results()
    assert "Provisional" in (driver.results_directory / "groups/a/index.html").read_text()
    expected_tables = driver.read_tables("week1")
    driver.max_deal_count = None
    assert "tourney run --keep-deals --only week1" in driver.run_course()
    assert driver.read_tables("week1") == expected_tables
    assert "24 games to play, 12 kept" in driver.run_course(keep_deals=True, only=["week1"])
    assert "provisional" not in driver.publish_results()


def test_publish_does_not_freeze_tournament_without_complete_deal(driver):
    driver.max_deal_count = 0
    driver.run_course()
    assert "week1 has no complete deal" in driver.publish_results()
    assert f"{GAMES_PER_WEEK} games to play" in driver.run_course()


def test_run_reports_superseded_games_once_with_reason(driver):
    driver.tournaments["week2"] = WEEK
    assert "games are superseded" not in driver.run_course()
    driver.add_submission("b", INVALID_MANIFEST)
    del driver.tournaments["week2"]
    output = driver.run_course()
    assert "week1: 24 stored games are superseded: b no longer plays (Invalid" in output
    assert f"week2: {GAMES_PER_WEEK} stored games are superseded: the tournament is no" in output
    driver.tournaments["week1"]["repeats"] = 7
    assert "games are superseded" not in driver.run_course()
