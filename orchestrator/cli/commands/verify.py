"""`tourney verify`: verify the stored games, and print the mismatches."""

from itertools import islice
from pathlib import Path

from orchestrator.console import print_result
from orchestrator.services.verification import verify_games

_MAX_PRINTED_MISMATCHES = 20


def run_verify(results_directory: Path) -> bool:
    """Verify all stored games. Return whether there is no mismatch."""
    result = verify_games(results_directory)
    for game_id, error_message in islice(result.mismatches.items(), _MAX_PRINTED_MISMATCHES):
        print_result(f"{game_id}: {error_message}")
    print_result(f"{result.verified_count:,} games verified, {len(result.mismatches):,} differ")
    if result.skipped_count:
        print_result(
            f"{result.skipped_count:,} superseded games were played under other rules, "
            "and were not checked"
        )
    return not result.mismatches
