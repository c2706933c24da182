import pytest

from orchestrator.errors import UserError
from orchestrator.model.schedule import Schedule
from orchestrator.services.isolation import select_run_sandbox
from orchestrator.services.planner import create_run_plan
from orchestrator.services.run_scope import RunOptions, resolve_run_scope
from orchestrator.services.validation import validate_submissions
from orchestrator.storage.store import Store
from tests.harness.course_driver import INVALID_MANIFEST, write_submission
from tests.harness.tournaments import parse_course

TWO_TOURNAMENTS = "tournaments: {few: {game: skittles, groups: [a, b]}, all: {game: skittles}}"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with Store.open_for_writing(tmp_path / "results") as store:
        yield store


def update_schedule(store, course_text, only=()):
    """Plan a run of `course_text`, store its schedule, and return the stored schedule."""
    course = parse_course(store.directory.parent, f"seed: 1\n{course_text}")
    scope = resolve_run_scope(course, RunOptions(only=only, sandbox="none"), store)
    sandbox = select_run_sandbox(scope)
    validation = validate_submissions(course, scope.active_tournaments, sandbox.backend)
    store.write_schedule(create_run_plan(scope, sandbox, validation, store).schedule)
    return store.read_schedule()


def test_create_run_plan_keeps_invalid_groups_of_omitted_tournaments(store, tmp_path):
    write_submission(tmp_path, "skittles/a")
    write_submission(tmp_path, "skittles/b", INVALID_MANIFEST)
    write_submission(tmp_path, "skittles/c", INVALID_MANIFEST)
    assert list(update_schedule(store, TWO_TOURNAMENTS).excluded_submissions) == [
        "skittles/b",
        "skittles/c",
    ]
    write_submission(tmp_path, "skittles/b")
    assert list(update_schedule(store, TWO_TOURNAMENTS, only=["few"]).excluded_submissions) == [
        "skittles/c"
    ]
    write_submission(tmp_path, "skittles/c")
    assert not update_schedule(store, TWO_TOURNAMENTS).excluded_submissions


def test_create_run_plan_drops_directory_of_game_now_given_by_name(store, tmp_path):
    write_submission(tmp_path, "skittles/a")
    store.write_schedule(Schedule("1", [], {"skittles": "./gone", "retired": "./retired"}))
    schedule = update_schedule(store, "tournaments: {t: {game: skittles}}")
    assert schedule.game_directories == {"retired": "./retired"}


def test_validate_submissions_rejects_invalid_fixed_player(store, tmp_path):
    write_submission(tmp_path, "mapset/a")
    write_submission(tmp_path, "staff", INVALID_MANIFEST)
    course_text = "tournaments: {t: {game: mapset, fixed: {adversary: submissions/staff}}}"
    with pytest.raises(UserError, match=r"the fixed player .*staff: .*`run` is empty"):
        update_schedule(store, course_text)
