"""Turns validated submissions into the `RunPlan` that a run executes and a dry run describes."""

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.execution.budget import Budget
from orchestrator.execution.configuration_run import ConfigurationRun
from orchestrator.execution.deal_queue import DealQueue
from orchestrator.execution.progress import RunProgress
from orchestrator.model.schedule import Configuration, Schedule
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.services.frozen_comparison import FrozenTournament, compare_frozen_tournaments
from orchestrator.services.run_scope import RunScope
from orchestrator.services.sandbox_selection import SandboxSelection
from orchestrator.services.schedule_builder import merge_schedule, schedule_tournaments
from orchestrator.services.submission_validation import ValidSubmission
from orchestrator.services.supersession import Supersession, list_supersessions
from orchestrator.services.validation import ValidationResult
from orchestrator.storage.store import Store


class RunPlan(Struct, frozen=True):
    scope: RunScope
    sandbox: SandboxSelection
    schedule: Schedule  # replaces the stored one, so it includes inactive tournaments
    configurations: list[Configuration]  # of the active tournaments
    valid_submissions: dict[tuple[str, str], ValidSubmission]  # by game and submission hash
    absent_groups: list[str]  # "GAME/GROUP" of each invalid or excluded group
    frozen_tournaments: list[FrozenTournament]
    supersessions: list[Supersession]


def create_run_plan(
    scope: RunScope, sandbox: SandboxSelection, validation: ValidationResult, store: Store | None
) -> RunPlan:
    """Plan a run. This only reads `store`, which is None before the first run."""
    update = schedule_tournaments(scope.course, validation, sandbox.backend, scope.legacy_ids)
    configurations = [_inherit_final_analyses(scope, each) for each in update.configurations]
    update = replace(update, configurations=configurations)
    schedule = merge_schedule(scope, update)
    return RunPlan(
        scope=scope,
        sandbox=sandbox,
        schedule=schedule,
        configurations=update.configurations,
        valid_submissions=validation.valid_submissions,
        absent_groups=list(update.excluded_submissions),
        frozen_tournaments=compare_frozen_tournaments(scope, sandbox.backend),
        supersessions=list_supersessions(store, scope.previous_schedule, schedule) if store else [],
    )


def _inherit_final_analyses(scope: RunScope, configuration: Configuration) -> Configuration:
    """Keep the record of earlier final analyses, unless the configuration's games have changed."""
    previous_schedule, tournament = scope.previous_schedule, configuration.tournament
    if not configuration.is_auto:
        return configuration
    if previous_schedule.get_seed(tournament) != scope.seeds.get_seed(tournament):
        return configuration
    for previous in previous_schedule.configurations:
        if previous.name == configuration.name and previous.is_auto:
            continued = replace(
                previous,
                repeats=configuration.repeats,
                max_games=configuration.max_games,
                stop_reason=None,
            )
            if replace(continued, final_deal_counts=()) == configuration:
                return continued
    return configuration


def find_pending_games(
    plan: RunPlan, store: Store | None, budget: Budget | None = None
) -> tuple[DealQueue, RunProgress]:
    """Return a queue of the games without a result, and the progress that stored results make.

    The queue reads `store` while it is played.
    """
    games = {tournament.name: tournament.game for tournament in plan.scope.active_tournaments}
    if store and not store.count_games():
        store = None  # this avoids computing every game id on a first run
    runs = []
    for index, configuration in enumerate(plan.configurations):
        aggregator = ResultAggregator(games[configuration.tournament], configuration)
        seed = plan.schedule.get_seed(configuration.tournament)
        runs.append(ConfigurationRun(index, seed, aggregator, store))
    queue = DealQueue(runs, budget)
    return queue, queue.progress


def store_stopped_configurations(store: Store, plan: RunPlan, queue: DealQueue) -> None:
    """Shorten the stored schedule to the deals at which configurations have stopped."""
    stopped = {
        (run.configuration.tournament, run.configuration.name): run.configuration
        for run in queue.runs
        if run.configuration.stop_reason
    }
    if stopped:
        configurations = [
            stopped.get((each.tournament, each.name), each) for each in plan.schedule.configurations
        ]
        store.write_schedule(replace(plan.schedule, configurations=configurations))
