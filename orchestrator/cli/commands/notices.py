"""Formats the notices about frozen and reopened tournaments and superseded games."""

from collections.abc import Iterator
from pathlib import Path

from orchestrator.console import print_status
from orchestrator.formatting import format_single_line
from orchestrator.model.publication import ArchivedPublication, Publication
from orchestrator.reporting.csv_export import GAMES_FILE, STANDINGS_FILE
from orchestrator.services.frozen_comparison import FrozenTournament
from orchestrator.services.revealed_deals import format_only_options
from orchestrator.services.supersession import Supersession

_MAX_REASON_COUNT = 20


def _format_reasons(reasons: list[str]) -> str:
    omitted_count = len(reasons) - _MAX_REASON_COUNT
    suffix = f"; and {omitted_count} more" if omitted_count > 0 else ""
    return format_single_line("; ".join(reasons[:_MAX_REASON_COUNT]) + suffix)


def format_supersession(supersession: Supersession) -> str:
    game_count = supersession.game_count
    subject = "1 stored game is" if game_count == 1 else f"{game_count:,} stored games are"
    reasons = _format_reasons(supersession.reasons)
    return f"{format_single_line(supersession.tournament)}: {subject} superseded: {reasons}"


def format_frozen_tournament(tournament: FrozenTournament) -> Iterator[str]:
    name = format_single_line(tournament.name)
    yield f"{name} is published and frozen, so its results stay as they are."
    if tournament.changes:
        yield f"  Changed since: {_format_reasons(tournament.changes)}"
    if tournament.changes and tournament.is_in_file:
        option = format_single_line(format_only_options([tournament.name]))
        yield f"  To reopen it: --new-seed {option}, or --keep-deals {option} after a fix by staff."


def format_reopened_tournament(archived: ArchivedPublication, results_directory: Path) -> str:
    directory = results_directory / archived.directory
    return (
        f"{format_single_line(archived.tournament)} is reopened; `tourney publish` freezes it "
        f"again.\n  Its published results are archived in {directory / STANDINGS_FILE} "
        f"and {directory / GAMES_FILE}"
    )


def print_caveats(publications: dict[str, Publication]) -> None:
    """Print which publications are provisional, or differ from what the groups were given."""
    for name, publication in publications.items():
        if publication.is_provisional:
            print_status(
                f"{format_single_line(name)} is published with provisional standings: "
                f"{publication.complete_deal_count:,} of {publication.scheduled_deal_count:,} "
                "deals are complete. To play the rest: tourney run --keep-deals "
                f"{format_single_line(format_only_options([name]))}, then publish again."
            )
        if publication.note:
            print_status(f"{format_single_line(name)}: {publication.note}")
