"""`tourney check`: check submissions, and print each result as soon as it is known."""

import sys
from collections.abc import Sequence

from orchestrator.cli.commands.output import format_seat_log
from orchestrator.console import format_table, print_result, print_status
from orchestrator.formatting import format_single_line, indent_text
from orchestrator.services.local_session import LocalOptions, open_local_session
from orchestrator.services.submission_check import CheckResult, check_submission, load_overrides
from sandbox.limits import Limits

_MAX_LISTED_PLAYERS = 5


def run_check(game_reference: str, player_references: Sequence[str], options: LocalOptions) -> bool:
    """Check each submission. Return whether all are valid."""
    are_all_valid = True
    with open_local_session(game_reference, options, brief=True) as session:
        print_status(f"Sandbox: {session.sandbox_description}")
        paths = [session.resolve_player_path(reference) for reference in player_references]
        overrides = load_overrides(options.course)
        for reference, path in zip(player_references, paths, strict=True):
            result = check_submission(session, reference, path, overrides)
            _print_check_result(reference, result, session.setup.limits)
            are_all_valid &= result.is_valid
    return are_all_valid


def _print_check_result(reference: str, result: CheckResult, limits: Limits) -> None:
    heading = f"{'ok  ' if result.is_valid else 'FAIL'} {format_single_line(reference)}"
    if result.build_error is not None:
        details = [result.build_error]
    else:
        heading += f" ({result.language}; plays {', '.join(result.roles)})"
        details = [
            *(f"{role}: {format_single_line(name)}" for role, name in result.entry_points.items()),
            *map(format_seat_log, result.fault_logs),
            _format_usage_table(result, limits),
        ]
    print_result("\n".join([heading, *map(indent_text, [*details, *_list_notes(result)])]))
    sys.stdout.flush()


def _format_usage_table(result: CheckResult, limits: Limits) -> str:
    rows = [["used", "start_seconds", "move_seconds", "game_seconds", "memory_mb"]]
    for role, usage in result.peak_usage.items():
        seconds = usage.start_seconds, usage.move_seconds, usage.game_seconds
        rows.append([role, *(f"{value:.2f}" for value in seconds), f"{usage.memory_mb:.0f}"])
    values = (getattr(limits, name) for name in rows[0][1:])
    return format_table(
        [*rows, ["limit", *(f"{value:g}" if value else "none" for value in values)]]
    )


def _list_notes(result: CheckResult) -> list[str]:
    notes = []
    if result.build_command:
        notes.append(f"Built with: {format_single_line(result.build_command)}")
    if result.unused_players:
        names = format_single_line(", ".join(result.unused_players[:_MAX_LISTED_PLAYERS]))
        notes.append(f"Not playing: {names}. To play one, name it as `entry` in submission.yaml.")
    if result.settings.manifest:
        notes.append(f"`overrides` in the course file sets: {', '.join(result.settings.manifest)}")
    if result.settings.excluded:
        notes.append(f"The course file excludes this group: {result.settings.excluded}")
    if result.is_reproducible is False:
        notes.append(
            "Not reproducible: two games with one seed had different moves, so an appeal cannot\n"
            "repeat a game. Use a seeded random generator, and do not let the clock, thread\n"
            "timing or object addresses decide a move."
        )
    return notes
