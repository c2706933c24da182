"""Runs a course: configuration, validated submissions, one `RunPlan`, execution, standings."""

from contextlib import ExitStack
from functools import cache

from msgspec import Struct

from engines import catalog
from orchestrator.config.course import Course
from orchestrator.errors import RunError, UserError
from orchestrator.execution.budget import Budget
from orchestrator.execution.messages import NodeRequirements, compute_code_hash
from orchestrator.execution.progress import GameFailure
from orchestrator.execution.ray_cluster import connect_cluster
from orchestrator.execution.schedule_run import play_games
from orchestrator.model.publication import ArchivedPublication
from orchestrator.reporting.leaderboard import describe_fixed_player_faults
from orchestrator.services.isolation import recheck_run_sandbox, select_run_sandbox
from orchestrator.services.legacy_ids import save_legacy_ids
from orchestrator.services.pending_uploads import wait_for_pending_uploads
from orchestrator.services.planner import (
    RunPlan,
    create_run_plan,
    find_pending_games,
    store_stopped_configurations,
)
from orchestrator.services.publication_archive import reopen_tournament
from orchestrator.services.publication_upgrade import record_publications
from orchestrator.services.report import ResultsReport, write_report_files
from orchestrator.services.revealed_deals import allow_revealed_deals, check_revealed_deals
from orchestrator.services.run_observer import RunObserver
from orchestrator.services.run_scope import (
    RunOptions,
    RunScope,
    check_run_options,
    get_results_directory,
    resolve_run_scope,
)
from orchestrator.services.run_validation import store_submissions, validate_in_thread
from orchestrator.services.sandbox_selection import SandboxSelection
from orchestrator.services.seeds import write_seeds
from orchestrator.storage.store import Store
from sandbox.backends.names import BackendName
from sandbox.backends.selection import get_option_value


class RunResult(Struct, frozen=True):
    plan: RunPlan
    report: ResultsReport
    failures: dict[str, GameFailure]  # games that failed through no player's fault, by error


def run_course(course: Course, options: RunOptions, observer: RunObserver) -> RunResult:
    """Play every game that has no result, and write the report files."""
    budget = Budget(options.budget) if options.budget else None
    check_run_options(course, options)
    with Store.open_for_writing(get_results_directory(course, options)) as store:
        record_publications(store)
        scope = resolve_run_scope(course, options, store)
        wait_for_pending_uploads(scope)
        sandbox = select_run_sandbox(scope)
        observer.on_sandbox_selected(sandbox)
        try:
            plan, failures = _plan_and_execute(scope, sandbox, store, options, budget, observer)
        except KeyboardInterrupt:
            observer.on_interrupted(store.count_games(), _has_stored_seeds(store, scope))
            raise
        return RunResult(plan, write_report_files(store), failures)


def check_standings(result: RunResult) -> None:
    """Raise if an active tournament has no games, or a fixed player failed in one."""
    active_names = result.plan.scope.active_names
    tournaments = [each for each in result.report.tournaments if each.name in active_names]
    if empty_names := [tournament.name for tournament in tournaments if not tournament.aggregators]:
        raise UserError(
            f"no game can be played in {', '.join(empty_names)}: too few submissions are valid. "
            "The standings give each group's reason."
        )
    fault_messages = [
        f"{tournament.name}: {message}"
        for tournament in tournaments
        for message in describe_fixed_player_faults(tournament.aggregators)
    ]
    if fault_messages:
        remedy = (
            "Fix the player or raise the tournament's limits, then run again. games.csv has the "
            "game ids, and `tourney rerun GAME_ID` prints the player's log."
        )
        raise RunError("\n".join([*fault_messages, remedy]))


def _plan_and_execute(
    scope: RunScope,
    sandbox: SandboxSelection,
    store: Store,
    options: RunOptions,
    budget: Budget | None,
    observer: RunObserver,
) -> tuple[RunPlan, dict[str, GameFailure]]:
    with ExitStack() as stack:
        get_cluster = cache(
            lambda: stack.enter_context(connect_cluster(options.address, options.workers))
        )
        observer.on_validation_started()
        expects_games = options.new_seed or not store.count_games()
        validation = validate_in_thread(
            scope, sandbox, store, budget, get_cluster if expects_games else None, observer
        )
        sandbox = recheck_run_sandbox(scope, sandbox, validation)

        plan = create_run_plan(scope, sandbox, validation, store)
        archived_publications = _store_plan(store, plan, options.keep_deals)
        observer.on_plan_stored(plan, store.read_publications(), archived_publications)

        budget = budget and budget.reserve_shutdown(len(plan.valid_submissions))
        queue, progress = find_pending_games(plan, store, budget)
        store_stopped_configurations(store, plan, queue)
        stack.callback(store_stopped_configurations, store, plan, queue)
        stored_count = progress.completed_counts.total()
        observer.on_games_counted(
            plan, progress.scheduled_counts.total() - stored_count, stored_count
        )
        if queue.game_count:
            requirements = _build_node_requirements(plan)
            builds = {key: submission.build for key, submission in plan.valid_submissions.items()}
            cluster, max_workers = get_cluster(), options.workers
            with observer.watch_progress(plan, progress) as on_progress:
                play_games(
                    cluster, store, queue, progress, requirements, builds, max_workers, on_progress
                )
        queue.stop_at_budget()
    return plan, progress.failures


def _store_plan(store: Store, plan: RunPlan, keep_deals: bool) -> list[ArchivedPublication]:
    """Replace the stored schedule and reopen tournaments, in one transaction."""
    scope = plan.scope
    if not keep_deals:
        check_revealed_deals(scope.course, store, plan.schedule, scope.active_names)
    submissions = list(plan.valid_submissions.values())
    for tournament in plan.frozen_tournaments:
        submissions += tournament.validated_submissions
    store_submissions(store, scope, submissions)
    with store.transaction():
        if keep_deals:
            allow_revealed_deals(store, plan.schedule, scope.active_names)
        if plan.sandbox.backend.name != BackendName.NONE and not store.read_sandbox_name():
            store.write_sandbox_name(plan.sandbox.backend.name)
        write_seeds(store, scope.seeds)
        save_legacy_ids(store)
        store.write_schedule(plan.schedule)
        # This comes last, so that a game whose directory moved is loaded from the new path.
        return [
            reopen_tournament(store, scope.previous_schedule, name) for name in scope.reopened_names
        ]


def _has_stored_seeds(store: Store, scope: RunScope) -> bool:
    schedule = store.find_schedule()
    return schedule is not None and all(
        schedule.get_seed(name) == scope.seeds.get_seed(name) for name in scope.active_names
    )


def _build_node_requirements(plan: RunPlan) -> NodeRequirements:
    backend = plan.sandbox.backend
    specs = {each.entrant.runtime: each.build.spec for each in plan.valid_submissions.values()}
    games = {tournament.game.name: tournament.game for tournament in plan.scope.active_tournaments}
    return NodeRequirements(
        compute_code_hash(),
        get_option_value(backend),
        backend.image,
        backend.identity,
        [(spec, dependency_versions) for dependency_versions, spec in specs.items()],
        list(map(str, plan.sandbox.hidden_paths)),
        {
            name: catalog.read_game_sources(game.directory)
            for name, game in games.items()
            if not catalog.is_built_in(name)
        },
    )
