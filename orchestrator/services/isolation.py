"""Decides whether a run may use the native sandbox without namespaces.

In that mode /proc leaks data between seats, so only the shipped examples are trusted with it.
"""

import logging
from collections.abc import Iterable
from functools import cache

from orchestrator.errors import InvalidSubmissionError
from orchestrator.scaffolding.example_course import EXAMPLE_COURSE_DIRECTORY
from orchestrator.services.run_scope import RunScope
from orchestrator.services.sandbox_selection import (
    SandboxSelection,
    list_hidden_paths,
    select_sandbox,
)
from orchestrator.services.validation import ValidationResult
from orchestrator.submissions.discovery import find_submissions
from orchestrator.submissions.loader import hash_files, read_submission_files
from sandbox.backends.names import BackendName

_logger = logging.getLogger(__name__)


@cache
def _hash_examples() -> set[str]:
    paths = (EXAMPLE_COURSE_DIRECTORY / "submissions").glob("*/*/")
    return {hash_files(read_submission_files(path)) for path in paths}


def are_examples(content_hashes: Iterable[str]) -> bool:
    """Return whether each submission has exactly the content of a shipped example."""
    return all(content_hash in _hash_examples() for content_hash in content_hashes)


def _has_only_examples(scope: RunScope) -> bool:
    """Return whether all submissions and fixed players of the requested games are examples."""
    tournaments = scope.requested_tournaments
    paths = {path for t in tournaments for role_paths in t.fixed.values() for path in role_paths}
    for game_name in {tournament.game.name for tournament in tournaments}:
        paths.update(find_submissions(scope.course.submissions / game_name).values())
    try:
        return are_examples(hash_files(read_submission_files(path)) for path in paths)
    except InvalidSubmissionError:
        return False


def select_run_sandbox(scope: RunScope) -> SandboxSelection:
    hidden_paths = list_hidden_paths([], scope.course, scope.results_directory)
    sandbox = select_sandbox(
        scope.sandbox_name, scope.course.image, hidden_paths, lambda: _has_only_examples(scope)
    )
    configurations = scope.previous_schedule.configurations
    sandbox.backend.adopt_identity({each.setup.runtime for each in configurations})
    return sandbox


def recheck_run_sandbox(
    scope: RunScope, sandbox: SandboxSelection, validation: ValidationResult
) -> SandboxSelection:
    """Return `sandbox`, or one that requires namespaces if a trusted example has since changed."""
    if scope.sandbox_name == BackendName.NATIVE_INSECURE or not sandbox.backend.namespaces_optional:
        return sandbox
    if are_examples(each.build.submission for each in validation.valid_submissions.values()):
        return sandbox
    _logger.info("A submission changed during validation; the sandbox now requires namespaces.")
    return select_sandbox(scope.sandbox_name, scope.course.image, sandbox.hidden_paths)
