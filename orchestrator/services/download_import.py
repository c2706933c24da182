"""Imports an LMS's bulk download into `submissions/GAME/GROUP`."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from more_itertools import map_reduce
from msgspec import Struct

from engines import catalog
from orchestrator.config.course import Course
from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.formatting import suggest_name
from orchestrator.lms import formats, pattern
from orchestrator.lms.attempts import read_attempt
from orchestrator.lms.download import Attempt, Download, Unmatched, open_download
from orchestrator.lms.roster import Roster, load_roster
from orchestrator.services.lateness import describe_lateness, record_submission
from orchestrator.submissions.discovery import find_submissions
from orchestrator.submissions.history import (
    SubmissionHistory,
    Version,
    is_valid_group_name,
    list_groups_with_history,
)
from orchestrator.submissions.loader import hash_files

IMPORT_SOURCE = "import"
_NUMBERED_GROUP_PATTERN = re.compile(r"(?i)(g|group|team)[ _-]?\d{1,3}")


class ImportOptions(Struct, frozen=True):
    format_name: str | None = None  # None detects the format
    pattern: str | None = None


class ImportResult(Struct):
    format_name: str
    game_directory: Path
    new_groups: list[str] = []
    changed_groups: dict[str, Path | None] = {}  # the path of the version that each replaced
    unchanged_groups: list[str] = []
    late_groups: dict[str, str] = {}  # the description of the lateness
    missing_groups: dict[str, bool] = {}  # whether an earlier submission is still active
    renames: list[tuple[str, str, str]] = []  # (group, old name, new name)
    superseded: list[Unmatched] = []  # attempts of which the group has a newer one
    rejected: list[Unmatched] = []  # attempts that are corrupt or exceed a limit
    unmatched: list[Unmatched] = []


def import_download(
    course: Course, game_reference: str, path: Path, options: ImportOptions
) -> ImportResult:
    """Import `path`. All of it is read before the first write, so an error changes nothing."""
    game = _find_game_name(course, game_reference)
    roster = load_roster(course.roster) if course.roster else None
    _check_extensions(course, roster)
    with open_download(path) as entries:
        format_name, items = _parse_download(Download(entries, roster, course.timezone), options)
        result = ImportResult(format_name, course.submissions / game)
        attempts_by_group = map_reduce(_filter_attempts(items, result), lambda each: each.group)
        selections = [
            _select_attempt(attempts, result) for _, attempts in sorted(attempts_by_group.items())
        ]
        for attempt, content_hash in filter(None, selections):
            history = SubmissionHistory(course.submissions, game, attempt.group)
            if roster is None and not _NUMBERED_GROUP_PATTERN.fullmatch(attempt.group):
                history.mark_as_personal()
            _store_attempt(history, attempt, content_hash, result)
            record = record_submission(course, game, attempt.group)
            if lateness := record and describe_lateness(record, course.timezone):
                result.late_groups[attempt.group] = lateness
    active_groups = (
        find_submissions(result.game_directory) if result.game_directory.exists() else {}
    )
    imported_groups = {selection[0].group for selection in selections if selection}
    for group in sorted(
        roster.groups if roster else list_groups_with_history(course.submissions, game)
    ):
        if group not in imported_groups:
            result.missing_groups[group] = group in active_groups
    return result


def _find_game_name(course: Course, reference: str) -> str:
    names = sorted({tournament.game.name for tournament in course.tournaments})
    if name := catalog.find_reference_name(reference, names):
        return name
    raise UserError(
        f"--game {reference}: no tournament of {course.path} plays it; "
        f"{suggest_name(reference, names)}"
    )


def _check_extensions(course: Course, roster: Roster | None) -> None:
    for override in course.overrides if roster else ():
        if roster and "deadline" in override.values and override.group not in roster.groups:
            raise UserError(
                f"{override.location}: the group {override.group!r} has a deadline, but is not on "
                f"the roster; {suggest_name(override.group, roster.groups)}"
            )


def _parse_download(
    download: Download, options: ImportOptions
) -> tuple[str, Iterable[Attempt | Unmatched]]:
    if options.pattern is None:
        return formats.parse_download(download, options.format_name)
    if options.format_name:
        raise UserError("pass either --format or --pattern, not both")
    return "pattern", pattern.parse_download(download, options.pattern)


def _filter_attempts(items: Iterable[Attempt | Unmatched], result: ImportResult) -> list[Attempt]:
    attempts = []
    for item in items:
        if isinstance(item, Unmatched):
            result.unmatched.append(item)
        elif is_valid_group_name(item.group):
            item.group = unicodedata.normalize("NFC", item.group)
            attempts.append(item)
        else:
            reason = f"the group {item.group!r} is not a valid directory name"
            result.unmatched.append(Unmatched(item.label, reason))
    return attempts


def _select_attempt(attempts: list[Attempt], result: ImportResult) -> tuple[Attempt, str] | None:
    """Return one group's newest readable attempt and its hash. Report the others in `result`."""
    hashed_attempts = []
    for attempt in sorted(attempts, key=lambda each: each.sequence_number or 0):
        try:
            hashed_attempts.append((attempt, hash_files(read_attempt(attempt).files)))
        except InvalidSubmissionError as error:
            result.rejected.append(Unmatched(f"{attempt.group}: {attempt.label}", str(error)))
    if not hashed_attempts:
        return None
    newest, newest_hash = hashed_attempts[-1]
    others = [attempt for attempt, each_hash in hashed_attempts if each_hash != newest_hash]
    if others and newest.sequence_number is None:
        reason = f"members of {newest.group} submitted different files; delete all but one"
        result.unmatched += [Unmatched(attempt.label, reason) for attempt, _ in hashed_attempts]
        return None
    reason = f"{newest.group} has the newer {newest.label}"
    result.superseded += [Unmatched(attempt.label, reason) for attempt in others]
    # Of identical attempts, the first one decides whether the group is late.
    return next(pair for pair in hashed_attempts if pair[1] == newest_hash)


def _store_attempt(
    history: SubmissionHistory, attempt: Attempt, content_hash: str, result: ImportResult
) -> None:
    """Activate `attempt`, unless it was the last import: staff may have edited that one since."""
    last_import = _find_last_import(history)
    has_same_files = last_import is not None and last_import.content_hash == content_hash
    was_active = bool(history.list_active_paths())
    if last_import and has_same_files and was_active and history.was_activated(last_import):
        if last_import.is_late and not attempt.is_late:  # the LMS has granted an extension
            history.clear_late_mark(last_import)
        result.unchanged_groups.append(attempt.group)
        return
    content = read_attempt(attempt)
    version = history.add_version(
        content.files, IMPORT_SOURCE, submitted_at=attempt.submitted_at, is_late=attempt.is_late
    )
    replaced_version = history.find_active_version()
    history.activate_version(version.number)
    result.renames += [(attempt.group, *names) for names in content.renames.items()]
    if not was_active:
        result.new_groups.append(attempt.group)
    else:
        replaced_path = history.get_version_path(replaced_version) if replaced_version else None
        result.changed_groups[attempt.group] = replaced_path


def _find_last_import(history: SubmissionHistory) -> Version | None:
    imports = [version for version in history.list_versions() if version.source == IMPORT_SOURCE]
    return imports[-1] if imports else None
