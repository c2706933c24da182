"""`tourney rerun`: play one game again, and print the stored and new results side by side."""

from pathlib import Path

from orchestrator.cli.commands.output import format_seat_log
from orchestrator.console import format_table, print_result, print_status
from orchestrator.formatting import format_number
from orchestrator.services.rerun import RerunOptions, RerunResult, ResultPair, rerun_game

_HEADER = ["group", "role", "stored status", "new status", "stored score", "new score"]


def run_rerun(results_directory: Path, game_id: str, options: RerunOptions) -> None:
    """Play `game_id` again, and print the comparison and the logs of any faults."""
    result = rerun_game(results_directory, game_id, options, print_status)
    provenance, scheduled_game = result.provenance, result.provenance.scheduled_game
    print_result(
        f"{scheduled_game.id}  {provenance.tournament}: {provenance.configuration}, "
        f"repeat {scheduled_game.repeat}\n"
    )
    print_result(format_table([_HEADER, *map(_format_row, result.result_pairs)], left=4))
    print_result(f"\n{_summarize_result(result)} The standings are unchanged.")
    for log in result.fault_logs:
        print_result(f"\n{format_seat_log(log)}")


def _format_row(pair: ResultPair) -> list[str]:
    stored, new = pair.stored, pair.new
    stored_status = stored.status if stored else "-"
    stored_score = format_number(stored.score) if stored else "-"
    return [new.group, new.role, stored_status, new.status, stored_score, format_number(new.score)]


def _summarize_result(result: RerunResult) -> str:
    if not result.has_stored_result:
        return "The game has no stored result."
    if all(pair.is_identical for pair in result.result_pairs):
        return "The result is the same."
    return "The result differs."
