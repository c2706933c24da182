"""`tourney run`: plays every game of a course that has no result."""

import shlex
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from orchestrator.cli.commands.dry_run import print_preview
from orchestrator.cli.commands.notices import (
    format_frozen_tournament,
    format_reopened_tournament,
    format_supersession,
    print_caveats,
)
from orchestrator.cli.commands.report import print_report
from orchestrator.cli.commands.stop_reasons import format_stop_reasons
from orchestrator.config.course import load_course
from orchestrator.console import print_status
from orchestrator.dashboard import open_dashboard
from orchestrator.execution.progress import RunProgress
from orchestrator.formatting import indent_text
from orchestrator.model.publication import ArchivedPublication, Publication
from orchestrator.services.dry_run import preview_run
from orchestrator.services.planner import RunPlan
from orchestrator.services.run_observer import RunObserver
from orchestrator.services.run_scope import RunOptions
from orchestrator.services.run_validation import BudgetExhaustedError
from orchestrator.services.sandbox_selection import SandboxSelection
from orchestrator.services.tournament_run import RunResult, check_standings, run_course

_MAX_PRINTED_FAILURES = 5
_PROGRESS_INTERVAL_SECONDS = 3


def run_tournaments(course_path: Path, options: RunOptions, dry_run: bool = False) -> bool:
    """Run or preview the course, print the outcome, and return whether no game failed."""
    course = load_course(course_path)
    if dry_run:
        print_preview(preview_run(course, options, _TerminalObserver()))
        return True
    try:
        result = run_course(course, options, _TerminalObserver())
    except BudgetExhaustedError as error:
        print_status(str(error))
        return True
    print_report(result.report, options.only)
    for line in format_stop_reasons(result.report.schedule, result.plan.scope.active_names):
        print_status(line)
    _print_failures(result)
    check_standings(result)
    return not result.failures


class _TerminalObserver(RunObserver):
    def __init__(self) -> None:
        self._last_progress_time = time.monotonic()

    def on_sandbox_selected(self, sandbox: SandboxSelection) -> None:
        print_status(f"Sandbox: {sandbox.description}")

    def on_validation_started(self) -> None:
        print_status("Building and validating the submissions")

    def on_submission_validated(self, validated_count: int, total_count: int) -> None:
        is_due = time.monotonic() >= self._last_progress_time + _PROGRESS_INTERVAL_SECONDS
        if is_due or validated_count == total_count:
            self._last_progress_time = time.monotonic()
            print_status(f"Validated {validated_count:,} of {total_count:,} submissions")

    def on_trial_games_started(self) -> None:
        print_status("Timing a few trial games")

    def on_plan_stored(
        self,
        plan: RunPlan,
        publications: dict[str, Publication],
        archived_publications: list[ArchivedPublication],
    ) -> None:
        for tournament in plan.frozen_tournaments:
            print_status("\n".join(format_frozen_tournament(tournament)))
        print_caveats(publications)
        for archived in archived_publications:
            print_status(format_reopened_tournament(archived, plan.scope.results_directory))
        for supersession in plan.supersessions:
            print_status(format_supersession(supersession))

    def on_games_counted(self, plan: RunPlan, pending_count: int, stored_count: int) -> None:
        suffix = f"; left out: {', '.join(plan.absent_groups)}" if plan.absent_groups else ""
        prefix = "Up to " if pending_count and any(c.is_auto for c in plan.configurations) else ""
        print_status(f"{prefix}{pending_count:,} games to play, {stored_count:,} kept{suffix}")

    def watch_progress(
        self, plan: RunPlan, progress: RunProgress
    ) -> AbstractContextManager[Callable[[], None]]:
        return open_dashboard(
            progress, plan.sandbox.backend.name, plan.schedule.presentation.get_public_name
        )

    def on_interrupted(self, stored_count: int, are_seeds_stored: bool) -> None:
        argv = [each for each in sys.argv[1:] if not (are_seeds_stored and each == "--new-seed")]
        command = shlex.join(["tourney", *argv])
        print_status(f"\nStopped. {stored_count:,} games are stored. To resume: {command}")


def _print_failures(result: RunResult) -> None:
    results_directory = str(result.plan.scope.results_directory)
    for error_message, failure in list(result.failures.items())[:_MAX_PRINTED_FAILURES]:
        argv = ["tourney", "rerun", failure.first_game_id, "--results", results_directory]
        print_status(f"\n{failure.game_count:,} games failed, first in {failure.configuration}:")
        print_status(f"{indent_text(error_message)}\nTo reproduce: {shlex.join(argv)}")
