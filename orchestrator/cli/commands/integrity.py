"""Points to `integrity.csv` without naming a group, because a terminal may be projected."""

from pathlib import Path

from orchestrator.console import print_status
from orchestrator.reporting.integrity import INTEGRITY_FILE


def print_integrity_notice(results_directory: Path, finding_count: int) -> None:
    if finding_count:
        noun = "finding" if finding_count == 1 else "findings"
        print_status(
            f"For staff only: {finding_count} {noun} in {results_directory / INTEGRITY_FILE}"
        )
