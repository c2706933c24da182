"""The validation step of a run, which overlaps Ray's start and ends with the budget."""

import logging
from collections.abc import Callable, Iterable
from multiprocessing.pool import ThreadPool

from orchestrator.execution.budget import Budget
from orchestrator.services.run_observer import RunObserver
from orchestrator.services.run_scope import RunScope
from orchestrator.services.sandbox_selection import SandboxSelection
from orchestrator.services.submission_validation import ValidSubmission
from orchestrator.services.validation import ValidationResult, validate_submissions
from orchestrator.storage.store import Store

# Most configuration errors are raised within this time, which saves starting Ray for them.
_CLUSTER_START_DELAY_SECONDS = 0.1

_logger = logging.getLogger(__name__)


class BudgetExhaustedError(Exception):
    """The budget ended before all submissions were validated."""

    def __init__(self, valid_count: int) -> None:
        super().__init__(
            f"The budget ended during validation, after {valid_count:,} valid submissions. "
            "No game was played. Run again to continue."
        )


def validate_in_thread(
    scope: RunScope,
    sandbox: SandboxSelection,
    store: Store,
    budget: Budget | None,
    start_cluster: Callable[[], object] | None,
    observer: RunObserver,
) -> ValidationResult:
    """Validate the active tournaments, and meanwhile call `start_cluster` on this thread."""
    valid_submissions: list[ValidSubmission] = []
    with ThreadPool(1) as thread:
        pending_validation = thread.apply_async(
            validate_submissions,
            (scope.course, scope.active_tournaments, sandbox.backend, scope.passed_startup_checks),
            {
                "on_progress": observer.on_submission_validated,
                "on_valid_submission": valid_submissions.append,
            },
        )
        pending_validation.wait(_CLUSTER_START_DELAY_SECONDS)
        if start_cluster and not pending_validation.ready():
            _logger.debug("Starting the cluster during validation")
            start_cluster()
        pending_validation.wait(budget.get_validation_timeout() if budget else None)
        if pending_validation.ready():
            return pending_validation.get()
    valid_submissions = valid_submissions.copy()  # the abandoned thread may still append
    store_submissions(store, scope, valid_submissions)
    raise BudgetExhaustedError(len(valid_submissions))


def store_submissions(
    store: Store, scope: RunScope, submissions: Iterable[ValidSubmission]
) -> None:
    """Store the passed startup checks, and the sources that `rerun` needs after a resubmission."""
    by_check_hash = {submission.startup_check_hash: submission for submission in submissions}
    for check_hash, submission in by_check_hash.items():
        if check_hash not in scope.passed_startup_checks:
            store.add_submission(submission.entrant.submission, submission.source)
    store.add_startup_checks(by_check_hash)
