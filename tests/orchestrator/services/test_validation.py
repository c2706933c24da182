import pytest

from orchestrator.errors import UserError
from orchestrator.model.participation import AbsenceReason
from orchestrator.services.sandbox_selection import select_sandbox
from orchestrator.services.schedule_builder import schedule_tournaments
from orchestrator.services.validation import validate_submissions
from tests.harness.course_driver import VALID_MANIFEST, write_submission
from tests.harness.tournaments import parse_course

TOURNAMENTS = "tournaments: {a: {game: skittles}, b: {game: mapset}}\n"
FAILING_ADVERSARY = (
    "run: sh -c 'while read -r line; do case $line in *role*adversary*) exit 3;; esac; "
    "echo {}; done'"
)


@pytest.fixture
def validate_course(tmp_path):
    """Validate and schedule a course. Each call caches its passed startup checks, as a run does."""
    passed_checks = set()

    def validate_course(text, manifests):
        for name, manifest in manifests.items():
            write_submission(tmp_path, name, manifest)
        course = parse_course(tmp_path, text)
        backend = select_sandbox("none", None, []).backend
        validation = validate_submissions(course, course.tournaments, backend, passed_checks)
        passed_checks.update(s.startup_check_hash for s in validation.valid_submissions.values())
        return schedule_tournaments(course, validation, backend)

    return validate_course


def list_absences(schedule):
    return [
        (absence.group, absence.role, absence.summary)
        for absence in schedule.participation["t"].absences
    ]


@pytest.mark.parametrize(
    ("name", "suggested"), [("team4", "team_4"), ("mapset/team_4", "team_5")], ids=["any", "mapset"]
)
def test_check_group_names_suggests_similar_group(validate_course, name, suggested):
    manifests = {"skittles/team_4": VALID_MANIFEST, "mapset/team_5": VALID_MANIFEST}
    with pytest.raises(UserError, match=rf"t\.yaml:3: unknown group .* did you mean '{suggested}'"):
        validate_course(f"{TOURNAMENTS}overrides:\n  {name}: {{ranked: false}}\n", manifests)


def test_validate_submissions_reports_failed_role_in_every_run(validate_course):
    text = "tournaments: {t: {game: mapset}}"
    manifests = {"mapset/a": FAILING_ADVERSARY, "mapset/b": VALID_MANIFEST}
    for _ in range(2):
        schedule = validate_course(text, manifests)
        assert schedule.configurations[0].lineups == [("a", "b")]
        assert list_absences(schedule) == [
            ("a", "adversary", AbsenceReason.START_FAILED),
            ("b", "guesser", AbsenceReason.NO_OPPONENT),
        ]


def test_validate_submissions_continues_when_role_fails_in_all_groups(validate_course):
    manifests = dict.fromkeys(["mapset/a", "mapset/b"], FAILING_ADVERSARY)
    schedule = validate_course("tournaments: {t: {game: mapset}}", manifests)
    assert schedule.configurations == []
    assert ("a", "adversary", AbsenceReason.START_FAILED) in list_absences(schedule)


def test_validate_submissions_reports_reason_for_each_absent_group(validate_course):
    manifests = {"mapset/a": f"{VALID_MANIFEST}\nroles: guesser", "mapset/b": "run: []"}
    schedule = validate_course("tournaments: {t: {game: mapset}}", manifests)
    assert schedule.configurations == []
    assert list_absences(schedule) == [
        ("b", None, AbsenceReason.INVALID),
        ("a", "guesser", AbsenceReason.NO_OPPONENT),
        ("a", "adversary", AbsenceReason.ROLE_MISSING),
    ]


def test_validate_submissions_checks_only_role_of_fixed_player(validate_course):
    manifests = {"mapset/a": VALID_MANIFEST, "staff": FAILING_ADVERSARY}
    text = "tournaments: {t: {game: mapset, fixed: {ROLE: submissions/staff}}}"
    assert validate_course(text.replace("ROLE", "guesser"), manifests).configurations
    with pytest.raises(UserError, match=r"the fixed player .*staff"):
        validate_course(text.replace("ROLE", "adversary"), manifests)
