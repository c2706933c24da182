"""Publishes a store's results: freezes its tournaments, and writes a directory per group."""

from pathlib import Path

from msgspec import Struct

from orchestrator.model.publication import Publication
from orchestrator.reporting.csv_export import write_csv_files
from orchestrator.reporting.group_pages import write_group_pages
from orchestrator.reporting.pseudonyms import write_pseudonyms_file
from orchestrator.reporting.report_page import write_report
from orchestrator.services.course_lookup import read_current_schedule
from orchestrator.services.freezing import freeze_tournaments
from orchestrator.services.publication_upgrade import upgrade_publications
from orchestrator.storage.store import Store


class PublicationResult(Struct, frozen=True):
    tournament_names: list[str]  # every tournament with scheduled games
    publications: dict[str, Publication]  # by tournament; one with no complete deal has none
    group_directories: list[Path]


def publish_results(results_directory: Path) -> PublicationResult:
    # This also rejects a mistyped directory, which `open_for_writing` would create.
    upgrade_publications(results_directory)
    with Store.open_for_writing(results_directory) as store:
        schedule = read_current_schedule(store)
        aggregators = write_csv_files(store, schedule)
        publications = freeze_tournaments(store, schedule, aggregators)
        write_report(store, schedule, aggregators)
        write_pseudonyms_file(schedule, results_directory)
        group_directories = write_group_pages(store, schedule, aggregators)
    names = dict.fromkeys(configuration.tournament for configuration in schedule.configurations)
    return PublicationResult(list(names), publications, group_directories)
