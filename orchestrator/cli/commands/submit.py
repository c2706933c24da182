"""`tourney submit`: upload a submission, and print its verdict."""

from functools import lru_cache
from pathlib import Path

from orchestrator.console import print_result, print_status
from orchestrator.errors import RunError
from orchestrator.formatting import indent_text
from orchestrator.model.server import UploadReport, UploadStatus
from orchestrator.services.server.client import submit_upload

_MAX_LOG_LINES = 30


def run_submit(url: str, game: str, path: Path) -> int:
    """Return the exit status."""
    print_change = lru_cache(maxsize=1)(print_status)

    def print_progress(report: UploadReport) -> None:
        is_waiting = report.status == UploadStatus.QUEUED
        print_change(
            f"Saved. Position in the queue: {report.queue_position}"
            if is_waiting
            else "Checking..."
        )

    report = submit_upload(url, game, path, print_progress)
    if report.status == UploadStatus.ERROR:
        raise RunError(report.message)
    if report.status == UploadStatus.FAILED:
        print_result("FAIL The active version is unchanged.")
        log_lines = report.log.splitlines()[-_MAX_LOG_LINES:]
        print_result(indent_text("\n".join([report.message, *log_lines])))
        return 1
    if report.was_activated:
        print_result(f"ok   Version {report.version} passed the check, and is now active.")
        return 0
    print_result(f"Version {report.version} passed the check, but is not active. {report.message}")
    return 2
