"""Validates, in parallel, every submission that some tournaments of a course include."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.config.course import Course, Tournament
from orchestrator.config.overrides import GroupSettings, check_group_names, resolve_settings
from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.model.participation import Absence, AbsenceReason
from orchestrator.scheduling.configurations import build_setup, select_groups
from orchestrator.services.grid_check import check_grid_points
from orchestrator.services.submission_validation import (
    ValidationRequest,
    ValidSubmission,
    validate_submission,
)
from orchestrator.submissions.discovery import find_submissions, list_ignored_entries
from sandbox.backends.base import Backend
from sandbox.errors import SandboxUnavailableError
from sandbox.host.resources import count_cores

_MAX_THREAD_COUNT = 16

_SubmissionKey = tuple[str, Path]  # the game's name and the submission's path
_Outcome = ValidSubmission | InvalidSubmissionError


class Roster(Struct, frozen=True):
    """The validated submissions of one tournament."""

    tournament: Tournament
    all_groups: list[str]  # every group that submitted for the game, selected or not
    valid_groups: dict[str, ValidSubmission] = {}
    unranked_groups: set[str] = set()
    absences: list[Absence] = []  # the excluded and the invalid groups
    fixed_players: dict[Path, ValidSubmission] = {}


class ValidationResult(Struct, frozen=True):
    rosters: list[Roster]
    valid_submissions: dict[tuple[str, str], ValidSubmission]  # by game and submission hash
    ignored: dict[str, str]  # the reason, by path relative to the submissions directory


class _SelectedGroup(Struct, frozen=True):
    name: str
    path: Path
    settings: GroupSettings


def validate_submissions(
    course: Course,
    tournaments: Sequence[Tournament],
    backend: Backend,
    passed_startup_checks: Collection[str] = (),
    on_progress: Callable[[int, int], None] = lambda validated_count, total_count: None,
    on_valid_submission: Callable[[ValidSubmission], None] = lambda submission: None,
) -> ValidationResult:
    """Validate each submission once. Raise `UserError` if a fixed player is invalid."""
    paths_by_game = {
        name: find_submissions(course.submissions / name)
        for name in dict.fromkeys(tournament.game.name for tournament in tournaments)
    }
    _check_overrides(course)
    selections = [(t, _select_groups(course, t, paths_by_game[t.game.name])) for t in tournaments]
    requests: dict[_SubmissionKey, ValidationRequest] = {}
    for tournament, groups in selections:
        _add_requests(requests, course, tournament, groups, backend)
    with ThreadPool(min(count_cores() + 2, _MAX_THREAD_COUNT)) as threads:
        validate = partial(_validate_request, backend, passed_startup_checks)
        results = []
        for result in threads.imap(validate, requests.values()):
            results.append(result)
            if isinstance(result, ValidSubmission):
                on_valid_submission(result)
            on_progress(len(results), len(requests))
    outcomes = dict(zip(requests, results, strict=True))
    return ValidationResult(
        rosters=[
            _build_roster(tournament, list(paths_by_game[tournament.game.name]), groups, outcomes)
            for tournament, groups in selections
        ],
        valid_submissions={
            (game_name, outcome.entrant.submission): outcome
            for (game_name, _), outcome in outcomes.items()
            if isinstance(outcome, ValidSubmission)
        },
        ignored=list_ignored_entries(course.submissions, {t.game.name for t in course.tournaments}),
    )


def _check_overrides(course: Course) -> None:
    """Check the group names against every game of the course, also those that `--only` skips."""
    if course.overrides:
        directories = {course.submissions / t.game.name for t in course.tournaments}
        groups = {d.name: find_submissions(d) if d.is_dir() else {} for d in sorted(directories)}
        check_group_names(course.overrides, groups)


def _select_groups(
    course: Course, tournament: Tournament, paths: dict[str, Path]
) -> list[_SelectedGroup]:
    game_name = tournament.game.name
    return [
        _SelectedGroup(group, paths[group], resolve_settings(course.overrides, game_name, group))
        for group in sorted(set(select_groups(course, tournament, list(paths))))
    ]


def _add_requests(
    requests: dict[_SubmissionKey, ValidationRequest],
    course: Course,
    tournament: Tournament,
    groups: Iterable[_SelectedGroup],
    backend: Backend,
) -> None:
    """Request validation of the tournament's submissions. An excluded one is never read."""
    game = tournament.game
    check_grid_points(tournament)
    first_setup = build_setup(course, tournament, backend.name, backend.identity)
    last_setup = replace(first_setup, params=tournament.grid[-1].params)

    def add_request(path: Path) -> ValidationRequest:
        request = requests.setdefault((game.name, path), ValidationRequest(game, path))
        request.setups += [first_setup, last_setup]
        return request

    for group in groups:
        if group.settings.excluded is None:
            add_request(group.path).manifest_overrides = group.settings.manifest
    for role, paths in tournament.fixed.items():
        for path in paths:
            add_request(path).required_roles.add(role)


def _validate_request(
    backend: Backend, passed_startup_checks: Collection[str], request: ValidationRequest
) -> _Outcome:
    """Return a group's error instead of raising it, so that the other groups are validated."""
    try:
        return validate_submission(request, backend, passed_startup_checks)
    except InvalidSubmissionError as error:
        if request.required_roles:
            raise UserError(f"the fixed player {request.path}: {error}") from None
        keys = ", ".join(request.manifest_overrides)
        suffix = f"\n(`overrides` in the course file sets: {keys})" if keys else ""
        # A new exception has no traceback, whose frames would keep the submission in memory.
        return InvalidSubmissionError(f"{error}{suffix}")
    except SandboxUnavailableError as error:
        raise SandboxUnavailableError(f"{request.path} cannot be run. {error}") from None


def _build_roster(
    tournament: Tournament,
    all_groups: list[str],
    groups: Iterable[_SelectedGroup],
    outcomes: dict[_SubmissionKey, _Outcome],
) -> Roster:
    game_name, roster = tournament.game.name, Roster(tournament, all_groups)
    for group in groups:
        if group.settings.excluded is not None:
            roster.absences.append(
                Absence(group.name, AbsenceReason.EXCLUDED, group.settings.excluded)
            )
        elif isinstance(outcome := outcomes[game_name, group.path], ValidSubmission):
            roster.valid_groups[group.name] = outcome
        else:
            reason, is_ranked = AbsenceReason.INVALID, group.settings.ranked
            roster.absences.append(Absence(group.name, reason, str(outcome), is_ranked=is_ranked))
        if not group.settings.ranked:
            roster.unranked_groups.add(group.name)
    for paths in tournament.fixed.values():
        for path in paths:
            if isinstance(outcome := outcomes[game_name, path], ValidSubmission):
                roster.fixed_players[path] = outcome
    return roster
