"""`tourney publish`: freezes the tournaments, and writes each group's directory."""

from pathlib import Path

from orchestrator.cli.commands.notices import print_caveats
from orchestrator.console import print_result, print_status
from orchestrator.formatting import format_single_line
from orchestrator.services.publication import publish_results


def run_publish(results_directory: Path) -> None:
    result = publish_results(results_directory)
    print_result(f"Give each group its directory; {len(result.group_directories)} were written:")
    print_result("\n".join(map(str, result.group_directories)))
    for name in result.tournament_names:
        status = (
            "is published and frozen"
            if name in result.publications
            else "has no complete deal, so it has no standings to freeze"
        )
        print_status(f"{format_single_line(name)} {status}.")
    print_caveats(result.publications)
