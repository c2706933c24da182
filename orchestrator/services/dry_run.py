"""Describes what a run would play, without writing to the results directory."""

from contextlib import nullcontext

from msgspec import Struct

from orchestrator.config.course import Course
from orchestrator.execution.progress import RunProgress
from orchestrator.scheduling.schedule_diff import REMOVED_FROM_FILE, describe_schedule_changes
from orchestrator.services.duration_estimate import DurationEstimate, estimate_duration
from orchestrator.services.isolation import recheck_run_sandbox, select_run_sandbox
from orchestrator.services.planner import RunPlan, create_run_plan, find_pending_games
from orchestrator.services.revealed_deals import RevealedDealsError, check_revealed_deals
from orchestrator.services.run_observer import RunObserver
from orchestrator.services.run_scope import (
    RunOptions,
    check_run_options,
    get_results_directory,
    resolve_run_scope,
)
from orchestrator.services.validation import validate_submissions
from orchestrator.storage.store import Store

_LARGE_SCHEDULE_GAMES = 5000  # per configuration
_LARGE_SCHEDULE_SECONDS = 3600


class TournamentPreview(Struct, frozen=True):
    name: str
    configuration_count: int
    game_count: int
    stored_count: int
    superseded_count: int
    changes: list[str]  # how the planned schedule differs from the stored one

    @property
    def pending_count(self) -> int:
        return self.game_count - self.stored_count


class RunPreview(Struct, frozen=True):
    plan: RunPlan
    tournaments: list[TournamentPreview]  # the active ones, and removed ones with stored games
    unplayable_names: list[str]  # active tournaments with too few valid submissions
    blocking_error: RevealedDealsError | None  # what would stop the run before its first game
    duration: DurationEstimate | None
    large_fixed_names: list[str]  # tournaments that `repeats: auto` would shorten


def preview_run(course: Course, options: RunOptions, observer: RunObserver) -> RunPreview:
    """Validate and plan as `run_course` does."""
    check_run_options(course, options)
    directory = get_results_directory(course, options)
    has_store = Store.exists(directory)
    with Store.open_for_reading(directory) if has_store else nullcontext() as store:
        scope = resolve_run_scope(course, options, store)
        sandbox = select_run_sandbox(scope)
        observer.on_sandbox_selected(sandbox)
        observer.on_validation_started()
        validation = validate_submissions(
            course,
            scope.active_tournaments,
            sandbox.backend,
            scope.passed_startup_checks,
            observer.on_submission_validated,
        )
        sandbox = recheck_run_sandbox(scope, sandbox, validation)
        plan = create_run_plan(scope, sandbox, validation, store)
        blocking_error = None
        if store and not options.keep_deals:
            try:
                check_revealed_deals(course, store, plan.schedule, scope.active_names)
            except RevealedDealsError as error:
                blocking_error = error
        scheduled_names = {configuration.tournament for configuration in plan.configurations}
        unplayable_names = [name for name in scope.active_names if name not in scheduled_names]
        queue, progress = find_pending_games(plan, store)
        if queue.game_count:
            observer.on_trial_games_started()
        duration = estimate_duration(plan, queue, options.workers)
        is_long = duration is not None and duration.seconds >= _LARGE_SCHEDULE_SECONDS
        large_fixed_names = dict.fromkeys(
            run.configuration.tournament
            for run in queue.runs
            if not run.configuration.is_auto
            and run.queue.game_count >= (1 if is_long else _LARGE_SCHEDULE_GAMES)
        )
        tournaments = _preview_tournaments(plan, progress)
        return RunPreview(
            plan, tournaments, unplayable_names, blocking_error, duration, list(large_fixed_names)
        )


def _preview_tournaments(plan: RunPlan, progress: RunProgress) -> list[TournamentPreview]:
    scope = plan.scope
    superseded_counts = {each.tournament: each.game_count for each in plan.supersessions}
    return [
        TournamentPreview(
            name=name,
            configuration_count=sum(c.tournament == name for c in plan.configurations),
            game_count=progress.scheduled_counts[name],
            stored_count=progress.completed_counts[name],
            superseded_count=superseded_counts.get(name, 0),
            changes=(
                describe_schedule_changes(scope.previous_schedule, plan.schedule, name)
                if name in scope.active_names
                else [REMOVED_FROM_FILE]
            ),
        )
        for name in dict.fromkeys([*scope.active_names, *superseded_counts])
    ]
