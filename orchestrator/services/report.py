"""Writes the CSV files and report.html from a store, and returns the standings."""

from pathlib import Path

from msgspec import Struct

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.publication import Publication
from orchestrator.model.schedule import Schedule
from orchestrator.reporting.aggregators import create_aggregators
from orchestrator.reporting.csv_export import GAMES_FILE, STANDINGS_FILE, write_csv_files
from orchestrator.reporting.integrity import find_integrity_issues, write_integrity_file
from orchestrator.reporting.leaderboard import TournamentStandings, build_standings
from orchestrator.reporting.pseudonyms import write_pseudonyms_file
from orchestrator.reporting.report_page import write_report
from orchestrator.services.course_lookup import read_display_schedule
from orchestrator.services.publication_upgrade import upgrade_publications
from orchestrator.storage.store import Store


class ResultsReport(Struct, frozen=True):
    schedule: Schedule
    tournaments: list[TournamentStandings]
    publications: dict[str, Publication]  # by tournament
    written_paths: list[Path]
    write_error: OSError | None = None  # why the files could not be written
    integrity_path: Path | None = None
    integrity_finding_count: int = 0


def report_results(results_directory: Path) -> ResultsReport:
    """Rewrite the report files from a snapshot of the store. A run may be writing to it."""
    upgrade_publications(results_directory)
    with Store.open_for_reading(results_directory) as store:
        try:
            return write_report_files(store)
        except OSError as error:
            return _build_unwritten_report(store, error)


def _build_unwritten_report(store: Store, error: OSError) -> ResultsReport:
    schedule = store.read_schedule()
    aggregators = create_aggregators(store, schedule)
    for aggregator in aggregators:
        configuration = aggregator.configuration
        games = GameSequence(schedule.get_seed(configuration.tournament), configuration)
        for game, result in store.iter_results(games):
            if result:
                aggregator.add_result(game, result)
    tournaments = build_standings(store, schedule, aggregators)
    return ResultsReport(schedule, tournaments, store.read_publications(), [], error)


def write_report_files(store: Store) -> ResultsReport:
    schedule = read_display_schedule(store)
    aggregators = write_csv_files(store, schedule)
    page_path = write_report(store, schedule, aggregators)
    findings = find_integrity_issues(aggregators)
    return ResultsReport(
        schedule=schedule,
        tournaments=build_standings(store, schedule, aggregators),
        publications=store.read_publications(),
        written_paths=[
            store.directory / STANDINGS_FILE,
            store.directory / GAMES_FILE,
            page_path,
            *write_pseudonyms_file(schedule, store.directory),
        ],
        integrity_path=write_integrity_file(findings, store.directory),
        integrity_finding_count=len(findings),
    )
