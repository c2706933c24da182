from orchestrator.config.course import load_course
from orchestrator.services.dry_run import preview_run
from orchestrator.services.publication import publish_results
from orchestrator.services.report import report_results
from orchestrator.services.run_observer import RunObserver
from orchestrator.services.run_scope import RunOptions
from orchestrator.services.tournament_run import run_course
from tests.harness.course_driver import GAMES_PER_WEEK


def test_services_return_records_and_print_nothing(driver):
    course = load_course(driver.write_course_file())
    (preview,) = preview_run(course, RunOptions(), RunObserver()).tournaments
    assert (preview.name, preview.pending_count) == ("week1", GAMES_PER_WEEK)
    assert not driver.results_directory.exists()

    result = run_course(course, RunOptions(), RunObserver())
    assert (result.plan.absent_groups, result.failures) == (["skittles/d"], {})
    assert all(path.is_file() for path in result.report.written_paths)
    assert list(publish_results(driver.results_directory).publications) == ["week1"]
    assert list(report_results(driver.results_directory).publications) == ["week1"]
    assert driver.capsys.readouterr() == ("", "")
