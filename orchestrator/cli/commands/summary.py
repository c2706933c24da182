"""Prints the submissions' validation results and the standings."""

from orchestrator.console import format_table, print_result
from orchestrator.formatting import format_number, format_single_line, indent_text
from orchestrator.model.participation import AbsenceReason
from orchestrator.model.schedule import Schedule
from orchestrator.model.standing import Standing
from orchestrator.reporting.leaderboard import Leaderboard, TournamentStandings

_MAX_ERROR_LINES, _LEADING_ERROR_LINES = 25, 15
_MAX_NOTE_LENGTH = 60


def print_submissions(schedule: Schedule) -> None:
    """Print the ignored entries, every group's entry points, and the validation errors."""
    if schedule.ignored:
        _print_table(
            "Ignored in the submissions directory", list(map(list, schedule.ignored.items()))
        )
    entry_points: dict[tuple[str, str, str], None] = {}  # an ordered set: tournaments share groups
    errors = dict(schedule.excluded_submissions)
    for participation in schedule.participation.values():
        for group, by_role in participation.entry_points.items():
            for role, entry_point in by_role.items():
                entry_points[f"{participation.game}/{group}", role, entry_point] = None
        for absence in participation.absences:
            if absence.summary == AbsenceReason.START_FAILED:
                errors[f"{participation.game}/{absence.group} as {absence.role}"] = absence.detail
    if entry_points:
        _print_table("Entry points", list(map(list, entry_points)))
    for name, error_message in errors.items():
        lines = error_message.splitlines()
        if (omitted_count := len(lines) - _MAX_ERROR_LINES) > 0:
            omitted_lines = slice(_LEADING_ERROR_LINES, _LEADING_ERROR_LINES + omitted_count)
            lines[omitted_lines] = [f"[{omitted_count} more lines; `tourney check` shows them]"]
        detail = indent_text("\n".join(lines))
        print_result(f"Left out: {format_single_line(name)}\n{detail}\n")


def _print_table(heading: str, rows: list[list[str]]) -> None:
    _print_block(heading, format_table(rows, left=len(rows[0])).splitlines())


def _print_block(heading: str, lines: list[str]) -> None:
    print_result("\n  ".join([format_single_line(heading), *lines]) + "\n")


def print_standings(tournament: TournamentStandings) -> None:
    for leaderboards in tournament.configurations:
        title = f"{tournament.name}: {leaderboards[0].configuration}"
        _print_leaderboards(title, leaderboards, tournament)
    aggregators = tournament.aggregators
    if not aggregators:
        _print_leaderboards(f"{tournament.name}: no games", tournament.overall, tournament)
    elif len(aggregators) > 1 and len(aggregators[0].configuration.entrants) > 1:
        title = f"{tournament.name}: overall, on a common scale"
        _print_leaderboards(title, tournament.overall, tournament)


def _print_leaderboards(
    title: str, leaderboards: list[Leaderboard], tournament: TournamentStandings
) -> None:
    """Print a table per role. The other metrics are columns of the score's table."""
    game = tournament.game
    for board in (each for each in leaderboards if each.metric == "score"):
        metric_boards = [b for b in leaderboards if b.role == board.role and b is not board]
        lines = _format_rows(board, metric_boards) if board.rows or board.absences else []
        if tournament.aggregators and not board.rows:
            lines.append("no deal is complete yet")
        heading = f"{title}, {board.role}" if game.has_multiple_roles else title
        heading += " (lower is better)" * game.get_role(board.role).lower_is_better
        _print_block(heading, [*lines, *map(format_single_line, board.list_notices())])


def _format_rows(board: Leaderboard, metric_boards: list[Leaderboard]) -> list[str]:
    means = [{row.group: row.mean for row in metric.rows} for metric in metric_boards]
    metric_names = [metric.metric for metric in metric_boards]
    table = [["rank", "group", "score", "95% interval", *metric_names, "games", "faults"]]
    notes = []
    common_note = board.get_common_note()
    for row in board.rows:
        score = format_number(row.mean), _format_interval(row)
        metric_means = [format_number(by_group[row.group]) for by_group in means]
        counts = str(row.games), str(row.faults)
        table.append([_format_rank(row), row.group, *score, *metric_means, *counts])
        notes.append("" if common_note else row.note)
    for absence in board.absences:
        table.append(["-", absence.group, "-", "-", *["-"] * len(metric_boards), "0", "0"])
        notes.append(absence.format_reason(_MAX_NOTE_LENGTH))
    notes.insert(0, "note" if any(notes) else "")
    lines = format_table(table, left=2).split("\n")
    return [
        f"{line}  {format_single_line(note)}".rstrip()
        for line, note in zip(lines, notes, strict=True)
    ]


def _format_rank(row: Standing) -> str:
    """Format the rank, and its range if that is wider than one rank."""
    if row.rank is None:
        return "-"
    if row.rank_best == row.rank_worst:
        return str(row.rank)
    return f"{row.rank} ({row.rank_best}-{row.rank_worst})"


def _format_interval(row: Standing) -> str:
    if row.ci_low is None or row.ci_high is None:
        return "-"
    return f"{format_number(row.ci_low)} to {format_number(row.ci_high)}"
