"""Commands on a store whose course file or submissions changed during or after the run."""

import pytest
from msgspec.structs import replace

from engines import catalog
from orchestrator.config.course import load_course, load_course_settings
from orchestrator.errors import UserError
from orchestrator.services import rerun, submission_validation
from orchestrator.services.grading import GradingOptions, write_grades
from orchestrator.services.report import report_results
from orchestrator.services.sandbox_selection import list_hidden_paths
from orchestrator.submissions import loader
from orchestrator.submissions.history import SubmissionHistory
from orchestrator.submissions.submission import load_submission
from tests.harness.course_driver import VALID_MANIFEST


def upload_version(directory, comment):
    history = SubmissionHistory(directory / "submissions", "skittles", "a")
    files = {"submission.yaml": f"{VALID_MANIFEST} # {comment}".encode(), "data": comment.encode()}
    history.activate_version(history.add_version(files, "upload").number)
    return files


@pytest.mark.parametrize("text", [None, "tournaments: [", "roster: absent.csv\ntournaments: {}"])
def test_report_results_keeps_the_stored_pseudonyms_without_a_valid_course(driver, text):
    driver.settings["pseudonyms"] = True
    driver.run_course()
    expected_tables, path = driver.read_tables("week1"), driver.directory / "tournaments.yaml"
    path.unlink()
    if text:
        path.write_text(text)
    report = report_results(driver.results_directory)
    assert report.schedule.presentation.hides_all_groups
    assert (report.write_error, driver.read_tables("week1")) == (None, expected_tables)


@pytest.mark.parametrize("override", [{"excluded": "copied"}, {"ranked": False}])
def test_write_grades_rejects_an_override_that_no_run_has_applied(driver, override):
    driver.run_course()
    driver.settings["overrides"] = {"a": override}
    driver.write_course_file()
    with pytest.raises(UserError, match="`ranked` of a has changed"):
        write_grades(driver.results_directory, GradingOptions())
    driver.run_course()
    assert write_grades(driver.results_directory, GradingOptions()).row_count == 4
    driver.publish_results()
    del driver.settings["overrides"]
    driver.write_course_file()
    assert write_grades(driver.results_directory, GradingOptions()).row_count == 4


def test_write_grades_detects_an_upload_during_validation(driver, monkeypatch):
    def load_and_upload(game, path, overrides):
        files = load_submission(game, path, overrides)
        if path.name == "a":
            upload_version(driver.directory, "new")
        return files

    upload_version(driver.directory, "old")
    monkeypatch.setattr(submission_validation, "load_submission", load_and_upload)
    driver.run_course()
    with pytest.raises(UserError, match="the submission of a has changed"):
        write_grades(driver.results_directory, GradingOptions())


def test_load_submission_reads_one_version_despite_an_upload(tmp_path, monkeypatch):
    read_entries, uploads = loader._read_entries, []

    def upload_and_read(*arguments):
        if not uploads:
            uploads.append(upload_version(tmp_path, "a longer version"))
        return read_entries(*arguments)

    upload_version(tmp_path, "old")
    monkeypatch.setattr(loader, "_read_entries", upload_and_read)
    assert [
        load_submission(catalog.load("skittles"), tmp_path / "submissions/skittles/a")
    ] == uploads


def test_rerun_game_hides_the_course_from_seats(driver, monkeypatch):
    def raise_hidden_paths(name, image, hidden_paths, is_trusted):
        raise LookupError(hidden_paths)

    driver.run_course()
    monkeypatch.setattr(rerun, "select_sandbox", raise_hidden_paths)
    game_id, options = min(driver.read_game_ids("week1")), rerun.RerunOptions(sandbox="native")
    with pytest.raises(LookupError) as caught:
        rerun.rerun_game(driver.results_directory, game_id, options, print)
    expected_paths = {driver.directory / name for name in ("server-state", "submissions")}
    assert expected_paths <= set(caught.value.args[0])


def test_list_hidden_paths_includes_the_default_results_directory(driver):
    course = load_course(driver.write_course_file())
    assert driver.results_directory in list_hidden_paths([], course)


@pytest.mark.parametrize("reference", ["tic_tac_toe", "openspiel:tic-tac-toe", "./a/tic-tac-toe/"])
def test_get_reference_name_accepts_each_form_of_a_game(reference):
    assert catalog.get_reference_name(reference) == "tic_tac_toe"


@pytest.mark.parametrize(
    ("reference", "expected"),
    [("pettingzoo:go", "go_v5"), ("pettingzoo:rps_v2", "rps"), ("pettingzoo:go_v4", None)],
)
def test_find_reference_name_makes_the_version_of_pettingzoo_optional(reference, expected):
    assert catalog.find_reference_name(reference, ["go_v5", "rps"]) == expected


def test_load_course_settings_applies_the_limits_of_a_library_game(tmp_path):
    path = tmp_path / "tournaments.yaml"
    path.write_text("tournaments: {t: {game: 'openspiel:nim', limits: {memory_mb: 321}}}")
    game = replace(catalog.load("skittles"), name="nim")
    assert load_course_settings(path, game).limits.memory_mb == 321
