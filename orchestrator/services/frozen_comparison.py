"""Lists how a course's current files differ from its frozen tournaments."""

from msgspec import Struct

from orchestrator.config.course import Tournament
from orchestrator.errors import RunError, UserError
from orchestrator.model.schedule import Schedule
from orchestrator.scheduling.schedule_diff import REMOVED_FROM_FILE, describe_schedule_changes
from orchestrator.services.run_scope import RunScope
from orchestrator.services.schedule_builder import schedule_tournaments
from orchestrator.services.submission_validation import ValidSubmission
from orchestrator.services.validation import validate_submissions
from sandbox.backends.base import Backend
from sandbox.errors import SandboxError


class FrozenTournament(Struct, frozen=True):
    """A published tournament that a run leaves unchanged."""

    name: str
    changes: list[str]  # how the course's current files differ from its schedule
    is_in_file: bool = True
    validated_submissions: list[ValidSubmission] = []  # a run caches their startup checks


def compare_frozen_tournaments(scope: RunScope, backend: Backend) -> list[FrozenTournament]:
    """Compare the frozen tournaments that are requested, or no longer in the course file."""
    names_in_file = {tournament.name for tournament in scope.course.tournaments}
    removed_tournaments = [
        FrozenTournament(name, [REMOVED_FROM_FILE], is_in_file=False)
        for name in scope.frozen_names
        if name not in names_in_file
    ]
    tournaments = [t for t in scope.requested_tournaments if t.name in scope.frozen_names]
    return removed_tournaments + _compare_tournaments(scope, backend, tournaments)


def _compare_tournaments(
    scope: RunScope, backend: Backend, tournaments: list[Tournament]
) -> list[FrozenTournament]:
    """Report an error as a change: a frozen tournament never stops a run."""
    if not tournaments:
        return []
    course = scope.course
    try:
        validation = validate_submissions(course, tournaments, backend, scope.passed_startup_checks)
        update = schedule_tournaments(course, validation, backend, scope.legacy_ids)
    except (UserError, RunError, SandboxError) as error:
        if len(tournaments) > 1:  # attribute the error to a tournament
            return [_compare_tournaments(scope, backend, [t])[0] for t in tournaments]
        return [FrozenTournament(tournaments[0].name, [f"it can no longer be scheduled: {error}"])]
    submissions = list(validation.valid_submissions.values())
    comparisons = []
    for name in (tournament.name for tournament in tournaments):
        seed = scope.seeds.get_seed(name)
        schedule = Schedule(seed, update.configurations, participation=update.participation)
        changes = describe_schedule_changes(scope.previous_schedule, schedule, name)
        comparisons.append(FrozenTournament(name, changes, validated_submissions=submissions))
    return comparisons
