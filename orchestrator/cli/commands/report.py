"""`tourney report`: rewrites the report files, and prints the standings."""

from collections.abc import Collection
from pathlib import Path

from orchestrator.cli.commands.integrity import print_integrity_notice
from orchestrator.cli.commands.notices import print_caveats
from orchestrator.cli.commands.summary import print_standings, print_submissions
from orchestrator.console import print_result
from orchestrator.services.report import ResultsReport, report_results


def run_report(results_directory: Path) -> None:
    report = report_results(results_directory)
    print_caveats(report.publications)
    print_report(report)
    if report.write_error:
        raise report.write_error


def print_report(report: ResultsReport, tournament_names: Collection[str] = ()) -> None:
    """Print the standings of `tournament_names`, or of every tournament if it is empty."""
    print_submissions(report.schedule)
    for tournament in report.tournaments:
        if not tournament_names or tournament.name in tournament_names:
            print_standings(tournament)
    print_result("\n".join(f"Wrote {path}" for path in report.written_paths))
    if report.integrity_path:
        print_integrity_notice(report.integrity_path.parent, report.integrity_finding_count)
