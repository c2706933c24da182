"""Computes the grades of a store, and writes `grades.csv` or fills an exported gradebook."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.atomic_file import replace_atomically
from orchestrator.config.course import Course, load_course_policies
from orchestrator.config.overrides import resolve_settings
from orchestrator.errors import UserError
from orchestrator.formatting import format_grade, suggest_name
from orchestrator.lms.gradebook import FilledGradebook, fill_gradebook
from orchestrator.lms.roster import Roster, Student, load_roster
from orchestrator.model.participation import AbsenceReason
from orchestrator.model.schedule import Schedule
from orchestrator.reporting.csv_export import escape_formula, write_csv, write_csv_files
from orchestrator.reporting.grades import Grade, compute_grade, list_graded_leaderboards
from orchestrator.reporting.integrity import find_integrity_issues, write_integrity_file
from orchestrator.reporting.leaderboard import TournamentStandings, build_standings
from orchestrator.services.course_lookup import find_course
from orchestrator.services.lateness import describe_lateness, record_submission
from orchestrator.services.publication_upgrade import upgrade_publications
from orchestrator.storage.store import Store

GRADES_FILE = "grades.csv"
_GRADE_COLUMNS = ("group", "name", "id", "grade", "note")


class GradingOptions(Struct, frozen=True):
    course_path: Path | None = None  # None selects the file of the last run
    output_path: Path | None = None  # of the gradebook if one is given, and else of grades.csv
    gradebook_path: Path | None = None
    column_title: str | None = None


class GradingResult(Struct, frozen=True):
    weights: dict[str, float]  # by graded tournament
    grades_path: Path
    row_count: int
    late_groups: list[str]
    integrity_finding_count: int
    gradebook: FilledGradebook | None
    warnings: list[str]


def write_grades(results_directory: Path, options: GradingOptions) -> GradingResult:
    """Grade the final standings. Raise `UserError` if any graded tournament's are not final."""
    upgrade_publications(results_directory)
    with Store.open_for_reading(results_directory) as store:
        schedule, frozen_names = store.read_schedule(), set(store.read_publications())
        course = _load_course(store, schedule, options.course_path)
        _check_output_path(options.output_path, course.roster)
        roster = load_roster(course.roster) if course.roster else None
        aggregators = write_csv_files(store, schedule)
        all_tournaments = build_standings(store, schedule, aggregators)
    weights = _resolve_weights(course, [tournament.name for tournament in all_tournaments])
    tournaments = [tournament for tournament in all_tournaments if tournament.name in weights]
    scheduled_groups = sorted(set().union(*(each.list_groups() for each in tournaments)))
    students = roster.students if roster else [Student(g, "", "", 0) for g in scheduled_groups]
    groups = list(dict.fromkeys(student.group for student in students))
    late_notes: dict[str, str] = dict.fromkeys(groups, "")
    for tournament in tournaments:
        _check_final(tournament)
        is_frozen = tournament.name in frozen_names
        if not is_frozen:
            _check_overrides(course, tournament)
        for group in groups:
            if lateness := _check_submission(course, schedule, tournament, group, is_frozen):
                late_notes[group] += f"LATE in {tournament.name} ({lateness}). "
    grades = {g: compute_grade(g, tournaments, weights, course.grading) for g in groups}

    gradebook = _write_gradebook(options, roster, grades) if options.gradebook_path else None
    grades_path = (not gradebook and options.output_path) or results_directory / GRADES_FILE
    rows = [_format_row(each, grades[each.group], late_notes[each.group]) for each in students]
    write_csv(grades_path, _GRADE_COLUMNS, rows, is_private=True)
    findings = find_integrity_issues(aggregators)
    write_integrity_file(findings, results_directory)
    return GradingResult(
        weights=weights,
        grades_path=grades_path,
        row_count=len(rows),
        late_groups=[group for group in groups if late_notes[group]],
        integrity_finding_count=len(findings),
        gradebook=gradebook,
        warnings=_list_warnings(tournaments, groups) + (gradebook.warnings if gradebook else []),
    )


def _load_course(store: Store, schedule: Schedule, path: Path | None) -> Course:
    if course := load_course_policies(path) if path else find_course(store, schedule):
        return course
    raise UserError(f"cannot find the course file of {store.directory}; pass it with --course")


def _resolve_weights(course: Course, names: list[str]) -> dict[str, float]:
    """Return the positive weights. A tournament that `weights` omits is not graded."""
    weights = course.grading.weights or dict.fromkeys(names, 1.0)
    for name in weights:
        if weights[name] and name not in names:
            raise UserError(
                f"{course.path}: weights names {name!r}, which has no results; "
                f"run it first, or {suggest_name(name, names)}"
            )
    return {name: weights[name] for name in names if weights.get(name)}


def _check_final(tournament: TournamentStandings) -> None:
    """Reject standings that are provisional or unreliable."""
    if tournament.warnings or not tournament.aggregators:
        reason = " ".join(tournament.warnings) or "It has no games."
        raise UserError(
            f"{tournament.name} cannot be graded. {reason}"
            " Complete it with `tourney run` (with --keep-deals if it is published), or omit it "
            "from `weights` in `grading`."
        )


def _check_overrides(course: Course, tournament: TournamentStandings) -> None:
    """Reject standings that predate a change to a group's `excluded` or `ranked`."""
    absences = tournament.participation.absences
    excluded_groups = {each.group for each in absences if each.summary == AbsenceReason.EXCLUDED}
    entrants = {g: e for a in tournament.aggregators for g, e in a.configuration.entrants.items()}
    for group in sorted(tournament.list_groups()):
        settings = resolve_settings(course.overrides, tournament.game.name, group)
        if (settings.excluded is not None) != (group in excluded_groups) or (
            group in entrants and entrants[group].ranked != settings.ranked
        ):
            raise UserError(
                f"`excluded` or `ranked` of {group} has changed since {tournament.name} was "
                "played; use `tourney run` to apply it"
            )


def _check_submission(
    course: Course, schedule: Schedule, tournament: TournamentStandings, group: str, is_frozen: bool
) -> str:
    """Return the group's lateness. Raise `UserError` if an unplayed version should be graded."""
    game = tournament.game.name
    record = schedule.submission_records.get(tournament.name, {}).get(group)
    if not is_frozen:
        current_record = record_submission(course, game, group)
        if current_record and current_record.version_number != (record and record.version_number):
            raise UserError(
                f"the submission of {group} has changed since {tournament.name} was played; "
                "use `tourney run` to play it, or `tourney publish` to keep the results"
            )
        record = current_record or record
    elif record and record.course_deadline == course.deadline:
        # Until `deadline` moves on to the next week, an extension applies to a frozen week too.
        record = replace(record, deadline=course.get_deadline(game, group))
    has_entry = group in tournament.list_groups()
    return describe_lateness(record, course.timezone) if record and has_entry else ""


def _write_gradebook(
    options: GradingOptions, roster: Roster | None, grades: dict[str, Grade]
) -> FilledGradebook:
    assert options.gradebook_path and options.column_title and options.output_path
    if roster is None:
        raise UserError("--gradebook matches students by id, so the course file must set `roster`")
    values = {group: grade.value for group, grade in grades.items()}
    gradebook = fill_gradebook(options.gradebook_path, options.column_title, roster, values)
    with replace_atomically(options.output_path) as temporary_path:
        temporary_path.touch(0o600)
        temporary_path.write_bytes(gradebook.content)
    return gradebook


def _check_output_path(path: Path | None, roster_path: Path | None) -> None:
    if path and not path.parent.is_dir():
        raise UserError(f"--out {path}: the directory {path.parent} does not exist")
    if path and roster_path and path.resolve() == roster_path.resolve():
        raise UserError(f"--out {path} would replace the roster")


def _format_row(student: Student, grade: Grade, late_note: str) -> list[str]:
    value = "" if grade.value is None else format_grade(grade.value)
    identity = map(escape_formula, [student.group, student.name, student.id])
    return [*identity, value, escape_formula(late_note + grade.explanation)]


def _list_warnings(tournaments: list[TournamentStandings], graded_groups: list[str]) -> list[str]:
    warnings = []
    for tournament in tournaments:
        boards = list_graded_leaderboards(tournament)
        ranked_rows = [row for board in boards for row in board.rows if row.rank]
        if any(row.rank_best is None for row in ranked_rows):
            warnings.append(
                f"{tournament.name} has no rank ranges, so its grades rest on the ranks alone"
            )
        if extra_groups := sorted({row.group for row in ranked_rows} - set(graded_groups)):
            warnings.append(
                f"{tournament.name} ranks groups that are not on the roster, which affects the "
                f"others' grades: {', '.join(extra_groups)}. Add their students, or set "
                "`ranked: false` in `overrides` and run again"
            )
    return warnings
